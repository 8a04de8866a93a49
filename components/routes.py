"""The server's side of the pages: replies, uploads and exports. Nothing about a visitor is kept."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

import orjson
from flask import Blueprint, Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from leastwise.components.exports import EXPORTS, export_link
from leastwise.components.figures.parts import to_json
from leastwise.components.lanes import BusyError, Lanes
from leastwise.components.pages import LIVE_PAGES
from leastwise.components.protocol import Request
from leastwise.errors import InputError
from leastwise.settings import Settings
from leastwise.study.link import encode
from leastwise.study.saved import read_study_file
from leastwise.study.tables import adopt, table_store

_MAX_REQUEST_BYTES = 2_000_000


def answer(page: str, asked: Request) -> bytes:
    return to_json(LIVE_PAGES[page].respond(asked))


def open_study_file(path: Path) -> str:
    return encode(adopt(*read_study_file(path)))


def install_routes(server: Flask, settings: Settings, lanes: Lanes) -> None:
    api = Blueprint("api", __name__, url_prefix=f"{settings.base}api")
    server.config["MAX_CONTENT_LENGTH"] = _MAX_REQUEST_BYTES

    def file_stream() -> IO[bytes]:
        request.max_content_length = int(settings.max_file_mb * 1e6)
        if (request.content_length or 0) > request.max_content_length:
            abort(413, f"This server takes files of up to {settings.max_file_mb:g} MB.")
        return request.stream

    @api.post("/page/<path:page>")
    def respond(page: str) -> Response:
        if page not in LIVE_PAGES:
            abort(404, "There is no such page.")
        asked = _read_request()
        return _json(lanes.run(LIVE_PAGES[page].lane(asked), answer, page, asked))

    @api.post("/upload")
    def upload() -> Response:
        with lanes.place("upload"):
            key = table_store().save_file(file_stream(), request.args.get("name", "table")[-200:])
        return _json(to_json({"upload": key}))

    @api.post("/study")
    def open_study() -> Response:
        with lanes.place("upload"), tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "study")
            with path.open("wb") as file:
                shutil.copyfileobj(file_stream(), file)
            return _json(to_json({"link": lanes.run("background", open_study_file, path)}))

    @api.post("/export/<kind>")
    def export(kind: str) -> Response:
        if kind not in EXPORTS:
            abort(404, "There is no such export.")
        name, content = lanes.run("background", export_link, _read_request().link, kind)
        return Response(content, mimetype="application/octet-stream", headers={"X-File-Name": quote(name)})

    def health() -> Response:
        return Response("ok\n", mimetype="text/plain")

    for path in {"/health", f"{settings.base}health"}:
        server.add_url_rule(path, "health", health)
    refusals: dict[type[Exception], Callable[[Any], tuple[str, int]]] = {
        InputError: lambda error: (str(error), 422),
        BusyError: lambda error: ("The server is busy. Your setup is kept; try again in a moment.", 503),
        HTTPException: lambda error: (_FAULT if error.code == 500 else error.description, error.code),
    }
    for kind, describe in refusals.items():
        api.register_error_handler(kind, lambda error, describe=describe: _refusal(*describe(error)))
    server.register_blueprint(api)


_FAULT = "Something went wrong in Leastwise, and the server has logged it. Your setup is kept."


def _read_request() -> Request:
    try:
        return Request.check(orjson.loads(request.get_data()))
    except orjson.JSONDecodeError:
        raise InputError("The request is not JSON.") from None


def _json(content: bytes, status: int = 200) -> Response:
    return Response(content, status, {"Cache-Control": "no-store"}, mimetype="application/json")


def _refusal(problem: str, status: int) -> Response:
    return _json(to_json({"problem": problem}), status)
