"""Where things stand in the workbench, and how large they are, from a phone to a wide screen."""

import pytest

from leastwise.study.link import encode
from leastwise.study.presets import example_study
from tests.browser.visitor import LAPTOP, PHONE

pytestmark = pytest.mark.exhaustive

DATA, PANEL = "#plot .nsewdrag[data-subplot=xy]", ".side > [role=tabpanel]:not(.answer-panel):visible"
# Numbers that copy are text, and the grid has its own cells.
TARGETS = (
    ":is(.top, .workbench) :is(button, nav a, summary, select, textarea, [role=slider], .mantine-Input-input,"
    " .panel input, .mantine-Chip-label, .mantine-Switch-body):not(.copy, .ag-root *):visible"
)
_TOO_SMALL = """(targets) => targets.flatMap((target) => {
    const { width, height } = target.getBoundingClientRect();
    return Math.min(width, height) < 43.5 ? [[target.ariaLabel ?? target.textContent, width, height]] : [];
})"""
_SCROLLS = """({ width, height }) => {
    const { scrollWidth, scrollHeight } = document.documentElement;
    return scrollWidth > width || scrollHeight > height;
}"""


def box(me, selector):
    return me.page.locator(selector).bounding_box()


def is_in_sight(me, selector):
    """Whether the element lies within the window, and nothing covers its middle."""
    at, window = box(me, selector), me.page.viewport_size
    ends = (at["x"], at["width"], window["width"]), (at["y"], at["height"], window["height"])
    middle = [start + size / 2 for start, size, _ in ends]
    on_top = me.page.locator(selector).evaluate("(it, at) => it.contains(document.elementFromPoint(...at))", middle)
    return on_top and all(-1 <= start <= room - size + 1 for start, size, room in ends)


def resize(me, width, height):
    me.page.set_viewport_size({"width": width, "height": height})
    me.settle()
    me.page.wait_for_function(
        """() => {
            const [frame, drawn] = ["#plot", "#plot .main-svg"].map((each) => document.querySelector(each));
            return Math.hypot(frame.clientWidth - drawn.clientWidth, frame.clientHeight - drawn.clientHeight) < 2;
        }"""
    )


def test_a_laptop_shows_a_large_plot_with_the_answer_and_the_open_panel(visit):
    me = visit(**LAPTOP)
    data, strip = box(me, DATA), box(me, "#tabs")
    assert data["width"] * data["height"] >= 446_000
    assert is_in_sight(me, "[data-slider=window]")
    me.toggle("Minimax")  # The answer gets shorter.
    assert box(me, "#tabs") == strip
    me.tab("Uncertainty")
    for size in [(1366, 768), (1920, 1080), (1024, 768), (768, 1024)]:
        resize(me, *size)
        assert all(is_in_sight(me, area) for area in ("#plot", "#answer", "#tabs", PANEL)), size
        assert not me.page.evaluate(_SCROLLS, me.page.viewport_size), size
    resize(me, 1366, 768)
    me.press("Enlarge the answer")
    assert box(me, "#answer")["height"] > 700
    assert is_in_sight(me, PANEL)


def test_a_phone_shows_the_plot_with_the_answer_or_the_control_in_use(visit):
    formula = " + ".join(f"amplitude{k}*exp(-x/lifetime{k})" for k in (1, 2)) + " + 0*x" * 10
    me = visit("/#" + encode(example_study("gas-turbine").with_fit(model=formula)), **PHONE)
    assert box(me, DATA)["height"] > 230
    for size in [(390, 844), (360, 640), (844, 390)]:
        resize(me, *size)
        assert all(is_in_sight(me, area) for area in ("#plot", "#answer", "#tabs")), size
        assert not me.page.evaluate(_SCROLLS, me.page.viewport_size), size

    resize(me, 360, 640)
    field = me.field("Formula")
    field.tap()
    assert field.evaluate("(box) => box.scrollHeight <= box.clientHeight + 1 && box.scrollWidth <= box.clientWidth")
    field.press("Enter")
    assert field.input_value() == formula
    resize(me, 360, 380)  # What an on-screen keyboard leaves.
    field.scroll_into_view_if_needed()
    assert is_in_sight(me, "#plot")
    assert is_in_sight(me, "[data-field=formula]")


def test_a_finger_has_44_pixels_for_each_target(visit, server):
    me = visit(**PHONE)
    for example, tabs in [("brunton-kutz", ["Answer", "Set up", "Uncertainty", "Export"]), ("spectrum", ["Set up"])]:
        me.go(f"{server.url}/#{encode(example_study(example))}")
        for tab in tabs:
            me.tab(tab)
            me.page.locator(".setup details").evaluate_all("(all) => all.forEach((fold) => (fold.open = true))")
            assert me.page.locator(TARGETS).evaluate_all(_TOO_SMALL) == [], (example, tab)
