"""Pictures of a batch: a small one of each series, and a parameter against the series."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array, Positions
from leastwise.report.figures.parts import Figure, figure, markers, plain
from leastwise.report.figures.scale import Limiter, Scale, unlimited
from leastwise.report.figures.thinning import thin
from leastwise.report.numbers import show
from leastwise.report.sections.batch import BatchReport
from leastwise.report.theme import PALETTE, Theme
from leastwise.study.axis import Axis

WIDTH, HEIGHT = 160, 90
_MOST_DOTS, _MOST_POINTS, _MOST_BARS, _MOST_TICKS = 200, 4000, 500, 48


class Sketch(NamedTuple):
    """The points and the curve of one series, as SVG paths in a box of `WIDTH` by `HEIGHT`."""

    dots: str
    line: str
    x_ends: tuple[str, str]
    y_ends: tuple[str, str]


def sketches(found: BatchReport, positions: Positions, same_axes: bool = False) -> dict[int, Sketch]:
    """Return a sketch of each of these series that has points. With several predictors, y is against the fitted y."""
    run = found.batch.run
    points, view, is_flat = run.points, run.study.view, len(run.study.x) == 1
    drawn: dict[int, tuple[Array, Array, Result | None]] = {}
    for position in positions.tolist():
        index = points.within(found.batch.fit.window, found.labels[position])
        result = found.result(position)
        if len(points.y[index]) and (is_flat or result):
            x = result.predict(points.arguments(index)) if result and not is_flat else points.x[index]
            drawn[position] = x, points.y[index], result

    def scales(*chosen: int) -> tuple[Scale, Scale]:
        x, y = (np.concatenate([drawn[each][side] for each in chosen]) for side in (0, 1))
        across = Scale.around(points.x_axis if is_flat else points.y_axis, view.log_x and is_flat, x)
        return replace(across, falls=view.reverse_x), Scale.around(points.y_axis, view.log_y, y, margin=0.1)

    common, made = scales(*drawn) if same_axes and drawn else None, {}
    for position, (x, y, result) in drawn.items():
        across, up = common or scales(position)
        grid = across.grid(x.min(), x.max(), WIDTH // 2) if result else np.empty(0)
        heights = result.predict(points.x_axis.values(grid)) if result and is_flat and len(grid) else grid
        made[position] = Sketch(
            _dots(_pixels(across, x, WIDTH), HEIGHT - _pixels(up, y, HEIGHT)),
            _line(_pixels(across, grid, WIDTH), HEIGHT - _pixels(up, up.clip(heights), HEIGHT)),
            _ends(across, 0.05),
            _ends(up, 0.1),
        )
    return made


def _pixels(scale: Scale, values: Array, size: int) -> Array:
    share = (scale.screen(values) - scale.low) / scale.span
    return ((1 - share if scale.falls else share) * size).round(1)


def _dots(x: Array, y: Array) -> str:
    drawable = np.isfinite(x + y)
    x, y = x[drawable], y[drawable]
    return "".join(f"M{x[at]:g} {y[at]:g}h0" for at in thin(x, y, _MOST_DOTS))


def _line(x: Array, y: Array) -> str:
    drawable = np.isfinite(x + y)
    return "".join(f"{'L' if at and drawable[at - 1] else 'M'}{x[at]:g} {y[at]:g}" for at in np.flatnonzero(drawable))


def _ends(scale: Scale, margin: float) -> tuple[str, str]:
    """Return the first and the last value, which lie inside the scale's margins."""
    pad = scale.span * margin / (1 + 2 * margin)
    ends = scale.unscreen([scale.low + pad, scale.high - pad])
    low, high = (
        scale.axis.text(round(end, -3), 9)
        if scale.axis.dates
        else show(end if scale.log or abs(end) > pad * 1e-9 else 0)
        for end in ends.tolist()
    )
    return (high, low) if scale.falls else (low, high)


def trend_figure(found: BatchReport, name: str, theme: Theme, limit: Limiter = unlimited) -> Figure:
    """Return a parameter or quantity against the series. Doubtful values are hollow, and do not stretch the axis."""
    values, errors, places = found.column(name), found.column(f"{name}_stderr"), found.places
    x = places.positions[: len(found)] if places else np.arange(1.0, len(found) + 1)
    drawable = np.isfinite(x + values)
    sound = drawable & ~found.has_problem
    setting = sound if sound.any() else drawable
    reach = np.nan_to_num(errors[setting]) * (drawable.sum() <= _MOST_BARS)
    up = Scale.around(Axis(found.title(name)), False, [values[setting] - reach, values[setting] + reach])
    across = Scale.around(places.axis if places else Axis(found.heading), False, x)
    across, up = limit(across, "x"), limit(up, "y")
    traces = []
    for chosen, colour, symbol in [(sound, PALETTE[0], "circle"), (drawable & ~sound, PALETTE[1], "circle-open")]:
        at = np.flatnonzero(chosen & up.holds(values))
        at = at[thin(x[at], values[at], _MOST_POINTS)]
        more: dict[str, Any] = {"text": [*map(plain, found.labels[at].tolist())], "hoverinfo": "text+y"}
        if drawable.sum() <= _MOST_BARS:
            more["error_y"] = {"array": errors[at], "color": colour, "thickness": 1.2, "width": 0}
        traces.append(
            markers(across.plotted(x[at]), values[at], colour, theme, "", None, symbol, customdata=at, **more)
        )
    ticks: dict[str, Any] = {}
    if not places and len(found) <= _MOST_TICKS:
        ticks = {"tickvals": x, "ticktext": [plain(label[:14]) for label in found.labels], "automargin": True}
    title = "" if places or ticks else f"{found.heading}, in order of appearance"
    return figure(traces, theme, xaxis=across.layout(theme, title, **ticks), yaxis=up.layout(theme))
