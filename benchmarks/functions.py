"""Python functions as models, with no start values: NIST's problems and textbook laws, traced and hidden."""

import inspect
import time
import warnings

import numpy as np
from scipy.optimize import curve_fit

import leastwise as lw
from benchmarks.formulas import correct_digits, is_solved, nist_problems
from benchmarks.laws import HELD_OUT, make_cases, numpy_function
from benchmarks.measure import duration, print_table
from leastwise.fitting.formula.parse import parse


def as_function(formula, columns, hidden):
    """The formula as a function of the columns and the parameters. A hidden one takes only floats."""
    inner, names = numpy_function(formula, tuple(columns)), [*columns, *parse(formula, tuple(columns)).parameters]

    def model(*arguments):
        return inner(*arguments[:-1], float(arguments[-1]) if hidden else arguments[-1])

    model.__signature__ = inspect.Signature(
        [inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name in names]
    )
    return model


def timed(fit):
    start = time.process_time()
    try:
        found = fit()
    except (lw.InputError, RuntimeError):
        found = None
    return found, time.process_time() - start


def nist_row(name, solve):
    """`solve` returns whether it reached the certified answer."""
    found = {p["name"]: timed(lambda: solve(p, x, y)) for p, x, y in nist_problems("nonlinear")}  # noqa: B023
    missed, seconds = [name for name, (solved, _) in found.items() if not solved], [s for _, s in found.values()]
    solved = f"{len(found) - len(missed)} of {len(found)}"
    return name, solved, duration(np.median(seconds)), duration(max(seconds)), ", ".join(missed) or "none"


def ours(hidden):
    def solve(problem, columns, y):
        result = lw.fit(columns, y, as_function(problem["formula"], columns, hidden))
        assert result.specification.model.has_formula != hidden
        return correct_digits(problem, result)[0] >= 4

    return solve


def theirs(start):
    def solve(problem, columns, y):
        function, names = numpy_function(problem["formula"], tuple(columns)), parse(problem["formula"], (*columns,))
        first = [problem[start][name] if start else 1.0 for name in names.parameters]
        found = curve_fit(lambda _, *p: function(*columns.values(), *p), None, y, first)[0]
        certified = [problem["certified_parameters"][name] for name in names.parameters]
        return np.allclose(np.sort(np.abs(found)), np.sort(np.abs(certified)), 1e-4, 0)

    return solve


def law_row(name, hidden):
    cases = make_cases(HELD_OUT, len(HELD_OUT), seed=17)
    found = [timed(lambda: lw.fit(c.columns, c.y, as_function(c.formula, c.columns, hidden))) for c in cases]  # noqa: B023
    missed = [
        case.law for case, (r, _) in zip(cases, found, strict=True) if not (r and is_solved(case, r.metrics["rss"]))
    ]
    seconds, solved = [s for _, s in found], f"{len(cases) - len(missed)} of {len(cases)}"
    return name, solved, duration(np.median(seconds)), duration(max(seconds)), ", ".join(sorted(set(missed))) or "none"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    rows = [
        nist_row("NIST, traced, no starts", ours(hidden=False)),
        nist_row("NIST, hidden, no starts", ours(hidden=True)),
        nist_row("NIST, curve_fit, no starts", theirs(None)),
        nist_row("NIST, curve_fit, NIST's far starts", theirs("start1")),
        nist_row("NIST, curve_fit, NIST's near starts", theirs("start2")),
        law_row("Held-out laws, traced", hidden=False),
        law_row("Held-out laws, hidden", hidden=True),
    ]
    print_table("Python functions as models", ("Problems", "Solved", "Median time", "Longest", "Missed"), rows)
