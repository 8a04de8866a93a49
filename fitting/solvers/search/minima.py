"""From the search's candidates to the minima on all rows, by the loss that was asked for."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leastwise.fitting.losses.base import Loss
from leastwise.fitting.sample import SEED, Array, Sample
from leastwise.fitting.solvers.local.descent import Descent, Minimum
from leastwise.fitting.solvers.local.gaps import GapScan
from leastwise.fitting.solvers.local.problem import Problem
from leastwise.fitting.solvers.search.search import RIVAL, Search
from leastwise.fitting.solvers.search.starts import Starts, typical_sizes
from leastwise.fitting.solvers.search.subsample import ArrangedRows, without_outliers
from leastwise.fitting.solvers.search.symmetry import tidied
from leastwise.fitting.solvers.search.waves import aliases, read_waves, spacing
from leastwise.lazy import lazy

MOST_MINIMA = 5
TRIAL_STEPS = 15
"""A candidate has so many steps to show that it can pass the best so far."""


class Alias(NamedTuple):
    """Another wave through the same points. `tuner` is the coordinate that sets its frequency."""

    minimum: Minimum
    tuner: int


class Minima:
    """Finds and compares the minima of a problem on some rows. The caller silences floating-point warnings."""

    def __init__(self, problem: Problem, rows: ArrangedRows, loss: Loss) -> None:
        self.problem, self.rows, self.loss = problem, rows, loss

    @lazy
    def sizes(self) -> Array:
        if not self.problem.compiled.nonlinear:
            return np.zeros(0)
        return typical_sizes(Starts(self.problem, self.rows.medium, np.random.default_rng(SEED)).draw(64))

    @lazy
    def gap(self) -> float | None:
        return spacing(self.rows.medium.x) if self.problem.compiled.waves else None

    @lazy
    def descent(self) -> Descent[Problem]:
        """The descent on the medium sample, where minima are found and compared."""
        return Descent(self.problem, self.rows.medium, self.loss, self.sizes)

    @lazy
    def final_descent(self) -> Descent[Problem]:
        return Descent(self.problem, self.rows.all, self.loss, self.sizes) if self.rows.is_thinned else self.descent

    def nearest(self, point: Array, steps: int, settle: bool, scan: bool) -> Minimum:
        """Return the minimum that a descent leads to. With `scan`, jumps and kinks move over the gaps too."""
        if scan:
            return GapScan(self.final_descent).run(point)
        return self._finished(self.descent.run(point, steps, settle=settle))

    def searched(self, start: Mapping[str, float]) -> list[Minimum]:
        """Return the best minimum and its rivals; none if the formula was nowhere defined."""
        problem, split = self.problem, self.problem.split
        given = problem.point(dict.fromkeys(problem.compiled.free, math.nan) | dict(start))
        found = [self._lowest_frequency(minimum) for minimum in self._rivals(self._found(given[split:]))]
        found = [self._tidied(minimum, self.descent) for minimum in found]
        own = None
        if np.isfinite(given[split:]).all():
            # The user's start goes first, so that it wins a tie and its labelling of the parameters stands.
            point, descent = np.nan_to_num(given), self.descent
            own = GapScan(descent).run(point) if problem.compiled.switches else descent.run(point, settle=True)
            own = self._lowest_frequency(own)
            found.insert(0, own)
        found = self._rivals(found)
        if not self.rows.is_thinned:
            return found
        finished = [self._finished(minimum) for minimum in self._contenders(found)]
        return self._rivals((m if own else self._tidied(m, self.final_descent) for m in finished), final=True)

    def aliases(self, best: Minimum) -> list[Alias]:
        """Return faster waves through the same points as the best, for the first frequency that has any."""
        found: list[Alias] = []
        for alias in self._aliases(best, slower=False):
            if not found or found[0].tuner == alias.tuner:
                twin = self._finished(self._tidied(alias.minimum, self.descent))
                if self._equal(best, twin):
                    found.append(alias._replace(minimum=twin))
        return found

    def plainest(self, minimum: Minimum, loose: Iterable[int]) -> Minimum:
        """Return the same fit with 0 or 1 for coordinates that can be anything: c = 0 in a·exp(b·x + c)."""
        low, high, point = self.problem.low, self.problem.high, minimum.point
        reference = self.descent.run(point, steps=0)
        for position in loose:
            for value in (0.0, 1.0):
                if not low[position] <= value <= high[position]:
                    continue
                held = np.arange(len(point)) == position
                problem = replace(self.problem, low=np.where(held, value, low), high=np.where(held, value, high))
                moved = Descent(problem, self.rows.medium, self.loss, self.sizes).run(point, TRIAL_STEPS, settle=True)
                if moved.converged and self._equal(reference, moved):
                    point, low, high = moved.point, problem.low, problem.high
                    break
        return minimum if point is minimum.point else self._moved(minimum, point, self.final_descent)

    def _found(self, start: Array) -> list[Minimum]:
        problem, medium, cuts = self.problem, self.rows.medium, self.rows.cuts
        search = Search(problem, medium, self.loss.quadratic, cuts)
        points = self._points(search, start)
        if points and self.loss.growth < 2:
            fitted = problem.evaluate(self.descent.run(points[0], steps=3, settle=True).point, medium.predictors)
            for weighted in without_outliers(medium, fitted, self.loss.growth):
                points += self._points(Search(problem, weighted, False, cuts), start)
        found = self._polished(points)
        # Many minima look alike where the signal is too weak, or too fast, for the rows that were picked.
        if search.picked and (len(self._rivals(found)) > 1 or search.teeth_may_hide()):
            found += self._polished(self._points(Search(problem, medium, False, cuts, self.rows.all), start))
        return found

    def _points(self, search: Search, start: Array) -> list[Array]:
        """Return the ends of a search that may turn out best, with 0 for the linear coordinates."""
        ends, squares = search.run(start)
        # The search has just drawn far more candidates than `sizes` would.
        self.__dict__.setdefault("sizes", search.sizes)
        margin = self._margin(search.rows, (5 if search.picked else 2) * RIVAL) ** 2
        margin *= 1 if self.loss.quadratic else 3
        if search.rows is not search.sample:
            # A pole may hide between condensed rows, so every end is judged on the real ones.
            margin = math.inf
        close = ends[~(squares > squares.min(initial=np.inf) * margin)][:MOST_MINIMA]
        return list(self.problem.padded(close))

    def _polished(self, points: list[Array]) -> list[Minimum]:
        if self.problem.compiled.switches:
            return self._scanned(points)
        if len(points) < 2:
            return [self.descent.run(point, steps=100, settle=True) for point in points]
        first, *others = sorted((self.descent.run(point, steps=0, settle=True) for point in points), key=_loss)
        found = [self.descent.run(first.point, steps=100)]
        limit = first.loss * self._margin(self.rows.medium) * (1.1 if self.loss.growth <= 2 else 2)
        for other in others[:MOST_MINIMA]:
            if other.loss <= limit:
                minimum = self.descent.run(other.point, steps=TRIAL_STEPS)
                if not minimum.converged and minimum.loss < min(map(_loss, found)):
                    minimum = self.descent.run(minimum.point, steps=100)
                found.append(minimum)
        return found

    def _scanned(self, points: list[Array]) -> list[Minimum]:
        found: list[Minimum] = []
        for start in sorted((self.descent.run(point, steps=0, settle=True) for point in points), key=_loss):
            wanted = min(map(_loss, found), default=math.inf) * self._margin(self.rows.medium, 4 * RIVAL)
            # One row on the wrong side of a jump can make the best point look far worse than the others.
            if self.problem.compiled.can_jump or start.loss <= 1.1 * wanted:
                found.append(GapScan(self.descent).run(start.point, wanted))
        return found

    def _contenders(self, found: list[Minimum]) -> list[Minimum]:
        """Return the minima that could still be best on all rows, where a polish gains about p·n/m in χ²."""
        if len(found) < 2:
            return found
        losses = np.array([self.final_descent.run(minimum.point, steps=0).loss for minimum in found])
        limit = losses.min() * self._margin(self.rows.medium, RIVAL + 2 * len(found[0].point))
        kept = [found[j] for j in np.argsort(losses, kind="stable") if losses[j] <= limit]
        return kept[:1] + [minimum for minimum in kept[1:3] if minimum.sound]

    def _finished(self, minimum: Minimum) -> Minimum:
        if not self.rows.is_thinned or minimum.loss == math.inf:
            return minimum
        if self.problem.compiled.switches:
            return GapScan(self.final_descent).run(minimum.point)
        finished = self.final_descent.run(minimum.point, steps=30 if minimum.sound else 6, tolerance=1e-13)
        return finished if finished.converged else replace(finished, adrift=minimum.adrift)

    def _equal(self, first: Minimum, second: Minimum) -> bool:
        # A point at which the formula has lost all its digits is not thereby as good as any other.
        least, most = sorted([100 * first.rounding, 100 * second.rounding])
        allowed = 1e-9 * first.loss + max(least, min(most, 1e-8 * self.descent.height))
        return abs(first.loss - second.loss) <= allowed < math.inf

    def _rivals(self, minima: Iterable[Minimum], final: bool = False) -> list[Minimum]:
        """Return the minima that fit about as well as the best, each once, best first."""
        found = [minimum for minimum in minima if minimum.loss < math.inf]
        if len(found) < 2:
            return found
        best = min(found, key=_loss)
        # On some of the rows, chance alone can put the best of all rows further behind.
        partial = self.rows.is_thinned and not final
        margin = self._margin(self.rows.medium, 4 * RIVAL) if partial else self._margin(self.rows.all)
        equals = sorted((m for m in found if self._equal(best, m)), key=self._frequency)
        others = [m for m in found if m.loss <= best.loss * margin and m not in equals]
        kept: dict[Minimum, Array] = {}
        for minimum in equals + sorted(others, key=_loss):
            drawn = np.nan_to_num(self.problem.evaluate(minimum.point, self.rows.places))
            if all(_differ(drawn, curve) or self._apart(minimum, other) for other, curve in kept.items()):
                kept[minimum] = drawn
        return list(kept)[:MOST_MINIMA]

    def _apart(self, first: Minimum, second: Minimum) -> bool:
        """Return whether two minima differ in their loss, and each is far outside the other's standard errors."""
        if self.problem.compiled.switches or not self.loss.quadratic or self._equal(first, second):
            return False
        change, scatter = first.point - second.point, first.loss / math.sqrt(len(self.rows.medium.y))
        return all(each.sound and np.linalg.norm(each.jacobian @ change) > 10 * scatter for each in (first, second))

    def _frequency(self, minimum: Minimum) -> float:
        total = sum(abs(wave.frequency) for wave in read_waves(self.problem, minimum.point, self.rows.medium))
        return float(f"{total:.4g}")

    def _tidied(self, minimum: Minimum, descent: Descent[Problem]) -> Minimum:
        if minimum.loss == math.inf:
            return minimum
        point = tidied(self.problem, minimum.point, self.rows.places, self.rows.medium)
        return minimum if point is minimum.point else self._moved(minimum, point, descent)

    def _moved(self, minimum: Minimum, point: Array, descent: Descent[Problem]) -> Minimum:
        """Return the minimum at another point that gives the same curve."""
        moved = descent.run(point, steps=0)
        if moved.loss > minimum.loss and not self._equal(minimum, moved):
            return minimum
        return replace(moved, converged=minimum.converged, adrift=minimum.adrift)

    def _aliases(self, minimum: Minimum, slower: bool) -> Iterator[Alias]:
        """Yield the slower or the faster waves that fit about as well."""
        if self.gap is None or minimum.loss == math.inf:
            return
        for point, tuner in aliases(self.problem, minimum.point, self.rows.medium, self.gap, slower):
            here = self.descent.run(minimum.point, steps=0)
            twin = self.descent.run(point, steps=3, settle=True)
            if twin.loss <= here.loss * self._margin(self.rows.medium) + 1e3 * here.rounding:
                yield Alias(self.descent.run(twin.point), tuner)

    def _lowest_frequency(self, minimum: Minimum) -> Minimum:
        for _ in self.problem.compiled.waves:
            slower = [alias.minimum for alias in self._aliases(minimum, slower=True)]
            if not slower:
                break
            minimum = min(slower, key=self._frequency)
        return minimum

    def _margin(self, sample: Sample, chi2: float = RIVAL) -> float:
        """Return the factor by which the loss on these rows grows when χ² does by so much."""
        return math.sqrt(1 + chi2 / max(len(sample.y) - len(self.problem.compiled.free), 1))


def _loss(minimum: Minimum) -> float:
    return minimum.loss


def _differ(drawn: Array, other: Array) -> bool:
    """Return whether two curves are visibly apart."""
    return bool(np.abs(drawn - other).max() > 2e-3 * np.ptp(other) + 1e-12 * np.abs(other).max())
