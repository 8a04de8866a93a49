"""The fits with one parameter held at values on either side of its best one, as far out as they still fit.

Steps are sized by how far the curve moves, not by a standard error. So they serve a parameter that has run away to
1e25, the joint of a broken line, whose profile has corners and dips, and the place of a jump, which moves gap by gap.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from leastwise.fitting.covariance import moves_along
from leastwise.fitting.curve import Curve
from leastwise.fitting.inference.profile import Profile
from leastwise.fitting.inference.spread import lengths
from leastwise.fitting.sample import Array

MOST_REFITS = 70
"""The most refits on one side of the best value."""
STRIDE = 0.25
"""How far the curve should move in one step, as a share of the reach."""
STILL = 0.01
"""A move of the curve, in standard deviations of one error, that counts as none."""
EXPLOSION = 1e9
INSIDE_GAP = 1e-6


@dataclass(frozen=True, eq=False)
class Slice:
    curve: Curve
    value: float
    tau: float
    factor: Array
    """F such that F @ F.T is the plain covariance of the coordinates that are still free."""
    flat: Array
    """The directions in which those coordinates do not change the curve."""
    moved: float
    """How far the curve is from that of the slice before it, in standard deviations of one error."""

    def stderr(self, gradients: Array) -> Array:
        """Return the standard error of each quantity, with the parameter held; infinite if the data do not fix it."""
        return np.where(moves_along(gradients, self.flat, 1e-6), np.inf, lengths(gradients @ self.factor))


class Side(NamedTuple):
    slices: list[Slice]
    """From the best value outwards."""
    open: bool
    """Whether the curves still fit however far the parameter goes."""


def slice_at(profile: Profile, start: Curve, name: str, value: float) -> Slice | None:
    """Return the fit nearest to the curve `start` with `name` held; None where the model is undefined."""
    if (held := profile.hold(start, name, value, settle=True)) is None:
        return None
    result = profile.result
    tangent = replace(result.tangent(held), deficient=True)
    if tangent.inverse is None or not np.isfinite(tangent.deviances).all():
        return None
    whitening, flat = tangent.inverse
    moved = float(np.linalg.norm((tangent.deviances - result.tangent(start).deviances) / profile.least_noise))
    return Slice(held, value, profile.tau(tangent.deviances), whitening * result.noise_size, flat, moved)


def walk_values(profile: Profile, name: str, first: Slice, sign: int, reach: float, margin: float) -> Side:
    """Walk up or down from the `first` slice until τ passes `reach` by `margin`, a bound is met, or τ levels off."""
    result, slices = profile.result, [first]
    bound = result.curve.bounds.get(name, (-math.inf, math.inf))[sign > 0]
    size, error = result.curve.nonlinear[name] or 1.0, result.stderr[name] or math.inf
    centre = result.curve.centre_of(name)
    step = min(STRIDE * reach * error, max(abs(first.value - centre) / 2, size))
    least, stills, growth = min(0.02 * error, 1e-4 * size if error > size else math.inf), 0, 3.0
    for _ in range(MOST_REFITS):
        last = slices[-1]
        inwards, distance = sign * (last.value - centre) < 0, abs(last.value - centre)
        if inwards and distance > size:
            # One long step could pass over the centre, and over all the values that matter.
            step = min(step, 0.8 * distance)
        found = slice_at(profile, last.curve, name, sign * min(sign * last.value + step, sign * bound))
        if found is None or found.moved > 1.5 * STRIDE * reach:
            if step > least:
                step, growth = step / 3, 1.0
                continue
            if found is None:
                break
        slices.append(found)
        if found.tau > reach + margin or found.value == bound:
            break
        far = not inwards and step >= max(distance / 3, size)
        stills = stills + 1 if far and found.moved < STILL else 0
        if stills == 2 or (found.moved < STILL and _has_exploded(first, found)):
            return Side(slices, found.tau < reach)
        step, growth = step * min(STRIDE * reach / max(found.moved, 1e-9), growth), 3.0
        step = max(step, least)
    else:
        return Side(slices, slices[-1].tau < reach)
    return Side(_sharpened(profile, name, slices, reach), False)


def _has_exploded(first: Slice, last: Slice) -> bool:
    """Return whether a parameter has grown so much that going on would only find where the arithmetic breaks down."""
    before, after = (np.abs(list(each.curve.params.values())) for each in (first, last))
    return bool(((after > EXPLOSION * before) & (after > EXPLOSION)).any())


def _sharpened(profile: Profile, name: str, slices: list[Slice], reach: float) -> list[Slice]:
    """Add to the slices a few between the last that is within `reach` and the next, and return them."""
    for _ in range(3):
        inside = max(j for j, each in enumerate(slices) if each.tau < reach or not j)
        if inside + 1 == len(slices) or (near := slices[inside]).tau > 0.98 * reach:
            break
        far = slices[inside + 1]
        value = near.value + (far.value - near.value) * (0.99 * reach - near.tau) / (far.tau - near.tau)
        if (found := slice_at(profile, near.curve, name, value)) is None:
            break
        slices.insert(inside + 1, found)
    return slices


def walk_gaps(
    profile: Profile, name: str, first: Slice, sign: int, reach: float, margin: float, crossings: Array
) -> Side:
    """Walk over the gaps between the `crossings`, the values at which a row changes sides of a jump.

    It stops just inside both ends of a gap, since another parameter may trade with the place within it.
    """
    slices, widths = [first], np.diff(crossings)
    nudges = INSIDE_GAP * (np.minimum(np.append(widths, np.inf), np.append(np.inf, widths)) if len(widths) else 1)
    nudges = np.maximum(nudges, 2 * np.abs(np.spacing(crossings)))
    stops = np.column_stack([crossings - nudges, crossings + nudges]).ravel()[::sign]
    bound = profile.result.curve.bounds.get(name, (-math.inf, math.inf))[sign > 0]
    stops = stops[(sign * stops > sign * first.value) & (sign * stops < sign * bound)]
    stops = np.append(stops, bound) if math.isfinite(bound) else stops
    at, stride = -1, 1
    for _ in range(3 * MOST_REFITS):
        if at == len(stops) - 1:
            return Side(slices, slices[-1].tau < reach and not math.isfinite(bound))
        stride = min(stride, len(stops) - 1 - at)
        found = slice_at(profile, slices[-1].curve, name, float(stops[at + stride]))
        leaves = found is None or slices[-1].tau < reach <= found.tau
        if stride > 1 and (found is None or leaves or found.moved > 2 * STRIDE * reach):
            stride //= 2
            continue
        if found is None:
            break
        slices.append(found)
        if found.tau > reach + margin:
            break
        at, stride = at + stride, stride * 2 if found.moved < STRIDE * reach else stride
    return Side(slices, False)
