"""What a person does to single points: leave them out, bring them back, move them."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from leastwise.data.suggest import error_column
from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.study.model import MAX_CHANGES, MAX_MARKED_ROWS, Change, Region, Study
from leastwise.study.preparing.point_set import PointName, Points
from leastwise.study.preparing.points import kept_rows
from leastwise.study.preparing.regions import inside
from leastwise.study.preparing.series import shown_series
from leastwise.study.preparing.table import table_of_values

# Up to here a lasso is kept as row numbers; beyond, as its outline, so that the link stays short.
_LISTED_ROWS = 100
IN_STRETCH = "That stretch of x is left out as a whole. Bring it back under “Set up”."


def mark_rows(study: Study, rows: Iterable[int], *, leave_out: bool) -> Study:
    marked = {int(row) for row in rows}
    excluded, included = set(study.excluded) - marked, set(study.included) - marked
    if leave_out:
        excluded |= marked
    elif study.regions:
        included |= marked
    if max(len(excluded), len(included)) > MAX_MARKED_ROWS:
        raise InputError(f"At most {MAX_MARKED_ROWS:,} single rows can be left out. Use a range of x or a filter.")
    values = [each for each in study.marked_values if each[0] not in marked]
    return study.replace(excluded=sorted(excluded), included=sorted(included), marked_values=values)


def mark_points(study: Study, points: Points, chosen: NDArray[np.bool_], *, leave_out: bool) -> Study:
    """Mark points, be they rows of the table, single values of replicates, bins, or means, which stand for theirs."""
    if study.bins and points.bins:
        out = np.isin(points.x, points.x[chosen])
        out = points.out_by_hand | out if leave_out else points.out_by_hand & ~out
        return study.replace(bins=study.bins.replace(left_out=np.unique(points.x[out]).tolist()))
    if points.values is not None:
        return mark_points(study, points.values, chosen[points.values.sets], leave_out=leave_out)
    if points.replicates is None:
        return mark_rows(study, points.rows[chosen], leave_out=leave_out)
    return _mark_values(study, dict.fromkeys(map(tuple, points.names(chosen).tolist()), not leave_out))


def mark_value(study: Study, row: int, column: str, *, leave_out: bool) -> Study:
    """Mark one value of the columns that stand side by side."""
    assert study.replicates
    return _mark_values(study, {(row, study.replicates.columns.index(column) + 1): not leave_out})


def _mark_values(study: Study, kept: Mapping[tuple[int, int], bool]) -> Study:
    """Say of values, each named by its row and its replicate, whether they stay in."""
    assert study.replicates
    marks = {(row, column): keep for row, column, keep in study.marked_values}
    marks |= {(row, study.replicates.columns[replicate - 1]): keep for (row, replicate), keep in kept.items()}
    excluded = set(study.excluded)
    needed = [(*at, keep) for at, keep in sorted(marks.items()) if not keep or study.regions or at[0] in excluded]
    if len(needed) > MAX_MARKED_ROWS:
        raise InputError(f"At most {MAX_MARKED_ROWS:,} single values can be left out. Use a range of x or a filter.")
    return study.replace(marked_values=needed)


def toggle_row(study: Study, points: Points, name: PointName) -> Study:
    return toggle_points(study, points, points.named([name]))


def toggle_points(study: Study, points: Points, chosen: NDArray[np.bool_]) -> Study:
    """Leave the points out, or bring them back if they are all out already."""
    if points.in_stretch is not None and chosen.any() and points.in_stretch[chosen].all():
        raise InputError(IN_STRETCH)
    return mark_points(study, points, chosen, leave_out=bool(points.kept[chosen].any()))


def toggle_region(study: Study, points: Points, region: Region) -> Study:
    """Toggle the points of the plot that lie inside a lasso, and no other row of the table."""
    shown = shown_series(study.view, points)
    chosen = inside(region, points.x, points.y) & points.among(shown)
    if chosen.sum() <= _LISTED_ROWS or not points.are_values:
        return toggle_points(study, points, chosen)

    def outside(rows: tuple[int, ...]) -> list[int]:
        return np.array(rows, int)[~np.isin(rows, points.rows[chosen])].tolist()

    leave_out = bool(points.kept[chosen].any())
    drawn = region.replace(
        leave_out=leave_out,
        where=study.where,
        filled=study.error_columns,
        group=study.group,
        shown=list(shown) if points.series is not None and len(shown) < len(points.series) else (),
        trials=study.counted_trials,
    )
    if points.replicates is not None:
        # Marks outrank a lasso, and a row's mark must stay for its other values, so these get marks of their own.
        marked = points.named([*study.excluded, *study.included, *(row for row, _, _ in study.marked_values)])
        return mark_points(study.replace(regions=(*study.regions, drawn)), points, chosen & marked, leave_out=leave_out)
    return study.replace(
        regions=(*study.regions, drawn),
        excluded=outside(study.excluded),
        included=outside(study.included),
    )


def set_cells(study: Study, table: Table, values: Mapping[tuple[int, str], float | str | None]) -> Study:
    """Change cells of the study's table, given by row and column. Each row stays in or out as it was."""
    others = [change for change in study.changes if (change.row, change.column) not in values]
    if len(others) + len(values) > MAX_CHANGES:
        raise InputError(f"At most {MAX_CHANGES:,} cells can be typed or moved. Open larger tables with “Open…”.")
    made = [Change.check({"row": row, "column": column, "value": value}) for (row, column), value in values.items()]
    changed = _pin_rows(study, table, {row for row, _ in values}).replace(changes=(*others, *made))
    follows = study.source.kind == "typed" and study.y in table.frame
    return _follow_error_column(study, changed, table) if follows else changed


def _pin_rows(study: Study, table: Table, rows: set[int]) -> Study:
    """Mark rows by their number, so that new values cannot carry them into or out of an old lasso."""
    if not study.regions or not (rows := rows - {*study.excluded, *study.included}):
        return study
    values = table_of_values(study, table)
    kept = kept_rows(study, values)
    if values.per_row > 1:
        by_row = kept.reshape(-1, values.per_row)
        known = (row for row in rows if row <= len(by_row))
        return _mark_values(
            study, {(row, at): keep for row in known for at, keep in enumerate(by_row[row - 1].tolist(), 1)}
        )
    out = {row for row in rows if row <= len(kept) and not kept[row - 1]}
    return mark_rows(mark_rows(study, out, leave_out=True), rows - out, leave_out=False)


def without_lassoes(study: Study, table: Table) -> Study:
    """Return the study with the same points left out, but each marked by its row, so that its values may change."""
    values = table_of_values(study, table)
    out = ~kept_rows(study, values).reshape(-1, values.per_row)
    if out.sum() > MAX_MARKED_ROWS:
        raise InputError("A lasso on this column leaves out more points than can be kept track of. Reset points first.")
    bare = study.replace(regions=(), excluded=(), included=(), marked_values=())
    if values.per_row == 1:
        return mark_rows(bare, np.flatnonzero(out) + 1, leave_out=True)
    return _mark_values(bare, {(row + 1, at + 1): False for row, at in np.argwhere(out).tolist()})


def _follow_error_column(before: Study, after: Study, table: Table) -> Study:
    """Take a typed table's error bars from its error column once that has a value, and drop them when it is empty."""
    column = error_column(table, after.y)
    had, has = (
        any(change.column == column and change.value is not None for change in study.changes)
        for study in (before, after)
    )
    if has and not had and after.sigma is None:
        return after.replace(sigma=column)
    return after.replace(sigma=None) if had and not has and after.sigma == column else after


def reset_points(study: Study, table: Table) -> Study:
    """Put every point back in, and where the table has it. Rows typed below the table are data, so they stay."""
    added = [change for change in study.changes if change.row > len(table.frame)]
    bins = study.bins and study.bins.replace(left_out=())
    return study.replace(regions=(), excluded=(), included=(), marked_values=(), changes=added, bins=bins)


def moved_rows(study: Study, table: Table) -> list[int]:
    """Return the rows of the table that were dragged or typed over."""
    return sorted({change.row for change in study.changes if change.row <= len(table.frame)})


def added_rows(study: Study, table: Table) -> list[int]:
    """Return the rows that were typed below a file or an example."""
    rows = {change.row for change in study.changes if change.row > len(table.frame) and change.value is not None}
    return [] if study.source.kind == "typed" else sorted(rows)


def is_marked(study: Study, table: Table) -> bool:
    """Return whether `reset_points` has anything to undo."""
    bins = study.bins and study.bins.left_out
    return bool(bins or study.excluded or study.marked_values or study.regions or moved_rows(study, table))
