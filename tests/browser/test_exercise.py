"""A lecturer sets an exercise and presents it, and a student works it on a phone."""

import pytest

from tests.browser.hands import Finger
from tests.browser.visitor import PHONE

pytestmark = pytest.mark.exhaustive


def test_from_a_file_to_a_students_phone(visit, tmp_path):
    (file := tmp_path / "spring.csv").write_text("load,length\n1,12.1\n2,13.9\n3,16.2\n4,17.8\n5,20.1\n")
    me = visit()
    me.upload(file)
    me.tab("Export")
    me.unfold("Notes and exercise")
    me.type("Notes", "Find $k$ by **eye**.")
    me.click("Copy link")
    me.page.get_by_text("opens only on this computer").wait_for(state="attached")
    me.page.get_by_role("button", name="Present").click()
    me.page.locator(".projector .exercise .prose math").wait_for()
    me.settle()
    me.click("Reveal")
    me.click("Share")

    student = visit(url=me.page.locator("#share .url a").get_attribute("href"), **PHONE)
    before, frames = student.text("score"), []
    assert "Best" not in before
    assert "Best" in me.text("score")
    student.page.on("request", lambda request: frames.append("ahead.data" in (request.post_data or "")))
    student.acts(lambda: Finger(student.page).slide(student.page.get_by_role("slider", name="c1"), 40))
    assert student.text("score") != before
    assert any(frames)
    student.click("Start again")
    assert student.text("score") == before
