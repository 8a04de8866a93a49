"""What a method of fitting many series hands back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Mapping
from typing import Any, TypeAlias

import pandas as pd

from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array

Progress: TypeAlias = Callable[[int, int], object]
"""It is called with the work done and the work in all. An exception from it ends the work."""
ERRORS = ("e1", "e2", "einf", "rss", "r2")
MEASURED = ("rows", *ERRORS, "problem")
"""The columns that every table has, after its parameters and quantities."""


class Fits(ABC):
    """A fit for each series, by its position. It need not make a `Result` until one is asked for."""

    @abstractmethod
    def result(self, position: int) -> Result:
        """Return one series' result, or raise the `InputError` that says why it has none."""

    @abstractmethod
    def table(self) -> pd.DataFrame:
        """Return a row for each series: each parameter and quantity, NAME_stderr, rows, the `ERRORS` and problem."""

    @abstractmethod
    def residuals(self) -> Array:
        """Return y - fitted for each of the ordered rows; NaN in a series that has no fit."""


def table_of(columns: Mapping[str, Any], sizes: Any, errors: Mapping[str, Any], problems: Any) -> pd.DataFrame:
    """Return the table of these columns of values and errors."""
    measured = sizes, *(errors[name] for name in ERRORS), problems
    return pd.DataFrame({**columns, **dict(zip(measure_names(columns), measured, strict=True))})


def measure_names(taken: Container[str]) -> list[str]:
    """Return the names of the `MEASURED` columns. A parameter called r2 keeps that name, and the measure is r2_."""

    def unused(name: str) -> str:
        return unused(f"{name}_") if name in taken else name

    return list(map(unused, MEASURED))
