"""The residuals beneath a study's plot."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from leastwise.fitting.sample import Array, Sample
from leastwise.report.figures.parts import Trace, curve, markers, shortened
from leastwise.report.figures.scale import Scale
from leastwise.report.figures.scene import Scene
from leastwise.report.figures.thinning import thin
from leastwise.report.figures.tolerance import LIMIT_DASHES
from leastwise.report.theme import Pen, Theme, subfit_pen
from leastwise.study.axis import Axis
from leastwise.study.preparing.points import Points
from leastwise.study.subfits import StudyRun, Subfit

_MOST_RESIDUALS = 1000


def residual_traces(run: StudyRun, scene: Scene, theme: Theme) -> tuple[list[Trace], Scale]:
    """Return the traces of the residuals, and their scale. When they are many, only the focused fit's are drawn."""
    points, subfits, focus = run.points, run.fitted, run.focus
    if focus and (len(subfits) * len(scene.kept) > _MOST_RESIDUALS or len(points.predictors) > 1):
        subfits = tuple(each for each in subfits if each.kind == focus.kind)
    logarithmic = bool(subfits) and all(subfit.result.noise.logarithmic for subfit in subfits)
    family = run.study.family
    # Rounding error is no pattern, and must not be blown up into one.
    height = 1 if logarithmic or family else float(np.ptp(scene.y.unscreen([scene.y.low, scene.y.high])))
    traces, extremes = [], [1e-9 * height]
    drawn = _thinned(points, subfits, scene, logarithmic)
    size = float(np.interp(sum(len(index) for index, _ in drawn), [30, 300], [6, 3.5]))
    for number, (subfit, (index, residual)) in enumerate(zip(subfits, drawn, strict=True)):
        x, colour = scene.x.plotted(scene.across[index]), subfit_pen(run, subfit).colour
        traces.append(markers(x, shortened(residual), colour, theme, size=size, yaxis="y2", uid=f"residuals{number}"))
        traces[-1] |= {"hoverinfo": "y"} if scene.x.zero else {}
        extremes.append(np.abs(residual).max(initial=0))
        if points.sigma is not None and len(subfits) == 1 and len(index) <= 200:
            sigma = points.sigma[index] / (points.y[index] if logarithmic else 1)
            traces[-1]["error_y"] = {"array": sigma, "color": colour, "thickness": 1, "width": 0}
            extremes.append(extremes[-1] + float(np.median(sigma)) if len(sigma) else 0)
    for number, subfit in enumerate(subfits):
        if outcome := subfit.result.tolerance:
            limit, pen = outcome.asked.error, Pen(subfit_pen(run, subfit).colour, LIMIT_DASHES)
            x = scene.x.plotted(np.array(subfit.extent)[[0, 1, 1, 0, 1]])
            y = np.array([limit, limit, np.nan, -limit, -limit])
            traces.append(curve(x, y, pen, theme, width=1.2, yaxis="y2", uid=f"tolerance{number}"))
            extremes.append(limit)
    largest = max(extremes) if traces else 1
    name = residual_name(logarithmic, family is not None)
    return traces, Scale.around(Axis(name), False, [-largest, largest], margin=0.12)


def residual_name(logarithmic: bool, scaled: bool) -> str:
    return "Scaled residual" if scaled else "ln y − ln ŷ" if logarithmic else "Residual"


def _thinned(
    points: Points, subfits: Sequence[Subfit], scene: Scene, logarithmic: bool
) -> list[tuple[NDArray[np.intp], Array]]:
    """Return for each subfit the positions of the points whose residuals are drawn, and those residuals.

    All are thinned as one cloud. Thinned apart, many series would keep little but their extremes, and look hollow.
    """
    if not subfits:
        return []
    own = [_drawn_of(points, subfit, scene) for subfit in subfits]
    residual = np.concatenate([residuals_of(points, *each, logarithmic) for each in zip(subfits, own, strict=True)])
    index = np.concatenate(own)
    shown = np.flatnonzero(np.isfinite(residual) & scene.x.holds(scene.across[index]))
    shown = shown[thin(scene.x.screen(scene.across[index[shown]]), residual[shown], _MOST_RESIDUALS)]
    starts = np.searchsorted(shown, np.cumsum([len(each) for each in own[:-1]]))
    return [(index[each], residual[each]) for each in np.split(shown, starts)]


@np.errstate(all="ignore")
def residuals_of(points: Points, subfit: Subfit, index: NDArray[np.intp], logarithmic: bool) -> Array:
    """Return deviance residuals where the noise follows the curve, and otherwise those of y or of ln y."""
    observed, fitted = points.y[index], subfit.result.predict(points.arguments(index))
    if family := subfit.result.noise.family:
        trials = None if points.trials is None else points.trials[index]
        return family.deviances(Sample(predictors={}, y=observed, trials=trials), fitted)
    return np.log(observed / fitted) if logarithmic else observed - fitted


def _drawn_of(points: Points, subfit: Subfit, scene: Scene) -> NDArray[np.intp]:
    """Return the positions of the drawn points that belong to a subfit."""
    x = points.x[scene.kept]
    belongs = (x >= subfit.extent[0]) & (x <= subfit.extent[1])
    if points.groups is not None:
        belongs &= points.groups[scene.kept] == subfit.group
    return scene.kept[belongs]
