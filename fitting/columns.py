"""Whatever a caller passes as a column, as an array of floats or dates that nobody else can change."""

import datetime
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import InputError

Column = NDArray[Any]


def has_names(x: Any) -> bool:
    """Return whether x gives its columns by name, as a mapping or a DataFrame does."""
    return isinstance(x, Mapping) or hasattr(x, "columns")


def split_predictors(x: Any) -> dict[str, Any]:
    """Return the columns of x by name: `x` if it is one column, and x1, x2, … if it is a matrix."""
    if has_names(x):
        names = list(x if isinstance(x, Mapping) else x.columns)
        labels = [name if isinstance(name, str) else f"x{place}" for place, name in enumerate(names, 1)]
        if len(set(labels)) < len(labels):
            twice = next(label for label in labels if labels.count(label) > 1)
            raise InputError(f"Two predictors are both named {twice!r}; rename one of them.")
        columns = {label: x[name] for label, name in zip(labels, names, strict=True)}
    elif getattr(x := _sequence(x, "x"), "ndim", 1) == 2:
        columns = {f"x{place}": column for place, column in enumerate(x.T, 1)}
    else:
        return {"x": x}
    if not columns:
        raise InputError("x has no columns; give at least one predictor.")
    return columns


def time_zone(values: Any) -> str | None:
    """Return the zone of a column of dates, if it has one."""
    cells = values if getattr(values, "ndim", 1) == 1 else np.ravel(values)
    zone = getattr(next((cell for cell in cells if not _is_missing(cell)), None), "tzinfo", None)
    return None if zone is None else str(zone)


def read_column(values: Any, name: str, rows: NDArray[np.int64] | None = None) -> Column:
    """Return floats with NaN where a value is missing, or dates or durations with NaT."""
    if type(values := _sequence(values, name)) is not np.ndarray:
        values = _unwrap(values)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        found = "a single value" if values.ndim == 0 else f"an array of shape {values.shape}"
        raise InputError(f"{name} must be one column of values, not {found}.")
    kind = values.dtype.kind
    if kind in "fiub":
        return values if values.dtype == float and is_frozen(values) else values.astype(float)
    if kind in "Mm":
        # Months and years have no fixed length, so numpy will not subtract or divide them.
        coarse = np.datetime_data(values.dtype)[0] in ("Y", "M", "generic")
        return values.astype(f"{kind}8[s]" if coarse else values.dtype)
    if kind == "c":
        raise InputError(f"{name} holds complex numbers; fit its real part or its magnitude.")
    return _read_cells(values.tolist(), name, rows)


def _sequence(values: Any, name: str) -> Any:
    if hasattr(values, "ndim"):
        return values
    try:
        return np.asarray(list(values) if hasattr(values, "__next__") else values)
    except ValueError:
        raise InputError(f"The rows of {name} differ in length; give one value for each row.") from None


def _unwrap(values: Any) -> Column:
    """Return a plain array from a masked one or from pandas."""
    if isinstance(values, np.ma.MaskedArray):
        if values.dtype.kind in "fiub":
            return np.ma.filled(values.astype(float), np.nan)
        return np.where(np.ma.getmaskarray(values), None, values.data.astype(object))  # type: ignore[call-overload]
    dtype = getattr(values, "dtype", None)
    if getattr(dtype, "tz", None) is not None:
        return np.asarray(values.to_numpy(dtype=f"datetime64[{values.dtype.unit}]"))
    if hasattr(dtype, "na_value") and values.dtype.kind in "fiub":
        return np.asarray(values.to_numpy(dtype=float, na_value=np.nan))
    return np.asarray(values)


def is_frozen(values: Any) -> bool:
    """Return whether the array and all that it is a view of are read-only, so that it need not be copied."""
    while isinstance(values, np.ndarray) and not values.flags.writeable:
        values = values.base
    return values is None


def _is_missing(cell: Any) -> bool:
    pandas = sys.modules.get("pandas")
    if cell is None or cell is np.ma.masked or (pandas and (cell is pandas.NA or cell is pandas.NaT)):
        return True
    return isinstance(cell, float) and cell != cell


def _is_time(cell: Any) -> bool:
    return isinstance(cell, datetime.date | np.datetime64)


def _read_cells(cells: list[Any], name: str, rows: NDArray[np.int64] | None) -> Column:
    first = next((cell for cell in cells if not _is_missing(cell)), None)
    read: Any = float
    dtype, noun = "float64", "number"
    if _is_time(first):
        read, dtype, noun = _read_date, "datetime64[us]", "date"
    elif isinstance(first, datetime.timedelta | np.timedelta64):
        read, dtype, noun = np.timedelta64, "timedelta64[us]", "duration"
    column = np.empty(len(cells), dtype)
    for position, cell in enumerate(cells):
        try:
            column[position] = None if _is_missing(cell) else read(cell)
        except (TypeError, ValueError, OverflowError):
            row = position + 1 if rows is None or position >= len(rows) else rows[position]
            raise InputError(
                f"{name} is {cell!r:.40} in row {row}, which is not a {noun}; correct it or leave it out."
            ) from None
    return column


def _read_date(cell: Any) -> np.datetime64:
    if not _is_time(cell):
        raise TypeError
    if getattr(cell, "tzinfo", None) is not None:
        cell = cell.astimezone(datetime.UTC).replace(tzinfo=None)
    return np.datetime64(cell, "us")
