"""Computed columns, replicates and series for Python, as pandas frames. They are made as a study's are."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.study.dataframes import as_frame, table_of_columns
from leastwise.study.edits import defining
from leastwise.study.model import Source, Study
from leastwise.study.preparing.columns.formulas import split_definition
from leastwise.study.preparing.columns.sheet import Sheet
from leastwise.study.preparing.points import Points, select_points
from leastwise.study.preparing.repeats import name_for_replicates, series_columns
from leastwise.study.preparing.table import prepare_table
from leastwise.study.view import SPREADS, BarKind

Errors = Mapping[str, str | float] | None
_BLANK = Study(source=Source(), x=("",), y="")


def add_columns(
    data: Table | pd.DataFrame | Mapping[str, Any], *definitions: str, errors: Errors = None
) -> pd.DataFrame:
    """Return the data with computed columns, each given as `NAME = FORMULA`.

    `errors` gives standard deviations of the inputs, each a number or a column. They are carried through to a column
    `NAME error`, and so are those of a column that is named like another's error bars. Undefined values are NaN.
    """
    _check(definitions, errors)
    frame = data.frame if isinstance(data, Table) else as_frame(data)
    table, computed = (
        _as_table(data if isinstance(data, Table) else frame),
        [split_definition(text) for text in definitions],
    )
    sheet = Sheet.of(_BLANK.replace(computed=computed), table)
    given = {
        name if name in sheet.formulas else table.column(name): (
            size if size in sheet.formulas else defining.read_error(table, str(size))
        )
        for name, size in (errors or {}).items()
    }
    columns, _ = replace(sheet, given_errors=defining.named_errors(sheet) | given).new_columns()
    added = frame.copy(deep=False)
    for name, values in columns.items():
        # An array that is only another name for an input is read-only, and must not stay shared with it.
        added[name] = pd.Series(values, frame.index, copy=not values.flags.writeable)
    return added


def replicates(
    data: Table | pd.DataFrame | Mapping[str, Any],
    x: str,
    y: str | Sequence[str],
    *definitions: str,
    name: str | None = None,
    means: BarKind | None = None,
    errors: Errors = None,
) -> pd.DataFrame:
    """Return replicates as points to fit, in the columns `row`, `x`, `y`, and `sigma` if they have errors.

    `y` is several columns side by side, which formulas know by their `name`, or one column with repeated x. With
    `definitions`, the last of them is y. `means` is "se" or "sd" for the means with those errors; by default every
    value is a point. `attrs["notes"]` says what was done and left out.
    """
    if means is not None and means not in SPREADS:
        raise InputError(f'means is "se", "sd" or None, not {means!r:.40}.')
    _check(definitions, errors)
    table, together = _renumbered(data), None
    if not isinstance(y, str):
        columns = [table.column(each) for each in y]
        together = defining.replicates_of(name or name_for_replicates(table, columns, list(table.frame)), columns)
    study = defining.add_columns(_blank_study(table), table, definitions, together)
    for column, size in (errors or {}).items():
        study = defining.set_input_error(study, table, column, str(size))
    prepared = prepare_table(study, table)
    x = prepared.column(x)
    fitted = [each for each in study.defined_columns if each != x][-1:] or [prepared.column(str(y))]
    sigma = None if means else prepared.error_columns.get(fitted[0])
    points = select_points(study.replace(x=[x], y=fitted[0], sigma=sigma, means=means), table)
    given = {"row": points.rows, "x": points.x_axis.values(points.x), "y": points.y, "sigma": points.sigma}
    frame = pd.DataFrame({label: values for label, values in given.items() if values is not None})
    return _described(frame, points)


def series(
    data: Table | pd.DataFrame | Mapping[str, Any], x: str, y: Sequence[str] | None = None, *, each: bool = False
) -> pd.DataFrame:
    """Return series that stand side by side as points to fit, in the columns `row`, `x`, `y` and `series`.

    `y` names their columns; by default those are the ones that look like series, or else all that measure something.
    Columns named like `Control 1` and `Control 2` are replicates of one series, unless `each` is a series of its own.
    Where each has an x of its own, as in `x1, y1, x2, y2`, `x` is any of those.
    Empty cells give no point. `attrs["notes"]` says what else was left out.
    """
    table = _renumbered(data)
    x = table.column(x)
    columns = series_columns(table, x) if y is None else list(map(table.column, [y] if isinstance(y, str) else y))
    layout = "series" if each else defining.likely_layout(columns)
    together = defining.replicates_of(
        name_for_replicates(table, columns, list(table.frame)), columns, layout, [*table.frame]
    )
    together = defining.with_own_x(together, table, x, [*table.frame])
    study = _BLANK.replace(x=[together.x_name or x], y=together.name, replicates=together, group=together.heading)
    points = select_points(study, table)
    frame = pd.DataFrame(
        {"row": points.rows, "x": points.x_axis.values(points.x), "y": points.y, "series": points.groups}
    )
    frame = frame.sort_values("series", kind="stable", ignore_index=True)
    return _described(frame, points)


def _described(frame: pd.DataFrame, points: Points) -> pd.DataFrame:
    """Return the frame with its notes, and with the names and units that a fit takes for its columns x and y."""
    axes = {"x": points.x_axis, "y": points.y_axis}
    frame.attrs["notes"] = list(points.notes)
    frame.attrs["names"] = {name: axis.label for name, axis in axes.items()}
    frame.attrs["units"] = {name: axis.unit for name, axis in axes.items()}
    return frame


def _check(definitions: Sequence[Any], errors: Any) -> None:
    if not all(isinstance(text, str) for text in definitions):
        raise InputError('Give each definition as a text of its own, such as "P = V*I".')
    if errors is not None and not (isinstance(errors, Mapping) and all(map(np.isscalar, errors.values()))):
        raise InputError('errors gives each input one number or the name of a column, as in {"V": 0.1, "I": "dI"}.')


def _blank_study(table: Table) -> Study:
    first = table.frame.columns[0]
    return _BLANK.replace(x=(first,), y=first)


def _renumbered(data: Any) -> Table:
    """Return the data as a table whose rows count from 0, as a study needs them."""
    table = _as_table(data)
    return replace(table, frame=table.frame.reset_index(drop=True))


def _as_table(data: Any) -> Table:
    if isinstance(data, Table):
        return data
    frame = as_frame(data)
    columns = {str(name): column for name, column in frame.items()}
    if not columns or len(columns) < frame.shape[1]:
        raise InputError("The data need columns, each with a name of its own.")
    return table_of_columns(columns)
