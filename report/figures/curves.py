"""The fitted curves of a study's plot, and their bands."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise.fitting.inference.uncertainty import Uncertainty
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array
from leastwise.report.figures.parts import Trace, curve
from leastwise.report.figures.scale import Scale
from leastwise.report.figures.scene import Scene
from leastwise.report.numbers import percent
from leastwise.report.theme import BEYOND_DASHES, Pen, Theme, subfit_pen
from leastwise.study.places import part_positions
from leastwise.study.subfits import StudyRun, Subfit

Bands = Mapping[Subfit, Uncertainty]
"""The intervals that are drawn around some curves."""

_MOST_OTHER_ANSWERS = 3
_GRIDS = (240, 1200, 6000)
_CLOSER_LOOKS, _MOST_LEAPS = 10, 200
_UNSEEN = 0.0003
"""The share of the plot's height by which a drawn line may miss its curve when points are left out of it."""


def trace_function(function: Callable[[Array], Array], low: float, high: float, scene: Scene) -> tuple[Any, Array]:
    """Return the x and y of a trace that draws a function between two x."""
    x, y = _smooth(function, low, high, scene)
    return scene.x.plotted(x), y


def _smooth(
    function: Callable[[Array], Array], low: float, high: float, scene: Scene, through: tuple[float, ...] = ()
) -> tuple[Array, Array]:
    """Evaluate a function on a grid that is fine enough to look smooth on the screen, and at the x in `through`."""
    for size in _GRIDS:
        grid = scene.x.grid(low, high, size)
        if not len(grid):
            return grid, grid
        x = np.concatenate([grid, [at for at in through if grid[0] < at < grid[-1]]])
        y = function(x)
        screen = scene.y.screen(y[:size])
        # A curve that leaves the plot has a corner there, however fine the grid.
        inside = np.where((screen > scene.y.low) & (screen < scene.y.high), screen, np.nan)
        steps = inside[1:] - inside[:-1]
        if not (np.abs(steps[1:] - steps[:-1]) > 0.01 * scene.y.span).any():
            break
    order = x.argsort(kind="stable")
    if size > _GRIDS[0]:
        order = order[np.append(_needed(y[:size], scene.y), np.ones(len(x) - size, bool))[order]]
    x, y = x[order], y[order]
    # Looked at closely, a steep curve that leaps across the plot has points within it. A pole never has.
    for _ in range(_CLOSER_LOOKS):
        if not 0 < len(leaps := np.flatnonzero(scene.y.leaps(y))) <= _MOST_LEAPS:
            break
        closer = np.linspace(x[leaps], x[leaps + 1], 10, axis=1)[:, 1:-1].ravel()
        places = np.repeat(leaps + 1, 8)
        x, y = np.insert(x, places, closer), np.insert(y, places, function(closer))
    return x, scene.y.clip(y)


def _needed(y: Array, scale: Scale) -> NDArray[np.bool_]:
    """Return which points of a fine grid it takes to draw a curve. Most curves need that grid in few places."""
    heights = (scale.screen(scale.clip(y)) - scale.low) / scale.span
    # Between points that are n steps apart, a line misses the curve by n² / 8 times the second difference.
    density = np.sqrt(np.abs(np.diff(heights, 2)) / (8 * _UNSEEN))
    # Far outside the plot a line may miss by more. A point is kept where the curve enters, leaves or has a gap.
    beyond = np.abs(heights - 0.5) - 0.5
    density /= np.maximum(beyond[1:-1] - 0.5, 1)
    density[np.diff(np.sign(beyond), 2) != 0] = 1
    counted = np.floor(np.cumsum(np.maximum(np.fmin(density, 1), _GRIDS[0] / len(y))))
    return np.concatenate([[True], np.diff(counted, prepend=0) > 0, [True]])


def _reach(run: StudyRun, subfit: Subfit) -> tuple[float, float]:
    """Return the first and the last x that were fitted. Those of a histogram are the outer edges of its bins."""
    half_bin = run.points.bins.width / 2 if run.points.bins else 0
    return subfit.extent[0] - half_bin, subfit.extent[1] + half_bin


def curve_traces(run: StudyRun, scene: Scene, theme: Theme, beyond: bool) -> Iterator[Trace]:
    def heights(answer: Result) -> Callable[[Array], Array]:
        return lambda x: answer.predict(run.points.x_axis.values(x))

    for number, subfit in enumerate(run.fitted):
        pen, (low, high) = subfit_pen(run, subfit), _reach(run, subfit)
        # The curve passes through each top and each corner, however narrow.
        x, y = _smooth(heights(subfit.result), -np.inf, np.inf, scene, (low, high, *part_positions(run, subfit)))
        first, last = x.searchsorted(low), x.searchsorted(high, "right")
        yield curve(scene.x.plotted(x[first:last]), y[first:last], pen, theme, subfit.label, uid=f"fit{number}")
        if scene.x.zero and low <= 0 <= high:
            with np.errstate(all="ignore"):
                level = scene.y.clip(heights(subfit.result)(np.zeros(2)))
            yield curve(scene.x.zero.ledge, level, pen, theme, uid=f"at-zero{number}")
        if beyond:
            # Both ends in one trace, each starting on the solid part, with a gap between them.
            left, right = slice(first + 1), slice(max(last - 1, 0), None)
            ends = np.concatenate([x[left], [low], x[right]]), np.concatenate([y[left], [np.nan], y[right]])
            dashed = dataclasses.replace(pen, dashes=BEYOND_DASHES)
            yield curve(scene.x.plotted(ends[0]), ends[1], dashed, theme, width=1.5, uid=f"beyond{number}")
        if subfit is run.focus:
            others = [answer for answer in subfit.answers if answer is not subfit.result][:_MOST_OTHER_ANSWERS]
            for rank, answer in enumerate(others):
                drawn = trace_function(heights(answer), low, high, scene)
                yield curve(*drawn, pen, theme, width=1, opacity=0.4, uid=f"other{rank}")


def band_edges(run: StudyRun, uncertainty: Uncertainty, x: Array) -> Iterator[tuple[str, Array, Array]]:
    kind = run.study.view.band
    if kind == "none" or not len(x):
        return
    band = uncertainty.band(run.points.x_axis.values(x))
    if kind == "prediction" and band.prediction_low is not None and band.prediction_high is not None:
        yield "prediction", band.prediction_low, band.prediction_high
    if band.low is not None and band.high is not None:
        yield "confidence", band.low, band.high


def band_traces(
    run: StudyRun, subfit: Subfit, uncertainty: Uncertainty, scene: Scene, theme: Theme, beyond: bool
) -> Iterator[Trace]:
    pen, x = subfit_pen(run, subfit), scene.x.grid(*(-np.inf, np.inf) if beyond else _reach(run, subfit), 300)
    for kind, low, high in band_edges(run, uncertainty, x):
        known = np.isfinite(low) & np.isfinite(high)
        around = scene.x.plotted(np.concatenate([x[known], x[known][::-1]]))
        edge = np.clip(np.concatenate([low[known], high[known][::-1]]), *scene.y.widened(1))
        fill, name = _band_style(run, pen, kind)
        # The legend names one band of each kind.
        name, uid = (name, kind) if subfit is run.focus else ("", f"{kind}{run.subfits.index(subfit)}")
        yield curve(around, edge, pen, theme, name, width=0, fill="toself", fillcolor=fill, uid=uid)


def _band_style(run: StudyRun, pen: Pen, kind: str) -> tuple[str, str]:
    fill = pen.translucent(0.2 if kind == "confidence" else 0.1)
    return fill, f"{percent(run.study.view.level)} {kind} band"


def band_legend(run: StudyRun, bands: Bands) -> list[tuple[str, str]]:
    """Return the fill colour and the name of each kind of band that the figure has."""
    if not bands or run.focus is None or len(run.points.predictors) > 1:
        return []
    pen = subfit_pen(run, run.focus) if len(bands) == 1 else Pen(Theme().muted)
    edges = band_edges(run, bands[run.focus], np.array(run.focus.extent))
    return [_band_style(run, pen, kind) for kind, _, _ in edges]
