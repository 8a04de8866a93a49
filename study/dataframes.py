"""How the columns of a pandas frame become a table, for every Python function that takes one."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from leastwise.data.table import Table, text_column
from leastwise.errors import refusing
from leastwise.fitting.headings import unit_of
from leastwise.study.tables import FROM_PYTHON
from leastwise.unit_names import unit_in_name


def as_frame(data: Any) -> pd.DataFrame:
    with refusing(
        "The data must be a table, a DataFrame, or a mapping of equally long columns.", ValueError, TypeError
    ):
        return data if isinstance(data, pd.DataFrame) else pd.DataFrame(data)


def table_of_columns(columns: Mapping[str, pd.Series]) -> Table:
    """Return the columns under these names, with the units that their `attrs` give. Durations are in seconds."""
    units = {name: unit_of(each, name, "second") for name, each in columns.items()}
    values = pd.DataFrame({name: _values(each) for name, each in columns.items()}, copy=False)
    return Table(values, FROM_PYTHON, units={name: unit for name, unit in units.items() if unit != unit_in_name(name)})


def _values(column: pd.Series) -> Any:
    """Return a column as a table holds it: floats, dates in UTC, or text. True is 1, and False is 0."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).infer_objects()
    held = pd.api.types.infer_dtype(column)
    if held in ("floating", "integer", "mixed-integer-float", "decimal", "boolean"):
        return column.to_numpy(float, na_value=float("nan"))
    if held in ("datetime64", "datetime", "date"):
        return pd.to_datetime(column, utc=True).to_numpy("datetime64[us]")
    if held in ("timedelta64", "timedelta"):
        return pd.to_timedelta(column).dt.total_seconds().to_numpy()
    return text_column(*pd.factorize(column if held == "string" else column.map(str, na_action="ignore")))
