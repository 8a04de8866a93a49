"""Fitting each series alone: most of them at once in arrays, and the doubtful ones one by one."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from leastwise.errors import InputError
from leastwise.fitting.conversion import Conversion
from leastwise.fitting.curve import Solution
from leastwise.fitting.groups.arrays import Settled, array_jobs
from leastwise.fitting.groups.fits import ERRORS, Fits, Progress, table_of
from leastwise.fitting.groups.lines import FLAT, Lines, flat_series, line_of, paired, quantity_columns
from leastwise.fitting.groups.rows import GroupedRows
from leastwise.fitting.groups.workers import run_jobs
from leastwise.fitting.inference.quantities import Scope
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Positions, Sample
from leastwise.fitting.severity import Caution
from leastwise.fitting.solve import solve
from leastwise.fitting.specification import Specification

MOST_KEPT = 256
"""With more series than this, the results of those fitted one by one are let go, and made again when asked for."""
MOST_IN_TURN = 32
"""The most series that one job fits one by one."""
BETTER = Caution("A search of this series alone finds a curve that fits better; it is the first of the alternatives.")


class _Series(NamedTuple):
    sample: Sample
    conversion: Conversion
    params: Mapping[str, float]
    """Its minimum, or a point from which a descent leads there, if the search in arrays has found one."""


def fit_separately(
    specification: Specification,
    rows: GroupedRows,
    definitions: tuple[str, ...] = (),
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Fits:
    """Fit the model to each series. One that cannot be fitted does not stop the rest, but a faulty setup is refused."""
    fits = SeparateFits(specification, rows, definitions)
    fits.run(executor, progress or (lambda done, total: None))
    return fits


class SeparateFits(Fits):
    """The table of the fits, which `run` fills. A series' result is made when it is asked for."""

    def __init__(self, specification: Specification, rows: GroupedRows, definitions: tuple[str, ...]) -> None:
        self.specification, self.rows, self.definitions = specification, rows, definitions
        model, predictors = specification.model, list(rows.sample.predictors)
        specification.noise.read(rows.sample.take(slice(0)))
        self._names = [] if model.chooses else list(model.parameters(predictors))
        self._usual = [] if model.chooses else [each.name for each in model.quantities(predictors)]
        self._options = specification.options if model.chooses else specification.options.checked(self._names)
        self._columns: dict[str, Any] = {}
        self._errors = {name: np.full(len(rows), np.nan) for name in ERRORS}
        self._problems = np.full(len(rows), "", dtype=object)
        self._residuals = np.full(len(rows.sample.y), np.nan)
        self._done = np.zeros(len(rows), bool)
        self._in_arrays = np.zeros(len(rows), bool)
        self._near: dict[int, list[float]] = {}
        self._results: dict[int, Result] = {}

    def run(self, executor: Executor | None, progress: Progress) -> None:
        def report() -> None:
            progress(int(np.count_nonzero(self._done)), len(self.rows))

        def receive_arrays(_: int, settled: Settled) -> None:
            self._put_settled(settled)
            report()

        def receive_lines(job: int, outcomes: list[tuple[Lines, Result | None]]) -> None:
            for position, (line, result) in zip(chunks[job], outcomes, strict=True):
                self._put_line(position, line, result)
            report()

        report()
        checked = replace(self.specification, options=self._options)
        run_jobs(list(array_jobs(checked, self.rows)), executor, receive_arrays)
        left: dict[int, _Series] = {}
        for position in np.flatnonzero(~self._done).tolist():
            try:
                left[position] = self._series(position)
            except InputError as refusal:
                self._put_line(position, Lines(str(refusal)), None)
        positions, size = list(left), int(np.clip(len(left) // 64, 1, MOST_IN_TURN))
        chunks = [positions[start : start + size] for start in range(0, len(positions), size)]
        fit = partial(_fit_in_turn, self.specification, self.definitions, len(self.rows) <= MOST_KEPT)
        run_jobs([partial(fit, [left[position] for position in chunk]) for chunk in chunks], executor, receive_lines)
        flat = flat_series(checked, self.rows, self._residuals, self._errors["r2"])
        self._problems[flat] = [f"{FLAT} {own}".strip() for own in self._problems[flat]]
        if not chunks:
            report()

    def result(self, position: int) -> Result:
        if position not in self._results:
            series = self._series(position)
            result = _fitted(self.specification, self.definitions, series._replace(params={}))
            errors, table = result.stderr, series.params
            gaps = [abs(result.params[name] - table[name]) > 1e-3 * (errors[name] or 0) for name in table]
            if any(gaps) and not np.allclose(list(result.params.values()), list(table.values()), rtol=1e-7, atol=0):
                result = _beside(_fitted(self.specification, self.definitions, series), result)
            self._results[position] = result
        return self._results[position]

    def table(self) -> pd.DataFrame:
        first = [key for name in (*self._names, *self._usual) for key in (name, f"{name}_stderr")]
        missing = paired(dict.fromkeys(self._names, (np.full(len(self.rows), np.nan),) * 2))
        known = missing | self._columns
        columns = {name: known[name] for name in (*first, *known) if name in known}
        return table_of(columns, self.rows.sizes, self._errors, self._problems)

    def residuals(self) -> Any:
        return self._residuals

    def _series(self, position: int) -> _Series:
        sample, conversion = self.rows.part(position)
        params = {name: float(self._columns[name][position]) for name in self._names if self._in_arrays[position]}
        params |= zip(self._names, self._near.get(position, ()), strict=False)
        return _Series(self.specification.noise.read(sample), conversion, params)

    def _scope(self, position: int) -> Scope:
        sample, conversion, params = self._series(position)
        curve = self.specification.model.curve_at(sample, params)
        return Scope(Result(self.specification, Solution(curve), sample, conversion), self.definitions)

    def _put(self, series: Positions | int, columns: Mapping[str, Any], into: dict[str, Any]) -> None:
        for name, values in columns.items():
            if name not in into:
                into[name] = np.full(len(self.rows), np.nan)
            into[name][series] = np.nan if values is None else values

    def _put_line(self, position: int, line: Lines, result: Result | None) -> None:
        self._put(position, line.columns, self._columns)
        self._put(position, line.errors, self._errors)
        self._problems[position], self._done[position] = line.problem, True
        self._residuals[slice(*self.rows.edges[position : position + 2])] = line.residuals
        if result and not (self._in_arrays[position] or position in self._near):
            self._results[position] = result

    @np.errstate(all="ignore")
    def _put_settled(self, settled: Settled) -> None:
        series, names = settled.series, self._names
        self._near |= settled.near
        lost = np.zeros(settled.params.shape, bool)
        for position, notes in settled.at_bounds.items():
            lost[position] = [name in notes for name in names]
            self._problems[series[position]] = " ".join(notes.values())
        stderr = np.where(lost | np.isin(names, list(self._options.fixed)), np.nan, np.hypot.reduce(settled.factors, 2))
        self._put(
            series, paired({name: (settled.params[:, j], stderr[:, j]) for j, name in enumerate(names)}), self._columns
        )
        self._put(series, settled.errors, self._errors)
        self._residuals[settled.places] = settled.residuals
        self._done[series] = self._in_arrays[series] = True
        self._done[series[settled.suspect]] = False
        if len(series) and (self._usual or self.definitions):
            params = dict(zip(names, settled.params.T, strict=True))
            columns, in_turn = quantity_columns(params, settled.factors, lost, lambda k: self._scope(series[k]))
            self._put(series, columns, self._columns)
            self._done[series[in_turn]] = False


def _fitted(specification: Specification, definitions: tuple[str, ...], series: _Series) -> Result:
    """Return one series' result, or raise the `InputError` that says why it has none."""
    sample, conversion, params = series
    try:
        if specification.model.chooses:
            from leastwise.fitting.inference.selection import best_model  # It loads scipy, as no other fit here does.

            return replace(best_model(specification, sample, conversion), definitions=definitions)
        followed = specification.with_options(follow=params, searched=True) if params else specification
        result = solve(followed, sample, conversion)
    except (ArithmeticError, np.linalg.LinAlgError) as error:
        raise InputError(f"The arithmetic of this fit failed ({error}).") from error
    return replace(result, specification=specification, definitions=definitions)


def _fit_in_turn(
    specification: Specification, definitions: tuple[str, ...], keep: bool, chunk: Sequence[_Series]
) -> list[tuple[Lines, Result | None]]:
    outcomes: list[tuple[Lines, Result | None]] = []
    for series in chunk:
        try:
            result = _fitted(specification, definitions, series)
            outcomes.append((line_of(result), result if keep else None))
        except InputError as refusal:
            outcomes.append((Lines(str(refusal)), None))
    return outcomes


def _beside(tabled: Result, searched: Result) -> Result:
    """Return the fit that the table has, with a note if the search of one curve has found a better one."""
    mine, other = (float(np.sum(each.tangent().deviances ** 2)) for each in (tabled, searched))
    if not other < mine * (1 - 1e-6) - tabled.tangent().rounding ** 2 * tabled.n:
        return tabled
    better = replace(searched.solution, alternatives=())
    return tabled.with_solution(replace(tabled.solution, alternatives=(better,))).with_notes(last=[BETTER])
