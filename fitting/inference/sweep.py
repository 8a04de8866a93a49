"""Every degree's training and leave-one-out error, from one factorisation.

With the basis orthonormalised in order of degree, each degree adds one term to the fit and one square to each
point's leverage h. Left out, a point with residual r is missed by r / (1 - h). Where h is so near 1 that this
is rounding over rounding, the point really is left out and the rest fitted again.
"""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import InputError
from leastwise.fitting.complete_rows import read_sample
from leastwise.fitting.extensions import Displayed
from leastwise.fitting.losses.noise import relative_weights
from leastwise.fitting.sample import Array
from leastwise.fitting.solvers.linear.blocks import BLOCK
from leastwise.fitting.solvers.linear.factorisation import factorise
from leastwise.fitting.solvers.linear.polynomial import MAX_DEGREE

ISOLATED = 1e-6
"""The 1 - h below which a point is left out in fact, not by formula."""


@dataclass(frozen=True, eq=False)
class DegreeSweep(Displayed):
    """Root mean square errors, on the scale of y, for each degree that the distinct x support."""

    degrees: NDArray[np.int64]
    training: Array
    leave_one_out: Array
    """The error on left-out points; NaN where some point cannot be spared."""
    best: int
    """The degree that predicts left-out points best (in sigmas, if given); the lowest of equally good ones."""


def degree_sweep(x: Any, y: Any, max_degree: int = 20, sigma: Any = None) -> DegreeSweep:
    """Return the errors of least-squares polynomials of degree 0 to `max_degree`. Incomplete rows are left out."""
    if not isinstance(max_degree, Integral) or not 0 <= max_degree <= MAX_DEGREE:
        raise InputError(f"max_degree must be a whole number from 0 to {MAX_DEGREE}, not {max_degree!r:.40}.")
    sample, _ = read_sample(x, y, sigma=sigma)
    if len(sample.predictors) > 1:
        raise InputError("A sweep of degrees takes one predictor; choose one column as x.")
    weights = relative_weights(sample.sigma)
    scale = max(sample.y.max(), -sample.y.min()) or 1.0
    scale = np.ldexp(1.0, np.frexp(scale)[1])
    with np.errstate(all="ignore"):
        sums = _sums_of_squares(sample.x, sample.y / scale, weights, int(max_degree))
    training, left_out, weighted = np.sqrt(sums / len(sample.y)) * scale
    scores = np.where(np.isnan(weighted), np.inf, weighted)
    best = np.argmax(scores <= scores.min() * (1 + 1e-9) + 1e-14 * scale)
    return DegreeSweep(np.arange(len(training)), training, left_out, int(best))


def _sums_of_squares(x: Array, y: Array, weights: Array | None, degree: int) -> Array:
    """Return each degree's sums of squares: of residuals, of left-out errors, and of those times the weights."""
    factors = factorise(x, y, weights, degree, keep=len(x) <= BLOCK)
    whitener, size = factors.squares.whitener, len(factors.basis.nodes) + 1
    projections = np.linalg.solve(whitener.T, factors.squares.coefficients).tolist()
    sums = np.zeros((3, size))
    isolated: dict[int, int] = {}
    for part, block in factors.blocks():
        residuals, spare = block[-1].copy(), np.ones(block.shape[1])
        orthonormal = whitener @ block[:-1]
        risky = (np.einsum("ij,ij->j", orthonormal, orthonormal) > 1 - ISOLATED).nonzero()[0]
        for j, column in enumerate(orthonormal):
            spare -= column * column
            column *= projections[j]
            residuals -= column
            missed = np.divide(residuals, spare, out=column)
            if len(risky):
                lost = risky[spare[risky] < ISOLATED]
                missed[lost] = 0
                isolated = dict.fromkeys((lost + part.start).tolist(), j) | isolated
            sums[2, j] += (weighted := missed.dot(missed))
            if weights is None:
                sums[0, j] += residuals.dot(residuals)
                sums[1, j] += weighted
            else:
                sums[:2, j] += [np.square(errors / weights[part]).sum() for errors in (residuals, missed)]
    for row, first in isolated.items():
        squares = np.square(_left_out(x, y, weights, size, row))[first:]
        sums[1, first:] += squares
        sums[2, first:] += squares * (1 if weights is None else weights[row] ** 2)
    return sums


def _left_out(x: Array, y: Array, weights: Array | None, size: int, row: int) -> Array:
    """Return how far each degree, fitted to the other rows, misses this one."""
    missed = np.full(size, np.nan)
    if len(x) > 1:
        others = None if weights is None else np.delete(weights, row)
        factors = factorise(np.delete(x, row), np.delete(y, row), others, size - 1, keep=False)
        whitener = factors.squares.whitener
        projections = np.linalg.solve(whitener.T, factors.squares.coefficients)
        terms = projections * (np.tril(whitener) @ factors.basis.columns(x[row : row + 1])[:, 0])
        missed[: len(terms)] = y[row] - factors.level - terms.cumsum()
    return missed
