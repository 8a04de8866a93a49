"""Noise whose variance follows the curve: counts, k of n, and scatter that grows.

A family gives the variance V(μ) of a point whose true value is μ. That fixes the rest (Wedderburn's quasi-likelihood):
the deviance of a point is 2∫(y - t) / V(t) dt from μ to y, and a fit minimises their sum. At that minimum the errors
are weighted by the fitted values, and not by the observed ones, which would pull the curve down.

k of n is held as the share k / n, whose variance is V(μ) / n. Callers silence floating-point warnings.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from leastwise.errors import NoiseError, name_rows
from leastwise.fitting.covariance import inverse_factor
from leastwise.fitting.sample import EPSILON, Array, Mask, Sample

TINY = 1e-300
AT_EDGE = 1e-5
"""A curve is at the edge of its range where it is within this share of one count from it."""
MOST_SUMMED = 500


@dataclass(frozen=True)
class Family(ABC):
    """The variance, deviance and likelihood of y, given the curve."""

    key: ClassVar[str]
    """Its name in a study, and the value of `loss` or `scatter`."""
    title: ClassVar[str]
    """Its name in a legend, where for measurements it follows that of the loss."""
    subject: ClassVar[str]
    """What it is for, as part of a sentence."""
    assumption: ClassVar[str]
    """What it takes y to be, as a sentence of a methods paragraph."""
    answer: ClassVar[str]
    explanation: ClassVar[str]
    """Its entry under the page's question "What is y?", and the line beneath that."""
    variance_code: ClassVar[str]
    deviance_code: ClassVar[str]
    """A point's variance and deviance as expressions in `mu`, `y` and `trials`, for scripts."""
    counted: ClassVar[bool] = False
    """Whether y is a count. Its variance is then known; otherwise the scatter gives a factor of it."""
    has_trials: ClassVar[bool] = False
    has_density: ClassVar[bool] = False
    """Whether its likelihood is a true density of y, so that it can be ranked with those of the norms."""
    top: ClassVar[float] = math.inf
    """The curve must lie between 0 and this."""
    power: ClassVar[int] = 1
    """Near 0 the variance grows as this power of the curve, which is 1 or 2."""

    @abstractmethod
    def variance(self, fitted: Array) -> Array:
        """Return V at each value of the curve."""

    @abstractmethod
    def deviance(self, y: Array, fitted: Array) -> Array:
        """Return the deviance of each point, for one trial. It is not finite where the curve makes y impossible."""

    @abstractmethod
    def slopes(self, y: Array, fitted: Array) -> tuple[Array, Array]:
        """Return how steeply half that deviance falls as the curve rises, and its second derivative."""

    @abstractmethod
    def log_likelihood(self, sample: Sample, deviance: float) -> float:
        """Return ln L of a curve with this total deviance, at the likeliest size of the scatter if that is unknown."""

    @abstractmethod
    def _faults(self, sample: Sample) -> dict[str, Mask]:
        """Return for each refusal the rows that it holds for. `{}` stands for their names."""

    def read(self, sample: Sample) -> Sample:
        """Return the rows as they are fitted, or refuse them."""
        if sample.sigma is not None or sample.x_sigma is not None:
            raise NoiseError(f"With {self.subject} the curve gives each point its weight; leave out the error bars.")
        if self.has_trials and sample.trials is None:
            raise NoiseError("k of n needs the number of trials, n; give a column of them, or one number for all rows.")
        for message, rows in self._faults(sample).items():
            if rows.any():
                raise NoiseError(message.format(name_rows(sample.rows[rows])))
        return sample if sample.trials is None else replace(sample, y=sample.y / sample.trials)

    def refuses(self, sample: Sample) -> Mask:
        """Return the rows for which `read` refuses a sample."""
        return np.any(list(self._faults(sample).values()), axis=0)

    def grain(self, sample: Sample) -> Any:
        """Return the change of y that one count makes, or what stands for it among each series' measurements."""
        if self.counted:
            return 1 / trials_of(sample)
        least = sample.y.min(axis=-1, keepdims=True, where=sample.y > 0, initial=sample.y.max())
        return least if sample.y.ndim > 1 else float(least[0])

    def inside(self, values: Array, margin: Any) -> Array:
        """Return the values, kept so far from the edges of the range."""
        if self.top == math.inf:
            return np.maximum(values, margin)
        margin = np.minimum(margin, self.top / 2)
        return np.minimum(np.maximum(values, margin), self.top - np.maximum(margin, EPSILON / 2))

    def first_guess(self, sample: Sample) -> Array:
        """Return y, drawn in from the edges of its range by a part of a count."""
        return self.inside(sample.y, self.grain(sample) / (4 if self.has_trials else 2))

    def sigma(self, sample: Sample, fitted: Array, margin: Any = 1e-150) -> Array:
        """Return each point's standard deviation, but for the factor that the scatter gives."""
        return np.sqrt(self.variance(self.inside(fitted, margin)) / trials_of(sample))

    def deviances(self, sample: Sample, fitted: Array) -> Array:
        """Return the deviance residuals: the root of each point's deviance, with the sign of y - fitted."""
        y = sample.y
        squares = trials_of(sample) * self.deviance(y, self.inside(fitted, TINY))
        squares[((fitted < 0) & (y > 0)) | ((fitted > self.top) & (y < self.top))] = np.inf
        return np.copysign(np.sqrt(np.maximum(squares, 0)), y - fitted)

    def at_edge(self, sample: Sample, fitted: Array, share: float = AT_EDGE) -> Mask:
        """Return the rows where y is at an edge of the range, and the curve within this share of a count from it."""
        y = sample.y
        return np.asarray(((y == 0) | (y == self.top)) & (np.abs(y - fitted) < share * self.grain(sample)))

    def tangent_sigma(self, sample: Sample, fitted: Array, jacobian: Callable[[], Array]) -> Array:
        """Return the `sigma` that gives a fit its standard errors. `jacobian()` gives the curve's derivatives.

        A point at which the curve touches 0 has no variance, and would seem to fix the curve exactly. In truth m counts
        of 0 leave it free by about 1 / m, so they are given that variance. A tail that only nears 0 needs no such care.
        """
        sigma, near = self.sigma(sample, fitted), AT_EDGE * (1 if self.counted else sample.y.max())
        if near < fitted.min() and fitted.max() < self.top - near:
            return sigma
        if (touching := self.at_edge(sample, fitted)).any() and np.isfinite(
            design := jacobian() / sigma[:, None]
        ).all():
            leverage = np.sum((design[touching] @ inverse_factor(design, False)[0]) ** 2)
            if leverage > 0.1:
                return self.sigma(sample, fitted, self.grain(sample) / self.at_edge(sample, fitted, 1).sum())
        return sigma

    def limits(self, fitted: Array, below: Array, above: Array) -> tuple[Array, Array]:
        """Return the values that are so many of their own standard errors from the curve; NaN where it is out of range.

        `below` and `above` are those distances by the variance at the curve itself. For one count this is Wilson's
        interval. Close to an edge the error comes from other rows, and no longer shrinks with the curve.
        """
        ends = []
        for change in (-below, above):
            anchor = self.inside(fitted, np.maximum(np.abs(change) / 2, TINY))
            rest = 1 - anchor / self.top
            wilson = anchor / (1 - rest + rest * np.exp(-2 * np.arcsinh(change / (2 * anchor * rest)))) - anchor
            longer = np.where((anchor != fitted) & (np.abs(change) > np.abs(wilson)), change, wilson)
            ends.append(np.clip(fitted + longer, 0, self.top) + self._unless_outside(fitted))
        return ends[0], ends[1]

    def _unless_outside(self, fitted: Array) -> Array:
        return np.where((fitted < 0) | (fitted > self.top), np.nan, 0)

    def new_limits(self, fitted: Array, deviation: Array, reach: float, trials: Any) -> tuple[Array, Array]:
        """Return the limits of a new point. They leave the tails that normal noise has beyond `reach` deviations."""
        tail, mean = math.erfc(reach / math.sqrt(2)) / 2, self.inside(fitted, 1e-9 * self.counted)
        low, high = (self._quantiles(share, mean, deviation**2, round(trials)) for share in (tail, 1 - tail))
        return low + self._unless_outside(fitted), high + self._unless_outside(fitted)

    def _quantiles(self, share: Any, mean: Array, variance: Array, trials: float) -> Array:
        """Return the y that this share of new points lie below, given their mean and variance."""
        from scipy.special import gammaincinv

        return np.where(variance > 0, gammaincinv(mean * mean / variance, share) * variance / mean, mean)

    def chances(self, sample: Sample, fitted: Array) -> tuple[Array, Array]:
        """Return the chance of a count below each one, and of one that is no higher. Only counts have them."""
        raise NotImplementedError


class _Proportional(Family):
    """A variance in proportion to the curve."""

    variance_code = "mu"
    deviance_code = "2 * scipy.special.kl_div(y, mu)"

    def variance(self, fitted: Array) -> Array:
        return fitted

    def deviance(self, y: Array, fitted: Array) -> Array:
        return _divergence(y, fitted)

    def slopes(self, y: Array, fitted: Array) -> tuple[Array, Array]:
        fitted = np.maximum(fitted, TINY)
        return y / fitted - 1, y / fitted / fitted


class Poisson(_Proportional):
    """Counts of independent events."""

    key, title, subject, counted = "poisson", "Poisson", "counts", True
    assumption = "The counts were taken to follow a Poisson distribution about the curve."
    answer, explanation = "Counts", "Whole numbers of events (Poisson)"

    def log_likelihood(self, sample: Sample, deviance: float) -> float:
        return float(_at_own_mean(sample.y).sum()) - deviance / 2

    def _faults(self, sample: Sample) -> dict[str, Mask]:
        return {
            "y is negative in {}, and a count cannot be; fit the counts with no background taken off.": sample.y < 0,
            "y is not a whole number in {}, so it is no count; fit the raw counts, or let the scatter of "
            "measurements grow as the root of the curve.": _is_fraction(sample.y),
        }

    def _quantiles(self, share: Any, mean: Array, variance: Array, trials: float) -> Array:
        from scipy.special import betainc

        # A count whose mean is itself unsure is negative binomial. Its quantile is near that of a gamma variable.
        chance = np.minimum(mean / variance, 1 - 1e-7)
        least = np.maximum(np.rint(super()._quantiles(share, mean, variance, trials)) - 3, 0)
        below = betainc(mean * chance / (1 - chance), least + np.arange(1, 7)[:, None], chance) < share
        return least + np.count_nonzero(below, axis=0)

    def chances(self, sample: Sample, fitted: Array) -> tuple[Array, Array]:
        from scipy.special import pdtr

        counts = np.rint(sample.y)
        return np.where(counts > 0, pdtr(counts - 1, fitted), 0), pdtr(counts, fitted)


class Binomial(Family):
    """k successes in n trials. The curve is the chance of one."""

    key, title, subject, counted, has_trials, top = "binomial", "Binomial", "k of n", True, True, 1.0
    assumption = "The successes were taken to be binomial, with the curve as the chance of one."
    answer, explanation = "k of n", "The curve is the chance of a success (binomial)"
    variance_code = "mu * (1 - mu) / trials"
    deviance_code = "2 * trials * (scipy.special.kl_div(y, mu) + scipy.special.kl_div(1 - y, 1 - mu))"

    def variance(self, fitted: Array) -> Array:
        return fitted * (1 - fitted)

    def deviance(self, y: Array, fitted: Array) -> Array:
        return _divergence(y, fitted) + _divergence(1 - y, 1 - fitted)

    def slopes(self, y: Array, fitted: Array) -> tuple[Array, Array]:
        chance, rest = np.maximum(fitted, TINY), np.maximum(1 - fitted, TINY)
        hits, misses = y / chance, (1 - y) / rest
        return hits - misses, hits / chance + misses / rest

    def log_likelihood(self, sample: Sample, deviance: float) -> float:
        # k of n is a pair of Poisson counts whose sum is known.
        n = trials_of(sample)
        return (
            float((_at_own_mean(sample.y * n) + _at_own_mean(n - sample.y * n) - _at_own_mean(n)).sum()) - deviance / 2
        )

    def _faults(self, sample: Sample) -> dict[str, Mask]:
        k, n = sample.y, trials_of(sample)
        return {
            "n is not a whole number from 1 in {}; it must be the number of trials.": (n < 1) | _is_fraction(n),
            "k is negative in {}; y must be the number of successes.": k < 0,
            "k is above n in {}; y must be the number of successes, and n that of all trials.": k > n,
            "k is not a whole number in {}; y must be the number of successes, not their share.": _is_fraction(k),
        }

    def _quantiles(self, share: Any, mean: Array, variance: Array, trials: float) -> Array:
        from scipy.special import betaincinv, betaln

        # k is beta-binomial where its chance is itself unsure. Of very many trials, the share is a beta variable.
        relative = np.clip(variance / self.variance(mean), (1 + 1e-6) / trials, 1 - 1e-9)
        if trials > MOST_SUMMED:
            return np.asarray(betaincinv(mean * (1 / relative - 1), (1 - mean) * (1 / relative - 1), share))
        size = np.maximum((1 - relative) / np.abs(relative - 1 / trials), 1e-9)
        k, a, b = np.arange(trials)[:, None], mean * size, (1 - mean) * size
        chances = np.exp(betaln(k + a, trials - k + b) - betaln(a, b) - betaln(k + 1, trials - k + 1)) / (trials + 1)
        return np.count_nonzero(chances.cumsum(axis=0) < share, axis=0) / trials + 0 * size

    def chances(self, sample: Sample, fitted: Array) -> tuple[Array, Array]:
        from scipy.special import betaincc

        n = np.rint(trials_of(sample))
        k = np.rint(sample.y * n)
        return np.where(k > 0, betaincc(k, n - k + 1, fitted), 0), np.where(k < n, betaincc(k + 1, n - k, fitted), 1)


class Relative(Family):
    """A standard deviation in proportion to the curve. The likelihood is that of the gamma distribution."""

    key, title, subject, power = "relative", "relative scatter", "relative scatter", 2
    assumption = "The points were weighted for a standard deviation in proportion to the fitted curve."
    answer, explanation = "Measurements, relative scatter", "The scatter is a share of the curve’s height"
    has_density = True
    variance_code = "mu**2"
    deviance_code = "2 * (y / mu - 1 - np.log(y / mu))"

    def variance(self, fitted: Array) -> Array:
        return fitted * fitted

    def deviance(self, y: Array, fitted: Array) -> Array:
        return _divergence(fitted, y) / fitted + np.where(fitted > 0, 0, np.inf)

    def slopes(self, y: Array, fitted: Array) -> tuple[Array, Array]:
        ratio = y / fitted
        return (ratio - 1) / fitted, (2 * ratio - 1) / fitted / fitted

    def log_likelihood(self, sample: Sample, deviance: float) -> float:
        # As in R, the shape is n / deviance. Beyond 1e6 its terms cancel, and Stirling's formula is exact.
        shape = len(sample.y) / deviance
        height = (
            math.log(shape / 2 / math.pi) / 2 if shape > 1e6 else shape * math.log(shape / math.e) - math.lgamma(shape)
        )
        return len(sample.y) * (height - 0.5) - float(np.log(sample.y).sum())

    def _faults(self, sample: Sample) -> dict[str, Mask]:
        refusal = "y ≤ 0 in {}, which scatter in proportion to the curve cannot give; leave those out, or keep it even."
        return {refusal: sample.y <= 0}


class Root(_Proportional):
    """A standard deviation in proportion to the root of the curve, as of counts in an unknown unit."""

    key, title, subject = "sqrt", "scatter as √curve", "scatter that grows as the root of the curve"
    assumption = "The points were weighted for a variance in proportion to the fitted curve."
    answer, explanation = "Measurements, scatter as √y", "The scatter grows as the root of the curve"

    def log_likelihood(self, sample: Sample, deviance: float) -> float:
        """Return Nelder and Pregibon's extended quasi-likelihood, in which a y of 0 stands for a sixth of a count."""
        n, y = len(sample.y), np.maximum(sample.y, self.grain(sample) / 6)
        return -(n * math.log(2 * math.pi * math.e * deviance / n) + float(np.log(y).sum())) / 2

    def _faults(self, sample: Sample) -> dict[str, Mask]:
        return {
            "y is negative in {}, which scatter that grows from 0 with the curve cannot give; leave those out, "
            "or keep it even.": sample.y < 0,
            "y is 0 in {}, which is all of them, so there is no scatter to measure.": np.full(
                len(sample.y), not sample.y.any()
            ),
        }


FAMILIES: dict[str, Family] = {family.key: family for family in (Relative(), Root(), Poisson(), Binomial())}
COUNTS = tuple(key for key, family in FAMILIES.items() if family.counted)
"""The families that are values of `loss`."""
SCATTERS = ("even", *(key for key in FAMILIES if key not in COUNTS))
"""The values of `scatter`."""


def trials_of(sample: Sample) -> Any:
    """Return how many trials each row stands for."""
    return 1.0 if sample.trials is None else sample.trials


def _divergence(y: Array, mean: Array) -> Array:
    """Return 2(y·ln(y / mean) - y + mean), without the loss of digits where the two are close."""
    change = y - mean
    logarithm = np.where(change > -mean / 2, np.log1p(change / mean), np.log(y / mean))
    return 2 * (np.where(y > 0, y * logarithm, 0) - change)


def _at_own_mean(counts: Array) -> Array:
    """Return ln of the Poisson chance of each count, if that is also its mean."""
    from scipy.special import gammaln, xlogy

    return np.asarray(xlogy(counts, counts) - counts - gammaln(counts + 1))


def _is_fraction(values: Array) -> Mask:
    return np.asarray(np.abs(values - np.rint(values)) > 1e-6)
