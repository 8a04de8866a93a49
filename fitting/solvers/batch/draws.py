"""The candidates for many series, which are drawn as for one curve, but once for all."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from leastwise.fitting.formula.tape import compile_steps
from leastwise.fitting.sample import SEED, Array, Mask, Sample
from leastwise.fitting.solvers.batch.grid import Grid
from leastwise.fitting.solvers.batch.projection import SeriesProjection
from leastwise.fitting.solvers.batch.stack import Stack
from leastwise.fitting.solvers.batch.symmetry import tidied_ends
from leastwise.fitting.solvers.local.problem import Problem
from leastwise.fitting.solvers.search.peaks import located_terms
from leastwise.fitting.solvers.search.search import MANY_PEAKS, mirror_signs, round_size
from leastwise.fitting.solvers.search.starts import Starts, typical_sizes

MOST_NONLINEAR = 6
STEEPER = 12
TEMPLATES = 4
"""The candidates are drawn for so many of the series, since some take their size from y."""


def can_search(problem: Problem) -> bool:
    """Return whether the formula needs none of the methods for jumps, kinks, several waves and many peaks."""
    compiled = problem.compiled
    is_simple = len(compiled.waves) < 2 and not compiled.switches
    return is_simple and len(compiled.nonlinear) <= MOST_NONLINEAR and sum(located_terms(compiled)) < MANY_PEAKS


def is_slow(problem: Problem, ends: Array, x: Array, gaps: Array | float) -> Mask:
    """Return for each end whether its wave, if it has one, is below the limit at which it has aliases."""
    compiled, slow = problem.compiled, np.ones(len(ends), bool)
    for wave in compiled.waves:
        values = problem.values(problem.padded(ends).T[:, :, None]) | dict.fromkeys(compiled.formula.variables, x)
        angles = compile_steps(compiled.outline, wave).run(values)[0]
        slow &= np.abs(np.diff(angles)).sum(axis=1) < 0.95 * math.pi * gaps
    return slow


@dataclass(frozen=True, eq=False)
class Draws:
    """The candidates for some series that have much the same x."""

    problem: Problem
    template: Sample
    """One of the series, at the nodes."""
    rounds: list[Array]
    """The candidates of each round. The first has only those that were best for some series of the pilot."""
    sizes: Array
    own: Array | None
    """The user's start, if it has every nonlinear parameter."""
    mirrored: bool
    """Whether the formula is nearly symmetric for these series, so that even a clear curve has a rival."""

    @classmethod
    def of(cls, problem: Problem, nodes: Array, pilot: Stack) -> Self | None:
        """Draw for the series of which the `pilot` has some. Return None if the formula is undefined for all draws."""
        compiled, random, (name,) = problem.compiled, np.random.default_rng(SEED), pilot.predictors
        count, templates = round_size(len(compiled.nonlinear))[0], TEMPLATES * (3 if compiled.waves else 1)
        start = problem.point(dict.fromkeys(compiled.free, math.nan) | dict(problem.options.start))
        start, drawn, size = start[problem.split :], [], 3 * count // templates
        for series in np.linspace(0, len(pilot) - 1, templates).astype(int):
            template = Sample(predictors={name: nodes}, y=np.interp(nodes, pilot.x[series], pilot.y[series]))
            starts = Starts(problem, template, random)
            starts.look_at([template], np.zeros(len(nodes)))
            drawn.append(starts.draw(size, np.where(random.random((size, 1)) < 0.25, start, np.nan)))
        candidates = random.permutation(np.vstack(drawn))
        sizes = typical_sizes(candidates)
        candidates = candidates[is_slow(problem, candidates, nodes, pilot.sizes.max() - 1)]
        if not len(candidates) or not len((grid := Grid(problem, nodes, candidates[:count])).candidates):
            return None
        winners, projection = grid.winners(pilot, 1)[:, 0], SeriesProjection(problem, pilot)
        ends = grid.candidates[winners]
        points, squares = projection.completed(np.arange(len(pilot)), ends)
        rivalled = projection.mirrors(ends, squares)[0]
        favourites = tidied_ends(problem, points[np.unique(winners, return_index=True)[1]], template)
        rounds = [favourites, grid.candidates, candidates[count:]]
        own = start if np.isfinite(start).all() else None
        return cls(problem, template, rounds, sizes, own, len(rivalled) > 0.02 * len(pilot))

    def steep_grid(self) -> Grid | None:
        """Return the candidates with their exponents and rates made so large that a rise becomes a step."""
        if not (rates := (mirror_signs(self.problem.compiled) < 0).any(axis=0)).any():
            return None
        steep = np.clip(
            np.vstack(self.rounds[1:]) * np.where(rates, STEEPER, 1),
            self.problem.low[self.problem.split :],
            self.problem.high[self.problem.split :],
        )
        grid = Grid(self.problem, self.template.x, steep)
        return grid if len(grid.candidates) else None

    def grid(self, number: int) -> Grid:
        return Grid(self.problem, self.template.x, self.rounds[number])
