"""The nearest minimum of any loss: Gauss–Newton steps in a box-shaped trust region.

Each step solves the linearised problem exactly, in the loss itself, within the bounds and the region. The
region limits only the nonlinear coordinates. Where a step falls short of its promise, the linear coordinates
are solved for again before it is judged, which straightens the curved valleys of forms such as a·x^b.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.noise import weigh
from leastwise.fitting.sample import EPSILON, Array, Mask, Predictors, Sample
from leastwise.fitting.solvers.local.bounded import Limits, solve_bounded

STRIDE = 8.0
"""No step takes a coordinate further than this many times its size."""
MOST_WORK = 1e10
CREEP = 8
"""Steps over which to tell a flat valley from a slow approach."""


class Descendable(Protocol):
    """The part of a `Problem` that a descent needs."""

    @property
    def split(self) -> int: ...
    @property
    def length(self) -> int: ...
    @property
    def low(self) -> Array: ...
    @property
    def high(self) -> Array: ...
    def padded(self, nonlinear: NDArray[Any]) -> NDArray[Any]: ...
    def linearisations(self, point: Array, predictors: Predictors) -> Iterator[tuple[slice, Array]]: ...


P = TypeVar("P", bound=Descendable)


@dataclass(frozen=True, eq=False)
class Minimum:
    """A point that a descent has reached, with the problem linearised there."""

    point: Array
    loss: float
    rounding: float
    """How much of the loss may be rounding error."""
    jacobian: Array
    residuals: Array
    """Both are weighted. For least squares they are reduced to their triangular factor."""
    converged: bool
    adrift: Mask
    """The coordinates that were still on the move when there was nothing more to gain."""

    @property
    def sound(self) -> bool:
        """Whether the descent converged, with every coordinate at rest."""
        return self.converged and not self.adrift.any()


class Descent(Generic[P]):
    """Descends from any points, on one set of rows and within one budget of work."""

    def __init__(self, problem: P, sample: Sample, loss: Loss, sizes: Array) -> None:
        """Set up descents. `sizes` are typical of the nonlinear coordinates, and matter where one is near 0."""
        self.problem, self.sample, self.loss, self.sizes = problem, sample, loss, sizes
        with np.errstate(all="ignore"):
            self.height = float(np.linalg.norm(weigh(sample.y, sample.sigma)))
            """The length of the weighted y."""
        # This is roughly the arithmetic that one row takes in one step.
        work = 3 * problem.length + len(problem.low) ** 2 * (1 if loss.quadratic else 40)
        self.steps_left = max(int(MOST_WORK / work / min(len(sample.y), 8192)), 3)
        """The steps that all runs together may still take. Only very long formulas use them up."""
        self.solves = int(np.clip(MOST_WORK / work / 2500, 8, 10 * len(problem.low) + 8))

    def run(
        self,
        point: Array,
        steps: int = 200,
        tolerance: float = 1e-19,
        settle: bool = False,
        walls: Callable[[Array], Limits] | None = None,
    ) -> Minimum:
        """Descend until the loss could fall by only `tolerance` of itself. With no `steps`, just measure the point.

        `settle` first solves for the linear coordinates, so that their values do not matter. `walls` gives the
        limits of a step from a point, besides the bounds.
        """
        problem = self.problem
        with np.errstate(all="ignore"):
            if settle:
                point = problem.padded(point[problem.split :])
            here = self._linearise(np.clip(point, problem.low, problem.high))
            if settle and here.loss < math.inf:
                here = self._settled(here)
            if here.loss == math.inf or not len(point) or not steps:
                return here
            return self._descend(here, steps, tolerance, walls)

    def _descend(self, here: Minimum, steps: int, tolerance: float, walls: Callable[[Array], Limits] | None) -> Minimum:
        split = self.problem.split
        radius = last_gain = math.inf
        trail, walled = [here], False
        for _ in range(min(steps, self.steps_left)):
            self.steps_left -= 1
            stride = STRIDE * np.maximum(np.abs(here.point[split:]), self.sizes)
            reach = stride if radius == math.inf else np.minimum(stride, radius / self._scales(here, stride))
            limits = walls(here.point) if walls else None
            step = self._step(here, np.concatenate([np.full(split, np.inf), reach]), limits)
            gain, limited = self._gain(here, step), bool((np.abs(step[split:]) >= reach).any())
            if not limited and (end := self._arrival(here, step, gain, last_gain, tolerance)):
                return end
            striding = np.abs(step[split:]) >= stride
            floor = 1e-11 if striding.any() or not self.loss.quadratic else max(tolerance, 1e-14)
            if limited and gain <= floor * here.loss + here.rounding:
                # Held back by overflow or the edge of the formula's domain, this is no minimum.
                return replace(here, converged=not walled, adrift=self.problem.padded(striding))
            if limited and len(trail) > CREEP and (adrift := self._creep(trail[-CREEP], here)).any():
                return replace(here, adrift=adrift)

            point = self._moved(here, step)
            there = self._linearise(self._turned_back(point, limits, walls(point)) if walls and limits else point)
            promised = gain / 2 - here.rounding
            if here.loss - there.loss < promised and there.loss < math.inf and 0 < split < len(step):
                there = self._settled(there)
            ratio = (here.loss - there.loss + here.rounding) / gain
            if ratio < 0.25:
                walled = there.loss == math.inf
                radius = (np.abs(step[split:]) * self._scales(here, stride)).max(initial=0) / 4
                if not radius:
                    return replace(here, converged=not walled)
            elif ratio > 0.7 and limited:
                radius *= 3
            if ratio > 0:
                here, last_gain = there, math.inf if limited else gain
            trail = [*trail[-CREEP:], here]
        return replace(here, converged=False, adrift=self._creep(trail[0], here, 1e-2))

    def _arrival(self, here: Minimum, step: Array, gain: float, last: float, tolerance: float) -> Minimum | None:
        """Return the minimum, if a full step shows that it has been reached."""
        smooth = self.loss.quadratic
        # Least squares knows its gains far more exactly than its loss, and goes on while they shrink.
        if gain <= here.rounding and (gain <= 0 or gain >= last or not smooth or here.loss <= here.rounding):
            return here
        # They shrink at least geometrically, which tells when another pass over the rows is not worth it.
        following = gain * gain / last if gain < last < math.inf else gain
        if smooth and following <= tolerance * here.loss and gain <= 1e-7 * here.loss:
            return replace(here, point=self._moved(here, step), loss=here.loss - gain)
        return here if gain <= tolerance * here.loss else None

    def _creep(self, earlier: Minimum, here: Minimum, share: float = 1e-5) -> Mask:
        """Return the coordinates that have gone far for a gain of less than `share`: a flat valley."""
        old, new = earlier.point[self.problem.split :], here.point[self.problem.split :]
        flat = earlier.loss - here.loss < share * here.loss
        return self.problem.padded(flat & (np.abs(new - old) > 0.02 * np.maximum(np.abs(old), self.sizes)))

    def _step(self, here: Minimum, reach: Array, limits: Limits | None = None) -> Array:
        low = np.maximum(self.problem.low - here.point, -reach)
        high = np.minimum(self.problem.high - here.point, reach)
        return solve_bounded(here.jacobian, here.residuals, low, high, self.loss, self.solves, limits)

    def _moved(self, here: Minimum, step: Array) -> Array:
        """Return the point after a step, which lands exactly on any bound that it reaches."""
        low, high = self.problem.low, self.problem.high
        point = np.where(step >= high - here.point, high, here.point + step)
        return np.where(step <= low - here.point, low, point)

    def _turned_back(self, point: Array, before: Limits, after: Limits) -> Array:
        """Return the point mirrored in the walls that a step crossed, as a step along a curved wall does."""
        (old, _), (normals, room) = before, after
        if old.shape != normals.shape or not (crossed := np.vecdot(old, normals) < 0).any():
            return point
        units = self.problem.padded(self.sizes)
        back = np.linalg.lstsq(normals[crossed] * units, -2 * room[crossed])[0] * units
        return np.clip(point + back, self.problem.low, self.problem.high)

    def _gain(self, here: Minimum, step: Array) -> float:
        """Return how far the linearised loss falls."""
        change = here.jacobian @ step
        after = self.loss.total(here.residuals - change)
        if not self.loss.quadratic or not 0 < after < math.inf:
            return here.loss - after
        return float((2 * here.residuals - change) @ change) / (here.loss + after)

    def _scales(self, here: Minimum, stride: Array) -> Array:
        """Return how much each nonlinear coordinate changes the curve in ways that no linear one can."""
        split = self.problem.split
        columns = here.jacobian[:, split:]
        if self.loss.quadratic:
            columns = columns[split:]  # In a triangular factor, the linear coordinates account for the first rows.
        elif split:
            basis = np.linalg.qr(here.jacobian[:, :split])[0]
            columns = columns - basis @ (basis.T @ columns)
        return np.maximum(np.linalg.norm(columns, axis=0), np.linalg.norm(here.residuals) / stride)

    def _settled(self, here: Minimum) -> Minimum:
        """Return the point with the best linear coordinates for its nonlinear ones."""
        if not self.problem.split:
            return here
        reach = np.where(np.arange(len(here.point)) < self.problem.split, np.inf, 0)
        return self._linearise(self._moved(here, self._step(here, reach)))

    def _linearise(self, point: Array) -> Minimum:
        sample, blocks = self.sample, []
        for rows, block in self.problem.linearisations(point, sample.predictors):
            np.subtract(sample.y[rows], block[-1], out=block[-1])
            block = weigh(block, sample.sigma, rows)
            # Least squares needs only the triangular factor, however many rows there are.
            blocks.append(np.linalg.qr(block.T, mode="r") if self.loss.quadratic else block.T)
        matrix: Any = blocks[0] if len(blocks) == 1 else np.vstack(blocks)
        if len(blocks) > 1 and self.loss.quadratic:
            matrix = np.linalg.qr(matrix, mode="r")
        jacobian, residuals = matrix[:, :-1], matrix[:, -1]
        size = self.loss.total(residuals) if math.isfinite(matrix.sum()) else math.inf
        # Each residual is uncertain by the rounding of y and of every coordinate. They add up in the norm.
        terms = self.height + float(np.linalg.norm(np.abs(jacobian) @ np.abs(point)))
        rounding = 2 * EPSILON * (terms * self.loss.total_per_length(len(sample.y)) + 4 * size)
        rounding = rounding if rounding < math.inf else 0.0
        return Minimum(point, size, rounding, jacobian, residuals, size < math.inf, np.zeros(len(point), bool))
