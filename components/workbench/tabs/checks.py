"""Plots of the focused line's residuals, and what they show."""

from dash import html
from dash.development.base_component import Component

from leastwise.components.controls import panel, plot
from leastwise.components.figures.diagnostics import histogram_figure, qq_figure, residuals_figure
from leastwise.components.markup import render
from leastwise.components.workbench.turn import Turn
from leastwise.study.run import Outcome

_PLOTS = {
    "against-fitted": ("Residuals against fitted values", residuals_figure),
    "histogram": ("Histogram of the residuals", histogram_figure),
    "qq": ("Normal Q–Q plot of the residuals", qq_figure),
}


def layout() -> list[Component]:
    plots = [plot(name, description, className="small") for name, (description, _) in _PLOTS.items()]
    return [panel("verdict"), html.Div(plots, className="plots")]


def show(turn: Turn, outcome: Outcome) -> None:
    checks = turn.checks(outcome)
    turn.reply.panels["verdict"] = render("verdict", checks=checks) if checks else None
    for name, (_, draw) in _PLOTS.items():
        turn.reply.figures[name] = draw(outcome, checks, turn.request.theme) if checks else None
