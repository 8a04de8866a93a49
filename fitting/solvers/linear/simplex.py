"""The simplex method for least absolute deviations, after Barrodale and Roberts.

Minimise Σ|rᵢ - aᵢ·c| - pull·c. At a vertex, k rows (the basis) have no residual, and their dual variables u
follow from Σ uᵢaᵢ + pull = 0 with uᵢ = sign rᵢ elsewhere. If every |u| ≤ 1 the vertex is optimal. If not,
freeing a row with |u| > 1 leads downhill at slope 1 - |u|; each residual that changes sign on the way adds
2|rate| to the slope, so the lowest point of the edge is a weighted median, and that row joins the basis.

The search starts at c = 0 with the coordinates themselves as a stand-in basis, so any good guess is a warm start.
Where several vertices are best, the start and the rules for pivots decide which one a saved study shows.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.fitting.sample import Array, Positions

SMALLEST_PIVOT = 1e-13
FRESH_EVERY = 40


class Vertex(NamedTuple):
    step: Array
    basis: Positions
    signs: Array
    """The side of the curve that each row is on; 0 in the basis."""


def descend(columns: Array, y: Array, pull: Array, tolerance: float) -> Vertex | None:
    """Return the optimal vertex, or None if these rows do not bound the problem."""
    size, residuals = len(columns), y.copy()
    signs = np.copysign(1.0, residuals)
    basis, stand_ins = np.zeros(size, dtype=np.intp), list(range(size))
    inverse: NDArray[Any] = np.eye(size)
    for pivots in range(60 * size + 300):
        dual = inverse.dot(columns.dot(signs) + pull)
        if stand_ins:
            leaving = max(stand_ins, key=np.abs(dual).item)
            stand_ins.remove(leaving)
            slope = abs(dual.item(leaving)) - tolerance
        else:
            slopes = np.abs(dual) - (1 + tolerance)
            leaving = int((slopes / np.sqrt(np.vecdot(inverse, inverse))).argmax())
            if (slope := slopes.item(leaving)) <= 0:
                return Vertex(y[basis].dot(inverse), basis, signs)
        rises = dual.item(leaving) >= 0
        edge = inverse[leaving] if rises else -inverse[leaving]
        rates, length = edge.dot(columns), math.sqrt(edge.dot(edge))
        crossed = _crossings(residuals, rates, signs, slope, length)
        if crossed is None and slope <= 0:
            rates = -rates
            crossed = _crossings(residuals, rates, signs, 0.0, length)
        if crossed is None:
            return None

        entering = crossed.item(-1)
        rates *= residuals.item(entering) / rates.item(entering)
        residuals -= rates
        if len(crossed) > 1:
            signs[crossed] = -signs[crossed]
        signs[entering] = residuals[entering] = 0.0
        if pivots >= size:
            signs[basis[leaving]] = -1.0 if rises else 1.0
        basis[leaving] = entering
        if pivots >= size and pivots % FRESH_EVERY == 0:
            inverse = np.linalg.inv(columns[:, basis])
        else:
            exchange(inverse, inverse.dot(columns[:, entering]), leaving)
    return None


def exchange(inverse: NDArray[Any], weights: Array, leaving: int) -> None:
    """Update a basis's inverse: the column that is `weights` of the present ones replaces number `leaving`."""
    row = inverse[leaving] / weights.item(leaving)
    inverse -= weights[:, None].dot(row[None])
    inverse[leaving] = row


def independent(columns: Array, shortest: float) -> list[int]:
    """Return the positions of columns that span the others to within `shortest`, by pivoted Gram–Schmidt."""
    rest, chosen = columns.copy(), []
    for _ in range(min(columns.shape)):
        lengths = np.einsum("ij,ij->j", rest, rest)
        if lengths[best := int(lengths.argmax())] < shortest**2:
            break
        chosen.append(best)
        rest -= (rest[:, best] / lengths[best])[:, None] * rest[:, best].dot(rest)
    return chosen


def _crossings(residuals: Array, rates: Array, signs: Array, slope: float, length: float) -> Positions | None:
    """Return the rows whose residuals reach 0, in order, until they have made up for the downward `slope`."""
    closing = rates * signs
    rows = (closing > SMALLEST_PIVOT * length).nonzero()[0]
    distances = residuals[rows] / rates[rows]
    # Near the optimum only a few rows are crossed, and finding those is cheaper than sorting all.
    for nearest in (48, 768, len(rows)):
        if len(rows) > 4 * nearest:
            order = distances.argpartition(nearest)[:nearest]
            order = rows[order[distances[order].argsort()]]
        else:
            order = rows[distances.argsort()]
        last = np.add.accumulate(closing[order]).searchsorted(slope / 2)
        if last < len(order):
            return order[: last + 1]
        if len(order) == len(rows):
            break
    return None
