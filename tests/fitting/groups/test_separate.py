"""Series that are fitted at once in arrays, against the fit of each alone."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest

import leastwise as lw
from benchmarks.batches import GOALS, simulate
from leastwise.fitting.groups import arrays, separate
from leastwise.fitting.groups.lines import FLAT
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import Sample
from leastwise.fitting.solvers.batch.projection import SeriesProjection
from leastwise.fitting.solvers.batch.stack import Stack
from leastwise.fitting.solvers.local.problem import pose

COUNT = 24
slow = partial(pytest.param, marks=pytest.mark.exhaustive)


def simulated(curve, ranges, noise=0.02, start=0.2, count=COUNT):
    """Return ragged series with their rows shuffled together, and the true values."""
    rng = np.random.default_rng(1)
    sizes = rng.integers(10, 25, count)
    groups = np.arange(count).repeat(sizes)
    x = np.concatenate([10 * (np.arange(size) + rng.random(size)) / size for size in sizes])
    truth = curve(x, *rng.uniform(*np.transpose(ranges), (count, len(ranges)))[groups].T)
    order = rng.permutation(len(x))
    return (x + start)[order], (truth + noise * rng.standard_normal(len(x)))[order], groups[order]


def decay(x, a, tau, c):
    return a * np.exp(-x / tau) + c


def dose(x, y0, y1, half, n):
    return y0 + (y1 - y0) / (1 + (half / x) ** n)


def peak(x, a, mu, sigma):
    return a * np.exp(-((x - mu) ** 2) / (2 * sigma**2))


DECAY = decay, [(2, 5), (1, 4), (0.5, 1)]


@pytest.fixture
def alone(monkeypatch):
    """The series that were left to the fit of one curve."""
    left, fit_in_turn = [], separate._fit_in_turn
    monkeypatch.setattr(separate, "_fit_in_turn", lambda *given: left.extend(given[-1]) or fit_in_turn(*given))
    return left


def assert_agrees(table, x, y, groups, model, labels, **options):
    for label in labels:
        own = {name: each[groups == label] if isinstance(each, np.ndarray) else each for name, each in options.items()}
        single, row = lw.fit(x[groups == label], y[groups == label], model, **own), table.loc[label]
        for name, (value, stderr) in single.table[["value", "stderr"]].iterrows():
            assert row[name] == pytest.approx(value, rel=1e-9, abs=1e-4 * np.nan_to_num(stderr)), name
            assert row[f"{name}_stderr"] == pytest.approx(stderr, rel=1e-3, nan_ok=True), name
        for name in ("e1", "e2", "einf", "rss", "r2"):
            assert row[name] == pytest.approx(single.metrics[name], rel=1e-4)


@pytest.mark.parametrize(
    ("model", "truth", "options"),
    [
        ("decay", DECAY, {"quantities": {"start": "A + c", "twice": "2*half_life"}}),
        slow("decay", DECAY, {"fixed": {"c": 0.7}}),
        ("decay", DECAY, {"bounds": {"c": (0.75, None), "tau": (0, 3)}}),
        slow("decay", DECAY, {"scatter": "relative"}),
        ("exponential", (decay, [(2, 5), (5, 9), (0, 0)]), {"linearize": True}),
        ("dose-response", (dose, [(0, 3), (5, 6), (2, 5), (2, 4)]), {}),
        slow("dose-response", (dose, [(0, 3), (5, 6), (2, 5), (2, 4)]), {"start": {"EC50": 3, "n": -2}}),
        ("gaussian", (peak, [(-3, -1), (3, 7), (1, 2)]), {}),
        slow("double-exponential", (lambda x, a, b: decay(x, 5, a, decay(x, 3, b, 0)), [(0.9, 1.1), (8, 9)]), {}),
        slow("sine", (lambda x, a, omega, phi: a * np.sin(omega * x + phi), [(1, 2), (0.5, 1.2), (-3, 3)]), {}),
        ("poly3", DECAY, {"quantities": "ratio = c1/c0"}),
        ("poly2", DECAY, {"bounds": {"c2": (None, 0.04)}}),
        slow("a + b*ln(x)", DECAY, {"scatter": "sqrt"}),
    ],
)
def test_arrays_give_what_each_series_gets_alone(alone, model, truth, options):
    x, y, groups = simulated(*truth)
    table = lw.fit_groups(x, y, groups, model, **options).table
    assert len(alone) <= 2
    assert_agrees(table, x, y, groups, model, range(2), **options)


@pytest.mark.parametrize("absolute", [True, False])
def test_error_bars_weigh_the_rows(alone, absolute):
    x, y, groups = simulated(*DECAY)
    options = {"sigma": 0.01 * (1 + x), "absolute_sigma": absolute}
    assert_agrees(lw.fit_groups(x, y, groups, "decay", **options).table, x, y, groups, "decay", range(2), **options)
    assert not alone


def test_a_series_that_runs_away_does_not_fit_its_own_rounding():
    """It tends to a + b·x^n. With a plateau of 1e14, the steps of rounding would fit a fifth better than that."""
    x = np.geomspace(0.01, 100, 10).round(6)
    y = [-0.108507, -0.089706, 0.105703, 0.278737, 0.029871, 0.27355, 0.679567, 0.503347, 0.940786, 1.116253]
    least = min(np.polyfit(x**n, y, 1, full=True)[1][0] for n in np.linspace(0.1, 0.3, 200))
    others = np.random.default_rng(0).normal(dose(x, 0, 1, 1, 1), 0.05, (7, 10))
    table = lw.fit_groups(np.tile(x, 8), np.append(y, others), np.arange(8).repeat(10), "dose-response").table
    assert table.rss[0] == pytest.approx(least, rel=1e-2)
    assert table.problem[0]


def test_counts_are_fitted_by_their_likelihood(alone):
    rng = np.random.default_rng(2)
    x, y, groups = simulated(*DECAY, noise=0)
    for model, counts, options in [
        ("decay", rng.poisson(50 * y), {"loss": "poisson"}),
        ("logit", rng.binomial(30, y / 7), {"loss": "binomial", "trials": np.full(len(y), 30)}),
    ]:
        table = lw.fit_groups(x, counts, groups, model, **options).table
        assert_agrees(table, x, counts, groups, model, range(2), **options)
    assert len(alone) <= 2


@pytest.mark.parametrize("model", ["poly3", "a*exp(b*x) + c"])
@pytest.mark.exhaustive
def test_calendar_years_lose_no_digits(alone, model):
    x, y, groups = simulated(decay, [(2, 5), (8, 10), (0, 1)], start=2000)
    assert_agrees(lw.fit_groups(x, y, groups, model).table, x, y, groups, model, range(2))
    assert len(alone) <= 2


@pytest.mark.exhaustive
def test_a_dose_of_zero_needs_no_search_of_its_own(alone):
    x, y, groups = simulated(dose, [(0, 1), (5, 6), (3, 5), (3, 4)])
    x[x < 0.6] = 0
    assert_agrees(lw.fit_groups(x, y, groups, "dose-response").table, x, y, groups, "dose-response", range(2))
    assert not alone


def test_the_better_of_two_mirrored_curves_is_found():
    def gompertz(x, k, middle):
        return 2 * np.exp(-np.exp(-k * (x - middle)))

    x, y, groups = simulated(gompertz, [(0.8, 1.5), (4, 6)], noise=1e-3, count=300)
    # Every other series approaches its start slowly, and not its end.
    x = np.where(groups % 2, 10 - x, x)
    table = lw.fit_groups(x, y, groups, "c + a*exp(-exp(-k*(x - m)))").table
    assert (table.k < 0).tolist() == (table.index % 2 == 1).tolist()
    assert table.e2.max() < 2e-3


@pytest.mark.exhaustive
def test_series_with_other_ranges_of_x_get_starts_of_their_own(alone):
    x, y, groups = simulated(peak, [(1, 3), (3, 7), (1, 2)], count=48)
    x = x * 1000.0 ** (groups % 4)
    assert_agrees(lw.fit_groups(x, y, groups, "gaussian").table, x, y, groups, "gaussian", range(4))
    assert len(alone) < 24


def test_bad_series_have_problems_and_leave_the_rest_as_they_were():
    x, y, groups = simulated(*DECAY)
    clean, few = lw.fit_groups(x, y, groups, "decay", sigma=0.02).table, np.arange(1.0, 7)
    bad = {
        "only 2 distinct x": ([1, 1, 2, 2, 2], few[:5], 1),
        "as many parameters as rows": (few[:3], [4, 2, 1], 1),
        "tau cannot be determined": (few, 0 * few, 1),
        "without limit": (few, few, 1),
        "sigma is 0": (few, 1 / few, few - 1),
        "y is beyond": (few, few * 1e200, 1),
        "No row is left": (few, few * np.nan, 1),
    }
    frames = [pd.DataFrame({"x": a, "y": b, "sigma": c, "group": cause}) for cause, (a, b, c) in bad.items()]
    frame = pd.concat([pd.DataFrame({"x": x, "y": y, "sigma": 0.02, "group": groups}), *frames])
    g = lw.fit_groups(frame.x, frame.y, frame.group, "decay", sigma=frame.sigma)
    assert [cause for cause in bad if cause not in g.table.problem[cause]] == []
    assert set(g.table.problem[:COUNT]) == {""}
    assert g.table.tau[:COUNT].tolist() == pytest.approx(clean.tau.tolist(), rel=1e-6)
    with pytest.raises(lw.InputError, match="sigma is 0"):
        g["sigma is 0"]


def test_a_series_that_is_no_count_is_refused_alone():
    x, y, groups = simulated(*DECAY)
    table = lw.fit_groups(x, np.where(groups == 3, y, np.rint(50 * y)), groups, "decay", loss="poisson").table
    assert table.index[table.problem != ""].tolist() == [3]
    assert "not a whole number" in table.problem[3]


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"model": "a*exp("}, "needs a number"), ({"fixed": {"z": 1}}, "not a parameter"), ({"trials": 3}, "k of n")],
)
def test_a_faulty_setup_is_refused_once(options, cause):
    with pytest.raises(lw.InputError, match=cause):
        lw.fit_groups(*simulated(*DECAY), **options)


def test_a_result_agrees_with_its_line_of_the_table():
    x, y, groups = simulated(*DECAY)
    g = lw.fit_groups(x, y, groups, "decay", bounds={"c": (0.75, None)})
    held = g.table.index[g.table.c == 0.75][0]
    assert g.table.problem[held] == "c stopped at its lower bound, 0.75." == g[held].notes[0]
    assert g[held].params == pytest.approx(g.table.loc[held, ["A", "tau", "c"]].to_dict())
    assert g.metrics["rss"] == pytest.approx(g.table.rss.sum())


def test_a_result_tells_of_a_better_minimum_than_the_table_has():
    x = np.linspace(0, 20, 60)
    y = peak(x, 2, 5, 1) + peak(x, 1.5, 15, 1)
    tabled = lw.fit(x, y, "gaussian", follow={"A": 1.5, "mu": 15, "sigma": 1, "c": 0})
    result = separate._beside(tabled, lw.fit(x, y, "gaussian"))
    assert [round(each.params["mu"]) for each in (result, *result.alternatives)] == [15, 5]
    assert separate.BETTER in result.notes


def test_quantities_that_read_the_curve_or_have_no_value():
    x, y, groups = simulated(*DECAY, count=16)
    table = lw.fit_groups(x, y, groups, "decay", quantities=["at2 = y_at(2)", "root = sqrt(tau - 2)"]).table
    assert table.at2.tolist() == pytest.approx(decay(2, table.A, table.tau, table.c).tolist())
    assert (table.tau < 2).tolist() == table.root.isna().tolist()
    with pytest.raises(lw.InputError, match="q: c7 is not a parameter"):
        lw.fit_groups(x, y, groups, quantities="q = c7")


def test_a_parameter_keeps_a_name_that_an_error_has_too():
    table = lw.fit_groups([1, 2, 3], [3, 5, 7], [0, 0, 0], "r1 + r2*x").table
    assert table.loc[0, ["r2", "r2_"]].tolist() == pytest.approx([2, 1])


def test_the_answers_do_not_depend_on_the_chunks(monkeypatch):
    data = simulated(peak, [(-3, 3), (3, 7), (1, 2)], noise=0.1)
    whole = lw.fit_groups(*data, "gaussian").table
    monkeypatch.setattr(arrays, "MOST_SERIES", 13)
    pd.testing.assert_frame_equal(lw.fit_groups(*data, "gaussian").table, whole, rtol=1e-6)


@pytest.mark.parametrize("sigma", [None, 0.02])
def test_a_blank_well_is_doubtful_though_a_flat_line_is_not(sigma):
    x, y, groups = simulated(peak, [(1, 3), (3, 7), (1, 2)], count=9)
    y[groups == 4] = np.random.default_rng(0).normal(1, 0.02, np.count_nonzero(groups == 4))
    problems = lw.fit_groups(x, y, groups, "gaussian", sigma=sigma, fixed={"sigma": 1.5}).table.problem
    assert problems[problems != ""].str[: len(FLAT)].to_dict() == {4: FLAT}
    assert lw.fit_groups(x, y, groups, "poly2", sigma=sigma).table.problem[4] == ""


@pytest.mark.exhaustive
def test_a_step_that_fits_a_noisy_series_better_is_found():
    batch = simulate(GOALS[1], "8 to 50, ragged", 250, noise=0.3)
    # Alone, the gentle curves of the series 94, 128 and 181 lose to steps by 4, 20 and 8%.
    chosen = np.isin(batch.groups, [0, 1, 2, 3, 4, 94, 128, 181])
    x, y, groups = (column[chosen] for column in batch[:3])
    table = lw.fit_groups(x, y, groups, "dose-response").table
    for label in (94, 128, 181):
        alone = lw.fit(x[groups == label], y[groups == label], "dose-response")
        assert table.rss[label] <= alone.metrics["rss"] * (1 + 1e-6)


@pytest.mark.exhaustive
def test_curves_that_run_away_are_as_low_as_alone_and_agree_with_their_results():
    batch = simulate(GOALS[1], "8 to 50, ragged", 24, noise=0.3)
    g = lw.fit_groups(*batch[:3], "dose-response")
    assert g.table.problem.str.contains("cannot be determined").any()
    for label, (x, y) in enumerate(batch.series(24)):
        assert g.table.rss[label] <= lw.fit(x, y, "dose-response").metrics["rss"] * (1 + 1e-5)
        assert g[label].metrics["rss"] == pytest.approx(g.table.rss[label], rel=1e-5)


def test_a_descent_on_a_plateau_reports_the_squares_of_its_end():
    x, y = simulate(GOALS[1], "8 to 50, ragged", 1000, noise=0.3).series(167)[166]
    problem = pose(lw.fit(x, y, "dose-response").specification.model.parsed(["x"]), ParameterOptions())
    stack = Stack.of(Sample(predictors={"x": x}, y=y), np.arange(len(x))[None], np.array([len(x)]))
    starts = np.array(list(product(np.linspace(2, 2.6, 13), np.linspace(-40, -10, 13))))
    projection, owners = SeriesProjection(problem, stack), np.zeros(len(starts), int)
    with np.errstate(all="ignore"):
        ends, squares = projection.descend_each(owners, starts, np.ones(2))
        assert squares == pytest.approx(projection.completed(owners, ends)[1], rel=1e-5)


def test_a_series_tells_how_its_model_was_chosen():
    x = np.arange(20.0)
    y = (x > 8) + np.random.default_rng(2).normal(0, 0.05, 20)
    assert lw.fit_groups(x, y, ["a"] * 20, "levels(auto)")["a"].choice == lw.fit(x, y, "levels(auto)").choice != ""
