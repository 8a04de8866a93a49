"""Points too far from the rest to be chance, found in a way that several of them cannot mask.

Least trimmed squares finds the half of the points that agree best. Every point that those predict well
enough joins them, until none does. What is left must each fail a t test, at a level that allows for the
number of rows, and for the ways in which a tight half can be picked from few rows. They must also stand
apart from the tail of the rest, so that noise with long tails is left alone.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise.fitting.losses.robust import NORMAL_MEDIAN
from leastwise.fitting.sample import SEED, Array

ALPHA = 0.006
MOST_SEARCHED = 300
STARTS = 40
MOST_SLIPS = 3
"""Where the rest lie exactly on the curve, more than this are counts or categories, not mistakes."""
GAP = 4.5
RIDGE = 1e-12


def find_outliers(basis: Array, errors: Array, rounding: float) -> NDArray[np.bool_]:
    """Return which rows are outliers, for an orthonormal design."""
    n, size = basis.shape
    outside = np.zeros(n, dtype=bool)
    if n < size + 3:
        return outside
    coefficients, scale = _trimmed_fit(basis, errors)
    sizes = np.abs(errors - basis @ coefficients)
    outside = sizes > max(scale * (2.5 if n <= MOST_SEARCHED else 4), rounding)
    for _ in range(100):
        if not (count := int(outside.sum())):
            break
        dof = n - count - size
        suspects = basis[outside]
        inverse = np.linalg.inv((1 + RIDGE) * np.eye(size) - suspects.T @ suspects)
        kept = np.where(outside, 0, errors)
        residuals = errors - basis @ (inverse @ (kept @ basis))
        missed = np.abs(residuals[outside])
        residuals[outside] = 0
        scatter = max(math.sqrt(residuals @ residuals / max(dof, 1)), rounding)
        t = missed / scatter / np.sqrt(1 + ((suspects @ inverse) * suspects).sum(axis=1))
        joining = t < _cutoff(n, count, dof)
        if scatter <= rounding and count > MOST_SLIPS and dof >= 2:
            return np.zeros(n, dtype=bool)
        if dof < 2:
            joining = t <= t.min()
        if not joining.any():
            outside[outside] = _stand_apart(missed, np.abs(residuals[~outside]))
            break
        # Nearest first: a cluster that is let in early would pull the fit its way.
        if (joining & (t < 3)).any():
            joining &= t < 3
        elif count < 50 and n <= MOST_SEARCHED:
            joining = t <= t.min()
        outside[np.flatnonzero(outside)[joining]] = False
    return outside


def without_ramps(residuals: Array, outside: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return the outliers less any run that the data glide into, where the model is at fault. Rows are in order."""
    turns = np.flatnonzero(np.diff(outside, prepend=False, append=False)).reshape(-1, 2)
    jumps = np.abs(np.diff(residuals, prepend=residuals[0], append=residuals[-1]))
    outside = outside.copy()
    for start, end in turns[turns[:, 1] - turns[:, 0] >= 3]:
        if max(jumps[start], jumps[end]) < 0.5 * np.median(np.abs(residuals[start:end])):
            outside[start:end] = False
    return outside


def _stand_apart(suspects: Array, others: Array) -> NDArray[np.bool_]:
    """Return which suspects are not just the end of a long tail.

    In an exponential tail, j times the gap below the j-th largest has the tail's own mean excess.
    """
    size = min(max(len(others) // 10, 5), 100, len(others) - 1)
    tail = np.partition(others, -size - 1)[-size - 1 :]
    ordered = np.sort(suspects)[::-1]
    gaps = -np.diff(ordered, append=min(tail.max(), ordered[-1])) * np.arange(1, len(ordered) + 1)
    apart = ordered[gaps > (GAP + math.log(len(ordered))) * (tail[1:].mean() - tail[0])]
    return suspects >= apart.min(initial=np.inf)


def _cutoff(n: int, count: int, dof: int) -> float:
    from scipy.special import stdtrit

    ways = math.lgamma(n + 1) - math.lgamma(count + 1) - math.lgamma(n - count + 1)
    allowance = min(ways * (count - 1) / n, 2.0)
    return -float(stdtrit(max(dof, 1), ALPHA / 2 / n / math.exp(allowance)))


def _trimmed_fit(basis: Array, errors: Array) -> tuple[Array, float]:
    """Return the coefficients that fit about half the points best, and the scatter that this suggests."""
    random, size = np.random.default_rng(SEED), basis.shape[1]
    if len(errors) > (most := max(MOST_SEARCHED, 10 * size)):
        some = random.choice(len(errors), most, replace=False)
        basis, errors = basis[some], errors[some]
    n = len(errors)
    half = (n + size + 1) // 2
    ridge = RIDGE * np.eye(size) * np.vdot(basis, basis)

    def solve(chosen: Array) -> tuple[Any, Any]:
        weighted = basis.T * chosen[:, None, :]
        found = np.linalg.solve(weighted @ basis + ridge, (weighted @ errors)[..., None])[..., 0]
        return found, np.abs(errors - found @ basis.T)

    starts = np.zeros((STARTS if size <= 10 else 4, n))
    starts[np.arange(len(starts))[:, None], random.integers(n, size=(len(starts), size))] = 1
    starts[0] = 1
    coefficients, sizes = solve(starts)
    for keep in (8, 3, 1):
        ordered = np.sort(sizes, axis=1)[:, :half]
        best = np.argsort((ordered * ordered).sum(axis=1))[:keep]
        coefficients, sizes = solve((sizes[best] <= ordered[best, -1:]).astype(float))
    return coefficients[0], float(np.partition(sizes[0], half - 1)[half - 1]) / NORMAL_MEDIAN
