"""Losses that give far points little weight: Huber's, and Tukey's bisquare as an MM-estimate.

Each is least squares with the weights w(u) = ψ(u) / u, where u is an error in units of a scale that wrong points
cannot inflate. Huber (1964) takes the median absolute error. An MM-estimate (Yohai 1987) first finds the curve with the
least M-scale, which is the S-estimate and withstands half the points being wrong. It then keeps that scale, and goes
downhill in a wider bisquare, which has 95% of the efficiency of least squares on normal noise.
"""

import math
from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from leastwise.errors import InputError, count
from leastwise.fitting.losses.base import LOG_NORMAL, Loss, register
from leastwise.fitting.sample import Array, Sample

FAR = 1e100
"""An error counts as no larger than this many scales. So does one that is undefined."""
LIGHT = 0.25
"""A point with less than this share of the full weight is said to have little."""
NORMAL_MEDIAN = 0.6745
"""The median size of a normal error, in standard deviations."""


class TooFewRowsError(InputError):
    """The rows would do for least squares, perhaps, but not for a robust fit."""


class Weighing(NamedTuple):
    """How a reweighted fit ended."""

    loss: "Reweighting"
    scale: float
    """The robust standard deviation of the weighted errors; 0 if most of the points lie exactly on the curve."""
    weights: Array
    """Each row's weight, from 0 to 1."""
    start: Array
    """The coordinates of the curve whose errors gave the scale."""

    def light_rows(self, sample: Sample) -> tuple[int, ...]:
        """Return the numbers of the rows that have little weight."""
        return tuple(np.unique(sample.rows[self.weights < LIGHT]).tolist())


def in_scales(errors: Array, scale: Any) -> Array:
    """Return the errors in units of the scale, all of them finite."""
    scaled = np.fmin(errors / scale, FAR)
    return np.maximum(scaled, -FAR, out=scaled)


@np.errstate(all="ignore")
def equivalent_deviation(errors: Array, scale: float, breadth: Array | float) -> float:
    """Return the standard deviation of the normal noise that would be as likely as these errors are.

    They are taken to be normal but for a share of wrong ones, which are spread evenly over the `breadth`. That share
    and the deviation of the others are found by expectation maximisation, from the `scale`.
    """
    least, share = 1e-9 * float(np.median(breadth)), 0.1
    squares, variance = in_scales(errors, least) ** 2, max(scale / least, 1) ** 2
    for _ in range(100):
        sound = (1 - share) * np.exp(-squares / (2 * variance)) / math.sqrt(2 * math.pi * variance)
        densities = sound + share * least / breadth
        chances, before = sound / densities, variance
        share, variance = max(1 - chances.mean(), 1e-9), max(chances @ squares / chances.sum(), 1)
        if not abs(variance - before) * math.sqrt(len(errors)) > 1e-3 * variance:
            break
    return least * math.exp(-np.log(densities).mean() - LOG_NORMAL / 2)


class Reweighting(Loss):
    """A loss that is minimised by reweighting least squares. Its `weights` are 1 at an error of 0."""

    corner: ClassVar[float]
    """The error, in scales, at which the penalty stops being like a square."""
    scale_code: ClassVar[str] = f"return np.median(np.abs(r)) / {NORMAL_MEDIAN}"
    """The `robust_scale` of `r` for the parameters `p`, as the body of a script's function."""
    resistant_start: ClassVar["Reweighting | None"] = None

    def __str__(self) -> str:
        return f"the {self.key} loss"

    def slope(self, errors: Array) -> Array:
        return errors * self.weights(errors)

    @abstractmethod
    def curvature(self, errors: Array) -> Array:
        """Return ψ′, the second derivative of the penalty, at each error."""

    def robust_scale(self, errors: Array, parameters: float) -> Any:
        """Return the scale of the errors along the last axis. For normal noise it is the standard deviation."""
        return np.median(np.fmin(np.abs(errors), np.inf), axis=-1) / NORMAL_MEDIAN

    def descent_scale(self, errors: Array, parameters: float) -> float:
        return float(self.robust_scale(errors, parameters))

    def typical_factor(self, errors: Array, parameters: float) -> float:
        """Return the standard deviation that least squares would need to be as unsure as this fit is.

        The errors and the answer are in scales. This is Huber's (1973) formula, with his correction for few rows.
        """
        slopes, curvatures, n = self.slope(errors), self.curvature(errors), len(errors)
        correction = 1 + parameters * curvatures.var(ddof=1) / (n * curvatures.mean() ** 2)
        return float(math.sqrt(slopes @ slopes / (n - parameters)) * correction / curvatures.mean())

    def covariance(self, basis: Array, errors: Array, start_errors: Array) -> Array:
        """Return the covariance of the coefficients of the design `basis`. All is in scales."""
        return self.typical_factor(errors, basis.shape[1]) ** 2 * np.linalg.inv(basis.T @ basis)

    def explained(self, y: Array, residuals: Array, weights: Array) -> float:
        """Return the robust R² of Renaud and Victoria-Feser (2010), which is about the plain one on normal noise."""
        from scipy.special import ndtri

        y, residuals, weights = (values[weights > 0] for values in (y, residuals, weights))
        normal = ndtri(np.linspace(0, 1, 20_001)[1::2])
        excess = self.weights(normal).mean() / self.curvature(normal).mean() - 1
        total, left = weights @ (y - np.average(y, weights=weights)) ** 2, weights @ residuals**2
        return float((total - left) / (total + excess * left)) if np.ptp(y) else math.nan

    def require_rows(self, rows: int, parameters: int) -> None:
        """Refuse so few rows that the others could not outvote a wrong one."""
        if rows < (needed := max(2 * parameters + 1, parameters + 3)):
            raise TooFewRowsError(
                f"A robust fit of {count(parameters, 'parameter')} needs at least {needed} rows to tell "
                f"a wrong one from the rest, and has {rows}; add rows, or choose a simpler model or least squares."
            )


@register
class Huber(Reweighting):
    """Squares near the curve and absolute errors beyond, as in R's `rlm`. Points far out in x still steer it."""

    key, title, symbol, place = "huber", "Huber", "Huber", 7
    corner, growth = 1.345, 1.0
    estimator = f"Huber’s M-estimation (k = {corner}, with the scale from the median absolute residual)"
    weights_code = f"{corner} / np.maximum(np.abs(u), {corner})"

    def penalty(self, errors: Array) -> Array:
        sizes = np.abs(errors)
        inner = np.minimum(sizes, self.corner)
        return inner * (sizes - inner / 2)

    def weights(self, sizes: Array) -> Array:
        return self.corner / np.maximum(np.abs(sizes), self.corner)

    def curvature(self, errors: Array) -> Array:
        return (np.abs(errors) <= self.corner).astype(float)


class Bisquare(Reweighting):
    """Tukey's bisquare, narrow enough for an S-estimate. A point beyond the `corner` has no weight at all."""

    corner, growth = 1.54764, 0.0
    weights_code = f"np.maximum(1 - (u / {corner}) ** 2, 0) ** 2"
    scale_code = f"""\
# The M-scale, at which the bisquare penalties add up to half the degrees of freedom.
def excess(log_scale):
    inside = np.maximum(1 - (r / np.exp(log_scale) / {corner}) ** 2, 0)
    return np.sum(1 - inside**3) - (len(r) - len(p)) / 2

return np.exp(scipy.optimize.brentq(excess, *np.log(np.median(np.abs(r))) + np.array([-5, 50])))"""

    def penalty(self, errors: Array) -> Array:
        inside = self._inside(errors)
        return self.corner**2 / 6 * (1 - inside * inside * inside)

    def weights(self, sizes: Array) -> Array:
        return np.square(inside := self._inside(sizes), out=inside)

    def curvature(self, errors: Array) -> Array:
        inside = self._inside(errors)
        return inside * (5 * inside - 4)

    def robust_scale(self, errors: Array, parameters: float, tolerance: float = 1e-6) -> Any:
        """Return the M-scale, at which the penalties, each at most 1, add up to half the degrees of freedom.

        That sum is concave in t = 1 / scale², so after one step Newton's method rises to the root and never passes it.
        """
        n, sizes = errors.shape[-1], np.fmin(np.abs(errors), np.inf)
        allowed = (n - parameters) / 2
        rank = n - 1 - math.floor(allowed)
        # This error is within the corner, or too many would be beyond it.
        middle = np.partition(sizes, rank)[..., rank]
        squares = np.square(in_scales(sizes, np.clip(middle, 1e-300, 1e300)[..., None]), out=sizes)
        t, inside = np.full(np.shape(middle), 0.19), np.empty_like(squares)
        for _ in range(60):
            np.multiply(squares, -t[..., None], out=inside)
            np.maximum(np.add(inside, 1, out=inside), 0, out=inside)
            weights = inside * inside
            step = (allowed - n + np.vecdot(weights, inside)) / (3 * np.vecdot(weights, squares) + 1e-300)
            t, before = np.clip(t + step, t / 4, 1), t
            if (np.abs(t - before) <= tolerance * t).all():
                break
        return middle / np.sqrt(t) / Bisquare.corner

    def _inside(self, errors: Array) -> Array:
        inside = np.square(errors * (1 / self.corner))
        return np.maximum(np.subtract(1, inside, out=inside), 0, out=inside)


NARROW = Bisquare()


@register
class Robust(Bisquare):
    """The MM-estimate of R's `lmrob`."""

    key, title, symbol, place = "robust", "Robust", "Robust", 6
    corner, resistant_start = 4.685061, NARROW
    estimator = "robust MM-estimation (Tukey’s bisquare, 50% breakdown point, 95% efficiency)"
    weights_code = f"np.maximum(1 - (u / {corner}) ** 2, 0) ** 2"

    NORMAL_PENALTY: ClassVar[float] = 0.43685
    """The mean penalty of normal noise."""

    def scale(self, errors: Array) -> float:
        return max(float(self.robust_scale(errors, 0)), 1e-300)

    @np.errstate(all="ignore")
    def mean(self, errors: Array) -> float:
        """Return the τ-scale (Yohai and Zamar 1988), which is nearly the root mean square unless points are wrong."""
        scale = self.scale(errors)
        return scale * math.sqrt(self.penalty(in_scales(errors, scale)).mean() / self.NORMAL_PENALTY)

    def covariance(self, basis: Array, errors: Array, start_errors: Array) -> Array:
        """Return the sandwich of Croux, Dhaene and Hoorelbeke (2003), which allows for the error of the scale too."""
        n, ceiling = len(errors), NARROW.corner**2 / 6
        slopes, curvatures, shares = self.slope(errors), self.curvature(errors), NARROW.penalty(start_errors) / ceiling
        bread = np.linalg.inv((basis.T * curvatures) @ basis)
        by_scale = bread @ ((curvatures * errors) @ basis) * ceiling / (NARROW.slope(start_errors) @ start_errors)
        both = np.outer(by_scale, bread @ ((slopes * shares) @ basis))
        by_rows = bread @ ((basis.T * slopes**2) @ basis) @ bread
        return by_rows - both - both.T + (shares @ shares - n / 4) * np.outer(by_scale, by_scale)
