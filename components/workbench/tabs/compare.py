"""Choosing between fits: information criteria, error against degree, and a backtest."""

from dash import html
from dash.development.base_component import Component

from leastwise.components.controls import panel, plot, when
from leastwise.components.figures.choosing import backtest_figure, sweep_figure
from leastwise.components.figures.study import line_pen
from leastwise.components.markup import render
from leastwise.components.protocol import Effort
from leastwise.components.workbench.turn import Turn
from leastwise.errors import InputError
from leastwise.study import analysis
from leastwise.study.run import Outcome


def layout() -> list[Component]:
    sweep = [panel("sweep-text"), plot("sweep", "Error against polynomial degree", "pick", "small")]
    backtest = [
        panel("backtest-text"),
        when("backtest", plot("backtest", "Forecasts and what happened", className="small")),
    ]
    return [panel("scores"), html.Div([when("series", *sweep), when("series", *backtest)], className="plots")]


def show(turn: Turn, outcome: Outcome) -> None:
    line, panels, theme = outcome.focus, turn.reply.panels, turn.request.theme
    assert line
    series = len(outcome.points.predictors) == 1
    if not turn.affords(Effort.FULL):
        panels.update({"scores": turn.working("Cross-validating…"), "sweep-text": None, "backtest-text": None})
        turn.reply.figures.update(sweep=None, backtest=None)
        turn.flag(series=series, backtest=True)
        return
    rows = [
        (each, line_pen(outcome, each), score)
        for each, score in zip(outcome.fitted, analysis.scores(outcome), strict=True)
    ]
    panels["scores"] = render("scores", rows=sorted(rows, key=lambda row: row[2].group))
    if not series:
        return
    turn.flag(series=True)
    sweep = analysis.sweep(line)
    panels["sweep-text"] = render("sweep", best=sweep.best, highest=sweep.degrees[-1])
    turn.reply.figures["sweep"] = sweep_figure(sweep, theme)
    try:
        backtest = analysis.backtest(line)
    except InputError as error:
        panels["backtest-text"] = render("backtest", backtest=None, reason=str(error))
        return
    turn.flag(backtest=True)
    panels["backtest-text"] = render("backtest", backtest=backtest)
    turn.reply.figures["backtest"] = backtest_figure(outcome, backtest, theme)
