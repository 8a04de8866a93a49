"""Natural cubic splines on some knots, and the sums over rows that fitting them needs.

A spline is held as its cubic in each gap between knots, in a t that runs from 0 to 1 across the gap. Least squares then
needs only the sums of w·tʲ and w·y·tʲ in each gap, so its time is proportional to the rows and no design is formed.
"""

from dataclasses import dataclass

import numpy as np

from leastwise.fitting.piecewise import PolynomialPieces
from leastwise.fitting.sample import Array, Positions
from leastwise.lazy import lazy

CLOSEST = 1e-9
"""Values of x within this share of their range count as one place for a knot."""
_POWERS = np.arange(4)


def distinct_places(x: Array) -> Array:
    """Return the values of a sorted x that can be knots, with the first and the last among them."""
    places = x[np.append(True, np.diff(x) > CLOSEST * (x[-1] - x[0]))]
    places[-1] = x[-1]
    return places


def choose_knots(places: Array, most: int) -> Array:
    """Return up to so many of the places. Half go by their ranks and half by x, so that no stretch is short of them."""
    if len(places) <= most:
        return places
    way = np.linspace(0, 1, len(places)) + (places - places[0]) / (places[-1] - places[0])
    return places[np.unique(way.searchsorted(np.linspace(0, 2, most)).clip(max=len(places) - 1))]


@dataclass(frozen=True, eq=False)
class Gaps:
    """Rows in order of x, in the gaps between knots that are some of those x. An array of cubics is (gap, power, …)."""

    x: Array
    knots: Array

    @property
    def span(self) -> float:
        return float(self.knots[-1] - self.knots[0])

    @lazy
    def widths(self) -> Array:
        """The width of each gap, as a share of the span."""
        return np.diff(self.knots) / self.span

    def lines(self) -> Array:
        """Return the cubics of a constant and of a straight line."""
        cubics = np.zeros((len(self.widths), 4, 2))
        cubics[:, 0, 0], cubics[:, 0, 1], cubics[:, 1, 1] = 1, np.cumsum(self.widths) - self.widths, self.widths
        return cubics

    def bends(self) -> Array:
        """Return the cubics of the other splines, such that ∫ f″² is the sum of the squares of their coefficients."""
        h = self.widths
        overlaps = np.diag((h[:-1] + h[1:]) / 3) + np.diag(h[1:-1] / 6, -1)
        curvatures = np.pad(np.linalg.inv(np.linalg.cholesky(overlaps)).T, ((1, 1), (0, 0)))
        left, right = curvatures[:-1], curvatures[1:]
        h = h[:, None]
        slopes = _before(h * (left + right) / 2)
        terms = [h * slopes, h * h * left / 2, h * h * (right - left) / 6]
        return np.stack([_before(terms[0] + terms[1] + terms[2]), *terms], axis=1)

    def sums(self, values: Array, powers: int = 4) -> Array:
        """Return the sums of values·tʲ in each gap."""
        sums, term = np.empty((len(self.widths), powers)), values.copy()
        for power in range(powers):
            sums[:, power] = np.add.reduceat(term, self._starts)
            term *= self._t
        return sums

    def products(self, weights: Array) -> Array:
        """Return for each gap the weighted sums of the products of 1, t, t² and t³."""
        return self.sums(weights, 7)[:, _POWERS[:, None] + _POWERS]

    def values(self, cubics: Array) -> Array:
        """Return one spline at the rows."""
        total = np.repeat(cubics[:, -1], self._counts)
        for column in cubics.T[-2::-1]:
            total *= self._t
            total += np.repeat(column, self._counts)
        return total

    def slopes(self, cubics: Array) -> Array:
        """Return the derivative of one spline at the rows."""
        return self.values(cubics[:, 1:] * _POWERS[1:] / np.diff(self.knots)[:, None])

    def piecewise(self, cubics: Array, link: str) -> PolynomialPieces:
        """Return several splines as pieces, which go on as straight lines beyond the knots."""
        ends = np.zeros((2, *cubics.shape[1:]))
        ends[0, :2], ends[1, :2] = cubics[0, :2], [cubics[-1].sum(axis=0), _POWERS @ cubics[-1]]
        centres, units = np.append(self.knots[0], self.knots), np.pad(np.diff(self.knots), 1, "edge")
        return PolynomialPieces(self.knots, centres, units, np.concatenate([ends[:1], cubics, ends[1:]]), link)

    @lazy
    def _starts(self) -> Positions:
        return self.x.searchsorted(np.append(-np.inf, self.knots[1:-1]))

    @lazy
    def _counts(self) -> Positions:
        return np.diff(self._starts, append=len(self.x))

    @lazy
    def _t(self) -> Array:
        return (self.x - np.repeat(self.knots[:-1], self._counts)) / np.repeat(np.diff(self.knots), self._counts)


def _before(changes: Array) -> Array:
    """Return the sum of the changes in the gaps before each."""
    return np.cumsum(np.vstack([np.zeros_like(changes[:1]), changes[:-1]]), axis=0)
