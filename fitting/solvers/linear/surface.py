"""Polynomials in two predictors: fitted as products of Chebyshev polynomials, and reported in powers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial, chebyshev, polynomial

from leastwise.errors import InputError, count, join
from leastwise.fitting.curve import Solution
from leastwise.fitting.equation import ALL_DIGITS, fewest_digits, round_centre, rounded, same_curve, shifted, signed_sum
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.sample import Array, Predictors, Sample
from leastwise.fitting.solvers.linear.blocks import blocks, thin
from leastwise.fitting.solvers.linear.regression import written_names
from leastwise.fitting.solvers.linear.solve import LinearCurve, solve_linear
from leastwise.fitting.solvers.linear.squares import DependentColumns
from leastwise.lazy import lazy

MAX_SURFACE_DEGREE = 9
"""It has 55 terms, and the next would have more than a formula may."""
_PLAIN_DIGITS = 7
"""An equation that would need more digits counts each predictor from the middle of its range."""
_CODE = """\
# Powers lose digits, and products of Chebyshev polynomials on [-1, 1] do not.
ranges, degree = {ranges}, {degree}
terms = [(total - j, j) for total in range(degree + 1) for j in range(total + 1)]


def basis(*predictors):
    across = [(x - low) / (high - low) * 2 - 1 for x, (low, high) in zip(predictors, ranges)]
    one, two = (np.polynomial.chebyshev.chebvander(each, degree) for each in across)
    return np.stack([one[..., i] * two[..., j] for i, j in terms], axis=-1)


design = basis(x1, x2)
"""


def exponents(degree: int) -> list[tuple[int, int]]:
    """Return the powers of the two predictors in each term: 1, a, b, a², ab, b², …"""
    return [(total - second, second) for total in range(degree + 1) for second in range(total + 1)]


def _factors(variables: Sequence[str], degree: int) -> list[str]:
    return [
        "*".join(name + f"^{power}" * (power > 1) for name, power in zip(variables, powers, strict=True) if power)
        for powers in exponents(degree)
    ]


def surface_formula(names: list[str], degree: int) -> str:
    return " + ".join(f"c{j}*{factor}".rstrip("*") for j, factor in enumerate(_factors(written_names(names), degree)))


@dataclass(frozen=True, eq=False)
class Surface(LinearCurve):
    places: Predictors
    """Some of the rows, at which the equation has to reproduce the surface."""
    ranges: tuple[tuple[float, float], ...]
    degree: int
    coefficients: Array

    @property
    def params(self) -> dict[str, float]:
        return {f"c{j}": value for j, value in enumerate((self._plain @ self.coefficients).tolist())}

    @property
    def formula(self) -> str:
        return surface_formula(list(self.places), self.degree)

    def equation(self, digits: int | None = None) -> str:
        origins = [0.0, 0.0]
        if (needed := self._digits(origins, _PLAIN_DIGITS)) is None:
            origins = [round_centre(*ends) for ends in self.ranges]
            needed = self._digits(origins, ALL_DIGITS)
        variables = list(map(shifted, origins, written_names(list(self.places))))
        terms = zip(self._to_powers(origins) @ self.coefficients, _factors(variables, self.degree), strict=True)
        return signed_sum(terms, digits or needed or ALL_DIGITS)

    def at(self, coordinates: Array) -> Self:
        return replace(self, coefficients=np.asarray(coordinates, dtype=float))

    def evaluate(self, predictors: Predictors) -> Array:
        one, two = self._across(predictors)
        return np.concatenate([self.coefficients @ self._columns(one[rows], two[rows]) for rows in blocks(len(one))])

    def jacobian(self, predictors: Predictors) -> Array:
        return self._columns(*self._across(predictors)).T

    def params_jacobian(self) -> Array:
        return self._plain.copy()

    def linear_code(self) -> tuple[str, str]:
        design = _CODE.format(ranges=list(self.ranges), degree=self.degree)
        return design, "f = lambda x1, x2: basis(x1, x2) @ p\nprint('Chebyshev coefficients:', p.tolist())"

    def _across(self, predictors: Predictors) -> list[Array]:
        ranges = zip(self.places, self.ranges, strict=True)
        return [(predictors[name] - low) / (high - low) * 2 - 1 for name, (low, high) in ranges]

    def _columns(self, *across: Array) -> Array:
        one, two = (chebyshev.chebvander(each, self.degree).T for each in across)
        columns = np.empty((len(self.coefficients), one.shape[1]))
        for column, (first, second) in zip(columns, exponents(self.degree), strict=True):
            np.multiply(one[first], two[second], out=column)
        return columns

    @lazy
    def _plain(self) -> Array:
        return self._to_powers([0.0, 0.0])

    @np.errstate(all="ignore")
    def _to_powers(self, origins: Sequence[float]) -> Array:
        """Return the matrix that gives the coefficients of the powers, with the predictors counted from the origins."""
        matrix = np.ones((len(self.coefficients),) * 2)
        for ends, origin, powers in zip(self.ranges, origins, np.transpose(exponents(self.degree)), strict=True):
            own = np.zeros((self.degree + 1,) * 2)
            for order in range(self.degree + 1):
                column = Chebyshev.basis(order, np.subtract(ends, origin)).convert(kind=Polynomial).coef
                own[: len(column), order] = column
            matrix *= own[powers[:, None], powers]
        return matrix

    def _digits(self, origins: Sequence[float], most: int) -> int | None:
        """Return the digits that the equation needs with these origins, if no more than so many will do."""
        places = zip(self.places.values(), origins, strict=True)
        with np.errstate(all="ignore"):
            one, two = (polynomial.polyvander(column - origin, self.degree) for column, origin in places)
            design = np.transpose([one[:, first] * two[:, second] for first, second in exponents(self.degree)])
            drawn, values = self.evaluate(self.places), self._to_powers(origins) @ self.coefficients
        return fewest_digits(lambda digits: same_curve(drawn, design @ [rounded(v, digits) for v in values]), most)


def fit_surface(sample: Sample, degree: int, loss: Loss) -> Solution:
    """Return the best polynomial of this total degree in the sample's two predictors."""
    size = len(exponents(degree))
    if len(sample.y) < size:
        raise InputError(
            f"A surface of degree {degree} has {size} parameters, which {count(len(sample.y), 'row')} cannot "
            "determine; add rows or choose a lower degree."
        )
    ends = [(float(column.min()), float(column.max())) for column in sample.predictors.values()]
    ranges = tuple((low, high if high > low else low + abs(low) + 1) for low, high in ends)
    places = {name: thin(column, 500) for name, column in sample.predictors.items()}
    curve = Surface(places, ranges, degree, np.zeros(size))
    try:
        solved = solve_linear(curve.jacobian(sample.predictors), sample.y, sample.sigma, loss)
    except DependentColumns as error:
        raise DependentColumns(error.columns, _too_alike(sample.predictors, degree)) from None
    return solved.as_solution(curve.at(solved.coefficients))


def _too_alike(predictors: Predictors, degree: int) -> str:
    for name, column in predictors.items():
        if (distinct := len(np.unique(column))) <= degree:
            return (
                f"{name} has only {count(distinct, 'distinct value')}; a surface of degree {degree} needs "
                f"{degree + 1}, so choose a lower degree."
            )
    return (
        f"The points lie along too few lines or curves in {join(list(predictors))} to determine a surface of degree "
        f"{degree}; choose a lower degree, or one predictor."
    )
