"""A short script, on numpy and scipy alone, that makes a fit again.

Nothing that the user typed goes into it as code: columns are x and y, parameters are p[0], p[1], …, and
names appear only as string literals.
"""

import math
import textwrap
from collections.abc import Mapping, Sequence

from leastwise.fitting.equation import ALL_DIGITS, round_centre
from leastwise.fitting.formula.parse import parse
from leastwise.fitting.formula.translate import translate
from leastwise.fitting.inference.uncertainty import chi_square
from leastwise.fitting.result import Result
from leastwise.fitting.tolerance import Piece
from leastwise.report.exports.equations import python_arguments, python_imports
from leastwise.report.exports.scripts import robust
from leastwise.report.exports.scripts.joint import function_code, series_code, sharing_code
from leastwise.report.exports.scripts.model import (
    arguments_code,
    ending_code,
    free_parameters,
    model_code,
    parameter_names,
)
from leastwise.report.exports.scripts.points import all_points, data_code
from leastwise.report.exports.scripts.spline import spline_code

JOINT = "joint"
_SCALED = """\
# Solve for a correction to least squares, in units in which everything is about 1.
Q, R = np.linalg.qr(design / sigma[:, None])
c = Q.T @ (target / sigma)
"""
_REST = """\
r = target / sigma - Q @ c
scale = np.abs(r).max() or 1.0
r /= scale
"""
_PIECES = """
def fit_piece(x, target, degree, centre):
    sigma, unit = np.ones(len(x)), np.ptp(x) / 2
    design = np.vander((x - centre) / unit, degree + 1, increasing=True)
{solving}    return np.linalg.solve(R, c) / unit ** np.arange(degree + 1)


# Each piece has its ends and its degree, and counts x from a centre. The rows at a break belong to both sides.
pieces = {pieces}
centres = {centres}
p = []
for (low, high, degree), centre in zip(pieces, centres):
    own = (x >= low) & (x <= high)
    p = np.append(p, fit_piece(x[own], y[own], degree, centre))

"""
_MISSES = """\
def misses(p):
    return (y - model({x}, {rest})) / sigma
"""
_LOG_MISSES = """\
def misses(p):
    return (target - np.log(model({x}, {rest}))) / sigma
"""
_FAMILY_MISSES = """\
def misses(p):
    # The errors, over the standard deviations that the fitted curve gives them.
    mu = model({x}, {fitted})
    return (y - model({x}, {rest})) / np.sqrt(np.maximum({variance}, 1e-300))


def deviance(p):
    mu = model({x}, {rest})
    return np.sum({deviance})
"""
_ORTHOGONAL_MISSES = """\
def misses(p):
    # Each point's distance from the curve, in its own error bars.
    at, h = {x}, 1e-4 * x_sigma
    for _ in range(50):
        slope = (model(at + h, {rest}) - model(at - h, {rest})) / (2 * h)
        miss, variance = y - model(at, {rest}) - slope * ({x} - at), sigma**2 + (slope * x_sigma) ** 2
        at = {x} + slope * x_sigma**2 * miss / variance
    return miss / np.sqrt(variance)
"""
_SQUARES = 'scipy.optimize.least_squares(lambda q: misses(q * unit), start / unit, "3-point", bounds)'
_SPARSE = _SQUARES.replace("bounds)", "bounds, jac_sparsity=pattern)")
_SIMPLEX = (
    'scipy.optimize.minimize(lambda q: loss(misses(q * unit)), start / unit, method="Nelder-Mead", bounds=bounds)'
)
_LIKELIEST = (
    'scipy.optimize.minimize(lambda q: deviance(q * unit), start / unit, method="Nelder-Mead", bounds=bounds, tol=1e-9)'
)
_DOWNHILL = """\
# A local solver needs a start: this is the minimum that Leastwise's search found.
start = np.array({start})
unit = np.where(start == 0, 1, np.abs(start))
bounds = scipy.optimize.Bounds({low} / unit, {high} / unit)
best = {solver}
p = best.x * unit
"""


def script(result: Result) -> str:
    """Return a script that fits the same rows again, and defines `f` for the fitted curve. The rows are in it."""
    result.specification.model.require_formula()
    body = fitting_code(result)
    if result.whole is not result:
        body = f"{joint_code(result)}\n{body}"
    return f'"""A Leastwise fit by {result.specification.method}, made again."""\n\n{python_imports(body)}\n\n{body}'


def fitting_code(
    result: Result, points_file: str = "", made: Mapping[str, str] | None = None, joint: str = JOINT
) -> str:
    """Return the statements that make the fit, print it and define `f`. They need `python_imports`.

    `made` has the code for columns that earlier statements have worked out, in place of their numbers. A series that
    shares parameters is taken from the fit that `joint_code` has made under the name `joint`.
    """
    error = [
        f"fitted = f({arguments_code(result)})",
        "print('root mean square error:', np.sqrt(np.mean((y - fitted) ** 2)))",
    ]
    if result.whole is not result:
        return "\n".join([series_code(result, joint), *error, ""])
    exact = _is_exact(result)
    fit = spline_code(result) if result.curve.penalty else _linear(result) if exact else local_code(result)
    return "\n".join([data_code(result, points_file, made or {}), fit, *error, _totals_code(result, exact)])


def joint_code(result: Result, points_file: str = "", name: str = JOINT, answer: str = "") -> str:
    """Return the statements that fit a series together with those that it shares parameters with."""
    data, model = sharing_code(result, points_file)
    fit = local_code(all_points(result), "found", model)
    return function_code(result, name, f"{data}{fit}{_totals_code(result, exact=False)}", answer)


def _totals_code(result: Result, exact: bool) -> str:
    lines = []
    if chi_square(result):
        misses = "(target - design @ p) / sigma" if exact else "misses(p)"
        lines += [f"chi_square = np.sum(({misses}) ** 2)", "print('chi-square:', chi_square)"]
    if "deviance" in result.metrics:
        lines.append("print('deviance:', deviance(p))")
    return "\n".join([*lines, ""])


def parameters_code(result: Result) -> tuple[str, dict[str, str]]:
    """Return statements to follow `fitting_code`, and the code that then stands for each parameter."""
    if not (_is_exact(result) and result.curve.linear_code()):
        return "", parameter_names(result)
    start, misses = (
        [result.params[name] for name in free_parameters(result)],
        f"model({arguments_code(result)}, q) - fitted",
    )
    statements = (
        f"{model_code(result)}\n# The same curve, in the model's own parameters.\n"
        f"q = scipy.optimize.least_squares(lambda q: {misses}, {start}, x_scale='jac').x\n"
    )
    return statements, parameter_names(result, "q")


def _is_exact(result: Result) -> bool:
    """Return whether the script solves for the curve in one step."""
    plain = result.sample.x_sigma is None and not (result.solution.undetermined or result.noise.family)
    return result.curve.is_regression and plain and len(result.curve.coordinates) > 0


def _in_pieces(result: Result, pieces: Sequence[Piece]) -> str:
    """Return the statements that fit each piece of a split range, and define `f` from them all."""
    solving = textwrap.indent(f"{_SCALED}{_REST}{result.loss.correction_code()}", "    ")
    listed = [(piece.low, piece.high, piece.degree) for piece in pieces]
    code = _PIECES.format(solving=solving, pieces=listed, centres=[round_centre(*piece[:2]) for piece in pieces])
    return f"{code}{model_code(result)}\n{ending_code(result)}"


def _linear(result: Result) -> str:
    if result.tolerance and len(result.tolerance.pieces) > 1:
        return _in_pieces(result, result.tolerance.pieces)
    design, ending = result.curve.linear_code() or (_design(result), ending_code(result))
    if result.solution.weighing:
        return f"{result.noise.code(result.sample)}{design}{robust.linear_code(result)}{ending}"
    correction = "" if result.loss.quadratic else _REST + result.loss.correction_code()
    return f"{result.noise.code(result.sample)}{design}{_SCALED}{correction}p = np.linalg.solve(R, c)\n{ending}"


def _design(result: Result) -> str:
    arguments, size = arguments_code(result), len(free_parameters(result))
    return (
        f"\n{model_code(result)}\n# The model is linear in p, so each parameter gives one column.\n"
        f"offset = model({arguments}, np.zeros({size}))\n"
        f"design = np.column_stack([model({arguments}, one) - offset for one in np.eye({size})])\n"
        "target = target - offset\n"
    )


def local_code(result: Result, first: str = "", joint_model: str = "") -> str:
    """Return the statements that find p with a local solver, print it and define `f`.

    `first` is the code for a start other than the result's own parameters. The statements then only find p.
    `joint_model` is the second of the `sharing_code`, if p is for several series.
    """
    free, (x, *others) = free_parameters(result), python_arguments(result).values()
    misses = _MISSES if result.sample.x_sigma is None else _ORTHOGONAL_MISSES
    if result.noise.logarithmic:
        misses = f"{result.noise.code(result.sample)}\n\n{_LOG_MISSES}"
    model, start, ending = (joint_model or model_code(result), first, "") if first else _parametrised(result)
    parts, squares = {"x": x, "rest": ", ".join([*others, "p"])}, _SPARSE if joint_model else _SQUARES
    if family := result.noise.family:
        misses, squares = _FAMILY_MISSES, _LIKELIEST
        # Any other loss keeps the weights of Leastwise's curve, and so has to come back to that curve.
        parts["fitted"] = ", ".join([*others, "p" if result.loss.quadratic else start])
        parts |= {"variance": family.variance_code, "deviance": family.deviance_code}
    misses = misses.format(**parts)
    bounds = [result.curve.bounds.get(name, (-math.inf, math.inf)) for name in free]
    kinds = "[kinds]" if joint_model else ""
    low, high = (f"np.array([{', '.join(_number(pair[end]) for pair in bounds)}]){kinds}" for end in (0, 1))
    if result.solution.weighing:
        downhill = robust.nonlinear_code(result, free, low, high, first) if free else "p = np.empty(0)\n"
        return f"{model}\n{misses}\n\n{downhill}{ending}"
    definitions, solver = (
        (misses, squares) if result.loss.quadratic else (f"{misses}\n\n{result.loss.code()}", _SIMPLEX)
    )
    downhill = _DOWNHILL.format(start=start, low=low, high=high, solver=solver) if free else "p = np.empty(0)\n"
    return f"{model}\n{definitions}\n\n{downhill}{ending}"


def _parametrised(result: Result) -> tuple[str, str, str]:
    """Return the definition of `model`, the p of Leastwise's curve, and the statements that define `f` from p."""
    code = result.curve.linear_code() if result.noise.family and not result.solution.weighing else None
    if code is None:
        return model_code(result), str([result.params[name] for name in free_parameters(result)]), ending_code(result)
    arguments = python_arguments(result)
    curve = translate(parse(result.curve.equation(ALL_DIGITS), list(arguments)), "python", arguments)
    found = f"found = np.linalg.lstsq(design, {curve} + 0 * y)[0]"
    model = f"{code[0]}{found}\n\n\ndef model({arguments_code(result)}, p):\n    return design @ p\n\n"
    return model, "found", code[1]


def _number(value: float) -> str:
    return repr(float(value)).replace("inf", "np.inf")
