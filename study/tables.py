"""The table that a study names, with the study's changes made to it."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leastwise.data.examples import EXAMPLES, load_example
from leastwise.data.store import TableStore
from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.settings import load_settings
from leastwise.study.axis import Axis
from leastwise.study.cache import remember
from leastwise.study.model import MAX_CHANGES, Change, Source, Study


@cache
def table_store() -> TableStore:
    return TableStore(load_settings())


def load_source(source: Source) -> Table:
    if source.kind == "example":
        return remember(("example", source.key), lambda: load_example(source.key))
    if source.kind == "stored":
        return table_store().load_table(source.key)
    return Table(pd.DataFrame({name: np.empty(0) for name in source.columns}), name=source.name)


def describe(table: Table) -> Source:
    """The source of a table that is in no store."""
    return Source(kind="stored", name=table.name[:200], fingerprint=table.fingerprint)


def store_source(table: Table) -> Source:
    return describe(table).replace(key=table_store().save_table(table))


def adopt(study: Study, table: Table) -> Study:
    """A study from a file, made to name a table that this server has."""
    source = study.source
    built_in = source.kind == "example" and source.key in EXAMPLES
    if source.kind == "typed" or (built_in and load_example(source.key).fingerprint == table.fingerprint):
        return study
    return study.replace(source=store_source(table))


def column_axis(table: Table, column: str) -> Axis:
    return Axis(table.label(column), table.kind(column) == "date")


def value_text(table: Table, name: str, value: Any) -> str:
    """A value of a column, as text that reads back as the same value."""
    if table.kind(name) == "text":
        return str(value)
    axis = column_axis(table, name)
    position = float(axis.positions(value))
    return axis.text(position) if axis.dates else repr(position).removesuffix(".0")


def cell_texts(table: Table, name: str, positions: Sequence[int] | NDArray[np.intp]) -> list[str]:
    """Cells as the person would type them; `positions` count from 0, and may lie below the last row."""
    unreadable = table.unreadable.get(name, {})
    values = table.frame[name].reindex(positions)
    return [
        unreadable.get(at, "") if pd.isna(value) else value_text(table, name, value) for at, value in values.items()
    ]


def apply_changes(table: Table, changes: tuple[Change, ...]) -> Table:
    """A change below the last row adds rows. Changes to columns that the table lacks are passed over."""
    by_column: dict[str, dict[int, float | str | None]] = defaultdict(dict)
    for change in changes:
        if change.column in table.frame:
            by_column[change.column][change.row - 1] = change.value
    if not by_column:
        return table
    length = max(max(cells) for cells in by_column.values()) + 1
    if length > len(table.frame) + MAX_CHANGES:
        raise InputError(f"Row {length:,} was changed, but the table has only {len(table.frame):,} rows.")
    frame = table.frame.reindex(pd.RangeIndex(max(length, len(table.frame))))
    unreadable = dict(table.unreadable)
    for column, cells in by_column.items():
        frame[column] = _changed_column(frame[column], table.kind(column), cells)
        unreadable[column] = {row: text for row, text in unreadable.get(column, {}).items() if row not in cells}
    return dataclasses.replace(table, frame=frame, unreadable=unreadable)


def _changed_column(column: pd.Series, kind: str, cells: dict[int, float | str | None]) -> pd.Series:
    if kind == "text":
        texts = [None if value is None else str(value) for value in cells.values()]
        column = column.cat.add_categories(sorted({*filter(None, texts)} - {*column.cat.categories}))
        column.iloc[list(cells)] = [text or None for text in texts]
        return column
    axis = Axis("", kind == "date")
    values = column.to_numpy(copy=True)
    values[list(cells)] = axis.values([axis.parse(value) for value in cells.values()])
    return pd.Series(values)
