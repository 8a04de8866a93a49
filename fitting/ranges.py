"""Keeping only the rows whose x and y lie in given ranges."""

from dataclasses import replace
from typing import Any

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.arguments import Conversion
from leastwise.fitting.sample import Array, Mask, Sample


def rows_in_ranges(sample: Sample, conversion: Conversion, x_range: Any, y_range: Any) -> tuple[Sample, Conversion]:
    """Return the rows in both ranges. Each is None, or a pair (low, high) in which an end that is None is open."""
    if x_range is None and y_range is None:
        return sample, conversion
    first = next(iter(sample.predictors))
    inside = _inside(sample.x, x_range, "x_range", conversion, first)
    inside &= _inside(sample.y, y_range, "y_range", replace(conversion, calendars={}), "y")
    if not inside.any():
        raise InputError("No row lies in that range; check its ends, and put the lower first.")
    kept = np.ones(len(inside), bool) if conversion.kept is None else conversion.kept.copy()
    kept[kept.copy()] = inside
    return sample.take(inside), replace(conversion, kept=kept)


def _inside(values: Array, ends: Any, option: str, conversion: Conversion, name: str) -> Mask:
    ends = (None, None) if ends is None else ends
    if not isinstance(ends, tuple | list | np.ndarray) or len(ends) != 2:
        raise InputError(f"{option} must be a pair (low, high), not {ends!r:.40}.")
    low, high = (
        limit if end is None or (isinstance(end, float) and end == limit) else conversion.predictors(end, [name])[name]
        for end, limit in zip(ends, (-np.inf, np.inf), strict=True)
    )
    return (values >= low) & (values <= high)
