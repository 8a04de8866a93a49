"""A study's title and notes: where they are shown, where they are typed, and what makes them an exercise."""

from dash import html

from leastwise.components.controls import chips, plain_button, switch, text, text_box
from leastwise.components.markup import render
from leastwise.components.parts import Panel
from leastwise.components.workbench.context import Binding, Workbench, view_field
from leastwise.report.prose import prose
from leastwise.study.attempt import why_not_presented
from leastwise.study.by_hand import why_not_by_hand
from leastwise.study.edits.teaching import set_exercise
from leastwise.study.exercise import OFFERS


def _heading(workbench: Workbench) -> str:
    study = workbench.study
    if not (study.view.title or study.notes.strip()):
        return ""
    is_open = not workbench.request.theme.narrow
    return render("study-notes", title=study.view.title, notes=prose(study.notes, 3), is_open=is_open)


def _exercise_field(name: str) -> Binding:
    return (
        lambda workbench: getattr(workbench.study.exercise, name),
        lambda study, value: set_exercise(study, **{name: value}),
    )


def _obstacle(workbench: Workbench) -> str:
    """Say which of the chosen controls students would not get from this study."""
    study, reason = workbench.study, why_not_presented(workbench.study)
    if not reason and "parameters" in study.exercise.controls:
        reason = why_not_by_hand(workbench.focus.subfit)
    if not reason and "degree" in study.exercise.controls and study.fit.resolved.setting is None:
        reason = "Students get the degree only while the model is a polynomial."
    return render("exercise/obstacle", reason=reason)


_FIELDS = [
    text("study-title", "Title", *view_field("title")),
    text_box(
        "study-notes",
        "Notes",
        lambda workbench: workbench.study.notes,
        lambda study, typed: set_exercise(study, notes=typed),
        description="Markdown, with LaTeX between $ signs",
        placeholder="Find $g$ from $T = 2\\pi\\sqrt{L/g}$.",
        minRows=3,
        maxRows=10,
    ),
    chips("offers", "Students get", *_exercise_field("controls"), OFFERS),
    switch("hide-fit", "Hide the fit until Reveal", *_exercise_field("hide_fit")),
    Panel("exercise-obstacle", _obstacle, at_rest=True),
    html.Div(
        [
            plain_button("Present", "screen", "present", variant="filled"),
            html.Span("Opens the students’ page, which has a QR code.", className="hint"),
        ],
        className="row",
    ),
]

NOTES = Panel("study-heading", _heading, at_rest=True)
EXERCISE_EDITOR = html.Details([html.Summary("Notes and exercise"), html.Div(_FIELDS, className="stack")])
