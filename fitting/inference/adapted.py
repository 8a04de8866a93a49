"""Covariances for errors that are not independent and equal, and the tests that say when one is needed.

The fit stays as it is. With Q the orthonormal design of its tangent model and Σ the covariance of the errors, its
coefficients have the covariance QᵀΣQ, where Σ is

- serial: that of an autoregression;
- heteroscedastic: diagonal, with each row's squared leave-one-out residual (MacKinnon and White's HC3);
- both: that of an autoregression, times a scatter that changes smoothly.

Runs among unrelated rows are misfit. HC3 holds there too, for the curve of this model that suits such rows best.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.fitting.covariance import triangle
from leastwise.fitting.inference.patterns import (
    FITTED,
    durbin_watson,
    glejser,
    in_runs,
    is_series,
    is_sorted,
    order_of,
    ranks_of,
)
from leastwise.fitting.inference.scatter import Scatter, Trend, between_series, fit_trend
from leastwise.fitting.inference.serial import fit_autoregression
from leastwise.fitting.inference.spread import Carriers, Spread, critical, full_leverages
from leastwise.fitting.means import p_mean
from leastwise.fitting.result import Result
from leastwise.fitting.sample import SERIES, Array
from leastwise.fitting.tangent import Tangent
from leastwise.lazy import lazy

LEAST_DOF = 6
LEAST_INFLATION = 1.04
"""Below this ratio of standard errors, a plain 95% interval still holds 94%."""
LEAST_CORRELATION = 0.02
LONG_RUNS = 0.85
"""From this correlation on, a stretch that strays cannot be told from a stretch that scatters."""
ROW_ORDER_ALPHA = 0.001
ALONE = 0.99
"""From this leverage on, a row's residual says nothing of its error."""
MISFIT = "the curve misses the points in some stretches of x"


class Symptoms(NamedTuple):
    """What a covariance has to allow for."""

    order: NDArray[np.intp] | None = None
    """The order of the rows in which neighbours are correlated, if they are."""
    trend: Trend | None = None
    misfit: bool = False
    """Whether unrelated rows make runs, and show no fan. The `trend` is then that of the misfit."""


@dataclass(frozen=True, eq=False)
class _Regression:
    """The tangent model of some of a fit's rows. In norms other than 2, its errors are the slopes of the loss."""

    tangent: Tangent
    whitening: Array
    errors: Array
    unit: float
    """The errors have been divided by this."""

    @lazy
    def basis(self) -> Array:
        return self.tangent.design @ self.whitening

    @lazy
    def fitted(self) -> Array:
        return self.tangent.curve.evaluate(self.tangent.predictors)

    @lazy
    def leverage(self) -> Array:
        return full_leverages(self.basis, self.tangent.sample)

    @lazy
    def explicit(self) -> "_Regression":
        """The rows of a joint fit whose parameters are all in the basis, as a measure of their runs needs."""
        sample = self.tangent.sample
        if sample.absorbed is None or not sample.absorbed.any():
            return self
        chosen = sample.absorbed == 0
        tangent = replace(self.tangent, sample=sample.take(chosen))
        if chosen.sum() < self.whitening.shape[1] + LEAST_DOF or tangent.whitening is None:
            return self
        return _Regression(tangent, tangent.whitening, self.errors[chosen], self.unit)

    def scales(self, trend: Trend | None) -> Array:
        return np.ones(len(self.errors)) if trend is None else trend.at(self.tangent.predictors, self.fitted)

    def evened(self, trend: Trend | None) -> tuple[Array, Array]:
        """Return the orthonormal design and the residuals, once each row is divided by its scatter."""
        basis, errors = self.basis, self.errors
        if trend is not None:
            scales = self.scales(trend)
            basis, errors = np.linalg.qr(basis / scales[:, None])[0], errors / scales
        return basis, errors - basis @ (errors @ basis)


def adapt(result: Result, plain: Spread, method: str) -> Spread | str:
    """Return the spread that `method` asks for, or the reason why there is none.

    `auto` returns `plain` itself, unless the residuals show runs or a fan that make it too narrow.
    """
    if result.dof < LEAST_DOF:
        needed = math.ceil(result.n - result.dof + LEAST_DOF)
        return plain if method == "auto" else f"{method.title()} intervals need {needed} rows here; add rows."
    order = order_of(result.sample.x)
    if SERIES in result.sample.predictors:
        order = order[np.argsort(result.sample.predictors[SERIES][order], kind="stable")]
    if (tested := _regression(result, in_runs(order))) is None:
        return plain if method == "auto" else f"The points lie on the curve, so there is no {method} noise to measure."
    if method == "auto":
        symptoms = _diagnose(result, tested, order)
    elif method == "serial":
        found = _diagnose(result, tested, order).order
        symptoms = Symptoms(order=order if found is None else found)
    else:
        symptoms = Symptoms(trend=_fan(tested, 0.0, math.inf))
    if symptoms.order is None and symptoms.trend is None:
        return plain
    rows = _regression(result, slice(None) if symptoms.order is None else symptoms.order) or tested
    if symptoms.trend and symptoms.trend.along == SERIES:
        symptoms = symptoms._replace(trend=_between(rows, rows.errors)[0])
    if symptoms.order is not None:
        adapted = _serial(rows, plain, symptoms.trend, "" if symptoms.order is order else " in the order of the rows")
    else:
        assert symptoms.trend is not None
        adapted = _heteroscedastic(rows, symptoms.trend, MISFIT if symptoms.misfit else _describe(rows, symptoms.trend))
    # The largest singular value of the adapted factor, in coordinates in which the plain one is the identity.
    to_basis = rows.basis.T @ rows.tangent.design
    ratios = np.linalg.lstsq(to_basis @ plain.factor, to_basis @ adapted.factor)[0]
    inflation = float(np.linalg.norm(ratios, 2))
    if method == "auto" and inflation < LEAST_INFLATION:
        return plain
    return replace(adapted, plain=plain, inflation=inflation)


def _regression(result: Result, rows: NDArray[np.intp] | slice) -> _Regression | None:
    """Return the tangent model of these rows, or None if its errors are only those of arithmetic."""
    tangent = result.tangent(sample=result.sample.take(rows))
    unit = p_mean(tangent.errors, 2)
    if (whitening := tangent.whitening) is None or not whitening.size or not 10 * tangent.rounding < unit < math.inf:
        return None
    errors = tangent.errors / unit
    return _Regression(tangent, whitening, result.loss.slope(errors / result.loss.scale(errors)), unit)


def _alpha(dof: float) -> float:
    """Return the level of the tests. It is low on few rows, where a false alarm would widen an interval a lot."""
    return min(max(dof * dof / 50_000, 0.006), 0.04)


def _diagnose(result: Result, tested: _Regression, order: NDArray[np.intp]) -> Symptoms:
    """Return the runs and the fan that the residuals show. `tested` holds runs of the rows, sorted by `order`."""
    alpha, trend = _alpha(result.dof), None
    correlation = _runs(tested, None, alpha)
    # A resampled fit allows for a fan already.
    if result.loss.quadratic and correlation < LONG_RUNS and (trend := _fan(tested, correlation, alpha)):
        correlation = _runs(tested, trend, alpha)
    if correlation and is_series(result):
        return Symptoms(order, trend)
    # Rows in no order of x or y may be in order of time.
    if not (is_sorted(result.sample.x) or is_sorted(result.sample.y)):
        order = np.arange(result.n)
        if (rows := _regression(result, in_runs(order))) and _runs(rows, trend, ROW_ORDER_ALPHA):
            return Symptoms(order, trend)
    if correlation and trend is None and result.loss.quadratic:
        return Symptoms(trend=_fan(tested, 0.0, math.inf), misfit=True)
    return Symptoms(trend=trend)


def _runs(rows: _Regression, trend: Trend | None, alpha: float) -> float:
    """Return the correlation of neighbours, or 0 if it may be chance."""
    correlation, chance = durbin_watson(*rows.explicit.evened(trend))
    return correlation if chance < alpha and correlation > LEAST_CORRELATION else 0.0


def _fan(rows: _Regression, correlation: float, alpha: float) -> Trend | None:
    """Return how the scatter changes, unless that may be chance. It tests what each neighbour leaves unexplained."""
    basis, residuals = rows.evened(None)
    places, steps = dict(rows.tangent.predictors), np.diff(rows.fitted)
    is_joint = places.pop(SERIES, None) is not None
    if len(places) > 1 or steps.min() < 0 < steps.max():
        places[FITTED] = rows.fitted
    fresh = np.append(residuals[0] * math.sqrt(1 - correlation**2), residuals[1:] - correlation * residuals[:-1])
    test = glejser(
        basis, fresh, {name: ranks_of(column) for name, column in places.items()}, rows.tangent.sample.absorbed
    )
    if is_joint and (unequal := _between(rows, fresh))[1] < min(alpha, test.chance + 1e-6):
        return unequal[0]
    if test.chance >= alpha:
        return None
    sizes = np.abs(residuals) / np.sqrt(np.maximum(1 - rows.leverage, 1 - ALONE))
    return fit_trend(test.along, places[test.along], sizes)


def _between(rows: _Regression, residuals: Array) -> tuple[Trend, float]:
    return between_series(rows.tangent.predictors[SERIES], residuals, np.maximum(1 - rows.leverage, 0))


def _describe(rows: _Regression, trend: Trend) -> str:
    if trend.along == SERIES:
        return "the series scatter unequally"
    along = trend.along if trend.along == FITTED or len(rows.tangent.predictors) > 1 else "x"
    return f"the scatter {'grows' if trend.factors[-1] > trend.factors[0] else 'shrinks'} with {along}"


def _trend_dof(n: int, trend: Trend | None) -> float:
    """Return the degrees of freedom of the scatter at one place, which only a share of the rows tell."""
    return math.inf if trend is None else max(n / (trend.degree + 1), 2)


def _heteroscedastic(rows: _Regression, trend: Trend, finding: str) -> Spread:
    basis, scales, (n, size) = rows.basis, rows.scales(trend), rows.basis.shape
    size += rows.tangent.sample.absorbed_parameters
    scatter = p_mean(rows.evened(trend)[1], 2) * math.sqrt(n / (n - size))
    left_out = np.where(rows.leverage < ALONE, rows.errors / (1 - rows.leverage), scatter * scales)
    weighted, upper = np.linalg.qr(basis * scales[:, None])
    return Spread(
        "heteroscedastic",
        rows.unit * rows.whitening @ triangle(basis * left_out[:, None]).T,
        n - size,
        Scatter(rows.unit * scatter, _trend_dof(n, trend), trend),
        carriers=Carriers.of(rows.whitening @ upper.T, weighted),
        finding=finding,
    )


def _serial(rows: _Regression, plain: Spread, trend: Trend | None, ordering: str) -> Spread:
    process, n = fit_autoregression(*rows.explicit.evened(trend)), len(rows.errors)
    weighted = rows.basis * rows.scales(trend)[:, None]
    values, vectors = np.linalg.eigh(weighted.T @ process.times(weighted))
    root = (vectors * np.sqrt(values.clip(0))) @ vectors.T
    deviation, dof = math.sqrt(process.autocovariances[0]), process.dof(n)
    finding = f"neighbouring errors{ordering} are correlated by about {min(process.correlation, 0.99):.2f}"
    if plain.scatter is None:
        # A resampled spread is stretched, in each direction, as the correlation stretches that of a sum of slopes.
        stretch = rows.whitening @ (root / deviation) @ (rows.basis.T @ rows.tangent.design)
        dof = min(dof, plain.dof)
        draws = None if plain.draws is None else stretch @ plain.draws * critical(0.95, dof) / critical(0.95, plain.dof)
        return replace(
            plain,
            method=f"{plain.method}, serial",
            finding=finding,
            factor=stretch @ plain.factor,
            dof=dof,
            draws=draws,
        )
    return Spread(
        "serial" if trend is None else "serial, heteroscedastic",
        rows.unit * rows.whitening @ root,
        dof,
        Scatter(rows.unit * deviation, min(process.variance_dof(n), _trend_dof(n, trend)), trend),
        finding=finding if trend is None else f"{finding}, and {_describe(rows, trend)}",
    )
