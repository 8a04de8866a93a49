"""This module makes typed and named columns of the cells of a table."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, zip_longest

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from leastwise.data.reading.cells.column import Cells
from leastwise.data.reading.cells.shapes import DATE, EMPTY, NUMBER, TEXT, TIME
from leastwise.data.reading.layout.header import is_setting
from leastwise.data.reading.layout.rows import Layout
from leastwise.data.reading.values.clock import add_times, past_midnight, read_times
from leastwise.data.reading.values.dates import read_dates
from leastwise.data.reading.values.numerals import read_numbers
from leastwise.data.reading.values.periods import numbered_dates, season_years
from leastwise.data.reading.values.written import categories, written_text
from leastwise.data.table import MOST_UNREADABLE, Reading, Table, unique_names
from leastwise.errors import count, join

_TIME_UNITS = {"s": "seconds", "min": "minutes and seconds", "h": "hours and minutes"}


@dataclass
class _Columns:
    values: dict[str, np.ndarray | pd.Categorical]
    units: dict[str, str]
    notes: list[str]


def type_columns(layout: Layout, reading: Reading) -> Table:
    """Return the table, with the marks and the date order that it turned out to have in its `reading`."""
    cells, units = _name_columns(layout)
    kinds = {name: TEXT if _are_labels(column, reading) else column.kind for name, column in cells.items()}

    def of_kind(*wanted: int) -> dict[str, Cells]:
        return {name: cells[name] for name, kind in kinds.items() if kind in wanted}

    found = {name: season_years(column) for name, column in of_kind(DATE, TEXT).items() if not reading.numbered_dates}
    seasons = {name: years for name, years in found.items() if years is not None}
    kinds = {name: kind for name, kind in kinds.items() if name not in seasons}
    numbers = read_numbers(of_kind(NUMBER, EMPTY), reading)
    headings = {name: f"{name} ({unit})" if unit else name for name, unit in units.items()}
    dates = read_dates(of_kind(DATE), reading.date_order, headings)
    texts = {name: categories(column) for name, column in of_kind(TEXT).items()}
    columns = _Columns(numbers.values | dates.values | texts | seasons, units, numbers.notes + dates.notes)
    columns.notes += [f"The seasons in {name!r} were read as the years in which they start." for name in seasons]
    has_flags = _settle_flags(columns, of_kind(NUMBER), bool(reading.flagged_missing))
    for name, values in numbers.values.items():
        if _are_decades(name, cells[name], values):
            columns.units[name] = ""
        elif not cells[name].unit and (days := numbered_dates(name, values, reading.numbered_dates)) is not None:
            row = int(np.isnat(days).argmin())
            columns.values[name] = days
            columns.notes.append(
                f"{name!r} was read as dates, such as {days[row].astype('M8[D]')} for {cells[name].example(row)}."
            )
    _add_times(columns, cells, headings, reading.times)

    frame = pd.DataFrame({name: columns.values[name] for name in cells}, copy=False)
    unreadable = {name: _unreadable(cells[name], columns.values[name]) for name in cells if name not in texts}
    written = {name: written_text(cells[name], columns.values[name]) for name in unreadable}
    settled = {"decimal": numbers.decimal, "thousands": numbers.thousands, "date_order": dates.order}
    if has_flags and reading.flagged_missing is None:
        reading = reading.model_copy(update={"flagged_missing": False})
    return Table(
        frame,
        notes=tuple(columns.notes),
        units={name: unit for name, unit in columns.units.items() if unit and frame[name].dtype.kind == "f"},
        unreadable={name: found for name, found in unreadable.items() if found},
        written={name: text for name, text in written.items() if text is not None},
        reading=reading.model_copy(update={key: getattr(reading, key) or settled[key] for key in settled}),
    )


def _name_columns(layout: Layout) -> tuple[dict[str, Cells], dict[str, str]]:
    """Return the columns by name, without those that have neither a name nor a cell; and their units."""
    padding = [""] * len(layout.columns)
    names, units = layout.header.names + padding, layout.header.units + padding
    # A name that is merged down into the row of units is no unit.
    units = ["" if unit == name else unit for name, unit in zip_longest(names, units, fillvalue="")]
    headed = [bool(name) and not is_setting(unit) for name, unit in zip(names, units, strict=False)]
    kept = [at for at, cells in enumerate(layout.columns) if headed[at] or cells.kind != EMPTY]
    named = dict(zip(unique_names([names[at] for at in kept]), kept, strict=True))
    cells = {name: layout.columns[at] for name, at in named.items()}
    return cells, {name: units[at] or cells[name].unit for name, at in named.items()}


def _are_labels(cells: Cells, reading: Reading) -> bool:
    """Return whether cells that could be numbers with a unit name groups, as `10 mg` does beside `control`."""
    if cells.kind != NUMBER or not any(meaning.unit or meaning.flag for meaning in cells.meanings):
        return False
    if reading.suffixed_numbers is not None:
        suffixed = any(cells.meanings[index].unit or cells.meanings[index].flag for index in cells.present(NUMBER))
        return suffixed and not reading.suffixed_numbers
    others = cells.present(TEXT)
    if not cells.unit or not others:
        return False
    if all(re.fullmatch("[09]+[A-Za-z]", cells.shapes[index]) for index in others + cells.present(NUMBER)):
        return True  # 1A, 1B, 2A
    # Labels repeat, each about as often as another. Readings differ, and a word among them is a mishap.
    labels = len(pc.unique(cells.strings()))
    return bool(3 * labels <= 2 * len(cells) and 3 * labels * cells.counts[others].sum() >= len(cells))


def _are_decades(name: str, cells: Cells, values: np.ndarray) -> bool:
    """Return whether cells such as 1950s are decades rather than seconds."""
    if cells.unit != "s" or (values % 10 > 0).any():
        return False
    return "decade" in name.lower() or bool(
        np.nanmin(values, initial=2000) >= 1700 and np.nanmax(values, initial=0) <= 2100
    )


def _settle_flags(columns: _Columns, numeric: dict[str, Cells], are_missing: bool) -> bool:
    """Keep or drop the numbers that have a flag, with a note, and return whether there are any."""
    found = Counter[str]()
    for name, cells in numeric.items():
        shapes = [index for index in cells.present(NUMBER) if cells.meanings[index].flag] if cells.flagged else []
        for index in shapes:
            found[cells.meanings[index].flag] += int(cells.counts[index])
        if shapes and are_missing:
            columns.values[name] = np.where(cells.with_shapes(shapes), np.nan, columns.values[name])
    flags, numbers = join([repr(flag) for flag in found][:8]), count(found.total(), "number")
    if found and are_missing:
        columns.notes.append(f"{numbers} with a flag ({flags}) {'was' if found.total() == 1 else 'were'} left out.")
    elif found:
        prism = " In Prism, * marks an excluded value; the option flagged_missing leaves such numbers out."
        note = f"A flag was set aside after {numbers}: {flags}. Flagged numbers are kept."
        columns.notes.append(note + prism * ("*" in found))
    return bool(found)


def _add_times(columns: _Columns, cells: dict[str, Cells], headings: dict[str, str], style: str | None) -> None:
    """Read the columns of times. Times of day that follow a column of days are added to those."""
    for before, name in pairwise(["", *cells]):
        if cells[name].kind != TIME:
            continue
        times, days = read_times(headings[name], cells[name], style), columns.values.get(before)
        values = times.values
        moments = add_times(days, times) if isinstance(days, np.ndarray) and days.dtype.kind == "M" else None
        if moments is not None:
            columns.values[before] = moments
            columns.notes.append(f"The times in {name!r} were added to the dates in {before!r}.")
        else:
            such_as = ", such as 570 for 9:30" if times.shortened and times.unit == "s" else ""
            columns.notes.append(f"{name!r} was read as {_TIME_UNITS[times.unit]}{such_as}.")
            if (counted := past_midnight(name, cells[name], times, style, columns.values.values())) is not None:
                values = counted
                columns.notes.append(f"{name!r} passes midnight, so it counts on from the first day.")
        columns.values[name], columns.units[name] = values, times.unit


def _unreadable(cells: Cells, values: np.ndarray) -> dict[int, str]:
    rows = np.flatnonzero(np.isnan(values))
    rows = rows[cells.shape_kinds[cells.ids[rows]] != EMPTY][:MOST_UNREADABLE]
    texts = pc.utf8_slice_codeunits(cells.strings(rows), 0, 60).to_pylist()
    return dict(zip(rows.tolist(), texts, strict=True))
