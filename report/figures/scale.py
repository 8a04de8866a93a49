"""One axis of a plot: which stretch it shows, and whether that is in numbers, logarithms or dates."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from leastwise.fitting.sample import Array
from leastwise.report.figures.parts import axis
from leastwise.report.figures.zero_break import ZeroBreak
from leastwise.report.theme import Theme
from leastwise.study.axis import Axis
from leastwise.study.record import OPEN, Range

_LARGEST = 1e300


def _screen(values: Any, log: bool) -> Array:
    if not log:
        return np.asarray(values, float)
    with np.errstate(all="ignore"):
        return np.log10(values)


@dataclass(frozen=True)
class Scale:
    """The ends `low` and `high` are in screen units, which on a logarithmic axis are log10 of the values."""

    axis: Axis
    log: bool
    low: float
    high: float
    falls: bool = False
    """Whether the axis is reversed, so that `high` comes first."""
    zero: ZeroBreak | None = None
    """Where 0 is drawn, on a logarithmic axis that shows it."""

    @classmethod
    def around(cls, axis: Axis, log: bool, values: Any, zoom: Range = OPEN, margin: float = 0.05) -> Self:
        """Return a scale over the zoom if there is one, or else over all values that can be drawn, with a margin."""
        log = log and not axis.dates
        if None not in zoom:
            ends = _screen(np.array(zoom, float), log)
            if np.isfinite(ends).all() and ends[0] < ends[1]:
                return cls(axis, log, *np.clip(ends, -_LARGEST, _LARGEST).tolist())
        screen = _screen(values, log)
        screen = screen[np.abs(screen) < _LARGEST]
        low, high = (float(screen.min()), float(screen.max())) if len(screen) else (0.0, 1.0)
        pad = (high - low) * margin or (864e5 if axis.dates else abs(low) * margin or 1.0)
        return cls(axis, log, low - pad, high + pad)

    @classmethod
    def with_zero(cls, axis: Axis, log: bool, values: Array, zoom: Range = OPEN) -> Self:
        """Return a scale as `around` does, but one that has a place for 0 even if it is logarithmic."""
        if not log or axis.dates or (zero := ZeroBreak.among(values)) is None:
            return cls.around(axis, log, values, zoom)
        scale = cls.around(axis, log, np.append(values, zero.stand_in), zoom)
        return replace(scale, zero=zero) if scale.low < zero.resumes < scale.high else scale

    @property
    def span(self) -> float:
        return self.high - self.low

    def widened(self, spans: float) -> Array:
        """Return the values that lie so many of its spans beyond its two ends."""
        return self.unscreen([self.low - spans * self.span, self.high + spans * self.span])

    def placed(self, values: Any) -> Any:
        """Return the values with each 0 moved to where it is drawn."""
        return np.where(np.equal(values, 0), self.zero.stand_in, values) if self.zero else values

    def screen(self, values: Any) -> Array:
        return _screen(self.placed(values), self.log)

    def unscreen(self, screen: Any) -> Array:
        return 10.0 ** np.clip(screen, -300, 300) if self.log else np.asarray(screen, float)

    def holds(self, values: Array) -> Any:
        low, high = self.unscreen([self.low, self.high])
        values = self.placed(values)
        return (values >= low) & (values <= high)

    def grid(self, low: float, high: float, size: int) -> Array:
        """Return points evenly spaced on the screen, over as much of low to high as is in view."""
        first, last = self.unscreen([self.zero.resumes if self.zero else self.low, self.high])
        if (first := max(first, low)) >= (last := min(last, high)):
            return np.empty(0)
        return (np.geomspace if self.log else np.linspace)(first, last, size)

    def clip(self, values: Array) -> Array:
        """Limit values far outside the plot, which browsers draw badly, and break the curve at each pole."""
        least, most = self.widened(20)
        clipped = np.minimum(np.maximum(values, least), most)
        clipped[1:][self.leaps(values)] = np.nan
        return np.where(np.isnan(self.screen(values)), np.nan, clipped)

    def leaps(self, values: Array) -> NDArray[np.bool_]:
        """Return for each value but the last whether the next one lies beyond the other end of the axis."""
        screen = self.screen(values)
        over, under = screen > self.high, screen < self.low
        return (over[1:] & under[:-1]) | (under[1:] & over[:-1])

    def plotted(self, positions: Any) -> Any:
        """Return positions as plotly takes them. Dates go as text, since it would read a number as local time."""
        if not self.axis.dates:
            return np.ascontiguousarray(self.placed(positions), float)
        return np.datetime_as_string(self.axis.values(positions), unit="us").tolist()

    def layout(self, theme: Theme, title: str = "", **settings: Any) -> dict[str, Any]:
        kind = "date" if self.axis.dates else "log" if self.log else "linear"
        ends = self.plotted(self._ends) if self.axis.dates else np.array(self._ends)
        settings |= self.zero.axis_settings(self.high) if self.zero else {}
        return axis(title or self.axis.label, theme, type=kind, range=ends, **settings)

    def break_shapes(self, theme: Theme) -> list[dict[str, Any]]:
        return self.zero.shapes(*self._ends, theme) if self.zero else []

    @property
    def _ends(self) -> tuple[float, float]:
        return (self.high, self.low) if self.falls else (self.low, self.high)


Limiter: TypeAlias = Callable[[Scale, str], Scale]
"""Takes a plot's own scale and the axis's name, "x" or "y", and returns the scale that is to be drawn."""


def unlimited(scale: Scale, name: str) -> Scale:
    return scale
