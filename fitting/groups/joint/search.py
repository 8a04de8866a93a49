"""The lowest joint minimum, with no start values.

The search for one curve does the exploring. Fits of some series alone, and of their rows pooled, suggest values for
what is shared. With those held, each series is an ordinary fit of its own parameters, which is possible even where it
has too few points for all. Joint descents and such searches then take turns until neither finds anything better.

The caller silences floating-point warnings.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from leastwise.fitting.groups.arrays import Settled, array_jobs
from leastwise.fitting.groups.fits import Progress
from leastwise.fitting.groups.joint.descent import Reached
from leastwise.fitting.groups.joint.minimum import at_scale, drawn, nearest, settled
from leastwise.fitting.groups.joint.objective import Objective, ordinary
from leastwise.fitting.groups.rows import GroupedRows, read_groups
from leastwise.fitting.groups.separate import fit_separately
from leastwise.fitting.groups.workers import run_jobs
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.norms import LeastSquares
from leastwise.fitting.losses.robust import Huber
from leastwise.fitting.sample import SERIES, Array, Mask
from leastwise.fitting.solvers.search.symmetry import swaps, tidied
from leastwise.fitting.specification import Specification

PANEL = 12
"""Among more series than this, starts are tried on so many."""
SUGGESTIONS = 5
"""So many series each suggest their own values for what is shared."""
DRAWS = 4
MOSTLY = 0.75
"""The share of the series that must have a quick fit of their own for those fits to settle the matter."""
FINALISTS = 3
MOST_ROUNDS = 6
SCANNED = 24
ROUGH = 1e-7
SAME = 1e-5
"""Minima whose errors differ in size by less than this share are one."""


@dataclass(frozen=True, eq=False)
class Search:
    """The ways to the lowest minimum of one objective: from nothing, or from a fit that shares more or less."""

    objective: Objective
    specification: Specification
    executor: Executor | None = None
    pulse: Callable[..., object] = field(default=lambda *_: None)
    """It is called now and then, so that an exception from it can end the work."""
    keeps_roles: bool = False
    """Whether a search of a series' own parameters must leave each its sign and its component."""
    in_squares: bool = False
    """Whether such a search is in least squares whatever the loss, and so is made for all series at once."""

    def lowest(self, given: Iterable[Array] = ()) -> Reached:
        """Return the lowest minimum. The `given` values are tried too."""
        objective, model = self.objective, self.objective.model
        if model.is_linear.all() and objective.loss.growth:
            return nearest(objective, settled(objective, np.zeros((objective.count, len(model.names)))))
        if not model.is_shared.any():
            starts = [self._filled(self._fitted_alone()), *given]
            return self._ranked(nearest(objective, start) for start in starts)[0]
        if objective.count <= PANEL:
            starts = [each.values for each in self._finalists()]
        elif evident := self._evident() if objective.loss.homogeneous else self._evident_to_most():
            return self._ranked([evident, *(nearest(objective, start) for start in given)])[0]
        else:
            sizes = np.diff(objective.edges)
            fuller = np.flatnonzero(sizes >= np.sort(sizes)[-max(PANEL, objective.count // 2)])
            panel = objective.of_series(fuller[np.linspace(0, len(fuller) - 1, PANEL).astype(np.intp)])
            starts = [self._for_all(each.values) for each in self._on(panel)._finalists()]
        ends = self._ranked(nearest(objective, start) for start in [*starts, *given])
        return self._ranked(map(self._improved, ends[:FINALISTS]))[0]

    def from_separate(self, values: Array, given: Iterable[Array] = ()) -> Reached:
        """Return the lowest minimum that can be reached from curves that differ in what is now shared.

        No two parameters may trade their meanings, so the curves keep their signs and the order of their components.
        """
        search, objective, is_shared = replace(self, keeps_roles=True), self.objective, self.objective.model.is_shared
        if objective.model.is_linear.all() and objective.loss.growth:
            return self.lowest()
        is_few = objective.count <= PANEL
        points = np.quantile(values, np.linspace(0, 1, 2 * SUGGESTIONS - 1) if is_few else [0.5, 0.25, 0.75], axis=0)
        starts = [self._own_descent(np.where(is_shared, point, values)) for point in points]
        ends = self._ranked(nearest(objective, start, tolerance=ROUGH) for start in [*given, *starts])
        return self._ranked(search._improved(nearest(objective, each.values)) for each in self._rivals(ends))[0]

    def from_shared(self, values: Array) -> Reached:
        """Return the minimum for curves that share more than they now need to. What they still share keeps its role."""
        if not self.objective.model.is_shared.any():
            return self.lowest([values])
        return replace(self, keeps_roles=True)._improved(nearest(self.objective, values))

    def _on(self, objective: Objective) -> Self:
        return replace(self, objective=objective)

    def _evident(self) -> Reached | None:
        """Return the minimum next to the separate fits, if it is worse than they are by no more than chance.

        No joint fit can be better than those, so no other start could gain much. Only the series that have lost more
        than the rest, or were not fitted alone and fit badly, are searched again.
        """
        objective, model = self.objective, self.objective.model
        alone, shared = self._fitted_in_arrays(), int(model.is_shared.sum())
        if (known := np.isfinite(alone).all(axis=1)).mean() < MOSTLY:
            return None
        alone = self._filled(alone)
        reached = nearest(objective, self._tied(alone))
        spare = np.diff(objective.edges) - len(model.names)
        least, misfits = np.where(known, objective.misfits(alone), 0), objective.misfits(reached.values)
        losses, dofs = (misfits - least) * spare[known].sum() / least.sum(), shared + np.where(known, 0, spare)
        if not losses.sum() <= _unlikely(dofs.sum(), objective.count * shared / spare[known].sum()):
            return None
        suspects = np.flatnonzero(~(losses <= _unlikely(dofs) + 2 * math.log(objective.count / PANEL)))
        if not len(suspects):
            return reached
        values = reached.values.copy()
        values[suspects] = self._on(objective.of_series(suspects))._searched(values[suspects])
        is_better = objective.size(values) < self._size(reached) * (1 - SAME / len(values))
        return nearest(objective, values) if is_better else reached

    def _evident_to_most(self) -> Reached | None:
        """Return the minimum of a robust loss next to the separate fits, if its scale is about their typical one.

        Those fits are in least squares. Wrong points spoil some of them, but not their median.
        """
        objective, model = self.objective, self.objective.model
        alone = replace(self, in_squares=True)._fitted_in_arrays()
        if (known := np.isfinite(alone).all(axis=1)).mean() <= 0.5:
            return None
        alone, spare = self._filled(alone), np.diff(objective.edges) - len(model.names)
        # The divisor is the median of χ², as Wilson and Hilferty approximate it.
        variances = objective.in_squares.misfits(alone) / (spare * (1 - 2 / (9 * spare)) ** 3)
        reached = nearest(objective, self._own_descent(self._tied(alone)), tolerance=ROUGH)
        if not reached.objective.scale**2 <= 1.5 * np.median(variances[known]):
            return None
        return nearest(objective, self._improved(reached).values)

    def _finalists(self) -> list[Reached]:
        """Return the best few of the minima that all starts lead to."""
        objective = self.objective
        if objective.has_corners:
            smooth = Huber() if objective.loss.growth < 2 else LeastSquares()
            return self._on(replace(objective, loss=smooth))._finalists()
        found = self._fitted_alone(pooled=True)
        alone = self._filled(found)[:-1]
        first = nearest(objective, self._own_descent(self._tied(alone)), tolerance=ROUGH)
        starts = [*self._suggested(found, alone), *([] if self.specification.model.names_by_place else self._drawn())]
        if not objective.loss.growth:
            # A loss with a ceiling has no slope far from the points, so one without it leads the way.
            starts += [nearest(replace(objective, loss=Huber()), start, tolerance=ROUGH).values for start in starts]
        ends = self._ranked([first, *(nearest(objective, start, tolerance=ROUGH) for start in starts)])
        return self._rivals(self._ranked(map(self._unmirrored, ends)))

    def _rivals(self, ends: list[Reached]) -> list[Reached]:
        """Return those of some ranked minima that might yet become the lowest."""
        return [each for each in ends[:FINALISTS] if not self._size(each) > 1.5 * self._size(ends[0])]

    def _unmirrored(self, reached: Reached) -> Reached:
        """Return the minimum without a sign that every series could shed, as a fit of one series would.

        A Hill slope below 0 swaps the two plateaus, and so may share the other one under this one's name. Where the
        model says what its parameters mean, that is no answer, and the nearest minimum that keeps the meanings is.
        """
        objective, model, values = self.objective, self.objective.model, reached.values
        negative = (values < 0).all(axis=0) & ~model.is_linear
        if not negative.any():
            return reached
        rows = model.typical.thinned(200)
        tidy = np.array([tidied(model.problem, point, rows.predictors, rows) for point in values])
        if (tidy[:, negative] < 0).all():
            return reached
        if self.specification.model.meanings or np.allclose(tidy, self._tied(tidy), rtol=1e-6, atol=0):
            return nearest(objective, self._own_descent(self._tied(tidy)), tolerance=ROUGH)
        return reached

    def _suggested(self, found: Array, alone: Array) -> Iterator[Array]:
        """Yield starts from the fits of single series and the pooled one, with their components in either order."""
        model, options = self.objective.model, self.objective.model.problem.options
        fitted = found[np.isfinite(found).all(axis=1)]
        points = [*self._suggestions(fitted), fitted[-1]] if len(fitted) else []
        may_swap = len(model.problem.compiled.components) > 1 and not self.specification.model.names_by_place
        for firsts, seconds in swaps(model.problem) if may_swap else ():
            swapped = fitted.copy()
            swapped[:, firsts + seconds] = fitted[:, seconds + firsts]
            points += self._suggestions(swapped)[:3] if len(fitted) and len(points) < 4 * SUGGESTIONS else []
        if given := {**options.follow, **options.start}:
            points.append(model.values(model.params(alone[:1]) | given)[0])
        quickly = replace(self, in_squares=True)
        for point in {tuple(each[model.is_shared]): each for each in points}.values():
            yield quickly._all_searched(self._own_descent(np.where(model.is_shared, point, alone)))
        if np.isfinite(found[-1]).all():
            yield settled(self.objective, np.broadcast_to(found[-1], alone.shape))

    def _drawn(self) -> list[Array]:
        return drawn(self.objective, np.zeros((self.objective.count, len(self.objective.model.names))))[:DRAWS]

    def _suggestions(self, values: Array) -> list[Array]:
        """Return the median of the rows, and a few of them that span the range of a shared coordinate."""
        ordered = values[np.argsort(values[:, self.objective.model.is_shared][:, -1])]
        chosen = np.unique(np.linspace(0, len(values) - 1, SUGGESTIONS).round().astype(np.intp))
        return [np.median(values, axis=0), *ordered[chosen]]

    def _improved(self, reached: Reached) -> Reached:
        """Return the minimum once no search of a series' own parameters, nor scan of a shared place, lowers it."""
        for _ in range(MOST_ROUNDS):
            start, size = self._searched(self._scanned(reached).values), self._size(reached)
            if start is not reached.values:
                reached = self._ranked([nearest(self.objective, start), reached])[0]
            if not self._size(reached) < size * (1 - SAME / len(start)):
                break
        return reached

    def _searched(self, values: Array) -> Array:
        """Return for each series the better of its values and those that a search finds with the shared ones held.

        Any loss but least squares searches one series at a time, so among many only those that fit badly get that.
        """
        objective = self.objective
        if objective.loss.quadratic or objective.count <= 2 * PANEL:
            return self._all_searched(values)
        values = replace(self, in_squares=True)._all_searched(values).copy()
        scaled, limits = objective.rescaled(values), _unlikely(np.diff(objective.edges))
        # One wrong point is what such a loss is for, and no sign of a wrong curve.
        penalties = np.minimum(scaled.penalties(scaled.tangent(values).errors), limits[objective.series] / 2)
        if len(suspects := np.flatnonzero(~(scaled.summed(penalties) <= limits))):
            values[suspects] = self._on(objective.of_series(suspects))._all_searched(values[suspects])
        return values

    def _all_searched(self, values: Array) -> Array:
        objective, model = self.objective.rescaled(values), self.objective.model
        if (model.is_shared | (model.is_linear & bool(objective.loss.growth))).all():
            return values
        if self.keeps_roles and len(model.problem.compiled.components) > 1:
            return values
        params = model.params(values[:1])
        if not all(np.isfinite(params[name][0]) for name in model.shared):
            return values
        found = self._fitted_alone(fixed={name: float(params[name][0]) for name in model.shared})
        found = np.where(np.isfinite(found).all(axis=1, keepdims=True) & ~model.is_shared, found, values)
        if objective.noise.family or objective.noise.logarithmic or objective.loss != self._own_loss or model.bin_width:
            found = nearest(objective, found, model.is_shared, ROUGH).values
        # Of two ways to write one curve, the search has chosen the tidier.
        better = objective.misfits(found) <= objective.misfits(values) * (1 + 1e-7)
        if self.keeps_roles:
            better &= (found * values >= 0)[:, ~model.is_linear].all(axis=1)
        return np.where(better[:, None], found, values)

    def _scanned(self, reached: Reached) -> Reached:
        """Return the best minimum with each shared jump or corner moved to other gaps between the rows."""
        objective, model = reached.objective, self.objective.model
        for name in model.shared if model.problem.compiled.switches else ():
            curve, column = model.curve(reached.values[0], objective.sample), np.array(model.names) == name
            crossings = curve.crossings(name, ordinary(objective.sample))
            moves, best = (crossings[1:] + crossings[:-1]) / 2 - curve.params[name], reached
            while len(moves):
                tried = np.unique(np.linspace(0, len(moves) - 1, SCANNED).astype(np.intp))
                starts = (settled(objective, reached.values + move * column) for move in moves[tried])
                ends = [nearest(objective, start, column, 1e-4) for start in starts]
                at = int(np.argmin([self._size(end) for end in ends]))
                best = self._ranked([best, nearest(objective, ends[at].values)])[0]
                nearby = slice(tried[max(at - 1, 0)], tried[min(at + 1, len(tried) - 1)] + 1)
                moves = moves[nearby] if len(moves) > SCANNED else moves[:0]
            reached = best
        return reached

    def _fitted_alone(self, fixed: Mapping[str, float] | None = None, pooled: bool = False) -> Array:
        """Return the values of each series' own fit, and last those of their `pooled` rows; NaN where there is none."""
        specification, rows = self._as_separate(fixed or {}, pooled)
        executor = self.executor if len(rows) > 2 * PANEL else None
        table = fit_separately(specification, rows, executor=executor, progress=self.pulse).table()
        return self.objective.model.values({name: table[name].to_numpy() for name in self.objective.model.names})

    def _fitted_in_arrays(self) -> Array:
        """Return the values of those series' own fits that take next to no time, and NaN for the others."""
        model, (specification, rows) = self.objective.model, self._as_separate({}, pooled=False)
        names = model.problem.compiled.formula.parameters
        params = np.full((len(rows), len(names)), np.nan)

        def receive(_: int, found: Settled) -> None:
            params[found.series] = found.params
            self.pulse()

        run_jobs(list(array_jobs(specification, rows)), self.executor, receive)
        return model.values(dict(zip(names, params.T, strict=True)))

    def _as_separate(self, fixed: Mapping[str, float], pooled: bool) -> tuple[Specification, GroupedRows]:
        model, sample = self.objective.model, self.objective.direct.sample
        series: Any = sample.predictors[SERIES]
        if pooled:
            some = sample.some_positions(2000)
            sample = sample.take(np.append(np.arange(len(series)), some))
            series = np.append(series, np.full(len(some), series[-1] + 1))
        options = replace(model.problem.options, fixed={**model.problem.options.fixed, **fixed}, follow={})
        specification = Specification(model=self.specification.model, loss=self._own_loss, options=options)
        x = ordinary(sample, model.origin).predictors
        return specification, read_groups(specification, series, x=x, y=sample.y, sigma=sample.sigma)

    @property
    def _own_loss(self) -> Loss:
        """The loss of the searches of single series."""
        return LeastSquares() if self.objective.loss.quadratic or self.in_squares else self.specification.loss

    def _filled(self, values: Array) -> Array:
        """Return the values with typical ones for each series that has none."""
        known = np.asarray(np.isfinite(values).all(axis=1))
        typical = np.median(values[known], axis=0) if known.any() else self._drawn()[0][0]
        return np.where(known[:, None], values, typical)

    def _tied(self, values: Array) -> Array:
        return np.where(self.objective.model.is_shared, np.median(values, axis=0), values)

    def _for_all(self, values: Array) -> Array:
        """Return a start for every series from the minimum of a few."""
        return self._own_descent(np.tile(np.median(values, axis=0), (self.objective.count, 1)))

    def _own_descent(self, values: Array) -> Array:
        """Return the values after each series has gone some way towards the shared ones, which stay."""
        objective, held = self.objective.direct, self.objective.model.is_shared
        if held.all():
            return values
        others, objective = settled(objective, values, held), objective.rescaled(values)
        better: Mask = objective.misfits(others) < objective.misfits(values)
        values = np.where(better[:, None], others, values)
        return at_scale(objective.rescaled(values), values, held, 1e-2).values

    def _size(self, reached: Reached) -> float:
        return float(np.fmin(reached.objective.size(reached.values), np.inf))

    def _ranked(self, ends: Iterable[Reached]) -> list[Reached]:
        """Return the distinct minima, lowest first. Of equal ones the earliest is kept, whose start was tidiest."""
        kept: dict[float, Reached] = {}
        for each in ends:
            self.pulse()
            size = max(self._size(each), self.objective.direct.least_scale)
            if not any(math.isclose(size, other, rel_tol=SAME / len(each.values)) for other in kept):
                kept[size] = each
        return [kept[size] for size in sorted(kept)]


def pulse_for(progress: Progress | None, series: int) -> Callable[..., object]:
    """Return the `pulse` that tells of progress. No series is done until all are."""
    return lambda *_: progress and progress(0, series)


def _unlikely(dof: Any, vagueness: float = 0.0) -> Any:
    """Return a χ² that chance seldom reaches. `vagueness` is its `dof` over those of the variance that is its unit."""
    return dof + 6 * np.sqrt(2 * dof * (1 + vagueness))
