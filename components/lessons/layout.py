"""The index, and the page that every lesson is set in."""

from collections.abc import Sequence
from functools import cache
from urllib.parse import quote

import numpy as np
from dash import dcc, get_relative_path, html
from dash.development.base_component import Component

from leastwise.components.controls import aria, button, control_id, dialog, panel
from leastwise.components.lessons.course import LESSONS
from leastwise.components.lessons.lesson import Formula, Lesson, Step
from leastwise.components.markup import render
from leastwise.components.shell import frame
from leastwise.components.theme import Theme

_COVER_SIZE = (320, 150)


def index_layout() -> list[Component]:
    top = [
        html.H1("Lessons in curve fitting"),
        html.P(
            "Each is a few paragraphs around figures that you can move. Your changes are yours alone, "
            "so a whole class can explore at once.",
            className="lead",
        ),
    ]
    cards = [html.Li(_card(number, lesson)) for number, lesson in enumerate(LESSONS.values(), 1)]
    main = html.Main([html.Header(top), html.Ol(cards, className="course")], className="lesson")
    return frame("Lessons", main, [_projector()], live=False)


def lesson_layout(name: str) -> list[Component]:
    lessons, lesson = list(LESSONS.values()), LESSONS[name]
    position = list(LESSONS).index(name)
    before, after = lessons[:position][-1:], lessons[position + 1 :][:1]
    title = [html.H1(lesson.title), html.P(lesson.summary, className="lead")]
    count = html.Span(f"Lesson {position + 1} of {len(lessons)}")
    arrows = [_neighbour(before, "prev", "‹"), count, _neighbour(after, "next", "›")]
    actions: list[Component] = [
        html.Nav(arrows, className="pager", **aria(label="Lessons")),
        html.A("Open in the workbench", id=control_id("workbench"), className="choice"),
    ]
    top = html.Header([html.Div(title), html.Div(actions, className="row")])
    ends = html.Nav([_onward(before, "Previous"), _onward(after, "Next")], className="onward")
    main = html.Main([top, *map(_step, lesson.steps), panel("credit", "hint"), ends], className="lesson")
    tools = [
        button("Start again", edit="reset", icon="undo", className="compact"),
        _projector(),
        button("Share", action="share", icon="code", className="compact"),
    ]
    return frame(
        "Lessons", html.Div([main, dialog("share", "Share this lesson as it is now", panel("share_code"))]), tools
    )


def _projector() -> Component:
    return button("Projector", action="projector", icon="screen", className="compact projector-switch")


def _address(lessons: Sequence[Lesson]) -> str:
    """Of the first of these, or of the index if there is none."""
    return get_relative_path(f"/lessons/{lessons[0].name}" if lessons else "/lessons")


def _neighbour(lessons: Sequence[Lesson], relation: str, arrow: str) -> Component:
    label = f"{'Next' if relation == 'next' else 'Previous'} lesson" if lessons else "All lessons"
    return html.A(arrow, href=_address(lessons), rel=relation, title=label, **aria(label=label))


def _onward(lessons: Sequence[Lesson], direction: str) -> Component:
    above, title = (direction, lessons[0].title) if lessons else ("Index", "All lessons")
    return html.A([html.Small(above), title], href=_address(lessons), className="card")


def _step(step: Step) -> Component:
    key = step.key
    formulas = html.Div([_formula(each) for each in step.formulas], className="formulas")
    words = html.Div([panel(f"{key}_text"), formulas, panel(f"{key}_more", "more")], className="words")
    inputs = [each.component(name) for name, each in step.controls.items()]
    stage = [
        html.Div(list(step.plots), className="figures"),
        panel(f"{key}_legend", "key"),
        html.Div([*inputs, panel(f"{key}_buttons", "buttons")], className="inputs"),
        panel(f"{key}_results", "findings"),
    ]
    return html.Section(
        [html.H2(step.title), words, html.Div(stage, className=f"card board plots-{len(step.plots)}")], className="step"
    )


def _formula(formula: Formula) -> Component:
    typeset = dcc.Markdown(f"$\\displaystyle {formula.tex}$", mathjax=True, className="tex")
    return html.Div([html.Span(formula.plain, className="stand-in"), typeset], className="maths")


def _card(number: int, lesson: Lesson) -> Component:
    words = [html.H2([html.Span(str(number)), lesson.title]), html.P(lesson.summary)]
    return html.A([html.Img(src=_cover(lesson.name), alt=""), *words], href=_address([lesson]), className="card")


@cache
def _cover(name: str) -> str:
    """One of the lesson's own plots as a small picture, so that the index needs no reply and no plotly."""
    lesson = LESSONS[name]
    drawn = lesson.show(lesson.opening, Theme())[0][lesson.cover]

    def pixels(values: Sequence[float], side: str, size: int) -> np.ndarray:
        axis = drawn["layout"][f"{side}axis"]
        screen = np.log10(values) if axis["type"] == "log" else np.asarray(values, float)
        share = (screen - axis["range"][0]) / np.ptp(axis["range"])
        return size * (share if side == "x" else 1 - share)

    marks = []
    for trace in drawn["data"]:
        x, y = (pixels(trace[side], side, size) for side, size in zip("xy", _COVER_SIZE, strict=True))
        # A gap lifts the pen, and a marker is a stroke of no length with round ends.
        lifted = np.isnan(np.append(np.nan, y[:-1])) | (trace["mode"] == "markers")
        steps = zip(lifted[~np.isnan(y)], x[~np.isnan(y)], y[~np.isnan(y)], strict=True)
        marks.append((trace, "".join(f"{'M' if up else 'L'}{a:.1f} {b:.1f}{'h0' * int(up)}" for up, a, b in steps)))
    return f"data:image/svg+xml,{quote(render('lessons/cover', marks=marks, size=_COVER_SIZE))}"
