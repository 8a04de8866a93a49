"""A fit's peaks or pieces as a DataFrame."""

from collections.abc import Callable, Sequence
from weakref import WeakKeyDictionary

import pandas as pd

from leastwise.fitting.inference.components import ComponentRow, component_rows
from leastwise.fitting.inference.estimates import Estimate
from leastwise.fitting.inference.quantities import NamedQuantity
from leastwise.fitting.inference.uncertainty import uncertainty
from leastwise.fitting.result import Result

_tables: WeakKeyDictionary[Result, pd.DataFrame] = WeakKeyDictionary()
"""The tables of living results whose intervals took work."""


def components_table(result: Result) -> pd.DataFrame:
    """Return a row for each component. Where there are breaks, whose ± would mislead, it has 95% intervals too."""
    rows = component_rows(result)
    if not result.specification.model.has_breaks:
        return _table(result, rows, lambda cell: Estimate(cell.value, cell.stderr), ["stderr"])
    if result not in _tables:
        _tables[result] = _table(result, rows, uncertainty(result).of, ["stderr", "low", "high"])
    return _tables[result].copy()


def _table(
    result: Result, rows: Sequence[ComponentRow], estimate: Callable[[NamedQuantity], Estimate], fields: list[str]
) -> pd.DataFrame:
    suffixes = {"value": "", **{field: f"_{field}" for field in fields}}
    estimates = [{name: estimate(cell) for name, cell in row.cells.items()} for row in rows]
    records = [
        {name + suffix: getattr(each, field) for name, each in row.items() for field, suffix in suffixes.items()}
        for row in estimates
    ]
    table = pd.DataFrame(records, pd.Index([row.name for row in rows], name="component"), dtype=float)
    places = {name for row in rows for name, cell in row.cells.items() if cell.dimension == "place"}
    for column in table.columns.intersection([name + end for name in places for end in ("", "_low", "_high")]):
        x = table[column].to_numpy() + result.curve.origin
        table[column] = result.conversion.as_given(x, result.sample.x_name)
    return table.assign(kind=[row.kind for row in rows]) if any(row.kind for row in rows) else table
