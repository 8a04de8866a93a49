"""Which windows are tried."""

from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.sample import EPSILON, Array, Positions

Varied: TypeAlias = Literal["start", "end", "moving"]
VARIED: tuple[Varied, ...] = get_args(Varied)


class Windows(NamedTuple):
    """Ranges of x that include their ends. From one window to the next, neither end goes back."""

    low: Array
    high: Array

    def spans(self, ascending: Array) -> tuple[Positions, Positions]:
        """Return the position of each window's first row, and of the row after its last."""
        return np.searchsorted(ascending, self.low), np.searchsorted(ascending, self.high, "right")

    def thinned(self, most: int | None) -> "Windows":
        """Return at most so many of the windows, evenly spaced by rank."""
        chosen = spread_out(len(self.low), most)
        return Windows(self.low[chosen], self.high[chosen])


def spread_out(size: int, most: int | None) -> Positions:
    """Return the positions of at most so many of `size` things, evenly spaced from the first to the last."""
    return np.linspace(0, size - 1, size if most is None else min(most, size)).round().astype(int)


def every_window(x: Array, vary: Varied, width: float | None = None) -> Windows:
    """Return a window that starts, or ends, at each distinct x. A moving one goes as far as the last x."""
    stops = np.unique(x)
    if vary == "start":
        return Windows(stops, np.full(len(stops), stops[-1]))
    if vary == "end":
        return Windows(np.full(len(stops), stops[0]), stops)
    assert width is not None
    # The window of width 0.2 from 0.1 ends at the row with 0.3, though the sum is rounded to another number.
    ends, slack = stops + width, 4 * EPSILON * np.abs(stops[[0, -1]]).max()
    last = stops[np.searchsorted(stops, ends + slack, "right") - 1]
    ends = np.where(last >= ends - slack, last, ends)
    if not (inside := ends <= stops[-1]).any():
        raise InputError("The moving range is wider than the data; make it narrower.")
    return Windows(stops[inside], ends[inside])
