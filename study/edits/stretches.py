"""Leaving stretches of x out, and bringing them back."""

from leastwise.errors import InputError
from leastwise.study.model import MAX_STRETCHES, Study
from leastwise.study.record import OPEN, Range, limits, open_ended


def leave_out_stretch(study: Study, ends: Range) -> Study:
    """Leave out the x between two ends, which may come in either order. Stretches that overlap become one."""
    if ends == OPEN:
        raise InputError("A stretch of x needs at least one end.")
    low, high = sorted(limits(ends))
    apart = []
    for first, last in map(limits, study.stretches):
        if first <= high and low <= last:
            low, high = min(low, first), max(high, last)
        else:
            apart.append((first, last))
    if len(apart) >= MAX_STRETCHES:
        raise InputError(f"At most {MAX_STRETCHES} stretches of x can be left out. Bring one back first.")
    return study.replace(stretches=[open_ended(each) for each in sorted([*apart, (low, high)])])


def bring_back_stretch(study: Study, ends: Range) -> Study:
    return study.replace(stretches=[each for each in study.stretches if each != ends])
