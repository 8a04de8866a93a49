"""The page of an exercise: a lesson's layout around those of the workbench's controls that the lecturer chose."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from dash import html
from dash.development.base_component import Component

from leastwise.components.controls import options, select, unstyled_button
from leastwise.components.edits import Edit
from leastwise.components.exercise.by_hand import FORMULA, SCORE, SLIDERS, comparison
from leastwise.components.exercise.context import ExerciseContext
from leastwise.components.lessons.sharing import SHARE_EDITS, class_tools, restart_button, share_dialog, workbench_link
from leastwise.components.markup import render
from leastwise.components.page import Page
from leastwise.components.parts import Panel, Part, Plot, when
from leastwise.components.shell import frame
from leastwise.components.workbench.context import view_field
from leastwise.components.workbench.fits import FAMILY_SLIDERS, FORMULA_FIELD, METHODS, MODEL, is_typed
from leastwise.components.workbench.gestures import POINT_EDITS
from leastwise.components.workbench.stage import LOG_SWITCHES, can_drag, drawn_bands
from leastwise.components.workbench.window import RANGE_SLIDER
from leastwise.data.store import MissingTable
from leastwise.fitting.severity import Severity, of_severity
from leastwise.report.figures.by_hand import YOURS, exercise_figure, your_pen
from leastwise.report.figures.parts import Figure, message_figure
from leastwise.report.prose import prose
from leastwise.report.theme import group_colour
from leastwise.study.attempt import Attempt, AttemptLink, attempt_link, read_attempt
from leastwise.study.by_hand import why_not_by_hand
from leastwise.study.link import encode
from leastwise.study.model import Source

_NO_EXERCISE = Attempt(source=Source(kind="typed"), x=("x",), y="y")
_TABLE_IS_GONE = "The data of this exercise are no longer on this server. Whoever set it can present it again."


class ExercisePage(Page):
    def state_of(self, link: str) -> Attempt:
        return read_attempt(link)

    def link_of(self, state: Attempt) -> str:
        return attempt_link(state) if state.key else ""


def _offered(control: str, *children: Any) -> Part:
    return when(f"offers-{control}", lambda exercise: exercise.offers(control), *children, className="contents")


def _if_offered(control: str, edit: Edit) -> Edit:
    """A plot that takes drags takes clicks too, so the server has to tell which the exercise offers."""
    change: Callable[[Attempt, Any], Attempt] = edit.change
    return replace(
        edit, change=lambda state, sent: change(state, sent) if control in state.exercise.controls else state
    )


def _title(exercise: ExerciseContext) -> str:
    study = exercise.state
    return study.view.title or (f"{study.y_name} against {', '.join(study.x)}" if study.key else "No exercise is here")


def _drags(exercise: ExerciseContext) -> bool:
    return exercise.offers("drag") and can_drag(exercise)


def _words(exercise: ExerciseContext) -> str:
    return render(
        "exercise/words",
        notes=prose(exercise.state.notes),
        is_brief=len(exercise.state.notes) < 250 and "\n" not in exercise.state.notes.strip(),
        sliders=exercise.has_sliders,
        hidden=exercise.state.exercise.hide_fit,
        clicks=exercise.offers("leave-out"),
        drags=_drags(exercise),
        touch=exercise.request.touch,
    )


def _problem(exercise: ExerciseContext) -> str:
    if exercise.refusal:
        return _TABLE_IS_GONE if isinstance(exercise.refusal, MissingTable) else str(exercise.refusal)
    run = exercise.run
    if run.focus is None:
        return run.subfits[0].problem if run.subfits else "Switch a method on."
    return ""


def _draw(exercise: ExerciseContext) -> Figure:
    if exercise.refusal:
        return message_figure(_problem(exercise), exercise.request.theme)
    hidden, yours = exercise.state.is_hidden, exercise.by_hand.result if exercise.has_sliders else None
    bands = {} if hidden else drawn_bands(exercise)
    return exercise_figure(exercise.run, exercise.request.theme, hidden=hidden, yours=yours, bands=bands)


def _legend(exercise: ExerciseContext) -> str:
    return render(
        "exercise/legend",
        yours=exercise.has_sliders and (YOURS, your_pen(exercise.request.theme)),
        report=exercise.report,
        series={name: group_colour(own) for name, own in exercise.run.shown.items()},
        hidden=exercise.state.is_hidden,
    )


def _findings(exercise: ExerciseContext) -> str:
    """Of the notes on a fit, only those that make its numbers unusable are shown. The rest is for students to find."""
    if problem := _problem(exercise):
        return "" if exercise.refusal else render("refusal", message=problem)
    focus, hidden = exercise.focus, exercise.state.is_hidden
    faults = [] if hidden else of_severity(focus.result.notes, Severity.FAULT)
    if exercise.has_sliders:
        found = comparison(exercise)
    else:
        reason = why_not_by_hand(focus.subfit) if exercise.offers("parameters") else ""
        found = render("exercise/fits", report=exercise.report, hidden=hidden, reason=reason)
    return found + "".join(render("refusal", message=fault) for fault in faults)


def _curves(exercise: ExerciseContext) -> list[dict[str, str]]:
    return options({subfit.name: subfit.label for subfit in exercise.run.fitted})


_CURVE = select("focus", "Match", lambda exercise: exercise.focus.subfit.name, view_field("focus")[1], data=_curves)
_REVEAL = unstyled_button(
    "reveal",
    lambda attempt, _: attempt.replace(revealed=not attempt.revealed),
    children=lambda exercise: "Hide the fit" if exercise.state.revealed else "Reveal",
    className=lambda exercise: "choice" if exercise.state.revealed else "choice main",
)
_INPUTS = [
    _offered("model", MODEL, when("typed", is_typed, FORMULA_FIELD, className="contents")),
    _offered("degree", *FAMILY_SLIDERS),
    _offered("methods", *METHODS),
    _offered("range", RANGE_SLIDER),
    when(
        "curves", lambda exercise: exercise.has_sliders and len(exercise.run.fitted) > 1, _CURVE, className="contents"
    ),
]
_BUTTONS = [
    when("hides", lambda exercise: exercise.state.exercise.hide_fit, _REVEAL, className="contents"),
    _offered("log-axes", *LOG_SWITCHES),
]
_PLOT = Plot(
    "exercise-plot",
    "The data, with the curves that may be seen and their residuals",
    _draw,
    points=lambda exercise: "drag" if _drags(exercise) else "click" if exercise.offers("leave-out") else None,
)
_WORKBENCH = workbench_link("./", lambda exercise: exercise.state.as_study)
_LEVERS = [
    html.Div(_INPUTS, className="inputs"),
    FORMULA,
    html.Div(SLIDERS, className="inputs by-hand"),
    html.Div(_BUTTONS, className="buttons"),
    Panel("findings", _findings, "findings"),
    when("seen", lambda exercise: not exercise.state.is_hidden, _WORKBENCH, className="row"),
]
_BOARD = [
    html.Div([SCORE, _PLOT, Panel("exercise-legend", _legend)], className="watch"),
    html.Div(_LEVERS, className="levers"),
]
_CONTENT = [
    html.Header(Part("exercise-title", html.H1, children=_title)),
    when(
        "missing",
        lambda exercise: not exercise.state.key,
        html.P("Ask for its link again. To set an exercise, open Export in the workbench, and press Present."),
    ),
    when(
        "exercise",
        lambda exercise: exercise.state.key,
        html.Div(Panel("words", _words, at_rest=True), className="words"),
        html.Div(_BOARD, className="card board"),
        className="step",
    ),
]
_RESTART = restart_button("restart", lambda attempt: attempt.opening)
_SHARE = share_dialog("Open this exercise from its start", lambda exercise: encode(AttemptLink(key=exercise.state.key)))


def _layout() -> list[Component]:
    return frame("", html.Div([html.Main(_CONTENT, className="lesson exercise"), _SHARE]), class_tools(_RESTART))


EXERCISE = ExercisePage(
    path="/exercise",
    title="Exercise · Leastwise",
    layout=_layout,
    content=[_CONTENT, _RESTART, _SHARE],
    context=ExerciseContext,
    opening=_NO_EXERCISE,
    edits=SHARE_EDITS
    | {"toggle": _if_offered("leave-out", POINT_EDITS["toggle"]), "move": _if_offered("drag", POINT_EDITS["move"])},
)
