"""The covariance of a fit whose errors are correlated with their neighbours.

The errors are taken for an autoregression. With Σ its covariance matrix and Q an orthonormal design,
the coefficients have the covariance QᵀΣQ.

A fit absorbs the slowest part of the noise, so residuals are less correlated than errors are. The autocovariances
are therefore raised until the residuals that they would leave, on this design, look like those that were found.

scipy.signal has the recursion and the convolution that this needs, but importing it takes longer than a whole command.
"""

import math
from typing import NamedTuple

import numpy as np

from leastwise.fitting.sample import Array

HIGHEST_ORDER = 60
MOST_CORRECTIONS = 20
LEAST_DOF = 2.0
BLOCK = 1024
"""So many autocovariances are worked out at a time."""
DIED_AWAY = 1e-30
"""Once they have fallen to this share of the variance, the rest are taken for 0."""


class Autoregression(NamedTuple):
    coefficients: Array
    """Each error is expected to be the sum of these times the errors before it, nearest first."""
    autocovariances: Array
    """The autocovariances from lag 0 to the order."""

    @property
    def correlation(self) -> float:
        """The correlation of neighbours."""
        return float(self.autocovariances[1] / self.autocovariances[0])

    def extended(self, n: int) -> Array:
        """Return the autocovariances from lag 0 to lag n - 1."""
        from scipy.linalg.lapack import dtbtrs

        coefficients, known = self
        order, lags = len(coefficients), np.append(known, np.zeros(n - len(known)))
        # The recursion is a banded triangular system, whose first rows hold what the lags before a block add to it.
        band, carried = np.tile(np.append(1, -coefficients), (BLOCK, 1)).T, np.zeros(BLOCK)
        for start in range(len(known), n, BLOCK):
            if np.abs(before := lags[start - order : start]).max() < DIED_AWAY * known[0]:
                break
            carried[:order] = np.convolve(before, coefficients)[order - 1 :]
            lags[start : start + BLOCK] = dtbtrs(band, carried, uplo="L")[0][: n - start]
        return lags

    def times(self, matrix: Array) -> Array:
        """Return Σ @ matrix."""
        from scipy.fft import irfft, next_fast_len, rfft

        lags = self.extended(n := len(matrix))
        lags = lags[: np.flatnonzero(np.abs(lags) > 1e-12 * lags[0])[-1] + 1]
        size = next_fast_len(n + len(lags), real=True)
        # This is the transform of the lags together with their mirror image.
        spectrum = 2 * rfft(lags, size).real - lags[0]
        return np.column_stack([irfft(rfft(column, size) * spectrum, size)[:n] for column in matrix.T])

    def dof(self, n: int) -> float:
        """Return the degrees of freedom of the estimated variance of a mean of n errors, taken as a χ²."""
        from scipy.linalg import solve_toeplitz

        coefficients, known = self
        innovation = known[0] - coefficients @ known[1:]
        # This is n times the variance of the coefficients' sum.
        variance = innovation * solve_toeplitz(known[:-1], np.ones(len(coefficients))).sum()
        return max(float(n / (1 + 2 * abs(variance) / (1 - coefficients.sum()) ** 2)), LEAST_DOF)

    def variance_dof(self, n: int) -> float:
        """Return the degrees of freedom of the estimated variance of one error."""
        correlations = self.extended(n) / self.autocovariances[0]
        return max(float(n / (2 * correlations @ correlations - 1)), LEAST_DOF)


def fit_autoregression(basis: Array, residuals: Array) -> Autoregression:
    """Return the process that would leave these ordered residuals after a fit of the orthonormal `basis`."""
    n = len(residuals)
    highest = min(max(int(math.sqrt(n - basis.shape[1]) / 2), 1), HIGHEST_ORDER)
    products = _lagged(residuals, residuals, highest)
    order = _order(products / n, n)
    products, pairs = products[: order + 1], n - np.arange(order + 1)
    process, last = _levinson(products / n, n)[0], 0.0
    for _ in range(MOST_CORRECTIONS):
        # The residuals have the covariance Σ - Q Bᵀ - B Qᵀ, with B = ΣQ - Q QᵀΣQ / 2.
        spread = process.times(basis)
        spread -= basis @ (basis.T @ spread) / 2
        absorbed = _lagged(basis, spread, order) + _lagged(spread, basis, order)
        process = _levinson((products + absorbed) / pairs, n)[0]
        if abs(absorbed[0] - last) < 2e-3 * absorbed[0] or absorbed[0] < 1e-3 * products[0]:
            break
        last = absorbed[0]
    return process


def _order(autocovariances: Array, n: int) -> int:
    """Return the order that AIC prefers if the errors wander further by it, or else the lower one that BIC prefers."""
    innovations = _levinson(autocovariances, n)[1]

    def long_run_variance(order: int) -> float:
        coefficients = _levinson(autocovariances[: order + 1], n)[0].coefficients
        return float(innovations[order - 1] / (1 - coefficients.sum()) ** 2)

    scores = (n * np.log(innovations) + penalty * np.arange(len(innovations)) for penalty in (math.log(n), 2))
    return max((1 + int(score.argmin()) for score in scores), key=long_run_variance)


def _lagged(first: Array, second: Array, highest: int) -> Array:
    """Return Σ first[t] · second[t + lag] for each lag from 0 to `highest`."""
    return np.array([np.vdot(first[: len(first) - lag], second[lag:]) for lag in range(highest + 1)])


def _levinson(autocovariances: Array, n: int) -> tuple[Autoregression, Array]:
    """Solve the Yule–Walker equations, and give the variance that each order from 1 leaves unexplained.

    A partial correlation is kept 1/n from ±1, as n rows cannot tell a longer memory from that one. Once so
    little is left to explain, the later ones would be rounding error, and are 0.
    """
    known, coefficients, innovations = autocovariances.copy(), np.zeros(0), [autocovariances[0]]
    for lag in range(1, len(known)):
        expected = coefficients @ known[lag - 1 : 0 : -1]
        partial = np.clip((known[lag] - expected) / innovations[-1], 1 / n - 1, 1 - 1 / n)
        partial *= innovations[-1] > 2.5 / n * known[0] or lag == 1
        known[lag] = expected + partial * innovations[-1]
        coefficients = np.append(coefficients - partial * coefficients[::-1], partial)
        innovations.append(innovations[-1] * (1 - partial * partial))
    return Autoregression(coefficients, known), np.array(innovations[1:])
