"""Splines, slopes and surfaces: in the page, on the command line and in the exports."""

import io
import json

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from pytest import approx  # noqa: PT013

import leastwise as lw
from leastwise.cli import main
from leastwise.components.workbench.smoothing import SIZES
from leastwise.components.workbench.tabs import TABS
from leastwise.report.exports.registry import EXPORTS, export
from leastwise.report.printing.figure import print_figure
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from leastwise.study.presets import example_study
from tests.pages import see
from tests.studies import report_of

HEART, YIELD = example_study("heart-rate"), example_study("yield")


def trace(seen, uid):
    return next(each for each in seen.figures["plot"]["data"] if each["uid"] == uid)


def test_the_slider_sets_the_effective_parameters_and_a_button_gives_them_back_to_the_data():
    seen = see("/", ("flexibility", SIZES.index(6)), link=encode(HEART))
    assert decode(seen.link, Study).fit.model == "spline(6)"
    assert "with 6 effective parameters" in seen.panels["results"]
    assert "formula" not in seen.controls
    back = see("/", ("auto-smooth", 1), link=seen.link)
    assert back.link == encode(HEART)
    assert "auto-smooth" not in back.controls
    assert back.controls["flexibility-readout"]["children"] == "16.2, automatic"
    assert [SIZES[each.controls["flexibility"]["value"]] for each in (seen, back)] == [6, 16]


def test_the_slope_is_that_of_the_curve_in_the_plot_the_files_and_the_script(capsys):
    report, drawn = report_of(HEART), trace(see("/", link=encode(HEART)), "slope0")
    predict = report.focus.result.predict
    assert drawn["y"] == approx((predict(drawn["x"] + 1e-4) - predict(drawn["x"] - 1e-4)) / 2e-4, abs=1e-3)
    table = pd.read_csv(io.BytesIO(export(report, "slope")[1]))
    assert list(table) == ["Time (min)", "Fitted Heart rate (bpm)", "Slope (bpm per min)", "95% low", "95% high"]
    x, y, slope, low, high = table.to_numpy().T
    assert np.trapezoid(slope, x) == approx(y[-1] - y[0], abs=0.02)
    assert ((low < slope) & (slope < high)).all()
    exec(export(report, "script")[1], names := {})
    assert names["slopes"] == approx(slope[::10], abs=1e-5)


def test_the_command_line_lists_slopes_of_any_model(capsys):
    main(["fit", "example:noisy-parabola", "--model", "poly2", "--slope", "--at-each", "0 2", "--json"])
    record = json.loads(capsys.readouterr().out)
    assert [row["slope"] for row in record["slopes"]] == approx([1.06067924, 1.06067924 + 4 * 0.53469996])
    with pytest.raises(SystemExit):
        main(["fit", "example:yield", "--x", "Temperature", "--surface", "3d"])
    assert "needs two predictors" in capsys.readouterr().err


def test_a_norm_that_a_spline_cannot_take_is_named_as_the_one_that_it_took(capsys):
    main(["fit", "example:heart-rate", "--model", "spline", "--norm", "inf"])
    assert "spline, norm 16 (in place of minimax)" in capsys.readouterr().out
    steepest, taken = (report_of(HEART.with_fit(norms=[norm], p=16)).focus.result for norm in ("inf", "p"))
    assert steepest.metrics == taken.metrics
    assert "by norm 16" in lw.script(steepest)


def test_the_page_asks_whether_splines_differ():
    study = example_study("treated-control").with_fit(model="spline", shared=()).with_view(derived="area", differ=())
    seen = see("/", ("differ", "area"), link=encode(study), effort=2)
    assert "Treated against Control" in seen.panels["differences"]


def test_a_contour_map_has_the_fit_and_its_residuals_and_3d_has_the_points():
    frame = lw.read_table("example:yield").frame
    result = lw.fit(frame[["Temperature", "Pressure"]], frame["Yield"], "poly2")
    space, plan = (see("/", ("surface", kind), link=encode(YIELD)) for kind in ("3d", "contour"))
    for seen in (space, plan):
        go.Figure(seen.figures["plot"])
        sheet = trace(seen, "surface")
        assert sheet["z"][5, 40] == approx(result.predict({"Temperature": sheet["x"][40], "Pressure": sheet["y"][5]}))
        assert seen.figures["beside-surface"]["data"][1]["x"] == approx(frame["Yield"] - result.residuals)
    assert trace(space, "points")["z"] == approx(frame["Yield"])
    assert trace(plan, "points")["marker"]["color"] == approx(result.residuals)
    assert trace(see("/", ("toggle", 3), link=plan.link), "left-out")["customdata"].tolist() == [3]
    turned = decode(see("/", ("plot-turn", eye := {"x": 2, "y": 0.5, "z": 1}), link=space.link).link, Study)
    assert print_figure(report_of(turned))["layout"]["scene"]["camera"]["eye"] == eye
    assert trace(see("/", ("surface", "fitted"), link=plan.link), "diagonal")


def test_a_2d_gaussian_asks_for_its_second_predictor():
    link = encode(example_study("laser-spot").replace(x=["Across"]))
    assert "takes two predictors" in see("/", link=link).panels["results"]
    assert "Volume" in see("/", ("second-x", "column:Up"), link=link).panels["results"]


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "study",
    [
        HEART.with_fit(norms=["2", "robust"]).with_view(derived="x_max\narea", at_x=3, y_list="160"),
        *(example_study(name).with_fit(model="spline", shared=()) for name in ("reaction", "lifetimes")),
        example_study("laser-spot"),
    ],
)
def test_every_tab_and_export_takes_them(study):
    for tab in TABS.keys() - {"find"}:
        assert "y = " in see("/", link=encode(study), session={"tab": tab}, effort=2).panels["results"]
    report = report_of(study)
    assert all(export(report, kind)[1] for kind, each in EXPORTS.items() if each.button)


def test_a_quadratic_in_two_predictors_is_called_a_surface():
    answer = see("/", link=encode(YIELD)).panels["results"]
    assert "Surface of degree 2" in answer
    assert "Parabola" not in answer
