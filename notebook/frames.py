"""A pandas frame as a table for the workbench."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from leastwise.data.table import Table, text_column, unique_names
from leastwise.errors import InputError, refusing
from leastwise.fitting.headings import heading, unit_of
from leastwise.study.tables import FROM_PYTHON
from leastwise.unit_names import unit_in_name


def table_of(data: Any) -> Table:
    """Return a frame's columns, after its index if that has a name or holds dates. Durations are in seconds."""
    if not isinstance(data, pd.DataFrame | pd.Series | Mapping | np.ndarray):
        raise InputError(f"explore takes a DataFrame, a dict of columns, a table or a file, not {data!r:.40}.")
    with refusing("The columns must be equally long, with one value in each row.", ValueError, TypeError):
        frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data)
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    indexes = [each for each in levels if each.name is not None or each.dtype.kind in "Mmf" or _has_periods(each)]
    if not indexes and frame.shape[1] == 1:
        indexes = [pd.RangeIndex(1, len(frame) + 1, name="Row")]
    columns = [*(pd.Series(each, name=each.name or "Index") for each in indexes), *(each for _, each in frame.items())]
    if not len(frame) or len(columns) < 2:
        raise InputError("There is nothing to explore: the data have no rows, or no columns.")
    given = (" ".join(map(str, each.name)) if isinstance(each.name, tuple) else str(each.name) for each in columns)
    names = unique_names([heading(each, name) for each, name in zip(columns, given, strict=True)])
    units = {name: unit_of(each, name, "second") for name, each in zip(names, columns, strict=True)}
    values = pd.DataFrame({name: _values(each) for name, each in zip(names, columns, strict=True)})
    return Table(values, FROM_PYTHON, units={name: unit for name, unit in units.items() if unit != unit_in_name(name)})


def _has_periods(values: Any) -> bool:
    return isinstance(values.dtype, pd.PeriodDtype)


def _values(column: pd.Series) -> Any:
    """Return a column as a table holds it: floats, dates in UTC, or text."""
    if _has_periods(column):
        column = column.dt.to_timestamp()
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).infer_objects()
    held = pd.api.types.infer_dtype(column)
    if held in ("floating", "integer", "mixed-integer-float", "decimal"):
        return column.to_numpy(float, na_value=np.nan)
    if held in ("datetime64", "datetime", "date"):
        return pd.to_datetime(column, utc=True).to_numpy("datetime64[us]")
    if held in ("timedelta64", "timedelta"):
        return pd.to_timedelta(column).dt.total_seconds().to_numpy()
    return text_column(*pd.factorize(column.map(str, na_action="ignore")))
