"""The terms of a typed formula, for the search among sums of many terms."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from leastwise.fitting.sample import Array, Sample
from leastwise.fitting.solvers.local.compiled import stacked
from leastwise.fitting.solvers.local.problem import Problem
from leastwise.fitting.solvers.search.peaks import (
    STEPS,
    End,
    PeakSearch,
    Shapes,
    best_ends,
    located_terms,
    widths_in_rows,
)
from leastwise.fitting.solvers.search.projection import Projection
from leastwise.fitting.solvers.search.starts import Starts

SHAPES = 600
"""So many shapes are drawn in each round, for each kind of term."""


def search_terms(problem: Problem, rows: Sample, starts: Starts, sizes: Array, candidates: Array) -> Array:
    """Return the best few ends. `candidates` are random draws, for the parameters that no term owns.

    The terms are placed one at a time with heights of either sign in turn, and at last the heights are set free.
    """
    free, *signed = (TypedPeaks(problem, rows, starts, sizes, sign) for sign in (0, 1, -1))
    candidates = candidates[np.isfinite(candidates).all(axis=1)]
    scores = free.projection.score(candidates) if len(candidates) else np.zeros(0)
    if not np.isfinite(scores).any():
        return candidates[:0]
    bases = candidates[np.argsort(scores, kind="stable")[: min(np.isfinite(scores).sum(), 3)]]
    fresh = {search: list[Array]() for search in signed}
    for base, share in zip(bases, (1, 2, 0.6), strict=False):
        shapes, widest = free.shapes_at(base), share * len(rows.y) / len(free.terms)
        for search, points in fresh.items():
            points.append(search.placed(base, list(free.movable), shapes, widest))
    firsts = {search: search.projection.descend(np.array(fresh[search]), sizes, 12, np.inf) for search in signed}
    found: list[End] = []
    # Dips in a high baseline can mimic peaks, so the sign that starts worse has its turn too.
    for search, (ends, squares) in sorted(firsts.items(), key=lambda entry: entry[1][1].min()):
        found = best_ends([*found, *search.onward(ends[squares.argmin()], found[0].squares if found else np.inf)])
    return np.array([end.point for end in (*free.onward(found[0].point, np.inf), *found)])


class TypedPeaks(PeakSearch):
    """The search among a typed formula's terms, in which every height that has no bound gets the `sign`."""

    def __init__(self, problem: Problem, rows: Sample, starts: Starts, sizes: Array, sign: int) -> None:
        self.compiled, self.terms, self.split = problem.compiled, problem.compiled.terms, problem.split
        self.starts, self.sizes, self.sign, self.random = starts, sizes, sign, starts.random
        self.located, self.movable = located_terms(self.compiled), range(len(self.terms))
        low, high = problem.low.copy(), problem.high.copy()
        heights = [term.heights[0] for term in self.terms if sign and len(term.heights) == 1]
        (low if sign > 0 else high)[[j for j in heights if np.isinf(low[j]) and np.isinf(high[j])]] = 0
        self.projection = Projection(replace(problem, low=low, high=high), rows)

    def onward(self, point: Array, rival: float) -> list[End]:
        return self.rounds(self.descended([point], np.inf)[0], rival)

    def residuals(self, point: Array) -> Array:
        return np.asarray(self.projection.fit(point[None]).residuals[0])

    def descended(self, points: Iterable[Array], record: float) -> list[End]:
        ends, squares = self.projection.descend(np.array(list(points)), self.sizes, STEPS, record, slack=1.0)
        return list(map(End, squares.tolist(), ends))

    def linearised(self, point: Array) -> tuple[Array, Array]:
        weights = self.projection.weights
        values = self.projection.known | dict(zip(self.compiled.nonlinear, point, strict=True))
        offset = self.compiled.separated.columns.run(values)[-1] if self.compiled.separated.has_offset else 0.0
        slopes = self.compiled.linearisation.run(values | dict.fromkeys(self.compiled.linear, 1.0), limits=True)[:-1]
        weighted = np.nan_to_num(stacked(slopes, len(weights)) * weights, posinf=0, neginf=0)
        return weighted, np.nan_to_num(self.projection.target - offset * weights)

    def draw(self, point: Array, residuals: Array) -> dict[int, Shapes]:
        self.starts.look_at([], residuals**2)
        return self.shapes_at(point)

    def shapes_at(self, point: Array) -> dict[int, Shapes]:
        """Return random shapes for each kind of term, with the shared parameters of `point`."""
        kinds = {term.shape: [other for other in self.terms if other.shape == term.shape] for term in self.terms}
        kept, weights = np.tile(point, (SHAPES // min(map(len, kinds.values())), 1)), self.projection.weights
        kept[:, [position for term in self.terms for position in term.own]] = np.nan
        drawn = self.starts.draw(len(kept), kept)
        values = self.projection.known | dict(zip(self.compiled.nonlinear, drawn.T[:, :, None], strict=True))
        columns = self.compiled.separated.columns.run(values)
        found = {}
        for kind, terms in kinds.items():
            curves = stacked([columns[term.heights[0]] for term in terms], len(drawn), len(weights)) * weights
            # A term may be typed with a minus sign, and a negative width may turn a curve over.
            sums = curves.sum(axis=2)
            usual = np.sign(np.nansum(np.sign(sums), axis=1, keepdims=True) + 0.5)
            lengths = np.linalg.norm(curves, axis=2)
            usable = (sums * usual > 0) & (lengths > 1e-100) & (lengths < 1e100)
            # A peak that mixes two shapes grows lobes of the other sign at a wild share, and then covers several peaks.
            plain = usable & (np.abs(curves).sum(axis=2) < 1.001 * np.abs(sums))
            usable = plain if plain.sum() > usable.sum() / 4 else usable
            curves = curves[usable] / (lengths * usual)[usable][:, None]
            found[kind] = Shapes(
                np.array([drawn[:, term.own] for term in terms])[usable], curves, widths_in_rows(curves)
            )
        return found
