"""The names and units that come with a caller's columns, as those of pandas and xarray have them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np


class Headings(NamedTuple):
    """What the columns are called on an axis. A formula still knows a single predictor as x."""

    x: tuple[str, ...] = ("x",)
    y: str = "y"
    series: str = "series"

    @classmethod
    def of(cls, predictors: Mapping[str, Any], y: Any) -> "Headings":
        return cls(tuple(map(heading, predictors.values(), predictors)), heading(y, "y"))


def heading(column: Any, otherwise: str) -> str:
    """Return a column's name. One that a formula knows it by comes first, unless that only stands for its role."""
    if type(column) is np.ndarray:
        return otherwise
    name = _name(column) if otherwise in Headings._fields else otherwise
    return _looked_up(column, "names", name) or name or otherwise


def unit_of(column: Any, otherwise: str, time_unit: str) -> str:
    """Return the unit that a column's `attrs` give, or else the one in its name. Durations are in the time unit."""
    kind = getattr(getattr(column, "dtype", None), "kind", "")
    if kind in ("m", "M"):
        return time_unit * (kind == "m")
    if attrs := getattr(column, "attrs", None):
        said = (_looked_up(column, "units", _name(column)), attrs.get("units"), attrs.get("unit"))
        if given := next((each.strip() for each in said if each and isinstance(each, str)), ""):
            return given
    if (name := heading(column, otherwise)) in Headings._fields:
        return ""
    from leastwise.unit_names import unit_in_name  # A fit of plain arrays does not wait for its patterns.

    return unit_in_name(name)


def _name(column: Any) -> str:
    """Return the name of a Series or an Index, or of the one column of a DataFrame."""
    names = list(getattr(column, "columns", [getattr(column, "name", None)]))
    return names[0] if len(names) == 1 and isinstance(names[0], str) else ""


def _looked_up(column: Any, key: str, name: str) -> str:
    """Return a column's entry in a dict among its `attrs`, which pandas hands from a DataFrame to each column."""
    entries = getattr(column, "attrs", {}).get(key)
    found = entries.get(name) if isinstance(entries, Mapping) else None
    return found if isinstance(found, str) else ""
