"""The places of the breaks that have the least sum of squares: first among candidates, and then ever more finely.

All breaks move at once, each within its own range of ranks, and they stay in order.
"""

from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from leastwise.fitting.sample import Array
from leastwise.fitting.solvers.pieces.chains import from_left, from_right, least_total, trace
from leastwise.fitting.solvers.pieces.sums import Spans, Sums
from leastwise.lazy import lazy

CANDIDATES = {True: 100, False: 400}
"""Evenly ranked candidates for each break, by whether the pieces are joined."""
MOST_EXACT = 1000
"""Up to so many values of x, levels try every gap."""
LONE_CANDIDATES = 2048
"""The same if only one break is free, so that no pairs are tried."""
RIVALS = 6
REACH, WIDE_REACH = 8, 64
"""Steps to either side of a break that one round of refinement tries; and more, where steps cost little."""
FINEST = {True: 2.0**-10, False: 0.5}
"""The last step of the refinement, in ranks."""
MOST_PASSES, MOST_ROUNDS = 4, 60


class Placed(NamedTuple):
    """Some sets of breaks, the best first."""

    ranks: Array
    """A row for each set."""
    totals: Array


@dataclass(frozen=True, eq=False)
class Placing:
    sums: Sums
    low: Array
    high: Array
    """The ranks that each break must lie between. They are equal for one that is pinned."""

    @lazy
    def lowest(self) -> Array:
        """The lowest rank of each break that leaves enough rows to the pieces on its left."""
        return _spaced(self.low, 0)

    @lazy
    def highest(self) -> Array:
        return -_spaced(-self.high[::-1], self.sums.joined - self.sums.size)[::-1]

    def allowed(self, ranks: Array) -> Array:
        """Return these ranks, moved into their ranges and apart as far as they have to be."""
        return _spaced(ranks.clip(self.lowest, self.highest), 0)

    def pinning(self, ranks: Array, chosen: Array) -> "Placing":
        return replace(self, low=np.where(chosen, ranks, self.low), high=np.where(chosen, ranks, self.high))

    def nearest(self, ranks: Array) -> Placed:
        """Return the minimum that small moves lead to."""
        if (self.low == self.high).all():
            return self.best()
        return self._refined(self.allowed(ranks)[None], max(self.sums.size / 128, 0.25), REACH)

    def best(self) -> Placed:
        """Return the best places, and then some other minima."""
        sums, free = self.sums, int(np.count_nonzero(self.low < self.high))
        count = CANDIDATES[sums.joined] if free > 1 else LONE_CANDIDATES
        if not free or (not sums.joined and sums.size <= MOST_EXACT):
            return self._rivals(np.arange(sums.size + 0.0) if free else self.low)
        candidates, step = self._candidates(count, free)
        found = Placed(np.empty((0, len(self.low))), np.empty(0))
        tried = found.ranks
        # A sharp break that falls between candidates may draw two breaks to it, so what was found joins them.
        for _ in range(min(free, MOST_PASSES)):
            starts = _distinct(self._rivals(candidates).ranks, tried, step)
            if not len(starts):
                break
            before = found.totals.min(initial=np.inf)
            reach = REACH if sums.joined and free > 1 else WIDE_REACH
            new = self._refined(starts, 2 * step / reach, reach)
            found = _in_order(*map(np.concatenate, zip(found, new, strict=True)))
            if found.totals[0] > before - sums.rounding:
                break
            tried = np.vstack([tried, starts, new.ranks])
            candidates = np.concatenate([candidates, *(found.ranks[0] + shift for shift in (-1, 0, 1))])
        return found

    def _candidates(self, count: int, free: int) -> tuple[Array, float]:
        """Return about so many ranks at which to try each break, and the longest step between them."""
        sums = self.sums
        if sums.size <= count:
            step = 1 / (count // sums.size) if sums.joined else 1
            return np.append(np.arange(round(sums.size / step)) * step, self.lowest), step
        # Few rows may be spread over much of x, and the outermost pieces may be short.
        near_ends = np.geomspace(1, 2 * sums.size / count, 8).round()
        even = np.linspace(0, sums.size, count).round(), sums.rank(np.linspace(sums.x[0], sums.x[-1], 16))
        features = sums.features(2 * sums.size / count, free + 3) if free > 1 or not sums.joined else ()
        ends = near_ends, sums.size - sums.joined - near_ends
        return np.concatenate([*even, *ends, features, self.lowest]), sums.size / count

    def _rivals(self, candidates: Array) -> Placed:
        """Return the best sets of candidates, the best first, of those in which some break is at a minimum."""
        size = float(self.sums.size)
        ranges = [(0.0, 0.0), *zip(self.low, self.high, strict=True), (size, size)]

        @cache
        def within(limits: tuple[float, float]) -> Array:
            return np.unique(candidates.clip(*limits))

        @cache
        def between(first: tuple[float, float], second: tuple[float, float]) -> Spans:
            return self.sums.between(within(first), within(second))

        spans = [between(*pair) for pair in pairwise(ranges)]
        left = from_left(spans, from_right(spans) if self.sums.joined else ())
        right = from_right(spans, left)
        sets, totals, count = [], [], len(self.low)
        for k in range(count):
            own = left[k].least(right[count - 1 - k])
            dips = np.flatnonzero((own <= np.append(own[1:], np.inf)) & (own < np.append(np.inf, own[:-1])))
            dips = dips[np.argsort(own[dips], kind="stable")[:RIVALS]]
            path = trace(left[: k + 1], dips) + trace(right[: count - k], dips)[-2::-1]
            sets.append(np.column_stack([within(each)[at] for each, at in zip(ranges[1:-1], path, strict=True)]))
            totals.append(own[dips])
        return _in_order(np.vstack(sets), np.concatenate(totals))

    def _refined(self, ranks: Array, step: float, reach: int) -> Placed:
        """Move each set of breaks to the best places within a window, and narrow the window unless it was too short."""
        sums, finest, offsets = self.sums, FINEST[self.sums.joined], np.arange(-reach, reach + 1)
        # Steps are powers of two, so that the rows themselves, where the sum of squares has corners, are tried.
        steps, totals = np.full(len(ranks), 2 ** np.ceil(np.log2(max(step, finest)))), np.full(len(ranks), np.inf)
        first, last = np.zeros((len(ranks), 1)), np.full((len(ranks), 1), float(sums.size))
        for _ in range(MOST_ROUNDS):
            windows = (np.rint(ranks.T / steps)[..., None] + offsets) * steps[:, None]
            windows[..., reach] = ranks.T
            windows = (windows if sums.joined else np.rint(windows)).clip(*self._limits)
            pinned = (each[:, :1] if held else each for each, held in zip(windows, self.low == self.high, strict=True))
            spans = [sums.between(*pair) for pair in pairwise([first, *pinned, last])]
            left = from_left(spans, from_right(spans, through=reach) if sums.joined and len(spans) > 2 else ())
            path = np.array(trace(left, first.astype(np.intp))[:-1])
            moved, before, totals = np.take_along_axis(windows, path, -1)[..., 0].T, totals, least_total(left)
            short = (np.abs(moved - ranks).max(axis=1) >= (reach - 1) * steps) & (totals < before - sums.rounding)
            ranks = moved
            if ((steps <= finest) & ~short).all():
                break
            steps = np.where(short, 2 * steps, np.maximum(steps * 2 / reach, finest))
        return _in_order(ranks, totals)

    @lazy
    def _limits(self) -> tuple[Array, Array]:
        return self.lowest[:, None, None], self.highest[:, None, None]


def _spaced(ranks: Array, first: float) -> Array:
    """Return the ranks, each raised beyond the first row of the piece that it ends. The rows begin at `first`."""
    raised = [first]
    for rank in ranks:
        raised.append(max(rank, np.ceil(raised[-1]) + 1))
    return np.array(raised[1:])


def _in_order(ranks: Array, totals: Array) -> Placed:
    order = np.argsort(totals, kind="stable")
    return Placed(ranks[order], totals[order])


def _distinct(sets: Array, tried: Array, step: float) -> Array:
    """Return the first few sets of ranks that are not within a step of one before them, or of one that was tried."""
    kept = tried
    for ranks in sets:
        if len(kept) < len(tried) + RIVALS and not (np.abs(kept - ranks) < step).all(axis=1).any():
            kept = np.vstack([kept, ranks])
    return kept[len(tried) :]
