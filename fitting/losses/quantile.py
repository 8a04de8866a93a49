"""The quantile loss: norm 1, tilted so that a chosen share τ of the points lies below the curve.

It goes with the density τ(1 - τ)/s · exp(-loss(e)/s), whose best s is the mean loss.
"""

import math
from numbers import Real

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.losses.base import Loss, register
from leastwise.fitting.losses.norms import LeastAbsolute
from leastwise.fitting.sample import Array
from leastwise.fitting.setting import Setting

RAREST = 1e-6


@register
class Quantile(LeastAbsolute):
    """The loss of a quantile. Its measures are doubled, so that those of the median are those of norm 1."""

    key, title, symbol, place = "quantile", "Quantile {:g}", "Quantile", 5
    setting = Setting("quantile", "Quantile", 0.9, 0.01, 0.99, 0.01, {"gt": 0, "lt": 1})

    @classmethod
    def of(cls, tuning: float | None = None) -> Loss:
        if tuning is not None and not (isinstance(tuning, Real) and RAREST <= tuning <= 1 - RAREST):
            raise InputError(f"The quantile must be from 0.000001 to 0.999999, such as 0.9, not {tuning!r:.40}.")
        return super().of(tuning and float(tuning))

    def __str__(self) -> str:
        return f"quantile {self.share:g}"

    @property
    def estimator(self) -> str:  # type: ignore[override]
        return f"quantile regression at τ = {self.share:g}"

    @property
    def share(self) -> float:
        return self.tuning

    def penalty(self, errors: Array) -> Array:
        return np.abs(errors) + (2 * self.share - 1) * errors

    def mean(self, errors: Array) -> float:
        return 2 * float(np.mean(errors * self.slope(errors)))

    def total(self, errors: Array) -> float:
        size = float(np.abs(errors).sum() + (2 * self.share - 1) * errors.sum())
        return size if size < math.inf else math.inf

    def deviance(self, mean: float) -> float:
        return 2 * (math.log(mean / (2 * self.share * (1 - self.share))) + 1)

    @property
    def chance_gain(self) -> float:
        from scipy.special import ndtri

        return 2 * math.pi * self.share * (1 - self.share) * math.exp(ndtri(self.share) ** 2)

    def code(self) -> str:
        return f"def loss(r):\n    return r @ ({self.share!r} - (r < 0))\n"
