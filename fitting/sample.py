"""The checked rows that every solver is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Positions: TypeAlias = NDArray[np.intp]
Index: TypeAlias = NDArray[Any] | slice
# Predictor columns by name. The first one is also `x`, whatever its name; dates are already numbers.
Predictors: TypeAlias = Mapping[str, Array]

EPSILON = float(np.finfo(float).eps)
SEED = 1805
"""Every random choice starts from this, so that an answer depends on its data alone."""
SERIES = "\0series"
"""In a joint fit of several series, the name of a last predictor, which holds the position of each row's series."""


def x_of(predictors: Predictors) -> Array:
    return next(iter(predictors.values()))


@dataclass(frozen=True, kw_only=True)
class Sample:
    """Complete rows: every value is finite and every sigma is positive."""

    predictors: Predictors
    y: Array
    sigma: Array | None = None
    x_sigma: Array | None = None
    trials: Array | None = None
    """The n of k of n. Once the rows are checked, y is the share k / n."""
    numbers: NDArray[np.int64] | None = None
    """Each row's number for the user, where it is not simply 1, 2, 3, …"""
    absorbed: Array | None = None
    """In a joint fit, each row's leverage in those of its series' parameters that are not among the coordinates."""

    @property
    def x(self) -> Array:
        return next(iter(self.predictors.values()))

    @property
    def x_name(self) -> str:
        return next(iter(self.predictors))

    @property
    def rows(self) -> NDArray[np.int64]:
        return np.arange(1, len(self.y) + 1) if self.numbers is None else self.numbers

    @property
    def absorbed_parameters(self) -> int:
        return 0 if self.absorbed is None else round(self.absorbed.sum())

    def take(self, index: Index) -> "Sample":
        """Return some of the rows, with all their columns and their numbers. Positions are not negative."""
        columns = {name: values[index] for name, values in vars(self).items() if isinstance(values, np.ndarray)}
        if self.numbers is None:
            # Positions give the numbers, without numbering a million rows to keep a few.
            columns["numbers"] = self.rows[index] if isinstance(index, slice) or index.dtype == bool else index + 1
        return Sample(predictors={name: column[index] for name, column in self.predictors.items()}, **columns)

    def thinned(self, most: int) -> "Sample":
        """Return the sample, or a seeded random choice of `most` of its rows."""
        return self if len(self.y) <= most else self.take(self.some_positions(most))

    def some_positions(self, most: int) -> Positions:
        """Return the positions of the rows that `thinned` keeps."""
        if len(self.y) <= most:
            return np.arange(len(self.y))
        if self.absorbed is None:
            return np.sort(np.random.default_rng(SEED).choice(len(self.y), most, replace=False))
        # The series that have coordinates get equal shares, so that a short one is not lost among long ones.
        rows = np.random.default_rng(SEED).permutation(np.flatnonzero(self.absorbed == 0))
        rows = rows[np.argsort(self.predictors[SERIES][rows], kind="stable")]
        ranks = np.arange(len(rows)) - np.searchsorted(*[self.predictors[SERIES][rows]] * 2)
        return np.sort(rows[np.argsort(ranks, kind="stable")[:most]])
