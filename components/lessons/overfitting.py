"""A higher degree always fits the points better, and soon predicts worse."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np
from cachetools.func import lru_cache
from pydantic import AfterValidator, Field
from scipy.special import roots_legendre

from leastwise.components.lessons.dragging import example_columns
from leastwise.components.lessons.drawing import bounded, chart, clickable, shade, short, span, truth_curve, upright
from leastwise.components.lessons.inputs import Slider, Stops, nearest
from leastwise.components.lessons.lesson import Lesson, Shown, Step, picking, plot
from leastwise.fitting.fit import fit
from leastwise.fitting.inference.sweep import degree_sweep
from leastwise.fitting.means import p_mean
from leastwise.fitting.sample import Array
from leastwise.fitting.solvers.linear.polynomial import MAX_DEGREE
from leastwise.report.figures.parts import Figure, curve, markers
from leastwise.report.theme import BLUE, DASHED, GREEN, ORANGE, Pen, Theme
from leastwise.study.model import Study
from leastwise.study.presets import example_study
from leastwise.study.record import FrozenRecord

EXAMPLE = "noisy-parabola"
DEGREES = (*range(1, MAX_DEGREE + 1), 40, 50, 70, 100, 150, 200, 300)
LANDMARKS = (1, 2, 15, 300)
_BEYOND = (-15, 30)


class State(FrozenRecord):
    degree: Annotated[int, Field(ge=1, le=300), AfterValidator(partial(nearest, DEGREES))] = 15
    at: float = Field(3.5, ge=-5, le=5)


@dataclass(frozen=True)
class Trial:
    """One degree's fit, and its root mean square errors."""

    degree: int
    predict: Callable[[Any], Any]
    training: float
    left_out: float
    true: float
    peak: float
    """The y furthest from 0 that the curve reaches between the first point and the last."""
    rank: int | None
    """Of the design matrix, as numpy.polyfit sees it; None for Leastwise's own fits."""


def truth(x: Array) -> Array:
    return x**2 / 2 + x + 2


def _polyfit(x: Array, y: Array, degree: int) -> tuple[Callable[[Any], Any], int]:
    # With full=True numpy returns the rank, and does not warn about it.
    coefficients, _, rank, *_ = np.polyfit(x, y, degree, full=True)
    return partial(np.polyval, coefficients), int(rank)


@lru_cache(maxsize=1)
def trials() -> dict[int, Trial]:
    x, y = example_columns(EXAMPLE)
    # Gauss's nodes average the square of any of these polynomials exactly, and crowd at the ends, where they swing.
    nodes, weights = roots_legendre(2000)
    sweep, fine = degree_sweep(x, y, MAX_DEGREE), x.min() + np.ptp(x) * (nodes + 1) / 2
    found = {}
    for degree in DEGREES:
        predict: Callable[[Any], Any]
        rank: int | None = None
        if degree <= MAX_DEGREE:
            predict, left_out = fit(x, y, f"poly{degree}").predict, sweep.leave_one_out[degree]
        else:
            predict, rank = _polyfit(x, y, degree)
            guesses = [_polyfit(np.delete(x, k), np.delete(y, k), degree)[0](x[k]) for k in range(len(x))]
            left_out = p_mean(y - guesses, 2)
        along = predict(fine)
        errors = p_mean(y - predict(x), 2), left_out, math.sqrt(weights @ (along - truth(fine)) ** 2 / 2)
        found[degree] = Trial(degree, predict, *errors, along[np.abs(along).argmax()], rank)
    return found


def show(state: State, theme: Theme) -> Shown:
    trial, at = trials()[state.degree], np.array([state.at])
    x, _ = example_columns(EXAMPLE)
    guess, real = trial.predict(at), truth(at)
    outside = _fit_figure(state.degree, theme, 5.2, *_BEYOND)
    marks = [
        markers(at, real, theme.muted, theme, size=13, symbol="diamond-open"),
        markers(at, bounded(guess, *_BEYOND), ORANGE.colour, theme, size=13, symbol="diamond"),
    ]
    shapes = [shade(-5.2, x.min(), theme, "No data"), shade(x.max(), 5.2, theme, "No data"), upright(state.at, theme)]
    figures = {
        "inside": _fit_figure(state.degree, theme, 3.1, -2, 12),
        "errors": _errors_figure(state.degree, theme),
        "outside": {"data": [*outside["data"], *marks], "layout": {**outside["layout"], "shapes": shapes}},
    }
    return figures, {
        "trials": trials(),
        "trial": trial,
        "landmarks": LANDMARKS,
        "best": min(trials().values(), key=lambda each: each.left_out).degree,
        "x": x,
        "guess": guess[0],
        "real": real[0],
        "on_the_plot": _BEYOND[0] <= guess[0] <= _BEYOND[1],
        "max_degree": MAX_DEGREE,
    }


@lru_cache(maxsize=256)
def _fit_figure(degree: int, theme: Theme, reach: float, low: float, high: float) -> Figure:
    x, y = example_columns(EXAMPLE)
    # The data's own x are on the grid, since a wild curve is near the points only there.
    fine, smooth = (
        np.union1d(np.linspace(-reach, reach, 300 if degree <= 15 else 700), x),
        np.linspace(-reach, reach, 41),
    )
    name = "Fit" if degree <= MAX_DEGREE else "numpy.polyfit"
    traces = [
        markers(short(x), short(y), theme.muted, theme, size=4 if theme.narrow else 6),
        truth_curve(smooth, truth(smooth), theme),
        curve(short(fine), bounded(trials()[degree].predict(fine), low, high), ORANGE, theme, name, uid="fit"),
    ]
    return chart(traces, theme, span("x", theme, -reach, reach), span("y", theme, low, high))


def _errors_figure(degree: int, theme: Theme) -> Figure:
    errors = np.array([(trial.training, trial.left_out, trial.true) for trial in trials().values()]).T
    pens = {"Training": Pen(theme.ink), "Leave-one-out": BLUE, "Against the truth": Pen(GREEN.colour, DASHED)}
    traces = [
        clickable(DEGREES, short(values), pen, theme, name, 4)
        for values, (name, pen) in zip(errors, pens.items(), strict=True)
    ]
    across = span("Degree", theme, 0.9, 340, log=True, tickvals=[1, 2, 5, 15, 30, 100, 300])
    up = span("Error E₂", theme, 0.06, 30, log=True, tickvals=[0.1, 0.3, 1, 3, 10])
    shapes = [shade(MAX_DEGREE + 1, 340, theme, "polyfit"), upright(degree, theme, ORANGE)]
    return chart(traces, theme, across, up, shapes=shapes)


def study(state: State) -> Study:
    return example_study(EXAMPLE).with_fit(model=f"poly{min(state.degree, MAX_DEGREE)}").with_view(at_x=state.at)


_DEGREE = Stops("degree", "Degree", DEGREES)

LESSON = Lesson(
    name="overfitting",
    title="Overfitting",
    summary="More parameters always fit the points better, and soon they predict worse.",
    opening=State(),
    steps=(
        Step(
            "degrees",
            "Turn up the degree",
            formulas=(
                r"y = \tfrac12 x^2 + x + 2 + \text{noise}",
                r"\hat y = c_0 + c_1 x + \dots + c_d\,x^d",
            ),
            plots=(
                plot("inside", "The points, the true parabola and the fitted polynomial"),
                plot("errors", "Three errors against the degree", pick=picking("degree")),
            ),
            inputs=(_DEGREE,),
        ),
        Step(
            "beyond",
            "Step outside the data",
            plots=(plot("outside", "The fitted polynomial and the true parabola beyond the data"),),
            inputs=(_DEGREE, Slider("at", "Predict at x", -5, 5, 0.1)),
        ),
    ),
    show=show,
    study=study,
    cover="inside",
)
