"""A script that fits one model to many cases, such as series or windows. Their rows and starts lie beside it."""

import textwrap
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import orjson

from leastwise.fitting.result import Result
from leastwise.fitting.sample import Sample
from leastwise.report.exports.equations import python_imports
from leastwise.report.exports.scripts.fit import local_code
from leastwise.report.exports.scripts.model import free_parameters
from leastwise.report.exports.scripts.points import script_columns, script_points

_SCRIPT = '''\
"""Leastwise's fit of every {kind}, made again. Each starts from the minimum that Leastwise's search found."""

import json

{imports}


def fit({columns}, first):
{body}
    return dict(zip({names!a}, p.tolist()))


points, table = np.loadtxt("{stem}.csv", delimiter=",", ndmin=2), {{}}
with open("{stem}.json", encoding="utf-8") as file:
    for case in json.load(file):
        x, *others = points[case["from"] : case["to"]].T
        table[case["label"]] = fit(x + case["shift"], *others, case["start"])
        print(ascii(case["label"]), table[case["label"]])
'''


class Case(NamedTuple):
    label: str
    rows: tuple[int, int]
    """The position of its first row, and of the row after its last."""
    origin: float
    """Where its parameters count x from."""
    start: list[float]
    """Its values of the example's `free_parameters`."""


def case_files(stem: str, kind: str, example: Result, sample: Sample, cases: Iterable[Case]) -> dict[str, bytes]:
    """Return the script and its two files. `kind` is its word for a case, which is fitted as the example is."""
    whole = replace(example, sample=sample)
    columns = list(script_columns(whole))
    ones = "" if "sigma" in columns or example.noise.family else "sigma = np.ones(len(y))\n"
    body = ones + local_code(example, "first").strip().replace("\n\n\n", "\n\n")
    script = _SCRIPT.format(
        kind=kind,
        imports=python_imports(body),
        columns=", ".join(columns),
        body=textwrap.indent(body, "    "),
        names=free_parameters(example),
        stem=stem,
    )
    # The script counts x as the example does.
    listed = [
        {"label": label, "from": first, "to": last, "shift": float(example.curve.origin - origin), "start": start}
        for label, (first, last), origin, start in cases
    ]
    return {f"{stem}.py": script.encode(), f"{stem}.csv": script_points(whole), f"{stem}.json": orjson.dumps(listed)}


def numbered(stem: str, count: int) -> list[str]:
    """Return the names for so many scripts. A lone one has no number."""
    return [f"{stem}-{number}" for number in range(1, count + 1)] if count > 1 else [stem] * count
