"""What can be handed on: the figure, the report and its tables, an exercise, and code."""

from dash import html

from leastwise.components.controls import plain_button
from leastwise.components.markup import render
from leastwise.components.parts import Panel, Part
from leastwise.components.workbench.context import Workbench
from leastwise.components.workbench.notes import EXERCISE_EDITOR
from leastwise.components.workbench.tabs.code import CODE
from leastwise.components.workbench.tabs.figure import FIGURE
from leastwise.components.workbench.tabs.reporting import REPORT
from leastwise.errors import InputError
from leastwise.report.exports.equations import LANGUAGES, equation_as


def _equations(workbench: Workbench) -> str:
    forms, refusals = {}, {}
    for language, title in LANGUAGES.items():
        try:
            forms[title] = equation_as(workbench.focus.result, language)
        except InputError as error:
            refusals[title] = str(error)
    return render("equations", forms=forms, refusals=refusals, predictors=workbench.study.x)


_CODE = [plain_button("Python script", "download", "export", "script"), *CODE, Panel("equations", _equations)]
CONTENT = [
    *FIGURE,
    REPORT,
    EXERCISE_EDITOR,
    # Code is what a fit to a tolerance is for.
    Part(
        "code-fold",
        html.Details,
        open=lambda workbench: bool(workbench.study.fit.resolved.tolerance),
        children=[html.Summary("Code and equations"), html.Div(_CODE, className="stack")],
    ),
]
