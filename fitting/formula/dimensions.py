"""Dimensional analysis: the units of a formula's parameters, or of its value, from those of its other names.

A unit is a product of powers, so each rule about units is a linear equation in the powers. The rules are imposed in
three ranks, and rules that contradict each other or an earlier rank are all dropped:

1. The terms of a sum have one unit, the whole formula has that of y, and exponents and most arguments have none.
2. A small round number, as in `t/10` or `2*pi`, is pure. Any other may hide a unit, as 9.81 does.
3. What a logarithm or an unknown power is taken of is pure, as in `(K/x)^n`. In `a*x^b` it cannot be.

A unit follows only where the rules that remain leave no choice.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from itertools import count, pairwise
from typing import TypeAlias

from leastwise.fitting.formula.functions import SWITCHES
from leastwise.fitting.formula.structure import LOGARITHMS, SUMS
from leastwise.fitting.formula.tape import NAMED, Step, Tape, extract, names_in
from leastwise.fitting.units import multiply, read_unit, write_unit

Powers: TypeAlias = Mapping[str | int, Fraction]
"""The powers of symbols, which are texts, and of units that are still to be found, which are numbered from 1."""
Rule: TypeAlias = Sequence[Powers]
"""Some products that are all pure if the rule holds."""
Solved: TypeAlias = dict[int, Powers]
"""For some numbered units, a pure product that holds that unit once, and none with a higher number."""

_UNSTATED = "\0"
"""The start of the symbol that stands for a unit which nobody has stated."""
_CONVERTING = (7, 12, 24, 32, 273, 273.15, 273.16, 459.67)
"""Numbers that usually change the unit: between weeks, years, days and hours, or between scales of temperature."""
_LARGEST_PURE, _HIGHEST_POWER = 50, 100


def parameter_units(
    steps: Sequence[Step],
    variables: Mapping[str, str],
    y_unit: str,
    fixed: Mapping[str, float],
    pure: Collection[float] = (),
) -> dict[str, str]:
    """Return the unit of each parameter, or "" where none follows.

    `fixed` values tell the power in `x^n`. The `pure` numbers are known to hide no unit.
    """
    analysis = _Analysis(steps, variables, fixed, pure)
    analysis.sure.append([multiply(analysis.unit(len(steps) - 1), _stated(y_unit, ""), -1)])
    solved, spellings = analysis.solve(), [y_unit, *variables.values()]
    return {name: _written(unit, solved, spellings) for name, unit in analysis.sought.items()}


def unit_of(steps: Sequence[Step], units: Mapping[str, str], pure: Collection[float] = ()) -> str:
    """Return the unit of an expression's value, given those of its names; or "" if none follows."""
    analysis = _Analysis(steps, {name: units.get(name, "") for name in sorted(names_in(steps)[-1])}, {}, pure)
    whole = analysis.unit(len(steps) - 1)
    return _written(whole, analysis.solve(), list(analysis.stated.values()))


class _Analysis:
    """The unit of each step of a formula, and the rules that the steps bring with them."""

    def __init__(
        self, steps: Sequence[Step], stated: Mapping[str, str], fixed: Mapping[str, float], pure: Collection[float]
    ) -> None:
        self.steps, self.stated, self.fixed, self.pure = steps, stated, fixed, pure
        self.sure: list[Rule] = []
        self.likely: list[Rule] = []
        self.possible: list[Rule] = []
        self.sought: dict[str, Powers] = {}
        self._numbers, self._varies = count(1), names_in(steps, stated)
        self._bases: dict[int, list[Powers]] = defaultdict(list)
        self._units: list[Powers] = []
        for step in steps:
            self._units.append(self._of(step))

    def unit(self, position: int) -> Powers:
        """Return the unit of one use of a step. Equal numbers share a step, but each may have a unit of its own."""
        op, _, value = self.steps[position]
        if op != "number":
            return self._units[position]
        if value in self.pure:
            return {}
        if value in _CONVERTING:
            return _stated("", str(value))
        unit = self._unknown()
        if 1 / _LARGEST_PURE <= value <= _LARGEST_PURE and (4 * value % 1 == 0 or 1 / value % 1 == 0):
            self.likely.append([unit])
        return unit

    def solve(self) -> Solved:
        # K^n + x^n has one unit only if K has that of x.
        alike = [[multiply(one, other, -1)] for each in self._bases.values() for one, other in pairwise(each)]
        solved: Solved = {}
        for rules in (self.sure, self.likely, self.possible + alike):
            rules = [rule for rule in rules if not _impose(solved, [rule])[1]]
            contradicting = _impose(solved, rules)[1]
            solved = _impose(solved, [rule for number, rule in enumerate(rules) if number not in contradicting])[0]
        return solved

    def _of(self, step: Step) -> Powers:
        op, args, name = step
        if op in NAMED:
            known = name in self.stated
            return _stated(self.stated[name], name) if known else self.sought.setdefault(name, self._unknown())
        if op == "^":
            return self._power(*args)
        units = [self.unit(arg) for arg in args]
        if op in ("*", "/"):
            return multiply(units[0], units[1], 1 if op == "*" else -1)
        if op == "sqrt":
            return multiply({}, units[0], Fraction(1, 2))
        if op in (*SUMS, "min", "max", "mod", "atan2"):
            shared = self._unknown()
            self.sure += [[multiply(unit, shared, -1)] for unit in units]
            return {} if op == "atan2" else shared
        if op in (*LOGARITHMS, "floor", "ceil"):
            self.possible += [units] if self._varies[args[0]] else []
        elif op not in (*SWITCHES, "neg", "abs"):
            self.sure += [[unit] for unit in units]
        return units[0] if op in ("neg", "abs", "floor", "ceil") else {}

    def _power(self, base: int, exponent: int) -> Powers:
        unit = self.unit(base)
        self.sure.append([self.unit(exponent)])
        if (power := self._constant(exponent)) is not None:
            return multiply({}, unit, power)
        if not self._varies[base] and (self._varies[exponent] or not names_in(extract(self.steps, base))[-1]):
            return {}
        raised = self._unknown()
        self._bases[exponent].append(unit)
        self.possible += [[unit, raised]] if self._varies[base] else []
        return raised

    def _constant(self, position: int) -> Fraction | None:
        """Return the value of an exponent, if it is a constant and a simple fraction."""
        tape = Tape()
        numbers = {name: tape.number(value) for name, value in self.fixed.items()}
        value = tape.constant(tape.copy(extract(self.steps, position), numbers))
        if value is None or not abs(value) <= _HIGHEST_POWER:
            return None
        simple = Fraction(value).limit_denominator(12)
        return simple if math.isclose(simple, value) else None

    def _unknown(self) -> Powers:
        return {next(self._numbers): Fraction(1)}


def _stated(unit: str, name: str) -> Powers:
    return dict(read_unit(unit).items()) if unit else {_UNSTATED + name: Fraction(1)}


def _impose(known: Solved, rules: Sequence[Rule]) -> tuple[Solved, set[int]]:
    """Solve for more units by Gaussian elimination. Also return the positions of the rules that contradict others."""
    solved, rests_on, contradicting = dict(known), dict[int, set[int]](), set[int]()
    for number, rule in enumerate(rules):
        for product in rule:
            rest, used = _eliminate(product, solved)
            involved = {number}.union(*(rests_on.get(each, ()) for each in used))
            if unknown := max((key for key in rest if isinstance(key, int)), default=0):
                solved[unknown], rests_on[unknown] = multiply({}, rest, 1 / rest[unknown]), involved
            elif rest:
                contradicting |= involved
    return solved, contradicting


def _eliminate(product: Powers, solved: Solved) -> tuple[Powers, list[int]]:
    """Return an equal product that holds no solved unit, and those that were replaced on the way."""
    used = []
    while unknown := max(solved.keys() & product.keys(), default=0):
        product = multiply(product, solved[unknown], -product[unknown])
        used.append(unknown)
    return product, used


def _written(unit: Powers, solved: Solved, spellings: Sequence[str]) -> str:
    """Return a unit in the symbols of the given units, and as it was typed if it is one of them."""
    found = _eliminate(unit, solved)[0]
    symbols = {symbol: found[symbol] for text in spellings for symbol in read_unit(text) if symbol in found}
    if len(symbols) < len(found) or any(abs(power) > _HIGHEST_POWER for power in symbols.values()):
        return ""
    return next((text for text in spellings if symbols and read_unit(text) == symbols), write_unit(symbols))
