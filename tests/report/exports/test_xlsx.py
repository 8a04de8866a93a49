"""Tables written as xlsx, and read back by two other libraries."""

import io
import re
import sys
import zipfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from leastwise.cli import main
from leastwise.errors import InputError
from leastwise.report.exports import xlsx
from leastwise.report.exports.xlsx import to_xlsx


def by_openpyxl(content):
    return [list(row) for row in openpyxl.load_workbook(io.BytesIO(content), read_only=True).active.values]


def by_calamine(content):
    rows = (
        CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    return [[None if cell == "" else cell for cell in row] for row in rows]


both = pytest.mark.parametrize("read", [by_openpyxl, by_calamine])


@both
def test_numbers_keep_every_bit_across_blocks_and_columns(read, monkeypatch):
    monkeypatch.setattr(xlsx, "_BLOCK", 200)
    numbers = np.random.default_rng(0).integers(2**64, size=(20, 30), dtype=np.uint64).view(float)
    numbers[0, :4] = 0.1 + 0.2, 5e-324, np.finfo(float).max, 123456789012345680
    numbers[::3, 5::4] = np.nan
    told = []
    header, *rows = read(to_xlsx({"A": pd.DataFrame(numbers).add_prefix("c")}, progress=lambda *now: told.append(now)))
    assert header == [f"c{place}" for place in range(30)]
    np.testing.assert_array_equal(np.array(rows, float), numbers)
    assert told == [(7, 20), (14, 20), (20, 20)]


@both
@pytest.mark.parametrize("dtype", [object, "str", "category"])
def test_text_stays_text(read, dtype):
    texts = ["=1+1", "{=A1}", "007", "1e5", "TRUE", "#N/A", "http://a.b", " a\tb\nc ", "<r>&amp;</r>", None, "µ😀"]
    content = to_xlsx({"A": pd.DataFrame({"=B2": pd.Series(texts, dtype=dtype)})})
    assert read(content) == [[text] for text in ["=B2", *texts]]
    assert {cell.data_type for cell in openpyxl.load_workbook(io.BytesIO(content)).active["A"] if cell.value} == {"s"}


def test_text_that_a_sheet_cannot_hold_is_escaped_or_cut():
    content = to_xlsx({"A": pd.DataFrame({"a": ["\0\r\uffff\udc80", "_x0041_", "a" * 40_000]}, dtype=object)})
    assert by_openpyxl(content)[1:] == [["_x0000__x000D__xFFFF__xDC80_"], ["_x005F_x0041_"], ["a" * 32_767]]


@both
@pytest.mark.parametrize("unit", ["ms", "us"])
def test_dates_stay_dates_if_a_spreadsheet_can_show_them(read, unit):
    moments = [datetime(2024, 2, 29, 13, 5, 7, 250_000), None, datetime(1900, 3, 1, 6), datetime(9999, 12, 31, 23)]
    early = [datetime(1850, 1, 1), datetime(1900, 2, 28, 6, 30)]
    rows = read(to_xlsx({"A": pd.DataFrame({"t": np.array(moments + early, f"M8[{unit}]")})}))
    assert [cell for (cell,) in rows[1:]] == [*moments, "1850-01-01", "1900-02-28T06:30"]


@both
def test_each_cell_of_a_mixed_column_keeps_its_type(read):
    mixed = [True, 1.5, "1", None, pd.Timestamp("2020-01-02 03:04"), np.False_, np.nan, pd.NaT, np.int64(7)]
    table = pd.DataFrame({"mixed": mixed, "used": np.arange(9) > 0, "n": pd.array([None, *range(8)], "Int64")})
    cells, used, counts = zip(*read(to_xlsx({"A": table.set_axis([0] * 9)}))[1:], strict=True)
    assert cells == (True, 1.5, "1", None, datetime(2020, 1, 2, 3, 4), False, None, None, 7)
    assert (cells[0] is used[1] is True, cells[5] is used[0] is False, counts) == (True, True, (None, *range(8)))


def test_sheets_have_their_styles_and_infinity_is_an_error():
    sheets = {"A": pd.DataFrame({"x": [-np.inf]}), "None": pd.DataFrame(), "B": pd.DataFrame({"words": ["Some."]})}
    numbers, empty, words = openpyxl.load_workbook(io.BytesIO(to_xlsx(sheets, prose={"B"})))
    assert (numbers["A2"].data_type, numbers["A1"].font.b, numbers.freeze_panes) == ("e", True, "A2")
    assert (empty["A1"].value, words["A2"].alignment.wrap_text, words["A2"].font.b) == (None, True, False)


def test_what_does_not_fit_is_refused(monkeypatch):
    with pytest.raises(InputError, match="holds 1,048,575 rows"):
        to_xlsx({"A": pd.DataFrame({"x": np.zeros(2**20, bool)})})
    monkeypatch.setattr(xlsx, "_MOST_BYTES", 2000)
    with pytest.raises(InputError, match="too many cells"):
        to_xlsx({"A": pd.DataFrame({"x": range(100)})})


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_terminal_sees_progress(tmp_path, monkeypatch, is_terminal):
    monkeypatch.setattr(sys, "stderr", errors := type("Errors", (io.StringIO,), {"isatty": lambda _: is_terminal})())
    (tmp_path / "a.csv").write_text("x,y\n1,2\n2,3\n3,5\n4,6")
    main(["fit", str(tmp_path / "a.csv"), "--save-workbook", str(tmp_path / "a.xlsx")])
    shown = r"(\rWriting \d+ rows.*)+\rWriting \d+ rows \[#{20}\] 100\.0%, \d+ s\r +\r"
    assert re.fullmatch(shown * is_terminal, errors.getvalue())
    assert zipfile.is_zipfile(tmp_path / "a.xlsx")
