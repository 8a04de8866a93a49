"""Least squares, by the cheapest factorisation that is accurate enough.

For AᵀA = RᵀR, the solution is c = R⁻¹R⁻ᵀAᵀy. Cholesky's method finds R from one pass over the rows, and
loses the square of A's condition; a step of refinement on the residuals wins that back. Past a limit R comes
from a QR factorisation instead. Either way A is met in blocks that stay in the processor's cache.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from leastwise.errors import InputError, name_rows
from leastwise.fitting.sample import Array
from leastwise.fitting.solvers.linear.blocks import blocks, gram

Table = Callable[[slice], Array]
"""Gives the transpose of [A y] for a slice of the rows."""

REFINE_ABOVE = 3e2
QR_ABOVE = 1e5
DEPENDENT_ABOVE = 1e13


class DependentColumns(InputError):
    """Some columns of a design matrix are a combination of each other. `columns` counts from 0."""

    def __init__(self, columns: tuple[int, ...], message: str = "") -> None:
        super().__init__(columns, message)
        self.columns, self.message = columns, message

    def __str__(self) -> str:
        named = name_rows([column + 1 for column in self.columns], "column")
        return self.message or f"The data do not determine {named} of the design matrix; leave one out."


class Squares(NamedTuple):
    coefficients: Array
    whitener: Array
    """R⁻ᵀ: it turns the columns into orthonormal ones."""
    condition: float
    """The condition of A with columns of length 1, to within a factor of the root of their number."""
    noiseless: bool
    """Whether the residuals are so small beside y that rounding may limit the answer."""
    rss: float | None = None
    """The sum of squared residuals, where it follows from the factorisation to twelve digits."""


def least_squares(table: Table, count: int) -> Squares:
    """Solve least squares. Floating-point warnings must be off: overflow is noticed here, and answered with QR."""
    parts = blocks(count)
    products, total = _products(table(parts[0]))
    for more, squares in (_products(table(part)) for part in parts[1:]):
        products, total = products + more, total + squares
    try:
        projections, whitener = _by_cholesky(products)
    except np.linalg.LinAlgError:
        return _by_qr(table, parts)
    lengths = products.diagonal()
    condition = math.sqrt(sum((whitener * whitener).dot(lengths).tolist()))
    if not (condition < QR_ABOVE and min(lengths.tolist()) > 1e-250 and total < 1e250):
        return _by_qr(table, parts)
    coefficients = projections.dot(whitener)
    rss = total - float(projections.dot(projections))
    noiseless = rss <= 1e-8 * total
    if noiseless or condition > REFINE_ABOVE:
        gradient = sum(block[:-1] @ (block[-1] - coefficients @ block[:-1]) for block in map(table, parts))
        coefficients += whitener.dot(gradient).dot(whitener)
    return Squares(coefficients, whitener, condition, noiseless, rss if condition**2 * total < 1e4 * rss else None)


def _products(block: Array) -> tuple[Array, float]:
    """Return [A y]ᵀA and yᵀy."""
    y = block[-1]
    return gram(block, block[:-1]), float(y.dot(y))


def _by_cholesky(products: Array) -> tuple[Array, Array]:
    """Return R⁻ᵀAᵀy and R⁻ᵀ. Cholesky's method multiplies any rows that stand below AᵀA by R⁻¹, so one call does."""
    size = products.shape[1]
    bordered = _border(size).copy()
    bordered[: size + 1, :size] = products
    lower = np.asarray(np.linalg.cholesky(bordered))
    return lower[size, :size], lower[size + 1 :, :size].T.copy()


@lru_cache(maxsize=32)
def _border(size: int) -> Array:
    """Return a lower triangle with room for [A y]ᵀA, the identity below that, and a diagonal that keeps it definite."""
    border = np.diag(np.full(2 * size + 1, 1e300))
    border[size + 1 :, :size] = np.eye(size)
    return border


def _by_qr(table: Table, parts: list[slice]) -> Squares:
    stacked = np.vstack([np.linalg.qr(table(part).T, mode="r") for part in parts])
    size = stacked.shape[1] - 1
    # Rows of zeros make the triangle square even if there are fewer rows than columns.
    upper = np.asarray(np.linalg.qr(np.vstack([stacked, np.zeros((size, size + 1))]), mode="r"))
    if not np.isfinite(upper).all():
        raise InputError("Some terms of the model are too large to hold; use other units for x, y or sigma.")
    lengths = np.hypot.reduce(upper, axis=0, initial=0.0)
    lengths[lengths < 1e-300] = math.inf
    triangle = upper[:size, :size] / lengths[:size]
    _, singular, right = np.linalg.svd(triangle)
    if len(flat := right[singular <= 1 / DEPENDENT_ABOVE]):
        raise DependentColumns(tuple(np.flatnonzero(np.abs(flat).max(axis=0) > 1e-6).tolist()))
    coefficients = np.linalg.solve(triangle, upper[:size, size]) / lengths[:size]
    whitener = np.linalg.inv(triangle).T / lengths[:size]
    return Squares(coefficients, whitener, 1 / singular[-1], bool(abs(upper[size, size]) <= 1e-4 * lengths[size]))
