"""Positions on an axis, which a study holds as numbers, to and from what people type and read."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leastwise.data.reading.cells.shapes import POWER, TIMES, as_exponent
from leastwise.errors import InputError
from leastwise.fitting.sample import Array

# The years 1 to 9999, in milliseconds since 1970.
_EARLIEST, _LATEST = -62135596800000.0, 253402300799000.0


def parse_number(text: object) -> float | None:
    """Read a typed number, or None from an empty field. A comma is a decimal one where it cannot mean thousands."""
    cleaned = "" if text is None else str(text).strip().replace("−", "-")
    if not cleaned:
        return None
    if re.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3}){1,9}", cleaned):
        whole = cleaned.replace(",", "")
        if cleaned.count(",") > 1:
            return float(whole)
        raise InputError(f"“{cleaned}” could mean decimals or thousands. Type {cleaned.replace(',', '.')} or {whole}.")
    grouped = re.fullmatch(r"[+-]?\d{1,3}([., '])\d{3}(\1\d{3})*(?!\1)[.,]\d+", cleaned)
    plain = (cleaned.replace(grouped[1], "") if grouped else cleaned).replace(",", ".")
    try:
        number = float(re.sub(f"{TIMES}10({POWER})$", lambda match: as_exponent(match[1]), plain))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"“{cleaned[:40]}” is not a number.")
    return number


def milliseconds(dates: Any) -> Array:
    return (np.asarray(dates, "datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "ms")


@dataclass(frozen=True)
class Axis:
    label: str
    dates: bool = False
    unit: str = ""

    def parse(self, text: object) -> float | None:
        if not self.dates or not isinstance(text, str) or not text.strip():
            return parse_number(text)
        # With dots, the day comes first everywhere.
        text = re.sub(r"^(\d\d?)\.(\d\d?)\.(\d{4})", r"\3-\2-\1", text.strip())
        try:
            return float(milliseconds(pd.to_datetime(text, format="ISO8601").to_datetime64()))
        except (ValueError, OverflowError):
            raise InputError(f"“{text[:40]}” is not a date. Type it as 2024-03-15 or 2024-03-15 14:30.") from None

    def parse_if_possible(self, text: object) -> float | None:
        """Return a typed value's position, or None for a label such as 2b in a column that names groups."""
        try:
            return self.parse(text)
        except InputError:
            return None

    def values(self, positions: Any) -> NDArray[Any]:
        """Return positions as a fit takes them: as numbers, or as dates."""
        positions = np.asarray(positions, float)
        if not self.dates:
            return positions
        with np.errstate(invalid="ignore"):  # NaN becomes NaT
            return np.rint(np.clip(positions, _EARLIEST, _LATEST) * 1000).astype("datetime64[us]")

    def positions(self, values: Any) -> Array:
        return milliseconds(values) if self.dates else np.asarray(values, float)

    def rounded(self, position: float, step: float) -> float:
        """Return a position rounded to a power of ten, or among dates to a day or less, that is at most `step`."""
        if self.dates:
            unit = max((unit for unit in (1e3, 6e4, 36e5, 864e5) if unit <= step), default=1)
            return round(position / unit) * unit
        return round(position, -math.floor(math.log10(step))) if step > 0 else position

    def text(self, position: float | None, digits: int = 15) -> str:
        if position is None or not math.isfinite(position):
            return ""
        if not self.dates:
            return f"{position:.{digits}g}"
        stamp = np.datetime_as_string(self.values(position), unit="us" if digits > 9 else "s")
        return re.sub(r"( 00:00:00|:00)?(\.0+)?$|(?<=\.\d{3})000$", "", str(stamp).replace("T", " "), count=1)
