"""How the columns that were given became a sample, so that new x and results can go the same way and back."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import InputError, join
from leastwise.fitting.columns import has_names, read_column, split_predictors, time_zone
from leastwise.fitting.dates import Calendar, in_units
from leastwise.fitting.headings import Headings
from leastwise.fitting.sample import Array, Predictors, Sample


class Ranges(NamedTuple):
    """The ranges that rows were taken from, each as (low, high), and the complete rows both inside and outside."""

    sample: Sample
    x: tuple[float, float]
    y: tuple[float, float]
    stretches: tuple[tuple[float, float], ...]
    """The stretches of x that were left out."""


@dataclass(frozen=True, eq=False)
class Conversion:
    """The record of how the columns that were given became a sample: which rows went, and how dates are counted."""

    kept: NDArray[np.bool_] | None
    """Which of the given rows are in the sample; None if all are."""
    calendars: Mapping[str, Calendar]
    """For each predictor that holds dates, how they are counted."""
    time_unit: str
    notes: tuple[str, ...]
    headings: Headings
    ranges: Ranges | None = None

    def predictors(self, x: Any, names: list[str]) -> Predictors:
        """Return new values of the predictors `names`, as the numbers that a curve takes."""
        if type(x) is np.ndarray and x.dtype == float and x.ndim == len(names) == 1:
            return {names[0]: read_column(x, names[0])}
        if has_names(x):
            given = split_predictors(x)
            if names[0] not in given and "x" not in names[1:] and ("x" in given or len(given) == 1):
                given[names[0]] = given.get("x", next(iter(given.values())))
        else:
            values = list(split_predictors([x] if is_single(x) else x).values())
            if len(values) != len(names):
                raise InputError(f"This fit needs a column for each of {join(names)}; give them by name.")
            given = dict(zip(names, values, strict=True))
        if absent := [name for name in names if name not in given]:
            raise InputError(f"This fit also needs values of {join(absent)}.")
        columns = [self._numbers(given[name], name) for name in names]
        if len({len(column) for column in columns} - {1}) > 1:
            raise InputError(f"{join(names)} differ in length; give one value of each for every row.")
        return dict(zip(names, np.broadcast_arrays(*columns), strict=True))

    def as_given(self, numbers: Array, name: str) -> NDArray[Any]:
        """Return values of a predictor as the user gave them: numbers, or dates with NaT where there is none."""
        return self.calendars[name].dates(numbers) if name in self.calendars else numbers

    def for_given_rows(self, values: Array) -> Array:
        """Return the values of the sample's rows as a read-only array for all rows given, with NaN for the others."""
        if self.kept is not None:
            values, present = np.full(len(self.kept), np.nan), values
            values[self.kept] = present
        values.setflags(write=False)
        return values

    def _numbers(self, values: Any, name: str) -> Array:
        values = [values] if is_single(values) else values
        calendar = self.calendars.get(name)
        if calendar and len(values) and isinstance(next(iter(values)), str):
            values = parse_dates(values, name)
        column = read_column(values, name)
        if column.dtype.kind != "M":
            return in_units(column, self.time_unit) if column.dtype.kind == "m" else column
        if calendar is None:
            raise InputError(f"{name} held numbers when it was fitted, so give numbers here, not dates.")
        if calendar.zone and not time_zone(values):
            raise InputError(f"{name} had the time zone {calendar.zone}, so give dates with a time zone.")
        return calendar.numbers(column)


def is_single(value: Any) -> bool:
    """Return whether this is one value, and not a column of them."""
    return isinstance(value, str) or not hasattr(value, "__iter__") or getattr(value, "ndim", 1) == 0


def parse_dates(texts: Any, name: str) -> list[Any]:
    try:
        return [datetime.fromisoformat(text) for text in texts]
    except (TypeError, ValueError):
        raise InputError(f"{name} holds text that is not a date; write dates as 2024-03-01.") from None
