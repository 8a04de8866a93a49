"""Fits to a tolerance, against HiGHS, the reference answers and the true curve between the rows."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.optimize import linprog

import leastwise as lw
from leastwise.fitting.formula.parse import parse

REFERENCE = Path(__file__).parents[4] / "shared" / "data" / "reference"
X = np.linspace(0, 10, 101)
KINKED = np.abs(np.sin(X / 2))


def least_error(x, y, degree):
    design, ones = np.polynomial.chebyshev.chebvander((x - x.min()) / np.ptp(x) * 2 - 1, degree), np.ones((len(x), 1))
    cost = np.append(np.zeros(degree + 1), 1)
    return linprog(cost, np.block([[design, -ones], [-design, -ones]]), np.append(y, -y), bounds=(None, None)).fun


@pytest.mark.parametrize("seed", range(6))
def test_no_lower_degree_meets_the_tolerance(seed):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 3, 80).round(2)
    y = np.sin(random.uniform(1, 3) * x) + random.uniform(-1e-4, 1e-4, 80)
    result = lw.fit(x + 1000 * seed, y, tolerance=(tolerance := 10 ** random.uniform(-3, -1)))
    degree = len(result.params) - 1
    assert result.model == f"poly{degree}"
    assert np.abs(result.residuals).max() <= tolerance < least_error(x, y, degree - 1)
    assert [each.error for each in result.tolerance.trials][-3:] == approx(
        [least_error(x, y, degree + more) for more in range(3)], abs=1e-6
    )


@pytest.mark.skipif(not REFERENCE.exists(), reason="the reference data are absent")
def test_type_k():
    table = lw.read_table(REFERENCE / "type_k.csv").frame
    wanted = json.loads((REFERENCE / "answers.json").read_text())["tolerance_type_k"]["einf_by_degree"]
    result = lw.fit(table["mV"], table["degC"], tolerance=0.05, y_range=(0, 500))
    assert (result.model, result.n, np.isfinite(result.residuals).sum()) == ("poly9", 51, 51)
    assert {degree: result.tolerance.trials[int(degree)].error for degree in wanted} == approx(wanted, abs=1e-5)
    for each in (result, lw.fit(table["mV"], table["degC"], tolerance=0.05, split=True)):
        as_shown = parse(each.equation).evaluate({"x": each.sample.x})
        assert max(each.metrics["einf"], *np.abs(as_shown - each.sample.y)) <= 0.05


def test_a_missed_tolerance_gives_the_closest_and_a_split_meets_it():
    missed = lw.fit(X, KINKED, tolerance=1e-3, max_degree=6)
    assert (missed.tolerance.met, missed.tolerance.can_split) == (False, True)
    assert missed.metrics["einf"] == approx(least_error(X, KINKED, 6))
    assert "not met" in missed.notes[0]

    split = pickle.loads(pickle.dumps(lw.fit(X, KINKED, tolerance=1e-3, max_degree=6, split=True)))
    assert split.tolerance.met
    assert np.abs(split.predict(X) - KINKED).max() <= 1e-3
    for low, high, degree, error in split.tolerance.pieces:
        own = (low <= X) & (high >= X)
        assert error == approx(least_error(X[own], KINKED[own], degree), abs=1e-7)
        assert abs(split.predict(high) - split.predict(np.nextafter(high, 0))) <= 2e-3
    scope = {}
    exec(lw.script(split), scope)
    assert scope["p"] == approx(list(split.params.values()), abs=1e-6)
    assert scope["f"](X) == approx(split.predict(X), abs=1e-7)


def test_a_degree_that_threads_the_rows_and_swings_between_them_is_not_taken():
    x = np.linspace(-1, 1, 21)
    result = lw.fit(x, 1 / (1 + 25 * x**2), tolerance=1e-3)
    assert not result.tolerance.met
    assert "swings" in result.notes[1]
    between = np.linspace(-1, 1, 500)
    assert np.abs(result.predict(between) - 1 / (1 + 25 * between**2)).max() < 0.3


def test_a_tolerance_below_the_scatter_at_one_x_names_the_rows():
    x, y = [1, 2, 2, 3, 4], [1, 2.1, 1.9, 3, 4]
    with pytest.raises(lw.InputError, match=r"at x = 2, y is both 1.9 and 2.1 \(rows 2 and 3\). Allow at least ±0.1,"):
        lw.fit(x, y, tolerance=0.05, split=True)
    assert lw.fit(x, y, tolerance=0.1).model == "poly1"


def test_each_series_gets_its_own_degree_and_dates_can_bound_the_range():
    table = lw.fit_groups(
        np.tile(X, 3), np.r_[X, X**2, KINKED], np.repeat([*"abc"], 101), tolerance=1e-3, max_degree=3
    ).table
    assert list(table["c2"].isna()) == [True, False, False]
    assert ["not met" in problem for problem in table["problem"]] == [False, False, True]
    days = np.datetime64("2024-01-01") + np.arange(101)
    assert lw.fit(days, X, tolerance=0.1, sigma=1 + X, x_range=("2024-01-11", None), y_range=(-np.inf, 5)).n == 41


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tolerance": 0}, "above 0"),
        ({"tolerance": np.nan}, "above 0"),
        ({"model": "within(-1)"}, "above 0"),
        ({"model": "within(1, max_degree=99)"}, "from 0 to 30"),
        ({"tolerance": 1, "model": "gaussian"}, "leave out the model"),
        ({"tolerance": 1, "norm": 1}, "largest error"),
        ({"tolerance": 1, "linearize": True}, "units of y"),
        ({"tolerance": 1, "fixed": {"c0": 0}}, "fixed"),
        ({"split": True}, "give one"),
        ({"y_range": (9, 8)}, "No row"),
        ({"x_range": 3}, "pair"),
    ],
)
def test_what_does_not_go_with_a_tolerance_is_refused(options, cause):
    with pytest.raises(lw.InputError, match=cause):
        lw.fit(X, KINKED + 1, **options)


def test_a_miss_between_coarse_rows_is_told():
    def millivolts(charge):
        return 3000 + 550 * (1 - np.exp(-charge / 4)) + 3.5 * charge + 3e-4 * charge**3

    for step, is_missed in ((2, True), (0.25, False)):
        charge, between = np.arange(0, 101, step), np.linspace(0, 100, 2001)
        result = lw.fit(millivolts(charge), charge, tolerance=0.2, split=True, max_degree=3)
        assert (np.abs(result.predict(millivolts(between)) - between).max() > 0.25) == is_missed
        assert any(note.startswith("Between the rows at x = 3000 and") for note in result.notes) == is_missed
