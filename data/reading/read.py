"""This module reads a file into a table, by the steps that the package's docstring lists."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from leastwise.data.examples import load_example
from leastwise.data.limits import check_file, read_blocks
from leastwise.data.paths import as_path
from leastwise.data.reading.cells.grid import Grid
from leastwise.data.reading.columns import type_columns
from leastwise.data.reading.formats.delimited import decode
from leastwise.data.reading.formats.jcamp import is_jcamp, read_jcamp
from leastwise.data.reading.formats.records import is_json, json_grid
from leastwise.data.reading.formats.separator import split_text
from leastwise.data.reading.formats.workbook import Workbook, find_sheet, is_workbook
from leastwise.data.reading.layout.rows import Layout, find_layout
from leastwise.data.reading.layout.survey import NoTable
from leastwise.data.reading.missing import mark_missing
from leastwise.data.reading.sampling import add_sampled_x
from leastwise.data.reading.values.periods import add_date
from leastwise.data.reading.wide import is_wide, make_long, transpose
from leastwise.data.table import PreviewLine, Reading, Role, Table, first_notes
from leastwise.errors import InputError
from leastwise.settings import Settings, load_settings

_MOST_SHEETS_TRIED = 20
_MOST_REMARKS = 1000  # lines around the data that are searched for what the file declares
# These hold enough numbers to pass for a table.
_NOT_TABLES = {
    "a PDF": re.compile(rb"%PDF-"),
    "a web page or XML": re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype|html|table|\?xml)", re.IGNORECASE),
    "rich text": re.compile(rb"\{\\rtf"),
}


def read_table(source: str | os.PathLike[str] | bytes | IO[bytes], *, name: str | None = None, **options: Any) -> Table:
    """Read a text table, a workbook or JSON: from a path, `example:NAME`, bytes or a binary file.

    The options are the fields of `Reading`; whatever is not given is worked out from the file. Where the
    file leaves something open, an `AmbiguousError` names the option that settles it.
    """
    if isinstance(options.get("sheet"), int):
        options["sheet"] = str(options["sheet"])
    reading, settings = Reading.of(**options), load_settings()
    if isinstance(source, str) and source.startswith("example:"):
        table = load_example(source.removeprefix("example:"))
        return replace(table, name=name or table.name)
    if isinstance(source, str | os.PathLike):
        return parse_table(read_path(Path(source), settings), name or Path(source).name, reading, settings)
    data = b"".join(read_blocks(source, settings)) if hasattr(source, "read") else source
    if not isinstance(data, bytes | bytearray | memoryview):
        raise InputError(f"A table is read from a path, bytes or a file, not from a {type(source).__name__}.")
    return parse_table(bytes(data), name or Path(str(getattr(source, "name", "table"))).name, reading, settings)


def parse_table(data: bytes, name: str, reading: Reading, settings: Settings) -> Table:
    """Return the table in these bytes. Their content tells the format; the name is only a label."""
    check_file(len(data), settings)
    if not data or data.isspace():
        raise InputError("The file is empty.")
    read = _from_workbook if is_workbook(data) else _from_text
    table = _number_rows(read(data, reading, settings))
    return replace(table, name=name, notes=first_notes(table.notes))


def _number_rows(table: Table) -> Table:
    """Give an x to a lone column of numbers, which at most has labels before it and the names of groups after it.

    Other text after it is more likely a y that could not be read, which must be refused by its cause.
    """
    names, numeric = list(table.frame), table.names("number", "date")
    if len(numeric) != 1 or table.kind(numeric[0]) != "number" or "Row" in names:
        return table
    after = (table.frame[name].cat.categories for name in names[names.index(numeric[0]) + 1 :])
    if not all(0 < 10 * len(labels) <= len(table.frame) and labels.str[0].str.isalpha().all() for labels in after):
        return table
    note = "Only one column holds numbers, so a column 'Row' was added that counts the rows."
    return table.with_columns({"Row": np.arange(1.0, len(table.frame) + 1)}, note)


def read_path(path: Path, settings: Settings) -> bytes:
    try:
        path = as_path(path)
        if path.is_dir():
            raise InputError(f"{str(path)!r} is a folder; name a file in it.")
        if path.is_file():
            check_file(path.stat().st_size, settings)
            return path.read_bytes()
        with path.open("rb") as pipe:
            return b"".join(read_blocks(pipe, settings))
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"There is no file {str(path)[:200]!r}.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"The file {str(path)[:200]!r} cannot be read: {cause}.") from None


def _from_text(data: bytes, reading: Reading, settings: Settings) -> Table:
    for kind, opening in _NOT_TABLES.items():
        if opening.match(data):
            raise InputError(f"The file is {kind}; copy the table's cells and paste them, or save it as CSV.")
    text, encoding = decode(data, reading.encoding)
    assumed = reading.encoding is None and encoding == "cp1252"
    settled: dict[str, Any] = {"encoding": encoding}
    if is_jcamp(text) and not (reading.separator or reading.first_line):
        return read_jcamp(text.decode(), reading.model_copy(update=settled), settings)
    if reading.sheet is not None:
        raise InputError(f"There is no sheet {reading.sheet!r}: the file is text, not a workbook.")
    if is_json(text):
        grid, named = json_grid(text, reading.decimal_mark or ".", settings)
        if named and reading.header is None:  # and every record is data
            settled |= {"header": 1, "last_line": reading.last_line or len(grid)}
    else:
        grid, settled["separator"] = split_text(text, reading, settings)
    table = _from_grid(grid, reading.model_copy(update=settled), settings)
    note = "The text was read as Windows-1252; if letters look wrong, name another encoding."
    return replace(table, notes=(*table.notes, note)) if assumed else table


def _from_workbook(data: bytes, reading: Reading, settings: Settings) -> Table:
    """Return the chosen sheet, or the first that has a table of some size: a cover sheet may hold a date."""
    book = Workbook(data, reading.decimal_mark or ".", reading.sheet is None, settings)
    if reading.sheet is not None:
        return _from_sheet(book, find_sheet(book.names, reading.sheet), reading, settings)
    tables = []
    for sheet in book.visible[:_MOST_SHEETS_TRIED]:
        with suppress(NoTable):
            tables.append(_from_sheet(book, sheet, reading, settings))
            if _extent(tables[-1]) == (2, 3):
                break
    if not tables:
        raise NoTable("No table of numbers was found in the workbook; if it has one, name its sheet.")
    table = max(tables, key=_extent)
    note = f"Read the sheet {table.reading.sheet!r}, one of {len(book.names)}."
    return replace(table, notes=(note, *table.notes)) if len(book.names) > 1 else table


def _from_sheet(book: Workbook, sheet: int, reading: Reading, settings: Settings) -> Table:
    grid, name = book.grid(sheet), book.names[sheet]
    try:
        return replace(_from_grid(grid, reading.model_copy(update={"sheet": name}), settings), sheets=book.names)
    except NoTable as error:
        raise NoTable(str(error).replace("The file", f"The sheet {name!r}", 1)) from None


def _extent(table: Table) -> tuple[int, int]:
    """Return the numbers of columns and rows of values, counted as far as a fit needs them."""
    return min(2, len(table.names("number", "date"))), min(3, len(table.frame))


def _from_grid(grid: Grid, reading: Reading, settings: Settings) -> Table:
    layout = find_layout(grid, reading, settings)
    table = type_columns(layout, reading)
    if all(table.frame[name].isna().all() for name in table.names("number", "date")):
        raise NoTable("The file has no column of numbers or dates that can be read; check the options, if any.")
    header = layout.header.row
    settled = {
        "header": 0 if header is None else int(grid.lines[header]),
        "first_line": int(grid.lines[layout.rows[0]]),
        "last_line": int(grid.lines[layout.rows[-1]]),
    }
    table = replace(table, reading=table.reading.model_copy(update=settled), preview=_preview(grid, layout))
    wide = is_wide(table) if reading.wide is None else reading.wide
    numbered = header is None and reading.header is None and not wide
    notes = (*layout.notes, *["No line names the columns, so they are numbered."] * numbered, *table.notes)
    table = replace(table, notes=notes, reading=table.reading.model_copy(update={"wide": wide}))
    if wide:
        table = transpose(table, settings) if header is None else make_long(table, settings)
    around = np.union1d(np.r_[layout.skipped[:_MOST_REMARKS], layout.skipped[-100:]], layout.header.rows).astype(int)
    table = mark_missing(table, [grid.text(row, 1000) for row in around])
    return table if wide else add_sampled_x(add_date(table), grid, layout)


def _preview(grid: Grid, layout: Layout) -> tuple[PreviewLine, ...]:
    """Return the top of the file, both ends of the data, and some of what was skipped."""
    top = np.arange(min(len(grid), 20))
    below = layout.skipped[layout.skipped > layout.rows[0]]
    shown = np.r_[top, layout.skipped[:30], below[:30], below[-10:], layout.rows[:8], layout.rows[-2:]]
    roles: dict[int, Role] = dict.fromkeys(shown.tolist(), "skipped")
    places = np.minimum(np.searchsorted(layout.rows, shown), len(layout.rows) - 1)
    roles |= dict.fromkeys(layout.rows[places][layout.rows[places] == shown].tolist(), "data")
    roles |= dict.fromkeys(layout.header.rows, "header")
    if layout.header.units_row is not None:
        roles[layout.header.units_row] = "units"
    return tuple(PreviewLine(int(grid.lines[row]), grid.text(row, 300), roles[row]) for row in sorted(roles))
