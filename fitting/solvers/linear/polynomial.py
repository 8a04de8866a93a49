"""Polynomials of degree 0 to 30: fitted in Newton's form, reported in powers of the user's own x."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from leastwise.errors import InputError, count
from leastwise.fitting.curve import Solution
from leastwise.fitting.equation import round_centre
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.noise import relative_weights
from leastwise.fitting.sample import Array, Predictors, Sample
from leastwise.fitting.solvers.linear.blocks import SHORT
from leastwise.fitting.solvers.linear.compensated import RESOLUTION, is_worthwhile, refine
from leastwise.fitting.solvers.linear.factorisation import Factorisation, factorise
from leastwise.fitting.solvers.linear.forms import polynomial_equation
from leastwise.fitting.solvers.linear.newton import NewtonBasis
from leastwise.fitting.solvers.linear.problem import LinearSolution
from leastwise.fitting.solvers.linear.repeats import merge_repeats
from leastwise.fitting.solvers.linear.solve import LinearCurve, solve_by_loss
from leastwise.lazy import lazy

MAX_DEGREE = 30


def power_formula(degree: int) -> str:
    return " + ".join(["c0", "c1*x", *(f"c{j}*x^{j}" for j in range(2, degree + 1))][: degree + 1])


@dataclass(frozen=True, eq=False)
class Polynomial(LinearCurve):
    basis: NewtonBasis
    coefficients: Array
    x: Array
    """Where the data are, and so where the equation has to reproduce the curve."""
    tail: Array | None = None
    """What the coefficients lost by being rounded to floats."""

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
        return polynomial_equation(self.basis, self.coefficients, self.x, self.powers, digits)

    def at(self, coordinates: Array) -> Self:
        return replace(self, coefficients=np.asarray(coordinates, dtype=float), tail=None)

    def evaluate(self, predictors: Predictors) -> Array:
        return self.basis.evaluate(self.coefficients, next(iter(predictors.values())))

    def residuals(self, sample: Sample) -> Array:
        return self.basis.evaluate(self.coefficients, sample.x, sample.y)

    def jacobian(self, predictors: Predictors) -> Array:
        return self.basis.columns(next(iter(predictors.values()))).T

    def params_jacobian(self) -> Array:
        return self.basis.power_matrix(self.origin)

    def linear_code(self) -> tuple[str, str]:
        low, high = float(self.x.min()), float(self.x.max())
        design = (
            "# Powers of x lose digits, and Chebyshev polynomials on [-1, 1] do not.\n"
            f"domain = {[low, high if high > low else low + 1]}\n"
            f"degree = {len(self.basis.nodes)}\n"
            "across = (x - domain[0]) / np.ptp(domain) * 2 - 1\n"
            "design = np.polynomial.chebyshev.chebvander(across, degree)\n"
        )
        return design, (
            "f = np.polynomial.Chebyshev(p, domain)\n"
            "print('coefficients, lowest power first:', f.convert(kind=np.polynomial.Polynomial).coef.tolist())"
        )

    def powers(self, origin: float = 0.0, unit: float = 1.0) -> list[float]:
        """Return coefficients of the powers of (x - origin) / unit; NaN where no float can hold one."""
        values = self.coefficients.tolist()
        if self.tail is None:
            return self.basis.powers(values, origin, unit)
        powers = self.basis.exact_powers([values, self.tail.tolist()], origin, unit)
        dust = self.basis.power_errors(RESOLUTION * max(map(abs, values)), origin, unit)
        return [0.0 if abs(v) < error < math.inf else v for v, error in zip(powers, dust, strict=True)]

    @lazy
    def _powers(self) -> tuple[float, list[float]]:
        powers = self.powers()
        if math.isnan(sum(powers)):
            centre = round_centre(self.x.min(), self.x.max())
            if not math.isnan(sum(shifted := self.powers(centre))):
                return centre, shifted
        return 0.0, powers


def fit_polynomial(sample: Sample, degree: int, loss: Loss) -> Solution:
    """Return the best polynomial in the sample's first predictor."""
    x, y, weights = sample.x, sample.y, relative_weights(sample.sigma)
    with np.errstate(all="ignore"):
        if not loss.quadratic:
            basis, solved = _by_loss(x, y, weights, degree, loss)
            return solved.as_solution(Polynomial(basis, solved.coefficients, x))
        factors = _factorise(x, y, weights, degree, keep=False)
        coefficients, tail = factors.squares.coefficients, None
        coefficients[0] += factors.level
        if is_worthwhile(factors.squares, len(y)):
            coefficients, tail = refine(*factors.basis.exact_columns(x), y, weights, factors.squares)
    rss = factors.squares.rss if weights is None and tail is None else None
    return Solution(Polynomial(factors.basis, coefficients, x, tail), rss=rss)


def _by_loss(x: Array, y: Array, weights: Array | None, degree: int, loss: Loss) -> tuple[NewtonBasis, LinearSolution]:
    worth_merging = len(x) > SHORT and loss.homogeneous and loss.growth < 2
    merged = merge_repeats(x, y, weights, loss.growth) if worth_merging else None
    if merged:
        rows, weights = merged
        x, y = x[rows], y[rows]
    factors = _factorise(x, y, weights, degree, keep=True)
    solved = solve_by_loss(factors.table, factors.squares, loss)
    solved.coefficients[0] += factors.level
    if merged and solved.pinned:
        solved = replace(solved, pinned=tuple(sorted(rows[list(solved.pinned)].tolist())))
    # By Haar's theorem, a minimax polynomial is unique if no two points that hold it share an x.
    if loss.growth > 2 and not solved.unique and len(np.unique(x[list(solved.pinned)])) == len(solved.pinned):
        solved = replace(solved, unique=True)
    return factors.basis, solved


def _factorise(x: Array, y: Array, weights: Array | None, degree: int, *, keep: bool) -> Factorisation:
    factors = factorise(x, y, weights, degree, keep=keep)
    if len(factors.basis.nodes) < degree:
        raise InputError(_too_few(len(np.unique(x)), degree))
    return factors


def _too_few(distinct: int, degree: int) -> str:
    if distinct > degree:
        return f"The x values or weights are too uneven to determine degree {degree}; choose a lower one."
    model = "a line" if degree == 1 else f"a polynomial of degree {degree}"
    return (
        f"There {'is' if distinct == 1 else 'are'} only {count(distinct, 'distinct x value')}; {model} "
        f"needs {degree + 1}, so use more points or a lower degree."
    )
