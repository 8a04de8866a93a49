"""Restyles any figure of the screen for paper: its size, type, lines, markers and legend, and black and white.

The result is still a plotly dict, with lengths in CSS pixels. What plotly cannot say is a `Sheet` in `layout.meta`.
"""

import re
from typing import Any, TypedDict

from leastwise.report.figures.parts import Figure, Trace, plain
from leastwise.report.theme import Theme
from leastwise.study.figure import FigureSettings, LegendPlace

PIXELS_IN_MM, PIXELS_IN_POINT = 96 / 25.4, 96 / 72
BLACK, GREY = "#000000", "#8c8c8c"
MARKERS_IN_3D = 2
"""Plotly draws a marker in 3D about this many times as large as its size says."""
_FONT = 'Arial, Helvetica, "Liberation Sans", sans-serif'
_USUAL_FONT_SIZE, _SCREEN_CURVE = 8, 2.5
_THINNEST = 0.35 * PIXELS_IN_POINT
"""Journals refuse thinner lines."""
_FULL_GREYS = [[0, "#ffffff"], [1, BLACK]]
_LEGENDS: dict[str, dict[str, Any]] = {
    "top-left": {"x": 0.02, "y": 0.98, "xanchor": "left", "yanchor": "top"},
    "top-right": {"x": 0.98, "y": 0.98, "xanchor": "right", "yanchor": "top"},
    "bottom-left": {"x": 0.02, "y": 0.02, "xanchor": "left", "yanchor": "bottom"},
    "bottom-right": {"x": 0.98, "y": 0.02, "xanchor": "right", "yanchor": "bottom"},
    "above": {"x": 0, "y": 1.01, "yanchor": "bottom", "orientation": "h"},
}


class Sheet(TypedDict):
    dpi: int
    grows: bool
    """Whether the figure is made taller by the room that a title and a legend above the plot take."""
    legend: LegendPlace
    notes: list[str]
    """What a person should know of the figure, such as that it leaves points out."""


def on_paper(figure: Figure, settings: FigureSettings, title: str = "") -> Figure:
    """Return a figure of the screen as it is printed."""
    layout, scale = figure["layout"], scale_of(settings)
    size = settings.font_size * PIXELS_IN_POINT
    sheet: Sheet = {"dpi": settings.dpi, "grows": settings.height is None, "legend": settings.legend, "notes": []}
    axes = {name: _axis(layout[name], settings) for name in ("xaxis", "yaxis", "yaxis2") if name in layout}
    shapes = [_line_restyled(shape, settings, scale) for shape in layout.get("shapes", [])]
    printed = {
        "width": settings.width * PIXELS_IN_MM,
        "height": (settings.height or _suitable_height(layout, settings)) * PIXELS_IN_MM,
        "font": {"family": _FONT, "size": size, "color": BLACK},
        "title": {"text": plain(title), "x": 0.5, "automargin": True, "font": {"size": 1.15 * size}},
        "paper_bgcolor": "#ffffff",
        "margin": {"l": 5 * size, "r": 2 * size, "t": 2 * size, "b": 4 * size},
        "showlegend": settings.legend != "none" or settings.equation,
        "legend": _LEGENDS.get(settings.legend, {}) | {"itemwidth": 40},
        "dragmode": "turntable" if "scene" in layout else "zoom",
        "shapes": shapes,
        "meta": {**layout.get("meta", {}), **sheet},
    }
    traces = [_restyled(trace, settings, scale) for trace in figure["data"]]
    if settings.black_and_white:
        traces, printed["shapes"] = [*map(_without_colour, traces)], [*map(_without_colour, shapes)]
    return {"data": traces, "layout": layout | axes | printed}


def scale_of(settings: FigureSettings) -> float:
    """Return how large lines and markers are on paper, as a share of their size on the screen."""
    return 0.56 * settings.font_size / _USUAL_FONT_SIZE


def _suitable_height(layout: dict[str, Any], settings: FigureSettings) -> float:
    """Return a height in mm: 4 by 3 in a column, flatter on a whole page, and more for a second panel or for 3D."""
    height = min(0.76 * settings.width, 30 + 0.45 * settings.width)
    return height * (1.3 if "yaxis2" in layout else 1.2 if "scene" in layout else 1)


def _axis(axis: dict[str, Any], settings: FigureSettings) -> dict[str, Any]:
    return axis | {
        "showgrid": settings.grid,
        "gridcolor": "#d9d9d9",
        "linecolor": BLACK,
        "ticks": "outside",
        "tickfont": {"color": BLACK},
        "automargin": True,
        "fixedrange": False,
    }


def _restyled(trace: Trace, settings: FigureSettings, scale: float) -> Trace:
    trace = _line_restyled(trace, settings, scale) | {"type": trace["type"].removesuffix("gl")}
    if marker := trace.get("marker"):
        marker = _line_restyled(marker, settings, scale) | {"size": marker.get("size", 6) * scale}
        trace["marker"] = marker | {"color": _darkened(marker.get("color", trace.get("line", {}).get("color")))}
    for name in {"error_x", "error_y"} & trace.keys():
        bars = trace[name]
        trace[name] = bars | {"thickness": max(1.2 * scale, _THINNEST), "width": bars["width"] * scale}
    return trace


def _line_restyled(owner: dict[str, Any], settings: FigureSettings, scale: float) -> dict[str, Any]:
    """Return a trace, a marker or a shape whose line has the width, dashes and colour that it has on paper."""
    if not (line := owner.get("line")) or not line.get("width"):
        return owner
    width = max(line["width"] * scale, _THINNEST)
    if settings.line_width and line["width"] == _SCREEN_CURVE:
        width = settings.line_width * PIXELS_IN_POINT
        scale = max(scale, width / _SCREEN_CURVE)
    restyled = {"width": width, "color": _darkened(line["color"])} if "color" in line else {"width": width}
    if "dash" in line:
        restyled["dash"] = re.sub(r"[\d.]+", lambda length: f"{float(length[0]) * scale * 0.9:.2f}", line["dash"])
    return owner | {"line": line | restyled}


def _darkened(colour: Any) -> Any:
    """Return black for the screen's ink, and any other colour as it is."""
    return BLACK if isinstance(colour, str) and colour == Theme().ink else colour


def _without_colour(part: dict[str, Any]) -> dict[str, Any]:
    """Return a trace, a shape or a part of one in greys."""
    changed: dict[str, Any] = {name: _without_colour(value) for name, value in part.items() if isinstance(value, dict)}
    changed |= {name: _grey(part[name]) for name in ("color", "fillcolor") if name in part}
    if "colorscale" in part:
        # Where colour tells a value, the greys run from white to black. Under points and lines they stay light.
        changed["colorscale"] = _FULL_GREYS if "colorbar" in part else [[0, "#ffffff"], [1, "#c4c4c4"]]
    return part | changed


def _grey(colour: Any) -> Any:
    if isinstance(colour, list):
        return [*map(_grey, colour)]
    if not isinstance(colour, str) or colour in ("white", GREY):
        return colour
    if colour.startswith("rgba"):
        return f"rgba(60,60,60,{colour.rpartition(',')[2]}"
    return GREY if colour == Theme().muted else BLACK
