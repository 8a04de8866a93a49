"""The index, and the page that every lesson is set in."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any
from urllib.parse import quote

import numpy as np
from dash import get_relative_path, html
from dash.development.base_component import Component

from leastwise.components.edits import Edit
from leastwise.components.lessons.context import LessonContext
from leastwise.components.lessons.course import LESSONS
from leastwise.components.lessons.lesson import Lesson, Step
from leastwise.components.lessons.sharing import (
    SHARE_EDITS,
    class_tools,
    projector_button,
    restart_button,
    share_dialog,
    workbench_link,
)
from leastwise.components.markup import render
from leastwise.components.page import Page
from leastwise.components.parts import Panel, aria, own_component
from leastwise.components.shell import frame
from leastwise.report.prose import mathml
from leastwise.report.theme import Theme
from leastwise.study.link import encode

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
    return frame("Lessons", main, [projector_button()])


def _lesson_page(lesson: Lesson[Any]) -> Page:
    class ThisLesson(LessonContext):
        pass

    ThisLesson.lesson = lesson
    body = [*map(_step, lesson.steps), _panel("credit", "hint")]
    restart = restart_button("reset", lambda _: lesson.opening)
    workbench = workbench_link("../", lambda shown: lesson.study(shown.state))

    def layout() -> list[Component]:
        lessons, position = list(LESSONS.values()), list(LESSONS).index(lesson.name)
        before, after = lessons[:position][-1:], lessons[position + 1 :][:1]
        title = [html.H1(lesson.title), html.P(lesson.summary, className="lead")]
        count = html.Span(f"Lesson {position + 1} of {len(lessons)}")
        arrows = [_neighbour(before, "prev", "‹"), count, _neighbour(after, "next", "›")]
        actions: list[Any] = [html.Nav(arrows, className="pager", **aria(label="Lessons")), workbench]
        top = html.Header([html.Div(title), html.Div(actions, className="row")])
        ends = html.Nav(
            [_onward(before, "Previous"), _onward(after, "Next")], className="onward", **aria(label="Onward")
        )
        tools = class_tools(restart)
        main = html.Main([top, *body, ends], className="lesson")
        skips = {f"{step.key}-step": f"“{step.title}”" for step in lesson.steps}
        return frame("Lessons", html.Div([main, _SHARE]), tools, skips)

    path, title, content = f"/lessons/{lesson.name}", f"{lesson.title} · Leastwise", [body, restart, workbench, _SHARE]
    return Page(path, title, layout, content, ThisLesson, lesson.opening, {**_SHARED_EDITS, **lesson.edits})


def _panel(name: str, className: str = "") -> Panel:
    return Panel(name, lambda lesson: lesson.panels.get(name, ""), className)


_SHARE = share_dialog("Share this lesson as it is now", lambda lesson: encode(lesson.state))
_SHARED_EDITS = SHARE_EDITS | {
    "set": Edit(lambda state, fields: state.check({**dict(state), **fields}), dict[str, Any])
}


def _address(lessons: Sequence[Lesson]) -> str:
    """Return the address of the first of these, or that of the index if there is none."""
    return get_relative_path(f"/lessons/{lessons[0].name}" if lessons else "/lessons")


def _neighbour(lessons: Sequence[Lesson], relation: str, arrow: str) -> Component:
    label = f"{'Next' if relation == 'next' else 'Previous'} lesson" if lessons else "All lessons"
    return html.A(arrow, href=_address(lessons), rel=relation, title=label, **aria(label=label))


def _onward(lessons: Sequence[Lesson], direction: str) -> Component:
    above, title = (direction, lessons[0].title) if lessons else ("Index", "All lessons")
    return html.A([html.Small(above), title], href=_address(lessons), className="card")


def _step(step: Step) -> Component:
    key = step.key
    formulas = own_component("Panel")(
        markup="".join(mathml(tex, block=True) for tex in step.formulas), className="formulas"
    )
    words = html.Div([_panel(f"{key}_text"), formulas, _panel(f"{key}_more", "more")], className="words")
    inputs = [each.control(f"{key}-{each.field}") for each in step.inputs]
    stage = [
        html.Div(list(step.plots), className="figures"),
        Panel(f"{key}_legend", partial(_legend, step), "key"),
        html.Div([*inputs, _panel(f"{key}_buttons", "buttons")], className="inputs"),
        _panel(f"{key}_results", "findings"),
    ]
    board = html.Div(stage, className=f"card board plots-{len(step.plots)}")
    return html.Section([html.H2(step.title), words, board], id=f"{key}-step", className="step", disable_n_clicks=True)


def _legend(step: Step, lesson: LessonContext) -> str:
    """List the named traces of a step's plots, so that a legend cannot disagree with them."""
    traces = [trace for plot in step.plots for trace in lesson.figures[plot.name]["data"] if trace.get("showlegend")]
    return render("lessons/legend", traces=traces) if traces else ""


def _card(number: int, lesson: Lesson) -> Component:
    words = [html.H2([html.Span(str(number)), lesson.title]), html.P(lesson.summary)]
    return html.A([html.Img(src=_cover(lesson.name), alt=""), *words], href=_address([lesson]), className="card")


@cache
def _cover(name: str) -> str:
    """Return one of the lesson's plots as a small picture, so that the index needs no reply and no plotly."""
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


LESSON_PAGES = {name: _lesson_page(lesson) for name, lesson in LESSONS.items()}
