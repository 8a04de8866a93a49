"""The figure, files to download, and the equation in other languages."""

from dash import html

from leastwise.components.controls import plain_button
from leastwise.components.markup import render
from leastwise.components.parts import Panel, when
from leastwise.components.workbench.context import Workbench
from leastwise.components.workbench.notes import EXERCISE_EDITOR
from leastwise.components.workbench.tabs.code import CODE
from leastwise.components.workbench.tabs.figure import FIGURE
from leastwise.errors import InputError
from leastwise.report.exports.equations import LANGUAGES, equation_as
from leastwise.report.exports.registry import EXPORTS

_FILES = {kind: each.button for kind, each in EXPORTS.items() if each.button}


def _equations(workbench: Workbench) -> str:
    forms, refusals = {}, {}
    for language, title in LANGUAGES.items():
        try:
            forms[title] = equation_as(workbench.focus.result, language)
        except InputError as error:
            refusals[title] = str(error)
    return render("equations", forms=forms, refusals=refusals, predictors=workbench.study.x)


_BUTTONS = [
    *(plain_button(label, "download", "export", kind) for kind, label in _FILES.items()),
    when(
        "table-of-series",
        lambda workbench: workbench.study.group is not None,
        plain_button("All series (CSV)", "download", "export", "table"),
        className="contents",
    ),
]
CONTENT = [
    *FIGURE,
    html.Div(_BUTTONS, className="row"),
    EXERCISE_EDITOR,
    *CODE,
    Panel("equations", _equations),
]
