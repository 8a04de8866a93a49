"""The way in for events: count them in bins, and fit the counts."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from leastwise.errors import InputError, count
from leastwise.fitting.binning import MAX_BINS, Events
from leastwise.fitting.columns import read_column
from leastwise.fitting.extensions import Displayed
from leastwise.fitting.fit import fit
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array

_OTHER_NOISE = {"loss", "norm", "quantile", "scatter", "sigma", "linearize"}


@dataclass(frozen=True, eq=False)
class Histogram(Displayed):
    edges: Array
    centres: Array
    counts: Array
    bin_width: float | None
    """What a model is averaged over; None where each whole number has a bin to itself."""
    notes: tuple[str, ...]

    def fit(self, model: str, **options: Any) -> Result:
        """Fit the model to the counts, with the options of `fit`. The loss is Poisson unless they choose another."""
        if all(options.get(name) is None or options[name] is False for name in _OTHER_NOISE):
            options["loss"] = "poisson"
        result = fit(self.centres, self.counts, model, **{"bin_width": self.bin_width, **options})
        return result.with_notes(self.notes)


def histogram(
    events: Any, bins: int | None = None, range: tuple[Any, Any] | None = None, *, width: float | None = None
) -> Histogram:
    """Count events in bins of equal width. What is not given is chosen so as not to bias a fit.

    Args:
        events: One number for each event. Missing and infinite ones are left out, and counted in a note.
        bins: The number of bins.
        range: The two outer edges. Either may be None.
        width: The bins' width, in place of their number.

    Raises:
        InputError: The input cannot be used; the message says why.
    """
    ends = (None, None) if range is None else range
    if not (isinstance(ends, tuple | list) and len(ends) == 2 and all(end is None or _is_finite(end) for end in ends)):
        raise InputError(f"range must be the two outer edges, (low, high), not {range!r:.40}.")
    if bins is not None and (width is not None or not isinstance(bins, Integral) or not 1 <= int(bins) <= MAX_BINS):
        raise InputError(f"bins must be a whole number from 1 to {MAX_BINS:,}, with no width, not {bins!r:.40}.")
    if width is not None and not (_is_finite(width) and width > 0):
        raise InputError(f"width must be a number above 0, not {width!r:.40}.")
    values = read_column(events, "events")
    if values.dtype.kind != "f" or not (present := np.isfinite(values)).any():
        raise InputError("A histogram needs events that are numbers.")
    found = Events(np.sort(values[present]))
    chosen = found.bins(bins, ends, width)
    notes = [] if present.all() else [f"{count(int((~present).sum()), 'event')} left out as missing or infinite."]
    notes += found.notes(chosen, ends)
    return Histogram(chosen.edges, chosen.centres, found.counts(chosen), found.averaged_width(chosen), tuple(notes))


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)
