"""The controls of a smoothing spline, and the slope of the curves."""

from dash import html

from leastwise.components.context import Effort
from leastwise.components.controls import button, nearest_stop, plain_button, slider, switch
from leastwise.components.markup import render
from leastwise.components.parts import Panel, when
from leastwise.components.workbench.context import Workbench, view_field
from leastwise.fitting.curve import SIZE
from leastwise.fitting.models.spline import FEWEST, MOST, SplineModel
from leastwise.report.sections.slopes import has_slopes, slope_listing
from leastwise.study.edits.choices import choose_model
from leastwise.study.model import Study
from leastwise.study.places import edited_subfit

_MOST_LISTED = 400
_HUNDREDTHS = *range(100, 200, 5), *range(200, 400, 10), *range(400, 1000, 20)
SIZES = [size for unit in (1, 10, 100) for each in _HUNDREDTHS if FEWEST <= (size := each * unit / 100) <= MOST]
"""The slider's stops: round numbers, 2% to 5% apart, since one more parameter matters less the more there are."""


def _is_spline(workbench: Workbench) -> bool:
    return isinstance(workbench.study.fit.resolved, SplineModel)


def _chosen_size(workbench: Workbench) -> float | None:
    fit = workbench.study.fit
    return fit.fixed.get(SIZE, getattr(fit.resolved, "size", None))


def _size(workbench: Workbench) -> float | None:
    """Return the effective parameters that were chosen, or else those that the data gave the curve."""
    if (size := _chosen_size(workbench)) is not None or workbench.refusal:
        return size
    return subfit.result.params[SIZE] if (subfit := edited_subfit(workbench.run)) else None


def _readout(workbench: Workbench) -> str:
    size, is_automatic = _size(workbench), _chosen_size(workbench) is None
    if size is None or (is_automatic and workbench.study.group):
        return "automatic"
    return f"{round(size, 1):g}" + (", automatic" if is_automatic else " parameters")


def _stops(workbench: Workbench) -> list[float]:
    """Return the slider's sizes, up to where the spline has a parameter for each x."""
    most = max(len(workbench.points.stops), 2 * FEWEST)
    return [size for size in SIZES if size <= most]


def _resize(study: Study, position: int) -> Study:
    return choose_model(study, SplineModel.of(SIZES[min(max(position, 0), len(SIZES) - 1)]).name)


def _slopes(workbench: Workbench) -> str:
    workbench.require(Effort.REST)
    curves = workbench.report.focused_groups
    workbench.wait_for_slow_intervals(curves)
    slopes = slope_listing(workbench.run, curves)
    return render("slopes", report=workbench.report, slopes=slopes, most=_MOST_LISTED // max(len(curves), 1))


_FLEXIBILITY = slider(
    "flexibility",
    "Flexibility",
    lambda workbench: nearest_stop(_stops(workbench), _size(workbench) or FEWEST),
    _resize,
    _readout,
    min=0,
    max=lambda workbench: len(_stops(workbench)) - 1,
)
_AUTOMATIC = button("auto-smooth", "Choose it from the data", lambda study, _: choose_model(study, "spline"))

SMOOTHING = [
    when(
        "spline",
        _is_spline,
        _FLEXIBILITY,
        when("own-smoothness", lambda workbench: _chosen_size(workbench) is not None, _AUTOMATIC, className="row"),
    ),
    when(
        "slope",
        lambda workbench: _is_spline(workbench) or workbench.study.view.slope,
        switch("slope", "Show the slope (derivative)", *view_field("slope")),
    ),
]
SLOPES = when(
    "slopes",
    lambda workbench: has_slopes(workbench.run) and workbench.report.focus,
    html.Details([html.Summary("Table of slopes"), Panel("slopes", _slopes)]),
    html.Div(plain_button("Slopes (CSV)", "download", "export", "slope"), className="row"),
)
