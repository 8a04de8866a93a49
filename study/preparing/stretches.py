"""The stretches of x that a study leaves out of all its fits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leastwise.fitting.sample import Array, Mask
from leastwise.study.preparing.point_set import Points
from leastwise.study.record import Range, limits


def in_stretches(x: Array, stretches: Sequence[Range]) -> Mask:
    """Return which positions lie in a stretch, ends included."""
    inside = np.zeros(len(x), bool)
    for low, high in map(limits, stretches):
        inside |= (x >= low) & (x <= high)
    return inside


def without_stretches(points: Points, stretches: Sequence[Range]) -> Points:
    """Return the points with all those left out whose x lies in a stretch, whatever their own marks."""
    if not stretches:
        return points
    inside = in_stretches(points.x, stretches)
    return replace(points, kept=points.kept & ~inside, in_stretch=inside)
