"""What the solvers for norms other than 2 take and give."""

from dataclasses import dataclass

import numpy as np

from leastwise.fitting.curve import Curve, Solution
from leastwise.fitting.sample import EPSILON, Array, Positions
from leastwise.fitting.severity import Caution
from leastwise.fitting.solvers.linear.blocks import thin
from leastwise.fitting.solvers.linear.squares import Squares
from leastwise.lazy import lazy

NOT_UNIQUE = Caution("The best fit is not unique: other parameter values give exactly the same error by this method.")


@dataclass(frozen=True, eq=False)
class LinearSolution:
    coefficients: Array
    unique: bool = True
    pinned: tuple[int, ...] = ()
    """Positions of the rows that the fit passes through (norm 1), or that hold it in place (norm ∞)."""

    def as_solution(self, curve: Curve) -> Solution:
        return Solution(curve, () if self.unique else (NOT_UNIQUE,), pinned=self.pinned)


@dataclass(eq=False)
class LinearProblem:
    """The problem of minimising a loss of y - c @ columns. Any weights are already in both."""

    columns: Array
    y: Array
    squares: Squares

    @lazy
    def orthonormal(self) -> Array:
        """The columns, whitened. The solvers step in these coordinates, where lengths mean what they seem to."""
        return self.squares.whitener @ self.columns

    def residuals(self, coefficients: Array) -> Array:
        fitted = coefficients.dot(self.columns)
        return np.subtract(self.y, fitted, out=fitted)

    def some_residuals(self, coefficients: Array) -> Array:
        """Return a few residuals from all over the table, which are enough to tell their typical size."""
        return thin(self.y, 200) - coefficients.dot(thin(self.columns, 200))

    def step(self, whitened: Array) -> Array:
        """Return the change of coefficients that a step in orthonormal coordinates stands for."""
        return whitened.dot(self.squares.whitener)

    def rounding(self, coefficients: Array, rows: Positions) -> Array:
        """Return how far the residuals of `rows` may be off, just by being computed in floats."""
        return 2 * EPSILON * (np.abs(self.y[rows]) + np.abs(coefficients).dot(np.abs(self.columns.take(rows, 1))))

    @property
    def dual_tolerance(self) -> float:
        """How near a dual variable of size 1, a sum over all rows, has to be to a value to count as equal."""
        return 2e-12 + EPSILON * (4 * len(self.y) + 4 * min(self.squares.condition, 1e6))


def typical_size(residuals: Array) -> float:
    """Return the upper quartile of |r|, which neither a few outliers nor many zeros can sway."""
    sizes = np.abs(residuals)
    sizes.sort()
    return sizes.item(len(sizes) * 3 // 4)
