"""The table as a grid that can be typed in, and how its file was read."""

import math
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple

import dash_mantine_components as dmc
import numpy as np
from dash import html
from pydantic import Field

from leastwise.components.context import NothingToShowError
from leastwise.components.controls import Control
from leastwise.components.edits import Edit, remembering
from leastwise.components.markup import render
from leastwise.components.parts import Panel, Part, own_component, when
from leastwise.components.workbench.context import Workbench, table_of
from leastwise.components.workbench.sources import READING_FORM
from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.fitting.sample import Mask
from leastwise.study.axis import Axis
from leastwise.study.edits.marks import IN_STRETCH, mark_rows, mark_value
from leastwise.study.edits.pasting import label_columns, paste_cells, type_cell
from leastwise.study.model import Study
from leastwise.study.preparing.filters import filter_rows
from leastwise.study.preparing.points import kept_rows, numbers
from leastwise.study.preparing.stretches import in_stretches
from leastwise.study.preparing.table import PreparedTable, prepare_table, table_of_values
from leastwise.study.record import Row
from leastwise.study.tables import cell_texts

_PAGE = 100
# Blank rows come so many at a time, so that typing seldom makes the grid take new rows.
_BLANK_ROWS = 50
_MOST_COLUMNS = 60
_READ_ONLY = {"editable": False, "cellClass": "computed"}
_STAR = "*"
"""It follows a single value that is left out, as in Prism."""


class TypedCell(NamedTuple):
    row: Row
    column: int | Literal["use"]
    """A column's position, or the column of ticks."""
    typed: bool | str | None


class PastedCells(NamedTuple):
    row: Row
    column: int | Annotated[str, Field(pattern=r"^(row|use|new\d+)$")]
    text: str


def _stretched(study: Study, stored: Table) -> Any:
    """Return for each row whether all its values lie in stretches of x that are left out. Those take a bin whole."""
    if not study.stretches or study.bins:
        return np.zeros(0, bool)
    values = table_of_values(study, stored)
    return in_stretches(numbers(values, study.x[0]), study.stretches).reshape(-1, values.per_row).all(1)


def _type_cell(study: Study, cell: TypedCell) -> Study:
    table = table_of(study)
    if cell.column == "use":
        if _stretched(study, table)[cell.row - 1 : cell.row].any():
            raise InputError(IN_STRETCH)
        return mark_rows(study, [cell.row], leave_out=not cell.typed)
    if not 0 <= cell.column < len(table.frame.columns):
        raise InputError("That column is no longer in the table.")
    name = table.frame.columns[cell.column]
    if isinstance(cell.typed, str) and name in (kept := _kept_values(study, table)) and cell.row <= len(kept[name]):
        return _type_value(study, table, cell.row, name, cell.typed.strip(), bool(kept[name][cell.row - 1]))
    return type_cell(study, table, cell.row, name, cell.typed)


def _type_value(study: Study, table: Table, row: int, name: str, typed: str, is_kept: bool) -> Study:
    """Change a value that stands beside others. A star after it leaves it out, and a star alone toggles it."""
    number, is_starred = typed.removesuffix(_STAR).strip(), typed.endswith(_STAR)
    if typed == _STAR:
        return mark_value(study, row, name, leave_out=is_kept)
    if [number] == cell_texts(prepare_table(study, table), name, np.array([row - 1])):
        return mark_value(study, row, name, leave_out=is_starred)
    study = type_cell(study, table, row, name, number)
    return mark_value(study, row, name, leave_out=True) if is_starred else study


def _kept_values(study: Study, stored: Table) -> dict[str, Mask]:
    """Return for each of the columns that are fitted side by side which of its values stay in."""
    if not study.replicates or (values := table_of_values(study, stored)).per_row == 1:
        return {}
    return dict(zip(study.replicates.columns, kept_rows(study, values).reshape(-1, values.per_row).T, strict=True))


def _paste_cells(study: Study, cells: PastedCells) -> Study:
    if str(cells.column).startswith("new"):
        raise InputError("That column is worked out from others. Paste into those instead.")
    left = cells.column if isinstance(cells.column, int) else 0
    return paste_cells(study, table_of(study), cells.row, max(left, 0), cells.text)


def _describe_reading(workbench: Workbench) -> str:
    table, source = workbench.table, workbench.study.source
    return render("reading", table=table, source=source, form=READING_FORM) if table.notes or table.preview else ""


class _Paging(NamedTuple):
    rows: Any
    kept: Any
    """For each row of the whole table, whether it is in the fit."""
    page: int
    pages: int


def _paging(workbench: Workbench) -> _Paging:
    try:
        rows = filter_rows(workbench.table, workbench.study.where).nonzero()[0]
        values = table_of_values(workbench.study, workbench.stored_table)
        kept = kept_rows(workbench.study, values) & values.filled
        stretched = _stretched(workbench.study, workbench.stored_table)
    except InputError:  # It is reported beside the results.
        raise NothingToShowError from None
    used = np.array(kept.reshape(-1, values.per_row).any(1))
    used[stretched.nonzero()] = False
    # Typed rows all go on the last page, so that typing never runs off its end.
    pages = max(math.ceil((rows < len(workbench.stored_table.frame)).sum() / _PAGE), 1)
    page = min(workbench.session.grid_page, pages)
    return _Paging(rows[(page - 1) * _PAGE : page * _PAGE if page < pages else None], used, page, pages)


def _grid(workbench: Workbench) -> dict[str, Any]:
    study, table, length = workbench.study, workbench.table, len(workbench.table.frame)
    rows, kept, page, pages = _paging(workbench)
    shown = _shown_columns(study, table)
    texts = {field: _texts(study, table, name, rows) for field, name in shown.items()}
    by_column = _kept_values(study, workbench.stored_table)
    side_by_side = {
        field: by_column[name] for field, name in shown.items() if name in by_column and table.is_stored(name)
    }
    for field, stays in side_by_side.items():
        texts[field] = [text + _STAR * bool(text and out) for text, out in zip(texts[field], ~stays[rows], strict=True)]
    records: list[dict[str, Any]] = [
        {"row": int(row) + 1, "use": bool(kept[row]), **{field: cells[at] for field, cells in texts.items()}}
        for at, row in enumerate(rows)
    ]
    if page == pages and not study.where:
        blank = range(length + 1, (length // _BLANK_ROWS + 2) * _BLANK_ROWS + 1)
        records += [{"row": row, "use": row not in study.excluded, **dict.fromkeys(texts, "")} for row in blank]
    digits = len(str(len(table.frame) + 2 * _BLANK_ROWS))
    columns = [
        {"field": "row", "headerName": "Row", "editable": False, "width": 30 + 10 * digits, "pinned": "left"},
        {"field": "use", "headerName": "Use", "cellDataType": "boolean", "width": 52},
        *(
            {
                "field": field,
                "headerName": table.label(name),
                "cellDataType": "text",
                "minWidth": _least_width(table.label(name), texts[field]),
                "flex": 1,
            }
            | ({} if table.is_stored(name) else _READ_ONLY)
            | ({"cellClass": "markable"} if field in side_by_side else {})
            | ({"minWidth": 280} if name in table.replicated else {})
            for field, name in shown.items()
        ),
    ]
    return {"options": {"columnDefs": columns, "rowData": records}, "isBlank": length == 0}


def _least_width(heading: str, cells: list[str]) -> int:
    """Return the pixels that a column needs for its cells, and for its heading on two lines, within reason."""
    letters = max(len(heading) // 2 + 2, *map(len, [*heading.split(), *cells, ""]))
    return min(max(24 + 7 * letters, 80), 180)


def _shown_columns(study: Study, table: PreparedTable) -> dict[str, str]:
    """Return the columns by their fields in the grid. Of a very wide table those are the first, and those in use."""
    used = {*table.sheet.lineage(*study.x, study.y, *study.defined_columns), *study.error_columns, study.group}
    return {
        str(at) if table.is_stored(name) else f"new{at}": name
        for at, name in enumerate(table.frame)
        if (at < _MOST_COLUMNS or name in used) and name not in table.sheet.replicates
    }


def _texts(study: Study, table: PreparedTable, name: str, rows: Any) -> list[str]:
    if table.is_stored(name):
        return cell_texts(table, name, rows, as_labels=name in label_columns(study))
    values = np.atleast_2d(table.replicated.get(name, table.frame[name].to_numpy()))
    digits = 10 if len(values) == 1 else 4
    return ["   ".join(Axis("").text(value, digits) or "–" for value in row) for row in values[:, rows].T]


_HINT = "Type or paste in a cell to change it, or in an empty row to add a point. Untick a row to leave it out."
_STAR_HINT = "To leave out one value, or bring it back, type * in its cell."
# The properties of a dash-ag-grid, which assets/grid.js loads once there is a table to show.
_OPTIONS = {
    "getRowId": "params.data.row",
    "defaultColDef": {
        "editable": True,
        "sortable": False,
        "wrapHeaderText": True,
        "autoHeaderHeight": True,
        "suppressMovable": True,
        "cellClassRules": {"starred": "params.value && params.value.endsWith && params.value.endsWith('*')"},
    },
    "dashGridOptions": {
        "rowHeight": 30,
        "headerHeight": 34,
        "animateRows": False,
        "stopEditingWhenCellsLoseFocus": True,
    },
    "style": {"height": None},  # The style sheet fits it to the panel.
    "className": "grid",
}
CONTENT = [
    Part(
        "grid",
        own_component("Grid"),
        table=_grid,
        options=_OPTIONS,
        edits={"cell": Edit(_type_cell, TypedCell), "cells": Edit(_paste_cells, PastedCells)},
        at_rest=True,
    ),
    html.Span(_HINT, className="hint"),
    when("star-hint", lambda workbench: workbench.study.replicates, html.Span(_STAR_HINT, className="hint")),
    Control(
        "choice",
        "grid-page",
        partial(dmc.Pagination, total=1, value=1, size="sm", hideWithOnePage=True),
        int,
        remembering("grid_page"),
        value=lambda workbench: _paging(workbench).page,
        total=lambda workbench: _paging(workbench).pages,
        at_rest=True,
    ),
    Panel("reading", _describe_reading, at_rest=True),
]
