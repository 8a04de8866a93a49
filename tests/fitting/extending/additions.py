"""Two losses, a model and a family of models that the product knows nothing of."""

import re

import numpy as np

from leastwise.fitting.losses import base as losses
from leastwise.fitting.losses.robust import Reweighting
from leastwise.fitting.models import base as models
from leastwise.fitting.setting import Setting


@losses.register
class SoftAbsolute(losses.Loss):
    key, title, symbol = "soft", "Soft, k = {:g}", "Soft"
    setting = Setting("softness", "Softness", default=1.5, low=0.5, high=5, step=0.1)
    penalty_code = "{0!r} * np.hypot({0!r}, u) - {0!r} ** 2"

    def penalty(self, errors):
        return self.tuning * np.hypot(self.tuning, errors) - self.tuning**2

    def slope(self, errors):
        return self.tuning * errors / np.hypot(self.tuning, errors)


@losses.register
class Fair(Reweighting):
    key, title, symbol = "fair", "Fair", "Fair"
    corner, growth = 1.4, 1.0
    weights_code = "1 / (1 + np.abs(u) / 1.4)"

    def penalty(self, errors):
        return 1.4 * np.abs(errors) - 1.4**2 * np.log1p(np.abs(errors) / 1.4)

    def weights(self, sizes):
        return 1 / (1 + np.abs(sizes) / 1.4)

    def curvature(self, errors):
        return self.weights(errors) ** 2


@models.register
class Surge(models.Model):
    @classmethod
    def offered(cls):
        return [cls("surge", "Rise and fall", "Pulses", {"a": "first slope", "tau": "x at the top"})]

    def expression(self, predictors):
        return "a*x*exp(-x/tau)"


@models.register
class Harmonics(models.Model):
    setting = Setting("harmonics", "Harmonics", default=1, low=1, high=9, step=1)
    entry = "harmonics", "Harmonics"

    @classmethod
    def offered(cls):
        return [cls.read("harmonics(1)")]

    @classmethod
    def read(cls, text):
        return cls(text.lower(), text.title()) if re.fullmatch(r"harmonics\([1-9]\)", text.lower()) else None

    @property
    def tuning(self):
        return int(self.name[-2])

    def tuned(self, value):
        return self.read(f"harmonics({value})")

    def expression(self, predictors):
        return " + ".join(f"a{j}*sin({j}*w*x)" for j in range(1, self.tuning + 1))
