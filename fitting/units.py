"""A unit as symbols with powers: `m/s²` is m¹·s⁻². Nothing is known of any symbol, so nothing is converted.

A unit is a person's own text. Whatever part of it cannot be taken apart beyond doubt, such as `% of GDP`, stays whole
as one symbol.
"""

import re
from collections.abc import Hashable, Mapping
from fractions import Fraction
from typing import Any, TypeVar

Key = TypeVar("Key", bound=Hashable)

PURE = "1"
"""The unit of a pure number. The empty text stands for a unit that is not known."""

_FLAT, _RAISED = "0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_POWER = rf"(?:\^|\*\*)(?:-?\d{{1,3}}(?:\.\d{{1,3}})?|\(-?\d{{1,3}}(?:/[1-9]\d?)?\))|⁻?[{_RAISED[:-1]}]{{1,3}}"
_LETTERS = rf"[^\W\d_{_RAISED}]"
_FACTOR = re.compile(
    r"(?:\((?P<group>(?:[^()]|\([^()]*\))+)\)"
    r"|(?P<short>[a-zµμ]{1,3})(?P<bare>-[1-4]|[23])(?= ?[/·⋅]|$)"  # cm-1, m2
    rf"|(?P<symbol>[^/*·⋅^(){_RAISED}]+))(?P<power>{_POWER})? ?(?:(?P<sign>[/*·⋅]) ?(?=.)|$)"
)
_SHORT_FACTOR = rf"(?!per )°?{_LETTERS}{{1,3}}(?:{_POWER}|-[1-4]|[23])?"
_SPACED = re.compile(rf"(?=.*[\d{_RAISED}]){_SHORT_FACTOR}(?:[ /]{_SHORT_FACTOR})+")
"""Matches a unit such as `kg m^-3`, whose spaces multiply. In `deg C` and `people per km²` they do not."""


def read_unit(text: str) -> dict[str, Fraction]:
    """Return the power of each symbol in a unit."""
    text = " ".join(text.split())
    spelled = text.replace(" ", "·") if _SPACED.fullmatch(text) else text
    powers: dict[str, Fraction] = {}
    at, direction = 0, 1
    while at < len(spelled):
        factor = _FACTOR.match(spelled, at)
        symbol = (factor["short"] or factor["symbol"] or "").strip() if factor else ""
        # The K of J/mol·K may be above the line or below it, and the square in “people per km²” is not of it all.
        if not factor or (direction < 0 and factor["sign"] not in ("/", None)) or (factor["power"] and " " in symbol):
            return {text: Fraction(1)}
        part = {} if symbol == PURE else {symbol: Fraction(1)} if symbol else read_unit(factor["group"])
        power = (factor["bare"] or factor["power"] or "1").translate(str.maketrans(_RAISED, _FLAT, "^*()"))
        powers = multiply(powers, part, direction * Fraction(power))
        at, direction = factor.end(), -1 if factor["sign"] == "/" else 1
    return powers


def multiply(first: Mapping[Key, Fraction], second: Mapping[Key, Fraction], power: Any = 1) -> dict[Key, Fraction]:
    """Return the powers of first · second^power, without those that cancel."""
    total = {key: first.get(key, 0) + power * second.get(key, 0) for key in {**first, **second}}
    return {key: value for key, value in total.items() if value}


def write_unit(powers: Mapping[str, Fraction]) -> str:
    """Return the unit with these powers, such as `J/(mol·K)`."""
    if list(powers.values()) == [1]:
        return next(iter(powers))
    above, below = (
        [_factor(each, way * power) for each, power in powers.items() if way * power > 0] for way in (1, -1)
    )
    if not above:  # After a number, s⁻¹ is easier to read than 1/s.
        return "·".join(_factor(symbol, power) for symbol, power in powers.items()) or PURE
    under = f"({'·'.join(below)})" if len(below) > 1 else "".join(below)
    return "·".join(above) + (under and f"/{under}")


def raised(power: object) -> str:
    """Return a whole number as a superscript."""
    return str(power).translate(str.maketrans(_FLAT, _RAISED))


def _factor(symbol: str, power: Fraction) -> str:
    base = symbol if re.fullmatch(rf"(?:{_LETTERS}|[.°%‰$€£¥₹℃])+", symbol) else f"({symbol})"
    if power.denominator > 1:
        return f"{base}^({power})"
    return base if power == 1 else base + raised(power)
