"""The routes for uploads, exports and exercises, and the form of every refusal. Nothing about a visitor is kept."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from flask import Blueprint, Flask, Response, abort, current_app, jsonify, make_response, request
from pydantic import Field
from werkzeug.exceptions import HTTPException

from leastwise.data.storage.files import DISK_FULL
from leastwise.errors import InputError, UnavailableError
from leastwise.report.exports.registry import EXPORTS, export_link
from leastwise.server.gateway import MAX_REQUEST_BYTES, file_too_large
from leastwise.server.lanes import Lanes
from leastwise.server.scratch import scratch_folder
from leastwise.settings import Settings
from leastwise.study.attempt import present
from leastwise.study.link import MAX_LINK_LENGTH, decode, encode
from leastwise.study.model import Study
from leastwise.study.record import FrozenRecord
from leastwise.study.saved import read_study_file
from leastwise.study.tables import adopt, table_store

_FAULT = "Something went wrong in Leastwise, and the server has logged it. Your setup is kept."


def open_study_file(path: Path) -> str:
    return encode(adopt(*read_study_file(path)))


def present_link(link: str) -> str:
    return present(decode(link, Study))


def install_routes(server: Flask, settings: Settings, lanes: Lanes) -> None:
    api = Blueprint("api", __name__, url_prefix=f"{settings.base}api")
    server.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES

    def file_stream() -> IO[bytes]:
        request.max_content_length = int(settings.max_file_mb * 1e6)
        if (request.content_length or 0) > request.max_content_length:
            raise file_too_large(settings)
        return request.stream

    @api.post("/upload")
    def upload() -> Response:
        name = request.args.get("name", "table")[-200:]
        key = lanes.run("upload", table_store().save_file, file_stream(), name, request.content_length)
        return jsonify(upload=key)

    @api.post("/study")
    def open_study() -> Response:
        with scratch_folder() as folder:
            path = Path(folder, "study")
            lanes.run("upload", _copy, file_stream(), path)
            return jsonify(link=lanes.run("background", open_study_file, path))

    @api.post("/export/<kind>")
    def export(kind: str) -> Response:
        if kind not in EXPORTS:
            abort(404, "There is no such export.")
        name, content = lanes.run("background", export_link, _read_link(), kind)
        return Response(content, mimetype="application/octet-stream", headers={"X-File-Name": quote(name)})

    @api.post("/exercise")
    def present_exercise() -> Response:
        return jsonify(link=lanes.run("background", present_link, _read_link()))

    def health() -> Response:
        return Response("ok\n", mimetype="text/plain")

    for path in {"/health", f"{settings.base}health"}:
        server.add_url_rule(path, "health", health)
    refusals: dict[type[Exception], Callable[[Any], tuple[str, int]]] = {
        InputError: lambda error: (str(error), 422),
        UnavailableError: lambda error: (str(error), 503),
        MemoryError: lambda error: ("The server has too little memory for that. Your setup is kept.", 507),
        OSError: _describe_failure,
    }
    # These hold for Dash's own routes too, so that a callback may use the lanes and the store.
    for kind, describe in refusals.items():
        server.register_error_handler(kind, lambda error, describe=describe: _refusal(*describe(error)))
    server.register_error_handler(HTTPException, _describe_http_error)
    server.after_request(_never_store_answers)
    server.register_blueprint(api)


def _describe_http_error(error: HTTPException) -> Response | HTTPException:
    """The page's scripts read the refusal of a POST. Any other is for a person, and stays as Flask words it."""
    if request.method != "POST":
        return error
    return _refusal(_FAULT if error.code == 500 else str(error.description), error.code or 500)


def _never_store_answers(response: Response) -> Response:
    if request.method == "POST":
        response.headers["Cache-Control"] = "no-store"
    return response


def _describe_failure(error: OSError) -> tuple[str, int]:
    current_app.logger.error("A request failed", exc_info=error)
    if error.errno in DISK_FULL:
        return "The server's disk has no room for the temporary files that this needs. Your setup is kept.", 507
    return _FAULT, 500


def _copy(stream: IO[bytes], path: Path) -> None:
    with path.open("wb") as file:
        shutil.copyfileobj(stream, file)


class _LinkRequest(FrozenRecord):
    link: str = Field(max_length=MAX_LINK_LENGTH)


def _read_link() -> str:
    return _LinkRequest.check(request.get_json(force=True, silent=True)).link


def _refusal(problem: str, status: int) -> Response:
    return make_response({"problem": problem}, status)
