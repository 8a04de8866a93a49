"""Formulas that are linear in their parameters, handed to the exact linear solvers.

Such a formula is offset + Σ parameter·column. If the columns are multiples of the powers 0 to d of one
expression, it is a polynomial in that expression; otherwise it is a regression on the columns.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.curve import Curve, Solution
from leastwise.fitting.equation import same_curve
from leastwise.fitting.formula.derivatives import differentiate
from leastwise.fitting.formula.tape import Program, Step, Tape, extract, with_linear_apart
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.sample import Array, Predictors, Sample, x_of
from leastwise.fitting.solvers.linear.polynomial import MAX_DEGREE, fit_polynomial
from leastwise.fitting.solvers.linear.regression import fit_regression
from leastwise.fitting.solvers.linear.squares import DependentColumns
from leastwise.fitting.solvers.local.curve import inputs_of, write_equation
from leastwise.fitting.solvers.local.problem import Problem


@dataclass(frozen=True)
class Design:
    """The formula as offset + Σ factor·parameter·column, with the parameters in the inner curve's order."""

    steps: tuple[Step, ...]
    offset: int | None
    columns: tuple[int, ...]
    """The steps that give the columns; for a polynomial, the expression that it is in. A constant is left out."""
    names: tuple[str, ...]
    factors: tuple[float, ...]
    polynomial: bool

    def compute(self, predictors: Predictors) -> tuple[Predictors, Array | None]:
        """Return the inner curve's predictors, and the offset."""
        wanted = [*self.columns, *([] if self.offset is None else [self.offset])]
        shape = x_of(predictors).shape
        with np.errstate(all="ignore"):
            found = [np.broadcast_to(output, shape) for output in Program(self.steps, wanted).run(predictors)]
        offset = None if self.offset is None else found.pop()
        return {f"x{position}": column for position, column in enumerate(found, 1)}, offset

    def inner_sample(self, sample: Sample) -> Sample:
        columns, offset = self.compute(sample.predictors)
        return replace(sample, predictors=columns, y=sample.y if offset is None else sample.y - offset)


@dataclass(frozen=True, eq=False)
class LinearFormula(Curve):
    problem: Problem
    design: Design
    inner: Curve
    places: Predictors

    linear = True

    @property
    def origin(self) -> float:  # type: ignore[override]
        return self.inner.origin

    @property
    def coordinates(self) -> Array:
        return self.inner.coordinates

    @property
    def params(self) -> dict[str, float]:
        rows = zip(self.design.names, self.inner.params.values(), self.design.factors, strict=True)
        values = {**self.problem.options.fixed, **{name: value / factor + 0.0 for name, value, factor in rows}}
        return {name: values[name] for name in self.problem.compiled.formula.parameters}

    @property
    def formula(self) -> str:
        return self.problem.compiled.formula.text

    @property
    def is_plain_polynomial(self) -> bool:
        design = self.design
        in_x = design.steps[design.columns[0]].op == "variable" and self.problem.compiled.formula.spellings == ("x",)
        return design.polynomial and design.offset is None and in_x

    def equation(self, digits: int | None = None) -> str:
        if self.is_plain_polynomial:
            return self.inner.equation(digits)
        formula = self.problem.compiled.formula
        return write_equation(formula, self.params, self.places, self.evaluate(self.places), 0.0, digits)

    def at(self, coordinates: Array) -> Self:
        return replace(self, inner=self.inner.at(coordinates))

    def evaluate(self, predictors: Predictors) -> Array:
        columns, offset = self.design.compute(inputs_of(self.places, predictors))
        with np.errstate(all="ignore"):
            y = self.inner.evaluate(columns) + (0.0 if offset is None else offset)
        return np.where(np.isinf(y), np.nan, y)

    def residuals(self, sample: Sample) -> Array:
        with np.errstate(all="ignore"):
            return self.inner.residuals(self._inner_sample(sample))

    def jacobian(self, predictors: Predictors) -> Array:
        with np.errstate(all="ignore"):
            return self.inner.jacobian(self.design.compute(inputs_of(self.places, predictors))[0])

    def params_jacobian(self) -> Array:
        names = self.problem.compiled.formula.parameters
        jacobian = np.zeros((len(names), len(self.coordinates)))
        rows = [names.index(name) for name in self.design.names]
        jacobian[rows] = self.inner.params_jacobian() / np.array(self.design.factors)[:, None]
        return jacobian

    def refit(self, sample: Sample, loss: Loss) -> Self:
        return replace(self, inner=self.inner.refit(self._inner_sample(sample), loss))

    def linear_code(self) -> tuple[str, str] | None:
        return self.inner.linear_code() if self.is_plain_polynomial else None

    def _inner_sample(self, sample: Sample) -> Sample:
        return self.design.inner_sample(replace(sample, predictors=inputs_of(self.places, sample.predictors)))


def fit_linear(problem: Problem, sample: Sample, loss: Loss, places: Predictors) -> Solution | None:
    """Return the exact fit, or None where columns are dependent or undefined, which the general solver explains."""
    design = _design(problem)
    if design is None:
        return None
    rows = design.inner_sample(sample)
    if not all(np.vdot(column, column) < 1e300 for column in (rows.y, *rows.predictors.values())):
        return None
    # A fixed term far larger than y, such as c2·x² in Unix seconds, would round y away.
    if design.offset is not None and np.abs(rows.y).max() > 1e6 * np.abs(sample.y).max():
        return None
    try:
        if design.polynomial:
            solution = fit_polynomial(rows, len(design.names) - 1, loss)
        else:
            solution = fit_regression(rows, len(design.names) > len(design.columns), loss)
    except DependentColumns:
        return None
    curve = LinearFormula(problem, design, solution.curve, places)
    if curve.is_plain_polynomial:
        return replace(solution, curve=curve)
    if curve.origin:
        return None
    if not same_curve(curve.evaluate(places), problem.compiled.formula.evaluate({**curve.params, **places})):
        raise InputError(
            "The formula's terms cancel so far that no parameters can be written for this curve; "
            "count x from nearer the data, as in (x - 1750000000), or use a polynomial."
        )
    return replace(solution, curve=curve)


class _PowerTape(Tape):
    """A tape that keeps x^2 as a power, so that its degree can be read."""

    def simplified(self, op: str, *args: int) -> int:
        if op == "^" and self.constant(args[0]) is None:
            return self.put(op, *args)
        return super().simplified(op.removeprefix("chain") if op in ("chain*", "chain/") else op, *args)


def _design(problem: Problem) -> Design | None:
    tape, free = _PowerTape(), problem.compiled.free
    held = {name: tape.number(value) for name, value in problem.options.fixed.items()}
    steps = extract(tape.steps, tape.copy(with_linear_apart(problem.compiled.formula.steps), held))
    tape = _PowerTape(steps)
    columns = differentiate(tape, len(steps) - 1, free)
    offset = tape.copy(steps, dict.fromkeys(free, tape.number(0)))
    monomials = _monomials(tape.steps)
    rows = sorted(zip(free, columns, strict=True), key=lambda row: monomials[row[1]][2] != 0)
    factors, bases, degrees = zip(*(monomials[column] for _, column in rows), strict=True)
    if not all(0 < abs(factor) < np.inf for factor in factors) or degrees.count(0) in (2, len(free)):
        return None
    known = tuple(tape.steps), None if tape.constant(offset) == 0 else offset
    shared = set(bases) - {None}
    if sorted(degrees) == list(range(len(free))) and len(shared) == 1 and len(free) <= MAX_DEGREE + 1:
        order = np.argsort(degrees)
        names = tuple(rows[j][0] for j in order)
        return Design(*known, tuple(shared), names, tuple(factors[j] for j in order), True)
    constant = degrees[0] == 0
    scales = (factors[0] if constant else 1.0, *[1.0] * (len(free) - 1))
    names, positions = zip(*rows, strict=True)
    return Design(*known, positions[constant:], names, scales, False)


def _monomials(steps: list[Step]) -> list[tuple[float, int | None, float]]:
    """Return each step as factor·base^degree. At worst it is its own base."""
    found: list[tuple[float, int | None, float]] = []
    for position, (op, args, value) in enumerate(steps):
        monomial: tuple[float, int | None, float] = (value, None, 0) if op == "number" else (1.0, position, 1)
        if args:
            (factor, base, degree), (other, other_base, other_degree) = found[args[0]], found[args[-1]]
            if op == "neg":
                monomial = -factor, base, degree
            elif op == "*" and (base == other_base or None in (base, other_base)):
                monomial = factor * other, other_base if base is None else base, degree + other_degree
            elif op == "/" and other_base is None and other:
                monomial = factor / other, base, degree
            elif op == "^" and other_base is None and other in range(MAX_DEGREE + 1) and abs(factor) == 1:
                monomial = factor**other, base if other else None, degree * other
        found.append(monomial)
    return found
