"""A formula with values for its parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.curve import UNDEFINED, Curve
from leastwise.fitting.equation import ALL_DIGITS, fewest_digits, rounded, same_curve
from leastwise.fitting.formula.parse import Formula
from leastwise.fitting.formula.substitute import substitute
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.sample import Array, Predictors, Sample
from leastwise.fitting.solvers.local.descent import Descent
from leastwise.fitting.solvers.local.gaps import GapScan
from leastwise.fitting.solvers.local.problem import Problem, pose
from leastwise.fitting.solvers.local.singularities import find_pole
from leastwise.fitting.solvers.local.walls import Boundaries

EVEN_DIGITS = 6
"""Up to this many digits, every number in an equation has as many as the others."""


@dataclass(frozen=True, eq=False)
class FormulaCurve(Curve):
    problem: Problem
    point: Array
    sizes: Array
    """The typical sizes of the nonlinear coordinates."""
    places: Predictors
    """Where the data are, and so where the equation has to reproduce the curve. They count from `origin`."""
    origin: float = 0.0
    jumps: frozenset[str] = frozenset()

    @property
    def linear(self) -> bool:  # type: ignore[override]
        return not self.problem.compiled.nonlinear and not self.bounds

    @property
    def bounds(self) -> Mapping[str, tuple[float, float]]:
        return self.problem.options.bounds

    @property
    def nonlinear(self) -> Mapping[str, float]:
        return dict(zip(self.problem.compiled.nonlinear, self.sizes.tolist(), strict=True))

    @property
    def coordinates(self) -> Array:
        return self.point

    @property
    def params(self) -> dict[str, float]:
        return self.problem.params(self.point)

    @property
    def formula(self) -> str:
        return self.problem.compiled.formula.text

    def equation(self, digits: int | None = None) -> str:
        drawn = self.problem.evaluate(self.point, self.places)
        return write_equation(self.problem.compiled.formula, self.params, self.places, drawn, self.origin, digits)

    def at(self, coordinates: Array) -> Self:
        """Return the same model at other coordinates, none of which goes beyond its bounds."""
        return replace(self, point=np.clip(coordinates, self.problem.low, self.problem.high, dtype=float))

    def evaluate(self, predictors: Predictors) -> Array:
        y = self.problem.evaluate(self.point, self.inputs(predictors))
        y[np.isinf(y)] = np.nan
        return y

    def jacobian(self, predictors: Predictors) -> Array:
        with np.errstate(all="ignore"):
            jacobian = self.problem.linearised(self.point, self.inputs(predictors))[:-1].T
        jacobian[:, [self.problem.compiled.free.index(name) for name in self.jumps]] = 0
        return jacobian

    def params_jacobian(self) -> Array:
        return self.problem.params_jacobian(self.point)

    def refit(self, sample: Sample, loss: Loss) -> Self:
        rows = replace(sample, predictors=self.inputs(sample.predictors))
        descent = Descent(self.problem, rows, loss, self.sizes)
        with np.errstate(all="ignore"):
            if self.jumps:
                found = GapScan(descent, nearby=True).run(self.point)
            else:
                found = descent.run(self.point, 60, tolerance=1e-12)
        if found.loss == np.inf:
            raise InputError(UNDEFINED)
        return replace(self, point=found.point)

    def holding(self, name: str, value: float) -> "FormulaCurve":
        old = self.problem
        low, high = self.bounds.get(name, (-np.inf, np.inf))
        if name not in self.params or not low <= value <= high:
            raise InputError(f"{name} cannot be held at {value:g}; choose a parameter, within its bounds.")
        problem = pose(old.compiled.formula, old.options.holding(name, value), old.axis, old.centre)
        point = problem.point(self.params)
        for position, other in enumerate(problem.compiled.free):
            # A coordinate that counts from the centre stays as it is, which keeps the curve near the data.
            if other in problem.compiled.conversions and other in old.compiled.conversions:
                point[position] = self.point[old.compiled.free.index(other)]
        sizes = [self.nonlinear.get(other) or abs(self.params[other]) or 1.0 for other in problem.compiled.nonlinear]
        return replace(self, problem=problem, point=point, sizes=np.array(sizes), jumps=self.jumps - {name})

    def crossings(self, name: str, sample: Sample) -> Array:
        """Keep the other coordinates as fitted. Where a jump repeats, give only each row's nearest crossing."""
        nonlinear = self.problem.compiled.nonlinear
        if name not in nonlinear or not self.problem.compiled.switches:
            return np.zeros(0)
        with np.errstate(all="ignore"):
            boundaries = Boundaries(self.problem, self.inputs(sample.predictors), self.sizes)
            moves = boundaries.exact_crossings(self.point, nonlinear.index(name))
        return np.unique(self.params[name] + moves)

    def centre_of(self, name: str) -> float:
        steps = self.problem.compiled.formula.steps
        for step in steps:
            leaves = {steps[arg].op: steps[arg].value for arg in step.args}
            if step.op in ("+", "-") and leaves.get("parameter") == name and "variable" in leaves:
                return float(np.median(self.places[leaves["variable"]])) * (1 if step.op == "-" else -1)
        return 0.0

    def pole(self) -> float | None:
        place = find_pole(self.problem.compiled.formula, self.params, self.places)
        return None if place is None else place + self.origin

    def inputs(self, predictors: Predictors) -> Predictors:
        """Return the columns as the `problem` takes them."""
        inputs = inputs_of(self.places, predictors)
        if self.origin:
            first = next(iter(inputs))
            inputs[first] = inputs[first] - self.origin
        return inputs


def inputs_of(known: Predictors, predictors: Predictors) -> dict[str, Array]:
    """Return the columns that a curve was fitted on. A single one may come under any name."""
    if len(known) == 1 == len(predictors):
        return dict(zip(known, predictors.values(), strict=True))
    return {name: predictors[name] for name in known}


def write_equation(
    formula: Formula,
    params: Mapping[str, float],
    places: Predictors,
    drawn: Array,
    origin: float,
    digits: int | None,
) -> str:
    def values(counts: Mapping[str, int]) -> dict[str, float]:
        return {name: rounded(value, counts[name]) for name, value in params.items()}

    def reproduces(counts: Mapping[str, int]) -> bool:
        return same_curve(drawn, formula.evaluate({**places, **values(counts)}))

    most = digits or fewest_digits(lambda d: reproduces(dict.fromkeys(params, d))) or ALL_DIGITS
    counts = dict.fromkeys(params, most)
    # A peak's centre in Unix seconds needs many digits; its height does not.
    for name in params if digits is None and most > EVEN_DIGITS else ():
        counts[name] = fewest_digits(lambda d: reproduces(counts | {name: d}), most) or most  # noqa: B023
    return substitute(formula, values(counts), {next(iter(places)): origin}).text
