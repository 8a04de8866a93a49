"""This module reshapes tables whose series run across the page."""

import re
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from leastwise.data.limits import check_size
from leastwise.data.reading.cells.column import Cells
from leastwise.data.reading.cells.shapes import DATE
from leastwise.data.reading.layout.header import are_years, year_of
from leastwise.data.reading.values.dates import read_dates
from leastwise.data.reading.values.periods import season_years
from leastwise.data.reading.values.stacked import other_periods
from leastwise.data.table import MOST_UNREADABLE, Table, unique_names
from leastwise.errors import InputError
from leastwise.settings import Settings

_TIME_LABEL = re.compile(r"(?:time|zeit|temps|tiempo)(?: ?[(\[/].*)?", re.IGNORECASE)


def is_wide(table: Table) -> bool:
    """Return whether each row is a series: under years, dates or times, or as a few long rows with no header."""
    numeric, labels, rows = table.names("number"), table.names("text"), len(table.frame)
    if table.reading.header:
        return _is_headed_by_times(table) or (
            (are_years(numeric) or len(_dated(numeric)) >= max(3, 0.75 * len(numeric))) and (bool(labels) or rows == 1)
        )
    plain = list(table.frame) == [*labels[:1], *numeric]
    few = rows <= 2 + bool(labels) and len(numeric) > max(rows, 2) + (not labels)
    return plain and (few or (bool(labels) and _has_row_of_times(table)))


def _is_headed_by_times(table: Table) -> bool:
    """Return whether the header is a word for time over labels, and then rising numbers."""
    corner, *names = table.frame
    if table.kind(corner) != "text" or not _TIME_LABEL.fullmatch(corner) or len(names) < 4:
        return False
    return bool((np.diff(_as_numbers(names)) > 0).all())


def _as_numbers(names: list[str]) -> pd.Series:
    return pd.to_numeric(pd.Series(names, names, "str").str.replace(",", "."), errors="coerce")


def _has_row_of_times(table: Table) -> bool:
    """Return whether one of the first rows is labelled as the time and rises throughout, as plate readers write it."""
    top = table.frame.iloc[:3]
    rising = (np.diff(top.iloc[:, 1:].to_numpy()) > 0).all(axis=1)
    return top.shape[1] > 4 and any(_TIME_LABEL.fullmatch(str(label)) for label in top.iloc[:, 0][rising])


def _dated(names: list[str]) -> list[str]:
    """Return those of the names that are dates, such as 2023-Q1."""
    dated = [name for name in names if re.search("[0-9]{2}", name)]
    return list(compress(dated, Cells.of_texts(dated).kinds == DATE)) if dated else []


def _across(table: Table, numeric: list[str]) -> tuple[str, dict[str, Any]]:
    """Return what the names across the columns are, and the value of each."""
    years = {name: float(year) for name in numeric if (year := year_of(name))}
    if are_years(numeric):
        return "Year", years
    if len(dated := _dated(numeric)) > len(numeric) / 2:
        cells = Cells.of_texts(dated, line=table.reading.header or 1)
        if (seasons := season_years(cells)) is not None:
            return "Year", dict(zip(dated, seasons, strict=True))
        dates = read_dates({"header": cells}, table.reading.date_order).values["header"]
        return "Date", dict(zip(dated, dates, strict=True))
    headings = _as_numbers(numeric)
    across = {name: float(name.replace(",", ".")) for name in headings.index[np.isfinite(headings)]} | years
    other = table.frame.columns[0] if _is_headed_by_times(table) else "x"
    return "Year" if all(map(year_of, across)) else other, across


def _with_one_period(table: Table) -> Table:
    """Return the table without the columns of other periods, if years, quarters and months stand side by side."""
    names, wanted = list(table.frame), table.reading.period
    if not (others := other_periods(Cells.of_texts(names), wanted)):
        return table
    is_other, periods = others
    note = f"Only the {wanted} were read, and not the {is_other.sum():,} columns of {periods}."
    return replace(table, frame=table.frame.loc[:, ~is_other], notes=(*table.notes, note))


def transpose(table: Table, settings: Settings) -> Table:
    """Return the table with each row as a column, named by its label."""
    frame = table.frame
    numeric = table.names("number")
    if not numeric:
        raise InputError("The table cannot be read as wide, since it has no numbers.")
    check_size(len(numeric), len(frame), settings)
    first = frame.iloc[:, 0]
    labelled = table.kind(frame.columns[0]) == "text"
    names = unique_names(first.astype("str").fillna("").tolist() if labelled else [""] * len(frame))
    unreadable: dict[str, dict[int, str]] = {}
    for row, name in enumerate(numeric[:MOST_UNREADABLE]):
        for position, text in table.unreadable.get(name, {}).items():
            unreadable.setdefault(names[position], {})[row] = text
    turned = pd.DataFrame(frame[numeric].to_numpy().T, columns=names)
    note = "Each row of the file was read as a column."
    return replace(table, frame=turned, units={}, written={}, unreadable=unreadable, notes=(*table.notes, note))


def make_long(table: Table, settings: Settings) -> Table:
    """Return the table with one row for each series and year: the series' labels, Year and Value."""
    table = _with_one_period(table)
    frame = table.frame
    heading, across = _across(table, table.names("number"))
    if not across:
        raise InputError("The table cannot be read as wide, since no column's name is a year or a number.")
    labels = [name for name in frame if name not in across]
    check_size(len(frame) * len(across), len(labels) + 2, settings)
    x, y, *new_names = unique_names([heading, "Value", *("Series" if name == heading else name for name in labels)])
    renamed, turned = dict(zip(labels, new_names, strict=True)), list(across)

    rows = np.repeat(np.arange(len(frame)), len(across))
    long = frame[labels].take(rows).reset_index(drop=True).rename(columns=renamed)
    long[x] = np.tile(list(across.values()), len(frame))
    long[y] = frame[turned].to_numpy().ravel()
    cells = sorted(
        (row * len(across) + position, text)
        for position, name in enumerate(across)
        for row, text in table.unreadable.get(name, {}).items()
    )
    units = {new: table.units[old] for old, new in renamed.items() if old in table.units}
    if len(shared := {table.units.get(name, "") for name in across}) == 1 and (unit := shared.pop()):
        units[y] = unit
    note = f"The columns {turned[0]} to {turned[-1]} were turned into rows, with the columns {x!r} and {y!r}."
    unreadable = {y: dict(cells[:MOST_UNREADABLE])} if cells else {}
    written = {new: table.written[old][rows] for old, new in renamed.items() if old in table.written}
    return replace(table, frame=long, units=units, written=written, unreadable=unreadable, notes=(*table.notes, note))
