"""What can be read off a fitted curve: a height, a slope, an area, a crossing, a peak, and the steepest place.

Each is found with its derivatives by the curve's coordinates and by its own arguments, so it gets an error and an
interval as a parameter does, and its arguments may be uncertain too.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.curve import Curve
from leastwise.fitting.inference.crossings import Function, crossings, grid, slopes, span_of, zeros
from leastwise.fitting.sample import Array

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(5)
_MOST_HALVINGS, _MOST_PANELS, _MOST_PEAKS = 45, 20_000, 200
_ROUNDING = 1e-9
"""Heights that differ by this share of the curve's own count as the same."""


class Feature(NamedTuple):
    value: float
    by_coordinates: Array
    by_arguments: tuple[float, ...]


@dataclass(frozen=True)
class Graph:
    """A curve as a function of its one predictor."""

    curve: Curve
    name: str
    data: Array
    """Some of the fitted x, with the least and the greatest."""

    @property
    def ends(self) -> tuple[float, float]:
        return float(self.data.min()), float(self.data.max())

    @property
    def span(self) -> float:
        return span_of(self.data)

    def y(self, x: Array) -> Array:
        return self.curve.evaluate({self.name: x.ravel()}).reshape(x.shape)

    def jacobian(self, x: Array) -> Array:
        return self.curve.jacobian({self.name: x})

    def jumps(self, x: Array) -> bool:
        """Return whether the curve jumps between two of these places, by more than its slopes there account for."""
        y, rises = self.y(x), np.abs(self.derivative(self.y)(x))
        return bool((np.abs(np.diff(y)) > 10 * (rises[1:] + rises[:-1]) * np.diff(x) + 1e-3 * np.abs(y).max()).any())

    def derivative(self, function: Function, share: float = 1e-6) -> Function:
        return partial(slopes, function, span=self.span, share=share)


def height(graph: Graph, x: float) -> Feature:
    at = np.array([x])
    # At a corner that moves with the parameters, the derivatives are right only as means of both sides.
    sides = x + np.array([-1, 1]) * 1e-5 * min(graph.span, abs(x) + 1e-3 * graph.span)
    sides = sides if np.isfinite(graph.y(sides)).all() else at
    return Feature(graph.y(at)[0], graph.jacobian(sides).mean(axis=0), (graph.derivative(graph.y)(sides).mean(),))


def slope(graph: Graph, x: float) -> Feature:
    at, coarse = np.array([x]), partial(graph.derivative, share=1e-4)
    return Feature(graph.derivative(graph.y)(at)[0], coarse(graph.jacobian)(at)[0], (coarse(coarse(graph.y))(at)[0],))


def line_slope(graph: Graph) -> Feature:
    """Return the one slope of a model that draws only straight lines."""
    x = graph.ends[0] + graph.span * np.array([0, 0.17, 0.5, 0.71, 1])
    columns = np.c_[graph.y(x), graph.jacobian(x)]
    rises = (columns[-1] - columns[0]) / (x[-1] - x[0])
    bends = np.abs(columns - columns[0] - np.outer(x - x[0], rises))
    if not (bends <= _ROUNDING * np.abs(columns).max(axis=0)).all():
        raise InputError(f"This curve is not a line, so it has no one slope; write slope_at({x[2]:.3g}), with any x.")
    return Feature(rises[0], rises[1:], ())


def crossing(graph: Graph, y: float) -> Feature:
    """Return the x at which the curve has this height: among the data if there is one, or else near them."""
    low, high = graph.ends
    for beyond in graph.span * np.array([0, 1, 100]):
        if len(roots := crossings(lambda x: graph.y(x) - y, low - beyond, high + beyond, graph.data)):
            break
    if len(roots) != 1:
        problem = f"crosses y = {y:.6g} at {len(roots)} places" if len(roots) else f"does not reach y = {y:.6g}"
        raise InputError(f"The curve {problem}, so no one x belongs to it.")
    _, jacobian, (rise,) = height(graph, roots[0])
    return Feature(roots[0], -jacobian / rise, (1 / rise,))


def area(graph: Graph, start: float, end: float) -> Feature:
    """Return the integral, by Gauss's rule on panels that are halved until their halves agree with them."""

    def rule(function: Function, edges: Array) -> Array:
        halves = np.diff(edges)[:, None] / 2
        values = function((edges[:-1, None] + halves * (1 + _NODES)).ravel())
        return halves * np.einsum("pnk,n->pk", values.reshape(len(halves), len(_NODES), -1), _WEIGHTS)

    ends = graph.y(np.array([start, end]))
    if start == end:
        return Feature(0.0, np.zeros_like(graph.curve.coordinates), (-ends[0], ends[1]))
    edges = grid(min(start, end), max(start, end), graph.data, 101)
    for _ in range(_MOST_HALVINGS):
        middles = (edges[:-1] + edges[1:]) / 2
        finer = np.insert(edges, np.arange(1, len(edges)), middles)
        parts = rule(graph.y, finer).reshape(-1, 2).sum(axis=1)
        if not np.isfinite(parts).all() or len(edges) > _MOST_PANELS:
            break
        unsettled = np.abs(parts - rule(graph.y, edges)[:, 0]) > 1e-10 * np.abs(parts).sum()
        if not unsettled.any():
            sign = np.sign(end - start)
            return Feature(sign * parts.sum(), sign * rule(graph.jacobian, finer).sum(axis=0), (-ends[0], ends[1]))
        edges = np.union1d(edges, middles[unsettled])
    raise InputError(f"The curve is undefined or infinite somewhere from {start:.6g} to {end:.6g}, so it has no area.")


def turning_place(sign: int, graph: Graph, start: float, end: float) -> Feature:
    """Return the x of the highest peak, or with a negative `sign` of the lowest trough. Of equals, the first."""
    x = grid(min(start, end), max(start, end), graph.data, 1001)
    y = sign * graph.y(x)
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    rounding = _ROUNDING * np.abs(y).max(initial=0)
    valleys = np.maximum(np.minimum.accumulate(y), np.minimum.accumulate(y[::-1])[::-1])
    tops = 1 + np.flatnonzero((y[1:-1] > y[:-2]) & (y[1:-1] >= y[2:]) & (y > valleys + rounding)[1:-1])
    pole, kind = graph.curve.pole(), "maximum" if sign > 0 else "minimum"
    if not len(tops) or (pole is not None and x[0] <= pole <= x[-1]):
        cause = "it goes to infinity there" if len(tops) else "it does not turn there"
        raise InputError(f"The curve has no {kind} from {start:.6g} to {end:.6g}: {cause}.")
    tops = np.sort(tops[np.argsort(-y[tops])[:_MOST_PEAKS]])
    # Where the grid is very fine, rounding picks the top, so each bracket reaches a full step to both sides.
    step = (x[-1] - x[0]) / 1000
    places = zeros(graph.derivative(graph.y), np.fmax(x[tops] - step, x[0]), np.fmin(x[tops] + step, x[-1]))
    places = np.where(sign * graph.y(places) >= y[tops] - rounding, places, x[tops])
    heights = sign * graph.y(places)
    place = places[(heights >= heights.max() - rounding).argmax()]
    _, jacobian, (curvature,) = slope(graph, place)
    return Feature(place, -jacobian / curvature, (0.0, 0.0))


def turning_height(sign: int, graph: Graph, start: float, end: float) -> Feature:
    place = turning_place(sign, graph, start, end)
    value, jacobian, (rise,) = height(graph, place.value)
    return Feature(value, jacobian + rise * place.by_coordinates, (0.0, 0.0))


def steepest(sign: int, graph: Graph, start: float, end: float) -> tuple[float, float]:
    """Return the x of the greatest slope, or with a negative `sign` of the least, and a step for differences there.

    The step is 0 where the slope has no peak: at an end of the range, or on a straight stretch.
    """
    low, high = sorted((start, end))
    x, rise = grid(low, high, graph.data, 1001), graph.derivative(graph.y, 1e-4)
    rises, pole = sign * rise(x), graph.curve.pole()
    if not np.isfinite(rises).all() or (pole is not None and low <= pole <= high) or graph.jumps(x):
        raise InputError(f"The curve jumps or is undefined from {start:.6g} to {end:.6g}, so no slope is its steepest.")
    place = x[rises.argmax()]
    room = min(place - low, high - place)
    rounding = 1e-7 * (np.abs(graph.y(x)).max() / graph.span + np.abs(rises).max())
    if not (sign * rise(place + room * np.array([-0.02, 0.02])) < rises.max() - rounding).all():
        return place, 0.0
    step, reach = 1e-3 * room, min((high - low) / 1000, room / 2) * np.array([[-1], [1]])
    return zeros(partial(_bend, graph.y, step), *place + reach)[0], step


def _bend(function: Function, step: float, x: Array) -> Array:
    return (function(x + step) - 2 * function(x) + function(x - step)) / step**2


def steepest_place(sign: int, graph: Graph, start: float, end: float) -> Feature:
    place, step = steepest(sign, graph, start, end)
    if not step:
        raise InputError(
            f"From {start:.6g} to {end:.6g} the slope is {'greatest' if sign > 0 else 'least'} at an end or along "
            "a straight stretch, so it has no one place."
        )
    before, after = _bend(graph.y, step, place + np.array([-step, step]))
    return Feature(place, 2 * step * _bend(graph.jacobian, step, np.array([place]))[0] / (before - after), (0.0, 0.0))


def steepest_slope(sign: int, graph: Graph, start: float, end: float) -> Feature:
    place, _ = steepest(sign, graph, start, end)
    value, jacobian, (curvature,) = slope(graph, place)
    return Feature(value, jacobian, (curvature * (place == start), curvature * (place == end)))


class Reader(NamedTuple):
    """A function of the curve that a quantity may call."""

    read: Callable[..., Feature]
    arguments: tuple[str, ...]
    """The axis of each. If there are two, they are a range, and without them it is that of the fitted points."""
    dimension: str
    ripples: bool = False
    """Whether ripples throw it off. On a spline its interval then follows the tangent, and not the extreme curves."""


READERS = {
    "y_at": Reader(height, ("x",), "y"),
    "x_at": Reader(crossing, ("y",), "place"),
    "slope_at": Reader(slope, ("x",), "y/x"),
    "slope": Reader(line_slope, (), "y/x"),
    "intercept": Reader(partial(height, x=0.0), (), "y"),
    "area": Reader(area, ("x", "x"), "x*y"),
    "x_max": Reader(partial(turning_place, 1), ("x", "x"), "place"),
    "y_max": Reader(partial(turning_height, 1), ("x", "x"), "y"),
    "x_min": Reader(partial(turning_place, -1), ("x", "x"), "place"),
    "y_min": Reader(partial(turning_height, -1), ("x", "x"), "y"),
    "slope_max": Reader(partial(steepest_slope, 1), ("x", "x"), "y/x", ripples=True),
    "x_slope_max": Reader(partial(steepest_place, 1), ("x", "x"), "place", ripples=True),
    "slope_min": Reader(partial(steepest_slope, -1), ("x", "x"), "y/x", ripples=True),
    "x_slope_min": Reader(partial(steepest_place, -1), ("x", "x"), "place", ripples=True),
}
