"""The step from a study's events to their counts in bins. All groups share the edges."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from leastwise.data.table import Table
from leastwise.errors import InputError, count, name_rows
from leastwise.fitting.binning import Events
from leastwise.study.axis import Axis
from leastwise.study.cache import remember
from leastwise.study.model import Binning, Study
from leastwise.study.preparing.columns.sheet import check_memory
from leastwise.study.preparing.point_set import Points
from leastwise.study.preparing.table import prepare_table
from leastwise.study.record import OPEN


def study_of_events(study: Study, table: Table) -> Study:
    """Return the study whose points are the events that this one counts."""
    if study.sigma or study.x_sigma or len(study.x) > 1:
        raise InputError("A histogram counts the events of one column; leave out error bars and further predictors.")
    if (prepared := prepare_table(study, table)).kind(prepared.column(study.x[0])) == "date":
        raise InputError(f"Column “{study.x[0]}” holds dates, and a histogram counts numbers.")
    return study.replace(bins=None, y=study.x[0], means=None, noise="even", stretches=())


def events_of(points: Points) -> Events:
    """Return the events that are kept. They are cached, so that new bins take no pass over them."""
    return remember(("events", points.key), lambda: Events(np.sort(points.x[points.kept])), points.x.nbytes)


def _events_by_series(points: Points, labels: list[str]) -> list[Events]:
    def gather() -> list[Events]:
        return [Events(np.sort(points.x[points.within(OPEN, label)])) for label in labels]

    return remember(("events by series", points.key), gather, points.x.nbytes + 500 * len(labels))


def count_events(key: str, points: Points, binning: Binning) -> Points:
    """Return a point for each bin and group, whose row is its number from 1."""
    if not points.kept.any():
        raise InputError("Every event is left out. Bring some back, or reset.")
    events = events_of(points)
    bins = events.bins(binning.count, binning.edges, binning.width)
    labels: list[Any] = [None] if points.series is None else points.series.tolist()
    check_memory(40 * len(labels) * bins.size, f"The {bins.size:,} bins of each of {len(labels):,} series")
    each = [events] if points.series is None else _events_by_series(points, labels)
    counts = np.concatenate([own.counts(bins) for own in each])
    if not counts.any():
        least, greatest = (points.x_axis.text(end, 7) for end in events.values[[0, -1]])
        raise InputError(f"No event lies in the {bins}; they run from {least} to {greatest}.")
    notes = [*points.notes, *events.notes(bins, binning.edges)]
    if len(out := np.unique(points.left_out)):
        notes.append(f"{count(len(points.left_out), 'event')} left out by hand ({name_rows(out)}).")
    kept = ~np.isin(np.arange(1, bins.size + 1), bins.edges.searchsorted(binning.left_out, "right"))
    return replace(
        points,
        key=key,
        rows=np.arange(1, len(counts) + 1),
        predictors=dict.fromkeys(points.predictors, np.tile(bins.centres, len(labels))),
        y=counts,
        kept=np.tile(kept, len(labels)),
        groups=None if points.groups is None else pd.Categorical(labels, labels).repeat(bins.size),
        y_axis=Axis(f"Events per {bins.width:.4g} {points.x_axis.unit}".strip()),
        notes=tuple(notes),
        are_values=False,
        replicates=None,
        bins=bins,
        bin_width=events.averaged_width(bins),
    )
