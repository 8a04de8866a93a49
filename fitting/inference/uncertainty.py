"""Intervals for a fit's parameters, its curve and whatever follows from them."""

import math
from dataclasses import replace
from numbers import Real
from weakref import WeakKeyDictionary

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.equation import finite
from leastwise.fitting.inference import bootstrap, counts, profile, region, reweighted
from leastwise.fitting.inference.adapted import adapt
from leastwise.fitting.inference.estimates import ChiSquare, Correlation, Estimate
from leastwise.fitting.inference.explanation import explain
from leastwise.fitting.inference.intervals import Uncertainty
from leastwise.fitting.inference.propagation import Interval, Parameter, propagate
from leastwise.fitting.inference.scatter import Scatter
from leastwise.fitting.inference.spread import NO_DERIVATIVE, NORMAL, STUDENT, Spread, critical, lengths
from leastwise.fitting.inference.validity import Bending, bending, bias_reason
from leastwise.fitting.result import Result, require_result

METHODS = ("auto", "classical", "serial", "heteroscedastic", "profile", "bootstrap")
TOO_LOOSE = "The data fix this curve's shape too loosely for a reliable band; add points or fix a parameter."
NEEDS_PROFILE = (
    "The data fix this curve's shape loosely, so the ± is rough; "
    "ask for the intervals, which take a while, or fix or share a parameter."
)
NOT_PREDICTED = "A prediction band needs a robust fit or least squares, and intervals other than the bootstrap's."
UNEQUAL_TRIALS = "The number of trials differs from row to row, so a new point's scatter is not known."
FAR_WIDER = 1.15
"""Where the honest interval is this many times as wide, the classical 95% interval holds only 91%."""
FAR_WIDER_THAN_CHANCE = 1.4
"""The same for a robust fit with nothing amiss. Its interval is the wider of two estimates that differ by chance."""
MOST_UNASKED_WORK = 1e6
"""Up to this much, a profile takes about a second."""
FEW_COUNTS = 2000
"""Up to so many rows, counts get the intervals of their likelihood's profile however little the model bends."""

_spreads: WeakKeyDictionary[Result, dict[str, Spread | str]] = WeakKeyDictionary()
"""Each living result's spreads by method. Their size does not grow with the rows."""


def uncertainty(result: Result, level: float = 0.95, method: str = "auto") -> Uncertainty:
    """Return intervals that hold the truth with the chance `level`, or the reason why there are none.

    Args:
        method: `auto` chooses among the others by what the residuals and the model show, and says why.
            `classical` is value ± t · stderr. `serial` allows for errors that are correlated with their
            neighbours, and `heteroscedastic` for unequal scatter. `profile` follows the sum of squares, and
            `bootstrap` resamples the residuals.
    """
    _check_arguments(result, method)
    with np.errstate(all="ignore"):
        return _intervals(result, read_level(level), method, find_spread(result, method), waits=True)


def read_level(level: object) -> float:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise InputError(f"The level must lie between 0 and 1, such as 0.95, not {level!r:.40}.")
    return float(level)


def brief_uncertainty(result: Result, level: float = 0.95) -> Uncertainty:
    """Return the automatic intervals as far as they take about a second, or else a `reason` if they would mislead."""
    with np.errstate(all="ignore"):
        return _intervals(result, level, "auto", find_spread(result, "auto"), waits=False)


def correction(result: Result, level: float = 0.95) -> Uncertainty | None:
    """Return the automatic intervals, if `result.stderr` would mislead without them; otherwise None.

    That is so where an interval is far wider than its standard error suggests, or exists where that does not,
    wherever counts scatter more than they should, and wherever breaks between pieces were fitted.
    Where a fit has standard errors but no interval can be honest, what is returned has only its `reason`.
    On sound data this costs about as much as a linear fit, and it never waits for a long profile.
    """
    if result.covariance_factor is None:
        return None
    with np.errstate(all="ignore"):
        spread = find_spread(result, "auto")
        if isinstance(spread, str):
            return brief_uncertainty(result, level) if any(result.stderr.values()) else None
        amiss = spread.finding or _awkward(result) or bending(result.whole, spread).parameters
        if not (spread.plain or amiss):
            return None
    found = brief_uncertainty(result, level)
    if found.reason or (result.noise.counted and spread.plain) or result.specification.model.has_breaks:
        return found
    if result.curve.penalty:  # It has no parameter with a ±, so this goes for what is read off the curve.
        return found if spread.finding and spread.inflation > FAR_WIDER else None
    margin = FAR_WIDER_THAN_CHANCE if result.solution.weighing and not amiss else FAR_WIDER
    reach = margin * critical(level, (spread.plain or spread).dof)
    for each in found.params.values():
        width = math.inf if each.low is None or each.high is None else each.high - each.low
        if each.has_interval and (each.stderr is None or width > 2 * reach * each.stderr):
            return found
    return None


def is_quick(result: Result, method: str = "auto") -> bool:
    """Return whether `uncertainty` takes so little work that a redraw can wait for it."""
    _check_arguments(result, method)
    result = result.whole
    if _obstacle(result, method):
        return True
    if result.solution.weighing:
        with np.errstate(all="ignore"):
            exact = _is_plain(result) or isinstance(find_spread(result, method), str)
            return exact or is_quick(reweighted.stand_in(result), method)
    if _is_bootstrap(result, method):
        return bool(bootstrap.obstacle(result)) or bootstrap.work(result) < bootstrap.QUICK_WORK
    if _is_plain(result) or method == "classical":
        return True
    with np.errstate(all="ignore"):
        if _awkward(result):
            return False
        if profile.work(result) > profile.MOST_WORK or isinstance(spread := find_spread(result, method), str):
            return True
        bent = bending(result, spread)
    return not bent.curve and (profile.work(result) < profile.QUICK_WORK or not _wants_profile(result, method, bent))


def chi_square(result: Result) -> ChiSquare | None:
    """Return χ² with its p-value and pulls; None unless the fit is of counts, or has error bars and is in norm 2."""
    from scipy.special import chdtrc

    require_result(result)
    if not result.loss.quadratic or (chi2 := result.whole.metrics.get("chi2")) is None:
        return None
    dof, pulls = result.dof, result.conversion.for_given_rows(result.tangent().errors)
    p_value = float(chdtrc(dof, chi2)) if dof and result.sigma_is_known else None
    if result.noise.counted:
        with np.errstate(all="ignore"):
            p_value = found.chance if (found := counts.dispersion(result)) else None
    return ChiSquare(chi2, dof, chi2 / dof if dof else None, p_value, pulls)


def _check_arguments(result: Result, method: str) -> None:
    require_result(result)
    if not isinstance(method, str) or method not in METHODS:
        raise InputError(f"The method must be {', '.join(METHODS[:-1])} or {METHODS[-1]}, not {method!r:.40}.")


def _is_bootstrap(result: Result, method: str) -> bool:
    return method == "bootstrap" or not result.loss.quadratic


def _is_plain(result: Result) -> bool:
    """Return whether the profile of a fit is exactly that of its tangent, or it has no parameter to profile."""
    return (result.curve.linear and result.noise.family is None) or result.curve.penalty is not None


def _wants_profile(result: Result, method: str, bent: Bending) -> bool:
    return method == "profile" or bent.parameters or (result.noise.counted and result.n <= FEW_COUNTS)


def _obstacle(result: Result, method: str) -> str | None:
    if method in ("classical", "heteroscedastic", "profile") and not (
        result.loss.quadratic or result.solution.weighing
    ):
        return f"{method.title()} intervals are for least squares; choose that method, or the bootstrap."
    if not len(result.curve.coordinates):
        return "No parameter was fitted, so there is no interval."
    if not result.solution.converged:
        return "The fit did not settle on a minimum, so there is no interval; try start values or bounds."
    return None


def find_spread(result: Result, method: str) -> Spread | str:
    """Return the covariance that `method` calls for, or the reason why there is none. It is worked out once."""
    result = result.whole
    known = _spreads.setdefault(result, {})
    if method not in known:
        known[method] = _new_spread(result, method)
    return known[method]


def _new_spread(result: Result, method: str) -> Spread | str:
    if result.solution.weighing:
        return _obstacle(result, method) or bias_reason(result) or reweighted.spread_of(result, method)
    resampled = _is_bootstrap(result, method)
    spread = _obstacle(result, method) or (bootstrap.resample if resampled else _least_squares)(result)
    if isinstance(spread, str) or method in ("classical", "profile", "bootstrap"):
        return spread
    return (
        counts.allow_for_excess(result, spread)
        if result.noise.counted and method == "auto"
        else adapt(result, spread, method)
    )


def _least_squares(result: Result) -> Spread | str:
    if result.covariance_factor is not None:
        method, dof = (NORMAL, math.inf) if result.sigma_is_known else (STUDENT, result.dof)
        return bias_reason(result) or Spread(method, result.covariance_factor, dof, Scatter(result.noise_size, dof))
    if result.dof < 1:
        return "No row is left over to show the scatter, so there is no interval; add rows or error bars."
    return NO_DERIVATIVE


def _awkward(result: Result) -> list[str]:
    """Return the parameters along which no tangent describes the curves that fit."""
    return [name for name in region.nonlinear_parameters(result) if region.kind_of(result, name) != "smooth"]


def _intervals(result: Result, level: float, method: str, spread: Spread | str, waits: bool) -> Uncertainty:
    """Work out the intervals. Unless the caller `waits`, a profile is made only if that takes little time."""
    if isinstance(spread, str):
        values = {name: Estimate(value) for name, value in result.params.items()}
        return Uncertainty(result, level, "none", values, None, spread, spread, spread)
    if result.whole is not result:
        return _of_series(result, _intervals(result.whole, level, method, spread, waits))
    if result.solution.weighing:
        found = reweighted.as_own(result, _intervals(reweighted.stand_in(result), level, method, spread, waits), method)
        return found if found.band_reason else _with_new_points(found)
    resampled, bent = _is_bootstrap(result, method), bending(result, spread)
    follows = not (method in ("classical", "bootstrap") or _is_plain(result))
    affordable = follows and profile.work(result) <= (profile.MOST_WORK if waits else MOST_UNASKED_WORK)
    # A jump has no other interval, so its gaps are walked however many the rows are.
    awkward = [name for name in _awkward(result) if affordable or name in result.solution.jumps] if follows else []
    squares, spread = region.in_squares(result, spread) if awkward and resampled else (result, spread)
    slices = region.explore(squares, spread, level, awkward)
    profiled = affordable and not resampled and _wants_profile(result, method, bent)
    if bent.curve and follows and not (waits or affordable or slices or resampled):
        # Ends that are followed from the tangent can be far too near, and only a profile can tell.
        return _intervals(result, level, method, NEEDS_PROFILE, waits)
    errors = _resampled_errors(result, spread) if resampled else result.stderr
    if slices:
        ends = slices.parameter_intervals(spread, level)
    elif profiled:
        ends = profile.profile_intervals(result, spread, level)
        # Where no tangent can give the bands and derived values either, slices do.
        loose = [name for name in region.nonlinear_parameters(result) if bent.curve or None in ends.get(name, ())]
        slices = region.explore(result, spread, level, loose)
    else:
        # Where a nonlinear model is not checked for bending, or is too large to profile, its ends are followed.
        unchecked = not (result.curve.linear or (affordable and not resampled) or method == "classical")
        ends = _tangent_intervals(result, spread, level, errors, result.noise.logarithmic or unchecked)
    params = {name: Estimate(value, errors[name], *ends.get(name, ())) for name, value in result.params.items()}
    label, why = explain(result, method, spread, slices, profiled)
    found = Uncertainty(result, level, label, params, _correlation(result, spread, params), spread=spread, why=why)
    if bent.curve and not slices:
        return replace(found, band_reason=TOO_LOOSE, prediction_reason=TOO_LOOSE)
    if resampled:
        return replace(found, region=slices, prediction_reason=NOT_PREDICTED)
    return _with_new_points(replace(found, region=slices))


def _of_series(result: Result, found: Uncertainty) -> Uncertainty:
    """Return the intervals that were found on all rows of a joint fit as those of one series, with its own scatter."""
    spread = found.spread
    if spread and spread.scatter:
        spread = replace(spread, scatter=spread.scatter.of_series(result.series))
    found = replace(found, result=result, spread=spread)
    return _with_new_points(found) if found.prediction_reason in (None, UNEQUAL_TRIALS) else found


def _with_new_points(found: Uncertainty) -> Uncertainty:
    """Return the intervals with any sigma that the rows share, or with the reason why a new point's is not known."""
    sigma = _shared_sigma(found.result)
    unknown = sigma is None and found.result.sample.trials is not None
    return replace(found, sigma=sigma, prediction_reason=UNEQUAL_TRIALS if unknown else None)


def _resampled_errors(result: Result, spread: Spread) -> dict[str, float | None]:
    gradients = result.curve.params_jacobian()
    rows = zip(result.params, gradients, spread.stderr(gradients), strict=True)
    return {name: finite(e) if g.any() and name not in result.solution.undetermined else None for name, g, e in rows}


def _tangent_intervals(
    result: Result, spread: Spread, level: float, errors: dict[str, float | None], follow_ends: bool
) -> dict[str, Interval]:
    """Return the interval of each parameter that has one of the standard `errors`."""
    gradients, ends = result.curve.params_jacobian(), {}
    adjusted, reaches = spread.stderr(gradients), spread.reach(level, gradients)
    for position, (name, value) in enumerate(result.params.items()):
        if errors[name] is None:
            continue
        if follow_ends:
            ends[name] = propagate(result, spread, Parameter(position), reaches[position])
        else:
            half = float(reaches[position] * adjusted[position])
            low, high = result.curve.bounds.get(name, (-math.inf, math.inf))
            ends[name] = max(value - half, low), min(value + half, high)
    return ends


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


def _shared_sigma(result: Result) -> float | None:
    trials = result.sample.trials
    if (sigma := result.noise.error_bars(result.sample) if trials is None else trials**-0.5) is None:
        return 1.0
    return float(sigma[0]) if np.ptp(sigma) <= 1e-6 * sigma[0] else None
