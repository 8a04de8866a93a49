"""What the gate promises, with requests held back, overtaken and failed as a bad network does it."""

import pytest
from pytest import approx  # noqa: PT013

from leastwise.components.context import Effort
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from leastwise.study.presets import example_study
from leastwise.study.saved import read_study_file
from tests.browser.hands import centre
from tests.browser.visitor import TRACE
from tests.client import AHEAD, CALLBACKS


class Network:
    """Holds each of a page's requests until the test lets it through or fails it. No frames are sent ahead."""

    def __init__(self, me):
        self.page, self.held = me.page, []
        me.page.route(f"**/{CALLBACKS}*", self._hold)

    def _hold(self, route):
        route.fulfill(status=204) if route.request.post_data_json["output"] == AHEAD else self.held.append(route)

    def next(self):
        for _ in range(1500):
            if self.held:
                return self.held.pop(0)
            self.page.wait_for_timeout(20)
        raise AssertionError("no request came")

    def open(self):
        """Let all through from now on."""
        while self.held:
            self.held.pop(0).continue_()
        self.page.unroute_all()


def asked(route):
    return route.request.post_data_json["inputs"][0]["value"]


def study(me):
    return decode(me.page.url, Study)


def coefficient(me, power):
    return me.page.locator(f"#results [data-name=c{power}]")


def degree_thumb(me):
    return me.page.get_by_role("slider", name="Degree")


def test_a_slider_that_overtakes_its_requests_redraws_with_each_and_posts_only_to_dash(visit):
    me = visit()
    network = Network(me)  # Before the pointer comes near, since that asks for frames.
    axes, start = me.layout()["yaxis2"]["range"], centre(degree_thumb(me))
    me.requests.clear()
    me.page.mouse.move(*start)
    me.page.mouse.down()
    me.page.mouse.move(start[0] + 10, start[1])
    degrees = []
    for pixels in (40, 68):
        request = network.next()
        me.page.mouse.move(start[0] + pixels, start[1], steps=6)
        me.page.wait_for_timeout(100)
        assert network.held == []
        ((name, degree),) = asked(request)["edits"]
        request.continue_()
        coefficient(me, degree).first.wait_for()
        assert int(degree_thumb(me).get_attribute("aria-valuenow")) > degree
        degrees.append(degree)
    assert (name, degrees[1] > degrees[0] + 1) == ("degree", True)
    network.open()
    me.settle()
    assert me.layout()["yaxis2"]["range"] == axes
    me.page.mouse.up()
    me.settle()
    assert me.layout()["yaxis2"]["range"] != axes
    assert {url.partition("?")[0].rpartition("/")[2] for url in me.requests} == {CALLBACKS}
    me.click("Undo")
    assert study(me).fit.model == "poly1"


def test_a_moving_slider_pauses_for_a_crowded_server_and_one_that_is_let_go_does_not(visit):
    me = visit()
    network = Network(me)
    x, y = centre(degree_thumb(me))
    me.page.mouse.move(x, y)
    me.page.mouse.down()
    me.page.mouse.move(x + 20, y)
    request = network.next()
    answer = request.fetch().json()
    answer["response"]["reply"]["data"]["pause"] = 600
    request.fulfill(json=answer)
    coefficient(me, asked(request)["edits"][0][1]).first.wait_for()
    me.page.mouse.move(x + 60, y, steps=4)
    me.page.wait_for_timeout(300)
    assert network.held == []
    me.page.mouse.up()
    network.open()
    me.settle()
    assert study(me).fit.model == f"poly{degree_thumb(me).get_attribute('aria-valuenow')}"


def test_in_a_crowd_a_drag_spends_no_redraw_on_its_first_step(visit):
    me = visit()
    network = Network(me)
    me.page.mouse.click(*me.pixel(4, 0.5))
    request = network.next()
    answer = request.fetch().json()
    answer["response"]["reply"]["data"]["pause"] = 1.5
    request.fulfill(json=answer)
    me.settle()
    me.page.wait_for_timeout(1500)  # That pause itself is over.
    x, y = centre(degree_thumb(me))
    me.page.mouse.move(x, y)
    me.page.mouse.down()
    me.page.mouse.move(x + 20, y)
    first = degree_thumb(me).get_attribute("aria-valuenow")
    me.page.mouse.move(x + 80, y)
    sent = asked(network.next())
    assert sent["effort"] == Effort.MOVE
    assert sent["edits"][0][1] == int(degree_thumb(me).get_attribute("aria-valuenow")) > int(first)
    me.page.mouse.up()


@pytest.mark.parametrize("failure", ["connectionreset", 502, 504])
def test_edits_are_sent_again_after_a_failure_and_all_arrive_in_order(visit, failure):
    me = visit()
    network = Network(me)
    for x, y in [(4, 0.5), (7, 1.8), (4, 0.5), (2, 0.5)]:
        me.page.mouse.click(*me.pixel(x, y))
    degree_thumb(me).press("ArrowRight")
    for _ in range(2):
        request = network.next()
        request.abort(failure) if isinstance(failure, str) else request.fulfill(status=failure, body="Bad gateway")
    me.page.get_by_text("trying again").wait_for()
    network.open()
    me.settle()
    assert (study(me).excluded, study(me).fit.model) == ((2, 7), "poly2")
    assert me.page.locator("#problem").is_hidden()
    me.faults = [fault for fault in me.faults if "Failed to load resource" not in fault]


def test_a_refused_request_puts_its_control_back_and_frees_the_gate(visit):
    me = visit()
    network = Network(me)
    me.page.get_by_role("switch", name="Log x").click()
    network.next().fulfill(status=507, json={"problem": "No room."})
    network.open()
    me.page.get_by_text("No room.").wait_for()
    me.settle()
    assert not me.page.get_by_role("switch", name="Log x").is_checked()
    me.faults = [fault for fault in me.faults if "507" not in fault]


def test_a_reply_that_an_undo_has_overtaken_is_never_shown(visit):
    me = visit()
    me.toggle("Log y")
    network = Network(me)
    me.page.get_by_role("switch", name="Outlier at x = 4").click()
    late = network.next()
    me.page.get_by_role("button", name="Undo").click()
    network.next().continue_()
    network.open()
    me.settle()
    assert late.request.failure == "net::ERR_ABORTED"
    assert (me.layout()["yaxis"]["type"], me.trace("points")["y"][3]) == ("log", 0.5)
    assert not me.page.get_by_role("switch", name="Outlier at x = 4").is_checked()


@pytest.mark.parametrize("answered", [0, 1], ids=["no step answered", "its first step answered"])
def test_a_move_that_is_undone_before_its_answer_is_redone_whole(visit, answered):
    me = visit()
    network, redo = Network(me), me.page.get_by_role("button", name="Redo")
    assert redo.get_attribute("aria-disabled") == "true"
    x, y = centre(degree_thumb(me))
    me.page.mouse.move(x, y)
    me.page.mouse.down()
    me.page.mouse.move(x + 20, y)
    request = network.next()
    if answered:
        request.continue_()
        coefficient(me, asked(request)["edits"][0][1]).first.wait_for()
    me.page.mouse.move(x + 80, y, steps=3)
    me.page.mouse.up()
    me.page.wait_for_timeout(200)
    degree = degree_thumb(me).get_attribute("aria-valuenow")
    me.page.keyboard.press("Control+z")
    network.open()
    for press, model in [
        (None, "poly1"),
        (redo, f"poly{degree}"),
        (me.page.get_by_role("button", name="Undo"), "poly1"),
    ]:
        if press:
            press.click()
        me.settle()
        assert study(me).fit.model == model == f"poly{degree_thumb(me).get_attribute('aria-valuenow')}"
    assert me.page.get_by_role("button", name="Undo").get_attribute("aria-disabled") == "true"


def test_slow_work_shows_progress_gives_way_to_an_edit_and_is_dimmed_when_out_of_date(visit):
    me = visit()
    me.tab("Check")
    network = Network(me)
    me.page.get_by_role("button", name="Compare").click()
    network.next().continue_()
    slow = network.next()
    assert asked(slow)["effort"] == Effort.FULL
    assert me.page.locator("#scores progress").is_visible()
    me.page.mouse.click(*me.pixel(4, 0.5))
    network.next().continue_()
    me.page.get_by_role("button", name="Reset points").wait_for()
    assert slow.request.failure == "net::ERR_ABORTED"
    assert me.page.locator("#scores.stale, #sweep.stale").count() == 2
    network.open()
    me.settle()
    assert (me.page.locator(".stale").count(), "AICc" in me.text("scores")) == (0, True)


def test_a_reply_leaves_typing_alone_and_the_typing_is_one_undo(visit):
    me = visit()
    network = Network(me)
    me.field("From").press_sequentially("2.")
    first = network.next()
    me.page.keyboard.type("5")
    first.continue_()
    network.open()
    me.settle()
    me.acts(lambda: me.page.keyboard.type("0"))
    assert (me.field("From").input_value(), study(me).fit.window) == ("2.50", (2.5, None))
    me.click("Undo")
    assert (me.field("From").input_value(), study(me).fit.window) == ("", (None, None))


@pytest.mark.exhaustive
def test_save_and_copy_take_what_was_just_typed_and_a_reload_keeps_the_tab(visit, tmp_path):
    me = visit(delay=200)
    me.tab("Export")
    me.press("Preview and settings")
    me.field("Figure title").press_sequentially("Saved")
    assert read_study_file(me.download("Save", tmp_path))[0].view.title == "Saved"
    me.field("Figure title").fill("Copied")
    me.page.get_by_role("button", name="Copy link").click()
    me.page.get_by_text("Link copied").wait_for(state="attached")
    assert decode(me.page.evaluate("navigator.clipboard.readText()"), Study).view.title == "Copied"
    me.page.reload()
    me.go(me.page.url)
    me.press("Preview and settings")
    assert me.field("Figure title").input_value() == "Copied"


def test_a_double_click_ends_a_zoom_every_time(visit):
    me = visit()
    whole = me.layout()["xaxis"]["range"]

    def double_click_shows_all():
        """Plotly times the clicks as it handles them, so on a busy machine it may take them for two single ones."""
        me.page.mouse.dblclick(*me.pixel(2.5, 1.4), delay=30)
        me.settle(400)
        return study(me).view.zoom_x == (None, None)

    for _ in range(2):
        me.drag((1.5, 1.6), (6.5, 0.1))
        assert study(me).view.zoom_x == approx((1.5, 6.5), abs=0.05)
        assert any(double_click_shows_all() for _ in range(5))
        assert me.layout()["xaxis"]["range"] == whole


def test_a_new_table_can_be_typed_without_a_click(visit):
    me = visit()
    me.new_table()
    me.page.locator(".ag-cell:focus").wait_for()
    for x, y in ["13", "25", "37"]:
        for key in (x, "Tab", y, "Enter"):
            me.page.keyboard.press(key, delay=30)
    me.settle(300)
    assert me.result()["c1"] == approx(2)


def test_drags_of_two_points_that_wait_together_are_both_kept(visit):
    me = visit()
    network = Network(me)
    for path in [[(4, 0.5), (4, 2)], [(9, 2.3), (9, 1)]]:
        me.hand.stroke([me.pixel(*point) for point in path])
    network.open()
    me.settle()
    assert [me.trace("points")["y"][at] for at in (3, 8)] == approx([2, 1], abs=0.03)


def test_a_dragged_point_follows_the_pointer_before_any_reply(visit):
    me = visit()
    network, (x, y), ring = Network(me), me.pixel(4, 0.5), me.page.locator(".held-point")
    me.page.mouse.move(x, y)
    me.page.mouse.down()
    me.page.mouse.move(x + 40, y - 90, steps=3)
    box = ring.bounding_box()
    assert (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) == approx((x + 40, y - 90), abs=1)
    me.page.mouse.up()
    assert ring.count() == 0
    network.open()


def test_undo_puts_a_start_slider_back(visit):
    fit = {"model": "a*x^b", "search": False, "start": {"a": 500, "b": 1}}
    me = visit(f"/#{encode(example_study().with_fit(**fit))}")
    me.unfold("Start, fix or bound")
    thumb = me.field("Slide the start of a")
    me.type("Start of a", 2)
    me.acts(lambda: thumb.press("ArrowRight"))
    for start in ("2", "500"):
        me.acts(lambda: me.page.keyboard.press("Control+z"))
        assert (thumb.input_value(), me.field("Start of a").input_value()) == (start, start)


def with_frames_ahead(me, act):
    """Do something that takes a slider in hand, and wait until the server has sent all the frames for it."""

    def is_last(reply):
        asked = reply.request.post_data_json or {}
        return asked.get("output") == AHEAD and reply.json()["response"]["ahead"]["data"]["isComplete"]

    with me.page.expect_response(is_last, timeout=120_000):
        act()
    me.settle()


def test_a_move_shows_before_the_server_answers_and_is_what_the_server_then_says(visit):
    me = visit()
    with_frames_ahead(me, degree_thumb(me).focus)
    network = Network(me)
    me.page.keyboard.press("ArrowRight")
    coefficient(me, 2).first.wait_for()
    request = network.next()
    foreseen = me.page.evaluate(TRACE, ["plot", "fit0"])[0]["y"], me.results()["Least squares"]["c2"]
    assert asked(request)["edits"] == [["degree", 2]]
    request.continue_()
    network.open()
    me.settle()
    assert (me.trace("fit0")["y"], me.results()["Least squares"]["c2"], study(me).fit.model) == (*foreseen, "poly2")

    # The frames were for the points as they stood, so after an edit of those the page waits for the server.
    network = Network(me)
    me.page.mouse.click(*me.pixel(4, 0.5))
    network.next().continue_()
    me.page.get_by_role("button", name="Reset points").wait_for()
    degree_thumb(me).press("ArrowRight")
    request = network.next()
    assert (asked(request)["effort"], coefficient(me, 3).count()) == (Effort.MOVE, 0)
    request.continue_()
    network.open()


def test_a_drag_is_drawn_from_stops_that_it_has_passed_and_ends_where_it_is_let_go(visit):
    me = visit("/lessons/least-squares")
    thumb, readout = me.page.get_by_role("slider").first, me.page.locator("output").first
    before, (x, y) = readout.inner_text(), centre(thumb)
    with_frames_ahead(me, lambda: me.page.mouse.move(x, y))
    network = Network(me)
    me.page.mouse.down()
    me.page.mouse.move(x + 60, y, steps=12)
    readout.filter(has_not_text=before).wait_for()
    at = float(thumb.get_attribute("aria-valuenow"))
    assert float(before) < float(readout.inner_text()) <= at
    me.page.mouse.up()
    network.open()
    me.settle()
    assert float(readout.inner_text()) == at


@pytest.mark.exhaustive
def test_a_reply_that_has_come_can_be_read_though_an_edit_aborts_its_request(visit):
    read_after_abort = """async () => {
        const [{ keepFetching }, control] = [await import("/assets/network.js"), new AbortController()];
        const response = await keepFetching("/health", { signal: control.signal });
        control.abort();
        return response.text();
    }"""
    assert visit().page.evaluate(read_after_abort) == "ok\n"
