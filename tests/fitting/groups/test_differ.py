import json
import math

import numpy as np
import pytest
from scipy import optimize, stats

import leastwise as lw

approx = pytest.approx
X, GROUPS = np.tile(np.linspace(1, 8, 12), 3), np.array(list("abc")).repeat(12)
ONE_HOT = np.eye(3).repeat(12, axis=0)
NOISE = np.random.default_rng(0).normal(size=36)
Y = 5 + ONE_HOT @ [1.5, 1.6, 2.4] * X + NOISE
APART = np.hstack([ONE_HOT, ONE_HOT * X[:, None]])


def rss(design, y=Y):
    return np.linalg.lstsq(design, y)[1][0]


@pytest.mark.parametrize(
    ("shared", "name", "together"),
    [([], "c1", np.c_[ONE_HOT, X]), (["c1"], "c1", np.c_[ONE_HOT, X]), ([], None, np.c_[X**0, X])],
)
def test_the_f_test_is_that_of_the_extra_sum_of_squares(shared, name, together):
    found, size = lw.fit_groups(X, Y, GROUPS, shared=shared).differ(name), together.shape[1]
    statistic = (rss(together) / rss(APART) - 1) * 30 / (6 - size)
    assert (found.statistic, found.p) == approx((statistic, stats.f.sf(statistic, 6 - size, 30)))
    penalties = [2 * (k + 1) * 36 / (34 - k) for k in (size, 6)]
    assert found.delta_aicc == approx(36 * math.log(rss(together) / rss(APART)) + penalties[0] - penalties[1])
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["differs"]


def test_pairs_are_corrected_for_their_number_and_ratios_are_fiellers():
    found = lw.fit_groups(X, Y, GROUPS).differ("c1")
    pair, slopes = found.pairs.iloc[1], np.linalg.lstsq(APART, Y)[0][3:]
    error, reach = math.sqrt(rss(APART) / 30 / (12 * X.var())), stats.t.isf((1 - 0.95 ** (1 / 3)) / 2, 30)
    assert (pair.group, pair.against) == ("c", "a")
    assert pair.difference_high == approx(slopes[2] - slopes[0] + reach * error * 2**0.5)
    assert pair.p == approx(1 - (1 - 2 * stats.t.sf(pair.difference / error / 2**0.5, 30)) ** 3)
    for ratio in (pair.ratio_low, pair.ratio_high):
        assert abs(slopes[2] - ratio * slopes[0]) == approx(reach * error * math.hypot(1, ratio))
    assert str(found).startswith("c1 differs among a, b and c (F = ")
    assert str(found).endswith(f"; {sum(found.pairs.p < 0.05)} of 3 pairs differ.")


def test_two_series_get_their_difference_and_ratio_in_the_sentence():
    text = str(lw.fit_groups(X[:24], Y[:24], GROUPS[:24]).differ("c1", level=0.999))
    assert text.startswith("No difference in c1 shows between a and b (F = ")
    assert "on 1 and 20 degrees of freedom" in text
    assert "): b minus a is 0.482 (99.9% interval -0.0" in text
    assert "and their ratio is" in text


def test_a_quantity_is_tested_by_the_fit_in_which_it_is_shared():
    g = lw.fit_groups(X, Y, GROUPS, quantities={"root": "-c0/c1", "at2": "y_at(2)"})
    least = optimize.minimize_scalar(lambda root: rss(ONE_HOT * (X - root)[:, None]), (-4, -2)).fun
    assert g.differ("root").statistic == approx((least / rss(APART) - 1) * 15)
    # For a linear model Wald's test, which a feature of the curve gets, is the same F.
    at_2 = rss(np.c_[X**0, ONE_HOT * (X - 2)[:, None]])
    assert (g.differ("at2").test, g.differ("at2").statistic) == ("Wald F", approx((at_2 / rss(APART) - 1) * 15))


def test_counts_get_the_likelihood_ratio_unless_they_are_overdispersed():
    counts = np.random.default_rng(1).poisson(ONE_HOT @ [20, 22, 26])
    found = lw.fit_groups(X, counts, GROUPS, "poly0", loss="poisson").differ()
    statistic, p = stats.power_divergence(counts @ ONE_HOT, lambda_="log-likelihood")
    assert (found.test, found.statistic, found.p) == ("likelihood ratio", approx(statistic), approx(p))
    wide = lw.fit_groups(X, 2 * counts, GROUPS, "poly0", loss="poisson").differ()
    pearson = np.sum(2 * counts.reshape(3, 12).var(axis=1) * 12 / counts.reshape(3, 12).mean(axis=1)) / 33
    assert (wide.test, wide.statistic) == ("F", approx(statistic / pearson, rel=0.15))
    assert "overdispersion" in str(wide)


@pytest.mark.exhaustive
def test_wandering_noise_is_not_taken_for_a_difference():
    walks = np.random.default_rng(0).normal(size=(2, 60)).cumsum(axis=1)
    found = lw.fit_groups(np.tile(np.arange(60), 2), walks.ravel(), np.repeat([0, 1], 60)).differ("c1")
    assert found.p < 0.05
    assert not found.differs
    assert "are correlated by about 0.99): 1 minus 0 is" in str(found)


def test_a_noisy_series_gets_a_wider_band_than_a_quiet_one():
    g = lw.fit_groups(X, X + NOISE * (ONE_HOT @ [1, 1, 10]), GROUPS, shared=["c1"])
    quiet, noisy = (lw.uncertainty(g[label]).y_at(4) for label in "ac")
    assert "the series scatter unequally" in lw.uncertainty(g["a"]).why
    assert noisy.prediction_high - noisy.value > 3 * (quiet.prediction_high - quiet.value)


def test_pairs_are_bounded_in_number():
    x, y = np.tile(np.arange(5), 30), np.random.default_rng(0).normal(size=150)
    g = lw.fit_groups(x, y, np.arange(30).repeat(5), shared=["c1"])
    found = g.differ("c0")
    assert (len(found.pairs), found.dof) == (276, (29, 119))
    assert "first 24" in found.notes[0]
    assert g.differ("c0", among=[29, 3]).pairs.difference.tolist() == approx([g.table.c0[3] - g.table.c0[29]])


@pytest.mark.parametrize(
    ("options", "name", "message"),
    [
        ({}, "c7", "c7 is not a parameter"),
        ({"fixed": {"c0": 5}}, "c0", "c0 is fixed"),
        ({"fixed": {"c0": 5, "c1": 1}}, None, "Every parameter is fixed"),
        ({"groups": ["a"] * 36}, "c1", "needs two series"),
        ({"groups": np.arange(18).repeat(2)}, "c1", "no row is left over"),
        ({"y": 2 * X}, "c1", "exactly on their curves"),
        ({"norm": math.inf}, "c1", "norm ∞"),
    ],
)
def test_where_there_is_no_test_the_reason_is_given(options, name, message):
    with pytest.raises(lw.InputError, match=message):
        lw.fit_groups(**{"x": X, "y": Y, "groups": GROUPS} | options).differ(name)


def test_the_high_leverage_of_each_series_last_point_is_not_taken_for_less_scatter():
    x = np.tile([0, 0.5, 1, 2, 4, 8, 12, 24], 500)
    found = lw.fit_groups(x, x + np.random.default_rng(1).normal(size=len(x)), np.arange(500).repeat(8)).differ("c0")
    assert (found.allows_for, found.adjusted_p) == ("", None)


def test_a_scale_is_compared_by_its_logarithm():
    x, groups = np.tile(np.geomspace(0.01, 1000, 12), 2), GROUPS[:24]
    y = 100 / (1 + np.repeat([1, 20], 12) / x) + 5 * NOISE[:24]
    (pair,) = lw.fit_groups(x, y, groups, "A/(1 + K/x)", shared="A").differ("K").pairs.itertuples()
    (logs,) = lw.fit_groups(x, y, groups, "A/(1 + exp(L)/x)", shared="A").differ("L").pairs.itertuples()
    assert (pair.ratio_low, pair.ratio_high) == approx(np.exp([logs.difference_low, logs.difference_high]), rel=1e-5)
    assert pair.p == approx(logs.p, rel=1e-3)
    assert 0 < pair.difference - pair.difference_low < pair.difference_high - pair.difference


def test_the_place_of_a_step_counts_as_three_degrees_of_freedom_and_dates_have_no_ratio():
    days = np.arange(60)
    y = (days > 30) + np.random.default_rng(4).normal(size=(2, 60))
    squares = np.array([[at * each[:at].var() + (60 - at) * each[at:].var() for at in days[1:]] for each in y])
    apart, together = squares.min(axis=1).sum(), squares.sum(axis=0).min()
    dates = np.datetime64("2024-01-01") + np.tile(days, 2)
    found = lw.fit_groups(dates, y.ravel(), np.repeat(["a", "b"], 60), "levels(2)").differ("break1")
    assert together > apart
    assert found.p == approx(stats.f.sf((together / apart - 1) * 114 / 3, 3, 114))
    assert found.pairs["ratio"].isna().all()
