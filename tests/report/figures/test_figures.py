import json

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st

import leastwise as lw
from leastwise.components.context import Effort
from leastwise.data.examples import EXAMPLES
from leastwise.report.figures.parts import to_json
from leastwise.report.figures.study import study_figure
from leastwise.report.figures.thinning import thin
from leastwise.report.printing.figure import print_figure
from leastwise.report.theme import Theme
from leastwise.study.link import encode
from leastwise.study.model import Study
from leastwise.study.presets import example_study
from leastwise.study.run import run_study
from leastwise.study.tables import describe
from tests.pages import see
from tests.studies import report_of


def traces(study, table=None):
    return {trace["uid"]: trace for trace in study_figure(run_study(study, table), Theme())["data"]}


@pytest.mark.parametrize("name", EXAMPLES)
def test_plotly_accepts_every_figure(name):
    study = example_study(name).with_view(band="prediction", extend_to=2100)
    study = study.replace(sigma=None if study.family else 0.5, excluded=(2,))
    figures = [print_figure(report_of(study))]
    for tab in ("checks", "compare"):
        figures += see("/", link=encode(study), effort=Effort.FULL, session={"tab": tab}).figures.values()
    for figure in figures:
        assert len(go.Figure(json.loads(to_json(figure))).data) == len(figure["data"]) > 0


def test_the_fine_grid_shows_the_hump_between_the_first_two_points():
    drawn = traces(example_study("gas-turbine").with_fit(model="poly8"))
    points, curve = drawn["points"], drawn["fit0"]
    assert curve["y"] == pytest.approx(np.polyval(np.polyfit(points["x"], points["y"], 8), curve["x"]))
    assert (np.diff(curve["x"]) > 0).all()
    assert (curve["y"] - np.interp(curve["x"], points["x"], points["y"]))[curve["x"] < 2.3].max() > 0.8


def test_a_fast_wave_gets_a_finer_grid():
    x = np.linspace(0, 100, 3000)
    table = lw.Table(pd.DataFrame({"x": x, "y": np.sin(9 * x)}))
    curve = traces(Study(source=describe(table), x=("x",), y="y").with_fit(model="a*sin(b*x)"), table)["fit0"]
    assert np.interp(x, curve["x"], curve["y"]) == pytest.approx(np.sin(9 * x), abs=0.01)


@pytest.mark.parametrize("degree", [9, 14, 20])
def test_a_curve_that_is_steep_in_places_has_many_points_only_there(degree):
    run = run_study(example_study("noisy-parabola").with_fit(model=f"poly{degree}", norms=["2"], window=(-1, None)))
    figure = study_figure(run, Theme())
    x, y = (
        np.concatenate([trace[side] for trace in figure["data"] if trace["uid"] in ("fit0", "beyond0")])
        for side in "xy"
    )
    x, y = np.array(sorted(zip(x[np.isfinite(y)], y[np.isfinite(y)], strict=True))).T
    low, high = figure["layout"]["yaxis"]["range"]
    true = run.focus.result.predict(fine := np.linspace(x[0], x[-1], 6000))
    assert np.interp(fine, x, y).clip(low, high) == pytest.approx(true.clip(low, high), abs=0.004 * (high - low))
    assert len(x) < 700


@pytest.mark.parametrize(("model", "gaps"), [("a + 5000*sin(6.2*x)", 0), ("a + 1/(x - 5.5123)", 1)])
def test_a_steep_curve_is_drawn_through_the_plot_and_a_pole_is_not(model, gaps):
    study = example_study().with_fit(model=model, norms=["2"], fixed={"a": 1})
    assert np.isnan(traces(study)["fit0"]["y"]).sum() == gaps


@given(st.integers(0, 2**32 - 1), st.integers(20, 3000))
def test_thinning_keeps_the_extremes_and_every_stray_point(seed, most):
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(0, 1, 20_000), rng.normal(size=20_000)
    y[[5, 77]], x[[5, 77]] = (40, -25), (0.1, 0.9)
    chosen = thin(x, y, most)
    assert len(chosen) <= most
    assert {5, 77, x.argmin(), x.argmax()} <= set(chosen)


def test_a_large_table_is_thinned_and_refines_on_zoom():
    x = np.arange(200_000.0)
    table = lw.Table(pd.DataFrame({"x": x, "y": np.random.default_rng(0).normal(size=len(x))}))
    study = Study(source=describe(table), x=("x",), y="y")
    assert len(traces(study, table)["points"]["x"]) < 12_000
    assert traces(study.with_view(zoom_x=(999.5, 1999.5)), table)["points"]["x"].tolist() == list(range(1000, 2000))


def test_the_residuals_of_many_series_are_each_their_own_and_do_not_look_hollow():
    rng, x, level = np.random.default_rng(0), np.tile(np.linspace(0, 1, 500), 12), np.repeat(np.arange(12), 500)
    frame = pd.DataFrame({"x": x, "y": rng.normal(10 * level), "series": [f"s{each}" for each in level]})
    table = lw.read_table(frame.to_csv(index=False).encode())
    study = Study(source=describe(table), x=["x"], y="y", group="series", view={"shown": sorted(set(frame.series))})
    drawn, every = traces(study, table), []
    for number, subfit in enumerate(run_study(study, table).fitted):
        own, trace = frame[frame.series == subfit.group], drawn[f"residuals{number}"]
        expected = own.y - np.polyval(np.polyfit(own.x, own.y, 1), own.x)
        assert trace["y"] == pytest.approx(np.interp(trace["x"], own.x, expected), abs=1e-5)
        every += list(trace["y"])
    assert number == 11
    assert np.mean(np.abs(every) < 1) > 0.9 * np.mean((np.abs(every) > 1.5) & (np.abs(every) < 2.5))
