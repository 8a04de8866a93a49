"""A curve whose parameters a student moves by hand, and the sliders that move them.

A slider must reach the best value, must move the curve by about the height of the data, and must not point at the
answer. So its length comes from the curve's sensitivity, its ends are round numbers, and it starts in its middle, which
is kept away from the best value. Where other parameters can make up for one, that length would be a sliver of its
value and would give it away, so it is made longer.
"""

import math
import random
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np

from leastwise.fitting.curve import Curve, Solution
from leastwise.fitting.means import p_mean
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array, Predictors
from leastwise.fitting.solvers.local.curve import FormulaCurve
from leastwise.fitting.solvers.local.wrapped import Averaged
from leastwise.lazy import lazy
from leastwise.study.attempt import MAX_GUESSES, Attempt
from leastwise.study.cache import digest, remember
from leastwise.study.record import OPEN, limits
from leastwise.study.run import run_study
from leastwise.study.subfits import StudyRun, Subfit

MAX_SLIDERS, STEPS = 12, 400
_CLEARANCE = 0.11
"""The least share of a slider that lies between its start and the best value."""
_MOST_WIDENING = 5
"""A slider that was longer still would move the curve in steps too coarse to fit it by."""
_IN_VIEW = 0.5
"""The share of the starting curve that is enough to steer by."""
_MOST_ROWS, _DRAWS = 500, 12


class Track(NamedTuple):
    """The values of one slider, at the positions from 0 to `STEPS`."""

    low: float
    high: float
    start: float = 0.0

    def value(self, position: float) -> float:
        return float(f"{self.low + (self.high - self.low) * min(max(position, 0), STEPS) / STEPS:.13g}")

    def position(self, value: float) -> int:
        return round(STEPS * min(max((value - self.low) / (self.high - self.low), 0), 1))

    @property
    def decimals(self) -> int:
        """The place of the last digit that a step changes."""
        return -math.floor(math.log10((self.high - self.low) / STEPS) + 1e-6)


@dataclass(frozen=True, eq=False)
class Family:
    """All curves of a fit's formula, with x counted from `origin`."""

    result: Result
    origin: float

    def curve(self, values: Mapping[str, float]) -> Curve:
        model, bin_width = self.result.specification.model, self.result.specification.bin_width
        curve = replace(cast(FormulaCurve, model.curve_at(self.result.sample, values)), origin=self.origin)
        return curve if bin_width is None else Averaged(curve, bin_width)

    @lazy
    def best(self) -> dict[str, float]:
        """The fitted parameters. Only a polynomial's origin is ever moved, and it is a sum of its terms about any."""
        params = self.result.params
        if self.origin == self.result.curve.origin:
            return params
        terms = np.column_stack([self._heights({each: float(each == name) for each in params}) for name in params])
        sizes = np.abs(terms).max(axis=0)
        found = np.linalg.lstsq(terms / sizes, self.result.curve.evaluate(self._places))[0] / sizes
        return dict(zip(params, found.tolist(), strict=True))

    def result_at(self, values: Mapping[str, float]) -> Result:
        """Return a curve as if it had been fitted."""
        best = self.result
        return Result(best.specification, Solution(self.curve(values)), best.sample, best.conversion)

    @lazy
    def tracks(self) -> dict[str, Track]:
        """The slider of each parameter that is not fixed. Of a few draws, it is the one that starts best in view."""
        curve, y = self.curve(self.best), self.result.sample.y
        with np.errstate(all="ignore"):
            slopes = np.nan_to_num(curve.jacobian(self._places)) @ np.linalg.pinv(curve.params_jacobian())
        height, fixed = p_mean(y - y.mean(), 2) or abs(y[0]) or 1.0, self.result.specification.options.fixed
        free = {name: slope for name, slope in zip(curve.params, slopes.T, strict=True) if name not in fixed}
        choices = {name: self._choices(name, free[name], height, _widening(name, free)) for name in free}
        chance = random.Random(digest(self.result.model, len(y)))
        draws = [{name: chance.choice(each) for name, each in choices.items()} for _ in range(_DRAWS)]
        return self._brought_into_view(max(draws, key=self._share_in_view))

    def _brought_into_view(self, tracks: dict[str, Track]) -> dict[str, Track]:
        """Move the starts, one by one, until enough of the curve shows. The study's own starts stay."""
        for name, track in tracks.items():
            if self._share_in_view(tracks) >= _IN_VIEW:
                break
            if track.start != self.result.specification.options.start.get(name):
                starts = _clear_of(self.best[name], track, map(track.value, range(20, STEPS, 20)))
                moved = [tracks | {name: track._replace(start=start)} for start in starts]
                tracks = max([tracks, *moved], key=self._share_in_view)
        return tracks

    @np.errstate(all="ignore")
    def _share_in_view(self, tracks: Mapping[str, Track]) -> float:
        """Return how much of the starting curve is among the points' heights.

        It counts for less if it is nearly flat, when some sliders may do nothing, or if its error is undefined.
        """
        start, y = self.best | {name: track.start for name, track in tracks.items()}, self.result.sample.y
        heights = self._heights(start)
        share = min(float(np.mean((heights >= y.min()) & (heights <= y.max()))), 0.7)
        is_flat = not np.ptp(heights) >= np.ptp(self._heights(self.best)) / 4
        return share - is_flat / 2 - (not math.isfinite(minimised_error(self.result_at(start))))

    @lazy
    def _places(self) -> Predictors:
        sample = self.result.sample
        return {name: column[:: len(sample.y) // _MOST_ROWS + 1] for name, column in sample.predictors.items()}

    @np.errstate(all="ignore")
    def _heights(self, values: Mapping[str, float]) -> Array:
        return self.curve(values).evaluate(self._places)

    @np.errstate(all="ignore")
    def _choices(self, name: str, slope: Array, height: float, widening: float) -> list[Track]:
        """Return the sliders that would suit a parameter, by which the curve changes at this `slope`."""
        best, options = self.best[name], self.result.specification.options
        reach = height / size if 0 < (size := p_mean(slope, 2)) < math.inf else abs(best) or 1.0
        reach = max(reach, min(reach * widening, abs(best) / 2))
        # A width or a time constant keeps its sign. It is known by the curve being far from linear on the way to -best.
        surprise = self._heights(self.best | {name: -best}) - self._heights(self.best) + 2 * best * slope
        keeps_sign = best != 0 and not p_mean(surprise, 2) <= abs(best) * size + 1e-6 * height
        reach = min(max(min(reach, abs(best)) if keeps_sign else reach, abs(best) * 1e-9, 1e-290), 1e290)
        least, most = limits(options.bounds.get(name, OPEN))
        ends = [(max(low, least), min(high, most)) for low, high in _round_ends(best, reach, keeps_sign)]
        ends = [(least, most)] if most - least < math.inf else ends
        tracks = [Track(low, high) for low, high in ends if low < high] or [Track(best - reach, best + reach)]
        return [_started(track, best, options.start.get(name, math.nan)) for track in tracks]


@np.errstate(all="ignore")
def _widening(name: str, slopes: Mapping[str, Array]) -> float:
    """Return how many times longer a slider is made, by how well the other parameters can undo its change."""
    scaled = {each: np.nan_to_num(slope / p_mean(slope, 2), posinf=0, neginf=0) for each, slope in slopes.items()}
    own = scaled.pop(name)
    if not scaled:
        return 1.0
    others = np.column_stack(list(scaled.values()))
    left = p_mean(own - others @ np.linalg.lstsq(others, own)[0], 2)
    return 1 / min(max(3 * left, 1 / _MOST_WIDENING), 1)


def _round_ends(best: float, reach: float, keeps_sign: bool) -> list[tuple[float, float]]:
    """Return pairs of ends, four round units apart, with the best value neither in their middle nor close to one."""
    power = 10.0 ** math.floor(math.log10(reach))
    unit = power * max(factor for factor in (1, 2, 5) if factor == 1 or factor * power <= reach)
    below = math.floor(best / unit)
    firsts = [first for first in range(below - 3, below + 1) if 0.48 <= abs(best / unit - first - 2) <= 1.6]
    firsts = [first for first in firsts if not keeps_sign or first * (first + 4) >= 0] or firsts
    return [(first * unit, (first + 4) * unit) for first in firsts]


def _started(track: Track, best: float, given: float) -> Track:
    """Start at the study's own start value, or else in the middle, unless that would be close to the answer."""
    starts = [given] * (track.low <= given <= track.high) + [track.value(STEPS / 2), track.value(STEPS / 4)]
    return track._replace(start=_clear_of(best, track, starts)[0])


def _clear_of(best: float, track: Track, starts: Iterable[float]) -> list[float]:
    return [start for start in starts if abs(start - best) > _CLEARANCE * (track.high - track.low)]


def _has_free_origin(result: Result) -> bool:
    model = result.specification.model
    return model.direct and model.is_its_formula and not result.specification.options.constrained


def _origin(result: Result) -> float:
    """Far from x = 0, every coefficient of a polynomial would only lift it. It is then written about a round x."""
    x = next(iter(result.sample.predictors.values()))
    middle, width = float(x.max() / 2 + x.min() / 2), float(np.ptp(x))
    if _has_free_origin(result) and abs(middle) > 3 * width > 0:
        return round(middle, -math.floor(math.log10(width / 2)))
    return result.curve.origin


def _family(subfit: Subfit, origin: float | None = None) -> Family:
    def make() -> Family:
        return Family(subfit.result, _origin(subfit.result) if origin is None else origin)

    return remember(("family", subfit.key, subfit.pick, origin), make)


def why_not_by_hand(subfit: Subfit) -> str:
    """Return why a curve has no sliders, or "" if it has."""
    specification = subfit.result.specification
    if not specification.model.has_formula:
        return "This model has no parameters to move by hand."
    if len(set(subfit.result.params) - set(specification.options.fixed)) > MAX_SLIDERS:
        return f"Up to {MAX_SLIDERS} parameters can be moved by hand, and this model has more."
    return ""


@dataclass(frozen=True, eq=False)
class ByHand:
    """A student's curve, beside the best one of the same formula on the same points."""

    attempt: Attempt
    family: Family
    tracks: dict[str, Track]
    key: str
    """The name under which the attempt keeps these parameters."""

    @classmethod
    def of(cls, attempt: Attempt, run: StudyRun) -> "ByHand":
        """The sliders are those of the points that were set, and hold still for as long as they reach the answer."""
        assert run.focus is not None
        family = _family(run.focus)
        held: dict[str, Track] = {}
        first = _as_set(attempt, run.focus)
        if first and first.result.params.keys() == family.best.keys():
            original = _family(first)
            family = _family(run.focus, original.origin) if _has_free_origin(family.result) else family
            held = original.tracks if original.origin == family.origin else {}
        reaching = {name: track for name, track in held.items() if track.low <= family.best[name] <= track.high}
        tracks = held if held and reaching == held else family.tracks | reaching
        return cls(attempt, family, tracks, digest(family.result.model, float(family.origin), run.focus.group))

    @lazy
    def values(self) -> dict[str, float]:
        moved = self.attempt.guesses.get(self.key, {})
        return self.family.best | {name: moved.get(name, track.start) for name, track in self.tracks.items()}

    @lazy
    def result(self) -> Result:
        return self.family.result_at(self.values)

    def moved(self, name: str, position: int) -> Attempt:
        guess = {each: self.values[each] for each in self.tracks} | {name: self.tracks[name].value(position)}
        others = [each for each in self.attempt.guesses.items() if each[0] != self.key]
        return self.attempt.replace(guesses=dict([*others, (self.key, guess)][-MAX_GUESSES:]))


def _as_set(attempt: Attempt, focus: Subfit) -> Subfit | None:
    """Return the fit of the student's model to the points, and by the method, that the exercise opened with."""
    opening = attempt.opening
    fit = attempt.fit.replace(window=opening.fit.window, norms=[opening.fit.main_norm])
    run = run_study(opening.with_view(active=0).replace(fits=[fit]))
    return next((each for each in run.fitted if each.group == focus.group), None)


@np.errstate(all="ignore")
def minimised_error(result: Result) -> float:
    """Return the typical error as the fit's own method measures it, weights and all. It may be NaN or infinite."""
    return result.loss.mean(result.tangent().deviances)
