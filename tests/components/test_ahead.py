"""The frames that are sent ahead for a slider in hand."""

import math
from types import SimpleNamespace

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leastwise.components import ahead
from leastwise.components.ahead import Hand, frames_ahead
from leastwise.components.changes import Sent, find_changes
from leastwise.components.context import Effort, Request
from leastwise.components.lessons.course import LESSONS
from leastwise.components.page import Page
from leastwise.components.pages import LIVE_PAGES
from leastwise.components.rehearsal import rehearse_pages
from leastwise.report.figures.parts import to_json
from leastwise.study.link import encode
from leastwise.study.presets import example_study
from tests.pages import assert_same_traces, see

DEGREE = {"name": "degree", "at": [1], "low": 0, "high": 4, "step": 1}
WINDOW = {"name": "window", "at": [2, 9], "thumb": 1, "low": 0, "high": 9, "step": 1}
SLOPE = {"name": "search-slope", "at": [0.3], "low": 0.28, "high": 0.32, "step": 0.01, "by_keys": True}


@pytest.fixture(autouse=True)
def _time_enough(monkeypatch):
    for limit in ("IDLE_SECONDS", "SLOW_SECONDS", "MOST_BYTES"):
        monkeypatch.setattr(ahead, limit, math.inf)


def plain(value):
    return orjson.loads(to_json(value))


def look_ahead(path, hand, link="", is_idle=True, pause=0):
    """Return the reply, and the traces that the page had on show by their digests."""
    page, request = LIVE_PAGES[path], Request(link=link)
    frame = page.show(request, {}).frame
    sent = Sent.check(find_changes(frame, Sent(), request).sent)
    on_show = {piece.digest: piece.content for figure in frame.figures.values() for piece in figure.traces}
    lanes = SimpleNamespace(is_idle=lambda: is_idle, is_crowded=lambda: pause > 0)
    return plain(frames_ahead(page, Hand.check(hand), request, {}, sent, lanes)), plain(on_show)


@pytest.mark.parametrize(("path", "hand", "count"), [("/", DEGREE, 5), ("/", WINDOW, 8), ("/lessons/norms", SLOPE, 5)])
def test_each_frame_is_what_that_move_would_show(path, hand, count):
    reply, on_show = look_ahead(path, hand)
    pieces = on_show | reply["pieces"]
    assert (len(reply["frames"]), reply["isComplete"]) == (count, True)
    for frame in reply["frames"]:
        value = frame["at"] if len(frame["at"]) > 1 else frame["at"][0]
        moved = see(path, (hand["name"], value), effort=Effort.MOVE)
        for name, figure in moved.figures.items():
            assert_same_traces([pieces[digest] for digest in frame["figures"][name]["traces"]], plain(figure["data"]))
        for name, markup in moved.panels.items():
            assert pieces[frame["parts"][name]]["properties"].get("markup") == markup


def test_the_points_are_not_sent_again():
    sent = {piece.get("uid") for piece in look_ahead("/", DEGREE)[0]["pieces"].values()}
    assert ("fit0" in sent, "points" in sent) == (True, False)


def test_work_ahead_gives_way_to_work_that_someone_waits_for(monkeypatch):
    monkeypatch.setattr(ahead, "BUSY_SECONDS", -1)
    reply, _ = look_ahead("/", DEGREE, is_idle=False)
    assert ([frame["at"] for frame in reply["frames"]], reply["isComplete"]) == ([[1]], False)


def test_a_crowded_server_works_ahead_only_on_what_serves_everyone(monkeypatch):
    monkeypatch.setattr(ahead, "BUSY_SECONDS", -1)
    own, common = (look_ahead(path, hand, pause=0.1)[0] for path, hand in [("/", DEGREE), ("/lessons/norms", SLOPE)])
    assert (len(own["frames"]), own["isComplete"], own["pause"]) == (0, False, 15)
    assert (len(common["frames"]), common["isComplete"], common["pause"]) == (1, False, 1)


def test_the_browser_is_told_to_ask_for_no_more_slow_frames(monkeypatch):
    monkeypatch.setattr(ahead, "IDLE_SECONDS", -1)
    monkeypatch.setattr(ahead, "SLOW_SECONDS", -1)
    reply, _ = look_ahead("/", DEGREE)
    assert (len(reply["frames"]), reply["isComplete"]) == (1, True)


def test_no_search_is_made_ahead():
    link = encode(example_study().with_fit(model="a*sin(b*x)"))
    assert look_ahead("/", WINDOW, link)[0]["frames"] == []


@given(st.integers(1, 5000), st.lists(st.floats(0, 1), min_size=1, max_size=2), st.integers(0, 1), st.booleans())
def test_the_next_values_are_stops_of_the_slider_nearest_first(high, shares, thumb, by_keys):
    at, thumb = sorted(round(share * high) for share in shares), min(thumb, len(shares) - 1)
    hand = Hand(name="any", at=at, thumb=thumb, low=0, high=high, step=1, by_keys=by_keys)
    values = hand.next_values()
    assert all(each == round(each) and 0 <= value[0] <= each <= value[-1] <= high for value in values for each in value)
    distances = [abs(value[thumb] - at[thumb]) for value in values]
    assert distances == sorted(distances)
    assert 0 < len(set(values)) == len(values) <= ahead.DRAG_STOPS + 1
    assert hand.replace(known=values[:2]).next_values() == values[2:]


def test_a_lesson_in_one_state_is_worked_out_once_for_everyone():
    page, link = LIVE_PAGES["/lessons/norms"], encode(LESSONS["norms"].opening)
    first = page.show(Request(link=link), {}).frame
    assert page.show(Request(link=link), {}).frame is first
    dark = page.show(Request(link=link, theme={"dark": True}), {}).frame
    assert dark.figures["lines"].digests != first.figures["lines"].digests
    sharing = page.show(Request(link=link), {"address": "https://example.org/lessons/norms"}).frame
    assert sharing.parts["share_code"] != first.parts["share_code"]


def test_pages_are_rehearsed_only_while_nobody_waits(monkeypatch):
    events, answers = [], iter([False, False, *[True] * len(LIVE_PAGES)])
    show = Page.show
    monkeypatch.setattr("leastwise.components.rehearsal.time", SimpleNamespace(sleep=lambda _: events.append("wait")))
    monkeypatch.setattr(Page, "show", lambda page, *asked: events.append(page.path) or show(page, *asked))
    rehearse_pages(SimpleNamespace(is_idle=lambda: next(answers)))
    assert events == ["wait"] * 3 + list(LIVE_PAGES)
