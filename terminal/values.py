"""Reading the values of flags, as several groups of them do."""

from argparse import Namespace
from typing import Any

from leastwise.data.examples import EXAMPLES
from leastwise.errors import InputError
from leastwise.study.axis import Axis
from leastwise.study.record import Range
from leastwise.study.saved import is_study_name

INFINITY = "inf", "infinity", "∞"
_CHOOSING_POINTS = "x", "y", "where", "group", "series", "replicates", "column", "bins", "bin_width"
"""The flags that say afresh what the points are."""
_BARE_EXAMPLES = (
    *("brunton-kutz", "brunton-kutz-outlier", "gas-turbine", "falling-object"),
    *("noisy-parabola", "aliased-sine", "world-population"),
)
"""The examples of version 0.1.0. Programs rely on their being tables with nothing set up."""


def is_saved(flags: Namespace) -> bool:
    """Return whether the file is a saved study, and not a table."""
    return any(map(is_study_name, flags.files))


def preset_example(flags: Namespace) -> str | None:
    """Return the name of the example, if it is to open as it does in the workbench and not as a bare table."""
    scheme, _, name = flags.files[0].partition(":")
    has_preset = scheme == "example" and name in EXAMPLES and name not in _BARE_EXAMPLES and len(flags.files) == 1
    return name if has_preset and not any(getattr(flags, flag) for flag in _CHOOSING_POINTS) else None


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
