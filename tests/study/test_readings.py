"""Unknowns as people give them: pasted in many ways, or as rows of the table that have no x."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import leastwise as lw
from leastwise.report.exports.registry import export
from leastwise.report.report import Report
from leastwise.study.model import Between, Computed, Replicates, Study
from leastwise.study.tables import describe

STANDARDS = "conc,od\n0,0.11\n1,0.19\n2,0.31\n4,0.49\n8,0.91\n"


def report_of(text=STANDARDS, view=None, **fields):
    table = lw.read_table(text.encode())
    study = Study.check({"source": describe(table), "x": ["conc"], "y": "od", "view": view or {}, **fields})
    return Report(study, table)


def samples(report, curve=0):
    found = report.fitted[curve].read_off("unknowns")
    return found and [(row.sample, row.readings, round(row.y, 9), row.dilution) for row in found.table.itertuples()]


PLAIN = [("1", 1, 0.52, 1), ("2", 1, 0.6, 1)]
PAIRS = [("A", 2, 0.51, 1), ("B", 2, 0.61, 1)]
DILUTED = [("A", 1, 0.52, 10), ("B", 1, 0.6, 1)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[
            (text, PLAIN)
            for text in ["0.52\n0.6", "0,52\r\n0,6\r\n", "0.52 0.6", "0.52, 0.6", "0,52; 0,6", "0.52\t0.6"]
        ],
        *[(text, PLAIN) for text in ["OD 450\n0.52\n\n0.6\n", "1\t0.52\n2\t0.6", "unknown\t0.52\nunknown\t0.6"]],
        ("Unknowns\n0.52\n0.6", PLAIN),
        ("0.52", PLAIN[:1]),
        *[(gap.join(["0.52"] * 20), [(str(k), 1, 0.52, 1) for k in range(1, 21)]) for gap in [" ", ", ", "\t"]],
        ("Sample\tod\n007\t0.52\n1.10\t0.6", [("007", 1, 0.52, 1), ("1.10", 1, 0.6, 1)]),
        ("A\t0.5\t0.52\nB\t0.6\t0.62", PAIRS),
        ("A;0,5\nB;0,6\nA;0,52\nB;0,62", PAIRS),
        ("Well\tSample ID\tOD 1\tOD 2\tMean\tCV\nA1\tA\t0.5\t0.52\t0.51\t3\nA2\tB\t0.6\t0.62\t0.61\t2", PAIRS),
        ("Sample\tod\tage\nA\t0.52\t31\nB\t0.6\t40", [("A", 1, 0.52, 1), ("B", 1, 0.6, 1)]),
        ("A\t0.5\t0.52\nB\t0.61\t", [PAIRS[0], ("B", 1, 0.61, 1)]),
        *[
            (f"Name,Reading,Dilution\nA,0.52,{ten}\nB,0.6,{one}", DILUTED)
            for ten, one in [("10", "1"), ("1:10", "1:1"), ("1/10", ""), ("10x", "neat"), ("0.1", "1"), ("10x", "1x")]
        ],
        ("A\t0.52\t10\nB\t0.6\t1", DILUTED),
        ("A\t1:10\t0.52\nB\t1:1\t0.6", DILUTED),
        ("od\n0.52\n-999", [PLAIN[0], ("2", 1, -999, 1)]),
    ],
)
def test_a_list_as_people_paste_it(text, expected):
    report = report_of(view={"y_list": text})
    assert (samples(report), report.readings("unknowns").problem) == (expected, "")


def test_a_cell_that_is_no_number_is_named_in_its_row():
    report = report_of(view={"y_list": "Sample\tod\nA\t0.5\nA\t<0.01\nB\t0.6\nC\t0.7\nD\tOVRFLW"})
    remarks = ["“<0.01” is not a number", "", "", "“OVRFLW” is not a number; no reading"]
    assert list(report.focus.read_off("unknowns").table.remark) == remarks


@pytest.mark.parametrize(
    ("text", "fields", "message"),
    [
        ("none yet", {}, "has no numbers"),
        ("1,523\n1,611", {}, "Write decimals with a point"),
        ("Sample\tweight\tage\nA\t0.5\t3\nB\t0.6\t4", {}, "which of “weight” and “age”"),
        ("A\t10\t0.5\nB\t20\t0.6", {}, "what column 2 is"),
        ("od\tDilution\n0.5\tlots", {}, "“lots” in “Dilution” is no dilution"),
        ("od\n0.5", {"computed": [Computed(name="net", formula="od - conc")], "y": "net"}, "worked out from “od”"),
        ("od\n0.5", {"computed": [Computed(name="net", formula="cumsum(od)")], "y": "net"}, "worked out from “od”"),
    ],
)
def test_a_list_that_is_unclear_is_refused(text, fields, message):
    assert message in report_of(view={"y_list": text}, **fields).readings("unknowns").problem


@pytest.mark.parametrize(
    ("text", "fields", "expected"),
    [
        (f"{STANDARDS},0.52\n,0.6", {}, ["Row 6", "Row 7"]),
        (f"{STANDARDS}Serum,0.52\nUnknown,0.6\n<0.1,0.1", {}, ["Serum", "Row 7"]),
        (f"{STANDARDS},0.52\n,0.6", {"empty_x": "missing"}, []),
        (f"{STANDARDS},0.52\n,0.6", {"excluded": [6]}, ["Row 7"]),
        (f"{STANDARDS},0.52", {"excluded": [6]}, []),
        (f"{STANDARDS},0.52\n9,1\n,0.6", {}, []),
        (f"{STANDARDS},0.52\n9,1\n,0.6", {"empty_x": "unknown"}, ["Row 6", "Row 8"]),
        (f"{STANDARDS}0,0.1\n,0.6", {"computed": [Computed(name="u", formula="ln(conc)")], "x": ["u"]}, ["Row 7"]),
        ("conc,od\n2024-01-01,1\n2024-01-02,2\n2024-01-05,4\n,5", {}, []),
        ("kind,conc,od\na,0,1\na,1,2\na,2,4\nserum,,2\nserum,,3", {}, ["Row 4", "Row 5"]),
        ("Sample,conc,od\na,0,1\nb,1,2\nc,2,4\nP,,2\nP,,3", {}, ["P"]),
    ],
)
def test_which_rows_with_no_x_are_unknowns(text, fields, expected):
    assert [each[0] for each in samples(report_of(text, **fields)) or []] == expected


def test_each_group_reads_its_own_unknowns_and_those_of_no_group():
    rows = "plate,conc,od\na,0,0\na,1,1.1\na,2,2\na,,1.5\nb,0,0\nb,1,2.1\nb,2,4\nb,,1.6\nc,,1.7\n"
    report = report_of(rows, {"y_list": "Sample\tplate\tod\nP\tb\t0.5\nQ\t\t0.6"}, group="plate")
    assert [[each[0] for each in samples(report, curve)] for curve in (0, 1)] == [["Row 4", "Q"], ["Row 8", "P", "Q"]]
    assert "1 row (row 9) left out because conc is missing." in report.notes.all


def test_replicates_in_columns_are_an_unknowns_readings_whether_values_or_means_are_fitted():
    x = np.arange(1.0, 41)
    values = 2 * x[:, None] + np.random.default_rng(0).normal(size=(40, 30))
    lines = [",".join(map(str, [at, *row])) for at, row in zip(x, values, strict=True)]
    columns = [f"od{j}" for j in range(30)]
    text = "\n".join([",".join(["conc", *columns]), *lines, ",29,31" + "," * 28])
    for means in (None, "se"):
        report = report_of(text, replicates=Replicates(name="od", columns=columns), means=means)
        (row,) = report.focus.read_off("unknowns").table.itertuples()
        # Two readings that scatter by 1, on a slope of 2.
        assert (row.readings, row.x, row.stderr) == (2, approx(15, abs=0.05), approx(0.5**0.5 / 2, rel=0.07))
    apart = report_of(text, {"averaged": False}, replicates=Replicates(name="od", columns=columns))
    assert samples(apart) == [("Row 41 (1)", 1, 29, 1), ("Row 41 (2)", 1, 31, 1)]


def test_k_of_n_takes_each_unknowns_n():
    text = "conc,od,n\n1,2,20\n2,9,40\n4,12,30\n8,16,20\n,15,30"
    report = report_of(text, {"y_list": "od\tn\n30\t60"}, noise="binomial", trials="n")
    few, many = report.focus.read_off("unknowns").table.itertuples()
    assert (few.y, few.x, few.stderr > many.stderr) == (0.5, approx(many.x), True)


@pytest.mark.parametrize("text", ["1.5\n20", "1,5; 20", "Name\tconc\tnote\na\t1.5\t3\nb\t20\t4"])
def test_a_list_of_x(text):
    each = report_of(view={"x_list": text}).focus
    table = each.read_off("predictions").table
    assert (list(table.y), list(table.remark)) == (approx(each.result.predict([1.5, 20])), ["", "outside the data"])
    assert table.prediction_high[1] == approx(each.intervals.y_at(20).prediction_high)


@pytest.mark.parametrize(
    ("header", "blank"), [("od 1\tod 2", 0.11), ("OD1\tOD2", 0.11), ("od 2\tod 3", 0.11), ("net 1\tnet 2", 0)]
)
def test_raw_readings_that_are_pasted_lose_the_blank_of_the_table(header, blank):
    report = report_of(
        "conc,od 1,od 2\n0,0.1,0.12\n1,0.19,0.2\n2,0.31,0.3\n4,0.49,0.5\n",
        {"y_list": f"Sample\t{header}\nA\t0.3\t0.32"},
        replicates=Replicates(name="od", columns=["od 1", "od 2"]),
        computed=[Computed(name="net", formula="od - mean_if(od, conc == 0)")],
        y="net",
    )
    assert samples(report) == [("A", 2, approx(0.31 - blank), 1)]
    assert any("is worked out from them" in note for note in report.readings("unknowns").notes) == bool(blank)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("y", "blank"), [("od", 0), ("net", 0.11)])
def test_the_script_of_a_plate_with_a_blank_runs_with_no_warning(y, blank):
    net = Computed(name="net", formula="od - mean_if(od, conc == 0)")
    report = report_of(computed=[net], y=y, fits=[{"model": "hill"}])
    with np.errstate(all="warn", under="ignore"):
        exec(export(report, "script")[1], found := {})
    assert found["y"] == approx(np.array([0.11, 0.19, 0.31, 0.49, 0.91]) - blank)


def test_a_filter_on_x_drops_standards_and_no_unknown():
    text = "conc,od,plate\n0,0.1,a\n1,0.2,a\n2,0.3,a\n8,2,a\n,0.25,a\n,0.15,a\n,0.28,b\n"
    report = report_of(text, where=[("conc", Between(high="4")), ("plate", "a")])
    assert list(report.fitted[0].read_off("unknowns").table.x) == approx([1.5, 0.5])
