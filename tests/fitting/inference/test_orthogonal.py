import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares

from leastwise.errors import InputError
from leastwise.fitting.fit import fit
from leastwise.fitting.inference.comparison import backtest
from leastwise.fitting.inference.uncertainty import chi_square, uncertainty

RANDOM = np.random.default_rng(7)
TRUE_X = np.linspace(1, 9, 15)
X = TRUE_X + RANDOM.normal(0, 0.2, 15)
Y = 2 * np.exp(0.2 * TRUE_X) + RANDOM.normal(0, 0.3, 15)
BARS = {"sigma": 0.3, "x_sigma": 0.2}


def joint(curve, start):
    """The same problem with every true x as one more parameter."""
    size = len(start)
    found = least_squares(
        lambda v: np.r_[(curve(v[size:], *v[:size]) - Y) / 0.3, (v[size:] - X) / 0.2],
        np.r_[start, X],
        jac="3-point",
        ftol=1e-14,
        xtol=1e-14,
    )
    return found.x[:size], np.sqrt(np.diag(np.linalg.inv(found.jac.T @ found.jac)))[:size], 2 * found.cost


def test_pearson_york(reference):
    data = pd.read_csv(reference / "classic" / "pearson_york.csv")
    cases = json.loads((reference / "classic" / "published.json").read_text())
    published = next(case["published"] for case in cases if case["file"] == "pearson_york.csv")
    result = fit(data.x, data.y, sigma=data.wy**-0.5, x_sigma=data.wx**-0.5)
    assert list(result.params.values()) == pytest.approx(published, rel=1e-7)
    assert uncertainty(result).reason is None


@pytest.mark.parametrize(
    ("model", "curve"),
    [("poly1", lambda x, a, b: a + b * x), ("a*exp(b*x)", lambda x, a, b: a * np.exp(b * x))],
)
def test_it_agrees_with_fitting_every_x(model, curve):
    params, errors, chi2 = joint(curve, [2, 0.2])
    result = fit(X, Y, model, **BARS)
    assert list(result.params.values()) == pytest.approx(params, rel=1e-6)
    assert list(result.stderr.values()) == pytest.approx(errors, rel=1e-5)
    assert (chi_square(result).pulls ** 2).sum() == pytest.approx(chi2)


@pytest.mark.parametrize(("offset", "unit"), [(1.7e9, 1), (0, 1e-30), (0, 1e30)])
def test_offsets_and_units_change_nothing(offset, unit):
    moved = fit((X + offset) * unit, Y, sigma=0.3, x_sigma=0.2 * unit)
    assert moved.params["c1"] * unit == pytest.approx(fit(X, Y, **BARS).params["c1"], rel=1e-5)


def test_fixed_and_bounded_parameters_are_honoured():
    (a,), _, _ = joint(lambda x, a: a * np.exp(0.18 * x), [2])
    assert fit(X, Y, "a*exp(b*x)", fixed={"b": 0.18}, **BARS).params == pytest.approx({"a": a, "b": 0.18})
    bounded = fit(X, Y, "a*exp(b*x)", bounds={"b": (0, 0.18)}, **BARS)
    assert bounded.params == pytest.approx({"a": a, "b": 0.18})
    assert bounded.stderr["b"] is None


def test_a_bound_counts_only_if_the_orthogonal_fit_meets_it():
    between = (fit(X, Y).params["c1"] + fit(X, Y, **BARS).params["c1"]) / 2
    stopped, freed = (fit(X, Y, bounds={"c1": pair}, **BARS) for pair in ((0, between), (between, 9)))
    assert (stopped.params["c1"], stopped.stderr["c1"]) == (between, None)
    assert "upper bound" in stopped.notes[0]
    assert freed.stderr == pytest.approx(fit(X, Y, **BARS).stderr, rel=1e-5)
    assert not freed.notes


def test_a_point_at_the_edge_of_the_domain():
    x = np.arange(12.0)
    result = fit(x, 3 * np.sqrt(x) + 0.05 * (-1) ** (x + 1), "a*sqrt(x)", sigma=0.05, x_sigma=0.05)
    assert result.params["a"] == pytest.approx(3, abs=0.02)
    assert result.stderr["a"] < 0.02


@pytest.mark.parametrize("size", [0, 1e-9])
def test_exact_and_nearly_exact_data_settle(size):
    for seed in range(8):
        dx, dy = size * np.random.default_rng(seed).normal(size=(2, 15))
        result = fit(TRUE_X + dx, TRUE_X**1.5 + dy, "a*x^b", sigma=size or 0.1, x_sigma=size or 0.1)
        assert (result.params, result.notes) == (pytest.approx({"a": 1, "b": 1.5}), ())


def test_a_backtest_refits_orthogonally():
    fold = backtest(fit(X, Y, **BARS)).folds[0]
    past = np.argsort(X)[: fold.trained]
    assert fold.forecast == pytest.approx(fit(X[past], Y[past], **BARS).predict(fold.x))


def test_large_errors_on_x_get_no_interval():
    assert "errors on x" in uncertainty(fit(X, Y, sigma=2, x_sigma=2)).reason


def test_it_needs_errors_on_y():
    with pytest.raises(InputError, match="give sigma too"):
        fit(X, Y, x_sigma=0.2)
