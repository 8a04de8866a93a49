"""A model's values and derivatives at a point for each series."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from leastwise.fitting.curve import Curve
from leastwise.fitting.formula.tape import Program, compile_steps
from leastwise.fitting.sample import Array, Mask
from leastwise.fitting.solvers.batch.stack import Stack
from leastwise.fitting.solvers.local.compiled import CompiledFormula, stacked
from leastwise.fitting.solvers.local.diagnosis import bound_notes
from leastwise.fitting.solvers.local.problem import Problem
from leastwise.fitting.solvers.local.singularities import divisors


class Form(ABC):
    """The curves of one model. The caller silences floating-point warnings."""

    @property
    @abstractmethod
    def limits(self) -> tuple[Array, Array]:
        """The lower and the upper bound of each coordinate."""

    @property
    def linear(self) -> int:
        """How many of the coordinates the curve is linear in. They come first."""
        return len(self.limits[0])

    @abstractmethod
    def evaluate(self, points: Array, stack: Stack) -> tuple[Array, Mask]:
        """Return the curves, and for each whether its parameters draw it and it has no pole among the rows."""

    @abstractmethod
    def slopes(self, points: Array, stack: Stack) -> list[Any]:
        """Return the derivative by each coordinate, and last the value."""

    @abstractmethod
    def params(self, points: Array) -> tuple[Array, Array]:
        """Return for each point the parameters, and their derivatives by the coordinates."""

    def at_bounds(self, point: Array) -> dict[str, str]:
        """Return the parameters that are at a bound, each with a sentence that says so."""
        return {}


@dataclass(frozen=True, eq=False)
class LinearForm(Form):
    """A curve that is linear in its coordinates, which are well conditioned for all the series."""

    curve: Curve
    """The curve whose coordinates are all 0."""

    @property
    def limits(self) -> tuple[Array, Array]:
        return self.curve.limits

    def evaluate(self, points: Array, stack: Stack) -> tuple[Array, Mask]:
        return self.slopes(points, stack)[-1], np.ones(len(points), bool)

    def slopes(self, points: Array, stack: Stack) -> list[Any]:
        rows = {name: column.ravel(order="F") for name, column in stack.predictors.items()}
        flat = (self.curve.evaluate(rows), *self.curve.jacobian(rows).T)
        offset, *columns = (each.reshape(stack.y.shape, order="F") for each in flat)
        return [*columns, sum((column * points[:, j, None] for j, column in enumerate(columns)), offset)]

    def params(self, points: Array) -> tuple[Array, Array]:
        jacobian = self.curve.params_jacobian()
        values = np.array(list(self.curve.params.values())) + np.matvec(jacobian, points)
        return values, np.broadcast_to(jacobian, (len(points), *jacobian.shape))


@dataclass(frozen=True, eq=False)
class FormulaForm(Form):
    problem: Problem

    @property
    def limits(self) -> tuple[Array, Array]:
        return self.problem.low, self.problem.high

    @property
    def linear(self) -> int:
        return self.problem.split

    def evaluate(self, points: Array, stack: Stack) -> tuple[Array, Mask]:
        compiled, values, ordinary = self.problem.compiled, self._values(points, stack), np.ones(len(points), bool)
        fitted, *below = _with_divisors(compiled).run(values)
        fitted = np.broadcast_to(fitted, stack.y.shape)
        for divisor in below:
            ordinary &= ~((divisor < 0).any(axis=1) & (divisor > 0).any(axis=1))
        if compiled.conversions:
            misses = np.abs(compiled.formula.evaluate(self.problem.converted(values)) - fitted)
            ordinary &= misses.max(axis=1) <= 1e-7 * np.ptp(fitted, axis=1)
        return fitted, ordinary

    def slopes(self, points: Array, stack: Stack) -> list[Any]:
        program, values = self.problem.compiled.without_powers.linearisation, self._values(points, stack)
        outputs = program.run(values)
        return outputs if np.isfinite(sum(map(np.sum, outputs))) else program.run(values, limits=True)

    def params(self, points: Array) -> tuple[Array, Array]:
        problem = self.problem
        values = problem.converted(problem.values(points.T))
        params = stacked([values[name] for name in problem.compiled.formula.parameters], len(points))
        return params.T + 0.0, np.moveaxis(problem.params_jacobian(points.T), -1, 0)

    def at_bounds(self, point: Array) -> dict[str, str]:
        return bound_notes(self.problem, point)

    def _values(self, points: Array, stack: Stack) -> dict[str, Any]:
        return self.problem.values(points.T[:, :, None]) | dict(stack.predictors)


@lru_cache(maxsize=128)
def _with_divisors(compiled: CompiledFormula) -> Program:
    """Return the program for a formula's value, and then each of its divisors that differs from row to row."""
    return compile_steps(compiled.steps, len(compiled.steps) - 1, *divisors(compiled.steps))
