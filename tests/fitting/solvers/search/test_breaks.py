"""Jumps and kinks, against a trial of every gap."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import least_squares, linprog, minimize

import leastwise as lw
from leastwise.fitting.losses.norms import Norm
from leastwise.fitting.solvers.local.bounded import solve_bounded

X = np.arange(200.0)
NOISE = np.random.default_rng(0).normal(0, 0.1, len(X))
STEP = "a + h*step(x - t)"


def best_split(x, y, weights):
    """The least weighted sum of squares of two levels."""

    def scatter(rows):
        return weights[rows] @ (y[rows] - np.average(y[rows], weights=weights[rows])) ** 2

    return min(scatter(x < t) + scatter(x >= t) for t in np.unique(x)[1:])


def test_a_step_is_put_in_the_middle_of_its_gap():
    result = lw.fit(X, 1.0 * (X >= 47), STEP)
    assert result.params == pytest.approx({"a": 0, "h": 1, "t": 46.5}, abs=1e-12)
    assert result.solution.jumps == {"t"}
    assert result.stderr["t"] is None
    assert result.dof == 197
    assert "cannot be determined" not in " ".join(result.notes)
    assert result.curve.crossings("t", result.sample) == pytest.approx(X)


@pytest.mark.parametrize("offset", [0, 1.7e9])
@pytest.mark.parametrize(
    "model", ["h*(step(x - a) - step(x - b))", "h*step(x - t)*step(t + w - x)", "ifelse(abs(x - m) < w, h, 0)"]
)
def test_a_pulse_is_exact_however_it_is_written(model, offset):
    assert lw.fit(X + offset, 1.0 * ((X >= 60) & (X <= 83)), model).metrics["einf"] < 1e-12


def test_an_exact_pulse_on_a_baseline_of_0_has_its_ends_in_order():
    result = lw.fit(X, 1.0 * ((X >= 60) & (X <= 83)), "a + h*(step(x - t1) - step(x - t2))")
    assert result.params == pytest.approx({"a": 0, "h": 1, "t1": 59.5, "t2": 83.5}, abs=1e-12)


def test_an_onset_that_jumps_is_found_in_noise():
    y = 1 + 3 * (X > 70) * np.exp((70.5 - X) / 20) + 3 * NOISE
    result = lw.fit(X, y, "c + A*step(x - t)*exp(-(x - t)/tau)")
    assert result.params == pytest.approx({"c": 1, "A": 3, "t": 70.5, "tau": 20}, rel=0.1)
    assert 70 < result.params["t"] <= 71


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(5, 400), st.floats(0, 3))
def test_a_step_is_in_the_best_of_all_gaps(seed, size, height):
    random = np.random.default_rng(seed)
    x, sigma = np.append(random.integers(0, size, size), [0, size]), random.uniform(0.5, 2, size + 2)
    y = height * (x > random.uniform(0, size)) + random.normal(0, sigma)
    assert lw.fit(x, y, STEP, sigma=sigma).metrics["chi2"] == pytest.approx(best_split(x, y, sigma**-2), rel=1e-9)


def test_a_step_in_norm_1_is_in_the_best_of_all_gaps():
    y = (X >= 47) + 3 * np.random.default_rng(1).standard_t(2, len(X)) / 10
    best = min(sum(np.abs(part - np.median(part)).sum() for part in np.split(y, [t])) for t in range(1, len(X)))
    assert lw.fit(X, y, STEP, norm=1).metrics["e1"] * len(X) == pytest.approx(best)


@pytest.mark.parametrize("row", [3, 61_234])
def test_a_step_in_a_long_table_is_found_to_the_row_and_its_equation_keeps_it_there(row):
    x = np.arange(100_000.0)
    result = lw.fit(x, (x >= row) + np.resize(NOISE, len(x)), STEP)
    assert result.params["t"] == pytest.approx(row - 0.5)
    assert row - 1 < float(result.equation.split("x - ")[1].rstrip(")")) <= row


@pytest.mark.parametrize(
    ("options", "place"),
    [
        ({"bounds": {"t": (60.2, 100)}}, 60.6),
        ({"follow": {"a": 0, "h": 1, "t": 40}}, 46.5),
        ({"start": {"t": 55}, "search": False}, 46.5),
    ],
)
def test_a_jump_moves_within_its_bounds_and_without_the_search(options, place):
    assert lw.fit(X, (X >= 47) + NOISE, STEP, **options).params["t"] == pytest.approx(place)


def test_a_refit_moves_the_jumps_that_are_not_held():
    result = lw.fit(X, 1.0 * ((X >= 60) & (X <= 83)), "h*step(x - a)*step(b - x)")
    longer = lw.fit(X, 1.0 * ((X >= 60) & (X <= 90)), "poly0").sample
    assert result.curve.holding("a", 55).refit(longer, result.loss).params["b"] == pytest.approx(90.5)


@pytest.mark.parametrize("model", ["a + h*step(x - t - s)", "a + h*step(k*(x - t))"])
def test_a_parameter_that_places_nothing_is_still_undetermined(model):
    assert "cannot be determined" in lw.fit(X, (X >= 47) + NOISE, model).notes[0]


def test_an_onset_that_does_not_jump_has_a_standard_error():
    y = np.where(X > 47.3, 1 - np.exp((47.3 - X) / 30), 0) + NOISE / 5
    switched = lw.fit(X, y, "K*step(x - t)*(1 - exp(-(x - t)/tau))")
    kinked = lw.fit(X, y, "K*(1 - exp(-max(x - t, 0)/tau))")
    assert switched.notes == ()
    assert switched.stderr == pytest.approx(kinked.stderr, rel=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_a_dead_time_is_as_low_as_scipy_from_every_gap(seed):
    x = X[:40]
    y = np.where(x > 12, 1 - np.exp((12 - x) / 9), 0) + np.random.default_rng(seed).normal(0, 0.15, len(x))

    def misses(p):
        return p[0] * (1 - np.exp(-np.maximum(x - p[1], 0) / p[2])) - y

    gaps = (([-9, t, 0.1], [9, t + 1, 999]) for t in range(6, 19))
    best = min(2 * least_squares(misses, [1, gap[0][1] + 0.5, 9], bounds=gap).cost for gap in gaps)
    assert lw.fit(x, y, "K*(1 - exp(-max(x - t, 0)/tau))").metrics["rss"] <= best * (1 + 1e-7)


def test_the_dead_time_of_a_heater(reference):
    answer = json.loads((reference / "reference" / "answers.json").read_text())["dead_time"]
    table = np.loadtxt(reference / "reference" / answer["file"], delimiter=",")
    x, y = table[table[:, answer["x"] - 1] <= answer["to"]][:, [answer["x"] - 1, answer["y"] - 1]].T
    result = lw.fit(x, y, answer["model"])
    assert result.metrics["rss"] == pytest.approx(answer["rss"], abs=1e-6)
    assert result.params["t0"] == pytest.approx(answer["t0"], abs=1e-3)


@pytest.mark.parametrize(
    ("model", "wave"),
    [
        ("A*sign(sin(w*x + p))", lambda turns: np.sign(0.5 - turns % 1)),
        ("a*mod(x - t, T) + c", lambda turns: turns % 1),
        ("h*(mod(f*x + p, 1) < d)", lambda turns: 1.0 * (turns % 1 < 0.3)),
    ],
)
def test_every_row_of_a_wave_with_jumps_is_on_its_own_side(model, wave):
    x = np.random.default_rng(2).uniform(0, 1e-6, 3000)
    assert lw.fit(x, wave(x * 23.4e6 + 0.1), model).metrics["einf"] < 1e-9


def test_a_row_is_blamed_only_where_the_formula_is_switched_on():
    with pytest.raises(lw.InputError, match=r"ln\(x - 5\) is undefined at x = 0"):
        lw.fit(X, NOISE, "a*step(x - 9)*sqrt(x - 9) + b*ln(x - 5)")


@settings(max_examples=25)
@given(st.integers(0, 2**32))
def test_a_step_within_slanting_limits_is_the_best(seed):
    random = np.random.default_rng(seed)
    design, target = random.normal(size=(12, 3)), random.normal(0, 5, 12)
    matrix, room, box = random.normal(size=(6, 3)), random.random(6), np.ones(3)
    with np.errstate(all="ignore"):
        squares, sizes = (solve_bounded(design, target, -box, box, Norm.of(p), 99, (matrix, room)) for p in (2, 1))
    assert (room + np.array([squares, sizes]) @ matrix.T >= -1e-12).all()

    limit = {"type": "ineq", "fun": lambda step: room + matrix @ step}
    peer = minimize(lambda s: np.sum((design @ s - target) ** 2), 0 * box, bounds=[(-1, 1)] * 3, constraints=limit)
    assert np.sum((design @ squares - target) ** 2) == pytest.approx(peer.fun, rel=1e-5)
    rows = np.block([[design, -np.eye(12)], [-design, -np.eye(12)], [-matrix, np.zeros((6, 12))]])
    peer = linprog([0] * 3 + [1] * 12, rows, [*target, *-target, *room], bounds=[(-1, 1)] * 3 + [(0, None)] * 12)
    assert np.abs(design @ sizes - target).sum() == pytest.approx(peer.fun, rel=1e-2)


@pytest.mark.parametrize("seed", range(4))
def test_a_sawtooth_is_as_low_by_its_period_as_by_its_frequency(seed):
    """The walls between gaps are straight in the frequency, and curved in the period."""
    y = 2 - (X / 44 + 0.29) % 1 + np.random.default_rng(seed).normal(0, 0.03, len(X))
    by_period, by_frequency = (lw.fit(X, y, f"top - A*mod({turns} + p, 1)") for turns in ("x/T", "f*x"))
    assert by_period.solution.converged
    assert by_period.metrics["rss"] == pytest.approx(by_frequency.metrics["rss"], rel=1e-6)
