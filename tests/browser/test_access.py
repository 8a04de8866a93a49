"""The pages for people who use a keyboard, a screen reader or a magnifier."""

import os
from functools import cache
from pathlib import Path

import orjson
import pytest

from leastwise.components.lessons.course import LESSONS
from leastwise.study.exercise import OFFERS
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from leastwise.study.presets import example_study
from tests.browser.visitor import PHONE
from tests.client import Client
from tests.server import require

pytestmark = pytest.mark.exhaustive

MANUAL = ["", "first-fit", "formulas"]
"""Between them, these pages have every kind of content that the manual has."""
_RUN_AXE = """async (options) => (await axe.run({ resultTypes: ["violations"], ...options })).violations.flatMap(
    ({ id, nodes }) => nodes.map(({ html, failureSummary }) => [`${id}: ${html.slice(0, 150)}`, failureSummary]))"""


@cache
def axe():
    path = Path(os.environ.get("AXE", ""))
    require(path.is_file(), "Install axe-core from npm, and name its axe.min.js in the variable AXE")
    return path.read_text("utf-8")


class Audit:
    """Collects what axe finds, with all its default rules, in light and in dark.

    The two differ only in colours, so the rules on anything else are run in one of them, by turns.
    """

    def __init__(self, me):
        self.me, self.found, self.schemes = me, {}, ["light", "dark"]

    def look(self, place):
        page = self.me.page
        if page.locator(".grid:visible").count():  # Its script arrives, and it is drawn, after the page is at rest.
            for part in (".ag-header-cell", ".ag-cell"):
                page.locator(part).first.wait_for()
        page.locator("details").evaluate_all("(all) => all.forEach((details) => (details.open = true))")
        if not page.evaluate("'axe' in window"):
            page.evaluate(axe())
            # Over a gradient, such as the shadow of a panel that scrolls, axe would not judge contrast.
            page.add_style_tag(content=".tab-panel, #answer { background-image: none !important; }")
        for scheme, options in zip(
            self.schemes, [{}, {"runOnly": ["color-contrast", "link-in-text-block"]}], strict=True
        ):
            page.emulate_media(color_scheme=scheme)
            self.me.settle(200)
            for fault, why in page.evaluate(_RUN_AXE, options):
                self.found.setdefault(fault, f"{place}, {scheme}: {why}")
        self.schemes.reverse()

    def look_at_dialogs(self):
        for opener in self.me.page.locator("[data-action=dialog]:visible, [data-action=share]:visible").all():
            opener.click()
            self.look(opener.inner_text())
            self.me.page.keyboard.press("Escape")

    def look_at_tabs(self, known):
        """Open each tab, and each view within one, that is not `known` yet."""
        page = self.me.page
        for name in page.get_by_role("tab").all_inner_texts():
            if name not in known:
                known.add(name)
                self.open(page.get_by_role("tab", name=name), name)
                for view in page.locator(".subtabs [aria-pressed=false]").all_inner_texts():
                    self.open(page.locator(".subtabs").get_by_role("button", name=view), view)

    def open(self, control, name):
        control.click()
        self.me.settle()
        self.look(name)

    def assert_clean(self):
        assert not self.found, "\n".join(f"{fault}\n    {why}" for fault, why in self.found.items())


def test_axe_finds_nothing_in_the_lessons(visit, server):
    audit = Audit(me := visit("/no-such-page"))
    audit.look("no page")
    for path in ["", *(f"/{name}" for name in LESSONS)]:
        me.go(f"{server.url}/lessons{path}")
        audit.look(f"lessons{path}")
    audit.look_at_dialogs()
    audit.assert_clean()


def test_axe_finds_nothing_in_the_workbench(visit, server):
    audit, known = Audit(me := visit()), set()
    audit.look_at_dialogs()
    me.field("Model").click()
    audit.look("an open list")
    keys(me, "Escape")
    audit.look_at_tabs(known)
    for study in [example_study("reaction"), example_study().with_view(sweep={"vary": "moving"}, at_x=12)]:
        me.go(f"{server.url}/#{encode(study)}")
        audit.look_at_tabs(known)
    me.tab("Set up")
    for name in ("spectrum", "treated-control"):
        me.go(f"{server.url}/#{encode(example_study(name))}")
        audit.look(name)
    me.page.set_viewport_size(PHONE["viewport"])
    me.settle()
    audit.look_at_tabs(known)
    audit.assert_clean()


def test_axe_finds_nothing_in_an_exercise_the_manual_and_the_report(visit, server, tmp_path):
    study = example_study("standard-curve").replace(
        notes="# Task\nFind $a$.", exercise={"controls": list(OFFERS), "hide_fit": True}
    )
    asked = {"link": encode(study)}
    (path := tmp_path / "report.html").write_bytes(Client(server.port).post("export/report", asked))
    link = orjson.loads(Client(server.port).post("exercise", asked))["link"]
    audit = Audit(me := visit(f"/exercise#{link}"))
    me.acts(lambda: me.page.get_by_role("button", name="Reveal").press("Enter"))
    audit.look("exercise, with all that Reveal adds")
    for page in MANUAL:
        me.go(f"{server.url}/manual/{page}")
        audit.look(f"manual/{page}")
    me.page.goto(path.as_uri())
    audit.look("report")
    audit.assert_clean()


def announced(me):
    """All that has been announced since this was last asked, once the page is at rest."""
    me.settle(400)
    return me.page.evaluate("window.heard.splice(0)")


def listening(me):
    me.settle(200)
    me.page.evaluate("""() => {
        window.heard = [];
        const note = (changes) => changes.forEach(({ addedNodes: [line] }) => line && heard.push(line.textContent));
        new MutationObserver(note).observe(document.getElementById("announcements"), { childList: true });
    }""")
    return me


def keys(me, *names):
    for name in names:
        me.page.keyboard.press(name)


def study_of(me):
    return decode(me.page.url, Study)


def test_results_are_announced_at_rest_and_not_during_a_drag(visit):
    me = listening(visit("/lessons/norms"))
    thumb = me.page.get_by_role("slider", name="Slope")
    thumb.hover()
    box = thumb.bounding_box()
    me.page.mouse.down()
    me.page.mouse.move(box["x"] + 60, box["y"], steps=3)
    assert announced(me) == []
    me.page.mouse.up()
    (told,) = announced(me)
    assert me.page.locator("#search_results dd").first.inner_text() in told
    assert "Least possible" not in told
    assert thumb.get_attribute("aria-valuetext") == me.text("search-slope-readout")


def test_a_phone_announces_the_equation_while_the_answer_is_behind_another_tab(visit):
    me = visit(**PHONE)
    me.tab("Set up")
    listening(me).acts(lambda: me.page.get_by_role("slider", name="Degree").press("ArrowRight"))
    (told,) = announced(me)
    assert "x²" in told
    assert me.page.locator(".legend-equation").inner_text() in told


def test_the_keys_reach_the_plot_and_do_there_what_the_pointer_does(visit):
    me = listening(visit())
    keys(me, "Tab", "Tab", "Tab", "Enter", "ArrowRight", "ArrowRight")
    assert announced(me) == ["Row 1, x 1, y 0.2", "Row 2, x 2, y 0.5"]
    me.acts(lambda: keys(me, "Enter"))
    assert study_of(me).excluded == (2,)
    assert "Row 2, Left out, x 2, y 0.5" in (told := announced(me))
    assert any("Least squares" in each for each in told)

    me.acts(lambda: keys(me, "End", "ArrowUp", "ArrowUp"))
    me.settle(400)
    ((row, height),) = [(change.row, change.value) for change in study_of(me).changes]
    assert (row, 2.2 < height < 2.3) == (10, True)

    whole = me.layout()["xaxis"]["range"]
    me.acts(lambda: keys(me, "+"))
    assert study_of(me).view.zoom_x == pytest.approx([(end + 10) / 2 for end in whole], abs=0.01)
    me.acts(lambda: keys(me, "0"))
    assert study_of(me).view.zoom_x == (None, None)

    keys(me, "Escape")
    me.acts(lambda: keys(me, "ArrowRight"))
    assert me.open_tab() == "Data"

    me.tab("Set up")
    me.acts(lambda: me.page.get_by_role("slider", name="Degree").press("PageUp"))
    assert me.text("degree-readout") == "4"


@pytest.mark.beyond_ci
def test_the_keys_turn_a_surface_and_choose_a_degree(visit, server):
    study = example_study("yield").with_view(surface="3d")
    me = visit(f"/#{encode(study)}")
    me.acts(lambda: keys(me, "Tab", "Tab", "Tab", "Enter", *["ArrowLeft"]))
    before, after = (complex(each.view.eye.x, each.view.eye.y) for each in (study, study_of(me)))
    assert after / before == pytest.approx(1j ** (1 / 6))

    me.go(f"{server.url}/lessons/overfitting")
    keys(me, "Tab", "Enter", "Tab")
    me.acts(lambda: keys(me, "Home", "Enter"))
    assert me.text("degrees-degree-readout") == "1"


def test_at_twice_the_size_nothing_runs_off_the_side(visit, server):
    """A laptop's window at 200% has half as many pixels each way."""
    me = visit(viewport={"width": 683, "height": 384})
    for path in ("/", "/lessons/norms", "/manual/"):
        me.go(server.url + path)
        assert me.page.evaluate("document.documentElement.scrollWidth") <= 683
