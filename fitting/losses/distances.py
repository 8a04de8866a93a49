"""How far points that have errors on x as well as y are from a curve, in their own standard deviations.

Near a point's nearest x the curve is its tangent, and the point's variance is sigma² + (slope · x_sigma)².
With several predictors, the errors are on the first.
"""

from typing import Protocol

import numpy as np

from leastwise.fitting.sample import Array, Predictors, Sample, x_of

STEP = 1e-3
"""The step for the curve's slope, as a share of x_sigma."""


class Evaluable(Protocol):
    """The part of a curve that its errors are measured with."""

    def evaluate(self, predictors: Predictors) -> Array: ...
    def residuals(self, sample: Sample) -> Array: ...
    def jacobian(self, predictors: Predictors) -> Array: ...


def effective_sigma(curve: Evaluable, sample: Sample, x: Array) -> Array:
    sigma, x_sigma = _sigmas(sample)
    return np.hypot(sigma, _slope(curve, sample, x) * x_sigma)


def distances(curve: Evaluable, sample: Sample, places: Predictors) -> Array:
    """Return the distance from each point to the curve at `places`, which is positive above the curve."""
    sigma, x_sigma = _sigmas(sample)
    above = (sample.y - curve.evaluate(places)) / sigma
    aside = (x_of(places) - sample.x) / x_sigma
    return np.copysign(np.hypot(above, aside), curve.residuals(sample))


def nearest_x(curve: Evaluable, sample: Sample) -> Array:
    """Return each point's nearest x, by Gauss–Newton steps on all at once. A step that does not help is halved."""
    sigma, x_sigma = _sigmas(sample)
    x, damping = sample.x, np.ones(len(sigma))
    above = curve.residuals(sample) / sigma
    cost = above * above
    for _ in range(60):
        slope = _slope(curve, sample, x) * x_sigma / sigma
        step = damping * (slope * above - (x - sample.x) / x_sigma) / (1 + slope * slope)
        if not (np.abs(step) * np.hypot(1, slope) > 1e-6).any():
            break
        trial = x + step * x_sigma
        trial_above = (sample.y - curve.evaluate(moved(sample, trial))) / sigma
        trial_cost = trial_above**2 + ((trial - sample.x) / x_sigma) ** 2
        nearer = trial_cost < cost
        x, above = np.where(nearer, trial, x), np.where(nearer, trial_above, above)
        cost, damping = np.where(nearer, trial_cost, cost), np.where(nearer, damping, damping / 2)
    return x


def distortion(curve: Evaluable, sample: Sample, places: Predictors, size: float) -> tuple[Array, Array]:
    """Return how far the curve's bend offsets each distance, and the noise in each row of the weighted design.

    Both come from each point's nearest x straying along the curve from its true one. `size` scales the error bars.
    """
    (sigma, x_sigma), x = _sigmas(sample), x_of(places)
    effective = effective_sigma(curve, sample, x)
    stray = size * x_sigma * sigma / effective
    left, right = moved(sample, x - stray / 10), moved(sample, x + stray / 10)
    bend = 50 * (curve.evaluate(left) + curve.evaluate(right) - 2 * curve.evaluate(places))
    blur = 5 * (curve.jacobian(right) - curve.jacobian(left))
    return np.nan_to_num(bend) / effective / (size or 1), np.nan_to_num(blur / effective[:, None])


def _slope(curve: Evaluable, sample: Sample, x: Array) -> Array:
    step = np.maximum(STEP * _sigmas(sample)[1], 1e-14 * np.abs(x))
    left, right = x - step, x + step
    low, high = (curve.evaluate(moved(sample, side)) for side in (left, right))
    slope = (high - low) / (right - left)
    if not np.isfinite(slope).all():
        # At the edge of the model's domain, such as sqrt(x) at 0, one side has to do.
        middle = curve.evaluate(moved(sample, x))
        one_sided = np.where(np.isfinite(high), high - middle, middle - low) / step
        slope = np.where(np.isfinite(slope), slope, np.nan_to_num(one_sided, posinf=0, neginf=0))
    return slope


def moved(sample: Sample, x: Array) -> Predictors:
    return {**sample.predictors, sample.x_name: x}


def _sigmas(sample: Sample) -> tuple[Array, Array]:
    assert sample.sigma is not None
    assert sample.x_sigma is not None
    return sample.sigma, sample.x_sigma
