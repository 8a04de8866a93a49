"""What every solver is given: checked rows, and the error to minimise."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Index: TypeAlias = NDArray[Any] | slice
# Predictor columns by name. The first one is also `x`, whatever its name; dates are already numbers.
Predictors: TypeAlias = Mapping[str, Array]


@dataclass(frozen=True)
class Sample:
    """Complete rows: every value is finite and every sigma is positive."""

    predictors: Predictors
    y: Array
    sigma: Array | None = None
    x_sigma: Array | None = None
    numbers: NDArray[np.int64] | None = None
    """Each row's number for the user, where it is not simply 1, 2, 3, …"""

    @property
    def x(self) -> Array:
        return next(iter(self.predictors.values()))

    @property
    def rows(self) -> NDArray[np.int64]:
        return np.arange(1, len(self.y) + 1) if self.numbers is None else self.numbers

    def take(self, index: Index) -> "Sample":
        return Sample(
            {name: column[index] for name, column in self.predictors.items()},
            self.y[index],
            None if self.sigma is None else self.sigma[index],
            None if self.x_sigma is None else self.x_sigma[index],
            self.rows[index],
        )


@dataclass(frozen=True)
class Objective:
    """The p-norm of residual / sigma; with `quantile`, norm 1 tilted to leave that share of points below."""

    norm: float = 2.0
    quantile: float | None = None
    absolute_sigma: bool = True
