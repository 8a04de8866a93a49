"""From near a minimum to the minimum and its covariance, for each series.

The steps are those of Gauss and Newton on all coordinates, by a QR factorisation, with the weights that the noise gives
the curve at hand. Under much noise such steps overshoot or fall short by a steady share, so each is scaled by what the
last one showed, as Barzilai and Borwein do. A series that needs more care does not come to rest, and is not `sound`.
"""

from typing import NamedTuple

import numpy as np

from leastwise.fitting.losses.noise import Noise, weigh
from leastwise.fitting.sample import Array, Mask, Positions
from leastwise.fitting.solvers.batch.forms import Form
from leastwise.fitting.solvers.batch.stack import Stack, passes
from leastwise.fitting.solvers.search.algebra import INTERLEAVED

MOST_STEPS = 25
AT_REST = 1e-10
"""A step that gains less than this share of the sum of squares is the last."""
WORST_CONDITION = 1e6


class Polished(NamedTuple):
    """Where each series has ended."""

    points: Array
    """One that has not come to rest is back at its start."""
    factors: Array
    """F such that F @ F.T is the covariance of a point, for noise of size 1."""
    steps: Array
    """The last step, which is long if a coordinate is running away."""
    sound: Mask
    """Whether it has come to rest, at a point that the rows determine."""
    fitted: Array
    errors: Array
    """y - fitted on the minimised scale, in units of sigma; 0 in the padding."""
    losses: Array

    def put(self, series: Positions, other: "Polished", chosen: Mask) -> None:
        """Take the `chosen` ends of another polish, which was of these series."""
        for mine, theirs in zip(self, other, strict=True):
            mine[series[chosen]] = theirs[chosen]


def polish(form: Form, noise: Noise, stack: Stack, starts: Array) -> Polished:
    """Polish a point for each series. The caller silences floating-point warnings."""
    algebra, (count, size), rows = INTERLEAVED, starts.shape, stack.y.shape[1]
    points, factors = np.asfortranarray(np.clip(starts, *form.limits)), np.empty((count, size, size), order="F")
    steps, sound = np.empty_like(points), np.zeros(count, bool)
    active, left, shares = np.arange(count), stack, np.ones((count, 1))
    for done in range(MOST_STEPS):
        here = algebra.take(points, active)
        uppers = np.concatenate([_triangles(form, noise, left.take(s), here[s]) for s in passes(len(left), rows)])
        step, factors[active], resting, determined = _step(form, uppers, here)
        if done > 1:
            before, now = (algebra.matvec(uppers[:, :-1, :-1], each) for each in (steps[active], step))
            rest = np.fmax(1 - algebra.dot(before, now) / algebra.dot(before, before), 0.3)
            shares[active] = np.clip(shares[active] / rest[:, None], 0.02, 8)
        points[active], steps[active] = np.clip(here + shares[active] * step, *form.limits), step
        sound[active] = resting & determined
        if not (going := determined & ~resting).any():
            break
        active, left = active[going], left.take(going)

    points[~sound] = np.clip(starts[~sound], *form.limits)
    drawn = [form.evaluate(points[some], stack.take(some)) for some in passes(count, rows)]
    fitted, ordinary = (np.concatenate(parts) for parts in zip(*drawn, strict=True))
    errors = deviances = _weighed(noise, stack, fitted)[1]
    if family := noise.family:
        deviances = family.deviances(stack, fitted) * stack.present
        # A curve that comes to the edge of its range needs walls, and its errors an allowance.
        sound &= ((fitted > 0) & (fitted < family.top) & ~family.at_edge(stack, fitted)).all(axis=1)
    losses = algebra.dot(deviances, deviances)
    sound &= np.isfinite(losses) & ordinary
    return Polished(points, factors, steps, sound, fitted, errors, losses)


def _weighed(noise: Noise, stack: Stack, fitted: Array) -> tuple[Array, Array]:
    """Return the weight of a change of the curve at each row, and the weighted errors."""
    weights = weigh(stack.present, noise.family.sigma(stack, fitted) if noise.family else noise.error_bars(stack))
    return noise.from_y(weights, fitted), (noise.scaled(stack.y) - noise.scaled(fitted)) * weights


def _triangles(form: Form, noise: Noise, stack: Stack, points: Array) -> Array:
    """Return the triangular factor of each series' weighted derivatives, with its errors as one more column."""
    stack = stack.trimmed()
    *slopes, fitted = form.slopes(points, stack)
    table = np.empty((len(stack), len(slopes) + 1, stack.y.shape[1]), order="F")
    weights, table[:, -1] = _weighed(noise, stack, fitted)
    for j, slope in enumerate(slopes):
        np.multiply(slope, weights, out=table[:, j])
    return INTERLEAVED.orthonormalise(table)


def _step(form: Form, uppers: Array, points: Array) -> tuple[Array, Array, Mask, Mask]:
    """Return the steps, the factors of the covariance, which steps are the last, and which points are determined."""
    algebra, (low, high) = INTERLEAVED, form.limits
    upper, pulls = uppers[:, :-1, :-1], uppers[:, :-1, -1]
    factors, lengths = algebra.inverse(upper), np.sqrt(algebra.dot(upper.mT, upper.mT))
    step = algebra.matvec(factors, pulls)
    held = np.where(algebra.vecmat(pulls, upper) > 0, points >= high, points <= low)
    if held.any():
        units = ~held / lengths
        scaled = upper * units[:, None]
        system = algebra.matmul(scaled.mT, scaled) + held[:, None] * np.eye(points.shape[1])
        step = np.where(
            held.any(axis=1, keepdims=True), units * algebra.solve(system, algebra.vecmat(pulls, scaled)), step
        )
    change = algebra.matvec(upper, step)
    rounding = 1e-14 * algebra.dot(lengths, np.abs(points))
    resting = algebra.dot(change, change) <= AT_REST * uppers[:, -1, -1] ** 2 + rounding**2
    conditions = lengths * np.sqrt(algebra.dot(factors, factors))
    return step, factors, resting, ((conditions < WORST_CONDITION) & (lengths > 1e-140)).all(axis=1)
