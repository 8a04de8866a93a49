"""The points of a study's plot, with their error bars and the marks on those of little weight."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from leastwise.fitting.losses.robust import LIGHT
from leastwise.fitting.sample import Array, Index
from leastwise.report.figures.parts import Trace, marker_size, markers, plain
from leastwise.report.figures.scene import Scene
from leastwise.report.theme import Theme, group_colour, subfit_pen
from leastwise.study.preparing.points import Points
from leastwise.study.subfits import StudyRun

_MOST_ERROR_BARS = 2000


def point_trace(x: Any, y: Array, rows: Any, kept: bool, colour: Any, size: float, theme: Theme) -> Trace:
    """Return the points that are in the fit, or those left out. The page's script finds them by their `uid`."""
    uid, symbol, name = ("points", "circle", "") if kept else ("left-out", "circle-open", "Left out" * bool(len(y)))
    row = "%{customdata}" if np.ndim(rows) == 1 else "%{customdata[0]}, replicate %{customdata[1]}"
    hover = "Row " + row + "<br>%{x}, %{y}<extra></extra>"
    return markers(x, y, colour, theme, name, size, symbol, uid=uid, customdata=rows, hovertemplate=hover)


def point_traces(run: StudyRun, scene: Scene, theme: Theme) -> Iterator[Trace]:
    points = run.drawn
    size = marker_size(len(scene.kept) + len(scene.left_out))
    size = size if points.sigma is None and not points.bins else min(size, 6)  # Or short bars would be hidden.
    for kept, index in [(True, scene.kept), (False, scene.left_out)]:
        colour: Any = theme.ink if size > 5 and kept else theme.muted
        if points.groups is not None:
            colours = {points.groups.categories.get_loc(label): group_colour(own) for label, own in run.shown.items()}
            colour = [colours[code] for code in points.groups.codes[index].tolist()]
        x = scene.x.plotted(scene.across[index])
        trace = point_trace(x, points.y[index], points.names(index), kept, colour, size, theme)
        if points.groups is not None:
            trace |= _series_hover(points, index)
        if scene.x.zero:
            hover = trace["hovertemplate"]
            trace["hovertemplate"] = np.where(scene.across[index], hover, hover.replace("%{x}", "0")).tolist()
        for bars, sigma in [("error_y", points.sigma), ("error_x", points.x_sigma)]:
            if sigma is not None and len(index) <= _MOST_ERROR_BARS and not (bars == "error_x" and scene.x.axis.dates):
                trace[bars] = {"array": sigma[index], "color": theme.muted, "thickness": 1, "width": 0}
        yield trace


def _series_hover(points: Points, index: Index) -> Trace:
    """Return a hover text that names each point's series or, where series stand side by side, its column."""
    assert points.groups is not None
    names = points.groups[index]
    if points.series_columns and points.replicates is not None:
        names = np.array(points.series_columns.columns)[points.replicates[index] - 1]
    row = "%{customdata}" if points.replicates is None else "%{customdata[0]}"
    hover = "%{text}, row " + row + "<br>%{x}, %{y}<extra></extra>"
    return {"text": [plain(name) for name in names.tolist()], "hovertemplate": hover}


def light_traces(run: StudyRun, scene: Scene, theme: Theme) -> Iterator[Trace]:
    """Frame the points to which each robust fit gave little weight, in that fit's colour."""
    weighted = [(each, weights) for each in run.fitted if (weights := each.weights(len(run.points.y))) is not None]
    curves = list(dict.fromkeys(each.kind for each, _ in weighted))
    for number, (subfit, weights) in enumerate(weighted):
        light = scene.kept[weights[scene.kept] < LIGHT]
        size = marker_size(len(scene.kept)) * (1.6 + 0.5 * curves.index(subfit.kind))
        name = f"Little weight{f' ({subfit.label})' * (len(weighted) > 1)}" if len(light) else ""
        x, y, colour = scene.x.plotted(scene.across[light]), run.points.y[light], subfit_pen(run, subfit).colour
        yield markers(x, y, colour, theme, name, size, "diamond-open", uid=f"light{number}", hoverinfo="skip")
