"""Finding the table among titles, settings, units, totals and notes."""

import numpy as np
import pytest

from leastwise.data.reading.read import read_table
from leastwise.data.table import AmbiguousError
from leastwise.errors import InputError

NAN = np.nan
X, Y = [1, 2, 3], [2.5, 4.5, 7]
ROWS = "1,2.5\n2,4.5\n3,7\n"


def read(text, **options):
    return read_table(text.encode(), **options)


def check(table, **columns):
    assert list(table.frame) == list(columns)
    for name, values in columns.items():
        np.testing.assert_array_equal(table.frame[name], values)


@pytest.mark.parametrize(
    "text",
    [
        f"x,y\n{ROWS}",
        f"Run 7 of 2024\n\nx,y\n{ROWS}",
        f"Operator,Ann\nRate,100\nGain,2.5\n\nx,y\n{ROWS}",
        f"3\nx,y\n{ROWS}",
        f"3,2\nx,y\n{ROWS}",
        f"[Header]\nPoints=3\n[Data]\nx,y\n{ROWS}",
        f'"An unclosed quote\nx,y\n{ROWS}',
        f"sep=,\nx,y\n{ROWS}",
        f"```csv\nx,y\n{ROWS}```\n",
        f"# made 1,2\n# x,y\n{ROWS}",
        f"#x,y\n# ------\n{ROWS}",
        f"# x y\n{ROWS}",
        f"Input,Output\nx,y\n{ROWS}",
        f"x,y\n{ROWS}Total,14\n",
        f"x,y\n{ROWS},14\n",
        f"x,y\n{ROWS}\nMean,4.67\nSlope,2.25\nSource: our lab, 2024\n",
        f"x,y\n{ROWS},\n,\n,\n",
        f"x,y\n{ROWS}\n2024\n",
        f"x,y\n{ROWS}\na,b\n10,20\n30,40\n",
        f"a,b\n10,20\n30,40\n\nx,y\n{ROWS}",
        "x,y\n1,2.5\n\n   \nx,y\n2,4.5\n# 9,9\npaused\nSubtotal,7\n3,7",
        "x,y\n1,2.5\n\nx,y\n2,4.5\n\nx,y\n3,7",
        "x,y,\n1,2.5,\n2,4.5,\n3,7,\n",
        ",,\n,x,y\n,1,2.5\n,2,4.5\n,3,7\n",
        'x, y\n"1", "2.5"\n 2 , 4.5 \n3,7,a remark\n',
        "x,y\r1,2.5\r\n2,4.5\n3,7\r\x1a",
        "x\t\ty\n1\t\t2.5\n2\t4.5\n3 \t\t7\n",
        "  x     y\n---   ---\n  1   2.5  \n  2   4.5 # checked\n  3     7\n",
        "Start 1 Start 2\n500 250 2.5 0.1\nDegrees: 12\n\n\nData: x y\n1 2.5\n2 4.5\n3 7\n",
        "x y\n1 2,5\n2 4,5\n3 7,0\n",
        "| x | y |\n|---|---|\n| 1 | 2.5 |\n| 2 | 4.5 |\n| 3 | 7 |\n",
        "Gain, offset, 1, 2\nx;y\n1;2,5\n2;4,5\n3;7\n",
        "".join(f"setting_{n}\t{n}\n" for n in range(9)) + f"x,y\n{ROWS}",
        "".join(f"setting_{n},{n}\n" for n in range(20)) + f"x,y\n{ROWS}",
    ],
)
def test_the_same_table_is_found(text):
    check(read(text), x=X, y=Y)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (ROWS, ["Column 1", "Column 2"]),
        ("(1, 2.5)\n(2,4.5),\n(3,7)", ["Column 1", "Column 2"]),
        (f"A title\n{ROWS}", ["Column 1", "Column 2"]),
        (f"3\n{ROWS}", ["Column 1", "Column 2"]),
        (f"#Unit=,mm\n{ROWS}", ["Column 1", "Column 2"]),
        (f"Rate:,100\n{ROWS}", ["Column 1", "Column 2"]),
        (f"a,a\n{ROWS}", ["a", "a 2"]),
        (f",y\n{ROWS}", ["Column 1", "y"]),
        (f",220.0\n{ROWS}", ["Column 1", "220.0"]),
        (f"nm,20\n{ROWS}", ["nm", "20"]),
        (f"#,% yield\n{ROWS}", ["#", "% yield"]),
        (f"m,V\n{ROWS}", ["m", "V"]),
        (f"Time:,Height:\n{ROWS}", ["Time:", "Height:"]),
        (f'"time,\nin s","say ""y"""\n{ROWS}', ["time, in s", 'say "y"']),
        ("Time (s) Height (m)\n" + ROWS.replace(",", " "), ["Time (s)", "Height (m)"]),
        ("Fuel flow   Power out\n" + ROWS.replace(",", " "), ["Fuel flow", "Power out"]),
    ],
)
def test_names(text, names):
    check(read(text), **dict(zip(names, [X, Y], strict=True)))


@pytest.mark.parametrize("units", ["s,mV", "(s),(mV)", "[s],[mV]", "s,mV\n,Avg"])
def test_a_units_row_goes_to_the_labels(units):
    table = read(f"t,U\n{units}\n\n{ROWS}")
    assert [table.label(name) for name in table.frame] == ["t (s)", "U (mV)"]
    assert table.frame["t"].tolist() == X


def test_a_units_row_with_unknown_units_keeps_the_names():
    table = read("site,depth,flux\n,fathom,µmol m-2 s-1\nA,1,2\nB,2,3\n")
    assert list(table.frame) == ["site", "depth", "flux"]
    assert table.units == {"depth": "fathom", "flux": "µmol m-2 s-1"}


@pytest.mark.parametrize(
    ("rows", "x", "y", "unreadable"),
    [
        ("1,<0.01\n2,4\n3,5\n4,***", [1, 2, 3, 4], [NAN, 4, 5, NAN], {"y": {0: "<0.01", 3: "***"}}),
        ("blank,0.1\n2,4\n3,5", [NAN, 2, 3], [0.1, 4, 5], {"x": {0: "blank"}}),
        ("1,\n2,4\n,5\n4\n5,6", [1, 2, NAN, 4, 5], [NAN, 4, 5, NAN, 6], {}),
        (
            "1,2\n#N/A,3\n3,inf\n4,1e999",
            [1, NAN, 3, 4],
            [2, 3, NAN, NAN],
            {"x": {1: "#N/A"}, "y": {2: "inf", 3: "1e999"}},
        ),
        ("1,2\nNA,NA\n3,4", [1, NAN, 3], [2, NAN, 4], {"x": {1: "NA"}, "y": {1: "NA"}}),
        ("1,2\nno,signal\n3,4", [1, NAN, 3], [2, NAN, 4], {"x": {1: "no"}, "y": {1: "signal"}}),
        ('1,2\n2,"3\n3,4\n4,5', [1, 2, 3, 4], [2, NAN, 4, 5], {"y": {1: '"3'}}),
    ],
)
def test_rows_with_bad_cells_stay_and_are_named(rows, x, y, unreadable):
    table = read(f"x,y\n{rows}")
    check(table, x=x, y=y)
    assert table.unreadable == unreadable


def test_without_a_header_a_first_row_with_a_gap_is_data():
    check(read("1,NA\n2,\n3,4\n4,5"), **{"Column 1": [1, 2, 3, 4], "Column 2": [NAN, NAN, 4, 5]})


def test_text_columns():
    table = read('name,x,y\n"Smith, J",1,2\n#1,2,3\n"two\nlines",3,4\nNA,4,5\n5" disk,5,6\nTotal,15,20\n')
    assert table.frame["name"].tolist() == ["Smith, J", "#1", "two\nlines", "NA", '5" disk']
    assert table.notes == ("Skipped line 8, below the data: 'Total,15,20'.",)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("x,y\n1,2.5\n,\n2,4.5\n3,7\n", "line 3"),
        ("x,y\n\n1,2.5\n\n2,4.5\n , \n3,7\n,\n", "lines 4 and 6"),
    ],
)
def test_empty_lines_among_the_rows_are_named_since_they_shift_the_numbers_of_later_rows(text, lines):
    check(table := read(text), x=X, y=Y)
    assert table.notes == (f"Rows are counted without the empty {lines}.",)


def test_total_as_an_entity_is_data():
    assert len(read("who,year,v\nA,1,2\nA,2,3\nTotal,1,4\nTotal,2,5\n").frame) == 4


def test_a_header_over_an_index_and_text():
    assert list(read(",kind\n0,a\n1,b\n2,c").frame) == ["Column 1", "kind"]


def test_tabs_that_only_line_columns_up():
    check(
        read("state\tx y\nTexas\t\t1 2.5\nVirginia 2\t4.5\nOhio\t\t3\t7\n"),
        state=["Texas", "Virginia", "Ohio"],
        x=X,
        y=Y,
    )


def test_a_header_vouches_for_its_commas():
    check(read("x,y\n1,2 ± 0.1\n2,3 ± 0.2"), x=[1, 2], y=["2 ± 0.1", "3 ± 0.2"])


def test_columns_numbered_as_pandas_does():
    table = read("0,1,2\n" + "0.5,1.0,2.5\n" * 5)
    assert (list(table.frame), len(table.frame)) == (["0", "1", "2"], 5)
    assert "taken for the columns' names" in table.notes[0]
    assert len(read("0,1,2\n" + "1,1.5,2.5\n" * 5).frame) == 6


@pytest.mark.parametrize("header", ["x site y\n", ""])
def test_decimal_commas_and_text_between_blanks(header):
    table = read(f"{header}0,5 North 1,25\n1,5 South 2,5\n2,5 East 3,75")
    assert table.frame.to_numpy().tolist() == [[0.5, "North", 1.25], [1.5, "South", 2.5], [2.5, "East", 3.75]]


def test_row_names_as_r_writes_them():
    table = read('"x" "y"\n"1" 1 2.5\n"2" 2 4.5\n"3" 3 7\n')
    check(table, **{"Column 1": [1, 2, 3], "x": X, "y": Y})


def test_a_gap_between_blanks_does_not_shift_the_cells():
    table = read("a b c\n1 2 3\n2 4\n3 4 5\n4 5 6\n")
    check(table, a=[1, 3, 4], b=[2, 4, 5], c=[3, 5, 6])
    assert "line 3" in table.notes[0]


@pytest.mark.parametrize("rows", ["1,5,2,5\n2,5,3,5\n3,5,4,5", "1,900\n2,950\n3,980\n4,1,200\n5,1,400"])
def test_commas_inside_unquoted_numbers_are_refused(rows):
    with pytest.raises(InputError, match=r"Line \d has \d cells where 2 are expected"):
        read(f"x,y\n{rows}")


def test_one_column_gets_the_row_number():
    check(read("y\n2.5\n4.5\n7"), y=Y, Row=X)


def test_one_column_with_commas_is_a_question():
    with pytest.raises(AmbiguousError, match="separator='none'"):
        read("y\n2,5\n4,5\n7,0")
    check(read("y\n2,5\n4,5\n7,0", separator="none"), y=Y, Row=X)


def test_two_rows_are_read_as_columns():
    check(read("x,1,2,3,4\ny,2.5,4.5,7,8"), x=[*X, 4], y=[*Y, 8])


@pytest.mark.parametrize("years", ["2000,2001,2002", "2000 [YR2000],2001 [YR2001],2002 [YR2002]"])
def test_years_across_become_rows(years):
    table = read(f"Source,bank\n\nCountry,{years}\nAtlantis,,,\nUtopia,1,..,3\nWorld,4,5,6\n")
    assert table.frame["Country"].tolist() == ["Atlantis"] * 3 + ["Utopia"] * 3 + ["World"] * 3
    assert table.frame["Year"].tolist() == [2000, 2001, 2002] * 3
    np.testing.assert_array_equal(table.frame["Value"], [NAN, NAN, NAN, 1, NAN, 3, 4, 5, 6])
    assert table.unreadable == {"Value": {4: ".."}}


def test_wide_can_be_set_either_way():
    assert read("c,2000,2001\nA,1,2\nB,3,4", wide=False).frame.shape == (2, 3)
    check(read("dose,0.5,1\n7,1,2\n8,3,4", wide=True), dose=[7, 7, 8, 8], x=[0.5, 1, 0.5, 1], Value=[1, 2, 3, 4])
    with pytest.raises(InputError, match="cannot be read as wide"):
        read(f"x,y\n{ROWS}", wide=True)


def test_data_that_look_like_years_are_not_a_header():
    assert read("A,2001,2002,2003\nB,2004,2005,2006\nC,1,2,3\nD,1,2,3").frame.shape == (4, 4)


def test_the_lines_can_be_set():
    text = f"a,b\n10,20\n30,40\n\nx,y\n{ROWS}"
    assert any("Lines 2 to 3 hold another table" in note for note in read(text).notes)
    for options in [{"header": 1}, {"first_line": 2}, {"last_line": 3}, {"first_line": 2, "last_line": 3}]:
        check(read(text, **options), a=[10, 30], b=[20, 40])
    check(read(ROWS, header=1), **{"1": X[1:], "2.5": Y[1:]})
    check(read(f"x,y\n{ROWS}", header=0), **{"Column 1": X, "Column 2": Y})
    with pytest.raises(InputError, match="no data from line 90 on"):
        read(text, first_line=90)


def test_the_preview_tells_what_each_line_was_taken_for():
    table = read("Title\nt,U\ns,V\n" + "1,2\n" * 500 + "pause\n" + "1,2\n" * 500 + "End\n")
    roles = {line.line: line.role for line in table.preview}
    expected = {1: "skipped", 2: "header", 3: "units", 4: "data", 504: "skipped", 1004: "data", 1005: "skipped"}
    assert roles.items() >= expected.items()
    assert len(roles) < 40
    assert table.preview[1].text == "t,U"
    assert (table.reading.header, table.reading.first_line, table.reading.last_line) == (2, 4, 1004)


def test_a_header_of_numbers_over_labels():
    table = read("Sample,10,20\nA,1,2.5\nB,2,4.5\nC,3,7\n")
    check(table, Sample=["A", "B", "C"], **{"10": X, "20": Y})
    assert "taken for the columns' names" in table.notes[0]
    assert len(read("A,10,20\nB,1,2.5\nC,2,4.5\n").frame) == 3
    assert len(read("sample,10,20\nblank,1,2.5\nsample,2,4.5\n").frame) == 3


def test_a_row_of_numbers_never_becomes_the_header_unsaid():
    assert "Line 1 holds numbers" in read(f"blank,0.02\n{ROWS}").notes[0]


@pytest.mark.parametrize(
    ("last", "rows"),
    [(",4,9", 4), (",6,14", 3), (",2,4.67", 3), ("All,6,14", 3), ("Total (n=3),6,14", 3), ("Mean,2,5\nSEM,1,1", 3)],
)
def test_a_last_row_is_data_unless_it_sums_up(last, rows):
    assert len(read(f"g,x,y\nA,1,2.5\nB,2,4.5\nC,3,7\n{last}\n").frame) == rows


def test_the_longer_of_two_series_keeps_its_last_row():
    assert read("x,y,u,v\n1,2,1,3\n2,4,2,5\n3,6,3,8\n4,8,4,8\n,,5,9\n").frame["v"].tolist() == [3, 5, 8, 8, 9]


def test_last_rows_with_unreadable_numbers_stay_and_are_named():
    assert read(f"x,y\n{ROWS}1k,8\n2k,9\n").unreadable == {"x": {3: "1k", 4: "2k"}}


def test_another_quantity_under_a_new_header_is_another_table():
    table = read(f"x,y\n{ROWS}x,z\n1,30\n2,50\n")
    check(table, x=X, y=Y)
    assert "Lines 6 to 7 hold another table" in table.notes[0]


def test_a_table_as_r_and_pandas_print_it():
    check(read("   x    y\n1  1  2.5\n2  2  4.5\n3  3  7.0\n"), **{"Column 1": X, "x": X, "y": Y})


def test_labels_that_all_start_with_a_hash():
    check(read("id,x,y\n#1,1,2.5\n#2,2,4.5\n#3,3,7\n"), id=["#1", "#2", "#3"], x=X, y=Y)


def test_settings_do_not_turn_tabs_into_blanks():
    text = "Samples\t3\t\nX0\t0\t\n***End***\t\t\nx\ty\tComment\n" + ROWS.replace(",", "\t")
    assert read(text).frame[["x", "y"]].to_dict("list") == {"x": X, "y": Y}


def test_two_digit_years_run_on_through_1969():
    def years(*short):
        return read("d,y\n" + "".join(f"1/15/{year},1\n" for year in short)).frame["d"].dt.year.tolist()

    assert years(55, 67, 69, 99, "05", 24) == [1955, 1967, 1969, 1999, 2005, 2024]
    assert years(70, 24) == [1970, 2024]


def test_an_empty_margin_hides_neither_header_nor_total():
    table = read("Title,,,\n,Sample,10,20\n,A,1,2.5\n,B,2,4.5\n,C,3,7\n,,6,14\n")
    check(table, Sample=["A", "B", "C"], **{"10": X, "20": Y})


@pytest.mark.parametrize(("last", "rows"), [(",0.438,", 4), (",0.9,1", 4), (",0.433,", 3), (",0.43,", 3), (",1.3,", 3)])
def test_a_reading_with_no_x_is_a_total_only_if_its_digits_agree(last, rows):
    assert len(read(f"c,OD,dilution\n1,0.152,1\n2,0.305,1\n8,0.843,1\n{last}\n").frame) == rows
