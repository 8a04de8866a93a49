"""The parts that every figure is made of."""

import html
import math
import textwrap
from typing import Any

import numpy as np
import orjson

from leastwise.report.theme import FONT, Pen, Theme

Trace = dict[str, Any]
Figure = dict[str, Any]
# SVG is slow by 2,000 markers.
WEBGL_FROM = 1500


def plain(text: str) -> str:
    """Escape users' text for a title or a legend, where plotly would read tags and links."""
    return html.escape(text, quote=False)


def axis(title: str, theme: Theme, **settings: Any) -> dict[str, Any]:
    if settings.get("type") == "log":
        # Powers of ten are for numbers that need them: 0.5 must not become 5×10⁻¹.
        low, high = sorted(settings.get("range", (-9, 9)))
        style = "none" if low > -4 and high < 6 else "power"
        ticks = _log_ticks(high - low, theme) if "range" in settings else {}
        settings = {"minorloglabels": "complete", "exponentformat": style, **ticks, **settings}
    return {
        "title": {"text": plain(title), "standoff": 8},
        "gridcolor": theme.grid,
        "linecolor": theme.muted,
        "showline": True,
        "zeroline": False,
        "tickfont": {"color": theme.muted},
        "exponentformat": "power",
        "minexponent": 4,
        **settings,
    }


def _log_ticks(decades: float, theme: Theme) -> dict[str, Any]:
    """Return the ticks of a logarithmic axis. On a phone or a projector, 500 and 1000 soon run into each other."""
    if (theme.narrow or theme.projector) and decades >= 2:
        return {"dtick": math.ceil(decades / 6)}
    return {"dtick": "D2"} if 1 < decades < 3 else {}


def figure(traces: list[Trace], theme: Theme, **layout: Any) -> Figure:
    """Return a figure with fixed margins, since automatic ones would shift the axes while a control moves."""
    left = (60 if theme.narrow else 68) + 18 * _has_long_ticks(layout.get("yaxis", {}))
    margin = {"l": left, "r": 10, "t": 10, "b": 46}
    return {
        "data": traces,
        "layout": {
            "font": {"family": FONT, "size": (12 if theme.narrow else 13) * theme.scale, "color": theme.ink},
            "paper_bgcolor": "rgba(0,0,0,0)",
            "plot_bgcolor": "rgba(0,0,0,0)",
            "margin": {side: round(size * theme.scale) for side, size in margin.items()},
            "hovermode": "closest",
            "dragmode": False,
            "showlegend": False,
            "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "itemwidth": 40},
            **layout,
        },
    }


def _has_long_ticks(settings: dict[str, Any]) -> bool:
    """Return whether an axis has labels such as 0.002 or 1.2×10⁷, which would run into its title."""
    return settings.get("type") == "linear" and not 0.02 < max(map(abs, settings.get("range", [1]))) < 1e4


def with_legend(drawn: Figure, theme: Theme) -> Figure:
    """Return the figure with a legend above the plot, and room for one row of it."""
    layout = drawn["layout"]
    margin = {**layout["margin"], "t": round(34 * theme.scale)}
    return {**drawn, "layout": {**layout, "showlegend": True, "margin": margin}}


def curve(x: Any, y: Any, pen: Pen, theme: Theme, name: str = "", width: float = 2.5, **more: Any) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines",
        "x": x,
        "y": y,
        "name": plain(name),
        "showlegend": bool(name),
        "line": {"color": pen.colour, "dash": pen.plotly_dash, "width": width * theme.scale},
        "hoverinfo": "skip",
        **more,
    }


def marker_size(points: int) -> float:
    return float(np.interp(points, [30, 300, 3000], [9, 6, 3.5]))


def markers(
    x: Any,
    y: Any,
    colour: Any,
    theme: Theme,
    name: str = "",
    size: float | None = None,
    symbol: str = "circle",
    **more: Any,
) -> Trace:
    return {
        "type": "scattergl" if len(y) >= WEBGL_FROM else "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "name": plain(name),
        "showlegend": bool(name),
        "marker": {
            "color": colour,
            "size": (size or marker_size(len(y))) * theme.scale,
            "symbol": symbol,
            "line": {"width": 1.5 * theme.scale if symbol.endswith("open") else 0},
        },
        "hoverinfo": "x+y",
        **more,
    }


def rule(theme: Theme, y: float = 0, y_axis: str = "y") -> dict[str, Any]:
    """Return a horizontal line across a plot, as a layout shape. It lies on top, or the grid would hide it."""
    ends = {"xref": "x domain", "x0": 0, "x1": 1, "yref": y_axis, "y0": y, "y1": y}
    return {"type": "line", **ends, "line": {"color": theme.muted, "width": 1}}


def message_figure(message: str, theme: Theme) -> Figure:
    """Return a figure that only shows a message, in place of a plot that cannot be drawn."""
    text = "<br>".join(map(plain, textwrap.wrap(message, 40 if theme.narrow else 70)))
    note = {"text": text, "xref": "paper", "yref": "paper", "x": 0.5, "y": 0.5, "showarrow": False}
    return figure([], theme, xaxis={"visible": False}, yaxis={"visible": False}, annotations=[note])


def shortened(values: Any) -> Any:
    """Return an array in single precision, which halves its JSON, unless the difference could be seen on a plot."""
    if not isinstance(values, np.ndarray) or values.dtype != float or len(values) < 10:
        return values
    low, high = float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None))
    size = max(-low, high)
    # A logarithmic axis shows the smallest value as well as the largest.
    is_safe = 1e-20 < size < 1e30 and high - low > size / 100 and not ((values > 0) & (values < 1e-30)).any()
    return values.astype(np.float32) if is_safe else values


def to_json(value: Any) -> bytes:
    """Encode a figure, or a reply that holds some. NaN becomes null, which plotly draws as a gap."""
    return orjson.dumps(value, _as_json, orjson.OPT_SERIALIZE_NUMPY)


def _as_json(value: Any) -> Any:
    """Convert what orjson cannot encode by itself: an array that is not contiguous, or a Dash component."""
    return value.tolist() if isinstance(value, np.ndarray) else value.to_plotly_json()
