"""The caller's columns, checked once: the rows that have every value, and a note on those that do not."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import InputError, count, name_rows
from leastwise.fitting.columns import Column, is_frozen, read_column, split_predictors, time_zone
from leastwise.fitting.conversion import Conversion, is_single, parse_dates
from leastwise.fitting.dates import SECONDS, Calendar, in_units
from leastwise.fitting.headings import Headings
from leastwise.fitting.sample import Array, Sample

LARGEST = 1e150
"""The limit on any value, and on 1 / sigma. Beyond it squares overflow."""


def read_sample(
    x: Any,
    y: Any,
    *,
    sigma: Any = None,
    x_sigma: Any = None,
    trials: Any = None,
    time_unit: str = "day",
    rows: Any = None,
    time_origin: Any = None,
    in_range: bool = True,
) -> tuple[Sample, Conversion]:
    """Return the complete rows. `in_range` refuses huge values, and error bars that are not above 0."""
    if not isinstance(time_unit, str) or time_unit not in SECONDS:
        raise InputError(f"The time unit must be one of {', '.join(SECONDS)}, not {time_unit!r:.40}.")
    numbers = None if rows is None else _read_rows(rows)
    given = split_predictors(x)
    columns = [read_column(values, name, numbers) for name, values in given.items()]
    labels = [*given, "y"]
    columns.append(read_column(y, "y", numbers))
    size = len(columns[-1])
    for label, values in (("sigma", sigma), ("x_sigma", x_sigma)):
        if values is not None:
            labels.append(label)
            columns.append(_read_sigma(values, label, size, numbers))
    if trials is not None:
        labels.append("trials")
        columns.append(
            read_column([trials], "trials").repeat(size)
            if is_single(trials)
            else read_column(trials, "trials", numbers)
        )
    _check_shapes(labels, columns, len(given), numbers)

    columns = [in_units(column, time_unit) if column.dtype.kind == "m" else column for column in columns]
    kept, notes = _complete_rows(labels, columns, numbers, in_range)
    if kept is not None:
        columns = [column[kept] for column in columns]
        numbers = np.flatnonzero(kept) + 1 if numbers is None else numbers[kept]
    calendars = {}
    for position, name in enumerate(given):
        if columns[position].dtype.kind == "M":
            origin = columns[position].min() if position or time_origin is None else _read_origin(time_origin)
            calendars[name] = Calendar(origin, time_unit, time_zone(given[name]))
            columns[position] = calendars[name].numbers(columns[position])
    for column in columns:
        column.setflags(write=False)

    sigmas = dict(zip(labels[len(given) + 1 :], columns[len(given) + 1 :], strict=True))
    predictors = dict(zip(given, columns, strict=False))
    sample = Sample(predictors=predictors, y=columns[len(given)], numbers=numbers, **sigmas)
    for label, column in sigmas.items():
        if in_range and label != "trials":
            _check_positive(column, label, sample)
    return sample, Conversion(kept, calendars, time_unit, notes, Headings.of(given, y))


def _read_origin(origin: Any) -> np.datetime64:
    dates = read_column(parse_dates([origin], "time_origin") if isinstance(origin, str) else [origin], "time_origin")
    if dates.dtype.kind != "M" or np.isnat(dates[0]):
        raise InputError(f"time_origin must be a date, not {origin!r:.40}.")
    return dates[0]


def _read_rows(rows: Any) -> NDArray[np.int64]:
    if isinstance(rows, np.ndarray) and rows.dtype == np.int64 and rows.ndim == 1:
        return rows if is_frozen(rows) else rows.copy()
    numbers = read_column(rows, "rows")
    if numbers.dtype.kind != "f" or not ((np.abs(numbers) < 2**53) & (numbers == np.rint(numbers))).all():
        raise InputError("rows must hold one whole row number for each row.")
    return numbers.astype(np.int64)


def _read_sigma(values: Any, label: str, size: int, numbers: NDArray[np.int64] | None) -> Column:
    if not is_single(values):
        return read_column(values, label, numbers)
    constant = read_column([values], label)
    if not constant[0] > np.zeros((), constant.dtype):
        raise InputError(f"{label} is {values}; uncertainties must be positive.")
    return np.repeat(constant, size)


def _check_shapes(labels: list[str], columns: list[Column], predictors: int, numbers: Column | None) -> None:
    size = len(columns[predictors])
    for position, (label, column) in enumerate(zip(labels, columns, strict=True)):
        if len(column) != size:
            raise InputError(f"{label} has {count(len(column), 'value')} but y has {size:,}; they must match.")
        if position >= predictors and column.dtype.kind == "M":
            raise InputError(f"{label} holds dates, and only x may; choose a column of numbers.")
    if numbers is not None and len(numbers) != size:
        raise InputError(f"rows has {count(len(numbers), 'value')} but y has {size:,}; they must match.")
    if not size:
        raise InputError("There are no rows to fit; give some data, or widen the range of x.")


def _is_plain(column: Column) -> bool:
    """Return whether every value is present and in range. A sum of squares tells that in one quick pass."""
    if column.dtype.kind == "M":
        return not np.isnat(column).any()
    return float(np.vdot(column, column)) < LARGEST * LARGEST


def _complete_rows(
    labels: list[str], columns: list[Column], numbers: NDArray[np.int64] | None, in_range: bool
) -> tuple[NDArray[np.bool_] | None, tuple[str, ...]]:
    """Return which rows have every value, and a note on the others. No curve can reach ±∞, so those go too."""
    if all(plain := list(map(_is_plain, columns))):
        return None, ()
    suspects = [(labels[place], column) for place, column in enumerate(columns) if not plain[place]]
    rows: Any = np.arange(1, len(columns[0]) + 1) if numbers is None else numbers
    kept = np.ones(len(rows), dtype=bool)
    notes, causes = [], []
    for label, column in suspects:
        for state, test in (("missing", np.isnan), ("infinite", np.isinf)):
            if len(lost := rows[test(column) & kept]):
                causes.append(f"{label} is {state}")
                notes.append(left_out(lost, causes[-1]))
        kept &= np.isfinite(column)
    if not kept.any():
        raise InputError(f"No row is left to fit: in every one, {' or '.join(causes)}.")
    for label, column in suspects:
        if in_range and column.dtype.kind == "f" and len(huge := rows[kept & (np.abs(column) > LARGEST)]):
            raise InputError(f"{label} is beyond ±{LARGEST:g} in {name_rows(huge)}; use a larger unit.")
    return (None if kept.all() else kept), tuple(notes)


def left_out(rows: NDArray[np.int64], cause: str) -> str:
    """Return the note on rows that are not fitted."""
    return f"{count(len(rows), 'row')} ({name_rows(rows)}) left out because {cause}."


def _check_positive(column: Array, label: str, sample: Sample) -> None:
    least = column.min()
    if least <= 0:
        bad = column <= 0
        value = "0" if least == 0 else "negative" if column[bad].max() < 0 else "0 or negative"
        rows: Any = sample.rows[bad]
        raise InputError(f"{label} is {value} in {name_rows(rows)}; uncertainties must be positive.")
    if least < 1 / LARGEST:
        raise InputError(f"{label} is {least:g} in row {sample.rows[column.argmin()]}; use a smaller unit.")
