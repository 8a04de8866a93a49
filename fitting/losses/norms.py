"""The p-norms of the errors.

Norm p goes with the density exp(-|e/s|^p) / (2s·Γ(1 + 1/p)): Laplace at 1, Gaussian at 2, uniform at ∞. Its best s is
p^(1/p) times the errors' p-mean. A norm's fit does not depend on s, so its penalty and slope omit constant factors.
"""

import math
from typing import ClassVar

import numpy as np

from leastwise.fitting.losses.base import LinearSolvers, Loss, T, register
from leastwise.fitting.means import p_mean
from leastwise.fitting.sample import Array
from leastwise.fitting.setting import Setting

HIGHEST_WITH_INTERVALS = 4
STEEPEST_PENALTY = 16
"""Higher powers rank rows in the same order, and would only underflow."""

_TILTED = """\
# The dual linear programme; its multipliers are the coefficients.
dual = scipy.optimize.linprog(-r, A_eq=Q.T, b_eq=np.zeros(len(c)), bounds=({below!r}, {above!r}))
c -= scale * dual.eqlin.marginals
"""
_LARGEST = """\
# Minimise t, with every residual between -t and t.
t = np.ones((len(r), 1))
cost = [0] * len(c) + [1]
best = scipy.optimize.linprog(cost, np.block([[Q, -t], [-Q, -t]]), np.r_[r, -r], bounds=(None, None))
c += scale * best.x[:-1]
"""


@register
class Norm(Loss):
    """Any norm from 1 to ∞. Norms 1, 2 and ∞ have classes of their own, which `of` returns."""

    key, title, symbol, place = "p", "Power p = {:g}", "Power p", 4
    setting: ClassVar[Setting | None] = Setting("p", "p", 3.0, 1, 20, 0.1, {"ge": 1})
    homogeneous = True

    @classmethod
    def of(cls, tuning: float | None = None) -> Loss:
        return _SPECIAL[tuning]() if cls is Norm and tuning in _SPECIAL else super().of(tuning)

    def __str__(self) -> str:
        norm = "norm ∞" if math.isinf(self.growth) else f"norm {self.growth:g}"
        return norm if self.setting else f"{self.title.lower()} ({norm})"

    @property
    def estimator(self) -> str:
        return f"minimising the sum of the absolute residuals to the power {self.growth:g}"

    @property
    def growth(self) -> float:
        return self.tuning

    @property
    def growth_near_zero(self) -> float:
        return self.growth

    def penalty(self, errors: Array) -> Array:
        return np.abs(errors) ** min(self.growth, STEEPEST_PENALTY)

    def slope(self, errors: Array) -> Array:
        return np.copysign(np.abs(errors) ** (self.growth - 1), errors)

    def weights(self, sizes: Array) -> Array:
        return sizes ** (self.growth - 2)

    def scale(self, errors: Array) -> float:
        return 1.0

    def mean(self, errors: Array) -> float:
        return p_mean(errors, self.growth)

    def total(self, errors: Array) -> float:
        return self.mean(errors) * len(errors) ** (1 / self.growth) if np.isfinite(errors).all() else math.inf

    def total_per_length(self, rows: int) -> float:
        return rows ** (1 / self.growth - 0.5)

    def deviance(self, mean: float) -> float:
        p = self.growth
        return 2 * (math.log(2 * mean) + math.lgamma(1 + 1 / p) + (1 + math.log(p)) / p)

    @property
    def chance_gain(self) -> float:
        return math.sqrt(math.pi) * math.gamma(self.growth - 0.5) / (2 * math.gamma((self.growth + 1) / 2) ** 2)

    @property
    def interval_obstacle(self) -> str | None:
        if self.growth <= HIGHEST_WITH_INTERVALS:
            return None
        return (
            f"A fit in {str(self).replace('inf', '∞')} rests on its few most extreme points, so it has no reliable "
            f"interval; use a norm up to {HIGHEST_WITH_INTERVALS} to get one."
        )

    def difference(self, other: Loss) -> str | None:
        if not isinstance(other, Norm):
            return super().difference(other)
        return "its norm" if self.growth != other.growth else "its quantile" if self.share != other.share else None

    def solve_linear(self, solvers: LinearSolvers[T]) -> T:
        return solvers.least_power(self.growth)

    def code(self) -> str:
        return f"def loss(r):\n    return np.linalg.norm(r, {repr(self.growth).replace('inf', 'np.inf')})\n"


@register
class LeastSquares(Norm):
    """Norm 2."""

    key, title, symbol, place, setting = "2", "Least squares", "Least squares", 2, None
    growth, quadratic = 2.0, True
    estimator = "least squares"

    def slope(self, errors: Array) -> Array:
        return errors

    def total(self, errors: Array) -> float:
        length = math.sqrt(errors @ errors)
        return length if length < math.inf else math.inf


@register
class LeastAbsolute(Norm):
    """Norm 1, whose fit passes through as many points as it has parameters."""

    key, title, symbol, place = "1", "Least absolute", "Least absolute", 1
    setting: ClassVar[Setting | None] = None
    growth = 1.0
    estimator = "least absolute deviations"

    def slope(self, errors: Array) -> Array:
        return np.asarray(self.share - (errors < 0), dtype=float)

    def solve_linear(self, solvers: LinearSolvers[T]) -> T:
        return solvers.least_absolute(self.share)

    def pinned(self, errors: Array, parameters: int) -> tuple[int, ...]:
        return _tightest(np.abs(errors), errors, parameters)

    def correction_code(self) -> str:
        return _TILTED.format(below=self.share - 1, above=self.share)


@register
class LeastMaximum(Norm):
    """Norm ∞, whose fit has its largest error at one more point than it has parameters."""

    key, title, symbol, place, setting = "inf", "Minimax", "Minimax", 3, None
    growth = math.inf
    estimator = "minimising the largest residual (minimax)"

    def deviance(self, mean: float) -> float:
        return 2 * math.log(2 * mean)

    def solve_linear(self, solvers: LinearSolvers[T]) -> T:
        return solvers.least_maximum()

    def pinned(self, errors: Array, parameters: int) -> tuple[int, ...]:
        return _tightest(np.abs(errors).max() - np.abs(errors), errors, parameters + 1)

    def correction_code(self) -> str:
        return _LARGEST


_SPECIAL: dict[float | None, type[Norm]] = {1: LeastAbsolute, 2: LeastSquares, math.inf: LeastMaximum}


def _tightest(slack: Array, errors: Array, most: int) -> tuple[int, ...]:
    """Return the positions of up to `most` rows that have no slack, but for rounding."""
    close = np.flatnonzero(slack <= 1e-7 * np.abs(errors).mean())
    return tuple(sorted(close[np.argsort(slack[close])[:most]].tolist()))
