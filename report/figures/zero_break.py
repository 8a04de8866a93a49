"""The place for x = 0 on a logarithmic axis: left of the smallest other x, beyond a break in the axis."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from leastwise.fitting.sample import Array
from leastwise.report.theme import Theme


@dataclass(frozen=True)
class ZeroBreak:
    """Positions are in decades, like those of the axis itself."""

    smallest: float
    """The position of the smallest x above 0."""
    span: float
    """The width of all x above 0. The break's sizes are shares of it."""

    @classmethod
    def among(cls, x: Array) -> Self | None:
        """Return the break that these x need, if some are 0 and some are above it."""
        if not (x == 0).any() or not len(above := x[(x > 1e-200) & (x < 1e280)]):
            return None
        low, high = np.log10([above.min(), above.max()]).tolist()
        return cls(low, high - low or 1.0)

    def _before(self, share: float) -> float:
        return self.smallest - share * self.span

    @property
    def place(self) -> float:
        return self._before(0.14)

    @property
    def stand_in(self) -> float:
        """The x at which 0 is plotted."""
        return 10**self.place

    @property
    def ledge(self) -> Array:
        """The x between which a curve's value at 0 is drawn."""
        return 10 ** np.array([self._before(0.18), self._before(0.1)])

    @property
    def resumes(self) -> float:
        """The position from which the axis is logarithmic."""
        return self._before(0.06)

    def axis_settings(self, high: float) -> dict[str, Any]:
        """Return ticks up to the position `high`. Plotly's own would number the break too."""
        values = _round_values(self.resumes, high)
        texts = [f"{value:g}" if self.resumes > -4 and high < 6 else _with_power(value) for value in values]
        return {"tickvals": [self.stand_in, *values], "ticktext": ["0", *texts], "showline": False}

    def shapes(self, first: float, last: float, theme: Theme) -> list[dict[str, Any]]:
        """Return the line of an axis that runs between two positions, in two pieces with a slash at each cut."""
        cuts = sorted((end - first) / (last - first) for end in (self._before(0.08), self.resumes))
        lines = [(0, cuts[0], 0), (cuts[1], 1, 0), *((cut - 0.005, cut + 0.005, 0.012) for cut in cuts)]
        style = {"type": "line", "xref": "x domain", "yref": "paper", "line": {"color": theme.muted, "width": 1}}
        return [style | {"x0": left, "x1": right, "y0": -rise, "y1": rise} for left, right, rise in lines]


def _round_values(low: float, high: float) -> list[float]:
    """Return a few round numbers whose logarithms lie between two positions."""
    if high - low < 1:
        fifth = (10**high - 10**low) / 5 or 10**low
        unit = 10.0 ** math.floor(math.log10(fifth))
        step = next(unit * k for k in (1, 2, 5, 10) if unit * k >= fifth)
        return [step * k for k in range(math.ceil(10**low / step), math.floor(10**high / step) + 1)]
    powers = range(math.floor(low), math.ceil(high) + 1, math.ceil((high - low) / 7))
    leading = (1,) if high - low >= 2 else (1, 2, 5)
    return [k * 10.0**power for power in powers for k in leading if low <= math.log10(k) + power <= high]


def _with_power(value: float) -> str:
    digits, power = f"{value:e}".split("e")
    factor = "" if float(digits) == 1 else f"{float(digits):g}×"
    return f"{factor}10<sup>{int(power)}</sup>".replace("-", "−")
