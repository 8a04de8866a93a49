"""Find a model: fit the whole catalogue and rank it.

Each request fits a few models and hands what it found back in the memo. So the page shows progress, one
visitor's search never holds a process for long, and any replica can take the next step.
"""

import contextlib
import hashlib

import numpy as np
from dash.development.base_component import Component

from leastwise.components.controls import panel
from leastwise.components.figures.scale import Scale
from leastwise.components.figures.thinning import thin
from leastwise.components.markup import render
from leastwise.components.protocol import Effort
from leastwise.components.workbench.memo import Candidate, Ranking
from leastwise.components.workbench.turn import Turn
from leastwise.errors import InputError
from leastwise.fitting.inference.criteria import aicc
from leastwise.fitting.nonlinear.ranking import candidates, ranked
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array
from leastwise.study.model import Fit
from leastwise.study.run import Outcome, model_label, norm_label, run

_AT_A_TIME = 5
_WIDTH, _HEIGHT = 120, 60


def layout() -> list[Component]:
    return [panel("ranking")]


def show(turn: Turn, outcome: Outcome) -> None:
    study, points, fit = outcome.study, outcome.points, outcome.study.fit
    index = points.within(fit.window)
    if len(study.x) > 1 or study.group is not None or not len(points.y[index]):
        message = "Models are found for one x and one series. Drop further predictors and groups, and keep some points."
        turn.reply.panels["ranking"] = render("refusal", message=message)
        return
    norm = "2" if "2" in fit.norms or not fit.norms else fit.norms[0]
    plain = Fit(norms=(norm,), p=fit.p, quantile=fit.quantile, window=fit.window)
    view = study.view
    asked = points.key, plain, study.absolute_sigma, view.log_x, view.log_y
    key = hashlib.blake2b(repr(asked).encode(), digest_size=12).hexdigest()
    ranking = turn.memo.ranking if turn.memo.ranking.key == key else Ranking(key=key)
    step = len(points.y[index]) // 20_000 + 1
    x, y = points.x[index][::step], points.y[index][::step]
    across, up = (
        Scale.around(points.x_axis, view.log_x, x),
        Scale.around(points.y_axis, view.log_y, y, margin=0.15),
    )

    models = candidates()
    if ranking.tried < len(models) and turn.affords(Effort.FULL):
        found = list(ranking.candidates)
        grid = points.x_axis.values(across.grid(-np.inf, np.inf, _WIDTH + 1))
        for model in models[ranking.tried : ranking.tried + _AT_A_TIME]:
            with contextlib.suppress(InputError):  # The model does not apply to these points.
                trial = study.replace(fits=[plain.replace(model=model)], view=view.replace(active=0))
                for result in ranked([run(trial, outcome.table).lines[0].result]):  # Unless it is unsound.
                    found.append(_candidate(result, _HEIGHT - _pixels(up, result.predict(grid), _HEIGHT)))
        found.sort(key=lambda each: (each.aicc is None, round(each.aicc or 0, 4), each.parameters))
        ranking = Ranking(key=key, tried=min(ranking.tried + _AT_A_TIME, len(models)), candidates=tuple(found))
        if ranking.tried < len(models):
            turn.reply.pending = Effort.FULL
    turn.remember(ranking=ranking)

    inside = (across.holds(x) & up.holds(y)).nonzero()[0]
    dots = inside[thin(across.screen(x[inside]), up.screen(y[inside]), 150)]
    turn.reply.panels["ranking"] = render(
        "ranking",
        ranking=ranking,
        total=len(models),
        norm=norm_label(fit, norm).lower(),
        titles=[model_label(Fit(model=each.model)) for each in ranking.candidates],
        chosen=None if fit.linearize else fit.model,
        dots=zip(_pixels(across, x[dots], _WIDTH), _HEIGHT - _pixels(up, y[dots], _HEIGHT), strict=True),
    )


def _pixels(scale: Scale, values: Array, size: int) -> Array:
    share = (scale.screen(values) - scale.low) / (scale.high - scale.low)
    return (share.clip(-1, 2) * size).round(1)


def _candidate(result: Result, heights: Array) -> Candidate:
    return Candidate(
        model=result.model,
        parameters=len(result.params),
        aicc=aicc(result),
        e2=result.metrics["e2"],
        sketch=tuple(None if np.isnan(height) else height for height in heights.round(1).tolist()),
    )
