"""Keeping only the rows whose x and y lie in given ranges."""

from dataclasses import replace
from typing import Any

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.conversion import Conversion, Ranges
from leastwise.fitting.sample import Array, Mask, Sample

_SEQUENCE = tuple, list, np.ndarray


def rows_in_ranges(
    sample: Sample, conversion: Conversion, x_range: Any, y_range: Any, leave_out_x: Any
) -> tuple[Sample, Conversion]:
    """Return the rows that lie in both ranges, and in none of the stretches `leave_out_x`.

    Each of the three may be None. A range or a stretch is a pair (low, high), in which an end that is None is open.
    """
    if x_range is None and y_range is None and leave_out_x is None:
        return sample, conversion
    first = sample.x_name
    x = _read_ends(x_range, "x_range", conversion, first)
    y = _read_ends(y_range, "y_range", replace(conversion, calendars={}), "y")
    inside = _inside(sample.x, x) & _inside(sample.y, y)
    if not inside.any():
        raise InputError("No row lies in that range; check its ends, and put the lower first.")
    given = (_read_ends(each, "Each stretch of leave_out_x", conversion, first) for each in _stretches(leave_out_x))
    stretches = tuple((min(ends), max(ends)) for ends in given)
    for stretch in stretches:
        inside &= ~_inside(sample.x, stretch)
    if not inside.any():
        raise InputError("leave_out_x leaves no row to fit; check the ends of its stretches.")
    kept = np.ones(len(inside), bool) if conversion.kept is None else conversion.kept.copy()
    kept[kept.copy()] = inside
    return sample.take(inside), replace(conversion, kept=kept, ranges=Ranges(sample, x, y, stretches))


def _stretches(given: Any) -> list[Any]:
    """Return a list of stretches, which one pair alone stands for too."""
    if not isinstance(given, _SEQUENCE):
        return [] if given is None else [given]
    return list(given) if all(isinstance(each, _SEQUENCE) for each in given) else [given]


def _read_ends(ends: Any, option: str, conversion: Conversion, name: str) -> tuple[float, float]:
    ends = (None, None) if ends is None else ends
    if not isinstance(ends, _SEQUENCE) or len(ends) != 2 or any(isinstance(end, _SEQUENCE) for end in ends):
        raise InputError(f"{option} must be a pair (low, high), not {ends!r:.40}.")
    low, high = (
        limit if end is None or (isinstance(end, float) and end == limit) else conversion.predictors(end, [name])[name]
        for end, limit in zip(ends, (-np.inf, np.inf), strict=True)
    )
    return np.asarray(low).item(), np.asarray(high).item()


def _inside(values: Array, ends: tuple[float, float]) -> Mask:
    return (values >= ends[0]) & (values <= ends[1])
