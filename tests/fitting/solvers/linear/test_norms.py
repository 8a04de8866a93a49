"""Norms other than 2, against HiGHS, exact enumeration and the conditions for an optimum."""

import itertools
import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq, linprog, minimize

from leastwise.errors import InputError
from leastwise.fitting.fit import fit
from leastwise.fitting.losses.norms import Norm
from leastwise.fitting.losses.quantile import Quantile
from leastwise.fitting.solvers.linear import solve
from leastwise.fitting.solvers.linear.repeats import merge_repeats
from tests.fitting.solvers.linear.awkward import problems, table


def weighted(result):
    """An orthonormal basis, the residuals, and their rounding error; all over sigma."""
    sigma = np.ones(result.n) if result.sample.sigma is None else result.sample.sigma
    design = result.curve.jacobian(result.sample.predictors)
    rounding = 2e-15 * (np.abs(result.sample.y) + np.abs(design) @ np.abs(result.curve.coordinates))
    return np.linalg.qr(design / sigma[:, None])[0] * result.n**0.5, result.residuals / sigma, rounding / sigma


def is_unique(result):
    return not any("not unique" in note for note in result.notes)


def assert_as_good_as_highs(result):
    basis, residuals, rounding = weighted(result)
    size = basis.shape[1]
    if result.loss.growth == 1:
        tau = result.loss.share
        # Only the side of a far point matters, so the rest can be held to their own scale.
        scale = max(np.quantile(np.abs(residuals), 0.75), 1e3 * np.median(rounding)) or 1
        near = np.clip(residuals / scale, -1e4, 1e4)
        step = -linprog(-near, A_eq=basis.T, b_eq=np.zeros(size), bounds=(tau - 1, tau)).eqlin.marginals
        ours, theirs = (r @ (tau - (r < 0)) for r in (near, near - basis @ step))
        assert ours <= theirs * (1 + 1e-9) + np.minimum(rounding / scale, 1).sum()
    else:
        scale = np.abs(residuals).max() or 1
        limits = np.column_stack([np.vstack([basis, -basis]), -np.ones(2 * result.n)])
        answer = linprog(np.eye(size + 1)[-1], limits, np.append(residuals, -residuals) / scale, bounds=(None, None))
        theirs = np.abs(residuals - scale * basis @ answer.x[:-1]).max()
        assert np.abs(residuals).max() <= theirs * (1 + 1e-9) + rounding.max()


AIMS = [{"norm": 1}, {"norm": math.inf}, {"quantile": 0.1}, {"quantile": 0.75}]


@settings(max_examples=250)
@given(problems(sizes=[2, 3, 7, 30, 150]), st.sampled_from(AIMS))
def test_short_tables_are_as_good_as_highs(problem, aim):
    x, y, sigma, degree = problem
    assert_as_good_as_highs(fit(x, y, f"poly{degree}", sigma=sigma, **aim))


@settings(max_examples=40)
@given(problems(sizes=[1200, 4000]), st.sampled_from(AIMS))
def test_long_tables_are_as_good_as_highs(problem, aim):
    x, y, sigma, degree = problem
    assert_as_good_as_highs(fit(x, y, f"poly{degree}", sigma=sigma, **aim))


@pytest.mark.parametrize("kinds", [("skewed", "cauchy"), ("grid", "two values"), ("repeated", "rounded")])
@pytest.mark.parametrize("norm", [1, math.inf])
def test_many_blocks_need_no_fallback_and_order_does_not_matter(kinds, norm, monkeypatch):
    monkeypatch.setattr(solve, "solve_programme", None)
    x, y = table(*kinds, 45_000)
    order = np.lexsort((x, y))
    first, second = fit(x, y, "poly3", norm=norm), fit(x[order], y[order], "poly3", norm=norm)
    assert first.metrics["ep"] == pytest.approx(second.metrics["ep"], rel=1e-12)
    pinned = np.abs(first.residuals[np.array(first.pinned_rows) - 1])
    assert pinned == pytest.approx(0 if norm == 1 else first.metrics["einf"], abs=1e-9)


def optimal_vertices(x, y, degree, norm, tau):
    """Every best vertex of the linear programme, by trying all of them in exact arithmetic."""
    rows = [([Fraction(u) ** j for j in range(degree + 1)], Fraction(v)) for u, v in zip(x, y, strict=True)]
    faces = rows if norm == 1 else [([*a, Fraction(side)], v) for a, v in rows for side in (1, -1)]
    losses = {}
    for chosen in itertools.combinations({(*a, v) for a, v in faces}, len(faces[0][0])):
        if (solution := eliminate([list(row) for row in chosen])) is not None:
            c = solution[: degree + 1]
            r = [v - sum(p * q for p, q in zip(a, c, strict=True)) for a, v in rows]
            losses[c] = sum(e * (tau - (e < 0)) for e in r) if norm == 1 else max(map(abs, r))
    least = min(losses.values())
    return [c for c, loss in losses.items() if loss == least]


def eliminate(rows):
    for j in range(len(rows)):
        rows[j:] = sorted(rows[j:], key=lambda row: row[j] == 0)
        if not rows[j][j]:
            return None
        pivot = [value / rows[j][j] for value in rows[j]]
        rows = [[a - row[j] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[j] = pivot
    return tuple(row[-1] for row in rows)


def check_against_enumeration(seed, aim, copies=1):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(0, 4, (2, rng.integers(2, 8)))
    degree = min(rng.integers(3), len(set(x)) - 1)
    tau = Fraction(aim.get("quantile", 0.5)).limit_denominator(100)
    best = optimal_vertices(x.tolist(), y.tolist(), degree, aim.get("norm", 1), tau)
    result = fit(np.tile(x, copies), np.tile(y, copies), f"poly{degree}", **aim)
    assert is_unique(result) == (len(best) == 1)
    if len(best) == 1:
        assert list(result.params.values()) == pytest.approx(list(map(float, best[0])), abs=1e-9)
    assert is_unique(fit(1.7e9 + 60 * x, 0.1 * y + 0.3, f"poly{degree}", **aim)) == (len(best) == 1)


@settings(max_examples=200)
@given(st.integers(0, 10**6), st.sampled_from(AIMS), st.sampled_from([1, 1, 1, 500]))
def test_uniqueness_is_told_truly(seed, aim, copies):
    check_against_enumeration(seed, aim, copies)


@pytest.mark.parametrize("repeat", [np.tile, np.repeat])
@pytest.mark.parametrize(
    ("x", "y", "degree", "tau"),
    [
        ([2, 0, 2, 2, 1, 3], [3, 3, 2, 0, 1, 3], 1, Fraction(1, 2)),
        ([1, 1, 0, 0, 0], [1, 3, 3, 1, 0], 1, Fraction(1, 10)),
        ([0, 0, 3, 0, 2, 2, 3], [0, 3, 0, 2, 3, 2, 0], 2, Fraction(1, 2)),
    ],
)
def test_uniqueness_among_many_equal_rows_of_a_design(repeat, x, y, degree, tau):
    design = np.vander(repeat(x, 1500), degree + 1) * 1.0
    solved = solve.solve_linear(design, repeat(y, 1500) * 1.0, None, Quantile.of(float(tau)))
    assert solved.unique == (len(optimal_vertices(x, y, degree, 1, tau)) == 1)


EVEN_PAIRS = np.repeat(range(4), 2), [1, 4, 2, 3, 5, 8, 9, 7]
PAIRS = [0, 0, 1, 1, 3, 3, 7, 7], [1.3, 4.1, 2.2, 3.5, 5.4, 8.9, 9.2, 7.6]
ONE_WIDE_PAIR = [0, 1, 3, 3, 4, 7], [1.3, 2.2, 1.5, 9.4, 6.1, 7.6]


@pytest.mark.parametrize(
    ("rows", "norm", "degree", "released"),
    [
        (EVEN_PAIRS, 1, 0, [4, 4, 4, 4]),
        (EVEN_PAIRS, 1, 2, [1, 3, 5, 7]),
        (EVEN_PAIRS, 1, 3, [4, 3, 5, 7]),
        (PAIRS, 1, 0, [4.1, 4.1, 4.1, 4.1]),
        (PAIRS, 1, 2, [2.35, 3.5, 4.516667, 5.4]),
        (ONE_WIDE_PAIR, 1, 0, [2.2, 2.2, 2.2, 2.2]),
        (ONE_WIDE_PAIR, math.inf, 1, [0.875, 2.4, 3.925, 5.45]),
    ],
)
def test_of_several_best_curves_a_saved_study_keeps_its_own(rows, norm, degree, released):
    result = fit(*rows, f"poly{degree}", norm=norm)
    assert not is_unique(result)
    assert result.predict(np.arange(4)) == pytest.approx(released)


def test_where_rounding_chooses_among_best_curves_it_is_a_released_one():
    result = fit(*EVEN_PAIRS, "poly3", norm=math.inf)
    assert not is_unique(result)
    with_avx2, with_avx512 = pytest.approx([2.5, 3.5, 6.5, 7.5]), pytest.approx([2.5, 1.5, 6.5, 7.5])
    assert result.predict(np.arange(4)).tolist() in (with_avx2, with_avx512)


@pytest.mark.parametrize("aim", AIMS)
def test_the_fallback_is_right_too(aim, monkeypatch):
    monkeypatch.setattr(solve, "least_absolute", lambda *_: None)
    monkeypatch.setattr(solve, "least_maximum", lambda *_: None)
    for seed in range(15):
        check_against_enumeration(seed, aim)


def test_an_answer_that_cannot_be_certified_is_refused(monkeypatch):
    monkeypatch.setattr(solve, "least_absolute", lambda *_: None)
    monkeypatch.setattr(solve, "solve_programme", lambda *_: None)
    with pytest.raises(InputError, match="could be proved best"):
        fit([1, 2, 3], [1, 3, 2], norm=1)


@pytest.mark.parametrize("norm", [1, math.inf])
@pytest.mark.parametrize("degree", [1, 8, 20])
def test_continuous_data_have_one_optimum(norm, degree):
    for seed in range(5):
        result = fit(*table("skewed", "normal", 200, seed), f"poly{degree}", norm=norm)
        assert is_unique(result)


@pytest.mark.parametrize("size", [25, 5000])
def test_the_size_of_an_outlier_does_not_move_a_norm_1_fit(size):
    x, y = table("uniform", "normal", size)
    fits = [fit(x, np.where(np.arange(size) == 3, far, y), "poly2", norm=1) for far in (1e3, 1e20, 1e100)]
    assert fits[1].params == pytest.approx(fits[0].params, rel=1e-11)
    assert fits[2].params == pytest.approx(fits[0].params, rel=1e-11)


@pytest.mark.parametrize("norm", [1, 1.5, 4, math.inf])
def test_a_design_with_nearly_parallel_columns_matches_the_polynomial(norm):
    x, y = table("grid", "normal", 60)
    design = np.vander(x + 1990, 3)
    solved = solve.solve_linear(design, y, None, Norm.of(norm))
    assert design @ solved.coefficients == pytest.approx(fit(x, y, "poly2", norm=norm).predict(x), abs=1e-6)


@settings(max_examples=250)
@given(problems(sizes=[3, 10, 100, 1500]), st.sampled_from([1.001, 1.1, 1.5, 2.001, 3, 4, 8, 50, 1e4]))
def test_bfgs_cannot_improve_a_p_norm_fit(problem, p):
    x, y, sigma, degree = problem
    basis, residuals, rounding = weighted(fit(x, y, f"poly{degree}", sigma=sigma, norm=p))
    scale = np.abs(residuals).max() or 1

    def norm(step):
        r = residuals / scale - basis @ step
        largest = np.abs(r).max() or 1
        size = largest * np.linalg.norm(r / largest, p)
        return size, -(np.sign(r) * (np.abs(r) / (size or 1)) ** (p - 1)) @ basis

    start = np.zeros(degree + 1)
    with np.errstate(all="ignore"):
        best = minimize(norm, start, jac=True, options={"gtol": 1e-13, "maxiter": 10}).fun
    assert norm(start)[0] <= best * (1 + 1e-9) + rounding.sum() / scale


@pytest.mark.parametrize("p", [1.2, 1.5, 3, 10])
def test_p_norm_parameters_match_mpmath(p):
    x, y = table("uniform", "normal", 12)
    result = fit(x, y, norm=p)

    def gradient(a, b):
        pulls = [mpmath.sign(v - a - b * u) * abs(v - a - b * u) ** (p - 1) for u, v in zip(x, y, strict=True)]
        return sum(pulls), mpmath.fdot(pulls, x)

    with mpmath.workdps(40):
        exact = mpmath.findroot(gradient, tuple(result.params.values()))
    assert list(result.params.values()) == pytest.approx([float(value) for value in exact], rel=1e-8)


@pytest.mark.parametrize("seed", range(8))
def test_the_gradient_vanishes_where_the_curve_all_but_meets_lone_rows(seed):
    basis, residuals, _ = weighted(fit(*table("skewed", "normal", 100, seed), "poly10", norm=1.5))
    pulls = np.copysign(np.abs(residuals) ** 0.5, residuals)
    assert np.linalg.norm(pulls @ basis) / 100**0.5 <= 1e-6 * np.linalg.norm(pulls)


@pytest.mark.parametrize("size", [30, 3000])
@pytest.mark.parametrize("p", [1.05, 1.25])
def test_an_enormous_outlier_does_not_hide_the_other_points(size, p):
    x, y = table("uniform", "enormous outlier", size)
    centre = brentq(lambda c: (np.sign(y - c) * np.abs(y - c) ** (p - 1)).sum(), -10, 1e13, xtol=1e-12)
    assert fit(x, y, "poly0", norm=p).params["c0"] == pytest.approx(centre, rel=1e-6)


@pytest.mark.parametrize(("near", "end"), [(1 + 1e-6, 1), (1 + 1e-12, 1), (1e7, math.inf), (1e300, math.inf)])
def test_extreme_p_meets_the_ends(near, end):
    x, y = table("uniform", "normal", 41)
    assert fit(x, y, "poly2", norm=near).params == pytest.approx(fit(x, y, "poly2", norm=end).params, rel=1e-4)


def test_merged_repeats_keep_the_norm_of_any_curve():
    x, y = table("repeated", "rounded", 30_000)
    weights = 1 + (np.arange(len(x)) % 7 == 0) * 1.0
    rows, merged = merge_repeats(x, y, weights, 1.5)
    errors = y - np.sin(x)
    assert len(rows) < len(x)
    assert np.linalg.norm(errors[rows] * merged, 1.5) == pytest.approx(np.linalg.norm(errors * weights, 1.5))
    assert merge_repeats(*table("uniform", "normal", 30_000), None, 1) is None


@given(st.integers(0, 2**32 - 1), st.sampled_from([1.05, 1.5, 1.9]), st.integers(3, 10))
def test_a_trend_far_larger_than_the_scatter_changes_no_residual(seed, p, power):
    rng = np.random.default_rng(seed)
    x, scatter = rng.integers(0, 5000, 40) / 1024, rng.integers(-999, 999, 40) / 1024
    steep = fit(x, 10.0**power * x + scatter, "poly2", norm=p)
    assert steep.metrics["ep"] == pytest.approx(fit(x, scatter, "poly2", norm=p).metrics["ep"], rel=1e-4)
