"""Counting events in bins of equal width, with edges that do not bias a fit.

Edges at the least and the greatest event put an event into each outer bin for certain. In a thin tail that is far more
than what the bin would hold, and it drags the curve up. Round numbers further out are worse wherever a threshold leaves
part of a bin blind. But given the two extreme events, the others are a fair sample of the range between them, whatever
their law. So by default the edges lie just inside those two.

Events that were recorded in steps, as whole numbers are, get edges halfway between steps and as many steps in each bin.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leastwise.errors import InputError, count
from leastwise.fitting.equation import number
from leastwise.fitting.sample import EPSILON, Array
from leastwise.fitting.severity import Caution
from leastwise.lazy import lazy

MAX_BINS = 10_000
FEWEST_CHOSEN, MOST_CHOSEN = 8, 200
FAR = 25
"""Events so many interquartile ranges beyond the quartiles are strays, if they are among the outermost 1%."""
FEW_STEPS, WELL_FILLED = 30, 5
"""Among so few steps, an extreme value that so many events share is no accident, and is counted."""
LARGEST = 1e100
SLACK = 1e-6
"""A number within this share of a step or a bin from an edge is on it, but for rounding."""
ROUND = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)

Ends = tuple[float | None, float | None]


class Bins(NamedTuple):
    low: float
    width: float
    size: int

    @property
    def high(self) -> float:
        return self.low + self.size * self.width

    @property
    def edges(self) -> Array:
        return self._at(np.arange(self.size + 1.0))

    @property
    def centres(self) -> Array:
        return self._at(np.arange(0.5, self.size))

    def __str__(self) -> str:
        low, high = (number(edge, 12) for edge in self.edges[[0, -1]])
        return f"{count(self.size, 'bin')} of width {number(self.width, 6)} from {low} to {high}"

    def _at(self, places: Array) -> Array:
        """Return the x so many bins up, as 0.3 and not as 0.30000000000000004."""
        return np.round(self.low + places * self.width, 11 - math.floor(math.log10(self.width)))


@dataclass(frozen=True, eq=False)
class Events:
    """The events that a histogram counts, and the bins that suit them."""

    values: Array
    """They are finite and sorted."""

    @lazy
    def step(self) -> float:
        """The step in which the events were recorded; 0 if none shows."""
        gaps = np.diff(self.values)
        gaps = gaps[gaps > 8 * EPSILON * np.abs(self.values[[0, -1]]).max() + 1 / LARGEST]
        if not len(gaps):
            return 0.0
        steps = gaps / gaps[gaps < 1.5 * gaps.min()].mean()
        # Steps such as 1/3 are written rounded, which blurs the count of them in a long gap.
        regular = (np.abs(steps - steps.round()) < 0.02 + 0.001 * steps).all() and np.median(steps) < 20
        return float(f"{gaps.sum() / steps.round().sum():.10g}") if regular else 0.0

    @lazy
    def extremes(self) -> tuple[float, float]:
        """The least and the greatest event, but for strays, which would leave all others in one bin."""
        first, lower, upper, last = self._quantiles(0.01, 0.25, 0.75, 0.99)
        far = FAR * (upper - lower) or math.inf
        start = self.values.searchsorted(min(first, lower - far))
        end = self.values.searchsorted(max(last, upper + far), "right")
        return float(self.values[start]), float(self.values[end - 1])

    @lazy
    def round_widths(self) -> Array:
        """The widths at which a slider can rest. They are round numbers, and whole numbers of steps."""
        span = float(np.ptp(self.extremes)) or 1.0
        widths = np.outer(10.0 ** (math.floor(math.log10(span)) + np.arange(-3, 1)), ROUND).ravel()
        widths = np.maximum((widths / self.step).round(), 1) * self.step if self.step else widths
        return _tidy(widths[(widths >= span / 400) & (widths <= max(span / 4, self.step))])

    @lazy
    def round_edges(self) -> Array:
        """The edges at which a slider can rest, from one extreme to the other. They are round, or between steps."""
        least, greatest = self.extremes
        unit = 10.0 ** math.floor(math.log10((greatest - least or 1.0) / 40))
        edges = np.arange(math.floor(least / unit) + 1, math.ceil(greatest / unit)) * unit
        edges = least + ((edges - least) // self.step + 0.5) * self.step if self.step > unit / 20 else edges
        return _tidy(np.concatenate([[least], edges, [greatest]]))

    def bins(self, size: int | None = None, ends: Ends = (None, None), width: float | None = None) -> Bins:
        """Return bins by their number or their width, between the `ends`. What is not given is chosen."""
        if max(abs(value or 0) for value in (*ends, width, *self.values[[0, -1]])) > LARGEST:
            raise InputError(f"Events and edges must lie within ±{LARGEST:g}; use a larger unit.")
        low, high = (own if end is None else end for own, end in zip(self.extremes, ends, strict=True))
        self._check(low, high, ends)
        wanted = size or self._suited_size(low, high)
        rough = width or (high - low) / wanted
        _checked(Bins(low, rough, 1))
        stepped = self.step > rough / 100
        if None not in ends and not width and (size or not stepped):
            return _checked(Bins(low, rough, wanted))
        # Edges are round numbers of this unit, at the cost of a few percent of the range.
        base = self.step or 1.0
        unit = max(base * 10.0 ** math.floor(math.log10(rough / 30 / base)), self.step)
        inner = self._between_steps() if stepped else _round_inside(*self.extremes, unit)
        low, high = (own if end is None else end for own, end in zip(inner, ends, strict=True))
        self._check(low, high, ends)
        if width is None:
            units = math.floor((high - low) / unit + SLACK)
            fits = units >= wanted and units % wanted <= 0.05 * units
            width = unit * (units // wanted if fits else max(round(units / wanted), 1))
        else:
            fits = False
        size = wanted if fits else math.floor(min((high - low) / width, MAX_BINS + 1) + SLACK)
        return _checked(Bins(high - size * width if ends[0] is None and ends[1] is not None else low, width, size))

    def counts(self, bins: Bins) -> Array:
        """Return how many events each bin holds. One on an edge is in the bin above, unless that edge is the last."""
        edges = bins.edges
        slack = 1e-9 * bins.width + 2 * EPSILON * np.abs(edges)
        return np.diff(self.values.searchsorted(np.append((edges - slack)[:-1], edges[-1] + slack[-1]))).astype(float)

    def averaged_width(self, bins: Bins) -> float | None:
        """Return the width to average a model over. A whole number that has a bin to itself stands for no range."""
        return None if self.step == bins.width == 1 and bins.low % 1 == 0.5 and self.values[0] % 1 == 0 else bins.width

    def notes(self, bins: Bins, ends: Ends) -> Iterator[str]:
        """Yield a sentence on the bins, and one for each way in which edges that were given may mislead."""
        counts, total = self.counts(bins), len(self.values)
        held = int(counts.sum())
        shape = "averaged over each bin" if self.averaged_width(bins) else "taken at each value"
        share = f"all {total:,}" if held == total else f"{held:,} of the {total:,}"
        yield f"{share.capitalize()} events are counted, in {bins}; the model is {shape}."
        if held < total and None in ends:
            yield (
                "The edges lie inside the extreme events, since a bin that is sure to hold one would bias the fit; "
                "if you know the range that could be recorded, make that the edges."
            )
        if not self._shares_steps_evenly(bins) and self.step * math.sqrt(counts.max()) > bins.width / 2:
            yield Caution(
                f"The events are recorded in steps of {number(self.step, 6)}, which these edges share out unevenly; "
                "take a whole number of steps for the width, and edges halfway between steps."
            )
        for sign, edge, words in ((1, bins.low, "begin"), (-1, bins.high, "end")):
            event = self.values[0 if sign > 0 else -1]
            blind = min(sign * (event - edge) - self.step / 2, bins.width)
            # Many events lie beside the empty stretch, and they do not thin out towards it as a tail would.
            outer, inner = np.abs(np.diff(self.values.searchsorted(event + sign * blind * np.array([0, 0.5, 1]))))
            if blind > 0 and outer >= max(8, inner / 2):
                place = number(event, 12)
                yield Caution(
                    f"The events {words} abruptly at {place}; if none could be seen beyond, {words} the bins there."
                )

    def _quantiles(self, *shares: float) -> list[float]:
        return [float(self.values[round(share * (len(self.values) - 1))]) for share in shares]

    def _suited_size(self, low: float, high: float) -> int:
        """Return twice the bins of Freedman and Diaconis's rule. A fit of counts loses nothing by narrow ones."""
        inside = Events(self.values[self.values.searchsorted(low) : self.values.searchsorted(high, "right")])
        if not len(inside.values):
            return FEWEST_CHOSEN
        width = np.ptp(inside._quantiles(0.25, 0.75)) / len(inside.values) ** (1 / 3)
        return round(np.clip((high - low) / width, FEWEST_CHOSEN, MOST_CHOSEN)) if width > 1 / LARGEST else MOST_CHOSEN

    def _between_steps(self) -> tuple[float, float]:
        (least, greatest), half = self.extremes, self.step / 2
        steps = round((greatest - least) / self.step)
        shared = np.diff(self.values.searchsorted(np.add.outer(self.extremes, [-half, half]))).ravel()
        low, high = np.where((shared >= WELL_FILLED) & (steps <= FEW_STEPS) | (steps < 4), half, -half)
        return least - low, greatest + high

    def _shares_steps_evenly(self, bins: Bins) -> bool:
        steps = (bins.edges - self.values[len(self.values) // 2]) / (self.step or math.inf) % 1
        return bool((np.abs(steps - 0.5) < 0.25).all())

    def _check(self, low: float, high: float, ends: Ends) -> None:
        if low < high:
            return
        if None not in ends:
            raise InputError(f"The bins' lowest edge, {low:g}, must be below their highest, {high:g}.")
        least, greatest = (number(value, 7) for value in self.values[[0, -1]])
        if least == greatest:
            raise InputError(f"Every event is at {least}, so there is no range to divide into bins.")
        raise InputError(f"That leaves no room for bins: the events run from {least} to {greatest}.")


def _round_inside(least: float, greatest: float, unit: float) -> tuple[float, float]:
    return (math.floor(least / unit + SLACK) + 1) * unit, (math.ceil(greatest / unit - SLACK) - 1) * unit


def _tidy(values: Array) -> Array:
    return np.unique([float(f"{value:.14g}") for value in values])


def _checked(bins: Bins) -> Bins:
    if not bins.size:
        raise InputError(f"A bin of width {bins.width:g} is wider than the range; choose a narrower one.")
    if bins.size > MAX_BINS or not 1e-14 * abs(bins.low) + 1 / LARGEST < bins.width:
        raise InputError(f"A histogram has up to {MAX_BINS:,} bins, whose edges must differ; choose wider ones.")
    return bins
