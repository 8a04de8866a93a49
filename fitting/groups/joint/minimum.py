"""The nearest joint minimum, for any loss and noise. The caller silences floating-point warnings."""

from dataclasses import replace

import numpy as np

from leastwise.fitting.groups.joint.descent import CLOSE, Reached, descend, with_best_linear
from leastwise.fitting.groups.joint.objective import Objective
from leastwise.fitting.groups.joint.programme import descend_by_programmes
from leastwise.fitting.losses.noise import unweigh
from leastwise.fitting.sample import Array, Mask
from leastwise.fitting.solvers.likelihood.newton import STIFFNESSES, beyond_edge

MOST_LIFTS = 10
MOST_RESCALINGS = 60
FIRST_TOLERANCE = 1e-3


def nearest(objective: Objective, values: Array, held: Mask | bool = False, tolerance: float = CLOSE) -> Reached:
    """Return the minimum that a descent leads to, with the objective at the scale that its errors give."""
    held = np.broadcast_to(held, values.shape)
    values = _in_range(objective, values, held)
    if objective.noise.family:
        return _within_edges(objective, values, held, tolerance)
    # A norm's minimum is the same at any scale. Any other need be no more exact than its scale is yet.
    objective, rough = objective.rescaled(values), 0.0 if objective.loss.homogeneous else FIRST_TOLERANCE
    for _ in range(MOST_RESCALINGS):
        reached = at_scale(objective, values, held, max(tolerance, rough))
        values, objective = reached.values, objective.rescaled(reached.values)
        change = (objective.scale / reached.objective.scale - 1) ** 2
        if objective.loss.homogeneous or not max(change, rough) > tolerance:
            return reached._replace(objective=objective)
        rough = min(rough / 2, change)
    return reached._replace(converged=False)


def at_scale(objective: Objective, values: Array, held: Mask | bool = False, tolerance: float = CLOSE) -> Reached:
    """Return the minimum that a descent leads to while the scale stays as it is."""
    method = descend_by_programmes if objective.has_corners else descend
    return method(objective, values, np.broadcast_to(held, values.shape), tolerance)


def settled(objective: Objective, values: Array, held: Mask | bool = False) -> Array:
    """Return the values with rough linear coordinates for their nonlinear ones, whatever those were."""
    model = objective.model
    held = np.broadcast_to(held, values.shape)
    bare = np.clip(np.where(model.is_linear & ~held, 0, values), model.problem.low, model.problem.high)
    return with_best_linear(objective.direct.in_squares, bare, held)


def drawn(objective: Objective, values: Array, held: Mask | bool = False, count: int | None = None) -> list[Array]:
    """Return starts, best first, in which all series have one random shape. The `held` values stay."""
    model = objective.model
    points = model.problem.padded(model.draws[:count] if model.problem.compiled.nonlinear else np.zeros((1, 0)))
    starts = [settled(objective, np.where(held, values, point), held) for point in np.nan_to_num(points, nan=1)]
    return sorted(starts, key=lambda start: np.fmin(objective.direct.size(start), np.inf))


def _in_range(objective: Objective, values: Array, held: Mask) -> Array:
    """Return curves that make every y possible, by least squares with ever more weight on rows where they do not."""
    noise, direct = objective.noise, objective.direct.in_squares
    for _ in range(MOST_LIFTS if noise.family or noise.logarithmic else 0):
        if (objective.misfits(values) < np.inf).all():
            break
        fitted = objective.fitted(values)
        impossible = (fitted <= 0) | (fitted >= (noise.family.top if noise.family else np.inf))
        if not impossible.any():
            break
        sigma = unweigh(np.where(impossible, 0.1, 1), direct.sample.sigma)
        direct = replace(direct, sample=replace(direct.sample, sigma=sigma))
        values = descend(direct, values, held, 1e-4).values
    return values


def _within_edges(objective: Objective, values: Array, held: Mask, tolerance: float) -> Reached:
    """Minimise a deviance. Where counts of 0 draw a curve below 0, ever stiffer springs bring it back."""
    family, sample = objective.noise.family, objective.sample
    assert family
    for stiffness in STIFFNESSES:
        reached = descend(replace(objective, stiffness=stiffness, margin=0.0), values, held, tolerance)
        values = reached.values
        beyond = np.nan_to_num(beyond_edge(family, sample, objective.fitted(values), 0.0) / family.grain(sample))
        if not beyond.any():
            return reached
    return descend(replace(reached.objective, margin=4 * float(np.abs(beyond).max())), values, held, tolerance)
