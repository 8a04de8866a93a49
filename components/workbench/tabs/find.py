"""Find a model: fit the whole catalogue and rank it.

Each request fits a few models and hands what it found back in the session. So the page shows progress, one
visitor's search never holds a process for long, and any replica can take the next step.
"""

import contextlib
from dataclasses import replace

import numpy as np

from leastwise.components.context import Effort
from leastwise.components.edits import Edit
from leastwise.components.markup import render
from leastwise.components.parts import Panel
from leastwise.components.workbench.context import Workbench
from leastwise.components.workbench.session import Candidate, Ranking
from leastwise.errors import InputError
from leastwise.fitting.fit import read_columns
from leastwise.fitting.inference.parsimony import Standing, rank, why_first
from leastwise.fitting.inference.selection import FEWEST_ROWS, is_sound, shortlist
from leastwise.fitting.models.resolve import resolve
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array
from leastwise.fitting.solve import solve
from leastwise.fitting.specification import Specification
from leastwise.report.figures.scale import Scale
from leastwise.report.figures.thinning import thin
from leastwise.study.cache import digest
from leastwise.study.edits.choices import choose_model
from leastwise.study.labels import norm_label
from leastwise.study.run import specify_subfit
from leastwise.study.subfits import StudyRun

_AT_A_TIME = 5
_WIDTH, _HEIGHT = 120, 60


def _ranking(workbench: Workbench) -> str:
    run = workbench.run
    study, points, fit, view = run.study, run.points, run.study.fit, run.study.view
    index = points.within(fit.window, series := _series(run))
    if len(points.y[index]) < FEWEST_ROWS:
        return render("refusal", message=f"Finding a model takes at least {FEWEST_ROWS} points.")
    try:
        specification = specify_subfit(study, points, choose_model(study, "auto").fit, fit.main_norm)
    except InputError as error:
        return render("refusal", message=str(error))
    key = digest(points.key, fit.window, series, specification, view.log_x, view.log_y)
    ranking = workbench.session.ranking if workbench.session.ranking.key == key else Ranking(key=key)
    step = len(points.y[index]) // 20_000 + 1
    x, y = points.x[index][::step], points.y[index][::step]
    across, up = Scale.around(points.x_axis, view.log_x, x), Scale.around(points.y_axis, view.log_y, y, margin=0.15)

    if not ranking.finished and workbench.allows(Effort.FULL):
        try:
            ranking = _next_step(ranking, run, specification, across, up)
        except InputError as error:
            return render("refusal", message=str(error))
        workbench.has_slow_work |= not ranking.finished
    workbench.remember(ranking=ranking)

    inside = (across.holds(x) & up.holds(y)).nonzero()[0]
    dots = inside[thin(across.screen(x[inside]), up.screen(y[inside]), 150)]
    standings = [each.standing for each in ranking.candidates]
    return render(
        "ranking",
        ranking=ranking,
        series=series,
        norm=norm_label(fit, fit.main_norm, workbench.study.family).lower(),
        title=_title,
        reason=why_first(standings, _title),
        lowest=min((each.aicc for each in standings if each.aicc is not None), default=0),
        chosen=None if fit.fixed or fit.bounds or not fit.search else fit.model,
        dots=zip(_pixels(across, x[dots], _WIDTH), _HEIGHT - _pixels(up, y[dots], _HEIGHT), strict=True),
    )


def _series(run: StudyRun) -> str | None:
    """Return the series on which the models are tried: the focused one, or else the first that is shown."""
    return run.focus.group if run.focus else next(iter(run.shown), None)


def _title(model: str) -> str:
    return resolve(model).title


def _next_step(ranking: Ranking, run: StudyRun, specification: Specification, across: Scale, up: Scale) -> Ranking:
    points, found = run.points, list(ranking.candidates)
    rows = read_columns(specification, **points.columns(points.within(run.study.fit.window, _series(run))))
    models = ranking.models or [model.name for model in shortlist(specification, *rows)]
    grid = points.x_axis.values(across.grid(-np.inf, np.inf, _WIDTH + 1))
    for model in models[ranking.tried : ranking.tried + _AT_A_TIME]:
        with contextlib.suppress(InputError):  # The model does not apply to these points.
            if is_sound(result := solve(replace(specification, model=resolve(model)), *rows)):
                found.append(_candidate(result, _HEIGHT - _pixels(up, result.predict(grid), _HEIGHT)))
    order = rank(each.standing for each in found)
    found.sort(key=lambda each: order.index(each.standing))
    return ranking.replace(models=models, tried=min(ranking.tried + _AT_A_TIME, len(models)), candidates=found)


def _pixels(scale: Scale, values: Array, size: int) -> Array:
    share = (scale.screen(values) - scale.low) / (scale.high - scale.low)
    return (share.clip(-1, 2) * size).round(1)


def _candidate(result: Result, heights: Array) -> Candidate:
    return Candidate(
        standing=Standing.of(result),
        e2=result.metrics["e2"],
        sketch=tuple(None if np.isnan(height) else height for height in heights.round(1).tolist()),
    )


CONTENT = [Panel("ranking", _ranking, edits={"candidate": Edit(choose_model, str)})]
