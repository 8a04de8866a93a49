"""A result as a function in another language, with its valid range and the largest error of the code as printed."""

import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from leastwise.errors import InputError, count, printable
from leastwise.fitting.equation import ALL_DIGITS, number, round_centre, rounded, rounded_up
from leastwise.fitting.formula.parse import parse_own
from leastwise.fitting.formula.tape import Tape, extract
from leastwise.fitting.formula.translate import ascii_name
from leastwise.fitting.inference.remedy import Remedy
from leastwise.fitting.inference.within import fit_within
from leastwise.fitting.models.within import Within
from leastwise.fitting.result import Result, require_result
from leastwise.fitting.result_units import after_number
from leastwise.fitting.sample import EPSILON, Array
from leastwise.fitting.solvers.local.wrapped import NODES
from leastwise.report.exports.code.horner import horner, looked_up
from leastwise.report.exports.code.languages import C_LIBRARY, KEYWORDS, LANGUAGES
from leastwise.report.exports.code.printer import Printer
from leastwise.report.exports.code.program import Program, Steps, in_lines, prepared
from leastwise.report.exports.equations import python_arguments

PRECISIONS: dict[str, type[np.floating[Any]]] = {"double": np.float64, "float": np.float32}
LONGEST_NAME = 48
IN_DOUBLE = Remedy("in double", "Use double", {"precision": "double"})


class Names(NamedTuple):
    """What the user calls the columns, and the series if there are several."""

    x: Sequence[str]
    y: str = "y"
    series: str = ""


@dataclass(frozen=True)
class Code:
    """What `code` returns. As a string it is its `text`."""

    text: str
    name: str
    """The name of the function."""
    file_name: str
    largest_error: float
    """The furthest that the code, in its precision, is from any row that was fitted."""
    rounding: float
    """The furthest that it is from the fitted curve, at those rows."""
    warning: str = ""
    """It says so if the precision spoils the fit."""
    remedies: tuple[Remedy, ...] = ()
    """What does better, if it does. Each has been tried. The options are those of `code` and of `fit`."""

    def __str__(self) -> str:
        return self.text


class _Measured(NamedTuple):
    program: Program
    error: float
    rounding: float


def code(result: Result, language: str = "c", *, precision: str = "double", name: str | None = None) -> Code:
    """Return the fitted curve as a function in `c`, `javascript`, `matlab` or `r`.

    Args:
        precision: `double`, or in C `float`.
        name: The function's name, if not `y_from_x`.
    """
    require_result(result)
    return named_code(result, Names(list(result.sample.predictors)), language, precision, name)


def named_code(result: Result, names: Names, language: str, precision: str, name: str | None) -> Code:
    if not isinstance(language, str) or (table := LANGUAGES.get(language.lower())) is None:
        raise InputError(f"The language is c, javascript, matlab or r, not {language!r:.40}.")
    if precision not in tuple(PRECISIONS) or (precision == "float" and language.lower() != "c"):
        raise InputError(f"The precision is double, or in C float, not {precision!r:.40} in {language}.")
    name = name or function_name(names)
    check_name(name)
    if language.lower() == "c" and name in C_LIBRARY:
        raise InputError(f"C has a function “{name}” of its own; give this one another name.")
    measured, arguments = _measure(result, precision), _arguments(result)
    if not np.isfinite(measured.error):
        raise InputError(f"This curve needs numbers that a {precision} cannot hold; use double, or other units.")
    ends = {f"{x}_{end}": float(of(values)) for x, values in arguments.items() for end, of in _ENDS.items()}
    body = Printer(table, name, precision == "float").source(measured.program, list(arguments), ends)
    if re.search(rf"\b{name}\b", Printer(table, "_", precision == "float").source(measured.program, [*arguments], {})):
        raise InputError(f"The code uses “{name}” for something else; give the function another name.")
    warning, remedies = _judge(result, measured, precision)
    said = [*_description(result, names, name, measured, precision), *filter(None, [warning])]
    wrapper = textwrap.TextWrapper(100, f"{table.comment} ", f"{table.comment}   ", break_on_hyphens=False)
    header = "\n".join(wrapper.fill(_harmless(line)) for line in said)
    return Code(f"{header}\n\n{body}", name, name + table.suffix, measured.error, measured.rounding, warning, remedies)


_ENDS = {"min": np.min, "max": np.max}


def check_name(name: Any) -> None:
    """Refuse what cannot be the name of a function in all the languages."""
    if not isinstance(name, str) or not re.fullmatch(rf"[A-Za-z]\w{{0,{LONGEST_NAME - 1}}}", name, re.ASCII):
        raise InputError(
            f"A function's name is a letter and then letters, digits or _, at most {LONGEST_NAME}; not {name!r:.60}."
        )
    if name in KEYWORDS:
        raise InputError(f"“{name}” is a keyword; give the function another name.")


def function_name(names: Names, stem: str = "") -> str:
    """Return the stem, or else a name such as `degC_from_mV` that no language has taken, followed by any series."""
    x = ascii_name(names.x[0], "x")[:14] if len(names.x) == 1 else "x"
    series = f"_{ascii_name(names.series, 'series')[:12]}" if names.series else ""
    stem = stem[: LONGEST_NAME - len(series)] or f"{ascii_name(names.y, 'y')[:14]}_from_{x}"
    return re.sub("_+", "_", stem + series).rstrip("_")


def _harmless(comment: str) -> str:
    """Return text that cannot end its comment, join the next line to it, or end a web page's script."""
    return re.sub(r"(?<=\?)(?=\?)|(?<=<)(?=[/!])|(?<=[/*])(?=[/*])", " ", printable(comment).replace("\\", "∖"))


def _arguments(result: Result) -> dict[str, Array]:
    return {own: result.sample.predictors[name] for name, own in python_arguments(result).items()}


@np.errstate(all="ignore")
def _measure(result: Result, precision: str) -> _Measured:
    """Return the plainest program that is about as exact as any, and its errors at all rows."""
    kind, arguments = PRECISIONS[precision], _arguments(result)
    fitted = result.curve.evaluate(result.sample.predictors)

    def gap(found: Array, wanted: Array) -> float:
        return float(np.nan_to_num(np.abs(found - wanted), nan=np.inf, posinf=np.inf).max())

    some = slice(None, None, result.n // 2000 + 1)
    places, programs = {name: x[some] for name, x in arguments.items()}, list(_programs(result))
    gaps = [
        gap(each.run(places, kind), fitted[some]) if np.isfinite(each.numbers.astype(kind)).all() else np.inf
        for each in programs
    ]
    enough = max(4 * min(gaps), 1e-13 * float(np.abs(fitted).max()))
    program, own = next(pair for pair in zip(programs, gaps, strict=True) if pair[1] <= enough)
    found = program.run(arguments, kind)
    return _Measured(program, gap(found, result.sample.y) if np.isfinite(own) else np.inf, gap(found, fitted))


def _programs(result: Result) -> Iterator[Program]:
    """Yield ways to work out the curve, the plainest first."""
    arguments = _arguments(result)
    if (pieces := result.curve.as_pieces()) is not None and len(pieces.breaks):
        yield looked_up(pieces, float(result.sample.x.min()))
        return
    steps = _formula(result)
    if any(step.op == "variable" for step in steps):
        scaled = {name: _scaling(float(x.min()), float(x.max())) for name, x in arguments.items()}
        yield from filter(None, (horner(steps, each) for each in (dict.fromkeys(arguments, (0.0, 1.0)), scaled)))
    else:
        # A constant still has a value for each x of an array.
        tape = Tape(steps)
        zeros = tape.put("*", tape.number(0), tape.put("variable", value=next(iter(arguments))))
        steps = extract(tape.steps, tape.put("+", len(steps) - 1, zeros))
    yield in_lines(steps)


def _scaling(low: float, high: float) -> tuple[float, float]:
    """Return a centre and a unit that bring a range to about -1 to 1. A power of two divides without rounding."""
    return round_centre(low, high), float(2.0 ** np.round(np.log2((high - low) / 2 or 1)))


def _formula(result: Result) -> Steps:
    """Return the equation in the code's arguments. A histogram's is its mean over the bin around x, as `predict` is."""
    result.specification.model.require_formula()
    formula, tape = parse_own(result.curve.equation(ALL_DIGITS), list(result.sample.predictors)), Tape()
    variables = {name: tape.put("variable", value=own) for name, own in python_arguments(result).items()}
    if (width := result.specification.bin_width) is None:
        return prepared(extract(tape.steps, tape.copy(formula.steps, variables, simplify=False)))
    (first, x), total = next(iter(variables.items())), None
    for node, weight in zip(*np.polynomial.legendre.leggauss(NODES), strict=True):
        moved = variables | {first: tape.put("+", x, tape.number(node * width / 2))}
        term = tape.put("*", tape.number(weight / 2), tape.copy(formula.steps, moved, simplify=False))
        total = term if total is None else tape.put("+", total, term)
    return prepared(extract(tape.steps, total or 0))


def _meets(result: Result, error: float) -> bool:
    assert result.tolerance
    return error <= result.tolerance.asked.error + 16 * EPSILON * float(np.abs(result.sample.y).max())


def _judge(result: Result, measured: _Measured, precision: str) -> tuple[str, tuple[Remedy, ...]]:
    """Return a warning if the precision spoils the fit, and what can be done about it."""
    error, outcome = _error(result, measured.error), result.tolerance
    if outcome and outcome.met and not _meets(result, measured.error):
        remedies = [IN_DOUBLE] if _meets(result, _measure(result, "double").error) else []
        remedies += _other_fits(result, precision)
        advice = f". It would stay within that {', or '.join(each.clause for each in remedies)}" if remedies else ""
        limit = f"±{_amount(result, outcome.asked.error)}"
        warning = f"In {precision} the code does not stay within {limit}, but errs by up to {error}{advice}."
        return warning + _rounding_of_x(result, measured, precision), (*remedies,)
    own = max(result.metrics["e2"] or 0, 1e-4 * float(np.ptp(result.sample.y)), 1e-6 * abs(result.sample.y[0]))
    if precision == "float" and not (outcome and outcome.met) and measured.rounding > own:
        moved = _error(result, measured.rounding)
        warning = f"Rounding to float moves the curve by up to {moved}, more than the fit's own error."
        return warning + _rounding_of_x(result, measured, precision), (IN_DOUBLE,)
    return "", ()


def _rounding_of_x(result: Result, measured: _Measured, precision: str) -> str:
    """Return a sentence if the precision cannot hold x itself, as with large raw counts, and that is the main cause."""
    exact = result.sample.predictors
    held = {name: x.astype(PRECISIONS[precision]).astype(float) for name, x in exact.items()}
    moved = float(np.abs(result.curve.evaluate(held) - result.curve.evaluate(exact)).max())
    if not moved > measured.rounding / 2:
        return ""
    return (
        f" A {precision} cannot hold all digits of x, which alone moves y by up to {_error(result, moved)}; "
        "subtract a round number from x in a computed column, and from the reading before it becomes a float."
    )


def _other_fits(result: Result, precision: str) -> list[Remedy]:
    """Return a tighter tolerance, or pieces of low degree, whose code leaves room for its rounding, if any does."""
    assert result.tolerance
    asked = result.tolerance.asked
    if np.spacing(PRECISIONS[precision](np.abs(result.sample.y).max())) > 2 * asked.error:
        return []
    for share in (0.9, 0.5):
        tighter: dict[str, Any] = {"tolerance": rounded(share * asked.error, 2)}
        for options in (tighter, tighter | {"split": True, "max_degree": 4}):
            wanted: dict[str, Any] = asked._asdict() | options
            model = Within.of(wanted["tolerance"], wanted["split"], wanted["max_degree"])
            with suppress(InputError):  # The rows scatter by more than that.
                other = fit_within(replace(result.specification, model=model), result.sample, result.conversion)
                if other.tolerance and _meets(other, _measure(other, precision).error):
                    how = f"within ±{number(options['tolerance'])}" + " in pieces" * (len(other.tolerance.pieces) > 1)
                    clause = f"in {precision} as a fit {how}, with {count(other.tolerance.terms, 'term')}"
                    return [Remedy(clause, f"Fit {how}", options)]
    return []


def _description(result: Result, names: Names, name: str, measured: _Measured, precision: str) -> Iterator[str]:
    arguments, specification = python_arguments(result), result.specification
    y = _labelled(names.y, result.all_units.y) + (f" for {names.series[:80]}" if names.series else "")
    yield f"{name}({', '.join(arguments.values())}) returns {y}."
    units = dict(zip(arguments, specification.x_units, strict=False))
    for (column, own), label in zip(arguments.items(), names.x, strict=True):
        low, high = (float(of(result.sample.predictors[column])) for of in _ENDS.values())
        valid = f"valid from {number(low, 15)} to {number(high, 15)}"
        if calendar := result.conversion.calendars.get(column):
            dates = f"{calendar.iso(low)} to {calendar.iso(high)}"
            yield f"{own} is {label[:80]} in {calendar.describe()}, {valid} ({dates})."
        else:
            meaning = _labelled(label, units.get(column, ""))
            yield f"{own} is {valid}." if meaning == own else f"{own} is {meaning}, {valid}."
    if specification.bin_width and measured.program.table is None:
        yield f"It gives the mean of the model over a bin of width {number(specification.bin_width)} around x."
    model = specification.model.title if len(result.sample.predictors) == 1 else specification.model.name
    yield f"Fitted by Leastwise to {count(result.n, 'row')} by {specification.method}: {model}."
    said = f"Largest error of this code in {precision}, at those rows: {_error(result, measured.error)}"
    if outcome := result.tolerance:
        verdict = "within" if _meets(result, measured.error) else "NOT within"
        said += f", {verdict} the tolerance of ±{_amount(result, outcome.asked.error)}"
    yield f"{said}."


def _labelled(name: str, unit: str) -> str:
    is_told = f"({unit})" in name or f"[{unit}]" in name
    return f"{name[:80]} in {unit}" if after_number(unit) and not is_told else name[:80]


def _amount(result: Result, value: float) -> str:
    return f"{number(value)} {after_number(result.all_units.y)}".strip()


def _error(result: Result, error: float) -> str:
    return _amount(result, rounded_up(error, result.tolerance.asked.error if result.tolerance else math.inf))
