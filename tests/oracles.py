"""Answers got another way."""

import json
from pathlib import Path

import numpy as np
from scipy.optimize import linprog


def least_absolute(design, y):
    """The norm-1 coefficients and their mean absolute error, from the primal linear programme."""
    n, k = design.shape
    split = np.hstack([design, np.eye(n), -np.eye(n)])
    best = linprog([0] * k + [1] * 2 * n, A_eq=split, b_eq=y, bounds=[(None, None)] * k + [(0, None)] * 2 * n)
    return best.x[:k], best.fun / n


TRAPS = {case["id"]: case for case in json.loads(Path(__file__).with_name("traps.json").read_text())}
# What each trap's notes or refusal must hold, in whatever words.
MUST_SAY = {
    "nan": "row 3",
    "zero-sigma": "row 3",
    "r2-no-intercept": "worse than a constant",
    "log-domain": "row 1",
    "one-distinct-x": "1 distinct x",
    "redundant-parameters": "a and c",
    "constant-y": "R² is undefined",
}


def trap_file(case, folder):
    """The trap as a file, with the columns x, y and perhaps sigma unless it brings its own text."""
    names = [name for name in ("x", "y", "sigma") if name in case]
    rows = [["" if cell is None else repr(cell) for cell in row] for row in zip(*map(case.get, names), strict=True)]
    path = folder / f"{case['id']}.csv"
    path.write_text(case.get("csv") or "\n".join(map(",".join, [names, *rows])))
    return path
