"""The points that a study takes from its table: columns chosen, rows filtered, some left out."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leastwise.data.table import Table
from leastwise.errors import InputError, count, join, name_rows
from leastwise.fitting.sample import Array, Index, Mask
from leastwise.study.axis import Axis
from leastwise.study.cache import digest, remember
from leastwise.study.model import Region, Sigma, Study, Trials
from leastwise.study.preparing.empty_x import find_empty_x, unknowns_note
from leastwise.study.preparing.filters import filter_rows, rows_with
from leastwise.study.preparing.histogram import count_events, study_of_events
from leastwise.study.preparing.means import average
from leastwise.study.preparing.point_set import Points
from leastwise.study.preparing.regions import inside
from leastwise.study.preparing.stretches import without_stretches
from leastwise.study.preparing.table import PreparedTable, prepare_table, table_of_values
from leastwise.study.tables import column_axis, label_texts, labels_of

MAX_SERIES = 100_000
_OF_THE_FITS = {"fits", "view", "absolute_sigma", "time_unit", "notes", "exercise"}
"""The fields of a study that the points do not depend on. Any other, and so any new one, is part of their key."""
_OF_THE_POINTS = set(Study.model_fields) - _OF_THE_FITS


def select_points(study: Study, table: Table) -> Points:
    key = digest(study.model_dump_json(include=_OF_THE_POINTS), table.identity)
    nbytes = len(table.frame) * 8 * (len(study.x) + 4 + (study.group is not None))

    def select() -> Points:
        if study.bins:
            events = select_points(study_of_events(study, table), table)
            return without_stretches(count_events(key, events, study.bins), study.stretches)
        if study.means is None:
            return without_stretches(_select(key, study, table_of_values(study, table)), study.stretches)
        values = select_points(study.replace(means=None), table)
        return average(key, values, study.means, prepare_table(study, table).sheet, study.y)

    return remember(("points", key), select, nbytes)


def drawn_points(study: Study, table: Table) -> Points:
    """Return the points of the plot, which may be the means of the values that are fitted, or the other way round."""
    if draw := study.view.draw:
        with suppress(InputError):  # There are no such means, and a way of drawing must not cost the fit.
            return select_points(study.replace(means=None if draw == "values" else draw), table)
    return select_points(study, table)


def _select(key: str, study: Study, table: PreparedTable) -> Points:
    columns = {name: numbers(table, name) for name in [*study.x, study.y, *study.error_columns]}
    for name in [study.y, *study.x[1:]]:
        if table.kind(table.column(name)) == "date":
            raise InputError(f"Column “{name}” holds dates, which can only be the first x.")
    passing = filter_rows(table, study.where)
    chosen = passing & table.filled
    present = {name: np.isfinite(values) for name, values in columns.items()}
    possible, unknown = find_empty_x(study, table, present[study.y], present[study.x[0]])
    notes = [unknowns_note(study, table, unknown)] if unknown.any() else []
    chosen &= ~unknown
    if study.group is not None:
        present[study.group] = _filled(table, study.group)
    wanted = int(chosen.sum())
    for name, complete in present.items():
        if len(missing := np.flatnonzero(chosen & ~complete)):
            notes.append(_missing_note(table, table.column(name), missing))
            chosen &= complete
    if not chosen.any():
        raise InputError(f"No row has a number in each of {join([f'“{name}”' for name in columns])}.")
    index = np.flatnonzero(chosen)

    def sigma(given: Sigma) -> Array | None:
        if given is None:
            return None
        return _frozen(columns[given][index] if isinstance(given, str) else np.full(len(index), given))

    y, y_axis, trials = columns[study.y][index], column_axis(table, table.column(study.y)), sigma(study.counted_trials)
    if trials is not None:
        y, y_axis = y / trials.clip(1), Axis(f"{study.y} / {_trials_name(study.counted_trials)}")
    return Points(
        key=key,
        rows=_frozen(table.row_numbers(index)),
        predictors={name: _frozen(columns[name][index]) for name in study.x},
        y=_frozen(y),
        trials=trials,
        sigma=sigma(study.sigma),
        x_sigma=sigma(study.x_sigma),
        kept=kept_rows(study, table)[index],
        groups=None if study.group is None else _groups(table, table.column(study.group), passing & ~unknown, index),
        x_axis=column_axis(table, table.column(study.x[0])),
        y_axis=y_axis,
        notes=tuple(notes),
        unknowns=tuple(np.flatnonzero(unknown).tolist()),
        incomplete=wanted - len(index),
        has_empty_x=bool(possible.any()),
        x_units=tuple(table.unit(table.column(name)) for name in study.x),
        replicates=None if table.per_row == 1 else index % table.per_row + 1,
        series_columns=study.series_columns,
    )


def _trials_name(trials: Trials) -> str:
    return trials if isinstance(trials, str) else f"{trials:.15g}"


def _frozen(values: NDArray[Any]) -> NDArray[Any]:
    """Make an array read-only, so that a fit need not copy it. On a long table that takes longer than fitting."""
    values.setflags(write=False)
    return values


def numbers(table: Table, name: str) -> Array:
    name = table.column(name)
    column = table.frame[name]
    if table.kind(name) == "text":
        first = column.first_valid_index()
        example = "" if first is None else f" (row {first + 1} is “{str(column[first])[:40]}”)"
        raise InputError(f"Column “{name}” holds text{example}. Choose a column of numbers.")
    return column_axis(table, name).positions(column.to_numpy())


def _filled(table: Table, name: str) -> NDArray[np.bool_]:
    return labels_of(table, table.column(name)).notna().to_numpy()


def kept_rows(study: Study, table: PreparedTable) -> NDArray[np.bool_]:
    """Return for each row of the table whether it stays in, after the lassos and then the marks on rows and values."""
    kept = np.ones(len(table.frame), bool)
    for region in study.regions:
        kept[_rows_of_region(table, region)] = not region.leave_out
    by_row = kept.reshape(-1, table.per_row)
    for rows, keep in [(study.included, True), (study.excluded, False)]:
        by_row[[row - 1 for row in rows if row <= len(by_row)]] = keep
    members = study.replicates.columns if study.replicates and table.per_row > 1 else ()
    for row, column, keep in study.marked_values:
        if row <= len(by_row) and column in members:
            by_row[row - 1, members.index(column)] = keep
    return kept


def _rows_of_region(table: PreparedTable, region: Region) -> NDArray[np.bool_]:
    if region.group is not None and region.group not in table.frame:  # It was drawn on series that are not in use.
        return np.zeros(len(table.frame), bool)
    trials = numbers(table, region.trials).clip(1) if isinstance(region.trials, str) else region.trials or 1
    chosen = inside(region, numbers(table, region.x), numbers(table, region.y) / trials)
    for name, condition in region.where:
        chosen &= rows_with(table, table.column(name), condition)
    for name in region.filled:
        chosen &= np.isfinite(numbers(table, name))
    if region.group is not None:
        chosen &= _filled(table, region.group) & rows_with(table, table.column(region.group), region.shown)
    if region.last_row is not None:
        chosen[region.last_row * table.per_row :] = False
    return chosen


def _groups(table: Table, name: str, passing: Mask, index: Index) -> pd.Categorical:
    """Return the series of some rows. One whose rows all have gaps is listed too, so that it cannot vanish unseen."""
    codes = np.full(len(passing), -1)
    codes[passing], values = pd.factorize(labels_of(table, name)[passing])
    if len(values) > MAX_SERIES:
        raise InputError(
            f"Column “{name}” has {len(values):,} different values, and at most {MAX_SERIES:,} series "
            "are fitted at once. Filter the rows, or group by another column."
        )
    return pd.Categorical.from_codes(codes[index], label_texts(values))


def _missing_note(table: PreparedTable, name: str, positions: NDArray[np.int64]) -> str:
    unreadable = table.unreadable.get(name, {})
    texts = list(dict.fromkeys(unreadable[row][:30] for row in positions[:1000] if row in unreadable))[:3]
    cause = f"is missing or not a number ({', '.join(f'“{text}”' for text in texts)})" if texts else "is missing"
    cause = cause if table.is_stored(name) or name in table.sheet.replicates else "is undefined"
    noun, rows = "row" if table.per_row == 1 else "value", np.unique(table.row_numbers(positions))
    return f"{count(len(positions), noun)} ({name_rows(rows)}) left out because {name} {cause}."
