"""Tables as the sheets of an xlsx file.

xlsxwriter makes the file with its styles and empty sheets. Their rows are spelled here, a block at a time with Arrow,
since the library would take a call for each cell, and would round numbers to 16 digits.
"""

import io
import re
import zipfile
from collections.abc import Container, Iterator, Mapping
from datetime import date
from numbers import Real
from typing import IO, NamedTuple
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from leastwise.errors import InputError
from leastwise.fitting.groups.fits import Progress

MOST_ROWS = 1_048_575
"""How many rows a sheet holds below its header."""
_MOST_CHARACTERS = 32_767
_MOST_BYTES = 2_000_000_000  # of a sheet's XML; beyond 2 GiB a zip file needs an extension that not all programs read
_BLOCK = 100_000  # cells
_DAY_ZERO, _DAY = np.datetime64("1899-12-30"), np.timedelta64(1, "D")
# Spreadsheets agree on the dates from 1900-03-01 to 9999-12-31, which have these numbers.
_FIRST_DAY, _LAST_DAY = 61, 2_958_465
# The format spells as _xHHHH_ what XML cannot hold, and the underscore of any text that looks like that.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


class _Styles(NamedTuple):
    """The attribute that gives a cell each style."""

    header: str
    date: str
    text: str


def check_rows(rows: int) -> None:
    if rows > MOST_ROWS:
        raise InputError(f"A workbook holds {MOST_ROWS:,} rows, and there are more. Export the data as CSV.")


def to_xlsx(sheets: Mapping[str, pd.DataFrame], prose: Container[str] = (), progress: Progress | None = None) -> bytes:
    """Return the file. The sheets named in `prose` wrap their text. `progress` is told the rows done, and of all."""
    check_rows(max(map(len, sheets.values())))
    tables = {f"xl/worksheets/sheet{number}.xml": table for number, table in enumerate(sheets.values(), 1)}
    done, total, content = 0, sum(map(len, sheets.values())), io.BytesIO()
    with _empty_workbook(sheets, prose) as empty, zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, True, 2) as full:
        for name in empty.namelist():
            with full.open(name, "w") as part:
                if name not in tables:
                    part.write(empty.read(name))
                    continue
                for rows in _fill_sheet(part, empty.read(name).decode(), tables[name]):
                    done += rows
                    if progress:
                        progress(done, total)
    return content.getvalue()


def _empty_workbook(sheets: Mapping[str, pd.DataFrame], prose: Container[str]) -> zipfile.ZipFile:
    """Return a workbook whose sheets hold only a blank cell in each of the styles, from which to copy these."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        for name, table in sheets.items():
            page = book.add_worksheet(name)
            page.set_column(0, table.shape[1] - 1, 120 if name in prose else 19)
            page.freeze_panes(1, 0)
            text = {"text_wrap": True, "valign": "top"} if name in prose else {}
            for place, style in enumerate([{"bold": True}, {"num_format": "yyyy-mm-dd hh:mm:ss"}, text]):
                page.write_blank(0, place, None, book.add_format(style))
    return zipfile.ZipFile(content)


def _fill_sheet(part: IO[bytes], empty: str, table: pd.DataFrame) -> Iterator[int]:
    """Write an empty sheet's XML with the table's rows in it, and yield the length of each block that is done."""
    before, samples, after = re.split("</?sheetData>", empty)
    styles = _Styles(*re.findall(r'<c r="[ABC]1"( s="\d+")', samples))
    extent = f'<dimension ref="A1:{xl_col_to_name(max(table.shape[1] - 1, 0))}{len(table) + 1}"/>'
    size = part.write(re.sub("<dimension [^>]*>", extent, before).encode() + b"<sheetData>")
    size += part.write(_rows(pd.DataFrame([table.columns], dtype=object), 1, styles._replace(text=styles.header)))
    step = 1 + _BLOCK // max(table.shape[1], 1)
    for start in range(0, len(table), step):
        block = table.iloc[start : start + step]
        if (size := size + part.write(_rows(block, start + 2, styles))) > _MOST_BYTES:
            raise InputError("There are too many cells for a workbook. Export the data as CSV.")
        yield len(block)
    part.write(f"</sheetData>{after}".encode())


def _rows(block: pd.DataFrame, first: int, styles: _Styles) -> pa.Buffer:
    """Return the XML of these rows, of which the first has this number. A missing value has no cell."""
    numbers = pa.array(np.arange(first, first + len(block))).cast(pa.string())
    cells = [
        _join(f'<c r="{xl_col_to_name(place)}', numbers, '"', _contents(column, styles), "</c>").fill_null("")
        for place, (_, column) in enumerate(block.items())
    ]
    rows = _join('<row r="', numbers, '">', *cells, "</row>")
    return pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "")[0].as_buffer()


def _contents(column: pd.Series, styles: _Styles) -> pa.StringArray:
    """Return what stands between each cell's address and its closing tag, or null where the value is missing."""
    match column.dtype.kind:
        case "b":
            return pc.if_else(pa.array(column), ' t="b"><v>1</v>', ' t="b"><v>0</v>')
        case "i" | "u" | "f":
            numbers = pa.array(column)
            return pc.if_else(pc.is_inf(numbers), ' t="e"><v>#DIV/0!</v>', _values(numbers))
        case "M":
            return _dates(column.to_numpy(), styles)
    if column.dtype == object:
        return _mixed(column, styles)
    places, distinct = column.factorize()
    return _mixed(pd.Series(distinct, dtype=object), styles).take(pa.array(places, mask=places < 0))


def _mixed(column: pd.Series, styles: _Styles) -> pa.StringArray:
    """Return the contents of cells that each have a type of their own."""
    contents, dtypes = np.full(len(column), None), np.array([_dtype_for(value) for value in column], str)
    for dtype in set(dtypes[filled := column.notna().to_numpy()]):
        values = column[own := filled & (dtypes == dtype)]
        found = _texts(values, styles) if dtype == "str" else _contents(values.astype(dtype), styles)
        contents[own] = found.to_numpy(zero_copy_only=False)
    return pa.array(contents, pa.string())


def _dtype_for(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "bool"
    return "float" if isinstance(value, Real) else "M8[us]" if isinstance(value, date | np.datetime64) else "str"


def _dates(moments: np.ndarray, styles: _Styles) -> pa.StringArray:
    """Return dates as numbers of days, but those that a spreadsheet cannot show as ISO text."""
    days = (moments.astype("M8[us]") - _DAY_ZERO) / _DAY
    contents = _join(styles.date, _values(pa.array(days, from_pandas=True)))
    if (beyond := (days < _FIRST_DAY) | (days >= _LAST_DAY + 1)).any():
        return pc.replace_with_mask(contents, beyond, _texts(np.datetime_as_string(moments[beyond], "auto"), styles))
    return contents


def _values(numbers: pa.Array) -> pa.StringArray:
    """Arrow spells a number with the fewest digits that give it back exactly."""
    return _join("><v>", numbers.cast(pa.string()), "</v>")


def _texts(values: pd.Series | np.ndarray, styles: _Styles) -> pa.StringArray:
    """A cell of this type is text whatever it holds, and never a formula."""
    texts = (_UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(each)[:_MOST_CHARACTERS]) for each in values)
    opening = f'{styles.text} t="inlineStr"><is><t xml:space="preserve">'
    return _join(opening, pa.array(map(escape, texts), pa.string()), "</t></is>")


def _join(*parts: str | pa.StringArray) -> pa.StringArray:
    return pc.binary_join_element_wise(*parts, "")
