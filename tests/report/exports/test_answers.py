"""Quantities and unknowns reach every export with the same numbers, and the script works them out again."""

import html
import io
import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

from leastwise.cli import main
from leastwise.report.exports.registry import export
from leastwise.study.link import encode
from leastwise.study.presets import example_study, typed_study
from tests.pages import see
from tests.studies import report_of

X = np.linspace(1, 9, 15)
Y = 9 - (X - 6) ** 2 / 5 + 0.05 * np.random.default_rng(0).normal(size=15)
NAME = '=<b>"A"'


@pytest.mark.parametrize(
    ("fit", "lines"),
    [
        ({}, "g = 4*pi^2/slope\nc0 - 2*intercept"),
        ({"model": "poly2"}, "x_max\ny_max/c2\narea(2, x_max)\nslope_at(3)\nx_at(6)"),
        ({"model": "poly2"}, "slope_max\nslope_min(2, 6)"),
        ({"model": "gaussian", "fixed": {"c": 0}}, "x_slope_max(-20, 20)"),
        ({"model": "power", "linearize": True}, "a*b"),
        ({"model": "gaussian", "fixed": {"c": 0}}, "it's = 1\nc + A/fwhm"),
    ],
)
def test_the_script_works_the_answers_out_again(fit, lines):
    view = {"derived": lines, "y_list": f"Sample\ty\tDilution\n{NAME}\t6\t10\nB\t-1\t1", "x_list": "2 4.5"}
    report, found = report_of(typed_study({"x": X, "y": Y}).with_fit(**fit).with_view(**view)), {}
    exec(export(report, "script")[1], found)
    each = report.focus
    expected = {quantity.name: quantity.value for quantity in each.quantities if not quantity.problem}
    assert (found["quantities"], len(expected) >= len(lines.splitlines())) == (approx(expected, rel=1e-5), True)
    table = each.read_off("unknowns").table.dropna(subset="x")
    assert dict(found["unknowns"]) == approx(dict(zip(table["sample"], table["x"], strict=True)), rel=1e-5)
    assert found["predictions"] == approx(each.result.predict([2, 4.5]), rel=1e-5)


def test_every_rendering_has_the_unknowns(tmp_path, capsys):
    pasted = tmp_path / "plate.xlsx"
    pd.DataFrame({"Sample": [" " + NAME] * 2, "OD": [1.0, 1.02], "Dilution": "1:20"}).to_excel(pasted, index=False)
    saves = [f"--save-{kind}={tmp_path / kind}" for kind in ("unknowns", "predictions", "workbook", "report")]
    words = ["fit", "example:standard-curve", "--model=4pl", f"--unknowns={pasted}", "--at-each=10, 100"]
    main([*words, *saves, "--json"])
    found = json.loads(capsys.readouterr().out)
    expected = pd.DataFrame(found["unknowns"])
    assert list(expected.iloc[-1][["sample", "readings", "dilution"]]) == [NAME, 2, 20]
    # The example was made with these concentrations.
    assert ((expected.low[:5] < [42, 155, 900, 3100, 80]) & (expected.high[:5] > [42, 155, 900, 3100, 80])).all()
    sheets = pd.read_excel(tmp_path / "workbook", sheet_name=None, engine="openpyxl")
    study = example_study("standard-curve").with_view(y_list=f"{NAME}\t1.0\t1.02\t20")
    panel = see("/", link=encode(study), session={"tab": "unknowns"}).panels["unknowns-table"]
    copied = html.unescape(panel.split('data-copy="')[1].partition('"')[0])
    pasted = pd.read_csv(io.StringIO(copied), sep="\t")
    assert pasted.iloc[:, 3:7].to_numpy() == approx(expected.iloc[:, 4:8].to_numpy(), nan_ok=True)
    assert pasted["Sample"].iloc[-1] == f"'{NAME}"
    tables = [pd.read_csv(tmp_path / "unknowns"), sheets["Unknowns"]]
    for table in tables:
        assert table.iloc[:, 4:8].to_numpy() == approx(expected.iloc[:, 4:8].to_numpy(), nan_ok=True)
    assert [table["sample"].iloc[-1] for table in tables] == [f"'{NAME}", NAME]
    for table in (pd.read_csv(tmp_path / "predictions"), sheets["y at each x"]):
        assert list(table["95% high"]) == approx([row["high"] for row in found["predictions"]])
    assert list(sheets["Quantities"]["value"]) == approx([each["value"] for each in found["quantities"]])
    main(words)
    for text in (capsys.readouterr().out, html.unescape(panel), html.unescape((tmp_path / "report").read_text())):
        assert [word for word in (NAME, "44.4", "above the top of the curve", "Taken from") if word not in text] == []
    assert "<b>&#34;A" not in panel


def test_a_list_that_cannot_be_read_stays_in_its_field_with_the_reason(capsys):
    seen = see("/", ("y-list", "1,523\n1,611"), session={"tab": "unknowns"})
    assert (seen.controls["y-list"]["value"], "a point" in seen.controls["y-list"]["error"]) == ("1,523\n1,611", True)
    with pytest.raises(SystemExit):
        main(["fit", "example:gas-turbine", "--unknowns", "plate-7.csv"])
    assert "There is no file 'plate-7.csv'" in capsys.readouterr().err


def diluted(column, formula):
    """Return the report of y = x, with one sample that reads 2 after a hundredfold dilution."""
    x = "u" if formula else column
    computed = [{"name": "u", "formula": formula}] * bool(formula) + [{"name": "v", "formula": f"`{x}`"}]
    study = typed_study({column: X, "y": Y}).replace(computed=computed, x=[x], y="v", sigma=0.01)
    return report_of(study.with_view(y_list="Sample\tv\tDilution\nA\t2\t100"))


@pytest.mark.parametrize(
    ("column", "formula", "expected"),
    [
        ("c", "log10(c)", 4),
        ("c", "-log10(c/1000)", 0),
        ("c", "1 + ln(c)/ln(2)", 2 + np.log2(100)),
        ("c", "1000*c/ln(3)", 200),
        ("logC", "10^(logC/9)", 200),
        ("Log conc (M)", "", 4),
        ("ln[S]", "", 2 + np.log(100)),
        ("-logC", "", 0),
        ("Analog", "", 200),
        ("LNG", "", 200),
    ],
)
def test_a_dilution_shifts_a_logarithm_and_multiplies_an_amount(column, formula, expected):
    report, found = diluted(column, formula), {}
    (row,) = report.focus.read_off("unknowns").table.itertuples()
    exec(export(report, "script")[1], found)
    assert [row.x, found["unknowns"][0][1]] == approx([expected] * 2, abs=1e-6)
    assert (row.high - row.low) / 2 == approx(1.96 * row.stderr, rel=0.01)


@pytest.mark.parametrize("formula", ["ln(c + 1)", "sqrt(c)", "ln(c)^2", "ln(c) + c"])
def test_a_dilution_of_any_other_bend_is_refused(formula):
    assert "neither multiplies nor shifts" in diluted("c", formula).focus.read_off("unknowns").problem
