"""Serves the libraries' scripts and the styles, most of a first visit. Each is compressed once, and then kept."""

import gzip
import hashlib
import mimetypes
import threading
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import brotli
from cachetools import cached
from dash import Dash
from dash.fingerprint import check_fingerprint
from flask import Response, request

PLOTLY = "plotly/package_data/plotly.min.js"
"""Where Dash looks for plotly.js. It gets the bundle of .ci/bundle-plotly, which fetches the whole for 3D."""

_PART_OF_PLOTLY = "leastwise/components/assets/plotly.min.js"
_MATHS_FONT = "matplotlib/mpl-data/fonts/ttf/DejaVuSerif.ttf"
_STYLES = "assets/styles.css"
_OWN_SHEETS = sorted({sheet.name for sheet in Path(__file__).with_name("assets").glob("*.css")} - {"manual.css"})
_SHEETS = ("leastwise/report/assets/report.css", *(f"leastwise/components/assets/{name}" for name in _OWN_SHEETS))
# Browsers offer Brotli only to https and loopback addresses. Higher levels would keep the first visitor waiting.
_COMPRESSORS = {"br": partial(brotli.compress, quality=6), "gzip": partial(gzip.compress, compresslevel=7, mtime=0)}
_YEAR = 365 * 24 * 3600


def styles_address() -> str:
    """Return the address of the pages' style sheets, joined into one. It changes whenever one of them does."""
    return f"{_STYLES}?{_packed(_SHEETS, None)[1]}"


def install_bundles(app: Dash) -> None:
    @app.server.before_request
    def serve_script() -> Response | None:
        """Answer in Dash's place for the scripts that it has registered, and leave all else to it."""
        package, _, rest = request.path.partition("/_dash-component-suites/")[2].partition("/")
        path, has_fingerprint = check_fingerprint(rest)
        if not path.endswith(".js") or path not in app.registered_paths.get(package, ()):
            return None
        if (name := f"{package}/{path}") == PLOTLY and "whole" not in request.args:
            name = _PART_OF_PLOTLY
        return _respond(name, lasts=has_fingerprint)

    @app.server.get(f"{app.config.routes_pathname_prefix}{_STYLES}")
    def styles() -> Response:
        return _respond(*_SHEETS, lasts=request.full_path.endswith(styles_address()))

    @app.server.get(f"{app.config.routes_pathname_prefix}maths-font")
    def maths_font() -> Response:
        return _respond(_MATHS_FONT, lasts=True)


def _respond(*names: str, lasts: bool) -> Response:
    """Send these files as one. Unless that `lasts`, a browser asks on each visit whether its copy is still good."""
    encoding = request.accept_encodings.best_match(_COMPRESSORS)
    content, digest = _packed(names, encoding)
    response = Response(content, mimetype=mimetypes.guess_type(names[0])[0])
    if encoding:
        response.content_encoding = encoding
    response.cache_control.max_age = _YEAR if lasts else 0
    response.set_etag(digest, weak=True)
    response.make_conditional(request)
    return response


@cached({}, condition=threading.Condition())
def _packed(names: tuple[str, ...], encoding: str | None) -> tuple[bytes, str]:
    """Return some files, joined and in an encoding, and their digest."""
    content = b"\n".join(map(_read, names))
    return _COMPRESSORS[encoding](content) if encoding else content, hashlib.sha256(content).hexdigest()[:16]


def _read(name: str) -> bytes:
    """Return a package's file. The package is not imported for that."""
    package, _, path = name.partition("/")
    spec = find_spec(package)
    assert spec is not None
    return Path(str(spec.origin)).parent.joinpath(path).read_bytes()
