"""Intervals for a fit's parameters, its curve and whatever follows from them."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from leastwise.errors import InputError, join
from leastwise.fitting.covariance import inverse_factor
from leastwise.fitting.inference import bootstrap, profile
from leastwise.fitting.inference.crossings import crossings, edges
from leastwise.fitting.inference.estimates import Band, ChiSquare, Correlation, Estimate, Prediction
from leastwise.fitting.inference.propagation import Quantity, propagate, span, values_of
from leastwise.fitting.inference.spread import Spread, critical, lengths
from leastwise.fitting.inference.tangent import (
    Tangent,
    gradient,
    require_result,
    sigma_is_known,
    thinned,
    user_x,
)
from leastwise.fitting.metrics import p_mean
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array, Predictors

__all__ = [
    "Band",
    "ChiSquare",
    "Estimate",
    "Prediction",
    "Uncertainty",
    "chi_square",
    "is_quick",
    "uncertainty",
]

METHODS = ("auto", "profile", "bootstrap")


@dataclass(frozen=True, eq=False, repr=False)
class Uncertainty:
    """What `uncertainty` returns. Its methods do little work, as the spread is already known."""

    result: Result
    level: float
    method: str
    """A short label, such as `Student's t` or `bootstrap`."""
    params: dict[str, Estimate]
    correlation: Correlation | None = None
    reason: str | None = None
    """Why there are no intervals, if there are none."""
    prediction_reason: str | None = None
    """Why there is no prediction interval, if there is none."""
    spread: Spread | None = None
    noise: float | None = None
    """The standard deviation of an error divided by its sigma."""
    sigma: float | None = None
    """The sigma that all rows share on the minimised scale, or 1 if they have none."""

    def band(self, x: Any, sigma: Any = None) -> Band:
        """The curve and its pointwise intervals at each x. `sigma` is that of a new measurement there."""
        predictors = self.result.predictors(x)
        with np.errstate(all="ignore"):
            return self._band(predictors, sigma)

    def y_at(self, x: Any, sigma: Any = None) -> Prediction:
        """y at one x, with its confidence and prediction intervals."""
        predictors = self.result.predictors(x)
        with np.errstate(all="ignore"):
            fitted, *limits = self._band(predictors, sigma)
            if len(fitted) != 1:
                raise InputError("y_at takes one x; use band for several.")
            error = self._stderr(predictors) * (fitted if self.result.curve.linearized else 1)
        return Prediction(float(fitted[0]), *(None if v is None else _finite(v[0]) for v in (error, *limits)))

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
        (name, data), curve = next(iter(self.result.sample.predictors.items())), self.result.curve
        low, high = self._search_range(within)

        def excess(x: Array) -> Array:
            band = self._band({name: x}, None)
            below, above = band[3:] if measured else band[1:3]
            return (
                np.full(len(x), np.nan) if below is None or above is None else np.fmax(below - y, y - above)
            )

        with np.errstate(all="ignore"):
            roots = crossings(lambda x: curve.evaluate({name: x}) - y, low, high, data)
            step = np.maximum(
                1e-6 * np.minimum(high - low, np.abs(roots) + 1e-6 * (high - low)), 1e-13 * np.abs(roots)
            )
            rise = curve.evaluate({name: roots + step}) - curve.evaluate({name: roots - step})
            errors = self._stderr({name: roots}) * (y if curve.linearized else 1)
            if measured:
                errors = np.hypot(
                    errors, (self.noise or 0) * (self.sigma or 0) * (y if curve.linearized else 1)
                )
                errors *= np.nan if self.prediction_reason else 1
            errors *= 2 * step / np.abs(rise)
            reach = np.fmin(np.fmax(errors, step), (high - low) / 10)
            lows, highs = np.split(edges(excess, np.tile(roots, 2), np.concatenate([-reach, reach])), 2)
        return tuple(
            Estimate(self._user_x(root), _finite(error), self._user_x(left), self._user_x(right))
            for root, error, left, right in zip(roots, errors, lows, highs, strict=True)
        )

    def derived(self, expression: str) -> Estimate:
        """Any expression of the parameters, such as `ln(2)/b`."""
        quantity, used = _read_quantity(expression, list(self.params))
        curve, centre = self.result.curve, values_of(self.result.curve)
        with np.errstate(all="ignore"):
            value = float(quantity.evaluate(centre))
            if not math.isfinite(value):
                raise InputError(f"{expression!r:.60} is undefined at the fitted values; check its signs.")
            slopes = quantity.gradient(centre)
            by_coordinates = slopes @ curve.params_jacobian()
            if self.spread is None or not _is_determined(self.result, used, by_coordinates):
                return Estimate(value)
            error = _finite(self.spread.stderr(by_coordinates[None])[0])
            free = [name for name in used if self.params[name].stderr is not None]
            if len(free) != 1 or self.result.solution.undetermined.intersection(used):
                return Estimate(value, error, *propagate(self.result, self.spread, quantity, self._reach))
            # A function of one parameter takes over that parameter's interval, whichever way it was found.
            own, chosen = self.params[free[0]], np.array(list(self.params)) == free[0]
            ends = [
                np.where(chosen, own.value + sign * 1e12 * (own.stderr or 0) if end is None else end, centre)
                for sign, end in ((-1, own.low), (1, own.high))
            ]
            return Estimate(value, error, *span(quantity, centre, [*ends]))

    def __repr__(self) -> str:
        lines = [self.reason or f"{100 * self.level:g}% intervals ({self.method})"]
        for name, found in self.params.items():
            low, high = (
                (-math.inf if found.low is None else found.low),
                (math.inf if found.high is None else found.high),
            )
            spread = "" if found.stderr is None else f" ± {found.stderr:.3g}, from {low:.6g} to {high:.6g}"
            lines.append(f"{name} = {found.value:.8g}{spread}")
        return "\n  ".join(lines)

    @property
    def _reach(self) -> float:
        return math.nan if self.spread is None else critical(self.level, self.spread.dof)

    def _stderr(self, predictors: Predictors) -> Array:
        gradients = gradient(self.result.curve, predictors)
        return np.full(len(gradients), np.nan) if self.spread is None else self.spread.stderr(gradients)

    def _band(self, predictors: Predictors, sigma: Any) -> Band:
        curve = self.result.curve
        fitted = curve.evaluate(predictors)
        if self.spread is None:
            return Band(fitted)

        def limits(error: Array) -> tuple[Array, Array]:
            half = self._reach * error
            return (
                (fitted / np.exp(half), fitted * np.exp(half))
                if curve.linearized
                else (fitted - half, fitted + half)
            )

        error = self._stderr(predictors)
        if sigma is None:
            sigma = self.sigma
        elif self.result.sample.sigma is None:
            raise InputError("This fit has no error bars, so its scatter sets the band; leave out sigma.")
        else:
            sigma = _read_sigma(sigma, len(fitted)) / (fitted if curve.linearized else 1)
        if self.noise is None or sigma is None:
            return Band(fitted, *limits(error))
        return Band(fitted, *limits(error), *limits(np.hypot(error, self.noise * sigma)))

    def _search_range(self, within: Any) -> tuple[float, float]:
        if within is None:
            low, high = float(self.result.sample.x.min()), float(self.result.sample.x.max())
            return 2 * low - high, 2 * high - low
        (ends,) = self.result.predictors(within).values()
        if len(ends) != 2 or not -1e300 < ends[0] < ends[1] < 1e300:
            raise InputError(f"within must be a low and a higher x, not {within!r:.60}.")
        return float(ends[0]), float(ends[1])

    def _user_x(self, x: float) -> Any:
        value = user_x(self.result, np.array([x]))[0]
        return _finite(value) if isinstance(value, float) else None if np.isnat(value) else value


def uncertainty(result: Result, level: float = 0.95, method: str = "auto") -> Uncertainty:
    """Intervals that hold the truth with the chance `level`, or the reason why there are none.

    Args:
        method: `auto` gives t intervals in norm 2 (profile intervals where the model bends too much for
            them) and a seeded bootstrap in other norms. `profile` and `bootstrap` ask for those.
    """
    _check_arguments(result, method)
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise InputError(f"The level must lie between 0 and 1, such as 0.95, not {level!r:.40}.")
    with np.errstate(all="ignore"):
        resampled = _is_bootstrap(result, method)
        spread = _obstacle(result, method) or (bootstrap.resample if resampled else _least_squares)(result)
        if isinstance(spread, str):
            values = {name: Estimate(value) for name, value in result.params.items()}
            return Uncertainty(result, float(level), "none", values, None, spread, spread)
        profiled = not resampled and _is_profiled(result, spread, method)
        if resampled:
            label = "bootstrap" if bootstrap.is_resampled(result) else "large-sample sandwich"
        else:
            label = "profile" if profiled else "normal" if spread.dof == math.inf else "Student's t"
        params = _parameters(result, spread, critical(float(level), spread.dof), resampled, profiled)
        noise, sigma, no_prediction = _noise(result, resampled)
        correlation = _correlation(result, spread, params)
    return Uncertainty(
        result, float(level), label, params, correlation, None, no_prediction, spread, noise, sigma
    )


def is_quick(result: Result, method: str = "auto") -> bool:
    """Whether `uncertainty` takes so little work that a redraw can wait for it."""
    _check_arguments(result, method)
    if _obstacle(result, method):
        return True
    if _is_bootstrap(result, method):
        return bool(bootstrap.obstacle(result)) or bootstrap.work(result) < 1e6
    with np.errstate(all="ignore"):
        spread = _least_squares(result)
        return isinstance(spread, str) or not _is_profiled(result, spread, method)


def chi_square(result: Result) -> ChiSquare | None:
    """χ² with its p-value and pulls; None unless the fit has error bars and is in norm 2."""
    from scipy.special import chdtrc

    require_result(result)
    if result.sample.sigma is None or result.objective.norm != 2 or (chi2 := result.metrics["chi2"]) is None:
        return None
    pulls = np.full(len(result.residuals), np.nan)
    kept = slice(None) if result.intake.kept is None else result.intake.kept
    pulls[kept] = Tangent(result.curve, result.sample).errors
    pulls.setflags(write=False)
    dof = result.dof
    p_value = float(chdtrc(dof, chi2)) if dof and sigma_is_known(result) else None
    return ChiSquare(chi2, dof, chi2 / dof if dof else None, p_value, pulls)


def _check_arguments(result: Result, method: str) -> None:
    require_result(result)
    if not isinstance(method, str) or method not in METHODS:
        raise InputError(f"The method must be auto, profile or bootstrap, not {method!r:.40}.")


def _is_bootstrap(result: Result, method: str) -> bool:
    return method == "bootstrap" or result.objective.norm != 2


def _is_profiled(result: Result, spread: Spread, method: str) -> bool:
    """A linear model's profile intervals are its t intervals, and so are those of a model on very many rows."""
    if result.curve.linear or profile.work(result) > profile.MOST_WORK:
        return False
    return method == "profile" or profile.is_bent(result, spread)


def _obstacle(result: Result, method: str) -> str | None:
    if method == "profile" and result.objective.norm != 2:
        return "Profile intervals are for norm 2; choose that norm, or the bootstrap."
    if not len(result.curve.coordinates):
        return "No parameter was fitted, so there is no interval."
    if not result.solution.converged:
        return "The fit did not settle on a minimum, so there is no interval; try start values or bounds."
    return None


def _least_squares(result: Result) -> Spread | str:
    if result.covariance_factor is not None:
        return Spread(result.covariance_factor, math.inf if sigma_is_known(result) else result.dof)
    if result.dof < 1:
        return "No row is left over to show the scatter, so there is no interval; add rows or error bars."
    return "The curve has no usable derivative at some of the points, so there is no interval."


def _parameters(
    result: Result, spread: Spread, reach: float, resampled: bool, profiled: bool
) -> dict[str, Estimate]:
    curve, params = result.curve, {}
    gradients = curve.params_jacobian()
    errors = spread.stderr(gradients)
    for position, (name, value) in enumerate(result.params.items()):
        error = _finite(errors[position]) if resampled else result.stderr[name]
        if error is None or name in result.solution.undetermined or not gradients[position].any():
            params[name] = Estimate(value)
        elif profiled:
            params[name] = Estimate(value, error, *profile.profile_interval(result, name, reach))
        elif curve.linearized or (
            not curve.linear and (resampled or profile.work(result) > profile.MOST_WORK)
        ):
            unit = np.eye(len(errors))[position]
            itself = Quantity(unit.__matmul__, lambda _, unit=unit: unit)  # type: ignore[misc]
            params[name] = Estimate(value, error, *propagate(result, spread, itself, reach))
        else:
            params[name] = Estimate(value, error, value - reach * error, value + reach * error)
    return params


def _correlation(result: Result, spread: Spread, params: dict[str, Estimate]) -> Correlation | None:
    chosen = [bool(found.stderr) for found in params.values()]
    if not any(chosen):
        return None
    rows = result.curve.params_jacobian()[chosen] @ spread.factor
    rows /= lengths(rows)[:, None]
    matrix = (rows @ rows.T).clip(-1, 1)
    np.fill_diagonal(matrix, 1)
    matrix.setflags(write=False)
    return Correlation(tuple(name for name, found in params.items() if found.stderr), matrix)


def _noise(result: Result, resampled: bool) -> tuple[float | None, float | None, str | None]:
    """The errors' standard deviation, the sigma of a new row, and the reason if either is unknown."""
    if resampled:
        return None, None, "A prediction band needs a fit in norm 2 with t or profile intervals."
    sample, tangent = result.sample, Tangent(result.curve, result.sample)
    noise = 1.0 if sigma_is_known(result) else p_mean(tangent.errors, 2) * math.sqrt(result.n / result.dof)
    sigma = tangent.sigma if sample.x_sigma is None else sample.sigma
    if sigma is None or np.ptp(sigma) <= 1e-6 * sigma[0]:
        return noise, 1.0 if sigma is None else float(sigma[0]), None
    return noise, None, "The error bars differ from row to row, so a new point's scatter is not known."


def _read_sigma(sigma: Any, size: int) -> Array:
    from leastwise.fitting.columns import read_column

    column = read_column(sigma if np.ndim(sigma) else [sigma], "sigma")
    if column.dtype.kind != "f" or len(column) not in (1, size) or not (column > 0).all():
        raise InputError("sigma must be one positive number, or one for each x.")
    return column


def _read_quantity(expression: str, names: list[str]) -> tuple[Quantity, tuple[str, ...]]:
    from leastwise.fitting.formula.parse import parse

    if not isinstance(expression, str):
        raise InputError(f"The expression must be text, such as 'ln(2)/b', not {expression!r:.40}.")
    formula = parse(expression, variables=())
    if unknown := [name for name in formula.parameters if name not in names]:
        raise InputError(f"{unknown[0]:.40} is not a parameter of this fit, which has {join(names)}.")
    return Quantity(
        lambda values: formula.evaluate(dict(zip(names, values, strict=True))),
        lambda values: formula.gradient(dict(zip(names, values, strict=True)), names),
    ), formula.parameters


def _is_determined(result: Result, used: tuple[str, ...], by_coordinates: Array) -> bool:
    """The data may fix a·exp(c) though they fix neither a nor c: it must not change where the curve does not."""
    if not result.solution.undetermined.intersection(used):
        return bool(by_coordinates.any())
    flat = inverse_factor(Tangent(result.curve, thinned(result.sample, 20_000)).design, True)[1]
    terms = np.abs(by_coordinates) @ np.abs(flat)
    return bool(terms.any() and np.abs(by_coordinates @ flat).max() <= 1e-6 * terms.max())


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
