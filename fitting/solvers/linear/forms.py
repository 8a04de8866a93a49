"""Writing a polynomial so that the text reproduces the curve.

Powers of x are the most familiar form, and the first to cancel. Powers of a shifted x hold out longer, and
Newton's nested form always works. The first form that needs a readable number of digits is shown.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from leastwise.fitting.equation import (
    ALL_DIGITS,
    fewest_digits,
    number,
    round_centre,
    rounded,
    shifted,
    signed_sum,
    unseen_miss,
)
from leastwise.fitting.sample import Array
from leastwise.fitting.solvers.linear.newton import NewtonBasis

READABLE_DIGITS = 7
_BETWEEN = 101
EXACT = 1e-11
"""The share of the curve's size by which an equation in all its digits may miss it."""

Heights: TypeAlias = Callable[[int], Array]
"""Gives a form's y at some x, with its coefficients rounded to so many digits."""


@dataclass(frozen=True)
class Powers:
    coefficients: list[float]
    centre: float = 0.0
    unit: float = 1.0

    def at(self, x: Array) -> Heights:
        terms = np.vander((x - self.centre) / self.unit, len(self.coefficients), increasing=True)
        return lambda digits: terms @ [rounded(value, digits) for value in self.coefficients]

    def text(self, digits: int) -> str:
        base = shifted(self.centre) if self.unit == 1 else f"({shifted(self.centre)}/{number(self.unit)})"
        factors = ["", base, *(f"{base}^{j}" for j in range(2, len(self.coefficients)))]
        return signed_sum(zip(self.coefficients, factors, strict=False), digits)


@dataclass(frozen=True)
class Nested:
    coefficients: list[float]
    nodes: tuple[float, ...]
    unit: float

    def at(self, x: Array) -> Heights:
        factors = (x - np.array(self.nodes)[::-1, None]) / self.unit

        def heights(digits: int) -> Array:
            y = np.full(len(x), rounded(self.coefficients[-1], digits))
            for value, factor in zip(self.coefficients[-2::-1], factors, strict=True):
                y = rounded(value, digits) + factor * y
            return y

        return heights

    def text(self, digits: int) -> str:
        over = "" if self.unit == 1 else f"/{number(self.unit)}"
        pairs = zip(self.coefficients, self.nodes, strict=False)
        opening = "".join(f"{number(value, digits)} + {shifted(node)}{over}*(" for value, node in pairs)
        return opening + number(self.coefficients[-1], digits) + ")" * len(self.nodes)


def polynomial_equation(
    basis: NewtonBasis, coefficients: Array, x: Array, powers: Callable[[float, float], list[float]], digits: int | None
) -> str:
    """Write a polynomial that was fitted at x. `powers` gives its coefficients about a centre and in a unit."""
    low, high = float(x.min()), float(x.max())
    # Between sparse points a high degree can swing far out, and would hide a miss at the points themselves.
    some = np.concatenate([x[:: len(x) // 200 + 1], basis.nodes])
    places = np.concatenate([some, np.linspace(low, high, _BETWEEN)])
    with np.errstate(all="ignore"):
        drawn = basis.evaluate(coefficients, places)
        parts, sizes = (drawn[: len(some)], drawn[len(some) :]), (len(some), _BETWEEN)
        unseen, undefined = np.repeat([unseen_miss(y[np.isfinite(y)]) for y in parts], sizes), ~np.isfinite(drawn)

        def needs(heights: Heights, most: int) -> int | None:
            return fewest_digits(lambda d: bool(((np.abs(heights(d) - drawn) <= unseen) | undefined).all()), most)

        def is_exact(heights: Heights) -> bool:
            allowed = np.repeat([EXACT * np.abs(y).max() for y in parts], sizes)
            return bool((np.abs(heights(ALL_DIGITS) - drawn) <= allowed).all())

        for form, most in _forms(basis, coefficients, powers, low, high):
            heights = form.at(places)
            if digits is None and (enough := needs(heights, most)):
                return form.text(enough)
            if digits is not None and is_exact(heights) and needs(heights, min(most, digits)):
                return form.text(digits)
    return form.text(digits or ALL_DIGITS)


def _forms(
    basis: NewtonBasis, coefficients: Array, powers: Callable[[float, float], list[float]], low: float, high: float
) -> Iterator[tuple[Powers | Nested, int]]:
    """Yield each form, with the most digits at which it is still better than the next."""

    def in_powers(centre: float, unit: float) -> Powers:
        # Terms that stay under the curve's rounding error are left out.
        values = np.array(powers(centre, unit))
        terms = np.abs(values) * (max(centre - low, high - centre) / unit) ** np.arange(len(values))
        return Powers(np.where(terms < 1e-14 * np.abs(coefficients).max(), 0, values).tolist(), centre, unit)

    yield in_powers(0.0, 1.0), READABLE_DIGITS
    size = math.log10(high - low) if high > low else 0
    unit = float(f"1e{round(size)}") if abs(size) * len(basis.nodes) > 100 else 1.0
    yield in_powers(round_centre(low, high), unit), 12
    factors = np.cumprod([1, *(scale * unit for scale in basis.scales)])
    yield Nested((coefficients * factors).tolist(), basis.nodes, unit), ALL_DIGITS
