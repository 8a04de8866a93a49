"""Intervals for a fit's parameters, its curve and whatever follows from them."""

import math
from dataclasses import replace
from numbers import Real

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.inference import bootstrap, profile
from leastwise.fitting.inference.estimates import Band, ChiSquare, Correlation, Estimate, Prediction, finite
from leastwise.fitting.inference.intervals import Uncertainty
from leastwise.fitting.inference.propagation import Parameter, propagate
from leastwise.fitting.inference.spread import Spread, critical, lengths
from leastwise.fitting.inference.tangent import Tangent, bounds_of, require_result, sigma_is_known
from leastwise.fitting.inference.validity import bending, bias_reason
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
TOO_LOOSE = "The data fix this curve's shape too loosely for a reliable band; add points or fix a parameter."
NOT_PREDICTED = "A prediction band needs a fit in norm 2 with t or profile intervals."
UNEQUAL_BARS = "The error bars differ from row to row, so a new point's scatter is not known."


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
            return Uncertainty(result, float(level), "none", values, None, spread, spread, spread)
        profiled = not resampled and _is_profiled(result, spread, method)
        label = "profile" if profiled else spread.method
        params = _parameters(result, spread, critical(float(level), spread.dof), resampled, profiled)
        found = Uncertainty(result, float(level), label, params, _correlation(result, spread, params))
        if bending(result, spread).curve:
            return replace(found, spread=spread, band_reason=TOO_LOOSE, prediction_reason=TOO_LOOSE)
        if resampled:
            return replace(found, spread=spread, prediction_reason=NOT_PREDICTED)
        sigma = _shared_sigma(result)
        reason = UNEQUAL_BARS if sigma is None else None
        return replace(found, spread=spread, noise=_noise(result), sigma=sigma, prediction_reason=reason)


def is_quick(result: Result, method: str = "auto") -> bool:
    """Whether `uncertainty` takes so little work that a redraw can wait for it."""
    _check_arguments(result, method)
    if _obstacle(result, method):
        return True
    if _is_bootstrap(result, method):
        return bool(bootstrap.obstacle(result)) or bootstrap.work(result) < bootstrap.QUICK_WORK
    if profile.work(result) < profile.QUICK_WORK:
        return True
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
    return method == "profile" or bending(result, spread).parameters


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
        method, dof = ("normal", math.inf) if sigma_is_known(result) else ("Student's t", result.dof)
        biased = result.sample.sigma is not None and bias_reason(result, _noise(result))
        return biased or Spread(method, result.covariance_factor, dof)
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


def _noise(result: Result) -> float:
    """The standard deviation of an error divided by its sigma."""
    if sigma_is_known(result):
        return 1.0
    return p_mean(Tangent(result.curve, result.sample).errors, 2) * math.sqrt(result.n / result.dof)


def _shared_sigma(result: Result) -> float | None:
    sample = result.sample
    sigma = Tangent(result.curve, sample).sigma if sample.x_sigma is None else sample.sigma
    if sigma is None:
        return 1.0
    return float(sigma[0]) if np.ptp(sigma) <= 1e-6 * sigma[0] else None
