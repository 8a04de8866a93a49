"""The answer beside the plot."""

import html
import re
from unittest.mock import Mock

import numpy as np
import statsmodels.api as sm

from leastwise.components.context import Effort
from leastwise.study.link import encode
from leastwise.study.presets import example_study, typed_study
from tests.pages import see


def test_rest_brings_honest_intervals_and_a_move_has_none_whatever_is_cached():
    asked = {"link": encode(example_study("world-population"))}
    moving, resting, again = (
        see("/", ("level", "91.7"), **asked, effort=each) for each in (Effort.MOVE, Effort.REST, Effort.MOVE)
    )
    assert "not the whole uncertainty" not in moving.panels["results"]
    assert "not the whole uncertainty" in resting.panels["results"]
    assert again.panels["results"] == moving.panels["results"]


def test_a_move_works_out_no_honest_interval(monkeypatch):
    monkeypatch.setattr("leastwise.report.sections.subfit.correction", correction := Mock(return_value=None))
    asked = {"link": encode(example_study("world-population"))}
    see("/", ("level", "91.8"), **asked, effort=Effort.MOVE)
    assert correction.call_count == 0
    see("/", ("level", "91.8"), **asked, effort=Effort.REST)
    assert correction.call_count == 3


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", markup)).split())


def test_a_parameter_has_its_meaning_unit_and_interval():
    x, y = np.arange(8.0), np.array([1.1, 2.8, 5.3, 6.9, 9.4, 10.7, 13.2, 15.1])
    study = typed_study({"t": x, "yield": y}).replace(units={"t": "h", "yield": "%"}).with_fit(norms=["2"])
    line = sm.OLS(y, sm.add_constant(x)).fit()
    (low, high), slope, error = line.conf_int()[1], line.params[1], line.bse[1]
    shown = words(see("/", link=encode(study)).panels["results"])
    assert f"c1 (%/h) slope {slope:.3f} ± {error:.3f} {low:.3f} to {high:.3f}" in shown


def test_one_line_says_the_settings():
    study = example_study("noisy-parabola").replace(excluded=[3], sigma=0.5, absolute_sigma=False)
    study = study.with_fit(norms=["1"], window=(None, 4), fixed={"c0": 1.5e9}, bounds={"c2": (0, None)})
    shown = words(see("/", link=encode(study)).panels["results"])
    assert "Parabola · Least absolute · " in shown
    assert "x up to 4 · 1 left out · weighted by ±0.5 (relative) · c0 fixed at 1.5×10⁹ · 0 ≤ c2" in shown


def test_the_settings_have_a_baseline_a_column_s_formula_and_uneven_means():
    def settings(study):
        return words(re.search('<p class="settings">.*?</p>', see("/", link=encode(study)).panels["results"])[0])

    peaks = example_study("spectrum").with_fit(model="peaks(1, gaussian, baseline=none)")
    assert "1 Gaussian peak · with no baseline" in settings(peaks)
    study = typed_study({"t": np.arange(9) // 2, "v": np.arange(9.0) ** 1.5}).with_fit(norms=["2"])
    assert "w = sqrt(v)" in settings(study.replace(computed=[{"name": "w", "formula": "sqrt(v)"}], y="w"))
    assert "3 to 5 means" in settings(study.replace(means="sd", fits=[study.fit, {"id": 1, "window": (2, None)}]))


def test_the_intervals_of_quantities_follow_the_plot_and_outlast_a_change_of_view():
    study = example_study("standard-curve")
    first = see("/", link=encode(study))
    assert (first.has_slow_work, "pending" in first.panels["results"]) == (True, True)
    full = see("/", link=first.link, session=first.session, effort=Effort.FULL)
    assert "pending" not in full.panels["results"]
    assert see("/", ("log-y", True), link=full.link, session=full.session).panels["results"] is None
    assert "pending" in see("/", ("level", "90"), link=full.link, session=full.session).panels["results"]
    moved = see("/", link=full.link, session=full.session, effort=Effort.MOVE)
    assert "pending" in see("/", link=full.link, session=moved.session).panels["results"]


def test_a_quantity_that_was_asked_for_stands_above_the_peaks():
    study = example_study("spectrum").with_fit(model="peaks(2, lorentzian)").with_view(derived="ratio = area1/area2")
    shown = words(see("/", link=encode(study)).panels["results"])
    assert shown.index("ratio area1/area2") < shown.index("Centre")


def test_a_break_among_dates_is_a_date():
    seen = see("/", link=encode(example_study("leak")), effort=Effort.FULL)
    assert re.search(r"break1 x at which piece 2 begins \d{4}-\d\d-\d\d", words(seen.panels["results"]))


def test_a_fault_stands_above_the_numbers_and_not_among_the_notes():
    panels = see("/", ("formula", "a + b + c*x")).panels
    assert "a and b cannot be determined" in panels["faults"]
    assert "cannot be determined" not in panels["notes"]


def test_lesser_warnings_are_counted_above_the_numbers_and_come_before_facts():
    panels = see("/", link=encode(example_study("brunton-kutz-outlier").replace(excluded=[9]))).panels
    assert f"See {panels['notes'].count('remark')} warning" in panels["faults"]
    assert panels["notes"].index("Row 4") < panels["notes"].index("left out by hand")


def test_what_was_asked_of_series_comes_first_and_what_they_share_last():
    panels = see("/", link=encode(example_study("treated-control"))).panels
    assert "EC50 differs between Control and Treated." in panels["faults"]
    names = re.findall(r'class="value[^>]*data-name="(\w+)"', panels["results"])
    assert (names[:2], names[-2:]) == (["EC50", "EC50"], ["y0", "y1"])
