"""Any norm p between 1 and ∞, by Newton's method from the least-squares fit.

With t = |r|^(p-2), the gradient of Σ|r|^p / p is -Aᵀ(t·r) and its Hessian (p - 1)·AᵀtA.

Long tables are first tried with gradients alone, which is usually enough.

Above 2, a step on that sum shrinks a dominant residual by only 1/p, so the step is that for the squared norm:
the same direction, longer. Large p is reached in stages, each the start of the next.

Below 2, t is infinite at r = 0, and Newton's step overshoots every residual that is heading there. So |r| is
rounded off within a margin that shrinks with the steps, and the Hessian is that of the primal-dual equations
|r|^(2-p)·λ = r, Aᵀλ = 0 (as Chan, Golub and Mulet do for total variation), which is safe far from the optimum
and Newton's near it.
"""

import math
from typing import NamedTuple

import numpy as np

from leastwise.fitting.sample import EPSILON, Array
from leastwise.fitting.solvers.linear.approach import approach, downhill
from leastwise.fitting.solvers.linear.blocks import SHORT, blocks, gram, thin
from leastwise.fitting.solvers.linear.problem import LinearProblem, LinearSolution, typical_size

MOST_STEPS = 300
STAGE = 4
CLOSE = 1e-6
"""After a step this small beside a typical residual, the next would be lost in rounding or noise."""


class Quadratic(NamedTuple):
    """The value, slope and curvature of Σ|r|^p near a point."""

    value: float
    descent: Array
    hessian: Array

    def direction(self, damping: float = 0.0) -> Array:
        # Where a few rows carry all the weight, the Hessian is singular to rounding.
        hessian, diagonal = self.hessian.copy(), self.hessian.diagonal().tolist()
        floor = sum(diagonal) * 1e-30 + damping
        hessian.flat[:: len(hessian) + 1] = [value + (value * 1e-14 + floor) for value in diagonal]
        return np.asarray(np.linalg.solve(hessian, self.descent))


def least_power(problem: LinearProblem, p: float) -> LinearSolution | None:
    """Return the optimum, or None if it was not reached."""
    start = problem.squares.coefficients
    if len(problem.y) > SHORT and (1.2 <= p < 2 or (2 < p <= 8 and not _has_lone_rows(problem))):
        start, arrived = _by_gradients(problem, p)
        if arrived:
            return LinearSolution(start)
    residuals = problem.residuals(start)
    scale = max(residuals.max(), -residuals.min())
    if scale <= 2 * EPSILON * np.abs(thin(problem.y, 100)).max() or len(residuals) == len(start):
        return LinearSolution(start)
    if p < 2:
        return _below_two(problem, p, start, scale)
    residuals /= scale
    step = np.zeros(len(start))
    for stage in reversed(range(math.ceil(math.log(p / 2, STAGE)))):
        found = _above_two(problem.orthonormal, residuals, p / STAGE**stage, step, 1e-2 if stage else CLOSE)
        if found is None:
            return None
        step = found
    return LinearSolution(start + problem.step(step * scale))


def _has_lone_rows(problem: LinearProblem) -> bool:
    """Return whether a few rows decide part of the curve. Above 2, a small gradient then proves little."""
    parts = (problem.squares.whitener @ problem.columns[:, part] for part in blocks(len(problem.y)))
    return any(max(block.max(), -block.min()) > 0.2 for block in parts)


def _by_gradients(problem: LinearProblem, p: float) -> tuple[Array, bool]:
    """Return the best point that cheap steps reach, and whether it is the optimum."""
    point, root, last = problem.squares.coefficients, math.sqrt(len(problem.y)), math.inf
    for steps, progress in enumerate(approach(problem, p, patience=4 if p < 2 else 2)):
        point = progress.coefficients
        # The step to come should shorten the gradient, and so the next step, by about as much as the last did.
        shrinkage = max(progress.slope / last, 0.01)
        last = progress.slope or math.inf
        if steps == 0:
            size = typical_size(problem.some_residuals(point))
        elif progress.distance * shrinkage <= CLOSE / 10 * size * root:
            size = typical_size(problem.some_residuals(point))
            level = progress.slope * shrinkage <= CLOSE * np.power(size, p - 1) * root
            if level and progress.distance * shrinkage <= CLOSE / 10 * size * root:
                return point + progress.step, True
    return point, False


def _above_two(columns: Array, y: Array, p: float, point: Array, close: float) -> Array | None:
    """Return the optimum by Newton steps. Where few rows carry any weight, failed steps bring in damping."""
    norm, quadratic = _steep_quadratic(columns, y, p, point)
    damping = 0.0
    for _ in range(MOST_STEPS * len(point)):
        direction = quadratic.direction(damping)
        explained = min(quadratic.descent.dot(direction) / quadratic.value, 1.0)
        step = direction * (norm / quadratic.value ** (1 / p) / (p - 1 - (p - 2) * explained))
        if explained <= (close**2 if not damping else close**2 * 1e-3):
            # A long step that gains nothing is rounding error in a flat direction.
            return point + step if step.dot(step) < (100 * close) ** 2 else point
        new_norm, new_quadratic = _steep_quadratic(columns, y, p, point + step)
        if new_norm < norm:
            point, norm, quadratic, damping = point + step, new_norm, new_quadratic, damping / 5
        elif new_norm <= norm * (1 + 4 * EPSILON) and explained / p < 1e-14:
            return point
        else:
            damping = max(4 * damping, quadratic.descent.dot(direction) / direction.dot(direction))
    return None


def _steep_quadratic(columns: Array, y: Array, p: float, point: Array) -> tuple[float, Quadratic]:
    """Return the norm of the residuals, and the model for residuals scaled so that their largest is 1."""
    residuals = point @ columns
    np.subtract(y, residuals, out=residuals)
    largest = max(residuals.max(), -residuals.min())
    value, descent, hessian = 0.0, np.zeros(len(columns)), np.zeros((len(columns), len(columns)))
    for part in blocks(len(y)):
        block, scaled = columns[:, part], residuals[part] * (1 / largest)
        weights = np.abs(scaled)
        if p > 16:
            # Powers that underflow are slow, and count for nothing.
            np.clip(weights, 1e-100 ** (1 / p), 1, out=weights)
        weights **= p - 2
        hessian += gram(block * weights, block)
        weights *= scaled
        descent += block.dot(weights)
        value += weights.dot(scaled)
    return largest * value ** (1 / p), Quadratic(value, descent, hessian)


def _below_two(problem: LinearProblem, p: float, point: Array, scale: float) -> LinearSolution | None:
    """Return the optimum by primal-dual steps from `point`. The residuals are taken in units of `scale`."""
    columns, root = problem.orthonormal, math.sqrt(len(problem.y))
    margin = 0.05 * typical_size(problem.some_residuals(point)) / scale + 1e-30
    residuals = problem.residuals(point) / scale
    quadratic, duals = _rounded_quadratic(columns, residuals, p, margin, None)
    some_rows, close = np.abs(thin(problem.columns, 20)), CLOSE * (p - 1) ** 2
    for _ in range(MOST_STEPS):
        direction = quadratic.direction()
        step, moved = problem.step(direction * scale), math.sqrt(direction.dot(direction)) / root
        noise = 4 * EPSILON * max(np.abs(point).dot(some_rows).tolist()) / scale + 1e-40
        size = typical_size(thin(residuals, 100))
        small = max(close * size, noise)
        # The nearer p is to 1, the flatter the error can be, and the further rounding moves its minimum.
        if moved <= 10 * EPSILON * size / (p - 1):
            moved = 0
        if moved <= small and margin <= small:
            # A row that the curve all but passes through still pulls hard, unless it is placed more closely yet.
            left = math.hypot(*downhill(problem, point + step, p).tolist())
            if small == noise or left <= CLOSE / 2 * (size * scale) ** (p - 1) * root:
                return LinearSolution(point + step)
            close, small = close / 1000, max(small / 1000, noise)
        # The smoother the loss, the further the margin may run ahead of the steps.
        margin = max(min(margin, moved / 10 ** (2 * p - 1)), margin / 1000, small / 10)
        slope = quadratic.descent.dot(direction)
        for _ in range(30):
            # Fresh residuals bring fresh rounding error, which would hide what a short step gains.
            short = moved < 1e8 * noise
            trial = residuals - (step / scale) @ problem.columns if short else problem.residuals(point + step) / scale
            new_quadratic, new_duals = _rounded_quadratic(columns, trial, p, margin, duals)
            # Beside one enormous residual the sum shows nothing of the others, but the slope still does.
            change = new_quadratic.value / quadratic.value - 1
            if change < -1e-13 or (change < 1e-13 and -new_quadratic.descent.dot(direction) < slope):
                break
            step *= 0.3
        point, residuals, quadratic, duals = point + step, trial, new_quadratic, new_duals
    return None


def _rounded_quadratic(
    columns: Array, residuals: Array, p: float, margin: float, last: tuple[Array, Array] | None
) -> tuple[Quadratic, tuple[Array, Array]]:
    """Return the model of Σ(r² + margin²)^(p/2), and the offsets and slopes that predict each λ from its next r."""
    value, descent, hessian = 0.0, np.zeros(len(columns)), np.zeros((len(columns), len(columns)))
    offsets, slopes = np.empty(len(residuals)), np.empty(len(residuals))
    for part in blocks(len(residuals)):
        block, r = columns[:, part], residuals[part]
        squares = r * r
        squares += margin * margin
        t = squares ** (p / 2 - 1)
        pulls = t * r
        value += t.dot(squares)
        descent += block.dot(pulls)
        bend = pulls * r if last is None else (last[0][part] + last[1][part] * r) * r
        bend /= squares
        np.minimum(bend, t, out=bend)
        bend *= p - 2
        weights = np.add(bend, t, out=slopes[part])
        np.subtract(pulls, weights * r, out=offsets[part])
        hessian += gram(block * weights, block)
    return Quadratic(value, descent, hessian), (offsets, slopes)
