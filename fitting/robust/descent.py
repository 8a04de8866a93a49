"""The nearest minimum of a reweighting loss.

Least squares with the weights of the present errors never raises the loss, but closes in slowly. So near a minimum a
linear curve takes Newton's steps, and any other curve takes the weights at which its tangent would come to rest.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.curve import Curve
from leastwise.fitting.losses.noise import Noise, unweigh, weigh
from leastwise.fitting.losses.norms import LeastSquares
from leastwise.fitting.losses.robust import FAR, Reweighting, in_scales
from leastwise.fitting.sample import Array, Sample
from leastwise.fitting.tangent import Tangent
from leastwise.lazy import lazy

MOST_STEPS = 500
NEWTON_STEPS = 40
"""Under a loss with no ceiling, the scale can make Newton's steps swing. After so many, only plain ones are taken."""
NEAR = 0.25
"""A longer Newton's step, in scales, might leap to another minimum."""
CLOSE = 1e-8
"""A step that moves the curve by this share of the scale is the last."""
FAINT = 1e-4
RIDGE = 1e-13


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows of a fit, with its noise."""

    sample: Sample
    noise: Noise

    @lazy
    def scaled(self) -> Sample:
        return self.noise.on_scale(self.sample)

    @lazy
    def rounding(self) -> Array:
        """The size of each row's error that is due to arithmetic. No wrong point has a say in another's."""
        y = self.scaled.y
        deviations = np.abs(y - np.median(_some(y)))
        spread = np.median(_some(deviations)) or deviations[deviations > 0].min(initial=1.0)
        return weigh(1e-10 * (deviations + spread) + 4e-15 * np.abs(y), self.scaled.sigma)

    @lazy
    def least_scale(self) -> float:
        """A scale below this is that of an exact fit."""
        return float(np.median(_some(self.rounding)))

    def thinned(self, most: int) -> "Rows":
        return self if len(self.sample.y) <= most else Rows(self.sample.thinned(most), self.noise)

    def errors(self, curve: Curve) -> Array:
        return Tangent(curve, self.sample, self.noise).errors

    def columns(self, curve: Curve) -> Array:
        """Return the transposed design. A derivative that is not finite counts as 0."""
        return np.nan_to_num(Tangent(curve, self.sample, self.noise).design.T, posinf=0, neginf=0)

    def weighted(self, weights: Array, curve: Curve, errors: Array) -> Sample:
        """Return the rows that have weight, on the minimised scale and with the weights in their error bars.

        A row of `FAINT` weight is drawn in towards the curve with the same pull, so that it cannot swamp the others.
        """
        rows, raised = self.scaled, np.maximum(weights, FAINT)
        fitted = self.noise.scaled(curve.evaluate(rows.predictors))
        y = np.where(weights < FAINT, fitted + unweigh(errors, rows.sigma) * weights / raised, rows.y)
        rows = replace(rows, y=y, sigma=unweigh(raised**-0.5, rows.sigma))
        return rows if weights.all() else rows.take(np.flatnonzero(weights))


class Reached(NamedTuple):
    curve: Curve
    errors: Array
    scale: float
    converged: bool


@dataclass(frozen=True, eq=False)
class RobustDescent:
    """Descends on one set of rows. The caller silences floating-point warnings."""

    rows: Rows
    loss: Reweighting
    fixed_scale: float | None = None
    """If none is given, the scale follows the errors."""

    def run(self, curve: Curve, steps: int = MOST_STEPS, tolerance: float = CLOSE) -> Reached:
        errors = self.rows.errors(curve)
        if not len(curve.coordinates):
            return Reached(curve, errors, self._scale(errors, 0), True)
        if not curve.linear:
            return self._along_curve(curve, errors, min(steps, MOST_STEPS // 5), tolerance)
        # The errors are worked out from the coordinates each time, so that a wild start leaves no rounding in them.
        target = self.rows.errors(curve.at(0 * curve.coordinates))
        point, *end = self._along_line(self.rows.columns(curve), target, curve.coordinates, steps, tolerance)
        return Reached(curve.at(point), *end)  # type: ignore[arg-type]

    def weights(self, errors: Array, scale: float) -> Array:
        """Return each row's weight. In an exact fit, only the rows on the curve have any."""
        if scale <= self.rows.least_scale:
            return (np.abs(errors) <= 10 * self.rows.rounding).astype(float)
        return self.loss.weights(in_scales(errors, scale)) * np.isfinite(errors)

    def weighted(self, reached: Reached) -> Sample:
        """Return the rows with the weights that this loss gives them at a curve."""
        return self.rows.weighted(self.weights(reached.errors, reached.scale), reached.curve, reached.errors)

    def total(self, errors: Array, scale: float) -> float:
        return float(self.loss.penalty(in_scales(errors, max(scale, self.rows.least_scale))).sum())

    def _scale(self, errors: Array, parameters: int) -> float:
        return float(self.loss.robust_scale(errors, parameters)) if self.fixed_scale is None else self.fixed_scale

    def _is_short(self, length: float, scale: float, tolerance: float) -> bool:
        return not length > tolerance * scale + 0.05 * self.rows.least_scale

    def _along_line(
        self, columns: Array, target: Array, point: Array, steps: int, tolerance: float
    ) -> tuple[Array, Array, float, bool]:
        """Return the point that fits the target best by the columns, its errors, its scale, and whether it settled."""
        errors = target - point @ columns
        scale, rows, damping = self._scale(errors, len(point)), len(errors), 0.0
        newton_steps = NEWTON_STEPS if self.loss.growth else steps
        for taken in range(steps):
            weights = self.weights(errors, scale)
            hessian, pull = (columns * weights) @ columns.T, columns @ (weights * in_scales(errors, 1))
            step, moved = solve_step(hessian, pull), None
            length = math.sqrt(abs(step @ pull) / rows)
            if self.rows.least_scale < scale and length < NEAR * scale and taken < newton_steps:
                curvature = (columns * self.loss.curvature(in_scales(errors, scale))) @ columns.T
                newton = solve_step(curvature + damping * (hessian - curvature), pull)
                if newton @ pull > 0 and newton @ hessian @ newton < rows * (NEAR * scale) ** 2:
                    trial = target - (point + newton) @ columns
                    if length < 1e-5 * scale or self.total(trial, scale) <= self.total(errors, scale):
                        step, moved = newton, trial
                # Where the loss is flat or curves downwards, a step between Newton's and the plain one does best.
                damping = min(4 * damping + 0.01, 0.5) if moved is None else damping / 4
            if not np.isfinite(step).all():
                break
            point = point + step
            errors = target - point @ columns if moved is None else moved
            scale, before = self._scale(errors, len(point)), scale
            if self._is_short(max(length, abs(scale - before)), scale, tolerance):
                return point, errors, scale, True
        return point, errors, scale, False

    def _along_curve(self, curve: Curve, errors: Array, steps: int, tolerance: float) -> Reached:
        size = len(curve.coordinates)
        scale, look_ahead, longest = self._scale(errors, size), 0, math.inf
        for taken in range(steps):
            foreseen, foreseen_scale, rested = errors, scale, True
            if taken >= look_ahead:
                tangent = self.rows.columns(curve), np.where(np.isfinite(errors), errors, FAR)
                _, foreseen, foreseen_scale, rested = self._along_line(*tangent, np.zeros(size), 20, tolerance)
            weights = self.weights(foreseen, foreseen_scale) * np.isfinite(errors)
            if np.count_nonzero(weights) < size:
                break
            try:
                trial = curve.refit(self.rows.weighted(weights, curve, errors), LeastSquares())
            except InputError:
                break
            moved = self.rows.errors(trial)
            new_scale = self._scale(moved, size)
            length = math.sqrt(np.average(in_scales(moved - errors, 1) ** 2, weights=weights))
            short = self._is_short(length, new_scale, 10 * tolerance)
            if short and foreseen is errors:
                return Reached(trial, moved, new_scale, True)
            if foreseen is not errors:
                # The tangent may have no more to tell, or mislead, as at a bound. Then plain steps go on for a while.
                # Steps that do not shrink may be swinging, unless they are still on their way down from a saddle.
                swings = length > longest and (rested or not new_scale < scale)
                if short or swings or self.total(moved, new_scale) > self.total(errors, new_scale):
                    look_ahead = taken + 4
                    continue
                longest = 0.7 * length
            curve, errors, scale = trial, moved, new_scale
        return Reached(curve, errors, scale, False)


def solve_step(hessians: Array, pulls: Array, damping: Array | float = RIDGE) -> Array:
    """Solve normal equations, one set or many. There is no step in a direction that they leave open."""
    units = (np.abs(np.diagonal(hessians, axis1=-2, axis2=-1)) + 1e-300) ** -0.5
    # Where a diagonal has underflowed and its row has not, entries beyond 1 would swamp the damping.
    system = np.nan_to_num(hessians * units[..., None] * units[..., None, :], posinf=0, neginf=0)
    system[np.abs(system) > 2] = 0
    system += np.multiply.outer(damping, np.eye(pulls.shape[-1]))
    return np.linalg.solve(system, (pulls * units)[..., None])[..., 0] * units


def _some(values: Array) -> Array:
    return values[:: len(values) // 2000 + 1]
