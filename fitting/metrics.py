"""How far a curve is from the points."""

import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from leastwise.fitting.lazy import lazy
from leastwise.fitting.sample import Array


def p_mean(residuals: Array, p: float) -> float:
    """(mean |r|^p)^(1/p), and the largest |r| for p = ∞."""
    if p == 2 and 1e-280 < (squares := float(np.vdot(residuals, residuals))) < math.inf:
        return math.sqrt(squares / len(residuals))
    sizes = np.abs(residuals)
    if p == 1:
        return float(sizes.sum()) / len(sizes)
    largest = float(sizes.max())
    if p == math.inf or not 0 < largest < math.inf:
        return largest
    sizes /= largest
    return largest * float(np.power(sizes, p, out=sizes).mean()) ** (1 / p)


class Metrics(Mapping[str, float | None]):
    """e1, e2, einf, ep, rss, r2 and, with sigma, chi2. Each is worked out when first read; None if undefined."""

    def __init__(self, residuals: Array, y: Array, p: float, chi2: Callable[[], float] | None) -> None:
        self._residuals, self._y, self._p, self._weigh = residuals, y, p, chi2
        self._names = ("e1", "e2", "einf", "ep", "rss", "r2", *(["chi2"] if chi2 else []))

    def __getitem__(self, name: str) -> float | None:
        if name not in self._names:
            raise KeyError(name)
        value = getattr(self, f"_{name}")
        return value if math.isfinite(value) else None

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return repr(dict(self))

    @lazy
    def _e1(self) -> float:
        return p_mean(self._residuals, 1)

    @lazy
    def _e2(self) -> float:
        return p_mean(self._residuals, 2)

    @lazy
    def _einf(self) -> float:
        return p_mean(self._residuals, math.inf)

    @lazy
    def _ep(self) -> float:
        return p_mean(self._residuals, self._p)

    @lazy
    def _rss(self) -> float:
        return float(np.vdot(self._residuals, self._residuals))

    @lazy
    def _r2(self) -> float:
        # Taking one value off first makes the spread of a constant y exactly 0.
        deviations = self._y - self._y[0]
        deviations -= deviations.mean()
        spread = p_mean(deviations, 2)
        ratio = self._e2 / spread if spread else math.nan
        return 1 - ratio * ratio

    @lazy
    def _chi2(self) -> float:
        return self._weigh() if self._weigh else math.nan
