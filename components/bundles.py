"""Serves the libraries' large files, which are most of a first visit. Each is compressed once, and then kept."""

import gzip
import hashlib
import mimetypes
import re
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
TRACES = ("bar", "contour", "scattergl", "scatter3d", "surface")
"""The kinds of trace that the pages can draw, besides `scatter`, which is part of plotly's core."""

_SHORTENED_VERSIONS = ("4.4.0",)
_MATHS_FONT = "matplotlib/mpl-data/fonts/ttf/DejaVuSerif.ttf"
# Browsers offer Brotli only to https and loopback addresses. Higher levels would keep the first visitor waiting.
_COMPRESSORS = {"br": partial(brotli.compress, quality=6), "gzip": partial(gzip.compress, compresslevel=7, mtime=0)}
_YEAR = 365 * 24 * 3600


def install_bundles(app: Dash) -> None:
    @app.server.before_request
    def serve_script() -> Response | None:
        """Answer in Dash's place for the scripts that it has registered, and leave all else to it."""
        package, _, rest = request.path.partition("/_dash-component-suites/")[2].partition("/")
        path, has_fingerprint = check_fingerprint(rest)
        if path.endswith(".js") and path in app.registered_paths.get(package, ()):
            return _respond(f"{package}/{path}", lasts=has_fingerprint)
        return None

    @app.server.after_request
    def keep_styles(response: Response) -> Response:
        """Dash puts the time of a style sheet's last change in its address, so a browser need never ask again."""
        if request.path.endswith(".css") and "m" in request.args and response.status_code == 200:
            response.headers["Cache-Control"] = f"max-age={_YEAR}"
        return response

    @app.server.get(f"{app.config.routes_pathname_prefix}maths-font")
    def maths_font() -> Response:
        return _respond(_MATHS_FONT, lasts=True)


def _respond(name: str, *, lasts: bool) -> Response:
    """Unless the file `lasts`, a browser asks on each visit whether its copy is still good."""
    encoding = request.accept_encodings.best_match(_COMPRESSORS)
    content, digest = _packed(name, encoding)
    response = Response(content, mimetype=mimetypes.guess_type(name)[0])
    if encoding:
        response.content_encoding = encoding
    response.cache_control.max_age = _YEAR if lasts else 0
    response.set_etag(digest, weak=True)
    response.make_conditional(request)
    return response


@cached({}, condition=threading.Condition())
def _packed(name: str, encoding: str | None) -> tuple[bytes, str]:
    """Return a package's file in an encoding, and its digest. The package is not imported for that."""
    package, _, path = name.partition("/")
    spec = find_spec(package)
    assert spec is not None
    content = Path(str(spec.origin)).parent.joinpath(path).read_bytes()
    if name == PLOTLY:
        content = shortened_plotly(content.decode()).encode()
    return _COMPRESSORS[encoding](content) if encoding else content, hashlib.sha256(content).hexdigest()[:16]


def shortened_plotly(script: str) -> str:
    """Return plotly.js without maps and the other kinds of trace that follow ours in it, which are half of its size.

    None of its makers' partial bundles has both WebGL points and bars. But the whole one is a row of modules, each
    after those that it needs, and ends with one that registers the kinds of trace. So the row can be ended early.
    That is no promise of theirs, and a version on which it has not been tested is left whole.
    """
    if not any(f"plotly.js v{version}\n" in script[:100] for version in _SHORTENED_VERSIONS):
        return script
    modules = {found[1]: found.start() for found in re.finditer(r"var ([\w$]+)=[\w$]+\(\([\w$,]*\)=>\{", script)}
    *_, last_module = starts = sorted(modules.values())
    (listing,) = re.findall(r"\.register\(\[(.*?)\]\)", script[last_module:])
    entries = {modules[call.removesuffix("()")]: call for call in listing.split(",")}
    # A kind's entry is the first that follows the module which names it.
    named = [script.index(f'moduleType:"trace",name:"{kind}"') for kind in TRACES]
    kept = sorted(min(start for start in entries if start > place) for place in named)
    end = starts[starts.index(kept[-1]) + 1]
    return script[:end] + script[last_module:].replace(listing, ",".join(entries[start] for start in kept))
