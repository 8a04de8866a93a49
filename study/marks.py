"""What a person does to single points: leave them out, bring them back, move them."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import InputError
from leastwise.study.model import MAX_CHANGES, MAX_MARKED_ROWS, Change, Region, Study
from leastwise.study.points import Points
from leastwise.study.regions import inside

# Up to here a lasso is kept as row numbers; beyond, as its outline, so that the link stays short.
_LISTED_ROWS = 100


def mark_rows(study: Study, rows: Iterable[int], *, leave_out: bool) -> Study:
    marked = {int(row) for row in rows}
    excluded, included = set(study.excluded) - marked, set(study.included) - marked
    if leave_out:
        excluded |= marked
    elif study.regions:
        included |= marked
    if max(len(excluded), len(included)) > MAX_MARKED_ROWS:
        raise InputError(f"At most {MAX_MARKED_ROWS:,} single rows can be left out. Use a window or a filter.")
    return study.replace(excluded=sorted(excluded), included=sorted(included))


def toggle_row(study: Study, points: Points, row: int) -> Study:
    return mark_rows(study, [row], leave_out=row not in points.left_out)


def toggle_points(study: Study, points: Points, chosen: NDArray[np.bool_]) -> Study:
    """Leave the points out, or bring them back if they are all out already."""
    return mark_rows(study, points.rows[chosen], leave_out=bool(points.kept[chosen].any()))


def toggle_region(study: Study, points: Points, region: Region) -> Study:
    chosen = inside(region, points.x, points.y)
    if chosen.sum() <= _LISTED_ROWS:
        return toggle_points(study, points, chosen)

    def outside(rows: tuple[int, ...]) -> list[int]:
        return np.array(rows, int)[~np.isin(rows, points.rows[chosen])].tolist()

    return study.replace(
        regions=(*study.regions, region.replace(leave_out=bool(points.kept[chosen].any()))),
        excluded=outside(study.excluded),
        included=outside(study.included),
    )


def set_cells(study: Study, values: Mapping[tuple[int, str], float | str | None]) -> Study:
    """`values` are by row and column."""
    others = [change for change in study.changes if (change.row, change.column) not in values]
    if len(others) + len(values) > MAX_CHANGES:
        raise InputError(f"At most {MAX_CHANGES:,} cells can be typed or moved. Open larger tables with “Open…”.")
    made = [Change.check({"row": row, "column": column, "value": value}) for (row, column), value in values.items()]
    return study.replace(changes=(*others, *made))


def reset_points(study: Study) -> Study:
    """Every point back in, and where the table has it. A typed table's cells are its data, so they stay."""
    changes = study.changes if study.source.kind == "typed" else ()
    return study.replace(regions=(), excluded=(), included=(), changes=changes)


def moved_rows(study: Study) -> list[int]:
    return [] if study.source.kind == "typed" else sorted({change.row for change in study.changes})


def is_marked(study: Study) -> bool:
    return bool(study.excluded or study.regions or moved_rows(study))
