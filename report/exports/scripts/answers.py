"""The end of a script, which works out a curve's named quantities, its unknowns and y at a list of x again.

It follows `fitting_code`, and uses the `f` and `p` that that defines. Names appear only as string literals.
"""

from collections.abc import Iterator

from leastwise.fitting.formula.translate import translate
from leastwise.fitting.inference.curve_features import READERS, steepest
from leastwise.fitting.inference.quantities import Expression
from leastwise.report.exports.scripts.fit import parameters_code
from leastwise.report.exports.scripts.points import wrap_statement
from leastwise.report.sections.lists import base_of_dilutions
from leastwise.report.sections.slopes import has_slopes, slope_places
from leastwise.report.sections.subfit import SubfitReport

_HELPERS = {
    "y_at": """\
def y_at(at):
    return float(f(np.array([at], float))[0])
""",
    "slope_at": """\
def slope_at(at):
    h = 1e-6 * min(np.ptp(x), abs(at) + 1e-3 * np.ptp(x))
    return (y_at(at + h) - y_at(at - h)) / (2 * h)
""",
    "x_at": """\
def x_at(level, near):
    h = 1e-4 * min(np.ptp(x), abs(near) + 1e-3 * np.ptp(x))
    return float(scipy.optimize.newton(lambda at: y_at(at) - level, near, x1=near + h, tol=1e-6 * h, disp=False))
""",
    "area": """\
def area(start, end):
    edges = np.linspace(start, end, 101)
    return sum(scipy.integrate.quad(y_at, *ends)[0] for ends in zip(edges, edges[1:]))
""",
    "turn": """\
def turn(sign, near, of=y_at):
    h = 1e-3 * np.ptp(x)
    best = scipy.optimize.minimize_scalar(lambda u: -sign * of(near + u * h), bounds=(-1, 1), method="bounded")
    return near + float(best.x) * h
""",
}
_CALLS = {
    "y_at": "y_at({0})",
    "x_at": "x_at({0}, {near})",
    "slope_at": "slope_at({0})",
    "slope": "((y_at(x.max()) - y_at(x.min())) / np.ptp(x))",
    "intercept": "y_at(0)",
    "area": "area({0}, {1})",
    "x_max": "turn(1, {near})",
    "y_max": "y_at(turn(1, {near}))",
    "x_min": "turn(-1, {near})",
    "y_min": "y_at(turn(-1, {near}))",
    "slope_max": "slope_at({near})",
    "x_slope_max": "turn(1, {near}, slope_at)",
    "slope_min": "slope_at({near})",
    "x_slope_min": "turn(-1, {near}, slope_at)",
}
"""The code of each of the `READERS`. `near` is the place that Leastwise found, from which a solver starts."""


def answers_code(each: SubfitReport) -> str:
    """Return statements that print the values. Their errors and intervals are in the script's comments."""
    expressions = {quantity.name: quantity.expression for quantity in each.quantities if quantity.expression}
    listed = {*each.result.params, *(quantity.definition for quantity in each.quantities)}
    for row in each.component_rows:
        cells = {name: cell.expression for name, cell in row.cells.items() if cell.definition not in listed}
        expressions |= {f"{name} of {row.name}": found for name, found in cells.items() if found}
    used = {name for found in expressions.values() for name in found.used_parameters}
    definitions, names = parameters_code(each.result) if used else ("", {})
    body = "".join([*_quantities(expressions, names), *_lists(each)])
    called = [name for name in _HELPERS if f"{name}(" in body or f" {name})" in body]
    helpers = [f"\n{_HELPERS[name]}\n" for name in dict.fromkeys(["y_at", *called] if called else [])]
    return "".join(["\n", definitions, *helpers, body]) if body else ""


def _quantities(expressions: dict[str, Expression], parameters: dict[str, str]) -> Iterator[str]:
    for name, found in expressions.items():
        names, values = dict(parameters), dict(zip(found.names, found.inputs(found.graph.curve), strict=True))
        yield "quantities = {}\n" * (name == next(iter(expressions)))
        for position, (key, call) in enumerate(found.calls.items()):
            near = values[key]
            ends = (float(end.evaluate(values)) for end in call.arguments)
            if call.name in ("y_max", "y_min"):
                near = READERS[call.name.replace("y", "x")].read(found.graph, *ends).value
            elif call.name in ("slope_max", "slope_min"):
                near, _ = steepest(1 if call.name == "slope_max" else -1, found.graph, *ends)
            arguments = [translate(argument, "python", names) for argument in call.arguments]
            names[key] = f"read_{position}"
            yield f"{names[key]} = {_CALLS[call.name].format(*arguments, near=repr(float(near)))}\n"
        yield f"quantities[{name!a}] = float({translate(found.formula, 'python', names)})\n"
    yield "print(quantities)\n" * bool(expressions)


def _lists(each: SubfitReport) -> Iterator[str]:
    def numbers(x: object) -> list[float]:
        return list(next(iter(each.result.predictors(x).values())).tolist())

    if (found := each.read_off("unknowns")) and not found.problem:
        table = found.table.dropna(subset="x")
        columns = table["sample"], table["y"].tolist(), table["dilution"].tolist(), numbers(table["x_measured"])
        yield "# Each sample with the mean of its readings, its dilution, and where to look for its x.\nsamples = [\n"
        yield from (f"    {row!a},\n" for row in zip(*columns, strict=True))
        base = base_of_dilutions(each.run, table)
        undiluted = f"np.log(dilution) / np.log({base!r}) +" if base else "dilution *"
        yield f"]\nunknowns = [(name, {undiluted} x_at(mean, near)) for name, mean, dilution, near in samples]\n"
        yield "print('unknowns:', unknowns)\n"
    if (found := each.read_off("predictions")) and not found.problem:
        yield wrap_statement(f"predictions = f(np.array({numbers(found.table['x'])}))")
        yield "\nprint('y at each x:', predictions)\n"
    if has_slopes(each.run):
        yield wrap_statement(f"slopes = [slope_at(at) for at in {numbers(slope_places(each))}]")
        yield "\nprint('slopes:', slopes)\n"
