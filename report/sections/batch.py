"""The part of a report that has a row for every series: its parameters, quantities and errors, and any problem."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leastwise.data.table import Table
from leastwise.errors import InputError, count
from leastwise.fitting.equation import finite
from leastwise.fitting.fit import fit_specified
from leastwise.fitting.models.words import in_words
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array, Mask, Positions
from leastwise.lazy import lazy
from leastwise.report.numbers import show_to
from leastwise.report.sections.predictions import days_in_unit
from leastwise.study.batches.batch import MEASURES, PROBLEM, ROWS, Batch, estimate_names, joined
from leastwise.study.batches.places import Places, series_places
from leastwise.study.cache import remember
from leastwise.study.edits.series import search_series
from leastwise.study.places import Ruler, dated_parameters

BY_LABEL = " label"
"""What to sort by for the order of the labels. No column has this name."""


class SeriesRow(NamedTuple):
    position: int
    label: str
    estimates: list[tuple[float, float]]
    """The value and standard error of each of the report's `names`; NaN where there is none."""
    dates: dict[str, str]
    """The date that each peak or break stands for, if x holds dates."""
    rows: int
    e2: float
    r2: float
    problem: str


@dataclass(frozen=True, eq=False)
class BatchReport:
    MEASURES = MEASURES

    batch: Batch
    table: Table
    """The rows of all series or, while the page is still working, of the first ones."""
    refusal: str = ""
    """Why there are no rows at all, if there are none."""

    @classmethod
    def of(cls, batch: Batch, fit: Callable[[Batch], Table]) -> "BatchReport":
        try:
            return cls(batch, fit(batch))
        except InputError as error:
            return cls(batch, joined([]), str(error))

    def __len__(self) -> int:
        return len(self.table.frame)

    @property
    def is_complete(self) -> bool:
        return len(self) == len(self.batch)

    @property
    def heading(self) -> str:
        return self.batch.heading

    @lazy
    def labels(self) -> pd.Index:
        return self.batch.series[: len(self)]

    @lazy
    def places(self) -> Places | None:
        return series_places(self.batch)

    @lazy
    def names(self) -> list[str]:
        """The parameters, and then the named quantities. What all series share comes last."""
        return sorted(estimate_names(self.table.frame), key=lambda name: name in self.batch.specification.shared)

    def unit(self, name: str) -> str:
        return self.table.units.get(name, "")

    def title(self, name: str) -> str:
        said = ", ".join(filter(None, [self.unit(name), "shared" * (name in self.batch.specification.shared)]))
        return in_words(name, first=True) + f" ({said})" * bool(said)

    def column(self, name: str) -> Array:
        return self.table.frame[name].to_numpy()

    @lazy
    def dates(self) -> dict[str, NDArray[np.datetime64]]:
        """The places of peaks or breaks as dates, if x holds dates."""
        run, axis = self.batch.run, self.batch.run.points.x_axis
        names = [name for name in dated_parameters(self.batch.fit, axis) if name in self.names]
        return {name: axis.values(Ruler.of(run.study, run.points).position(self.column(name))) for name in names}

    @lazy
    def has_problem(self) -> Mask:
        return (self.table.frame[PROBLEM] != "").to_numpy()

    @lazy
    def has_fit(self) -> Mask:
        return ~np.isnan(self.column(MEASURES["e2"]))

    @property
    def is_doubtful(self) -> Mask:
        return self.has_problem & self.has_fit

    @lazy
    def most_varied(self) -> str:
        """The parameter or quantity that differs most between the series, in units of its standard error."""
        sound = self.table.frame[~self.has_problem]
        spreads = {name: (sound[name] - sound[name].median()).abs() / sound[f"{name}_stderr"] for name in self.names}
        return max(spreads, key=lambda name: np.nan_to_num(spreads[name].median()))

    @property
    def tally(self) -> str:
        """How many series failed and how many are doubtful, in a sentence."""
        failed, doubtful = int((~self.has_fit).sum()), int(self.is_doubtful.sum())
        said = [f"{failed:,} could not be fitted"] * bool(failed)
        said += [f"{doubtful:,} {'is' if doubtful == 1 else 'are'} doubtful"] * bool(doubtful)
        return f"Of {len(self):,} series, {' and '.join(said) or 'none has a problem'}."

    def common_problems(self, most: int) -> list[str]:
        """Return the most frequent problems, each after the series that have it."""
        problems, said = self.table.frame[PROBLEM], []
        counts = problems[self.has_problem].value_counts()
        for problem, number in counts[counts > 0].iloc[:most].items():
            named = self.labels[(problems == problem).to_numpy()][:3].tolist()
            others = f" and {count(number - 3, 'other')}" if number > 3 else ""
            said.append(f"{', '.join(named)}{others}: {problem}")
        return said

    def order(self, by: str = "", descending: bool = False) -> Positions:
        """Return the positions of the series, sorted by a column or `BY_LABEL`. Empty cells come last either way."""
        if by == BY_LABEL:
            keys = pd.Series(remember(("ranks", self.batch.run.points.key), self._ranks)[: len(self)])
        elif by == PROBLEM:
            keys = self.table.frame[by].where(self.has_problem)
        elif by in self.table.frame:
            keys = self.table.frame[by]
        else:
            return np.arange(len(self))
        return keys.sort_values(ascending=not descending, kind="stable").index.to_numpy()

    def matching(self, text: str) -> Mask:
        """Return which labels hold this text, whatever its case and accents."""
        points, labels = self.batch.run.points, self.batch.series
        if not text:
            return np.ones(len(self), bool)
        return remember(("matching", points.key, text), lambda: labels.isin(search_series(points, text)))[: len(self)]

    def rows(self, positions: Positions) -> list[SeriesRow]:
        cells = self.table.frame.iloc[positions].to_dict("records")
        return [
            SeriesRow(
                position,
                self.labels[position],
                [(row[name], row[f"{name}_stderr"]) for name in self.names],
                {
                    name: show_to(dates[position], finite(row[f"{name}_stderr"] * days_in_unit(self.batch.run)))
                    for name, dates in self.dates.items()
                    if not np.isnat(dates[position])
                },
                int(row[ROWS]),
                row[MEASURES["e2"]],
                row[MEASURES["r2"]],
                row[PROBLEM],
            )
            for position, row in zip(positions.tolist(), cells, strict=True)
        ]

    def result(self, position: int) -> Result | None:
        """Return the fit that a row tells of, if it has one. Starting from the row's own values, it needs no search."""
        points = self.batch.run.points
        if self.has_fit[position]:
            with suppress(InputError):
                specification = self.batch.alone({name: self.column(name)[position] for name in self.names})
                index = points.within(self.batch.fit.window, self.labels[position])
                return fit_specified(specification, **points.columns(index))
        return None

    def _ranks(self) -> Array:
        """Return numbers in the order of the labels, in which `A2` comes before `A10`."""
        if self.places:
            return self.places.positions
        padded = self.batch.series.str.casefold().str.replace(r"\d+", lambda digits: digits[0].zfill(20), regex=True)
        return pd.Series(padded).rank().to_numpy()
