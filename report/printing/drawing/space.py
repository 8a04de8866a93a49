"""Draws a surface and its points in 3D, in vectors, seen from the same side as on the screen."""

import math
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes

from leastwise.report.figures.parts import Trace
from leastwise.report.printing.drawing.lettering import wrapped
from leastwise.report.printing.drawing.ticks import Span
from leastwise.report.printing.drawing.traces import colour_map, style
from leastwise.report.printing.paper import MARKERS_IN_3D


def draw_space(paper: Axes, scene: dict[str, Any], traces: list[Trace], width: float) -> None:
    """Draw a plotly scene on a sheet of this width in points."""
    axes: Any = paper.inset_axes((0, 0, 1, 1), projection="3d", computed_zorder=False)
    spans, eye = {name: Span(scene[f"{name}axis"]) for name in "xyz"}, scene["camera"]["eye"]
    for trace in traces:
        x, y, z = (span.shares(trace[name]) for name, span in spans.items())
        if trace["type"] == "surface":
            sheet = {"cmap": colour_map(trace["colorscale"]), "alpha": trace["opacity"], "rcount": 30, "ccount": 30}
            inside = np.where((z >= 0) & (z <= 1), z, np.nan)
            axes.plot_surface(*np.meshgrid(x, y), inside, edgecolor=(1, 1, 1, 0.35), linewidth=0.15, **sheet)
        else:
            (drawn,) = axes.plot(x, y, z, **style(trace))
            drawn.set_markersize(MARKERS_IN_3D * drawn.get_markersize())
    size = rcParams["font.size"]
    for name, span in spans.items():
        axis = getattr(axes, f"{name}axis")
        span.mark(axis, (0.4 if name == "z" else 0.55) * width, upright=name == "z")
        axis.set_label_text(wrapped(span.title, 0.5 * width))
        axis.set_pane_color((1, 1, 1, 0))
        axis.set_tick_params(pad=(0.1 if name == "z" else -0.3) * size)
        axis.labelpad = (-0.1 if name == "z" else -0.5) * size
    axes.zaxis.set_rotate_label(False)
    axes.zaxis.label.set_rotation(90)
    axes.set(xlim=(0, 1), ylim=(0, 1), zlim=(0, 1))
    axes.set_box_aspect([scene["aspectratio"][name] for name in "xyz"])
    upwards = math.atan2(eye["z"], math.hypot(eye["x"], eye["y"]))
    axes.view_init(math.degrees(upwards), math.degrees(math.atan2(eye["y"], eye["x"])))
