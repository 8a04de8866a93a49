import numpy as np
import pytest
from scipy.linalg import toeplitz

from leastwise.fitting.inference.serial import Autoregression


@pytest.mark.parametrize("roots", [(0.3, -0.5), (0.999, 0.6)])
@pytest.mark.parametrize("n", [3, 40, 1500])
def test_the_covariance_of_an_autoregression_is_that_of_its_closed_form(roots, n):
    p, q = roots
    lags = p * (1 - q * q) * p ** np.arange(n) - q * (1 - p * p) * q ** np.arange(n)
    process, matrix = Autoregression(np.array([p + q, -p * q]), lags[:3]), np.random.default_rng(n).normal(size=(n, 2))
    np.testing.assert_allclose(process.extended(n), lags, rtol=1e-9, atol=1e-28)
    np.testing.assert_allclose(process.times(matrix), toeplitz(lags) @ matrix, atol=1e-9)
