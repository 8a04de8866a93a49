"""Least squares by hand, by the normal equations, and by five library calls."""

from functools import lru_cache
from typing import Literal

import numpy as np
from pydantic import Field

from leastwise.components.edits import Edit
from leastwise.components.lessons.dragging import Draggable, Dragged, Intercept, Slope, dragging_edits
from leastwise.components.lessons.drawing import YOURS, bounded, caption, chart, short, span
from leastwise.components.lessons.inputs import OneOf, Slider
from leastwise.components.lessons.lesson import Lesson, Shown, Step, plot
from leastwise.data.examples import EXAMPLES
from leastwise.fitting.fit import fit
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array
from leastwise.report.figures.parts import Figure, Trace, curve
from leastwise.report.theme import BLUE, ORANGE, Theme
from leastwise.study.fit import Fit
from leastwise.study.model import Study

EXAMPLE = "gas-turbine"
_ACROSS, _UP = np.array([0.0, 10.0]), (-1, 20)


class State(Draggable):
    slope: Slope = 1.1
    intercept: Intercept = 4.5
    magnify: Literal["1", "5", "25"] = "1"
    degree: int = Field(8, ge=1, le=9)


@lru_cache(maxsize=256)
def five_routes(xs: tuple[float, ...], ys: tuple[float, ...]) -> dict[str, Array]:
    """Slope and intercept, by the code that gave them."""
    from scipy.optimize import curve_fit

    x, y = np.array(xs), np.array(ys)
    A = np.vander(x, 2)
    return {
        "inv(A.T @ A) @ A.T @ y": np.linalg.inv(A.T @ A) @ A.T @ y,
        "pinv(A) @ y": np.linalg.pinv(A) @ y,
        "lstsq(A, y)": np.linalg.lstsq(A, y)[0],
        "polyfit(x, y, 1)": np.polyfit(x, y, 1),
        "curve_fit(line, x, y)": curve_fit(lambda x, slope, intercept: slope * x + intercept, x, y)[0],
    }


@lru_cache(maxsize=256)
def _fitted(xs: tuple[float, ...], ys: tuple[float, ...], degree: int) -> Result:
    return fit(xs, ys, f"poly{degree}")


def show(state: State, theme: Theme) -> Shown:
    points = state.points(EXAMPLE)
    x, y = points.x, points.y
    best, design = _fitted(tuple(x), tuple(y), 1), np.vander(x, 2)
    line = curve(_ACROSS, best.predict(_ACROSS), BLUE, theme)

    degree = _degree(state)
    polynomial, fine = _fitted(tuple(x), tuple(y), degree), np.linspace(x[0], x[-1], 161)
    joined, smooth = polynomial.predict(x), polynomial.predict(fine)
    finest = np.linspace(x[0], x[-1], 2001)
    hidden = np.abs(polynomial.predict(finest) - np.interp(finest, x, joined))
    outline = short(np.append(fine, x[::-1])), bounded(np.append(smooth, joined[::-1]), *_UP)
    swings = [
        curve(*outline, ORANGE, theme, width=0, fill="toself", fillcolor=ORANGE.translucent(0.3)),
        curve(short(fine), bounded(smooth, *_UP), ORANGE, theme),
    ]
    figures = {
        "squares": _squares(state, points, theme),
        "solved": _with_points([line], points, theme),
        "coarse": _with_points([curve(x, joined, ORANGE, theme)], points, theme, "Drawn at the data’s x"),
        "fine": _with_points(swings, points, theme, "On a fine grid"),
    }
    return figures, {
        "area": np.sum((y - state.slope * x - state.intercept) ** 2),
        "best": best,
        "design": design,
        "y": y,
        "gram": design.T @ design,
        "moments": design.T @ y,
        "routes": five_routes(tuple(x), tuple(y)),
        "degree": degree,
        "polynomial": polynomial,
        "hump": (finest[hidden.argmax()], hidden.max()),
        "credit_line": EXAMPLES[EXAMPLE].credit,
    }


def _degree(state: State) -> int:
    return min(state.degree, len(state.points(EXAMPLE).x) - 1)


def _with_points(traces: list[Trace], points: Dragged, theme: Theme, words: str = "") -> Figure:
    axes = span("Fuel flow rate", theme, *_ACROSS), span("Power generated", theme, *_UP)
    notes = [caption(words, theme)] if words else []
    return chart([*traces, *points.traces(theme)], theme, *axes, annotations=notes)


def _squares(state: State, points: Dragged, theme: Theme) -> Figure:
    """The axes are locked to one ratio, so that the squares are square on any screen."""
    ratio = 0.32 if theme.narrow or theme.projector else 0.2
    x, fitted = points.x, state.slope * points.x + state.intercept
    side = (points.y - fitted) * int(state.magnify)
    # Each square lies on the side of its residual where the line does not cross it.
    far, gap = x - side * ratio * (1 if state.slope >= 0 else -1), np.full(len(x), np.nan)
    corners_x = np.column_stack([x, x, far, far, x, gap]).ravel()
    corners_y = np.column_stack([fitted, fitted + side, fitted + side, fitted, fitted, gap]).ravel()
    squares = curve(short(corners_x), short(corners_y), YOURS, theme, width=1, uid="squares")
    ends = np.array([-20.0, 30.0])
    line = curve(ends, state.slope * ends + state.intercept, YOURS, theme)
    drawn = _with_points([squares | {"fill": "toself", "fillcolor": YOURS.translucent(0.2)}, line], points, theme)
    drawn["layout"]["yaxis"].update(scaleanchor="x", scaleratio=ratio)
    return drawn


def study(state: State) -> Study:
    fits = [Fit(model=f"poly{degree}", id=fit_id) for fit_id, degree in enumerate(sorted({1, _degree(state)}))]
    return state.marked_study(EXAMPLE).replace(fits=fits)


def _best(state: State) -> dict[str, float]:
    points = state.points(EXAMPLE)
    return dict(zip(("intercept", "slope"), _fitted(tuple(points.x), tuple(points.y), 1).params.values(), strict=True))


LESSON = Lesson(
    name="least-squares",
    title="Least squares, step by step",
    summary="From squares that you can see to two equations that you can solve.",
    opening=State(),
    steps=(
        Step(
            "area",
            "Make the squares small",
            formulas=(r"S(a, b) = \sum_k (y_k - a x_k - b)^2",),
            plots=(plot("squares", "The points and your line, with a square on each residual", points=True),),
            inputs=(
                Slider("slope", "Slope a", 0, 3, 0.01, targets=lambda state: [_best(state)["slope"]]),
                Slider("intercept", "Intercept b", -3, 6, 0.02, targets=lambda state: [_best(state)["intercept"]]),
                OneOf("magnify", "Magnify the squares", {"1": "×1", "5": "×5", "25": "×25"}),
            ),
        ),
        Step(
            "normal",
            "Solve for the minimum",
            formulas=(
                r"\underbrace{\begin{bmatrix} \sum x_k^2 & \sum x_k \\ \sum x_k & n \end{bmatrix}}_{A^\mathsf{T} A}"
                r"\begin{bmatrix} a \\ b \end{bmatrix} = "
                r"\underbrace{\begin{bmatrix} \sum x_k y_k \\ \sum y_k \end{bmatrix}}_{A^\mathsf{T} y}",
            ),
            plots=(plot("solved", "The points and their least-squares line", "low", points=True),),
        ),
        Step(
            "routes",
            "Five routes to the same line",
            formulas=(r"A^+ = (A^\mathsf{T} A)^{-1} A^\mathsf{T}",),
        ),
        Step(
            "grid",
            "Look between the points",
            plots=(
                plot("coarse", "The polynomial, drawn only at the data’s x", points=True),
                plot("fine", "The same polynomial, drawn on a fine grid", points=True),
            ),
            inputs=(Slider("degree", "Degree", 1, 9),),
        ),
    ),
    show=show,
    study=study,
    cover="squares",
    edits={
        **dragging_edits(lambda state: EXAMPLE, 0, 19),
        "best": Edit(lambda state, _: state.replace(**_best(state))),
    },
)
