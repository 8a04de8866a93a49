"""What the page keeps, drops and says as a person moves between columns, files and models."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

from leastwise.data.examples import EXAMPLES
from tests.browser.visitor import PHONE
from tests.server import leastwise_server

pytestmark = pytest.mark.exhaustive

X = np.arange(1.0, 13)


def workbook(folder):
    with pd.ExcelWriter(path := folder / "runs.xlsx") as book:
        for name, slope in [("Monday", 2), ("Tuesday", 5)]:
            pd.DataFrame({"x": X, "y": slope * X + X % 3}).to_excel(book, sheet_name=name, index=False)
        pd.DataFrame().to_excel(book, sheet_name="Empty")
    return path


def test_a_second_sheet_and_its_marks_come_back_on_an_empty_store(visit, tmp_path):
    me = visit()
    me.upload(path := workbook(tmp_path))
    sheet = me.page.get_by_role("combobox", name="Sheet")
    sheet.focus()
    me.acts(lambda: sheet.select_option("Tuesday"))
    me.click_point(3, 15)
    before = me.result()
    assert before["n"] == 11
    me.acts(lambda: sheet.select_option("Empty"))
    assert (sheet.input_value(), me.result()) == ("Tuesday", before)
    with leastwise_server(tmp_path / "store") as empty:
        other = visit(url=f"{empty.url}/#{me.page.url.partition('#')[2]}")
        other.upload(path)
        assert other.result() == before


def test_error_bars_follow_y_and_a_filter_ends_an_empty_zoom(visit, tmp_path):
    columns = {"x": X, "a": 2 * X + X % 3, "da": 0.01, "b": 3 * X + X % 2, "db": 0.5, "site": np.repeat(["N", "S"], 6)}
    pd.DataFrame(columns).to_csv(tmp_path / "two.csv", index=False)
    me = visit()
    me.upload(tmp_path / "two.csv")
    me.press("Use “da” as error bars")
    me.choose("y", "b")
    assert f"± {0.5 / np.sqrt(12 * X.var()):.3f}" in me.result()["text"]
    assert me.page.get_by_text("“db” gives those of “b”").is_visible()
    me.unfold("Error bars")
    me.choose("Filter rows by", "site")
    me.drag((1.5, 17), (4.5, 5))
    me.choose("site", "S")
    assert all(me.is_inked(x, y) for x, y in me.points())


def test_fields_apply_at_a_pause_and_a_fixed_value_outlives_an_edit_of_the_formula(visit):
    me = visit()
    me.choose("Table", EXAMPLES["gas-turbine"].title)
    me.choose("Model", "Own formula")
    me.type("Formula", "a*x+c")
    me.unfold("Start, fix or bound")
    me.acts(lambda: me.field("Fix c at").press_sequentially("1"))
    assert "c = 1 (fixed)" in me.result()["text"]
    me.acts(lambda: me.field("Most a").press_sequentially("1.5"))
    assert me.result()["a"] == 1.5
    for formula in ("a*x", "a*x+c"):
        me.type("Formula", formula)
    assert me.result()["c"] == 1
    me.type("Formula", "damped sine")
    assert me.field("Model").input_value() == "Damped sine"
    assert not me.page.get_by_role("alert").filter(visible=True).count()


def test_a_card_gives_the_fit_that_it_shows_and_the_list_comes_into_view(visit):
    me = visit(viewport={"width": 1366, "height": 768})
    me.choose("Table", EXAMPLES["world-population"].title)
    assert "Doubling time = 48.35 ± " in me.results()["from 1900"]["text"]
    me.press("Find a model")
    assert me.page.locator(".candidates button").first.bounding_box()["y"] < 768 - 100
    for title in ("Power law", "Exponential"):
        card = me.page.locator(".candidates button", has=me.page.get_by_text(title, exact=True))
        promised = card.inner_text().partition("RMS error ")[2].split()[0]
        me.acts(card.click)
        shown = next(iter(me.results().values()))
        assert shown["e2"] == approx(float(promised.replace("×10⁸", "e8").replace("×10⁷", "e7")), rel=5e-3)


def test_a_calibration_has_the_interval_of_a_new_measurement(visit):
    me = visit()
    me.new_table()
    me.cell(1, 0).click()
    me.paste("1\t2.1\n2\t3.9\n3\t6.2\n4\t7.8\n5\t10.1\n6\t12.3")
    me.tab("Predict")
    me.type("x at this y", 20)
    ends = me.page.locator("#predictions .copy").evaluate_all("(all) => all.map((each) => each.dataset.copy)")
    (low, high), (new_low, new_high) = (map(float, each.split()) for each in ends[1:])
    assert new_low < low < high < new_high
    assert "outside the data" in me.text("predictions")


def test_the_copied_link_is_confirmed_above_the_dialog(visit):
    me = visit("/lessons/norms")
    me.press("Share")
    me.page.get_by_role("button", name="Copy link").click()
    toast = me.page.get_by_text("Link copied")
    toast.evaluate("(toast) => toast.getAnimations().forEach((each) => each.pause())")
    box = toast.bounding_box()
    with_dialog = me.page.screenshot(clip={**box, "x": box["x"] + 10, "width": 40, "y": box["y"] + 5, "height": 20})
    me.page.keyboard.press("Escape")
    assert with_dialog == me.page.screenshot(
        clip={**box, "x": box["x"] + 10, "width": 40, "y": box["y"] + 5, "height": 20}
    )


def test_nothing_is_cut_off_on_a_phone(visit):
    me = visit(**PHONE)
    me.toggle("Power p")
    me.toggle("Quantile")
    me.drag((4, 0.5), (4, 2))
    me.click("Zoom")
    me.drag((1.5, 2.2), (8, 0.3))
    for name in ("Reset points", "Show all", "Quantile 0.9", "Least absolute"):
        box = me.page.locator("#stage").get_by_text(name, exact=True).bounding_box()
        assert 0 <= box["x"] <= box["x"] + box["width"] <= PHONE["viewport"]["width"]
