"""The nearest minimum in any norm: Gauss–Newton steps in a box-shaped trust region.

Each step solves the linearised problem exactly, in the norm itself, within the bounds and the region. The
region limits only the nonlinear coordinates. Where a step falls short of its promise, the linear coordinates
are solved for again before it is judged, which straightens the curved valleys of forms such as a·x^b.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leastwise.fitting.nonlinear.bounded import loss, solve_bounded
from leastwise.fitting.nonlinear.problem import Problem
from leastwise.fitting.sample import Array, Objective, Sample

EPS = float(np.finfo(float).eps)
STRIDE = 8.0
"""No step takes a coordinate further than this many times its size."""


@dataclass(frozen=True, eq=False)
class Minimum:
    point: Array
    loss: float
    jacobian: Array
    """Weighted; in norm 2, only its triangular factor."""
    converged: bool = False
    adrift: NDArray[np.bool_] | None = None
    """The coordinates that were still taking full strides when there was nothing more to gain."""


@dataclass(frozen=True, eq=False)
class _Local:
    """The linearised problem at a point."""

    point: Array
    jacobian: Array
    residuals: Array
    loss: float


class Descent:
    def __init__(self, problem: Problem, sample: Sample, objective: Objective, sizes: Array) -> None:
        """`sizes` are typical of the nonlinear coordinates, and matter where one is near 0."""
        self.problem, self.sample, self.objective, self.sizes = problem, sample, objective, sizes
        with np.errstate(all="ignore"):
            weighted = sample.y if sample.sigma is None else sample.y / sample.sigma
            self.rounding = 4 * EPS * loss(np.abs(weighted) if objective.quantile else weighted, objective)
        """How much of the loss may be rounding error."""

    def run(self, point: Array, steps: int = 200, tolerance: float = 1e-19, settle: bool = False) -> Minimum:
        """Descend until the loss could fall by only `tolerance` of itself. `settle` first solves for the
        linear coordinates, so that their values do not matter."""
        with np.errstate(all="ignore"):
            point = np.clip(point, self.problem.low, self.problem.high)
            if settle:
                point[: self.problem.split] = np.clip(0, self.problem.low, self.problem.high)[: self.problem.split]
            here = self._linearise(point)
            if settle and here.loss < math.inf:
                here = self._settled(here)
            if here.loss == math.inf or not len(point) or not steps:
                return Minimum(here.point, here.loss, here.jacobian, here.loss < math.inf)
            return self._descend(here, steps, tolerance)

    def _descend(self, here: _Local, steps: int, tolerance: float) -> Minimum:
        split, smooth = self.problem.split, self.objective.norm == 2
        radius, last_gain = math.inf, math.inf
        for _ in range(steps):
            stride = STRIDE * np.maximum(np.abs(here.point[split:]), self.sizes)
            scales = self._scales(here, stride) if radius < math.inf else None
            reach = stride if scales is None else np.minimum(stride, radius / scales)
            step = self._step(here, np.concatenate([np.full(split, np.inf), reach]))
            limited = np.abs(step[split:]) >= reach
            gain = self._gain(here, step)
            noise = self.rounding + 8 * EPS * here.loss
            if limited.any():
                if gain <= 1e-10 * here.loss + noise:
                    adrift = np.concatenate([np.zeros(split, bool), np.abs(step[split:]) >= stride])
                    return Minimum(here.point, here.loss, here.jacobian, True, adrift)
            elif gain <= 0 or (gain <= noise and (gain >= last_gain or not smooth or here.loss <= noise)):
                return Minimum(here.point, here.loss, here.jacobian, True)
            elif smooth and last_gain < math.inf and gain * min(1, gain / last_gain) <= tolerance * here.loss:
                # Gains shrink at least geometrically, so the next would not be worth a pass over the rows.
                if gain <= 1e-7 * here.loss:
                    return Minimum(self._moved(here, step), here.loss - gain, here.jacobian, True)
            elif gain <= tolerance * here.loss:
                return Minimum(here.point, here.loss, here.jacobian, True)

            there = self._linearise(self._moved(here, step))
            if here.loss - there.loss < gain / 2 - noise and there.loss < math.inf and 0 < split < len(step):
                there = self._settled(there)
            ratio = (here.loss - there.loss + noise) / gain
            if ratio < 0.25:
                length = np.abs(step[split:]) * self._scales(here, stride)
                radius = length.max(initial=0) / (4 if ratio > -math.inf else 8)
                if not radius:
                    return Minimum(here.point, here.loss, here.jacobian, True)
            elif ratio > 0.7 and limited.any():
                radius *= 3
            if ratio > 0:
                here, last_gain = there, math.inf if limited.any() else gain
        return Minimum(here.point, here.loss, here.jacobian)

    def _step(self, here: _Local, reach: Array) -> Array:
        low = np.maximum(self.problem.low - here.point, -reach)
        high = np.minimum(self.problem.high - here.point, reach)
        return solve_bounded(here.jacobian, here.residuals, low, high, self.objective)

    def _moved(self, here: _Local, step: Array) -> Array:
        """A step onto a bound lands on it exactly."""
        low, high = self.problem.low, self.problem.high
        point = np.where(step >= high - here.point, high, here.point + step)
        return np.where(step <= low - here.point, low, point)

    def _gain(self, here: _Local, step: Array) -> float:
        """How far the linearised loss falls."""
        change = here.jacobian @ step
        after = loss(here.residuals - change, self.objective)
        if self.objective.norm != 2 or not 0 < after < math.inf:
            return here.loss - after
        return float((2 * here.residuals - change) @ change) / (here.loss + after)

    def _scales(self, here: _Local, stride: Array) -> Array:
        """How much each nonlinear coordinate changes the curve in ways that no linear one can."""
        split = self.problem.split
        columns = here.jacobian[:, split:]
        if split:
            basis = np.linalg.qr(here.jacobian[:, :split])[0]
            columns = columns - basis @ (basis.T @ columns)
        return np.maximum(np.linalg.norm(columns, axis=0), np.linalg.norm(here.residuals) / stride)

    def _settled(self, here: _Local) -> _Local:
        if not self.problem.split:
            return here
        reach = np.where(np.arange(len(here.point)) < self.problem.split, np.inf, 0)
        return self._linearise(self._moved(here, self._step(here, reach)))

    def _linearise(self, point: Array) -> _Local:
        sample, blocks = self.sample, []
        for rows, block in self.problem.linearisations(point, sample.predictors):
            np.subtract(sample.y[rows], block[-1], out=block[-1])
            if sample.sigma is not None:
                block /= sample.sigma[rows]
            # Least squares needs only the triangular factor, however many rows there are.
            blocks.append(np.linalg.qr(block.T, mode="r") if self.objective.norm == 2 else block.T)
        matrix = blocks[0] if len(blocks) == 1 else np.vstack(blocks)
        if len(blocks) > 1 and self.objective.norm == 2:
            matrix = np.linalg.qr(matrix, mode="r")
        size = loss(matrix[:, -1], self.objective) if math.isfinite(matrix.sum()) else math.inf
        return _Local(point, matrix[:, :-1], matrix[:, -1], size)
