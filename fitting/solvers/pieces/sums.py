"""Running sums of the rows, from which the sum of squares of any piece follows in a few operations.

A place on x is given as a rank among the distinct values of x: 3 is at the fourth of them, and 3.5 halfway to the
fifth. A piece has the rows from its start up to, but not at, its end. So rows that share an x are never parted.
"""

from typing import Any, NamedTuple

import numpy as np

from leastwise.fitting.losses.noise import inverse_variance
from leastwise.fitting.sample import EPSILON, Array, Sample

SURROUNDINGS = 8
"""A stretch is compared with so many times its length on each side."""


class Spans(NamedTuple):
    """Pieces from each of some starts to each of some ends, which are the last two axes.

    With the heights u at its start and v at its end, a piece's sum of squares is, less that of its y,
    `rest + start·u² + 2·both·u·v + end·v² - 2·start_pull·u - 2·end_pull·v`. A level has the `rest` alone.
    """

    rest: Array
    """It is infinite where a piece would have too few rows."""
    line: tuple[Array, ...] = ()
    """The factors start, start_pull, both, end_pull and end."""

    def reversed(self) -> "Spans":
        """Return the same pieces, from their ends to their starts."""
        return Spans(self.rest.mT, tuple(each.mT for each in self.line[::-1]))


class Sums:
    """The rows of a sample, ready for lines that are `joined` or else for levels."""

    def __init__(self, sample: Sample, joined: bool) -> None:
        x, y, weights = sample.x, sample.y, inverse_variance(sample)
        if (x[1:] < x[:-1]).any():
            order = np.argsort(x)
            x, y, weights = x[order], y[order], weights[order]
        y = y - weights @ y / weights.sum()
        y /= np.abs(y).max() or 1.0
        self.rounding = 64 * EPSILON * float(weights @ (y * y))
        """Sums of squares that differ by less than this are the same."""
        pulls = weights * y
        if not (fresh := np.append(True, x[1:] > x[:-1])).all():
            firsts = np.flatnonzero(fresh)
            x, weights, pulls = x[firsts], np.add.reduceat(weights, firsts), np.add.reduceat(pulls, firsts)
        self.x, self.joined, self.size = x, joined, len(x)
        """The distinct values of x, in order."""
        middle = self.size // 2
        self._scaled = scaled = (x - x[middle]) / (x[-1] - x[0] or 1.0)
        self._tiny = 8 * EPSILON * weights.sum()
        terms = [weights, pulls, *([weights * scaled, weights * scaled**2, pulls * scaled] if joined else [])]
        # Summed outwards from the middle, the rows that crowd together lose no digits to those that lie far out.
        self._running = np.zeros((len(terms), self.size + 1))
        for running, term in zip(self._running, terms, strict=True):
            np.cumsum(term[middle:], out=running[middle + 1 :])
            running[:middle] = -np.cumsum(term[:middle][::-1])[::-1]

    def rank(self, x: Any) -> Array:
        """Return the rank of each x, which for levels is that of the first row to its right or at it."""
        after = np.searchsorted(self.x, x)
        if not self.joined:
            return after.astype(float)
        after = after.clip(1, self.size - 1)
        return after - ((self.x[after] - x) / (self.x[after] - self.x[after - 1])).clip(0, 1)

    def place(self, ranks: Array) -> Array:
        """Return the x of each rank."""
        return _interpolate(self.x, ranks)

    def between(self, starts: Array, ends: Array) -> Spans:
        """Return the pieces from each of the `starts` to each of the `ends`. The last piece ends at the rank `size`."""
        starts, ends = starts[..., :, None], ends[..., None, :]
        firsts, stops = np.ceil(starts).astype(np.intp), np.ceil(ends).astype(np.intp)
        # A line needs two values of x, and may count those at its ends.
        allowed = (np.minimum(np.floor(ends), self.size - 1) if self.joined else stops) > firsts
        before, after = self._running[:, firsts], self._running[:, stops]
        weight, pull, *moments = (after - before) * allowed
        if not self.joined:
            return Spans(np.where(allowed, -pull * pull / (weight + self._tiny), np.inf))
        left, right = _interpolate(self._scaled, starts), _interpolate(self._scaled, ends)
        per_length = 1 / np.where(allowed, np.maximum(right - left, 1e-100), 1)
        first = moments[0] - left * weight
        # What the sums may have lost to rounding is added, so that no very short piece gains by it.
        lost = 8 * EPSILON * left**2 * np.abs(before[0]) + 8 * EPSILON * right**2 * np.abs(after[0])
        end = (moments[1] - left * (moments[0] + first) + lost) * per_length**2
        both, end_pull = first * per_length - end, (moments[2] - left * pull) * per_length
        line = weight - 2 * both - end + self._tiny, pull - end_pull, both, end_pull, end + self._tiny
        return Spans(np.where(allowed, 0, np.inf), line)

    def features(self, longest: float, most: int) -> Array:
        """Return the ranks around the `most` stretches of each short length that stand out from the rows about them."""
        found = []
        for length in (1 << power for power in range(int(longest).bit_length())):
            stride = max(length // 4, 1)
            lag = length // stride
            wide, sums = SURROUNDINGS * lag, self._running[:2, ::stride]
            padded = np.pad(sums, ((0, 0), (wide, wide)), "edge")
            weight, pull = sums[:, lag:] - sums[:, :-lag]
            all_weight, all_pull = padded[:, 2 * wide + lag :] - padded[:, : -2 * wide - lag]
            scores = (pull - all_pull * weight / (all_weight + self._tiny)) ** 2 / (weight + self._tiny)
            for _ in range(most):
                best = int(scores.argmax())
                found.append((best * stride, length))
                scores[max(best - 2 * lag, 0) : best + 2 * lag + 1] = 0
        starts, lengths = np.array(found).T
        return np.concatenate([starts - self.joined, starts + lengths, *[starts + lengths // 2] * self.joined])


def _interpolate(values: Array, ranks: Array) -> Array:
    below = np.minimum(ranks.astype(np.intp), len(values) - 1)
    return values[below] + (ranks - below) * (values[np.minimum(below + 1, len(values) - 1)] - values[below])
