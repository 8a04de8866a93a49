"""Every basic control of the workbench, against published answers or numpy's."""

import math
import re

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from leastwise.data.examples import EXAMPLES
from tests.browser.visitor import PHONE
from tests.oracles import least_absolute

X = np.arange(1.0, 11)
Y = np.array([0.2, 0.5, 0.3, 0.5, 1.0, 1.5, 1.8, 2.0, 2.3, 2.2])


def line(row):
    return row["c1"], row["c0"]


def test_opens_on_three_exact_lines_and_switches_the_outlier(visit):
    me = visit()
    rows = me.results()
    assert line(rows["Least absolute"]) == approx((9 / 35, -2 / 35))
    assert line(rows["Least squares"]) == approx((29 / 110, -0.22))
    assert line(rows["Minimax"]) == approx((0.26, -0.28))
    assert [row["best"] for row in rows.values()] == [["e1"], ["e2", "r2"], ["einf"]]
    assert "0.1967" in rows["Least squares"]["text"]
    assert len(me.trace("fit0")["x"]) >= 200
    assert me.trace("residuals1")["y"] == approx(Y - (29 / 110 * X - 0.22))
    assert not [url for url in me.requests if re.search("mathjax|ag_grid", url)]

    me.toggle("Outlier at x = 4")
    rows = me.results()
    assert (rows["Least absolute"]["e1"], rows["Least squares"]["e2"], rows["Minimax"]["einf"]) == approx(
        (0.364, 0.789568352, 41 / 28)
    )
    assert line(rows["Minimax"]) == approx((19 / 70, 0.95))


@pytest.mark.exhaustive
@pytest.mark.beyond_ci
def test_every_example_opens_with_a_fit_and_its_credit(visit):
    me = visit()
    for example in reversed(EXAMPLES.values()):
        me.choose("Table", example.title)
        unfitted = [label for label, row in me.results().items() if not row["n"]]
        # One run of the reaction has a single row, to show that a bad series stops no other.
        assert unfitted == ["35 °C"] * (example is EXAMPLES["reaction"]), example.title
        assert example.credit in me.text("source")


@pytest.mark.exhaustive
def test_norms_p_quantile_and_degree(visit):
    me = visit()
    for norm in ("Least absolute", "Minimax", "Power p"):
        me.toggle(norm)
    me.step("p", -10)
    rows = me.results()
    assert list(rows) == ["Least squares", "Power p = 2"]
    assert line(rows["Power p = 2"]) == approx((29 / 110, -0.22))
    me.toggle("Power p")
    me.step("Degree", 2)
    assert [me.result()[f"c{j}"] for j in range(4)] == approx(np.polyfit(X, Y, 3)[::-1])
    me.toggle("Least squares")
    assert "Switch a method on" in me.text("results")
    me.toggle("Quantile")
    me.step("Quantile", -40)
    assert me.results()["Quantile 0.5"]["e1"] == approx(least_absolute(np.vander(X, 4), Y)[1])


def test_the_plot_redraws_while_a_slider_is_held_and_the_drag_is_one_undo(visit):
    me = visit()
    box = me.page.get_by_role("slider", name="Degree").bounding_box()
    axes = me.layout()["yaxis"]["range"], me.layout()["yaxis2"]["range"]
    me.page.mouse.move(box["x"] + 8, box["y"] + 8)
    me.page.mouse.down()
    curves = set()
    for step in range(1, 6):
        me.page.mouse.move(box["x"] + 8 + 11 * step, box["y"] + 8)
        me.settle()
        curves.add(tuple(me.trace("fit1")["y"]))
    assert len(curves) == 5
    assert (me.layout()["yaxis"]["range"], me.layout()["yaxis2"]["range"]) == axes
    me.page.mouse.up()
    me.click("Undo")
    assert line(me.results()["Least squares"]) == approx((29 / 110, -0.22))
    me.click("Redo")
    assert tuple(me.trace("fit1")["y"]) in curves
    assert "c5" in me.results()["Least squares"]


def test_points_are_left_out_by_click_and_lasso_and_come_back(visit):
    me = visit()
    me.click_point(4, 0.5)
    assert me.trace("left-out")["x"] == [4]
    assert me.trace("left-out")["marker"]["symbol"] == "circle-open"
    assert line(me.results()["Least squares"]) == approx(np.polyfit(X[X != 4], Y[X != 4], 1))
    me.click_point(4, 0.5)
    assert me.results()["Least squares"]["n"] == 10

    me.click("Lasso")
    loop = [(7.5, 1.7), (7.5, 2.4), (10.3, 2.4), (10.3, 1.7), (7.6, 1.7)]
    me.drag(*loop)
    assert line(me.results()["Least squares"]) == approx(np.polyfit(X[:7], Y[:7], 1))
    assert "rows 8, 9 and 10" in me.text("notes")
    me.drag(*loop)
    assert me.results()["Least squares"]["n"] == 10


@pytest.mark.parametrize("log", [False, True])
def test_a_point_is_dragged_and_reset(visit, log):
    me = visit()
    if log:
        me.toggle("Log x")
        me.toggle("Log y")
        assert (me.layout()["xaxis"]["type"], me.layout()["yaxis"]["type"]) == ("log", "log")
    me.drag((4, 0.5), (4, 2))
    me.drag((9, 2.3), (7.5, 0.4))
    points = me.trace("points")
    assert (points["x"][3], points["y"][3]) == (4, approx(2, abs=0.03))
    assert (points["x"][8], points["y"][8]) == approx((7.5, 0.4), abs=0.05)
    assert line(me.results()["Least squares"]) == approx(np.polyfit(points["x"], points["y"], 1))
    me.press("Reset points")
    assert me.trace("points")["y"] == approx(Y)


def test_a_phone_taps_and_drags_points(visit):
    me = visit(**PHONE)
    assert me.page.evaluate("document.documentElement.scrollWidth") <= 390
    me.drag((4, 0.5), (4, 2))
    assert me.trace("points")["y"][3] == approx(2, abs=0.05)
    me.page.touchscreen.tap(*me.pixel(7, 1.8))
    me.settle(400)
    assert me.trace("left-out")["x"] == [7]


def test_windows_slide_stand_side_by_side_and_go_on_dashed(visit):
    me = visit()
    me.step("Range of x start", 2)
    me.step("Range of x end", -1)
    assert line(me.results()["Least squares"]) == approx(np.polyfit(X[2:9], Y[2:9], 1))
    inside, beyond = me.trace("fit1"), me.trace("beyond1")
    assert (inside["x"][0], inside["x"][-1]) == (3, 9)
    assert beyond["x"][0] < 1
    assert beyond["x"][-1] > 10
    assert (inside["line"]["dash"], beyond["line"]["dash"]) == ("solid", "4px,5px")
    me.press("Keep this fit and add another")
    me.type("From", 5)
    rows = me.results()
    assert line(rows["3 to 9, Least squares"]) == approx(np.polyfit(X[2:9], Y[2:9], 1))
    assert line(rows["5 to 9, Least squares"]) == approx(np.polyfit(X[4:9], Y[4:9], 1))
    me.press("Remove fit 1")
    assert me.results()["Least squares"]["n"] == 5


@pytest.mark.exhaustive
def test_world_population_from_three_years(visit):
    me = visit()
    me.choose("Table", EXAMPLES["world-population"].title)
    doubling = {label: math.log(2) / row["b"] for label, row in me.results().items()}
    assert doubling == approx({"from 1700": 79.31, "from 1900": 48.35, "from 1980": 49.99}, abs=0.005)
    assert "ln y" in me.text("notes")
    me.type("From", 0)
    assert me.results()["from 0"]["b"] == approx(1.850466868e-03)
    me.choose("What is y?", "Measurements")
    direct = next(iter(me.results().values()))
    assert direct["b"] > 0.01


def test_zoom_and_show_all(visit):
    me = visit()
    whole = me.layout()["xaxis"]["range"]
    me.drag((1.5, 1.6), (6.5, 0.1))
    assert me.layout()["xaxis"]["range"] == approx([1.5, 6.5], abs=0.05)
    me.press("Show all")
    assert me.layout()["xaxis"]["range"] == whole


def test_an_upload_is_fitted_at_degree_3_in_norm_1(visit, tmp_path):
    rng = np.random.default_rng(1)
    t = np.linspace(0, 5, 40).round(3)
    v = (t**3 - 4 * t + rng.standard_t(2, 40)).round(3)
    rows = [f"{a};{b};{c};site".replace(".", ",") for a, b, c in zip(t, 2 * t, v, strict=True)]
    path = tmp_path / "run.csv"
    path.write_text("\n".join(["Run 7", "", "t;double;v;place", *rows, "6;12;<0,01;site"]))
    me = visit()
    me.upload(path)
    me.choose("y", "v")
    me.step("Degree", 2)
    me.toggle("Least absolute")
    me.toggle("Least squares")
    coefficients, error = least_absolute(np.vander(t, 4, increasing=True), v)
    assert [me.result()[f"c{j}"] for j in range(4)] == approx(coefficients)
    assert me.result()["e1"] == approx(error)
    assert re.search(r"1 row \(row 41\).*<0,01", me.text("notes"))

    me.choose("x", "place")
    assert "“place” holds text" in me.text("results")
    assert me.trace("points")["y"] == approx(v)
    me.choose("x", "double")
    assert me.result()["c3"] == approx(coefficients[3] / 8)


@pytest.mark.exhaustive
def test_bad_input_is_named_and_the_setup_stays(visit, tmp_path):
    me = visit()
    me.step("Degree", 11)
    assert "10 distinct x" in me.text("results")
    assert len(me.trace("points")["x"]) == 10
    me.step("Degree", -10)
    me.type("From", 50)
    assert "No points to fit lie in the range of x" in me.text("results")
    me.type("From", "soon")
    assert me.page.get_by_text("“soon” is not a number.").is_visible()
    me.type("From", "")

    picture = tmp_path / "photo.png"
    picture.write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 8)
    me.upload(picture)
    assert "photo.png was not opened" in me.text("opening")
    assert me.results()["Least squares"]["c2"] == approx(np.polyfit(X, Y, 2)[0])

    signed = tmp_path / "signed.csv"
    signed.write_text("x,y\n0,10.1\n1,5.4\n2,3.1\n3,0\n4,-0.1\n")
    me.upload(signed)
    me.choose("Model", "Exponential")
    me.choose("What is y?", "Measurements, fitted as ln y")
    assert "rows 4 and 5" in me.text("results")


def test_dark_mode_redraws_the_plot_and_is_remembered(visit):
    me = visit()
    light = me.layout()["font"]["color"]
    me.click("Switch between light and dark")
    assert me.layout()["font"]["color"] != light
    me.page.reload()
    me.go(me.page.url)
    assert me.layout()["font"]["color"] != light
