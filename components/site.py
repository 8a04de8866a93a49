"""The Dash app: pages, callbacks, routes, guards and compression, put together."""

import mimetypes
import re
from pathlib import Path
from typing import Any, NoReturn

import dash_ag_grid  # noqa: F401 (Dash serves the scripts of the libraries that have been imported.)
from dash import Dash
from flask import Blueprint, request
from flask_compress import Compress

from leastwise.components.bundles import PLOTLY, install_bundles, styles_address
from leastwise.components.callbacks import install_callbacks
from leastwise.components.manual import manual_routes
from leastwise.components.pages import LIVE_PAGES, register_pages
from leastwise.components.shell import SCHEME_SCRIPT, app_layout, document
from leastwise.server.guards import install_guards, script_hash
from leastwise.server.lanes import Lanes
from leastwise.server.routes import install_routes
from leastwise.settings import Settings

_VIEWPORT = "width=device-width, initial-scale=1, interactive-widget=resizes-content"
# On Windows Python takes these from the registry, where `.js` is often text/plain. Browsers then refuse the file.
# Python 3.11 has no standard type for `.webp`.
_MEDIA_TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".css": "text/css"}
_MEDIA_TYPES |= {".svg": "image/svg+xml", ".webp": "image/webp"}


class _App(Dash):
    def interpolate_index(self, **parts: Any) -> str:  # type: ignore[override]
        """Dash would load every library in every page, and plotly.js only once all else has arrived and been run."""
        scripts = re.sub(r'<script src="[^"]*/dash_table/[^>]*></script>', "", parts["scripts"])
        # The grid's tag is made inert, and assets/grid.js loads its 1.3 MB on demand.
        parts["scripts"] = re.sub(r'(?=src="[^"]*/dash_ag_grid/)', 'id="grid-script" type="text/plain" ', scripts)
        if f"/{self.strip_relative_path(request.path)}" in LIVE_PAGES:
            plotly = self.get_relative_path(f"/_dash-component-suites/{PLOTLY}")
            parts["scripts"] += f'<link rel="preload" as="script" fetchpriority="low" href="{plotly}">'
        return super().interpolate_index(**parts)


def _leave_to_flask(error: Exception) -> NoReturn:
    """Without this Dash would print every refusal and aborted request. Flask answers those, and logs only faults."""
    raise error


def build_site(settings: Settings, lanes: Lanes) -> Dash:
    for ending, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, ending)
    app = _App(
        __name__,
        title="Leastwise",
        update_title=None,
        url_base_pathname=settings.base,
        use_pages=True,
        pages_folder="",
        include_pages_meta=False,
        # The on-screen keyboard makes the page shorter, so that the plot stays in sight above the field in use.
        meta_tags=[{"name": "viewport", "content": _VIEWPORT}],
        suppress_callback_exceptions=True,
        assets_folder=str(Path(__file__).parent / "assets"),
        assets_ignore=r"\.(js|css)$",  # The document loads its modules, and has all styles in one sheet.
        external_stylesheets=[f"{settings.base}{styles_address()}"],
        index_string=document(f"{settings.base}assets"),
        shared_storage=None,
        enable_mcp=False,
        on_error=_leave_to_flask,
    )
    # The modules define components and callbacks, and have all run by this event.
    app.renderer = "addEventListener('DOMContentLoaded', () => new DashRenderer());"
    app.layout = app_layout()
    register_pages()
    install_callbacks(app, lanes)
    styles = Blueprint("report", "leastwise.report", static_folder="assets", static_url_path=f"{settings.base}report")
    app.server.register_blueprint(styles)
    app.server.register_blueprint(manual_routes(settings.base))
    install_routes(app.server, settings, lanes)
    install_guards(app.server, settings, lambda: [script_hash(SCHEME_SCRIPT), *app.csp_hashes()])
    install_bundles(app)
    app.server.config.update(COMPRESS_ALGORITHM=["zstd", "gzip"], COMPRESS_LEVEL=2)
    Compress(app.server)
    return app
