import math
import pickle
from itertools import product

import lmfit
import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from leastwise.errors import InputError
from leastwise.fitting.fit import fit
from leastwise.fitting.inference.uncertainty import brief_uncertainty, chi_square, is_quick, uncertainty

X = np.linspace(0.5, 10, 14)
NOISE = np.random.default_rng(3).normal(size=14)
Y = 2 + 0.5 * X + 0.4 * NOISE
DECAY = 5 * np.exp(-X / 3) + 1 + 0.2 * NOISE
SIGMA = 0.2 + X / 20
NEW = np.array([-3, 1.7, 6, 25])


def ends(estimate):
    return [estimate.low, estimate.high]


@pytest.mark.parametrize("level", [0.6827, 0.95])
@pytest.mark.parametrize("degree", [1, 3])
@pytest.mark.parametrize("weighted", [False, True])
def test_linear_intervals_and_bands_agree_with_statsmodels(weighted, degree, level):
    peer = sm.WLS(Y, np.vander(X, degree + 1, True), SIGMA**-2 if weighted else 1).fit()
    frame = peer.get_prediction(np.vander(NEW, degree + 1, True), weights=4 if weighted else 1)
    frame = frame.summary_frame(1 - level)
    result = fit(X, Y, f"poly{degree}", sigma=SIGMA if weighted else None, absolute_sigma=False)
    found = uncertainty(result, level)
    np.testing.assert_allclose([ends(e) for e in found.params.values()], peer.conf_int(1 - level), rtol=1e-7)
    np.testing.assert_allclose(found.correlation.matrix, peer.cov_params() / np.outer(peer.bse, peer.bse))
    band = found.band(NEW, 0.5 if weighted else None)
    np.testing.assert_allclose(np.transpose(band), frame.drop(columns="mean_se"), rtol=1e-7)
    assert found.y_at(6).stderr == pytest.approx(frame["mean_se"][2])


def test_absolute_sigma_gives_normal_intervals():
    peer = sm.WLS(Y, sm.add_constant(X), SIGMA**-2).fit(cov_type="fixed scale")
    found = uncertainty(fit(X, Y, sigma=SIGMA))
    np.testing.assert_allclose([ends(e) for e in found.params.values()], peer.conf_int())
    assert "error bars differ" in found.prediction_note


def test_several_predictors():
    peer = sm.OLS(Y, sm.add_constant(np.c_[X, np.sin(X)])).fit()
    found = uncertainty(fit({"a": X, "b": np.sin(X)}, Y))
    assert ends(found.y_at({"a": 2, "b": 1})) == pytest.approx(peer.get_prediction([[1, 2, 1]]).conf_int()[0])
    with pytest.raises(InputError, match="several predictors"):
        found.x_at(3)


def test_a_linearized_fit_has_the_intervals_of_its_line():
    peer = sm.OLS(np.log(Y), sm.add_constant(X)).fit()
    found = uncertainty(fit(X, Y, "exponential", linearize=True))
    frame = peer.get_prediction(sm.add_constant(NEW)).summary_frame().drop(columns="mean_se")
    np.testing.assert_allclose(np.transpose(found.band(NEW)), np.exp(frame))
    assert ends(found.params["a"]) == pytest.approx(np.exp(peer.conf_int()[0]))
    assert ends(found.derived("ln(2)/b")) == pytest.approx(math.log(2) / peer.conf_int()[1][::-1])
    assert ends(found.derived("a*exp(6*b)")) == pytest.approx(ends(found.y_at(6)))


def test_profile_intervals_agree_with_lmfit():
    result = fit(X, DECAY, "A*exp(-x/tau) + c")
    minimizer = lmfit.Minimizer(
        lambda p: p["A"] * np.exp(-X / p["tau"]) + p["c"] - DECAY, lmfit.create_params(**result.params)
    )
    peer = lmfit.conf_interval(minimizer, minimizer.minimize(), sigmas=[0.95], min_rel_change=1e-9)
    for name, estimate in uncertainty(result, method="profile").params.items():
        assert ends(estimate) == pytest.approx([peer[name][0][1], peer[name][2][1]], abs=0.01 * estimate.stderr)


def test_a_well_determined_formula_gets_t_intervals():
    result = fit(X, 5 * np.exp(-X / 3) + 0.02 * NOISE, "A*exp(-x/tau)")
    found, half = uncertainty(result), stats.t.ppf(0.975, 12) * result.stderr["tau"]
    assert found.method == "Student's t"
    assert ends(found.params["tau"]) == pytest.approx(result.params["tau"] + np.array([-half, half]))


@pytest.mark.parametrize("noise", [0.05, 0.3])
def test_a_factor_unsure_by_decades_is_profiled(noise):
    years, y = 1950 + 7 * X, np.exp(0.15 * X) + noise * NOISE
    result = fit(years, y, "a*exp(b*x)")
    found = uncertainty(result)
    assert found.method == "profile"
    for a in ends(found.params["a"]):
        held = optimize.minimize_scalar(
            lambda b, a=a: ((np.exp(math.log(a) + b * years) - y) ** 2).sum(),
            bounds=(0.005, 0.04),
            options={"xatol": 1e-12},
        )
        assert 12 * (held.fun / result.metrics["rss"] - 1) == pytest.approx(stats.f.ppf(0.95, 1, 12), rel=1e-3)


def test_a_limit_that_the_data_do_not_set_is_open():
    found = uncertainty(fit(X, 10 * X / (40 + X) + 0.15 * NOISE, "V*x/(K + x)"))
    assert found.params["K"].low > 0
    assert found.params["K"].high is None
    assert found.derived("2*K").high is None
    assert ends(found.derived("1/K")) == pytest.approx([0, 1 / found.params["K"].low], abs=1e-9)


@pytest.mark.parametrize("method", ["auto", "profile", "bootstrap"])
def test_intervals_stay_within_bounds(method):
    limit = fit(X, Y).params["c1"] + 0.01
    assert uncertainty(fit(X, Y, bounds={"c1": (0, limit)}), method=method).params["c1"].high == limit


def test_fixed_and_redundant_parameters_have_no_interval():
    assert uncertainty(fit(X, Y, fixed={"c0": 2})).params["c0"].stderr is None
    found, plain = uncertainty(fit(X, Y, "a*exp(b*x + c)")), uncertainty(fit(X, Y, "a*exp(b*x)"))
    assert ends(found.params["a"]) == ends(found.derived("a + c")) == [None, None]
    assert found.correlation.names == ("b",)
    assert found.derived("a*exp(c)").stderr == pytest.approx(plain.params["a"].stderr, rel=1e-4)
    assert ends(found.derived("a*exp(c)")) == pytest.approx(ends(plain.params["a"]), rel=0.02)


@pytest.mark.parametrize("measured", [False, True])
def test_x_at_y_is_fiellers_interval(measured):
    peer = sm.OLS(Y - 4, sm.add_constant(X)).fit()
    (a, b), v, t2 = peer.params, peer.cov_params(), stats.t.ppf(0.975, 12) ** 2
    quadratic = [b * b - t2 * v[1, 1], 2 * (a * b - t2 * v[0, 1]), a * a - t2 * (v[0, 0] + measured * peer.scale)]
    found = uncertainty(fit(X, Y))
    (crossing,) = found.x_at(4, measured=measured)
    assert [crossing.value, *ends(crossing)] == pytest.approx([-a / b, *sorted(np.roots(quadratic))])
    if not measured:
        ratio = found.derived("(4 - c0)/c1")
        assert [ratio.stderr, *ends(ratio)] == pytest.approx([crossing.stderr, *ends(crossing)], rel=1e-5)


def test_a_slope_that_may_be_zero_leaves_intervals_open():
    found = uncertainty(fit(X, NOISE - np.polyfit(X, NOISE, 1)[0] * X + 0.02 * X))
    assert ends(found.x_at(found.y_at(5).value)[0]) == [None, None]
    assert ends(found.derived("1/c1")) == [pytest.approx(1 / found.params["c1"].high), None]
    assert found.derived("1/c1^2").high is None
    assert found.derived("c1^2").low == pytest.approx(0, abs=1e-6)
    assert None in ends(found.derived("c0/c1"))


def test_every_crossing_is_found_and_no_pole():
    wave = uncertainty(fit(X, np.sin(X) + 1e-9 * NOISE, "a*sin(b*x)"))
    assert [c.value for c in wave.x_at(0, (1, 10))] == pytest.approx([np.pi, 2 * np.pi, 3 * np.pi])
    assert wave.x_at(2) == ()
    hyperbola = uncertainty(fit(X, 3 / (X + 1.1) + 1e-9 * NOISE, "a/(x + b)"))
    assert [c.value for c in hyperbola.x_at(1)] == pytest.approx([1.9])
    logarithm = uncertainty(fit(X, np.log(X) + 1e-9 * NOISE, "a*ln(x)"))
    assert [c.value for c in logarithm.x_at(-15)] == pytest.approx([math.exp(-15)])
    assert uncertainty(fit(X, 0 * X + 2, "poly0")).x_at(2) == ()


def test_dates_come_back_as_dates():
    start = np.datetime64("2024-03-01", "ns")
    found = uncertainty(fit(start + np.arange(14) * np.timedelta64(1, "D"), Y))
    (plain,), (dated,) = uncertainty(fit(np.arange(14), Y)).x_at(4), found.x_at(4, ("2024-01-01", "2025-01-01"))
    days = [(date - start) / np.timedelta64(1, "D") for date in (dated.value, *ends(dated))]
    assert days == pytest.approx([plain.value, *ends(plain)])


@settings(max_examples=25)
@given(st.integers(-100, 100), st.integers(-100, 100), st.sampled_from([0, 1e8]), st.sampled_from([1, 1.5, 2]))
def test_intervals_follow_the_units(x_power, y_power, offset, norm):
    x_unit, y_unit = 10.0**x_power, 10.0**y_power
    plain = uncertainty(fit(X, Y, norm=norm))
    scaled = uncertainty(fit((X + offset) * x_unit, Y * y_unit, norm=norm))
    assert np.divide(ends(scaled.params["c1"]), y_unit / x_unit) == pytest.approx(ends(plain.params["c1"]), rel=1e-3)
    crossing = scaled.x_at(4 * y_unit)[0]
    assert np.divide(ends(crossing), x_unit) - offset == pytest.approx(ends(plain.x_at(4)[0]), rel=1e-3)


@pytest.mark.parametrize(
    ("result", "method", "words"),
    [
        (fit([1, 2], [3, 5]), "auto", "No row is left over"),
        (fit(X, Y, norm=1), "profile", "for least squares"),
        (fit(X, Y, fixed={"c0": 1, "c1": 2}), "auto", "No parameter"),
        (fit(X, Y, "exponential", linearize=True, sigma=1), "auto", "fit y directly"),
    ],
)
def test_no_interval_comes_with_a_reason(result, method, words):
    found = uncertainty(result, method=method)
    assert words in found.reason
    assert found.band(NEW)[1:] == (None,) * 4
    assert ends(found.y_at(2)) == ends(found.x_at(4)[0]) == ends(found.derived("1")) == [None, None]
    assert is_quick(result, method)


def test_an_exact_fit_has_intervals_of_no_width():
    found = uncertainty(fit(X, 2 * np.exp(-X / 3), "a*exp(-x/b)"), method="profile")
    assert ends(found.params["b"]) == pytest.approx([3, 3])
    assert ends(found.x_at(1)[0]) == pytest.approx([3 * math.log(2)] * 2)


def test_chi_square_and_pulls():
    result = fit(X, np.where(np.arange(14) == 2, np.nan, Y), sigma=SIGMA)
    found = chi_square(result)
    np.testing.assert_allclose(found.pulls, result.residuals / SIGMA)
    assert (found.dof, found.reduced) == (11, pytest.approx(np.nansum(found.pulls**2) / 11))
    assert found.p_value == pytest.approx(stats.chi2.sf(found.chi2, 11))
    assert chi_square(fit(X, Y, sigma=SIGMA, absolute_sigma=False)).p_value is None
    assert chi_square(fit(X, Y)) is None


@pytest.mark.parametrize("options", [{}, {"norm": 1}, {"model": "a*x^b"}])
def test_it_survives_pickling(options):
    found = uncertainty(fit(X, Y, **options))
    assert pickle.loads(pickle.dumps(found)).y_at(3) == found.y_at(3)


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda u: uncertainty(u.result, 95), "between 0 and 1"),
        (lambda u: uncertainty(u.result, method="jackknife"), "heteroscedastic, profile or bootstrap"),
        (lambda u: uncertainty(u), "leastwise.fit"),
        (lambda u: u.y_at([1, 2]), "one x"),
        (lambda u: u.x_at(math.nan), "finite"),
        (lambda u: u.x_at(1, (5, 2)), "within"),
        (lambda u: u.band(1, sigma=2), "no error bars"),
        (lambda u: u.derived("2*k"), "k is not a parameter"),
        (lambda u: u.derived("ln(-c1)"), "undefined"),
        (lambda u: u.derived(3), "must be text"),
    ],
)
def test_refusals(ask, words):
    with pytest.raises(InputError, match=words):
        ask(uncertainty(fit(X, Y)))


DOSES = np.geomspace(0.01, 100, 10)


def most_misfit(result):
    """Return the sum of squares at which an F test rejects a dose–response curve through ten points."""
    return result.metrics["rss"] * (1 + stats.f.ppf(0.95, 1, 6) / 6)


def misfit_of_shape(y, halfway, slope):
    """Return the least sum of squares of a dose–response curve of this shape, by a plain regression."""
    return np.linalg.lstsq(np.column_stack([np.ones(10), 1 / (1 + (halfway / DOSES) ** slope)]), y)[1].item()


@pytest.mark.parametrize(
    ("y", "name", "shape"),
    [
        # The fit runs along a power law, which gets no steeper than 4. A step fits too.
        ([0.04, 0.18, 0.14, -0.03, 0.09, 0.51, 0.63, 0.79, 0.7, 1.28], "n", {"halfway": 1.55, "slope": 20}),
        # The fit is a step, which cannot leave its gap between two doses. A slow rise fits too.
        ([-0.001, 0.3, 0.384, 0.072, 0.192, 0.983, 0.646, 0.828, 0.973, 1.061], "EC50", {"halfway": 20, "slope": 0.25}),
    ],
)
def test_the_interval_of_a_doubtful_fit_holds_curves_of_another_shape(y, name, shape):
    result = fit(DOSES, y, "dose-response")
    assert result.doubts
    assert misfit_of_shape(y, **shape) < most_misfit(result)
    high = uncertainty(result).params[name].high
    assert high is None or high > shape["slope" if name == "n" else "halfway"]


def test_brief_intervals_of_a_quantity_are_those_of_the_profile_too():
    y = np.array([0.12, -0.2, 0.1, 0.02, 0.31, 0.35, 0.85, 0.7, 1.15, 0.9])
    result = fit(DOSES, y, "dose-response")
    brief, full = (each(result).derived("EC50*9^(-1/n)") for each in (brief_uncertainty, uncertainty))
    assert ends(brief) == ends(full)

    limit = most_misfit(result)
    shapes = product(np.geomspace(0.1, 30, 40), np.geomspace(0.3, 10, 40))
    tenths = [halfway * 9 ** (-1 / slope) for halfway, slope in shapes if misfit_of_shape(y, halfway, slope) < limit]
    assert (brief.low or 0) < 1.1 * min(tenths)
    assert brief.high is None or brief.high > 0.9 * max(tenths)


def test_a_quantity_that_spans_decades_gets_both_its_ends():
    y = [-0.124, -0.364, 0.063, 0.372, 0.334, 0.377, 0.879, 0.946, 1.124, 1.125]
    result, halfway, slope = fit(DOSES, y, "dose-response"), 1.0, 1.2
    assert misfit_of_shape(y, halfway, slope) < most_misfit(result)
    ninety = uncertainty(result).derived("EC50*9^(1/n)")
    assert (ninety.low or 0) < halfway * 9 ** (1 / slope) < ninety.value / 10


def test_a_profile_that_levels_off_just_at_its_limit_has_an_interval():
    y = [-0.2308, 0.1701, 0.2177, -0.1138, -0.146, 0.4343, 0.7411, 1.1245, 0.8205, 1.1211]
    result = fit(DOSES, y, "dose-response")
    limit = most_misfit(result)
    shapes = product(np.geomspace(0.1, 1e3, 40), np.geomspace(0.1, 10, 40))
    fitting = [halfway for halfway, slope in shapes if misfit_of_shape(y, halfway, slope) < limit]
    low, high = ends(uncertainty(result).params["EC50"])
    assert 0.99 * (low or 0) <= min(fitting) < max(fitting) <= (high or math.inf)
