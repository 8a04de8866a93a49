"""The formula as it was understood, and the start, fixed value and bounds of its parameters."""

import contextlib
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from leastwise.components.context import Effort
from leastwise.components.controls import switch
from leastwise.components.edits import Edit
from leastwise.components.markup import render
from leastwise.components.parts import Panel, when
from leastwise.components.workbench.context import Workbench
from leastwise.components.workbench.fold import fold
from leastwise.errors import InputError
from leastwise.fitting.formula.mathml import reading
from leastwise.fitting.formula.parse import parse
from leastwise.fitting.formula.tokens import FormulaError
from leastwise.report.figures.curves import trace_function
from leastwise.report.figures.parts import Trace, curve
from leastwise.report.figures.scene import study_scene
from leastwise.report.theme import Pen, Theme
from leastwise.study.axis import parse_number
from leastwise.study.fit import Fit
from leastwise.study.model import Study
from leastwise.study.places import dated_parameters, edited_subfit
from leastwise.study.record import OPEN
from leastwise.study.subfits import StudyRun

_parse, _reading = lru_cache(256)(parse), lru_cache(256)(reading)


class TypedValue(NamedTuple):
    parameter: str
    text: str


class TypedBound(NamedTuple):
    bound: tuple[str, Literal[0, 1]]
    """The parameter, and which of its two bounds."""
    text: str


def _formula_as_read(workbench: Workbench) -> str:
    study = workbench.study
    text = study.fit.formula(study.x)
    try:
        formula = _parse(text, study.x)
    except FormulaError as mistake:
        return render("names", mistake=mistake, text=text)
    meanings = study.fit.resolved.meanings
    variables = [
        name if name == typed else f"{typed} ({name})"
        for name, typed in zip(formula.variables, formula.spellings, strict=True)
    ]
    return render("names", mistake=None, reading=_reading(text, study.x), meanings=meanings, variables=variables)


def _parameter_table(workbench: Workbench) -> str:
    study, fit, request = workbench.study, workbench.study.fit, workbench.request
    try:
        names = _parse(fit.formula(study.x), study.x).parameters
    except FormulaError:
        return ""
    dated = dated_parameters(fit, workbench.x_axis)
    names = tuple(name for name in names if name not in dated)
    # A slider's range must not change under the thumb.
    held = workbench.session.sliders if request.effort == Effort.MOVE or not request.edits else {}
    held = {name: ends for name, ends in held.items() if ends[0] <= fit.start.get(name, 1) <= ends[1]}
    free = [] if fit.search else [name for name in names if name not in fit.fixed]
    workbench.remember(sliders={name: held.get(name) or _slider_range(fit, name) for name in free})
    return render("parameters", names=names, dated=dated, fit=fit, sliders=workbench.session.sliders)


def _set_value(field: str) -> Edit:
    def change(study: Study, typed: TypedValue) -> Study:
        others = {name: number for name, number in getattr(study.fit, field).items() if name != typed.parameter}
        number = parse_number(typed.text)
        return study.with_fit(**{field: others if number is None else {**others, typed.parameter: number}}, picks={})

    return Edit(change, TypedValue)


def _set_bound(study: Study, typed: TypedBound) -> Study:
    name, end = typed.bound
    ends = list(study.fit.bounds.get(name, OPEN))
    ends[end] = parse_number(typed.text)
    bounds = {**study.fit.bounds, name: tuple(ends)}
    return study.with_fit(bounds={key: pair for key, pair in bounds.items() if pair != OPEN}, picks={})


def _slider_range(fit: Fit, name: str) -> tuple[float, float, float]:
    """Return a slider's ends and step: the bounds, or else a power of ten beyond the start on each side of 0."""
    reach = 10.0 ** min(math.ceil(math.log10(abs(fit.start.get(name) or 1)) + 0.01), 300)
    low, high = fit.bounds.get(name, (None, None))
    low, high = -reach if low is None else low, reach if high is None else high
    return low, high, reach / 1000


def start_trace(run: StudyRun, theme: Theme) -> list[Trace]:
    """Return the curve at the person's own start, while the search is off."""
    study, fit, points = run.study, run.study.fit, run.points
    if fit.search or fit.resolved.direct or len(study.x) > 1:
        return []
    if (subfit := edited_subfit(run)) is None:
        return []
    with contextlib.suppress(InputError):
        start = subfit.result.specification.model.curve_at(subfit.result.sample, {**fit.start, **fit.fixed})

        def heights(x: np.ndarray) -> np.ndarray:
            return start.evaluate(subfit.result.predictors(points.x_axis.values(x)))

        drawn = trace_function(heights, -np.inf, np.inf, study_scene(run))
        return [curve(*drawn, Pen(theme.muted), theme, "Your start", width=1.5, uid="start")]
    return []


def _has_settings(workbench: Workbench) -> bool:
    """A polynomial needs none, but a value that was fixed across series must stay in sight when those are gone."""
    study = workbench.study
    if workbench.assembly and workbench.assembly.chooses:
        return False
    return not study.fit.resolved.direct or bool(study.fit.fixed and study.group is None)


def _in_force(study: Study) -> Iterator[str]:
    fit = study.fit
    yield from (
        f"{', '.join(names)} {word}" for word, names in (("fixed", fit.fixed), ("bounded", fit.bounds)) if names
    )
    if not fit.search:
        yield "from my start only"


FORMULA_AS_READ = Panel("names", _formula_as_read, at_rest=True)
_SETTINGS = [
    switch(
        "own-start",
        "From my start only",
        lambda workbench: not workbench.study.fit.search,
        lambda study, own: study.with_fit(search=not own, picks={}),
    ),
    Panel(
        "parameters",
        _parameter_table,
        edits={"start": _set_value("start"), "fixed": _set_value("fixed"), "bound": Edit(_set_bound, TypedBound)},
    ),
]
PARAMETERS = when(
    "parameters",
    _has_settings,
    fold("parameters", "Start, fix or bound parameters", _in_force, *_SETTINGS),
)
