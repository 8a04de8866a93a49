"""Least squares for many values of the nonlinear parameters at once, with the linear ones eliminated.

For each candidate θ the best coefficients c of the columns Φ(θ) follow from a small linear problem, so the
sum of squares is a function of θ alone (variable projection). Its Gauss–Newton Jacobian is, to a term that
vanishes from the gradient, ∂f/∂θ with the span of Φ projected out. Levenberg–Marquardt runs on all
candidates in step, so that each numpy call does the work of dozens.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from leastwise.fitting.losses.noise import relative_weights
from leastwise.fitting.sample import Array, Mask, Positions, Predictors, Sample
from leastwise.fitting.solvers.local.compiled import stacked
from leastwise.fitting.solvers.local.problem import Problem
from leastwise.fitting.solvers.search.algebra import Algebra

CELLS = 16384
"""Candidates times rows in one pass."""
EXACT = 1e-22
"""A sum of squares this small, with y of length 1, is a perfect fit as far as normal equations can tell."""
LAST_GAIN = 1e-7
"""A step that gains no more than this share of the sum of squares ends a descent."""


class Batch(NamedTuple):
    residuals: Array
    squares: Array
    coefficients: Array | None
    """Those of the columns that are `moving`."""
    jacobians: Array | None = None


class Projection:
    """Scores and improves candidates. The caller silences floating-point warnings, as most candidates are absurd."""

    algebra = Algebra()

    def __init__(self, problem: Problem, sample: Sample) -> None:
        still = self._pose(problem, sample.predictors)
        if (weights := relative_weights(sample.sigma)) is None:
            weights = np.ones(len(sample.y))
        self.weights = weights / (math.hypot(*sample.y * weights) or 1.0)
        self.target = sample.y * self.weights
        self.basis: Array | None = None
        if still:
            columns = np.nan_to_num(stacked(still, len(sample.y)) * weights, posinf=0, neginf=0)
            columns /= np.abs(columns).max(axis=1, keepdims=True) + 1e-300
            _, singular, right = np.linalg.svd(columns, full_matrices=False)
            self.basis = right[singular > 1e-13 * singular[0]]
        self.rest = self._reduced(self.target.copy())

    def _pose(self, problem: Problem, predictors: Predictors) -> list[Any]:
        """Take in the problem, and return the columns that no candidate changes, to be projected out once for all."""
        compiled, split = problem.compiled, problem.split
        self.compiled, self.parts = compiled, compiled.separated
        self.low, self.high = problem.low[split:], problem.high[split:]
        self.known: dict[Any, Any] = problem.constants | dict(predictors) | dict.fromkeys(compiled.free, 0.0)
        bounded = np.isfinite(problem.low[:split]) | np.isfinite(problem.high[:split])
        self.moving = np.flatnonzero(self.parts.shaped | bounded).tolist()
        self.box = (problem.low[self.moving], problem.high[self.moving]) if bounded.any() else None
        if len(self.moving) == split:
            return []
        return [column for j, column in enumerate(self.parts.columns.run(self.known)[:split]) if j not in self.moving]

    def score(self, candidates: Array) -> Array:
        """Return each candidate's sum of squares; infinite where the formula is undefined."""
        size = max(CELLS // len(self.target), 1)
        starts = range(0, len(candidates), size)
        return np.concatenate([self.fit(candidates[start : start + size]).squares for start in starts])

    def best(self, candidates: Array, count: int) -> Array:
        """Return the `count` candidates that score lowest, in order."""
        return candidates[np.argsort(self.score(candidates), kind="stable")[:count]]

    def within_bounds(self, candidates: Array) -> Array:
        return candidates[((candidates >= self.low) & (candidates <= self.high)).all(axis=1)]

    def fit(self, candidates: Array, slopes: bool = False) -> Batch:
        values = self.known | dict(zip(self.compiled.nonlinear, candidates.T[:, :, None], strict=True))
        outputs = (self.parts.columns_and_shared if slopes else self.parts.columns).run(values)
        split, shape = len(self.compiled.linear), (len(candidates), self.target.shape[-1])
        algebra, residuals, coefficients = self.algebra, self.rest, None
        if self.parts.has_offset:
            room = np.empty(shape, order=algebra.order)
            residuals = self._reduced(np.subtract(self.target, outputs[split] * self.weights, out=room))
        if self.moving:
            columns = self._weighted([outputs[j] for j in self.moving], shape)
            inverse, coefficients = self._coefficients(columns, residuals)
            residuals = residuals - (
                coefficients * columns[:, 0] if len(self.moving) == 1 else algebra.vecmat(coefficients, columns)
            )
        elif residuals.ndim == 1:
            residuals = np.broadcast_to(residuals, shape)
        squares = np.fmin(algebra.dot(residuals, residuals), np.inf)
        if not slopes:
            return Batch(residuals, squares, coefficients)

        values.update(zip(self.parts.shared, outputs[split + 1 :], strict=True))
        if coefficients is not None:
            for position, j in enumerate(self.moving):
                values[self.compiled.linear[j]] = coefficients[:, position, None]
        jacobians = self._weighted(self.parts.slopes.run(values), shape)
        if not math.isfinite(jacobians.sum()) and not np.isfinite(jacobians[squares < np.inf]).all():
            jacobians = self._weighted(self.parts.slopes.run(values, limits=True), shape)
        jacobians = self._reduced(jacobians)
        if self.moving:
            jacobians -= algebra.matmul(algebra.matmul(algebra.matmul(jacobians, columns.mT), inverse), columns)
        return Batch(residuals, squares, coefficients, jacobians)

    def descend(
        self, candidates: Array, sizes: Array, steps: int, record: Any, slack: float = 1.2
    ) -> tuple[Array, Array]:
        """Return each candidate's end and its sum of squares. Those that cannot reach `slack`·`record` stop early."""
        ends, squares = candidates.copy(order=self.algebra.order), np.full(len(candidates), np.inf)
        active = np.arange(len(candidates))
        points = candidates
        current, gradients, hessians = self._equations_of(active, points)
        damping = np.full(len(points), 1e-2)
        identity = np.eye(points.shape[1])
        for iteration in range(steps):
            reach = np.maximum(np.abs(points), sizes)
            scales = np.sqrt(hessians.diagonal(0, 1, 2) + 1e-2 * current[:, None] / reach**2 + 1e-300)
            blocked = np.where(gradients > 0, points >= self.high, points <= self.low)
            units = ~blocked / scales
            pulls = gradients * units
            system = hessians * units[:, :, None] * units[:, None, :] + damping[:, None, None] * identity
            moves = self.algebra.solve(system, pulls)
            promised = self.algebra.dot(moves, pulls + damping[:, None] * moves)
            moves *= units
            lengths = np.abs(moves / reach).max(axis=1)
            moves /= np.maximum(lengths[:, None] / 3, 1)
            trials = np.minimum(np.maximum(points + moves, self.low), self.high)
            tried, new_gradients, new_hessians = self._tried(active, trials, current, promised, lengths)

            gained = current - tried
            better = gained > 0
            damping = np.maximum(damping * np.where(better, np.where(gained > promised / 2, 0.1, 1), 10), 1e-13)
            points = np.where(better[:, None], trials, points)
            gradients = np.where(better[:, None], new_gradients, gradients)
            hessians = np.where(better[:, None, None], new_hessians, hessians)
            current = np.fmin(tried, current)
            ends[active], squares[active] = points, current

            record, is_exact = self._lowest(record, active, current)
            pace = np.where(better, np.minimum(promised, 4 * gained), promised)
            going = (pace > LAST_GAIN * current + EXACT) & (damping < 1e5)
            if iteration >= 4:
                going &= current - pace * 3 * (steps - iteration) < slack * record
            if is_exact or not going.any():
                break
            if not going.all():
                active, points, current, gradients, hessians, damping = (
                    self.algebra.take(array, going) for array in (active, points, current, gradients, hessians, damping)
                )
        return ends, squares

    def at_rest(self, points: Array) -> Mask:
        """Return for each point whether a Gauss–Newton step promises next to nothing."""
        squares, gradients, hessians = self._normal_equations(points)
        inverse = self._inverse(hessians, (hessians.diagonal(0, 1, 2) + 1e-300) ** -0.5)
        return np.asarray(np.vecdot(gradients, np.matvec(inverse, gradients)) < 1e-5 * squares)

    def _equations_of(self, active: Positions, points: Array) -> tuple[Array, Array, Array]:
        """Return the normal equations of the candidates of a descent that are still `active`, at these points."""
        return self._normal_equations(points)

    def _tried(
        self, active: Positions, trials: Array, current: Array, promised: Array, lengths: Array
    ) -> tuple[Array, Array, Array]:
        """Return them after steps of relative `lengths` that `promised` so much of the `current` sums of squares."""
        return self._normal_equations(trials)

    def _lowest(self, record: Any, active: Positions, squares: Array) -> tuple[Any, bool]:
        """Return the sum of squares to beat, now that the active candidates have these, and whether none can."""
        record = min(record, squares.min())
        return record, record < EXACT

    def _normal_equations(self, points: Array) -> tuple[Array, Array, Array]:
        residuals, squares, _, jacobians = self.fit(points, slopes=True)
        assert jacobians is not None
        hessians, gradients = self.algebra.matmul(jacobians, jacobians.mT), self.algebra.matvec(jacobians, residuals)
        if not math.isfinite(hessians.sum() + squares.sum()):
            lost = ~np.isfinite(hessians.sum(axis=(1, 2)) + squares)
            hessians[lost], gradients[lost], squares[lost] = 0, 0, np.inf
        return squares, gradients, hessians

    def _weighted(self, outputs: list[Any], shape: tuple[int, int]) -> Array:
        rows = np.empty((shape[0], len(outputs), shape[1]), order=self.algebra.order)
        for position, output in enumerate(outputs):
            np.multiply(output, self.weights, out=rows[:, position])
        return rows

    def _reduced(self, rows: Array) -> Array:
        """Take from `rows`, in place, what the unchanging columns can fit, and return them."""
        if self.basis is not None:
            flat = rows.reshape(-1, rows.shape[-1])
            flat -= np.dot(flat @ self.basis.T, self.basis)
        return rows

    def _coefficients(self, columns: Array, target: Array) -> tuple[Array, Array]:
        """Return the inverse Gram matrix of the columns, which are reduced in place, and their best coefficients."""
        dot, matvec = self.algebra.dot, self.algebra.matvec
        # What is left of a column that was nearly projected away is rounding error, and must fit nothing.
        floor = 1e-300 if self.basis is None else 1e-22 * dot(columns, columns) + 1e-300
        self._reduced(columns)
        products = dot(columns, target[..., None, :])
        if len(self.moving) == 1 and self.box is None:
            inverse = 1 / (dot(columns, columns) + floor)
            return inverse[:, :, None], inverse * products
        gram = self.algebra.matmul(columns, columns.mT)
        units = (gram.diagonal(0, 1, 2) + floor) ** -0.5
        inverse = self._inverse(gram, units)
        coefficients = matvec(inverse, products)
        for _ in self.moving if self.box else ():
            clipped = np.clip(coefficients, *self.box)  # type: ignore[misc]
            outside = np.abs(clipped - coefficients) > 0
            if not outside.any():
                break
            units = np.where(outside, 0, units)
            held = np.where(units == 0, clipped, 0)
            inverse = self._inverse(gram, units)
            coefficients = held + matvec(inverse, products - matvec(gram, held))
        return inverse, coefficients

    def _inverse(self, gram: Array, units: Array) -> Array:
        """Return the inverse among the columns whose unit is not 0. A ridge keeps equal columns from raising."""
        outer, order = units[:, :, None] * units[:, None, :], self.algebra.order
        scaled = np.multiply(gram, outer, order=order)
        if not math.isfinite(scaled.sum()):
            scaled[~np.isfinite(scaled).all(axis=(1, 2))] = 0
        scaled.reshape(len(gram), -1, order=order)[:, :: gram.shape[1] + 1] = 1 + 1e-14 * gram.shape[1]
        return self.algebra.inverse(scaled) * outer


def is_patterned(residuals: Array, deviations: float = 2, rows: Any = None) -> Any:
    """Return whether neighbouring residuals are more alike than noise is, by so many standard deviations.

    Several series get an answer each. They have so many `rows`, and are padded with 0.
    """
    alike, squares = np.vecdot(residuals[..., 1:], residuals[..., :-1]), np.vecdot(residuals, residuals)
    return alike > deviations * squares / np.sqrt(len(residuals) if rows is None else rows)
