"""Polynomials in Newton's form, on nodes chosen among the data.

    N₀ = 1,   Nⱼ₊₁(x) = Nⱼ(x) · (x - nodeⱼ) · scaleⱼ

Each node is the x at which |Nⱼ| is largest (Leja's order), and each scale the power of two that brings the
next such maximum near 1. That is Gaussian elimination with pivoting on the Vandermonde matrix, and the basis
is its factor L: well conditioned on the data however they are spread, where Chebyshev's is so only on data
that fill their range. Every value is a product of differences, so it is right to rounding at any offset.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leastwise.fitting.sample import Array

CHUNK = 16384


@dataclass(frozen=True)
class NewtonBasis:
    nodes: tuple[float, ...]
    scales: tuple[float, ...]

    def columns(self, x: Array, out: Array | None = None) -> Array:
        """The transposed design matrix: one row for each Nⱼ."""
        columns = np.empty((len(self.nodes) + 1, len(x))) if out is None else out
        columns[0] = 1
        for j, (node, scale) in enumerate(zip(self.nodes, self.scales, strict=True)):
            column = np.subtract(x, node, out=columns[j + 1])
            column *= scale
            if j:
                column *= columns[j]
        return columns

    def evaluate(self, coefficients: Array, x: Array) -> Array:
        return coefficients @ self.columns(x)

    def powers(self, parts: Sequence[Sequence[float]], origin: float = 0.0, unit: float = 1.0) -> list[float]:
        """Coefficients of the powers of (x - origin) / unit, for Newton coefficients that are the sum of `parts`.

        The conversion cancels heavily, so it is done in integers and rounded once. A coefficient that no
        float can hold is NaN.
        """
        size = len(self.nodes) + 1
        (start, step, *nodes), shift = _integers([origin, unit, *self.nodes])
        flat, exponent = _integers([value for part in parts for value in part])
        powers = [sum(flat[size - 1 :: size])]
        extra = 0
        for j in reversed(range(size - 1)):
            gap = start - nodes[j]
            powers = [gap * a + step * b for a, b in zip([*powers, 0], [0, *powers], strict=True)]
            extra += shift + 1 - math.frexp(self.scales[j])[1]
            if extra < 0:
                powers, extra = [power << -extra for power in powers], 0
            powers[0] += sum(flat[j::size]) << extra
        return [_quotient(power, 1 << exponent + extra) for power in powers]


def leja_basis(x: Array, degree: int, weights: Array | None = None) -> tuple[NewtonBasis, Array]:
    """The basis and its weighted columns at x. It is of lower degree if x has too few distinct values."""
    columns = np.empty((degree + 1, len(x)))
    columns[0] = 1 if weights is None else weights
    nodes, scales = [], []
    pivot = x.argmin() if weights is None else weights.argmax()
    for j in range(degree):
        node = float(x[pivot])
        column = np.subtract(x, node, out=columns[j + 1])
        column *= columns[j]
        pivot = np.abs(column).argmax()
        if abs(column[pivot]) < 1e-300:
            break
        nodes.append(node)
        scales.append(math.ldexp(1, -math.frexp(column[pivot])[1]))
        column *= scales[-1]
    return NewtonBasis(tuple(nodes), tuple(scales)), columns


def _integers(values: Sequence[float]) -> tuple[list[int], int]:
    """Integers m and one exponent e with value = m / 2^e."""
    ratios = [value.as_integer_ratio() for value in values]
    denominator = max([ratio[1] for ratio in ratios])
    return [top * (denominator // bottom) for top, bottom in ratios], denominator.bit_length() - 1


def _quotient(top: int, bottom: int) -> float:
    try:
        value = top / bottom
    except OverflowError:
        return math.nan
    return math.nan if top and abs(value) < 1e-305 else value
