"""A cheap approach to the optimum of a long table, by the BFGS method from the least-squares fit.

Over many rows, Σ|r|^p is nearly quadratic even for p = 1, and in orthonormal coordinates its Hessian is nearly a
multiple of the identity. So steps that need only a gradient gain a digit or so each. Nothing relies on that:
when the steps stop paying, the caller's own method goes on from the best point so far.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from leastwise.fitting.sample import Array
from leastwise.fitting.solvers.linear.blocks import blocks
from leastwise.fitting.solvers.linear.problem import LinearProblem, typical_size

MOST_STEPS = 25


class Progress(NamedTuple):
    coefficients: Array
    slope: float
    """The length of the gradient there, in orthonormal coordinates."""
    step: Array
    """The next change of coefficients."""
    distance: float
    """The length of that step, in orthonormal coordinates."""


def approach(problem: LinearProblem, p: float, tilt: float = 0.0, patience: int = 3) -> Iterator[Progress]:
    """Yield ever better points, until `patience` steps have failed to shorten the gradient by a third."""
    point = problem.squares.coefficients
    some = problem.some_residuals(point)
    span = typical_size(some) / 3
    above, below = _pulls(np.add.outer((span, -span), some), p).sum(axis=1).tolist()
    if not 0 < above - below < math.inf:
        return
    identity = np.eye(len(point))
    inverse = identity * (2 * span * len(some) / (above - below))
    descent = downhill(problem, point, p, tilt)
    slope = math.hypot(*descent.tolist())
    for steps in range(MOST_STEPS):
        direction = inverse.dot(descent)
        step = problem.step(direction)
        yield Progress(point, slope, step, math.hypot(*direction.tolist()))
        new_point = point + step
        new_descent = downhill(problem, new_point, p, tilt)
        new_slope = math.hypot(*new_descent.tolist())
        change = descent - new_descent
        bend = float(change.dot(direction))
        patience -= not new_slope < slope * 2 / 3
        if not (patience and 0 < bend < math.inf):
            return
        if not steps:
            inverse *= bend / change.dot(inverse).dot(change)
        column = direction[:, None] / bend
        projector = identity - column * change
        inverse = projector.dot(inverse).dot(projector.T) + column * direction
        if new_slope < slope:
            point, descent, slope = new_point, new_descent, new_slope


def downhill(problem: LinearProblem, point: Array, p: float, tilt: float = 0.0) -> Array:
    """Return minus the gradient of Σ|r|^p / p + tilt·Σr, in orthonormal coordinates."""
    total = np.zeros(len(point))
    for part in blocks(len(problem.y)):
        columns = problem.columns[:, part]
        residuals = point @ columns
        pulls = _pulls(np.subtract(problem.y[part], residuals, out=residuals), p)
        if tilt:
            pulls += tilt
        total += columns @ pulls
    return problem.squares.whitener.dot(total)


def _pulls(residuals: Array, p: float) -> Array:
    """Return sign(r)·|r|^(p-1). The residuals may be written over."""
    if p == 1:
        return np.sign(residuals)
    sizes = np.abs(residuals)
    if p > 2:
        sizes **= p - 2
        return np.multiply(sizes, residuals, out=residuals)
    sizes **= p - 1
    return np.copysign(sizes, residuals, out=residuals)
