"""Reading the values of flags, as several groups of them do."""

from argparse import Namespace
from typing import Any

from leastwise.errors import InputError
from leastwise.study.axis import Axis
from leastwise.study.record import Range
from leastwise.study.saved import SUFFIX


def is_saved(flags: Namespace) -> bool:
    """Return whether the file is a saved study, and not a table."""
    return any(file.lower().endswith(SUFFIX) for file in flags.files)


def only_given(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields whose flags were given."""
    return {name: value for name, value in fields.items() if value is not None}


def read_pairs(flag: str, texts: list[str]) -> list[tuple[str, str]]:
    if wrong := [text for text in texts if "=" not in text]:
        raise InputError(f"{flag} takes NAME=VALUE, not “{wrong[0][:60]}”.")
    return [(name.strip(), value) for name, _, value in (text.partition("=") for text in texts)]


def read_range(flag: str, text: str, axis: Axis) -> Range:
    low, dots, high = text.partition("..")
    if not dots:
        raise InputError(f"{flag} takes LOW..HIGH, of which one end may be empty, not “{text[:60]}”.")
    return axis.parse(low), axis.parse(high)
