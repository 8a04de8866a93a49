"""Stretches of x that are left out, and the reversed axis: in the page, on the command line and in the exports."""

import runpy

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

import leastwise as lw
from leastwise.report.printing.figure import print_figure
from leastwise.study.edits.stretches import leave_out_stretch
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from leastwise.study.presets import example_study, is_drawn_falling, typed_study
from leastwise.study.run import run_study
from tests.pages import see
from tests.studies import report_of
from tests.terminal.test_cli import fit, refusal  # noqa: F401

X = np.arange(20.0)
Y = X + np.sin(X) + 50 * ((X >= 4) & (X <= 6))
STUDY = typed_study({"x": X, "y": Y})
LINK = encode(STUDY)


def test_stretches_are_dragged_or_typed_listed_and_brought_back():
    typed = ("stretching", True), ("stretch-end", [0, "17"]), ("add-stretch", None)
    seen = see("/", ("plot-stretch", [6.2012, 3.7491]), *typed, link=LINK)
    study, used = decode(seen.link, Study), ((X < 4) | (X > 6)) & (X < 17)
    assert study.stretches == ((3.75, 6.2), (17, None))
    assert run_study(study).focus.result.predict(X) == approx(np.polyval(np.polyfit(X[used], Y[used], 1), X))
    assert "Bring back 3.75 to 6.2" in seen.panels["stretches"]
    assert "6 points left out where x is 3.75 to 6.2; from 17." in seen.panels["notes"]
    assert "by hand" not in seen.panels["notes"]
    assert "as a whole" in see("/", ("toggle", 6), link=seen.link).problem
    assert see("/", ("remove-stretch", [17, None]), ("remove-stretch", [3.75, 6.2]), link=seen.link).link == LINK
    assert "is not a number" in see("/", typed[0], ("stretch-end", [1, "abc"]), typed[2]).panels["new-stretch"]


def test_any_stretches_leave_out_the_points_that_lie_in_one():
    for ends in np.random.default_rng(1).integers(0, 20, (20, 3, 2)).tolist():
        study = STUDY
        for pair in ends:
            study = leave_out_stretch(study, tuple(pair))
        assert run_study(study).points.kept.tolist() == [not any(min(p) <= x <= max(p) for p in ends) for x in X]
        assert (np.diff(np.ravel(study.stretches))[1::2] > 0).all()


@pytest.mark.parametrize(("name", "changes"), [("lifetimes", {}), ("pendulum", {"means": "se"})])
def test_bins_and_means_are_left_out_too(name, changes):
    whole = run_study(example_study(name).replace(**changes))
    low, high = whole.points.x[[1, 2]]
    run = run_study(leave_out_stretch(whole.study, (low, high)))
    assert (run.focus.result.n, run.points.y.tolist()) == (whole.focus.result.n - 2, whole.points.y.tolist())


def test_the_command_line_and_its_script(fit, refusal, tmp_path):  # noqa: F811
    table, script, used = tmp_path / "t.csv", tmp_path / "fit.py", (X > 0) & ((X < 4) | (X > 6))
    pd.DataFrame({"x": X, "y": Y}).to_csv(table, index=False)
    found = fit(str(table), "--leave-out-x", "4..6", "--leave-out-x", "-3..0", "--save-script", str(script))
    assert found["params"]["c1"] == approx(np.polyfit(X[used], Y[used], 1)[0])
    assert "LOW..HIGH" in refusal("fit", str(table), "--leave-out-x", "4")
    assert runpy.run_path(str(script))["x"].tolist() == X[used].tolist()


def test_a_reversed_axis_is_zoomed_and_exported():
    seen = see("/", ("reverse-x", True), ("plot-zoom", {"xaxis.range[0]": 12, "xaxis.range[1]": 3}), link=LINK)
    for figure in seen.figures["plot"], print_figure(report_of(decode(seen.link, Study))):
        assert figure["layout"]["xaxis"]["range"].tolist() == [12, 3]


@pytest.mark.parametrize(
    ("name", "step", "falls"),
    [("Wavenumber", -1, True), ("ppm", -1, True), ("ppm", 1, False), ("Raman shift cm-1", -1, False), ("t", -1, False)],
)
def test_only_spectra_that_are_drawn_falling_open_so(name, step, falls):
    assert is_drawn_falling(lw.Table(pd.DataFrame({name: np.arange(200.0)[::step], "y": 1.0})), name) == falls


def test_rows_in_a_stretch_are_not_ticked():
    link = encode(leave_out_stretch(STUDY, (4, 6)))
    rows = see("/", link=link, session={"tab": "data"}).controls["grid"]["table"]["options"]["rowData"]
    assert [row["row"] for row in rows if not row["use"]] == [5, 6, 7]
    assert "as a whole" in see("/", ("cell", [5, "use", True]), link=link).problem
    assert decode(see("/", ("cell", [8, "use", False]), link=link).link, Study).excluded == (8,)


@pytest.mark.parametrize(
    ("stretches", "used"),
    [((4, 6), abs(X - 5) > 1), ([(6, 4), (17, None)], (abs(X - 5) > 1) & (X < 17)), ([], X >= 0)],
)
def test_stretches_in_python(stretches, used):
    assert lw.fit(X, Y, leave_out_x=stretches).predict(X) == approx(np.polyval(np.polyfit(X[used], Y[used], 1), X))


@pytest.mark.parametrize(("stretches", "cause"), [(4, "pair"), ([1, 2, 3], "pair"), ([(None, 30)], "no row")])
def test_bad_stretches_in_python(stretches, cause):
    with pytest.raises(lw.InputError, match=cause):
        lw.fit(X, Y, leave_out_x=stretches)


@pytest.mark.parametrize("shared", [(), "c1"])
def test_ranges_and_stretches_apply_to_each_series(shared):
    x, y, used = np.r_[X, X], np.r_[Y, Y + 3], (abs(X - 5) > 1) & (X <= 17)
    fits = lw.fit_groups(x, y, ["a"] * 20 + ["b"] * 20, shared=shared, leave_out_x=(4, 6), x_range=(None, 17))
    assert fits["b"].predict(X) == approx(np.polyval(np.polyfit(X[used], Y[used] + 3, 1), X))
    assert (np.isfinite(fits["b"].residuals).tolist(), fits["b"].notes) == (used.tolist(), ())
    assert "left out" in lw.fit_groups(X, Y, X < 9, leave_out_x=(9, None)).table.problem[False]
