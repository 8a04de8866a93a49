"""The rows of many series, read once and ordered by series."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from leastwise.errors import InputError, count
from leastwise.fitting.arguments import read_specified
from leastwise.fitting.complete_rows import LARGEST, left_out, read_sample
from leastwise.fitting.conversion import Conversion, Ranges
from leastwise.fitting.headings import heading
from leastwise.fitting.ranges import rows_in_ranges
from leastwise.fitting.sample import Mask, Positions, Sample
from leastwise.fitting.specification import Specification
from leastwise.lazy import lazy


@dataclass(frozen=True, eq=False)
class GroupedRows:
    """The series at position k has the label `labels[k]` and the rows `edges[k]:edges[k + 1]` of the sample."""

    labels: pd.Index
    """In order of appearance."""
    sample: Sample
    """The complete rows of all series, which the noise has not yet read."""
    edges: Positions
    codes: Positions
    """For each row given, the position of its series; -1 where it has no label."""
    numbers: Any
    """For each row given, its number for the user."""
    conversion: Conversion
    """It is for all rows in the order given. All series count dates from one origin."""
    complete: Mask
    """For each row given, whether it has all its values. It may still lie outside the ranges that are fitted."""
    ranges: Ranges | None = None
    """They are kept here and not in the conversion, which each series and each worker gets a copy of."""

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def sizes(self) -> Positions:
        return np.diff(self.edges)

    @lazy
    def faulty(self) -> Mask:
        """For each series, whether it has a value that is out of range, for which `part` refuses it."""
        sample = self.sample
        bars = [column for column in (sample.sigma, sample.x_sigma) if column is not None]
        columns = [*sample.predictors.values(), sample.y, *bars]
        wrong = [*(np.abs(column) > LARGEST for column in columns), *(column < 1 / LARGEST for column in bars)]
        return self.having(np.any(wrong, axis=0))

    def having(self, marked: Mask) -> Mask:
        """Return for each series whether any of its rows is marked."""
        return np.diff(np.searchsorted(np.flatnonzero(marked), self.edges)) > 0

    def position(self, label: Hashable) -> int:
        return int(self.labels.get_loc(label))

    def part(self, position: int) -> tuple[Sample, Conversion]:
        """Return one series' rows, as `read_sample` would have. Rows that it would refuse are refused."""
        start, end = self.edges[position : position + 2]
        if start == end:
            if self.complete[self._given[position]].any():
                raise InputError("No row is left to fit: all lie outside the range, or in a stretch that is left out.")
            raise InputError("No row is left to fit: in every one, a value is missing or infinite.")
        sample, conversion = self.sample.take(slice(start, end)), replace(self.conversion, kept=None, notes=())
        if self.faulty[position]:
            read_sample(sample.predictors, sample.y, sigma=sample.sigma, x_sigma=sample.x_sigma, rows=sample.rows)
        if self.conversion.kept is None:
            return sample, conversion
        given = self._given[position]
        if not (kept := self.conversion.kept[given]).all():
            conversion = replace(conversion, kept=kept)
        if len(lost := self.numbers[given[~self.complete[given]]]):
            conversion = replace(conversion, notes=(left_out(lost, "a value is missing or infinite"),))
        return sample, conversion

    @lazy
    def _given(self) -> list[Positions]:
        """The positions of each series' rows among those given."""
        order = np.argsort(self.codes, kind="stable")
        return np.split(order, np.searchsorted(self.codes[order], np.arange(len(self))))[1:]


def read_groups(
    specification: Specification,
    groups: Any,
    x_range: Any = None,
    y_range: Any = None,
    leave_out_x: Any = None,
    **columns: Any,
) -> GroupedRows:
    """Read one label a row, and the columns and ranges as `fit` takes them."""
    sample, conversion = read_specified(specification, **columns, in_range=bool(specification.shared))
    complete = np.ones(len(sample.y), dtype=bool) if conversion.kept is None else conversion.kept
    sample, conversion = rows_in_ranges(sample, conversion, x_range, y_range, leave_out_x)
    kept = complete if conversion.kept is None else conversion.kept
    codes, labels = _read_labels(groups, len(kept))
    numbers = np.arange(1, len(kept) + 1) if columns.get("rows") is None else np.asarray(columns["rows"], np.int64)
    present = codes[kept]
    if len(lost := numbers[kept & (codes < 0)]):
        note = left_out(lost, "the group is missing")
        conversion = replace(conversion, kept=kept & (codes >= 0), notes=(*conversion.notes, note))
    order = np.argsort(present, kind="stable")[len(lost) :]
    edges = np.searchsorted(present[order], np.arange(len(labels) + 1))
    ranges, headings = conversion.ranges, conversion.headings._replace(series=heading(groups, "series"))
    conversion = replace(conversion, ranges=None, headings=headings)
    return GroupedRows(labels, sample.take(order), edges, codes, numbers, conversion, complete, ranges)


def _read_labels(groups: Any, size: int) -> tuple[Positions, pd.Index]:
    if isinstance(groups, str) or not hasattr(groups, "__len__") or getattr(groups, "ndim", 1) != 1:
        raise InputError(f"groups must be one column, with a label for each row, not {groups!r:.40}.")
    if len(groups) != size:
        raise InputError(f"groups has {count(len(groups), 'value')} but y has {size:,}; they must match.")
    try:
        codes, labels = pd.factorize(groups if hasattr(groups, "dtype") else pd.Series(list(groups)))
    except TypeError:
        raise InputError("A group's label must be a text, a number or a date.") from None
    if not len(labels):
        raise InputError("No row is left to fit: in every one, the group is missing.")
    return codes, pd.Index(np.asarray(labels), name="group", tupleize_cols=False)
