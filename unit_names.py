"""This module knows the usual units by sight, as they stand after a number or in a column's name."""

import re

_ONE_UNIT = (
    r"(?:[fpnuµμmcdhkMGT]?(?:s|m|g|A|V|W|J|N|K|C|F|H|T|S|M|L|l|B|Hz|Pa|Ω|Ω|[Oo]hms?|eV|mol|bar|Wh|Ah|rad|Bq|Gy|Sv)"
    r"|°\s?[CF]?|℃|deg\s?[CF]?|%|‰|h|hrs?|d|min|secs?|yr|(?:second|minute|hour|day|year|count|volt)s?|ft|in|lbs?"
    r"|mph|psi|atm|rpm|pp[mb]|dBm?|lx|cps|Å|m?AU|a\.u\.|USD|EUR|GBP|CHF|[$€£¥₹])(?:[²³]|⁻[¹²³])?"
)
UNIT = rf"{_ONE_UNIT}(?:[/·*]{_ONE_UNIT}){{0,3}}"

_FACTOR = rf"(?:{_ONE_UNIT}|met(?:er|re)s?|people)(?:(?:\^|\*\*)?-?[1-4])?"
_NAME_WITH_UNIT = re.compile(rf"(.*[\w.)]) ?[(\[]((?:1/)?{_FACTOR}(?:[/·* ]{_FACTOR}){{0,3}})[)\]]")
_CALL = re.compile(
    r"(?:^\w|\b(?:l[ng] ?|log\d* ?|exp|sqrt|abs|a?sin|a?cos|a?tan|erf"
    r"|mean|average|min|max|sd|sem|\w*sum|diff|first|last))\([^(]*$",
    re.IGNORECASE,
)
_PERIOD = re.compile(r"(second|minute|hour|day|week|year)s?")


def split_name(name: str) -> tuple[str, str]:
    """Return the two parts of a name such as `Length (m)`. Neither `Mass (control)` nor `ln(T)` has a unit."""
    match = _NAME_WITH_UNIT.fullmatch(name)
    return (match[1], match[2]) if match and not _CALL.search(name) else (name, "")


def unit_in_name(name: str) -> str:
    """Return the unit that a column's name tells: the `m` of `Length (m)`, or `year` for `Year`."""
    period = _PERIOD.fullmatch(name.lower())
    return period[1] if period else split_name(name)[1]
