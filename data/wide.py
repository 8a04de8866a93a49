"""Tables whose series run across the page."""

from dataclasses import replace

import numpy as np
import pandas as pd

from leastwise.data.grid import check_size
from leastwise.data.header import are_years, unique_names, year_of
from leastwise.data.table import MOST_UNREADABLE, Table
from leastwise.errors import InputError
from leastwise.settings import Settings


def is_wide(table: Table) -> bool:
    """Whether the numeric columns are years, and each row is a labelled series or the only one."""
    numeric = [name for name in table.frame if table.kind(name) == "number"]
    labelled = any(table.kind(name) == "text" for name in table.frame)
    return are_years(numeric) and (labelled or len(table.frame) == 1)


def make_long(table: Table, settings: Settings) -> Table:
    """One row for each series and year: the series' labels, Year and Value."""
    frame = table.frame
    numeric = [name for name in frame if table.kind(name) == "number"]
    across = {name: float(year) for name in numeric if (year := year_of(name))}
    heading = "Year"
    if not are_years(numeric):
        headings = pd.to_numeric(pd.Series(numeric, numeric, "str").str.replace(",", "."), errors="coerce")
        across = {name: float(name.replace(",", ".")) for name in headings.index[np.isfinite(headings)]} | across
        heading = "Year" if all(map(year_of, across)) else "x"
    if not across:
        raise InputError("The table cannot be read as wide, since no column's name is a year or a number.")
    labels = [name for name in frame if name not in across]
    check_size(len(frame) * len(across), len(labels) + 2, settings)
    *_, x, y = unique_names([*labels, heading, "Value"])

    long = frame[labels].take(np.repeat(np.arange(len(frame)), len(across))).reset_index(drop=True)
    long[x] = np.tile(list(across.values()), len(frame))
    long[y] = frame[list(across)].to_numpy().ravel()
    cells = sorted(
        (row * len(across) + position, text)
        for position, name in enumerate(across)
        for row, text in table.unreadable.get(name, {}).items()
    )
    units = {name: unit for name, unit in table.units.items() if name in labels}
    if len(shared := {table.units.get(name, "") for name in across}) == 1 and (unit := shared.pop()):
        units[y] = unit
    first, *_, last = [*across, *across]
    note = f"The columns {first} to {last} were turned into rows, with the columns {x!r} and {y!r}."
    unreadable = {y: dict(cells[:MOST_UNREADABLE])} if cells else {}
    return replace(table, frame=long, units=units, unreadable=unreadable, notes=(*table.notes, note))
