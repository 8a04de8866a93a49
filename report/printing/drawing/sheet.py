"""Lays a figure out on its sheet, and writes the file. The layout is made once, so it is the same in every format."""

import io
import threading
import warnings
from typing import Any

import numpy as np
from matplotlib import rcParams, style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Canvas
from matplotlib.legend import Legend

from leastwise.errors import InputError
from leastwise.report.figures.parts import Figure, Trace
from leastwise.report.printing.drawing.legend import INSIDE, corner, make_legend, show_at, show_where_free
from leastwise.report.printing.drawing.lettering import fonts_for, unescaped, wrapped
from leastwise.report.printing.drawing.space import draw_space
from leastwise.report.printing.drawing.ticks import Span
from leastwise.report.printing.drawing.traces import Panel, points
from leastwise.report.printing.paper import Sheet

MOST_PIXELS = 60e6
_MM_IN_POINT, _LAYOUT_DPI = 25.4 / 72, 144
_EDGE, _SMALLEST_PLOT = 1.5, 30
"""In points: the white around everything, and the least width and height of the plot."""
_METADATA: dict[str, dict[str, Any]] = {
    "png": {"Software": "Leastwise"},
    "svg": {"Creator": "Leastwise", "Date": None},
    "pdf": {"Creator": "Leastwise", "CreationDate": None},
}
# matplotlib's settings and fonts belong to the whole process, so one figure is drawn at a time.
_lock = threading.Lock()


def draw(figure: Figure, format: str) -> tuple[bytes, list[str], tuple[float, float]]:
    """Return the file, notes on it, and its width and height in mm."""
    families, missing = _fonts(figure)
    with _lock, style.context(["default", _settings(figure["layout"], families)]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font|AutoDateLocator was unable")
        page = _Page(figure)
        content = page.saved(format)
    if missing:
        page.notes.append(
            f"No installed font has “{missing[:20]}”, so PNG and PDF files show boxes there. "
            "Install a font that has it, or save as SVG or HTML, which keep the text."
        )
    return content, page.notes, (page.width * _MM_IN_POINT, page.height * _MM_IN_POINT)


def _fonts(figure: Figure) -> tuple[list[str], str]:
    layout = figure["layout"]
    axes = [axis for name, axis in (layout | layout.get("scene", {})).items() if "axis" in name]
    texts = [layout["title"]["text"], *(trace["name"] for trace in _entries(figure))]
    texts += [text for axis in axes for text in [axis.get("title", {}).get("text", ""), *axis.get("ticktext", [])]]
    with _lock:
        return fonts_for(unescaped("".join(texts)))


def _entries(figure: Figure) -> list[Trace]:
    return [trace for trace in figure["data"] if trace.get("showlegend") and figure["layout"]["showlegend"]]


def _settings(layout: dict[str, Any], families: list[str]) -> dict[str, Any]:
    size = points(layout["font"]["size"])
    settings = {
        "font.size": size,
        "font.family": [*families, "sans-serif"],
        "font.sans-serif": ["Arial", "Helvetica", "DejaVu Sans"],
        "text.parse_math": False,
        "text.hinting": "no_hinting",
        "axes.linewidth": 0.075 * size,
        "axes.labelpad": 0.4 * size,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.facecolor": "none",
        "axes.axisbelow": True,
        "grid.color": "#d9d9d9",
        "grid.linewidth": 0.05 * size,
        "lines.scale_dashes": False,
        "lines.solid_capstyle": "butt",
        "legend.edgecolor": "none",
        "legend.facecolor": "white",
        "legend.fancybox": False,
        "legend.framealpha": 0.9,
        "legend.handlelength": 2.4,
        "legend.handletextpad": 0.5,
        "legend.labelspacing": 0.3,
        "legend.borderpad": 0.25,
        "path.snap": False,
        "pdf.fonttype": 42,
        "svg.fonttype": "none",
        "svg.hashsalt": "leastwise",
    }
    for axis in "xy":
        settings |= {f"{axis}tick.major.size": 0.38 * size, f"{axis}tick.minor.size": 0.2 * size}
        settings |= {f"{axis}tick.major.width": 0.075 * size, f"{axis}tick.minor.width": 0.055 * size}
        settings[f"{axis}tick.major.pad"] = 0.3 * size
    return settings


class _Page:
    """A figure that is being laid out. Lengths are in points."""

    def __init__(self, figure: Figure) -> None:
        self.layout = layout = figure["layout"]
        self.sheet: Sheet = layout["meta"]
        self.width, self.height, self.notes = points(layout["width"]), points(layout["height"]), list[str]()
        self.canvas = Canvas((self.width / 72, self.height / 72), _LAYOUT_DPI)
        self.renderer = FigureCanvasAgg(self.canvas).get_renderer()
        self.paper: Axes = self.canvas.add_axes((0.15, 0.15, 0.8, 0.8), frameon=False, xticks=[], yticks=[])
        """The rectangle that the panels share, as in plotly."""
        self.above, self.beside = 0.0, 0.0
        """The room that a title or a legend takes from the top, and from the right."""
        self.panels = self._panels()
        self._add_title()
        self._arrange()
        self._draw([trace for trace in figure["data"] if trace.get("uid") != "key"])
        self._arrange()
        if entries := _entries(figure):
            self._add_legend(entries)
        if min(self.paper.bbox.size) * 72 / _LAYOUT_DPI <= _SMALLEST_PLOT + 1:
            self.notes.append("The text leaves no room for the plot. Make the figure larger, or the font smaller.")

    def saved(self, format: str) -> bytes:
        dpi, file = self.sheet["dpi"], io.BytesIO()
        if format == "png" and self.width * self.height * (dpi / 72) ** 2 > MOST_PIXELS:
            most = int(72 * (MOST_PIXELS / self.width / self.height) ** 0.5)
            raise InputError(f"A PNG file of this size can have at most {most} dpi. PDF and SVG files have no limit.")
        self.canvas.savefig(file, format=format, dpi=dpi, metadata=_METADATA[format])
        return file.getvalue()

    def _panels(self) -> dict[str, Panel]:
        panels = {}
        for name, field in [("y", "yaxis"), ("y2", "yaxis2")]:
            if "range" in (axis := self.layout.get(field, {})):
                low, high = axis.get("domain", (0, 1))
                low = low and max(low, self.layout["yaxis2"]["domain"][1] + 0.05)
                axes = self.paper.inset_axes((0, low, 1, high - low), xlim=(0, 1), ylim=(0, 1), autoscale_on=False)
                axes.grid(axis["showgrid"])
                axes.spines["bottom"].set_visible(self.layout["xaxis"]["showline"])
                axes.tick_params(labelbottom=not low)
                if low and not self.layout["xaxis"]["showline"]:
                    axes.tick_params(bottom=False, which="both")
                panels[name] = Panel(axes, Span(self.layout["xaxis"]), Span(axis))
        return panels

    def _draw(self, traces: list[Trace]) -> None:
        if "scene" in self.layout:
            draw_space(self.paper, self.layout["scene"], traces, self.width)
        for name, panel in self.panels.items():
            for shape in self.layout["shapes"]:
                if (shape["yref"] == "y2") == (name == "y2"):
                    panel.draw_shape(shape, self.paper)
            for trace in traces:
                if trace.get("yaxis", "y") == name:
                    panel.draw(trace)
        for note in self.layout.get("annotations", []):
            self.paper.text(note["x"], note["y"], unescaped(note["text"]), ha="center", va="center")

    def _add_title(self) -> None:
        if text := unescaped(self.layout["title"]["text"]):
            size = points(self.layout["title"]["font"]["size"])
            lines = wrapped(text, self.width - 4 * _EDGE, size)
            title = self.paper.annotate(
                lines, (0.5, 1), (0, -_EDGE), "figure fraction", "offset points", size=size, ha="center", va="top"
            )
            title.set_in_layout(False)
            self._take_from_top(self._size(title)[1] + 0.5 * size)

    def _add_legend(self, entries: list[Trace]) -> None:
        place, main = str(self.sheet["legend"]), self.panels["y"].axes if self.panels else self.paper
        width = self._size(main.bbox)[0]
        if place in INSIDE:
            legend = make_legend(main, entries, 0.9 * width)
            show_at(legend, main, corner(legend, main, place))
        elif place == "right":
            self._add_legend_beside(entries)
        elif place == "above" or not self.panels or not show_where_free(main, entries, width):
            self._add_legend_above(entries)

    def _add_legend_above(self, entries: list[Trace]) -> None:
        legend = make_legend(self.paper, entries, self.width - 2 * _EDGE, in_columns=True)
        width, height = self._size(legend)
        self._take_from_top(height + 0.2 * rcParams["font.size"])
        self._arrange()
        middle = self.paper.bbox.intervalx.mean() * 72 / _LAYOUT_DPI
        self._show(legend, min(middle - width / 2, self.width - _EDGE - width), self.height - self.above)

    def _add_legend_beside(self, entries: list[Trace]) -> None:
        legend = make_legend(self.paper, entries, 0.42 * self.width)
        width, height = self._size(legend)
        self.beside = width
        self._grow(max(height + 2 * _EDGE + self.above - self.height, 0))
        self._arrange()
        self._show(legend, self.width - _EDGE - width, self.height - self.above - _EDGE - height)

    def _show(self, legend: Legend, left: float, bottom: float) -> None:
        if bottom < 0:
            self.notes.append("The legend is taller than the figure. Put it above, or make the figure taller.")
        show_at(legend, self.paper, np.array([left, bottom]) * _LAYOUT_DPI / 72)

    def _take_from_top(self, height: float) -> None:
        self.above += height
        self._grow(height)

    def _grow(self, height: float) -> None:
        if self.sheet["grows"]:
            self.height += height
            self.canvas.set_figheight(self.height / 72)

    def _arrange(self) -> None:
        """Make the plot as large as its labels allow. Ticks and titles depend on its size, so it takes a few rounds."""
        sheet = np.array([self.width, self.height])
        for _ in range(4):
            self._label()
            inner, outer = self.paper.bbox.frozen(), self.paper.get_tightbbox()
            assert outer
            before, after = (np.array([inner.p0 - outer.p0, outer.p1 - inner.p1]) * 72 / _LAYOUT_DPI).clip(0) + _EDGE
            after = after.clip(0.5 * rcParams["font.size"])  # A point on the edge stands out over it.
            size = (sheet - before - after - [self.beside, self.above]).clip(_SMALLEST_PLOT)
            self.paper.set_position((*before / sheet, *size / sheet))
            if np.allclose(self.paper.bbox.extents, inner.extents, 0, 1):
                break

    def _label(self) -> None:
        width, height = self._size(self.paper.bbox)
        widest = {}
        for name, panel in self.panels.items():
            panel.axes.apply_aspect(panel.axes.get_axes_locator()(panel.axes, self.renderer))
            length = self._size(panel.axes.bbox)[1]
            panel.x.mark(panel.axes.xaxis, width)
            widest[name] = panel.y.mark(panel.axes.yaxis, length, upright=True)
            room = max(length, 0.3 * height) + (0 if name == "y" else 2 * rcParams["font.size"])
            panel.axes.set_ylabel(wrapped(panel.y.title, max(room, 0.3 * self.height)))
            if name == self.layout["xaxis"].get("anchor", "y"):
                panel.axes.set_xlabel(wrapped(panel.x.title, max(width, 0.5 * self.width)))
        for name, panel in self.panels.items():  # The titles of two panels stand in line.
            panel.axes.yaxis.labelpad = rcParams["axes.labelpad"] + max(widest.values()) - widest[name]

    @staticmethod
    def _size(drawn: Any) -> Any:
        """Return the width and height of a box, or of something that is drawn."""
        box = drawn.get_window_extent() if hasattr(drawn, "get_window_extent") else drawn
        return box.size * 72 / _LAYOUT_DPI
