"""Computed columns and columns side by side: their list, their editors, and the choice of values or means."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from dash import html

from leastwise.components.controls import button, multi_select, options, select, text
from leastwise.components.edits import Action, Edit
from leastwise.components.markup import render
from leastwise.components.parts import Panel, when
from leastwise.components.workbench.context import Workbench, prepared_table_of, table_of
from leastwise.components.workbench.session import Editor
from leastwise.data.suggest import measured_columns
from leastwise.data.table import Table
from leastwise.errors import count
from leastwise.study.cache import remember
from leastwise.study.edits import defining
from leastwise.study.edits.choices import choose_x, choose_y, error_bars_notice, without_zoom
from leastwise.study.model import Replicates, Study
from leastwise.study.preparing.columns.formulas import definition_text, split_definition
from leastwise.study.preparing.means import check_means
from leastwise.study.preparing.points import select_points
from leastwise.study.preparing.repeats import likely_replicates, likely_series, own_x_columns
from leastwise.study.record import Name
from leastwise.study.view import SPREADS

# These stand among the names of columns, none of which has a line break.
NEW_COLUMN, NEW_REPLICATES, NEW_SERIES = "\ncolumn", "\nreplicates", "\nseries"
NEW_ENTRIES = {NEW_COLUMN: "New column…", NEW_REPLICATES: "Replicates…", NEW_SERIES: "Several series…"}
_LAYOUTS: dict[str, str] = {
    "replicates": "Replicates of one measurement",
    "series": "One series each",
    "groups": "Groups of replicates, by name",
}
_SUMMARIES = {"values": "Every value"} | {key: f"Means ± {key.upper()}" for key in SPREADS}
_OWN_X = ", each with its own x"
_MOST_NAMES, _MOST_LISTED = 12, 100


class InputErrorText(NamedTuple):
    """What was typed as the standard deviation of a formula's input."""

    column: Name
    typed: str


def open_editor(workbench: Workbench, entry: str, axis: str) -> None:
    """Open the editor for one of the `NEW_ENTRIES` of a chooser. The new column will be chosen there."""
    layout = "series" if entry == NEW_SERIES else "replicates"
    workbench.remember(editor=Editor.check({"replicates": entry != NEW_COLUMN, "layout": layout, "axis": axis}))


def _edit(workbench: Workbench, name: str) -> None:
    editor = Editor.check({"column": name, "replicates": name not in workbench.study.formulas})
    workbench.remember(editor=None if _is_open(workbench, name) else editor)


def _is_open(workbench: Workbench, name: str) -> bool:
    editor = workbench.session.editor
    return editor is not None and (name not in workbench.study.formulas if editor.replicates else editor.column == name)


def _remove(workbench: Workbench, name: str) -> None:
    before, closes = workbench.study, _is_open(workbench, name)
    workbench.state = defining.remove_column(before, table_of(before), name)
    workbench.remember(editor=None if closes else workbench.session.editor)


def _type_definition(workbench: Workbench, typed: str) -> None:
    before, editor = workbench.study, workbench.session.editor or Editor()
    if not typed.strip() and editor.column not in before.formulas:
        return
    table, name = table_of(before), split_definition(typed).name
    study = defining.edit_column(before, table, editor.column, typed)
    if editor.column in before.formulas:
        study = without_zoom(study)
    elif editor.axis == "x":
        study = choose_x(study, table, [name, *study.x[1:]])
    elif editor.axis == "y":
        study = choose_y(study, table, name)
    elif editor.axis:
        study = study.replace(**{editor.axis: name})
    workbench.state = study
    notice = "" if editor.column in before.formulas else error_bars_notice(before, study)
    workbench.remember(editor=editor.replace(column=name), notice=notice)


def _definition(workbench: Workbench) -> str:
    return next((definition_text(each) for each in workbench.study.computed if _is_open(workbench, each.name)), "")


def _offers(table: Table, x: str, y: str) -> tuple[list[str], dict[defining.Layout, str]]:
    """Return the columns that seem to be repeats of y, or else the ways to take those that seem to be series."""
    if not (series := likely_series(table, x, y)):
        return likely_replicates(table, x, y), {}
    layouts: list[defining.Layout] = [defining.likely_layout(series), "series"]
    own_x = _OWN_X * bool(own_x_columns(table, x))
    return [], {each: _in_words(defining.replicates_of(y, series, each)) + own_x for each in layouts}


def _list(workbench: Workbench) -> str:
    study, table, session = workbench.study, workbench.table, workbench.session
    columns = [(each.name, definition_text(each), table.sheet.undefined_rows(each.name)) for each in study.computed]
    if replicates := study.replicates:
        words = f"{replicates.name}: {_in_words(replicates)}{_OWN_X * bool(replicates.x_name)}"
        columns.insert(0, (replicates.name, words, np.empty(0, int)))
    x, y, offers = study.x[0], study.y, not (replicates or session.editor or study.bins)
    alike, ways = remember(("offers", table.key, x, y), lambda: _offers(table, x, y)) if offers else ([], {})
    opened = [name for name in study.defined_columns if _is_open(workbench, name)]
    refusal = session.refusals.get("remove-column")
    return render("new-columns", columns=columns, opened=opened, alike=alike, ways=ways, refusal=refusal).strip()


def _in_words(together: Replicates) -> str:
    """`4 replicates`, `96 series`, `2 groups of 4 replicates`."""
    if not together.series:
        return f"{len(together.columns)} replicates"
    sizes = Counter(together.series).values()
    each = " to ".join(map(str, dict.fromkeys([min(sizes), max(sizes)])))
    return f"{count(len(sizes), 'group')} of {each} replicates" if together.has_repeats else f"{len(sizes):,} series"


def _help(workbench: Workbench) -> str:
    study, table, editor = workbench.study, workbench.table, workbench.session.editor or Editor()
    members = study.replicates.columns if study.replicates else ()
    hidden = {editor.column, *members, *table.error_columns.values()}
    names = [name for name in table.names("number", "date") if name not in hidden]
    measured = (name for name in table.sheet.lineage(editor.column) if editor.column in study.formulas)
    inputs = [name for name in measured if name in study.input_errors or name not in (*study.formulas, *members)]
    errors = {name: study.input_errors.get(name) for name in inputs}
    refusal = workbench.session.refusals.get("input-error")
    return render(
        "column-help", names=names[:_MOST_NAMES], more=len(names) > _MOST_NAMES, errors=errors, refusal=refusal
    )


def _type_error(study: Study, error: InputErrorText) -> Study:
    return defining.set_input_error(study, table_of(study), *error)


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
        select_points(study, table_of(study))
    return study


def _has_replicates(workbench: Workbench) -> Any:
    study = workbench.study
    if study.means or study.view.draw:
        return not study.bins
    points = workbench.run.points
    return points.are_values and (points.repeats_side_by_side or points.has_replicates)


def _editing(workbench: Workbench, *, replicates: bool) -> bool:
    return workbench.session.editor is not None and workbench.session.editor.replicates == replicates


NEW_COLUMNS = [
    Panel(
        "new-columns",
        _list,
        at_rest=True,
        edits={
            "edit-column": Action(_edit, Name),
            "remove-column": Action(_remove, Name, shows_refusal=True),
            "take-replicates": Action(_choose_replicates, list[Name]),
            "take-series": Action(_take_series, defining.Layout, "slow"),
        },
    ),
    when(
        "editor",
        lambda workbench: workbench.session.editor,
        when(
            "column-editor",
            lambda workbench: _editing(workbench, replicates=False),
            text(
                "column",
                "Computed column",
                _definition,
                Action(_type_definition),
                placeholder="name = formula",
                className="formula",
                inputProps={"autoFocus": True, "autoCapitalize": "off"},
            ),
            Panel(
                "column-help",
                _help,
                at_rest=True,
                edits={"input-error": Edit(_type_error, InputErrorText, shows_refusal=True)},
            ),
        ),
        when(
            "replicates-editor",
            lambda workbench: _editing(workbench, replicates=True),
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
        ),
        html.Div(button("close-editor", "Done", Action(lambda workbench, _: workbench.remember(editor=None)))),
        className="stack editor",
    ),
    when(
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
    ),
]
