"""x at a y: where the curve crosses it, and how far to each side the band still holds it.

Inverting the band is exact for models that are linear in their parameters (Fieller's interval, for a line),
and stays open where the data cannot rule out any x.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from leastwise.fitting.sample import Array

Function: TypeAlias = Callable[[Array], Array]

GRID = 4001
MOST_CROSSINGS = 500


def span_of(data: Array) -> float:
    """Return the length of the range of some x, or a length that suits their size if they are all the same."""
    return float(np.ptp(data) or abs(data[0]) or 1.0)


def grid(low: float, high: float, data: Array, size: int = GRID) -> Array:
    """Return places from `low` to `high`, in order, that lie closer where the data are."""
    some = np.sort(data[:: len(data) // 1000 + 1])
    nearby = np.interp(np.linspace(0, len(some) - 1, size), np.arange(len(some)), some)
    # Logarithms and powers do much of their changing within a grid step of 0.
    towards_zero = np.geomspace(1e-12, 1, 100) * max(abs(low), abs(high))
    x = np.unique(np.concatenate([np.linspace(low, high, size), nearby, towards_zero, -towards_zero, [0.0]]))
    return x[(low <= x) & (x <= high)]


def crossings(gap: Function, low: float, high: float, data: Array) -> Array:
    """Return the zeros of `gap` from `low` to `high`, in order."""
    return crossings_of(gap, grid(low, high, data), np.zeros(1))[1]


def crossings_of(function: Function, x: Array, levels: Array) -> tuple[NDArray[np.intp], Array]:
    """Return where a function crosses any of the levels among the places `x`: the level's position, and the x."""
    y, touches, brackets = function(x), [], []
    for level in levels:
        signs = np.sign(y - level)
        # A stretch on which the curve equals y throughout has no one x.
        on_curve = np.concatenate([[False], signs == 0, [False]])
        touches.append(x[on_curve[1:-1] & ~on_curve[:-2] & ~on_curve[2:]][:MOST_CROSSINGS])
        brackets.append(np.flatnonzero(signs[:-1] * signs[1:] < 0)[: max(MOST_CROSSINGS // len(levels), 8)])
    touched, crossed = (np.repeat(np.arange(len(levels)), list(map(len, each))) for each in (touches, brackets))
    starts = np.concatenate([crossed[:0], *brackets])

    def gap(places: Array) -> Array:
        return function(places.ravel()).reshape(places.shape) - levels[crossed, None]

    roots = zeros(gap, x[starts], x[starts + 1])
    # At a pole or a jump the sign changes too, but the gap does not close.
    around = np.abs(y[np.maximum(starts - 2, 0)] - y[np.minimum(starts + 3, len(x) - 1)])
    left = np.abs(gap(roots[:, None])[:, 0])
    closed = (left <= 1e-3 * np.fmax(around, np.abs(y[starts] - y[starts + 1]))) & (left < np.inf)
    which, roots = np.concatenate([touched, crossed[closed]]), np.concatenate([*touches, roots[closed]])
    order = np.lexsort([roots, which])
    return which[order], roots[order]


def slopes(function: Function, x: Array, span: float, share: float = 1e-6) -> Array:
    """Return central differences over a `share` of the span, or less near 0, of a value or a row for each x."""
    step = np.maximum(share * np.minimum(span, np.abs(x) + 1e-3 * span), 1e-13 * np.abs(x))
    left, right = x - step, x + step
    return ((function(right) - function(left)).T / (right - left).T).T


def edges(excess: Function, roots: Array, reach: Array, data: Array) -> Array:
    """Return the first x at which `excess` turns positive, going from each root by multiples of `reach`; or infinity.

    `excess` is given a row of places for each root. Those among the data are never stepped over.
    """
    multiples = np.concatenate([[0], np.geomspace(0.1, 10, 30), np.geomspace(12, 1e6, 20)])
    among = (np.quantile(data[:: len(data) // 1000 + 1], np.linspace(0, 1, 9)) - roots[:, None]) / reach[:, None]
    x = roots[:, None] + reach[:, None] * np.sort(np.c_[np.tile(multiples, (len(roots), 1)), among.clip(0)])
    outside = excess(x) > 0
    first, rows = outside.argmax(axis=1), np.arange(len(roots))
    found = zeros(excess, x[rows, np.maximum(first - 1, 0)], x[rows, first])
    # Where the curve itself ends at 0, so does the interval.
    return np.where(outside.any(axis=1), np.where(np.abs(found) < 1e-12 * np.abs(reach), 0, found), reach * np.inf)


def zeros(function: Function, start: Array, end: Array) -> Array:
    """Return a zero in each bracket. The function is given a row of places for each.

    While the brackets are few, the calls are what costs, so each call cuts them in 32.
    """
    if not len(start):
        return start
    bits = 5 if len(start) < 30 else 1
    rows, cuts = np.arange(len(start)), np.linspace(0, 1, 2**bits + 1)
    positive = function(start[:, None]) > 0
    for _ in range(50 // bits):
        x = start[:, None] + (end - start)[:, None] * cuts
        x[:, -1] = end
        turn = np.c_[(function(x[:, 1:-1]) > 0) != positive, np.ones(len(x), bool)].argmax(axis=1)
        start, end = x[rows, turn], x[rows, turn + 1]
    return (start + end) / 2
