"""The parts of a script that are particular to a joint fit: one function fits all series, and each takes its share."""

import textwrap
from typing import cast

import numpy as np

from leastwise.fitting.groups.joint.curve import JointCurve
from leastwise.fitting.result import Result
from leastwise.fitting.sample import SERIES
from leastwise.report.exports.scripts.model import arguments_code, ending_code, free_parameters, model_code
from leastwise.report.exports.scripts.points import all_points, data_code, script_columns, wrap_statement

_SHARING = """\
# Each series has a row of parameters. A shared one has one place in p, and any other a place for each series.
{table}
shared, columns = np.array({shared}), np.arange(table.shape[1])
places = np.where(shared, 0, len(columns) * np.arange(len(table))[:, None]) + columns
firsts, slots = np.unique(places, return_inverse=True)
slots, found, kinds = slots.reshape(table.shape), table.ravel()[firsts], firsts % len(columns)
used = np.arange(len(y)).repeat(len(columns)), slots[series].ravel()
pattern = scipy.sparse.coo_array((np.ones(len(used[0])), used)) if len(found) > 100 else None
of_one_series = model


def model({arguments}, p):
    return of_one_series({arguments}, p[slots][series].T)

"""
_OF_SERIES = """\
table, series, points = {name}
{columns} = (column[series == {position}] for column in points)
p = table[{position}]
"""


def sharing_code(result: Result, points_file: str) -> tuple[str, str]:
    """Return the statements that define the points of all series, and those that define their `model` and its start.

    That start is `found`, and `kinds` tells which of the free parameters each of its entries is.
    """
    points, free = all_points(result), free_parameters(result)
    sizes = np.bincount(np.asarray(result.whole.sample.predictors[SERIES], np.intp)).tolist()
    numbering = wrap_statement(f"series = np.arange({len(sizes)}).repeat({sizes})")
    params = cast(JointCurve, result.curve).of_all_series()
    sharing = _SHARING.format(
        table=wrap_statement(f"table = np.array({np.column_stack([params[name] for name in free]).tolist()})"),
        shared=[name in result.specification.shared for name in free],
        arguments=arguments_code(result),
    )
    return f"{data_code(points, points_file, {})}{numbering}\n", f"{model_code(points)}\n{sharing}"


def function_code(result: Result, name: str, statements: str, answer: str = "") -> str:
    """Return the statements that make the joint fit as a function, whose answer is then kept under this name.

    Unless the code of another `answer` is given, that is what `series_code` takes.
    """
    ending = "return " + (answer or f"p[slots], series, [{', '.join(script_columns(result))}]")
    body = textwrap.indent(f"{statements}{ending}", "    ").replace("\n\n\n", "\n\n")
    return f'\ndef fit_{name}():\n    """Fit all series together."""\n{body}\n\n\n{name} = fit_{name}()\n'


def series_code(result: Result, name: str) -> str:
    """Return the statements that take one series' points and p from the joint fit of this name, and define `f`."""
    taken = _OF_SERIES.format(name=name, columns=", ".join(script_columns(result)), position=result.series)
    return f"{taken}\n{model_code(result)}\n{ending_code(result)}"
