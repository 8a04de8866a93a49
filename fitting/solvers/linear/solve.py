"""Any design matrix, by any loss."""

from collections.abc import Callable
from contextlib import suppress
from typing import Self

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.curve import Curve
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.noise import relative_weights
from leastwise.fitting.sample import Array, Sample
from leastwise.fitting.solvers.linear.absolute import least_absolute
from leastwise.fitting.solvers.linear.compensated import is_worthwhile, refine
from leastwise.fitting.solvers.linear.highs import solve_programme
from leastwise.fitting.solvers.linear.minimax import least_maximum
from leastwise.fitting.solvers.linear.power import least_power
from leastwise.fitting.solvers.linear.problem import LinearProblem, LinearSolution
from leastwise.fitting.solvers.linear.reweighted import least_reweighted
from leastwise.fitting.solvers.linear.squares import Squares, least_squares

NEAR, FAR = 1e-7, 1e11
"""A p within NEAR of 1, or beyond FAR, is solved as norm 1 or ∞: rounding would hide the difference."""


class LinearCurve(Curve):
    """A curve whose coordinates are the coefficients of its Jacobian's columns."""

    coefficients: Array
    linear = True

    @property
    def coordinates(self) -> Array:
        return self.coefficients

    def refit(self, sample: Sample, loss: Loss) -> Self:
        design = self.jacobian(sample.predictors)
        return self.at(solve_linear(design, sample.y, sample.sigma, loss, every_digit=False).coefficients)


def solve_linear(
    design: Array, y: Array, sigma: Array | None, loss: Loss, *, every_digit: bool = True
) -> LinearSolution:
    """Return the c that minimises the loss of (y - design @ c) / sigma.

    Without `every_digit`, least squares skips its last refinement, which resampling has no use for.

    Raises:
        DependentColumns: The rows do not determine c.
    """
    weights = relative_weights(sigma)
    with np.errstate(all="ignore"):
        table = np.empty((design.shape[1] + 1, len(y)))
        table[:-1], table[-1] = design.T, y
        if weights is not None:
            table *= weights
        squares = least_squares(lambda part: table[:, part], len(y))
        if not loss.quadratic:
            return solve_by_loss(table, squares, loss)
        if every_digit and is_worthwhile(squares, len(y)):
            columns = np.ascontiguousarray(design.T)
            return LinearSolution(refine(columns, np.zeros(columns.shape), y, weights, squares)[0])
    return LinearSolution(squares.coefficients)


def solve_by_loss(table: Array, squares: Squares, loss: Loss) -> LinearSolution:
    """Go on from the least-squares solution `squares` of `table`, which is the weighted [A y] transposed."""
    solution = loss.solve_linear(_Solvers(LinearProblem(table[:-1], table[-1], squares)))
    if solution is None:
        raise InputError(
            f"No fit by {loss} could be proved best on these data; try fewer parameters or another method."
        )
    return solution


class _Solvers:
    """The solvers that a loss chooses among. Each returns None if it cannot reach the optimum."""

    def __init__(self, problem: LinearProblem) -> None:
        self.problem = problem

    def least_absolute(self, share: float) -> LinearSolution | None:
        return self._try(least_absolute, share) or solve_programme(self.problem, share)

    def least_maximum(self) -> LinearSolution | None:
        return self._try(least_maximum) or solve_programme(self.problem, None)

    def least_power(self, p: float) -> LinearSolution | None:
        if 1 + NEAR <= p <= FAR:
            return self._try(least_power, p)
        limiting = self.least_maximum() if p > FAR else self.least_absolute(0.5)
        return limiting and LinearSolution(limiting.coefficients)

    def reweighted(self, loss: Loss) -> LinearSolution | None:
        return self._try(least_reweighted, loss)

    def _try(self, solver: Callable[..., LinearSolution | None], *arguments: object) -> LinearSolution | None:
        with suppress(np.linalg.LinAlgError):
            return solver(self.problem, *arguments)
        return None
