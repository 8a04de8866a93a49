"""The plot of a study: points and curves, with the residuals beneath."""

import dataclasses
from typing import Any

import numpy as np

from leastwise.report.figures.assembly import assembly_traces
from leastwise.report.figures.bars import bar_traces
from leastwise.report.figures.curves import Bands, band_edges, band_traces, curve_traces
from leastwise.report.figures.parts import Figure, Trace, curve, figure, rule
from leastwise.report.figures.points import light_traces, point_traces
from leastwise.report.figures.residuals import residual_traces
from leastwise.report.figures.scale import Scale
from leastwise.report.figures.scene import Scene, study_scene
from leastwise.report.figures.slopes import slope_traces
from leastwise.report.figures.surface import shows_surface, surface_figure, surface_notes
from leastwise.report.sections.slopes import has_slopes
from leastwise.report.theme import Pen, Theme, subfit_pen
from leastwise.study.record import OPEN, limits
from leastwise.study.subfits import StudyRun


def study_figure(
    run: StudyRun,
    theme: Theme,
    *,
    shaded: bool = True,
    bands: Bands | None = None,
    handles: bool = False,
    beyond: bool = True,
) -> Figure:
    """Return the plot. The intervals in `bands` are drawn as the view asks. With `handles`, parts can be dragged.

    Without `beyond`, curves and bands end where the fitted points do.
    """
    if shows_surface(run):
        return surface_figure(run, theme)
    view, drawn = run.study.view, study_scene(run, run.drawn)
    scene = drawn if run.drawn is run.points else dataclasses.replace(study_scene(run), y=drawn.y)
    several = len(run.points.predictors) > 1
    scene = scene if several else _with_forecast_in_view(run, scene, bands or {})
    traces = list(point_traces(run, drawn, theme))
    if several:
        ends = scene.x.grid(-np.inf, np.inf, 2)
        pen = subfit_pen(run, run.focus) if run.focus else Pen(theme.muted)
        traces.append(curve(ends, ends, pen, theme, "Observed = fitted", uid="diagonal"))
    else:
        traces += curve_traces(run, scene, theme, beyond)
        for subfit, uncertainty in (bands or {}).items():
            traces[:0] = band_traces(run, subfit, uncertainty, scene, theme, beyond)
        scene = _with_curves_in_view(scene, traces) if view.zoom_y == OPEN else scene
        under, over = assembly_traces(run, scene, theme, handles)
        traces = [*under, *traces, *over]
        traces[:0] = bar_traces(run, scene, theme)
        if shaded:
            traces.insert(0, _window_shade(run, scene, theme))
    traces += light_traces(run, scene, theme)
    lower, scale = (
        slope_traces(run, scene, theme, bands or {}) if has_slopes(run) else residual_traces(run, scene, theme)
    )
    edge, gap = 0.36 if has_slopes(run) else 0.15, 0.05 if theme.narrow else 0.03
    # In small type, even −5×10⁻⁴ fits between the title and the axis.
    tickfont = {"color": theme.muted, "size": 10 * theme.scale}
    across = dataclasses.replace(scene.x, falls=view.reverse_x)
    axes: dict[str, Any] = {
        "xaxis": across.layout(theme, view.x_label, anchor="y2"),
        "yaxis": scene.y.layout(theme, view.y_label, domain=[edge + gap, 1]),
        "yaxis2": scale.layout(theme, domain=[0, edge], anchor="x", fixedrange=True, nticks=5, tickfont=tickfont),
    }
    if across.zero:  # By this assets/points.js knows that a point which is dragged straight up stays at 0.
        axes["meta"] = {"zero": across.zero.stand_in}
    return figure(traces + lower, theme, **axes, shapes=[rule(theme, y_axis="y2"), *across.break_shapes(theme)])


def plot_notes(run: StudyRun) -> list[str]:
    """Return a sentence on each kind of point that the plot does not show."""
    return surface_notes(run) if shows_surface(run) else list(study_scene(run).notes)


def _with_curves_in_view(scene: Scene, traces: list[Trace]) -> Scene:
    """Make room for curves and bands that overshoot the points a little, but not for those that run away."""
    y, span = scene.y, scene.y.span
    heights = y.screen(
        np.concatenate([[], *(trace["y"] for trace in traces if trace["uid"].startswith("fit") or "fill" in trace)])
    )
    low = np.fmin.reduce(heights - 0.03 * span, initial=y.low)
    high = np.fmax.reduce(heights + 0.03 * span, initial=y.high)
    wider = dataclasses.replace(y, low=max(low, y.low - span / 4), high=min(high, y.high + span / 4))
    return dataclasses.replace(scene, y=wider)


def _with_forecast_in_view(run: StudyRun, scene: Scene, bands: Bands) -> Scene:
    view = run.study.view
    if view.extend_to is None or view.zoom_y != OPEN:
        return scene
    end = np.array([view.extend_to])
    heights = [subfit.result.predict(run.points.x_axis.values(end)) for subfit in run.fitted]
    for uncertainty in bands.values():
        heights += [edge for _, *edges in band_edges(run, uncertainty, end) for edge in edges]
    present = scene.y.unscreen([scene.y.low, scene.y.high])
    y = Scale.around(scene.y.axis, scene.y.log, np.concatenate([present, *heights]), margin=0.02)
    return dataclasses.replace(scene, y=y)


def _window_shade(run: StudyRun, scene: Scene, theme: Theme) -> Trace:
    """Shade the x that the active fit does not take, with a trace, which redraws faster than a shape."""
    low, high = run.study.fit.window
    outside = [ends for ends in [(None, low), (high, None)] if ends != OPEN]
    stretches = [scene.x.grid(*limits(ends), 2) for ends in [*outside, *run.study.stretches]]
    x = np.repeat(np.concatenate([[], *stretches]), 2)
    under, over = scene.y.widened(9)
    y, pen = np.array([under, over, over, under] * (len(x) // 4)), Pen(theme.muted)
    return curve(
        scene.x.plotted(x), y, pen, theme, width=0, fill="toself", fillcolor=pen.translucent(0.1), uid="outside"
    )
