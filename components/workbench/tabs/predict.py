"""Using the focused line: y at an x, x at a y, and expressions of its parameters."""

from dash import html
from dash.development.base_component import Component

from leastwise.components.controls import panel, text, when
from leastwise.components.results import predictions_panel
from leastwise.components.workbench.turn import Turn
from leastwise.study.run import Outcome


def layout() -> list[Component]:
    fields = [
        when("one-x", text("extend-to", "Extend the curve to x")),
        when("one-x", text("at-x", "y at this x")),
        when("one-x", text("at-y", "x at this y")),
        text("derived", "Any expression", className="formula"),
    ]
    return [html.Div(fields, className="fields"), panel("predictions")]


def show(turn: Turn, outcome: Outcome) -> None:
    assert outcome.focus
    view, points = outcome.study.view, outcome.points
    hint = "2030-12-31" if points.x_axis.dates else ""
    turn.control("extend-to", value=points.x_axis.text(view.extend_to), placeholder=hint)
    turn.control("at-x", value=points.x_axis.text(view.at_x), placeholder=hint)
    turn.control("at-y", value=points.y_axis.text(view.at_y))
    last = next(reversed(outcome.focus.result.params), "b")
    turn.control("derived", value=view.derived, placeholder=f"such as ln(2)/{last}")
    turn.flag(one_x=len(points.predictors) == 1)
    if view.at_x is None and view.at_y is None and not view.derived:
        turn.reply.panels["predictions"] = ""
    elif found := turn.uncertainty(outcome):
        turn.reply.panels["predictions"] = predictions_panel(outcome, found)
    else:
        turn.reply.panels["predictions"] = turn.working("Working out the intervals…")
