import math

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, stats

from leastwise.errors import InputError
from leastwise.fitting.fit import fit
from leastwise.fitting.inference.criteria import aicc, bic

X = np.linspace(1, 9, 17)
Y = 2 + 0.7 * X + np.random.default_rng(0).normal(0, 0.4, 17)
SIGMA = 0.2 + X / 20


@pytest.mark.parametrize("sigma", [None, SIGMA])
def test_least_squares_agrees_with_statsmodels(sigma):
    peer = sm.WLS(Y, sm.add_constant(X), 1 if sigma is None else sigma**-2).fit()
    result = fit(X, Y, sigma=sigma, absolute_sigma=False)
    assert bic(result) == pytest.approx(peer.info_criteria("bic", dk_params=1))
    assert aicc(result) == pytest.approx(peer.info_criteria("aic", dk_params=1) + 2 * 3 * 4 / (17 - 4))


@pytest.mark.parametrize(
    ("options", "density"),
    [
        ({"norm": 1}, stats.laplace.logpdf),
        ({"norm": 1.5}, stats.gennorm(1.5).logpdf),
        ({"norm": 4}, stats.gennorm(4).logpdf),
        ({"quantile": 0.8}, stats.laplace_asymmetric(math.sqrt(0.8 / 0.2)).logpdf),
    ],
)
def test_each_norm_has_its_own_likelihood(options, density):
    result = fit(X, Y, **options)
    best = optimize.minimize_scalar(
        lambda scale: -2 * (density(result.residuals / scale) - np.log(scale)).sum(), bounds=(0.01, 5)
    )
    assert bic(result) == pytest.approx(best.fun + 3 * math.log(17), abs=1e-5)


def test_norm_infinity_has_the_uniform_likelihood():
    result = fit(X, Y, norm=math.inf)
    assert bic(result) == pytest.approx(2 * 17 * math.log(2 * result.metrics["einf"]) + 3 * math.log(17))


def test_known_sigma_is_no_parameter():
    result = fit(X, Y, sigma=SIGMA)
    assert aicc(result) == pytest.approx(-2 * stats.norm.logpdf(result.residuals, 0, SIGMA).sum() + 4)


@pytest.mark.parametrize("norm", [1, 2, math.inf])
@pytest.mark.parametrize(("y", "degree"), [(0 * X, 0), (0 * X + 3.3, 0), (1e9 + X / 3, 1), (X**2 / 7e12, 2)])
def test_the_simplest_exact_model_wins(y, degree, norm):
    for criterion in (aicc, bic):
        assert np.argmin([criterion(fit(X, y, f"poly{d}", norm=norm)) for d in range(7)]) == degree


def test_too_few_rows_give_none():
    assert aicc(fit(X[:4], Y[:4])) is None
    assert bic(fit(X[:2], Y[:2])) is None


def test_only_a_result_is_taken():
    with pytest.raises(InputError, match="not list"):
        aicc([1, 2])
