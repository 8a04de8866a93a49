"""Numbers as a reader should see them: with the digits that they can support."""

import math
import re
from decimal import Decimal
from typing import Any

import numpy as np

from leastwise.fitting.equation import ALL_DIGITS
from leastwise.study.axis import Axis, milliseconds

UNDEFINED = "–"
_MOST_ERROR_DIGITS = 4
_SUPERSCRIPTS = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
_AS_PYTHON_WRITES = re.compile(r"(?<![\w.])-?\d(\.\d+)?e[+-]\d{2,3}(?!\w)|(?<= )-(?=\d)")


def show(value: float | None, digits: int = 4) -> str:
    """Typeset a number to so many significant digits, as in `0.1967`, `−1,500` or `8.092×10⁹`."""
    if value is None or math.isnan(value):
        return UNDEFINED
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if 10**digits <= abs(value) + 0.5 < 1e6:
        return _typeset(f"{value:,.0f}")
    return _typeset(f"{value + 0.0:.{digits}g}")


def show_share(value: float | None) -> str:
    """Typeset an R² with as many digits as it takes to tell it from 1."""
    nines = 0 if value is None or not 0 < 1 - value < 1 else int(-math.log10(1 - value))
    return show(value, min(max(4, nines + 2), 9))


def percent(level: float) -> str:
    """Write a level of confidence, as in `95%`."""
    return f"{level * 100:g}%"


def show_to(value: float | np.datetime64 | None, error: float | None) -> str:
    """Typeset a value, rounded at the second digit of its uncertainty."""
    if isinstance(value, np.datetime64):
        return _date(value, error)
    if value is None or error is None or not _supports(value, error):
        return show(value, 6)
    (text,), power = _rounded(error, value)
    return text + power


def show_interval(low: Any, high: Any, error: float | None) -> str:
    """Typeset two ends, which are numbers or dates, or None where the interval is open.

    They are rounded as the estimate's `error` asks, unless the interval is far wider or an end far smaller than that.
    """
    if isinstance(low, float) and isinstance(high, float):
        error = (high - low) / 4 if error is None else max(error, (high - low) / 100)

    def end(value: Any) -> str:
        if isinstance(value, float) and error and 0 < abs(value) < error / (1 if _power(value, error) else 10):
            return show(value, 2)
        return show_to(value, error)

    return f"{'−∞' if low is None else end(low)} to {'∞' if high is None else end(high)}"


def show_with_error(value: float | np.datetime64 | None, error: float | None, digits: int = 0) -> str:
    """Typeset a value and its error, as in `(8.60 ± 0.31)×10⁻⁶`. The value keeps at least so many `digits`."""
    if isinstance(value, np.datetime64):
        return _date(value, error)
    if value is None or error is None or not _supports(value, error):
        return show(value, min(max(digits, 6), ALL_DIGITS))
    texts, power = _rounded(error, value, error)
    if value and digits and Decimal(value).adjusted() - digits + 2 < _exponent(error):
        longer = Decimal(f"{value:.{min(digits, ALL_DIGITS) - 1}e}")
        shift, last = -_power(value, error), longer.adjusted() - min(digits, ALL_DIGITS) + 1
        texts[0] = _typeset(f"{longer.scaleb(shift):f}")
        if _exponent(error) - last < _MOST_ERROR_DIGITS:  # Both end at the same place.
            texts[1] = f"{Decimal(error).quantize(longer).scaleb(shift):f}"
    return f"({' ± '.join(texts)}){power}" if power else " ± ".join(texts)


def show_numbers(sentence: object) -> str:
    """Typeset the minus signs and the exponents in a sentence, as in `-3` and `1.768e+09`."""
    return _AS_PYTHON_WRITES.sub(lambda match: _typeset(match[0]), str(sentence))


def show_equation(equation: str) -> str:
    """Typeset an equation of the formula language so lightly that the formula box can read it back."""
    formula, where, origin = equation.partition(", where ")
    formula = re.sub(r"\bpi\b", "π", formula)
    squared = re.sub(r"\^(\d+)(?![\d.])", lambda match: match[1].translate(_SUPERSCRIPTS), formula)
    return re.sub(r"(?<!\de)-", "−", squared.replace("*", "·")) + where + origin


def _date(value: np.datetime64, error: float | None) -> str:
    """Write a date to the day, the minute or the second, as its error in days allows."""
    unit = "s" if error is None or error < 0.003 else "m" if error < 3 else "D"
    return Axis("", dates=True).text(float(milliseconds(value.astype(f"datetime64[{unit}]"))), digits=9)


def _supports(value: float, error: float) -> bool:
    """Return whether an error can decide the value's digits. One that is mere rounding noise cannot."""
    return math.isfinite(value) and max(abs(value) * 1e-13, 1e-290) < error < 1e300


def _exponent(value: float) -> int:
    return int(f"{value:.1e}".partition("e")[2])


def _power(value: float, error: float) -> int:
    """Return the power of ten that is written beside a value and its error, or 0."""
    size = math.floor(math.log10(max(abs(value), error)))
    return 0 if -4 <= size < 6 else size


def _rounded(error: float, *values: float) -> tuple[list[str], str]:
    power = _power(values[0], error)
    decimals = power - _exponent(error) + 1
    texts = [f"{round(value / 10.0**power, decimals) + 0.0:.{max(decimals, 0)}f}" for value in values]
    return [_typeset(text) for text in texts], f"×10{str(power).translate(_SUPERSCRIPTS)}" if power else ""


def _typeset(text: str) -> str:
    mantissa, _, exponent = text.partition("e")
    return mantissa.replace("-", "−") + (f"×10{str(int(exponent)).translate(_SUPERSCRIPTS)}" if exponent else "")
