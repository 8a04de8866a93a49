"""Polynomials of degree 0 to 30: fitted in Newton's form, reported in powers of the user's own x."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from leastwise.errors import InputError, count
from leastwise.fitting.curve import Curve, Solution
from leastwise.fitting.lazy import lazy
from leastwise.fitting.linear.compensated import RESOLUTION, is_worthwhile, refine
from leastwise.fitting.linear.factorisation import factorise
from leastwise.fitting.linear.forms import polynomial_equation, round_centre
from leastwise.fitting.linear.newton import NewtonBasis
from leastwise.fitting.linear.solve import relative_weights, solve_linear, solve_other_norm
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

    def residuals(self, sample: Sample) -> Array:
        return self.basis.evaluate(self.coefficients, sample.x, sample.y)

    def jacobian(self, predictors: Predictors) -> Array:
        return self.basis.columns(next(iter(predictors.values()))).T

    def params_jacobian(self) -> Array:
        units = np.eye(len(self.coefficients)).tolist()
        return np.array([self.basis.powers([unit], self.origin) for unit in units]).T

    def refit(self, sample: Sample, objective: Objective) -> Self:
        design = self.jacobian(sample.predictors)
        return self.at(
            solve_linear(design, sample.y, sample.sigma, objective, every_digit=False).coefficients
        )

    def powers(self, origin: float = 0.0, unit: float = 1.0) -> list[float]:
        """Coefficients of the powers of (x - origin) / unit; NaN where no float can hold one."""
        values = self.coefficients.tolist()
        if self.tail is None:
            return self.basis.powers([values], origin, unit)
        powers = self.basis.powers([values, self.tail.tolist()], origin, unit)
        # What is left of a term that exact data do not have is 0, not 1e-31.
        dust = RESOLUTION * max(map(abs, values))
        bounds = self.basis.sensitivities(origin, unit)
        return [
            0.0 if abs(v) < dust * bound < math.inf else v for v, bound in zip(powers, bounds, strict=True)
        ]

    @lazy
    def _powers(self) -> tuple[float, list[float]]:
        powers = self.powers()
        if math.isnan(sum(powers)):
            centre = round_centre(self.x.min(), self.x.max())
            return centre, self.powers(centre)
        return 0.0, powers


def fit_polynomial(sample: Sample, degree: int, objective: Objective) -> Solution:
    """The best polynomial in the sample's first predictor."""
    x, y, weights = sample.x, sample.y, relative_weights(sample.sigma)
    with np.errstate(all="ignore"):
        factors = factorise(x, y, weights, degree, keep=objective.norm != 2)
        basis, squares = factors.basis, factors.squares
        if len(basis.nodes) < degree:
            raise InputError(_too_few(len(np.unique(x)), degree))
        if objective.norm != 2:
            solved = solve_other_norm(factors.table, squares, objective)
            solved.coefficients[0] += factors.level
            if objective.norm > 2 and not solved.unique and _is_haar(x[list(solved.pinned)]):
                solved = replace(solved, unique=True)
            return solved.as_solution(Polynomial(basis, solved.coefficients, x))
        coefficients, tail = squares.coefficients, None
        coefficients[0] += factors.level
        if is_worthwhile(squares, len(y)):
            coefficients, tail = refine(*basis.exact_columns(x), y, weights, squares)
    return Solution(Polynomial(basis, coefficients, x, tail))


def _is_haar(pinned: Array) -> bool:
    """Haar's theorem: a minimax polynomial is unique unless two points at the same x hold it."""
    return len(set(pinned.tolist())) == len(pinned)


def _too_few(distinct: int, degree: int) -> str:
    if distinct > degree:
        return f"The x values or weights are too uneven to determine degree {degree}; choose a lower one."
    model = "a line" if degree == 1 else f"a polynomial of degree {degree}"
    return (
        f"There {'is' if distinct == 1 else 'are'} only {count(distinct, 'distinct x value')}, and {model} "
        f"needs {degree + 1}; use more points or a lower degree."
    )
