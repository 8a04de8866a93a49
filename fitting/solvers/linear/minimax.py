"""Norm ∞, exactly, by Stiefel's exchange method: the dual simplex method for min h with |rᵢ| ≤ h.

A reference is k + 1 rows with signs s and shares λ ≥ 0 that sum to 1 and balance: Σ λᵢsᵢaᵢ = 0. Then
h = Σ λᵢsᵢrᵢ is the same for every curve, so it is a lower bound on the largest error; and one curve has
sᵢrᵢ = h on all of the reference. The row that this curve misses most is exchanged for the one whose share
it uses up first, which raises h. When no row is missed by more than h, the bound proves the optimum.

Repeated x give shares of 0, on which the method could cycle, so the shares are nudged apart at the start.
Where several curves are best, the first reference decides which one a saved study shows.
"""

import math

import numpy as np

from leastwise.fitting.sample import EPSILON, Array, Positions
from leastwise.fitting.solvers.linear.blocks import thin
from leastwise.fitting.solvers.linear.problem import LinearProblem, LinearSolution
from leastwise.fitting.solvers.linear.simplex import exchange, independent
from leastwise.fitting.solvers.linear.uniqueness import is_unique

DIRECT_CELLS = 40_000
"""Up to this size, looking at every row at each exchange costs less than keeping a working set."""
NUDGE = 1e-13
GAP = 1e-10


def least_maximum(problem: LinearProblem) -> LinearSolution | None:
    """Return the certified optimum, or None."""
    columns, start = problem.orthonormal, problem.squares.coefficients
    size, count = columns.shape
    residuals = problem.residuals(start)
    worst = np.abs(residuals).argmax(axis=0, keepdims=True)
    if count == size or abs(residuals[worst]) <= 4 * size * problem.rounding(start, worst):
        return LinearSolution(start)
    scale = abs(residuals[worst[0]])
    residuals /= scale
    rows = np.arange(count) if size * count <= DIRECT_CELLS else _working_set(columns, residuals)
    reference = _Reference(columns, residuals, rows)
    for _ in range(100):
        if not reference.improve(rows):
            return None
        if len(rows) == count:
            break
        missed = np.abs(residuals - reference.step @ columns)
        missed[rows] = 0
        if not len(beyond := (missed > reference.level).nonzero()[0]):
            break
        rows = np.concatenate([rows, _worst(beyond, missed[beyond], 1000)])
    return _certified(problem, start + problem.step(reference.step * scale), reference)


def _worst(rows: Positions, sizes: Array, most: int) -> Positions:
    """Return about `most` of the rows: the worst ones, and some of the rest in case those all lie together."""
    if len(rows) <= most:
        return rows
    limit = np.sort(thin(sizes, 1000))
    worst = rows[sizes >= limit[-1 - len(limit) * most // (2 * len(rows))]]
    return np.concatenate([thin(worst, 2 * most), thin(rows, most // 2)])


def _working_set(columns: Array, residuals: Array) -> Positions:
    """Return rows with large residuals, and for each direction a row that has much of it."""
    rows = np.arange(len(residuals))
    return np.concatenate([_worst(rows, np.abs(residuals), 600), columns.argmax(axis=1), columns.argmin(axis=1)])


class _Reference:
    """The k + 1 rows that hold the curve. Column j of `matrix` is (sⱼaⱼ, 1)."""

    def __init__(self, columns: Array, y: Array, rows: Positions) -> None:
        self.columns, self.y = columns, y
        rows = thin(rows, 700)
        first = rows[independent(columns.take(rows, 1) * (np.abs(y[rows]) + 0.01), 1e-10)]
        if len(first) < len(columns):
            first = np.array(independent(columns * (np.abs(y) + 0.01), 1e-10))
        missed = y - np.linalg.solve(columns[:, first].T, y[first]) @ columns
        last = np.abs(missed).argmax()
        balance = np.append(-np.linalg.solve(columns[:, first], columns[:, last]), 1)
        self.rows = np.append(first, last)
        self.signs = np.copysign(1.0, balance) * np.copysign(1.0, missed[last])
        self.matrix = np.vstack([columns[:, self.rows] * self.signs, np.ones(len(balance))])
        self.shares = np.abs(balance) / np.abs(balance).sum() + NUDGE * np.sqrt(np.arange(1, len(balance) + 1))
        self.step, self.level = np.zeros(len(columns)), 0.0

    def improve(self, rows: Positions) -> bool:
        """Exchange until none of `rows` is missed by more than the level, and return whether that was reached."""
        everything = len(rows) == len(self.y)
        columns, y = (self.columns, self.y) if everything else (self.columns.take(rows, 1), self.y[rows])
        targets, entering = self.signs * self.y[self.rows], np.ones(len(self.rows))
        for exchanges in range(100 * len(self.rows) + 200):
            if exchanges % 20 == 0:
                inverse = np.linalg.inv(self.matrix)
            point = targets.dot(inverse)
            point += (targets - point.dot(self.matrix)).dot(inverse)
            self.step, self.level = point[:-1], point.item(-1)
            residuals = y - self.step.dot(columns)
            worst = int(np.abs(residuals).argmax())
            slack = max(map(abs, (targets - point.dot(self.matrix)).tolist()))
            if abs(residuals.item(worst)) <= self.level + 2 * slack + 16 * EPSILON:
                return True
            sign = math.copysign(1.0, residuals.item(worst))
            np.multiply(columns[:, worst], sign, out=entering[:-1])
            weights = inverse.dot(entering)
            leaving = int((np.where(weights > 1e-11, weights, 0.0) / self.shares).argmax())
            share = self.shares[leaving] / weights[leaving]
            self.shares = np.maximum(self.shares - share * weights, NUDGE * 1e-3)
            self.shares[leaving] = share
            self.rows[leaving], self.signs[leaving], targets[leaving] = rows[worst], sign, sign * y[worst]
            self.matrix[:, leaving] = entering
            exchange(inverse, weights, leaving)
        return False


def _certified(problem: LinearProblem, coefficients: Array, reference: _Reference) -> LinearSolution | None:
    residuals = problem.residuals(coefficients)
    sizes = np.abs(residuals)
    worst = sizes.argmax()
    shares = np.linalg.solve(reference.matrix, np.eye(len(reference.rows))[-1])
    bound = (shares * reference.signs) @ residuals[reference.rows] / np.abs(shares).sum()
    rounding = 4 * problem.rounding(coefficients, np.append(reference.rows, worst)).max()
    if not sizes[worst] <= bound * (1 + GAP) + rounding:
        return None
    held = reference.rows[shares > problem.dual_tolerance]
    unique = len(held) == len(shares) or bound <= rounding
    if not unique:
        level = min(sizes[reference.rows].min(), sizes[worst]) * (1 - 1e-13) - rounding
        active = (sizes >= level).nonzero()[0]
        limits = problem.orthonormal.take(active, 1) * np.sign(residuals[active])
        unique = is_unique(problem.orthonormal[:, held], limits)
    return LinearSolution(coefficients, bool(unique), tuple(sorted(set(held.tolist()))))
