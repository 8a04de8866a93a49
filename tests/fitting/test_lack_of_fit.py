"""The lack-of-fit test, against statsmodels' comparison of the model with one mean for each x."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import leastwise as lw


def replicated(seed):
    random = np.random.default_rng(seed)
    x = random.integers(1, 8, 40).astype(float)
    sigma = random.uniform(0.3, 1, 40)
    y = 20 + x + 0.1 * seed * x**2 + random.normal(0, sigma)
    return pd.DataFrame({"x": x, "u": random.integers(0, 2, 40).astype(float), "y": y, "sigma": sigma})


def assert_agrees(found, frame, model, means, weights=1.0):
    smaller, larger = (smf.wls(formula, frame, weights=weights).fit() for formula in (model, means))
    statistic, p_value, dof = larger.compare_f_test(smaller)
    assert (found.statistic, found.p_value) == pytest.approx((statistic, p_value), rel=1e-7)
    assert (found.dof, found.pure_dof) == (dof, larger.df_resid)


@pytest.mark.parametrize("seed", range(3))
def test_plain_weighted_logarithmic_and_multiple_fits(seed):
    t = replicated(seed)
    assert_agrees(lw.fit(t.x, t.y).lack_of_fit, t, "y ~ x", "y ~ C(x)")
    assert_agrees(lw.fit(t.x, t.y, sigma=t.sigma).lack_of_fit, t, "y ~ x", "y ~ C(x)", t.sigma**-2)
    of_log = lw.fit(t.x, t.y, "exponential", linearize=True)
    assert_agrees(of_log.lack_of_fit, t, "np.log(y) ~ x", "np.log(y) ~ C(x)")
    cells = t.assign(cell=2 * t.x + t.u)
    assert_agrees(lw.fit(t[["x", "u"]], t.y).lack_of_fit, cells, "y ~ x + u", "y ~ C(cell)")


def test_a_nonlinear_model_with_a_fixed_parameter():
    t = replicated(2)
    result = lw.fit(t.x, t.y, "power-offset", fixed={"c": 20})
    pure = ((t.y - t.groupby("x").y.transform("mean")) ** 2).sum()
    assert result.lack_of_fit.p_value == pytest.approx(stats.f.sf((result.metrics["rss"] / pure - 1) * 33 / 5, 5, 33))


@pytest.mark.parametrize(
    ("x", "y", "options"),
    [
        ([3, 1, 2, 4], [1, 2, 4, 3], {}),
        ([1, 1, 2, 2], [1, 2, 4, 3], {}),
        ([1, 1, 2, 2, 3, 3], [0.1, 0.1, 0.7, 0.7, 0.3, 0.3], {}),
        ([1, 1, 2, 2, 3, 3], [1, 2, 4, 3, 3, 5], {"norm": 1}),
        ([1, 1, 2, 2, 3, 3], [1, 2, 4, 3, 3, 5], {"sigma": 1, "x_sigma": 0.1}),
    ],
)
def test_there_is_none_where_it_does_not_apply(x, y, options):
    result = lw.fit(x, y, **options)
    assert result.lack_of_fit is None
    assert "lack_of_fit" not in result.to_dict()


def test_printing_gives_the_verdict():
    straight, bent = replicated(0), replicated(2)
    assert "No sign of lack of fit" in str(lw.fit(straight.x, straight.y))
    assert "on 5 and 33 degrees of freedom, p < 0.0001)." in str(lw.fit(bent.x, bent.y))


def test_counts_are_weighted_by_the_curve():
    t = replicated(1)
    t["y"] = np.random.default_rng(1).poisson(t.y)
    result = lw.fit(t.x, t.y, loss="poisson")
    assert_agrees(result.lack_of_fit, t, "y ~ x", "y ~ C(x)", 1 / result.predict(t.x))


def test_counts_that_never_differ_have_no_test():
    x, trials = np.repeat([1.0, 2, 3, 4], 3), np.arange(20, 32)
    assert lw.fit(x, 0 * x, "exponential", loss="poisson").lack_of_fit is None
    assert lw.fit(x, trials, loss="binomial", trials=trials).lack_of_fit is None
