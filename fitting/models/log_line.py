"""Exponential and power laws as straight lines: ln y = ln a + b·x, and ln y = ln a + b·ln x.

This minimises the error of ln y, so it is a different curve from the direct fit.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.curve import Curve, Solution
from leastwise.fitting.equation import ALL_DIGITS, fewest_digits, number, round_centre, rounded, same_curve, shifted
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.noise import logarithm
from leastwise.fitting.models.base import Model
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import Array, Predictors, Sample, x_of
from leastwise.fitting.solvers.linear.polynomial import Polynomial, fit_polynomial
from leastwise.lazy import lazy

LAWS = {"exponential": "a*exp(b*x)", "power": "a*x^b"}
LARGEST_LOG = 690
"""exp of more than this, or of less than its negative, is at the edge of what a float can hold."""
NOTE = "This is a fit of ln y, which weighs relative errors, so it differs from a direct fit of y."


@dataclass(frozen=True, eq=False)
class Linearized(Curve):
    """A law fitted as a line in ln y. It has that line's coordinates, but the values and derivatives of y."""

    law: str
    line: Polynomial

    linear = True
    exponentiated = ("a",)

    @property
    def coordinates(self) -> Array:
        return self.line.coordinates

    @lazy
    def origin(self) -> float:
        if self.law == "power":
            return 0.0
        low, high = float(self.line.x.min()), float(self.line.x.max())
        log_a, b = self.line.powers()
        return 0.0 if max(abs(log_a), abs(b * low), abs(b * high)) < LARGEST_LOG else round_centre(low, high)

    @property
    def params(self) -> dict[str, float]:
        log_a, b = self.line.powers(self.origin)
        with np.errstate(over="ignore"):
            return {"a": float(np.exp(log_a)), "b": b}

    @property
    def formula(self) -> str:
        return LAWS[self.law]

    def equation(self, digits: int | None = None) -> str:
        a, b = self.params.values()
        if digits is None:
            grid = np.linspace(self.line.x.min(), self.line.x.max(), 50)
            drawn, offsets = np.exp(self.line.evaluate({"x": grid})), grid - self.origin
            digits = fewest_digits(lambda d: same_curve(drawn, rounded(a, d) * np.exp(rounded(b, d) * offsets)))
        factor, rate = (number(value, digits or ALL_DIGITS) for value in (a, b))
        if self.law == "exponential":
            return f"{factor}*exp({rate}*{shifted(self.origin)})"
        return f"{factor}*x^({rate})" if b < 0 else f"{factor}*x^{rate}"

    def at(self, coordinates: Array) -> Self:
        return self._with(self.line.at(coordinates))

    def evaluate(self, predictors: Predictors) -> Array:
        with np.errstate(all="ignore"):
            return np.exp(self.line.evaluate(self._abscissa(predictors)))

    def jacobian(self, predictors: Predictors) -> Array:
        with np.errstate(all="ignore"):
            return self.line.jacobian(self._abscissa(predictors)) * self.evaluate(predictors)[:, None]

    def params_jacobian(self) -> Array:
        return self.line.basis.power_matrix(self.origin) * [[self.params["a"]], [1.0]]

    def refit(self, sample: Sample, loss: Loss) -> Self:
        return self._with(self.line.refit(_against_abscissa(sample, self.law), loss))

    def linear_code(self) -> tuple[str, str]:
        against = "np.log(x)" if self.law == "power" else f"x - {self.origin!r}"
        return f"# A straight line in ln y.\nu = {against}\ndesign = np.c_[np.ones(len(u)), u - u.mean()]\n", (
            "print({'ln a': float(p[0] - p[1] * u.mean()), 'b': float(p[1])})\n\n\n"
            f"def f(x):\n    return np.exp(p[0] + p[1] * ({against} - u.mean()))\n\n"
        )

    def _with(self, line: Polynomial) -> Self:
        other = replace(self, line=line)
        # Parameters of resampled fits can be compared only if they count x from the same place.
        other.__dict__["origin"] = self.origin
        return other

    def _abscissa(self, predictors: Predictors) -> Predictors:
        return {"x": np.log(x_of(predictors))} if self.law == "power" else predictors


class LogLine(Model):
    """One of the `LAWS` as a model of ln y. No text names it; other models give it as their `linearized`."""

    direct = True

    def expression(self, predictors: Sequence[str]) -> str:
        return LAWS[self.name]

    def solve(self, sample: Sample, loss: Loss, options: ParameterOptions) -> Solution:
        solution = fit_polynomial(_against_abscissa(self._renamed(sample), self.name), 1, loss)
        assert isinstance(solution.curve, Polynomial)
        curve = Linearized(self.name, solution.curve)
        if not math.exp(-LARGEST_LOG) < curve.params["a"] < math.inf:
            raise InputError("This law's factor a is too large or small to hold; rescale x so that it is near 1.")
        return replace(solution, curve=curve, notes=(NOTE, *solution.notes), rss=None)


def log_line(formula: str) -> LogLine | None:
    """Return the model of ln y for a formula that is one of the laws."""
    plain = "".join(formula.split()).replace("**", "^").removeprefix("y=")
    return next((LogLine(name, name) for name, law in LAWS.items() if law == plain), None)


def _against_abscissa(sample: Sample, law: str) -> Sample:
    remedy = "leave those rows out or choose another model"
    return replace(sample, predictors={"x": logarithm(sample.x, "x", sample, remedy)}) if law == "power" else sample
