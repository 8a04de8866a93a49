"""Starts for angles that no single frequency describes: chirps, and waves in several predictors.

Such an angle is about a sum of a few known axes, each with an unknown frequency: u and v, or x and x². One Fourier
transform over all the axes finds those frequencies together, and the angle's own parameters are then fitted to that
sum. A chirp with too many cycles for the grid, or one that is far from quadratic, is found in the middle of the
table first, and followed outwards.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from leastwise.fitting.formula.structure import is_linear
from leastwise.fitting.formula.tape import Tape, extract, names_in
from leastwise.fitting.losses.noise import inverse_variance
from leastwise.fitting.sample import Array, Mask, Sample
from leastwise.fitting.solvers.local.compiled import CompiledFormula
from leastwise.fitting.solvers.local.problem import Problem
from leastwise.fitting.solvers.search.periodogram import strongest_waves
from leastwise.fitting.solvers.search.projection import Projection
from leastwise.fitting.solvers.search.starts import Starts
from leastwise.fitting.solvers.search.waves import angle_and_slopes, folded, read_waves

MOST_AXES = 4
DRAWS = 192
ROWS = 256
OFFSET = "\0offset"
"""The name of a constant added to an angle, which no formula can hold."""


class AngleStarts:
    """Draws candidates from the strongest waves in a sample. The caller silences floating-point warnings."""

    def __init__(self, problem: Problem, sample: Sample, starts: Starts, sizes: Array) -> None:
        """Set up the transforms of a sample that is sorted by x."""
        self.problem, self.compiled = problem, problem.compiled
        self.sample, self.starts, self.sizes = sample, starts, sizes

    def candidates(self, typical: Array) -> Iterator[Array]:
        """Yield candidates from all rows, and then from ever fewer in the middle; none if all angles are plain.

        `typical` are any values of the nonlinear coordinates at which the formula is defined.
        """
        point, count = self.problem.padded(typical), len(self.sample.y)
        while True:
            window = self._middle(count)
            axes, uses = self._axes(point, window)
            if not 1 < len(axes) <= MOST_AXES:
                return
            yield self._followed(self._tuned(point, window, axes, uses), count)
            count //= 3
            if count < 30 or len(self.sample.predictors) > 1:
                return

    def slower(self, end: Array) -> Array | None:
        """Return candidates for the same fit with slower waves, if `end` has aliases that `waves.aliases` misses."""
        point = self.problem.padded(end)
        if all(wave.tuner is not None for wave in read_waves(self.problem, point, self.sample)):
            return None
        kept = np.tile(end, (DRAWS, 1))
        for angle in self.compiled.waves:
            if (target := folded(self.problem, point, angle, self.sample)) is not None:
                rows = self._picked(replace(self.sample, y=target, sigma=None))
                slopes = angle_and_slopes(self.problem, point, angle, rows.predictors)[self.problem.split : -1]
                matched = self._matched(angle, rows, self.starts.draw(DRAWS))
                kept[:, slopes.any(axis=1)] = np.where(_vary(slopes), matched, np.nan)[slopes.any(axis=1)]
        return None if (kept == end).all() else self.starts.draw(DRAWS, kept)

    def _middle(self, count: int) -> Sample:
        first = (len(self.sample.y) - count) // 2
        return self.sample.take(slice(first, first + count))

    def _picked(self, window: Sample) -> Sample:
        count = len(window.y)
        return window.take(np.sort(self.starts.random.choice(count, min(count, ROWS), replace=False)))

    def _axes(self, point: Array, window: Sample) -> tuple[Array, list[list[int]]]:
        """Return the distinct axes of all angles, each from 0 to 1, and which of them each angle has."""
        axes: list[Array] = []
        uses: list[list[int]] = []
        for angle in self.compiled.waves:
            uses.append([])
            for axis in self._own_axes(point, window, angle):
                if not 1e-12 * np.abs(axis).max() < np.ptp(axis) < math.inf:
                    continue
                axis = (axis - axis.min()) / np.ptp(axis)
                same = [j for j, other in enumerate(axes) if abs(np.corrcoef(axis, other)[0, 1]) > 1 - 1e-12]
                uses[-1].append(same[0] if same else len(axes))
                axes += [] if same else [axis]
        if len(window.predictors) == 1:
            # Powers of x are so alike that a grid over them would be nearly empty.
            for j in range(1, len(axes)):
                earlier = np.array([np.ones(len(window.y)), *axes[:j]]).T
                rest = axes[j] - earlier @ np.linalg.lstsq(earlier, axes[j])[0]
                axes[j] = (rest - rest.min()) / (np.ptp(rest) or 1)
        return np.array(axes), uses

    def _own_axes(self, point: Array, window: Sample, angle: int) -> list[Array]:
        steps = extract(self.compiled.outline, angle)
        rows = angle_and_slopes(self.problem, point, angle, window.predictors)
        if is_linear(steps, self.compiled.nonlinear):
            return list(rows[:-1])
        columns = [column for name, column in window.predictors.items() if name in names_in(steps)[-1]]
        if len(columns) > 1 or abs(np.corrcoef(columns[0], rows[-1])[0, 1]) > 1 - 1e-12:
            return columns
        return [columns[0], (columns[0] - columns[0].mean()) ** 2]

    def _tuned(self, point: Array, window: Sample, axes: Array, uses: list[list[int]]) -> Array:
        """Return candidates in which each angle follows one of the strongest waves, and the rest is drawn."""
        random, split = self.starts.random, self.problem.split
        waves = strongest_waves(axes, window.y, inverse_variance(window), 1 + len(self.compiled.waves))
        rows = random.choice(len(window.y), min(len(window.y), 48), replace=False)
        predictors, drawn = window.take(rows).predictors, self.starts.draw(DRAWS)
        kept = np.full(drawn.shape, np.nan)
        for angle, used in zip(self.compiled.waves, uses, strict=True):
            slopes = angle_and_slopes(self.problem, point, angle, predictors)[split:-1]
            tuners = _vary(slopes)
            targets = 2 * math.pi * waves[:, used] @ axes[used][:, rows]
            found = np.array([self._matched(angle, Sample(predictors=predictors, y=y), drawn) for y in targets])
            kept[:, tuners] = found[random.integers(len(found), size=DRAWS)][:, tuners]
        return self.starts.draw(DRAWS, kept)

    def _matched(self, angle: int, target: Sample, drawn: Array) -> Array:
        """Return the nonlinear coordinates that make an angle most like `target`, or its negative, plus a constant."""
        tape, split = Tape(), self.problem.split
        tape.put("+", tape.copy(extract(self.compiled.outline, angle)), tape.put("parameter", value=OFFSET))
        compiled = CompiledFormula(self.compiled.formula, tuple(tape.steps), {}, (OFFSET,), self.compiled.nonlinear)
        low, high = np.append(-np.inf, self.problem.low[split:]), np.append(np.inf, self.problem.high[split:])
        problem, best, record = replace(self.problem, compiled=compiled, low=low, high=high), drawn[0], math.inf
        # Frequencies are drawn positive, and a descent cannot take a period through infinity to the other sign.
        flipped = drawn * self.starts.random.choice([-1, 1], drawn.shape)
        drawn = np.vstack([drawn, flipped[((flipped >= low[1:]) & (flipped <= high[1:])).all(axis=1)]])
        for sign in (1, -1):
            projection = Projection(problem, replace(target, y=sign * (target.y - target.y.mean())))
            ends, squares = projection.descend(projection.best(drawn, 6), self.sizes, 30, record)
            if squares.min() < record:
                best, record = ends[squares.argmin()], squares.min()
            if record < 1e-8:
                break
        return best

    def _followed(self, candidates: Array, count: int) -> Array:
        """Return the best candidates on the `count` middle rows, after descents on more and more rows."""
        while count < len(self.sample.y):
            projection = Projection(self.problem, self._picked(self._middle(count)))
            candidates = projection.descend(projection.best(candidates, 4), self.sizes, 12, math.inf)[0]
            count = int(count * 1.5)
        return candidates


def _vary(slopes: Array) -> Mask:
    """Return for each coordinate whether it changes an angle's shape, and does not merely shift it."""
    return np.asarray(np.ptp(slopes, axis=1) > 1e-9 * np.abs(slopes).max(axis=1))
