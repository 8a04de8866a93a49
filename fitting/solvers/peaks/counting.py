"""How many peaks the rows show.

Peaks are added for as long as each gains more than noise would give the best of all places and widths. That is too
many where an early guess was poor, so those that the others can make up for are then taken out again. By then the
residuals show the noise, and a peak is judged against the noise where it stands, and with its serial correlation.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from leastwise.fitting.sample import Array
from leastwise.fitting.solvers.peaks.descent import CENTRE, WIDTH
from leastwise.fitting.solvers.peaks.search import KnownPeaks
from leastwise.fitting.solvers.search.peaks import End, Survey, best_ends
from leastwise.fitting.solvers.search.projection import is_patterned

FINEST = 1e-10
"""Residuals whose squares add up to less than this share of the data's are taken for rounding."""
SPIKE = 1.3
"""A peak that is fewer rows wide than this is a spike."""
NEIGHBOURS = 31
"""The noise at a row is told from so many rows about it."""


class Found(NamedTuple):
    search: KnownPeaks
    end: End

    @property
    def size(self) -> int:
        """The number of peaks."""
        return len(self.search.peaks)

    @property
    def residuals(self) -> Array:
        return self.search.residuals(self.end.point)


class PeakCounter:
    """Counts the peaks of one sign. `searches` gives the search for any number of them, up to `most`."""

    def __init__(self, searches: Callable[[int], KnownPeaks], most: int) -> None:
        self.searches, self.most = cache(searches), most
        self.rows = len(self.searches(0).spectrum.x)
        self.price = 2 * math.log(self.rows) + 10
        """The χ² that a peak must gain. On white noise the best of all seldom gains so much."""

    def counted(self, grown: Found) -> Found:
        """Return the fit with the peaks that are needed, given what adding them has led to."""
        found = self._pruned(self._searched(grown))
        while 0 < found.size < self.most and self._is_needed(larger := self._larger(found), found):
            if (pruned := self._pruned(self._searched(larger))).end.squares >= found.end.squares * (1 - 1e-3):
                break
            found = pruned
        return found

    def without_spikes(self, found: Found) -> tuple[Found, Array]:
        """Return the fit without the peaks that are narrower than the rows can show, and where those were.

        They are stray rows, such as cosmic rays. Until now each has kept a real peak from being drawn to it.
        """
        table = found.end.point.reshape(-1, 3)
        spikes = table[:, WIDTH] < SPIKE * found.search.extent.gap
        search = self.searches(int(np.sum(~spikes)))
        return Found(search, search.end(table[~spikes].ravel())) if spikes.any() else found, table[spikes, CENTRE]

    def grown(self, most: int) -> Found:
        """Return what adding up to `most` peaks leads to. One that gains little may let the next gain much."""
        kept = last = Found(self.searches(0), self.searches(0).end(np.zeros(0)))
        while last.size < min(most, kept.size + 2) and last.end.squares > FINEST:
            last = self._larger(last)
            kept = last if self.score(last) < self.score(kept) else kept
        return kept

    def score(self, found: Found) -> float:
        """Return χ², up to a constant, with the price of the peaks."""
        return self.rows * math.log(max(found.end.squares, FINEST)) + self.price * found.size

    def _searched(self, found: Found) -> Found:
        """Return the best fit of as many peaks. Where a pattern is left, no rounds settle, so they must gain fast."""
        search, rival = found.search, 0 if is_patterned(found.residuals, 3) else np.inf
        return Found(search, search.lowest(best_ends([found.end, search.first()])[0], rival)) if found.size else found

    def _larger(self, found: Found) -> Found:
        search, best = self.searches(found.size + 1), End(np.inf, found.end.point)
        for table in self._additions(search, found.search.survey(found.end.point)):
            best = best_ends([best, search.end(table.ravel(), best.squares, steps=15, fine=False)])[0]
        return Found(search, best)

    def _additions(self, search: KnownPeaks, survey: Survey) -> Iterator[Array]:
        """Yield tables with one more peak: at the best place, and as half of each of the two that fit worst."""
        table = survey.point.reshape(-1, 3)
        # The new row is taken out at once, so it need only be unlike the others.
        parked = np.vstack([table, [search.extent.low, search.extent.gap, 0.5]])
        yield search.placed(parked.ravel(), [len(table)], survey.shapes, tangent=True)
        for k in np.argsort(-survey.misfits)[:2]:
            yield np.vstack([np.delete(table, k, axis=0), search.halves(table[k])])

    def _pruned(self, found: Found) -> Found:
        """Return the fit without the peaks that are not needed."""
        fullest = found
        while found.size:
            variances = self._variances(found)
            search, table = self.searches(found.size - 1), found.end.point.reshape(-1, 3)
            survey = found.search.survey(found.end.point)
            costs = survey.costs / (survey.curves**2 @ variances + 1e-300)
            ends = [search.end(np.delete(table, k, axis=0).ravel(), fine=False) for k in np.argsort(costs)[:3]]
            options = [Found(search, end) for end in best_ends(ends)]
            smaller = min(options, key=lambda each: self._worth(found, each, variances))
            is_doubtful = costs.min() < 4 * self.price and not is_patterned(found.residuals, 2.5)
            if is_doubtful and self._worth(found, smaller, variances) > self.price:
                smaller = self._searched(options[0])
            if self._worth(found, smaller, variances) > self.price:
                break
            found = smaller
        return found if found is fullest else self._searched(found)

    def _is_needed(self, larger: Found, smaller: Found) -> bool:
        return self._worth(larger, smaller, self._variances(larger)) > self.price

    def _worth(self, larger: Found, smaller: Found, variances: Array) -> float:
        """Return the χ² that the larger fit gains, by the noise of the rows at which the two differ."""
        changes = (smaller.residuals - larger.residuals) ** 2 + 1e-200
        return float((smaller.end.squares - larger.end.squares) * changes.sum() / (changes @ variances))

    def _variances(self, found: Found) -> Array:
        """Return the variance of the noise at each row, raised so as to allow for serial correlation."""
        residuals, search = found.residuals, found.search
        spare = max(self.rows - search.split - int((search.descent.low < search.descent.high).sum()), 1)
        # With few rows to spare the variance is itself in doubt, as in Student's t.
        squares = residuals**2 * self.rows * math.expm1(self.price / spare) / self.price + FINEST / self.rows
        run = np.ones(min(NEIGHBOURS, self.rows))
        near = np.convolve(squares, run, "same") / np.convolve(np.ones(self.rows), run, "same")
        variances = np.where(near > 1.6 * squares.mean(), near, squares.mean())
        if is_patterned(residuals, 2.5) and found.end.squares > FINEST:
            # The peaks have taken up some of the noise's slowest changes, which makes it look less alike than it is.
            alike = residuals[1:] @ residuals[:-1] / (residuals @ residuals)
            alike = min(alike + (1 + alike) * (1 - spare / self.rows), (1 + alike) / 2)
            variances *= (1 + alike) / (1 - alike)
        return variances
