"""Peaks and breaks, built by pointing with a mouse and with a finger, and by keyboard."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

from leastwise.study.link import encode
from leastwise.study.presets import typed_study
from tests.browser.hands import Keyboard
from tests.browser.visitor import PHONE

pytestmark = pytest.mark.exhaustive
RAMAN = Path(__file__).parents[3] / "shared" / "data" / "reference" / "raman.txt"


BOTH_HANDS = pytest.mark.parametrize(
    "device", [pytest.param({}, marks=pytest.mark.beyond_ci), PHONE], ids=["mouse", "touch"]
)


def places(me):
    return me.trace("handles")["x"]


def places_once(me, condition):
    """Wait until the handles' `x` meet a condition in JavaScript, and return them."""
    x = "document.querySelector('#plot .js-plotly-plot').data.find(({ uid }) => uid === 'handles')?.x"
    return me.page.wait_for_function(f"((x) => x && {condition} && x)({x})").json_value()


def press(me, name):
    me.acts(lambda: me.hand.press(me.button(name)))


def typed_into(me, label, text):
    field = me.field(label)
    me.acts(lambda: (Keyboard(me.page).enter(field, text), field.press("Enter")))


@BOTH_HANDS
def test_a_break_is_dragged_pinned_and_added(visit, device):
    x = np.arange(41.0)
    y = np.interp(x, [0, 15, 40], [0, 15, 10]) + np.random.default_rng(0).normal(0, 0.1, len(x))
    me = visit(
        f"/#{encode(typed_study({'x': x, 'y': y}).with_fit(model='segments(2)').with_view(reverse_x=True))}", **device
    )
    (best,) = places(me)
    assert best == approx(15, abs=0.5)
    me.drag((best, 3), (28, 3))
    (pinned,) = places(me)
    assert (pinned, float(me.field("Hold break 1 at").input_value())) == (approx(28, abs=0.3), pinned)
    design = np.column_stack([x**0, np.minimum(x - pinned, 0), np.maximum(x - pinned, 0)])
    assert me.result()["e2"] == approx(np.sqrt(np.linalg.lstsq(design, y)[1][0] / len(x)))
    me.drag((15.5, 3))
    # A tap adds its break only once it is known not to be half of a double click.
    assert places_once(me, "x.length === 2") == approx([15, pinned], abs=0.5)
    me.settle()
    assert me.result()["n"] == len(x)
    press(me, "Undo")
    press(me, "Undo")
    assert places(me) == [best]
    me.drag((best, 3))
    assert me.trace("handles")["marker"]["symbol"] == ["square"]
    if not device:
        typed_into(me, "Add a break at", "30")
        typed_into(me, "Hold break 2 at", "33")
        me.acts(lambda: me.page.get_by_role("button", name="Remove break 1").press("Enter"))
        assert places(me) == [33]


@pytest.mark.skipif(not RAMAN.exists(), reason="the reference data is absent")
@BOTH_HANDS
def test_from_a_spectrum_to_a_table_of_peaks(visit, device):
    me, (x, _) = visit(**device), np.loadtxt(RAMAN, unpack=True)
    me.upload(RAMAN)
    press(me, "Leave out a stretch of x")
    me.drag((-200, 700), (800, 700))
    me.drag((3750, 620), (2100, 620))
    assert me.result()["n"] == approx(((x > 800) & (x < 2100)).sum(), abs=12)
    # Each step waits for the plot alone, since the intervals that follow it take seconds.
    me.field("Model").click()
    me.page.get_by_role("option", name="Peaks", exact=True).click()
    shoulder, *others = places_once(me, "x.length > 2")
    me.hand.press(me.page.get_by_role("button", name="Remove peak 1"))
    places_once(me, f"x.length === {len(others)}")
    me.hand.stroke([me.pixel(shoulder - 15, 592)])
    added = places_once(me, f"x.length > {len(others)}")
    assert added == approx([shoulder, *others], abs=5)
    top = me.points("handles")[0][1]
    me.hand.stroke([me.pixel(added[0], top), me.pixel(1900, top)])
    places_once(me, "x.at(-1) > 1700")
    me.hand.press(me.page.get_by_role("button", name="Undo"))
    assert places_once(me, "Math.max(...x) < 1700 && x[0] < 1300") == added
    with me.page.expect_download(timeout=120_000) as started:
        me.hand.press(me.button("Download the table (CSV)"))
    table = pd.read_csv(started.value.path())
    assert table["centre"].tolist() == approx(added)
    # The two greatest are the D and G bands of carbon.
    assert sorted(table.nlargest(2, "height")["centre"]) == approx([1345, 1590], abs=15)
    assert (table["area_stderr"] > 0).all()
