"""The derivatives of the fitted curves, which stand beneath a study's plot in place of the residuals."""

import numpy as np

from leastwise.fitting.inference.intervals import slope_of
from leastwise.report.figures.curves import Bands
from leastwise.report.figures.parts import Trace, curve
from leastwise.report.figures.scale import Scale
from leastwise.report.figures.scene import Scene
from leastwise.report.sections.slopes import slope_label
from leastwise.report.theme import Theme, subfit_pen
from leastwise.study.axis import Axis
from leastwise.study.subfits import StudyRun

_PLACES = 600


def slope_traces(run: StudyRun, scene: Scene, theme: Theme, bands: Bands) -> tuple[list[Trace], Scale]:
    """Return the traces of the slopes with their bands, and their scale, which holds 0."""
    traces, heights = list[Trace](), [np.zeros(1)]
    for number, subfit in enumerate(run.fitted):
        if not len(x := scene.x.grid(*subfit.extent, _PLACES)):
            continue
        pen, places = subfit_pen(run, subfit), run.points.x_axis.values(x)
        heights.append(slopes := slope_of(subfit.result, places))
        traces.append(curve(scene.x.plotted(x), slopes, pen, theme, yaxis="y2", uid=f"slope{number}", hoverinfo="x+y"))
        band = bands[subfit].slope_band(places[::2]) if subfit in bands else None
        if band and band.low is not None and band.high is not None:
            around, edge = scene.x.plotted(np.r_[x[::2], x[::2][::-1]]), np.r_[band.low, band.high[::-1]]
            fill = {"fill": "toself", "fillcolor": pen.translucent(0.2)}
            traces.insert(0, curve(around, edge, pen, theme, width=0, yaxis="y2", uid=f"slope-band{number}", **fill))
            heights.append(np.quantile(edge, [0.01, 0.99]))
    return traces, Scale.around(Axis(slope_label(run)), False, np.concatenate(heights), margin=0.1)
