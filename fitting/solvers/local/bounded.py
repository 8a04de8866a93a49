"""A linear problem with any loss, and with its unknowns in a box, by active sets.

Solve with the loose unknowns; walk towards that answer until one meets its wall, and hold it there. When the
answer is inside, let go of any held unknown that would move inwards. Each move lowers a convex loss,
and where none is left that is the minimum.
"""

import numpy as np

from leastwise.fitting.covariance import FLAT, inverse_factor
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.sample import Array, Mask
from leastwise.fitting.solvers.linear.solve import solve_linear

Limits = tuple[Array, Array]
"""A matrix and a vector with no negative entry, which allow the steps for which vector + matrix @ step ≥ 0."""


def solve_bounded(
    design: Array, target: Array, low: Array, high: Array, loss: Loss, most: int, limits: Limits | None = None
) -> Array:
    """Return the step that best makes design @ step the target, within `limits` and a box that holds 0.

    After about `most` linear solves it is the best step so far.
    """
    size = design.shape[1]
    if limits is not None:
        # Each limit is one more unknown, which follows the others and has a lower bound.
        low, high = np.append(low, -limits[1]), np.append(high, np.full(len(limits[1]), np.inf))
    step = np.zeros(len(low))
    loose: Mask = low < high

    def best(free: Mask) -> Array:
        nonlocal most
        most -= 1
        if limits is not None:
            moves = _moves_along(limits[0][~free[size:]], free[:size])
            goal = step[:size] + moves @ _solve(design @ moves, target - design @ step[:size], loss)
            return np.where(free, np.append(goal, limits[0] @ goal), step)
        if free.all():
            return _solve(design, target, loss)
        goal = np.where(free, 0.0, step)
        goal[free] = _solve(design[:, free], target - design @ goal, loss)
        return goal

    def pulled_in() -> Mask:
        """Return the unknowns at a wall that least squares would move inwards, as its slope tells with no solve."""
        slope = (target - design @ step) @ design
        return np.where(slope > 0, step < high, step > low) | (slope == 0)

    has_slope = loss.quadratic and limits is None
    if has_slope and not (low.all() and high.all()):
        loose &= pulled_in()
    goal = best(loose)
    while most >= 0:
        outside = (goal < low) | (goal > high)
        if outside.any():
            walls = np.clip(goal, low, high)
            shares = np.where(outside, (walls - step) / (goal - step), np.inf)
            first = shares.argmin()
            step = step + shares[first] * (goal - step)
            step[first], loose[first] = walls[first], False
            goal = best(loose)
            continue
        step = goal
        held = np.flatnonzero(~loose & (low < high))
        if has_slope and len(held):
            held = held[pulled_in()[held]]
        # With one held, the answer with it loose has just been seen to be outside.
        for position in held[:most] if has_slope or len(held) > 1 else ():
            freed = loose.copy()
            freed[position] = True
            trial = best(freed)
            if (trial[position] - step[position]) * (1 if step[position] == low[position] else -1) > 0:
                goal, loose = trial, freed
                break
        else:
            break
    return step[:size]


def _moves_along(held: Array, free: Mask) -> Array:
    """Return, as columns, the moves of the `free` unknowns that leave held @ step as it is."""
    scales = np.abs(held).max(axis=0, initial=0)
    tied, identity = free & (scales > 0), np.eye(len(free))
    if not tied.any():
        return identity[:, free]
    _, singular, right = np.linalg.svd(held[:, tied] / scales[tied])
    level = right[np.count_nonzero(singular > 1e-12 * singular[0]) :] / scales[tied]
    return np.hstack([identity[:, free & ~tied], identity[:, tied] @ level.T])


def _solve(design: Array, target: Array, loss: Loss) -> Array:
    """Return the unbounded answer, with no move in directions that change nothing."""
    if not design.shape[1]:
        return np.zeros(0)
    if loss.quadratic:
        scales = np.abs(design).max(axis=0)
        scales[scales < 1e-300] = np.inf
        return np.linalg.lstsq(design / scales, target, rcond=FLAT)[0] / scales
    factor = inverse_factor(design, deficient=False)[0]
    if not factor.shape[1] or not np.isfinite(factor).all():
        return np.zeros(design.shape[1])
    return factor @ solve_linear(design @ factor, target, None, loss).coefficients
