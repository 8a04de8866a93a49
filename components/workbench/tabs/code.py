"""The focused curve as a function in C, JavaScript, MATLAB or R, to read, copy or download."""

from typing import Any

from dash import html

from leastwise.components.context import Effort
from leastwise.components.controls import options, select, text
from leastwise.components.edits import Edit, Number
from leastwise.components.markup import render
from leastwise.components.parts import Panel, when
from leastwise.components.workbench.context import LARGE, Workbench
from leastwise.errors import InputError
from leastwise.report.exports.code.curves import curve_code
from leastwise.report.exports.code.function import check_name
from leastwise.study.edits.tolerance import change_tolerance
from leastwise.study.model import Study
from leastwise.study.record import Key
from leastwise.study.view import CODE_LANGUAGES


def _ask(study: Study, **changes: Any) -> Study:
    return study.with_view(code=study.view.code.replace(**changes))


def _type_name(study: Study, typed: str) -> Study:
    if name := typed.strip():
        check_name(name)
    return _ask(study, name=name)


def _code(workbench: Workbench) -> str:
    workbench.require(Effort.REST if workbench.focus.result.n <= LARGE else Effort.FULL)
    try:
        focus, curves = workbench.focus, len(workbench.run.fitted)
        return render("code", code=curve_code(focus), position=focus.subfit.position, curves=curves)
    except InputError as refusal:
        return render("refusal", message=str(refusal))


def _follow(study: Study, advice: tuple[int, dict[str, Any]]) -> Study:
    """Apply the options of one of the code's remedies to the fit at a position."""
    position, remedy = advice
    if "precision" in remedy:
        return _ask(study, precision=remedy["precision"])
    changes = {name: remedy[name] for name in ("split", "max_degree") if name in remedy}
    return change_tolerance(study.with_view(active=position), error=remedy.get("tolerance"), **changes)


def _choice(name: str, label: str, choices: dict[str, str]) -> Any:
    return select(
        f"code-{name}",
        label,
        lambda workbench: getattr(workbench.study.view.code, name),
        lambda study, choice: _ask(study, **{name: choice}),
        data=options(choices),
    )


_FIELDS = [
    _choice("language", "As a function in", CODE_LANGUAGES),
    when(
        "code-precision",
        lambda workbench: workbench.study.view.code.language == "c",
        _choice("precision", "Precision", {"double": "double", "float": "float"}),
        className="contents",
    ),
    text(
        "code-name",
        "Function name",
        lambda workbench: workbench.study.view.code.name,
        _type_name,
        placeholder="y_from_x",
    ),
]
CODE = [
    html.Div(_FIELDS, id="code-fields", className="fields", disable_n_clicks=True),
    Panel("code", _code, edits={"code-remedy": Edit(_follow, tuple[int, dict[Key, bool | int | Number | Key]])}),
]
