"""Labels, flags, headers of several rows, and recordings with a start and an increment."""

import numpy as np
import pytest

from leastwise.data.reading.read import read_table
from leastwise.data.suggest import suggest_columns
from leastwise.data.table import AmbiguousError
from leastwise.errors import InputError

NAN = np.nan


def read(text, **options):
    return read_table(text.replace(" / ", "\n").encode(), **options)


def labelled(*labels, **options):
    return read("g,x,y\n" + "".join(f"{label},{row},{row / 2}\n" for row, label in enumerate(labels)), **options)


@pytest.mark.parametrize(
    "labels",
    [
        ["10 mg", "10 mg", "20 mg", "20 mg", "control", "control"],
        ["control", "control", "5%", "5%", "10%", "10%"],
        ["500 mg", "500 mg", "1 mL", "1 mL"],
        ["1A", "1B", "2A", "3A"],
        ["1 a", "1 b", "2 a"],
        ["10 n", "100 n", "1 u"],
        ["Ann", "Bob", "Cy", "Max"],
        ["R0", "R1", "R2"],
        ["NY", "TX", "CA", "SD"],
    ],
)
def test_labels_stay_labels_and_keep_their_rows(labels):
    assert labelled(*labels).frame["g"].tolist() == labels


@pytest.mark.parametrize("last", [["control"], ["2b"], ["blank", "vehicle"], ["", "control", "control"]])
def test_labelled_rows_below_numbers_are_data(last):
    rows = "".join(f"{label},4,8\n" if label else "\n" for label in last)
    table = read(f"g,x,y / 1,1,2 / 2,2,4 / 3,3,6 / 4,3,6 / {rows}")
    assert table.as_written("g").tolist() == ["1", "2", "3", "4", *filter(None, last)]


@pytest.mark.parametrize("last", ["Max,4,6", "Min,1,2 / Max,4,6", "SD,1.53,2.08"])
def test_statistics_below_labels_are_skipped(last):
    assert len(read(f"g,x,y / A,1,2 / B,2,5 / C,4,6 / {last}").frame) == 3


@pytest.mark.parametrize("last", ["Slope,1.2,0.1", "Made on: 3,4,5", " / Fit,1,2", "Total,7,13 / Ratio,1,2"])
def test_results_below_numbers_are_skipped(last):
    assert len(read(f"1,1,2 / 2,2,5 / 3,4,6 / {last}").frame) == 3


def test_a_label_that_an_earlier_table_has_too_keeps_its_row():
    assert len(read("g,u / 1,5 / control,6 /  / g,v / 1,2 / 2,3 / 3,4 / control,1").frame) == 4


def test_suffixes_can_be_overruled():
    doses = ["10 mg", "10 mg", "20 mg", "20 mg", "control", "control"]
    np.testing.assert_array_equal(labelled(*doses, suffixed_numbers=True).frame["g"], [10, 10, 20, 20, NAN, NAN])
    assert labelled("1A", "2A", suffixed_numbers=False).frame["g"].tolist() == ["1A", "2A"]


@pytest.mark.parametrize("cell", ["5.5 b", "5.5 ep", "5.5 p", "5.5*", "5.5 (e)", "5.5[u]", "5,5 E"])
@pytest.mark.parametrize("copies", [1, 400])
def test_a_flag_after_a_number_is_set_aside(cell, copies):
    table = read("x\ty\n" + f"1\t4\n2\t{cell}\n3\t: c\n" * copies)
    np.testing.assert_array_equal(table.frame["y"], [4, 5.5, NAN] * copies)
    assert "A flag was set aside" in table.notes[0]
    assert not table.units


def test_a_unit_is_a_flag_only_among_flags():
    assert read("x,y / 1,4 / 2,5 s / 3,6").unreadable == {"y": {1: "5 s"}}
    assert read("x,y,z / 1,4,7 e / 2,5 s,8 / 3,6,9").frame["y"].tolist() == [4, 5, 6]


@pytest.mark.parametrize(
    ("periods", "x"),
    [
        ("2023-Q1\t2023-Q2\t2023-Q3", np.array(["2023-01", "2023-04", "2023-07"], "M8[us]")),
        ("2023M03\t2023M02\t2023M01", np.array(["2023-03", "2023-02", "2023-01"], "M8[us]")),
        ("2009-10\t2010-11\t2011-12", [2009, 2010, 2011]),
    ],
)
def test_periods_across_become_rows(periods, x):
    table = read(f"geo\\time\t{periods} / AT\t1 \t2 e\t3 p / BE\t4 \t: \t6 p")
    np.testing.assert_array_equal(table.frame.iloc[:, 1], np.tile(x, 2))
    np.testing.assert_array_equal(table.frame["Value"], [1, 2, 3, 4, NAN, 6])


@pytest.mark.parametrize(
    ("header", "labels"),
    [
        ("t,U,I / s,mV,A / ,Avg,Avg", ["t (s)", "U (mV)", "I (A)"]),
        ("t,U,I / in s,in V,/ A", ["t (s)", "U (V)", "I (A)"]),
        ("depth,R1,R2 / M,OHMM,OHMM", ["depth (M)", "R1 (OHMM)", "R2 (OHMM)"]),
        ("site,day,flow / 15s,20d,14n", ["site", "day", "flow"]),
        (",left,right / t,mean,mean", ["t", "left mean", "right mean"]),
        (",2020,2021 / t,mean,mean", ["t", "2020 mean", "2021 mean"]),
        ("A title,, / t,y,y", ["t", "y", "y 2"]),
        ("t,U", ["t", "U", "Column 3"]),
    ],
)
def test_headers(header, labels):
    table = read(f"{header} / 1,2.5,3.5 / 2,4.5,6.5 / 3,7.5,9.5 / 4,8.5,9.5")
    assert [table.label(name) for name in table.frame] == labels
    assert table.frame.iloc[:, 0].tolist() == [1, 2, 3, 4]


def test_a_header_much_shorter_than_the_rows():
    assert list(read("t,U / 0,12,13,14,15 / 1,12,13,14,16 / 2,1,1,1,1").frame)[:3] == ["t", "U", "Column 3"]
    assert len(read("n,day,U / 1,5,2.5,7 / 2,6,2.6,7").frame.columns) == 4


def test_names_go_to_the_columns_that_they_stand_over():
    rows = " 1   7   2001.04   370.1\n 2   8   2001.12   370.3\n 3   9   2001.21   370.6"
    table = read(f"#        decimal    mean\n#        date       CO2\n{rows}")
    assert list(table.frame) == ["Column 1", "Column 2", "decimal date", "mean CO2"]


def test_a_wider_header_starts_a_new_table():
    table = read("month,year / 1,2018 / 2,2007 / 3,2009 / when,a,b,c" + " / 20180101:0130,1.5,2.5,3.5" * 5)
    assert (list(table.frame), len(table.frame)) == (["when", "a", "b", "c"], 5)
    assert str(table.frame["when"][0]) == "2018-01-01 01:30:00"


SETTINGS = "Samples\t2\t2 / X_Dimension\tTime\tTime / X0\t{0}\t{0} / Delta_X\t0,5\t0,5 / X_Value\tF\tU\tComment"


@pytest.mark.parametrize(
    ("text", "x", "values", "y"),
    [
        ("X,CH1,Start,Increment, / Sequence,Volt,-1e0,5e-1 / 0,1.5, / 1,0.5, / 2,0.7,", "Time", [-1, -0.5, 0], "CH1"),
        ("CH1,CH2,Start,Increment, / Volt,Volt,1e0,2e0 / 5,1, / 3,2, / 4,4,", "Time", [1, 3, 5], "CH1"),
        ("t0\t2 / delta t\t0.25 / U / 1.5 / 2.5 / 2", "Time", [2, 2.25, 2.5], "U"),
        ("# x start = 400 / # x step = 2 / counts / 15 / 25 / 20", "x", [400, 402, 404], "counts"),
        ("# start: 0 / # dt: 2 / t,U / 0,5 / 2.1,3 / 3.7,4", "t", [0, 2.1, 3.7], "U"),
        (
            " / ".join(f"{SETTINGS.format(x)} / \t1,5\t2,5 / \t3,5\t4 / \t4,5\t5" for x in (0, 10)),
            "X_Value",
            [0, 0.5, 1, 10, 10.5, 11],
            "F",
        ),
    ],
    ids=range(6),
)
def test_a_start_and_an_increment_give_x(text, x, values, y):
    table = read(text)
    assert suggest_columns(table)[:2] == (x, y)
    assert table.frame[x].tolist() == values


@pytest.mark.parametrize("separator", ["\t", ";", " "])
@pytest.mark.parametrize("copies", [1, 500])
def test_a_dot_beside_whole_hundreds_is_a_question(separator, copies):
    dotted = "1,1.253\n" * 200
    with pytest.raises(AmbiguousError, match="decimal mark"):
        read(("x,y\n" + dotted + "2,850\n" * copies + dotted).replace(",", separator))


@pytest.mark.parametrize("text", ["12,5 / 13,1 / 13,9 / 14,6", "20,15 / 19,75 / 22,5"])
def test_lines_that_may_be_one_number_are_a_question(text):
    with pytest.raises(AmbiguousError, match="one number"):
        read(text)


@pytest.mark.parametrize("text", ["1,5 / 2,3 / 3,9", "1,2 / 3,5 / 10,7", "3,10 / 1,5 / 7,120"])
def test_lines_that_are_points_stay_points(text):
    assert read(text).frame.to_numpy().tolist() == [[*map(float, line.split(","))] for line in text.split(" / ")]


def test_a_marked_first_row_does_not_displace_the_header():
    assert read("x,y / #1,2.5 / 2,4.5 / 3,7").frame.to_dict("list") == {"x": [2, 3], "y": [4.5, 7]}
    labels = ["**10 mg**", "10 mg", "20 mg", "20 mg", "20 mg", "control", "control"]
    assert labelled(*labels).frame["g"].tolist() == labels


def test_a_no_break_space_makes_no_other_label():
    assert labelled("a\xa0b", "c", "a b", "").frame["g"].cat.categories.tolist() == ["a\xa0b", "c"]


@pytest.mark.parametrize("above", ["", "Cycle Nr.,1,2,3,4,5 / "])
@pytest.mark.parametrize("wells", [3, 12])
def test_a_row_of_times_over_wells_is_x(above, wells):
    rows = " / ".join(f"A{well},{well}.1,{well}.2,{well}.4,{well}.7,{well}.9" for well in range(1, wells + 1))
    table = read(f"{above}Time [s],0,600,1200,1800,2400 / {rows}")
    x, y, where = suggest_columns(table)
    shown = table.frame[table.frame[where[0]] == where[1]] if where else table.frame
    assert (x, shown[x].tolist()) == ("Time [s]", [0, 600, 1200, 1800, 2400])
    assert shown[y].tolist() == [1.1, 1.2, 1.4, 1.7, 1.9]


def test_text_that_is_nearly_a_number_is_shown_in_the_refusal():
    with pytest.raises(InputError, match=r"'k' \(its cells, such as '1.2 ± 0.1', are text\)"):
        suggest_columns(read("T,k / 300,1.2 ± 0.1 / 310,1.9 ± 0.1"))


@pytest.mark.parametrize("copies", [1, 400])
def test_flagged_numbers_can_be_left_out(copies):
    sheet = "x\ta\tb\n" + "1\t4.5\t88.8*\n2\t7*\t6\n3\t8\t9\n" * copies
    kept, dropped = read(sheet), read(sheet, flagged_missing=True)
    assert kept.frame["b"].tolist() == [88.8, 6, 9] * copies
    assert "In Prism, * marks an excluded value" in kept.notes[0]
    np.testing.assert_array_equal(dropped.frame[["a", "b"]], [[4.5, NAN], [NAN, 6], [8, 9]] * copies)
    assert dropped.notes == (f"{2 * copies} numbers with a flag ('*') were left out.",)
    assert dropped.unreadable["b"][0] == "88.8*"
