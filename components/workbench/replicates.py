"""Columns side by side, as replicates or series: the offer of them, their editor, and the choice of means."""

from collections import Counter
from typing import Any

from dash import html

from leastwise.components.controls import button, multi_select, options, select, text
from leastwise.components.edits import Action, Edit
from leastwise.components.parts import when
from leastwise.components.workbench.context import Workbench, points_of, prepared_table_of, table_of
from leastwise.components.workbench.session import Editor
from leastwise.data.suggest import measured_columns
from leastwise.data.table import Table
from leastwise.errors import count
from leastwise.study.edits import defining
from leastwise.study.edits.choices import error_bars_notice
from leastwise.study.model import Replicates, Study
from leastwise.study.preparing.means import check_means
from leastwise.study.preparing.repeats import likely_replicates, likely_series, own_x_columns
from leastwise.study.record import Name
from leastwise.study.view import SPREADS

_LAYOUTS: dict[str, str] = {
    "replicates": "Replicates of one measurement",
    "series": "One series each",
    "groups": "Groups of replicates, by name",
}
_SUMMARIES = {"values": "Every value"} | {key: f"Means ± {key.upper()}" for key in SPREADS}
_OWN_X = ", each with its own x"
_MOST_LISTED = 100


def _counted(together: Replicates) -> str:
    """Return words such as `4 replicates`, `96 series` or `2 groups of 4 replicates`."""
    if not together.series:
        return f"{len(together.columns)} replicates"
    sizes = Counter(together.series).values()
    each = " to ".join(map(str, dict.fromkeys([min(sizes), max(sizes)])))
    return f"{count(len(sizes), 'group')} of {each} replicates" if together.has_repeats else f"{len(sizes):,} series"


def in_words(together: Replicates) -> str:
    return f"{together.name}: {_counted(together)}{_OWN_X * bool(together.x_name)}"


def offers(table: Table, x: str, y: str) -> tuple[list[str], dict[defining.Layout, str]]:
    """Return the columns that seem to be repeats of y, or else the ways to take those that seem to be series."""
    if not (series := likely_series(table, x, y)):
        return likely_replicates(table, x, y), {}
    layouts: list[defining.Layout] = [defining.likely_layout(series), "series"]
    own_x = _OWN_X * bool(own_x_columns(table, x))
    return [], {each: _counted(defining.replicates_of(y, series, each)) + own_x for each in layouts}


def _layout(workbench: Workbench) -> defining.Layout:
    """A layout that was asked for stands while it makes no difference, as that of groups does with one column each."""
    together, asked = workbench.study.replicates, (workbench.session.editor or Editor()).layout
    layout = defining.layout_of(together) if together else asked
    return asked if (layout, asked) == ("series", "groups") else layout


def _choose_replicates(workbench: Workbench, columns: list[str], layout: defining.Layout | None = None) -> None:
    before = workbench.study
    workbench.state = defining.choose_replicates(before, table_of(before), columns, layout or _layout(workbench))
    workbench.remember(notice=error_bars_notice(before, workbench.study))


def _choose_layout(workbench: Workbench, layout: str) -> None:
    editor = (workbench.session.editor or Editor(replicates=True)).replace(layout=layout)
    if together := workbench.study.replicates:
        _choose_replicates(workbench, list(together.columns), editor.layout)
    workbench.remember(editor=editor)


def _take_series(workbench: Workbench, layout: defining.Layout) -> None:
    study = workbench.study
    if columns := likely_series(prepared_table_of(study), study.x[0], study.y):
        _choose_replicates(workbench, columns, layout)


def _take_all(workbench: Workbench, _: Any) -> None:
    study, table = workbench.study, table_of(workbench.study)
    paired = own_x_columns(table, defining.stored_x(study))
    _choose_replicates(workbench, [name for name in paired or measured_columns(table) if name not in study.x])


def _replicate_columns(workbench: Workbench) -> list[str]:
    study = workbench.study
    return list(study.replicates.columns) if study.replicates else [study.y]


def _rename_replicates(study: Study, name: str) -> Study:
    return defining.rename_column(study, table_of(study), study.replicates.name, name) if study.replicates else study


def _fit_summary(study: Study, choice: str) -> Study:
    study = _with_means(study, choice)
    check_means(study)
    return study


def _draw_summary(study: Study, choice: str) -> Study:
    _with_means(study, choice)
    return study.with_view(draw=None if choice == (study.means or "values") else choice)


def _with_means(study: Study, choice: str) -> Study:
    """Return the study that fits these summaries. Means that do not exist are refused."""
    if (study := study.replace(means=None if choice == "values" else choice)).means:
        points_of(study)
    return study


def _has_replicates(workbench: Workbench) -> Any:
    study = workbench.study
    if study.means or study.view.draw:
        return not study.bins
    points = workbench.run.points
    return points.are_values and (points.repeats_side_by_side or points.has_replicates)


REPLICATES_EDITS: dict[str, Edit] = {
    "take-replicates": Action(_choose_replicates, list[Name]),
    "take-series": Action(_take_series, defining.Layout, "slow"),
}
REPLICATES_EDITOR = [
    select("layout", "The columns are", _layout, Action(_choose_layout), data=options(_LAYOUTS)),
    multi_select(
        "replicates",
        "Columns side by side",
        _replicate_columns,
        Action(_choose_replicates),
        data=lambda workbench: [
            name
            for name in workbench.table.names("number")
            if name not in (*workbench.study.x, *workbench.table.replicated)
        ],
        searchable=True,
        limit=_MOST_LISTED,
        className="columns-list",
    ),
    html.Div(button("all-columns", "Take all columns", Action(_take_all))),
    when(
        "replicates-name",
        lambda workbench: workbench.study.replicates,
        text(
            "replicates-name",
            "Name of their values",
            lambda workbench: workbench.study.replicates.name,
            _rename_replicates,
        ),
    ),
]
SUMMARIES = when(
    "summaries",
    _has_replicates,
    select(
        "means",
        "Of replicates, fit",
        lambda workbench: workbench.study.means or "values",
        _fit_summary,
        data=options(_SUMMARIES),
    ),
    select(
        "draw",
        "and draw",
        lambda workbench: workbench.study.view.draw or workbench.study.means or "values",
        _draw_summary,
        data=options(_SUMMARIES),
    ),
    className="pair",
)
