import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from leastwise import fit
from leastwise.fitting.inference.parsimony import CURVE_OVER_LINE, LINE_OVER_CONSTANT, Standing, rank, why_first

X = np.linspace(1, 10, 40)


def noise(seed, rows=40):
    return np.random.default_rng(seed).normal(size=rows)


def leader(y, *models, x=X, **options):
    return rank(Standing.of(fit(x, y, model, **options)) for model in models)[0].model


@settings(max_examples=40)
@given(seed=st.integers(0, 999), slope=st.floats(0, 0.3), unit=st.sampled_from([1e-9, 1, 1e9]))
def test_a_line_leads_just_when_the_t_test_finds_a_slope(seed, slope, unit):
    y = unit * (slope * X + noise(seed))
    assert (leader(y, "poly0", "poly1") == "poly1") == (stats.linregress(X, y).pvalue < LINE_OVER_CONSTANT)


@settings(max_examples=40)
@given(seed=st.integers(0, 999), bend=st.floats(0, 0.15))
def test_a_parabola_leads_just_when_the_t_test_finds_a_bend(seed, bend):
    y = 5 * X + bend * X**2 + noise(seed)
    found, covariance = np.polyfit(X, y, 2, cov=True)
    chance = 2 * stats.t.sf(abs(found[0]) / covariance[0, 0] ** 0.5, len(X) - 3)
    assert leader(y, "poly0", "poly1", "poly2") == ("poly2" if chance < CURVE_OVER_LINE else "poly1")


def test_a_curve_with_no_overall_slope_leads_though_a_line_would_not():
    y = 0.3 * (X - 5.5) ** 2 + noise(0)
    assert (leader(y, "poly0", "poly1"), leader(y, "poly0", "poly1", "poly2")) == ("poly0", "poly2")


def test_a_saturation_curve_leads_a_line_only_if_it_bends():
    models = "poly0", "poly1", "michaelis-menten"
    assert leader(2000 * X / (1000 + X) + noise(1) / 5, *models) == "poly1"
    assert leader(100 * X / (50 + X) + noise(1) / 5, *models) == "michaelis-menten"


@pytest.mark.parametrize("options", [{"norm": 1}, {"quantile": 0.9}, {"norm": 6}, {"norm": math.inf}, {"sigma": 0.2}])
def test_other_norms_and_error_bars_that_are_too_small_find_no_slope_in_noise(options):
    x = np.arange(100)
    assert [leader(noise(seed, 100), "poly0", "poly1", x=x, **options) for seed in range(100)].count("poly1") <= 4
    assert leader(noise(0, 100) + x / 25, "poly0", "poly1", x=x, **options) == "poly1"


@pytest.mark.parametrize("cycles", [3, 30])
def test_a_wave_counts_once_for_each_cycle(cycles):
    x = np.linspace(1e6, 1e6 + 50, 200)
    wave = Standing.of(fit(x, np.sin(2 * math.pi * cycles * x / 50) + noise(2, 200) / 10, "sine"))
    assert wave.tries == pytest.approx(cycles, rel=0.15)


def test_a_gain_that_convinces_for_a_slow_wave_does_not_for_one_of_many_fast_ones():
    constant = Standing(model="poly0", parameters=1, dof=199, aicc=600, log_misfit=0, tries=1)
    slow = Standing(model="sine", parameters=4, dof=196, aicc=584, log_misfit=-0.11, tries=3)
    assert rank([constant, slow])[0] == slow
    assert rank([constant, replace(slow, tries=300)])[0] == constant


def test_fits_with_too_few_rows_come_last_and_get_no_reason():
    order = rank(Standing.of(fit(X[:5], noise(3, 5), f"poly{degree}")) for degree in (4, 3, 0))
    assert [each.model for each in order] == ["poly0", "poly3", "poly4"]
    assert why_first(order, str.upper) == "Of the models that apply, POLY0 has the lowest AICc."
    assert why_first(order[1:]) == ""
