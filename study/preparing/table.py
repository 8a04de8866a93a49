"""The table that a study works on. The choosers, the grid, the points and the exports all take it from here."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leastwise.data.table import Table, text_column, unique_names
from leastwise.fitting.sample import Array, Mask
from leastwise.study.cache import digest, remember
from leastwise.study.model import Replicates, Study
from leastwise.study.preparing.columns.functions import SUMMARIES
from leastwise.study.preparing.columns.sheet import Sheet, check_memory
from leastwise.study.preparing.columns.units import column_units
from leastwise.study.tables import apply_changes, label_texts, labels_of

_PREPARING = {"changes", "computed", "replicates", "input_errors", "units"}
"""The fields of a study that its prepared table depends on."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PreparedTable(Table):
    """The stored columns, then those that the study defines, each followed by its error if it has one."""

    key: str
    sheet: Sheet = field(repr=False)
    error_columns: Mapping[str, str] = field(default_factory=dict)
    """For each defined column that has errors, the column that holds them."""
    replicated: Mapping[str, Array] = field(default_factory=dict, repr=False)
    """The columns that have a value for each replicate and row. The frame has the mean of each row's values."""
    per_row: int = 1
    """How many rows of the frame stand for one row of the stored table. It is 1 unless replicates are stacked."""
    filled: Mask | bool = True
    """Which rows of stacked replicates count. An empty cell does not, unless it stands for a row of empty cells."""

    @property
    def identity(self) -> str:
        return self.key

    def is_stored(self, name: str) -> bool:
        return name in self.sheet.table.frame

    def row_numbers(self, positions: NDArray[Any]) -> NDArray[np.int64]:
        return (positions if self.per_row == 1 else positions // self.per_row) + 1


def prepare_table(study: Study, stored: Table) -> PreparedTable:
    """Return the stored table with the study's changes to its cells, and its new columns. Rows keep their numbers."""
    key = digest(study.model_dump_json(include=_PREPARING), stored.identity)

    def make() -> tuple[PreparedTable, Sheet]:
        table = _with_new_columns(key, study, apply_changes(stored, study.changes))
        return table, table.sheet  # The sheet is named so that the cache counts its arrays.

    return remember(("prepared", key), make)[0]


@np.errstate(all="ignore")
def _with_new_columns(key: str, study: Study, table: Table) -> PreparedTable:
    sheet = Sheet.of(study, table)
    columns, error_columns = sheet.new_columns()
    units = column_units(sheet, study.units, study.unnamed_columns)
    units = {**table.units, **units, **{label: units[name] for name, label in error_columns.items()}, **study.units}
    replicated = {name: values for name, values in columns.items() if values.ndim > 1}
    columns |= {name: SUMMARIES["mean"].compute(values, 0) for name, values in replicated.items()}
    frame = pd.concat([table.frame, pd.DataFrame(columns, copy=False)], axis=1) if columns else table.frame
    own: dict[str, Any] = {each.name: getattr(table, each.name) for each in fields(Table)}
    own |= {"frame": frame, "units": units}
    return PreparedTable(**own, key=key, sheet=sheet, error_columns=error_columns, replicated=replicated)


def table_of_values(study: Study, stored: Table) -> PreparedTable:
    """Return the prepared table with a row for each value to fit. If those are replicates, they are stacked."""
    table = prepare_table(study, stored)
    if table.replicated.keys().isdisjoint([*study.x, study.y, *study.error_columns]):
        return table
    columns = study.replicates
    assert columns
    # Stacking the columns side by side as well would take room as the square of their number.
    others = (name for name in (study.y, *study.error_columns) if name not in table.replicated)
    used = {*table.sheet.lineage(*study.x), *others, study.group, *dict(study.where)}
    spare = sorted({*columns.columns} - used - {name for region in study.regions for name in region.columns})
    key = digest(table.key, spare)
    return remember(("stacked", key), lambda: _stacked(key, table, columns, spare))


def _stacked(key: str, table: PreparedTable, columns: Replicates, spare: list[str]) -> PreparedTable:
    """Return a table that has each row once for each of the columns side by side, with that column's values."""
    name, size = columns.name, len(columns.columns)
    frame = table.frame.drop(columns=spare)
    check_memory(8 * frame.size * size, "With a row for each value, the table")
    positions = np.repeat(np.arange(len(frame)), size)
    frame = frame.take(positions).reset_index(drop=True)
    if columns.series:
        frame[columns.heading] = _series_column(table, columns)
    for column, values in table.replicated.items():
        frame[column] = values.T.ravel()
    origins = {column: (column,) * size for column in table.unreadable if column in frame} | columns.members
    unreadable = {
        column: {
            row * size + at: text for at, each in enumerate(of) for row, text in table.unreadable.get(each, {}).items()
        }
        for column, of in origins.items()
    }
    written = {column: table.as_written(column).take(positions) for column in table.written if column in frame}
    filled = np.isfinite(table.replicated[name].T)
    filled.flat[list(unreadable[name])] = True
    filled[:, 0] |= ~filled.any(1)
    stacked = replace(table, frame=frame, unreadable=unreadable, written=written)
    return replace(stacked, key=key, per_row=size, filled=filled.ravel())


def _series_column(table: Table, columns: Replicates) -> pd.Categorical:
    """Return the series of each stacked value."""
    codes, labels = pd.factorize(np.array(columns.series, object))
    if columns.split_by is None:
        return text_column(np.tile(codes, len(table.frame)), labels)
    parts, values = pd.factorize(labels_of(table, table.column(columns.split_by)))
    check_memory(200 * len(labels) * len(values), "The names of so many series")
    both = np.where(parts[:, None] < 0, -1, codes * len(values) + parts[:, None]).ravel()
    return text_column(both, unique_names([f"{label}, {part}" for label, part in product(labels, label_texts(values))]))
