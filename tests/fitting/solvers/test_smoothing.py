"""Smoothing splines, against scipy's at the same penalty and against curves that are known."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import make_smoothing_spline

import leastwise as lw
from leastwise.fitting.inference.quantities import Scope

RANDOM = np.random.default_rng(16)
X = RANDOM.uniform(0, 10, 120)
NORMAL = RANDOM.standard_normal(120)
TRUTH = 3 + 2 * np.sin(X)
Y = TRUTH + 0.2 * NORMAL
WRONG = np.arange(120) % 11 == 3
COUNTS = RANDOM.poisson(30 * TRUTH)
SUCCESSES = RANDOM.binomial(200, TRUTH / 6)


def hat_matrix(x, weights, penalty):
    return make_smoothing_spline(x, np.eye(len(x)), weights, penalty)(x)


@pytest.mark.parametrize("model", ["spline", "spline(20)"])
def test_it_is_scipys_spline_and_its_parameters_are_the_trace_of_the_hat_matrix(model):
    order = X[:40].argsort()
    x, y, sigma = X[order], Y[order], 0.1 + X[order] / 30
    result = lw.fit(x[::-1], y[::-1], model, sigma=sigma[::-1])
    hat = hat_matrix(x, sigma**-2, result.curve.penalty.weight)
    assert result.predict(x) == pytest.approx(hat @ y, abs=1e-6)
    assert result.params == {"edf": pytest.approx(np.trace(hat), abs=1e-4)}
    assert result.dof == pytest.approx(40 - np.trace(hat), abs=1e-4)
    slope = make_smoothing_spline(x, y, sigma**-2, result.curve.penalty.weight).derivative()
    assert lw.uncertainty(result).slope_band(x).fitted == pytest.approx(slope(x), abs=1e-5)
    assert result.predict(x[-1] + 3) == pytest.approx((hat @ y)[-1] + 3 * slope(x[-1]), abs=1e-4)


def test_it_chooses_the_lowest_aicc_and_is_ranked_by_it():
    best = lw.fit(X[:45], Y[:45], "spline")
    size = best.params["edf"]
    rivals = [lw.fit(X[:45], Y[:45], f"spline({size + change:.3f})") for change in (-0.3, 0.3)]
    scores = lw.compare([best, *rivals])
    deviance = 45 * np.log(2 * np.pi * np.e * best.metrics["rss"] / 45)
    assert scores[0].best
    assert scores[0].aicc == pytest.approx(deviance + 2 * (size + 1) * 45 / (45 - size - 2))
    assert scores[0].bic == pytest.approx(deviance + (size + 1) * np.log(45))
    assert scores[0].cv_error > best.metrics["e2"]


@pytest.mark.parametrize("rows", [6, 8])
def test_a_clear_wave_on_few_rows_is_no_line(rows):
    x = np.linspace(0, 6, rows)
    result = lw.fit(x, np.sin(x) + 0.02 * NORMAL[:rows], "spline")
    assert result.predict(x) == pytest.approx(np.sin(x), abs=0.2)
    assert result.dof > 0.99


def test_a_quantity_gets_a_caution_where_the_scatter_is_unequal():
    y = TRUTH + 0.01 * X**2 * NORMAL
    assert "not the whole uncertainty" in str(lw.fit(X, y, "spline", quantities=["y_at(9)"]))
    assert "uncertainty" not in str(lw.fit(X, y, "spline"))


def test_two_parameters_are_a_line():
    spline, line = (lw.fit(X, Y, model) for model in ("spline(2)", "poly1"))
    assert spline.predict(X) == pytest.approx(line.predict(X), abs=1e-5)
    assert lw.uncertainty(spline, method="classical").band(X).high == pytest.approx(
        lw.uncertainty(line, method="classical").band(X).high, abs=1e-5
    )


def test_tied_rows_count_as_their_mean_with_more_weight():
    means = pd.Series(Y).groupby(X.round()).agg(["mean", "size"])
    merged = lw.fit(means.index, means["mean"], "spline(6)", sigma=means["size"] ** -0.5)
    assert lw.fit(X.round(), Y, "spline(6)").predict(X) == pytest.approx(merged.predict(X), abs=1e-6)


@pytest.mark.parametrize(("offset", "unit"), [(1.7e9, 1), (0, 1e-80), (0, 1e80)])
def test_units_and_offsets_change_nothing(offset, unit):
    moved = lw.fit(offset + unit * X, offset + unit * Y, "spline", sigma=unit).predict(offset + unit * X)
    assert (moved - offset) / unit == pytest.approx(lw.fit(X, Y, "spline").predict(X), abs=1e-3)


def test_dates_give_slopes_for_each_day():
    dates = np.datetime64("2024-01-01") + (X * 86_400).astype("timedelta64[s]")
    band = lw.uncertainty(lw.fit(dates, Y, "spline")).slope_band(dates)
    assert np.mean((band.low < 2 * np.cos(X)) & (band.high > 2 * np.cos(X))) > 0.85


def test_short_waves_and_x_over_decades_are_followed():
    x = np.linspace(0, 1, 600)
    waves = np.sin(70 * np.pi * x)
    assert (
        np.std(lw.fit(x, waves + 0.1 * np.random.default_rng(1).standard_normal(600), "spline").predict(x) - waves)
        < 0.07
    )
    assert np.std(lw.fit(10 ** (X / 2), X + 0.01 * NORMAL, "spline").predict(10 ** (X / 2)) - X) < 0.05


CASES = {
    "norm 1": (Y + 9 * WRONG, {"norm": 1}, 1),
    "norm 3": (Y, {"norm": 3}, 1),
    "huber": (Y + 9 * WRONG, {"loss": "huber"}, 1),
    "robust": (Y + 9 * WRONG, {"loss": "robust", "sigma": 0.2}, 1),
    "counts": (COUNTS, {"loss": "poisson"}, 30),
    "k of n": (SUCCESSES, {"loss": "binomial", "trials": 200}, 1 / 6),
    "relative": (TRUTH * (1 + 0.05 * NORMAL) + 9 * WRONG, {"scatter": "relative", "loss": "robust"}, 1),
    "ln y": (TRUTH * np.exp(0.05 * NORMAL), {"linearize": True}, 1),
    "errors on x": (Y, {"sigma": 0.2, "x_sigma": 0.01}, 1),
    "squares": (Y, {"sigma": 0.2}, 1),
}


@pytest.mark.parametrize("case", CASES)
def test_every_loss_and_noise_finds_the_curve_and_its_script_agrees(case, capsys):
    y, options, unit = CASES[case]
    result = pickle.loads(pickle.dumps(lw.fit(X, y, "spline", **options)))
    assert np.sqrt(np.mean((result.predict(X) / unit - TRUTH) ** 2)) < 0.13
    area = lw.uncertainty(result).derived("area(1, 9)")
    error = 0.2 if case == "norm 1" else area.stderr  # These rows are too few to resample so many parameters.
    assert abs(area.value - unit * (24 + 2 * np.cos(1) - 2 * np.cos(9))) < 3 * error < 0.9 * unit
    if options.get("loss") == "robust":
        assert set(result.light_rows) >= set(np.flatnonzero(WRONG) + 1)
    places = np.linspace(-1, 11, 30)
    for code, tolerance in [(lw.script(result), 1e-3), (lw.equation_as(result, "python"), 1e-12)]:
        exec(code, names := {})
        assert names["f"](places) == pytest.approx(result.predict(places), rel=tolerance, abs=tolerance)


def test_a_quantile_leaves_its_share_below():
    assert np.mean(lw.fit(X, Y, "spline", quantile=0.8).residuals < 0) == pytest.approx(0.8, abs=0.05)


def test_a_robust_spline_gives_up_no_sound_point_of_precise_data():
    y = TRUTH + 1e-4 * NORMAL + 0.5 * (X.argsort().argsort() == 60)
    assert np.abs(lw.fit(X, y, "spline", loss="robust").predict(X) - TRUTH).max() < 2e-3


def test_groups_and_windows_fit_each_part_afresh():
    groups = lw.fit_groups(X, Y, X > 5, "spline", quantities=["x_max"])
    assert groups.table["edf"][True] == pytest.approx(lw.fit(X[X > 5], Y[X > 5], "spline").params["edf"])
    assert groups.table["x_max"].sort_values().tolist() == pytest.approx([np.pi / 2, 2.5 * np.pi], abs=0.15)
    with pytest.raises(lw.InputError, match="no formula"):
        lw.fit_groups(X, Y, X > 5, "spline", shared=["edf"])


def test_the_fastest_rise_is_that_of_scipys_spline_and_has_a_date():
    x, y = np.sort(X[:45]), Y[X[:45].argsort()]
    dates = np.datetime64("2024-01-01") + (x * 30 * 86_400).astype("timedelta64[s]")
    result = lw.fit(dates, y, "spline", time_origin="2024-01-01")
    slope = make_smoothing_spline(30 * x, y, lam=result.curve.penalty.weight).derivative()
    days = np.linspace(100, 280, 20_001)
    place, steepest = Scope(result, ["x_slope_max(100, 280)", "slope_max(100, 280)"]).quantities()
    assert (place.value, steepest.value) == pytest.approx((days[slope(days).argmax()], slope(days).max()), rel=1e-4)
    assert place.date == str(np.datetime64("2024-01-01") + round(place.value))
    found = lw.uncertainty(result, method="classical").derived(steepest.name)
    assert found.high - found.value == pytest.approx(found.value - found.low)


def test_splines_are_tested_for_a_difference_by_their_own_errors():
    second = np.arange(len(X)) % 2
    same, raised = (lw.fit_groups(X, Y + lift * second, second, "spline") for lift in (0, 0.5))
    assert (same.differ().differs, raised.differ().differs, raised.differ("slope_at(5)").differs) == (
        False,
        True,
        False,
    )
    one, two = (lw.uncertainty(each).derived("area(1, 9)") for each in raised.values())
    found = raised.differ("area(1, 9)")
    assert found.statistic == pytest.approx((two.value - one.value) ** 2 / (one.stderr**2 + two.stderr**2))
    assert found.pairs["difference_low"][0] < 4 < found.pairs["difference_high"][0]
    for groups, name, message in [
        (second, "edf", "in one quantity"),
        (second, "x_at(99)", "0 cannot be compared"),
        (X > 5, None, "no range of x in common"),
        (0 * X, None, "2 to 24 at a time"),
    ]:
        with pytest.raises(lw.InputError, match=message):
            lw.fit_groups(X, Y, groups, "spline").differ(name)


def test_its_parameter_can_be_fixed_or_bounded():
    assert lw.fit(X, Y, "spline", fixed={"edf": 5}).params == {"edf": 5}
    assert lw.fit(X, Y, "spline", bounds={"edf": (None, 5)}).params == {"edf": pytest.approx(5, abs=1e-5)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": "spline(1)"}, r"from 2 \(a line\) to 300"),
        ({"x": X.round(), "model": "spline(12)"}, "only 11 distinct x values"),
        ({"x": X // 4}, "a spline needs 4"),
        ({"x": {"a": X, "b": Y}}, "one predictor"),
        ({"y": 0 * X, "loss": "poisson"}, "0 in every row"),
        ({"fixed": {"c0": 1}}, "its parameters are edf"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, message):
    with pytest.raises(lw.InputError, match=message):
        lw.fit(**{"x": X, "y": Y, "model": "spline"} | arguments)
