"""A batch is one of a study's fits, in one norm, on every series. It gives a table with a row for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.fitting.groups.fits import MEASURED, measure_names
from leastwise.fitting.sample import Positions
from leastwise.fitting.specification import Specification
from leastwise.lazy import lazy
from leastwise.study.cache import digest
from leastwise.study.fit import NORMS, Fit, Norm
from leastwise.study.joint import Together
from leastwise.study.labels import curve_labels
from leastwise.study.run import specify_subfit
from leastwise.study.subfits import StudyRun, subfit_name
from leastwise.study.workers import workers

if TYPE_CHECKING:
    from leastwise.fitting.groups.result import GroupedResult

_NO_POINTS = "None of its points is left to fit: they are missing, are left out, or lie outside the range of x."
MEASURES = {name: f" {name}" for name in MEASURED}
"""The columns that every table has. Their names start with a space, so that a parameter may be called `r2`."""
ROWS, PROBLEM = MEASURES["rows"], MEASURES["problem"]


@dataclass(frozen=True, eq=False)
class Batch:
    run: StudyRun
    position: int
    """The fit's position in the study."""
    norm: Norm

    def __len__(self) -> int:
        return len(self.series)

    @property
    def series(self) -> pd.Index:
        """The labels of all series, in order of appearance."""
        assert self.run.points.series is not None
        return self.run.points.series

    @property
    def heading(self) -> str:
        """What the series are, such as `Well`."""
        return self.run.study.group or ""

    @property
    def fit(self) -> Fit:
        return self.run.study.fits[self.position]

    @property
    def name(self) -> str:
        """A name that stays the same while the fit is edited."""
        return subfit_name(self.fit, self.norm, None)

    @property
    def label(self) -> str:
        """What tells it from the study's other batches. A lone one has no label."""
        return curve_labels(self.run.study, self.run.points.x_axis)[self.position, self.norm]

    @lazy
    def specification(self) -> Specification:
        if not self.fit.resolved.tolerance and self.fit.resolved.chooses:
            raise InputError(
                "A table of all series needs one model for them all. "
                "Choose one, or a number of peaks or pieces, in place of “auto”."
            )
        return specify_subfit(self.run.study, self.run.points, self.fit, self.norm)

    @lazy
    def key(self) -> str:
        """A cache key, which is the same for the same table in any process, whichever series are shown."""
        return digest(self.run.points.key, self.fit.window, self.specification, self._definitions)

    def rows(self) -> tuple[Positions, Positions]:
        """Return the positions of the points that are fitted, and for each the position of its series."""
        points = self.run.points
        assert points.groups is not None
        index = np.arange(len(points.y))[points.within(self.fit.window)]
        return index, points.groups.codes[index].astype(np.intp)

    def fit_series(self, start: int = 0, stop: int | None = None) -> Table:
        """Return the rows of the series from `start` up to `stop`. They do not depend on where those ends lie."""
        from leastwise.fitting.groups.fit import fit_groups_specified  # A study of one series need not wait for it.

        wanted, (index, codes) = range(len(self))[start:stop], self.rows()
        chosen = (codes >= wanted.start) & (codes < wanted.stop)
        if not chosen.any():
            return _as_table(pd.DataFrame(columns=[*MEASURES.values()]).reindex(wanted), {})
        if self.specification.shared:
            fitted = Together(self.specification, self.run.points, self.fit.window, self._definitions).fits
            return rows_of(fitted, self.series[start:stop])
        fitted = fit_groups_specified(
            self.specification,
            codes[chosen],
            definitions=self._definitions,
            **workers(),
            **self.run.points.columns(index[chosen]),
        )
        return rows_of(fitted, wanted)

    def alone(self, row: Mapping[str, float]) -> Specification:
        """Return the specification that gives one series its curve again, from the values in its row."""
        parameters = self.fit.resolved.parameters(self.run.study.x)
        held = {**self.fit.fixed, **{name: row[name] for name in self.specification.shared}}
        follow = {name: row[name] for name in parameters if name in row}
        return replace(self.specification, shared=()).with_options(fixed=held, follow=follow)

    @property
    def _definitions(self) -> tuple[str, ...]:
        return self.run.study.view.quantities


def batches_of(run: StudyRun) -> list[Batch]:
    """Return a batch for each fit and norm, if the study has series."""
    fits = enumerate(run.study.fits) if run.points.groups is not None else ()
    return [Batch(run, position, norm) for position, fit in fits for norm in NORMS if norm in fit.norms]


def estimate_names(rows: pd.DataFrame) -> list[str]:
    """Return the names of the parameters and quantities among a table's columns."""
    return [name for name in rows if f"{name}_stderr" in rows]


def joined(pieces: Sequence[Table]) -> Table:
    """Return the rows of consecutive pieces as one table."""
    if len(pieces) == 1:
        return pieces[0]
    frames = [piece.frame for piece in pieces] or [pd.DataFrame(columns=[*MEASURES.values()])]
    return _as_table(pd.concat(frames), {name: unit for piece in pieces for name, unit in piece.units.items()})


def rows_of(fitted: "GroupedResult", labels: Any) -> Table:
    """Return the rows of the series with these labels, in the form that `Batch.fit_series` gives."""
    rows = fitted.table
    renamed = dict(zip(measure_names(fitted.units), MEASURES.values(), strict=True))
    return _as_table(rows.rename(columns=renamed).reindex(labels), fitted.units)


def _as_table(rows: pd.DataFrame, units: dict[str, str]) -> Table:
    """Return rows in the form that the store keeps: finite numbers or NaN, and the problems as categories."""
    numbers = rows.drop(columns=PROBLEM).astype(float).replace([np.inf, -np.inf], np.nan).fillna({ROWS: 0})
    estimates = [column for name in estimate_names(numbers) for column in (name, f"{name}_stderr")]
    frame = numbers[list(dict.fromkeys([*estimates, *numbers]))].reset_index(drop=True)
    frame[PROBLEM] = pd.Categorical(rows[PROBLEM].astype("str").fillna(_NO_POINTS))
    return Table(frame, units={name: unit for name, unit in units.items() if unit})
