"""How far a curve is from the points."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from leastwise.fitting.curve import Solution
from leastwise.fitting.means import p_mean
from leastwise.fitting.sample import EPSILON, Array, Sample
from leastwise.fitting.specification import Specification
from leastwise.fitting.tangent import Tangent
from leastwise.lazy import lazy

NORMS = {"e1": 1, "e2": 2, "einf": math.inf}


class Metrics(Mapping[str, float | None]):
    """e1, e2, einf, ep, rss, r2; chi2 with sigma or counts; and deviance where the noise follows the curve.

    A robust fit also has its scale and its robust_r2.
    Each is worked out when first read, and is None if it is undefined.
    """

    def __init__(self, solution: Solution, sample: Sample, specification: Specification) -> None:
        self._curve, self._sample, self._noise = solution.curve, sample, specification.noise
        self._p, self._weighted = max(specification.loss.growth, 1), sample.sigma is not None or self._noise.counted
        self._has_deviance = self._noise.family is not None and specification.loss.quadratic
        self._weighing = solution.weighing
        self._known: dict[str, float | None] = {}
        if solution.rss is not None and solution.rss > 1e-280:
            self._known = {"rss": solution.rss, "e2": math.sqrt(solution.rss / len(sample.y))}

    @lazy
    def residuals(self) -> Array:
        residuals = self._curve.residuals(self._sample)
        residuals.setflags(write=False)
        return residuals

    @lazy
    def scatter(self) -> float:
        """The root mean square of the weighted errors, on the minimised scale."""
        with np.errstate(all="ignore"):
            return p_mean(Tangent(self._curve, self._sample, self._noise, residuals=self.residuals).errors, 2)

    def __getitem__(self, name: str) -> float | None:
        if name not in self._known:
            value = self._compute(name)
            self._known[name] = value if math.isfinite(value) else None
        return self._known[name]

    def __iter__(self) -> Iterator[str]:
        yield from ("e1", "e2", "einf", "ep", "rss", "r2")
        yield from ["chi2"] * self._weighted + ["deviance"] * self._has_deviance
        yield from ("scale", "robust_r2") if self._weighing else ()

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __repr__(self) -> str:
        return repr(dict(self))

    def _compute(self, name: str) -> float:
        if weighing := self._weighing:
            if name == "scale":
                return weighing.scale
            if name == "robust_r2":
                return weighing.loss.explained(self._sample.y, self.residuals, weighing.weights)
            if name == "ep":
                return weighing.loss.mean(self.residuals)
        if name == "ep" and self._p == 2 and (e2 := self["e2"]) is not None:
            return e2
        if p := self._p if name == "ep" else NORMS.get(name):
            return p_mean(self.residuals, p)
        if name == "rss":
            return float(np.vdot(self.residuals, self.residuals))
        if name == "r2":
            return r_squared(self.residuals, self._sample.y)
        if name == "chi2" and self._weighted:
            return len(self._sample.y) * self.scatter * self.scatter
        if name == "deviance" and self._has_deviance:
            errors = Tangent(self._curve, self._sample, self._noise).deviances
            return float(errors @ errors)
        raise KeyError(name)


def r_squared(residuals: Array, y: Array) -> float:
    # Taking one value off first makes the spread of a constant y exactly 0.
    deviations = y - y[0]
    deviations -= deviations.mean()
    spread = p_mean(deviations, 2)
    ratio = p_mean(residuals, 2) / spread if spread else math.nan
    r2 = 1 - ratio * ratio
    # The mean itself explains nothing, though rounding shifts it a little, and the sums of squares too.
    level = 4 * EPSILON * float(y[0]) / spread if spread else 0.0
    sums = (16 + len(y)) * EPSILON
    return 0.0 if -sums - min(level * level, 1e-3) < r2 < sums else r2
