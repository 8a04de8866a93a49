"""Choosing between fits: information criteria, error against degree, and a backtest."""

import re

from leastwise.components.context import Effort
from leastwise.components.edits import Edit
from leastwise.components.markup import render
from leastwise.components.parts import Panel, Plot, when
from leastwise.components.workbench.context import Workbench
from leastwise.components.workbench.tabs.waiting import slow_panel
from leastwise.errors import InputError
from leastwise.fitting.inference.backtest import Backtest
from leastwise.fitting.inference.sweep import DegreeSweep
from leastwise.fitting.models.polynomial import PolynomialModel
from leastwise.report.figures.choosing import backtest_figure, sweep_figure
from leastwise.report.figures.parts import Figure
from leastwise.study.edits.choices import choose_model
from leastwise.study.subfits import Subfit

_TIME_NAME = re.compile(
    r"\b([tx]|time|date|(year|quarter|month|week|day|hour|minute|second|period|step|cycle)s?|index)\b", re.IGNORECASE
)
_TIME_UNIT = re.compile(r"[fpnµμum]?s|sec|min|h|hr|d|wk|yr?|(second|minute|hour|day|week|month|year)s?")
_NOT_FOR_FORECASTS = {"michaelis-menten", "hill", "dose-response", "5pl", "log-logit", "peaks"}
"""The models of doses and of spectra, whose later rows are no future whatever x is called."""


def _runs_in_time(workbench: Workbench) -> bool:
    """Return whether x is, or may be, a time. Forecasting later rows from earlier ones means nothing for doses."""
    axis, name = workbench.x_axis, workbench.study.x[0].replace("_", " ")
    is_time = axis.dates or (_TIME_UNIT.fullmatch(axis.unit) if axis.unit else _TIME_NAME.search(name))
    subfit = workbench.focus.subfit
    return bool(is_time) and not (workbench.study.bins or subfit.shared or _model(subfit) in _NOT_FOR_FORECASTS)


def _has_degree(workbench: Workbench) -> bool:
    subfit = workbench.focus.subfit
    return _model(subfit) == "polynomial" and not (workbench.study.family or subfit.shared)


def _model(subfit: Subfit) -> str:
    """Return the key of a curve's model in the list of models."""
    return subfit.fit.resolved.entry[0]


def _scores(workbench: Workbench) -> str:
    workbench.require(Effort.FULL)
    return render("scores", rows=list(workbench.report.scores.items()))


def _sweep(workbench: Workbench) -> DegreeSweep:
    workbench.require(Effort.FULL)
    return workbench.focus.sweep


def _backtest(workbench: Workbench) -> Backtest | InputError:
    workbench.require(Effort.FULL)
    try:
        return workbench.focus.backtest
    except InputError as refusal:
        return refusal


def _describe_backtest(workbench: Workbench) -> str:
    found = _backtest(workbench)
    return render("backtest", backtest=found if isinstance(found, Backtest) else None, reason=found)


def _draw_backtest(workbench: Workbench) -> Figure:
    workbench.require(Effort.FULL)
    return backtest_figure(workbench.focus, workbench.request.theme)


_SWEEP = [
    Panel("sweep-text", lambda workbench: render("sweep", sweep=_sweep(workbench))),
    Plot(
        "sweep",
        "Error against polynomial degree",
        lambda workbench: sweep_figure(_sweep(workbench), workbench.request.theme),
        "small",
        pick=Edit(lambda study, degree: choose_model(study, PolynomialModel.of(degree).name), int),
    ),
]
_BACKTEST = [
    Panel("backtest-text", _describe_backtest),
    when(
        "backtest",
        lambda workbench: not workbench.allows(Effort.FULL) or isinstance(_backtest(workbench), Backtest),
        Plot("backtest", "Forecasts and what happened", _draw_backtest, "small"),
    ),
]
CONTENT = [
    slow_panel("scores", _scores, "Cross-validating…"),
    when(
        "series",
        lambda workbench: len(workbench.study.x) == 1,
        when("sweep", _has_degree, *_SWEEP),
        when("forecasting", _runs_in_time, *_BACKTEST),
        className="plots",
    ),
]
