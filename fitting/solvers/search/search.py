"""The search for least-squares minima, in rounds of drawing, scoring and descending.

The first round draws every parameter. Later rounds mostly keep part of the best answer so far and draw the
rest again, guided by what it leaves unexplained: that is how a second peak or a weak sine is found. The
search ends when several starts agree and the residuals look like noise, or when rounds stop helping. All
limits are counts and the seed is fixed, so the answer does not depend on the machine's load.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

import numpy as np

from leastwise.fitting.sample import SEED, Array, Mask, Sample
from leastwise.fitting.solvers.local.compiled import CompiledFormula
from leastwise.fitting.solvers.local.problem import Problem
from leastwise.fitting.solvers.search.angles import AngleStarts
from leastwise.fitting.solvers.search.clues import Kind, coordinates_read_as
from leastwise.fitting.solvers.search.peaks import located_terms
from leastwise.fitting.solvers.search.projection import EXACT, Projection, is_patterned
from leastwise.fitting.solvers.search.starts import Starts, typical_sizes
from leastwise.fitting.solvers.search.subsample import can_average, condensed, in_order
from leastwise.fitting.solvers.search.typed_peaks import search_terms
from leastwise.fitting.solvers.search.waves import read_waves

MOST_ROUNDS = 16
MOST_WORK = 2e9
"""The search's budget, as steps of the formula, times rows, times evaluations."""
CALL_WORK = 400
"""Each candidate calls a hidden function apart, so a step of that takes as long as one of a formula on so many rows."""
STEPS = 30
MANY_PEAKS = 3
"""From so many on, terms are placed one by one, and not by random draws."""
MOST_PERMUTED = 6
"""Up to so many places of jumps are tried in every order."""
SAME = 1e-4
"""Sums of squares that differ by less than this share belong to one minimum."""
RIVAL = 6.0
"""A minimum fits about as well as the best if its χ² is higher by less than this: odds of 1 to 20."""


def round_size(count: int) -> tuple[int, int]:
    """Return how many candidates a round draws for so many nonlinear parameters, and how many it descends from."""
    return min(256 * count, 1536), min(4 + 6 * count, 32)


def mirror_signs(compiled: CompiledFormula) -> Array:
    """Return a line of factors for each exponent and rate, which negates that one of the nonlinear coordinates."""
    return 1 - 2 * np.eye(len(compiled.nonlinear))[coordinates_read_as(compiled, Kind.EXPONENT, Kind.ARGUMENT)]


def is_near_mirror(scores: Array, squares: Array, whole: Array) -> Mask:
    """Return which mirrors change a sum of squares, but by only a little of the `whole` that there is to explain."""
    return (np.abs(scores - squares) > 1e-9 * squares) & (scores - squares < 0.1 * whole)


class Search:
    """One search, with the ends that it has reached so far. The caller silences floating-point warnings."""

    def __init__(
        self, problem: Problem, sample: Sample, average: bool, cuts: Array, whole: Sample | None = None
    ) -> None:
        """Set up a search of rows sorted by x. `average` lets them be averaged in stretches, which end at `cuts`.

        Given the `whole` table, the search uses many more rows, and looks for frequencies in all.
        """
        compiled = problem.compiled
        self.problem, self.sample, self.count = problem, sample, len(compiled.nonlinear)
        smooth = average and can_average(compiled, sample)
        size = (48 if smooth else 128 if whole is None else 1024) + 12 * len(compiled.free)
        self.rows, self.whole = condensed(sample, size, smooth, cuts, bool(compiled.waves)), whole or sample
        self.picked = self.rows is not sample and not smooth
        """Whether most rows were passed over."""
        self.random = np.random.default_rng(SEED)
        self.starts = Starts(problem, self.rows, self.random)
        self.projection = Projection(problem, self.rows)
        self.ends, self.squares = np.empty((0, self.count)), np.empty(0)
        self.sizes = np.ones(self.count)

    def run(self, start: Array) -> tuple[Array, Array]:
        """Return distinct minima and their sums of squares. `start` has the user's values, and NaN for the rest."""
        draws, descents, rounds = self._budget()
        unexplained = self.projection.rest - np.median(self.projection.rest)
        self.starts.look_at([self.whole], unexplained**2)
        given = np.where(self.random.random((draws, 1)) < 0.25, start, np.nan)
        candidates = self.starts.draw(draws, given)
        self.sizes = typical_sizes(candidates)
        compiled = self.problem.compiled
        if sum(located_terms(compiled)) >= MANY_PEAKS and not compiled.waves:
            ends = search_terms(self.problem, self.rows, self.starts, self.sizes, candidates[: draws // 8])
            if len(ends):
                self._record(ends, self.projection.score(ends))
        if not len(self.squares):
            self._run_rounds(candidates, descents, rounds)
        if len(self.squares):
            self._try_mirrors()
            self._try_other_orders()
            self._slow_down()
        return self._distinct()

    def teeth_may_hide(self) -> bool:
        """Return whether the noise left by a wave with jumps, such as a staircase, could hide another period."""
        compiled, total = self.problem.compiled, np.var(self.projection.rest) * len(self.rows.y)
        return bool(compiled.waves and compiled.can_jump and 0.01 * total < self.squares.min(initial=np.inf) < np.inf)

    def _run_rounds(self, candidates: Array, descents: int, rounds: int) -> None:
        draws, idle = len(candidates), 0
        for done in range(1, rounds + 1):
            record = self.squares.min(initial=np.inf)
            self._descend(candidates, descents)
            if not len(self.squares):
                if done == 3:
                    break
                candidates = self.starts.draw(4 * draws)
                continue
            idle = 0 if self.squares[0] < record * (1 - 1e-3) else idle + 1
            if done == 1 and self.problem.compiled.waves:
                self._follow_spectrum(descents)
            residuals = self._residuals()
            if self.squares[0] < EXACT or idle >= self._patience(residuals):
                break
            self.starts.look_at(self._series(), residuals**2)
            candidates = np.vstack([self.starts.draw(draws, self._kept(draws)), *self._fringes()])

    def _residuals(self) -> Array:
        return self.projection.fit(self.ends[:1]).residuals[0]

    def _try_mirrors(self) -> None:
        """Descend from the best end with an exponent or a rate negated, where that changes the curve only a little.

        A formula that is nearly symmetric, as a five-parameter logistic is in its slope, has a minimum for each sign.
        """
        if self.squares[0] < EXACT:
            return
        mirrors = self.projection.within_bounds(self.ends[0] * mirror_signs(self.problem.compiled))
        if len(mirrors):
            whole = self.projection.rest @ self.projection.rest
            mirrors = mirrors[is_near_mirror(self.projection.score(mirrors), self.squares[0], whole)]
        if len(mirrors):
            slack = 1 + 2 * RIVAL / max(len(self.rows.y) - len(self.problem.compiled.free), 1)
            self._record(*self.projection.descend(mirrors, self.sizes, STEPS, self.squares[0], slack))

    def _try_other_orders(self) -> None:
        """Descend from the best end with the places of its jumps dealt out anew among their parameters.

        Two pulses of nearly one height have the same four edges as a long pulse with a dip in it.
        """
        compiled = self.problem.compiled
        places = coordinates_read_as(compiled, Kind.LOCATION)
        if not compiled.can_jump or not 1 < len(places) <= MOST_PERMUTED or self.squares[0] < EXACT:
            return
        points = np.tile(self.ends[0], (math.factorial(len(places)), 1))
        points[:, places] = list(permutations(self.ends[0, places]))
        points = self.projection.within_bounds(points)
        ratios = self.projection.score(points) / self.squares[0]
        close = [j for j in np.argsort(ratios, kind="stable") if abs(ratios[j] - 1) > SAME and ratios[j] < 2]
        if close:
            self._record(*self.projection.descend(points[close[:8]], self.sizes, STEPS, self.squares[0]))

    def _slow_down(self) -> None:
        """Prefer the slowest alias of a chirp, or of a wave on a grid, to the ends that fit no better."""
        if not self.problem.compiled.waves:
            return
        candidates = AngleStarts(self.problem, self.sample, self.starts, self.sizes).slower(self.ends[0])
        if candidates is not None:
            ends, squares = self.projection.descend(self.projection.best(candidates, 3), self.sizes, STEPS, np.inf)
            limit = self.squares[0] * (1 + SAME) + 1e4 * EXACT
            if squares.min() <= limit:
                self.ends, self.squares = self.ends[self.squares > limit], self.squares[self.squares > limit]
                self._record(ends, squares)

    def _budget(self) -> tuple[int, int, int]:
        """Return candidates to draw and to descend from in a round, and the most rounds. Long formulas get fewer."""
        draws, descents = round_size(self.count)
        compiled = self.problem.compiled
        work: float = len(compiled.steps) * len(self.rows.y) * (draws + 3 * STEPS * descents)
        work += CALL_WORK * compiled.hidden_cost * (draws + (1 + self.count) * STEPS * descents)
        share = min(MOST_WORK / work / 3, 1)
        rounds = int(np.clip(MOST_WORK / work, 3, MOST_ROUNDS))
        return max(int(draws * share), 32), max(int(descents * share), 3), rounds

    def _descend(self, candidates: Array, count: int) -> None:
        """Descend from the best candidates, and for variety from the best of each of several lots."""
        candidates = candidates[np.isfinite(candidates).all(axis=1)]
        if not len(candidates):
            return
        scores = self.projection.score(candidates)
        order = np.argsort(scores, kind="stable")
        best, others = order[: count // 3], order[count // 3 :]
        lots = 2 * count // 3
        _, winners = np.unique(others * lots // len(scores), return_index=True)
        chosen = np.concatenate([best, others[winners]])
        points = np.vstack([self.ends[:1], candidates[chosen[scores[chosen] < np.inf]]])
        if not len(points):
            return
        ends, squares = self.projection.descend(points, self.sizes, STEPS, self.squares.min(initial=np.inf))
        self.ends, self.squares = self.ends[1:], self.squares[1:]
        self._record(ends, squares)

    def _record(self, ends: Array, squares: Array) -> None:
        ends, squares = np.vstack([ends, self.ends]), np.concatenate([squares, self.squares])
        order = np.argsort(squares, kind="stable")[: np.isfinite(squares).sum()]
        self.ends, self.squares = ends[order], squares[order]

    def _follow_spectrum(self, descents: int) -> None:
        """Try the waves that stand out over several axes, until the residuals are small and show no pattern."""
        if self._explains_all() and len(self.sample.predictors) == 1:
            return
        angles = AngleStarts(self.problem, in_order(self.whole), self.starts, self.sizes)
        for candidates in angles.candidates(self.ends[0]):
            self._descend(candidates, descents // 2)
            if self._explains_all():
                return

    def _explains_all(self) -> bool:
        residuals = self._residuals()
        return self.squares[0] < 0.05 * np.var(self.projection.rest) * len(residuals) and not is_patterned(residuals)

    def _patience(self, residuals: Array) -> int:
        """Return how many rounds in a row may bring nothing before the search ends."""
        agreeing = np.count_nonzero(self.squares <= self.squares[0] * (1 + SAME))
        intricate = len(self.problem.compiled.components) > 1 or bool(self.problem.compiled.waves) or self.count > 3
        # A wave that is sampled sparsely leaves no pattern in the residuals even when it is missed.
        sparse = bool(self.problem.compiled.waves) and len(residuals) < 10 * len(self.problem.compiled.free)
        unexplained = is_patterned(residuals) or sparse
        intricate |= bool(self.problem.compiled.hidden_cost) and self.count > 1
        return int(agreeing < 4) + int(intricate) + int(unexplained) * (2 + min(self.count // 2, 3))

    def _fringes(self) -> Iterator[Array]:
        """Yield the best end turned by half turns: far from x = 0, a wave with no free phase has a minimum at each."""
        split, best = self.problem.split, self.ends[0]
        for wave in read_waves(self.problem, self.problem.padded(best), self.sample):
            if wave.phase is None and wave.tuner is not None and wave.power and abs(wave.angle) > np.pi:
                turns = np.outer([-1, 1], np.unique(np.geomspace(1, 64, 16).round())).ravel()
                moved = np.tile(best, (len(turns), 1))
                moved[:, wave.tuner - split] *= (1 + turns * np.pi / abs(wave.angle)) ** (1 / wave.power)
                yield moved

    def _series(self) -> list[Sample]:
        """Return where to look for frequencies: in the table, and in what the best end leaves unexplained."""
        if not self.problem.compiled.waves:
            return []
        whole = Projection(self.problem, self.sample)
        residuals = whole.fit(self.ends[:1]).residuals[0] / whole.weights
        return [self.whole, replace(self.sample, y=np.nan_to_num(residuals))]

    def _kept(self, draws: int) -> Array:
        """Return for each candidate the values that it keeps of a good answer, and NaN for those to draw."""
        random, components = self.random, self.problem.compiled.components
        good = self._distinct()[0]
        kept = good[(random.random(draws) ** 4 * len(good)).astype(np.intp)]
        again = random.random(kept.shape) < 0.4
        again[np.arange(draws), random.integers(self.count, size=draws)] = True
        if len(components) > 1:
            members = np.array([[j in component for j in range(self.count)] for component in components])
            # In runs, so that each component has lots of its own.
            first = draws // 2
            again[first:] = members[np.arange(draws - first) * len(members) // (draws - first)]
        # Lots are consecutive, so fresh draws compete only with each other.
        again[: draws // 3] = True
        return np.where(again, np.nan, kept)

    def _distinct(self) -> tuple[Array, Array]:
        """Return the best of the ends that draw each curve, to within a small part of the noise.

        Two minima can draw much the same curve, so an end that has come to rest is kept in any case.
        """
        apart = np.flatnonzero(np.diff(self.squares, prepend=-1) > SAME * self.squares + EXACT)[:16]
        if len(apart) > 1:
            residuals = self.projection.fit(self.ends[apart]).residuals
            gaps = np.linalg.norm(residuals[:, None] - residuals, axis=2) ** 2
            alike = np.tril(gaps < 0.3 * self.squares[0] / residuals.shape[1], -1).any(axis=1)
            if alike.any() and not self.problem.compiled.switches:
                alike[alike] = ~self.projection.at_rest(self.ends[apart[alike]])
            apart = apart[~alike]
        return self.ends[apart[:8]], self.squares[apart[:8]]
