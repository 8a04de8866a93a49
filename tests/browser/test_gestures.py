"""Each gesture does what it shows, under a finger too, and however late the server answers."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from leastwise.components.lessons.course import LESSONS
from leastwise.data.examples import EXAMPLES
from tests.browser.hands import centre
from tests.browser.visitor import PHONE
from tests.server import leastwise_server


def clouds(folder):
    """A parabola of 2,400 points, and 300 stray ones around (5, 60)."""
    rng = np.random.default_rng(0)
    x = np.append(rng.uniform(0, 10, 2400), rng.uniform(4.5, 5.5, 300)).round(4)
    y = np.append(x[:2400] ** 2 / 3 + rng.normal(size=2400), rng.uniform(57, 63, 300)).round(4)
    np.savetxt(path := folder / "clouds.csv", np.c_[x, y], "%.4f", ",", header="x,y", comments="")
    return path, x[:2400], y[:2400]


STRAYS = [(4, 50), (4, 65), (6, 65), (6, 50), (4.1, 50)]


def test_a_phone_opens_a_file_slides_its_degree_and_lassoes_a_group(visit, tmp_path):
    path, x, y = clouds(tmp_path)
    me = visit(**PHONE)
    me.upload(path)
    me.tab("Set up", me.hand.press)
    thumb = me.page.get_by_role("slider", name="Degree")
    me.acts(lambda: me.hand.slide(thumb, 24))
    degree = int(thumb.get_attribute("aria-valuenow"))
    assert degree > 1
    me.acts(lambda: me.hand.press(me.page.get_by_role("button", name="Lasso")))
    me.drag(*STRAYS)
    me.tab("Answer", me.hand.press)
    assert [me.result()[f"c{power}"] for power in range(degree + 1)] == approx(np.polyfit(x, y, degree)[::-1])
    assert me.is_inked(5, 60)
    assert me.is_inked(9.5, 28.5)


@pytest.mark.exhaustive
def test_many_points_are_lassoed_at_first_and_after_every_zoom(visit, tmp_path):
    path, x, y = clouds(tmp_path)
    me = visit()
    me.upload(path)
    for zoom, rows in [(None, 2400), ([(1, 66), (9, -2)], 2700), ([(2, 65.5), (8, -1)], 2400)]:
        if zoom:
            me.click("Zoom")
            me.drag(*zoom)
        me.click("Lasso")
        me.drag(*STRAYS)
        assert me.result()["n"] == rows
        assert me.is_inked(7, 7**2 / 3)
    assert me.result()["c1"] == approx(np.polyfit(x, y, 1)[0])


@pytest.mark.exhaustive
def test_the_contour_map_stays_while_the_line_is_moved(visit):
    me = visit("/lessons/norms")
    contours = me.page.locator("#contours .contourlevel path")
    before = contours.count()
    for name in ("Your slope", "Your intercept"):
        at = centre(me.page.get_by_role("slider", name=name).last)
        me.page.mouse.move(*at)
        me.page.mouse.down()
        me.acts(lambda: me.page.mouse.move(at[0] + 30, at[1], steps=3))  # noqa: B023
        assert contours.count() == before > 0
        me.page.mouse.up()
        me.settle()
        assert contours.count() == before


@pytest.mark.exhaustive
def test_a_swipe_scrolls_without_picking_and_a_tap_picks(visit):
    me = visit("/lessons/overfitting", **PHONE)
    before = me.page.url
    for degree, swipe in [(2, -60), (4, 70), (7, -80), (12, 65), (3, -25)]:
        left, top = me.pixel(degree, 0.15, "errors")
        me.hand.stroke([(left, top), (left, top + swipe)], steps=3)
        me.settle(300)
    assert me.page.url == before
    at = me.pixel(2, 0.14, "errors")
    me.acts(lambda: me.page.touchscreen.tap(*at))
    assert me.page.locator("output").first.inner_text() == "2"


@pytest.mark.exhaustive
@pytest.mark.parametrize("lesson", LESSONS)
def test_the_workbench_opens_on_a_change_that_was_not_answered_yet(visit, lesson):
    me = visit(f"/lessons/{lesson}", delay=300)
    link = me.page.get_by_role("link", name="Open in the workbench")
    stale = link.evaluate("(link) => link.hash")
    for thumb in me.page.get_by_role("slider").all():
        thumb.press("ArrowRight")
    for switch in me.page.get_by_role("switch").all()[:1]:
        switch.press("Space")
    if lesson == "least-squares":
        me.page.mouse.click(*me.pixel(*me.trace("points", LESSONS[lesson].cover)["x"][:1], 2, LESSONS[lesson].cover))
    link.click()
    me.page.wait_for_url(lambda url: "/lessons" not in url)
    opened = me.page.evaluate("location.hash")
    me.page.go_back()
    me.page.wait_for_function("(hash) => [...document.links].some((link) => link.hash === hash)", arg=opened)
    assert opened != stale


@pytest.mark.exhaustive
@pytest.mark.parametrize("delay", [0, 400])
def test_a_double_click_removes_one_fit(visit, delay):
    me = visit(delay=delay)
    me.choose("Table", EXAMPLES["world-population"].title)
    at = centre(me.page.get_by_role("button", name="Remove fit 1"))
    me.page.mouse.move(*at)
    for clicks in (1, 2):
        me.page.mouse.down(click_count=clicks)
        me.page.mouse.up(click_count=clicks)
        me.page.wait_for_timeout(200)
    me.settle()
    assert list(me.results()) == ["from 1900", "from 1980"]


@pytest.mark.exhaustive
def test_save_and_exports_try_again_until_the_server_is_back(visit, tmp_path):
    with leastwise_server(tmp_path / "store") as server:
        me = visit(url=server.url)
        me.tab("Export")
        downloads = []
        me.page.on("download", lambda download: downloads.append(download.suggested_filename))
        server.kill()
        for name in ("Save", "Parameters (CSV)"):
            me.page.get_by_role("button", name=name, exact=True).click()
        me.page.get_by_text("trying again").wait_for()
        server.start()
        while len(downloads) < 2:
            me.page.wait_for_event("download")
        me.page.get_by_text("trying again").wait_for(state="hidden")
    assert sorted(name.rpartition(".")[2] for name in downloads) == ["csv", "leastwise"]
    me.faults = [fault for fault in me.faults if "ERR_CONNECTION" not in fault]


def test_a_script_error_fails_a_test(visit):
    me = visit("/lessons")
    me.page.evaluate("() => { setTimeout(() => missing()); Promise.reject(new Error('refused')); }")
    me.settle()
    assert len(me.faults) == 2
    me.faults.clear()
