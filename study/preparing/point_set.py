"""The points of a study, as its fits and its plot take them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from leastwise.errors import name_rows
from leastwise.fitting.binning import Bins
from leastwise.fitting.sample import Array, Index, Mask, Positions
from leastwise.lazy import lazy
from leastwise.study.axis import Axis
from leastwise.study.model import MAX_Y_COLUMNS, Replicates
from leastwise.study.record import Range, Row, limits

PointName: TypeAlias = Row | tuple[Row, Annotated[int, Field(ge=1, le=MAX_Y_COLUMNS)]]
"""A point's row or, for a value among replicates side by side, its row and its replicate."""

_SHOWN_STOPS = 400
_MOST_SEARCHED = 20_000


@dataclass(frozen=True, eq=False)
class Points:
    """The complete rows that pass the filter, in the table's order. Dates are milliseconds since 1970.

    They are cached, so they must not refer to their table, which would then outlive its own place in the cache.
    """

    key: str
    """A cache key, which is the same for the same points in any process."""
    rows: NDArray[np.int64]
    predictors: dict[str, Array]
    y: Array
    sigma: Array | None
    x_sigma: Array | None
    kept: NDArray[np.bool_]
    groups: pd.Categorical | None
    x_axis: Axis
    y_axis: Axis
    notes: tuple[str, ...]
    x_units: tuple[str, ...] = ()
    """The unit of each predictor."""
    trials: Array | None = None
    """If y is k of n, each n. `y` is then the share k / n, or k itself in a row whose n is below 1."""
    are_values: bool = True
    """Whether each point is one value of the table. One that sums up several, as a mean does, cannot be dragged."""
    replicates: NDArray[np.int64] | None = None
    """If replicates stand side by side, which of its row's values each point is, from 1."""
    series_columns: Replicates | None = None
    """The columns that `replicates` counts, if they hold several series."""
    values: "Points | None" = None
    """If the points are means, the values that they are the means of."""
    unknowns: tuple[int, ...] = ()
    """The positions, in the table of values, of the rows whose x is to be read off the curve."""
    incomplete: int = 0
    """How many rows, or values of replicates, pass the filter and are dropped for a missing number."""
    rows_given: int = 0
    """How many rows there were, if the table has only the complete ones, as that of a fit in Python does."""
    has_empty_x: bool = False
    """Whether there are rows that are unknowns, or could be."""
    bins: Bins | None = None
    """If the points are counts of events, their bins. Each group has a point for every bin."""
    bin_width: float | None = None
    """The width that a model is averaged over."""
    in_stretch: Mask | None = None
    """If the study leaves stretches of x out, which points lie in one. None of those is `kept`."""

    @property
    def x(self) -> Array:
        return next(iter(self.predictors.values()))

    @lazy
    def left_out(self) -> NDArray[np.int64]:
        return self.rows[~self.kept]

    @property
    def out_by_hand(self) -> Mask:
        """Which points are left out one by one or by a lasso, and not for lying in a stretch."""
        return ~self.kept if self.in_stretch is None else ~self.kept & ~self.in_stretch

    def names(self, index: Index) -> NDArray[np.int64]:
        """Return the `PointName` of some points."""
        rows = self.rows[index]
        return rows if self.replicates is None else np.column_stack([rows, self.replicates[index]])

    def in_words(self, names: Sequence[PointName]) -> str:
        """`rows 6 and 7`, `row 4 (replicate 2)`, or `row 4 (Treated 2)`."""

        def column(number: int) -> str:
            return self.series_columns.columns[number - 1] if self.series_columns else f"replicate {number}"

        return name_rows([name if isinstance(name, int) else f"{name[0]} ({column(name[1])})" for name in names])

    @property
    def repeats_side_by_side(self) -> bool:
        """Whether a row of the table gives a series several values."""
        return self.replicates is not None and (self.series_columns is None or self.series_columns.has_repeats)

    def named(self, names: Collection[PointName]) -> Mask:
        """Return which points have one of these names. A row names all its values."""
        chosen = np.isin(self.rows, [name for name in names if isinstance(name, int)])
        if self.replicates is not None:
            codes = [name[0] * MAX_Y_COLUMNS + name[1] for name in names if not isinstance(name, int)]
            chosen |= np.isin(self.rows * MAX_Y_COLUMNS + self.replicates, codes)
        return chosen

    @lazy
    def sets(self) -> Positions:
        """For each point, the number of its set of replicates. The sets are counted from 0 in the table's order."""
        return self._sets(slice(None))

    @lazy
    def has_replicates(self) -> bool:
        """Whether many points share their x with another. Of a long table only the lowest x are looked at."""
        sets = self._sets(
            slice(None) if len(self.y) <= _MOST_SEARCHED else self.x <= self.stops[len(self.stops) // 100]
        )
        return sets.max() + 1 <= 0.8 * len(sets)

    def _sets(self, index: Index) -> Positions:
        keys: list[Any] = [*self.predictors.values(), self.groups, self.rows if self.repeats_side_by_side else None]
        frame = pd.DataFrame({at: key[index] for at, key in enumerate(keys) if key is not None})
        return frame.groupby(list(frame), sort=False).ngroup().to_numpy()

    @lazy
    def ascending(self) -> bool:
        return bool(np.all(self.x[1:] >= self.x[:-1]))

    @lazy
    def stops(self) -> Array:
        """Where the window's slider can rest: values of x, evenly spaced by rank and with both ends."""
        sample = self.x[:: len(self.x) // 20_000 + 1]
        distinct = np.unique(np.concatenate([sample, [self.x.min(), self.x.max()]]))
        return distinct[np.linspace(0, len(distinct) - 1, min(len(distinct), _SHOWN_STOPS)).round().astype(int)]

    def arguments(self, index: Index) -> dict[str, NDArray[Any]]:
        """Return the predictors of some points, as a fit takes them."""
        return {name: column[index] for name, column in self._arguments.items()}

    def columns(self, index: Index) -> dict[str, Any]:
        """Return all that a fit takes of some points."""
        columns = {"y": self.y, "rows": self.rows, "sigma": self.sigma, "x_sigma": self.x_sigma}
        given = {name: of[index] for name, of in columns.items() if of is not None}
        if self.trials is not None:
            given |= {"y": self.counts(index), "trials": self.trials[index]}
        return {"x": self.arguments(index)} | given

    def counts(self, index: Index) -> Array:
        """Return y as the table has it, which for k of n is k."""
        return self.y[index] if self.trials is None else (self.y[index] * self.trials[index].clip(1)).round(8)

    @lazy
    def _arguments(self) -> dict[str, NDArray[Any]]:
        return {**self.predictors, next(iter(self.predictors)): self.x_axis.values(self.x)}

    @lazy
    def time_origin(self) -> Any:
        """The earliest date. Every window and group counts from it, so that a parameter keeps its meaning."""
        return self.x_axis.values(self.stops[0])[()] if self.x_axis.dates else None

    def within(self, window: Range, group: str | None = None) -> Index:
        """Return the positions of a group's kept points whose x lies in the window, ends included."""
        low, high = limits(window)
        if group is None and not len(self.left_out):
            if window == (None, None):
                return slice(None)
            if self.ascending:  # A slice spares copying a long series on each move of the window.
                return slice(np.searchsorted(self.x, low), np.searchsorted(self.x, high, "right"))
        own = slice(None) if group is None else self.of_series(group)
        chosen = self.kept[own] & (self.x[own] >= low) & (self.x[own] <= high)
        return np.flatnonzero(chosen) if isinstance(own, slice) else own[chosen]

    @property
    def series(self) -> pd.Index | None:
        """The names of the series, in the table's order."""
        return None if self.groups is None else self.groups.categories

    def of_series(self, label: str) -> Positions:
        """Return the positions of a series' points, with no pass over those of the others."""
        assert self.series is not None
        (order, edges), number = self._by_series, self.series.get_loc(label)
        return order[edges[number] : edges[number + 1]]

    def among(self, labels: Iterable[str]) -> Mask:
        """Return which points belong to one of these series. If there are no series, all do."""
        chosen = np.full(len(self.y), self.groups is None)
        for label in labels:
            chosen[self.of_series(label)] = True
        return chosen

    @lazy
    def _by_series(self) -> tuple[Positions, Positions]:
        assert self.groups is not None
        sizes = np.bincount(self.groups.codes, minlength=len(self.groups.categories))
        return self.groups.codes.argsort(kind="stable"), np.append(0, sizes.cumsum())
