import gzip
import re
from importlib.resources import files
from pathlib import Path

import brotli
import pytest

from leastwise import components, report
from leastwise.app import create_app
from leastwise.components.bundles import PLOTLY

WHOLE = (files("plotly") / "package_data/plotly.min.js").read_text("utf-8")


@pytest.fixture(scope="module")
def client():
    return create_app().server.test_client()


def test_a_script_is_the_same_in_each_encoding_and_is_sent_once(client):
    (address,) = re.findall(r'src="([^"]*/react-dom@[^"]*)"', client.get("/").text)
    plain, gzipped, best = (client.get(address, headers={"Accept-Encoding": each}) for each in ("", "gzip", "gzip, br"))
    assert plain.data == gzip.decompress(gzipped.data) == brotli.decompress(best.data)
    assert (best.cache_control.max_age, best.vary.as_set()) == (31_536_000, {"accept-encoding"})
    assert client.get(address, headers={"If-None-Match": best.headers["ETag"]}).status_code == 304


def test_the_font_for_mathematics_has_what_makes_brackets_grow(client):
    assert b"MATH" in client.get("/maths-font").data[:400]


def test_the_pages_styles_come_as_one_sheet_which_is_kept_only_under_its_own_address(client):
    (address,) = re.findall(r'rel="stylesheet" href="([^"]+)"', client.get("/").text)
    sheet = client.get(address)
    report, layout, manual = (
        client.get(f"/{name}.css", buffered=True).text for name in ("report/report", "assets/layout", "assets/manual")
    )
    assert (report in sheet.text, layout in sheet.text, manual in sheet.text) == (True, True, False)
    assert (sheet.cache_control.max_age > 1e7, client.get(f"{address}0").cache_control.max_age) == (True, 0)


def test_only_registered_scripts_are_served(client):
    assert client.get("/_dash-component-suites/plotly/package_data/widgetbundle.js").status_code >= 400


def test_only_pages_with_plots_fetch_plotly_early(client):
    assert [PLOTLY in client.get(path).text for path in ("/", "/lessons/norms/", "/lessons")] == [True, True, False]


def test_the_part_of_plotly_is_of_the_same_major_version_as_the_whole_that_takes_its_place(client):
    """If not, run .ci/bundle-plotly with the new version."""
    part, whole = (client.get(f"/_dash-component-suites/{PLOTLY}{query}").text for query in ("", "?whole"))
    assert whole == WHOLE
    assert re.search(r"plotly.js v\d+", part)[0] == re.search(r"plotly.js v\d+", whole)[0]


def test_every_flat_kind_of_trace_in_the_source_is_in_the_part(client):
    part = client.get(f"/_dash-component-suites/{PLOTLY}").text
    known, kept = (set(re.findall(r'moduleType:"trace",name:"(\w+)"', script)) for script in (WHOLE, part))
    sources = [path for package in (components, report) for path in Path(package.__file__).parent.rglob("*.py")]
    used = {kind for path in sources for kind in re.findall(r'"type": "(\w+)"', path.read_text("utf-8"))}
    assert (used & known) - kept == {"scatter3d", "surface"}


def test_a_first_visit_over_plain_http_is_light(client):
    """The goal is 1.8 MB. Replies, our own modules and the parts that dcc.Graph loads later take under 0.15 MB."""
    page = re.sub(r'<script id="grid-script"[^>]*>', "", client.get("/").text)
    addresses = [*re.findall(r'(?:src|href)="(/[^"]*)"', page), "/maths-font"]
    sizes = [len(client.get(each, headers={"Accept-Encoding": "gzip, deflate"}).data) for each in addresses]
    assert 0.8e6 < sum(sizes) < 1.65e6
