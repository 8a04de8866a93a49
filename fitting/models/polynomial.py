"""Polynomials, and sums of the predictors, which the exact linear solvers fit."""

import re
from collections.abc import Iterator, Mapping, Sequence

from leastwise.errors import InputError
from leastwise.fitting.curve import Solution
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.models.base import Model, letters, register
from leastwise.fitting.models.usual import UsualQuantity
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import Sample
from leastwise.fitting.setting import Setting
from leastwise.fitting.solvers.linear.polynomial import MAX_DEGREE, fit_polynomial, power_formula
from leastwise.fitting.solvers.linear.regression import fit_regression, regression_formula
from leastwise.fitting.solvers.linear.surface import MAX_SURFACE_DEGREE, exponents, fit_surface, surface_formula
from leastwise.fitting.units import raised

_TITLES = dict(enumerate(["Constant", "Line", "Parabola", "Cubic"]))
_WORDS = {"linear": 1, "quadratic": 2, "cubic": 3, "quartic": 4}
# A surface of degree 2 is level at one place. Its curvatures tell whether that is a maximum, a minimum or a saddle.
_BENDS = "(4*c3*c5 - c4^2)"
_LEVEL_PLACE = f"(c2*c4 - 2*c1*c5)/{_BENDS}", f"(c1*c4 - 2*c2*c3)/{_BENDS}"
_LEVEL_HEIGHT = f"c0 + (c1*c2*c4 - c1^2*c5 - c2^2*c3)/{_BENDS}"
_KEEPS_DIGITS = f"1e10*abs({_LEVEL_HEIGHT}) - abs(c0)"
"""It is below 0 where the predictors are so far from 0 that the terms of the height cancel to fewer than 5 digits."""
_LEVEL_KINDS = [
    ("max", "maximum", (_BENDS, "-c3")),
    ("min", "minimum", (_BENDS, "c3")),
    ("saddle", "saddle", (f"-{_BENDS}",)),
]


def _term(names: Sequence[str], powers: Sequence[int]) -> str:
    """Return a product of powers, such as `x²` or `a·b`."""
    factors = zip(names, powers, strict=True)
    return "·".join(name + raised(power) * (power > 1) for name, power in factors if power)


class _Linear(Model):
    """A model with the coefficients c0, c1, … It is fitted as a formula only if some are fixed or bounded."""

    direct = True

    def variables(self, predictors: Sequence[str]) -> tuple[str, ...]:
        if taken := [name for name in predictors if re.fullmatch(r"c\d+", name)]:
            raise InputError(f"The column {taken[0]} is named like a parameter; rename it to fix or bound any.")
        return tuple(predictors)

    def quantities(self, predictors: Sequence[str]) -> Sequence[UsualQuantity]:
        return ()


@register
class PolynomialModel(_Linear):
    """`poly0` to `poly30`. With two predictors they are surfaces. With more, `poly1` has a multiple of each."""

    setting, place = Setting("degree", "Degree", 1, 0, MAX_DEGREE, 1), 1
    entry = "polynomial", "Polynomial"

    @classmethod
    def of(cls, degree: int) -> Model:
        return cls(f"poly{degree}", _TITLES.get(degree, f"Degree {degree}"))

    @classmethod
    def offered(cls) -> Sequence[Model]:
        return [cls.of(1)]

    @classmethod
    def candidates(cls) -> Sequence[Model]:
        return [cls.of(degree) for degree in range(5)]

    @classmethod
    def read(cls, text: str) -> Model | None:
        match = re.fullmatch(r"\s*poly ?(-?\d{1,9})\s*", text, re.IGNORECASE)
        degree = int(match[1]) if match else _WORDS.get(letters(text))
        return None if degree is None else cls.of(degree)

    @property
    def tuning(self) -> int:
        return int(self.name.removeprefix("poly"))

    def tuned(self, value: float) -> Model:
        return self.of(int(value))

    def title_with(self, predictors: int) -> str:
        if predictors == 1 or self.tuning == 0:
            return self.title
        return "Linear model" if self.tuning == 1 else f"Surface of degree {self.tuning}"

    def described(self, predictors: Sequence[str]) -> str:
        if len(predictors) > 1:
            return "a linear model" if self.tuning == 1 else f"a polynomial surface of degree {self.tuning}"
        return {0: "a constant", 1: "a straight line"}.get(self.tuning, f"a polynomial of degree {self.tuning}")

    def expression(self, predictors: Sequence[str]) -> str:
        if len(predictors) == 2 and 0 <= self.tuning <= MAX_SURFACE_DEGREE:
            return surface_formula(list(predictors), self.tuning)
        if len(predictors) > 1:
            return regression_formula(list(predictors), intercept=True)
        return power_formula(self.tuning) if 0 <= self.tuning <= MAX_DEGREE else self.name

    def parameters(self, predictors: Sequence[str]) -> Sequence[str]:
        degree = self._degree(len(predictors))
        return [f"c{j}" for j in range(len(exponents(degree)) if len(predictors) == 2 else degree + len(predictors))]

    def meanings_for(self, predictors: Sequence[str]) -> Mapping[str, str]:
        if self.tuning == 1:
            meanings = ["slope"] if len(predictors) == 1 else [f"slope along {name}" for name in predictors]
        else:
            names = predictors if len(predictors) == 2 else ["x"]
            powers = exponents(self.tuning) if len(names) == 2 else [(j,) for j in range(self.tuning + 1)]
            meanings = [f"coefficient of {_term(names, each)}" for each in powers[1:]]
        return {f"c{j}": meaning for j, meaning in enumerate(["intercept" if meanings else "level", *meanings])}

    def quantities(self, predictors: Sequence[str]) -> Sequence[UsualQuantity]:
        if len(predictors) != 2 or self.tuning != 2:
            return ()
        parts = list(zip(("x1", "x2", "y"), (*predictors, "y"), (*_LEVEL_PLACE, _LEVEL_HEIGHT), strict=True))
        return [
            UsualQuantity(
                f"{name}_{ending}", f"{title} at the {kind}", expression, needs=needs + (_KEEPS_DIGITS,) * (name == "y")
            )
            for ending, kind, needs in _LEVEL_KINDS
            for name, title, expression in parts
        ]

    def solve(self, sample: Sample, loss: Loss, options: ParameterOptions) -> Solution:
        degree = self._degree(len(sample.predictors))
        if options.constrained:
            return super().solve(sample, loss, options)
        if len(sample.predictors) == 2 and degree != 1:
            return fit_surface(sample, degree, loss)
        return (
            fit_regression(sample, True, loss) if len(sample.predictors) > 1 else fit_polynomial(sample, degree, loss)
        )

    def wider(self) -> Iterator[tuple[str, Model]]:
        for degree in range(self.tuning + 1, self.tuning + 4):
            yield f"a polynomial of degree {degree}", self.of(degree)

    @property
    def bends(self) -> bool:
        return self.tuning > 1

    def _degree(self, predictors: int) -> int:
        """Return the degree, or refuse it for so many predictors."""
        if not 0 <= (degree := self.tuning) <= MAX_DEGREE:
            raise InputError(f"A polynomial's degree must be from 0 to {MAX_DEGREE}, not {degree}.")
        if predictors == 2 and degree > MAX_SURFACE_DEGREE:
            raise InputError(f"With two predictors the degree must be from 0 to {MAX_SURFACE_DEGREE}, not {degree}.")
        if predictors > 2 and degree != 1:
            raise InputError(f"Degree {degree} takes one or two predictors; with more, use degree 1 or type a formula.")
        return degree


@register
class DesignModel(_Linear):
    """`design`: a multiple of each predictor and no constant, for an x that is a design matrix."""

    @classmethod
    def read(cls, text: str) -> Model | None:
        return cls("design", "design") if letters(text) == "design" else None

    def described(self, predictors: Sequence[str]) -> str:
        return "a linear model with no constant"

    def expression(self, predictors: Sequence[str]) -> str:
        return regression_formula(list(predictors), intercept=False)

    def parameters(self, predictors: Sequence[str]) -> Sequence[str]:
        return [f"c{j}" for j in range(len(predictors))]

    def solve(self, sample: Sample, loss: Loss, options: ParameterOptions) -> Solution:
        return super().solve(sample, loss, options) if options.constrained else fit_regression(sample, False, loss)
