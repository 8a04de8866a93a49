"""The answer against the window: its tab, and the link to it under the window's controls."""

from collections.abc import Callable
from typing import Any

from dash import html

from leastwise.components.context import Effort, NothingToShowError, NotYetError
from leastwise.components.controls import options, select, text
from leastwise.components.edits import Action, Edit, Number
from leastwise.components.markup import render
from leastwise.components.parts import Panel, Plot, when
from leastwise.components.workbench.context import SMALL, Workbench, points_of, x_axis_of
from leastwise.errors import InputError
from leastwise.fitting.windows.answers import FORECAST
from leastwise.report.exports.windows import short_table
from leastwise.report.figures.parts import Figure
from leastwise.report.figures.windows import windows_figure
from leastwise.report.sections.windows import TITLE, WindowSweep
from leastwise.study.axis import parse_number
from leastwise.study.model import Study
from leastwise.study.view import Sweep
from leastwise.study.windows import is_quick, swept_subfits, usual_width

_VARIED = {"start": "The start", "end": "The end", "moving": "A moving range"}
_REFITTING = {"tab", "windows", "windows-vary", "windows-width", "windows-at"}
"""The edits after which the old picture is of no use."""


def _asked(study: Study) -> Sweep:
    return study.view.sweep or Sweep()


def _ask(study: Study, **changes: Any) -> Study:
    return study.with_view(sweep=_asked(study).replace(**changes))


def _show(workbench: Workbench, shown: bool) -> None:
    workbench.state = workbench.study.with_view(sweep=_asked(workbench.study) if shown else None)
    workbench.remember(tab="windows" if shown else "setup")


def _is_renewed(workbench: Workbench) -> bool:
    return bool(_REFITTING.intersection(dict(workbench.request.edits)))


def _sweep(workbench: Workbench) -> WindowSweep:
    """Return the section. Where its lines are quick, a new picture has them at once, and its intervals later."""
    run = workbench.run
    if workbench.allows(Effort.FULL) and (sweep := workbench.report.windows):
        return sweep
    curves = swept_subfits(run)
    small = len(run.points.y) <= 10 * SMALL and not run.study.view.derived
    if _is_renewed(workbench) and small and all(map(is_quick, curves)):
        return WindowSweep(run, _asked(run.study), with_intervals=False)
    raise NotYetError


def _draw(workbench: Workbench) -> Figure:
    return windows_figure(_sweep(workbench), workbench.request.theme)


def _notes(workbench: Workbench) -> str:
    if _is_renewed(workbench) and not workbench.allows(Effort.FULL):
        return render("working", message="Fitting the ranges…")
    sweep = _sweep(workbench)
    table = short_table(sweep) if sweep.with_intervals and not sweep.problem else None
    return render("windows-notes", sweep=sweep, windows={"title": TITLE, "table": table}, touch=workbench.request.touch)


def _fitted(show: Callable[[WindowSweep], Any]) -> Callable[[Workbench], Any]:
    def shown(workbench: Workbench) -> Any:
        if (sweep := _sweep(workbench)).problem:
            raise NothingToShowError
        return show(sweep)

    return shown


def _answers(sweep: WindowSweep) -> list[dict[str, str]]:
    titles = {name: sweep.headings[name].title for name in sweep.choices}
    return options(titles | ({FORECAST: "A forecast"} if len(sweep.run.study.x) == 1 else {}))


def _choose_answer(study: Study, name: str) -> Study:
    if name == FORECAST and study.view.at_x is None:
        last = float(points_of(study).stops[-1])
        study = study.with_view(at_x=last if study.view.extend_to is None else study.view.extend_to)
    return _ask(study, of=name)


def _forecasts(workbench: Workbench) -> bool:
    view = workbench.study.view
    of = _asked(workbench.study).of
    return len(workbench.study.x) == 1 and (of == FORECAST or (not of and view.at_x is not None))


def _type_width(study: Study, typed: str) -> Study:
    if (width := parse_number(typed)) is not None and width <= 0:
        raise InputError("A width is above 0.")
    return _ask(study, width=width)


def _set_window(study: Study, ends: tuple[float, float]) -> Study:
    vary, (low, high) = _asked(study).vary, study.fit.window
    return study.with_fit(window=(low if vary == "end" else ends[0], high if vary == "start" else ends[1]))


_WIDTH = text(
    "windows-width",
    "Width",
    lambda workbench: "" if (width := _asked(workbench.study).width) is None else f"{width:.15g}",
    _type_width,
    rightSection=lambda workbench: f"{workbench.study.time_unit}s" if workbench.x_axis.dates else "",
    rightSectionWidth=70,
    placeholder=lambda workbench: f"{usual_width(workbench.run):g}",
)
_AT = text(
    "windows-at",
    "Forecast at x",
    lambda workbench: workbench.x_axis.text(workbench.study.view.at_x),
    lambda study, typed: _ask(study.with_view(at_x=x_axis_of(study).parse(typed)), of=FORECAST),
)
_FIELDS = [
    select("windows-of", "Plot", _fitted(lambda sweep: sweep.plotted), _choose_answer, data=_fitted(_answers)),
    when("forecasts", _forecasts, _AT, className="contents"),
    select(
        "windows-vary",
        "Against",
        lambda workbench: _asked(workbench.study).vary,
        lambda study, vary: _ask(study, vary=vary),
        data=options(_VARIED),
    ),
    when("moving", lambda workbench: _asked(workbench.study).vary == "moving", _WIDTH, className="contents"),
]

SWEEP_LINK = Panel(
    "windows-link",
    lambda _: render("windows-link"),
    edits={"windows": Action(_show, bool)},
    at_rest=True,
)
SWEEP = [
    Panel("windows-title", lambda _: render("windows-title", title=TITLE)),
    html.Div(_FIELDS, className="fields"),
    Plot("windows", TITLE, _draw, pick=Edit(_set_window, tuple[Number, Number])),
    Panel("windows-notes", _notes),
]
