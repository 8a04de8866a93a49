"""A curved model that is linear in its parameters, and what its standard errors mean."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from pydantic import Field
from scipy.special import stdtrit

from leastwise.components.edits import Edit
from leastwise.components.lessons.drawing import chart, short, span, truth_curve, upright
from leastwise.components.lessons.inputs import OneOf, Slider
from leastwise.components.lessons.lesson import Lesson, Shown, Step, plot
from leastwise.data.examples import falling_object
from leastwise.fitting.fit import fit
from leastwise.fitting.inference.estimates import Estimate
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array
from leastwise.report.figures.parts import Figure, curve, markers, rule
from leastwise.report.theme import BLUE, DASHED, GREEN, ORANGE, PINK, Pen, Theme
from leastwise.study.model import Study
from leastwise.study.presets import example_study, typed_study
from leastwise.study.record import FrozenRecord

MOST_SAMPLES, MOST_DRAWS = 151, 1000
_FINE = np.linspace(0, 3, 41)
Reach: TypeAlias = Literal["0.25", "1", "4", "16"]
REACHES: tuple[Reach, ...] = get_args(Reach)


def _reach_that_holds(fields: dict[str, Any]) -> Reach:
    """The narrowest axis that holds the bell, for a link that names none."""
    spread = fields["noise"] * _gain(fields["samples"])
    return next((reach for reach in REACHES if float(reach) >= 3.2 * spread), REACHES[-1])


@cache
def _gain(samples: int) -> float:
    """The standard deviation of the estimate of g when the noise is 1."""
    return float(np.linalg.norm(np.linalg.pinv(design_matrix(np.linspace(0, 3, samples)))[2]))


class State(FrozenRecord):
    y0: float = Field(50, ge=0, le=100)
    v0: float = Field(2, ge=-20, le=20)
    g: float = Field(9.81, ge=0, le=25)
    noise: float = Field(0.2, ge=0, le=5)
    samples: int = Field(31, ge=4, le=MOST_SAMPLES)
    draws: int = Field(1, ge=1, le=MOST_DRAWS)
    """How often the experiment has been run. Run k has the seed k - 1, and the last one is shown."""
    reach: Reach = Field(default_factory=_reach_that_holds)
    """How far the histogram's axis goes to each side of g. Only the student changes it, so that widths compare."""


@dataclass(frozen=True)
class Repeats:
    estimates: Array
    """Of g, one for each draw."""
    spread: float
    """The standard deviation that theory gives them."""
    covered: int
    """How many of their 95% intervals hold the true g."""


def design_matrix(t: Array) -> Array:
    return np.column_stack([np.ones_like(t), t, -t * t / 2])


@lru_cache(maxsize=256)
def _measured(state: State) -> tuple[Array, Array]:
    table = falling_object(state.y0, state.v0, state.g, state.noise, state.samples, seed=state.draws - 1)
    t, y = table.frame.to_numpy().T
    return t, y


@cache
def _unit_noise() -> Array:
    """A row for each seed. A shorter experiment has the first numbers of its row."""
    random, rows = np.random.RandomState(), []
    for seed in range(MOST_DRAWS):
        random.seed(seed)
        rows.append(random.randn(MOST_SAMPLES))
    return np.array(rows)


def repeats(state: State) -> Repeats:
    """The fit is linear in y, so every draw is fitted by one product with the pseudo-inverse."""
    design, dof = design_matrix(_measured(state)[0]), state.samples - 3
    inverse, noise = np.linalg.pinv(design), _unit_noise()[: state.draws, : state.samples]
    misses, gain = noise @ inverse.T, _gain(state.samples)
    scatter = np.linalg.norm(noise - misses @ design.T, axis=1) / math.sqrt(dof)
    covered = int(np.sum(np.abs(misses[:, 2]) <= stdtrit(dof, 0.975) * gain * scatter))
    return Repeats(state.g + state.noise * misses[:, 2], state.noise * gain, covered)


def show(state: State, theme: Theme) -> Shown:
    t, y = _measured(state)
    design, truth, repeated = design_matrix(t), np.array([state.y0, state.v0, state.g]), repeats(state)
    result = fit(design, y, "design")
    fitted, real = (design_matrix(_FINE) @ values for values in (list(result.params.values()), truth))
    time = span("Time t (s)", theme, -0.1, 3.1)
    traces = [
        truth_curve(_FINE, real, theme, "True fall"),
        curve(short(_FINE), short(fitted), BLUE, theme, "Fit"),
        markers(short(t), short(y), theme.ink, theme, "Measured", 7 if len(t) < 50 else 5, uid="measured"),
    ]
    heights = np.append(real, y)
    low, high = min(0, 20 * math.floor(heights.min() / 20)), max(60, 20 * math.ceil(heights.max() / 20 + 0.2))
    columns = [
        curve(short(t), short(column), pen, theme, name, 1.5, mode="lines+markers", marker={"size": 5 * theme.scale})
        for column, pen, name in zip(design.T, (GREEN, PINK, ORANGE), ("1", "t", "−t²/2"), strict=True)
    ]
    figures = {
        "fall": chart(traces, theme, time, span("Height y (m)", theme, low, high)),
        "columns": chart(columns, theme, time, span("Entry of A", theme, -5, 3.5), shapes=[rule(theme)]),
        "histogram": _histogram(state, repeated, theme),
    }
    unseen = int(np.sum(np.abs(repeated.estimates - state.g) > float(state.reach)))
    context = {"design": design, "y": y, "truth": truth, "estimates": _estimates(result), "repeats": repeated}
    return figures, {**context, "unseen": unseen, "most_draws": MOST_DRAWS}


def _estimates(result: Result) -> list[Estimate]:
    """Student's 95% intervals, which are exact for this noise and are the ones that the histogram counts."""
    factor = float(stdtrit(result.dof, 0.975))
    pairs = [(value, result.stderr[name] or 0.0) for name, value in result.params.items()]
    return [Estimate(value, error, value - factor * error, value + factor * error) for value, error in pairs]


def _histogram(state: State, repeated: Repeats, theme: Theme) -> Figure:
    reach = float(state.reach)
    width = max(repeated.spread / 2.5, reach / 100)
    edges = state.g + width * (np.arange(-12, 14) - 0.5)
    counts, _ = np.histogram(repeated.estimates, edges)
    bars = {
        "type": "bar",
        "x": (edges[:-1] + edges[1:]) / 2,
        "y": counts,
        "width": width * 0.94,
        "name": "Estimates of g",
        "showlegend": True,
        "marker": {"color": BLUE.translucent(0.6)},
        "hoverinfo": "y",
        "uid": "counts",
    }
    z = np.linspace(-4, 4, 49)
    bell = state.draws * width / max(repeated.spread, width / 2.5) * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    top = max(5, counts.max(), bell.max()) * 1.12
    traces = [
        bars,
        curve(short(state.g + z * repeated.spread), short(bell), Pen(theme.ink, DASHED), theme, "Theory", 1.75),
        markers(repeated.estimates[-1:], [0.03 * top], ORANGE.colour, theme, "Latest draw", 14, "triangle-up"),
    ]
    across = span("Estimate of g (m/s²)", theme, state.g - reach, state.g + reach)
    return chart(traces, theme, across, span("Draws", theme, 0, top), shapes=[upright(state.g, theme)])


def study(state: State) -> Study:
    example = example_study("falling-object")
    if state == State(reach=state.reach):
        return example
    t, y = _measured(state)
    return typed_study({"Time (s)": t.tolist(), "Height (m)": y.tolist()}, "Falling object").replace(fits=example.fits)


_NOISE = Slider("noise", "Noise σ", 0, 3, 0.05, "m")
_SAMPLES = Slider("samples", "Samples", 4, MOST_SAMPLES)

LESSON = Lesson(
    name="falling-object",
    title="Measuring gravity",
    summary="A model can be curved and still be linear. Fit one, and see what ± means.",
    opening=State(),
    steps=(
        Step(
            "drop",
            "Drop it and fit it",
            formulas=(r"y(t) = y_0 + v_0\,t - g\,\frac{t^2}{2}",),
            plots=(plot("fall", "Measured heights against time, with the fit and the true fall", className="low"),),
            inputs=(
                Slider("y0", "Height y₀", 0, 100, 1, "m"),
                Slider("v0", "Speed v₀", -20, 20, 0.5, "m/s"),
                Slider("g", "Gravity g", 0, 25, 0.01, "m/s²"),
                _NOISE,
                _SAMPLES,
            ),
        ),
        Step(
            "design",
            "Linear does not mean straight",
            formulas=(
                r"\begin{bmatrix} y(t_1) \\ \vdots \\ y(t_n) \end{bmatrix} = \underbrace{\begin{bmatrix}"
                r"1 & t_1 & -t_1^2/2 \\ \vdots & \vdots & \vdots \\ 1 & t_n & -t_n^2/2 \end{bmatrix}}_{A}"
                r"\begin{bmatrix} y_0 \\ v_0 \\ g \end{bmatrix}",
            ),
            plots=(plot("columns", "The three columns of the design matrix against time", className="low"),),
            inputs=(_SAMPLES,),
        ),
        Step(
            "again",
            "Do it again, and again",
            formulas=(r"\text{sd}(\hat g) = \sigma \, [(A^\mathsf{T} A)^{-1}]_{33}^{1/2}",),
            plots=(plot("histogram", "A histogram of the estimates of g"),),
            inputs=(_NOISE, _SAMPLES, OneOf("reach", "Axis around g", {reach: f"±{reach}" for reach in REACHES})),
        ),
    ),
    show=show,
    study=study,
    cover="fall",
    edits={"draw": Edit(lambda state, more: state.replace(draws=min(state.draws + more, MOST_DRAWS)), int)},
)
