"""The plot of an answer against the start, the end or the middle of the window."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from leastwise.fitting.sample import Array
from leastwise.fitting.windows.answers import FORECAST, RATE
from leastwise.fitting.windows.choice import Varied, spread_out
from leastwise.report.figures.parts import Figure, Trace, axis, curve, figure, markers, message_figure, plain, rule
from leastwise.report.figures.scale import Limiter, Scale, unlimited
from leastwise.report.numbers import show
from leastwise.report.sections.windows import TIMES, SweptCurve, WindowSweep
from leastwise.report.theme import DOTTED, Pen, Theme
from leastwise.study.axis import Axis

_ACROSS: dict[Varied, str] = {"start": "Start", "end": "End", "moving": "Middle"}
FEW_POINTS = 40
CROWDED = 0.1
"""Where the middle half of the x takes less than this share of the axis, x is spaced by rank, as on the slider."""


@dataclass(frozen=True)
class Across:
    """The axis on which windows are placed, and what is drawn along it."""

    scale: Scale
    stops: Array | None = None
    """The x that are evenly spaced, if it is by rank."""

    @classmethod
    def of(cls, x_axis: Axis, log: bool, places: Array) -> Self:
        scale, stops = Scale.around(x_axis, log, places, margin=0.02), np.unique(places)
        low, high = scale.screen(stops[[len(stops) // 4, 3 * len(stops) // 4]])
        crowded = len(stops) > 12 and high - low < CROWDED * scale.span
        return cls(scale, stops if crowded else None)

    def plotted(self, places: Any) -> Any:
        if self.stops is None:
            return self.scale.plotted(places)
        return np.interp(places, self.stops, np.arange(len(self.stops)))

    def line(self, places: Array, y: Array, pen: Pen, theme: Theme, name: str, texts: list[str], sent: Any) -> Trace:
        """Return an answer's line. Each point has one of the `texts` to show, and one of `sent` for a click."""
        more: dict[str, Any] = {"hoverinfo": "text", "text": texts, "customdata": sent}
        more |= {"mode": "lines+markers", "marker": {"size": 5}} if len(y) <= FEW_POINTS else {}
        return curve(self.plotted(places), y, pen, theme, name, **more)

    def mark(self, low: float, high: float, theme: Theme) -> dict[str, Any]:
        """Return a layout shape that marks a place with a dotted line, or a stretch with a shaded box."""
        pen, (x0, x1) = Pen(theme.muted, DOTTED), self.plotted([low, high])
        line = {"color": theme.ink, "width": 1.5 * theme.scale, "dash": pen.plotly_dash}
        shape = {"x0": x0, "x1": x1, "yref": "y domain", "y0": 0, "y1": 1, "line": line}
        return shape | ({"type": "line"} if low == high else {"type": "rect", "fillcolor": pen.translucent(0.06)})

    def layout(self, title: str, theme: Theme) -> dict[str, Any]:
        if (stops := self.stops) is None:
            return self.scale.layout(theme, title, fixedrange=True)
        ticks = [_roundest(stops, at) for at in spread_out(len(stops), 4 if theme.narrow or theme.projector else 7)]
        texts = [self.scale.axis.text(tick, 7) if self.scale.axis.dates else show(tick, 7) for tick in ticks]
        marks = {"tickvals": self.plotted(ticks), "ticktext": texts, "range": [-0.03 * len(stops), 1.03 * len(stops)]}
        return axis(f"{title} (unevenly spaced)", theme, type="linear", fixedrange=True, tickangle=0, **marks)


def _roundest(stops: Array, position: int) -> float:
    """Return the stop near this one that has the fewest digits."""
    reach = len(stops) // 25
    near = sorted(stops[max(position - reach, 0) : position + reach + 1], key=lambda stop: abs(stop - stops[position]))
    return float(min(near, key=lambda stop: len(f"{stop:.12e}".partition("e")[0].rstrip("0"))))


def windows_figure(sweep: WindowSweep, theme: Theme, limit: Limiter = unlimited) -> Figure:
    """Return the plot. Each point of a line carries its window's two ends, for a click."""
    if sweep.problem:
        return message_figure(sweep.problem, theme)
    name, vary, points, view = sweep.plotted, sweep.asked.vary, sweep.run.points, sweep.run.study.view
    places = {each.subfit: _place(vary, *each.swept.windows) for each in sweep.curves}
    answered = [places[each.subfit][np.isfinite(each.numbers(name)[0])] for each in sweep.curves]
    across = Across.of(points.x_axis, view.log_x, np.concatenate([*answered, _present_window(sweep)]))
    if (limited := limit(across.scale, "x")) is not across.scale:
        across = Across(limited)
    present = {each.subfit: each.present(name) for each in sweep.curves if vary != "moving"}
    up = limit(_scale(sweep, list(present.values())), "y")
    traces = [_band(each, name, places[each.subfit], across, up, theme) for each in sweep.curves]
    for each in sweep.curves:
        y, texts = up.clip(each.numbers(name)[0]), list(_hover_texts(sweep, each))
        ends = np.column_stack(each.swept.windows)
        traces.append(across.line(places[each.subfit], y, each.pen, theme, each.subfit.label, texts, ends))
        if math.isfinite(value := present.get(each.subfit, math.nan)):
            at = across.plotted([_place(vary, *each.subfit.extent)])
            traces.append(markers(at, [value], each.pen.colour, theme, size=10, hoverinfo="skip"))
    title = f"{_ACROSS[vary]} of the range: {points.x_axis.label}"
    shapes = [across.mark(*_present_window(sweep), theme), *([rule(theme)] if name == RATE else [])]
    axes = {"xaxis": across.layout(title, theme), "yaxis": up.layout(theme, automargin=True, fixedrange=True)}
    return figure(traces, theme, **axes, shapes=shapes, hoverdistance=40)


def _place(vary: Varied, low: Any, high: Any) -> Any:
    return low if vary == "start" else high if vary == "end" else low / 2 + high / 2


def _scale(sweep: WindowSweep, present: list[float]) -> Scale:
    """Return an axis for most values and intervals. Those of the shortest windows may be far off, and are cut."""
    heading, seen = sweep.headings[sweep.plotted], list(present)
    for each in sweep.curves:
        values, _, low, high = (row[np.isfinite(row)] for row in each.numbers(sweep.plotted))
        if len(values):
            bottom, top = np.quantile(values, [0.1, 0.9])
            ends = [np.quantile(row, share) for row, share in ((low, 0.25), (high, 0.75)) if len(row)]
            reach = 1.5 * np.ptp([bottom, top, *ends])
            seen += [*ends, *values[(bottom - reach <= values) & (values <= top + reach)]]
    label = Axis(str(heading))
    return Scale.around(label, sweep.plotted == FORECAST and sweep.run.study.view.log_y, seen, margin=0.08)


def _band(each: SweptCurve, name: str, places: Array, across: Across, up: Scale, theme: Theme) -> Trace:
    """Return a filled outline for each run of windows that have an interval."""
    answers, (_, _, low, high) = each.swept.answers, each.numbers(name)
    tried = np.flatnonzero(answers.wants_intervals | (answers.methods != ""))
    low, high = np.clip([low, high], *up.widened(1))
    x, y = [], []
    for run in np.split(tried, np.flatnonzero(np.isnan(low[tried]))):
        if len(known := run[~np.isnan(low[run])]):
            x += [*places[known], *places[known[::-1]], places[known[0]]]
            y += [*low[known], *high[known[::-1]], np.nan]
    style: dict[str, Any] = {"fill": "toself", "fillcolor": each.pen.translucent(0.13), "width": 0}
    return curve(across.plotted(x), np.array(y), each.pen, theme, **style)


def _hover_texts(sweep: WindowSweep, each: SweptCurve) -> Iterator[str]:
    times = {name: each.numbers(name)[0] for name in TIMES if sweep.plotted == RATE and name in sweep.headings}
    label = f"{each.subfit.label}, " * (len(sweep.curves) > 1)
    values, _, lows, highs = each.numbers(sweep.plotted)
    for at, window in enumerate(zip(*each.swept.windows, strict=True)):
        interval = "" if math.isnan(lows[at]) else f" ({show(lows[at], 3)} to {show(highs[at], 3)})"
        lines = [label + sweep.label(*window), show(values[at]) + interval]
        for name in (name for name, time in times.items() if time[at] > 0):
            lines.append(f"{TIMES[name]} {show(times[name][at], 3)} {sweep.headings[name].unit}".strip())
        yield "<br>".join(map(plain, lines))


def _present_window(sweep: WindowSweep) -> tuple[float, float]:
    """Return the stretch that marks the study's own window: the end that varies, or else all of it."""
    stops, vary, (low, high) = sweep.run.points.stops, sweep.asked.vary, sweep.run.study.fit.window
    low, high = np.clip([-np.inf if low is None else low, np.inf if high is None else high], stops[0], stops[-1])
    return (high if vary == "end" else low), (low if vary == "start" else high)
