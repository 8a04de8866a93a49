"""Parameters that the data do not determine, though noise has given the loss a minimum at which they are finite.

The solvers report a minimum that is flat to the last digits. These checks are of one that is flat within the noise.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from leastwise.errors import join
from leastwise.fitting.sample import Array, Mask, Positions
from leastwise.fitting.severity import Fault
from leastwise.fitting.standard_errors import StandardErrors

TIED = 0.99
"""The correlation above which a change in one parameter is made up for by another."""
MOST_CHANGE = 0.2
"""The share of the range of y by which the curve may change when a parameter that is merely near 0 is set to 0."""
_MOST_MEASURED = 2000
"""Rows at which the size of a term, or of a change of the curve, is taken."""

Change: TypeAlias = Callable[[Positions, Array], Array]
"""Given some fits and other coordinates for each, it returns how far each curve moves, as a share of its range of y."""


def looseness_notes(errors: StandardErrors) -> Iterator[str]:
    """Yield a fault if some parameters have standard errors and yet are not determined."""
    if not errors.solution.curve.nonlinear or errors.solution.undetermined or errors.factor is None:
        return
    if names := _cancelling(errors, errors.factor):
        yield Fault(
            f"The terms of {join(names)} are far larger than the data and nearly cancel, so their sizes cannot be "
            "told; bound or fix one, or choose a simpler model."
        )
    elif names := _unbounded(errors, errors.factor):
        yield Fault(
            f"{join(names)} cannot be determined: far different values fit as well within the noise; "
            f"fix {'it' if len(names) == 1 else 'one'}, choose a simpler model, or measure over a wider range."
        )


@np.errstate(all="ignore")
def may_be_loose(points: Array, factors: Array, linear: int, change: Change) -> Mask:
    """Return which of many fits may have `looseness_notes`, given their coordinates and the factors of the covariances.

    The first `linear` coordinates are those that the curve is linear in.
    """
    if linear == points.shape[1]:
        return np.zeros(len(points), bool)
    suspect: Mask = np.count_nonzero(_loose_shapes(points, factors, linear, change), axis=1) > 0
    some = np.flatnonzero(_lost_sizes(points, factors, linear).sum(axis=1) > 1)
    suspect[some] |= _loose_sizes(points[some], factors[some], linear).sum(axis=1) > 1
    return suspect


@np.errstate(all="ignore")
def _cancelling(errors: StandardErrors, factor: Array) -> list[str]:
    """Return the factors of terms that cancel because their shapes have grown alike, such as two peaks in one place."""
    curve = errors.solution.curve
    point, linear = curve.coordinates, int(curve.is_linear_in.sum())
    if _lost_sizes(point, factor, linear).sum() < 2:
        return []
    rows = errors.sample.thinned(_MOST_MEASURED)
    heights = np.abs(curve.jacobian(rows.predictors) * point)[:, :linear].max(axis=0)
    terms = np.flatnonzero(_loose_sizes(point, factor, linear) & (heights > 2 * np.ptp(errors.sample.y)))
    gradients = dict(zip(curve.params, curve.params_jacobian(), strict=True))
    return [name for name, gradient in gradients.items() if gradient[terms].any()] if len(terms) > 1 else []


@np.errstate(all="ignore")
def _unbounded(errors: StandardErrors, factor: Array) -> list[str]:
    """Return the parameters that are on their way to a limit of the model, as in a*(1 - exp(-b*x)) on a line."""
    curve = errors.solution.curve
    point, linear = curve.coordinates, int(curve.is_linear_in.sum())
    if not _is_lost(point, np.linalg.norm(factor, axis=1))[linear:].any():
        return []
    span = np.ptp(errors.sample.y)

    def change(_: Positions, moved: Array) -> Array:
        rows = errors.sample.thinned(_MOST_MEASURED).predictors
        return np.array([np.abs(curve.at(moved[0]).evaluate(rows) - curve.evaluate(rows)).max() / span])

    # Where the data are mostly noise, so is their range.
    least = max(MOST_CHANGE, 3 * (errors.metrics["e2"] or 0) / span)
    (shapes,) = _loose_shapes(point[None], factor[None], linear, change, least)
    if not shapes.any():
        return []
    spreads = curve.params_jacobian() @ factor
    is_tied = np.abs(_directions(spreads) @ _directions(factor[shapes]).T).max(axis=1) > TIED
    is_lost = _is_lost(np.array(list(curve.params.values())), 2 * np.linalg.norm(spreads, axis=1))
    return [name for name, named in zip(curve.params, is_tied & is_lost, strict=True) if named]


def _lost_sizes(points: Array, factors: Array, linear: int) -> Mask:
    """Return the linear coordinates that are within two standard errors of 0."""
    return np.abs(points[..., :linear]) < 2 * np.linalg.norm(factors[..., :linear, :], axis=-1)


def _loose_sizes(points: Array, factors: Array, linear: int) -> Mask:
    """Return the `_lost_sizes` that would be ten times as well known if the nonlinear coordinates were held.

    That tells them from the intercept and slope of a line far from x = 0, which cancel harmlessly.
    """
    of_sizes, shapes = factors[..., :linear, :], np.linalg.qr(factors[..., linear:, :].mT).Q
    free, held = (np.linalg.norm(each, axis=-1) for each in (of_sizes, of_sizes - of_sizes @ shapes @ shapes.mT))
    return _lost_sizes(points, factors, linear) & (free > 10 * held)


def _loose_shapes(points: Array, factors: Array, linear: int, change: Change, least: float = MOST_CHANGE) -> Mask:
    """Return, for each of some fits, the nonlinear coordinates that are lost in their errors and yet are not near 0.

    The error of such a coordinate says that 0 fits as well, if the others follow it. That is true of a phase or a rate
    that is near 0. If 0 changes the curve by more than `least`, the error is large for another reason: the coordinate
    is `TIED` to another, or any greater value does as well. An EC50 that is known within a factor of ten is neither.
    """
    stderr, loose = np.linalg.norm(factors, axis=2), np.zeros(points.shape, bool)
    is_lost = _is_lost(points, stderr)
    for j in linear + np.flatnonzero(is_lost[:, linear:].any(axis=0)):
        fits = np.flatnonzero(is_lost[:, j])
        # Where each coordinate goes when this one goes up by its standard error.
        steps = np.matvec(factors[fits], _directions(factors[fits, j]))
        shares = points[fits, j] / stderr[fits, j]
        is_tied = (np.sum(np.abs(steps) > TIED * stderr[fits], axis=1) > 1) & (np.abs(shares) < 1)
        moved = points[fits] - shares[:, None] * steps
        # It stops just short of 0, where a formula such as (x^p - 1)/p has no value.
        moved[:, j] = 1e-9 * np.clip(points[fits, j], -1e6, 1e6)
        far_from_zero = ~(change(fits, moved) <= least)
        if far_from_zero.any():
            greater = points[fits] * np.where(np.arange(points.shape[1]) == j, 10, 1)
            loose[fits, j] = far_from_zero & (is_tied | (change(fits, greater) <= MOST_CHANGE))
    return loose


def _is_lost(values: Array, stderr: Array) -> Mask:
    """Return the values that are below their errors. Rounding makes the error of a huge s in 2^(1/s) - 1 too small."""
    return np.abs(values) < stderr * np.where(np.abs(values) > 1e12, 20, 1)


def _directions(factors: Array) -> Array:
    return factors / np.linalg.norm(factors, axis=-1, keepdims=True)
