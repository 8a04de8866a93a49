"""A fit to a tolerance: its controls under the model, and its largest error against the degree."""

from typing import Any

import numpy as np
from dash import html

from leastwise.components.context import NothingToShowError
from leastwise.components.controls import switch, text
from leastwise.components.edits import Edit
from leastwise.components.markup import render
from leastwise.components.parts import Panel, Plot, when
from leastwise.components.workbench.context import Workbench, points_of
from leastwise.components.workbench.filters import with_filters
from leastwise.errors import InputError
from leastwise.fitting.equation import number, rounded, rounded_up
from leastwise.fitting.models.within import Within
from leastwise.fitting.tolerance import Tolerance
from leastwise.report.figures.parts import Figure
from leastwise.report.figures.tolerance import TITLE, degrees_figure
from leastwise.study.axis import parse_number
from leastwise.study.edits.choices import choose_model
from leastwise.study.edits.tolerance import change_tolerance, filter_with_y_range, y_range
from leastwise.study.model import Study


def start_tolerance(study: Study) -> Study:
    """Give the active fit a tolerance to begin with: about a hundredth of the range of y."""
    try:
        height = float(np.ptp(points_of(study).y))
    except InputError:  # The results will name the cause.
        height = 0
    return choose_model(study, Within.of(rounded(height / 100, 1) or 0.1).name).with_fit(linearize=False)


def _asked(workbench: Workbench) -> Tolerance:
    if (asked := workbench.study.fit.resolved.tolerance) is None:
        raise NothingToShowError
    return asked


def _type_tolerance(study: Study, typed: str) -> Study:
    if (error := parse_number(typed.strip().removeprefix("±"))) is None:
        raise InputError("Type the largest error to allow, such as 0.05.")
    return change_tolerance(study, error=error)


def _type_degree(study: Study, typed: str) -> Study:
    degree = parse_number(typed)
    return change_tolerance(study, max_degree=int(degree) if degree is not None and degree.is_integer() else degree)


def _y_end(name: str, label: str, end: str) -> Any:
    def change(study: Study, typed: str) -> Study:
        return with_filters(study, filter_with_y_range(study, **{end: typed}))

    return text(name, label, lambda workbench: getattr(y_range(workbench.study), end), change, placeholder="any")


def _status(workbench: Workbench) -> str:
    own = [each for each in workbench.run.subfits if each.position == workbench.study.view.active]
    if refused := next((each for each in own if each.problem), None):
        return render("refusal", message=": ".join(filter(None, [refused.group, refused.problem])))
    outcomes = {each.group: outcome for each in own if (outcome := each.result.tolerance)}
    group, worst = max(outcomes.items(), key=lambda pair: pair[1].largest_error)
    error = f"{number(rounded_up(worst.largest_error, worst.asked.error))} {workbench.run.points.y_axis.unit}".strip()
    return render("tolerance", outcome=worst, error=error, series=group if len(own) > 1 else None)


def _draw(workbench: Workbench) -> Figure:
    outcome = workbench.focus.result.tolerance
    assert outcome
    return degrees_figure(outcome, workbench.run.points.y_axis.unit, workbench.request.theme)


def _split(study: Study, split: bool) -> Study:
    return change_tolerance(study, split=split)


_TOLERANCE = text(
    "tolerance",
    "Within ±",
    lambda workbench: number(_asked(workbench).error),
    _type_tolerance,
    rightSection=lambda workbench: "" if workbench.refusal else workbench.run.points.y_axis.unit[:5],
)
_MOST_DEGREE = text(
    "most-degree",
    "Highest degree",
    lambda workbench: "" if (degree := _asked(workbench).max_degree) is None else str(degree),
    _type_degree,
    placeholder="any",
)

TOLERANCE_CONTROLS = when(
    "tolerance",
    _asked,
    html.Div([_TOLERANCE, _MOST_DEGREE], className="pair"),
    html.Div([_y_end("y-from", "For y from", "low"), _y_end("y-to", "Up to y", "high")], className="pair"),
    switch("split", "Split the range if need be", lambda workbench: _asked(workbench).split, _split),
    Panel("tolerance-status", _status, edits={"split-range": Edit(_split, bool)}),
)
DEGREES = when(
    "degrees",
    lambda workbench: workbench.focus.result.tolerance,
    html.H3(TITLE),
    Plot("degrees", TITLE, _draw, "small"),
    className="stack degrees",
)
