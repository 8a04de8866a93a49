"""The limits within which a sum of peaks makes sense."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.options import OPEN, ParameterOptions
from leastwise.fitting.sample import Array
from leastwise.fitting.solvers.peaks.shapes import Peak

REACH = 0.1
"""A peak that was given a start stays within this share of the range of x, or within its width if that is more."""
Ends = tuple[float, float]


class Extent(NamedTuple):
    """Where the rows lie on x."""

    low: float
    high: float
    gap: float
    """The distance between neighbours where they are close. The rows cannot show a peak that is narrower."""

    @classmethod
    def of(cls, x: Array) -> "Extent":
        distinct = np.unique(x)
        gaps = np.sort(np.diff(distinct)) if len(distinct) > 1 else np.ones(1)
        # Replicates that differ a little in x do not make narrow peaks any easier to see.
        gap = max(gaps[len(gaps) // 4], gaps.mean() / 100)
        return cls(float(distinct[0]), float(distinct[-1]), float(f"{gap:.3g}"))

    @property
    def span(self) -> float:
        return max(self.high - self.low, self.gap)


def limited(options: ParameterOptions, peaks: Sequence[Peak], extent: Extent, sign: int) -> ParameterOptions:
    """Return the options with a limit at every end that the user has left open.

    Heights have the `sign`, unless that is 0. Centres lie among the rows, and widths are such as the rows can show.
    """
    bounds, signed = dict(options.bounds), (0.0 if sign > 0 else -math.inf, 0.0 if sign < 0 else math.inf)
    # A lone peak may fill the window. Among several, one that is so wide only stands in for the baseline.
    widest = extent.span * (2 if len(peaks) == 1 else 1)
    for peak in peaks:
        _check(peak, options)
        low, high = options.bounds.get(peak.fwhm, OPEN)
        bounds[peak.fwhm] = _closed((low if low > 0 else min(extent.gap, high / 2), high), (0, widest))
        bounds[peak.height] = _closed(options.bounds.get(peak.height, OPEN), signed)
        bounds[peak.centre] = _closed(options.bounds.get(peak.centre, OPEN), _room(peak, options, extent))
        if form := peak.shape.form:
            low, high = options.bounds.get(peak.form, OPEN)
            bounds[peak.form] = max(low, form.low), min(high, form.high)
    kept = {name: ends for name, ends in bounds.items() if name not in options.fixed and ends != OPEN}
    forms = {peak.form for peak in peaks if peak.form and peak.form not in options.bounds}
    return replace(options, bounds=kept, natural=options.natural | forms)


def _closed(given: Ends, natural: Ends) -> Ends:
    """Return the given bounds, with the natural limit at an open end unless that would leave no room."""
    low, high = given
    return (
        natural[0] if low == -math.inf and natural[0] < high else low,
        natural[1] if high == math.inf and natural[1] > low else high,
    )


def _room(peak: Peak, options: ParameterOptions, extent: Extent) -> Ends:
    """Return where a peak's centre may be."""
    if (start := options.start.get(peak.centre)) is None:
        return extent.low, extent.high
    reach = max(REACH * extent.span, options.fixed.get(peak.fwhm) or options.start.get(peak.fwhm, 0))
    low, high = (extent.low, extent.high) if extent.low <= start <= extent.high else OPEN
    return max(start - reach, low), min(start + reach, high)


def _check(peak: Peak, options: ParameterOptions) -> None:
    """Refuse a width or a form that is held where the shape does not exist."""

    def allowed(name: str) -> Ends:
        return (options.fixed[name], options.fixed[name]) if name in options.fixed else options.bounds.get(name, OPEN)

    if allowed(peak.fwhm)[1] <= 0:
        raise InputError(f"{peak.fwhm} is a width, so it must be above 0; change its fixed value or its bounds.")
    if (form := peak.shape.form) and (allowed(peak.form)[1] < form.low or allowed(peak.form)[0] > form.high):
        raise InputError(
            f"{peak.form} must be from {form.low:g} to {form.high:g}; change its fixed value or its bounds."
        )
