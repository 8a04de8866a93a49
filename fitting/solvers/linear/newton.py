"""Polynomials in Newton's form, on nodes chosen among the data.

    N₀ = 1,   Nⱼ₊₁(x) = Nⱼ(x) · (x - nodeⱼ) · scaleⱼ

Each node is the x at which |Nⱼ| is largest (Leja's order), and each scale the power of two that brings the
next such maximum near 1. That is Gaussian elimination with pivoting on the Vandermonde matrix, and the basis
is its factor L: well conditioned on the data however they are spread, where Chebyshev's is so only on data
that fill their range. Every value is a product of differences, so it is right to rounding at any offset.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from leastwise.fitting.sample import Array
from leastwise.fitting.solvers.linear.blocks import blocks, thin
from leastwise.fitting.solvers.linear.compensated import product_error, two_sum


class NewtonBasis(NamedTuple):
    nodes: tuple[float, ...]
    scales: tuple[float, ...]

    def columns(self, x: Array, weights: Array | None = None, out: Array | None = None) -> Array:
        """Return the transposed design matrix: one row for each Nⱼ, times any weights."""
        columns = np.empty((len(self.nodes) + 1, len(x))) if out is None else out
        columns[0] = 1.0 if weights is None else weights
        for j, node in enumerate(self.nodes):
            column = np.subtract(x, node, out=columns[j + 1])
            column *= self.scales[j]
            if j or weights is not None:
                column *= columns[j]
        return columns

    def exact_columns(self, x: Array) -> tuple[Array, Array]:
        """Return the columns, and what rounding took from them."""
        columns = self.columns(x)
        nodes, scales = np.array([self.nodes, self.scales])[:, :, None]
        factors, factors_low = two_sum(x, -nodes)
        low = np.zeros(columns.shape)
        np.multiply(columns[:-1] * factors_low, scales, out=low[1:])
        if len(factors) > 1:  # The first factor is multiplied by 1, which is exact.
            factors *= scales
            low[2:] += product_error(columns[1:-1], factors[1:], columns[2:])
            for factor, before, after in zip(factors[1:], low[1:], low[2:], strict=False):
                after += before * factor
        return columns, low

    def evaluate(self, coefficients: Array, x: Array, measured: Array | None = None) -> Array:
        """Return the polynomial at x by Horner's rule or, given `measured` values, their residuals."""
        values = coefficients.tolist()
        y = np.empty(len(x))
        for part in blocks(len(x)):
            block, total = x[part], y[part]
            if self.nodes:
                np.subtract(block, self.nodes[-1], out=total)
                total *= values[-1] * self.scales[-1]
            else:
                np.multiply(block, 0, out=total)
            for j in reversed(range(len(self.nodes) - 1)):
                total += values[j + 1]
                total *= self.scales[j]
                total *= block - self.nodes[j]
            total += values[0]
            if measured is not None:
                np.subtract(measured[part], total, out=total)
        return y

    def powers(self, values: list[float], origin: float, unit: float) -> list[float]:
        """Return coefficients of the powers of (x - origin) / unit; NaN where no float can hold one."""
        powers = self._expand(values, [origin - node for node in self.nodes], unit)
        sizes = list(map(abs, powers))
        return powers if min(sizes) > 1e-290 and sum(sizes) < 1e290 else self.exact_powers([values], origin, unit)

    def power_matrix(self, origin: float) -> Array:
        """Return the derivatives of `powers` by the Newton coefficients: column j holds the powers of Nⱼ."""
        matrix, powers = np.eye(len(self.nodes) + 1), [1.0]
        for j, (node, scale) in enumerate(zip(self.nodes, self.scales, strict=True), 1):
            matrix[: j + 1, j] = _times_line(powers, (origin - node) * scale, scale, 0.0)
        return matrix

    def power_errors(self, error: float, origin: float, unit: float) -> list[float]:
        """Return the most that each of `powers` moves when every Newton coefficient moves by `error`."""
        return self._expand([error] * (len(self.nodes) + 1), [abs(origin - n) for n in self.nodes], unit)

    def _expand(self, values: list[float], gaps: list[float], unit: float) -> list[float]:
        """Expand Newton's form in powers of t by Horner's rule, where x - nodeⱼ = gapⱼ + unit·t."""
        powers = values[-1:]
        for j in reversed(range(len(gaps))):
            powers = _times_line(powers, gaps[j] * self.scales[j], unit * self.scales[j], values[j])
        return powers

    def exact_powers(self, parts: Sequence[Sequence[float]], origin: float, unit: float) -> list[float]:
        """Return `powers` for coefficients that are the sum of `parts`, in integers so that cancelling is free."""
        size = len(self.nodes) + 1
        (start, step, *nodes), shift = _integers([origin, unit, *self.nodes])
        flat, exponent = _integers([value for part in parts for value in part])
        powers = [sum(flat[size - 1 :: size])]
        extra = 0
        for j in reversed(range(size - 1)):
            powers = _times_line(powers, start - nodes[j], step, 0)
            extra += shift + 1 - math.frexp(self.scales[j])[1]
            if extra < 0:
                powers, extra = [power << -extra for power in powers], 0
            powers[0] += sum(flat[j::size]) << extra
        denominator = 1 << exponent + extra
        return [_quotient(power, denominator) for power in powers]


def likely_nodes(x: Array, degree: int) -> Array:
    """Return a few of a long x that are spread like all of it, and its tails, where high powers are decided."""
    some = thin(x, 100 + 20 * degree)
    if degree < 5:
        return some
    tails = x[(x < some.min()) | (x > some.max())]
    return np.concatenate([some, likely_nodes(tails, degree) if len(tails) > 2000 else tails])


def leja_basis(x: Array, degree: int, weights: Array | None = None) -> NewtonBasis:
    """Return the basis for these x and weights. It is of lower degree if x has too few distinct values."""
    column, scale = weights, 1.0
    nodes, scales = [], []
    pivot = x.argmin() if weights is None else weights.argmax()
    for _ in range(degree):
        node = x.item(pivot)
        column = x - node if column is None else (x - node) * (column * scale)
        pivot = np.abs(column).argmax()
        largest = abs(column.item(pivot))
        if largest < 1e-300:
            break
        nodes.append(node)
        scales.append(scale := math.ldexp(1, -math.frexp(largest)[1]))
    return NewtonBasis(tuple(nodes), tuple(scales))


def _times_line(powers: list[Any], gap: float, step: float, carry: Any) -> list[Any]:
    """Turn the coefficients of a polynomial p(t) into those of p(t)·(gap + step·t) + carry, in place."""
    for i, power in enumerate(powers):
        powers[i], carry = carry + gap * power, step * power
    powers.append(carry)
    return powers


def _integers(values: Sequence[float]) -> tuple[list[int], int]:
    """Return integers m and one exponent e with value = m / 2^e."""
    ratios = [value.as_integer_ratio() for value in values]
    denominator = max([ratio[1] for ratio in ratios])
    return [top * (denominator // bottom) for top, bottom in ratios], denominator.bit_length() - 1


def _quotient(top: int, bottom: int) -> float:
    try:
        value = top / bottom
    except OverflowError:
        return math.nan
    return math.nan if top and abs(value) < 1e-305 else value
