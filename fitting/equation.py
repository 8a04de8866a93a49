"""Numbers in equations: as few digits as will still draw the same curve."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from leastwise.fitting.sample import Array

FEWEST_DIGITS = 4
ALL_DIGITS = 17
TOLERANCE = 2e-4
"""The share of a curve's height by which its rounded equation may miss it: under a pixel on any screen."""


def fewest_digits(reproduces: Callable[[int], bool], most: int = ALL_DIGITS) -> int | None:
    """Return the fewest significant digits, up to `most`, that `reproduces` accepts."""
    with np.errstate(all="ignore"):
        return next(filter(reproduces, range(FEWEST_DIGITS, most + 1)), None)


def same_curve(drawn: Array, other: Array) -> bool:
    """Return whether `other` cannot be told from `drawn` on a plot, wherever `drawn` is defined."""
    defined = np.isfinite(drawn)
    drawn, other = drawn[defined], other[defined]
    return bool((np.abs(other - drawn) <= unseen_miss(drawn)).all())


def unseen_miss(drawn: Array) -> float:
    """Return by how much another curve may miss these finite heights and still look the same."""
    if not len(drawn):
        return 0.0
    low, high = float(drawn.min()), float(drawn.max())
    size = max(-low, high)
    return TOLERANCE * (high - low) + 1e-15 * size if high > low else TOLERANCE * size


def rounded(value: float, digits: int) -> float:
    """Return the value that `number(value, digits)` stands for."""
    return float(f"{value:.{digits}g}")


def rounded_up(error: float, limit: float = math.inf) -> float:
    """Return a largest error in three digits, so that it is still a bound. One within the `limit` stays within it."""
    near = rounded(error, 3)
    if near < error * (1 - 1e-12):
        near = rounded(near + 10.0 ** (math.floor(math.log10(error)) - 2), 3)
    return min(near, limit) if error <= limit else near


def round_centre(low: float, high: float) -> float:
    """Return the roundest number near the middle of a range."""
    return _roundest(float(low + high) / 2, (high - low) / 8)


def round_start(low: float, high: float) -> float:
    """Return the roundest number near the start of a range."""
    return _roundest(float(low), (high - low) / 20)


def _roundest(value: float, slack: float) -> float:
    near = (rounded(value, digits) for digits in range(1, ALL_DIGITS))
    return next((each for each in (0.0, *near) if abs(each - value) <= slack), value)


def number(value: float, digits: int = ALL_DIGITS) -> str:
    """Write a number with at most `digits` significant digits and no padding: `0.38`, `2005`, `1.2e-05`."""
    value = rounded(value, digits) + 0.0
    plain = repr(value).removesuffix(".0")
    if abs(value) < 1e6:
        return plain
    return min(plain, np.format_float_scientific(value, trim="-"), key=len)


def shifted(origin: float, variable: str = "x") -> str:
    """Write a variable that is counted from an origin: `x`, `(x - 2005)`, `(x + 3)`."""
    return f"({variable} {'-' if origin > 0 else '+'} {number(abs(origin))})" if origin else variable


def signed_sum(terms: Iterable[tuple[float, str]], digits: int = ALL_DIGITS) -> str:
    """Write (coefficient, factor) pairs as `0.38 - 2*x`. The constant's factor is empty; zeros are left out."""
    parts = [
        f"{'-' if value < 0 else '+'} {number(abs(value), digits)}{'*' if factor else ''}{factor}"
        for value, factor in terms
        if value
    ]
    text = " ".join(parts) or "+ 0"
    return text[2:] if text[0] == "+" else f"-{text[2:]}"


def finite(value: float) -> float | None:
    """Return the value, or None where it is infinite or undefined."""
    return float(value) if math.isfinite(value) else None
