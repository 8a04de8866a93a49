"""The nearest joint minimum of a smooth objective, by Levenberg–Marquardt steps.

Each series has its own damping, so that one whose curve bends awkwardly does not slow the others. The caller silences
floating-point warnings.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from leastwise.fitting.groups.joint.blocks import Blocks
from leastwise.fitting.groups.joint.objective import Linearised, Objective
from leastwise.fitting.sample import EPSILON, Array, Mask
from leastwise.fitting.solvers.local.descent import CREEP, STRIDE

MOST_STEPS, MOST_ROUGH_STEPS = 300, 40
"""A descent that need not end close to the minimum is not worth a long crawl along a valley."""
CLOSE = 1e-11
FIRST_DAMPING = 1e-3
MANY_ROWS = 2000
"""On more rows than this, the few series that lag behind go on alone."""


class Reached(NamedTuple):
    objective: Objective
    values: Array
    converged: bool


def descend(objective: Objective, values: Array, held: Mask, tolerance: float = CLOSE) -> Reached:
    """Descend until the objective could fall by only `tolerance` of itself.

    The coordinates that are `held` do not move. A series whose curve is undefined has no say.
    """
    model, series = objective.model, objective.series
    here = objective.linearised(np.clip(values, model.problem.low, model.problem.high))
    if not (defined := here.misfits < np.inf).any():
        return Reached(objective, here.values, False)
    # A descent that is to end close to the minimum mostly starts near it.
    damping = _Damping(model.is_shared, len(values), FIRST_DAMPING * (tolerance > CLOSE and not model.is_linear.all()))
    trail: deque[tuple[float, Array]] = deque(maxlen=CREEP)
    blocks = None
    for _ in range(MOST_STEPS if tolerance <= CLOSE else MOST_ROUGH_STEPS):
        values, misfits, total = here.values, here.misfits, here.misfits[defined].sum()
        if blocks is None:
            columns = here.columns if defined.all() else here.columns * defined[series]
            blocks = objective.blocks(columns)
            blur = 4 * EPSILON * np.abs(blocks.sizes * values).sum(axis=1)
            rounding = np.where(defined, blur * (blur + blocks.lengths[:, -1]) + 8 * EPSILON * np.abs(misfits), 0)
        trial = _stepped(objective, blocks, values, held, damping.by_coordinate)
        change = np.einsum("ji,ji->i", (trial - values).T.repeat(np.diff(objective.edges), axis=1), columns[:-1])
        moved, gains = objective.summed(change * change), objective.summed((2 * columns[-1] - change) * change)
        if abs(gain := gains.sum()) <= tolerance * total + rounding.sum():
            is_lower = objective.misfits(trial)[defined].sum() <= total + rounding.sum()
            return Reached(objective, trial if is_lower else values, True)
        there = objective.linearised(trial)
        if not there.misfits[defined].sum() < total - gain / 2:
            if (scaled := _in_proportion(objective, values, trial)) is not None:
                there = _better(objective, there, scaled)
            # A step along a curved valley climbs its side, and a second one comes down again further on.
            beyond, climbed = objective.blocks(there.columns), there.values
            there = _better(objective, there, _stepped(objective, beyond, climbed, held, damping.by_coordinate))
            if model.is_linear.any() and not there.misfits[defined].sum() < total:
                there = _better(objective, there, _linear_step(objective, beyond, climbed, held))
        missed = there.misfits - (misfits - gains) - rounding
        # A damped step gains far more than the square of its length, and the bend of the curve takes a share of that.
        promised = np.maximum(moved, gains)
        if (poor := ~(missed <= 0.75 * promised) & defined).any():
            there = _better(objective, there, np.where(poor[:, None] & ~model.is_shared, values, there.values))
        fall = total - there.misfits[defined].sum()
        good = np.append(missed <= 0.25 * promised, fall > 0.75 * gain)
        damping.adjust(good, np.append(poor | ~(fall > 0), ~(fall > 0.25 * gain)))
        if not fall > 0:
            if damping.is_spent:
                break
            continue
        here, blocks = there, None
        lagging = np.flatnonzero(moved > 0.1 * tolerance * total / len(values))
        if len(series) > MANY_ROWS and 0 < len(lagging) < len(values) / 4 and not model.is_shared.all():
            rest = objective.of_series(lagging), here.values[lagging], held[lagging] | model.is_shared
            here.values[lagging] = descend(*rest, tolerance).values
            here = objective.linearised(here.values)
        trail.append((total, here.values))
        # The gain of the last steps, in units of χ².
        lately = (trail[0][0] - total + fall) * len(series) / total if len(trail) == CREEP else np.inf
        if lately < tolerance * len(series):
            return Reached(objective, here.values, True)
        if lately < max(1e-5, 1e3 * tolerance):
            # Whatever has gone far for so little is running away. It stops here, so that the rest can settle.
            held = held | (np.abs(here.values - trail[0][1]) > 0.05 * model.strides(here.values) / STRIDE)
    return Reached(objective, here.values, False)


class _Damping:
    """The damping of each series' own coordinates, and last that of the shared ones."""

    def __init__(self, is_shared: Mask, count: int, first: float) -> None:
        self.is_shared, self.levels, self.rises = is_shared, np.full(count + 1, first), np.full(count + 1, 4.0)

    @property
    def by_coordinate(self) -> Array:
        return np.where(self.is_shared, self.levels[-1], self.levels[:-1, None])

    @property
    def is_spent(self) -> bool:
        return bool(self.levels.min() > 1e12)

    def adjust(self, good: Mask, poor: Mask) -> None:
        """Lower it after a good step. Raise it after a poor one, and faster after several."""
        raised = np.where(self.levels > 0, np.clip(self.rises * self.levels, 1e-9, 1e14), FIRST_DAMPING)
        self.levels = np.where(poor, raised, np.where(good, self.levels / 8, self.levels))
        self.rises = np.where(poor, np.minimum(4 * self.rises, 256), 4.0)


def with_best_linear(objective: Objective, values: Array, held: Mask) -> Array:
    """Return the values with the best linear coordinates for their nonlinear ones. Least squares needs no more."""
    return _linear_step(objective, objective.blocks(objective.linearised(values).columns), values, held)


def adrift(objective: Objective, blocks: Blocks, values: Array) -> Mask:
    """Return the coordinates that a full step from a minimum would still move far, as one does that runs away."""
    step = _stepped(objective, blocks, values, np.zeros(values.shape, bool), np.zeros(values.shape)) - values
    return np.asarray(np.abs(step) > 0.5 * objective.model.strides(values) / STRIDE)


def _linear_step(objective: Objective, blocks: Blocks, values: Array, held: Mask) -> Array:
    return _stepped(objective, blocks, values, held | ~objective.model.is_linear, np.zeros(values.shape))


def _stepped(objective: Objective, blocks: Blocks, values: Array, held: Mask, damping: Array) -> Array:
    """Return the values after a damped step. A coordinate that would pass a bound or its stride stops there."""
    model, problem, strides = objective.model, objective.model.problem, objective.model.strides(values)
    low, high = np.maximum(problem.low, values - strides), np.minimum(problem.high, values + strides)
    pinned, goal = np.broadcast_to(held, values.shape), values
    if problem.options.bounds:
        pinned = pinned | (np.where(blocks.pulls > 0, high, low) == values)
    if not (pinned.any() or damping.any()) and ((low <= (free := values + blocks.solution())) & (free <= high)).all():
        return free
    errors = np.where(model.is_shared, np.linalg.norm(blocks.lengths[:, -1]), blocks.lengths[:, -1:])
    springs = np.sqrt(damping) * np.maximum(blocks.pivots, errors / strides) * ~model.is_linear
    for _ in range(len(model.names) + 1):
        step = blocks.restrained(springs, damping * model.is_linear, pinned, goal - values).solution()
        free = np.where(pinned | ~np.isfinite(step), goal, values + step)
        goal = np.clip(free, low, high)
        if (goal == free).all():
            break
        pinned = pinned | (goal != free)
    return goal


def _in_proportion(objective: Objective, values: Array, trial: Array) -> Array | None:
    """Return the trial with its long steps taken in logarithms, if it has any. That suits a scale, such as an EC50."""
    model, shares = objective.model, (trial - values) / values
    long = ~model.is_linear & (np.abs(shares) > 0.1) & (np.abs(shares) <= STRIDE)
    if not long.any():
        return None
    return np.clip(np.where(long, values * np.exp(shares), trial), model.problem.low, model.problem.high)


def _better(objective: Objective, known: Linearised, others: Array) -> Linearised:
    """Return the better of two sets of values; series by series, if they share the same."""
    found, is_shared = objective.linearised(others), objective.model.is_shared
    if (others[0, is_shared] != known.values[0, is_shared]).any():
        return found if np.sum(found.misfits - known.misfits, where=found.misfits != known.misfits) < 0 else known
    better = found.misfits < known.misfits
    choices = better[:, None], better, better[objective.series]
    return Linearised(*map(np.where, choices, found, known))
