"""A result from Python gets the report that the same fit gets as a study, and is not fitted again."""

import dataclasses
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import leastwise as lw
from leastwise.report.exports.registry import export
from leastwise.report.figures.study import study_figure
from leastwise.report.given import report_of
from leastwise.report.theme import Theme
from leastwise.study import run

X = np.linspace(0.5, 10, 20)
Y = 5 * np.exp(-X / 4) + np.random.default_rng(1).normal(0, 0.03, 20)
DAYS = pd.date_range("2024-03-01", periods=20, name="Day")
FRAME = pd.DataFrame({"Time (s)": X, "Signal (mV)": Y, "Well": ["a", "b"] * 10})
TIME, SIGNAL, WELL = (FRAME[name] for name in FRAME)
FITS = {
    "line": lambda: lw.fit(X, Y),
    "norm 3": lambda: lw.fit(X, Y, "poly2", norm=3),
    "quantile": lambda: lw.fit(X, Y, quantile=0.8),
    "robust": lambda: lw.fit(X, Y, "poly2", loss="robust"),
    "bars": lambda: lw.fit(TIME, SIGNAL, "a*exp(-x/b)", sigma=0.03, x_sigma=0.01, bounds={"a": (0, None)}),
    "k of n": lambda: lw.fit(X, np.arange(20), "1/(1 + exp(a - b*x))", loss="binomial", trials=20),
    "dates": lambda: lw.fit(DAYS, Y, "exponential", x_range=("2024-03-03", None), quantities={"twice": "2*a"}),
    "ranges": lambda: lw.fit(X, Y, x_range=(1, 9), y_range=(None, 3), leave_out_x=(5, 6)),
    "two predictors": lambda: lw.fit({"u": X, "v": np.sin(X)}, Y, "a + b*u + c*v"),
    "spline": lambda: lw.fit(X, Y, "spline"),
    "series": lambda: lw.fit_groups(TIME, SIGNAL, WELL, "poly2", x_range=(1, 9)),
    "shared": lambda: lw.fit_groups(X, Y, [1, 2] * 9 + [3, None], "a*exp(-x/b)", shared="b"),
    "one that shares": lambda: lw.fit_groups(X, Y, WELL, "a*exp(-x/b)", shared="b")["b"],
}


@pytest.mark.parametrize("name", FITS)
def test_the_points_are_the_rows_that_were_fitted(name, monkeypatch):
    fitted = FITS[name]()
    monkeypatch.delattr(run, "fit_specified")
    report = report_of(fitted)
    assert report.fitted
    for each in report.fitted:
        points, index = report.run.points, each.subfit.index
        assert points.y[index] == pytest.approx(each.result.sample.y)
        assert points.rows[index].tolist() == each.result.sample.rows.tolist()
        assert points.y[index] - each.result.predict(points.arguments(index)) == pytest.approx(
            each.result.metrics.residuals
        )
    assert study_figure(report.run, Theme())["data"]
    assert export(report, "data")[1].count(b"\n") == len(report.run.points.y) + 1
    assert report.setup.models


def test_another_view_has_the_same_result():
    result = lw.fit(X, Y)
    report = report_of(result, title="Decay")
    other = dataclasses.replace(report, study=report.study.with_view(band="confidence"))
    assert (other.focus.result, other.study.view.title, len(other.bands)) == (result, "Decay", 1)


def test_the_table_of_all_series_is_the_one_that_was_fitted():
    fitted = lw.fit_groups(TIME, SIGNAL, WELL)
    (batch,) = report_of(fitted).batches
    assert (batch.heading, batch.column("c1").tolist()) == ("Well", fitted.table["c1"].tolist())


def test_names_and_units_come_from_pandas():
    result = lw.fit(TIME, SIGNAL, "a*exp(-x/life)")
    points = report_of(result).run.points
    assert (points.x_axis.label, points.y_axis.label) == ("Time (s)", "Signal (mV)")
    assert result.units == {"a": "mV", "life": "s"}
    assert result.equation == lw.fit(X, Y, "a*exp(-x/life)").equation
    assert lw.fit(TIME, SIGNAL, x_unit="min").units["c1"] == "mV/min"
    assert report_of(lw.fit(TIME, SIGNAL, x_unit="min")).run.points.x_axis.label == "Time (min)"
    assert lw.fit(FRAME[["Time (s)"]], FRAME[["Signal (mV)"]]).units["c1"] == "mV/s"
    assert report_of(lw.fit(DAYS, Y)).run.points.x_axis.label == "Day"


def test_units_come_from_attrs():
    frame = pd.DataFrame({"t": X, "h": Y})
    frame.attrs["units"] = {"t": "s", "h": "m"}
    result = lw.fit(frame.t, frame.h)
    assert (result.units["c1"], report_of(result).run.points.y_axis.label) == ("m/s", "h (m)")
    alone = pd.Series(Y)
    alone.attrs["units"] = "K"
    assert lw.fit(X, alone).units["c0"] == "K"


def test_stacked_series_keep_their_names():
    points = lw.series({"Time (s)": X, "A (mV)": Y, "B (mV)": 2 * Y}, "Time (s)")
    fitted = lw.fit_groups(points["x"], points["y"], points["series"])
    assert (fitted.units["c1"], report_of(fitted).run.points.x_axis.label) == ("mV/s", "Time (s)")


def test_a_unit_in_a_name_never_costs_the_fit():
    kelvins = pd.Series(X * 10, name="T (°C)") + 273.15
    assert lw.fit(kelvins, np.exp(-3000 / kelvins), "arrhenius").params["Ea"] > 0


def test_a_plain_fit_loads_no_pandas():
    code = "import sys, leastwise as lw; lw.fit([1, 2, 3], [2, 4, 7]); print('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True).stdout == "False\n"
