"""This is the quick way for cells that Arrow can convert as they stand: plain numbers and ISO dates.

Arrow converts a block of cells whole or not at all, so a bad cell sends only its own block the slower way, by shape.
Words such as NA go that way alone.
"""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa

from leastwise.data.reading.cells.grid import Grid

_BLOCK = 32_768
_EDGE = 128  # rows at either end, where titles and notes would spoil a block
_MOST_THREADS = 4
FEWEST_ROWS = 4 * _EDGE


def convert_plain(grid: Grid, types: Mapping[int, np.dtype]) -> dict[int, np.ndarray]:
    """Return for the column at each position the values of the blocks that Arrow reads, and NaN elsewhere."""
    if not types or len(grid) < FEWEST_ROWS:
        return {}
    columns = {position: np.empty(len(grid), dtype) for position, dtype in types.items()}
    for values in columns.values():
        values[:_EDGE] = values[-_EDGE:] = None
    edges = [*range(_EDGE, len(grid) - _EDGE, _BLOCK), len(grid) - _EDGE]
    blocks = [slice(*pair) for pair in pairwise(edges)]
    threads = min(_MOST_THREADS, pa.cpu_count(), 1 + len(blocks) // 4)
    with ThreadPoolExecutor(threads) as pool:  # Arrow releases the GIL
        list(pool.map(partial(_fill, grid, columns), [blocks[first::threads] for first in range(threads)]))
    return columns


def _fill(grid: Grid, columns: Mapping[int, np.ndarray], blocks: list[slice]) -> None:
    """Convert all columns of a block in turn, while its text is in the processor's cache."""
    went_well: dict[int, bool] = {}  # For each column whose last block was read from a view, whether that was tidy.
    for rows in blocks:
        # Arrow is slow to fail on many cells, so a few go first, unless the last block went well.
        few = slice(rows.start, min(rows.start + 16, rows.stop))
        for position, values in columns.items():
            cast = partial(_cast, dtype=values.dtype)
            last = went_well.pop(position, None)
            for tidy in (True,) if last else (False, True):
                promising = tidy is last or cast(grid.view(position, few, tidy)) is not None
                if promising and (converted := cast(grid.view(position, rows, tidy), step=2)) is not None:
                    values[rows], went_well[position] = converted, tidy
                    break
            else:
                values[rows] = None if cast(grid.column(position, few)) is None else cast(grid.column(position, rows))


def _cast(strings: pa.LargeStringArray | None, dtype: np.dtype, step: int = 1) -> np.ndarray | None:
    """Return the value of every `step`th string, or None if Arrow refuses any. The strings between are null."""
    if strings is None:
        return None
    try:
        converted = strings.cast(pa.from_numpy_dtype(dtype))
    except pa.ArrowInvalid:
        return None
    # If no cell is missing, the values can be read where they are, with no NaN filled in between.
    values = np.frombuffer(converted.buffers()[1], dtype, len(converted))[::step]
    complete = len(values) == len(converted) - converted.null_count
    return values if complete else converted.to_numpy(zero_copy_only=False)[::step]
