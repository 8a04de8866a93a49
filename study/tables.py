"""The table that a study names, with the study's changes made to it."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leastwise.data.examples import ALL_EXAMPLES, load_example
from leastwise.data.table import Table, value_texts
from leastwise.errors import InputError
from leastwise.settings import load_settings
from leastwise.study.axis import Axis
from leastwise.study.cache import remember
from leastwise.study.model import MAX_CHANGES, Change, Source, Study

if TYPE_CHECKING:
    from leastwise.data.store import TableStore

FROM_PYTHON = "Data from Python"
"""The name of a table that was made of a caller's own columns."""


@cache
def table_store() -> "TableStore":
    from leastwise.data.store import TableStore  # It loads fsspec, which the fit of a file does not need.

    return TableStore(load_settings())


def load_source(source: Source) -> Table:
    if source.kind == "example":
        return remember(("example", source.key), lambda: load_example(source.key))
    if source.kind == "stored":
        return table_store().load_table(source.key)
    return Table(pd.DataFrame({name: np.empty(0) for name in source.columns}), name=source.name)


def describe(table: Table) -> Source:
    """Return the source of a table that is in no store."""
    return Source(kind="stored", name=table.name[:200], fingerprint=table.fingerprint)


def store_source(table: Table) -> Source:
    return describe(table).replace(key=table_store().save_table(table))


def is_built_in(source: Source, table: Table) -> bool:
    """Return whether the source names a built-in example that has just the values of this table."""
    is_example = source.kind == "example" and source.key in ALL_EXAMPLES
    return is_example and load_source(source).fingerprint == table.fingerprint


def adopt(study: Study, table: Table) -> Study:
    """Return a study from a file, changed to name a table that this server has."""
    source = study.source
    if source.kind == "typed" or is_built_in(source, table):
        return study
    return study.replace(source=store_source(table).replace(reading=source.reading))


def column_axis(table: Table, column: str) -> Axis:
    return Axis(table.label(column), table.kind(column) == "date", table.unit(column))


def labels_of(table: Table, name: str) -> pd.Series:
    """Return a column as groups and filters see it: its text as written, or its values where they say the same."""
    return pd.Series(table.as_written(name)) if name in table.written else table.frame[name]


def label_texts(labels: Any) -> list[str]:
    """Return values from `labels_of` as text. None of them may be missing."""
    values = np.asarray(labels)
    return value_texts(values) if values.dtype.kind in "fM" else [str(label) for label in values]


def cell_texts(
    table: Table, name: str, positions: Sequence[int] | NDArray[np.intp], *, as_labels: bool = False
) -> list[str]:
    """Return cells as a person would type them. `positions` count from 0, and may lie below the last row."""
    values = (labels_of(table, name) if as_labels else table.frame[name]).reindex(positions).dropna()
    texts = {**table.unreadable.get(name, {}), **dict(zip(values.index, label_texts(values), strict=True))}
    return [texts.get(at, "") for at in positions]


def apply_changes(table: Table, changes: tuple[Change, ...]) -> Table:
    """Return the changed table. A change below the last row adds rows, and one to an unknown column is ignored."""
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
    longer = dataclasses.replace(table, frame=frame.copy(deep=False))
    unreadable, written = dict(table.unreadable), dict(table.written)
    for column, cells in by_column.items():
        kind = table.kind(column)
        if kind == "text":
            frame[column] = longer.as_written(column, _typed_texts(cells, Axis("")))
            continue
        axis, values = Axis("", kind == "date"), frame[column].to_numpy(copy=True)
        positions = {row: axis.parse_if_possible(value) for row, value in cells.items()}
        values[list(cells)] = axis.values(list(positions.values()))
        frame[column] = values
        others = {row: text for row, text in unreadable.get(column, {}).items() if row not in cells}
        unreadable[column] = others | {row: str(cells[row]) for row in cells if cells[row] and positions[row] is None}
        if column in written or any(isinstance(value, str) for value in cells.values()):
            written[column] = longer.as_written(column, _typed_texts(cells, axis))
    return dataclasses.replace(table, frame=frame, unreadable=unreadable, written=written)


def _typed_texts(cells: dict[int, float | str | None], axis: Axis) -> dict[int, str | None]:
    return {row: value_texts(axis.values([v]))[0] if isinstance(v, float) else v for row, v in cells.items()}
