"""Addresses of the large scripts that are served from their Python packages."""

from importlib.metadata import version

import dash_ag_grid
from dash.fingerprint import build_fingerprint

# Dash would put the grid's 1.3 MB in every page. As a dynamic resource it is served, but only when asked for.
dash_ag_grid._js_dist[0]["dynamic"] = True


def bundle_path(package: str, file: str) -> str:
    """The version in the name lets browsers keep the file for a year."""
    return f"/_dash-component-suites/{package}/{build_fingerprint(file, version(package), 0)}"


PLOTLY = bundle_path("plotly", "package_data/plotly.min.js")
GRID = bundle_path("dash_ag_grid", "dash_ag_grid.min.js")
