"""Information criteria, each with the likelihood that its loss maximises.

As in R, the scale of the noise counts as a parameter, except in least squares with absolute error bars, and for counts.
A bounded loss has no likelihood, so robust fits are judged by that of normal noise with some wrong points among it.
A series that shares parameters has the criteria of the whole joint fit.
"""

import math

import numpy as np

from leastwise.fitting.equation import finite
from leastwise.fitting.losses.noise import weigh
from leastwise.fitting.losses.robust import equivalent_deviation
from leastwise.fitting.result import Result, require_result
from leastwise.fitting.tangent import Tangent

BROADEST = 50
"""Wrong points are taken to spread over the range of y, but over no more than so many of its median deviations."""


def aicc(result: Result) -> float | None:
    """Return Akaike's criterion, corrected for few rows; lower is better. None if the rows are too few for it."""
    deviance, size = _deviance(result)
    if deviance is None or (scale_is_known(result) and not result.noise.counted):
        # The correction pays for estimating the scale, so with a known scale there is none.
        return None if deviance is None else deviance + 2 * size
    spare = result.whole.n - size - 1
    return deviance + 2 * size * result.whole.n / spare if spare > 0 else None


def bic(result: Result) -> float | None:
    """Return the Bayesian information criterion; lower is better. None if no row is left to judge the fit by."""
    deviance, size = _deviance(result)
    return None if deviance is None else deviance + size * math.log(result.whole.n)


def scale_is_known(result: Result) -> bool:
    return result.loss.quadratic and result.sigma_is_known


def typical_error(result: Result, tangent: Tangent) -> float:
    """Return the one measure of a fit's errors that its likelihood depends on.

    Exact fits all get the same, so that the number of parameters decides between them and not the rounding.
    """
    if (weighing := result.solution.weighing) is None:
        return max(result.loss.mean(tangent.errors), tangent.rounding)
    y = result.noise.on_scale(result.sample).y
    breadth = min(np.ptp(y) or 1.0, BROADEST * np.median(np.abs(y - np.median(y))) or math.inf)
    return equivalent_deviation(tangent.errors, weighing.scale, weigh(np.full(len(y), breadth), tangent.sigma))


def _deviance(result: Result) -> tuple[float | None, float]:
    """Return -2 ln L, and the number of parameters in L."""
    require_result(result)
    result = result.whole
    tangent, known = result.tangent(), scale_is_known(result)
    size = result.n - result.dof + (not known)
    if result.dof < 1 and not known:
        return None, size
    if (family := result.noise.family) and result.loss.quadratic:
        error = max(result.loss.mean(tangent.deviances), tangent.rounding)
        return finite(-2 * family.log_likelihood(result.sample, result.n * error * error)), size
    error = typical_error(result, tangent)
    per_row = math.log(2 * math.pi) + error * error if known else result.loss.deviance(error)
    # With errors on x the effective sigma depends on the model, and is no part of what was minimised.
    sigma = tangent.sigma if family else result.noise.error_bars(result.sample)
    deviance = result.n * per_row + (0.0 if sigma is None else 2 * float(np.log(sigma).sum()))
    if result.noise.logarithmic:
        # The density of y is that of ln y over y, so the fit can be ranked with direct ones.
        deviance += 2 * float(np.log(result.sample.y).sum())
    return finite(deviance), size
