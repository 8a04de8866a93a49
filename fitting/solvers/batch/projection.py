"""The search's projection and descent, with each candidate fitted to a series of its own."""

from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from leastwise.fitting.sample import Array, Index, Positions
from leastwise.fitting.solvers.batch.stack import Stack, passes
from leastwise.fitting.solvers.local.problem import Problem
from leastwise.fitting.solvers.search.algebra import INTERLEAVED, Interleaved
from leastwise.fitting.solvers.search.projection import EXACT, LAST_GAIN, Projection
from leastwise.fitting.solvers.search.search import SAME, is_near_mirror, mirror_signs

STEPS = 50


class SeriesProjection(Projection):
    """A projection whose rows have a line for each series. The caller silences floating-point warnings."""

    algebra: Interleaved = INTERLEAVED

    def __init__(self, problem: Problem, stack: Stack) -> None:
        self.problem, self.variables, self.lengths = problem, list(stack.predictors), stack.sizes
        still, weights = (
            self._pose(replace(problem, compiled=problem.compiled.without_powers), stack.predictors),
            stack.weights,
        )
        self.weights = weights / np.sqrt(self.algebra.dot(*[stack.y * weights] * 2))[:, None]
        self.target = stack.y * self.weights
        self.basis = self._weighted(still, stack.y.shape) if still else None
        self.upper = None if self.basis is None else self.algebra.orthonormalise(self.basis)
        self.rest = self._reduced(self.target.copy(order="F"))
        self.records = np.full(len(stack), np.inf)
        """The lowest sum of squares that each series has reached."""

    def descend_each(self, owners: Positions, candidates: Array, sizes: Array) -> tuple[Array, Array]:
        """Return each candidate's end and its sum of squares. `owners` are their series, in rising order."""
        self._owners = owners
        return self.descend(np.asfortranarray(candidates), sizes, STEPS, None, slack=1 + SAME)

    def mirrors(self, ends: Array, squares: Array) -> tuple[Positions, Array]:
        """Return the mirrors of each series' end that change its curve only a little, after their series."""
        signs = mirror_signs(self.problem.compiled)
        owners, mirrors = np.arange(len(ends)).repeat(len(signs)), (ends[:, None] * signs).reshape(-1, ends.shape[1])
        whole, scores = self.algebra.dot(self.rest, self.rest), self.completed(owners, mirrors)[1]
        near = is_near_mirror(scores, squares[owners], whole[owners]) & (squares[owners] > EXACT)
        near &= ((mirrors >= self.low) & (mirrors <= self.high)).all(axis=1)
        return owners[near], mirrors[near]

    def try_mirrors(self, ends: Array, squares: Array, sizes: Array) -> None:
        """Descend from the mirrors, and write any better end over that of its series."""
        owners, mirrors = self.mirrors(ends, squares)
        if len(owners):
            reached, lower = self.descend_each(owners, mirrors, sizes)
            best = (lower <= self.records[owners]) & (lower < squares[owners])
            ends[owners[best]], squares[owners[best]] = reached[best], lower[best]

    def completed(self, owners: Positions, ends: Array) -> tuple[Array, Array]:
        """Return the points that have these nonlinear coordinates and the best linear ones, and their squares."""
        split = self.problem.split
        points, squares = np.empty((len(ends), split + ends.shape[1]), order="F"), np.empty(len(ends))
        points[:, split:] = ends
        for some in passes(len(ends), self.target.shape[1]) if len(ends) else ():
            squares[some] = self._of(owners[some])._complete(points[some], owners[some])
        return points, squares

    def _complete(self, points: Array, owners: Positions) -> Array:
        """Write the linear coordinates into the points, and return their sums of squares."""
        split, algebra = self.problem.split, self.algebra
        _, squares, coefficients, _ = self.fit(points[:, split:])
        points[:, :split] = 0
        if coefficients is not None:
            points[:, self.moving] = coefficients
        if self.basis is not None and self.upper is not None:
            drawn = self.compiled.value.run(self.known | self.problem.values(points.T[:, :, None]))[0]
            left = algebra.matvec(self.basis, self.target - drawn * self.weights)
            points[:, [j for j in range(split) if j not in self.moving]] = algebra.solve(
                algebra.take(self.upper, owners), left
            )
        return squares

    def _of(self, owners: Positions) -> Self:
        """Return the projection that has a line for each of these series, and no more padding than they need."""
        is_run = owners[-1] - owners[0] == len(owners) - 1 and (owners[1:] > owners[:-1]).all()
        index: Index = slice(owners[0], owners[-1] + 1) if is_run else owners
        some, take, rows = copy(self), self.algebra.take, slice(int(self.lengths[index].max()))
        some.known = self.known | {name: take(self.known[name][:, rows], index) for name in self.variables}
        for name in ("weights", "target", "rest", "basis"):
            if (lines := getattr(self, name)) is not None:
                setattr(some, name, take(lines[..., rows], index))
        return some

    def _equations_of(self, active: Positions, points: Array) -> tuple[Array, Array, Array]:
        owners, slices = self._owners[active], passes(len(points), self.target.shape[1])
        found = [self._of(owners[some])._normal_equations(points[some]) for some in slices]
        squares, gradients, hessians = (np.concatenate(parts) for parts in zip(*found, strict=True))
        return squares, gradients, hessians

    def _tried(
        self, active: Positions, trials: Array, current: Array, promised: Array, lengths: Array
    ) -> tuple[Array, Array, Array]:
        """Take a short last step at its word, since the polish measures that point. A long one may leave a plateau."""
        (count, size), take = trials.shape, self.algebra.take
        gradients, hessians = np.zeros((count, size), order="F"), np.zeros((count, size, size), order="F")
        squares = current - promised
        if len(far := np.flatnonzero(~((promised <= LAST_GAIN * current) & (lengths < 1e-3)))):
            squares[far], gradients[far], hessians[far] = self._equations_of(active[far], take(trials, far))
        return squares, gradients, hessians

    def _lowest(self, record: Any, active: Positions, squares: Array) -> tuple[Array, bool]:
        np.minimum.at(self.records, self._owners[active], squares)
        return self.records[self._owners[active]], False

    def _reduced(self, rows: Array) -> Array:
        if self.basis is not None:
            lines = rows if rows.ndim == 3 else rows[:, None]
            lines -= self.algebra.matmul(self.algebra.matmul(lines, self.basis.mT), self.basis)
        return rows
