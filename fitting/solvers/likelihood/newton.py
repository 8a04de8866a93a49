"""The nearest minimum of a family's deviance, for any curve.

Steps are taken in coordinates in which the expected information is the identity. They are Fisher's scoring steps while
those keep their promise, and then Newton's, with Levenberg's damping. Small counts need that: their observed
information is far from the expected one.

A count of 0 lets the curve come down to 0, and the best curve often does. Beyond that edge the deviance is continued by
a parabola, which is made steeper until the curve is back in range. Callers silence floating-point warnings.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from leastwise.errors import InputError, NoiseError, name_rows
from leastwise.fitting.covariance import inverse_factor
from leastwise.fitting.curve import UNDEFINED, Curve
from leastwise.fitting.losses.families import Family, trials_of
from leastwise.fitting.losses.norms import LeastSquares
from leastwise.fitting.sample import EPSILON, Array, Mask, Sample
from leastwise.fitting.solvers.local.bounded import solve_bounded
from leastwise.fitting.solvers.local.descent import STRIDE

MOST_STEPS = 80
FISHER_STEPS = 4
STRAIGHT_STEPS = 12
"""A descent that needs more steps than this is following a curved valley."""
CLOSE = 1e-11
"""A step that promises less than this, in units of χ², is the last."""
CREEP = 1e-4
"""A descent whose last step gained less than this has as good as arrived."""
STIFFNESSES = (1e1, 1e3, 1e6, 1e9)


class Optimum(NamedTuple):
    curve: Curve
    deviance: float
    unit: float
    """The deviance that counts as 1 in χ²."""
    converged: bool
    touching: Mask
    """The rows at which the curve is held at an edge of its range."""


class Terms(NamedTuple):
    """What each row adds to half an objective, and to its derivatives by the curve."""

    halves: Array
    pulls: Array
    curvatures: Array
    sigma: Array
    """1 / sigma² is the curvature that is to be expected."""

    @property
    def value(self) -> float:
        total = float(self.halves.sum())
        return total if math.isfinite(total) else math.inf


_Objective = Callable[[Array], Terms]


def minimise(family: Family, start: Curve, sample: Sample) -> Optimum:
    """Return the minimum nearest to `start`.

    Raises:
        InputError: No curve near the start makes every y possible.
    """
    newton, grain, y = _Newton(sample, family.counted), family.grain(sample), sample.y
    curve, fitted = _in_range(family, newton, start)
    touching = np.zeros(len(y), bool)
    for stiffness in STIFFNESSES:
        curve, fitted, converged = newton.run(curve, fitted, partial(deviance_terms, family, sample, stiffness, 0.0))
        if not (beyond := beyond_edge(family, sample, fitted, 0.0)).any():
            break
    else:
        # The edge is moved inwards by more than the curve still oversteps it.
        touching, margin = beyond != 0, 4 * float(np.abs(beyond / grain).max()) + 1e-12
        curve, fitted, converged = newton.run(curve, fitted, partial(deviance_terms, family, sample, stiffness, margin))
        if (outside := np.abs(beyond_edge(family, sample, fitted, 0.0)) > 1e-9 * grain).any():
            raise _out_of_range(family, sample, outside)
        curve, fitted = _onto_edge(family, curve, fitted, sample)
    errors = family.deviances(sample, fitted)
    deviance = float(errors @ errors)
    return Optimum(curve, deviance, newton.unit(deviance / 2), converged, touching)


def _onto_edge(family: Family, curve: Curve, fitted: Array, sample: Sample) -> tuple[Curve, Array]:
    """Return the curve with 0 or 1 for each coordinate, such as a baseline, that only the margin keeps from it."""
    for position, value in enumerate(curve.coordinates):
        trial = curve.at(np.where(np.arange(len(curve.coordinates)) == position, value > 0.5, curve.coordinates))
        drawn = trial.evaluate(sample.predictors)
        if (
            np.abs(drawn - fitted) < 1e-6 * family.grain(sample)
        ).all() and 0 <= drawn.min() <= drawn.max() <= family.top:
            curve, fitted = trial, drawn
    return curve, fitted


def beyond_edge(family: Family, sample: Sample, fitted: Array, margin: float) -> Array:
    """Return how far the curve is beyond an edge, less `margin` counts, at the rows whose y is on that edge."""
    room = margin * family.grain(sample)
    beyond = np.where(sample.y == 0, np.minimum(fitted - room, 0), 0.0)
    return np.where(sample.y == family.top, np.maximum(fitted - family.top + room, 0), beyond)


def deviance_terms(family: Family, sample: Sample, stiffness: float, margin: float, fitted: Array) -> Terms:
    """Return the deviance, continued by a parabola of this `stiffness` from `margin` counts within the range."""
    grain, trials, beyond = family.grain(sample), trials_of(sample), beyond_edge(family, sample, fitted, margin)
    inside = np.clip(fitted - beyond, 0, family.top) if beyond.any() else fitted
    halves, (pulls, curvatures) = family.deviance(sample.y, inside) / 2, family.slopes(sample.y, inside)
    if inside is not fitted:
        springs = stiffness / grain * (beyond != 0)
        halves += (springs * beyond / 2 - pulls) * beyond
        pulls, curvatures = pulls - springs * beyond, curvatures + springs
    sigma = family.sigma(sample, inside, grain / 100)
    return Terms(trials * halves, trials * pulls, trials * curvatures, sigma)


def _squares(target: Array, sigma: Array, fitted: Array) -> Terms:
    errors = (target - fitted) / sigma
    return Terms(errors * errors / 2, errors / sigma, sigma**-2.0, sigma)


def _in_range(family: Family, newton: "_Newton", curve: Curve) -> tuple[Curve, Array]:
    """Return a curve that makes every y possible, by least squares with ever more weight on those that are not."""
    sample, boost = newton.sample, np.ones(1)
    fitted = curve.evaluate(sample.predictors)
    for _ in range(10):
        inside = fitted - beyond_edge(family, sample, fitted, 0.0)
        if not (impossible := ~np.isfinite(family.deviance(sample.y, inside))).any():
            return curve, fitted
        if np.isnan(fitted).any():
            raise InputError(UNDEFINED)
        target, boost = family.first_guess(sample), boost * np.where(impossible, 5.0, 1.0)
        curve, fitted, _ = newton.run(curve, fitted, partial(_squares, target, family.sigma(sample, target) / boost), 8)
    raise _out_of_range(family, sample, impossible)


def _out_of_range(family: Family, sample: Sample, rows: Mask) -> NoiseError:
    must = "give a chance between 0 and 1" if family.has_trials else "be above 0"
    return NoiseError(
        f"With {family.subject} the curve must {must}, and this one cannot in {name_rows(sample.rows[rows])}; "
        "choose another model, or leave those rows out."
    )


class _Newton:
    """Descends any objective that is a sum over the rows."""

    def __init__(self, sample: Sample, known: bool) -> None:
        self.sample, self.known = sample, known

    def unit(self, value: float) -> float:
        """Return the deviance that counts as 1 in χ², where half the deviance has this value."""
        return 1.0 if self.known else max(2 * value / len(self.sample.y), 1e-300)

    def run(
        self, curve: Curve, fitted: Array, objective: _Objective, steps: int = MOST_STEPS
    ) -> tuple[Curve, Array, bool]:
        """Return the lowest curve that was reached, its values, and whether it is a minimum."""
        here, damping, exact, gained = objective(fitted), 0.0, curve.linear, 0.0
        box = curve.limits if curve.bounds else None
        for done in range(steps):
            jacobian = curve.jacobian(self.sample.predictors)
            if not np.isfinite(jacobian / here.sigma[:, None]).all():
                return curve, fitted, False
            whitening = self._whitening(curve, jacobian, here, box)
            if not whitening.size:
                return curve, fitted, True
            design, unit = jacobian @ whitening, self.unit(here.value)
            exact = exact or done == FISHER_STEPS or bool((here.curvatures * here.sigma**2 > 30).any())
            hessian = self._hessian(curve, design, whitening, here, unit) if exact else np.eye(design.shape[1])
            values, vectors = np.linalg.eigh(hessian)
            moves, gradient = whitening @ vectors, here.pulls @ design @ vectors
            least = CLOSE * unit + 4 * EPSILON * (abs(here.value) + float(np.abs(here.pulls) @ np.abs(fitted)))
            while True:
                stiff = np.abs(values) + damping + 1e-9
                step = _step(curve, moves, gradient, stiff, box)
                promised = float((gradient - stiff * step / 2) @ step)
                trial = curve.at(curve.coordinates + moves @ step)
                there = objective(drawn := trial.evaluate(self.sample.predictors))
                stride = _stride(curve, moves @ step)
                if done >= STRAIGHT_STEPS and curve.nonlinear and here.value - there.value < promised / 2:
                    bent = self._bent(trial, fitted + jacobian @ (moves @ step) - drawn, here.sigma)
                    if (lower := objective(redrawn := bent.evaluate(self.sample.predictors))).value < there.value:
                        trial, drawn, there = bent, redrawn, lower
                gained = here.value - there.value if stride <= STRIDE else -math.inf
                if not promised > least:
                    return (trial, drawn, True) if gained >= -least and stride < 0.1 else (curve, fitted, True)
                exact = exact or not 0.8 < gained / promised < 1.2
                if gained > promised / 100:
                    break
                damping += 2 * float((stiff * step) @ step / (step @ step))
            curve, fitted, here, damping = trial, drawn, there, damping / (30 if gained > promised / 2 else 1)
        return curve, fitted, gained < CREEP * self.unit(here.value)

    def _bent(self, trial: Curve, miss: Array, sigma: Array) -> Curve:
        """Return the curve with its linear coordinates making up for what a step missed of its linear forecast."""
        linear = trial.is_linear_in
        columns = trial.jacobian(self.sample.predictors) * linear / sigma[:, None]
        if not linear.any() or not np.isfinite(columns).all() or not np.isfinite(miss).all():
            return trial
        whitening = inverse_factor(columns, True)[0]
        return trial.at(trial.coordinates + whitening @ (miss / sigma @ (columns @ whitening)))

    def _whitening(self, curve: Curve, jacobian: Array, here: Terms, box: tuple[Array, Array] | None) -> Array:
        """Return the moves that change the weighted curve by orthonormal amounts. None pushes against a bound."""
        moves = np.eye(jacobian.shape[1])
        if box:
            held = np.where(here.pulls @ jacobian > 0, curve.coordinates >= box[1], curve.coordinates <= box[0])
            moves = moves[:, ~held]
        return moves @ inverse_factor(jacobian @ moves / here.sigma[:, None], not curve.linear)[0]

    def _hessian(self, curve: Curve, design: Array, whitening: Array, here: Terms, unit: float) -> Array:
        """Return the second derivatives along the moves. The curve's own come from differences of its first ones."""
        hessian = (design.T * here.curvatures) @ design
        if curve.nonlinear:
            for row, move in zip(hessian, whitening.T, strict=True):
                length = 1 / max(1e4 / math.sqrt(unit), 1e6 * _stride(curve, move))
                moved = curve.at(curve.coordinates + length * move).jacobian(self.sample.predictors) @ whitening
                row -= here.pulls @ (moved - design) / length
        return (hessian + hessian.T) / 2 if np.isfinite(hessian).all() else np.eye(len(hessian))


def _stride(curve: Curve, move: Array) -> float:
    """Return the greatest change that a move makes to a nonlinear coordinate, over that coordinate's size."""
    first = len(move) - len(typical := list(curve.nonlinear.values()))
    return float((np.abs(move[first:]) / np.maximum(np.abs(curve.coordinates[first:]), typical)).max(initial=0))


def _step(curve: Curve, moves: Array, gradient: Array, stiff: Array, box: tuple[Array, Array] | None) -> Array:
    """Return the amounts of the `moves` that lower the local model most, within the bounds."""
    step = gradient / stiff
    if box is None:
        return step
    low, high = (end - curve.coordinates for end in box)
    if ((low <= moves @ step) & (moves @ step <= high)).all():
        return step
    normals, room = np.vstack([moves, -moves]), np.concatenate([-low, high])
    limits, roots, far = (normals[room < np.inf], room[room < np.inf]), np.sqrt(stiff), np.full(len(step), np.inf)
    # It goes a hair too far, so that the curve ends exactly on the bound.
    return solve_bounded(np.diag(roots), gradient / roots, -far, far, LeastSquares(), 40, limits) * (1 + 1e-9)
