"""A pandas frame as a table for the workbench."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from leastwise.data.table import Table, unique_names
from leastwise.errors import InputError
from leastwise.fitting.headings import heading
from leastwise.study.dataframes import as_frame, table_of_columns


def table_of(data: Any) -> Table:
    """Return a frame's columns, after its index if that has a name or holds dates. Durations are in seconds."""
    if not isinstance(data, pd.DataFrame | pd.Series | Mapping | np.ndarray):
        raise InputError(f"explore takes a DataFrame, a dict of columns, a table or a file, not {data!r:.40}.")
    frame = as_frame(data)
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    indexes = [each for each in levels if each.name is not None or _measures(each)]
    if not indexes and frame.shape[1] == 1:
        indexes = [pd.RangeIndex(1, len(frame) + 1, name="Row")]
    columns = [*(pd.Series(each, name=each.name or "Index") for each in indexes), *(each for _, each in frame.items())]
    if not len(frame) or len(columns) < 2:
        raise InputError("There is nothing to explore: the data have no rows, or no columns.")
    given = (" ".join(map(str, each.name)) if isinstance(each.name, tuple) else str(each.name) for each in columns)
    names = unique_names([heading(each, name) for each, name in zip(columns, given, strict=True)])
    return table_of_columns(dict(zip(names, columns, strict=True)))


def _measures(index: pd.Index) -> bool:
    """Return whether an index holds times or floats, and so is more than labels for the rows."""
    return index.dtype.kind in "Mmf" or isinstance(index.dtype, pd.PeriodDtype)
