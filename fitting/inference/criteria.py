"""Information criteria, each with the likelihood that its norm maximises.

Norm p goes with the density exp(-|e/s|^p) / (2s·Γ(1 + 1/p)): Laplace at 1, Gaussian at 2, uniform at ∞.
Its best s is p^(1/p) times the errors' p-mean. Quantile τ goes with τ(1 - τ)/s · exp(-loss(e)/s), whose best
s is the mean loss. As in R, s counts as a parameter. In norm 2 with absolute sigma there is no s.
"""

import math

import numpy as np

from leastwise.fitting.inference.tangent import Tangent, require_result, sigma_is_known
from leastwise.fitting.metrics import p_mean
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array, Objective


def aicc(result: Result) -> float | None:
    """Akaike's criterion, corrected for few rows; lower is better. None if the rows are too few for it."""
    deviance, size = _deviance(result)
    if deviance is None or scale_is_known(result):
        # The correction pays for estimating the scale, so with a known scale there is none.
        return None if deviance is None else deviance + 2 * size
    spare = result.n - size - 1
    return deviance + 2 * size * result.n / spare if spare > 0 else None


def bic(result: Result) -> float | None:
    """The Bayesian information criterion; lower is better. None if no row is left to judge the fit by."""
    deviance, size = _deviance(result)
    return None if deviance is None else deviance + size * math.log(result.n)


def scale_is_known(result: Result) -> bool:
    return result.objective.norm == 2 and sigma_is_known(result)


def typical_error(errors: Array, objective: Objective) -> float:
    """What the objective minimises, as a mean in the errors' unit. A median's is that of norm 1."""
    if objective.quantile is None:
        return p_mean(errors, objective.norm)
    return 2 * float(np.mean(errors * (objective.quantile - (errors < 0))))


def _deviance(result: Result) -> tuple[float | None, int]:
    """-2 ln L, and the number of parameters in L."""
    require_result(result)
    tangent, objective = Tangent(result.curve, result.sample), result.objective
    known = scale_is_known(result)
    size = result.n - result.dof + (not known)
    if result.dof < 1 and not known:
        return None, size
    # Exact fits all get the same error, so that the penalty decides between them and not the rounding.
    error = max(typical_error(tangent.errors, objective), tangent.rounding)
    if known:
        per_row = (math.log(2 * math.pi) + error * error) / 2
    elif (share := objective.quantile) is not None:
        per_row = math.log(error / (2 * share * (1 - share))) + 1
    elif (p := objective.norm) < math.inf:
        per_row = math.log(2 * error) + math.lgamma(1 + 1 / p) + (1 + math.log(p)) / p
    else:
        per_row = math.log(2 * error)
    # With errors on x the effective sigma depends on the model, and is no part of what was minimised.
    sigma = tangent.sigma if result.sample.x_sigma is None else result.sample.sigma
    deviance = 2 * result.n * per_row + (0.0 if sigma is None else 2 * float(np.log(sigma).sum()))
    return deviance if math.isfinite(deviance) else None, size
