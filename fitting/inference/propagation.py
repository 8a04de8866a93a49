"""The interval of a function of the parameters.

Value ± t · stderr is wrong for 1/b, say, unless b is very well known. So the function is evaluated on the
two curves at the ends of its interval. For a ratio of linear parameters that gives Fieller's interval.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from leastwise.fitting.curve import Curve
from leastwise.fitting.equation import finite
from leastwise.fitting.inference.estimates import Estimate
from leastwise.fitting.inference.spread import Spread
from leastwise.fitting.losses.norms import LeastSquares
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array, Sample
from leastwise.fitting.solve import as_weighted, refit

Interval: TypeAlias = tuple[float | None, float | None]

SHARES = np.linspace(0, 1, 257)
RUNAWAY = 1e4
"""An end this many times further out than its standard error says is no limit at all."""


class Quantity(ABC):
    """A function of some numbers that a curve has, its inputs. They are the first axis of `values`."""

    @abstractmethod
    def evaluate(self, values: Array) -> Any: ...

    @abstractmethod
    def gradient(self, values: Array) -> Array: ...

    def inputs(self, curve: Curve) -> Array:
        """Return the inputs, of which the first are the parameters."""
        return np.array(list(curve.params.values()))

    def inputs_jacobian(self, curve: Curve) -> Array:
        return curve.params_jacobian()

    def of(self, curve: Curve) -> float:
        return float(self.evaluate(self.inputs(curve)))

    def slopes(self, curve: Curve, held: Collection[str] = ()) -> Array:
        """Return the derivatives by the curve's coordinates, leaving out those through the parameters `held`."""
        gradient = np.array(self.gradient(self.inputs(curve)))
        gradient[[position for position, name in enumerate(curve.params) if name in held]] = 0
        return gradient @ self.inputs_jacobian(curve)


@dataclass(frozen=True)
class Parameter(Quantity):
    position: int

    def evaluate(self, values: Array) -> Any:
        return values[self.position]

    def gradient(self, values: Array) -> Array:
        return np.eye(len(values))[self.position]


def propagate(
    result: Result, spread: Spread, quantity: Quantity, reach: float, signs: Collection[int] = (-1, 1)
) -> Interval:
    """Return the quantity's interval. With one of the `signs` alone, only the end on that side is followed."""
    result, centre = result.whole, quantity.inputs(result.curve)
    reached = [float(quantity.evaluate(centre))]
    for sign in signs:
        curve = _extreme(result, spread, quantity, sign * reach)
        if curve and result.noise.counted and not spread.allowance:
            curve = _onto_contour(result, spread, quantity, curve, reach)
        path = np.array([np.nan]) if curve is None else _along(quantity, centre, quantity.inputs(curve))
        if not np.isfinite(path).all():
            reached.append(sign * math.inf)
        else:
            # A straight path cuts the corner where parameters bend, so it counts only if the end turns back.
            reached.append(path[-1] if sign * (path[-1] - path[0]) > 0 else sign * (sign * path).max())
    return finite(min(reached)), finite(max(reached))


def transform(quantity: Quantity, centre: Array, chosen: Array, own: Estimate) -> Interval:
    """Return the range of a function of one parameter over that parameter's interval."""
    reached = []
    for sign, end in ((-1, own.low), (1, own.high)):
        far = own.value + sign * (own.stderr or abs(own.value) or 1) * np.array([10, 1e6, 1e12])
        path = _along(quantity, centre, np.where(chosen, far[0] if end is None else end, centre))
        if end is None:
            nearly, limit = quantity.evaluate(np.where(chosen[:, None], far[1:], centre[:, None]))
            settled = abs(limit - nearly) < 1e-3 * abs(nearly - path[0])
            path = np.append(path, limit if settled else np.nan)
        stop = int(np.append(np.isfinite(path), False).argmin())
        reached += [path[:stop].min(), path[:stop].max()]
        if stop < len(path):
            reached.append(math.copysign(math.inf, path[stop - 1] - path[max(stop - 2, 0)] or sign))
    return finite(min(reached)), finite(max(reached))


def _along(quantity: Quantity, centre: Array, end: Array) -> Array:
    """Return the quantity from `centre` to `end`; NaN where it is undefined, or just past a pole."""
    path = np.array(quantity.evaluate(centre[:, None] + (end - centre)[:, None] * SHARES))
    changes, sizes = np.diff(path), np.abs(path)
    # Across an odd pole the value jumps against its run; at an even one it is a spike.
    jumps = (changes[1:-1] * changes[:-2] < 0) & (changes[1:-1] * changes[2:] < 0)
    jumps &= np.abs(changes[1:-1]) > 1e-6 * sizes.max()
    peak = int(sizes.argmax())
    if 2 <= peak < len(path) - 2 and sizes[peak] > 4 * sizes[[peak - 2, peak + 2]].max():
        path[peak + 1] = np.nan
    path[2:-1][jumps] = np.nan
    return path


def _extreme(result: Result, spread: Spread, quantity: Quantity, reach: float) -> Curve | None:
    """Return the curve, `reach` standard errors from the fit, on which the quantity is furthest out."""
    if not result.curve.linear:
        return _bent_extreme(as_weighted(result), spread, quantity, reach)
    curve = moved = result.curve
    step = np.zeros_like(curve.coordinates)
    for _ in range(12):
        turned = reach * spread.step(quantity.slopes(moved))
        if not np.isfinite(turned).all() or np.allclose(turned, step, rtol=1e-4, atol=0):
            break
        step, moved = turned, curve.at(curve.coordinates + turned)
        if not np.isfinite(_along(quantity, quantity.inputs(curve), quantity.inputs(moved))).all():
            break
    return moved


@np.errstate(all="ignore")
def _onto_contour(result: Result, spread: Spread, quantity: Quantity, extreme: Curve, reach: float) -> Curve:
    """Move an extreme curve to or from the fit until its deviance is that of the interval's end.

    The tangent takes the weights to stay as they are, and those of counts change with the curve.
    """
    if spread.plain:
        gradient = quantity.slopes(result.curve)[None]
        reach *= float(spread.stderr(gradient)[0] / spread.plain.stderr(gradient)[0])
    start, least, share, curve = result.curve.coordinates, np.sum(result.tangent().deviances ** 2), 1.0, extreme
    for _ in range(6):
        ratio = reach / np.sqrt(np.sum(result.tangent(curve).deviances ** 2) - least)
        if abs(ratio - 1) < 1e-3:
            return curve
        if not 0.5 < (share := share * ratio) < 2:
            break
        curve = extreme.at(start + share * (extreme.coordinates - start))
    return extreme


def _bent_extreme(result: Result, spread: Spread, quantity: Quantity, reach: float) -> Curve | None:
    """Return the extreme curve of a nonlinear model. Each step fits the curve that the tangent model promises."""
    curve = moved = result.curve
    tangent = result.tangent(sample=result.sample.thinned(2000))
    noise = result.noise

    def rows_at(y: Array) -> Sample:
        sigma = None if tangent.sigma is None else noise.to_y(tangent.sigma, y)
        return Sample(predictors=tangent.predictors, y=y, sigma=sigma)

    places = rows_at(curve.evaluate(tangent.predictors))
    jacobian, value = noise.gradient(curve, tangent.predictors), quantity.of(curve)
    gradient, furthest = quantity.slopes(curve), 0.0
    for _ in range(4):
        there = result.tangent(moved, places)
        if (whitening := there.whitening) is None:
            break
        slopes = quantity.slopes(moved) @ whitening
        step = reach * spread.step(there.design @ (whitening @ slopes) @ tangent.design)
        target = rows_at(noise.shifted(places.y, jacobian @ step))
        if not np.isfinite(target.y).all() or (trial := refit(result, moved, target, LeastSquares())) is None:
            return None
        distance = (quantity.of(trial) - value) * math.copysign(1, reach)
        if not np.isfinite(_along(quantity, quantity.inputs(curve), quantity.inputs(trial))).all() or distance < 0:
            return trial
        if distance > RUNAWAY * abs(reach) * spread.stderr(gradient[None])[0]:
            return None
        gain = distance - furthest
        moved, furthest = (trial, distance) if gain > 0 else (moved, furthest)
        if gain <= 0.01 * furthest:
            break
    return moved
