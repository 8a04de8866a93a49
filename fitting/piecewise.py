"""Polynomial pieces, which is how a curve that has no formula is evaluated and written as code."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from leastwise.fitting.sample import Array


class Link(NamedTuple):
    """The way from the value s of a spline to y, which keeps y in its range."""

    formula: str
    """y in the formula language, as a function of `s`."""
    to_y: Callable[[Array], Array]
    from_y: Callable[[Array], Array]
    slope: Callable[[Array], Array]
    """dy/ds, as a function of y."""
    slope_code: str
    """The same as a numpy expression in `mu`, for scripts."""


IDENTITY = Link("s", np.asarray, np.asarray, np.ones_like, "1")
LOGARITHM = Link("exp(s)", np.exp, np.log, np.asarray, "mu")
LOGIT = Link(
    "1/(1 + exp(-s))",
    lambda s: 1 / (1 + np.exp(-s)),
    lambda y: np.log(y / (1 - y)),
    lambda y: y * (1 - y),
    "mu * (1 - mu)",
)
LINKS = {link.formula: link for link in (IDENTITY, LOGARITHM, LOGIT)}


class PolynomialPieces(NamedTuple):
    """One polynomial before the first break, one between each two, and one from the last on.

    In piece i, s = Σ powers[i, j]·tʲ with t = (x - centres[i]) / units[i], and y follows from s by the formula `link`.
    """

    breaks: Array
    centres: Array
    units: Array
    powers: Array
    """A row for each piece, lowest power first. With a third axis, they are those of several curves."""
    link: str = IDENTITY.formula

    def values(self, x: Array) -> Array:
        """Return s at each x, or a row of them for several curves."""
        pieces = self.breaks.searchsorted(x, "right")
        t = ((x - self.centres[pieces]) / self.units[pieces]).reshape(*x.shape, *[1] * (self.powers.ndim - 2))
        total = self.powers[pieces, -1]
        for power in reversed(range(self.powers.shape[1] - 1)):
            total *= t
            total += self.powers[pieces, power]
        return total
