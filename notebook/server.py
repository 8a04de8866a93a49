"""The process that serves one exploration. It ends when its standard input does, so it never outlives its caller.

It is the ordinary server on loopback, with a private store and under a path that nobody can guess. It adds only a
record of the latest study, a page that leads back to that, and leave for a notebook to frame it.
"""

import html
import os
import shutil
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import orjson
from flask import Flask, Response, g, request

from leastwise.app import create_server
from leastwise.errors import InputError
from leastwise.server.serving import serve
from leastwise.settings import load_settings
from leastwise.study.link import decode
from leastwise.study.model import Study

LATEST = "latest"
"""The file in the store, and the page under the prefix, that have the link of the latest study."""
KEPT, FRAMED = "LEASTWISE_EXPLORE_KEPT", "LEASTWISE_EXPLORE_FRAMED"
"""These variables name the file in which the study outlives the server, and say whether a notebook frames it."""
NOTEBOOKS = "http://localhost:* http://127.0.0.1:* https://localhost:* https://127.0.0.1:* vscode-webview: vscode-file:"


def leading_to(address: str) -> str:
    """Return a page that goes on to an address, which may be too long for a header."""
    return f'<!DOCTYPE html><meta http-equiv="refresh" content="0; url={html.escape(address)}">'


def _extend(server: Flask) -> None:
    settings, lock = load_settings(), threading.Lock()
    latest, recorded_at = Path(settings.store, LATEST), 0.0
    fingerprint = decode(latest.read_text(), Study).source.fingerprint
    if os.environ[FRAMED]:
        server.config["FRAME_ANCESTORS"] = NOTEBOOKS

    @server.get(settings.base + LATEST)
    def resume() -> Response:
        return Response(leading_to(f"{settings.base}#{latest.read_text()}"), headers={"Cache-Control": "no-store"})

    @server.before_request
    def note_arrival() -> None:
        g.arrival = time.monotonic()

    @server.after_request
    def record(response: Response) -> Response:
        """Keep the link of each redraw, unless it is a slow one that a later one has overtaken."""
        nonlocal recorded_at
        if response.status_code != 200 or not request.path.endswith("_dash-update-component"):
            return response
        with suppress(KeyError, InputError), lock:  # It is no redraw, or is one of a lesson.
            link = orjson.loads(response.data)["response"]["reply"]["data"]["link"]
            is_own = decode(link, Study).source.fingerprint == fingerprint
            if g.arrival > recorded_at and link != latest.read_text():
                for path in [latest, *[Path(os.environ[KEPT])] * is_own]:
                    (part := path.with_suffix(f".{os.getpid()}")).write_text(link)
                    part.replace(path)
            recorded_at = max(recorded_at, g.arrival)
        return response


def create_worker() -> object:
    return create_server(_extend)


def _stop_with_caller() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def main() -> None:
    caller = os.getppid()
    threading.Thread(target=_stop_with_caller, daemon=True).start()
    try:
        serve(create_worker, open_browser=False)
    finally:
        if os.getppid() != caller:  # It was killed, and cannot remove its data.
            shutil.rmtree(load_settings().store, ignore_errors=True)
