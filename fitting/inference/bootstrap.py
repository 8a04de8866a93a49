"""The spread of a fit by any loss, from its own residuals and with no assumption of equal scatter.

All replicates share the tangent model's orthonormal design, so they are solved together, by reweighted
least squares, to a few percent of a standard error. The exact solvers would take a hundred times as long.

- Norm 1, quantiles and norms near 1 give each row a random exponential weight. Unlike drawing rows, that
  never leaves too few distinct x, and an outlier counts by its sign alone.
- Other losses flip the signs of the leave-one-out residuals (the wild bootstrap).
- Many rows of little leverage need no resampling:
  the covariance is the sandwich H⁻¹ M H⁻¹, where ψ is the slope of the loss,
  M = Σ ψ² q qᵀ and H = Σ ψ′ q qᵀ. A central difference for ψ′ is Powell's kernel estimate in norm 1.
"""

import math
from typing import Any

import numpy as np

from leastwise.errors import count
from leastwise.fitting.covariance import triangle
from leastwise.fitting.inference.spread import NO_DERIVATIVE, Allowance, Carriers, Spread, leverages
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.result import Result
from leastwise.fitting.sample import SEED, Array

REPLICATES = 400
MANY_ROWS = 2000
"""With more rows, the sandwich is as good as resampling, unless some rows have much leverage."""
MOST_WORK = 1.6e6
QUICK_WORK = 6000
NEAR_ONE = 1.1
HIGHEST_LEVERAGE = 0.6
UNSTEADY = "A few points outweigh all others in part of the curve, so there is no interval; check those points."


def rows_needed(size: int, loss: Loss) -> int:
    """Return the fewest rows on which intervals for `size` parameters were found to hold their level."""
    tail = _tail(loss)
    return math.ceil(max(size, 2) * (5.5 - 6 * tail) / tail - 1e-6)


def work(result: Result) -> float:
    """Return roughly what one pass over one replicate costs."""
    return result.n * (50 + len(result.curve.coordinates) ** 2 / 5)


def obstacle(result: Result) -> str | None:
    """Return why the fit cannot be resampled, as far as that shows without any work."""
    loss, size = result.loss, len(result.curve.coordinates)
    if result.sample.x_sigma is not None:
        return "A fit with errors on x is not resampled; choose automatic or profile intervals."
    if loss.interval_obstacle:
        return loss.interval_obstacle
    if result.sample.absorbed_parameters:
        return "These series have too many parameters together to resample; fit fewer, or use least squares."
    if result.n < (needed := rows_needed(size, loss)):
        return (
            f"A reliable bootstrap interval for {count(size, 'parameter')} by {loss} needs {needed:,} rows; "
            "add rows, or use least squares with automatic intervals."
        )
    return None


def resample(result: Result) -> Spread | str:
    """Return the spread, or the reason why there is none."""
    if reason := obstacle(result):
        return reason
    tangent, loss = result.tangent(), result.loss
    if (whitening := tangent.whitening) is None or not whitening.size or not np.isfinite(tangent.errors).all():
        return NO_DERIVATIVE
    basis, errors = tangent.design @ whitening, tangent.errors
    leverage = leverages(basis)
    if leverage.max() > HIGHEST_LEVERAGE:
        return (
            f"Row {result.sample.rows[leverage.argmax()]} sets part of the curve almost alone, so resampling "
            "cannot tell its error; add points near it, or use least squares with automatic intervals."
        )
    size, by_signs = basis.shape[1], loss.growth_near_zero < NEAR_ONE
    missed = np.abs(errors[np.abs(errors) > tangent.rounding])
    # Ties matter once they are as many as the points that the curve crosses in a standard error or two.
    if not len(missed) or (by_signs and result.n - len(missed) > size + 1 + math.sqrt(result.n)):
        return (
            "Too many points lie exactly on the curve for resampling to tell its error, as happens when y "
            "is coarsely rounded; use least squares with automatic intervals."
        )
    resampled = result.n <= MANY_ROWS or leverage.max() > (0.02 * _tail(loss) if by_signs else 0.04)
    if resampled and work(result) > MOST_WORK:
        return (
            "Few of the rows carry part of this fit, and there are too many in all to resample; "
            "fit a narrower range of x or fewer parameters, or use least squares."
        )
    scale = float(np.median(missed))
    scale *= loss.scale(errors / scale)
    try:
        factor, draws = _spread(basis, errors / scale, leverage, loss, resampled)
    except np.linalg.LinAlgError:
        return UNSTEADY
    if not np.isfinite(factor).all():
        return UNSTEADY
    allowance, whitening = _allowance(whitening, basis, loss), whitening * scale
    method = "bootstrap" if resampled else "large-sample sandwich"
    draws = None if draws is None else whitening @ draws.T
    return Spread(method, whitening @ factor, result.n - size, allowance=allowance, draws=draws)


def _spread(basis: Array, errors: Array, leverage: Array, loss: Loss, resampled: bool) -> tuple[Array, Array | None]:
    """Return a factor of the covariance in the orthonormal basis, and the draws if they are a better measure."""
    if not resampled:
        return _sandwich(basis, errors, loss), None
    random, by_signs = np.random.default_rng(SEED), loss.growth_near_zero < NEAR_ONE
    left_out = (errors - basis @ (errors @ basis)) / (1 - leverage)

    def draw(replicates: int) -> Array:
        shape = (replicates, len(errors))
        if by_signs:
            return solve_batch(basis, errors, random.standard_exponential(shape), loss)
        return solve_batch(basis, left_out * random.choice([-1.0, 1.0], shape), np.ones(shape), loss)

    batch = REPLICATES if len(errors) <= 200 else REPLICATES // 10
    draws = np.vstack([draw(batch) for _ in range(REPLICATES // batch)])
    return triangle(draws).T / math.sqrt(REPLICATES), draws if by_signs else None


def _allowance(whitening: Array, basis: Array, loss: Loss) -> Allowance:
    """Return the widening for quantities that few rows carry. Its constants even out coverage in simulation."""
    n, size = basis.shape
    weight, balance = 2 / max(loss.growth, 2), math.sqrt(2 * _tail(loss))
    return Allowance(Carriers.of(whitening, basis), weight / balance**1.5, weight * balance * 0.9 * size / n)


def _tail(loss: Loss) -> float:
    return 0.5 - abs(loss.share - 0.5)


def solve_batch(basis: Array, errors: Array, weights: Array, loss: Loss) -> Array:
    """Return for each row of `weights` the d that minimises Σ weight · loss(errors - basis @ d). Errors are near 1."""
    size, p = basis.shape[1], loss.growth
    products = (basis[:, :, None] * basis[:, None, :]).reshape(len(basis), -1)

    def newton(curvature: Array, slope: Array) -> Any:
        hessians = (curvature @ products).reshape(-1, size, size)
        return np.linalg.solve(hessians, (slope @ basis)[..., None])[..., 0]

    if p >= 2:
        steps = newton(weights, weights * errors)
    else:
        # A gross outlier would carry a least-squares start too far to come back from.
        damped = weights * loss.weights(1 + np.abs(errors))
        steps = newton(damped, damped * errors)
    tilt = (2 * loss.share - 1) * weights
    for sweep in range(0 if loss.quadratic else 16 if p < 1.4 else 8):
        residuals = errors - steps @ basis.T
        curvature = weights * loss.weights(np.abs(residuals) + max(0.7**sweep if p < 2 else 0, 1e-3))
        # Below norm 2 these weights overstate the curvature, so the step can safely be longer.
        steps += newton(curvature, curvature * residuals + tilt) * min(1 / max(p - 1, 0.1), 1.7)
    return steps


def _sandwich(basis: Array, errors: Array, loss: Loss) -> Array:
    from scipy.special import ndtri

    # Hall and Sheather's bandwidth: the share of the points, on each side, that gives the density at 0.
    z = float(ndtri(loss.share))
    near = (1.96**2 * 1.5 * math.exp(-z * z) / (2 * math.pi) / (2 * z * z + 1) / len(errors)) ** (1 / 3)
    width = float(np.quantile(np.abs(errors[errors != 0]), 2 * near))
    curvature = (loss.slope(errors + width) - loss.slope(errors - width)) / (2 * width)
    # A fit in norm 1 passes through some points by its nature, so those say nothing of the density.
    curvature[np.abs(errors) < (1e-6 if loss.growth_near_zero == 1 else 0)] = 0
    scores = basis * loss.slope(errors)[:, None]
    values, vectors = np.linalg.eigh(scores.T @ scores)
    return np.asarray(np.linalg.solve((basis.T * curvature) @ basis, vectors * np.sqrt(values.clip(0))), float)
