"""A sine's frequency has many minima, and evenly spaced x cannot tell some of them apart."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from leastwise.components.edits import Edit, Number
from leastwise.components.lessons.drawing import YOURS, bounded, chart, short, span, upright
from leastwise.components.lessons.inputs import Slider
from leastwise.components.lessons.lesson import Lesson, Shown, Step, plot
from leastwise.data.examples import aliased_sine
from leastwise.fitting.fit import fit
from leastwise.fitting.sample import Array
from leastwise.report.figures.parts import Figure, Trace, curve, markers
from leastwise.report.theme import BLUE, DOTTED, GREEN, ORANGE, Pen, Theme
from leastwise.study.model import Study
from leastwise.study.presets import example_study, typed_study
from leastwise.study.record import FrozenRecord

MODEL = "a*sin(b*x) + c*x + d"
TRUTH = (2, 3, 1, 1)
STARTS = ((1, 1, 1, 1), (2, 2.8, 1, 1), (2, 9.2, 1, 1))
ALIASES = {
    "b = 3": (TRUTH, BLUE),
    "b = 2π − 3": ((-2, 2 * math.pi - 3, 1, 1), Pen(GREEN.colour, (9, 3))),
    "b = 3 + 2π": ((2, 3 + 2 * math.pi, 1, 1), ORANGE),
}
_HIGHEST_B, _LARGEST = 10.5, 1000
_FINE, _UP = np.linspace(0.5, 9.5, 451), (-1.5, 13.5)
Coefficient: TypeAlias = Annotated[float, Field(ge=-_LARGEST, le=_LARGEST)]


class State(FrozenRecord):
    """a, b, c and d are where the solver starts."""

    a: Coefficient = 1
    b: float = Field(1, ge=0, le=_HIGHEST_B)
    c: Coefficient = 1
    d: Coefficient = 1
    jitter: float = Field(0, ge=0, le=0.4)

    @property
    def start(self) -> tuple[float, ...]:
        return self.a, self.b, self.c, self.d


@dataclass(frozen=True)
class Descent:
    end: tuple[float, ...]
    squares: float
    outcome: Literal["minimum", "stalled", "gave up"] = "minimum"
    """A solver that has stalled reports success, though it is at no minimum."""


@dataclass(frozen=True)
class Landscape:
    """The least sum of squares at each b, and its local minima."""

    b: Array
    squares: Array
    minima: Array
    depths: Array


def wave(params: Any, x: Array) -> Array:
    a, b, c, d = params
    return a * np.sin(b * x) + c * x + d


@lru_cache(maxsize=64)
def _points(jitter: float) -> tuple[Array, Array]:
    x, y = aliased_sine(jitter=jitter).frame.to_numpy().T.copy()
    return x, y


def _squares(params: Any, jitter: float) -> float:
    x, y = _points(jitter)
    return float(np.sum((y - wave(params, x)) ** 2))


@lru_cache(maxsize=1024)
def descend(start: tuple[float, ...], jitter: float) -> Descent:
    """What scipy's curve_fit does, less its warnings: the solver that a student is most likely to meet."""
    from scipy.optimize import leastsq

    x, y = _points(jitter)
    with np.errstate(all="ignore"):
        end, *_, status = leastsq(lambda params: wave(params, x) - y, np.array(start, float), full_output=True)
    found = Descent(tuple(end.tolist()), _squares(end, jitter))
    around = end[1] + np.array([-2e-3, 0, 2e-3])
    lowest = found.squares < _least_squares_at(around[::2], jitter).min()
    if lowest and not _sine_vanishes(around, jitter).any():
        return found
    return replace(found, outcome="stalled" if status in (1, 2, 3, 4) else "gave up")


@lru_cache(maxsize=64)
def _searched(jitter: float) -> Descent:
    params = fit(*_points(jitter), MODEL).params
    end = tuple(params[name] for name in "abcd")
    return Descent(end, _squares(end, jitter))


def _least_squares_at(b: Array, jitter: float) -> Array:
    """With b fixed the model is linear: take the best line out of y and of the sine, and project one on the other."""
    x, y = _points(jitter)
    line, _ = np.linalg.qr(np.vander(x, 2))
    rest, sines = (values - values @ line @ line.T for values in (y, np.sin(b[..., None] * x)))
    return np.maximum(rest @ rest - (sines @ rest) ** 2 / np.maximum(np.sum(sines * sines, axis=-1), 1e-300), 0)


def _sine_vanishes(b: Array, jitter: float) -> NDArray[np.bool_]:
    """Where the sine is all but 0 at every point: near b = 0, and on whole x near every multiple of π.

    The error can fall towards such a b, but only as a grows without limit, so there is no minimum to reach.
    """
    return np.abs(np.sin(b[:, None] * _points(jitter)[0])).max(axis=1) < 0.005


@lru_cache(maxsize=64)
def landscape(jitter: float) -> Landscape:
    b = np.linspace(0.02, _HIGHEST_B, 5241)
    squares = _least_squares_at(b, jitter)
    minima = b[1:-1][(squares[1:-1] < squares[:-2]) & (squares[1:-1] <= squares[2:])]
    for reach in (2e-3, 2e-4, 2e-5):
        near = minima[:, None] + np.linspace(-reach, reach, 21)
        minima = near[np.arange(len(near)), _least_squares_at(near, jitter).argmin(axis=1)]
    minima = minima[~_sine_vanishes(minima, jitter)]
    return Landscape(b[::10], squares[::10], minima.round(5), _least_squares_at(minima, jitter))


def show(state: State, theme: Theme) -> Shown:
    yours, land = descend(state.start, state.jitter), landscape(state.jitter)
    attempt = [
        _wave_trace(state.start, Pen(theme.muted, DOTTED), theme, "Start", 1.75),
        _wave_trace(yours.end, YOURS, theme, "Where the solver ends"),
    ]
    aliases = [
        _wave_trace(params, pen, theme, name, 3 if pen == BLUE else 1.5) for name, (params, pen) in ALIASES.items()
    ]
    ended = markers([yours.end[1]], [yours.squares], YOURS.colour, theme, size=13, uid="end", hoverinfo="skip")
    ending = wave(yours.end, _FINE)
    figures = {
        "attempt": _with_points(attempt, state.jitter, theme),
        "valleys": _valleys(land, [ended], [upright(state.b, theme)], theme),
        "aliases": _with_points(aliases, state.jitter, theme),
        "ties": _valleys(land, [], [upright(params[1], theme, pen) for params, pen in ALIASES.values()], theme),
    }
    return figures, {
        "descents": {start: descend(start, state.jitter) for start in STARTS},
        "yours": yours,
        "swings_off": not _UP[0] <= ending.min() <= ending.max() <= _UP[1],
        "highest_b": _HIGHEST_B,
        "searched": _searched(state.jitter),
        "land": land,
        "aliases": [(name, pen, params, _squares(params, state.jitter)) for name, (params, pen) in ALIASES.items()],
        "rows": len(_points(0)[0]),
    }


def _wave_trace(params: Any, pen: Pen, theme: Theme, name: str, width: float = 2.5) -> Trace:
    return curve(short(_FINE), bounded(wave(params, _FINE).round(3), *_UP), pen, theme, name, width)


def _with_points(traces: list[Trace], jitter: float, theme: Theme) -> Figure:
    points = markers(*_points(jitter), theme.ink, theme, size=10, uid="measured")
    return chart([*traces, points], theme, span("x", theme, _FINE[0], _FINE[-1], dtick=1), span("y", theme, *_UP))


def _valleys(land: Landscape, marks: list[Trace], shapes: list[dict[str, Any]], theme: Theme) -> Figure:
    b, squares = np.append(land.b, land.minima), np.append(land.squares, land.depths)
    order = b.argsort()
    label = "b = %{x:.3f}<br>S = %{y:.3f}<extra></extra>"
    clickable = {"uid": "minima", "customdata": land.minima, "hoverinfo": None, "hovertemplate": label}
    traces = [
        curve(short(b[order]), short(squares[order].round(3)), Pen(theme.muted), theme, width=1.75),
        *marks,
        markers(land.minima, land.depths, theme.ink, theme, "Minimum", 9, "circle-open", **clickable),
    ]
    top = squares.max()
    up = span("Squares S", theme, -0.06 * top, 1.08 * top)
    return chart(traces, theme, span("Frequency b", theme, 0, _HIGHEST_B + 0.1, dtick=1), up, shapes=shapes)


def study(state: State) -> Study:
    """Another solver may leave the same start for another valley, so the workbench is given the end.

    From an end that is no minimum it would go on downhill, so there every parameter is fixed.
    """
    x, y = _points(state.jitter)
    table = (
        typed_study({"x": x.tolist(), "y": y.tolist()}, "Jittered sine")
        if state.jitter
        else example_study("aliased-sine")
    )
    descent = descend(state.start, state.jitter)
    end = dict(zip("abcd", descent.end, strict=True))
    return table.with_fit(model=MODEL, start=end, fixed={} if descent.outcome == "minimum" else end, search=False)


def _start_at(state: State, b: float) -> State:
    """That b, with the a, c and d that suit it."""
    state, (x, y) = state.replace(b=b), _points(state.jitter)
    linear = np.linalg.lstsq(np.column_stack([np.sin(state.b * x), x, np.ones_like(x)]), y)[0]
    return state.replace(**dict(zip("acd", np.clip(linear, -_LARGEST, _LARGEST).round(3).tolist(), strict=True)))


LESSON = Lesson(
    name="nonlinear",
    title="Nonlinear fits and false minima",
    summary="The answer depends on where you start, and even a perfect fit can be wrong.",
    opening=State(),
    steps=(
        Step(
            "descent",
            "Downhill from a guess",
            formulas=(r"y = a \sin(b\,x) + c\,x + d",),
            plots=(
                plot("attempt", "The points, the starting curve and the curve where the solver ends"),
                plot("valleys", "The sum of squares against b, with its minima", "wide", pick=Edit(_start_at, Number)),
            ),
            inputs=(
                Slider("a", "Start a", -4, 4, 0.1),
                Slider("b", "Start b", 0, _HIGHEST_B, 0.05),
                Slider("c", "Start c", -1, 3, 0.1),
                Slider("d", "Start d", -4, 4, 0.1),
            ),
        ),
        Step(
            "alias",
            "A perfect fit that is wrong",
            formulas=(r"\sin((b + 2\pi)\,x) = \sin(b\,x) \quad \text{for whole } x",),
            plots=(
                plot("aliases", "The true wave and two of its aliases, on a fine grid"),
                plot("ties", "The sum of squares against b, with the three frequencies marked", className="wide"),
            ),
            inputs=(Slider("jitter", "Jitter x by up to", 0, 0.4, 0.01),),
        ),
        Step("contrast", "Linear and nonlinear, side by side"),
    ),
    show=show,
    study=study,
    cover="aliases",
)
