"""The part of a script that holds its points, or reads them from a file."""

import io
import textwrap
from collections.abc import Mapping
from dataclasses import replace

import pyarrow as pa
import pyarrow.csv

from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array
from leastwise.report.exports.equations import python_arguments

MOST_INLINE_ROWS = 2000
POINTS_FILE = "points.csv"


def script_points(result: Result) -> bytes:
    """Return the `points.csv` that the script of a long table reads."""
    columns, content = script_columns(all_points(result)), io.BytesIO()
    content.write(f"# {','.join(columns)}\n".encode())
    pyarrow.csv.write_csv(pa.table(columns), content, pyarrow.csv.WriteOptions(include_header=False))
    return content.getvalue()


def all_points(result: Result) -> Result:
    """Return the result with the rows of any series that it shares parameters with, as if all were of one series."""
    whole = result.whole
    predictors = {name: whole.sample.predictors[name] for name in result.sample.predictors}
    return replace(whole, sample=replace(whole.sample, predictors=predictors))


def wrap_statement(statement: str) -> str:
    """Return a statement with a long list of numbers on several lines."""
    return textwrap.fill(statement, 100, subsequent_indent="    ", break_on_hyphens=False)


def script_columns(result: Result) -> dict[str, Array]:
    sample = result.sample
    predictors = {code: sample.predictors[name] for name, code in python_arguments(result).items()}
    columns = {**predictors, "y": sample.y, "sigma": sample.sigma, "x_sigma": sample.x_sigma, "trials": sample.trials}
    return {name: values for name, values in columns.items() if values is not None}


def data_code(result: Result, points_file: str, made: Mapping[str, str]) -> str:
    """Return the statements that define the predictors, y and its error bars.

    A long table is read from the `points_file`, if one is named.
    """
    columns, calendars = script_columns(result), result.conversion.calendars
    lines = [
        f"# {code} is {name!a}" + (f", in {calendars[name].describe()}" if name in calendars else "")
        for name, code in python_arguments(result).items()
        if name != code or name in calendars
    ]
    lines += ["# y is the share k / n, and trials is n."] * ("trials" in columns)
    if points_file and result.n > MOST_INLINE_ROWS:
        lines.append(f'{", ".join(columns)} = np.loadtxt("{points_file}", delimiter=",", unpack=True)')
    else:
        arrays = (f"{name} = np.array({values.tolist()})" for name, values in columns.items() if name not in made)
        lines += map(wrap_statement, arrays)
    lines += [f"{name} = {code}" for name, code in made.items()]
    return "\n".join([*lines, *([] if "sigma" in columns or result.noise.family else ["sigma = np.ones(len(y))"]), ""])
