"""The uncertainty of one fit, and the questions that it answers."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.columns import read_column
from leastwise.fitting.inference.crossings import crossings, edges, slopes
from leastwise.fitting.inference.estimates import Band, Correlation, Estimate, Prediction, finite
from leastwise.fitting.inference.propagation import derive
from leastwise.fitting.inference.spread import Spread, critical
from leastwise.fitting.inference.tangent import gradient, user_x
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array, Predictors


@dataclass(frozen=True, eq=False, repr=False)
class Uncertainty:
    """What `uncertainty` returns. Its methods do little work, as the spread is already known."""

    result: Result
    level: float
    method: str
    """A short label, such as `Student's t` or `bootstrap`; `none` if there is a `reason`."""
    params: dict[str, Estimate]
    correlation: Correlation | None = None
    reason: str | None = None
    """Why there are no intervals, if there are none."""
    band_reason: str | None = None
    """Why there is no band, and no interval for y at an x or x at a y, if there is none."""
    prediction_reason: str | None = None
    """Why there is no prediction interval, if there is none."""
    spread: Spread | None = None
    noise: float | None = None
    """The standard deviation of an error divided by its sigma."""
    sigma: float | None = None
    """The sigma that all rows share on the minimised scale, or 1 if they have none."""

    def band(self, x: Any, sigma: Any = None) -> Band:
        """The curve and its pointwise intervals at each x. `sigma` is that of a new measurement there."""
        with np.errstate(all="ignore"):
            return self._band(self.result.predictors(x), sigma)

    def y_at(self, x: Any, sigma: Any = None) -> Prediction:
        """y at one x, with its confidence and prediction intervals."""
        predictors = self.result.predictors(x)
        with np.errstate(all="ignore"):
            fitted, *limits = self._band(predictors, sigma)
            if len(fitted) != 1:
                raise InputError("y_at takes one x; use band for several.")
            error = self._stderr(predictors) * (fitted if self.result.curve.linearized else 1)
        return Prediction(float(fitted[0]), *(None if v is None else finite(v[0]) for v in (error, *limits)))

    def x_at(self, y: float, within: Any = None, *, measured: bool = False) -> tuple[Estimate, ...]:
        """Every x at which the curve crosses y, in order.

        Args:
            within: (low, high); by default the range of the data and as much again on each side.
            measured: y is one new measurement, as in a calibration, so its own scatter counts too.
        """
        if not isinstance(y, Real) or not math.isfinite(y):
            raise InputError(f"y must be one finite number, not {y!r:.40}.")
        if len(self.result.sample.predictors) > 1:
            raise InputError("With several predictors no one x belongs to a y; fit against one of them.")
        ((name, data),) = self.result.sample.predictors.items()
        curve, (low, high), y = self.result.curve, self._search_range(within), float(y)

        def gap(x: Array) -> Array:
            return curve.evaluate({name: x}) - y

        def excess(x: Array) -> Array:
            band = self._band({name: x}, None)
            below, above = band[3:] if measured else band[1:3]
            return x * np.nan if below is None or above is None else np.maximum(below - y, y - above)

        with np.errstate(all="ignore"):
            roots = crossings(gap, low, high, data)
            errors = self._stderr({name: roots})
            if measured:
                errors = np.hypot(errors, np.array([self.noise, self.sigma], dtype=float).prod())
            errors = errors * (y if curve.linearized else 1) / np.abs(slopes(gap, roots, high - low))
            reach = np.fmin(np.maximum(errors, np.abs(np.spacing(roots))), (high - low) / 10)
            lows, highs = np.split(edges(excess, np.tile(roots, 2), np.concatenate([-reach, reach])), 2)
        return tuple(
            Estimate(self._user_x(root), finite(error), self._user_x(left), self._user_x(right))
            for root, error, left, right in zip(roots, errors, lows, highs, strict=True)
        )

    def derived(self, expression: str) -> Estimate:
        """Any expression of the parameters, such as `ln(2)/b`."""
        with np.errstate(all="ignore"):
            return derive(self.result, self.spread, self.params, expression, self._reach)

    def __repr__(self) -> str:
        lines = [self.reason or f"{100 * self.level:g}% intervals ({self.method})"]
        for name, found in self.params.items():
            low = "-∞" if found.low is None else f"{found.low:.6g}"
            high = "∞" if found.high is None else f"{found.high:.6g}"
            spread = "" if found.stderr is None else f" ± {found.stderr:.3g}, from {low} to {high}"
            lines.append(f"{name} = {found.value:.8g}{spread}")
        return "\n  ".join(lines)

    @property
    def _reach(self) -> float:
        return math.nan if self.spread is None else critical(self.level, self.spread.dof)

    def _stderr(self, predictors: Predictors) -> Array:
        gradients = gradient(self.result.curve, predictors)
        if self.spread is None or self.band_reason:
            return np.full(len(gradients), np.nan)
        return self.spread.stderr(gradients)

    def _band(self, predictors: Predictors, sigma: Any) -> Band:
        logarithmic, fitted = self.result.curve.linearized, self.result.curve.evaluate(predictors)
        if self.band_reason:
            return Band(fitted)

        def limits(error: Array) -> tuple[Array, Array]:
            half = self._reach * error
            if logarithmic:
                return fitted / np.exp(half), fitted * np.exp(half)
            return fitted - half, fitted + half

        error = self._stderr(predictors)
        sigma = self.sigma if sigma is None else self._read_sigma(sigma, fitted)
        if self.noise is None or sigma is None:
            return Band(fitted, *limits(error))
        return Band(fitted, *limits(error), *limits(np.hypot(error, self.noise * sigma)))

    def _read_sigma(self, sigma: Any, fitted: Array) -> Array:
        if self.result.sample.sigma is None:
            raise InputError("This fit has no error bars, so its scatter sets the band; leave out sigma.")
        column = read_column(sigma if np.ndim(sigma) else [sigma], "sigma")
        if column.dtype.kind != "f" or len(column) not in (1, len(fitted)) or not (column > 0).all():
            raise InputError("sigma must be one positive number, or one for each x.")
        return column / fitted if self.result.curve.linearized else column

    def _search_range(self, within: Any) -> tuple[float, float]:
        if within is None:
            low, high = float(self.result.sample.x.min()), float(self.result.sample.x.max())
            span = high - low or abs(low) or 1.0
            return low - span, high + span
        (ends,) = self.result.predictors(within).values()
        if len(ends) != 2 or not -1e300 < ends[0] < ends[1] < 1e300:
            raise InputError(f"within must be a low and a higher x, not {within!r:.60}.")
        return float(ends[0]), float(ends[1])

    def _user_x(self, x: float) -> Any:
        value = user_x(self.result, np.array([x]))[0]
        return finite(value) if isinstance(value, float) else None if np.isnat(value) else value
