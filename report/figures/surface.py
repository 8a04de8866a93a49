"""The plots of a fit over two predictors: a contour map with the residuals, or the surface and its points in 3D."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from leastwise.fitting.sample import Array, Positions
from leastwise.report.figures.parts import Figure, Trace, curve, figure, marker_size, plain
from leastwise.report.figures.points import point_trace
from leastwise.report.figures.residuals import residual_name, residuals_of
from leastwise.report.figures.scale import Scale
from leastwise.report.figures.thinning import thin
from leastwise.report.numbers import show
from leastwise.report.theme import BLUE, ORANGE, Theme, subfit_pen
from leastwise.study.subfits import StudyRun, Subfit
from leastwise.study.tables import column_axis

MOST_DRAWN = 1400
_GRID, _MOST_STEMS = 61, 300
_POWERS = {"exponentformat": "power", "minexponent": 4}
_HEIGHTS = [[0, "rgba(12,166,120,0.02)"], [1, "rgba(12,166,120,0.5)"]]


def shows_surface(run: StudyRun) -> bool:
    return run.study.view.surface != "fitted" and len(run.points.predictors) == 2 and run.focus is not None


@dataclass(frozen=True, eq=False)
class _View:
    """The focused fit on a grid, and those of its points that are drawn."""

    run: StudyRun
    subfit: Subfit
    scales: list[Scale]
    kept: Positions
    left_out: Positions
    grids: list[Array]
    heights: Array

    def places(self, index: Positions) -> list[Any]:
        columns = self.run.points.predictors.values()
        return [scale.plotted(column[index]) for scale, column in zip(self.scales, columns, strict=True)]

    def sheet(self) -> Trace:
        x, y = (scale.plotted(grid) for scale, grid in zip(self.scales, self.grids, strict=True))
        return {"x": x, "y": y, "z": self.heights, "showscale": False, "hoverinfo": "skip", "uid": "surface"}


def surface_figure(run: StudyRun, theme: Theme) -> Figure:
    """Return the plot that the view asks for, of the focused fit."""
    return (_in_space if run.study.view.surface == "3d" else _contour_map)(_view(run), theme)


def against_fitted_figure(run: StudyRun, theme: Theme) -> Figure:
    """Return the small plot of y against its fitted value that stands beside a surface, of the same points."""
    view, points = _view(run), run.points
    observed, fitted = points.y[view.kept], view.subfit.result.predict(points.arguments(view.kept))
    scale = Scale.around(points.y_axis, False, np.r_[observed, fitted])
    ends = np.array([scale.low, scale.high])
    traces = [
        curve(ends, ends, subfit_pen(run, view.subfit), theme, width=1.5, uid="diagonal"),
        point_trace(fitted, observed, points.names(view.kept), True, theme.ink, 0.7 * marker_size(len(fitted)), theme),
    ]
    x, y = (scale.layout(theme, title, fixedrange=True, nticks=5) for title in ("Fitted", "Observed"))
    return figure(traces, theme, xaxis=x, yaxis=y)


def surface_notes(run: StudyRun) -> list[str]:
    """Return a sentence on the thinning of the points, if they are too many to draw."""
    if (rows := int((_own(run) & run.points.kept).sum())) <= MOST_DRAWN:
        return []
    return [f"The plot shows up to {MOST_DRAWN:,} of {rows:,} points, spread evenly. The fit uses every row."]


def _own(run: StudyRun) -> Any:
    """Return which points belong to the focused fit's series and window."""
    points, subfit = run.points, run.focus
    assert subfit
    own = (points.x >= subfit.extent[0]) & (points.x <= subfit.extent[1]) | ~points.kept
    return own if points.groups is None else own & (points.groups == subfit.group)


def _view(run: StudyRun) -> _View:
    points, subfit, own = run.points, run.focus, _own(run)
    assert subfit
    one, two = points.predictors.values()
    kept, left_out = (np.flatnonzero(own & chosen) for chosen in (points.kept, ~points.kept))
    kept, left_out = (index[thin(one[index], two[index], MOST_DRAWN)] for index in (kept, left_out))
    axes = [points.x_axis, column_axis(run.prepared, run.prepared.column(run.study.x[1]))]
    scales = [Scale.around(axis, False, of[own], margin=0.03) for axis, of in zip(axes, (one, two), strict=True)]
    grids = [scale.grid(-np.inf, np.inf, _GRID) for scale in scales]
    mesh = (axis.values(each.ravel()) for axis, each in zip(axes, np.meshgrid(*grids), strict=True))
    heights = subfit.result.predict(dict(zip(points.predictors, mesh, strict=True))).reshape(_GRID, _GRID)
    # Where there are no points a polynomial runs away, and would take up the whole scale.
    low, high = points.y[own].min(), points.y[own].max()
    return _View(run, subfit, scales, kept, left_out, grids, heights.clip(2 * low - high, 2 * high - low))


def _contour_map(view: _View, theme: Theme) -> Figure:
    run, points, pen = view.run, view.run.points, subfit_pen(view.run, view.subfit)
    level = Scale.around(points.y_axis, False, points.y[view.kept], margin=0.01)
    contours = view.sheet() | {
        "type": "contour",
        "colorscale": _HEIGHTS,
        "zmin": level.low,
        "zmax": level.high,
        "ncontours": 8 if theme.narrow else 16,
        "contours": {"showlabels": True, "labelfont": {"color": theme.ink}},
        "line": {"color": pen.translucent(0.6), "width": 1},
    }
    logarithmic, size = view.subfit.result.noise.logarithmic, marker_size(len(view.kept)) + 3 * (not theme.narrow)
    residuals = residuals_of(points, view.subfit, view.kept, logarithmic)
    largest = max(np.abs(residuals[np.isfinite(residuals)]).max(initial=0), 1e-9 * level.span)
    kept, left_out = (
        point_trace(x, y, points.names(index), index is view.kept, theme.muted, size, theme)
        for index in (view.kept, view.left_out)
        for x, y in [view.places(index)]
    )
    name = residual_name(logarithmic, run.study.family is not None)
    kept["marker"] |= {
        "color": residuals,
        "cmin": -largest,
        "cmax": largest,
        "colorscale": [[0, BLUE.colour], [0.5, "#ffffff"], [1, ORANGE.colour]],
        "line": {"color": theme.muted, "width": 0.7},
        "colorbar": {"title": {"text": name, "side": "right"}, "thickness": 12, "outlinewidth": 0} | _POWERS,
    }
    kept["text"] = [*map(show, residuals.tolist())]
    kept["hovertemplate"] = kept["hovertemplate"].replace("<extra>", f"<br>{name} %{{text}}<extra>")
    labels = run.study.view.x_label, run.study.view.y_label
    x, y = (scale.layout(theme, label, fixedrange=True) for scale, label in zip(view.scales, labels, strict=True))
    return figure([contours, kept, left_out], theme, xaxis=x, yaxis=y)


def _in_space(view: _View, theme: Theme) -> Figure:
    run, points, pen = view.run, view.run.points, subfit_pen(view.run, view.subfit)
    fitted = view.subfit.result.predict(points.arguments(view.kept))
    level = Scale.around(points.y_axis, False, np.r_[points.y[view.kept], points.y[view.left_out], fitted], margin=0.1)
    colours = [[0, "#dbe4ee"], [1, pen.colour]]
    still = {name: {"highlight": False} for name in "xyz"}
    traces = [view.sheet() | {"type": "surface", "colorscale": colours, "opacity": 0.8, "contours": still}]
    for index in (view.kept, view.left_out):
        x, y = view.places(index)
        size = marker_size(len(view.kept)) / 2.6
        trace = point_trace(x, y, points.names(index), index is view.kept, theme.ink, size, theme)
        hover = trace["hovertemplate"].replace("%{y}", "%{y}, %{z}")
        traces.append(trace | {"type": "scatter3d", "z": points.y[index], "hovertemplate": hover})
    if len(view.kept) <= _MOST_STEMS:
        x, y = view.places(np.repeat(view.kept, 3))
        z = np.column_stack([points.y[view.kept], fitted, np.full(len(fitted), np.nan)]).ravel()
        line = {"mode": "lines", "line": {"color": theme.muted, "width": 2}, "hoverinfo": "skip", "showlegend": False}
        traces.append({"type": "scatter3d", "x": x, "y": y, "z": z, "uid": "stems", **line})
    labels = run.study.view.x_label, "", run.study.view.y_label
    scene: dict[str, Any] = {
        f"{name}axis": {
            "title": {"text": plain(label or scale.axis.label), **({"font": {"size": 10}} if theme.narrow else {})},
            "range": scale.plotted([scale.low, scale.high]),
            "gridcolor": theme.grid,
            "zeroline": False,
            "nticks": 4 if theme.narrow else 6,
            **_POWERS,
        }
        for name, label, scale in zip("xyz", labels, [*view.scales, level], strict=True)
    }
    camera = {"eye": run.study.view.eye.model_dump(), "center": {"z": -0.17}}
    side = 0.85 if theme.narrow else 1  # The lettering keeps its size, so it needs more of a small plot.
    scene |= {"aspectratio": {"x": side, "y": side, "z": 0.7 * side}, "camera": camera}
    return figure(traces, theme, scene=scene, dragmode="turntable", margin=dict.fromkeys("lrtb", 0))
