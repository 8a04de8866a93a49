"""One fit of a formula, with x counted from a given origin: solved exactly, followed from a start, or searched for."""

import math
from dataclasses import replace

import numpy as np

from leastwise.errors import InputError, count, join
from leastwise.fitting.curve import Solution, pole_notes
from leastwise.fitting.equation import number, same_curve
from leastwise.fitting.formula.parse import Formula
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import Array, Sample, x_of
from leastwise.fitting.severity import Caution
from leastwise.fitting.solvers.local.curve import FormulaCurve
from leastwise.fitting.solvers.local.descent import Minimum
from leastwise.fitting.solvers.local.diagnosis import diagnose
from leastwise.fitting.solvers.local.linear_formula import fit_linear
from leastwise.fitting.solvers.local.marquardt import downhill
from leastwise.fitting.solvers.local.walls import Boundaries
from leastwise.fitting.solvers.search.minima import Alias, Minima
from leastwise.fitting.solvers.search.origin import pose_centred
from leastwise.fitting.solvers.search.subsample import arrange

MAX_NONLINEAR = 50
HUGE = 1e8
"""Terms that are so many times the size of y lose half of its digits when they cancel."""


class Attempt:
    """A fit, which is made as the attempt is created. The caller silences floating-point warnings."""

    def __init__(
        self, formula: Formula, sample: Sample, loss: Loss, options: ParameterOptions, origin: float = 0
    ) -> None:
        axis = sample.x_name
        if origin:
            sample = replace(sample, predictors={**sample.predictors, axis: sample.x - origin})
        self.formula, self.loss, self.options, self.origin = formula, loss, options, origin
        self.low, self.high = float(sample.x.min()), float(sample.x.max())
        self.problem = pose_centred(formula, options, axis, self.low, self.high)
        if len(self.problem.compiled.nonlinear) > MAX_NONLINEAR:
            raise InputError(f"The limit is {MAX_NONLINEAR} nonlinear parameters; fix some, or use fewer.")
        self.rows = arrange(sample, self.problem.compiled, average=loss.quadratic)
        self.minima = Minima(self.problem, self.rows, loss)
        self.best: Minimum | None = None
        """The best minimum. There is none for an exact linear fit, or if the formula was undefined wherever tried."""
        self.solution = self._solve()

    def can_write(self, solution: Solution) -> bool:
        """Return whether floats can hold the parameters and the steps of the equation."""
        curve, places = solution.curve, self.rows.places
        if not isinstance(curve, FormulaCurve) or not self.problem.compiled.conversions:
            return True
        params, drawn = curve.params, self.problem.evaluate(curve.point, places)
        in_range = all(1e-290 < abs(value) < 1e290 for value in params.values() if value)
        return in_range and same_curve(drawn, self.formula.evaluate({**params, **places}))

    @property
    def blurred(self) -> bool:
        """Whether terms cancel so far that their rounding shows in the curve."""
        return self.best is not None and self.best.rounding > 1e-5 * self.minima.final_descent.height

    def is_deficient(self, solution: Solution | None) -> bool:
        """Return whether a parameter is undetermined, but not by a bound or as a jump. Lost digits can cause it."""
        if solution is None:
            return False
        values, bounds = solution.curve.params, self.options.bounds
        return any(values[name] not in bounds.get(name, ()) for name in solution.undetermined - solution.jumps)

    def _exact(self) -> Solution | None:
        """Return the linear solvers' answer, if the formula is linear and the answer lies within the bounds."""
        compiled, sample, bounds = self.problem.compiled, self.rows.all, self.options.bounds
        if not compiled.free or compiled.nonlinear or self.origin or (bounds and sample.x_sigma is not None):
            return None
        exact = fit_linear(self.problem, sample, self.loss, self.rows.places)
        inside = exact and all(low <= exact.curve.params[name] <= high for name, (low, high) in bounds.items())
        return exact if inside else None

    def _solve(self) -> Solution | None:
        if not self.options.bounds and (exact := self._exact()):
            return exact
        if near := self._nearest():
            self.best = near if near.loss < math.inf else None
            solution = self._solution(near) if self.best else None
            # Only the general curve keeps to its bounds when refitted, so it gives way only if it lost digits.
            inexact = near.rounding > 1e-9 * near.loss or self.is_deficient(solution)
            if self.options.bounds and inexact and (exact := self._exact()):
                self.best, solution = None, exact
            return solution
        if not (found := self.minima.searched(self.options.start)):
            return None
        self.best = found[0]
        best = self._solution(self.best, plainest=not self.options.start)
        lost = best.undetermined - best.jumps - set(self.options.bounds)
        aliases = [] if lost else self.minima.aliases(self.best)
        twins = [self._solution(alias.minimum) for alias in aliases]
        rivals = [
            rival
            for rival in map(self._solution, found[1:])
            if rival.converged and rival.undetermined <= best.undetermined and self.can_write(rival)
        ]
        notes = [self._alias_note(aliases)] if aliases else []
        if rivals:
            notes.append(Caution(f"{count(len(rivals), 'other curve')} of this model fit{_s(rivals)} about as well."))
        return replace(best, notes=(*best.notes, *notes), alternatives=(*twins, *rivals))

    def _nearest(self) -> Minimum | None:
        """Return the minimum that a descent alone leads to, or None if a search is needed."""
        problem = self.problem
        if not problem.compiled.nonlinear:
            return self.minima.final_descent.run(np.zeros(problem.split), settle=True)
        if not self.options.search:
            point = problem.point(dict.fromkeys(problem.compiled.free, 1.0) | dict(self.options.start))
            if self.loss.quadratic:
                point = downhill(problem, self.rows.medium, point)
            return self.minima.nearest(point, 200, settle=False, scan=problem.compiled.can_jump)
        try:
            point = problem.point({name: float(self.options.follow[name]) for name in problem.compiled.free})
        except (KeyError, TypeError, ValueError):
            return None
        if self.options.searched and (end := self._end_of_search(point)):
            return end
        near = self.minima.nearest(point, 30, settle=True, scan=bool(problem.compiled.switches))
        if near.loss == math.inf:
            return None
        # A peak that has left the window has no slope to bring it back.
        jumps, _ = Boundaries(problem, self.rows.medium.predictors, self.minima.sizes).places_of_jumps(near.point)
        usable = all(
            name in jumps or slopes.any() for name, slopes in zip(problem.compiled.free, near.jacobian.T, strict=True)
        )
        return near if usable and (near.converged or near.adrift.any()) else None

    def _end_of_search(self, point: Array) -> Minimum | None:
        """Return where a longer descent ends, at rest or not; None if its terms are so huge as to fit rounding."""
        end = self.minima.final_descent.run(point, steps=80, tolerance=1e-12, settle=True)
        largest = np.abs(end.point[: self.problem.split]).max(initial=0)
        return end if end.loss < math.inf and largest < HUGE * np.abs(self.rows.all.y).max() else None

    def _solution(self, minimum: Minimum, plainest: bool = False) -> Solution:
        sizes, places = self.minima.sizes, self.rows.places
        columns = self.rows.all.predictors
        jumps, beside = Boundaries(self.problem, columns, sizes).places_of_jumps(minimum.point)
        if jumps:
            # The equation's digits have to keep the rows beside a jump on their sides.
            order = np.argsort(np.append(x_of(places), self.rows.all.x[beside]))
            places = {name: np.append(column, columns[name][beside])[order] for name, column in places.items()}
        found = diagnose(self.problem, minimum, sizes, self.minima.final_descent.height, jumps)
        if plainest and found.arbitrary:
            minimum = self.minima.plainest(minimum, found.arbitrary)
        curve = FormulaCurve(self.problem, minimum.point, sizes, places, self.origin, jumps)
        poles, pinned = pole_notes(curve), self.problem.pinned(minimum.point, self.rows.all, self.loss)
        notes = *found.notes, *poles
        return Solution(
            curve, notes, (), found.undetermined, pinned, minimum.converged, jumps=jumps, doubtful=bool(poles)
        )

    def _alias_note(self, aliases: list[Alias]) -> str:
        name = self.problem.compiled.free[aliases[0].tuner]
        values = [f"{name} = {number(self.problem.params(a.minimum.point)[name], 4)}" for a in aliases]
        return Caution(
            f"{join(values)} fit{_s(aliases)} equally well: with x in steps of {self.minima.gap:.6g}, "
            "faster waves pass through the same points (aliasing), so the slowest is shown."
        )


def _s(subjects: list[Alias] | list[Solution]) -> str:
    return "s" if len(subjects) == 1 else ""
