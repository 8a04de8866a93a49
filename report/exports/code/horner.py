"""Polynomials in Horner's form. Any formula that is one is expanded, in exact fractions, so that no digit is lost."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import TypeAlias

import numpy as np

from leastwise.fitting.formula.parse import parse
from leastwise.fitting.formula.tape import Tape, extract
from leastwise.fitting.piecewise import PolynomialPieces
from leastwise.report.exports.code.program import Assignment, Program, Steps, cell_name, signed_number

Terms: TypeAlias = dict[tuple[int, ...], Fraction]
"""The coefficients of a polynomial, by the power of each variable."""
Scalings: TypeAlias = Mapping[str, tuple[float, float]]
"""The centre and the unit of each variable."""
MOST_TERMS, HIGHEST_POWER = 300, 40


class _NoPolynomialError(Exception):
    """The formula is no polynomial, or too large a one."""


def horner(steps: Steps, scalings: Scalings) -> Program | None:
    """Return the formula in Horner's form in (x - centre) / unit for each variable; None if it is no polynomial."""
    try:
        terms = {powers: float(value) for powers, value in _expand(steps, scalings).items()}
    except (_NoPolynomialError, OverflowError):
        return None
    tape, assignments, variables = Tape(), list[Assignment](), list[int]()

    def assign(name: str, position: int) -> int:
        assignments.append(Assignment(name, extract(tape.steps, position)))
        return tape.put("variable", value=name)

    for at, (name, (centre, unit)) in enumerate(scalings.items()):
        plain = tape.put("variable", value=name)
        scaled = _plus(tape, plain, signed_number(tape, -centre)) if centre else plain
        scaled = scaled if unit == 1 else tape.put("/", scaled, tape.number(unit))
        is_needed = scaled != plain and any(powers[at] for powers in terms)
        variables.append(assign(f"t{name[1:]}", scaled) if is_needed else plain)
    assign("y", _nested(tape, terms, variables, lambda position: assign("y", position)))
    return Program(assignments)


def _nested(
    tape: Tape, terms: Mapping[tuple[int, ...], float], variables: Sequence[int], keep: Callable[[int], int] = int
) -> int:
    """Write Horner's rule in the first variable, with polynomials in the others as its coefficients.

    `keep` is given the sum before each multiplication, and returns what stands for it.
    """
    if not variables or not terms:
        return signed_number(tape, terms.get((), 0.0))
    by_power: dict[int, dict[tuple[int, ...], float]] = defaultdict(dict)
    for powers, value in terms.items():
        by_power[powers[0]][powers[1:]] = value
    total = _nested(tape, by_power[max(by_power)], variables[1:])
    for power in reversed(range(max(by_power))):
        total = tape.put("*", keep(total), variables[0])
        if power in by_power:
            total = _plus(tape, total, _nested(tape, by_power[power], variables[1:]))
    return total


def _plus(tape: Tape, first: int, second: int) -> int:
    op, args, _ = tape.steps[second]
    return tape.put("-", first, args[0]) if op == "neg" else tape.put("+", first, second)


def _expand(steps: Steps, scalings: Scalings) -> Terms:
    constant = (0,) * len(scalings)

    def total(first: Terms, second: Terms, sign: int = 1) -> Terms:
        summed = {powers: first.get(powers, 0) + sign * second.get(powers, Fraction()) for powers in first | second}
        return {powers: value for powers, value in summed.items() if value}

    def product(first: Terms, second: Terms) -> Terms:
        if len(first) * len(second) > 4 * MOST_TERMS:
            raise _NoPolynomialError
        found: Terms = defaultdict(Fraction)
        for powers, value in first.items():
            for others, factor in second.items():
                found[tuple(map(sum, zip(powers, others, strict=True)))] += value * factor
        return total({}, found)

    values: list[Terms] = []
    for op, args, value in steps:
        parts = [values[arg] for arg in args]
        by = parts[-1].get(constant) if parts and len(parts[-1]) == 1 else None
        if op == "number":
            values.append(total({}, {constant: Fraction(value)}))
        elif op == "variable":
            centre, unit = map(Fraction, scalings[value])
            values.append(total({constant: centre}, {tuple(int(name == value) for name in scalings): unit}))
        elif op in ("+", "-", "neg"):
            values.append(total({} if op == "neg" else parts[0], parts[-1], 1 if op == "+" else -1))
        elif op == "*" or (op == "/" and by):
            values.append(product(parts[0], {constant: 1 / by} if op == "/" and by else parts[1]))
        elif op == "^" and by and by.denominator == 1 and 0 < by <= HIGHEST_POWER:
            values.append(reduce(product, [parts[0]] * int(by)))
        else:
            raise _NoPolynomialError
        if len(values[-1]) > MOST_TERMS or max(map(sum, values[-1]), default=0) > HIGHEST_POWER:
            raise _NoPolynomialError
    return values[-1]


def looked_up(pieces: PolynomialPieces, start: float) -> Program:
    """Return Horner's rule on a table with a row for each piece: its start, centre and unit, and its coefficients."""
    starts = np.append(min(start, pieces.breaks[0]), pieces.breaks)
    table = np.column_stack([starts, pieces.centres, pieces.units, pieces.powers])
    tape = Tape()
    x, t, y = (tape.put("variable", value=name) for name in "xty")
    _, centre, unit, *powers = (tape.put("variable", value=cell_name(column)) for column in range(table.shape[1]))
    lines = [("t", tape.put("/", tape.put("-", x, centre), unit))] * (len(powers) > 1) + [("y", powers[-1])]
    lines += [("y", tape.put("+", tape.put("*", y, t), power)) for power in powers[-2::-1]]
    if (linked := tape.copy(parse(pieces.link, ["s"]).steps, {"s": y}, simplify=False)) != y:
        lines.append(("y", linked))
    return Program([Assignment(name, extract(tape.steps, position)) for name, position in lines], table)
