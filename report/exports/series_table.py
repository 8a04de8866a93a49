"""The fits of all series as one tidy table, for a CSV file, a sheet and JSON."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from leastwise.fitting.groups.fits import measure_names
from leastwise.report.exports.tables import unused_name
from leastwise.report.report import Report
from leastwise.report.sections.batch import BatchReport
from leastwise.study.batches.batch import MEASURES, ROWS


def series_table(report: Report) -> pd.DataFrame:
    """Return a row for each series. Where the study has several fits or norms, there is one for each, named in `fit`.

    Labels stay text. If they hold numbers, as `25 °C` does, those follow in a column of their own.
    """
    if not (batches := [each for each in report.batches if len(each)]):
        return pd.DataFrame()
    rows = pd.concat([pd.DataFrame(dict(_columns(each)), copy=False) for each in batches], ignore_index=True)
    for name, column in zip(measure_names(rows), MEASURES.values(), strict=True):
        rows[name] = rows.pop(column)
    first, leading = batches[0], {}
    if len(report.batches) > 1:
        leading["fit"] = pd.Categorical(np.repeat([each.batch.label for each in batches], len(first)))
    leading[unused_name(first.heading, leading)] = np.tile(first.labels.to_numpy(), len(batches))
    if first.places and not first.places.axis.dates:
        leading[f"{first.heading}_value"] = np.tile(first.places.positions, len(batches))
    for position, (name, values) in enumerate(leading.items()):
        rows.insert(position, unused_name(name, rows), values)
    return rows


def _columns(found: BatchReport) -> Iterator[tuple[str, object]]:
    for name, values in found.table.frame.items():
        yield name, values.astype(int) if name == ROWS else values
        if name.endswith("_stderr") and (unit := found.unit(measured := name.removesuffix("_stderr"))):
            yield unused_name(f"{measured}_unit", found.table.frame), unit
        if name in found.dates:
            yield unused_name(f"{name}_date", found.table.frame), found.dates[name]
