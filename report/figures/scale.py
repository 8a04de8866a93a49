"""One axis of a plot: which stretch it shows, and whether that is in numbers, logarithms or dates."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from leastwise.fitting.sample import Array
from leastwise.report.figures.parts import axis
from leastwise.report.theme import Theme
from leastwise.study.axis import Axis
from leastwise.study.record import OPEN, Range

_LARGEST = 1e300


def _screen(values: Any, log: bool) -> Array:
    with np.errstate(all="ignore"):
        return np.log10(values) if log else np.asarray(values, float)


@dataclass(frozen=True)
class Scale:
    """The ends `low` and `high` are in screen units, which on a logarithmic axis are log10 of the values."""

    axis: Axis
    log: bool
    low: float
    high: float
    falls: bool = False
    """Whether the axis is reversed, so that `high` comes first."""

    @classmethod
    def around(cls, axis: Axis, log: bool, values: Any, zoom: Range = OPEN, margin: float = 0.05) -> Self:
        """Return a scale over the zoom if there is one, or else over all values that can be drawn, with a margin."""
        log = log and not axis.dates
        ends = _screen(np.array(zoom, float), log)
        if np.isfinite(ends).all() and ends[0] < ends[1]:
            return cls(axis, log, *np.clip(ends, -_LARGEST, _LARGEST).tolist())
        screen = _screen(values, log)
        screen = screen[np.abs(screen) < _LARGEST]
        low, high = (float(screen.min()), float(screen.max())) if len(screen) else (0.0, 1.0)
        pad = (high - low) * margin or (864e5 if axis.dates else abs(low) * margin or 1.0)
        return cls(axis, log, low - pad, high + pad)

    def screen(self, values: Any) -> Array:
        return _screen(values, self.log)

    def unscreen(self, screen: Any) -> Array:
        return 10.0 ** np.clip(screen, -300, 300) if self.log else np.asarray(screen, float)

    def holds(self, values: Array) -> Any:
        low, high = self.unscreen([self.low, self.high])
        return (values >= low) & (values <= high)

    def grid(self, low: float, high: float, size: int) -> Array:
        """Return points evenly spaced on the screen, over as much of low to high as is in view."""
        first, last = self.unscreen([self.low, self.high])
        if (first := max(first, low)) >= (last := min(last, high)):
            return np.empty(0)
        return (np.geomspace if self.log else np.linspace)(first, last, size)

    def clip(self, values: Array) -> Array:
        """Limit values far outside the plot, which browsers draw badly, and break the curve at each pole."""
        span = self.high - self.low
        clipped = np.clip(values, *self.unscreen([self.low - 20 * span, self.high + 20 * span]))
        clipped[1:][self.leaps(values)] = np.nan
        return np.where(np.isnan(self.screen(values)), np.nan, clipped)

    def leaps(self, values: Array) -> NDArray[np.bool_]:
        """Return for each value but the last whether the next one lies beyond the other end of the axis."""
        screen = self.screen(values)
        side = (screen > self.high).astype(int) - (screen < self.low)
        return side[1:] * side[:-1] < 0

    def plotted(self, positions: Any) -> Any:
        """Return positions as plotly takes them. Dates go as text, since it would read a number as local time."""
        if not self.axis.dates:
            return np.ascontiguousarray(positions, float)
        return np.datetime_as_string(self.axis.values(positions), unit="us").tolist()

    def layout(self, theme: Theme, title: str = "", **settings: Any) -> dict[str, Any]:
        kind = "date" if self.axis.dates else "log" if self.log else "linear"
        ends = self.plotted([self.high, self.low] if self.falls else [self.low, self.high])
        return axis(title or self.axis.label, theme, type=kind, range=ends, **settings)
