"""Long columns, a block at a time: a chain of passes over a block in cache costs less than one over memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise.fitting.sample import Array

SHORT = 1000
"""Up to this many rows, time goes on calling numpy and not on arithmetic, so no shortcut through the rows pays."""
BLOCK = 10_000
"""The rows in a block. It is the longest dot product for which OpenBLAS does not stop to wake its threads."""
SMALL_PRODUCT = 10**6
"""Up to this many multiplications, OpenBLAS can multiply two matrices as they are, without first rearranging them."""


def blocks(count: int, size: int = BLOCK) -> list[slice]:
    """Return slices that cover so many rows. There is always at least one."""
    if count <= size:
        return [slice(0, count)]
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def gram(columns: Array, others: Array) -> Array:
    """Return columns @ others.T for the rows of one block, in the way that is quickest for so many columns."""
    cells = len(columns) * len(others)
    if cells <= 9:
        return np.vecdot(columns[:, None], others)
    if cells <= 16:
        return np.matvec(columns, others).T
    first, *rest = blocks(columns.shape[1], max(SMALL_PRODUCT // cells, SHORT))
    products = columns[:, first] @ others[:, first].T
    for part in rest:
        products += columns[:, part] @ others[:, part].T
    return products


def thin(values: NDArray[Any], most: int) -> NDArray[Any]:
    """Return at most `most` evenly spaced entries along the last axis."""
    return values[..., :: (values.shape[-1] - 1) // most + 1]
