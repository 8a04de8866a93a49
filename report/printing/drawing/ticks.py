"""The axes of a drawn figure. Everything is drawn at its share of the way along an axis, from 0 to 1.

So logarithms, dates, reversed axes and numbers of any size are all dealt with here, and nowhere else.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from matplotlib import dates, rcParams
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from leastwise.fitting.sample import Array
from leastwise.lazy import lazy
from leastwise.report.printing.drawing.lettering import unescaped, width_of
from leastwise.study.axis import milliseconds

_FAR = 100
"""What lies more lengths of the axis away than this is drawn there, since renderers overflow."""
_POWER = re.compile(r"([−\d.]+×)?10<sup>([-−]?\d+)</sup>")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Ticks(NamedTuple):
    shares: Array
    labels: list[str]
    """They are written as plotly takes them, with powers of ten in <sup>."""
    minor: Array = np.empty(0)


@dataclass(frozen=True)
class Span:
    """One axis of a plotly layout."""

    layout: dict[str, Any]

    @property
    def kind(self) -> str:
        return str(self.layout.get("type") or ("date" if isinstance(self.layout["range"][0], str) else "linear"))

    @property
    def title(self) -> str:
        return unescaped(self.layout.get("title", {}).get("text", ""))

    @lazy
    def ends(self) -> Array:
        """The first and the last place, in milliseconds among dates and in powers of ten on a logarithmic axis."""
        return milliseconds(self.layout["range"]) if self.kind == "date" else np.array(self.layout["range"], float)

    @np.errstate(all="ignore")
    def shares(self, values: Any) -> Array:
        places = milliseconds(values) if self.kind == "date" else np.asarray(values, float)
        places, (first, last) = np.log10(places) if self.kind == "log" else places, self.ends
        return np.asarray(np.clip((places - first) / (last - first), -_FAR, _FAR))

    def mark(self, axis: Axis, length: float, *, upright: bool = False) -> float:
        """Give an axis of this length in points as many ticks as can be read, and return the widest label's width."""
        size = rcParams["font.size"]
        room = (lambda label: size) if upright else (lambda label: _width(label) + 0.7 * size)
        ticks = self._given() if "tickvals" in self.layout else self._chosen(length, room, 2.9 if upright else 4.2)
        are_names = "tickvals" in self.layout and self.kind == "linear" and "tickangle" not in self.layout
        slants = are_names and not upright and not _is_clear(ticks, length, room)
        labels = _thinned(ticks, length, (lambda label: 1.1 * size) if slants else room)
        axis.set_ticks(ticks.shares, [*map(_typeset, labels)], rotation=90 * slants)
        axis.set_ticks(ticks.minor, minor=True)
        for text, label in zip(axis.get_majorticklabels(), labels, strict=False):
            text.set_parse_math(bool(_POWER.fullmatch(label)))
        if not upright and axis.axes.name != "3d" and any(map(_POWER.fullmatch, labels)):
            # A label with no power, such as 0, must not stand higher than the others.
            axis.set_tick_params(pad=1.25 * size)
            for text in axis.get_majorticklabels():
                text.set_verticalalignment("baseline")
        return max(map(_width, labels), default=0)

    def _given(self) -> Ticks:
        values = np.array(self.layout["tickvals"], float)
        # A first tick that says 0 on a logarithmic axis stands beyond a break, where there are no small ticks.
        minor = self._multiples(range(1, 10)) if self.kind == "log" and np.ptp(self.ends) < 10 else np.empty(0)
        return self._within(values, list(self.layout["ticktext"]), minor[minor > values[1:2].max(initial=0)])

    def _chosen(self, length: float, room: Callable[[str], float], spacing: float) -> Ticks:
        """Return the closest ticks that are about `spacing` font sizes apart, and whose labels do not touch."""
        most = int(np.clip(length / (spacing * rcParams["font.size"]) + 1, 2, 9))
        choices = {"date": self._dates, "log": self._powers, "linear": self._numbers}[self.kind](most)
        best = None
        for ticks in choices:
            best = ticks if best is None or len(ticks.shares) > 1 else best
            if best is ticks and _is_clear(ticks, length, room):
                break
        assert best
        return best

    def _numbers(self, most: int) -> Iterator[Ticks]:
        low, high = sorted(10.0**self.ends if self.kind == "log" else self.ends)
        unit = 10.0 ** math.floor(math.log10(max(abs(low), abs(high), 1e-300)))
        for bins in range(most, 0, -1):
            locator = MaxNLocator(bins, steps=[1, 2, 5, 10], integer="dtick" in self.layout and unit == 1)
            values = np.array(locator.tick_values(low / unit, high / unit))
            inside = values[(values >= low / unit - 1e-9) & (values <= high / unit + 1e-9)]
            yield self._within(inside * unit, _number_labels(inside * unit, (values[1] - values[0]) * unit))

    def _powers(self, most: int) -> Iterator[Ticks]:
        low, high = sorted(self.ends)
        minor = self._multiples(range(1, 10) if high - low < 10 else [1] * int(high - low < 60))
        if len(self._multiples([1, 2, 5])) < 3:
            yield from self._numbers(most)
            return
        is_plain = low > -4 and high < 5.5
        for digits in ([1, 2, 5], [1, 3]):
            if len(self._multiples([1])) < 3 and len(values := self._multiples(digits)) <= most + 1:
                yield self._within(values, [_power_label(value, is_plain) for value in values], minor)
        for stride in (1, 2, 3, 4, 5, 10, 20, 50, 100, 200):
            values = 10.0 ** (stride * np.arange(math.ceil(low / stride), math.floor(high / stride) + 1))
            if len(values) <= most + 2:
                yield self._within(values, [_power_label(value, is_plain) for value in values], minor)

    def _multiples(self, digits: Any) -> Array:
        """Return these multiples of each power of ten, as far as they lie on a logarithmic axis."""
        low, high = sorted(self.ends)
        values = np.outer(10.0 ** np.arange(math.floor(low), math.ceil(high) + 1), list(digits)).ravel()
        return values[(np.log10(values) >= low - 1e-9) & (np.log10(values) <= high + 1e-9)]

    def _dates(self, most: int) -> Iterator[Ticks]:
        low, high = (_EPOCH + timedelta(milliseconds=end) for end in sorted(self.ends))
        for count in range(most + 2, 2, -1):
            locator = dates.AutoDateLocator(UTC, minticks=2, maxticks=count + 1)
            days = np.array(locator.tick_values(low, high))
            days = days[(days >= dates.date2num(low)) & (days <= dates.date2num(high))]
            stamps = [each.replace(tzinfo=None) for each in dates.num2date(days, UTC)]
            formatter = dates.ConciseDateFormatter(locator, UTC)
            labels = formatter.format_ticks(days) if len(days) else []
            if labels and (year := formatter.get_offset()):
                labels[-1] += f"<br>{year}"
            yield self._within(np.array(stamps, "datetime64[us]"), labels)

    def _within(self, values: Any, labels: list[str], minor: Any = ()) -> Ticks:
        shares = self.shares(values)
        inside = np.flatnonzero((shares > -1e-6) & (shares < 1 + 1e-6))
        return Ticks(shares[inside].clip(0, 1), [labels[at] for at in inside], self.shares(minor).clip(0, 1))


def _number_labels(values: Array, step: float) -> list[str]:
    """Return labels that all have the same decimals, and the same power of ten if they need one."""
    power = math.floor(math.log10(np.abs(values).max(initial=step)) + 1e-9)
    power = 0 if -4 <= power < 6 or math.log10(step) < power - 4 < 10 else power
    decimals = max(power - math.floor(math.log10(step) + 1e-6), 0)
    texts = [f"{round(value / 10.0**power, decimals) + 0.0:.{decimals}f}".replace("-", "−") for value in values]
    return [text if not power else f"{text}×10<sup>{power}</sup>" if text.strip("0.") else "0" for text in texts]


def _power_label(value: float, is_plain: bool) -> str:
    digit, power = f"{value:.0e}".split("e")
    return f"{value:g}" if is_plain else f"{digit}×" * (digit != "1") + f"10<sup>{int(power)}</sup>"


def _typeset(label: str) -> str:
    """Return a label as matplotlib takes it. Only a power of ten is mathematics, so a person's text never is."""
    if found := _POWER.fullmatch(label):
        factor = (found[1] or "").replace("×", r"{\times}").replace("−", "{-}")
        return rf"$\mathdefault{{{factor}10^{{{found[2].replace('−', '-')}}}}}$"
    return unescaped(label)


def _width(label: str) -> float:
    base, _, power = label.removesuffix("</sup>").partition("<sup>")
    return width_of(unescaped(base)) + 0.7 * width_of(power)


def _is_clear(ticks: Ticks, length: float, room: Callable[[str], float]) -> bool:
    pairs = pairwise(zip(ticks.shares * length, map(room, ticks.labels), strict=True))
    return all(abs(one - other) >= (size + other_size) / 2 for (one, size), (other, other_size) in pairs)


def _thinned(ticks: Ticks, length: float, room: Callable[[str], float]) -> list[str]:
    """Return the labels, with an empty one for each that would touch the one before it."""
    labels, last = [], None
    for place, label in zip(ticks.shares * length, ticks.labels, strict=True):
        is_free = last is None or abs(place - last[0]) >= (room(label) + last[1]) / 2
        labels.append(label if is_free else "")
        last = (place, room(label)) if is_free and label else last
    return labels
