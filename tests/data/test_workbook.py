import datetime
import io
import sys
import zipfile

import numpy as np
import openpyxl
import pytest

from leastwise.data.read import read_table
from leastwise.errors import InputError
from tests.data.ways import WORKBOOKS, ods, xlsx

ROWS = [["x", "y"], [1, 2.5], [2, 4.5], [3, 7]]


@pytest.mark.parametrize("write", WORKBOOKS)
def test_sheets(write):
    cover = [["Report"], ["Issued", datetime.date(2024, 1, 31)]]
    data = write({"Cover": cover, "Empty": [], "Run A": [[], [], *ROWS], "Run B": [["u", "v"], [5, 6], [7, 8]]})
    table = read_table(data)
    assert table.frame.to_numpy().tolist() == ROWS[1:]
    assert table.sheets == ("Cover", "Empty", "Run A", "Run B")
    assert (table.reading.sheet, table.reading.header) == ("Run A", 3)
    for sheet in ("Run B", "run b", 4):
        assert list(read_table(data, sheet=sheet).frame) == ["u", "v"]
    with pytest.raises(InputError, match="no sheet 'C'; the workbook has 'Cover'"):
        read_table(data, sheet="C")
    with pytest.raises(InputError, match="The sheet 'Empty' has no"):
        read_table(data, sheet="Empty")


@pytest.mark.parametrize("options", [{}, {"decimal": ","}, {"thousands": "."}])
@pytest.mark.parametrize("write", WORKBOOKS)
def test_numbers_keep_their_value_beside_numbers_typed_as_text(write, options):
    table = read_table(write({"A": [["x", "y"], [1.234, "0,5"], [2.345, 1.234], [1 / 8, 2]]}), **options)
    assert table.frame.to_numpy().tolist() == [[1.234, 0.5], [2.345, 1.234], [0.125, 2]]


def test_errors_times_and_notes_at_the_side():
    rows = [
        ["t", "y", None, None, None],
        [datetime.timedelta(seconds=1.5), 1, None, "slope", 2.25],
        [datetime.time(0, 1), "#DIV/0!"],
        [datetime.timedelta(hours=25), 3],
    ]
    table = read_table(xlsx({"A": rows}))
    np.testing.assert_array_equal(table.frame[["t", "y"]], [[1.5, 1], [60, np.nan], [90_000, 3]])
    assert table.unreadable == {"y": {1: "#DIV/0!"}}


def test_a_hidden_sheet_is_read_only_when_named():
    book = openpyxl.load_workbook(io.BytesIO(xlsx({"Old": [["a", "b"], *ROWS[1:]], "New": ROWS})))
    book["Old"].sheet_state, book.active = "hidden", 1
    book.save(file := io.BytesIO())
    assert list(read_table(file.getvalue()).frame) == ["x", "y"]
    assert list(read_table(file.getvalue(), sheet="Old").frame) == ["a", "b"]


def edited(data, old, new):
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(file := io.BytesIO(), "w", 8) as target:
        assert any(old in source.read(name) for name in source.namelist())
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return file.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on memory")
def test_a_stray_cell_far_away_is_refused():
    with pytest.raises(InputError, match="stray cells"):
        read_table(edited(xlsx({"A": ROWS}), b'r="B4"', b'r="XFD1048576"'))


def test_rows_repeated_without_end_are_refused():
    data = edited(ods({"A": ROWS}), b"<table:table-row>", b'<table:table-row table:number-rows-repeated="999999">')
    data = edited(data, b"<table:table-cell ", b'<table:table-cell table:number-columns-repeated="999" ')
    with pytest.raises(InputError, match=r"limit|damaged"):
        read_table(data)


def test_the_unpacked_size_is_limited(monkeypatch):
    monkeypatch.setenv("LEASTWISE_MAX_UNPACKED_MB", "1")
    with pytest.raises(InputError, match="LEASTWISE_MAX_UNPACKED_MB"):
        read_table(edited(xlsx({"A": ROWS}), b"<sheetData>", b"<sheetData>" + b" " * 2_000_000))


def test_an_archive_that_is_no_workbook():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("table.csv", "1,2")
    with pytest.raises(InputError, match="unpack it"):
        read_table(file.getvalue())
