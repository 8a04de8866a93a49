"""Dates as numbers: so many days (or other units) since an origin."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise.fitting.sample import Array

SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800, "year": 31557600}
"""The length of each time unit. A year is 365.25 days."""


def in_units(durations: NDArray[Any], unit: str) -> Array:
    return np.asarray(durations / np.timedelta64(SECONDS[unit], "s"), dtype=float)


@dataclass(frozen=True)
class Calendar:
    """How one predictor's dates are counted. Dates that came with a time zone are held in UTC."""

    origin: np.datetime64
    unit: str = "day"
    zone: str | None = None

    def numbers(self, dates: NDArray[np.datetime64]) -> Array:
        # Whole seconds apart from fractions, since nanoseconds overflow unnoticed after 292 years.
        seconds, start = dates.astype("datetime64[s]"), self.origin.astype("datetime64[s]")
        fractions = (dates - seconds) - (self.origin - start)
        return in_units(seconds - start, self.unit) + in_units(fractions, self.unit)

    def date(self, number: float) -> np.datetime64:
        return self.dates(np.array([number]))[0] if number else self.origin

    def dates(self, numbers: Array) -> NDArray[np.datetime64]:
        # Nanosecond dates end in 2262; microsecond dates last 290,000 years.
        ticks = np.rint(numbers * (SECONDS[self.unit] * 1e6))
        ticks[~(np.abs(ticks) < 8e18)] = np.nan
        return self.origin.astype("datetime64[us]") + ticks.astype("timedelta64[us]")

    def iso(self, number: float = 0.0) -> str:
        """Return the date at `number`, with no more of the time of day than it has."""
        date = self.date(number)
        if self.zone:
            whole = date == date.astype("datetime64[s]")
            return str(np.datetime_as_string(date, unit="s" if whole else "auto", timezone="UTC"))
        return str(np.datetime_as_string(date, unit="auto"))

    def rounded_iso(self, number: float, span: float) -> str:
        """Return the date at `number` in whole days, minutes or seconds, whichever is fine enough on such a span."""
        steps = (seconds / SECONDS[self.unit] for seconds in (86400, 60, 1))
        step = next((step for step in steps if 60 * step <= span), None)
        return self.iso(round(number / step) * step if step else number)

    def describe(self, number: float = 0.0) -> str:
        """Return how the dates are counted, such as `days since 2024-03-01`."""
        return f"{self.unit}s since {self.iso(number)}"
