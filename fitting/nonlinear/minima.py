"""From the search's candidates to the minima on all rows, in the norm that was asked for."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from leastwise.fitting.lazy import lazy
from leastwise.fitting.nonlinear.descent import Descent, Minimum
from leastwise.fitting.nonlinear.problem import Problem
from leastwise.fitting.nonlinear.search import SEED, Search
from leastwise.fitting.nonlinear.starts import Starts, typical_sizes
from leastwise.fitting.nonlinear.subsample import in_order, thinned
from leastwise.fitting.nonlinear.symmetry import tidied
from leastwise.fitting.nonlinear.waves import aliases, read_waves, spacing
from leastwise.fitting.sample import Array, Objective, Predictors, Sample

MEDIUM = 8192
"""Rows on which minima are found and compared, before the few that matter go on to all rows."""
MOST_MINIMA = 5
RIVAL = 6.0
"""A minimum fits about as well as the best if its χ² is higher by less than this, which is odds of 1 to 20."""


class Minima:
    """The caller silences floating-point warnings."""

    def __init__(
        self, problem: Problem, sample: Sample, objective: Objective, medium: Sample, places: Predictors
    ) -> None:
        self.problem, self.sample, self.objective = problem, sample, objective
        self.medium, self.places = medium, places
        self.aliased: int | None = None
        """The coordinate in which the best minimum has aliases."""

    @lazy
    def sizes(self) -> Array:
        if not self.problem.model.nonlinear:
            return np.zeros(0)
        return typical_sizes(Starts(self.problem, self.medium, np.random.default_rng(SEED)).draw(64))

    @lazy
    def gap(self) -> float | None:
        return spacing(self.medium.x) if self.problem.model.waves else None

    @lazy
    def descent(self) -> Descent:
        return Descent(self.problem, self.medium, self.objective, self.sizes)

    def nearest(self, point: Array, settle: bool) -> Minimum:
        return self._finished(self.descent.run(point, settle=settle))

    def searched(self, start: Mapping[str, float]) -> list[Minimum]:
        """The best minimum and its rivals; none if the formula was nowhere defined."""
        problem, split = self.problem, self.problem.split
        given = problem.point(dict.fromkeys(problem.model.free, math.nan) | dict(start))
        found = list(self._polished(Search(problem, self.medium, self.objective.norm == 2), given[split:]))
        for weighted in self._without_outliers(found):
            found += self._polished(Search(problem, weighted, average=False), given[split:])
        found = [self._lowest_frequency(minimum) for minimum in self._rivals(found, self.medium)]
        found = [self._tidied(minimum) for minimum in found]
        if np.isfinite(given[split:]).all():
            # First among equals, so that the user's own labelling of the parameters stands.
            own = self.descent.run(np.nan_to_num(given), settle=True)
            found.insert(0, self._lowest_frequency(own))
        found = self._rivals(found, self.medium)
        if len(self.medium.y) < len(self.sample.y):
            found = self._rivals([self._finished(minimum) for minimum in found], self.sample)
        return found[:1] + self._aliases(found[0]) + found[1:] if found else []

    def _polished(self, search: Search, start: Array) -> Iterator[Minimum]:
        ends, squares = search.run(start)
        self.__dict__.setdefault("sizes", search.sizes)
        spare = max(len(search.rows.y) - len(self.problem.model.free), 1)
        margin = 1 + (2 * RIVAL if search.rows is search.sample else 5 * RIVAL) / spare
        for end, square in zip(ends[:MOST_MINIMA], squares, strict=False):
            if square <= squares[0] * margin * (1 if self.objective.norm == 2 else 3):
                point = np.concatenate([np.zeros(self.problem.split), end])
                yield self.descent.run(point, settle=True)

    def _without_outliers(self, found: list[Minimum]) -> Iterator[Sample]:
        """The rows weighted so that least squares, which is all that the search knows, resembles a norm below 2."""
        rows, power = self.medium, 1 - self.objective.norm / 2
        if power <= 0 or not found or len(rows.y) < 7:
            return
        sigma = 1.0 if rows.sigma is None else rows.sigma

        def weighted(smooth: Array) -> Iterator[Sample]:
            misses = np.abs(rows.y - smooth) / sigma
            usual = np.quantile(misses, 0.7)
            if misses.max() > 4 * usual > 0:
                yield replace(rows, sigma=sigma * np.maximum(misses / usual, 1) ** (2 * power))

        if len(rows.predictors) == 1:
            windows = np.lib.stride_tricks.sliding_window_view(np.pad(rows.y, 3, "reflect"), 7)
            yield from weighted(np.median(windows, axis=1))
        best = min(found, key=lambda minimum: minimum.loss)
        yield from weighted(self.problem.evaluate(best.point, rows.predictors))

    def _finished(self, minimum: Minimum) -> Minimum:
        if len(self.medium.y) == len(self.sample.y) or minimum.loss == math.inf:
            return minimum
        descent = Descent(self.problem, self.sample, self.objective, self.sizes)
        return descent.run(minimum.point, steps=40, tolerance=1e-13)

    def _equal(self, first: Minimum, second: Minimum) -> bool:
        scale = math.sqrt(len(self.sample.y) / len(self.medium.y))
        return abs(first.loss - second.loss) <= 1e-9 * first.loss + 1e3 * scale * self.descent.rounding < math.inf

    def _rivals(self, found: Iterable[Minimum], rows: Sample) -> list[Minimum]:
        """The minima that fit about as well as the best, each curve once, best first."""
        found = [minimum for minimum in found if minimum.loss < math.inf]
        if not found:
            return []
        best = min(found, key=lambda minimum: minimum.loss)
        spare = max(len(rows.y) - len(best.point), 1)
        # On some of the rows, chance alone can put the best of all rows further behind.
        margin = RIVAL * (1 if len(rows.y) == len(self.sample.y) else 4) / spare
        equals = sorted((m for m in found if self._equal(best, m)), key=self._frequency)
        others = [m for m in found if m.loss <= best.loss * math.sqrt(1 + margin) and m not in equals]
        kept: list[tuple[Minimum, Array]] = []
        for minimum in equals + sorted(others, key=lambda minimum: minimum.loss):
            drawn = np.nan_to_num(self.problem.evaluate(minimum.point, self.places))
            if all(
                np.abs(drawn - other).max() > 2e-3 * np.ptp(other) + 1e-12 * np.abs(other).max() for _, other in kept
            ):
                kept.append((minimum, drawn))
        return [minimum for minimum, _ in kept[:MOST_MINIMA]]

    def _frequency(self, minimum: Minimum) -> float:
        total = sum(abs(wave.frequency) for wave in read_waves(self.problem, minimum.point, self.medium))
        return float(f"{total:.4g}")

    def _tidied(self, minimum: Minimum) -> Minimum:
        point = tidied(self.problem, minimum.point, self.places, self.medium)
        if point is minimum.point:
            return minimum
        moved = self.descent.run(point)
        return moved if moved.loss <= minimum.loss or self._equal(minimum, moved) else minimum

    def _twins(self, minimum: Minimum) -> Iterator[tuple[Minimum, int, int]]:
        if self.gap is None or minimum.loss == math.inf:
            return
        here = self.descent.run(minimum.point, steps=0)
        for point, rank, tuner in aliases(self.problem, minimum.point, self.medium, self.gap):
            twin = self.descent.run(point, steps=0, settle=True)
            if twin.loss <= here.loss * (1 + 1e-3) + 1e6 * self.descent.rounding:
                yield self.descent.run(twin.point), rank, tuner

    def _lowest_frequency(self, minimum: Minimum) -> Minimum:
        for _ in self.problem.model.waves:
            lower = (twin for twin, rank, _ in self._twins(minimum) if rank == 0 and self._equal(minimum, twin))
            minimum = min([minimum, *lower], key=self._frequency)
        return minimum

    def _aliases(self, best: Minimum) -> list[Minimum]:
        found = []
        for twin, rank, tuner in self._twins(best):
            if rank and self.aliased in (None, tuner):
                twin = self._finished(self._tidied(twin))
                if self._equal(best, twin):
                    self.aliased = tuner
                    found.append(twin)
        self.alias_count = len(found)
        return found


def reference_rows(sample: Sample) -> tuple[Sample, Predictors]:
    """A sorted sample of moderate size; and places at and between its rows, on which to compare curves."""
    medium = in_order(sample if len(sample.y) <= 2 * MEDIUM else thinned(sample, MEDIUM))
    count = len(medium.y)
    at = np.linspace(0, count - 1, min(count, 256)).round()
    # Steps of the golden ratio fall in step with no spacing of x.
    between = np.arange(1, 129) * 0.6180339887498949 % 1 * (count - 1)
    rows = np.sort(np.concatenate([at, between]))
    return medium, {name: np.interp(rows, np.arange(count), column) for name, column in medium.predictors.items()}
