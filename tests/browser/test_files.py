"""The ways in: typing, pasting, dropping, odd files, Our World in Data, and a large table."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

from leastwise.data.examples import EXAMPLES
from leastwise.study.run import run_study
from leastwise.study.saved import read_study_file
from tests.owid_site import Chart, Indicator, Site
from tests.server import leastwise_server


def type_cell(me, row, column, text):
    me.cell(row, column).dblclick()
    me.page.keyboard.press("Control+a")
    me.page.keyboard.type(str(text))
    me.acts(lambda: me.page.keyboard.press("Enter"))


@pytest.mark.exhaustive
def test_the_grid_and_the_plot_stay_in_step(visit):
    me = visit()
    me.new_table()
    for row, point in enumerate([(1, 3), (2, 5), (4, "9,0")], 1):
        for column, value in enumerate(point):
            type_cell(me, row, column, value)
    assert (me.result()["c0"], me.result()["c1"]) == approx((1, 2))
    type_cell(me, 3, 1, "nine")
    assert "“nine” is not a number" in me.text("problem")
    assert me.cell(3, 1).inner_text() == "9"
    me.drag((2, 5), (2, 7))
    assert float(me.cell(2, 1).inner_text()) == approx(7, abs=0.1)
    me.acts(me.cell(2, "use").locator("input").click)
    assert me.trace("left-out")["customdata"] == [2]
    assert visit(url=me.page.url).result()["c1"] == approx(2)


@pytest.mark.exhaustive
def test_cells_are_pasted_and_a_file_is_dropped(visit):
    me = visit()
    me.page.evaluate("navigator.clipboard.writeText('t\\tU\\n1\\t2,5\\n2\\t4,5\\n3\\t6,5')")
    me.acts(lambda: me.page.keyboard.press("Control+v"))
    assert (me.result()["c0"], me.result()["c1"]) == approx((0.5, 2))

    me.click("Open…")
    me.page.locator("#pasted").fill("0 1\n1 4\n2 7")
    me.press("Use pasted cells")
    assert me.result()["c1"] == approx(3)

    files = me.page.evaluate_handle(
        """() => {
            const files = new DataTransfer();
            files.items.add(new File(['[{"a": 1, "b": 9}, {"a": 2, "b": 5}, {"a": 3, "b": 1}]'], "points.json"));
            return files;
        }"""
    )
    me.acts(lambda: me.page.dispatch_event("#plot", "drop", {"dataTransfer": files}))
    assert me.result()["c1"] == approx(-4)


@pytest.mark.exhaustive
def test_an_ambiguous_file_asks_and_any_guess_can_be_overridden(visit, tmp_path):
    path = tmp_path / "days.csv"
    path.write_text("Gauge 4\nday,level\n01/02/2024,1\n02/02/2024,3\n03/02/2024,5\n04/02/2024,70\n")
    me = visit()
    me.upload(path)
    assert len(me.trace("points")["x"]) == 10
    me.acts(me.page.locator("#opening .choice").first.click)
    assert me.layout()["xaxis"]["type"] == "date"
    assert me.trace("points")["x"][1].startswith("2024-02-02")
    me.press("See how the file was read")
    assert "1\tskipped\tGauge 4" in me.text("reading")
    me.type("Last line of data", 5)
    me.choose("Rates per", "week")
    assert me.result()["c1"] == approx(14)
    me.acts(lambda: me.page.locator("#reading").get_by_label("Dates").select_option("mdy"))
    assert me.trace("points")["x"][1].startswith("2024-02-02")
    assert me.trace("points")["x"][2].startswith("2024-03-02")


@pytest.mark.exhaustive
def test_a_missing_value_code_is_asked_about_or_can_be_overruled(visit, tmp_path):
    unclear, evident = tmp_path / "unclear.csv", tmp_path / "evident.csv"
    unclear.write_text("x,y\n1,100\n2,999\n3,300\n4,250\n")
    evident.write_text("t,U\n1,2\n2,-999\n3,6\n4,8\n5,10\n")
    me = visit()
    me.upload(unclear)
    me.press("a missing value")
    assert len(me.trace("points")["x"]) == 3
    me.upload(evident)
    assert me.result()["c1"] == approx(2)
    me.press("See how the file was read")
    me.press("Read the missing-value codes as numbers")
    assert len(me.trace("points")["x"]) == 5
    me.type("Missing-value codes (or none)", "-999; 10")
    assert len(me.trace("points")["x"]) == 3


def test_markup_in_names_stays_text(visit, tmp_path):
    names = ["<a href='x'>t</a> $x^2$", "<img src=x onerror=alert(1)>"]
    path = tmp_path / "<i>odd.csv"
    pd.DataFrame({names[0]: [1, 2, 3, 4], names[1]: [2, 4, 7, 9], "k": ["<b>a</b>"] * 4}).to_csv(path, index=False)
    me = visit()
    me.upload(path)
    me.choose("Model", "Own formula")
    me.unfold("Error bars")
    me.choose("One fit for each", "k")
    me.tab("Data")
    me.page.locator(".ag-header-cell-text").get_by_text(names[1]).wait_for()
    assert me.page.locator("#plot .xtitle, #plot .ytitle").all_text_contents() == names
    assert list(me.results()) == ["<b>a</b>"]
    assert me.page.locator("main :is(img, i, a:not([href^='manual/']))").count() == 0


@pytest.fixture
def owid_site():
    """A stand-in for the site, with one chart of made-up numbers."""
    pytest.importorskip("owid.catalog")
    rates = {"France": 0.002, "World": 0.01}
    people = {(name, year): math.exp(rate * year) for name, rate in rates.items() for year in range(1700, 2021, 10)}
    with Site(population=Chart("Population", [Indicator("Population", people, source="HYDE")])) as site:
        yield site


@pytest.mark.exhaustive
def test_a_chart_from_our_world_in_data(visit, owid_site, tmp_path):
    with leastwise_server(tmp_path, owid_url=owid_site.url) as server:
        me = visit(url=server.url)
        me.choose("Table", EXAMPLES["world-population"].title)
        assert not owid_site.asked
        me.click("Open…")
        me.press("Latest population")
        assert me.results()["from 1900"]["b"] == approx(0.01)
        assert "HYDE" in me.text("source")
        me.choose("Entity", "France")
        assert me.results()["from 1900"]["b"] == approx(0.002)
        me.click("Open…")
        me.page.locator("#chart").fill("https://ourworldindata.org/grapher/nothing-such?tab=map")
        me.press("Fetch")
        assert "nothing-such" in me.text("problem")
        assert me.results()["from 1900"]["b"] == approx(0.002)


@pytest.mark.exhaustive
@pytest.mark.beyond_ci
def test_a_bad_stretch_of_half_a_million_timestamped_rows_is_lassoed_away(visit, tmp_path):
    seconds = np.arange(500_000)
    level = (20 + 0.5 * seconds / 86400 + np.random.default_rng(4).normal(0, 0.1, len(seconds))).round(4)
    bad = (seconds >= 300_000) & (seconds < 330_000)
    level[bad] += 10
    times = np.datetime64("2024-05-01") + seconds.astype("timedelta64[s]")
    pd.DataFrame({"time": times, "level": level}).to_csv(tmp_path / "logger.csv", index=False)
    me = visit(timezone_id="Pacific/Auckland")
    me.upload(tmp_path / "logger.csv")
    assert me.result()["n"] == 500_000
    assert "thinned" in me.text("notes")
    assert max(me.trace("points")["y"]) == level.max()

    me.drag(("2024-05-04", 32.9), ("2024-05-05 12:00", 19.5))
    assert min(me.trace("points")["x"]) > "2024-05-03T23"
    me.click("Lasso")
    left, right = "2024-05-04 06:00", "2024-05-05 06:00"
    me.drag((left, 28), (left, 32.7), (right, 32.7), (right, 28), (left, 28.1))
    assert me.result()["n"] == 470_000
    assert (me.result()["c1"], me.result()["c0"]) == approx(np.polyfit(seconds[~bad] / 86400, level[~bad], 1))
    assert len(me.page.url) < 900


@pytest.mark.exhaustive
def test_no_key_is_lost_in_the_grid_and_pasted_cells_are_added(visit, tmp_path):
    me = visit()
    me.new_table()
    rows = [(11.5, 22.1), (12.5, 36.2), (13.5, 48.1), (14.5, 66.2)]
    place = me.page.locator(".ag-root").bounding_box()
    for row, (x, y) in enumerate(rows, 1):
        # A grid that moved with each new answer would take a click in another cell, and a row would be lost.
        assert me.page.locator(".ag-root").bounding_box() == place
        me.cell(row, 0).dblclick()
        for key in [*str(x), "Tab", *str(y), "Enter"]:
            me.page.keyboard.press(key, delay=30 * row)
    me.cell(5, 0).click()
    me.page.evaluate("navigator.clipboard.writeText('15\\t70,5\\r\\n16\\t81\\r\\n')")
    me.acts(lambda: me.page.keyboard.press("Control+v"))
    points = me.trace("points")
    assert list(zip(points["x"], points["y"], strict=True)) == [*rows, (15, 70.5), (16, 81)]

    me.cell(6, 1).dblclick()
    me.page.keyboard.type("42")
    (subfit,) = run_study(*read_study_file(me.download("Save", tmp_path))).subfits
    assert subfit.result.sample.y[-1] == 42


@pytest.mark.exhaustive
def test_marks_and_fits_outlive_a_change_of_reading_and_a_visit_to_the_lessons(visit, tmp_path):
    (path := tmp_path / "lab.csv").write_text("t (s),V (V),dV (V)\n" + "".join(f"{t},{t * t},0.5\n" for t in range(9)))
    me = visit()
    me.upload(path)
    me.press("Use “dV (V)” as error bars")
    me.click_point(3, 9)
    me.tab("Data")
    me.type("Last line of data", 8)
    before = me.result()
    assert before["n"] == 6
    assert me.trace("points")["error_y"]["array"] == [0.5] * 6
    me.page.reload()
    me.page.locator(".ag-row").first.wait_for()
    me.page.get_by_role("link", name="Lessons").click()
    me.page.get_by_role("link", name="Workbench", exact=True).click()
    assert me.result() == before
