"""Which line is best depends on how the misses are added up."""

import math
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import combinations
from typing import Any, Literal, TypeAlias

import numpy as np
from pydantic import Field

from leastwise.components.edits import Edit, Number
from leastwise.components.lessons.dragging import Draggable, Dragged, Intercept, Slope, dragging_edits, example_columns
from leastwise.components.lessons.drawing import YOURS, chart, short, span, sticks
from leastwise.components.lessons.inputs import AnyOf, OneOf, Slider, Stops, Switch
from leastwise.components.lessons.lesson import Lesson, Shown, Step, plot
from leastwise.data.examples import EXAMPLES
from leastwise.fitting.fit import fit
from leastwise.fitting.means import p_mean
from leastwise.fitting.sample import Array
from leastwise.report.figures.parts import Figure, Trace, curve, markers
from leastwise.report.theme import PALETTE, Pen, Theme, norm_pen
from leastwise.study.fit import Fit
from leastwise.study.model import Study
from leastwise.study.presets import CLEAN, OUTLIER, OUTLIER_ROW

Measure: TypeAlias = Literal["1", "2", "inf", "p"]
Window: TypeAlias = tuple[tuple[float, float], tuple[float, float]]
MEASURES: dict[Measure, str] = {"1": "1", "2": "2", "inf": "∞", "p": "p"}
_ENDS = np.array([0.3, 10.7])
_PINS = {"1": ("circle-open", "Pins norm 1"), "inf": ("diamond-open", "Pins norm ∞")}
_GRID = 71


class State(Draggable):
    outlier: bool = True
    lines: tuple[Measure | Literal["pinv"], ...] = Field(("1", "2", "inf"), max_length=5)
    p: float = Field(3, ge=1, le=100)
    measure: Measure = "2"
    slope: Slope = 0.1
    intercept: Intercept = 1.5

    @property
    def example(self) -> str:
        return OUTLIER if self.outlier else CLEAN

    @property
    def exponents(self) -> dict[Measure, float]:
        return {"1": 1, "2": 2, "inf": math.inf, "p": self.p}


@dataclass(frozen=True)
class Line:
    label: str
    pen: Pen
    slope: float
    intercept: float
    errors: dict[Measure, float]
    pinned: tuple[int, ...] = ()
    """Positions among the points that are kept."""

    def at(self, x: Any) -> Any:
        return self.slope * x + self.intercept

    def trace(self, theme: Theme, width: float = 2.5) -> Trace:
        return curve(_ENDS, self.at(_ENDS), self.pen, theme, self.label, width)


@dataclass(frozen=True)
class Outlier:
    """The point that the switch moves, wherever it is now."""

    x: float
    home: float
    """Its height with the switch off."""
    height: float
    kept: bool
    pull: dict[Measure, float]
    """How far each line has risen at its x, compared with the same points but this one at home."""


@lru_cache(maxsize=256)
def _best_line(xs: tuple[float, ...], ys: tuple[float, ...], p: float) -> tuple[float, float, tuple[int, ...]]:
    """The slope, the intercept and the positions of the points that pin them."""
    best = fit(xs, ys, norm=p)
    intercept, slope = best.params.values()
    return slope, intercept, best.solution.pinned


@lru_cache(maxsize=16)
def all_lines(state: State) -> dict[str, Line]:
    points = state.points(state.example)
    x, y = points.x, points.y

    def line(label: str, pen: Pen, slope: float, intercept: float, pinned: tuple[int, ...] = ()) -> Line:
        errors = {name: p_mean(y - slope * x - intercept, p) for name, p in state.exponents.items()}
        return Line(label, pen, slope, intercept, errors, pinned)

    lines: dict[str, Line] = {}
    for name, p in state.exponents.items():
        lines[name] = line(f"Norm {MEASURES[name]}", norm_pen(name), *_best_line(tuple(x), tuple(y), p))
    slope, intercept = np.linalg.pinv(np.vander(x, 2)) @ y
    lines["pinv"] = line("Pseudo-inverse", Pen(PALETTE[6], (4, 12)), slope, intercept)
    lines["yours"] = line("Your line", YOURS, state.slope, state.intercept)
    return lines


def show(state: State, theme: Theme) -> Shown:
    points, lines = state.points(state.example), all_lines(state)
    chosen: dict[str, Line] = {name: line for name, line in lines.items() if name in state.lines}
    best, yours = lines[state.measure], lines["yours"]
    drawn = [line.trace(theme, 6 if name == "pinv" else 2.5) for name, line in chosen.items()]
    misses = sticks(points.x, points.y, yours.at(points.x), YOURS, theme)
    ties, window = _tied_corners(points), (_SLOPE.ends(state), _INTERCEPT.ends(state))
    flat = ties if state.exponents[state.measure] == 1 else ties[:0]
    figures = {
        "lines": _with_points([*drawn, *_pins(points, chosen, theme)], points, theme),
        "hand": _with_points([misses, best.trace(theme, 1.75), yours.trace(theme, 3.5)], points, theme),
        "contours": _contours(state, flat, window, theme),
    }
    (least_slope, most_slope), (least_intercept, most_intercept) = window
    return figures, {
        "lines": lines,
        "chosen": chosen,
        "measures": MEASURES,
        "outlier": _outlier(state),
        "collinear": lines["inf"].errors["inf"] < 1e-9,
        "ties": ties,
        "flat": flat,
        "won": yours.errors[state.measure] <= _par(state) + 1e-9,
        "on_the_map": least_slope <= state.slope <= most_slope and least_intercept <= state.intercept <= most_intercept,
        "credit_line": EXAMPLES[CLEAN].credit,
    }


def _outlier(state: State) -> Outlier:
    row, others = OUTLIER_ROW - 1, [each for each in state.heights if each[0] != OUTLIER_ROW]
    x, home = (float(column[row]) for column in example_columns(CLEAN))
    now, clean = all_lines(state), all_lines(state.replace(outlier=False, heights=others))
    pull = {name: now[name].at(x) - clean[name].at(x) for name in MEASURES}
    return Outlier(x, home, state.points(state.example).every_y[row], OUTLIER_ROW not in state.left_out, pull)


def _tied_corners(points: Dragged) -> Array:
    """The (slope, intercept) corners of the patch of lines that tie for best in norm 1, in order around it.

    There are none if one line wins. Every corner is a line through two of the points, so all pairs are tried.
    """
    x, y = points.x, points.y
    first, second = np.array(list(combinations(range(len(x)), 2))).T
    slopes = (y[second] - y[first]) / (x[second] - x[first])
    pairs = np.column_stack([slopes, y[first] - slopes * x[first]])
    errors = np.abs(y - pairs @ np.vander(x, 2).T).sum(axis=1)
    corners = np.unique(pairs[errors < errors.min() + 1e-9].round(9), axis=0)
    return corners[np.arctan2(*(corners - corners.mean(axis=0)).T).argsort()] if len(corners) > 1 else corners[:0]


def _par(state: State) -> float:
    """The error to get down to: within 1% of the least, or as near as the sliders' steps allow if that is further."""
    points, best = state.points(state.example), all_lines(state)[state.measure]
    slope, middle = _SLOPE.step * round(best.slope / _SLOPE.step), points.x.mean()
    intercept = _INTERCEPT.step * round((best.at(middle) - slope * middle) / _INTERCEPT.step)
    nearest = p_mean(points.y - slope * points.x - intercept, state.exponents[state.measure])
    return max(1.01 * best.errors[state.measure], nearest)


def _with_points(traces: list[Trace], points: Dragged, theme: Theme) -> Figure:
    """There is room above the points to drag one into. The axis holds still, so a point stays where it is left."""
    low, high = min(points.every_y.min() - 0.3, -0.5), max(points.every_y.max() + 0.4, 5.5)
    return chart(
        [*traces, *points.traces(theme)], theme, span("x", theme, *_ENDS, dtick=1), span("y", theme, low, high)
    )


def _pins(points: Dragged, lines: dict[str, Line], theme: Theme) -> list[Trace]:
    traces = []
    for name, (symbol, label) in _PINS.items():
        if line := lines.get(name):
            x, y = points.x[list(line.pinned)], points.y[list(line.pinned)]
            if name == "inf":
                traces.append(sticks(x, y, line.at(x), Pen(line.pen.colour), theme))
            traces.append(
                markers(x, y, line.pen.colour, theme, label, 20, symbol, uid=f"pins-{name}", hoverinfo="skip")
            )
    return traces


@lru_cache(maxsize=256)
def _error_grid(xs: tuple[float, ...], ys: tuple[float, ...], p: float, window: Window) -> dict[str, Any]:
    slopes, intercepts = (np.linspace(low, high, _GRID) for low, high in window)
    x, y = np.array(xs)[:, None, None], np.array(ys)[:, None, None]
    sizes = np.abs(y - x * slopes - intercepts[:, None])
    errors = sizes.max(axis=0) if p == math.inf else np.mean(sizes**p, axis=0) ** (1 / p)
    return {"x": slopes.round(3), "y": intercepts.round(3), "z": short(errors.round(3))}


def _washed(pen: Pen, theme: Theme, strength: float) -> str:
    """Mixed with the card's colour. Plotly paints each band over the others, so transparency would add up."""
    ink, card = (np.array(list(bytes.fromhex(each))) for each in (pen.colour[1:], "242629" if theme.dark else "ffffff"))
    return "rgb({:.0f},{:.0f},{:.0f})".format(*card + strength * (ink - card))


def _contours(state: State, flat: Array, window: Window, theme: Theme) -> Figure:
    """The map covers just what the two sliders reach."""
    points, lines, (slopes, intercepts) = state.points(state.example), all_lines(state), window
    best, yours = lines[state.measure], lines["yours"]
    grid = _error_grid(tuple(points.x), tuple(points.y), state.exponents[state.measure], window)
    # Contours that are too close for the grid would break the one valley into a row of pits.
    coarseness = max(
        (high - low) / (each.high - each.low) for each, (low, high) in zip((_SLOPE, _INTERCEPT), window, strict=True)
    )
    least, gap = best.errors[state.measure], coarseness * (0.25 if state.measure == "inf" else 0.15)
    colour = Pen(best.pen.colour)
    levels = {
        "type": "contour",
        **grid,
        "contours": {"start": least + gap * min(coarseness / 3, 1), "end": least + 8 * gap, "size": gap},
        "colorscale": [[0, _washed(colour, theme, 0.45)], [1, _washed(colour, theme, 0)]],
        "line": {"color": _washed(colour, theme, 0.8), "width": theme.scale, "smoothing": 0},
        "showscale": False,
        "showlegend": False,
        "hovertemplate": "slope %{x}, intercept %{y}<br>error %{z:.3f}<extra></extra>",
    }
    marks = [
        markers([line.slope], [line.intercept], ink, theme, size=14, symbol=symbol, hoverinfo="skip")
        for line, ink, symbol in [(best, theme.ink, "x"), (yours, YOURS.colour, "circle")]
    ]
    across, up = np.vstack([flat, flat[:1]]).T.copy()
    bottom = curve(across, up, Pen(theme.ink), theme, width=3, fill="toself", fillcolor=theme.ink, uid="flat")
    return chart(
        [levels, bottom, *marks],
        theme,
        span("Slope", theme, *slopes, ticks=""),
        span("Intercept", theme, *intercepts, ticks=""),
    )


def study(state: State) -> Study:
    """The best lines of both steps. The pseudo-inverse's is that of norm 2."""
    shown = {"2" if name == "pinv" else name for name in (*state.lines, state.measure)}
    norms = tuple(name for name in MEASURES if name in shown)
    return state.marked_study(state.example).replace(fits=[Fit(norms=norms, p=state.p)])


def _without_drag_of_outlier(state: State) -> State:
    """A drag of that point would hide what the switch does."""
    return state.replace(heights=[each for each in state.heights if each[0] != OUTLIER_ROW])


def _place_line(state: State, pick: tuple[float, float]) -> State:
    return state.replace(slope=pick[0], intercept=pick[1])


def _best_values(field: str, state: State) -> list[float]:
    """The best slopes or intercepts in all the norms, so that the map holds still when the norm changes."""
    return [getattr(all_lines(state)[name], field) for name in MEASURES]


_SLOPE = Slider("slope", "Your slope", -0.1, 0.6, 0.01, targets=partial(_best_values, "slope"))
_INTERCEPT = Slider("intercept", "Your intercept", -1.5, 2, 0.01, targets=partial(_best_values, "intercept"))
_EXPONENTS = (1, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.8, 2, 2.25, 2.5, 3, 3.5, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100)

LESSON = Lesson(
    name="norms",
    title="What is the best line?",
    summary="Three ways to add up the misses give three lines. One stray point tells them apart.",
    opening=State(),
    steps=(
        Step(
            "fits",
            "Choose how to count a miss",
            formulas=(
                r"E_1 = \frac1n \sum_k {|r_k|}",
                r"E_2 = {\left(\frac1n \sum\limits_k r_k^2\right)}^{1/2}",
                r"E_\infty = \max_k {|r_k|}",
                r"E_p = {\left(\frac1n \sum\limits_k {|r_k|}^p\right)}^{1/p}",
            ),
            plots=(plot("lines", "Ten points, and the best line in each norm", points=True),),
            inputs=(
                AnyOf("lines", "Lines, by norm", {"1": "1", "2": "2", "inf": "∞", "p": "p", "pinv": "Pseudo-inverse"}),
                # Moving p brings up what it changes.
                Stops("p", "p", _EXPONENTS, then=lambda state: state.replace(lines=sorted({*state.lines, "p"}))),
                Switch("outlier", "Outlier", then=_without_drag_of_outlier),
            ),
        ),
        Step(
            "search",
            "Find the lowest point yourself",
            plots=(
                plot("hand", "The points, your line with its residuals, and the best line", points=True),
                plot(
                    "contours",
                    "Contours of the error over slope and intercept",
                    pick=Edit(_place_line, tuple[Number, Number]),
                ),
            ),
            inputs=(
                _SLOPE,
                _INTERCEPT,
                OneOf("measure", "Norm", {"1": "1", "2": "2", "inf": "∞", "p": "p"}),
                Stops("p", "p", _EXPONENTS, then=lambda state: state.replace(measure="p")),
            ),
        ),
    ),
    show=show,
    study=study,
    cover="lines",
    edits=dragging_edits(lambda state: state.example, -2, 9),
)
