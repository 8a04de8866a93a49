"""What all pages share: the edit loop, the choice of queue, and sending only what has changed."""

import copy
import io

import numpy as np
import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plotly.io.json import to_json_plotly

from leastwise.components.changes import Sent, find_changes
from leastwise.components.context import Context, Effort, Request
from leastwise.components.controls import button, switch
from leastwise.components.edits import Action
from leastwise.components.page import Page
from leastwise.components.pages import LIVE_PAGES
from leastwise.components.parts import Graph
from leastwise.components.workbench import context
from leastwise.lazy import lazy
from leastwise.report.figures.parts import shortened, to_json
from leastwise.study.fit import Fit
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from leastwise.study.presets import example_study
from leastwise.study.record import FrozenRecord
from leastwise.study.tables import table_store
from tests.pages import assert_same_traces, see


class Browser:
    """Holds what a browser would, and applies patches as Dash's renderer does."""

    def __init__(self, path):
        self.page, self.link, self.session, self.sent, self.figures = LIVE_PAGES[path], "", {}, Sent(), {}
        self.edit()

    def edit(self, *edits, moving=False, **more):
        request = Request(link=self.link, edits=edits, effort=1 - moving, holds_axes=moving, **more)
        shown = self.page.show(request, self.session)
        changes = find_changes(shown.frame, self.sent, request)
        self.link, self.session = shown.link, shown.context.session.model_dump()
        self.sent = Sent.check(orjson.loads(to_json(changes.sent)))
        for name, change in orjson.loads(to_json(changes.figures)).items():
            self.figures[name] = self.patched(name, change["operations"]) if "operations" in change else change
        wanted = {part.name: has["figure"] for part, has in shown.view.items() if isinstance(part, Graph)}
        self.wanted = orjson.loads(to_json(wanted))
        return changes

    def patched(self, name, operations):
        figure = copy.deepcopy(self.figures[name])
        for step in operations:
            if step["operation"] == "Assign":
                figure["layout"] = step["params"]["value"]
            elif step["operation"] == "Delete":
                del figure["data"][step["location"][1]]
            else:
                figure["data"].insert(step["params"]["index"], step["params"]["value"])
        return figure


def inserted(change):
    return [step["params"]["value"].get("uid") for step in change["operations"] if step["operation"] == "Insert"]


@pytest.mark.parametrize("path", LIVE_PAGES)
def test_every_part_is_in_the_layout_once(path, monkeypatch):
    for module in ("shell", "lessons.layout"):
        monkeypatch.setattr(f"leastwise.components.{module}.get_relative_path", str)
    page = LIVE_PAGES[path]
    layout = to_json_plotly(page.layout())
    assert {layout.count(f'"id":{to_json_plotly(part.id)}') for part in page.parts} == {1}
    names = [part.name for part in page.parts if not isinstance(part, Graph)]
    assert len(names) == len(set(names))


def test_a_new_control_is_one_declaration():
    class Lamp(FrozenRecord):
        on: bool = False

    control = switch("lamp", "Lamp", lambda page: page.state.on, lambda lamp, on: lamp.replace(on=on))
    page = Page("/lamp", "Lamp", lambda: control, [control], Context, Lamp())
    link = page.show(Request(edits=[("lamp", True)]), {}).link
    assert page.show(Request(link=link), {}).view == {control: {"checked": True}}


def test_what_an_edit_has_read_is_worked_out_again_after_it():
    class Counter(FrozenRecord):
        count: int = 1

    class Doubling(Context):
        @lazy
        def double(self):
            return 2 * self.state.count

    double = Action(lambda page, _: setattr(page, "state", Counter(count=page.double)))
    control = button("double", "Double", double, n_clicks=lambda page: page.double)
    page = Page("/counter", "Counter", lambda: control, [control], Doubling, Counter())
    assert page.show(Request(edits=[("double", 1)] * 2), {}).view == {control: {"n_clicks": 8}}


def test_only_what_changed_is_sent_again():
    browser = Browser("/lessons/norms")
    same = browser.edit()
    assert (same.figures, same.controls, same.others) == ({}, [], [])
    moved = browser.edit(("search-slope", 0.3))
    assert set(moved.figures) == {"hand", "contours"}
    assert {name for name, _ in moved.others} == {"search_results", "search-slope-readout", "hand"}
    assert len(inserted(moved.figures["contours"])) == 1
    assert [control["name"] for control, _ in browser.edit(resend=["search-slope"]).controls] == ["search-slope"]


def test_points_are_sent_once():
    browser = Browser("/")
    for edit in [("degree", 3), ("band", "prediction"), ("norms", ["2"]), ("window", [2, 8])]:
        assert "points" not in inserted(browser.edit(edit).figures["plot"])
    assert "points" in inserted(browser.edit(("toggle", 4)).figures["plot"])


EDITS = [("degree", 4), ("degree", 1), ("norms", ["1"]), ("norms", ["2", "inf"]), ("band", "prediction")]
EDITS += [("band", "none"), ("toggle", 3), ("log-y", True), ("log-y", False), ("add-fit", 1), ("from", "3")]


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from(EDITS), st.booleans()), max_size=6))
def test_patches_always_add_up_to_the_figure(steps):
    browser = Browser("/")
    for edit, moving in steps:
        browser.edit(edit, moving=moving)
        assert_same_traces(browser.figures["plot"]["data"], browser.wanted["plot"]["data"])
    browser.edit()
    assert browser.figures["plot"]["layout"] == browser.wanted["plot"]["layout"]


def test_axes_hold_while_a_control_moves_and_follow_at_rest():
    browser = Browser("/")
    browser.edit(("tab", "checks"))
    before = copy.deepcopy(browser.figures)
    browser.edit(("move", [4, 4, 30]), moving=True)
    for name in ("plot", "qq"):
        assert browser.figures[name]["layout"]["yaxis"]["range"] == before[name]["layout"]["yaxis"]["range"]
    browser.edit()
    assert browser.figures["plot"]["layout"]["yaxis"]["range"][1] > 30


def test_only_the_open_tab_is_worked_out(monkeypatch):
    monkeypatch.setattr("leastwise.report.report.compare", None)
    assert "scores" not in see("/", ("tab", "checks"), effort=Effort.FULL).panels
    waiting = see("/", ("tab", "compare"))
    assert waiting.has_slow_work
    assert "<progress>" in waiting.panels["scores"]


def test_a_refusal_stays_beside_its_field_until_the_next_edit():
    refused = see("/", ("from", "soon"))
    again = see("/", link=refused.link, session=refused.session)
    assert again.controls["from"] == {"error": "“soon” is not a number.", "placeholder": "1"}
    assert see("/", ("degree", 2), link=again.link, session=again.session).controls["from"]["error"] is None


@pytest.mark.parametrize("path", ["/", "/lessons/norms"])
def test_a_damaged_link_stays_in_the_address_until_something_is_changed(path):
    opened = see(path, link="1.damaged")
    assert (opened.link, "damaged" in opened.problem) == ("1.damaged", True)
    moved_on = see(path, ("toggle", 2), link=opened.link)
    assert (moved_on.link == "1.damaged", moved_on.problem) == (False, "")


def test_a_zoom_on_logarithmic_axes_is_read_in_powers_of_ten():
    box = {"xaxis.range[0]": 0, "xaxis.range[1]": 1, "yaxis.range[0]": -1, "yaxis.range[1]": 2}
    zoomed = see("/", ("log-x", True), ("plot-zoom", box))
    view = decode(zoomed.link, Study).view
    assert (view.zoom_x, view.zoom_y) == ((1, 10), (-1, 2))
    assert (
        decode(see("/", ("plot-zoom", {"xaxis.autorange": True}), link=zoomed.link).link, Study).view.zoom_x[0] is None
    )


@pytest.mark.parametrize(
    ("fit", "asked", "expected"),
    [
        ({}, {}, "large"),
        ({}, {"edits": [("formula", "a*sin(b*x)")]}, "background"),
        ({}, {"edits": [("norms", ["1"])]}, "background"),
        ({}, {"edits": [("owid", "population")]}, "network"),
        ({"norms": ["1"]}, {}, "background"),
        ({"model": "a*sin(b*x)"}, {}, "background"),
        ({"model": "a*sin(b*x)"}, {"effort": Effort.MOVE}, "large"),
    ],
)
def test_seconds_of_work_on_a_large_table_are_done_at_low_priority(monkeypatch, fit, asked, expected):
    monkeypatch.setattr(context, "LARGE", 1)
    link = encode(example_study("gas-turbine").replace(fits=[Fit(**fit)]))
    assert LIVE_PAGES["/"].lane(Request(link=link, **asked), {"minima": {"0": {"a": 1}}}) == expected


def test_a_notice_goes_when_another_link_is_opened():
    before = see("/", ("sigma", "constant"))
    told = see("/", ("y", "x"), link=before.link)
    assert "error bars" in see("/", link=told.link, session=told.session).panels["notice"]
    assert see("/", link=before.link, session=told.session).panels["notice"].strip() == ""


@pytest.mark.parametrize(
    ("low", "high", "is_shorter"),
    [(0, 7, True), (-3e20, 1, True), (1.7e9, 1.7e9 + 60, False), (0, 1e40, False), (1e-60, 1, False)],
)
def test_lines_are_sent_in_fewer_digits_only_where_that_cannot_be_seen(low, high, is_shorter):
    values = np.linspace(low, high, 240)
    sent = to_json(shortened(values))
    assert (len(sent) < 0.7 * len(to_json(values))) == is_shorter
    assert orjson.loads(sent) == pytest.approx(values, rel=2e-7, abs=0)
    assert np.abs(orjson.loads(sent) - values).max() <= 1e-5 * (high - low)


@pytest.mark.parametrize(
    ("content", "lane"),
    [(b"x,y\n1,2\n" * 10, "slow"), (b"x,y\n1,2\n" * 10_000, "background"), (b"PK\x03\x04 a workbook", "background")],
    ids=["short", "long", "workbook"],
)
def test_only_a_short_text_is_read_in_the_requests_own_thread(content, lane):
    opening = {"upload": table_store().save_file(io.BytesIO(content), "table.csv"), "name": "table.csv"}
    assert LIVE_PAGES["/"].lane(Request(edits=[("open", opening)]), {}) == lane
