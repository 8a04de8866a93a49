"""This module tells what the shape of a cell says about it.

A shape is the cell's text with each digit replaced by 9, except a 0 that starts a run of digits:
`-12,05` has the shape `-99,09`. A million cells have a few dozen shapes, so each shape is matched
here in plain Python, once, and numpy then moves the digits of all the cells that share it.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import NamedTuple

from leastwise.unit_names import UNIT

# What a cell is. The last three are values. MISSING is a mark that stands for a number, such as NA or <0.01.
EMPTY, MISSING, TEXT, NUMBER, DATE, TIME = range(6)

CURRENCIES = "$€£¥₹"

# What stands before and after the 10 in `1.2×10^-3` or `1.2 · 10⁻³`.
TIMES = r" ?[×xX*·⋅] ?"
POWER = r"(?:\^|\*\*)(?:[+-]?[0-9]+|\([+-]?[0-9]+\))|[⁺⁻]?[⁰¹²³⁴-⁹]+"
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-", "^*()")

_RULE = re.compile(r"[-=_:+|─ ]{3,}|")
_MISSING = re.compile(
    r"[-?*.#_/]+|[<>≤≥][^<>]*|#[\w/]+[!?]|#n/?[av]|err:\d+|[+-]?(?:nan|inf(?:inity)?|∞|9\.#\w+)"
    r"|n[./]? ?[ad]\.?|nat|null|none|nil|missing|bdl|lo[dq]|(?-i:MM)|\\n|:(?: ?@?[a-z]{1,3})?",
    re.IGNORECASE,
)
_NUMBER = re.compile(
    rf"(?P<sign>[+-]?) ?(?:(?P<currency>[{CURRENCIES}]) ?)?(?P<late_sign>[+-]?)(?P<body>[09.,' ]*[09]\.?)"
    rf"(?:(?:[eE]|[dD](?=[+-]))(?P<exponent>[+-]?[09]+)|{TIMES}99(?P<power>{POWER}))?"
    rf"(?P<last_sign>-?)(?: ?(?P<unit>{UNIT}))?"
)
# A remark on a number: `523 b` (a break in the series), `12.3 ab`, `7.1 (p)`, `4.2*`. Some letters are also units.
_FLAGGED = re.compile(r"(?P<number>.*[09])(?: (?:[a-finprsuz]{1,3}|[EPR])| ?[(\[][A-Za-z]{1,2}[)\]]| ?[*†‡]+)")
_BODY = {
    decimal: re.compile(
        rf"(?:[09]*|9[09]{{0,2}}(?P<group>[{other}' ])(?:[09]{{2,3}}(?P=group))*[09]{{3}})"
        rf"(?P<fraction>[{decimal}][09]*)?"
    )
    for decimal, other in [(".", ","), (",", ".")]
}
_TYPOGRAPHY = str.maketrans("−–—‑’\xa0\u202f\u2009", "----'   ", "\u200b\u200e\u200f\ufeff")

_MONTHS = [
    "january jan januar jänner janvier janv enero ene",
    "february feb februar février févr febrero",
    "march mar märz mär mrz mars marzo",
    "april apr avril avr abril abr",
    "may mai mayo",
    "june jun juni juin junio",
    "july jul juli juillet juil julio",
    "august aug août agosto ago",
    "september sep sept septembre septiembre",
    "october oct oktober okt octobre octubre",
    "november nov novembre noviembre",
    "december dec dezember dez décembre déc diciembre dic",
]
MONTH_NUMBERS = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
_CLOCK = (
    r"(?P<hour>\d{1,6}):(?P<minute>\d\d)(?::(?P<second>\d\d))?(?:[.,](?P<fraction>\d{1,12}))?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?"
)
_ZONE = r"(?: ?(?:z|utc|gmt))?(?: ?(?P<zone>[+-])(?P<zone_hour>\d\d)(?::?(?P<zone_minute>\d\d))?)?"
_NAME = r"(?P<name>[^\W\d]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DATES = [
    r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)日?",
    r"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<middle>\d\d?)(?P=mark) ?(?P<last>\d{4}|\d\d)",
    rf"{_DAY}[-/ ]?{_NAME}[-/, ]{{0,2}}(?P<year>\d{{4}}|\d\d)",
    rf"{_NAME}[-/ ]{_DAY}[-/, ]{{1,2}}(?P<year>\d{{4}})",
    rf"(?P<year>\d{{4}})[-/ ]{_NAME}(?:[-/ ]{_DAY})?",
    rf"{_NAME}[-/ ](?P<year>\d{{4}})",
    rf"{_NAME}-(?P<year>\d\d)",
    r"(?P<year>\d{4})(?:(?P<joint>[-/])|m)(?P<month>\d\d)",
    r"(?P<month>\d\d?)/(?P<year>\d{4})",
    r"(?P<year>\d{4})[- ]?q(?P<quarter>\d)",
    r"q(?P<quarter>\d)[- ](?P<year>\d{4})",
    r"(?P<year>\d{4})[- ]?w(?P<week>\d\d)(?:-?(?P<weekday>\d))?",
]
_COMPACT = re.compile(
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?:[t:_]| (?=\d\d:))(?P<hour>\d\d):?(?P<minute>\d\d)"
    rf"(?::?(?P<second>\d\d))?{_ZONE}",
    re.IGNORECASE,
)
_TIME = re.compile(rf"(?:(?P<days>\d{{1,5}}) ?d(?:ays?)?,? |(?P<sign>-|\+(?=\d+:\d\d:)))?{_CLOCK}", re.IGNORECASE)


class Numeral(NamedTuple):
    """A numeral is one way to read a number: its decimal mark, its thousands mark, and its plain shape."""

    decimal: str | None
    thousands: str | None
    plain: str
    base: int | None = None
    """Where the 10 of `1.2×10^-3` starts among the cell's digits. The plain shape leaves those two out."""


@dataclass(frozen=True)
class ShapeMeaning:
    kind: int
    numerals: tuple[Numeral, ...] = ()
    unit: str = ""
    flag: str = ""
    # For a date or time: which of the cell's digits each field takes, and the fields that are not digits.
    digits: Mapping[str, slice] = field(default_factory=dict)
    words: Mapping[str, str] = field(default_factory=dict)
    month: int = 0


def interpret(shape: str) -> ShapeMeaning:
    return _interpret(shape) if len(shape) <= 400 else ShapeMeaning(TEXT)


@lru_cache(maxsize=4096)
def _interpret(shape: str) -> ShapeMeaning:
    shape = " ".join(shape.translate(_TYPOGRAPHY).split())
    if _RULE.fullmatch(shape):
        return ShapeMeaning(EMPTY)
    if _MISSING.fullmatch(shape):
        return ShapeMeaning(MISSING)
    if any(character.isdecimal() and not character.isascii() for character in shape):
        return ShapeMeaning(TEXT)
    return _flagged(shape) or _number(shape) or _moment(shape) or ShapeMeaning(TEXT)


def _flagged(shape: str) -> ShapeMeaning | None:
    """Read the shape as a number with what may be a flag. Its `unit` is set if the flag could as well be one."""
    match = _FLAGGED.fullmatch(shape)
    if not match or not (number := _number(match["number"])) or number.unit:
        return None
    flag = shape[match.end("number") :].strip()
    return ShapeMeaning(NUMBER, number.numerals, flag if re.fullmatch(UNIT, flag) else "", flag)


def _number(shape: str) -> ShapeMeaning | None:
    bracketed = shape[0] + shape[-1] == "()"
    match = _NUMBER.fullmatch(shape[1:-1] if bracketed else shape)
    if not match:
        return None
    sign = "-" * bracketed + match["sign"] + match["late_sign"] + match["last_sign"]
    exponent = as_exponent(match["exponent"] or match["power"] or "")
    base = sum(map(str.isdecimal, match["body"])) if match["power"] else None
    numerals = set()
    for decimal, pattern in _BODY.items():
        body = pattern.fullmatch(match["body"])
        if body and len(sign) < 2 and not (body["group"] and exponent):
            group = body["group"]
            plain = match["body"].replace(group or " ", "").replace(decimal, ".")
            implied = decimal if body["fraction"] or group in (".", ",") else None
            numerals.add(Numeral(implied, "space" if group == " " else group, sign + plain + exponent, base))
    unit = match["currency"] or match["unit"] or ""
    return ShapeMeaning(NUMBER, tuple(sorted(numerals, key=str)), unit) if numerals else None


def as_exponent(power: str) -> str:
    """Return a power such as `-3`, `^-3` or `⁻³` as `e-3`, and no power as the empty text."""
    return power and f"e{power.translate(_LOWERED)}"


@cache
def _dates(with_clock: bool) -> list[re.Pattern[str]]:
    """Return the patterns of dates. Those with a time of day are slow to compile, and few tables need them."""
    clock = rf"(?:(?:t|_|,? +){_CLOCK}{_ZONE})?" if with_clock else ""
    return [re.compile(_WEEKDAY + day + clock, re.IGNORECASE) for day in _DATES]


def _moment(shape: str) -> ShapeMeaning | None:
    match = next(filter(None, (pattern.fullmatch(shape) for pattern in [_TIME, *_dates(":" in shape), _COMPACT])), None)
    if not match:
        return None
    digits, words = {}, {}
    for name, text in match.groupdict().items():
        if text and text.isdecimal():
            before = sum(map(str.isdecimal, shape[: match.start(name)]))
            digits[name] = slice(before, before + len(text))
        elif text:
            words[name] = text.lower()
    month = MONTH_NUMBERS.get(words.get("name", ""), 0)
    if "name" in words and not month:
        return None
    return ShapeMeaning(TIME if match.re is _TIME else DATE, digits=digits, words=words, month=month)
