"""A tolerance and its code in the page, on the command line and in the report."""

import io
import json
import re
import zipfile
from html import unescape

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import leastwise as lw
from leastwise.cli import main
from leastwise.report.exports.registry import export_link
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from leastwise.study.presets import example_study
from tests.pages import see
from tests.report.exports.languages import run_code

LINK = encode(example_study("thermistor"))
X, Y = lw.read_table("example:thermistor").frame.to_numpy().T


def trace(seen, plot, uid):
    return next(each for each in seen.figures[plot]["data"] if each.get("uid") == uid)


def test_the_page_draws_the_tolerance_and_offers_a_split_that_meets_it():
    missed = see("/", ("most-degree", "5"), ("y-from", "-10"), link=LINK)
    assert "Split the range" in missed.panels["tolerance-status"]
    assert list(trace(missed, "plot", "tolerance0")["y"][[0, -1]]) == [0.05, -0.05]
    wanted = [lw.fit(X[Y >= -10], Y[Y >= -10], f"poly{degree}", norm=np.inf).metrics["einf"] for degree in range(6)]
    assert list(trace(missed, "degrees", "errors")["y"]) == approx(wanted)

    split = see("/", ("split-range", True), ("tab", "export"), link=missed.link)
    assert np.abs(trace(split, "plot", "residuals0")["y"]).max() <= 0.05
    assert "double Temperature_from_Voltage(double x)" in split.panels["code"]
    assert "above 0" in see("/", ("tolerance", "0"), link=LINK).controls["tolerance"]["error"]


def test_the_remedies_for_a_float_that_breaks_the_tolerance_work():
    edge = lw.fit(X, Y, "poly7", norm=np.inf).metrics["einf"] * (1 + 1e-9)
    broken = see("/", ("tolerance", repr(edge)), ("tab", "export"), ("code-precision", "float"), link=LINK)
    remedies = re.findall(r'data-edit="code-remedy" data-value="([^"]*)"', broken.panels["code"])
    assert len(remedies) == 2
    for remedy in remedies:
        mended = see("/", ("code-remedy", json.loads(unescape(remedy))), link=broken.link, session=broken.session)
        assert ", within the tolerance" in mended.panels["code"].replace("\n//  ", "")
        assert decode(mended.link, Study).fit.resolved.tolerance.error <= edge


def test_the_code_of_several_curves_has_a_function_for_each(tmp_path):
    study = example_study("thermistor").with_fit(model="poly2", norms=("1", "2"))
    assert "all 2 curves" in see("/", ("tab", "export"), link=encode(study)).panels["code"]
    name, text = export_link(encode(study), "code")
    assert name == "Temperature_from_Voltage.c"
    (second,) = run_code("c", tmp_path, [("Temperature_from_Voltage_2.c", text.decode(), [X])])
    assert second == approx(np.polyval(np.polyfit(X, Y, 2), X))

    series = example_study("treated-control")
    _, files = export_link(encode(series.with_view(code={"language": "matlab", "name": "f"})), "code")
    assert sorted(zipfile.ZipFile(io.BytesIO(files)).namelist()) == ["f_Control.m", "f_Treated.m"]


@pytest.mark.exhaustive
def test_the_command_line_saves_code_and_a_report(tmp_path, capsys):
    flags = ["fit", "example:thermistor", "--tolerance", "0.05", "--max-degree", "4", "--y-to", "90"]
    main(flags)
    assert "Split the range: --split" in capsys.readouterr().out
    files = ["--save-code", str(tmp_path / "celsius.m"), "--save-report", str(tmp_path / "report.html")]
    main([*flags, "--split", "--json", *files])
    record = json.loads(capsys.readouterr().out)
    assert record["params"] == approx(lw.fit(X, Y, tolerance=0.05, max_degree=4, split=True, y_range=(None, 90)).params)
    assert record["function"]["largest_error"] == approx(record["tolerance"]["largest_error"])
    assert "function y = celsius(x)" in (tmp_path / "celsius.m").read_text("utf-8")
    assert "function y = celsius(x)" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.exhaustive
def test_the_script_of_a_series_among_others_of_other_degrees_runs(tmp_path, capsys):
    series = ["--group", "Temperature", "--show", "20 °C", "--tolerance", "0.05", "--json"]
    main(["fit", "example:reaction", *series, "--save-script", str(tmp_path / "fit.py")])
    record, scope = json.loads(capsys.readouterr().out), {}
    exec((tmp_path / "fit.py").read_text("utf-8"), scope)
    assert np.abs(scope["y"] - scope["fitted"]).max() == approx(record["metrics"]["einf"])
