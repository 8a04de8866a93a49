"""The real owid-catalog client, against a server on loopback."""

import json
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

from leastwise.data.archive import dump_table, restore_table
from leastwise.data.owid import chart_name, fetch_chart
from leastwise.data.suggest import suggest_columns
from leastwise.errors import InputError
from leastwise.settings import Settings

ABOUT = {
    "shortName": "herd_size_v3",
    "titleShort": "Herd size",
    "unit": "sheep",
    "citationShort": "Farm Census (2024) – processed by Our World in Data",
    "citationLong": "Farm Census (2024), in full",
}
CSV = "entity,code,year,herd_size_v3\nTürkiye,TUR,-100,1\nTürkiye,TUR,2000,\nWorld,W,-100,5\nWorld,W,2000,9\n"


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        time.sleep(self.server.delay)
        status, body = self.server.replies.get(self.path.partition("?")[0], (404, ""))
        self.send_response(status)
        self.send_header("Content-Type", "text/csv; charset=utf-8")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site(monkeypatch):
    pytest.importorskip("owid.catalog")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.asked, server.delay = [], 0
        server.replies = {
            "/grapher/herds.metadata.json": (200, json.dumps({"columns": {"Herd": ABOUT}})),
            "/grapher/herds.config.json": (200, json.dumps({"title": "Herds"})),
            "/grapher/herds.csv": (200, CSV),
        }
        server.settings = Settings(owid_url=f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_chart_becomes_a_table(site):
    table = fetch_chart("https://ourworldindata.org/grapher/herds?tab=map&country=~TUR#notes", site.settings)
    assert table.frame.fillna({"Herd size": 0}).to_dict("list") == {
        "Entity": ["Türkiye", "Türkiye", "World", "World"],
        "Year": [-100, 2000, -100, 2000],
        "Herd size": [1, 0, 5, 9],
    }
    assert (table.name, table.label("Herd size")) == ("Herds", "Herd size (sheep)")
    assert table.credit == "Our World in Data, “Herds” (ourworldindata.org/grapher/herds), from Farm Census (2024)"
    assert suggest_columns(table) == ("Year", "Herd size", ("Entity", "World"))
    assert restore_table(dump_table(table)).fingerprint == table.fingerprint
    assert not any("TUR" in path for path in site.asked)


def test_daily_data(site):
    site.replies["/grapher/herds.csv"] = (200, "Entity,Code,Day,other_name\nWorld,W,2020-03-01,1\n")
    table = fetch_chart("herds", site.settings)
    assert table.frame.iloc[0].to_dict() == {"Entity": "World", "Date": pd.Timestamp("2020-03-01"), "other name": 1}


@pytest.mark.parametrize(
    ("ending", "reply", "message"),
    [
        ("metadata.json", (404, ""), "has no chart 'herds'"),
        ("csv", (403, '{"error": "no"}'), "restricted"),
        ("csv", (503, ""), "answered with an error"),
        ("metadata.json", (200, "<html>"), "not a chart's data"),
        ("config.json", (200, "[]"), "not a chart's data"),
        ("csv", (200, "<html>\nSign in"), "not a chart's data"),
        ("csv", (200, ""), "not a chart's data"),
    ],
)
def test_each_failure_has_its_message(site, ending, reply, message):
    site.replies[f"/grapher/herds.{ending}"] = reply
    with pytest.raises(InputError, match=message):
        fetch_chart("herds", site.settings)


def test_slow_and_offline(site):
    site.delay, site.handle_error = 0.3, lambda *_: None
    with pytest.raises(InputError, match=r"did not answer within 0\.05 s"):
        fetch_chart("herds", site.settings.model_copy(update={"owid_timeout": 0.05}))
    site.shutdown()
    site.server_close()
    with pytest.raises(InputError, match="cannot be reached"):
        fetch_chart("herds", site.settings)


def test_without_the_extra(site, monkeypatch):
    monkeypatch.setitem(sys.modules, "owid.catalog", None)
    with pytest.raises(InputError, match=r"leastwise\[owid\]"):
        fetch_chart("herds", site.settings)


@pytest.mark.parametrize(
    "text", ["life-expectancy", " Life expectancy ", "www.ourworldindata.org/grapher/life-expectancy.csv?v=1"]
)
def test_only_the_name_is_taken(text):
    assert chart_name(text) == "life-expectancy"


@pytest.mark.parametrize(
    "text",
    ["", "..", "a/../b", "a%2fb", "//a.invalid", "https://a.invalid/grapher/b", "ourworldindata.org/explorers/b"],
)
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="Give a chart's name"):
        chart_name(text)
