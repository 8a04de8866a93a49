"""Which series can be fitted together in arrays, and how.

A plan is made from all the series, before they are divided into chunks, so no answer depends on the chunks.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from leastwise.fitting.curve import Solution
from leastwise.fitting.formula.parse import Formula
from leastwise.fitting.losses.noise import Noise
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import SEED, Array, Positions, Sample
from leastwise.fitting.solvers.batch.draws import Draws, can_search
from leastwise.fitting.solvers.batch.forms import Form, FormulaForm, LinearForm
from leastwise.fitting.solvers.batch.polish import Polished, polish
from leastwise.fitting.solvers.batch.search import search
from leastwise.fitting.solvers.batch.stack import Stack, places_of
from leastwise.fitting.solvers.batch.weights import with_error_bars
from leastwise.fitting.solvers.search.origin import is_hampered, pose_centred

FEWEST = 8
"""Fewer series than this are fitted one by one, which takes little longer."""
PILOT = 192
"""So many series stand for all while a plan is made."""
FEWEST_NODES, MOST_NODES = 48, 256


@dataclass(frozen=True, eq=False)
class Plan:
    """How to fit series that have much the same range of x."""

    form: Form
    noise: Noise
    draws: Draws | None = None
    """The candidates, unless the model is linear in its parameters."""

    @np.errstate(all="ignore")
    def fit(self, stack: Stack) -> Polished:
        if self.draws:
            return search(self.draws, self.noise, stack)
        points = np.zeros((len(stack), len(self.form.limits[0])))
        if (rows := with_error_bars(self.noise, stack)) is not stack:
            points = polish(self.form, Noise(), rows, points).points
        return polish(self.form, self.noise, stack, points)


@dataclass(frozen=True, eq=False)
class Planner:
    """Makes plans for series, of which the one at position k has the rows `edges[k]:edges[k + 1]` of the sample."""

    formula: Formula
    options: ParameterOptions
    noise: Noise
    solve: Callable[[Sample], Solution | None]
    """The model's own method in least squares, which gives None for rows that it refuses."""
    sample: Sample
    edges: Positions

    def plans(self, series: Positions) -> Iterator[tuple[Plan, Positions]]:
        """Yield plans, each with those of the series that it is for. Some series may be in none."""
        filled, (lows, highs) = np.diff(self.edges) > 0, np.zeros((2, len(self.edges) - 1))
        for ends, extreme in ((lows, np.minimum), (highs, np.maximum)):
            ends[filled] = extreme.reduceat(self.sample.x, self.edges[:-1][filled])
        waiting = [series]
        while waiting:
            if len(series := waiting.pop()) < FEWEST:
                continue
            nodes = _nodes(pilot := self._pilot(series))
            spanned = np.searchsorted(nodes, highs[series], "right") - np.searchsorted(nodes, lows[series])
            served = spanned >= len(nodes) / 4
            if np.count_nonzero(served) < FEWEST:
                waiting += np.array_split(series[np.argsort(lows[series] + highs[series], kind="stable")], 2)
                continue
            waiting.append(series[~served])
            with np.errstate(all="ignore"):
                plan = self._plan(nodes, pilot if served.all() else self._pilot(series[served]))
            if plan:
                yield plan, series[served]

    def stack(self, series: Positions) -> tuple[Stack, Positions]:
        """Return the rows of some series, and where they are in the sample."""
        sizes = self.edges[series + 1] - self.edges[series]
        places = places_of(self.sample.x, self.edges[series], sizes)
        return Stack.of(self.sample, places, sizes), places

    def _pilot(self, series: Positions) -> Stack:
        return self.stack(np.random.default_rng(SEED).permutation(series)[:PILOT])[0]

    def _plan(self, nodes: Array, pilot: Stack) -> Plan | None:
        low, high = float(nodes[0]), float(nodes[-1])
        problem = pose_centred(self.formula, self.options, pilot.x_name, low, high)
        if not problem.compiled.nonlinear:
            form = FormulaForm(problem) if self.options.bounds else self._linear(pilot)
            return Plan(form, self.noise) if form else None
        # Only the search of one curve can count x from elsewhere than 0.
        if is_hampered(problem, low, high) or len(pilot.predictors) > 1 or not can_search(problem):
            return None
        draws = Draws.of(problem, nodes, with_error_bars(self.noise, pilot))
        return Plan(FormulaForm(problem), self.noise, draws) if draws else None

    def _linear(self, pilot: Stack) -> Form | None:
        """Return the form of the curve that the model's own method fits to the rows of all the pilot's series."""
        rows = Sample(predictors={name: x.ravel() for name, x in pilot.predictors.items()}, y=pilot.y.ravel())
        # A row at which the formula is undefined must not keep the other series from their plan.
        values = dict.fromkeys(self.formula.parameters, 1.0) | {**self.options.fixed, **rows.predictors}
        rows = rows.take(np.isfinite(self.formula.evaluate(values))).thinned(1000)
        solution = self.solve(rows) if len(rows.y) else None
        if solution is None or solution.undetermined or not solution.curve.linear or solution.curve.origin:
            return None
        return LinearForm(solution.curve.at(np.zeros(len(solution.curve.coordinates))))


def _nodes(pilot: Stack) -> Array:
    """Return the values of x that the series have, or if there are many, some that have equal shares of the rows."""
    x = np.sort(pilot.x[pilot.present > 0])
    count, distinct = int(np.clip(np.median(pilot.sizes), FEWEST_NODES, MOST_NODES)), np.unique(x)
    return distinct if len(distinct) <= 2 * count else np.unique(x[np.linspace(0, len(x) - 1, count).astype(int)])
