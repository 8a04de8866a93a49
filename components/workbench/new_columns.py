"""The list of the columns that a study defines, and the editor of a computed one."""

from typing import NamedTuple

import numpy as np
from dash import html

from leastwise.components.controls import button, text
from leastwise.components.edits import Action, Edit
from leastwise.components.markup import render
from leastwise.components.parts import Panel, when
from leastwise.components.workbench.context import Workbench, table_of
from leastwise.components.workbench.replicates import REPLICATES_EDITOR, REPLICATES_EDITS, SUMMARIES, in_words, offers
from leastwise.components.workbench.session import Editor
from leastwise.study.cache import remember
from leastwise.study.edits import defining
from leastwise.study.edits.choices import choose_x, choose_y, error_bars_notice, without_zoom
from leastwise.study.model import Study
from leastwise.study.preparing.columns.formulas import definition_text, split_definition
from leastwise.study.record import Name

# These stand among the names of columns, none of which has a line break.
NEW_COLUMN, NEW_REPLICATES, NEW_SERIES = "\ncolumn", "\nreplicates", "\nseries"
NEW_ENTRIES = {NEW_COLUMN: "New column…", NEW_REPLICATES: "Replicates…", NEW_SERIES: "Several series…"}
_MOST_NAMES = 12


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


def _list(workbench: Workbench) -> str:
    study, table, session = workbench.study, workbench.table, workbench.session
    columns = [(each.name, definition_text(each), table.sheet.undefined_rows(each.name)) for each in study.computed]
    if replicates := study.replicates:
        columns.insert(0, (replicates.name, in_words(replicates), np.empty(0, int)))
    x, y, is_plain = study.x[0], study.y, not (replicates or session.editor or study.bins)
    alike, ways = remember(("offers", table.key, x, y), lambda: offers(table, x, y)) if is_plain else ([], {})
    opened = [name for name in study.defined_columns if _is_open(workbench, name)]
    refusal = session.refusals.get("remove-column")
    return render("new-columns", columns=columns, opened=opened, alike=alike, ways=ways, refusal=refusal).strip()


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
            **REPLICATES_EDITS,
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
            *REPLICATES_EDITOR,
        ),
        html.Div(button("close-editor", "Done", Action(lambda workbench, _: workbench.remember(editor=None)))),
        className="stack editor",
    ),
    SUMMARIES,
]
