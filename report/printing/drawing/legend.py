"""The legend of a drawn figure, and the search for a place where it covers nothing."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from leastwise.report.figures.parts import Trace
from leastwise.report.printing.drawing.lettering import unescaped, width_of, wrapped
from leastwise.report.printing.drawing.traces import area_style, style

INSIDE = {
    "top-left": (0, 1), "top-right": (1, 1), "bottom-right": (1, 0), "bottom-left": (0, 0),
    "top": (0.5, 1), "bottom": (0.5, 0), "centre-right": (1, 0.5), "centre-left": (0, 0.5),
}  # fmt: skip
"""The places within a panel, in the order in which they are tried, as shares of the room that the legend leaves."""
_KEY, _GAP, _INSET = 2.9, 1.0, 0.4
"""In font sizes: the width of a key with the space after it, the gap between columns, and that to a panel's edge."""


def make_legend(axes: Axes, entries: list[Trace], width: float, *, in_columns: bool = False) -> Legend:
    """Return a legend of at most this width in points, in one column or in as many as there is room for."""
    size = rcParams["font.size"]
    labels = [wrapped(unescaped(entry["name"]), max(width - (_KEY + 1) * size, 4 * size)) for entry in entries]
    widths = [width_of(label) + (_KEY + _GAP) * size for label in labels]
    fitting = (
        count
        for count in range(len(labels) if in_columns else 1, 1, -1)
        if sum(column.max() for column in np.array_split(widths, count)) <= width
    )
    rows = -(-len(labels) // next(fitting, 1))
    keys = [Patch(**area_style(entry)) if entry.get("fill") else Line2D([], [], **style(entry)) for entry in entries]
    legend = Legend(axes, keys, labels, ncols=-(-len(labels) // rows), loc=(0, 0), columnspacing=_GAP)
    legend.set_in_layout(False)
    return legend


def corner(legend: Legend, axes: Axes, place: str) -> Any:
    """Return the lower left corner of a legend at one of the places inside a panel, in pixels."""
    inset = _INSET * rcParams["font.size"] * axes.figure.dpi / 72
    room = np.array(axes.bbox.size) - legend.get_window_extent().size - 2 * inset
    return axes.bbox.p0 + inset + room * INSIDE[place]


def show_where_free(axes: Axes, entries: list[Trace], width: float) -> bool:
    """Put a legend where nothing is drawn in a panel of this width, and return whether there is such a place."""
    columns, rows = map(int, axes.figure.bbox.size)
    renderer = RendererAgg(columns, rows, axes.figure.dpi)
    for artist in [*axes.lines, *axes.patches, *axes.collections, *axes.texts]:
        artist.draw(renderer)
    is_inked = np.asarray(renderer.buffer_rgba())[::-1, :, 3] > 0
    for share in (0.9, 0.65, 0.5):
        legend = make_legend(axes, entries, share * width)
        size = np.array(legend.get_window_extent().size)
        for place in INSIDE if (size / 0.9 < axes.bbox.size).all() else ():
            start = corner(legend, axes, place)
            (left, bottom), (right, top) = start.astype(int), (start + size).astype(int)
            if not is_inked[bottom : top + 1, left : right + 1].any():
                show_at(legend, axes, start)
                return True
    return False


def show_at(legend: Legend, axes: Axes, pixels: Any) -> None:
    """Put a legend on the figure with its lower left corner here."""
    legend.set_loc(tuple(axes.transAxes.inverted().transform(pixels)))
    axes.figure.add_artist(legend)
