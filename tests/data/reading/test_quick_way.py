"""Long files, whose plain cells Arrow converts, read as they do when every cell is read by its shape."""

import numpy as np
import pytest

from leastwise.data.reading.cells import column, plain
from leastwise.data.reading.read import read_table
from leastwise.errors import InputError

ROWS = 700
ODD = [
    "NA",
    "n/a",
    "-",
    ".",
    "",
    "nan",
    "inf",
    "<0,01",
    "1.250",
    "1,250",
    "1.5",
    "1,5",
    "1.234,5",
    "1,234.5",
    "1,234,567",
]
ODD += ["5 mV", "4,2*", "5-", "1e", "1e999", " 7 ", '"', '""', '"8"', '"NA"', '"1""2"', '"a\nb"', "0", "2024-01-01"]
OPTIONS = [{}] * 6 + [{"decimal": ","}, {"decimal": "."}, {"thousands": ","}, {"thousands": "."}]


def outcome(data, **options):
    try:
        table = read_table(data, **options)
    except InputError as error:
        return str(error)
    return table.frame.to_csv(), table.notes, table.units, table.unreadable, table.reading


def long_file(random):
    def pick(*choices):
        return choices[random.integers(len(choices))]

    separator, mark, quote = pick(";", "\t", ","), pick(".", ","), pick("", "", '"')
    quote = '"' if separator == mark else quote
    columns = [
        [f"{x:.{digits}f}".replace(".", mark) for x in random.normal(0, pick(1, 500), ROWS)]
        for digits in (pick(0, 2, 4), pick(0, 2, 3))
    ]
    columns += pick([], [[f"2024-01-01 00:{row // 60:02}:{row % 60:02}.5" for row in range(ROWS)]])
    columns = [[f"{quote}{cell}{quote}" for cell in cells] for cells in columns]
    for _ in range(pick(0, 1, 2, 3)):
        cells, odd = pick(*columns), pick(*ODD)
        for row in random.integers(ROWS, size=pick(1, 1, 30)):
            cells[row] = odd
    return "\n".join(map(separator.join, ["xyt"[: len(columns)], *zip(*columns, strict=True)])).encode(), pick(*OPTIONS)


@pytest.mark.parametrize("seed", range(20))
def test_the_quick_way_changes_nothing(seed, monkeypatch):
    monkeypatch.setattr(plain, "_BLOCK", 150)
    data, options = long_file(np.random.default_rng(seed))
    quick = outcome(data, **options)
    monkeypatch.setattr(column, "convert_plain", lambda *_: {})
    assert quick == outcome(data, **options)


@pytest.mark.parametrize("line", ["{};{},25", '"{}","{}.25"', '"{}","{},25"', "{},{}.25"])
def test_commas_quotes_and_gaps_leave_only_the_ends_to_the_slow_way(line, monkeypatch):
    lines = [line.format(row, row) for row in range(3000)]
    lines[1500] = lines[1500].replace("1500,25", "NA").replace("1500.25", "NA")
    shaped, find_shapes = [], column.find_shapes
    monkeypatch.setattr(column, "find_shapes", lambda cells: shaped.append(len(cells)) or find_shapes(cells))
    values = read_table("\n".join(lines).encode()).frame.iloc[:, 1]
    np.testing.assert_array_equal(values, np.where(np.arange(3000) == 1500, np.nan, np.arange(3000) + 0.25))
    assert max(shaped) < 1000


def test_a_dot_among_whole_hundreds_is_a_question_wherever_it_stands():
    lines = [f"{row};{'1.250' if row == 400 else 900 + row % 90}" for row in range(800)]
    assert "a dot or a comma in 1.250" in outcome("\n".join(["x;y", *lines]).encode())
