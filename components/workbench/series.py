"""The list from which series are picked. The server searches it, so the browser never holds more than a few names."""

from leastwise.components.edits import Action, Edit, TypedText
from leastwise.components.markup import render
from leastwise.components.parts import Panel
from leastwise.components.workbench.context import Workbench, points_of, table_of
from leastwise.report.theme import group_colour
from leastwise.study.cache import remember
from leastwise.study.edits.series import (
    can_keep_only_shown,
    choose_group,
    keep_only_shown,
    search_series,
    show_series,
    toggle_series,
)
from leastwise.study.preparing.repeats import likely_group
from leastwise.study.preparing.series import shown_series
from leastwise.study.record import Name
from leastwise.study.view import MAX_SHOWN

_MOST_FOUND = 8


def _offered_column(workbench: Workbench) -> str | None:
    """Return the column that a filter takes one series from, or else one whose series are being fitted as one."""
    study, table = workbench.study, workbench.table
    narrowed = [name for name, value in study.where if isinstance(value, str) and name in table.names("text")]
    if narrowed or study.replicates or study.bins or len(study.x) > 1 or not workbench.points.has_replicates:
        return next(iter(narrowed), None)
    used = *table.sheet.lineage(study.y, *study.x), *study.error_columns, *dict(study.where)
    return remember(("likely group", table.key, used), lambda: likely_group(table, table.column(study.x[0]), used))


def _picker(workbench: Workbench) -> str:
    study, session = workbench.study, workbench.session
    if study.group is None:
        return render("series", labels=None, column=_offered_column(workbench)).strip()
    # The list stays when there are too many curves, since hiding some series is the remedy.
    points = workbench.points
    labels, shown = points.series, shown_series(study.view, points)
    assert labels is not None
    is_long = len(labels) > MAX_SHOWN
    found = search_series(points, session.series_search) if is_long else labels[:0]
    found = found[~found.isin(list(shown))]
    return render(
        "series",
        column=study.grouping_column,
        labels=list(shown if is_long else labels),
        total=len(labels),
        can_keep=can_keep_only_shown(study),
        colours={label: group_colour(colour) for label, colour in shown.items()},
        search=session.series_search if is_long else None,
        found=list(found[:_MOST_FOUND]),
        more=max(len(found) - _MOST_FOUND, 0),
        refusal=session.refusals.get("toggle-series"),
    )


def _toggle(workbench: Workbench, label: str) -> None:
    workbench.state = toggle_series(workbench.study, table_of(workbench.study), label)
    workbench.remember(series_search="")


def _show_first_found(workbench: Workbench, _: None) -> None:
    study, text = workbench.study, workbench.session.series_search
    points = points_of(study)
    if study.group and text.strip():
        for label in search_series(points, text)[:1]:
            if label not in shown_series(study.view, points):
                workbench.state = toggle_series(study, table_of(study), label)
            workbench.remember(series_search="")


def _search(workbench: Workbench, search: TypedText) -> None:
    workbench.remember(series_search=search.text)


SERIES = Panel(
    "series",
    _picker,
    at_rest=True,
    edits={
        "compare-series": Edit(lambda study, column: choose_group(study, table_of(study), column), Name, "slow"),
        "toggle-series": Action(_toggle, Name, shows_refusal=True),
        "search-series": Action(_search, TypedText),
        "show-found": Action(_show_first_found),
        "show-series": Edit(lambda study, labels: show_series(study, table_of(study), labels), list[Name]),
        "only-shown": Edit(lambda study, _: keep_only_shown(study, table_of(study))),
    },
)
