import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from benchmarks.coverage_checks import Setting, alarms
from leastwise.errors import InputError
from leastwise.fitting.fit import fit
from leastwise.fitting.inference.checks import check
from leastwise.fitting.inference.uncertainty import uncertainty

X = np.linspace(1, 10, 120)
NOISE = np.random.default_rng(5).normal(size=120)


def kinds(*args, **options):
    return [remark.kind for remark in check(fit(*args, **options)).remarks]


@pytest.mark.parametrize("norm", [1, 2, math.inf])
@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (X + NOISE, []),
        (X**2 / 4 + NOISE, ["curvature"]),
        (np.exp(X / 2), ["curvature"]),
        (np.maximum(20 * (X - 8), 0) + NOISE, ["curvature"]),
        (X + X * NOISE, ["fanning"]),
        (X + lfilter([1], [1, -0.7], NOISE), ["serial"]),
        (X + 2 * np.sin(8 * X) + NOISE, ["serial"]),
        (3 + X / 7, []),
    ],
)
def test_each_pattern_is_named_and_is_no_outlier(y, expected, norm):
    shuffled = np.random.default_rng(0).permutation(120)
    for order in (slice(None), shuffled):
        found = check(fit(X[order], y[order], norm=norm))
        assert ([remark.kind for remark in found.remarks], found.outliers) == (expected, ())


@pytest.mark.parametrize("x", [X, np.round(X)])
def test_sorting_a_file_makes_no_runs(x):
    y = x + NOISE
    for order in (np.argsort(y), np.lexsort((y, x))):
        assert kinds(x[order], y[order]) == []


def test_weights_logarithms_and_quantiles_answer_a_fan():
    assert kinds(X, X + X * NOISE, sigma=X) == []
    assert kinds(X, np.exp(X + NOISE / 5), "exponential", linearize=True) == []
    assert kinds(X, X + X * NOISE, quantile=0.8) == []


@pytest.mark.parametrize(("sigma", "words"), [(0.3, "scatter 3"), (3, "only 0.3")])
def test_error_bars_that_do_not_match(sigma, words):
    (remark,) = check(fit(X, X + NOISE, sigma=sigma)).remarks
    assert remark.kind == "error_bars"
    assert words in remark.text
    assert kinds(X, X + NOISE, sigma=sigma, absolute_sigma=False) == []


@pytest.mark.parametrize(("norm", "steers"), [(1, False), (2, True), (math.inf, True)])
def test_the_brunton_kutz_outlier(norm, steers):
    y = [0.2, 0.5, 0.3, 3.5, 1.0, 1.5, 1.8, 2.0, 2.3, 2.2]
    found = check(fit(range(11), [math.nan, *y], norm=norm))
    assert found.outliers == (5,)
    assert [(remark.kind, remark.rows) for remark in found.remarks] == [("influence", (5,))] * steers


def test_a_cluster_cannot_mask_itself():
    x, y = np.r_[X[::4], 30 + NOISE[:6] / 5], np.r_[(X + NOISE / 2)[::4], NOISE[6:12] / 5]
    assert check(fit(x, y)).outliers == tuple(range(31, 37))


def test_outliers_of_a_formula():
    y = 50 * np.exp(-X / 2) + NOISE / 2
    y[[3, 4, 5, 90]] += 40
    found = check(fit(X, y, "a*exp(-x/b)"))
    assert (found.outliers, [remark.kind for remark in found.remarks]) == ((4, 5, 6, 91), ["influence"])


def test_a_model_that_is_off_at_sparse_early_points_gets_the_blame():
    x = np.r_[0, 10, 20, 30, 40, np.arange(50, 124)]
    found = check(fit(x, np.tanh((x - 75) / 40)))
    assert ([remark.kind for remark in found.remarks], found.outliers) == (["curvature"], ())


def test_outliers_among_many_rows_outlast_a_pattern():
    random = np.random.default_rng(2)
    x = random.uniform(1, 10, 60_000)
    y = x * random.normal(size=len(x))
    y[[10, 20_000, 55_555]] = 300
    found = check(fit(x, y))
    assert ([remark.kind for remark in found.remarks], found.outliers) == (["fanning"], (11, 20_001, 55_556))


def test_one_slip_in_exact_data():
    assert check(fit(X, np.where(np.arange(120) == 7, 0, 2 * X))).outliers == (8,)


@pytest.mark.parametrize("share", [0.03, 0.15, 0.4])
def test_counts_that_are_mostly_zero_have_no_outliers(share):
    y = np.random.default_rng(1).uniform(size=2000) < share
    assert check(fit(np.arange(2000), y.astype(float))).outliers == ()


def test_a_lone_x_steers():
    (remark,) = check(fit(np.r_[np.ones(10), 5], NOISE[:11])).remarks
    assert (remark.kind, remark.rows) == ("influence", (11,))


@pytest.mark.parametrize(
    ("file", "x", "y", "outliers", "remark"),
    [
        ("anscombe", "x1", "y1", (), None),
        ("anscombe", "x2", "y2", (), "curvature"),
        ("anscombe", "x3", "y3", (3,), "influence"),
        ("anscombe", "x4", "y4", (), "influence"),
        ("stars_cyg", "log.Te", "log.light", (11, 20, 30, 34), "influence"),
        ("phones", "year", "calls", tuple(range(15, 22)), "influence"),
        ("engel", "income", "foodexp", (), "fanning"),
    ],
)
def test_classic_data(reference, file, x, y, outliers, remark):
    data = pd.read_csv(reference / "classic" / f"{file}.csv")
    found = check(fit(data[x], data[y]))
    assert found.outliers == outliers
    assert (found.remarks[-1].kind if found.remarks else None) == remark


def test_norm_1_is_advised_only_where_it_resists_the_outliers(reference):
    stars = pd.read_csv(reference / "classic" / "stars_cyg.csv")
    dwarfs = stars[stars["log.Te"] > 3.6]
    advice = check(fit(stars["log.Te"], stars["log.light"])).remarks[-1].text
    assert "norm 1" not in advice
    assert f"c1 from -0.413 to {np.polyfit(dwarfs['log.Te'], dwarfs['log.light'], 1)[0]:.3g}" in advice
    _, effect, other_fits = check(fit(X, X + NOISE + 40 * (abs(X - 6) < 0.2))).remarks[-1].text.split(". ")
    assert effect.startswith("Leaving them out moves")
    assert other_fits == "Least absolute (norm 1) resists them, and a robust fit gives them little weight."


@pytest.mark.parametrize("n", [8, 50])
def test_sound_data_rarely_get_a_remark(n):
    _, remarks, outliers = alarms(Setting("line", n), 300)
    assert remarks < 0.06
    assert outliers < 0.03


def test_a_trivial_effect_on_many_rows_is_no_remark_and_the_plots_stay_small():
    random = np.random.default_rng(6)
    x = random.uniform(-1, 1, 300_000)
    result = fit(x, 0.1 * x**2 + (1 + 0.05 * x) * random.normal(size=len(x)), sigma=0.95)
    found = pickle.loads(pickle.dumps(check(result)))
    assert found.remarks == ()
    assert found.histogram.counts.tolist() == np.histogram(result.residuals / 0.95, found.histogram.edges)[0].tolist()
    assert len(found.qq.observed) <= 300
    assert found.qq.observed[-10:] == pytest.approx(np.sort(result.residuals)[-10:] / 0.95)
    assert found.qq.theoretical[50:-50] == pytest.approx(found.qq.observed[50:-50], abs=0.15)


@settings(max_examples=200)
@given(
    st.lists(st.tuples(st.integers(0, 6), st.sampled_from([0, 0, 1, 2, -3.5, 1e-9, 1e9])), min_size=1, max_size=30),
    st.sampled_from(["poly0", "poly1", "poly3", "a*x"]),
    st.sampled_from([1, 1.5, 2, 4, math.inf]),
)
def test_awkward_rows_raise_nothing(points, model, norm):
    try:
        result = fit(*np.transpose(points), model, norm=norm)
    except InputError:
        return
    found = check(result)
    assert found.histogram.counts.sum() == len(points)
    assert len(found.outliers) <= len(points) / 2
    for estimate in uncertainty(result).params.values():
        assert estimate.stderr is None or estimate.low <= estimate.value <= estimate.high
