"""The correlations of a fit's parameters, cut down to what a reader can take in."""

from itertools import combinations
from typing import NamedTuple

from leastwise.fitting.inference.estimates import Correlation

LARGEST_MATRIX = 5
"""Of more parameters than this, only the pairs that are most strongly correlated are listed."""
_MOST_LISTED = 6


class Pair(NamedTuple):
    first: str
    second: str
    correlation: float


def strongest_pairs(found: Correlation) -> list[Pair]:
    places = combinations(enumerate(found.names), 2)
    pairs = (Pair(first, second, float(found.matrix[row, column])) for (row, first), (column, second) in places)
    return sorted(pairs, key=lambda pair: -abs(pair.correlation))[:_MOST_LISTED]
