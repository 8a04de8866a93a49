"""A result's equation in other languages."""

from collections.abc import Sequence

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.dates import SECONDS, Calendar
from leastwise.fitting.equation import ALL_DIGITS
from leastwise.fitting.formula.parse import conventions, parse, parse_own
from leastwise.fitting.formula.translate import translate
from leastwise.fitting.result import Result

LANGUAGES = {"latex": "LaTeX", "python": "Python", "spreadsheet": "Spreadsheet"}


def equation_as(result: Result, language: str) -> str:
    """Return the fitted equation as `latex`, as a `python` function, or as a `spreadsheet` formula.

    Code has every digit. The spreadsheet formula reads its predictors from A2, B2, …, dates as dates. Where
    spreadsheets lack one of its functions, `InputError` says which.
    """
    if language not in LANGUAGES:
        raise InputError(f"The language is latex, python or spreadsheet, not {language!r:.40}.")
    names, calendars = list(result.sample.predictors), result.conversion.calendars
    result.specification.model.require_formula()
    if not result.specification.model.has_formula:
        return _as_pieces(result, language)
    readable = result.tolerance.digits if result.tolerance else None
    formula = parse_own(result.curve.equation(readable if language == "latex" else ALL_DIGITS), names)
    if language == "latex":
        counted = "".join(rf",\quad x \text{{ in {calendar.describe()}}}" for calendar in calendars.values())
        sinc = "".join(rf",\quad {' = '.join(pair)}" for pair in conventions(formula, "latex"))
        return f"y = {translate(formula, 'latex')}{counted if len(names) == 1 else ''}{sinc}"
    if language == "spreadsheet":
        cells = {name: _cell(position, calendars.get(name)) for position, name in enumerate(names)}
        return f"={translate(formula, 'spreadsheet', cells)}"
    arguments = python_arguments(result)
    body = translate(formula, "python", arguments)
    remarks = [f"# {arguments[name]} is in {calendar.describe()}" for name, calendar in calendars.items()]
    return f"{python_imports(body)}\n\n\n{python_function('f', list(arguments.values()), body, remarks)}"


def _as_pieces(result: Result, language: str) -> str:
    """Return a Python function that looks a curve up in the table of its polynomial pieces."""
    if language != "python" or (pieces := result.curve.as_pieces()) is None:
        raise InputError("A spline has no formula; take it as code, or as a table of values.")
    rows = "".join(f"    {row},\n" for row in np.c_[pieces.centres, pieces.units, pieces.powers].tolist())
    lines = [f"# x is in {calendar.describe()}" for calendar in result.conversion.calendars.values()] + [
        "start, width, *powers = PIECES[np.searchsorted(PIECES[1:, 0], x, 'right')].T",
        "s = sum(factor * ((x - start) / width) ** power for power, factor in enumerate(powers))",
    ]
    function = python_function("f", ["x"], translate(parse(pieces.link, ["s"]), "python", {"s": "s"}), lines)
    heading = "# Each piece has its start, its width, and the coefficients of its cubic."
    return f"import numpy as np\n\n{heading}\nPIECES = np.array([\n{rows}])\n\n\n{function}"


def python_function(
    name: str, arguments: Sequence[str], body: str, remarks: Sequence[str] = (), *, quiet: bool = False
) -> str:
    """Return a function's definition. A `quiet` one gives no warnings.

    Nor does one with `np.where`, which also works out the branch that is off.
    """
    lines = [*remarks, f"return {body}"]
    if "np.where" in body:
        lines[-1:-1] = [f"{argument} = np.asarray({argument}, dtype=float)" for argument in arguments]
    decorator = '@np.errstate(all="ignore")\n' if quiet or "np.where" in body else ""
    return f"{decorator}def {name}({', '.join(arguments)}):" + "".join(f"\n    {line}" for line in lines)


def python_arguments(result: Result) -> dict[str, str]:
    """Return the name that code gives each predictor: x, or x1, x2, … A column's own name is the user's text."""
    names = list(result.sample.predictors)
    return {name: "x" if len(names) == 1 else f"x{position}" for position, name in enumerate(names, 1)}


def python_imports(code: str) -> str:
    modules = [
        f"import scipy.{module}"
        for module in ("integrate", "interpolate", "optimize", "sparse", "special")
        if f"scipy.{module}" in code
    ]
    return "\n".join(["import numpy as np", *modules])


def _cell(position: int, calendar: Calendar | None) -> str:
    first, second = divmod(position, 26)
    cell = f"{chr(64 + first) if first else ''}{chr(65 + second)}2"
    if calendar is None:
        return cell
    # Spreadsheets count days from 30 December 1899.
    origin = float((calendar.origin - np.datetime64("1899-12-30")) / np.timedelta64(1, "D"))
    per_day = SECONDS["day"] / SECONDS[calendar.unit]
    return f"(({cell}-({origin!r}))*{per_day!r})" if per_day != 1 else f"({cell}-({origin!r}))"
