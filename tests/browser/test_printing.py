import numpy as np
import pandas as pd
import pytest

import leastwise as lw
from leastwise.report.exports.registry import export
from leastwise.report.report import Report
from leastwise.study.fit import Fit
from leastwise.study.model import Study
from leastwise.study.tables import describe

CUT_OFF = """selector => [...document.querySelectorAll(selector)].filter(element => {
    const box = element.getBoundingClientRect(), frame = element.closest("svg, body").getBoundingClientRect();
    const beyond = [frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom];
    return box.width && Math.max(...beyond) > 2;
}).map(element => element.textContent)"""


@pytest.fixture
def page(profile):
    with profile(False).new_page() as page:
        page.set_viewport_size({"width": 700, "height": 900})
        yield page


def wordy(title):
    x = np.tile(np.linspace(1, 2, 20), 2)
    site = pd.Categorical(np.repeat(["Northern_field_experimental_station", "South"], 20))
    table = lw.Table(pd.DataFrame({"x": x, "y": 1e-7 * np.sin(37 * x**2), "site": site}))
    study = Study(source=describe(table), x=("x",), y="y", group="site", fits=(Fit(), Fit(model="poly11", id=1)))
    return study.with_view(title=title, x_label=title[:200], y_label=title[:100], at_x=1.5), table


def test_the_interactive_figure_needs_no_network_and_has_its_whole_title(page):
    title, requests = "Growth of the cultures & <their> mass " * 10, []
    study, table = wordy(title)
    page.on("request", requests.append)
    page.set_content(export(Report(study.with_view(x_label="$x$", y_label=""), table), "figure-html")[1].decode())
    assert (page.locator("h1").text_content(), page.locator(".xtitle").text_content()) == (title, "$x$")
    assert page.evaluate(CUT_OFF, "h1, .xtitle, .ytitle, .legendtext") == []
    assert page.locator(".scatterlayer .point").count() == 40
    page.locator(".legendtoggle").first.click()
    page.locator(".scatterlayer .point").nth(20).wait_for(state="detached")
    assert page.locator(".scatterlayer .point").count() == 20
    assert requests == []


def test_every_column_of_the_report_fits_on_paper(page):
    page.emulate_media(media="print")
    page.set_content(export(Report(*wordy("Growth")), "report")[1].decode())
    assert page.get_by_role("columnheader", name="R²").first.is_visible()
    assert page.evaluate(CUT_OFF, "th, td, dd") == []
