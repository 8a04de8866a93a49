"""Random values of the nonlinear parameters, each of a size that the formula and the data make plausible.

Every candidate reads its clues at two places in the data: an anchor, and a probe anywhere from one row to
the whole table away. A centre is put at the anchor, and a width makes the curve change between the two.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from leastwise.fitting.formula.structure import LOGARITHMS, SUMS
from leastwise.fitting.formula.tape import Program, compile_steps, names_in
from leastwise.fitting.losses.noise import inverse_variance
from leastwise.fitting.sample import Array, Mask, Positions, Sample
from leastwise.fitting.solvers.local.compiled import CompiledFormula
from leastwise.fitting.solvers.local.problem import Problem
from leastwise.fitting.solvers.search.clues import Clue, Kind, plan
from leastwise.fitting.solvers.search.periodogram import strongest_cycles

ANCHOR, PROBE, FIRST, LAST = range(4)
UNDO: dict[str, Callable[[Array], Array]] = {
    "neg": np.negative,
    "sqrt": np.square,
    "abs": np.abs,
    "exp": lambda value: np.log(np.abs(value)),
    "ln": np.exp,
    "log10": lambda value: 10**value,
    "log2": np.exp2,
}


class Starts:
    """Draws candidates for a problem's nonlinear parameters. The caller silences floating-point warnings."""

    def __init__(self, problem: Problem, sample: Sample, random: np.random.Generator) -> None:
        """Set up draws from a sample that is small, and sorted by x."""
        self.problem, self.random = problem, random
        self.compiled, self.steps = problem.compiled, problem.compiled.outline
        self.names = names_in(self.steps)
        several = len(sample.predictors) > 1
        self.distinct = np.flatnonzero(np.append(True, several | (np.diff(sample.x) > 0)))
        self.sample = sample.take(self.distinct)
        self.series: list[Sample] = []
        """Where to look for frequencies."""
        self.interest: Array | None = None
        """For each row, how much it calls for a peak or a step to be put there."""
        self._cycles: dict[tuple[int, bytes], tuple[Array, Array]] = {}

        self._guesses: dict[str, float] = {}
        for name, clues in plan(self.compiled):
            if not clues and self.compiled.separated.has_offset:
                self._calibrate(name)

    def look_at(self, series: list[Sample], interest: Array) -> None:
        """Set where to look for frequencies and for peaks. The first of `series` stays the same from call to call."""
        self.series, self.interest = series, interest[self.distinct]
        self._cycles = {key: peaks for key, peaks in self._cycles.items() if key[0] == 0}

    def draw(self, size: int, kept: Array | None = None) -> Array:
        """Return `size` candidates. Where `kept` has a number and not NaN, that is taken."""
        self.size = size
        # Until they are drawn, parameters stand near 1, but apart so that a difference of two is not 0.
        self.values: dict[str, Any] = {name: 1 + j / 97 for j, name in enumerate(self.compiled.free)}
        self.values |= self.problem.constants
        anchored: dict[str, dict[str, Array]] = {}
        for name, clues in plan(self.compiled):
            value = self._signs(0.8) * self._spread(0.6) * self._guesses.get(name, 1.0)
            for rank, clue in enumerate(clues):
                # A width is read at the anchor of its own centre.
                earlier = [places for other, places in anchored.items() if other in self.names[clue.site]]
                self.places = earlier[-1] if earlier else self._places()
                if clue.kind == Kind.LOCATION and not earlier:
                    anchored.setdefault(name, self.places)
                read = self._balance(clue, name) if clue.kind == Kind.BALANCE else self._follow(clue, bool(earlier))
                share = 1 / (rank + 1) if clue.kind == clues[0].kind else 0.2
                value = np.where(self._chance(share) & np.isfinite(read), read, value if rank else np.nan)
            position = self.compiled.free.index(name)
            value = self._within(value, self.problem.low[position], self.problem.high[position])
            if kept is not None and name in self.compiled.nonlinear:
                given = kept[:, position - self.problem.split]
                value = np.where(np.isnan(given), value, given)
            self.values[name] = value
        return np.array([self.values[name] for name in self.compiled.nonlinear]).T

    def _calibrate(self, name: str) -> None:
        """Size a parameter that no clue reaches, such as P in P·(1 - exp(-a·x/P)), so that the curve is as high as y.

        The others are drawn in proportion to it, so the curve's height goes as some power of it.
        """
        state, logs = self.random.bit_generator.state, []
        for self._guesses[name] in (1e3, 1.0):
            self.random.bit_generator.state = state
            drawn = dict(zip(self.compiled.nonlinear, self.draw(32).T[:, :, None], strict=True))
            offsets = self.compiled.separated.columns.run({**self.values, **drawn, **self.sample.predictors})[-1]
            logs.append(np.log(np.ptp(np.atleast_2d(offsets), axis=1)))
        usable = np.isfinite(logs).all(axis=0)
        if usable.any():
            high, low = np.median(np.array(logs)[:, usable], axis=1)
            guess = 1e3 ** ((np.log(np.ptp(self.sample.y)) - low) / (high - low))
            self._guesses[name] = float(guess) if abs(high - low) > 1 and 0 < guess < math.inf else 1.0

    def _follow(self, clue: Clue, anchored: bool) -> Array:
        """Draw a value for the clue's subject, and work back from it to the parameter."""
        value, signed = self._subject(clue, anchored)
        even = False
        for position, side, beside in clue.path:
            op, args, _ = self.steps[position]
            if op in SUMS:
                value = side * value - sum(sign * self._part(term)[PROBE] for term, sign in beside)
                continue
            if op in UNDO:
                value = UNDO[op](value)
                signed = signed | (op in ("exp", *LOGARITHMS))
                continue
            other = self._part(args[1 - side])[PROBE]
            if op == "*":
                value = value / other
            elif op == "/":
                value = other / value if side else value * other
            elif side:
                value, signed = np.log(np.abs(value)) / np.log(other), True
            else:
                odd = other % 2 == 1
                value, even = np.where(odd, np.sign(value), 1) * np.abs(value) ** (1 / other), not odd.any()
        positive = 1.0 if even or clue.kind == Kind.ANGLE else 0.6 if clue.kind == Kind.ARGUMENT else 0.75
        return np.where(signed, value, np.abs(value) * self._signs(positive))

    def _balance(self, clue: Clue, name: str) -> Array:
        """Return the parameter's value at which two terms are alike, if their ratio goes as some power of it."""
        logs = []
        for self.values[name] in (math.e, 1.0):
            logs.append(np.log(np.abs(self._part(clue.subject) / self._part(clue.beside[0][0])))[PROBE])
        return self._signs(0.8) * np.exp((np.log(self._spread(1)) - logs[1]) / (logs[0] - logs[1]))

    def _subject(self, clue: Clue, anchored: bool) -> tuple[Array, Any]:
        """Return the subject's value at the probe, and where its sign is meant too."""
        op, args, _ = self.steps[clue.site]
        if clue.beside:
            known = np.sum([sign * self._part(term) for term, sign in clue.beside], axis=0)
            return self._beside(known, clue.kind == Kind.LOCATION and not anchored, op in ("min", "max"))
        if clue.kind == Kind.HIDDEN:
            return self._any_part([arg for arg in args if self.steps[arg].op == "variable"]), True
        if clue.kind == Kind.LOCATION:
            ratio = self._part(clue.subject)
            return np.where(self._chance(0.6), ratio[PROBE] / ratio[ANCHOR], self._spread(1.2)), True
        if clue.kind == Kind.RESPONSE:
            y, exact = self.sample.y, self._chance(0.6)
            at_probe = np.interp(self.places[""][PROBE], np.arange(len(y)), y) * self._spread(0.15)
            return np.where(exact, at_probe, np.ptp(y) * self._spread(0.7)), exact
        if clue.kind == Kind.EXPONENT:
            base = np.log(np.abs(self._part(args[0])))
            steep = 1 / np.abs(base[PROBE] - base[ANCHOR])
            return np.where(self._chance(0.2) & (steep < 1e6) & (steep > 0), steep, 1.3) * self._spread(0.35), False
        if clue.kind == Kind.BASE:
            return np.exp(self._signs(0.5) * self._rate(self._part(args[1]))), True
        if clue.kind not in (Kind.ANGLE, Kind.ARGUMENT):
            return self._spread(0.5 if clue.kind == Kind.CONSTANT else 1.2), False
        subject = self._part(clue.subject)
        rate = self._rate(subject)
        if clue.kind == Kind.ANGLE and self.series:
            cycles = self._frequencies(clue.subject)
            rate = np.where(np.isnan(cycles), rate, 2 * math.pi * cycles / np.abs(subject[LAST] - subject[FIRST]))
        return subject[PROBE] * rate, False

    def _any_part(self, variables: list[int]) -> Array:
        """Draw a parameter as a place, a width, a rate, a frequency, a height, a slope or a pure number, by chance."""
        x, y = self._part(variable := variables[self.random.integers(len(variables))]), self.sample.y
        rate, height = self._rate(x), np.abs(y[self.random.integers(len(y), size=self.size)]) * self._spread(0.3)
        sizes = [1 / rate, rate, rate, height, height * rate, self._spread(0.4), self._spread(0.4), self._spread(3)]
        drawn = [x[ANCHOR], x[ANCHOR], *(size * self._signs(0.8) for size in [*sizes, 1 / (height * rate)])]
        if self.series:
            period = np.abs(x[LAST] - x[FIRST]) / self._frequencies(variable)
            wave = np.choose(self.random.integers(3, size=self.size), [period, 1 / period, 2 * math.pi / period])
            drawn.append(np.where(np.isnan(wave), 1 / rate, wave))
        return np.choose(self.random.integers(len(drawn), size=self.size), drawn)

    def _rate(self, part: Array) -> Array:
        """Return a factor that makes `part` about 1 at the probe, or makes it change by about 1 from the anchor."""
        change = np.where(self._chance(0.6), part[PROBE] - part[ANCHOR], part[PROBE])
        return 1.3 * self._spread(0.5) / np.abs(change)

    def _beside(self, known: Array, location: bool, meets: bool) -> tuple[Array, Any]:
        """Draw a term to go beside `known`: of like size, or one that cancels it inside the data or just outside."""
        alike = known[PROBE] * self._spread(0.9)
        if not location:
            return alike, False
        low, high = np.minimum(known[FIRST], known[LAST]), np.maximum(known[FIRST], known[LAST])
        beyond = np.fmin(high - low, np.abs(known[PROBE] - known[ANCHOR]) * 4) * self._spread(0.8)
        outside = np.where(self._chance(0.5), low - beyond, high + beyond)
        choice = self.random.random(self.size)
        cancelling = np.where(choice < 0.55, known[ANCHOR], outside) * (1 if meets else -1)
        return np.where(choice < 0.75, cancelling, alike), choice < 0.75

    def _frequencies(self, subject: int) -> Array:
        """Return cycles over the data, from a periodogram against the angle itself; NaN for a blind guess."""
        typical = {name: np.ravel(value)[0] for name, value in self.values.items()}
        cycles = np.full(self.size, np.nan)
        for number, series in enumerate(self.series):
            places = _program(self.compiled, subject).run(typical | dict(series.predictors))[0]
            if not 0 < np.ptp(places) < np.inf:
                continue
            key = number, np.round((places[:: len(places) // 8 + 1] - places[0]) / np.ptp(places), 6).tobytes()
            if key not in self._cycles:
                self._cycles[key] = strongest_cycles(places, series.y, inverse_variance(series))
            peaks, heights = self._cycles[key]
            if len(peaks):
                drawn = peaks[self._pick((heights / heights[0]) ** 2)] + self.random.normal(0, 0.12, self.size)
                cycles = np.where(self._chance(0.5 if number else 0.7), drawn, cycles)
        # The square or the size of a wave repeats twice as often as its angle; a harmonic may be the strongest.
        return np.where(self._chance(0.2), cycles / 2, cycles)

    def _places(self) -> dict[str, Array]:
        """Return each variable at the anchor, the probe and both ends; under "", the places as row numbers."""
        last = len(self.sample.y) - 1
        rows = np.zeros((4, self.size))
        rows[ANCHOR], rows[LAST] = self.random.random(self.size) * last, last
        if self.interest is not None and self.interest.any():
            called = self._pick(self.interest) + self.random.random(self.size) - 0.5
            rows[ANCHOR] = np.where(self._chance(0.5), np.abs(last - np.abs(last - called)), rows[ANCHOR])
        direction = np.where(self.random.random(self.size) * last > rows[ANCHOR], 1, -1)
        room = np.where(direction > 0, last - rows[ANCHOR], rows[ANCHOR])
        rows[PROBE] = rows[ANCHOR] + direction * room * (1 + room) ** -(self.random.random(self.size) ** 1.5)
        below = np.minimum(rows.astype(np.intp), max(last - 1, 0))
        share = rows - below
        places = {"": rows}
        for name, column in self.sample.predictors.items():
            places[name] = column[below] + share * np.diff(column, append=column[-1])[below]
        return places

    def _part(self, position: int) -> Array:
        """Return a part of the formula at the four places."""
        value = _program(self.compiled, position).run(self.places | self.values)[0]
        return value if np.ndim(value) == 2 else np.broadcast_to(value, (4, self.size))

    def _within(self, value: Array, low: float, high: float) -> Array:
        if (low, high) == (-math.inf, math.inf):
            return value
        value = np.where((value < low) | (value > high), -value, value)
        if math.isfinite(high - low):
            share = self.random.random(self.size)
            other = low + (high - low) * share
            if low * high > 0:
                other = np.where(self._chance(0.5), low * (high / low) ** share, other)
        else:
            other = low + np.abs(value) if low > -math.inf else high - np.abs(value)
        return np.where((value >= low) & (value <= high), value, other)

    def _pick(self, weights: Array) -> Positions:
        totals = np.cumsum(weights)
        return np.minimum(np.searchsorted(totals, self.random.random(self.size) * totals[-1]), len(totals) - 1)

    def _chance(self, share: float) -> Mask:
        return self.random.random(self.size) < share

    def _signs(self, positive: float) -> Array:
        return np.where(self._chance(positive), 1.0, -1.0)

    def _spread(self, decades: float) -> Array:
        return np.exp(self.random.standard_normal(self.size) * (decades * math.log(10)))


def typical_sizes(candidates: Array) -> Array:
    """Return for each parameter a change that would make a marked difference to the curve."""
    ordered = np.sort(np.where(np.isfinite(candidates), candidates, np.nan), axis=0)
    counts = np.isfinite(ordered).sum(axis=0)
    columns = np.arange(ordered.shape[1])
    widths = ordered[counts * 3 // 5 - (counts > 0), columns] - ordered[counts * 2 // 5, columns]
    return np.where(widths > 0, widths, 1.0)


@lru_cache(maxsize=1024)
def _program(compiled: CompiledFormula, position: int) -> Program:
    return compile_steps(compiled.outline, position)
