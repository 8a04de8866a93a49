"""Polynomials of degree 0 to 30: fitted in Newton's form, reported in powers of the user's own x."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from leastwise.errors import InputError, count
from leastwise.fitting.curve import Curve, Solution
from leastwise.fitting.lazy import lazy
from leastwise.fitting.linear.forms import polynomial_equation, round_centre
from leastwise.fitting.linear.newton import NewtonBasis, leja_basis
from leastwise.fitting.linear.solve import solve_linear
from leastwise.fitting.sample import Array, Objective, Predictors, Sample

MAX_DEGREE = 30


def power_formula(degree: int) -> str:
    return " + ".join(["c0", "c1*x", *(f"c{j}*x^{j}" for j in range(2, degree + 1))][: degree + 1])


@dataclass(frozen=True, eq=False)
class Polynomial(Curve):
    basis: NewtonBasis
    coefficients: Array
    x: Array
    """Where the data are, and so where the equation has to reproduce the curve."""
    tail: Array | None = None
    """What the coefficients lost by being rounded to floats."""

    linear = True

    @property
    def coordinates(self) -> Array:
        return self.coefficients

    @property
    def origin(self) -> float:  # type: ignore[override]
        return self._powers[0]

    @property
    def params(self) -> dict[str, float]:
        return {f"c{j}": value for j, value in enumerate(self._powers[1])}

    @property
    def formula(self) -> str:
        return power_formula(len(self.basis.nodes))

    def equation(self, digits: int | None = None) -> str:
        return polynomial_equation(self, digits)

    def at(self, coordinates: Array) -> Self:
        return replace(self, coefficients=np.asarray(coordinates, dtype=float), tail=None)

    def evaluate(self, predictors: Predictors) -> Array:
        return self.basis.evaluate(self.coefficients, next(iter(predictors.values())))

    def jacobian(self, predictors: Predictors) -> Array:
        return self.basis.columns(next(iter(predictors.values()))).T

    def params_jacobian(self) -> Array:
        units = np.eye(len(self.coefficients)).tolist()
        return np.array([self.basis.powers([unit], self.origin) for unit in units]).T

    def refit(self, sample: Sample, objective: Objective) -> Self:
        return self.at(
            solve_linear(self.basis.columns(sample.x).T, sample.y, sample.sigma, objective).coefficients
        )

    def powers(self, origin: float = 0.0, unit: float = 1.0) -> list[float]:
        """Coefficients of the powers of (x - origin) / unit; NaN where no float can hold one."""
        parts = [self.coefficients.tolist(), *([] if self.tail is None else [self.tail.tolist()])]
        return self.basis.powers(parts, origin, unit)

    @lazy
    def _powers(self) -> tuple[float, list[float]]:
        powers = self.powers()
        if math.isnan(sum(powers)):
            centre = round_centre(self.x.min(), self.x.max())
            return centre, self.powers(centre)
        return 0.0, powers


def fit_polynomial(sample: Sample, degree: int, objective: Objective) -> Solution:
    basis, columns = leja_basis(sample.x, degree)
    if len(basis.nodes) < degree:
        raise InputError(f"There is only {count(len(basis.nodes) + 1, 'distinct x value')}; a line needs 2.")
    solved = solve_linear(columns.T, sample.y, sample.sigma, objective)
    return solved.as_solution(Polynomial(basis, solved.coefficients, sample.x))
