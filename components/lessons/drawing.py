"""What the lessons' figures share. Their axes are set by hand, so that a change shows as movement."""

from typing import Any

import numpy as np

from leastwise.fitting.sample import Array
from leastwise.report.figures.parts import Figure, Trace, axis, curve, figure
from leastwise.report.theme import DASHED, VIOLET, Pen, Theme

YOURS = VIOLET


def span(title: str, theme: Theme, low: float, high: float, *, log: bool = False, **settings: Any) -> dict[str, Any]:
    """Return an axis that is fixed from low to high."""
    ends = np.log10([low, high]).tolist() if log else [float(low), float(high)]
    return axis(title, theme, type="log" if log else "linear", range=ends, fixedrange=True, **settings)


def chart(traces: list[Trace], theme: Theme, x: dict[str, Any], y: dict[str, Any], **layout: Any) -> Figure:
    return figure(traces, theme, xaxis=x, yaxis=y, **layout)


def short(values: Any) -> Array:
    """Return the values in single precision, which is more than a screen shows and halves the reply."""
    return np.asarray(values, np.float32)


def bounded(y: Array, low: float, high: float) -> Array:
    """Return heights that stay near an axis from low to high, since browsers draw badly far outside the plot."""
    reach = 20 * (high - low)
    return short(np.clip(y, low - reach, high + reach))


def truth_curve(x: Array, y: Array, theme: Theme, name: str = "True curve") -> Trace:
    return curve(short(x), short(y), Pen(theme.muted, DASHED), theme, name, 1.75)


def clickable(x: Any, y: Any, pen: Pen, theme: Theme, name: str, size: float = 6) -> Trace:
    """Return a curve with a marker at each x, which a click on it picks."""
    marks = {"mode": "lines+markers", "marker": {"size": size * theme.scale}, "hoverinfo": "x+y"}
    return curve(x, y, pen, theme, name, 2, customdata=x, **marks)


def sticks(x: Array, start: Array, end: Array, pen: Pen, theme: Theme) -> Trace:
    """Return an upright line at each x."""
    heights = np.column_stack([start, end, np.full(len(x), np.nan)]).ravel()
    return curve(np.repeat(x, 3), short(heights), pen, theme, width=1.25)


def upright(x: float, theme: Theme, pen: Pen | None = None) -> dict[str, Any]:
    """Return a line across a plot at the chosen x, as a layout shape."""
    line = {"color": pen.colour if pen else theme.muted, "width": 1.5 * theme.scale, "dash": "dot"}
    return {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "line": line}


def shade(low: float, high: float, theme: Theme, text: str = "") -> dict[str, Any]:
    """Return a shaded stretch of x, as a layout shape."""
    label = {"text": text, "textposition": "bottom center", "font": {"color": theme.muted}}
    box = {"type": "rect", "x0": low, "x1": high, "yref": "paper", "y0": 0, "y1": 1}
    return {
        **box,
        "fillcolor": Pen(theme.muted).translucent(0.12),
        "line": {"width": 0},
        "layer": "below",
        "label": label,
    }


def caption(text: str, theme: Theme) -> dict[str, Any]:
    """Return a few words in a plot's top left corner, as an annotation."""
    corner = {"xref": "paper", "yref": "paper", "x": 0.02, "y": 1, "xanchor": "left", "yanchor": "top"}
    return {**corner, "text": f"<b>{text}</b>", "showarrow": False, "font": {"color": theme.muted}}
