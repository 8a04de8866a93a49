"""Fitting a formula or a named model: the way in, and the choice of route."""

import difflib
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from leastwise.errors import InputError, count, join
from leastwise.fitting.catalogue import CATALOGUE, look_up
from leastwise.fitting.curve import Curve, Solution
from leastwise.fitting.equation import number, rounded, same_curve
from leastwise.fitting.formula.parse import Formula, FormulaError, parse
from leastwise.fitting.lazy import lazy
from leastwise.fitting.nonlinear.constraints import Constraints, read_constraints, read_values
from leastwise.fitting.nonlinear.curve import FormulaCurve
from leastwise.fitting.nonlinear.descent import Minimum
from leastwise.fitting.nonlinear.diagnosis import diagnose, pole, undefined
from leastwise.fitting.nonlinear.linear import fit_linear
from leastwise.fitting.nonlinear.minima import Minima, reference_rows
from leastwise.fitting.nonlinear.origin import is_far, is_shift_invariant, round_start
from leastwise.fitting.nonlinear.problem import Problem, pose
from leastwise.fitting.sample import Array, Objective, Sample

MAX_NONLINEAR = 40


def fit_formula(
    sample: Sample,
    model: str,
    objective: Objective,
    *,
    start: Mapping[str, float] | None = None,
    fixed: Mapping[str, float] | None = None,
    bounds: Mapping[str, Any] | None = None,
    search: bool = True,
    follow: Mapping[str, float] | None = None,
) -> Solution:
    """Fit a catalogue name or a formula. The options are those of `fit`."""
    formula, rows = read_model(model, sample)
    constraints = read_constraints(formula, fixed, bounds)
    request = _Request(model, formula, constraints, objective, read_values(formula, start, "start"), search, follow)
    _check_size(formula, constraints, rows)
    with np.errstate(all="ignore"):
        plain = _Attempt(request, rows)
        solution = plain.solve()
        if plain.holds(solution):
            return solution
        in_x = next(iter(sample.predictors)) in (formula.variables[:1] or [None]) or len(sample.predictors) == 1
        return _from_origin(plain, solution, in_x)


def start_curve(sample: Sample, model: str, values: Mapping[str, float]) -> Curve:
    """The model's curve at these values, with 1 for any that are not given."""
    formula, rows = read_model(model, sample)
    problem = pose(formula, Constraints())
    params = dict.fromkeys(formula.parameters, 1.0) | read_values(formula, values, "start")
    return FormulaCurve(problem, problem.point(params), np.ones(len(problem.model.nonlinear)), reference_rows(rows)[1])


def read_model(model: str, sample: Sample) -> tuple[Formula, Sample]:
    """The formula, and the sample with only the predictors that it uses."""
    columns = tuple(sample.predictors)
    named = None if model.strip() in columns else look_up(model[:100])
    if named and len(columns) > 1:
        raise InputError(f"The {named.name} model takes one predictor; choose one, or type a formula.")
    if named:
        return _parse(named.formula, ("x",)), replace(sample, predictors={"x": sample.x})
    try:
        formula = _parse(model, columns)
    except FormulaError:
        if re.fullmatch(r"[A-Za-z]{3}[\w –-]{1,30}", model.strip()):
            close = difflib.get_close_matches(model.strip().lower(), [*CATALOGUE, "poly1", "poly2"], 1, 0.6)
            hint = (
                f"the nearest name is {close[0]}" if close else "use poly1, a name such as gaussian, or a formula in x"
            )
            raise FormulaError(f"There is no model called “{model.strip()}”; {hint}.") from None
        raise
    used = {name: sample.predictors[name] for name in columns if name in formula.variables}
    return formula, replace(sample, predictors=used or sample.predictors)


@lru_cache(maxsize=128)
def _parse(text: str, columns: tuple[str, ...]) -> Formula:
    formula = parse(text, columns)
    # An equation in one predictor is written in x, like every other model's.
    return replace(formula, spellings=("x",) * len(formula.variables)) if len(columns) == 1 else formula


def _check_size(formula: Formula, constraints: Constraints, sample: Sample) -> None:
    free = len(formula.parameters) - len(constraints.fixed)
    remedy = "add rows, fix a parameter or choose a simpler model"
    if len(sample.predictors) == 1 and len(set(sample.x[: 4 * free].tolist())) < free:
        distinct = len(np.unique(sample.x))
        if distinct < free:
            model = (
                "a line needs 2"
                if free == 2 and "^" not in formula.text and "(" not in formula.text
                else f"{free} parameters need {free}"
            )
            raise InputError(
                f"There {'is' if distinct == 1 else 'are'} only {count(distinct, 'distinct x value')}; {model}, so {remedy}."
            )
    if len(sample.y) < free:
        raise InputError(f"{count(len(sample.y), 'row')} cannot determine {free} parameters; {remedy}.")


@dataclass(frozen=True)
class _Request:
    typed: str
    formula: Formula
    constraints: Constraints
    objective: Objective
    start: Mapping[str, float]
    search: bool
    follow: Mapping[str, float] | None


class _Attempt:
    """A fit with x counted from one origin."""

    def __init__(self, request: _Request, sample: Sample, origin: float = 0.0) -> None:
        axis = next(iter(sample.predictors))
        if origin:
            sample = replace(sample, predictors={**sample.predictors, axis: sample.x - origin})
        self.request, self.sample, self.origin = request, sample, origin
        self.medium, self.places = reference_rows(sample)
        low, high = self.medium.x[[0, -1]]
        centred = request.search and is_far(low, high, 0.5)
        self.problem = pose(request.formula, request.constraints, *((axis, (low + high) / 2) if centred else ()))
        if len(self.problem.model.nonlinear) > MAX_NONLINEAR:
            raise InputError(f"A formula may have up to {MAX_NONLINEAR} nonlinear parameters; fix some, or use fewer.")
        self.minima = Minima(self.problem, sample, request.objective, self.medium, self.places)
        self.loss = math.inf

    def solve(self) -> Solution | None:
        """None if the formula is undefined wherever it was tried."""
        request, model = self.request, self.problem.model
        if model.free and not model.nonlinear and not request.constraints.bounds:
            if exact := fit_linear(self.problem, self.sample, request.objective, self.places):
                return exact
        found = self._minima()
        if not found or found[0].loss == math.inf:
            return None
        self.loss = found[0].loss
        best, *others = (self._solution(minimum) for minimum in found)
        others = [o for o in others if o.converged and o.undetermined <= best.undetermined and self._can_write(o)]
        return replace(best, notes=(*best.notes, *self._rival_notes(best, others)), alternatives=tuple(others))

    def _minima(self) -> list[Minimum]:
        request, problem = self.request, self.problem
        if not problem.model.nonlinear:
            return [self.minima.nearest(np.zeros(problem.split), settle=True)]
        if not request.search:
            start = dict.fromkeys(problem.model.free, 1.0) | dict(request.start)
            return [self.minima.nearest(problem.point(start), settle=False)]
        try:
            earlier = problem.point({name: float((request.follow or {})[name]) for name in problem.model.free})
        except (KeyError, TypeError, ValueError):
            return self.minima.searched(request.start)
        near = self.minima.nearest(earlier, settle=True)
        if near.loss < math.inf and near.converged and (near.adrift is None or not near.adrift.any()):
            return [near]
        return self.minima.searched(request.start)

    def _solution(self, minimum: Minimum) -> Solution:
        curve = FormulaCurve(self.problem, minimum.point, self.minima.sizes, self.places, self.origin)
        notes, undetermined = diagnose(self.problem, minimum, self.minima.sizes, self._height)
        if (place := pole(self.request.formula, curve.params, self.places)) is not None:
            notes += (f"The curve goes to infinity among the data, near x = {place + self.origin:.6g}.",)
        return Solution(curve, notes, (), undetermined, self._pinned(minimum.point), minimum.converged)

    @lazy
    def _height(self) -> float:
        y, sigma = self.sample.y, self.sample.sigma
        return float(np.linalg.norm(y if sigma is None else y / sigma))

    def _pinned(self, point: Array) -> tuple[int, ...]:
        norm, sample = self.request.objective.norm, self.sample
        if norm not in (1, math.inf):
            return ()
        misses = np.abs(sample.y - self.problem.evaluate(point, sample.predictors))
        misses /= 1 if sample.sigma is None else sample.sigma
        slack = misses if norm == 1 else misses.max() - misses
        close = np.flatnonzero(slack <= 1e-7 * misses.mean())
        return tuple(sorted(close[np.argsort(slack[close])[: len(point) + (norm > 1)]].tolist()))

    def _rival_notes(self, best: Solution, others: list[Solution]) -> list[str]:
        notes, aliases = [], []
        if self.minima.aliased is not None and others:
            name, aliases = self.problem.model.free[self.minima.aliased], others[: self.minima.alias_count]
            values = join([f"{name} = {number(other.curve.params[name], 4)}" for other in aliases])
            notes.append(
                f"{values} fit{'s' * (len(aliases) == 1)} equally well: with x in steps of {self.minima.gap:.6g}, "
                "these faster waves pass through the same points (aliasing), so the slowest is shown."
            )
        if rivals := len(others) - len(aliases):
            notes.append(
                f"{count(rivals, 'other curve')} fit{'s' * (rivals == 1)} about as well; see the alternatives."
            )
        return notes

    def holds(self, solution: Solution | None) -> bool:
        """Whether the solution can be given in the user's own x, and no other origin could do better."""
        if solution is None or not self._can_write(solution):
            return False
        if not isinstance(solution.curve, FormulaCurve) or not self.request.search:
            return True
        # Far from 0, an exponential that no parameter can centre overflows at all but the mildest rates.
        return not (is_far(*self.medium.x[[0, -1]], 10) and self.problem.model.uncentred_growth)

    def _can_write(self, solution: Solution) -> bool:
        curve = solution.curve
        if not isinstance(curve, FormulaCurve) or not self.problem.model.conversions:
            return True
        params, drawn = curve.params, self.problem.evaluate(curve.point, self.places)
        in_range = all(1e-290 < abs(value) < 1e290 for value in params.values() if value)
        return in_range and same_curve(drawn, self.request.formula.evaluate({**params, **self.places}))


def _from_origin(plain: _Attempt, solution: Solution | None, in_x: bool) -> Solution:
    """Count x from the data, if that is the same model and does better."""
    request, (low, high) = plain.request, plain.medium.x[[0, -1]]
    usable = solution is not None and plain._can_write(solution)
    origin = round_start(low, high)
    if origin and in_x and request.search and is_shift_invariant(plain.problem, plain.sample):
        shifted = _Attempt(request, plain.sample, origin)
        other = shifted.solve()
        if (
            other is not None
            and shifted._can_write(other)
            and shifted.loss
            <= plain.loss * (0.999 if usable else 1.001) + 1e3 * shifted.minima.descent.rounding * (not usable)
        ):
            return other
    if solution is not None and usable:
        return solution
    if solution is not None:
        raise InputError(
            f"A parameter is too large or too small to hold with x this far from 0; write (x - {number(origin)}) for x."
        )
    fixed = request.constraints.fixed
    if error := undefined(request.formula, fixed, plain.sample, request.typed):
        raise error
    ones = dict.fromkeys(request.formula.parameters, 1.0)
    if not request.search:
        raise InputError(
            "At the start values the formula is undefined or too large; change them, or turn the search on."
        )
    guess = {name: 1.5 for name in ones} | dict(request.start) | dict(fixed)
    raise undefined(request.formula, guess, plain.sample, request.typed) or InputError(
        "The formula is undefined or too large at every value tried; give starts, or check the bounds."
    )
