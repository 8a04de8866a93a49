"""Intervals and bands from the curves that fit, for the models that one tangent cannot describe.

With the awkward parameter held, the rest of the model is nearly linear. A slice whose misfit is τ leaves
√(reach² - τ²) standard errors to the other parameters. The interval of any quantity is the union of those that the
slices give, which is its profile interval: exactly so, if the rest is linear.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from leastwise.fitting.curve import Solution
from leastwise.fitting.equation import finite
from leastwise.fitting.inference.profile import Profile
from leastwise.fitting.inference.propagation import Interval, Parameter, Quantity, propagate
from leastwise.fitting.inference.slices import Side, Slice, slice_at, walk_gaps, walk_values
from leastwise.fitting.inference.spread import STUDENT, Spread, critical
from leastwise.fitting.losses.noise import unweigh
from leastwise.fitting.losses.norms import LeastSquares
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array, Predictors
from leastwise.fitting.solve import as_weighted
from leastwise.fitting.solvers.linear.blocks import thin

MARGIN = 0.8
"""The profile of a kink or a jump may dip again, so it is followed this share of the reach further."""
OUTLYING = 4.0
"""Errors are drawn in to so many median absolute errors, which is 2.7 standard deviations of normal noise."""
SAME_CURVE = 0.1
"""Curves that are within so many standard deviations of one error count as the same."""
SHORTFALL, MOST_FOLLOWED = 0.1, 12
"""If an end lacks this share of its distance from the estimate, it is sought on up to so many other slices."""

Kind: TypeAlias = Literal["jump", "kink", "runaway", "smooth"]


def kind_of(result: Result, name: str) -> Kind:
    """Return what a nonlinear parameter does. A redundant one passes for a runaway until it is walked."""
    # With errors on x, a row changes sides of a jump gradually, as it does at a kink.
    if name in result.solution.jumps and result.sample.x_sigma is None:
        return "jump"
    if len(result.curve.crossings(name, result.sample)):
        return "kink"
    return "runaway" if name in result.solution.undetermined else "smooth"


def nonlinear_parameters(result: Result) -> list[str]:
    """Return the nonlinear parameters that are free, and not at a bound."""
    curve = result.curve
    return [name for name in curve.nonlinear if curve.params[name] not in curve.bounds.get(name, ())]


@dataclass(frozen=True, eq=False)
class Track:
    """The slices along one parameter."""

    name: str
    sides: tuple[Side, Side]
    """The slices below the best value, and those above it."""
    leniency: float
    """τ is divided by this, where the likelihood ratio needs a higher limit than a smooth parameter's."""
    kind: Kind

    def inside(self, reach: float) -> list[Slice]:
        return [each for each in self.slices if each.tau <= reach * self.leniency]

    @property
    def slices(self) -> list[Slice]:
        return self.sides[0].slices[:0:-1] + self.sides[1].slices

    def interval(self, reach: float) -> tuple[float, float]:
        """Return the range of the parameter itself."""
        ends, limit = [], reach * self.leniency
        for sign, (slices, is_open) in zip((-1, 1), self.sides, strict=True):
            last = max(j for j, each in enumerate(slices) if each.tau <= limit or not j)
            near, far = slices[last], slices[min(last + 1, len(slices) - 1)]
            if near is far:
                ends.append(sign * math.inf if is_open else near.value)
            else:
                # A jump's last two slices lie on the two sides of one row.
                share = 0.5 if self.kind == "jump" else (limit - near.tau) / (far.tau - near.tau)
                ends.append(near.value + share * (far.value - near.value))
        return ends[0], ends[1]

    def tails(self, reach: float) -> list[list[Slice]]:
        """Return for each open side the slices whose curve is already the limiting one, outermost first."""
        tails = []
        for side, other in (self.sides, self.sides[::-1]):
            if side.open and side.slices[-1].tau <= reach * self.leniency:
                inwards = side.slices[::-1] + other.slices[1:]
                moves = [each.moved for each in side.slices[:0:-1] + other.slices[1:]]
                tails.append(inwards[: 1 + int(np.searchsorted(np.cumsum(moves), SAME_CURVE))])
        return tails


@dataclass(frozen=True, eq=False)
class Region:
    """The curves that fit, as slices along each awkward parameter. A `reach` is in plain standard errors."""

    result: Result
    tracks: dict[str, Track]

    def band(self, predictors: Predictors, reach: Array) -> tuple[Array, Array]:
        """Return the least and greatest y, at each x, of the curves that fit."""
        noise = self.result.noise
        low = high = self.result.curve.evaluate(predictors)
        for track in self.tracks.values():
            for each in track.inside(float(reach.max(initial=0))):
                gradients = noise.gradient(each.curve, predictors)
                half = _remaining(reach, each.tau / track.leniency) * each.stderr(gradients)
                below, above = noise.limits(each.curve.evaluate(predictors), half, half)
                low, high = np.fmin(low, below), np.fmax(high, above)
        return low, high

    def interval(self, quantity: Quantity, reach: float) -> Interval:
        """Return the least and greatest value of a function of the parameters on the curves that fit."""
        ends = np.array([self._along(track, quantity, reach) for track in self.tracks.values()])
        return finite(ends[:, 0].min()), finite(ends[:, 1].max())

    def parameter_intervals(self, spread: Spread, level: float) -> dict[str, Interval]:
        """Return the interval of each parameter that is free and not at a bound."""
        curve, ends = self.result.curve, {}
        gradients = curve.params_jacobian()
        for position, (name, reach) in enumerate(zip(curve.params, spread.plain_reach(level, gradients), strict=True)):
            if name in self.tracks:
                ends[name] = self._tracked_interval(self.tracks[name], Parameter(position), float(reach))
            elif gradients[position].any() and curve.params[name] not in curve.bounds.get(name, ()):
                ends[name] = self.interval(Parameter(position), float(reach))
        return ends

    def _tracked_interval(self, track: Track, parameter: Quantity, reach: float) -> Interval:
        """Return the range of a parameter that has a track of its own.

        Where two have run away together, the walk along one leaves the other far out, and so misses curves that fit.
        """
        others = [each for each in self.tracks.values() if each is not track and each.kind == track.kind == "runaway"]
        ends = np.array([track.interval(reach), *(self._along(each, parameter, reach) for each in others)])
        return finite(ends[:, 0].min()), finite(ends[:, 1].max())

    def _along(self, track: Track, quantity: Quantity, reach: float) -> tuple[float, float]:
        inside = track.inside(reach)
        values = {each: quantity.of(each.curve) for each in track.slices}
        errors = {each: self._stderr(each, quantity) for each in inside}
        # The fit itself differs from its own slice by rounding, which is all the uncertainty that an exact fit has.
        reached = [quantity.of(self.result.curve), *(values[each] for each in inside)]
        for tail in track.tails(reach):
            far, near = values[tail[0]], values[tail[-1]]
            # It still grows where the curve has stopped changing, so it has no limit.
            if abs(far) > 2 * abs(near) and not abs(far - near) < 3 * errors.get(tail[-1], 0):
                reached.append(math.copysign(math.inf, far))
                inside = [each for each in inside if each not in tail[:-1]]
        left = {each: float(_remaining(reach, each.tau / track.leniency)) for each in inside}

        def end(position: int, sign: int) -> float:
            held = inside[position]
            return self._end(held, quantity, left[held], errors[held], sign)

        for sign in (-1, 1):
            promised = np.array([sign * values[each] + left[each] * errors[each] for each in inside])
            if not np.isnan(promised).all():
                reached.append(end(int(np.nanargmax(promised)), sign))
                reached += [end(position, sign) for position in _still_hopeful(promised, sign * np.array(reached))]
        low, high = np.nanmin(reached), np.nanmax(reached)
        # The other jumps stay put in these slices, and may lie anywhere in their own ranges.
        slopes = dict(zip(self.result.params, quantity.gradient(quantity.inputs(self.result.curve)), strict=False))
        for other in self.tracks.values():
            if other.kind == "jump" and other is not track and slopes[other.name]:
                shifts = slopes[other.name] * (np.array(other.interval(reach)) - self.result.params[other.name])
                low, high = low + shifts.min(), high + shifts.max()
        return float(low), float(high)

    def _stderr(self, held: Slice, quantity: Quantity) -> float:
        return float(held.stderr(quantity.slopes(held.curve, self.result.solution.jumps)[None])[0])

    def _end(self, held: Slice, quantity: Quantity, reach: float, error: float, sign: int) -> float:
        """Return how far the quantity goes on one slice, however the parameters that are still free may bend."""
        if not 0 < error < math.inf:
            return quantity.of(held.curve) + sign * error
        result = self.result.with_solution(Solution(held.curve, undetermined=self.result.solution.undetermined))
        end = propagate(result, Spread("slice", held.factor, math.inf), quantity, reach, [sign])[sign > 0]
        return sign * math.inf if end is None else end


def _still_hopeful(promised: Array, reached: Array) -> list[int]:
    """Return some slices whose tangents promise more than was reached, if the best of them has fallen well short.

    That is so for a quantity that spans decades. The first value `reached` is the estimate.
    """
    furthest = np.nanmax(reached)
    is_short = np.nanmax(promised) - furthest > SHORTFALL * (furthest - reached[0])
    return thin(np.flatnonzero(promised > furthest), MOST_FOLLOWED).tolist() if is_short else []


def _remaining(reach: Any, tau: float) -> Any:
    """Return the standard errors that a slice with this τ leaves to other parameters; NaN beyond the reach."""
    return np.sqrt(reach * reach - tau * tau)


def explore(result: Result, spread: Spread, level: float, names: Collection[str]) -> Region | None:
    """Return the region from slices along these nonlinear parameters; None if none of them changes the curve."""
    profile = Profile(result)
    tracks = {name: _track(profile, spread, level, name) for name in names}
    found = {name: track for name, track in tracks.items() if track}
    return Region(result, found) if found else None


def in_squares(result: Result, spread: Spread) -> tuple[Result, Spread]:
    """Return a least-squares fit with the same curve, to be sliced in place of a fit in another norm.

    Its errors are the fit's own, with outliers drawn in. The resampled `spread` comes back with that fit's as its
    plain one, so every slice is stretched to the resampled error.
    """
    result = as_weighted(result)
    sample, tangent = result.sample, result.tangent()
    basis = tangent.basis
    assert basis is not None
    errors = tangent.errors - np.median(tangent.errors)
    errors = errors.clip(*OUTLYING * np.median(np.abs(errors)) * np.array([-1, 1]))
    errors = unweigh(errors - basis @ (errors @ basis), result.noise.error_bars(sample))
    rows = replace(sample, y=result.noise.shifted(result.curve.evaluate(sample.predictors), errors))
    specification = replace(result.specification, loss=LeastSquares()).with_noise(absolute=False)
    squares = replace(result, sample=rows, specification=specification)
    if squares.covariance_factor is None:
        return squares, spread
    plain, gradients = Spread(STUDENT, squares.covariance_factor, squares.dof), result.curve.params_jacobian()
    ratios = spread.stderr(gradients) / plain.stderr(gradients)
    return squares, replace(spread, plain=plain, inflation=float(ratios[np.isfinite(ratios)].max(initial=1)))


def _track(profile: Profile, spread: Spread, level: float, name: str) -> Track | None:
    result, curve = profile.result, profile.result.curve
    if (first := slice_at(profile, curve, name, curve.params[name])) is None:
        return None
    first, kind, crossings = replace(first, tau=0.0), kind_of(result, name), curve.crossings(name, result.sample)

    def leniency(vagueness: float) -> float:
        return float(critical(_raised(kind, level, vagueness), spread.dof) / critical(level, spread.dof))

    gradients = np.vstack([curve.params_jacobian(), np.zeros(len(curve.coordinates))])
    reach = leniency(0) * float(spread.plain_reach(level, gradients).max())
    margin = MARGIN * reach if len(crossings) else 0.0
    if kind == "jump":
        down, up = (walk_gaps(profile, name, first, sign, reach, margin, crossings) for sign in (-1, 1))
    else:
        down, up = (walk_values(profile, name, first, sign, reach, margin) for sign in (-1, 1))
    track = Track(name, (down, up), leniency(0), kind)
    if down.open and up.open and sum(each.moved for each in track.slices) < SAME_CURVE:
        return None
    if kind != "kink":
        return track
    low, high = track.interval(reach)
    return replace(track, leniency=leniency(float(np.mean((low < crossings) & (crossings < high)))))


def _raised(kind: Kind, level: float, vagueness: float) -> float:
    """Return the level whose limit of τ for a smooth parameter gives this one's interval the chance `level`.

    `vagueness` is the share of the rows that may lie on either side of a kink.
    """
    if kind == "jump":
        # The best of many gaps fits better by chance: Siegmund's limit for a change point is -2 ln(1 - √level).
        return math.erf(math.sqrt(-math.log(1 - math.sqrt(level))))
    # So does the best of many corners, by a factor found in simulation. And if a runaway's true value is finite,
    # noise sent it away, so this is one of the few fits that miss it by most.
    return 1 - (1 - level) / {"kink": 1 + 4 * vagueness, "runaway": 10, "smooth": 1}[kind]
