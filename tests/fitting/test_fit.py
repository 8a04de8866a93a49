"""What `fit` takes and refuses, and what its result offers."""

import dataclasses
import datetime
import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from leastwise.errors import InputError
from leastwise.fitting.fit import fit
from leastwise.fitting.formula.parse import parse

X = np.array([0.0, 1, 2, 4, 5, 7])
Y = np.array([1.1, 2.9, 5.3, 8.7, 11.4, 14.8])
SIGMA = np.array([0.1, 0.2, 0.1, 0.4, 0.3, 0.5])
DATES = pd.Timestamp("2024-03-01") + pd.to_timedelta(X, unit="D")
LINE = dict(zip(["c1", "c0"], np.polyfit(X, Y, 1), strict=True))


@pytest.mark.parametrize(
    "x",
    [
        X.tolist(),
        X.astype(np.uint8),
        X.astype(np.float32),
        X[:, None],
        pd.Series(X, dtype="Int64"),
        pd.Series(X, dtype="category"),
        pd.DataFrame({"t": X}),
        {"t": X},
        DATES,
        DATES.to_numpy().astype("datetime64[D]"),
        DATES.as_unit("ns").to_series(),
        DATES.tz_localize("Asia/Tokyo"),
        pd.Series(DATES.tz_localize("Asia/Tokyo")).convert_dtypes(dtype_backend="pyarrow"),
        list(DATES.tz_localize("Asia/Tokyo").to_pydatetime()),
        list(DATES.date),
        DATES - DATES[0],
    ],
)
def test_every_form_of_x_gives_the_same_line(x):
    result = fit(x, Y)
    assert result.params == pytest.approx(LINE)
    assert result.predict(x) == pytest.approx(LINE["c0"] + LINE["c1"] * X)


@pytest.mark.parametrize(
    "y",
    [
        [1, None, 3, 4.5],
        [1, math.nan, 3, 4.5],
        pd.Series([1, pd.NA, 3, 4.5], dtype="Float64"),
        [1, pd.NA, 3, 4.5],
        np.ma.array([1, 99, 3, 4.5], mask=[0, 1, 0, 0]),
    ],
)
def test_missing_values_are_left_out_and_named(y):
    result = fit([1, 2, 3, 4], y, rows=[11, 12, 13, 14], norm=1)
    assert result.n == 3
    assert result.notes[0] == "1 row (row 12) left out because y is missing."
    assert result.residuals == pytest.approx([0, math.nan, -1 / 3, 0], nan_ok=True)
    assert result.pinned_rows == (11, 14)


def test_each_left_out_row_is_counted_once():
    result = fit(DATES.where(X != 0), [math.nan, math.inf, *Y[2:]], sigma=[1, 1, None, 1, 1, 1])
    assert result.notes[:3] == (
        "1 row (row 1) left out because x is missing.",
        "1 row (row 2) left out because y is infinite.",
        "1 row (row 3) left out because sigma is missing.",
    )
    assert result.origin == np.datetime64("2024-03-05")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": [], "y": []}, "no rows"),
        ({"x": X[:3]}, "x has 3 values but y has 6"),
        ({"x": 3}, "not a single value"),
        ({"x": None}, "not a single value"),
        ({"x": {}}, "no columns"),
        ({"x": [[1, 2], [3]]}, "differ in length"),
        ({"x": pd.DataFrame(np.ones((6, 2)), columns=["a", "a"])}, "both named 'a'"),
        ({"x": {"a": X, "b": 2 * X + 1}}, "a and b cannot be told apart"),
        ({"x": {"a": X, "b": 0 * X + 5}}, "b does not vary"),
        ({"x": {"a": X, "b": X**2, "d": X**3}, "model": "poly2"}, "takes one or two predictors"),
        ({"x": {"c1": X, "b": X**2}, "fixed": {"c0": 0}}, "named like a parameter"),
        ({"x": np.eye(6, 7), "model": "design"}, "6 rows cannot determine 7"),
        ({"y": [1, 2, "<0.01", 4, 5, 6]}, "'<0.01' in row 3"),
        ({"y": np.ones((6, 2))}, "one column"),
        ({"y": Y * 1j}, "complex"),
        ({"y": DATES}, "y holds dates"),
        ({"y": [None] * 6}, "in every one, y is missing"),
        ({"y": Y * 1e200}, "larger unit"),
        ({"model": "poly6"}, "only 6 distinct x values"),
        ({"model": "poly-1"}, "from 0 to 30"),
        ({"model": 2}, "must be text"),
        ({"norm": 0.5}, "from 1 up"),
        ({"norm": math.nan}, "from 1 up"),
        ({"norm": "l1"}, "from 1 up"),
        ({"quantile": 90}, "such as 0.9"),
        ({"quantile": 0.5, "norm": math.inf}, "in norm 1"),
        ({"sigma": -1}, "must be positive"),
        ({"sigma": -SIGMA}, "negative in rows 1, 2"),
        ({"sigma": [1, 2]}, "sigma has 2 values"),
        ({"x_sigma": 1, "norm": 1}, "least squares"),
        ({"bin_width": 0}, "bin_width must be"),
        ({"start": [1, 2]}, "dict by parameter name"),
        ({"time_unit": "month"}, "time unit"),
        ({"rows": [1, 2]}, "rows has 2 values"),
        ({"rows": X + 0.5}, "whole row number"),
    ],
)
def test_bad_input_is_refused_by_name(change, message):
    with pytest.raises(InputError, match=message):
        fit(**{"x": X, "y": Y, **change})


def test_dates_count_from_the_earliest():
    result = fit(DATES[::-1], Y[::-1], time_unit="hour")
    assert result.origin == np.datetime64("2024-03-01")
    assert result.to_dict()["origin"] == "2024-03-01"
    assert result.params["c1"] == pytest.approx(LINE["c1"] / 24)
    assert "hours since 2024-03-01" in result.equation
    assert "hours since 2024-03-01" in result.notes[0]
    for date in ("2024-03-11", datetime.date(2024, 3, 11), np.datetime64("2024-03-11"), 240):
        assert result.predict(date) == pytest.approx(LINE["c0"] + 10 * LINE["c1"])


def test_nanosecond_dates_reach_far_forecasts():
    days = (datetime.date(2600, 1, 1) - datetime.date(2024, 3, 1)).days
    far = fit(DATES.as_unit("ns"), Y).predict(np.datetime64("2600-01-01"))
    assert far == pytest.approx(LINE["c0"] + days * LINE["c1"])


def test_time_zones_count_elapsed_time_across_a_clock_change():
    times = pd.date_range("2024-03-30 23:00", periods=6, freq="h", tz="Europe/Paris")
    result = fit(times, np.arange(6), time_unit="hour")
    assert result.params == {"c0": 0, "c1": 1}
    assert result.to_dict()["origin"] == "2024-03-30T22:00:00Z"
    assert result.predict(times[4].tz_convert("Asia/Tokyo")) == pytest.approx(4)
    with pytest.raises(InputError, match="time zone"):
        result.predict("2024-04-01")


def test_a_result_does_not_change_with_the_arrays_that_made_it():
    x, y, sigma = X.copy(), pd.Series(Y.copy()), SIGMA.copy()
    view = x[:]
    view.setflags(write=False)
    result = fit(view, y, sigma=sigma)
    x[:], y[:], sigma[:] = 0, 0, 1
    result.params["c0"] = 99
    assert result.to_dict() == fit(X, Y, sigma=SIGMA).to_dict()
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.model = "poly2"
    with pytest.raises(ValueError, match="read-only"):
        result.residuals[0] = 0


@pytest.mark.parametrize(
    "options",
    [{}, {"model": "poly5"}, {"norm": math.inf}, {"model": "exponential", "linearize": True, "sigma": 0.1}],
)
def test_a_result_pickles_prints_and_is_strict_json(options):
    result = fit(DATES, Y, **options)
    assert result.equation in repr(result)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == pickle.loads(pickle.dumps(result)).to_dict()


def test_metrics():
    result = fit(X, Y, norm=3, sigma=SIGMA)
    r = Y - result.predict(X)
    assert result.metrics == pytest.approx(
        {
            "e1": np.mean(abs(r)),
            "e2": np.mean(r**2) ** 0.5,
            "einf": max(abs(r)),
            "ep": np.mean(abs(r) ** 3) ** (1 / 3),
            "rss": r @ r,
            "r2": 1 - np.mean(r**2) / np.var(Y),
            "chi2": np.sum((r / SIGMA) ** 2),
        }
    )
    assert result.error(1e9) == pytest.approx(max(abs(r)))
    assert result.stderr == {"c0": None, "c1": None}
    assert "chi2" not in fit(X, Y).metrics


@pytest.mark.parametrize("norm", [1, 1.5, 2, 4, math.inf])
@pytest.mark.parametrize(("across", "up"), [(1e-120, 1e-200), (1e140, 1e-100), (1e-100, 1e140)])
def test_units_do_not_matter(norm, across, up):
    plain, scaled = fit(X, Y, norm=norm), fit(X * across, Y * up, norm=norm)
    assert scaled.params["c1"] == pytest.approx(plain.params["c1"] * (up / across), rel=1e-7, abs=0)
    assert scaled.metrics["r2"] == pytest.approx(plain.metrics["r2"])
    if norm == 2:
        assert scaled.stderr["c0"] == pytest.approx(plain.stderr["c0"] * up, abs=0, rel=1e-9)


def test_no_degrees_of_freedom():
    result = fit([1, 2], [3, 5])
    assert (result.dof, result.stderr["c1"]) == (0, None)
    assert "no degrees of freedom" in result.notes[0]
    assert fit([1, 2], [3, 5], sigma=1).stderr["c1"] == pytest.approx(2**0.5)


@pytest.mark.parametrize("absolute", [True, False])
def test_multiple_regression_agrees_with_statsmodels(absolute):
    frame = pd.DataFrame({"Air flow": X + 2000, "x": np.sqrt(X)})
    result = fit(frame, Y, sigma=SIGMA, absolute_sigma=absolute)
    model = sm.WLS(Y, sm.add_constant(frame), weights=SIGMA**-2)
    expected = model.fit(cov_type="fixed scale" if absolute else "nonrobust")
    assert list(result.params.values()) == pytest.approx(list(expected.params))
    assert list(result.stderr.values()) == pytest.approx(list(expected.bse))
    assert result.predict(frame[["x", "Air flow"]]) == pytest.approx(list(expected.fittedvalues))
    assert result.predict({"Air flow": 2000, "x": 0}) == pytest.approx(expected.fittedvalues[0])
    typed = parse(result.curve.equation(), list(frame)).evaluate(dict(frame.items()))
    assert typed == pytest.approx(result.predict(frame), abs=0.01)


@pytest.mark.parametrize("law", ["exponential", "power"])
def test_linearized_errors_agree_with_statsmodels(law):
    x = X + 1
    result = fit(x, Y, law, linearize=True, sigma=SIGMA, absolute_sigma=False)
    line = sm.WLS(np.log(Y), sm.add_constant(np.log(x) if law == "power" else x), (Y / SIGMA) ** 2).fit()
    a = math.exp(line.params[0])
    assert result.params == pytest.approx({"a": a, "b": line.params[1]})
    assert result.stderr == pytest.approx({"a": a * line.bse[0], "b": line.bse[1]})
    assert result.metrics["chi2"] == pytest.approx(line.ssr)
    assert result.residuals == pytest.approx(Y - np.exp(line.fittedvalues))
    assert parse(result.equation).evaluate({"x": x}) == pytest.approx(result.predict(x), abs=0.01)


@pytest.mark.parametrize("rate", [0.1, -0.1])
def test_an_exponential_in_unix_seconds_counts_from_an_origin(rate):
    x, y = 1.7e9 + X, 3 * np.exp(rate * X)
    result = fit(x, y, "exponential", linearize=True, norm=1)
    assert result.params["a"] * np.exp(result.params["b"] * (x - result.origin)) == pytest.approx(y)
    assert parse(result.equation).evaluate({"x": x}) == pytest.approx(y, rel=1e-3)
    assert any("count x from 170000000" in note for note in result.notes)


def test_a_fixed_coefficient_goes_through_the_formula_solver():
    result = fit(X, Y, fixed={"c0": 1})
    assert result.params == pytest.approx({"c0": 1, "c1": X @ (Y - 1) / (X @ X)})
    assert result.stderr["c0"] is None
    assert result.stderr["c1"] == pytest.approx(sm.OLS(Y - 1, X).fit().bse[0])


def test_only_undetermined_parameters_lose_their_errors():
    redundant, plain = fit(X, Y, "a*exp(b*x + c)"), fit(X, Y, "a*exp(b*x)")
    assert redundant.stderr == {"a": None, "b": pytest.approx(plain.stderr["b"]), "c": None}
    assert redundant.dof == plain.dof


def test_the_mean_explains_exactly_nothing():
    for seed in range(20):
        assert fit(np.arange(30), np.random.default_rng(seed).normal(5, 2, 30), "poly0").metrics["r2"] == 0


@pytest.mark.parametrize("level", [0, 1e9, 1e13])
@pytest.mark.parametrize("size", [7, 9000])
def test_the_mean_explains_exactly_nothing_at_any_level_but_a_faint_slope_does(level, size):
    for seed in range(5):
        x, noise = np.arange(size), np.random.default_rng(seed).normal(size=size)
        assert fit(x, level + noise, "poly0").metrics["r2"] == 0
        assert fit(x, noise, "poly1").metrics["r2"] == pytest.approx(np.corrcoef(x, noise)[0, 1] ** 2, rel=1e-5)


@pytest.mark.parametrize(
    ("option", "advice"),
    [("p0", "pass start="), ("maxfev", "leave it out"), ("sigmas", "Did you mean sigma?"), ("natural", "help()")],
)
@pytest.mark.parametrize("model", ["a*x + b", lambda x, a, b: a * x + b])
def test_an_unknown_option_is_refused_with_what_to_do_instead(option, advice, model):
    with pytest.raises(InputError, match=f"no option called {option}") as refusal:
        fit(X, Y, model, **{option: [1, 1]})
    assert advice in str(refusal.value)
