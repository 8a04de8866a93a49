import errno
import gzip
import mimetypes
import re
from unittest.mock import Mock

import orjson
import pytest
from fsspec.implementations.local import LocalFileSystem

from leastwise.app import create_app
from leastwise.server.lanes import Lanes
from leastwise.server.serving import tidy
from leastwise.study.cancelling import CancelledError
from leastwise.study.tables import table_store
from tests.client import CALLBACKS, callback_body


class Inline(Lanes):
    def __init__(self):
        super().__init__(0, "")

    def run(self, lane, work, *arguments):
        return work(*arguments)


@pytest.fixture
def client(monkeypatch):
    monkeypatch.setenv("LEASTWISE_MAX_FILE_MB", "0.01")
    return create_app(Inline()).server.test_client()


def test_health_and_the_content_security_policy(client):
    assert client.get("/health").status_code == 200
    policy = dict(rule.split(" ", 1) for rule in client.get("/").headers["Content-Security-Policy"].split("; "))
    assert policy["default-src"] == "'self'"
    assert "unsafe-inline" not in policy["script-src"]


@pytest.mark.parametrize("path", ["/api/upload", "/api/study", CALLBACKS, "/api/export/data"])
@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://localhost:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example", "Origin": "http://rebound.example", "Sec-Fetch-Site": "same-origin"},
    ],
)
def test_another_site_can_neither_upload_nor_read(client, path, headers):
    reply = client.post(path, data="{}", headers=headers)
    assert reply.status_code == 403
    assert "Access-Control-Allow-Origin" not in reply.headers


def test_uploads_have_random_keys_and_cannot_be_listed_or_reached_by_path(client):
    keys = {client.post("/api/upload?name=../../x.csv", data="x,y\n1,2\n2,3\n").json["upload"] for _ in range(2)}
    assert [len(key) for key in keys] == [32, 32]
    assert not any(key in client.get(path).text for key in keys for path in ("/api/upload", "/api/", "/assets/"))
    reply = client.post(CALLBACKS, json=callback_body(edits=[["open", {"upload": "../" + keys.pop(), "name": "x"}]]))
    assert "not on this server" in reply.json["sideUpdate"]["opening"]["markup"]


def test_an_upload_past_the_limit_is_refused(client):
    reply = client.post("/api/upload", data="1,2\n" * 5000)
    assert (reply.status_code, reply.json["problem"]) == (413, "This server takes files of up to 0.01 MB.")


@pytest.mark.parametrize(
    "asked", [{"edits": [["degree", {}]]}, {"edits": [["none", 1]]}, {"memory": {"path": "/", "session": {"tab": 3}}}]
)
def test_a_malformed_request_gets_a_plain_refusal(client, asked):
    reply = client.post(CALLBACKS, json=callback_body(**asked))
    assert reply.status_code == 422
    assert reply.json["problem"]


@pytest.mark.parametrize(("error", "status"), [(CancelledError("Stopped"), 503), (KeyError("A fault"), 500)])
def test_a_fault_is_logged_and_an_aborted_request_is_not(client, monkeypatch, capsys, caplog, error, status):
    monkeypatch.setattr(Inline, "run", Mock(side_effect=error))
    assert client.post(CALLBACKS, json=callback_body()).status_code == status
    assert (capsys.readouterr().out, bool(caplog.records)) == ("", status == 500)


def test_replies_are_compressed_and_never_shared(client):
    replies = [
        client.post(CALLBACKS, json=callback_body(edits=[["degree", degree]]), headers={"Accept-Encoding": "gzip"})
        for degree in (2, 3)
    ]
    assert [reply.headers["Content-Encoding"] for reply in replies] == ["gzip", "gzip"]
    assert [reply.headers["Cache-Control"] for reply in replies] == ["no-store", "no-store"]
    assert ["Cubic" in gzip.decompress(reply.data).decode() for reply in replies] == [False, True]


def test_a_compressed_request_cannot_pass_the_limit_on_size(client):
    body = gzip.compress(orjson.dumps(callback_body()))
    assert client.post(CALLBACKS, data=body, headers={"Content-Encoding": "gzip"}).status_code == 415


def test_scripts_and_styles_keep_their_media_types_whatever_the_windows_registry_says(monkeypatch):
    for ending in (".js", ".css", ".svg"):
        monkeypatch.setitem(mimetypes.types_map, ending, "text/plain")
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
    client = create_app(Inline()).server.test_client()
    paths = re.findall(r'(?:src|href)="(/[^"]+)"', client.get("/").text)
    assert {client.get(path, buffered=True).mimetype for path in paths} == {
        "text/javascript",
        "text/css",
        "image/svg+xml",
    }


@pytest.mark.parametrize(
    ("host", "allowed", "status"), [("0.0.0.0", "", 200), ("127.0.0.1", "", 403), ("127.0.0.1", "*", 200)]
)
def test_which_servers_answer_to_any_name(host, allowed, status, monkeypatch):
    monkeypatch.setenv("LEASTWISE_HOST", host)
    monkeypatch.setenv("LEASTWISE_ALLOWED_HOSTS", allowed)
    assert create_app(Inline()).server.test_client().get("/", headers={"Host": "fit.example"}).status_code == status


@pytest.mark.parametrize(("error", "cause"), [(MemoryError(), "memory"), (OSError(errno.ENOSPC, "Full"), "disk")])
def test_a_lack_of_memory_or_disk_is_named(client, monkeypatch, error, cause):
    monkeypatch.setattr("leastwise.server.routes.export_link", Mock(side_effect=error))
    reply = client.post("/api/export/workbook", json={"link": ""})
    assert reply.status_code == 507
    assert cause in reply.json["problem"]


def test_an_outage_of_the_store_is_passing_and_does_not_stop_the_tidying(client, monkeypatch, caplog):
    outage = pytest.importorskip("botocore.exceptions").EndpointConnectionError(endpoint_url="http://private")
    with monkeypatch.context() as away:
        away.setattr(LocalFileSystem, "ls", Mock(side_effect=outage))
        away.setattr(LocalFileSystem, "cat_file", Mock(side_effect=outage))
        tidy()
        reply = client.post(CALLBACKS, json=callback_body(edits=[["open", {"upload": "0" * 32, "name": "x"}]]))
    assert "Old files could not be removed" in caplog.text
    assert (reply.status_code, "private" in reply.text) == (503, False)


def test_a_file_that_was_opened_is_never_taken_for_abandoned(client, monkeypatch):
    upload = client.post("/api/upload", data="x,y\n1,3\n2,5\n3,7\n").json["upload"]
    client.post(CALLBACKS, json=callback_body(edits=[["open", {"upload": upload, "name": "x"}]]))
    monkeypatch.setattr("leastwise.data.store._ABANDONED_SECONDS", -1)
    tidy()
    assert len(table_store().read_file(upload).frame) == 3
