"""The noise of a fit: the one place where error bars, the scale of y and scatter that follows the curve are applied.

A sample carries its error bars, since they belong to its rows. A solver is given the rows `on_scale`, and weighs them
with the functions at the end of this module. To first order, the standard deviation of ln y is sigma / y.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from leastwise.errors import InputError, name_rows
from leastwise.fitting.losses.distances import Evaluable, distances, distortion, effective_sigma, moved, nearest_x
from leastwise.fitting.losses.families import Family
from leastwise.fitting.sample import Array, Index, Mask, Predictors, Sample


@dataclass(frozen=True, kw_only=True)
class Noise:
    """How a sample's error bars are meant, and on which scale of y the errors are minimised."""

    absolute: bool = True
    """Whether error bars are standard deviations. If not, they are weights, and the scatter gives their size."""
    logarithmic: bool = False
    """Whether the errors are those of ln y."""
    family: Family | None = None
    """How the variance follows the curve, if it does. That takes the place of error bars."""

    @property
    def counted(self) -> bool:
        """Whether y is a count, whose variance follows from the curve alone."""
        return self.family is not None and self.family.counted

    def read(self, sample: Sample) -> Sample:
        """Return the rows as they are fitted, or refuse those that this noise cannot give."""
        if sample.trials is not None and not (self.family and self.family.has_trials):
            raise InputError("A number of trials is for k of n; choose the binomial loss, or leave the trials out.")
        if self.family and self.logarithmic:
            raise InputError(
                f"A fit of ln y has its own weights, so it cannot go with {self.family.subject}; choose one."
            )
        return self.family.read(sample) if self.family else sample

    def refuses(self, sample: Sample) -> Mask:
        """Return the rows that this noise cannot give."""
        if self.family:
            return self.family.refuses(sample)
        return (sample.y <= 0) & self.logarithmic

    def is_known(self, sample: Sample) -> bool:
        """Return whether error bars or counting, and not the scatter, set the size of the noise."""
        return self.counted or (self.absolute and sample.sigma is not None)

    def described(self, sample: Sample) -> str:
        """Return how the points are weighted, as a sentence of a methods paragraph."""
        if self.family:
            return self.family.assumption
        if sample.x_sigma is not None:
            return "Each point’s distance from the curve was measured in units of its error bars on x and y."
        if sample.sigma is None:
            lead = "The residuals were those of ln y, and all" if self.logarithmic else "All"
            return f"{lead} points had equal prior weight."
        if self.logarithmic:
            return "The residuals were those of ln y, each divided by its relative error bar."
        return "Each residual was divided by its error bar."

    def on_scale(self, sample: Sample) -> Sample:
        """Return the rows with y and its error bars on the minimised scale."""
        if not self.logarithmic:
            return sample
        log_y = logarithm(sample.y, "y", sample, "leave those rows out or fit y directly, without linearizing")
        return replace(sample, y=log_y, sigma=self.error_bars(sample))

    def error_bars(self, sample: Sample) -> Array | None:
        """Return the error bars on y, on the minimised scale. They are the same for every curve."""
        return None if sample.sigma is None else self.from_y(sample.sigma, sample.y)

    def places(self, curve: Evaluable, sample: Sample) -> tuple[Predictors, Array | None]:
        """Return where each point is compared with the curve, and the standard deviation of its error there."""
        if self.family:
            fitted, jacobian = curve.evaluate(sample.predictors), partial(curve.jacobian, sample.predictors)
            return sample.predictors, self.family.tangent_sigma(sample, fitted, jacobian)
        if sample.x_sigma is None:
            return sample.predictors, self.error_bars(sample)
        x = nearest_x(curve, sample)
        return moved(sample, x), effective_sigma(curve, sample, x)

    def errors(self, curve: Evaluable, sample: Sample, places: Predictors, residuals: Array | None) -> Array:
        """Return the errors that a loss measures. `residuals` are y - fitted, if they are at hand."""
        if sample.x_sigma is not None:
            return distances(curve, sample, places)
        if self.family:
            fitted = curve.evaluate(places)
            return weigh(sample.y - fitted, self.family.sigma(sample, fitted))
        if self.logarithmic:
            residuals = np.log(sample.y / curve.evaluate(places))
        return weigh(curve.residuals(sample) if residuals is None else residuals, self.error_bars(sample))

    def gradient(self, curve: Evaluable, predictors: Predictors) -> Array:
        """Return the curve's derivatives by its coordinates on the minimised scale, one row for each x."""
        jacobian = curve.jacobian(predictors)
        return jacobian / curve.evaluate(predictors)[:, None] if self.logarithmic else jacobian

    def can_bias(self, sample: Sample) -> bool:
        """Return whether the noise has a `distortion`."""
        return sample.x_sigma is not None or (self.logarithmic and sample.sigma is not None)

    def distortion(
        self, curve: Evaluable, sample: Sample, places: Predictors, size: float
    ) -> tuple[Array, Array | None]:
        """Return the mean of each error about the true curve and, with errors on x, the noise in the weighted design.

        The mean is in units of `size`, which is the standard deviation of an error divided by its sigma.
        """
        if sample.x_sigma is not None:
            return distortion(curve, sample, places, size)
        sigma = self.error_bars(sample)
        assert sigma is not None
        # A point that falls high by chance gets a smaller sigma / y, and so more weight, unless sigma follows y.
        return 1.5 * size * sigma * (np.ptp(sigma) > 0.1 * sigma.min()), None

    def rounding(self, sample: Sample) -> float:
        """Return the size below which an unweighted error is that of arithmetic."""
        y = self.on_scale(sample).y
        low, high = float(y.min()), float(y.max())
        return max(4e-15 * max(-low, high, float(self.logarithmic)), 1e-11 * (high - low), 1e-150)

    def scaled(self, y: Array) -> Array:
        """Return values of y on the minimised scale."""
        return np.log(y) if self.logarithmic else y

    def shifted(self, y: Array, change: Array) -> Array:
        """Return the values that differ from y by so much on the minimised scale."""
        return y * np.exp(change) if self.logarithmic else y + change

    def from_y(self, change: Array, y: Array) -> Array:
        """Return a small change of y as one on the minimised scale."""
        return change / y if self.logarithmic else change

    def to_y(self, change: Array, y: Array | float) -> Array:
        """Return a small change on the minimised scale as one of y."""
        return change * y if self.logarithmic else change

    def limits(self, fitted: Array, below: Array, above: Array) -> tuple[Array, Array]:
        """Return the values of y that are so far below and above the curve on the minimised scale, kept in range."""
        if self.family:
            return self.family.limits(fitted, below, above)
        return self.shifted(fitted, -below), self.shifted(fitted, above)

    def code(self, sample: Sample) -> str:
        """Return a script's statements that put y, as `target`, and `sigma` on the minimised scale."""
        if not self.logarithmic:
            return "target = y\n"
        return "target = np.log(y)\n" + ("" if sample.sigma is None else "sigma = sigma / y\n")


def logarithm(values: Array, name: str, sample: Sample, remedy: str) -> Array:
    """Return ln of a sample's column, or refuse the rows where it is undefined."""
    if values.min() <= 0:
        raise InputError(
            f"{name} ≤ 0 in {name_rows(sample.rows[values <= 0])}, where ln {name} is undefined; {remedy}."
        )
    return np.log(values)


def weigh(values: Array, sigma: Array | None, rows: Index = slice(None)) -> Array:
    """Return the values in units of their error bars. Their last axis runs over the `rows`."""
    return values if sigma is None else values / sigma[rows]


def unweigh(values: Array, sigma: Array | None) -> Array:
    return values if sigma is None else values * sigma


def relative_weights(sigma: Array | None) -> Array | None:
    """Return 1 / sigma, scaled so that the largest is 1 and no product overflows."""
    return None if sigma is None else sigma.min() / sigma


def inverse_variance(sample: Sample) -> Array:
    """Return 1 / sigma² for each row, scaled so that the largest is 1."""
    weights = relative_weights(sample.sigma)
    return np.ones(len(sample.y)) if weights is None else weights**2 + 1e-200
