import io
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from leastwise.report.exports.registry import export
from leastwise.study.link import encode
from leastwise.study.presets import example_study
from tests.browser.test_printing import CUT_OFF, page  # noqa: F401
from tests.studies import report_of

PASTE = """async () => {
    const [item] = await clipboard.read();
    return Promise.all(["text/plain", "text/html"].map(async (type) => (await item.getType(type)).text()));
}"""


@pytest.mark.exhaustive
def test_a_simple_report_prints_on_two_pages_at_most_and_fits_a_phone(page):  # noqa: F811
    page.set_viewport_size({"width": 360, "height": 800})
    page.set_content(export(report_of(example_study("pendulum")), "report")[1].decode())
    assert page.evaluate(CUT_OFF, "th, td, p, img") == []
    assert len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True))) in (1, 2)


@pytest.mark.exhaustive
def test_tables_copy_from_the_page_and_the_report_with_no_clipboard_interface(visit, page, tmp_path):  # noqa: F811
    me = visit("/#" + encode(example_study("pendulum")))
    me.tab("Export")
    page.goto(me.download("Report (HTML)", tmp_path).as_uri())
    me.press("Copy as a table…")
    expect(me.page.locator("#to-copy .copy-table").first).to_be_in_viewport(timeout=90_000)
    pasted = []
    for shown in (me.page, page):
        shown.bring_to_front()
        shown.evaluate("window.clipboard = navigator.clipboard; delete Navigator.prototype.clipboard")
        shown.get_by_role("button", name="Word", exact=True).first.click()
        pasted.append(shown.evaluate(PASTE))
    (cells, markup), again = pasted
    table = pd.read_csv(io.StringIO(cells), sep="\t")
    assert list(table["Value"][1:3]) == pytest.approx(
        [*report_of(example_study("pendulum")).focus.result.params.values()]
    )
    assert ("<table" in markup, "9.66 ± 0.11" in markup, again[0]) == (True, True, cells)
