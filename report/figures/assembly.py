"""The parts of a fit on a study's plot: each peak on its baseline, or a line at each break, and their numbers."""

from collections.abc import Iterator

import numpy as np

from leastwise.fitting.inference.components import component_curves
from leastwise.fitting.models.assembled import Assembled
from leastwise.fitting.sample import Array
from leastwise.report.figures.parts import Trace, curve, markers
from leastwise.report.figures.scene import Scene
from leastwise.report.theme import DASHED, DOTTED, PALETTE, Pen, Theme, subfit_pen
from leastwise.study.places import Ruler, edited_subfit, fitted_assembly, part_positions
from leastwise.study.subfits import StudyRun, Subfit

BASELINE = "Baseline"
_ACROSS_A_PEAK = np.sinh(np.linspace(-2.5, 2.5, 61)) / 2
"""Where a peak is evaluated, in widths from its centre, so that the narrowest is smooth too."""


def part_colour(run: StudyRun, subfit: Subfit, part: int) -> str:
    """Return the colour of a part. One with a curve of its own has another than the sum's."""
    own = subfit_pen(run, subfit).colour
    others = [colour for colour in PALETTE if colour != own]
    return others[part % len(others)] if subfit.result.specification.model.summands else own


def baseline_pen(theme: Theme) -> Pen:
    return Pen(theme.ink, DASHED)


def assembly_traces(run: StudyRun, scene: Scene, theme: Theme, handles: bool) -> tuple[list[Trace], list[Trace]]:
    """Return the traces that go under the curves, and those that go over them. Only the active fit has any."""
    if (subfit := edited_subfit(run)) is None or (model := fitted_assembly(subfit)) is None:
        return [], []
    places = np.array(part_positions(run, subfit))
    if model.summands:
        under = list(_summands(run, subfit, model, places, scene, theme))
        curves = _curves(run, subfit, places)
        tops = curves.pop(BASELINE, 0) + np.diagonal(np.reshape(list(curves.values()), (len(places),) * 2))
    else:
        ends = [*scene.y.widened(1), np.nan] * len(places)
        pen = Pen(subfit_pen(run, subfit).colour, DOTTED)
        under = [curve(scene.x.plotted(places.repeat(3)), np.array(ends), pen, theme, width=1.5, uid="breaks")]
        tops = np.full(len(places), np.inf)
    if model.summands and not handles:
        tops = _clear_of_the_sum(run, subfit, places, scene)
    tops = np.clip(tops, *scene.y.widened(-0.04 if handles else -0.02))
    if not model.summands:
        tops = scene.y.unscreen(scene.y.screen(tops) - _steps_down(places, scene, theme))
    numbers = _numbers(scene.x.plotted(places), tops, [part_colour(run, subfit, k) for k in range(len(tops))], theme)
    if handles:
        return under, [_handles(numbers, subfit, model, theme)]
    return under, [numbers] if model.summands else []


def _steps_down(places: Array, scene: Scene, theme: Theme) -> Array:
    """Return how far below the top each break's handle stands, so that it covers none of those to its left."""
    wide, high = (0.08, 0.11) if theme.narrow else (0.035, 0.05)  # A handle's share of the plot, at the most.
    across, levels = scene.x.screen(places) / scene.x.span, np.full(len(places), -1)
    for at in np.argsort(across):
        levels[at] = min(set(range(len(places))) - set(levels[np.abs(across - across[at]) < wide]))
    return levels % 8 * high * scene.y.span


def _clear_of_the_sum(run: StudyRun, subfit: Subfit, places: Array, scene: Scene) -> Array:
    """Return a height for each part's number that is just above the fitted curve, or below it for a dip."""
    beside = scene.x.screen(places)[:, None] + np.linspace(-0.008, 0.008, 5) * scene.x.span
    x = run.points.x_axis.values(scene.x.unscreen(beside).ravel())
    heights = scene.y.screen(subfit.result.predict(x) if len(x) else []).reshape(beside.shape)
    curves, gap = _curves(run, subfit, places), 0.04 * scene.y.span
    dips = [y[part] < 0 for part, y in enumerate(list(curves.values())[: len(places)])]
    return scene.y.unscreen(np.where(dips, heights.min(axis=1) - gap, heights.max(axis=1) + gap))


def _curves(run: StudyRun, subfit: Subfit, x: Array) -> dict[str, Array]:
    if not len(x):
        return {}
    curves = component_curves(subfit.result, run.points.x_axis.values(x))
    return {name: np.broadcast_to(y, x.shape) for name, y in curves.items()}


def _summands(
    run: StudyRun, subfit: Subfit, model: Assembled, places: Array, scene: Scene, theme: Theme
) -> Iterator[Trace]:
    """Yield each part's curve as an area that stands on the baseline, where it can be seen, and then the baseline."""
    grid, unit = scene.x.grid(*subfit.extent, 120), Ruler.of(run.study, run.points).unit
    if not len(grid):
        return
    widths = [subfit.result.params[name] * unit for name in model.widths]
    own = [np.union1d(grid, place + width * _ACROSS_A_PEAK) for place, width in zip(places, widths, strict=True)]
    x = np.unique(np.concatenate([grid, *own]))
    x = x[(x >= grid[0]) & (x <= grid[-1])]
    curves, limits = _curves(run, subfit, x), scene.y.widened(1)
    base = curves.pop(BASELINE, None)
    floor = np.zeros(len(x)) if base is None else base
    for part, y in enumerate(curves.values()):
        at = np.flatnonzero(np.isin(x, own[part]) & (np.abs(y) >= 0.003 * np.abs(y).max()))
        around = np.concatenate([at, at[::-1]])
        edge = np.clip(floor[around] + np.append(y[at], np.zeros(len(at))), *limits)
        pen = Pen(part_colour(run, subfit, part))
        fill = {"fill": "toself", "fillcolor": pen.translucent(0.16)}
        yield curve(scene.x.plotted(x[around]), edge, pen, theme, width=1.25, uid=f"part{part}", **fill)
    if base is not None:
        at = x.searchsorted(grid)
        heights = scene.y.clip(base[at])
        yield curve(scene.x.plotted(grid), heights, baseline_pen(theme), theme, BASELINE, 1.25, uid="baseline")


def _numbers(x: Array, y: Array, colours: list[str], theme: Theme) -> Trace:
    return markers(x, y, colours, theme, uid="numbers", hoverinfo="skip") | {
        "mode": "text",
        "text": [str(number) for number in range(1, len(y) + 1)],
        "textfont": {"color": colours, "weight": 700},
        "cliponaxis": False,
    }


def _handles(numbers: Trace, subfit: Subfit, model: Assembled, theme: Theme) -> Trace:
    """Return the numbers as handles, square where pinned. The page's script finds them by their `uid`."""
    pinned = [name in subfit.fit.fixed for name in model.places]
    marker = {
        "size": 17 if theme.narrow else 19,
        "symbol": ["square" if each else "circle" for each in pinned],
        "line": {"width": 1.5, "color": "white"},
    }
    return numbers | {
        "uid": "handles",
        "mode": "markers+text",
        "meta": "top" if model.summands else "line",
        "customdata": list(enumerate(pinned)),
        "marker": numbers["marker"] | marker,
        "textfont": {"color": "white", "size": 11, "weight": 700},
        "hoverinfo": "text",
        "hovertemplate": f"{model.part.capitalize()} %{{text}} at %{{x}}<extra></extra>",
    }
