"""The interval of a function of the parameters.

Value ± t · stderr is wrong for 1/b, say, unless b is very well known. So the function is evaluated on the
two curves at the ends of its interval, which keeps a transformed interval the transform of the interval.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from leastwise.fitting.curve import Curve
from leastwise.fitting.inference.spread import Spread
from leastwise.fitting.inference.tangent import Tangent, refit, thinned
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array, Objective, Sample

Interval: TypeAlias = tuple[float | None, float | None]


@dataclass(frozen=True)
class Quantity:
    """A function of the parameters, which are the first axis of its argument."""

    evaluate: Callable[[Array], Array]
    gradient: Callable[[Array], Array]


def values_of(curve: Curve) -> Array:
    return np.array(list(curve.params.values()))


def propagate(result: Result, spread: Spread, quantity: Quantity, reach: float) -> Interval:
    ends = [_extreme(result, spread, quantity, sign * reach) for sign in (-1, 1)]
    return span(quantity, values_of(result.curve), [None if end is None else values_of(end) for end in ends])


def span(quantity: Quantity, centre: Array, ends: list[Array | None]) -> Interval:
    """The least and greatest value on the way from `centre` to each end; None where there is no limit."""
    value = float(quantity.evaluate(centre))
    low, high = value, value
    for sign, end in zip((-1, 1), ends, strict=True):
        path = np.array([np.nan]) if end is None else _along(quantity, centre, end)
        if end is None or not np.isfinite(path).all():
            heading = sign if len(path) < 2 or not np.isfinite(path[1]) else np.sign(path[1] - path[0])
            low, high = (low, np.inf) if heading > 0 else (-np.inf, high)
        else:
            low, high = min(low, path.min()), max(high, path.max())
    return (float(low) if low > -np.inf else None), (float(high) if high < np.inf else None)


def _along(quantity: Quantity, centre: Array, end: Array) -> Array:
    """The quantity from `centre` to `end`, with infinity at a pole."""
    shares = np.linspace(0, 1, 257)
    path = np.array(quantity.evaluate(centre[:, None] + (end - centre)[:, None] * shares))
    changes = np.diff(path)
    # Across a pole the value jumps against its run on both sides; next to an even one it is just huge.
    jumps = (changes[1:-1] * changes[:-2] < 0) & (changes[1:-1] * changes[2:] < 0)
    jumps &= np.abs(changes[1:-1]) > 1e-9 * np.abs(path).max()
    path[2:-1][jumps] = np.inf
    if (
        0 < (peak := np.abs(path).argmax()) < len(path) - 1
        and abs(path[peak]) > 1e3 * np.abs(path[[0, -1]]).max()
    ):
        path[peak] = np.inf
    return path


def _extreme(result: Result, spread: Spread, quantity: Quantity, reach: float) -> Curve | None:
    """The curve, `reach` standard errors from the fit, on which the quantity is furthest out."""
    curve = moved = result.curve
    step = np.zeros_like(curve.coordinates)
    for _ in range(12 if curve.linear else 1):
        gradient = quantity.gradient(values_of(moved)) @ moved.params_jacobian()
        turned = reach * spread.step(gradient)
        if not np.isfinite(turned).all() or np.allclose(turned, step, rtol=1e-4, atol=0):
            break
        step = turned
        moved = curve.at(curve.coordinates + step)
        if curve.linear and not np.isfinite(_along(quantity, values_of(curve), values_of(moved))).all():
            break
    return moved if curve.linear else _follow(result, step)


def _follow(result: Result, step: Array) -> Curve | None:
    """The curve that does what a step promises to first order, however the parameters bend to do it."""
    curve, tangent = result.curve, Tangent(result.curve, thinned(result.sample, 2000))
    target = curve.evaluate(tangent.predictors) + curve.jacobian(tangent.predictors) @ step
    if not np.isfinite(target).all():
        return None
    return refit(curve, Sample(tangent.predictors, target, tangent.sigma), Objective())
