"""Draws plotly's traces and shapes on matplotlib's axes."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, LinearSegmentedColormap, Normalize, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import blended_transform_factory

from leastwise.fitting.sample import Array
from leastwise.report.figures.parts import Trace
from leastwise.report.numbers import show
from leastwise.report.printing.drawing.lettering import unescaped
from leastwise.report.printing.drawing.ticks import Span
from leastwise.report.printing.paper import PIXELS_IN_POINT

_SYMBOLS = {
    "circle": "o", "square": "s", "diamond": "D", "triangle-up": "^", "triangle-down": "v", "hexagon": "h",
    "cross": "P", "x": "X", "x-thin": "x", "star": "*",
}  # fmt: skip


def points(pixels: float) -> float:
    return pixels / PIXELS_IN_POINT


def colour(css: str) -> tuple[float, float, float, float]:
    if not css.startswith("rgba"):
        return to_rgba(css)
    red, green, blue, opacity = map(float, re.findall(r"[\d.]+", css))
    return red / 255, green / 255, blue / 255, opacity


def colour_map(scale: list[Any]) -> Colormap:
    return LinearSegmentedColormap.from_list("", [(share, colour(css)) for share, css in scale])


def line_style(line: dict[str, Any]) -> dict[str, Any]:
    dashes = [points(float(length)) for length in re.findall(r"[\d.]+", line.get("dash", ""))]
    return {
        "color": colour(line["color"]),
        "linewidth": points(line["width"]),
        "linestyle": (0, dashes) if dashes and line["width"] else "-",
    }


def marker_style(marker: dict[str, Any]) -> dict[str, Any]:
    symbol, ink = marker.get("symbol", "circle"), colour(marker["color"])
    is_open = symbol.endswith("-open")
    edge = points(marker["line"]["width"]) if is_open else 0
    return {
        "marker": _SYMBOLS[symbol.removesuffix("-open")],
        "markersize": points(marker["size"]) - edge / 2,
        "markerfacecolor": "none" if is_open else ink,
        "markeredgecolor": ink,
        "markeredgewidth": edge,
    }


def style(trace: Trace) -> dict[str, Any]:
    """Return how a `Line2D` draws a trace's line and markers."""
    line = line_style(trace["line"]) if "lines" in trace["mode"] else {"linestyle": "none"}
    return line | (marker_style(trace["marker"]) if "markers" in trace["mode"] else {})


def area_style(trace: Trace) -> dict[str, Any]:
    line = line_style(trace["line"])
    return {"facecolor": colour(trace["fillcolor"]), "edgecolor": line.pop("color"), **line}


@dataclass(frozen=True)
class Panel:
    axes: Axes
    x: Span
    y: Span

    def draw(self, trace: Trace) -> None:
        if trace["type"] == "contour":
            return self._contours(trace)
        x, y = self.x.shares(trace["x"]), self.y.shares(trace["y"])
        if trace["type"] == "bar":
            width = self.x.shares(trace["x"] + trace["width"]) - x
            floor = self.y.shares(0)
            self.axes.bar(x, y - floor, width, floor, color=colour(trace["marker"]["color"]))
        elif trace.get("fill"):
            for outline in np.split(np.column_stack([x, y]), np.flatnonzero(np.isnan(x + y))):
                if len(known := outline[~np.isnan(outline).any(axis=1)]):
                    self.axes.fill(*known.T, **area_style(trace))
        elif trace["mode"] == "text":
            self._texts(trace, x, y)
        elif "colorscale" in trace.get("marker", {}):
            self._coloured_points(trace["marker"], x, y)
        else:
            self._error_bars(trace, x, y)
            is_points = trace["mode"] == "markers"
            # A point on the edge is drawn whole, and one beyond it not at all.
            shown = _is_inside(x) & _is_inside(y) if is_points else slice(None)
            more: dict[str, Any] = {"alpha": trace.get("opacity"), "clip_on": not is_points, "in_layout": False}
            self.axes.plot(x[shown], y[shown], **style(trace) | more)
        return None

    def _error_bars(self, trace: Trace, x: Array, y: Array) -> None:
        for name, span, cap in [("y", self.y, "_"), ("x", self.x, "|")]:
            if not (bars := trace.get(f"error_{name}")):
                continue
            middle = np.asarray(trace[name], float)
            ends = [span.shares(middle + side * bars["array"]) for side in (-1, 1)]
            if span.kind == "log":  # A bar that reaches below 0 runs off the axis.
                ends[0] = np.where(middle > 0, span.shares(np.maximum(middle - bars["array"], 0)), np.nan)
            along = np.column_stack([*ends, np.full(len(x), np.nan)]).ravel()
            at = (x.repeat(3), along) if name == "y" else (along, y.repeat(3))
            width = points(bars["thickness"])
            caps: dict[str, Any] = {"marker": cap, "markersize": 2 * points(bars["width"]), "markeredgewidth": width}
            self.axes.plot(*at, color=colour(bars["color"]), linewidth=width, **caps if bars["width"] else {})

    def _texts(self, trace: Trace, x: Array, y: Array) -> None:
        for at in np.flatnonzero(_is_inside(x) & _is_inside(y)):
            ink = colour(trace["textfont"]["color"][at])
            self.axes.text(x[at], y[at], unescaped(trace["text"][at]), color=ink, ha="center", va="baseline")

    def _coloured_points(self, marker: dict[str, Any], x: Array, y: Array) -> None:
        """Draw points whose colour tells a value, and beside the panel the bar that says which."""
        span = Span({"range": [marker["cmin"], marker["cmax"]]})
        colours = ScalarMappable(Normalize(0, 1), colour_map(marker["colorscale"]))
        edge: dict[str, Any] = {
            "edgecolors": [colour(marker["line"]["color"])],
            "linewidths": points(marker["line"]["width"]),
        }
        self.axes.scatter(x, y, points(marker["size"]) ** 2, colours.to_rgba(span.shares(marker["color"])), **edge)
        bar = self.axes.figure.colorbar(colours, self.axes.inset_axes((1.03, 0, 0.035, 1)))
        bar.set_label(unescaped(marker["colorbar"]["title"]["text"]))
        span.mark(bar.ax.yaxis, 16 * rcParams["font.size"], upright=True)

    def _contours(self, trace: Trace) -> None:
        x, y, height = self.x.shares(trace["x"]), self.y.shares(trace["y"]), np.ma.masked_invalid(trace["z"])
        if not height.count() or not np.ptp(height):
            return
        levels = MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(trace["zmin"], trace["zmax"])
        self.axes.contourf(x, y, height, levels, cmap=colour_map(trace["colorscale"]), extend="both")
        line = line_style(trace["line"])
        lines = self.axes.contour(
            x, y, height, levels, colors=[line["color"]], linewidths=line["linewidth"], linestyles="-"
        )
        self.axes.clabel(lines, fmt=show, colors="black", fontsize=0.85 * rcParams["font.size"], inline_spacing=2)

    def draw_shape(self, shape: dict[str, Any], paper: Axes) -> None:
        x, y = np.array([shape["x0"], shape["x1"]]), np.array([shape["y0"], shape["y1"]])
        x = x if "domain" in shape.get("xref", "x") else self.x.shares(x)
        y = y if shape["yref"] == "paper" or "domain" in shape["yref"] else self.y.shares(y)
        is_free = shape["yref"] == "paper"
        place = blended_transform_factory(self.axes.transAxes, (paper if is_free else self.axes).transAxes)
        if shape["type"] == "rect":
            self.axes.add_patch(Rectangle((x[0], y[0]), x[1] - x[0], y[1] - y[0], **area_style(shape)))
        elif is_free:  # It is a piece of an axis's line.
            ink = {"color": "black", "linewidth": rcParams["axes.linewidth"], "solid_capstyle": "projecting"}
            self.axes.add_artist(Line2D(x, y, transform=place, clip_on=False, **ink))
        else:
            self.axes.add_artist(Line2D(x, y, transform=place, **line_style(shape["line"])))


def _is_inside(shares: Array) -> Any:
    return (shares > -1e-6) & (shares < 1 + 1e-6)
