"""Least squares to the last digit, by refinement in double-double arithmetic.

A number is held as high + low, two floats. Sums and products of floats can be had exactly in that form (Knuth;
Dekker), so the gradient Aᵀ(y - Ac) is found with some 30 digits, and each Newton step gains what the
factorisation is good for. The answer's own low part matters too: powers of x are differences of it that cancel.
"""

import math
from typing import NamedTuple

import numpy as np

from leastwise.fitting.sample import EPSILON, Array
from leastwise.fitting.solvers.linear.blocks import SHORT
from leastwise.fitting.solvers.linear.squares import Squares

Pair = tuple[Array, Array]

NOISELESS_CELLS = 500_000
RESOLUTION = 1e-24
"""The share of the largest coefficient to which `refine` finds each one."""


def is_worthwhile(squares: Squares, count: int) -> bool:
    """Return whether the rows are few, or rounding rather than noise limits an answer that is not too costly."""
    limited = squares.noiseless or squares.condition > 1e4
    return count <= SHORT or (limited and count * len(squares.coefficients) <= NOISELESS_CELLS)


def two_sum(a: Array, b: Array) -> Pair:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def product_error(a: Array, b: Array, product: Array) -> Array:
    """Return what rounding took from `product` = a * b."""
    return _excess(_halves(a), _halves(b), product)


def _excess(a: Pair, b: Pair, product: Array) -> Array:
    """Return a * b - `product`, from the halves of a and b, whose products are exact."""
    excess = a[0] * b[0]
    excess -= product
    excess += a[0] * b[1]
    excess += a[1] * b[0]
    excess += a[1] * b[1]
    return excess


def _halves(a: Array) -> Pair:
    spread = a * (2.0**27 + 1)
    high = spread - (spread - a)
    return high, a - high


class _Matrix(NamedTuple):
    """A matrix high + low, with what every product needs of its high part."""

    high: Array
    low: Array
    sizes: Array
    upper_half: Array
    lower_half: Array

    def transposed(self) -> "_Matrix":
        return _Matrix(*[part.T for part in self])

    def times(self, high: Array, low: Array) -> Pair:
        """Return the product with the vector high + low. Rounded to a coarse enough grid, its terms add up exactly."""
        grid = self.sizes.dot(np.abs(high) * 4.0)[:, None]
        coarse = self.high * high
        coarse += grid
        coarse -= grid
        rest = _excess((self.upper_half, self.lower_half), _halves(high), coarse)
        return np.add.reduce(coarse, 1), np.add.reduce(rest, 1) + (self.low.dot(high) + self.high.dot(low))


def refine(columns: Array, columns_low: Array, y: Array, weights: Array | None, squares: Squares) -> Pair:
    """Return the high and low parts of the coefficients. `squares` is the plain solution with the same weights."""
    by_column = _Matrix(columns, columns_low, np.abs(columns), *_halves(columns))
    by_row = by_column.transposed()
    high, low = squares.coefficients.copy(), np.zeros(len(columns))
    sizes = np.maximum.reduce(by_column.sizes if weights is None else by_column.sizes * weights, 1)
    gain = min(EPSILON * squares.condition**2, 1.0)
    last = math.inf
    for _ in range(6):
        fitted, fitted_low = by_row.times(high, low)
        residuals, residuals_low = two_sum(y, -fitted)
        residuals, residuals_low = two_sum(residuals, residuals_low - fitted_low)
        if weights is not None:
            squared = weights * weights
            weighted = residuals * squared
            residuals, residuals_low = weighted, product_error(residuals, squared, weighted) + residuals_low * squared
        whitened = squares.whitener.dot(np.add(*by_column.times(residuals, residuals_low)))
        if not (change := math.hypot(*whitened.tolist())) < last / 2:
            break
        last, step = change, whitened.dot(squares.whitener)
        high, low = two_sum(high, low + step)
        if gain * _largest(step * sizes) <= RESOLUTION / 10 * _largest(high * sizes):
            break
    # What is left of a term that exact data do not have is 0, not 1e-31.
    terms = np.abs(high * sizes)
    dust = terms < RESOLUTION * _largest(terms)
    high[dust] = low[dust] = 0.0
    return high, low


def _largest(values: Array) -> float:
    return max(map(abs, values.tolist()))
