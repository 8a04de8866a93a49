"""Named quantities and features of the curve, against closed forms, statsmodels and numerical integration."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx  # noqa: PT013
from scipy import integrate, optimize

import leastwise as lw
from leastwise.fitting.inference.quantities import Scope
from leastwise.fitting.models.catalogue import CATALOGUE

X = np.linspace(1, 10, 25)
NOISE = np.random.default_rng(3).normal(0, 0.1, 25)
LINE, ARCH = 1 + 2 * X + NOISE, 9 - (X - 4) ** 2 / 5 + NOISE


def numbers(estimate):
    return [estimate.value, estimate.stderr, estimate.low, estimate.high]


def contrast(peer, weights):
    test = peer.t_test(weights)
    return [test.effect.item(), test.sd.item(), *test.conf_int()[0]]


@pytest.mark.parametrize("model", ["poly1", "m*x + b", "k*(x - x0)"])
def test_a_line_has_a_slope_and_an_intercept_however_it_is_written(model):
    peer = sm.OLS(LINE, sm.add_constant(X)).fit()
    result = lw.fit(X, LINE, model, quantities=["twice = 2*g", "g (m/s²) = 4*pi^2/slope", "start = intercept"])
    table, g = lw.uncertainty(result).table, 4 * math.pi**2 / peer.params[1]
    expected = [g, g * peer.bse[1] / peer.params[1], *4 * math.pi**2 / peer.conf_int()[1, ::-1]]
    assert list(table.loc["g", "value":"high"]) == approx(expected, rel=1e-4)
    assert list(table.loc["twice", "value":"high"] / 2) == approx(expected, rel=1e-4)
    assert list(table.loc["start", "value":"high"]) == approx(contrast(peer, [1, 0]), rel=1e-4)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(result)).table, table.drop(columns=["low", "high"]))
    assert f"g = {g:.8g} ± " in str(result)


def test_features_of_a_parabola_are_its_linear_contrasts_and_fiellers_ratio():
    peer = sm.OLS(ARCH, np.vander(X, 3, increasing=True)).fit()
    found = lw.uncertainty(lw.fit(X, ARCH, "poly2"), method="classical")
    assert numbers(found.derived("area(2, 5)")) == approx(contrast(peer, [3, 21 / 2, 117 / 3]))
    assert numbers(found.derived("-area(10; 1,0)")) == approx(numbers(found.derived("area")))
    assert numbers(found.derived("slope_at(7)")) == approx(contrast(peer, [0, 1, 14]))
    assert numbers(found.derived("y_at(7) - y_at(2)")) == approx(contrast(peer, [0, 5, 45]))
    for feature, formula in [("x_max", "-c1/(2*c2)"), ("y_max", "c0 - c1^2/(4*c2)"), ("y_at(x_max(2, 8))", "y_max")]:
        assert numbers(found.derived(feature)) == approx(numbers(found.derived(formula)), rel=1e-4)


def test_a_feature_keeps_its_digits_where_the_parameters_cancel():
    near, far = (lw.fit(X + shift, ARCH, "poly6", quantities=["area", "y_max"]).table[-2:] for shift in (0, 2000))
    assert far[["value", "stderr"]].to_numpy() == approx(near[["value", "stderr"]].to_numpy(), rel=1e-6)


@pytest.mark.parametrize(
    ("model", "y", "same"),
    [
        ("gaussian", 5 * np.exp(-((X - 6) ** 2) / 2), {"x_max": "mu", "y_max": "A + c", "area(-9, 21) - 30*c": "area"}),
        ("broken-line", np.abs(X - 5.3), {"x_min": "x0", "y_min": "y0"}),
        ("hill", 9 / (1 + (4 / X) ** 3), {"x_at(0.9*Vmax)": "EC90", "slope_at(K)": "Vmax*n/(4*K)"}),
        ("sine", 3 * np.sin(2 * X), {"x_min(3, 10) - x_min": "period"}),
        ("logistic", 9 / (1 + np.exp(5 - X)), {"x_slope_max": "x0", "slope_max": "steepest"}),
        ("gaussian", 5 * np.exp(-((X - 6) ** 2) / 2), {"x_slope_min": "mu + sigma"}),
        ("poly2", ARCH, {"slope_max(2, 8)": "c1 + 4*c2", "slope_min": "c1 + 20*c2"}),
    ],
)
def test_features_agree_with_the_parameters_that_mean_the_same(model, y, same):
    found = lw.uncertainty(lw.fit(X, y + NOISE, model))
    for feature, formula in same.items():
        read, expected = found.derived(feature), found.derived(formula)
        assert numbers(read)[:2] == approx(numbers(expected)[:2], rel=1e-3)
        assert numbers(read)[2:] == approx(numbers(expected)[2:], abs=0.15 * expected.stderr)


@pytest.mark.parametrize(
    ("model", "law", "expected"),
    [
        ("exponential", lambda x: 3 * 2 ** (x / 7), {"doubling_time": 7}),
        ("N*2^(-x/T)", lambda x: 3 * 2 ** (-x / 4), {"half_life": 4}),
        ("P*(1 + r)^x", lambda x: 3 * 2 ** (x / 4), {"doubling_time": 4}),
        ("decay", lambda x: 50 + 3 * 2 ** (-x / 0.8), {"half_life": 0.8}),
        ("power", lambda x: x**2, {}),
        ("L/(1 + exp(c - x))", lambda x: 1 / (1 + np.exp(5 - x)), {}),
        ("a*exp(-x/b) + c*x", lambda x: np.exp(-x) + x, {}),
        ("a*x*exp(-x/b)", lambda x: x * np.exp(-x), {}),
        ("a*exp(-x^2/b)", lambda x: np.exp(-(x**2) / 9), {}),
    ],
)
def test_an_exponential_has_a_doubling_time_or_a_half_life_whatever_its_formula(model, law, expected):
    table = lw.fit(X, law(X), model).table
    assert dict(table.value[table.kind == "quantity"]) == approx(expected, rel=1e-5)


def measured(name, f, p):
    """What a usual quantity means, measured on the curve `f` with the parameters `p`."""

    def where(y, low=1e-9, high=1e4):
        return optimize.brentq(lambda x: f(x) - y, low, high)

    def share(part, low=1e-9, high=1e9):
        return where(f(low) + part * (f(high) - f(low)), low, high)

    x = np.linspace(1e-9, 50, 500_001)
    return {
        "half_life": lambda: share(0.5, high=1e4),
        "mean_life": lambda: integrate.quad(f, 0, np.inf)[0] / f(0),
        "initial_slope": lambda: f(1e-9) / 1e-9,
        "EC10": lambda: share(0.1),
        "EC90": lambda: share(0.9),
        "x10": lambda: where(0.1, -99, 99),
        "x90": lambda: where(0.9, -99, 99),
        "steepest": lambda: np.gradient(f(x), x).max(),
        "rise": lambda: share(0.9, -99, 99) - share(0.1, -99, 99),
        "fwhm": lambda: np.ptp(x[f(x) > p["A"] / 2]),
        "area": lambda: integrate.quad(f, 0 if "c" not in p else -np.inf, np.inf)[0],
        "period": lambda: np.diff(x[1:][np.diff(f(x) > 0)])[:2].sum(),
        "frequency": lambda: 1 / measured("period", f, p),
    }[name]()


@pytest.mark.parametrize("steepness", [1.7, -1.7])
@pytest.mark.parametrize("name", [name for name, model in CATALOGUE.items() if model.usual])
def test_each_usual_quantity_means_what_it_says(name, steepness):
    model = CATALOGUE[name]
    values = {each: 1.3 + j / 7 for j, each in enumerate(model.meanings)} | {"mu": 7, "c": 0, "b": 0, "n": steepness}
    p = {each: values[each] for each in model.meanings}
    result = lw.fit(X, LINE, name, fixed=p)
    found = {each.name: each.value for each in Scope(result).quantities()}
    assert list(found) == [each.name for each in model.usual]
    # A part of a sum is the same formula as the model of that part alone.
    alone = {"half_life2": math.log(2) * p.get("tau2", 0), "fwhm2": 2.35482 * p.get("sigma2", 0)}
    if name == "damped-sine":
        alone = {"half_life": math.log(2) / p["k"], "Q": p["omega"] / p["k"] / 2}
    for each, value in found.items():
        if each in alone or not each.endswith(("1", "2")):
            assert value == approx(alone.get(each) or measured(each, result.predict, p), rel=2e-4), each


def test_dates_stand_for_themselves_in_a_call():
    days = np.datetime64("2024-03-01") + np.arange(25)
    table = lw.fit(days, LINE, quantities={"a": "area(2024-03-03, 2024-03-10 12:00)", "b": "area(2, 9.5)"}).table
    assert table.value["a"] == approx(table.value["b"])


@pytest.mark.parametrize(
    ("model", "lines", "message"),
    [
        ("poly1", ["g = 1/slop"], "slop is not a parameter of this fit, which has c0 and c1. Did you mean slope?"),
        ("poly1", ["a = 2*b", "b = c1 + a"], "circle: a needs b needs a"),
        ("poly1", ["a = 1", "a = 2"], "two quantities called a"),
        ("poly1", ["g = area(1, 2 +)"], "at character 15"),
        ("poly1", ["g = area(1"], "never closed"),
        ("poly1", ["g = area(1)"], r"write area\(from, to\)"),
        ("poly1", ["g ="], "formula is missing"),
        ("poly1", ["x_max"], "no maximum from 1 to 10"),
        ("poly1", ["x_slope_max"], "no one place"),
        ("levels(2)", ["slope_max"], "jumps"),
        ("poly2", ["slope"], "not a line"),
        ("poly2", ["x_at(8)"], "at 2 places"),
        ("reciprocal", ["area(-1, 2)"], "no area"),
        ("logarithm", ["area(-1, 2)"], "no area"),
        ("exponential", ["doubling_time"], "has no doubling_time; it has a, b and half_life"),
        ("poly1", 3, "must be texts"),
    ],
)
def test_a_refusal_names_its_cause(model, lines, message):
    with pytest.raises(lw.InputError, match=message):
        lw.fit(X, ARCH, model, quantities=lines)
