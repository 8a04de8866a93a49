"""World population as an exponential: the answer depends on the years, the scale and the sampling."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
import pandas as pd
from cachetools.func import lru_cache
from pydantic import Field

from leastwise.components.lessons.dragging import example_columns
from leastwise.components.lessons.drawing import YOURS, caption, chart, short, span
from leastwise.components.lessons.inputs import AnyOf, OneOf, Stops
from leastwise.components.lessons.lesson import Lesson, Shown, Step, picking, plot
from leastwise.data.examples import ALL_EXAMPLES, POPULATION
from leastwise.errors import count
from leastwise.fitting.fit import fit
from leastwise.fitting.means import p_mean
from leastwise.fitting.sample import Array
from leastwise.fitting.windows.sweep import window_sweep
from leastwise.report.figures.parts import Figure, Trace, curve, markers
from leastwise.report.figures.windows import Across
from leastwise.report.theme import BLUE, BROWN, DASHED, GREEN, ORANGE, PINK, Pen, Theme
from leastwise.study.axis import Axis
from leastwise.study.fit import Fit
from leastwise.study.model import Study
from leastwise.study.presets import example_study
from leastwise.study.record import FrozenRecord
from leastwise.study.view import View

FIRST, LAST, LAST_START, HORIZON, BILLION = -10000, 2023, 2020, 2100, 1e9
Era: TypeAlias = Literal["-10000", "0", "1700", "1900", "1980"]
ERAS = {
    "-10000": Pen(BROWN.colour, DASHED),
    "0": Pen(PINK.colour, (16, 3, 3, 3)),
    "1700": Pen(BLUE.colour, (16, 4)),
    "1900": Pen(GREEN.colour, (5, 3)),
    "1980": ORANGE,
}
_DIRECT = Pen(ORANGE.colour, DASHED)


class State(FrozenRecord):
    stored_as: ClassVar[str] = "growth"

    eras: tuple[Era, ...] = Field(("-10000", "0", "1700", "1900", "1980"), max_length=len(ERAS))
    start: int = Field(1800, ge=FIRST, le=LAST_START)
    view: Literal["-10000", "0", "1700", "1900"] = "1700"
    every: int = Field(100, ge=1, le=1000)
    series: Literal["world-population", "world-population-126"] = POPULATION
    """The example that is fitted. No control sets it: the shorter one comes only with a link of format 1."""


@dataclass(frozen=True)
class Growth:
    """people = exp(log_a + b·year), fitted to some rows."""

    years: Array
    people: Array
    log_a: float
    b: float

    @classmethod
    def through(cls, years: Array, people: Array, last: float, b: float) -> "Growth":
        """Return the growth at the rate b that reaches `last` people in the last year."""
        return cls(years, people, math.log(last) - b * LAST, float(b))

    def at(self, years: Any) -> Any:
        return np.exp(self.log_a + self.b * years)

    @property
    def doubling(self) -> float:
        return math.log(2) / self.b

    @property
    def error(self) -> float:
        return p_mean(self.people - self.at(self.years), 2)

    @property
    def log_error(self) -> float:
        return p_mean(np.log(self.people) - self.log_a - self.b * self.years, 2)


def year_text(year: float) -> str:
    return f"{-year:,.0f} BCE" if year < 0 else f"{year:.0f}"


def start_years(series: str) -> list[int]:
    return [int(year) for year in example_columns(series)[0] if year <= LAST_START]


@lru_cache(maxsize=2)
def every_start(series: str) -> dict[int, tuple[Growth, Growth]]:
    """The linearised and the direct fit from each year on. Each direct fit starts from the one before."""
    years, people = example_columns(series)
    ways: list[dict[str, Any]] = [{"linearize": True}, {"follow": fit(years, people, "exponential").params}]
    sweeps = [window_sweep(years, people, "exponential", at=LAST, **way) for way in ways]

    def growth(first: int, sweep: pd.DataFrame) -> Growth:
        return Growth.through(years[first:], people[first:], sweep["forecast"][first], sweep["b"][first])

    return {start: (growth(at, sweeps[0]), growth(at, sweeps[1])) for at, start in enumerate(start_years(series))}


def fits_from(series: str, start: int) -> tuple[Growth, Growth]:
    return next(pair for year, pair in every_start(series).items() if year >= start)


@lru_cache(maxsize=16)
def thinned(series: str, every: int) -> Growth:
    """The linearised fit of the first row in each stretch of so many years."""
    years, people = example_columns(series)
    _, rows = np.unique((years - FIRST) // every, return_index=True)
    result = fit(years[rows], people[rows], "exponential", linearize=True)
    return Growth.through(years[rows], people[rows], result.predict(LAST), result.params["b"])


def show(state: State, theme: Theme) -> Shown:
    series = state.series
    whole, (yours, direct) = thinned(series, 1), fits_from(series, state.start)
    eras = [
        ("All years" if int(era) == FIRST else f"From {era}", pen, fits_from(series, int(era))[0])
        for era, pen in ERAS.items()
        if era in state.eras
    ]
    lines, both = [*eras, ("Your start", YOURS, yours)], [("Linearised", YOURS, yours), ("Direct", _DIRECT, direct)]
    first = int(yours.years[0])
    figures = {
        "linear": _population(whole, lines, int(state.view), False, theme),
        "logarithmic": _population(whole, lines, int(state.view), True, theme),
        "straightened": _straightened(yours, theme),
        "both_linear": _population(whole, both, first, False, theme),
        "both_logarithmic": _population(whole, both, first, True, theme),
        "sampled": _sampled(series, state.every, theme),
        **_by_start(series, first, theme),
    }
    return figures, {
        "lines": lines,
        "both": both,
        "yours": yours,
        "whole": whole,
        "thinned": thinned(series, state.every),
        "recent": int(np.sum(whole.years >= 1950)),
        "forecasts": _forecast_range(series),
        "horizon": HORIZON,
        "year": year_text,
        "log": math.log,
        "credit_line": ALL_EXAMPLES[series].credit,
        "is_short": series != POPULATION,
    }


def _years(first: float, theme: Theme) -> dict[str, Any]:
    margin = (LAST - first) * 0.03
    return span("Year", theme, first - margin, LAST + margin, tickformat="d", nticks=6, tickangle=0)


def _population(whole: Growth, lines: list[tuple[str, Pen, Growth]], first: int, log: bool, theme: Theme) -> Figure:
    seen, billions = first <= whole.years, whole.people / BILLION
    traces = [markers(whole.years[seen], short(billions[seen]), theme.muted, theme, size=5)]
    for name, pen, growth in lines:
        # A curve starts where it reaches one person. On the logarithmic axis it is straight: two points draw it.
        years = np.linspace(max(first, growth.years[0], -growth.log_a / growth.b), LAST, 2 if log else 60)
        heights = short(growth.at(years) / BILLION)
        traces.append(curve(short(years), heights, pen, theme, name, 3.5 if pen == YOURS else 2))
    low, high = billions[seen].min(), billions.max()
    if log:
        ticks = [0.001, 0.01, 0.1, 1, 10] if low < 0.1 else [0.1, 0.2, 0.5, 1, 2, 5, 10] if low < 3 else None
        up = span("People (billions)", theme, low * (low / high) ** 0.2, high * (high / low) ** 0.1, log=True)
        up |= {"tickvals": ticks} if ticks else {}
    else:
        up = span("People (billions)", theme, max(0, 1.3 * low - 0.3 * high), 1.1 * high - 0.1 * low)
    words = caption("Logarithmic axis" if log else "Linear axis", theme)
    return chart(traces, theme, _years(first, theme), up, annotations=[words])


def _log_line(growth: Growth, pen: Pen, theme: Theme, name: str = "") -> Trace:
    ends = np.array([growth.years[0], LAST])
    return curve(ends, growth.log_a + growth.b * ends, pen, theme, name)


def _straightened(growth: Growth, theme: Theme) -> Figure:
    logs = np.log(growth.people)
    traces = [markers(growth.years, short(logs), theme.muted, theme, size=6), _log_line(growth, YOURS, theme)]
    up = span("Y = ln(people)", theme, logs.min() - np.ptp(logs) * 0.2, logs.max() + np.ptp(logs) * 0.1)
    return chart(traces, theme, _years(growth.years[0], theme), up)


@lru_cache(maxsize=32)
def _sampled(series: str, every: int, theme: Theme) -> Figure:
    whole, some = thinned(series, 1), thinned(series, every)
    traces = [
        markers(whole.years, short(np.log(whole.people)), theme.muted, theme, size=5),
        markers(some.years, short(np.log(some.people)), BLUE.colour, theme, "Rows kept", 11, "circle-open"),
        _log_line(whole, ERAS["-10000"], theme, "Fit of every row"),
        _log_line(some, BLUE, theme, "Fit of the rows kept"),
    ]
    return chart(traces, theme, _years(FIRST, theme), span("ln(people)", theme, 13, 23.5))


@cache
def _rates_and_forecasts(series: str) -> tuple[Array, Array]:
    """Each has a row for the linearised fits and one for the direct ones."""
    pairs = every_start(series).values()
    rates = [[100 * growth.b for growth in pair] for pair in pairs]
    forecasts = [[growth.at(HORIZON) / BILLION for growth in pair] for pair in pairs]
    return short(rates).T.copy(), short(forecasts).T.copy()


def _forecast_range(series: str) -> tuple[float, float]:
    linearised = _rates_and_forecasts(series)[1][0]
    return float(linearised.min()), float(linearised.max())


def _by_start(series: str, start: int, theme: Theme) -> dict[str, Figure]:
    across, figures = _of_every_start(series, theme)
    shapes = [across.mark(start, start, theme)]
    return {name: each | {"layout": each["layout"] | {"shapes": shapes}} for name, each in figures.items()}


@cache
def _of_every_start(series: str, theme: Theme) -> tuple[Across, dict[str, Figure]]:
    starts = np.array(list(every_start(series)))
    across, figures = Across.of(Axis(""), False, starts), {}
    titles = {"rates": "Growth (% a year)", "forecasts": f"Billions in {HORIZON}"}
    for (name, title), values in zip(titles.items(), _rates_and_forecasts(series), strict=True):
        traces = []
        for label, pen, y in zip(("Linearised", "Direct"), (YOURS, _DIRECT), values, strict=True):
            texts = [f"From {year_text(year)}: {value:.3g}" for year, value in zip(starts, y, strict=True)]
            traces.append(across.line(starts, y, pen, theme, label, texts, starts))
        up = span(title, theme, 0, 1.1 * values.max())
        figures[name] = chart(traces, theme, across.layout("Start year", theme), up)
    return across, figures


def study(state: State) -> Study:
    starts = [state.start, *sorted({int(era) for era in state.eras} - {state.start})]
    fits = [Fit(model="exponential", linearize=True, window=(start, None), id=k) for k, start in enumerate(starts)]
    fits.append(Fit(model="exponential", window=(state.start, None), id=len(fits)))
    margin = (LAST - int(state.view)) * 0.05
    view = View(log_y=True, zoom_x=(int(state.view) - margin, LAST + margin), at_x=HORIZON)
    return example_study(state.series).replace(fits=fits, view=view)


_START = Stops("start", "Your start", start_years(POPULATION), year_text)

LESSON = Lesson(
    name="growth",
    title="How fast does the world grow?",
    summary="A logarithm makes an exponential straight. Which line you get is up to you.",
    opening=State(),
    steps=(
        Step(
            "eras",
            "One model, many answers",
            formulas=(
                r"y = a\,e^{b t}",
                r"T_{\text{double}} = \frac{\ln 2}{b}",
            ),
            plots=(
                plot("linear", "World population and the fits, on a linear axis"),
                plot("logarithmic", "World population and the fits, on a logarithmic axis"),
            ),
            inputs=(
                _START,
                OneOf("view", "Show the years from", {"-10000": "All", "0": "0", "1700": "1700", "1900": "1900"}),
                AnyOf("eras", "Fits from", {era: "All years" if int(era) == FIRST else era for era in ERAS}),
            ),
        ),
        Step(
            "steps",
            "Straighten it with a logarithm",
            formulas=(r"\underbrace{\ln y}_{Y} = \underbrace{\ln a}_{A} + b\,t",),
            plots=(plot("straightened", "The logarithm of the population, with its line", className="low"),),
            inputs=(_START,),
        ),
        Step(
            "direct",
            "The logarithm changes the question",
            formulas=(
                r"\text{linearised: } \min \sum_k (\ln y_k - \ln a - b\,t_k)^2",
                r"\text{direct: } \min \sum_k (y_k - a\,e^{b t_k})^2",
            ),
            plots=(
                plot("both_linear", "The linearised and the direct fit, on a linear axis"),
                plot("both_logarithmic", "The linearised and the direct fit, on a logarithmic axis"),
            ),
            inputs=(_START,),
        ),
        Step(
            "sampling",
            "Every row has one vote",
            plots=(plot("sampled", "The fit of every row, and of rows that are more evenly spaced"),),
            inputs=(
                Stops(
                    "every",
                    "Keep at most one row in",
                    (1, 10, 20, 50, 100, 200, 500, 1000),
                    lambda years: count(years, "year"),
                ),
            ),
        ),
        Step(
            "forecast",
            f"So how many in {HORIZON}?",
            plots=(
                plot("rates", "The growth rate against the start year", pick=picking("start")),
                plot("forecasts", f"The forecast for {HORIZON} against the start year", pick=picking("start")),
            ),
            inputs=(_START,),
        ),
    ),
    show=show,
    study=study,
    cover="linear",
)
