"""Cells that are typed or pasted into a study's table."""

from typing import Any

from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.study.edits.marks import set_cells
from leastwise.study.model import MAX_CHANGES, MAX_TYPED_COLUMNS, Study
from leastwise.study.preparing.filters import filter_rows
from leastwise.study.preparing.table import prepare_table
from leastwise.study.tables import column_axis, load_source


def type_cell(study: Study, table: Table, row: int, column: str, typed: Any) -> Study:
    return set_cells(study, table, {(row, column): _read_cell(study, table, column, typed)})


def paste_cells(study: Study, table: Table, top: int, left: int, text: str) -> Study:
    """Put tab-separated cells into the table, down from row `top` and to the right from the column at `left`.

    A header line puts each column under its name, if the table has those names, and names an empty typed table's.
    """
    lines = [line.split("\t") for line in text.strip("\r\n").splitlines()[: MAX_CHANGES + 2]]
    names = list(table.frame.columns[left:])
    if len(lines) > 1 and _is_header(table, names, lines[0]):
        header, *lines = lines
        study, table, names = _under_header(study, table, [name.strip() for name in header], names)
    if study.where and len(lines) > 1 and not filter_rows(prepare_table(study, table), study.where).all():
        raise InputError("Several rows cannot be pasted while a filter hides some. Clear the filter first.")
    cells: dict[tuple[int, str], float | str | None] = {}
    for row, texts in enumerate(lines, top):
        if any(map(str.strip, texts[len(names) :])):
            raise InputError("Those cells are wider than the table. To make them a new table, use “Open…”.")
        pairs = zip(names, texts, strict=False)
        cells |= {(row, name): _read_cell(study, table, name, typed) for name, typed in pairs}
    return set_cells(study, table, cells)


def _read_cell(study: Study, table: Table, name: str, typed: Any) -> float | str | None:
    is_label = name in label_columns(study) or table.kind(name) == "text"
    return (typed or None) if is_label else column_axis(table, name).parse(typed)


def label_columns(study: Study) -> set[str]:
    """Return the columns that only group or filter the rows, whose cells are kept as the text that was typed."""
    fitted = {*study.x, study.y, study.sigma, study.x_sigma}
    return {*dict(study.where), *filter(None, [study.grouping_column])} - fitted


def _is_header(table: Table, names: list[str], texts: list[str]) -> bool:
    """Return whether a line repeats names of columns, or has a name wherever a number or a date belongs."""
    if all(text.strip() in table.frame for text in texts):
        return True
    pairs = [(name, text) for name, text in zip(names, texts, strict=False) if table.kind(name) != "text"]
    return bool(pairs) and all(_is_name(table, name, text) for name, text in pairs)


def _is_name(table: Table, column: str, text: str) -> bool:
    try:
        column_axis(table, column).parse(text)
    except InputError:
        return any(map(str.isalpha, text)) and not text.strip()[0].isdigit()
    return False


def _under_header(study: Study, table: Table, header: list[str], names: list[str]) -> tuple[Study, Table, list[str]]:
    """Return the study and its table as a pasted header leaves them, and the columns that its cells go to."""
    if len(header) == 1 and header[0] not in table.frame and any(mark in header[0] for mark in ",;"):
        # Under `x,y` the line `1,2` is two cells, though alone it would be read as 1.2.
        raise InputError("Those lines are not cells from a spreadsheet. To read them as a file, use “Open…”.")
    distinct = all(header) and len(set(header)) == len(header)
    if distinct and all(name in table.frame for name in header):
        return study, table, header
    blank = study.source.kind == "typed" and all(change.value is None for change in study.changes)
    if not (blank and distinct and 2 <= len(header) <= MAX_TYPED_COLUMNS):
        return study, table, names
    columns = list(dict.fromkeys([*header, *table.frame.columns[len(header) :]]))
    source = study.source.replace(columns=columns)
    kept = {name: getattr(study, name) for name in ("fits", "view", "notes", "exercise")}
    renamed = Study(source=source, x=(header[0],), y=header[1], **kept)
    return renamed, load_source(source), header
