"""Errors on x as well as y: orthogonal distance regression, by ODRPACK95.

    minimise Σ ((y - f(x + δ)) / sigma)² + (δ / x_sigma)²   over the coordinates and every δ

Near the optimum this is a weighted fit at x + δ with the variance sigma² + (slope · x_sigma)², which gives
the covariance. With several predictors, the errors are on the first.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import InputError
from leastwise.fitting.curve import Curve, Solution
from leastwise.fitting.equation import number
from leastwise.fitting.sample import Array, Objective, Predictors, Sample

Mask: TypeAlias = NDArray[np.bool_]

STEP = 1e-3
"""The step for the curve's slope, as a share of x_sigma."""
UNSETTLED = "The fit with errors on x did not settle; check x_sigma, or try a simpler model."


def fit_orthogonal(solution: Solution, sample: Sample, objective: Objective) -> Solution:
    """The orthogonal fit nearest to an ordinary one."""
    if sample.sigma is None:
        raise InputError("Errors on x are weighed against errors on y; give sigma too, or leave out x_sigma.")
    curve, converged = refit_orthogonal(solution.curve, sample)
    before, after = _at_bounds(solution.curve), _at_bounds(curve)
    notes = [note for note in solution.notes if not note.startswith(tuple(f"{n} stopped at" for n in before))]
    notes += [f"{name} stopped at its {side} bound, {number(curve.params[name])}." for name, side in after.items()]
    return Solution(
        curve,
        (*notes, *([] if converged else [UNSETTLED])),
        undetermined=solution.undetermined.difference(before).union(after),
        converged=converged,
    )


def _at_bounds(curve: Curve) -> dict[str, str]:
    return {
        name: side
        for name, pair in getattr(curve, "bounds", {}).items()
        for side, bound in zip(("lower", "upper"), pair, strict=True)
        if curve.params[name] == bound
    }


def refit_orthogonal(curve: Curve, sample: Sample) -> tuple[Curve, bool]:
    """The nearest optimum, and whether the search for it converged."""
    if not len(curve.coordinates):
        return curve, True
    with np.errstate(all="ignore"):
        curve, converged, stopped = _descend(curve, sample, None)
        # ODRPACK can come to rest against a bound before the other coordinates have settled.
        if stopped.any() and not stopped.all():
            curve, converged, _ = _descend(curve, sample, stopped)
    return curve, converged


def _descend(curve: Curve, sample: Sample, held: Mask | None) -> tuple[Curve, bool, Mask]:
    """ODRPACK sees every quantity in units of its own error, so that no offset or unit can upset it."""
    from odrpack import odr_fit

    (sigma, x_sigma), start = _sigmas(sample), curve.coordinates
    places, effective, _ = linearisation(curve, sample)
    units = 1 / np.hypot.reduce(curve.jacobian(places) / effective[:, None], axis=0, initial=0.0)
    units[~np.isfinite(units) | (units == 0)] = 1

    def errors(shift: Array, beta: Array) -> Array:
        fitted = curve.at(start + units * beta).evaluate(_moved(sample, sample.x + shift * x_sigma))
        return np.nan_to_num((fitted - sample.y) / sigma, nan=1e100, posinf=1e100, neginf=-1e100)

    def by_beta(shift: Array, beta: Array) -> Array:
        jacobian = curve.at(start + units * beta).jacobian(_moved(sample, sample.x + shift * x_sigma))
        return np.ascontiguousarray(np.nan_to_num(jacobian * units / sigma[:, None]).T)

    def by_shift(shift: Array, beta: Array) -> Array:
        return _slope(curve.at(start + units * beta), sample, sample.x + shift * x_sigma) * x_sigma / sigma

    # A curve stops at its bounds, which is how to ask for them in its own coordinates.
    low, high = ((curve.at(start + far).coordinates - start) / units for far in (-np.inf, np.inf))
    found = odr_fit(
        errors,
        np.zeros(len(sigma)),
        np.zeros(len(sigma)),
        np.zeros(len(start)),
        bounds=(low, high) if np.isfinite([low, high]).any() else None,
        fix_beta=held,
        jac_beta=by_beta,
        jac_x=by_shift,
        delta0=(next(iter(places.values())) - sample.x) / x_sigma,
        # Only its own check of the derivatives uses this, and at more digits that check aborts sound fits.
        ndigit=4,
        sstol=1e-14,
        maxit=200,
    )
    # Rounding must not leave a parameter a hair inside the bound that stopped it.
    beta = np.select([found.beta <= low + 1e-9, found.beta >= high - 1e-9], [-np.inf, np.inf], found.beta)
    converged = (found.info < 10_000 and found.info % 10 < 4) or found.sum_square < 1e-12
    return curve.at(start + units * beta), bool(converged), np.isinf(beta)


def linearisation(curve: Curve, sample: Sample) -> tuple[Predictors, Array, float]:
    """Each point's nearest x on the curve, its effective sigma there, and χ²."""
    sigma, x_sigma = _sigmas(sample)
    with np.errstate(all="ignore"):
        x = _nearest(curve, sample)
        places = _moved(sample, x)
        errors = distances(curve, sample, places)
        return places, np.hypot(sigma, _slope(curve, sample, x) * x_sigma), float(errors @ errors)


def distances(curve: Curve, sample: Sample, places: Predictors) -> Array:
    """From each point to the curve at `places`, in standard deviations; positive above the curve."""
    sigma, x_sigma = _sigmas(sample)
    above = (sample.y - curve.evaluate(places)) / sigma
    aside = (next(iter(places.values())) - sample.x) / x_sigma
    return np.copysign(np.hypot(above, aside), curve.residuals(sample))


def _nearest(curve: Curve, sample: Sample) -> Array:
    """Gauss–Newton on every point at once. A step that does not bring a point nearer is halved."""
    sigma, x_sigma = _sigmas(sample)
    x, damping = sample.x, np.ones(len(sigma))
    above = curve.residuals(sample) / sigma
    cost = above * above
    for _ in range(60):
        slope = _slope(curve, sample, x) * x_sigma / sigma
        step = damping * (slope * above - (x - sample.x) / x_sigma) / (1 + slope * slope)
        if not (np.abs(step) * np.hypot(1, slope) > 1e-6).any():
            break
        trial = x + step * x_sigma
        trial_above = (sample.y - curve.evaluate(_moved(sample, trial))) / sigma
        trial_cost = trial_above**2 + ((trial - sample.x) / x_sigma) ** 2
        nearer = trial_cost < cost
        x, above = np.where(nearer, trial, x), np.where(nearer, trial_above, above)
        cost, damping = np.where(nearer, trial_cost, cost), np.where(nearer, damping, damping / 2)
    return x


def _slope(curve: Curve, sample: Sample, x: Array) -> Array:
    step = np.maximum(STEP * _sigmas(sample)[1], 1e-14 * np.abs(x))
    left, right = x - step, x + step
    low, high = (curve.evaluate(_moved(sample, side)) for side in (left, right))
    slope = (high - low) / (right - left)
    if not np.isfinite(slope).all():
        # At the edge of the model's domain, such as sqrt(x) at 0, one side has to do.
        middle = curve.evaluate(_moved(sample, x))
        one_sided = np.where(np.isfinite(high), high - middle, middle - low) / step
        slope = np.where(np.isfinite(slope), slope, np.nan_to_num(one_sided, posinf=0, neginf=0))
    return slope


def _moved(sample: Sample, x: Array) -> Predictors:
    return {**sample.predictors, next(iter(sample.predictors)): x}


def _sigmas(sample: Sample) -> tuple[Array, Array]:
    assert sample.sigma is not None
    assert sample.x_sigma is not None
    return sample.sigma, sample.x_sigma
