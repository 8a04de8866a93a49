"""The best chain of pieces through candidates for each break, by dynamic programming (Bellman, 1961).

The sum of squares of all that lies on one side of a break is a parabola in the curve's height there. Levels do not
meet, so their parabolas are constants and one sweep is exact. For joined lines each candidate keeps only one parabola:
the one that is best together with what an earlier sweep found for the other side.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leastwise.fitting.sample import Array, Positions
from leastwise.fitting.solvers.pieces.sums import Spans


class Side(NamedTuple):
    """For each candidate of one break, the sum of squares on one side: `weight·v² - 2·pull·v + rest` at a height v."""

    weight: Array
    pull: Array
    rest: Array
    source: Positions
    """The candidate that was chosen for the next break on that side."""

    def least(self, other: "Side") -> Array:
        """Return the least sum of squares of both sides together."""
        return self.rest + other.rest - (self.pull + other.pull) ** 2 / (self.weight + other.weight)


_NOTHING = Side(np.zeros(1), np.zeros(1), np.zeros(1), np.zeros(1, np.intp))


def from_left(spans: Sequence[Spans], right: Sequence[Side] = (), through: int | None = None) -> list[Side]:
    """Return the left side of each break, and last that of the end of the data.

    `right` are the other sides, if they are known. With `through`, that candidate is the source of all others.
    """
    sides, others = [_NOTHING], [*right[-2::-1], _NOTHING] if right else [_NOTHING] * len(spans)
    for span, other in zip(spans, others, strict=True):
        last = sides[-1]
        totals = rest = last.rest[..., None] + span.rest
        if span.line:
            start, start_pull, both, end_pull, end = span.line
            pull, per_weight = last.pull[..., None] + start_pull, 1 / (last.weight[..., None] + start)
            share = both * per_weight
            weight, pull, rest = end - share * both, end_pull - share * pull, rest - pull * pull * per_weight
            totals = rest - (pull + other.pull[..., None, :]) ** 2 / (weight + other.weight[..., None, :])
        if through is None:
            source = totals.argmin(axis=-2)
        else:
            source = np.full(rest[..., 0, :].shape, min(through, rest.shape[-2] - 1))
        *chains, candidates = np.indices(source.shape, sparse=True)
        chosen = (*chains, source, candidates)
        weight, pull = (weight[chosen], pull[chosen]) if span.line else (np.ones(1), np.zeros(1))
        sides.append(Side(weight, pull, rest[chosen], source))
    return sides[1:]


def from_right(spans: Sequence[Spans], left: Sequence[Side] = (), through: int | None = None) -> list[Side]:
    """Return the right side of each break from the last to the first, and then that of the start of the data."""
    return from_left([span.reversed() for span in reversed(spans)], left, through)


def least_total(left: Sequence[Side]) -> Array:
    """Return the sum of squares of the best chain, less that of y about its mean."""
    return left[-1].least(_NOTHING)[..., 0]


def trace(sides: Sequence[Side], chosen: Positions) -> list[Positions]:
    """Return the candidates on the way to the `chosen` ones of the last of these sides, and last those themselves."""
    path = [chosen]
    for side in sides[:0:-1]:
        path.append(np.take_along_axis(side.source, path[-1], -1))
    return path[::-1]
