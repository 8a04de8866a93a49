"""Intervals for a fit that gives far points little weight.

Its standard errors hold for many rows. On few they are too unsure to stand alone, since they rest on a handful of
residuals. So the fit gets a stand-in: least squares with the same curve, whose errors are the slopes of the loss and
whose covariance is Huber's, with his correction for few rows. That is tested for runs and a fan, and is profiled, as
any other. In each direction the spread is then the wider of the stand-in's and the fit's own.
"""

import math
from dataclasses import replace

import numpy as np

from leastwise.fitting.inference.adapted import adapt
from leastwise.fitting.inference.intervals import Uncertainty
from leastwise.fitting.inference.scatter import Scatter
from leastwise.fitting.inference.spread import NO_DERIVATIVE, STUDENT, Spread, lengths
from leastwise.fitting.losses.noise import unweigh
from leastwise.fitting.losses.norms import LeastSquares
from leastwise.fitting.losses.robust import LIGHT
from leastwise.fitting.result import Result
from leastwise.fitting.solve import as_weighted

WHY = "Robust intervals, from the points that were given weight. They are widened where those are few."
AS_CHOSEN = "Classical intervals, as chosen: value ± t · standard error, which is too narrow on few rows."
NOT_RESAMPLED = "A resample may hold more wrong points than this fit withstands; choose automatic intervals."
NO_SCATTER = "Most of the points lie exactly on the curve, so there is no scatter to give an interval."


def stand_in(result: Result) -> Result:
    """Return a fit by least squares with the same curve, and with the covariance that Huber's formula gives."""
    weighing, result = result.solution.weighing, as_weighted(result)
    assert weighing
    loss, sample = weighing.loss, result.sample.take(np.flatnonzero(weighing.weights))
    tangent, size = result.tangent(sample=sample), result.n - result.dof
    slopes = loss.slope(errors := tangent.errors / weighing.scale)
    # Any weights give the same curve. With these, a row that pulls on it counts in full, and no error is large.
    weights = np.maximum(loss.weights(errors), (slopes / loss.corner) ** 2).clip(1e-12)
    weights /= weights.mean()
    drawn_in = slopes / weights
    drawn_in *= loss.typical_factor(errors, size) / math.sqrt(slopes @ drawn_in / (len(errors) - size))
    y = result.noise.shifted(
        result.curve.evaluate(sample.predictors), unweigh(weighing.scale * drawn_in, tangent.sigma)
    )
    return Result(
        replace(result.specification, loss=LeastSquares()).with_noise(absolute=False),
        replace(result.solution, weighing=None),
        replace(sample, y=y, sigma=result.noise.to_y(unweigh(weights**-0.5, tangent.sigma), y)),
        replace(result.conversion, kept=None),
    )


def spread_of(result: Result, method: str) -> Spread | str:
    """Return the spread that `method` asks for, or the reason why there is none."""
    if method == "bootstrap":
        return NOT_RESAMPLED
    if not result.metrics["scale"]:
        return NO_SCATTER
    if (own := result.covariance_factor) is None or (factor := (squares := stand_in(result)).covariance_factor) is None:
        return NO_DERIVATIVE
    # The scale that sets the weights is estimated from the rows too, and costs a degree of freedom.
    dof = max(squares.dof - 1, 1)
    plain = Spread(STUDENT, factor, dof, Scatter(squares.noise_size, dof))
    if method == "classical":
        return replace(plain, factor=own, dof=result.dof, scatter=_sound_scatter(result, plain, plain))
    if isinstance(spread := plain if method == "profile" else adapt(squares, plain, method), str):
        return spread
    units = lengths(spread.factor)[:, None] + 1e-300
    directions, ratios, _ = np.linalg.svd(np.linalg.lstsq(spread.factor / units, own / units)[0])
    ratios = np.pad(ratios, (0, len(directions) - len(ratios))).clip(1)
    inflation = spread.inflation * float(ratios.max(initial=1))
    factor, scatter = spread.factor @ directions * ratios, _sound_scatter(result, spread, plain)
    return replace(spread, factor=factor, scatter=scatter, plain=plain, inflation=inflation)


def _sound_scatter(result: Result, spread: Spread, plain: Spread) -> Scatter | None:
    """Return the scatter of one more sound point. Under a loss with no ceiling, wrong points inflate the stand-in's."""
    weighing = result.solution.weighing
    if not (weighing and spread.scatter and plain.scatter and result.loss.growth) or weighing.weights.min() >= LIGHT:
        return spread.scatter
    errors = result.tangent().errors[weighing.weights >= LIGHT]
    dof = max(len(errors) - (result.n - result.dof), 1)
    size = spread.scatter.size * math.sqrt(errors @ errors / dof) / plain.scatter.size
    return replace(spread.scatter, size=size, dof=min(spread.scatter.dof, dof))


def as_own(result: Result, found: Uncertainty, method: str) -> Uncertainty:
    """Return the intervals that were found for the `stand_in` as those of the fit itself."""
    params = {name: replace(found.params[name], stderr=error) for name, error in result.stderr.items()}
    if method == "classical":
        return replace(found, result=result, params=params, why=AS_CHOSEN)
    if found.method == STUDENT:
        return replace(found, result=result, params=params, method="robust", why=WHY)
    return replace(found, result=result, params=params, method=f"robust, {found.method}", why=f"{WHY} {found.why}")
