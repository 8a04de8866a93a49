"""Intervals for a fit's parameters, its curve and whatever follows from them."""

import math
from numbers import Real

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.inference import bootstrap, profile
from leastwise.fitting.inference.estimates import Band, ChiSquare, Correlation, Estimate, Prediction, finite
from leastwise.fitting.inference.intervals import Uncertainty
from leastwise.fitting.inference.propagation import Parameter, propagate
from leastwise.fitting.inference.spread import Spread, critical, lengths
from leastwise.fitting.inference.tangent import Tangent, bounds_of, require_result, sigma_is_known
from leastwise.fitting.metrics import p_mean
from leastwise.fitting.result import Result

__all__ = [
    "Band",
    "ChiSquare",
    "Estimate",
    "Prediction",
    "Uncertainty",
    "chi_square",
    "is_quick",
    "uncertainty",
]

METHODS = ("auto", "profile", "bootstrap")


def uncertainty(result: Result, level: float = 0.95, method: str = "auto") -> Uncertainty:
    """Intervals that hold the truth with the chance `level`, or the reason why there are none.

    Args:
        method: `auto` gives t intervals in norm 2 (profile intervals where the model bends too much for
            them) and a seeded bootstrap in other norms. `profile` and `bootstrap` ask for those.
    """
    _check_arguments(result, method)
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise InputError(f"The level must lie between 0 and 1, such as 0.95, not {level!r:.40}.")
    with np.errstate(all="ignore"):
        resampled = _is_bootstrap(result, method)
        spread = _obstacle(result, method) or (bootstrap.resample if resampled else _least_squares)(result)
        if isinstance(spread, str):
            values = {name: Estimate(value) for name, value in result.params.items()}
            return Uncertainty(result, float(level), "none", values, None, spread, spread)
        profiled = not resampled and _is_profiled(result, spread, method)
        if resampled:
            label = "bootstrap" if bootstrap.is_resampled(result) else "large-sample sandwich"
        else:
            label = "profile" if profiled else "normal" if spread.dof == math.inf else "Student's t"
        params = _parameters(result, spread, critical(float(level), spread.dof), resampled, profiled)
        noise, sigma, no_prediction = _noise(result, resampled)
        correlation = _correlation(result, spread, params)
    return Uncertainty(result, float(level), label, params, correlation, None, no_prediction, spread, noise, sigma)


def is_quick(result: Result, method: str = "auto") -> bool:
    """Whether `uncertainty` takes so little work that a redraw can wait for it."""
    _check_arguments(result, method)
    if _obstacle(result, method):
        return True
    if _is_bootstrap(result, method):
        return bool(bootstrap.obstacle(result)) or bootstrap.work(result) < 1e6
    with np.errstate(all="ignore"):
        spread = _least_squares(result)
        return isinstance(spread, str) or not _is_profiled(result, spread, method)


def chi_square(result: Result) -> ChiSquare | None:
    """χ² with its p-value and pulls; None unless the fit has error bars and is in norm 2."""
    from scipy.special import chdtrc

    require_result(result)
    if result.sample.sigma is None or result.objective.norm != 2 or (chi2 := result.metrics["chi2"]) is None:
        return None
    pulls = np.full(len(result.residuals), np.nan)
    kept = slice(None) if result.intake.kept is None else result.intake.kept
    pulls[kept] = Tangent(result.curve, result.sample).errors
    pulls.setflags(write=False)
    dof = result.dof
    p_value = float(chdtrc(dof, chi2)) if dof and sigma_is_known(result) else None
    return ChiSquare(chi2, dof, chi2 / dof if dof else None, p_value, pulls)


def _check_arguments(result: Result, method: str) -> None:
    require_result(result)
    if not isinstance(method, str) or method not in METHODS:
        raise InputError(f"The method must be auto, profile or bootstrap, not {method!r:.40}.")


def _is_bootstrap(result: Result, method: str) -> bool:
    return method == "bootstrap" or result.objective.norm != 2


def _is_profiled(result: Result, spread: Spread, method: str) -> bool:
    """A linear model's profile intervals are its t intervals, and on very many rows any model's nearly are."""
    if result.curve.linear or profile.work(result) > profile.MOST_WORK:
        return False
    return method == "profile" or profile.is_bent(result, spread)


def _obstacle(result: Result, method: str) -> str | None:
    if method == "profile" and result.objective.norm != 2:
        return "Profile intervals are for norm 2; choose that norm, or the bootstrap."
    if not len(result.curve.coordinates):
        return "No parameter was fitted, so there is no interval."
    if not result.solution.converged:
        return "The fit did not settle on a minimum, so there is no interval; try start values or bounds."
    return None


def _least_squares(result: Result) -> Spread | str:
    if result.covariance_factor is not None:
        return Spread(result.covariance_factor, math.inf if sigma_is_known(result) else result.dof)
    if result.dof < 1:
        return "No row is left over to show the scatter, so there is no interval; add rows or error bars."
    return "The curve has no usable derivative at some of the points, so there is no interval."


def _parameters(result: Result, spread: Spread, reach: float, resampled: bool, profiled: bool) -> dict[str, Estimate]:
    curve, params = result.curve, {}
    gradients = curve.params_jacobian()
    errors = spread.stderr(gradients)
    # Where a nonlinear model is not checked for bending, or is too large to profile, its ends are followed.
    unchecked = not curve.linear and (resampled or profile.work(result) > profile.MOST_WORK)
    for position, (name, value) in enumerate(result.params.items()):
        error = finite(errors[position]) if resampled else result.stderr[name]
        if error is None or name in result.solution.undetermined or not gradients[position].any():
            params[name] = Estimate(value)
        elif profiled:
            params[name] = Estimate(value, error, *profile.profile_interval(result, name, reach))
        elif curve.linearized or unchecked:
            params[name] = Estimate(value, error, *propagate(result, spread, Parameter(position), reach))
        else:
            low, high = bounds_of(curve).get(name, (-math.inf, math.inf))
            params[name] = Estimate(value, error, max(value - reach * error, low), min(value + reach * error, high))
    return params


def _correlation(result: Result, spread: Spread, params: dict[str, Estimate]) -> Correlation | None:
    chosen = [bool(found.stderr) for found in params.values()]
    if not any(chosen):
        return None
    rows = result.curve.params_jacobian()[chosen] @ spread.factor
    rows /= lengths(rows)[:, None]
    matrix = (rows @ rows.T).clip(-1, 1)
    np.fill_diagonal(matrix, 1)
    matrix.setflags(write=False)
    return Correlation(tuple(name for name, found in params.items() if found.stderr), matrix)


def _noise(result: Result, resampled: bool) -> tuple[float | None, float | None, str | None]:
    """The errors' standard deviation, the sigma of a new row, and the reason if either is unknown."""
    if resampled:
        return None, None, "A prediction band needs a fit in norm 2 with t or profile intervals."
    sample, tangent = result.sample, Tangent(result.curve, result.sample)
    noise = 1.0 if sigma_is_known(result) else p_mean(tangent.errors, 2) * math.sqrt(result.n / result.dof)
    sigma = tangent.sigma if sample.x_sigma is None else sample.sigma
    if sigma is None or np.ptp(sigma) <= 1e-6 * sigma[0]:
        return noise, 1.0 if sigma is None else float(sigma[0]), None
    return noise, None, "The error bars differ from row to row, so a new point's scatter is not known."
