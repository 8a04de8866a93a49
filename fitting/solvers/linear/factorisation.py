"""Least squares for a polynomial, in a basis that is well conditioned on its data."""

from collections.abc import Iterator

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.sample import Array
from leastwise.fitting.solvers.linear.blocks import BLOCK, SHORT, blocks
from leastwise.fitting.solvers.linear.newton import NewtonBasis, leja_basis, likely_nodes
from leastwise.fitting.solvers.linear.squares import least_squares

WELL_CONDITIONED = 1e4


class Factorisation:
    """The fit of y - level in one basis. With `keep`, `table` holds every row of the weighted [A y]."""

    def __init__(self, basis: NewtonBasis, x: Array, y: Array, weights: Array | None, keep: bool) -> None:
        self.basis, self.level = basis, _level(y)
        self._x, self._y, self._weights, self._keep = x, y, weights, keep
        self.table = np.empty((len(basis.nodes) + 2, len(x) if keep else min(len(x), BLOCK)))
        self._filled = 0  # The end of the last block that was written to the table.
        self.squares = least_squares(self._block, len(x))

    def blocks(self) -> Iterator[tuple[slice, Array]]:
        return ((part, self._block(part)) for part in blocks(len(self._x)))

    def _block(self, part: slice) -> Array:
        block = self.table[:, part] if self._keep else self.table[:, : part.stop - part.start]
        if part.stop == self._filled or (self._keep and part.stop < self._filled):
            return block
        weights = None if self._weights is None else self._weights[part]
        self.basis.columns(self._x[part], weights, block)
        np.subtract(self._y[part], self.level, out=block[-1])
        if weights is not None:
            block[-1] *= weights
        self._filled = part.stop
        return block


def factorise(x: Array, y: Array, weights: Array | None, degree: int, *, keep: bool) -> Factorisation:
    """Fit a polynomial up to `degree`, or as far as the distinct x allow. Floating-point warnings must be off."""
    if len(x) > SHORT:
        # Nodes from a few rows nearly always do, and the condition tells when they have not.
        basis = leja_basis(likely_nodes(x, degree), degree)
        try:
            factors = Factorisation(basis, x, y, weights, keep) if len(basis.nodes) == degree else None
        except InputError:
            factors = None
        if factors and factors.squares.condition < WELL_CONDITIONED:
            return factors
    return Factorisation(leja_basis(x, degree, weights), x, y, weights, keep)


def _level(y: Array) -> float:
    """Return an offset that most of y seems to share, or 0. Taken off first, it costs the solvers no digits."""
    low, middle, high = sorted((y.item(0), y.item(len(y) // 2), y.item(-1)))
    return middle if high - low <= 1e-3 * abs(middle) else 0.0
