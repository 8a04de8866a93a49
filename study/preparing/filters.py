"""Which rows pass a filter. Each of its conditions gives a column one value, several values or a range."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.fitting.sample import Array, Mask
from leastwise.study.axis import Axis
from leastwise.study.cache import remember
from leastwise.study.model import Between, Condition, Filter
from leastwise.study.record import limits
from leastwise.study.tables import column_axis, label_texts, labels_of


def filter_rows(table: Table, where: Filter) -> Mask:
    """Return which rows meet every condition. A filter that no row passes is refused."""
    chosen = np.ones(len(table.frame), bool)
    for spec, condition in where:
        name = table.column(spec)
        if not (meeting := rows_with(table, name, condition)).any():
            raise _no_row(table, name, condition)
        chosen &= meeting
    if where and not chosen.any():
        raise InputError(f"No row meets all of these at once: {describe_filter(where)}.")
    return chosen


def rows_with(table: Table, name: str, condition: Condition) -> Mask:
    """Return which rows meet one condition. Every row does if it lists no value, or is a range with no end."""
    if condition in ((), Between()):
        return np.ones(len(table.frame), bool)
    if isinstance(condition, Between):
        return _rows_between(table, name, condition)
    return _rows_among(table, name, [condition] if isinstance(condition, str) else condition)


def _rows_among(table: Table, name: str, values: Sequence[str]) -> Mask:
    """Return which rows have one of these texts or, failing that, the text in another case, or the same value."""
    labels, texts, unwritten = labels_of(table, name), [], list(values)
    if isinstance(labels.dtype, pd.CategoricalDtype):
        names, unwritten = labels.cat.categories, []
        for value in values:
            alike = [value] if value in names else list(names[names.str.casefold() == value.strip().casefold()])
            texts += alike
            unwritten += [] if alike else [value]
    chosen = labels.isin(texts).to_numpy()
    if table.kind(name) == "text" or not unwritten:
        return chosen
    axis = column_axis(table, name)
    wanted = np.array([axis.parse_if_possible(value) for value in unwritten], float)
    return chosen | np.isin(_positions(table, name), wanted)


def _rows_between(table: Table, name: str, ends: Between) -> Mask:
    if table.kind(name) == "text":
        raise InputError(f"Column “{name}” holds text, and only numbers and dates have a range.")
    axis, positions = column_axis(table, name), _positions(table, name)
    low, high = limits((axis.parse(ends.low), _upper_end(axis, ends.high.strip())))
    return (positions >= low) & (positions <= high)


def _upper_end(axis: Axis, text: str) -> float | None:
    """Return the last position that the end of a range takes in. A day, a month or a year counts in full."""
    start = axis.parse(text)
    if start is None or not axis.dates or re.search("[:T ]", text):
        return start
    period = "Y" if len(text) == 4 else "M" if len(text) < 8 else "D"
    following = axis.values(start).astype(f"datetime64[{period}]") + np.timedelta64(1, period)  # type: ignore[call-overload]
    return float(np.nextafter(axis.positions(following), -np.inf))


def _positions(table: Table, name: str) -> Array:
    return column_axis(table, name).positions(table.frame[name].to_numpy())


def _no_row(table: Table, name: str, condition: Condition) -> InputError:
    if not (examples := column_values(table, name, 5)):
        return InputError(f"Column “{name}” is empty, so no row passes a filter on it.")
    if isinstance(condition, Between):
        extent = " to ".join(column_extent(table, name))
        return InputError(f"No row has {describe_filter(((name, condition),))}. The column runs from {extent}.")
    return InputError(
        f"No row has “{_listed(condition)}” in column “{name}”. Its values include {', '.join(examples)}."
    )


def column_values(table: Table, name: str, most: int) -> list[str]:
    """Return the first distinct values of a column, as a filter names them."""
    key = "values", table.identity, name, most
    return remember(key, lambda: label_texts(labels_of(table, name).dropna().unique()[:most]))


def column_extent(table: Table, name: str) -> list[str]:
    """Return the least and the greatest value in a column of numbers or dates, as text."""
    axis, positions = column_axis(table, name), _positions(table, name)
    return [axis.text(end.reduce(positions, initial=np.nan), 9) for end in (np.fmin, np.fmax)]


def describe_filter(where: Filter) -> str:
    """Return a filter in words, such as `site = North or South; Year from 1900`."""
    return "; ".join(f"{name} {_in_words(condition)}" for name, condition in where)


def _in_words(condition: Condition) -> str:
    if condition in ((), Between()):
        return "at any value"
    if not isinstance(condition, Between):
        return f"= {_listed(condition)}"
    if not condition.low:
        return f"up to {condition.high}"
    return f"from {condition.low}" + (condition.high and f" to {condition.high}")


def _listed(values: str | Sequence[str]) -> str:
    return values if isinstance(values, str) else " or ".join(values)
