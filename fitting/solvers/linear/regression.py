"""Multiple regression: a sum of predictor columns, with or without a constant."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from leastwise.errors import InputError, count, join
from leastwise.fitting.curve import Solution
from leastwise.fitting.equation import ALL_DIGITS, fewest_digits, rounded, same_curve, signed_sum
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.sample import Array, Predictors, Sample
from leastwise.fitting.solvers.linear.solve import LinearCurve, solve_linear
from leastwise.fitting.solvers.linear.squares import DependentColumns


def regression_formula(names: list[str], intercept: bool) -> str:
    factors = [""] * intercept + [f"*{variable}" for variable in written_names(names)]
    return " + ".join(f"c{j}{factor}" for j, factor in enumerate(factors))


def written_names(names: list[str]) -> list[str]:
    """Return the columns as a formula writes them. A bare `x` would be the first, whichever is named so."""
    from leastwise.fitting.formula.tokens import quote  # A polynomial need not wait for the formula language.

    return ["`x`" if name == "x" and place else quote(name) for place, name in enumerate(names)]


@dataclass(frozen=True, eq=False)
class Regression(LinearCurve):
    data: Predictors
    centres: Array | None
    """With a constant, each column is measured from one of its own values, so that offsets cost no digits."""
    coefficients: Array

    @property
    def params(self) -> dict[str, float]:
        values = self.params_jacobian() @ self.coefficients
        return {f"c{j}": value for j, value in enumerate(values.tolist())}

    @property
    def formula(self) -> str:
        return regression_formula(list(self.data), self.centres is not None)

    def equation(self, digits: int | None = None) -> str:
        values = list(self.params.values())
        factors = [""] * (self.centres is not None) + written_names(list(self.data))
        if digits is None:
            some = {name: column[:: len(column) // 1000 + 1] for name, column in self.data.items()}
            plain = self if self.centres is None else replace(self, centres=np.zeros_like(self.centres))
            drawn, design = self.evaluate(some), plain.jacobian(some)
            digits = fewest_digits(lambda d: same_curve(drawn, design @ [rounded(v, d) for v in values]))
        return signed_sum(zip(values, factors, strict=True), digits or ALL_DIGITS)

    def at(self, coordinates: Array) -> Self:
        return replace(self, coefficients=np.asarray(coordinates, dtype=float))

    def evaluate(self, predictors: Predictors) -> Array:
        return self.jacobian(predictors) @ self.coefficients

    def jacobian(self, predictors: Predictors) -> Array:
        columns = [predictors[name] for name in self.data]
        if self.centres is None:
            return np.array(columns).T
        stacked = np.array([np.ones(len(columns[0])), *columns])
        stacked[1:] -= self.centres[:, None]
        return stacked.T

    def params_jacobian(self) -> Array:
        jacobian = np.eye(len(self.coefficients))
        if self.centres is not None:
            jacobian[0, 1:] = -self.centres
        return jacobian


def fit_regression(sample: Sample, intercept: bool, loss: Loss) -> Solution:
    names = list(sample.predictors)
    size = len(names) + intercept
    if len(sample.y) < size:
        raise InputError(
            f"{count(len(sample.y), 'row')} cannot determine {size} parameters; add rows or drop predictors."
        )
    centres = np.array([_centre(column) for column in sample.predictors.values()]) if intercept else None
    curve = Regression(sample.predictors, centres, np.zeros(size))
    try:
        solved = solve_linear(curve.jacobian(sample.predictors), sample.y, sample.sigma, loss)
    except DependentColumns as error:
        involved = [names[j - intercept] for j in error.columns if j >= intercept]
        if len(involved) > 1:
            message = f"{join(involved)} cannot be told apart, as one follows from the rest; leave one out."
        else:
            message = f"{join(involved)} {'does not vary' if intercept else 'is 0 in every row'}; leave it out."
        raise DependentColumns(error.columns, message) from None
    return solved.as_solution(curve.at(solved.coefficients))


def _centre(column: Array) -> float:
    """Return a value that can be taken from the whole column exactly, as any within a factor of two can; or 0."""
    low, high = sorted([float(column.min()), float(column.max())], key=abs)
    return low if low * high > 0 and abs(high) <= 2 * abs(low) else 0.0
