"""The uncertainty of one fit, and the questions that it answers."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import InputError
from leastwise.fitting.columns import read_column
from leastwise.fitting.equation import finite
from leastwise.fitting.extensions import Displayed
from leastwise.fitting.inference.crossings import crossings, edges, slopes, span_of
from leastwise.fitting.inference.estimates import Band, Correlation, Estimate, Prediction
from leastwise.fitting.inference.patterns import FITTED
from leastwise.fitting.inference.propagation import propagate, transform
from leastwise.fitting.inference.region import Region
from leastwise.fitting.inference.scatter import Trend, trend_of_bars
from leastwise.fitting.inference.spread import Spread, critical
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array, Predictors
from leastwise.lazy import lazy

# The formula language and pandas are imported on first use, so that a plain fit does not wait for them.
if TYPE_CHECKING:
    import pandas as pd

    from leastwise.fitting.inference.quantities import Expression, NamedQuantity

NO_ONE_X = "With several predictors no one x belongs to a y; fit against one of them."
UNEQUAL_BARS = "The error bars differ, so a new measurement is taken to be as precise as the points near it."


def slope_of(result: Result, x: Any) -> Array:
    """Return dy/dx on the fitted curve at each x. Among dates it is the change in one time unit."""
    return _by_x(result.curve.evaluate, result, x, share=1e-6)


@np.errstate(all="ignore")
def _by_x(function: Callable[[Predictors], Array], result: Result, x: Any, share: float) -> Array:
    if len(result.sample.predictors) > 1:
        raise InputError("With several predictors a fit has no one slope; fit against one of them.")
    ((name, places),) = result.predictors(x).items()
    return slopes(lambda at: function({name: at}), places, float(np.ptp(result.sample.x)) or 1.0, share)


@dataclass(frozen=True, eq=False, repr=False)
class Uncertainty(Displayed):
    """What `uncertainty` returns. Its methods do little work, as the spread is already known."""

    result: Result
    level: float
    method: str
    """A short label, such as `Student's t` or `bootstrap`; `none` if there is a `reason`."""
    params: dict[str, Estimate]
    """But for the bootstrap's, each `stderr` is the classical one, whatever the method of the interval."""
    correlation: Correlation | None = None
    reason: str | None = None
    """Why there are no intervals, if there are none."""
    band_reason: str | None = None
    """Why there is no band, and no interval for y at an x or x at a y, if there is none."""
    prediction_reason: str | None = None
    """Why there is no prediction interval, if there is none."""
    spread: Spread | None = None
    sigma: float | None = None
    """The sigma that all rows share on the minimised scale, or 1 if they have none; for k of n, 1 / √n."""
    why: str = ""
    """One sentence on which method was used and why; empty if there is a `reason`."""
    region: Region | None = None

    @property
    def adjusted_stderr(self) -> dict[str, float | None]:
        """Each parameter's standard error by the covariance that was used, which may allow for runs or a fan."""
        if self.spread is None:
            return dict.fromkeys(self.params)
        errors = self.spread.stderr(self.result.curve.params_jacobian())
        return {name: own.stderr and finite(e) for (name, own), e in zip(self.params.items(), errors, strict=True)}

    def band(self, x: Any, sigma: Any = None) -> Band:
        """Return the curve and its pointwise intervals at each x. `sigma` is that of a new measurement there."""
        return self._band(self.result.predictors(x), sigma)

    def slope_band(self, x: Any) -> Band:
        """Return the curve's derivative and its pointwise confidence interval at each x."""
        result, spread = self.result, self.spread
        fitted = slope_of(result, x)
        if spread is None or self.band_reason or self.region:
            return Band(fitted)
        with np.errstate(all="ignore"):
            gradients = _by_x(result.curve.jacobian, result, x, share=1e-4)
            half = spread.reach(self.level, gradients) * spread.stderr(gradients)
        return Band(fitted, fitted - half, fitted + half)

    def y_at(self, x: Any, sigma: Any = None) -> Prediction:
        """Return y at one x, with its confidence and prediction intervals."""
        predictors = self.result.predictors(x)
        with np.errstate(all="ignore"):
            fitted, *limits = self._band(predictors, sigma)
            if len(fitted) != 1:
                raise InputError("y_at takes one x; use band for several.")
            error = self.result.noise.to_y(self.curve_stderr(predictors), fitted)
        return Prediction(float(fitted[0]), *(None if v is None else finite(v[0]) for v in (error, *limits)))

    def x_at(self, y: float, within: Any = None, *, measured: bool = False) -> tuple[Estimate, ...]:
        """Return every x at which the curve crosses y, in order.

        Args:
            within: (low, high); by default the range of the data and as much again on each side.
            measured: y is one new measurement, as in a calibration, so its own scatter counts too.
        """
        if not isinstance(y, Real) or not math.isfinite(y):
            raise InputError(f"y must be one finite number, not {y!r:.40}.")
        if len(self.result.sample.predictors) > 1:
            raise InputError(NO_ONE_X)
        ((name, data),) = self.result.sample.predictors.items()
        curve, (low, high), y = self.result.curve, self._search_range(within), float(y)

        with np.errstate(all="ignore"):
            roots = crossings(lambda x: curve.evaluate({name: x}) - y, low, high, data)
        found = self.around(roots, *(np.full(len(roots), each) for each in (y, np.nan, float(measured))))
        return tuple(
            Estimate(self._user_x(root), finite(error), self._user_x(left), self._user_x(right))
            for root, error, left, right in zip(roots, *found, strict=True)
        )

    @np.errstate(all="ignore")
    def around(self, roots: Array, y: Array, sigma: Array, shares: Array) -> tuple[Array, Array, Array]:
        """Return the standard error and the interval of each x at which the curve has a y; NaN where there is none.

        Each y is unsure by a share of the `new_scatter` of a measurement with that `sigma`.
        """
        ((name, data),) = self.result.sample.predictors.items()
        curve, noise, span = self.result.curve, self.result.noise, span_of(data)
        scatter = self.spread and self.spread.scatter
        quantile = critical(self.level, scatter.dof) if scatter else np.nan

        def unsure(x: Array, fitted: Array, of: NDArray[np.intp]) -> Array:
            return np.where(shares[of] > 0, shares[of] * self.new_scatter({name: x}, fitted, sigma[of]), 0)

        def excess(x: Array) -> Array:
            of = np.repeat(np.tile(known, 2), x.shape[1])
            fitted, low, high, *_ = self._limits({name: x.ravel()})
            miss = noise.scaled(y[of]) - noise.scaled(fitted)
            sure = noise.scaled(np.where(miss > 0, high, low)) - noise.scaled(fitted)
            beyond = np.abs(miss) - np.hypot(sure, quantile * unsure(x.ravel(), fitted, of) if shares.any() else 0)
            return np.where(np.isnan(beyond), 1, beyond).reshape(x.shape)

        errors = np.hypot(self.curve_stderr({name: roots}), unsure(roots, y, np.arange(len(y))))
        errors = noise.to_y(errors, y) / np.abs(slopes(lambda x: curve.evaluate({name: x}), roots, span))
        known, ends = np.flatnonzero(~np.isnan(errors)), np.full((2, len(y)), np.nan)
        if len(known):
            reach = np.clip(errors[known], np.abs(np.spacing(roots[known])), span / 3)
            ends[:, known] = np.split(edges(excess, np.tile(roots[known], 2), np.r_[-reach, reach], data), 2)
        return errors, ends[0], ends[1]

    def derived(self, expression: str) -> Estimate:
        """Return the value and the interval of any expression of the parameters, such as `ln(2)/b` or `area(0, 5)`."""
        from leastwise.fitting.inference.quantities import Scope

        return self.estimate(Scope(self.result, self.result.definitions).expression(expression))

    def of(self, quantity: "NamedQuantity") -> Estimate:
        """Return a named quantity as `params` has a parameter: with its classical standard error, if it has one."""
        assert quantity.expression
        found = self.estimate(quantity.expression)
        return found if quantity.stderr is None else replace(found, stderr=quantity.stderr)

    @property
    def table(self) -> "pd.DataFrame":
        """The result's `table`, with the ends of each interval as `low` and `high`."""
        from leastwise.fitting.inference.summary import summary_table

        return summary_table(self.result, self.params, self.of)

    @np.errstate(all="ignore")
    def estimate(self, quantity: "Expression") -> Estimate:
        result, spread, params = self.result, self.spread, self.params
        value, gradient = quantity.of(result.curve), quantity.slopes(result.curve)[None]
        if spread is None or not gradient.any() or (quantity.calls and self.band_reason):
            return Estimate(value)
        error = finite(spread.stderr(gradient)[0]) if quantity.is_determined(result) else None
        used = () if quantity.calls else quantity.formula.parameters
        free = [name for name in used if params[name].has_interval or name in result.solution.undetermined]
        if len(free) == 1 and params[free[0]].has_interval:
            # It takes over that parameter's interval, whichever way that was found.
            chosen, centre = np.array(list(params)) == free[0], quantity.inputs(result.curve)
            return Estimate(value, error, *transform(quantity, centre, chosen, params[free[0]]))
        if self.region:
            reach = spread.plain_reach(self.level, gradient)[0]
            return Estimate(value, error, *self.region.interval(quantity, reach))
        if error is None:
            return Estimate(value)
        return Estimate(value, error, *propagate(result, spread, quantity, spread.reach(self.level, gradient)[0]))

    def __repr__(self) -> str:
        lines = [self.reason or f"{100 * self.level:g}% intervals ({self.method})"]
        for name, found in self.params.items():
            low = "-∞" if found.low is None else f"{found.low:.6g}"
            high = "∞" if found.high is None else f"{found.high:.6g}"
            error = "" if found.stderr is None else f" ± {found.stderr:.3g}"
            lines.append(f"{name} = {found.value:.8g}{error}" + f", from {low} to {high}" * found.has_interval)
        return "\n  ".join([*lines, self.why]).rstrip()

    def curve_stderr(self, predictors: Predictors) -> Array:
        """Return the standard error of the curve at each x, on the minimised scale; NaN if it has none."""
        gradients = self.result.noise.gradient(self.result.curve, predictors)
        if self.spread is None or self.band_reason:
            return np.full(len(gradients), np.nan)
        return self.spread.stderr(gradients)

    def new_scatter(self, predictors: Predictors, fitted: Array, sigma: Array | float = np.nan) -> Array:
        """Return the standard deviation of a new measurement at each x, on the minimised scale; NaN if unknown.

        Where its `sigma` is NaN, it is as precise as the fitted points near it.
        """
        if self.spread is None or self.spread.scatter is None:
            return np.full(len(fitted), np.nan)
        usual = self._bars.at(predictors, fitted) if self._bars else self.sigma or np.nan
        sigma = np.where(np.isnan(sigma), usual, sigma)
        if family := self.result.noise.family:
            sigma = sigma * np.sqrt(family.variance(fitted))
        return self.spread.scatter.at(predictors, fitted) * sigma

    @property
    def prediction_note(self) -> str | None:
        """Why there is no prediction interval, or else what it assumes where that is not plain."""
        return self.prediction_reason or (UNEQUAL_BARS if self._bars else None)

    @lazy
    def _bars(self) -> Trend | None:
        """How the error bars change along the curve, if they differ from row to row."""
        sample = self.result.sample.thinned(2000)
        if self.sigma is not None or self.prediction_reason or (bars := self.result.noise.error_bars(sample)) is None:
            return None
        return trend_of_bars({FITTED: self.result.curve.evaluate(sample.predictors), **sample.predictors}, bars)

    def _limits(self, predictors: Predictors) -> tuple[Array, Array, Array, Array, Array]:
        """Return the curve, the ends of its band, and how far those are below and above it on the minimised scale."""
        curve, spread, noise = self.result.curve, self.spread, self.result.noise
        assert spread
        fitted, gradients = curve.evaluate(predictors), noise.gradient(curve, predictors)
        if self.region:
            low, high = self.region.band(predictors, spread.plain_reach(self.level, gradients))
            below, above = noise.scaled(fitted) - noise.scaled(low), noise.scaled(high) - noise.scaled(fitted)
        else:
            below = above = spread.reach(self.level, gradients) * spread.stderr(gradients)
            low, high = noise.limits(fitted, below, above)
        return fitted, low, high, below, above

    @np.errstate(all="ignore")
    def _band(self, predictors: Predictors, sigma: Any) -> Band:
        spread, noise = self.spread, self.result.noise
        if spread is None or self.band_reason:
            return Band(self.result.curve.evaluate(predictors))
        fitted, low, high, below, above = self._limits(predictors)
        if sigma is not None:
            sigma = self._read_sigma(sigma, fitted)
        elif not self.prediction_reason:
            sigma = self.sigma or np.nan
        if spread.scatter is None or sigma is None:
            return Band(fitted, low, high)
        reach, scatter = critical(self.level, spread.scatter.dof), self.new_scatter(predictors, fitted, sigma)
        if noise.family:
            deviation = np.hypot(scatter, (below + above) / 2 / reach)
            return Band(fitted, low, high, *noise.family.new_limits(fitted, deviation, reach, np.mean(sigma) ** -2))
        new = reach * scatter
        return Band(fitted, low, high, *noise.limits(fitted, np.hypot(below, new), np.hypot(above, new)))

    def _read_sigma(self, sigma: Any, fitted: Array) -> Array:
        if self.result.sample.sigma is None:
            raise InputError("This fit has no error bars, so its scatter sets the band; leave out sigma.")
        column = read_column(sigma if np.ndim(sigma) else [sigma], "sigma")
        if column.dtype.kind != "f" or len(column) not in (1, len(fitted)) or not (column > 0).all():
            raise InputError("sigma must be one positive number, or one for each x.")
        return self.result.noise.from_y(column, fitted)

    def _search_range(self, within: Any) -> tuple[float, float]:
        if within is None:
            span = span_of(x := self.result.sample.x)
            return float(x.min()) - span, float(x.max()) + span
        (ends,) = self.result.predictors(within).values()
        if len(ends) != 2 or not -1e300 < ends[0] < ends[1] < 1e300:
            raise InputError(f"within must be a low and a higher x, not {within!r:.60}.")
        return float(ends[0]), float(ends[1])

    def _user_x(self, x: float) -> Any:
        value = self.result.conversion.as_given(np.array([x]), self.result.sample.x_name)[0]
        return finite(value) if isinstance(value, float) else None if np.isnat(value) else value
