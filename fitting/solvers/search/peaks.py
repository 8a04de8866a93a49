"""The search among sums of many terms, such as overlapping peaks of any shape.

Random draws almost never put a dozen peaks all in the right places. Here a term is placed as the best of some hundred
drawn shapes for what is still unexplained, and then all descend together. A wrong answer typically has two terms on
one peak and one on two. So each round takes out the term that the others best make up for, or a few neighbours, and
places them again. The rounds end when they stop helping, or sooner if no term could be better used elsewhere.
Heights keep one sign, because pairs that cancel are the commonest false minimum.

The terms come from a typed formula in `typed_peaks`, and from the model `peaks` in solvers/peaks/.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from leastwise.fitting.sample import Array
from leastwise.fitting.solvers.local.compiled import CompiledFormula
from leastwise.fitting.solvers.local.components import Term
from leastwise.fitting.solvers.search.clues import Kind, coordinates_read_as
from leastwise.fitting.solvers.search.projection import EXACT, is_patterned

STEPS = 40


class Shapes(NamedTuple):
    """Drawn values for one kind of term."""

    values: Array
    curves: Array
    """Their curves: weighted, of length 1, and with a positive sum."""
    widths: Array
    """About how many rows each curve covers."""


class End(NamedTuple):
    squares: float
    point: Array


class Survey(NamedTuple):
    """What is known of a point, to first order in every parameter."""

    point: Array
    residuals: Array
    curves: Array
    """Each term's curve, weighted and of length 1."""
    shapes: dict[int, Shapes]
    costs: Array
    """How much the sum of squares grows without each term, once the others have made up for it."""
    gain: float
    """How much it falls with the best of the shapes as one more term."""
    variance: float

    @property
    def is_settled(self) -> bool:
        """Whether only noise is left, and each term does far more than any could do with that."""
        chance = (2 * math.log(len(self.residuals)) + 9) * self.variance
        return self.gain < chance < self.costs.min(initial=np.inf) / 2 and not is_patterned(self.residuals, 3)

    @property
    def misfits(self) -> Array:
        """The size of the residuals under each term, which shows one that stands for two peaks."""
        run = np.ones(3 + len(self.residuals) // 20 // max(len(self.curves), 4))
        return self.curves**2 @ np.convolve(self.residuals, run)[len(run) // 2 :][: len(self.residuals)] ** 2


class PeakSearch(ABC):
    """Moves the terms of a sum to better places. The caller silences floating-point warnings."""

    terms: Sequence[Term]
    located: Sequence[bool]
    """Whether each term has a place of its own, as a peak or a step has and a decay has not."""
    movable: Sequence[int]
    """The terms that may be taken out and placed again."""
    split: int
    """The number of linear coordinates. A point holds the others."""
    sign: int
    """That of all heights, or 0 if each has its own."""
    random: np.random.Generator
    may_settle = False
    """Whether the rounds may stop at a settled point. The false minima that pass for one must then be tried apart."""
    settled: End | None = None
    """The last end at which the rounds stopped because it could not be bettered."""

    @abstractmethod
    def residuals(self, point: Array) -> Array:
        """Return the weighted residuals with the best heights."""

    @abstractmethod
    def linearised(self, point: Array) -> tuple[Array, Array]:
        """Return the weighted derivatives with every height 1, and what the linear coordinates have to fit."""

    @abstractmethod
    def draw(self, point: Array, residuals: Array) -> dict[int, Shapes]:
        """Return random shapes for each kind of term, many of them where the residuals are large."""

    @abstractmethod
    def descended(self, points: Iterable[Array], record: float) -> list[End]:
        """Return the ends of descents from the points. Those that cannot beat the `record` may stop early."""

    def rounds(self, first: End, rival: float = np.inf) -> list[End]:
        """Return the best ends of some rounds. While they are behind a `rival` sum of squares, they must gain fast."""
        found, idle = [first], 0
        for _ in range(7 + 2 * len(self.terms) if first.squares < np.inf else 0):
            record, point = found[0]
            if record < EXACT or ((survey := self.survey(point)).is_settled and self.may_settle):
                self.settled = found[0]
                break
            patience = 1 if record > 1.1 * rival else 5 if is_patterned(survey.residuals, 1) else 2
            if idle >= patience or not self.movable:
                break
            found = best_ends([*found, *self.descended(self._proposals(survey), record)])
            lowest = found[0].squares
            worthwhile = max(0.3 * lowest / len(survey.residuals), 0.15 * (lowest - rival))
            idle = 0 if record - lowest > worthwhile else idle + 1
        return found

    def survey(self, point: Array) -> Survey:
        residuals, (slopes, target) = self.residuals(point), self.linearised(point)
        shapes, slopes = self.draw(point, residuals), slopes / (np.sqrt(np.vecdot(slopes, slopes))[:, None] + 1e-300)
        inverse = np.linalg.inv(slopes @ slopes.T + 1e-11 * np.eye(len(slopes)))
        coefficients, costs = inverse @ (slopes @ target), np.zeros(len(self.terms))
        for k, rows in enumerate(map(self._rows_of, self.terms)):
            costs[k] = coefficients[rows] @ np.linalg.solve(inverse[rows][:, rows], coefficients[rows])
        drawn = np.vstack([each.curves for each in shapes.values()])
        shadows = drawn @ slopes.T
        gains = (drawn @ residuals) ** 2 / np.maximum(1 - np.vecdot(shadows @ inverse, shadows), 1e-4)
        variance = float(residuals @ residuals) / max(len(residuals) - int(slopes.any(axis=1).sum()), 1)
        curves = slopes[[term.heights[0] for term in self.terms]]
        return Survey(point, residuals, curves, shapes, costs, gains.max(initial=0), variance)

    def placed(
        self, point: Array, moving: list[int], shapes: dict[int, Shapes], widest: float = np.inf, tangent: bool = False
    ) -> Array:
        """Return the point with some terms taken out, and put back one by one where each explains most."""
        slopes, target = self.linearised(point)
        basis, point = self._basis(slopes, moving, tangent), point.copy()
        # A term that has no place, such as a decaying baseline, goes first and may be as wide as it likes.
        for k in sorted(self.random.permutation(moving), key=self.located.__getitem__):
            term, rest = self.terms[k], _rest(target, basis)
            values, curves, widths = shapes[term.shape]
            if not len(values):
                continue
            old = slopes[term.heights[0]]
            products, shadows = curves @ rest, curves @ basis.T
            gains = products**2 / (1.01 - np.vecdot(shadows, shadows))
            gains *= np.where(products * self.sign * (old.sum() or 1) >= 0, 1, 1e-6)
            gains *= np.where(self.located[k] & (widths > widest), 1e-3, 1)
            if tangent:
                gains *= np.abs(curves @ old) <= 0.8 * np.linalg.norm(old)
            point[list(term.own)] = values[gains.argmax()]
            added = _rest(curves[gains.argmax()], basis)
            basis = np.vstack([basis, added / (np.linalg.norm(added) + 1e-9)])
        return point

    def halved(self, survey: Survey, whole: int, spare: int) -> Array:
        """Return the point with the place of one term shared between itself and a spare one."""
        widest = self.random.uniform(0.6, 1) * float(widths_in_rows(survey.curves[whole]))
        return self.placed(survey.point, [whole, spare], survey.shapes, widest)

    def _proposals(self, survey: Survey) -> Iterator[Array]:
        """Yield changed points, the likeliest first."""
        best, curves, shapes, misfits = survey.point, survey.curves, survey.shapes, survey.misfits
        spare = sorted(self.movable, key=survey.costs.__getitem__)
        for turn, j in enumerate(self._some(misfits, 5)):
            if turn < 3:
                yield self.placed(best, [spare[turn]], shapes, tangent=True)
            if others := [k for k in spare if k != j][:2]:
                yield self.halved(survey, j, others[-int(turn > 0 and self.random.random() < 0.3)])
        for j in self._some(misfits, 3):
            beside = sorted(self.movable, key=(-np.abs(curves @ curves[j])).__getitem__)[: self.random.integers(2, 5)]
            yield self.placed(best, beside, shapes, self.random.uniform(0.5, 1.5) * np.median(widths_in_rows(curves)))
        unlike = [pair for pair in combinations(self.movable, 2) if len({self.terms[k].shape for k in pair}) > 1]
        for pair in self.random.permutation(unlike)[:6]:
            swapped = best.copy()
            for k, other in (pair, pair[::-1]):
                values, drawn, _ = shapes[self.terms[k].shape]
                if len(values):
                    swapped[list(self.terms[k].own)] = values[np.abs(drawn @ curves[other]).argmax()]
            yield swapped

    def _some(self, weights: Array, count: int) -> list[int]:
        """Return `count` different movable terms, drawn with chances in proportion to their weights."""
        keys = self.random.exponential(size=len(weights)) / weights
        return sorted(self.movable, key=keys.__getitem__)[:count]

    def _rows_of(self, term: Term) -> list[int]:
        """Return the positions of a term's derivatives among all."""
        return [*term.heights, *(self.split + position for position in term.own)]

    def _basis(self, slopes: Array, without: list[int], tangent: bool) -> Array:
        """Return orthonormal rows for what the other terms can do: by their heights, or if `tangent` in every way."""
        kept = (np.arange(len(slopes)) < self.split) | tangent
        for k in without:
            kept[self._rows_of(self.terms[k])] = False
        return np.linalg.qr(slopes[kept & slopes.any(axis=1)].T)[0].T


def located_terms(compiled: CompiledFormula) -> list[bool]:
    """Return for each term whether it has a place of its own, as a peak or a step has and a decay has not."""
    places = coordinates_read_as(compiled, Kind.LOCATION) if compiled.localised else []
    return [bool(set(term.own).intersection(places)) for term in compiled.terms]


def best_ends(ends: Iterable[End]) -> list[End]:
    return sorted(ends, key=lambda end: end.squares)[:8]


def widths_in_rows(curves: Array) -> Array:
    """Return about how many rows each curve of length 1 covers."""
    squares = curves * curves
    return 1 / np.vecdot(squares, squares)


def _rest(vector: Array, basis: Array) -> Array:
    return vector - (basis @ vector) @ basis
