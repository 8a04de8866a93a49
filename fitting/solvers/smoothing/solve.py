"""A smoothing spline under any loss and noise, by reweighting the one of least squares.

Where y must stay above 0, or between 0 and 1, the spline is that of ln y or of the log odds. The smoothness is chosen
on pseudo-data, whose least-squares spline is that of the loss (Oh, Nychka and Lee 2007): the curve plus the loss's
slope over its mean curvature. A loss with a corner, or one steeper than a square, has no steady pseudo-data, and takes
the smoothness that Huber's loss or least squares finds.

The choice is by AICc, but by restricted likelihood on few rows and under a loss that resists far points. On precise
data AICc leaves the roughness so much dearer than the misfit that such a loss would give up sound points to lessen it.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from leastwise.errors import InputError, count
from leastwise.fitting.curve import Penalty, Solution
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.noise import Noise
from leastwise.fitting.losses.norms import LeastSquares
from leastwise.fitting.losses.robust import NORMAL_MEDIAN, Huber, Reweighting, Weighing, in_scales
from leastwise.fitting.piecewise import IDENTITY, LOGARITHM, LOGIT, Link
from leastwise.fitting.sample import Array, Sample
from leastwise.fitting.severity import Caution, Fault
from leastwise.fitting.solvers.smoothing.basis import distinct_places
from leastwise.fitting.solvers.smoothing.curve import Spline
from leastwise.fitting.solvers.smoothing.squares import KNOTS, Smooth, Wanted, smooth
from leastwise.lazy import lazy

FEWEST_PLACES = 4
FEW_ROWS = 25
"""Up to so many, AICc charges so much for a parameter that it would take a clear wave for a line."""
MOST_CELLS = 6e7
"""Rows × effective parameters, up to which the errors and checks of a spline fit in memory."""
CORNER = 0.02
"""Within so many scales of 0, the corner of a loss is rounded."""
ROUNDS, MOST_STEPS = 3, 150
CLOSE, NEAR = 1e-6, 1e-2
"""A step of the first many scales is the last. One of the second will do to choose the smoothness by."""
AT_LIMIT = Caution("The points have more detail than a spline can follow at once; fit a narrower range of x.")
UNSETTLED = Fault(
    "The spline did not settle, so this may not be the best curve; make it smoother, or try another loss."
)


class _Working(NamedTuple):
    """The rows as a spline's own values see them."""

    misses: Array
    sigma: Array

    @property
    def errors(self) -> Array:
        return self.misses / self.sigma


@dataclass(frozen=True, eq=False)
class _Rows:
    """Rows in order of x, on the minimised scale."""

    sample: Sample
    noise: Noise

    @lazy
    def link(self) -> Link:
        family = self.noise.family
        return IDENTITY if family is None else LOGIT if family.top < math.inf else LOGARITHM

    @lazy
    def unit(self) -> float:
        """Error bars count in this unit, so that no weight overflows."""
        return 1.0 if self.sample.sigma is None else float(np.median(self.sample.sigma))

    def in_range(self, values: Array, share: float = 1e-9) -> Array:
        """Return the y for a spline's values, kept this share of a count from the edges of their range."""
        family, y = self.noise.family, self.link.to_y(values)
        return family.inside(y, share * family.grain(self.sample)) if family else y

    def about(self, values: Array, found: Smooth | None = None) -> _Working:
        sample, fitted = self.sample, self.in_range(values)
        if family := self.noise.family:
            slopes = self.link.slope(fitted)
            return _Working((sample.y - fitted) / slopes, family.sigma(sample, fitted) / slopes)
        sigma = np.ones(len(values)) if sample.sigma is None else sample.sigma
        if found and sample.x_sigma is not None:
            sigma = np.hypot(sigma, sample.x_sigma * found.modes.gaps.slopes(found.cubics))
        return _Working(sample.y - fitted, sigma / self.unit)

    def first_values(self, resistant: bool) -> Array:
        """Return y on the scale of the spline. If `resistant`, each is drawn in towards the median of five."""
        family = self.noise.family
        values = self.link.from_y(family.first_guess(self.sample) if family else self.sample.y)
        if not resistant:
            return values
        medians = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(values, 2, "reflect"), 5), axis=1)
        sigma = self.about(medians).sigma
        reach = 2 * sigma * np.median(np.abs(np.diff(values)) / np.hypot(sigma[1:], sigma[:-1])) / NORMAL_MEDIAN
        return values.clip(medians - reach, medians + reach)


@np.errstate(all="ignore")
def fit_spline(sample: Sample, loss: Loss, noise: Noise, fewest: float, most: float) -> Solution:
    """Return the best spline with effective parameters in this range."""
    order = np.argsort(sample.x)
    # Rows that share an x keep their order, which only the slower sort ensures.
    order = order if np.diff(sample.x[order]).all() else np.argsort(sample.x, kind="stable")
    rows = _Rows(noise.on_scale(sample).take(order), noise)
    places = distinct_places(rows.sample.x)
    limit = min(KNOTS[-1] / 1.5, max(MOST_CELLS / len(order), 30))
    _check_size(len(places), fewest, limit)
    if noise.family and noise.family.at_edge(sample, np.full(len(order), sample.y[0])).all():
        raise InputError(f"y is {sample.y[0]:g} in every row, so there is nothing to smooth; check the column.")
    # The data never choose a curve that leaves no row to show the scatter.
    most = max(min(most, limit, len(order) - 1), fewest)
    wanted = Wanted(fewest, most, noise.counted, by_likelihood=loss.growth < 2 or len(order) <= FEW_ROWS)
    loss.require_rows(len(order), math.ceil(fewest))

    values = rows.first_values(resistant=loss.growth < 2)
    found = smooth(rows.sample.x, places, values, rows.about(values).sigma ** -2, wanted)
    descent, converged = _Descent(rows, loss, 1.0, 1.0), True
    if noise.family or sample.x_sigma is not None or not loss.quadratic:
        found, descent, converged = _reweighted(rows, places, found, loss, wanted)

    size = fewest if fewest == most else found.effective_parameters
    notes = [AT_LIMIT] * (fewest < most and size > 0.95 * limit) + [UNSETTLED] * (not converged)
    weight = found.penalty * descent.curvature * np.float64(found.modes.gaps.span) ** 3 / rows.unit / rows.unit
    penalty = Penalty(float(size), float(weight), loss, descent.scale / rows.unit)
    curve = Spline.of(found, (LOGARITHM if noise.logarithmic else rows.link).formula, penalty, noise.logarithmic)
    weighing = None
    if isinstance(loss, Reweighting):
        weights = np.empty(len(order))
        weights[order] = descent.weights(rows.about(found.values).errors)
        weighing = Weighing(loss, 0.0 if descent.exact else penalty.scale, weights, curve.coordinates)
    return Solution(curve, tuple(notes), converged=converged, weighing=weighing)


def _check_size(places: int, fewest: float, limit: float) -> None:
    has = f"There {'is' if places == 1 else 'are'} only {count(places, 'distinct x value')}"
    if places < FEWEST_PLACES:
        raise InputError(f"{has}; a spline needs {FEWEST_PLACES}, so use more points or a line.")
    if fewest > places:
        raise InputError(f"{has}, so a spline can have no more effective parameters than that; make it smoother.")
    if fewest > limit:
        raise InputError(f"On so many rows a spline can have up to {limit:.0f} effective parameters; make it smoother.")


def _reweighted(
    rows: _Rows, places: Array, found: Smooth, loss: Loss, wanted: Wanted
) -> tuple[Smooth, "_Descent", bool]:
    """Choose the smoothness again in a few rounds, and then go to the minimum of the loss with it."""
    pilot = Huber() if loss.growth < 2 else LeastSquares()
    for guide in [pilot] * ROUNDS + [loss] * isinstance(loss, Reweighting):
        descent = _Descent.at(rows, guide, found)
        found = descent.run(found, NEAR)[0]
        working = rows.about(values := found.values, found)
        pseudo = values + working.misses * descent.weights(working.errors) / descent.curvature
        found = smooth(rows.sample.x, places, pseudo, working.sigma**-2, wanted)
    descent = _Descent.at(rows, loss, found)
    found, converged = descent.run(found, CLOSE)
    return found, descent, converged


@dataclass(frozen=True, eq=False)
class _Descent:
    """Minimises the sum of a loss's penalties plus the roughness, at one scale and smoothness."""

    rows: _Rows
    loss: Loss
    scale: float
    curvature: float
    """The mean curvature of the loss. The penalty is multiplied by it, so that it smooths as in least squares."""
    exact: bool = False
    """Whether most of the points lie on the curve, so that the scale is only that of rounding."""

    @classmethod
    def at(cls, rows: _Rows, loss: Loss, found: Smooth) -> "_Descent":
        working = rows.about(found.values, found)
        errors, least = working.errors, 1e3 * Noise().rounding(replace(rows.sample, y=found.values))
        if isinstance(loss, Reweighting):
            scale = loss.robust_scale(errors, 0)
        else:
            scale = np.median(np.abs(errors)) / NORMAL_MEDIAN if loss.growth < 2 else np.abs(errors).max()
            scale *= loss.scale(errors / scale) if scale > 0 else 1
        # The roughness counts as scatter too, which makes up for a curve that has been drawn to the points.
        scale = math.hypot(scale, *found.coefficients[2:] * math.sqrt(found.penalty / len(errors)))
        least /= float(np.median(working.sigma))
        descent = cls(rows, loss, max(scale, least), 1.0, exact=scale <= least)
        # The slope is differenced over a width that holds some of the errors, which a corner needs.
        width, errors = descent.scale / (2 if loss.growth < 2 else 100), errors - np.quantile(errors, loss.share)
        above, below = ((errors + way) * descent.weights(errors + way) for way in (width, -width))
        return replace(descent, curvature=max(float(np.mean(above - below)) / (2 * width), 1e-30))

    def weights(self, errors: Array) -> Array:
        """Return the weights with which least squares has the slope of the loss."""
        weights = self.loss.weights(np.maximum(np.abs(in_scales(errors, self.scale)), CORNER))
        return weights * (1 + (2 * self.loss.share - 1) * np.sign(errors))

    def run(self, found: Smooth, tolerance: float) -> tuple[Smooth, bool]:
        """Step until the curve moves by less than so many scales. Return it, and whether it is near its minimum."""
        modes, values = found.modes, found.values
        penalties = self.curvature * found.penalty * modes.penalised
        units = (modes.sizes + found.penalty * modes.penalised) ** -0.5
        for _ in range(MOST_STEPS):
            working = self.rows.about(values, found)
            weights = self.weights(working.errors) / working.sigma**2
            # For a power above 2 this is Newton's step. Below, the weights overstate the curvature.
            hessian = max(self.loss.growth - 1, 1) * modes.normal_matrix(weights) + np.diag(penalties)
            pulls = modes.pulls(weights * working.misses) - penalties * found.coefficients
            hessian = hessian * units * units[:, None] + 1e-12 * self.curvature * np.eye(len(units))
            step = units * np.linalg.solve(hessian, units * pulls)
            change = modes.gaps.values(modes.cubics @ step)
            share = self._share(values, change, working)
            if not np.isfinite(share * change).all():
                return found, False
            found, values = found._replace(coefficients=found.coefficients + share * step), values + share * change
            if (moved := math.sqrt(np.mean(in_scales(change / working.sigma, self.scale) ** 2))) < tolerance:
                break
        return found, moved < NEAR

    def _share(self, values: Array, change: Array, working: _Working) -> float:
        """Return how much of a step to take, since a link or a steep loss is like a square only nearby."""
        rows, length = self.rows, 0.0
        if rows.noise.family:
            before, after = (rows.link.from_y(rows.in_range(each, 1e-2)) for each in (values, values + change))
            length = float(np.abs(after - before).max())
        if self.loss.growth > 2:
            grown = np.abs(working.errors - change / working.sigma).max() - np.abs(working.errors).max()
            length = max(length, float(grown * self.loss.growth / self.scale))
        return (1.7 if self.loss.growth_near_zero < 1.5 and not rows.noise.family else 1) / max(length, 1)
