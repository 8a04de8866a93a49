"""Which of very many points to draw, so that the picture stays the same."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from leastwise.fitting.sample import Array


def thin(x: Array, y: Array, most: int) -> NDArray[np.intp]:
    """Return the positions, in order, of at most `most` of these finite points.

    One point stands for each occupied cell of a grid over them, so every stray point survives. The
    highest and lowest point of each column of cells are kept too, and the first and last in x.
    """
    if len(x) <= most:
        return np.arange(len(x))
    levels = int(np.sqrt(most / 3)) - 1
    columns = most // (levels + 2) - 1
    column = _cells(x, columns)
    chosen = np.full(columns * (levels + 2), x.argmin())
    cell = column * levels + _cells(y, levels)
    # The last point of each cell would draw stripes in sorted data, so where a shuffled one is at hand it wins.
    for some in (np.arange(len(x)), _shares(20 * most)[: 2 * len(x)] * len(x) >> 20):
        chosen[cell[some]] = some
    for side, (extreme, start) in enumerate([(np.minimum, np.inf), (np.maximum, -np.inf)]):
        record = np.full(columns, start)
        extreme.at(record, column, y)
        holders = np.flatnonzero(y == record[column])
        chosen[columns * (levels + side) + column[holders]] = holders
    is_chosen = np.zeros(len(x), bool)
    is_chosen[[x.argmin(), x.argmax()]] = is_chosen[chosen] = True
    return np.flatnonzero(is_chosen)


@lru_cache(maxsize=8)
def _shares(number: int) -> NDArray[np.int64]:
    """Return random places in a sequence, as shares of 2²⁰. They are the same every time."""
    return np.random.default_rng(0).integers(0, 2**20, number)


def _cells(values: Array, number: int) -> NDArray[np.intp]:
    low, half_span = values.min() / 2, values.max() / 2 - values.min() / 2
    return np.minimum(((values / 2 - low) / (half_span or 1) * number).astype(np.intp), number - 1)
