"""From places for the breaks to the nearest minimum of any loss, with the breaks kept in order."""

import math
from dataclasses import dataclass, replace

import numpy as np

from leastwise.errors import InputError, count
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.options import OPEN
from leastwise.fitting.sample import Array, Sample
from leastwise.fitting.solvers.local.descent import Descent, Minimum
from leastwise.fitting.solvers.local.gaps import GapScan
from leastwise.fitting.solvers.local.problem import Problem
from leastwise.fitting.solvers.pieces.placing import Placing
from leastwise.fitting.solvers.pieces.sums import Sums
from leastwise.lazy import lazy

STEPS, SCAN_STEPS = 10, 150
"""The steps of one descent, and of all those in a scan of the gaps. Only needless breaks use the latter up."""
MOST_SCANNED = 5000
"""Among more rows, the gaps are too narrow to hold minima of their own for a joint."""


@dataclass(frozen=True)
class Shape:
    """All that the solver needs to know of a model, besides its formula."""

    breaks: tuple[str, ...]
    joined: bool
    """Whether the pieces are lines that meet, and not levels."""


@dataclass(frozen=True, eq=False)
class Breaks:
    """The breaks of one problem on some rows. The caller silences floating-point warnings."""

    shape: Shape
    problem: Problem
    sample: Sample
    loss: Loss

    @lazy
    def placing(self) -> Placing:
        """The search in least squares. It is refused if the rows cannot carry the pieces."""
        breaks, joined, rows = self.shape.breaks, self.shape.joined, len(self.sample.y)
        sums, pieces, free = Sums(self.sample, joined), len(breaks) + 1, len(self.problem.compiled.free)
        distinct = max(free, pieces + 1) if joined else pieces
        for what, has, needs in (("distinct x value", sums.size, distinct), ("row", rows, free)):
            if has < needs:
                raise InputError(
                    f"{pieces} {'segments' if joined else 'levels'} need {count(needs, what)}, and the data have "
                    f"{has}; choose fewer pieces, or add rows."
                )
        placing = Placing(sums, *sums.rank(self._ranges))
        for name, (low, high) in zip(breaks, self._ranges.T, strict=True):
            if high <= sums.x[0] or low > sums.x[-1]:
                raise InputError(
                    f"{name} is {'fixed' if low == high else 'bounded'} outside the data, with no row "
                    f"{'before' if high <= sums.x[0] else 'after'} it; move it, or free it."
                )
        if (placing.lowest > placing.highest).any():
            raise InputError(
                f"The fixed or bounded breaks leave a piece with {'fewer than 2 values of x' if joined else 'no row'}. "
                "Breaks are numbered from left to right; move them apart, or choose fewer pieces."
            )
        return placing

    @property
    def is_plain(self) -> bool:
        """Whether the `placing` solves the problem itself, and does not only give starts."""
        options = self.problem.options
        return self.loss.quadratic and {*options.fixed, *options.bounds} <= {*self.shape.breaks}

    @lazy
    def sizes(self) -> Array:
        return np.full(len(self.problem.compiled.nonlinear), np.ptp(self.sample.x) / (len(self.shape.breaks) + 1))

    def places(self, point: Array) -> Array:
        """Return the x of every break."""
        values = self.problem.values(point)
        return np.array([values[name] for name in self.shape.breaks])

    def nearest(self, places: Array) -> Minimum:
        """Return the minimum that small moves lead to from these places. Only least squares tries other gaps."""
        ranks = self.placing.allowed(self.placing.sums.rank(places))
        return self.settled(self.placing.nearest(ranks).ranks[0] if self.is_plain else ranks)

    def settled(self, ranks: Array) -> Minimum:
        """Return the minimum at these ranks, which is within their gaps if the problem is plain."""
        sums = self.placing.sums
        firsts = np.floor(ranks) if sums.joined else ranks - 1
        low, high = sums.place(np.array([firsts, np.ceil(ranks)])).clip(*self._ranges)
        places = sums.place(ranks).clip(low, high) if sums.joined else low / 2 + high / 2
        if not sums.joined:
            places = np.where(places > low, places, high)  # No number may lie between two rows.
        point = self.problem.padded(places[self._free])
        if self.is_plain:
            return self._descent(low, high).run(point, steps=8 * sums.joined, settle=True)
        # A descent that has run into a row only creeps on, and is then left to `scanned`.
        found = self.in_order(point).run(point, steps=STEPS * sums.joined, tolerance=1e-12, settle=True)
        return replace(found, converged=found.loss < math.inf)

    def scanned(self, near: Minimum) -> Minimum:
        """Return the minimum that moves from gap to gap lead to."""
        if self.is_plain or not len(self.sizes):
            return near
        steps = SCAN_STEPS
        while steps > 0:
            descent, before = self.in_order(near.point), near
            descent.steps_left = min(descent.steps_left, steps)
            narrow = self.shape.joined and len(self.sample.y) > MOST_SCANNED
            found = descent.run(near.point) if narrow else GapScan(descent).run(near.point)
            near, steps = replace(found, converged=found.converged or before.converged), descent.steps_left - STEPS
            # It goes on only if a break has come to the end of the room that it had.
            shares = (near.point - descent.problem.low) / (descent.problem.high - descent.problem.low)
            if (np.abs(shares[self.problem.split :] - 0.5) < 0.49).all() or not near.loss < before.loss * (1 - 1e-6):
                break
        return near

    def in_order(self, point: Array) -> Descent[Problem]:
        """Return a descent in which each piece keeps the rows at its middle, so that no break meets another."""
        places, sums = self.places(point), self.placing.sums
        ranks = sums.rank(places)
        middles = np.concatenate([[0], np.floor((ranks[1:] + ranks[:-1] - 1) / 2), [sums.size - 1 - sums.joined]])
        rows = sums.place(middles.clip(0))
        low = sums.place(middles[:-1] + 1) if sums.joined else np.nextafter(rows[:-1], math.inf)
        return self._descent(*np.array([np.minimum(low, places), np.maximum(rows[1:], places)]).clip(*self._ranges))

    def _descent(self, low: Array, high: Array) -> Descent[Problem]:
        """Return a descent that keeps each break between these values."""
        problem, split, free = self.problem, self.problem.split, self._free
        low, high = np.append(problem.low[:split], low[free]), np.append(problem.high[:split], high[free])
        return Descent(replace(problem, low=low, high=high), self.sample, self.loss, self.sizes)

    @lazy
    def _free(self) -> list[int]:
        """The position among the breaks of each nonlinear coordinate."""
        return [self.shape.breaks.index(name) for name in self.problem.compiled.nonlinear]

    @lazy
    def _ranges(self) -> Array:
        """The least x of each break, and the greatest."""
        fixed, bounds = self.problem.options.fixed, self.problem.options.bounds
        ranges = [(fixed[name],) * 2 if name in fixed else bounds.get(name, OPEN) for name in self.shape.breaks]
        return np.array(ranges).T
