"""From a file with no known law to its slopes, and from two predictors to each plot of their surface."""

import pandas as pd
import pytest

from leastwise.study.link import encode
from leastwise.study.presets import example_study
from tests.browser.visitor import PHONE

_CAMERA = "document.querySelector('#plot .js-plotly-plot')._fullLayout.scene.camera.eye"


@pytest.mark.exhaustive
def test_the_motorcycle_crash_gives_a_spline_and_its_slopes(visit, reference, tmp_path):
    me = visit()
    me.upload(next(reference.rglob("mcycle.csv")))
    me.choose("Model", "Spline")
    automatic = me.result()["edf"]
    assert 11 < automatic < 14
    me.step("Flexibility", -3)
    assert me.result()["edf"] < automatic
    me.press("Choose it from the data")
    assert me.result()["edf"] == automatic
    me.toggle("Show the slope (derivative)")
    slopes = pd.read_csv(me.download("Slopes (CSV)", tmp_path), index_col="times")
    assert 14 < slopes["Slope"].idxmin() < slopes["Fitted accel"].idxmin() < 23


@pytest.mark.exhaustive
@pytest.mark.parametrize("device", [{}, pytest.param(PHONE, marks=pytest.mark.beyond_ci)], ids=["mouse", "touch"])
def test_a_surface_keeps_its_angle_and_a_map_leaves_points_out(visit, device):
    me = visit(f"/#{encode(example_study('yield'))}", **device)
    # The bundle that drew the empty plot has no 3D, and must leave this one alone when the window changes.
    me.page.set_viewport_size(me.page.viewport_size | {"width": me.page.viewport_size["width"] - 10})
    me.settle(400)
    opening, box = me.page.evaluate(_CAMERA), me.page.locator("#plot").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    me.acts(lambda: me.hand.stroke([(x, y), (x + 120, y)], steps=4))
    me.step("Degree", 1)
    assert "c9" in me.text("results")
    # The camera trails the hand, so how far it has turned depends on how quickly the plot is drawn.
    assert me.page.evaluate(_CAMERA) != pytest.approx(opening, abs=0.001)
    me.toggle("Contour map")
    me.click_point(170, 26)
    assert me.result()["n"] == 41
    me.toggle("Against fitted")
    assert me.trace("diagonal")
