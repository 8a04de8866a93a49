"""A lecturer sets an exercise and presents it, and a student works it on a phone."""

import pytest

from leastwise.study.link import encode
from leastwise.study.presets import example_study
from tests.browser.hands import Finger
from tests.browser.visitor import LAPTOP, PHONE

pytestmark = pytest.mark.exhaustive


def test_from_the_workbench_to_a_students_phone(visit):
    me = visit(f"/#{encode(example_study('brunton-kutz').with_fit(norms=['2']))}", **LAPTOP)
    me.tab("Export")
    me.unfold("Notes and exercise")
    me.type("Notes", "Find $k$ by **eye**." + "\n\nThen say why." * 30)
    me.click("Copy link")
    me.page.get_by_text("opens only on this computer").wait_for(state="attached")
    me.page.get_by_role("button", name="Present").click()
    me.page.locator(".projector .exercise .prose math").wait_for()
    me.settle()
    notes, plot = (me.page.locator(each).bounding_box() for each in (".prose", "#exercise-plot"))
    assert notes["y"] < plot["y"] < plot["y"] + plot["height"] < 768 < notes["height"], "Both are on the screen."
    me.click("Share")

    student = visit(url=me.page.locator("#share .url a").get_attribute("href"), **PHONE)
    before, frames = student.text("score"), []
    student.page.on("request", lambda request: frames.append("ahead.data" in (request.post_data or "")))
    student.acts(lambda: Finger(student.page).slide(student.page.get_by_role("slider", name="c1"), 40))
    assert student.text("score") != before
    assert any(frames)
    assert me.text("score") == before
    student.click("Start again")
    assert student.text("score") == before
