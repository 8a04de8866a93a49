"""What the plot looks at: the fitted range of x, and x = 0 on a logarithmic axis."""

import json

import numpy as np
import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st

import leastwise as lw
from leastwise.report.figures.parts import to_json
from leastwise.report.figures.study import plot_notes, study_figure
from leastwise.report.figures.zero_break import ZeroBreak
from leastwise.report.theme import Theme
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from leastwise.study.presets import example_study, typed_study
from leastwise.study.run import run_study
from leastwise.study.tables import store_source
from tests.pages import see


def drawn(study):
    figure = study_figure(run_study(study), Theme())
    return figure["layout"], {trace["uid"]: trace for trace in figure["data"]}


def edited(study, *edits):
    before = see("/", link=encode(study))
    return decode(see("/", *edits, link=before.link, session=before.session).link, Study)


def doses(*more):
    rows = [f"{x},{5 + 90 * x / (x + 2)}" for x in (0, 0, 0.1, 0.3, 1, 3, 10, 30, 100, *more)]
    source = store_source(lw.read_table("\n".join(["dose,effect", *rows]).encode()))
    study = Study(source=source, x=("dose",), y="effect")
    return study.with_fit(model="c + top*x/(x + K)", norms=["2"]).with_view(log_x=True)


@pytest.mark.parametrize(
    ("start", "follow", "is_followed"),
    [(1950, None, True), (1950, False, False), (-3000, None, False), (-3000, True, True)],
)
def test_the_plot_follows_a_range_that_would_be_squeezed_or_when_asked(start, follow, is_followed):
    study = example_study("world-population").with_view(follow_window=follow, zoom_x=(None, None))
    study = study.replace(fits=[fit.replace(window=(start, None)) for fit in study.fits])
    left, right = drawn(study)[0]["xaxis"]["range"]
    first = start if is_followed else -10_000
    assert (left, right) == pytest.approx((first - (2023 - first) / 20, 2023 + (2023 - first) / 20))


def test_the_switch_ends_a_zoom_and_show_all_shows_all():
    followed = edited(example_study("world-population"), ("follow-window", True))
    assert drawn(followed)[0]["xaxis"]["range"][0] == pytest.approx(1700 - (2023 - 1700) / 20)
    shown = see("/", link=encode(followed)).controls
    assert shown["follow-window"]["checked"]
    assert not shown["when-zoomed"]["hidden"]
    assert drawn(edited(followed, ("show-all", 1)))[0]["xaxis"]["range"][0] < -10_000


def test_a_zoom_outranks_the_range():
    study = example_study("world-population").with_fit(window=(1950, None)).with_view(zoom_x=(1000, 2000))
    assert list(drawn(study)[0]["xaxis"]["range"]) == [1000, 2000]


def test_controls_at_dose_0_stand_beyond_a_break_with_the_curves_value_there():
    layout, traces = drawn(doses())
    ticks = dict(zip(layout["xaxis"]["ticktext"], layout["xaxis"]["tickvals"], strict=True))
    assert list(ticks) == ["0", "0.1", "1", "10", "100"]
    assert list(traces["points"]["x"][:3]) == [ticks["0"], ticks["0"], 0.1]
    assert list(traces["residuals0"]["x"][:2]) == [ticks["0"]] * 2
    assert 10 ** layout["xaxis"]["range"][0] < ticks["0"] < traces["at-zero0"]["x"][1] < traces["fit0"]["x"][0] < 0.1
    assert traces["at-zero0"]["y"] == pytest.approx([5, 5])
    assert "<br>0, " in traces["points"]["hovertemplate"][0]
    assert plot_notes(run_study(doses())) == []
    assert go.Figure(json.loads(to_json({"data": list(traces.values()), "layout": layout}))).layout.shapes[1].x0 == 0


def test_only_negative_x_are_said_to_be_missing():
    assert plot_notes(run_study(doses(-0.5)))[0].startswith("1 point with x < 0 cannot")


def test_a_lasso_and_a_stretch_take_the_controls_where_they_are_drawn():
    zero = drawn(doses())[0]["meta"]["zero"]
    lasso = {"x": [zero / 1.2, 0.2, 0.2, zero / 1.2], "y": [0, 0, 50, 50]}
    assert edited(doses(), ("plot-lasso", lasso)).excluded == (1, 2, 3)
    assert edited(doses(), ("plot-stretch", [zero / 1.2, 0.2])).stretches == ((0, 0.2),)


@given(st.floats(-30, 30), st.floats(0.05, 40))
def test_each_tick_says_its_own_value(low, span):
    zero = ZeroBreak.among(np.array([0, 10**low, 10 ** (low + span)]))
    ticks = zero.axis_settings(low + 1.05 * span)
    said = [text.replace("×10<sup>", "e").replace("10<sup>", "1e").removesuffix("</sup>") for text in ticks["ticktext"]]
    assert [float(text.replace("−", "-")) for text in said[1:]] == pytest.approx(ticks["tickvals"][1:], rel=1e-9, abs=0)
    assert 3 <= len(said) <= 12


@pytest.mark.parametrize(("theme", "step"), [(Theme(), "D2"), (Theme(projector=True), 1), (Theme(narrow=True), 1)])
def test_only_a_laptop_has_room_for_500_beside_1000(theme, step):
    study = typed_study({"x": [5, 50, 500, 2000], "y": [1, 2, 3, 5]}).with_view(log_x=True)
    assert study_figure(run_study(study), theme)["layout"]["xaxis"]["dtick"] == step
