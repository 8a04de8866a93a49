"""Long columns, a block at a time: a chain of passes over a block in cache costs less than one over memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise.fitting.sample import Array

SHORT = 1000
"""Up to this many rows, time goes on calling numpy and not on arithmetic, so no shortcut through the rows pays."""
BLOCK = 10_000
"""The rows in a block. It is the longest dot product for which OpenBLAS does not stop to wake its threads."""


def blocks(count: int, size: int = BLOCK) -> list[slice]:
    """Return slices that cover so many rows. There is always at least one."""
    if count <= size:
        return [slice(0, count)]
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def gram(columns: Array, others: Array | None = None) -> Array:
    """Return columns @ others.T. For a few long columns, products with vectors are quicker than those of matrices."""
    others = columns if others is None else others
    if len(columns) <= 3:
        return np.vecdot(columns[:, None], others)
    return np.matvec(others, columns) if len(columns) <= 6 else columns @ others.T


def thin(values: NDArray[Any], most: int) -> NDArray[Any]:
    """Return at most `most` evenly spaced entries along the last axis."""
    return values[..., :: (values.shape[-1] - 1) // most + 1]
