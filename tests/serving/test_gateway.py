"""A real server, and visitors whose connections fail. The tests share it, and the last one stops it."""

import gzip
import os
import signal
import socket
import tempfile
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path

import orjson
import psutil
import pytest

from leastwise.cli import main
from leastwise.server.queues import QUEUE_LENGTH
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from tests.client import Client, RefusedError
from tests.nginx import nginx
from tests.server import leastwise_server, wait_until

BASE = "/leastwise/"
SMALL = b"x,y\n1,3\n2,5\n3,7\n"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    store = tmp_path_factory.mktemp("store")
    with tempfile.TemporaryDirectory() as temporary:
        settings = {"prefix": BASE, "max_file_mb": 3, "upload_timeout": 3}
        with leastwise_server(store, {"TMPDIR": temporary}, **settings) as server:
            server.store, server.temporary = store, Path(temporary)
            yield server
            assert "Traceback" not in server.output()


@pytest.fixture
def server(running):
    if running.process.poll() is not None:
        running.start()
    for path in running.store.iterdir():
        path.unlink()
    return running


def begin(server, path, header, body):
    """Returns a connection on which a request has been sent as far as `body`."""
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    connection.sendall(f"POST {BASE}api/{path} HTTP/1.1\r\nHost: localhost\r\n{header}\r\n\r\n".encode() + body)
    return connection


def reply_on(connection):
    with connection, closing(HTTPResponse(connection)) as reply:
        reply.begin()
        return reply.status, orjson.loads(reply.read())


def start_a_long_export(server):
    """Returns the visitor and the process that works for them, once that has begun on fits that take many seconds."""
    visitor = Client(server.port, BASE)
    visitor.upload("\n".join(["x,y", *(f"{x},{x * x % 997}" for x in range(100_000))]).encode())
    waves = " + ".join(f"a{k}*sin(w{k}*x + p{k})" for k in range(6))
    link = encode(decode(visitor.link, Study).with_fit(model=waves, norms=["1", "2", "inf", "robust"]))
    # Processes that are still starting up use the processor too, but for less time in all.
    used = {each: each.cpu_times().user for each in server.workers()[0].children(recursive=True)}
    visitor.connection.request("POST", f"{BASE}api/export/workbook", orjson.dumps({"link": link}))

    def worker():
        leaves = [each for each in server.workers()[0].children(recursive=True) if not each.children()]
        return next((each for each in leaves if each.cpu_times().user > used.get(each, 0) + 1.5), None)

    return visitor, wait_until(worker)


def test_a_kept_file_goes_only_to_those_whom_flask_would_give_it(server):
    def get(**headers):
        with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
            connection.request("GET", f"{BASE}assets/styles.css", headers=headers)
            reply = connection.getresponse()
            return reply.status, reply.read(), dict(reply.getheaders())

    for _ in range(2):
        status, plain, headers = get()
        assert (status, b".top" in plain, headers["x-content-type-options"]) == (200, True, "nosniff")
        assert gzip.decompress(get(**{"Accept-Encoding": "gzip"})[1]) == plain
        assert get(**{"If-None-Match": headers["etag"]})[:2] == (304, b"")
        assert get(Host="elsewhere.example")[0] == 403


def test_an_upload_in_chunks_is_whole_and_has_the_same_limit(server):
    visitor = Client(server.port, BASE)
    key = orjson.loads(visitor.request("POST", f"{BASE}api/upload?name=%C3%A9", iter([SMALL[:7], SMALL[7:]])))["upload"]
    assert (server.store / f"{key}.upload").read_bytes() == "é\n".encode() + SMALL
    with pytest.raises(RefusedError, match=r"413.*3 MB"):
        visitor.request("POST", f"{BASE}api/upload", iter([b"1,2\n" * 250_000] * 8))


def test_stalled_uploads_hold_up_no_other_and_are_ended(server):
    stalled = [begin(server, "upload", "Content-Length: 9000", b"1,2\n") for _ in range(2 * QUEUE_LENGTH)]
    Client(server.port, BASE).post("upload", SMALL * 100_000)
    assert {reply_on(connection)[0] for connection in stalled} == {408}
    assert len(list(server.store.glob("*.upload"))) == 1


def test_the_uploads_in_progress_take_bounded_room_and_a_small_one_still_passes(server):
    def passes(size):
        try:
            return bool(Client(server.port, BASE).post("upload", b"1" * size))
        except RefusedError as refusal:
            if "503" not in str(refusal):
                raise
            return False

    def is_turned_away_beside_four():
        """If this upload overtakes one of the four, that one is turned away instead. So each try sends all anew."""
        with ExitStack() as stalled:
            for _ in range(4):
                stalled.enter_context(begin(server, "upload", "Content-Length: 3000000", b"1" * 2_990_000))
            assert passes(400_000)
            return not passes(1_600_000)

    assert wait_until(is_turned_away_beside_four)
    assert wait_until(lambda: passes(1_600_000))


def test_a_file_past_the_limit_is_refused_before_it_is_sent_and_may_still_be_sent(server):
    for body in (b"", b"1,2\n" * 10_000_000):
        status, reply = reply_on(begin(server, "upload", "Content-Length: 40000000", body))
        assert (status, reply["problem"]) == (413, "This server takes files of up to 3 MB.")


def test_behind_nginx_refused_uploads_get_their_reason_and_harm_nobody(server, tmp_path):
    with nginx(tmp_path, server.port, server.port) as proxy:
        for _ in range(10):
            with pytest.raises(RefusedError, match=r"413.*3 MB"):
                Client(proxy.port, BASE).post("upload", b"1,2\n" * 2_000_000)
            with pytest.raises(RefusedError, match="403"):
                Client(proxy.port).request("POST", f"{BASE}api/upload", b"1" * 2_900_000, {"Origin": "null"})
        assert "y = 1 + 2·x" in Client(proxy.port, BASE).upload(SMALL).panel("results")


def test_after_store_clear_no_process_fits_or_exports_the_table(server, capsys, monkeypatch):
    visitor = Client(server.port, BASE)
    visitor.upload(SMALL)
    assert "y = 1 + 2·x" in visitor.edit().panel("results")
    assert visitor.post("export/data", {"link": visitor.link})
    monkeypatch.setenv("LEASTWISE_STORE", str(server.store))
    main(["store", "clear"])
    assert capsys.readouterr().out.startswith("Deleted 2 stored files from ")
    for effort in (0, 1, 2):
        assert "not on this server" in visitor.edit(effort=effort).panel("results")
    with pytest.raises(RefusedError, match="not on this server"):
        visitor.post("export/data", {"link": visitor.link})


def test_work_is_stopped_when_its_visitor_leaves(server):
    visitor, process = start_a_long_export(server)
    visitor.connection.close()
    assert wait_until(lambda: not process.is_running())


@pytest.mark.skipif(os.name != "posix", reason="signals are a POSIX matter")
def test_ctrl_c_stops_every_process_cleanly_even_during_an_export(server):
    visitor, _ = start_a_long_export(server)
    family, said = server.family(), server.output()
    for process in family:
        process.send_signal(signal.SIGINT)
    # A worker that had to be killed would have sent no reply.
    assert visitor.connection.getresponse().status == 503
    assert server.process.wait(30) == 0
    wait_until(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in family))
    assert (server.output(), list(server.temporary.iterdir())) == (said, [])
