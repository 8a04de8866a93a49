"""The outliers of a fit, and the patterns among its other residuals.

Outliers are set aside first, and the rest are tested as least-squares residuals of the tangent model, so
the rate of false alarms is the same in every norm.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.fitting.inference.counts import checked_errors
from leastwise.fitting.inference.outliers import find_outliers, without_ramps
from leastwise.fitting.inference.patterns import (
    FITTED,
    MOST_TESTED,
    Patterns,
    extend,
    find_patterns,
    in_runs,
    order_of,
    ranks_of,
)
from leastwise.fitting.inference.spread import leverages
from leastwise.fitting.losses.noise import weigh
from leastwise.fitting.means import p_mean
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array, x_of
from leastwise.fitting.solve import refit
from leastwise.fitting.tangent import Tangent


class Findings(NamedTuple):
    patterns: Patterns
    outside: NDArray[np.bool_]
    """Which rows are outliers."""
    leverage: Array
    """Each row's leverage in the fit."""
    basis: Array
    """The orthonormal design of the curve that was tested, which outliers have not dragged."""
    errors: Array
    """The errors of the curve that was tested."""


def examine(result: Result, tangent: Tangent) -> Findings | None:
    """Return None if there is nothing to examine: the fit is exact, or has no tangent model."""
    if result.dof < 1 or not 10 * tangent.rounding < np.abs(tangent.errors).max() < np.inf:
        return None
    if (basis := tangent.basis) is None:
        return None
    leverage, unit = leverages(basis), p_mean(errors := checked_errors(tangent), 2)
    errors, rounding = errors / unit, 10 * tangent.rounding / unit
    outside = find_outliers(basis, errors, rounding)
    if outside.any() and not result.curve.linear and result.n <= MOST_TESTED:
        # Outliers may have dragged the curve too far for its tangent to describe the other points.
        cleaner = refit(result, result.curve, result.sample.take(~outside))
        other = result.tangent(cleaner)
        if other.basis is not None and np.isfinite(others := checked_errors(other)).all():
            basis, errors = other.basis, others / unit
            outside = find_outliers(basis, errors, rounding)
    patterns, outside = _patterns(tangent, basis, errors, outside, rounding)
    return Findings(patterns, outside, leverage, basis, errors * unit)


def _patterns(
    tangent: Tangent, basis: Array, errors: Array, outside: NDArray[np.bool_], rounding: float
) -> tuple[Patterns, NDArray[np.bool_]]:
    """Return the patterns among the other points, and the outliers that those patterns do not explain."""
    order = _in_order(x_of(tangent.predictors), outside)
    bends, ranks = _shapes(tangent, order, basis.shape[1])
    design, errors, far = basis[order], errors[order], outside[order]
    if far.any():
        left = errors - design @ np.linalg.lstsq(design[~far], errors[~far])[0]
        far = without_ramps(left, far)
        if np.abs(left[~far]).max() <= rounding:
            return Patterns(), outside
    found = find_patterns(design[~far], bends[~far], errors[~far], {k: v[~far] for k, v in ranks.items()})
    misfit = found.curved or (found.correlation or 0) > 0.7
    if misfit and len(tangent.predictors) == 1:
        # A model of the wrong shape strays most at the ends, and cannot condemn the points there.
        far &= np.logical_or.accumulate(~far) & np.logical_or.accumulate(~far[::-1])[::-1]
    if far.any() and (misfit or found.fan):
        scatter = np.exp(found.fan.growth * ranks[found.fan.along]) if found.fan else np.ones(len(order))
        wider = extend(design / scatter[:, None], bends / scatter[:, None])[0]
        far &= find_outliers(wider, errors / scatter, rounding)
    # Of very many outliers only some were looked at again, and those speak for the rest.
    outside = outside & (far.sum() > outside[order].sum() / 2)
    outside[order] = far
    return found, outside


def _in_order(x: Array, outside: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return the rows in order of x; of very many, evenly spaced runs, and the outliers if they are few."""
    order = order_of(x)
    if len(x) <= MOST_TESTED:
        return order
    chosen = outside[order] if 0 < outside.sum() <= MOST_TESTED / 10 else np.zeros_like(outside)
    chosen |= np.roll(chosen, 1) | np.roll(chosen, -1)
    chosen[in_runs(np.arange(len(x)))] = True
    return order[chosen]


def _shapes(tangent: Tangent, order: NDArray[np.intp], size: int) -> tuple[Array, dict[str, Array]]:
    """Return bends that the model may lack, and the ranks along which the scatter may change."""
    predictors = {name: column[order] for name, column in tangent.predictors.items()}
    x, fitted = x_of(predictors), tangent.curve.evaluate(predictors)
    ranks, steps = {"x": ranks_of(x)}, np.diff(fitted)
    if len(predictors) > 1:
        ranks = {FITTED: ranks_of(fitted)}
        bends = np.column_stack([_scaled(column) ** 2 for column in (fitted, *predictors.values())])
    else:
        if steps.min() < 0 < steps.max():
            ranks[FITTED] = ranks_of(fitted)
        scaled = _scaled(x)
        # Where most x crowd at one end, a bend among them shows only against their rank.
        along = scaled if abs(scaled[len(x) // 2]) < 0.7 else ranks["x"]
        bends = np.cos(np.arccos(along.clip(-1, 1))[:, None] * np.arange(size + 2))
    return weigh(bends.T, tangent.sigma, order).T, ranks


def _scaled(values: Array) -> Array:
    low, high = values.min(), values.max()
    return 2 * (values - low) / ((high - low) or 1) - 1
