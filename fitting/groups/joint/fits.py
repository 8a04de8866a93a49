"""A joint fit as a result for each series, and as one table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from leastwise.errors import InputError, join_some
from leastwise.fitting.curve import pole_notes
from leastwise.fitting.groups.fits import Fits, table_of
from leastwise.fitting.groups.joint.model import JointModel
from leastwise.fitting.groups.joint.result import SeriesResult
from leastwise.fitting.groups.joint.solution import JointSolution
from leastwise.fitting.groups.lines import paired, quantity_columns
from leastwise.fitting.groups.rows import GroupedRows
from leastwise.fitting.inference.quantities import Scope
from leastwise.fitting.looseness import may_be_loose
from leastwise.fitting.notes import origin_notes
from leastwise.fitting.sample import Array, Positions
from leastwise.fitting.severity import Caution
from leastwise.fitting.specification import Specification


@dataclass(frozen=True, eq=False)
class JointFits(Fits):
    specification: Specification
    rows: GroupedRows
    definitions: tuple[str, ...]
    joint: JointSolution
    used: Positions
    """The position among all series of each that is in the joint fit."""
    refusals: Mapping[int, str]
    """Why each other one is not."""

    def result(self, position: int) -> SeriesResult:
        if position in self.refusals:
            raise InputError(self.refusals[position])
        return self.result_among(self.joint.neighbours(int(np.searchsorted(self.used, position))))

    @np.errstate(all="ignore")
    def result_among(self, explicit: Positions) -> SeriesResult:
        """Return the result of the last of these series of the joint fit, with coordinates for them all."""
        sample, conversion = self.rows.part(self.used[explicit[-1]])
        sample, solution = self.specification.noise.read(sample), self.joint.solution(explicit, sample)
        start, end = self.joint.objective.edges[explicit[-1] :][:2]
        weighing = solution.weighing
        solution = replace(
            solution,
            notes=(*solution.notes, *pole_notes(solution.curve), *self.notes),
            weighing=weighing and weighing._replace(weights=weighing.weights[start:end]),
        )
        return SeriesResult(self.specification, solution, sample, conversion, self.definitions, joint=self.joint)

    def values_for(self, model: JointModel, used: Positions) -> Array:
        """Return the curves of some of the series that are used as the values of a model that shares otherwise."""
        return model.values(self.joint.model.params(self.joint.values[np.isin(self.used, used)]))

    @property
    def notes(self) -> tuple[str, ...]:
        if not (lost := self.rows.labels[sorted(self.refusals)].tolist()):
            return ()
        verbs = ("has", "it") if len(lost) == 1 else ("have", "they")
        return (Caution(f"{join_some(lost)} {verbs[0]} no part in the joint fit, since {verbs[1]} cannot be fitted."),)

    @np.errstate(all="ignore")
    def table(self) -> pd.DataFrame:
        joint, problems = self.joint, np.full(len(self.used), "", dtype=object)
        if joint.factors is not None:
            suspect = may_be_loose(joint.values, joint.factors, joint.model.problem.split, self._change)
            for series in np.flatnonzero(suspect).tolist():
                problems[series] = " ".join(self.result_among(np.array([series])).doubts)
        for series in joint.diagnoses if joint.converged else range(len(self.used)):
            problems[series] = " ".join(joint.notes(series)) or problems[series]
        if joint.model.origin:
            notes = " ".join(origin_notes(self.rows.sample, self.rows.conversion, joint.model.origin))
            problems[:] = [f"{own} {notes}".strip() for own in problems]
        problems = self._of_all(problems)
        problems[list(self.refusals)] = list(self.refusals.values())
        columns, errors = (
            {name: self._of_all(v) for name, v in each.items()} for each in (self._estimates(), self._errors())
        )
        return table_of(columns, self.rows.sizes, errors, problems)

    @np.errstate(all="ignore")
    def residuals(self) -> Array:
        residuals, objective = np.full(self.rows.edges[-1], np.nan), self.joint.objective
        is_used = np.isin(np.arange(len(self.rows)), self.used).repeat(self.rows.sizes)
        residuals[is_used] = objective.sample.y - objective.fitted(self.joint.values)
        return residuals

    def _change(self, series: Positions, moved: Array) -> Array:
        """Return how far some series' curves move with other values, shared ones too, as shares of y's range."""
        model, rows = self.joint.model, self.joint.objective.of_series(series)
        problem, inputs, starts = model.problem, model.inputs(rows.sample.predictors), rows.edges[:-1]
        before, after = (
            problem.compiled.formula.evaluate({**inputs, **model.params(values[rows.series])})
            for values in (self.joint.values[series], np.clip(moved, problem.low, problem.high))
        )
        ranges = np.maximum.reduceat(rows.sample.y, starts) - np.minimum.reduceat(rows.sample.y, starts)
        return np.maximum.reduceat(np.abs(after - before), starts) / ranges

    def _of_all(self, column: Any) -> Any:
        """Return a column of the series that are used as one of all, with NaN for the others."""
        full = np.full(len(self.rows), np.nan, column.dtype)
        full[self.used] = column
        return full

    def _estimates(self) -> dict[str, Array]:
        """Return each parameter and named quantity with its standard error, for the series that are used."""
        joint = self.joint
        params = joint.model.params(joint.values)
        slopes = np.moveaxis(joint.model.problem.params_jacobian(joint.values.T), -1, 0)
        factors = np.full((*slopes.shape[:2], 1), np.nan) if joint.factors is None else slopes @ joint.factors
        lost = np.zeros(slopes.shape[:2], bool)
        for series, diagnosis in joint.diagnoses.items():
            lost[series] = [name in diagnosis.undetermined for name in params]
        errors = np.where(lost | ~slopes.any(axis=2), np.nan, np.linalg.norm(factors, axis=2))
        columns = paired({name: (values, errors[:, j]) for j, (name, values) in enumerate(params.items())})

        @lru_cache(maxsize=1)
        def scope_at(series: int) -> Scope:
            return Scope(self.result_among(np.array([series])), self.definitions)

        named, in_turn = quantity_columns(params, factors, lost, scope_at)
        for series in np.flatnonzero(in_turn).tolist():
            for each in scope_at(series).quantities():
                named[each.name][series], named[f"{each.name}_stderr"][series] = each.value, each.stderr
        return columns | named

    def _errors(self) -> dict[str, Array]:
        objective = self.joint.objective
        y, sizes = objective.sample.y, np.diff(objective.edges)
        misses, deviations = np.abs(y - objective.fitted(self.joint.values)), y - y[objective.edges[:-1]].repeat(sizes)
        rss, total = (
            objective.summed(misses**2),
            objective.summed(deviations**2) - objective.summed(deviations) ** 2 / sizes,
        )
        return {
            "e1": objective.summed(misses) / sizes,
            "e2": np.sqrt(rss / sizes),
            "einf": np.maximum.reduceat(misses, objective.edges[:-1]),
            "rss": rss,
            "r2": np.where(total > 0, 1 - rss / total, np.nan),
        }
