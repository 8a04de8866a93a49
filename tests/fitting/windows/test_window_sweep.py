"""Each row of a sweep is what `fit` gives on that window."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

import leastwise as lw

RANDOM = np.random.default_rng(15)
X = np.sort(RANDOM.uniform(1, 9, 40))
NOISE = RANDOM.normal(size=40)
Y = 5 + np.sin(X) + 0.1 * NOISE
TURNING = 50 * np.exp(-0.02 * (X - 6) ** 2 + 0.01 * NOISE)


def fits(table, x, y, model, **options):
    """Yield each row with the ordinary fit of its window, having checked that the others are refused alike."""
    for _, row in table.iterrows():
        inside = (x >= row["start"]) & (x <= row["end"])
        assert row["rows"] == inside.sum()
        own = {name: given[inside] if isinstance(given, np.ndarray) else given for name, given in options.items()}
        try:
            result = lw.fit(x[inside], y[inside], model, rows=np.flatnonzero(inside) + 1, **own)
        except lw.InputError as refusal:
            result = str(refusal)
        if isinstance(result, str):
            assert row["problem"] == result
            assert row.filter(like="_stderr").isna().all()
        else:
            yield row, result


def agrees(table, x, y, model, at=None, **options):
    for row, result in fits(table, x, y, model, **options):
        for name, (value, error) in result.table[["value", "stderr"]].iterrows():
            assert row[name] == approx(value, rel=1e-9, abs=1e-7 * np.nan_to_num(error))
            assert row[f"{name}_stderr"] == approx(error, rel=1e-6, abs=0, nan_ok=True)
        if at is not None and result.dof:
            forecast = lw.uncertainty(result, method="classical").y_at(at)
            assert row["forecast"] == approx(forecast.value, rel=1e-9, abs=1e-7 * forecast.stderr)
            assert row["forecast_stderr"] == approx(forecast.stderr, rel=1e-6)


@pytest.mark.parametrize(
    ("x", "y", "model", "options", "kind"),
    [
        (X, Y, "poly1", {}, {}),
        (X + 1.7e9, Y + 1e6, "poly2", {}, {"vary": "end"}),
        (X, Y, "poly12", {}, {}),
        (X, np.append(1e13, Y[1:]), "poly1", {}, {}),
        (X.round()[::-1], Y * 1e-140, "poly1", {"sigma": X * 1e-141}, {}),
        (X, Y, "poly1", {"sigma": 10**NOISE, "absolute_sigma": False}, {"vary": "moving", "width": 3}),
        (X, Y, "a + b*sin(x) + c*x", {"fixed": {"c": 0.01}, "quantities": "ratio = a/b"}, {}),
        (X + 2000, TURNING, "exponential", {"linearize": True}, {}),
        (X, np.append(-1, Y[1:]), "power", {"linearize": True}, {}),
    ],
)
def test_running_sums_lose_no_digits(x, y, model, options, kind):
    at = x.max() + 1
    agrees(lw.window_sweep(x, y, model, at=at, **options, **kind), x, y, model, at, **options)


@pytest.mark.parametrize(
    ("y", "model", "options"),
    [
        (Y, "poly1", {"norm": 1}),
        (Y, "poly1", {"loss": "robust"}),
        (Y, "poly1", {"x_sigma": 0.1, "sigma": 0.1}),
        (Y, "poly1", {"quantities": ["area"]}),
        (np.append(-1, TURNING[1:].round()), "exponential", {"loss": "poisson"}),
    ],
)
def test_any_loss_and_noise(y, model, options):
    agrees(lw.window_sweep(X, y, model, most=5, **options), X, y, model, **options)


def test_most_windows_of_a_line_need_no_fit_of_their_own():
    x, alone = np.arange(5000.0), []
    y = x + RANDOM.normal(size=5000)
    table = lw.window_sweep(x, y, progress=lambda *done: alone.append(done))
    assert len(alone) < 8
    assert alone[-1] == (5000, 5000)
    for start in (0, 2500, 4900, 4995):
        assert table.loc[start, ["c1", "c0"]].tolist() == approx(np.polyfit(x[start:], y[start:], 1), rel=1e-8)


def test_each_window_has_a_search_of_its_own():
    x, model = np.linspace(0, 20, 81), "h*exp(-(x - c)^2)"
    y = 5 * np.exp(-((x - 4) ** 2)) + 9 * np.exp(-((x - 15) ** 2))
    asked = {"vary": "end", "most": 3}
    assert lw.window_sweep(x, y, model, **asked)["c"][1:].tolist() == approx([4, 15])
    assert lw.window_sweep(x, y, model, follow={"h": 5, "c": 4}, **asked)["c"][1:].tolist() == approx([4, 4])


@pytest.mark.parametrize(("method", "model"), [("auto", "poly1"), ("classical", "poly2"), ("auto", "exponential")])
def test_intervals_are_those_of_uncertainty(method, model):
    table = lw.window_sweep(X, Y, model, level=0.9, method=method, at=10, most=40 if method == "classical" else 4)
    for row, result in fits(table, X, Y, model):
        found = lw.uncertainty(result, 0.9, method)
        assert row["interval"] == (found.reason or found.method)
        for name, estimate in [*found.params.items(), ("forecast", found.y_at(10))]:
            ends = np.array([estimate.low, estimate.high], float)
            assert row[[f"{name}_low", f"{name}_high"]].tolist() == approx(ends, rel=1e-6, nan_ok=True)


def test_the_rate_stays_finite_where_growth_stops():
    table = lw.window_sweep(X, TURNING, "N*2^(x/T)", most=6)[:-1]
    growing = table["growth_rate"] > 0
    assert 0 < growing.sum() < len(table)
    assert table["growth_rate"].tolist() == approx(np.log(2) / table["T"])
    assert table["doubling_time"].notna().tolist() == growing.tolist() == table["half_life"].isna().tolist()


def test_dates_count_from_one_origin():
    days = pd.date_range("1801-03-01 00:00:00.000001", periods=40, freq="1777D", tz="Etc/GMT-2")
    y = np.append(np.nan, Y[1:])
    table = lw.window_sweep(days, y, time_unit="year", at=days[-1])
    assert table["start"].tolist() == days[1:].tolist()
    agrees(table, days, y, "poly1", days[-1], time_unit="year", time_origin=days[1])
    assert set(lw.window_sweep(days, Y, vary="moving", width=pd.Timedelta(days=5 * 1777))["rows"]) == {6}


def test_a_moving_window_is_not_cut_short_by_rounding():
    table = lw.window_sweep(np.arange(40) / 10, Y, vary="moving", width=0.3)
    assert table["rows"].tolist() == [4] * 37


def test_an_origin_of_its_own_is_stated():
    table = lw.window_sweep(X + 1e6, TURNING, "exponential", linearize=True, most=5)
    for row, result in fits(table, X + 1e6, TURNING, "exponential", linearize=True):
        assert (row["origin"], row["a"]) == approx((result.origin, result.params["a"]), rel=1e-12)


def test_a_parameter_named_like_a_column_keeps_its_values():
    table = lw.window_sweep(X, Y, "start + b*x", most=2)
    assert table.loc[0, ["start", "start′"]].tolist() == approx([X[0], np.polyfit(X, Y, 1)[1]])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"vary": "middle"}, "start, end and moving"),
        ({"vary": "moving"}, "needs a width"),
        ({"vary": "moving", "width": 99}, "wider than the data"),
        ({"vary": "moving", "width": -1}, "above 0"),
        ({"most": 0}, "whole number"),
        ({"at": [1, 2]}, "one x"),
        ({"level": 95, "method": "classical"}, "between 0 and 1"),
        ({"method": "serial"}, "level"),
        ({"fixed": {"z": 1}}, "not a parameter"),
        ({"quantities": "g = 1/c9", "most": 3}, "g: c9 is not a parameter"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(lw.InputError, match=cause):
        lw.window_sweep(X, Y, **options)


def test_a_sweep_takes_the_ranges_of_fit():
    inside = (X >= 3) & ~((X >= 5) & (X <= 6))
    table = lw.window_sweep(X, Y, x_range=(3, None), leave_out_x=(5, 6))
    pd.testing.assert_frame_equal(table, lw.window_sweep(X[inside], Y[inside]))
    with pytest.raises(lw.InputError, match="pair"):
        lw.window_sweep(X, Y, x_range=([3, 4], 8))


def test_a_function_s_predictors_may_be_a_tuple_of_columns():
    table = lw.window_sweep((X, NOISE), 2 * X + 3 * NOISE, lambda x, a, b: a * x[0] + b * x[1], most=4)
    assert table.loc[0, ["start", "end", "a", "b"]].tolist() == approx([X[0], X[-1], 2, 3])


def test_a_window_whose_curve_has_a_pole_is_doubtful():
    table = lw.window_sweep(X, 2 / (X - 5.05) + 0.01 * NOISE, "a/(x - c)", most=4)
    assert "infinity" in table["problem"][0]
    assert (table["start"][2] > 5.05, table["problem"][2]) == (True, "")
