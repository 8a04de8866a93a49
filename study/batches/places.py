"""Where each series stands on an axis, if its label is a number or a date: `25`, `25 °C`, `pH 7.4` or `2024-03-15`."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from leastwise.fitting.sample import Array
from leastwise.study.axis import Axis
from leastwise.study.batches.batch import Batch
from leastwise.study.cache import remember
from leastwise.study.tables import column_axis
from leastwise.unit_names import UNIT

_NUMBER = r"[-+−]?(?:\d+(?:[.,]\d+)*|\.\d+)(?:[eE][-+]?\d+)?"
_LABEL = rf"^(?P<before>.*[\s\xa0=:_]|[^\s\d.,+−-]+-?|)(?P<number>{_NUMBER})(?P<after>.*)$"


class Places(NamedTuple):
    axis: Axis
    positions: Array
    """One for each series; NaN for a label with no number, such as `control`, and for a series with no points."""


def series_places(batch: Batch) -> Places | None:
    """Return the number or date of each series, or None if their labels are only names."""
    key = "places", batch.run.points.key
    return remember(key, lambda: _of_column(batch) or of_labels(batch.series, batch.heading))


def _of_column(batch: Batch) -> Places | None:
    """A column that was read as numbers or dates has had its decimal marks and its order of day and month settled."""
    table, name, points = batch.run.prepared, batch.heading, batch.run.points
    if name not in table.frame or table.kind(name) == "text" or points.groups is None or points.bins:
        return None
    axis, positions = column_axis(table, name), np.full(len(batch), np.nan)
    positions[points.groups.codes] = axis.positions(table.frame[name].to_numpy()[points.rows - 1])
    return Places(axis, positions)


def of_labels(labels: pd.Index, heading: str) -> Places | None:
    """Return the labels' numbers if most have one, and all of those have the same words around it.

    So `500 nM` and `1 µM` are names, and not 500 and 1.
    """
    # As Arrow's strings, 100,000 labels are taken apart with no loop in Python.
    parts = pd.Series(labels).astype(pd.ArrowDtype(pa.string())).str.extract(_LABEL).dropna()
    words = parts[["before", "after"]].apply(lambda texts: texts.str.strip()).drop_duplicates()
    if len(words) != 1 or len(parts) < max(len(labels) / 2, 2):
        return None
    texts = parts["number"]
    is_plain, numbers = texts.str.fullmatch(r"-?\d{1,15}(\.\d+)?").to_numpy(bool), np.empty(len(texts))
    numbers[is_plain] = texts[is_plain].astype("float64[pyarrow]")
    numbers[~is_plain] = np.array([*map(Axis("").parse_if_possible, texts[~is_plain].tolist())], float)
    if np.isnan(numbers).any():
        return None
    unit = after if re.fullmatch(UNIT, after := words["after"].iloc[0]) else ""
    positions = pd.Series(numbers, parts.index).reindex(range(len(labels))).to_numpy()
    return Places(Axis(f"{heading} ({unit})" if unit and not heading.endswith(")") else heading, unit=unit), positions)
