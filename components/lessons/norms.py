"""Which line is best depends on how the misses are added up."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Literal, TypeAlias

import numpy as np
from pydantic import Field

from leastwise.components.controls import plot
from leastwise.components.figures.parts import Trace, curve, markers
from leastwise.components.lessons.dragging import Draggable, Dragged
from leastwise.components.lessons.drawing import YOURS, chart, short, span, sticks
from leastwise.components.lessons.inputs import AnyOf, OneOf, Slider, Stops, Switch
from leastwise.components.lessons.lesson import Formula, Lesson, Shown, Step
from leastwise.components.protocol import Figure
from leastwise.components.theme import PALETTE, Pen, Theme, norm_pen
from leastwise.data.examples import EXAMPLES
from leastwise.fitting.fit import fit
from leastwise.fitting.metrics import p_mean
from leastwise.study.model import Fit, Study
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
    slope: float = Field(0.1, ge=-0.5, le=1)
    intercept: float = Field(1.5, ge=-3, le=6)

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

    def trace(self, theme: Theme, width: float = 2.5) -> Trace:
        return curve(_ENDS, self.slope * _ENDS + self.intercept, self.pen, theme, self.label, width)


def all_lines(state: State) -> dict[str, Line]:
    points = state.points(state.example)
    x, y = points.x, points.y

    def line(label: str, pen: Pen, slope: float, intercept: float, pinned: tuple[int, ...] = ()) -> Line:
        errors = {name: p_mean(y - slope * x - intercept, p) for name, p in state.exponents.items()}
        return Line(label, pen, slope, intercept, errors, pinned)

    lines: dict[str, Line] = {}
    for name, p in state.exponents.items():
        best = fit(x, y, norm=p)
        intercept, slope = best.params.values()
        lines[name] = line(f"Norm {MEASURES[name]}", norm_pen(name), slope, intercept, best.solution.pinned)
    slope, intercept = np.linalg.pinv(np.vander(x, 2)) @ y
    lines["pinv"] = line("Pseudo-inverse", Pen(PALETTE[6], (4, 12)), slope, intercept)
    lines["yours"] = line("Your line", YOURS, state.slope, state.intercept)
    return lines


def show(state: State, theme: Theme) -> Shown:
    points, lines = state.points(state.example), all_lines(state)
    chosen: dict[str, Line] = {name: line for name, line in lines.items() if name in state.lines}
    best, yours = lines[state.measure], lines["yours"]
    drawn = [line.trace(theme, 6 if name == "pinv" else 2.5) for name, line in chosen.items()]
    misses = sticks(points.x, points.y, yours.slope * points.x + yours.intercept, YOURS, theme)
    figures = {
        "lines": _with_points([*drawn, *_pins(points, chosen, theme)], points, theme),
        "hand": _with_points([misses, best.trace(theme, 1.75), yours.trace(theme, 3.5)], points, theme),
        "contours": _contours(state, best, yours, theme),
    }
    credit = EXAMPLES[CLEAN].credit
    context = {"lines": lines, "chosen": chosen, "points": points, "measures": MEASURES, "credit_line": credit}
    return figures, {**context, "pull": _outliers_pull()}


@cache
def _outliers_pull() -> dict[str, float]:
    """How far the outlier lifts each line, at its own x."""
    clean, spoiled = (all_lines(State(outlier=outlier)) for outlier in (False, True))
    x = State().points(CLEAN).x[OUTLIER_ROW - 1]
    return {
        name: (spoiled[name].slope - clean[name].slope) * x + spoiled[name].intercept - clean[name].intercept
        for name in MEASURES
    }


def _with_points(traces: list[Trace], points: Dragged, theme: Theme) -> Figure:
    """There is room above the points to drag one into."""
    low, high = min(points.every_y.min(), 0) - 0.5, max(points.every_y.max(), 2) * 1.35 + 0.2
    return chart(
        [*traces, *points.traces(theme)], theme, span("x", theme, *_ENDS, dtick=1), span("y", theme, low, high)
    )


def _pins(points: Dragged, lines: dict[str, Line], theme: Theme) -> list[Trace]:
    traces = []
    for name, (symbol, label) in _PINS.items():
        if line := lines.get(name):
            x, y = points.x[list(line.pinned)], points.y[list(line.pinned)]
            if name == "inf":
                traces.append(sticks(x, y, line.slope * x + line.intercept, Pen(line.pen.colour), theme))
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


def _contours(state: State, best: Line, yours: Line, theme: Theme) -> Figure:
    points = state.points(state.example)
    slopes = min(-0.1, round(best.slope - 0.15, 1)), max(0.6, round(best.slope + 0.15, 1))
    intercepts = min(-1.5, round(best.intercept - 1)), max(2, round(best.intercept + 1))
    grid = _error_grid(tuple(points.x), tuple(points.y), state.exponents[state.measure], (slopes, intercepts))
    least, gap = best.errors[state.measure], 0.25 if state.measure == "inf" else 0.15
    colour = Pen(best.pen.colour)
    levels = {
        "type": "contour",
        **grid,
        "contours": {"start": least + gap / 3, "end": least + 8 * gap, "size": gap},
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
    return chart(
        [levels, *marks],
        theme,
        span("Slope", theme, *slopes, ticks=""),
        span("Intercept", theme, *intercepts, ticks=""),
    )


def study(state: State) -> Study:
    norms = [name for name in MEASURES if name in state.lines or (name == "2" and "pinv" in state.lines)]
    return state.marked_study(state.example).replace(fits=[Fit(norms=tuple(norms) or ("2",), p=state.p)])


def _switch_outlier(state: State, outlier: Any) -> State:
    """A drag of that point would hide the switch, so it goes."""
    return state.replace(outlier=outlier, heights=[each for each in state.heights if each[0] != OUTLIER_ROW])


def _set_p(state: State, position: Any) -> State:
    return state.replace(p=_P.read(position))


def _place_line(state: State, pick: Any) -> State:
    slope, intercept = pick
    return state.replace(slope=min(max(slope, -0.5), 1), intercept=min(max(intercept, -3), 6))


_P = Stops("p", "p", (1, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.8, 2, 2.25, 2.5, 3, 3.5, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100))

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
                Formula(r"E_1 = \frac1n \sum_k |r_k|", "E₁ = mean |r|"),
                Formula(r"E_2 = \Big(\frac1n \sum_k r_k^2\Big)^{1/2}", "E₂ = √(mean r²)"),
                Formula(r"E_\infty = \max_k |r_k|", "E∞ = max |r|"),
                Formula(r"E_p = \Big(\frac1n \sum_k |r_k|^p\Big)^{1/p}", "Eₚ = (mean |r|ᵖ)^(1/p)"),
            ),
            plots=(plot("lines", "Ten points, and the best line in each norm", "points"),),
            inputs=(
                AnyOf("lines", "Lines, by norm", {"1": "1", "2": "2", "inf": "∞", "p": "p", "pinv": "Pseudo-inverse"}),
                _P,
                Switch("outlier", "Outlier"),
            ),
        ),
        Step(
            "search",
            "Find the lowest point yourself",
            plots=(
                plot("hand", "The points, your line with its residuals, and the best line", "points"),
                plot("contours", "Contours of the error over slope and intercept", "pick"),
            ),
            inputs=(
                Slider("slope", "Your slope", -0.1, 0.6, 0.01),
                Slider("intercept", "Your intercept", -1.5, 2, 0.01),
                OneOf("measure", "Norm", {"1": "1", "2": "2", "inf": "∞", "p": "p"}),
                _P,
            ),
        ),
    ),
    show=show,
    study=study,
    cover="lines",
    edits={
        "move": lambda state, gesture: state.moved(gesture, -2, 9),
        "toggle": State.toggled,
        "fits-outlier": _switch_outlier,
        # Moving p brings up what it changes.
        "fits-p": lambda state, position: _set_p(state, position).replace(lines=sorted({*state.lines, "p"})),
        "search-p": lambda state, position: _set_p(state, position).replace(measure="p"),
        "contours-pick": _place_line,
    },
)
