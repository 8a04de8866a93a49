"""Joint fits against R's answers, and against the same problem written out in full for a general solver."""

import json
import math
import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

import leastwise as lw
from benchmarks.joint_search import CASES, reaches
from leastwise.fitting.groups.joint import search, solution

approx = pytest.approx
X, GROUPS = np.tile(np.linspace(0.2, 8, 12), 3), np.arange(3).repeat(12)
ONE_HOT = np.eye(3)[GROUPS]
DESIGN = np.column_stack([ONE_HOT, X])
NOISE = np.random.default_rng(0).normal(size=36)
LINES = 5 + 2 * GROUPS + 1.5 * X + NOISE
DECAYS = (40 + 15 * GROUPS) * np.exp(-X / 2) + 5 + NOISE
SLOW = pytest.mark.exhaustive


def lines(y=LINES, **options):
    return lw.fit_groups(X, y, GROUPS, shared=["c1"], **options)


def coefficients(g):
    return [*g.table.c0, g.table.c1[0]]


@pytest.mark.parametrize(
    ("case", "name", "test"),
    [("shared_puromycin", "Km", "against_separate"), pytest.param("shared_s_alba", "EC50", "same_EC50", marks=SLOW)],
)
def test_the_answers_are_those_of_r(reference, case, name, test):
    known = json.loads((reference / "reference/answers.json").read_text())[case]
    frame = pd.read_csv(reference / "reference" / known["file"])
    g = lw.fit_groups(*(frame[known[key]] for key in ("x", "y", "group")), known["model"], shared=known["shared"])
    for key, value in known["params"].items():
        parameter, _, label = key.partition(".")
        for each in [label] if label else g:
            assert g[each].params[parameter] == approx(value, rel=1e-5)
            assert g[each].stderr[parameter] == approx(known["stderr"][key], rel=1e-4)
            assert g.table.loc[each, f"{parameter}_stderr"] == approx(known["stderr"][key], rel=1e-4)
    assert (g.metrics["rss"], g.metrics["dof"]) == approx((known["rss"], known["dof"]))
    found = g.differ(name)
    assert (found.statistic, found.p) == approx((known[test]["F"], known[test]["p"]), rel=3e-4)


@pytest.mark.parametrize("work", [solution.MOST_EXPLICIT_WORK, 1], ids=["explicit", "absorbed"])
def test_errors_bands_and_quantities_come_from_the_joint_covariance(work, monkeypatch):
    monkeypatch.setattr(solution, "MOST_EXPLICIT_WORK", work)
    g = lines(quantities={"at4": "c0 + 4*c1"})
    best, (rss,), *_ = np.linalg.lstsq(DESIGN, LINES)
    row = np.array([0, 1, 0, 4])
    error, reach = math.sqrt(row @ np.linalg.inv(DESIGN.T @ DESIGN) @ row * rss / 32), stats.t.ppf(0.975, 32)
    result = pickle.loads(pickle.dumps(g[1]))
    found, ends = lw.uncertainty(result, method="classical"), row @ best + reach * error * np.array([-1, 1])
    assert coefficients(g) == approx(best)
    assert (result.n, result.dof, result.table.kind["c1"]) == (12, 32, "shared")
    assert g.table.at4_stderr[1] == approx(error)
    assert (found.y_at(4).low, found.y_at(4).high) == approx(ends)
    assert (found.derived("at4").low, found.derived("at4").high) == approx(ends)
    assert found.x_at(row @ best)[0].stderr == approx(error / best[-1], rel=1e-4)

    hat = DESIGN @ np.linalg.inv(DESIGN.T @ DESIGN)
    left_out = (LINES - DESIGN @ best) / (1 - np.sum(hat * DESIGN, axis=1))
    sandwich = lw.uncertainty(result, method="heteroscedastic").adjusted_stderr
    assert list(sandwich.values()) == approx(np.linalg.norm(hat * left_out[:, None], axis=0)[[1, 3]])


@pytest.mark.parametrize("work", [solution.MOST_EXPLICIT_WORK, pytest.param(1, marks=SLOW)])
def test_a_profile_refits_every_series(work, monkeypatch):
    monkeypatch.setattr(solution, "MOST_EXPLICIT_WORK", work)
    y = DECAYS + 5 * NOISE
    g = lw.fit_groups(X, y, GROUPS, "A*exp(-x/tau)", shared=["tau"], start={"A": 50, "tau": 2}, search=False)
    found = lw.uncertainty(g[0], method="profile").params["tau"]
    for tau in (found.low, found.high):
        (rss,) = np.linalg.lstsq(ONE_HOT * np.exp(-X / tau)[:, None], y)[1]
        assert (rss / g.metrics["rss"] - 1) * 32 == approx(stats.f.ppf(0.95, 1, 32), rel=2e-3)


def _decay(p):
    return p[GROUPS] * np.exp(-X / p[3]) + p[4]


COUNTS = np.random.default_rng(1).poisson(DECAYS)


@pytest.mark.parametrize(
    ("options", "y", "objective"),
    [
        ({"sigma": 1 + X}, DECAYS, lambda mu: np.sum(((DECAYS - mu) / (1 + X)) ** 2)),
        ({"linearize": True}, DECAYS, lambda mu: np.sum(np.log(DECAYS / mu) ** 2)),
        ({"scatter": "relative"}, DECAYS, lambda mu: np.sum(DECAYS / mu + np.log(mu))),
        ({"loss": "poisson"}, COUNTS, lambda mu: -stats.poisson.logpmf(COUNTS, mu).sum()),
        ({"loss": "binomial", "trials": 100}, COUNTS, lambda mu: -stats.binom.logpmf(COUNTS, 100, mu).sum()),
        ({"norm": 3}, DECAYS, lambda mu: np.sum(np.abs(DECAYS - mu) ** 3)),
        ({"norm": 1.5}, DECAYS, lambda mu: np.sum(np.abs(DECAYS - mu) ** 1.5)),
    ],
)
@SLOW
def test_each_noise_and_smooth_norm_ends_at_its_minimum(options, y, objective):
    table = lw.fit_groups(X, y, GROUPS, "decay", shared=["tau", "c"], **options).table
    found = np.array([*table.A, table.tau[0], table.c[0]])
    best = optimize.minimize(lambda q: objective(_decay(q * found)), np.full(5, 1.001), jac="3-point", tol=1e-9)
    assert best.x == approx(1, rel=2e-4)


@SLOW
def test_counts_that_draw_a_curve_to_zero_keep_it_in_range():
    y = np.random.default_rng(2).poisson(np.maximum(6 - X, 0) * (1 + GROUPS))
    g = lines(y, loss="poisson")
    limits = optimize.LinearConstraint(DESIGN, 1e-9)
    best = optimize.minimize(
        lambda p: -stats.poisson.logpmf(y, np.maximum(DESIGN @ p, 1e-12)).sum(),
        [9, 9, 9, -1],
        constraints=limits,
        tol=1e-12,
    )
    assert coefficients(g) == approx(best.x, rel=1e-3)
    assert (DESIGN @ coefficients(g)).min() >= 0


@pytest.mark.parametrize(("options", "share"), [({"norm": 1}, 0.5), ({"quantile": 0.8}, 0.8)])
def test_norm_1_and_quantiles_are_as_low_as_the_exact_solver_gets(options, share):
    found, exact = LINES - DESIGN @ coefficients(lines(**options)), lw.fit(DESIGN, LINES, "design", **options).residuals
    assert found @ (share - (found < 0)) == approx(exact @ (share - (exact < 0)))


def test_in_norm_inf_each_series_is_as_close_as_the_shared_values_allow():
    table = lines(norm=math.inf).table
    assert table.einf.max() == approx(lw.fit(DESIGN, LINES, "design", norm=math.inf).metrics["einf"])
    assert table.einf.tolist() == approx(np.ptp((LINES - table.c1[0] * X).reshape(3, 12), axis=1) / 2)


@pytest.mark.parametrize("loss", [pytest.param(name, marks=SLOW) for name in ("huber", "robust")])
def test_a_robust_joint_fit_is_that_of_the_whole_design(loss):
    y = LINES + 60 * np.isin(np.arange(36), [3, 22, 23])
    g, whole = lines(y, loss=loss), lw.fit(DESIGN, y, "design", loss=loss)
    assert coefficients(g) == approx(list(whole.params.values()), rel=1e-4)
    assert g[1].light_rows == (23, 24)
    assert g[1].stderr["c1"] == approx(whole.stderr["c3"], rel=1e-3 if loss == "huber" else 0.3)


def test_bounds_hold_for_shared_and_for_separate_parameters():
    g = lines(bounds={"c0": (6.5, None), "c1": (None, 1.4)})
    best = optimize.lsq_linear(DESIGN, LINES, ([6.5] * 3 + [-np.inf], [np.inf] * 3 + [1.4]), method="bvls")
    assert coefficients(g) == approx(best.x)
    assert "c0 stopped at its lower bound" in g.table.problem[0]
    assert g[0].stderr["c0"] is None


def test_errors_on_x_give_the_joint_orthogonal_fit():
    slope = optimize.minimize_scalar(lambda b: (LINES - b * X).reshape(3, 12).var(axis=1).sum() / (1 + b * b), (1, 2))
    assert lines(sigma=0.5, x_sigma=0.5).table.c1[0] == approx(slope.x, rel=1e-5)


def test_x_far_from_zero_changes_no_curve():
    near, far = (lw.fit_groups(x, DECAYS, GROUPS, "poly3", shared=["c3"]) for x in (X, X + 1.7e9))
    assert far[2].residuals == approx(near[2].residuals, abs=1e-4)
    with pytest.raises(lw.InputError, match="cannot share c0"):
        lw.fit_groups(X + 1.7e9, DECAYS, GROUPS, "poly3", shared=["c0"])


@pytest.mark.parametrize(
    "case",
    [
        "two points each",
        *(pytest.param(name, marks=SLOW) for name in ("one of two rates", "a corner")),
    ],
)
def test_the_joint_minimum_is_found_with_no_starts(case):
    assert reaches(CASES[case], seed=0)


@SLOW
def test_sharing_one_plateau_does_not_share_the_other_under_its_name():
    dose = np.tile(np.geomspace(0.01, 100, 12), 3)
    y = 100 + (10 * GROUPS - 100) / (1 + 1 / dose) + NOISE
    table = lw.fit_groups(dose, y, GROUPS, "dose-response", shared=["y1"]).table
    assert (table.n > 0).all()
    assert (table.y0 > 90).all()


def test_a_series_with_too_few_points_for_its_own_parameters_is_left_out():
    x, y, groups = np.r_[X, 1, 1, 1, 2], np.r_[DECAYS, 9, 8, 30, 20], [*GROUPS, "one", "one", "two", "two"]
    g = lw.fit_groups(x, y, groups, "poly2", shared=["c2"])
    assert "only 1 distinct x value, and needs 2 for its own c0 and c1" in g.table.problem["one"]
    assert g["two"].residuals == approx(0, abs=1e-9)
    assert g["two"].stderr["c1"] > g[0].stderr["c1"]
    assert "one has no part in the joint fit" in g[0].notes[-1]
    assert lw.check(g["two"]).remarks == ()


def test_what_the_series_cannot_tell_apart_has_no_standard_error():
    g = lw.fit_groups(X, LINES, GROUPS, "a + b + c*x", shared=["a", "c"])
    assert "a and b cannot be determined separately" in g.table.problem[2]
    assert g[2].stderr == {"a": None, "b": None, "c": approx(lines()[2].stderr["c1"])}
    assert g[2].dof == 32


def test_what_would_refit_one_series_alone_says_so():
    shared, alone = lines()[0], lw.fit_groups(X, LINES, GROUPS)[0]
    with pytest.raises(lw.InputError, match="share none"):
        lw.backtest(shared)
    score = lw.compare([shared, alone])[0]
    assert "shares parameters" in score.reason
    assert (score.aicc, score.cv_error) == (approx(lw.compare([lw.fit(DESIGN, LINES, "design")])[0].aicc), None)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model": "decay", "shared": ["Tau"]}, "Tau cannot be shared.*A, tau and c. Did you mean tau?"),
        ({"model": "auto"}, "no parameter in common"),
        ({"shared": 3}, "shared must be a name or a list"),
        ({"groups": np.arange(36)}, "only 36 distinct points, which cannot determine their 37"),
        ({"y": -LINES, "linearize": True}, "No series can be fitted. 0: y ≤ 0 in rows 1, 2"),
        ({"x_sigma": 1}, "give sigma too"),
    ],
)
def test_bad_input_names_its_cause(changes, message):
    with pytest.raises(lw.InputError, match=message):
        lw.fit_groups(**{"x": X, "y": LINES, "groups": GROUPS, "shared": ["c1"]} | changes)


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.lists(st.booleans(), min_size=3, max_size=3).filter(any))
def test_any_choice_of_shared_coefficients_gives_the_least_squares_of_the_whole_design(seed, sharing):
    random = np.random.default_rng(seed)
    groups = random.permutation(np.arange(4).repeat(random.integers(4, 8, 4)))
    x, y, sigma = random.uniform(0.5, 3, (3, len(groups)))
    blocks = [x[:, None] ** j * (1 if shared else np.eye(4)[groups]) for j, shared in enumerate(sharing)]
    design = np.hstack(blocks) / sigma[:, None]
    table = lw.fit_groups(x, y, groups, "poly2", shared=[f"c{j}" for j in np.flatnonzero(sharing)], sigma=sigma).table
    last = slice(-blocks[2].shape[1], None)
    assert table.c2.sort_index().to_numpy() == approx(np.resize(np.linalg.lstsq(design, y / sigma)[0][last], 4))
    assert table.c2_stderr.sort_index().to_numpy() == approx(
        np.resize(np.linalg.norm(np.linalg.pinv(design), axis=1)[last], 4)
    )


@pytest.mark.parametrize("spread", [0, pytest.param(3, marks=SLOW)], ids=["alike", "unlike"])
def test_many_series_reach_the_minimum_whether_or_not_they_truly_share(spread):
    random, x = np.random.default_rng(0), np.arange(8.0)
    y = random.uniform(20, 60, (40, 1)) * np.exp(-x / random.uniform(2, 2 + spread, (40, 1))) + random.normal(
        size=(40, 8)
    )
    calls = []
    g = lw.fit_groups(
        np.tile(x, 40),
        y.ravel(),
        np.arange(40).repeat(8),
        "A*exp(-x/tau)",
        shared="tau",
        progress=lambda *done: calls.append(done),
    )
    best = optimize.minimize_scalar(lambda tau: np.linalg.lstsq(np.exp(-x / tau)[:, None], y.T)[1].sum(), (2, 4))
    assert (g.table.tau[39], g.metrics["rss"]) == approx((best.x, best.fun), rel=1e-5)
    assert (calls[0], calls[-1]) == ((0, 40), (40, 40))


def least_on_a_grid(x, y, is_treated, shares_plateaus, held):
    """Return the least sum of squares of two dose–responses with one EC50, by a grid and descents from its best."""

    def misses(shape):
        log_half = math.log(held["EC50"]) if "EC50" in held else shape[0]
        rise = special.expit(np.where(is_treated, held.get("n", shape[2]), shape[1]) * (np.log(x) - log_half))
        own = [np.ones(len(x))] if shares_plateaus else [is_treated, ~is_treated]
        columns = {
            (name, k): part * rows for k, rows in enumerate(own) for name, part in (("y0", 1 - rise), ("y1", rise))
        }
        rest = y - sum(columns.pop((name, 0)) * held[name] for name in held.keys() & {"y0", "y1"})
        design = np.transpose(list(columns.values()))
        return rest - design @ np.linalg.lstsq(design, rest)[0]

    slopes = [-1, 0.01, 0.1, 0.4, 1, 4]
    grid = sorted(product([-80, -5, 0, 2, 3, 4, 6, 10, 80], slopes, slopes), key=lambda at: np.sum(misses(at) ** 2))
    return min(2 * optimize.least_squares(misses, start, max_nfev=60).cost for start in grid[:4])


@SLOW
@pytest.mark.parametrize("shared", [["EC50", "y0", "y1"], ["EC50"]])
def test_the_wide_profile_of_a_wrong_model_is_that_of_a_grid(shared):
    points = lw.series(lw.read_table("example:treated-control"), "Dose").dropna()
    x, y, is_treated = points.x.to_numpy(), points.y.to_numpy(), (points.series == "Treated").to_numpy()
    result = lw.fit_groups(x, y, points.series, "dose-response", shared=shared)["Treated"]
    found, least = lw.uncertainty(result), result.whole.metrics["rss"]
    reaches = found.spread.plain_reach(0.95, result.curve.params_jacobian())
    for (name, each), reach in zip(found.params.items(), reaches, strict=True):
        for end, sign in ((each.low, -1), (each.high, 1)):
            value = each.value + sign * 1000 * each.stderr if end is None else end
            squares = least_on_a_grid(x, y, is_treated, len(shared) > 1, {name: value or 1e-9})
            tau = math.sqrt((squares / least - 1) * result.dof)
            assert tau < reach if end in (None, 0) else tau == approx(reach, rel=0.01)


@SLOW
def test_a_plate_with_blank_wells_and_wrong_points_needs_no_trial_of_starts(monkeypatch):
    random, doses = np.random.default_rng(0), np.geomspace(0.01, 100, 8)
    halves = 10 ** random.uniform(-0.7, 0.7, 36)
    y = 5 + 95 / (1 + halves[:, None] / doses) * (np.arange(36) % 12 > 0)[:, None] + random.normal(0, 2, (36, 8))
    y[1::5, 0] += 40
    monkeypatch.delattr(search.Search, "_finalists")
    rows = np.tile(doses, 36), y.ravel(), np.arange(36).repeat(8)
    table = lw.fit_groups(*rows, "dose-response", shared=["y0", "y1"], loss="robust").table
    assert (table.y0[0], table.y1[0]) == approx((5, 100), abs=1)
    assert np.delete(table.EC50 / halves, [0, 12, 24]) == approx(1, abs=0.3)
