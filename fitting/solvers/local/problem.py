"""A formula with its fixed values and bounds. A point is one value for each coordinate, with the linear ones first."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise.fitting.covariance import CHUNK
from leastwise.fitting.formula.parse import Formula
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.noise import weigh
from leastwise.fitting.options import OPEN, ParameterOptions
from leastwise.fitting.sample import Array, Predictors, Sample, x_of
from leastwise.fitting.solvers.linear.blocks import blocks
from leastwise.fitting.solvers.local.centring import CENTRE
from leastwise.fitting.solvers.local.compiled import CompiledFormula, prepare, stacked


@dataclass(frozen=True, eq=False)
class Problem:
    compiled: CompiledFormula
    options: ParameterOptions
    axis: str | None
    """The variable that is counted from `centre`, if any is."""
    centre: float
    low: Array
    high: Array

    @property
    def split(self) -> int:
        """The number of linear coordinates, and so the position of the first nonlinear one."""
        return len(self.compiled.linear)

    @property
    def length(self) -> int:
        """The number of steps in the formula."""
        return len(self.compiled.steps)

    @property
    def constants(self) -> dict[str, Any]:
        return {**self.options.fixed, CENTRE: self.centre}

    def padded(self, nonlinear: NDArray[Any]) -> NDArray[Any]:
        """Return values for the nonlinear coordinates, along the last axis, with 0 in front for each linear one."""
        return np.concatenate([np.zeros((*nonlinear.shape[:-1], self.split), nonlinear.dtype), nonlinear], axis=-1)

    def values(self, point: Array) -> dict[str, Any]:
        return self.constants | dict(zip(self.compiled.free, point, strict=True))

    def params(self, point: Array) -> dict[str, float]:
        values = self.converted(self.values(point))
        return {name: float(values[name]) + 0.0 for name in self.compiled.formula.parameters}

    def point(self, params: Mapping[str, float]) -> Array:
        values = self.converted({**params, **self.options.fixed, CENTRE: -self.centre})
        return np.array([values[name] for name in self.compiled.free], dtype=float)

    def params_jacobian(self, point: Array) -> Array:
        """Return the parameters' derivatives by the coordinates. A last axis of many points stays the last."""
        names, values = self.compiled.formula.parameters, self.values(point)
        jacobian = np.zeros((len(names), *point.shape))
        for position, name in enumerate(self.compiled.free):
            jacobian[names.index(name), position] = 1
        with np.errstate(all="ignore"):
            for name, program in self.compiled.converters.items():
                jacobian[names.index(name)] = stacked(program.run(values)[:-1], *point.shape[1:])
        return jacobian

    def evaluate(self, point: Array, predictors: Predictors) -> Array:
        y = np.empty(len(x_of(predictors)))
        with np.errstate(all="ignore"):
            for rows, values in self._chunks(point, predictors):
                y[rows] = self.compiled.value.run(values)[0]
        return y

    def errors(self, point: Array, sample: Sample) -> Array:
        """Return y - fitted, in units of the error bars."""
        return weigh(sample.y - self.evaluate(point, sample.predictors), sample.sigma)

    def pinned(self, point: Array, sample: Sample, loss: Loss) -> tuple[int, ...]:
        """Return the rows that hold a fit in place. Least squares rests on them all, so it is spared a pass."""
        return () if loss.quadratic else loss.pinned(self.errors(point, sample), len(point))

    def linearised(self, point: Array, predictors: Predictors) -> Array:
        """Return the `linearisations` of all rows as one array."""
        return np.hstack([block for _, block in self.linearisations(point, predictors)])

    def linearisations(self, point: Array, predictors: Predictors) -> Iterator[tuple[slice, Array]]:
        """Yield for each chunk of rows the derivatives, and last the value. The caller silences warnings."""
        program = self.compiled.linearisation
        for rows, values in self._chunks(point, predictors):
            block = stacked(program.run(values), rows.stop - rows.start)
            if not math.isfinite(block.sum()):
                block = stacked(program.run(values, limits=True), block.shape[1])
                block[:, np.isnan(block[-1])] = np.nan
            yield rows, block

    def _chunks(self, point: Array, predictors: Predictors) -> Iterator[tuple[slice, dict[str, Any]]]:
        values = self.values(point)
        for rows in blocks(len(x_of(predictors)), CHUNK):
            yield rows, values | {name: column[rows] for name, column in predictors.items()}

    def converted(self, values: dict[str, Any]) -> dict[str, Any]:
        """Return values of the coordinates as those of the parameters."""
        with np.errstate(all="ignore"):
            return values | {name: program.run(values)[-1] for name, program in self.compiled.converters.items()}


def pose(
    formula: Formula,
    options: ParameterOptions,
    axis: str | None = None,
    centre: float = 0.0,
    plain: Collection[str] = (),
) -> Problem:
    """Return the problem. Where they can, parameters other than the `plain` ones count the `axis` from the `centre`."""
    free = tuple(name for name in formula.parameters if name not in options.fixed)
    bounds = options.bounds
    # A bound has to mean the same for a coordinate as for its parameter. A factor keeps only the sign.
    movable = frozenset(name for name in free if name not in bounds)
    scalable = movable | {name for name in free if set(bounds.get(name, OPEN)) <= {0, *OPEN}}
    compiled = prepare(formula, free, axis, movable.difference(plain), scalable.difference(plain))
    low, high = np.array([bounds.get(name, OPEN) for name in compiled.free]).reshape(-1, 2).T
    return Problem(compiled, options, axis, centre, low, high)
