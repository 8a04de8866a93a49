"""The figure of a study as it is printed: which of the plot's parts it has, and how far its axes reach."""

import html
from dataclasses import replace
from functools import partial

import numpy as np

from leastwise.errors import InputError
from leastwise.report.figures.batch import trend_figure
from leastwise.report.figures.parts import Figure, plain
from leastwise.report.figures.scale import Limiter, Scale
from leastwise.report.figures.scene import study_scene
from leastwise.report.figures.study import plot_notes, study_figure
from leastwise.report.figures.surface import shows_surface
from leastwise.report.figures.windows import windows_figure
from leastwise.report.printing.keys import is_too_long, key, study_keys
from leastwise.report.printing.paper import MARKERS_IN_3D, on_paper
from leastwise.report.printing.series import LEFT_OUT, Styles, role_of
from leastwise.report.printing.unknowns import unknown_traces
from leastwise.report.report import Report
from leastwise.report.sections.batch import BatchReport
from leastwise.report.sections.slopes import has_slopes
from leastwise.report.theme import Pen, Theme, nth_dashes
from leastwise.study.batches.batch import Batch
from leastwise.study.record import OPEN, Range
from leastwise.study.subfits import StudyRun

_COMPONENTS = ("part", "baseline", "numbers", "breaks")


def print_figure(report: Report, *, titled: bool = True) -> Figure:
    """Return the figure that the study's `view.figure` describes."""
    view, notes = report.study.view, list[str]()
    plots = {"fit": _fit_plot, "sweep": _sweep_plot, "trend": _trend_plot}
    printed = on_paper(plots[view.figure.plot](report, notes), view.figure, view.title if titled else "")
    printed["layout"]["meta"]["notes"] += notes
    return printed


def _fit_plot(report: Report, notes: list[str]) -> Figure:
    run, view = report.run, report.study.view
    settings, is_flat = view.figure, len(run.points.predictors) == 1
    if shows_surface(run):
        notes += plot_notes(run)
        return _with_keys(_surface_plot(run), report)
    run, plot = _within_limits(report, notes)
    if not settings.residuals and not has_slopes(run):
        plot = _without_lower_panel(plot)
    unwanted, styles = ("other", *(() if settings.components else _COMPONENTS)), Styles(run)
    traces = [each for trace in plot["data"] if role_of(trace)[0] not in unwanted for each in styles.restyled(trace)]
    if settings.unknowns and is_flat:
        traces += unknown_traces(report, study_scene(run, run.drawn), notes)
    notes += [note.replace("; zoom in for more", "") for note in plot_notes(run)] + report.band_notes
    if run.hides_series and run.points.series is not None:
        notes.append(f"The figure has {len(run.shown)} of {len(run.points.series):,} series.")
    if settings.equation and any(map(is_too_long, run.fitted)):
        notes.append("An equation is too long for the figure, and is left out.")
    keys = list(study_keys(traces, styles))
    return plot | {"data": [*(trace | {"showlegend": False} for trace in traces), *keys]}


def _within_limits(report: Report, notes: list[str]) -> tuple[StudyRun, Figure]:
    """Return the screen's plot, zoomed to the figure's limits, and the run whose view has that zoom."""
    view = report.study.view
    bands, settings = report.bands if len(report.study.x) == 1 else {}, view.figure
    draw = partial(study_figure, theme=Theme(), bands=bands, shaded=False, beyond=view.prints_extrapolation)
    run = _looking_at(report.run, slope=view.slope and not settings.residuals)
    if zoom := _zoom(study_scene(run).x, settings.x_limits, "x", notes):
        run = _looking_at(run, zoom_x=zoom)
    plot, y = draw(run), study_scene(run, run.drawn).y
    low, high = settings.y_limits
    low = 0 if low is None and run.points.bins and view.zoom_y == OPEN else low  # Bars stand on the axis.
    bottom, top = plot["layout"]["yaxis"]["range"]
    if zoom := _zoom(replace(y, low=bottom, high=top), (low, high), "y", notes):
        run = _looking_at(run, zoom_y=zoom)
        plot = draw(run)
    return run, plot


def _surface_plot(run: StudyRun) -> Figure:
    plot = study_figure(run, Theme())
    for trace in plot["data"]:
        if trace["uid"] == "left-out":
            trace["marker"]["symbol"] = "x" if "z" in trace else LEFT_OUT
    return _with_marker_size(plot, run)


def _with_marker_size(plot: Figure, run: StudyRun) -> Figure:
    for trace in plot["data"]:
        if "marker" in trace:
            factor = MARKERS_IN_3D if "z" in trace else 1
            trace["marker"]["size"] = Styles(run).size(trace, factor) / factor
    return plot


def _looking_at(run: StudyRun, **view: object) -> StudyRun:
    return replace(run, study=run.study.with_view(**view))


def _zoom(scale: Scale, limits: Range, name: str, notes: list[str]) -> Range | None:
    """Return an axis's limits with its own end for one that is open, or None if they do not change it."""
    if scale.log and limits[0] is not None and limits[0] <= 0:
        limits = None, limits[1]
    if limits == OPEN:
        return None
    own = scale.unscreen(np.array([scale.low, scale.high])).tolist()
    low, high = (end if limit is None else limit for end, limit in zip(own, limits, strict=True))
    if low < high:
        return low, high
    notes.append(f"The limits of {name} would leave nothing to see, and are not used.")
    return None


def _without_lower_panel(plot: Figure) -> Figure:
    layout = {name: value for name, value in plot["layout"].items() if name != "yaxis2"}
    layout |= {"xaxis": layout["xaxis"] | {"anchor": "y"}, "yaxis": layout["yaxis"] | {"domain": [0, 1]}}
    layout["shapes"] = [shape for shape in layout["shapes"] if shape["yref"] != "y2"]
    return {"data": [trace for trace in plot["data"] if trace.get("yaxis") != "y2"], "layout": layout}


def _with_keys(plot: Figure, report: Report) -> Figure:
    """Return a plot whose legend has an entry that can be edited for each trace with a name."""
    named = [trace for trace in plot["data"] if trace.get("showlegend")]
    keys = [key(html.unescape(trace["name"]), report.study.view.figure, trace) for trace in named]
    return plot | {"data": [*(trace | {"showlegend": False} for trace in plot["data"]), *keys]}


def _sweep_plot(report: Report, notes: list[str]) -> Figure:
    if not (sweep := report.windows) or sweep.problem:
        raise InputError(sweep.problem if sweep else "The figure is to show a sweep, and the study has none.")
    plot = _retitled(windows_figure(sweep, Theme(), _limiter(report, notes)), report)
    lines = [trace for trace in plot["data"] if trace["showlegend"]]
    for rank, trace in enumerate(lines):
        trace["line"]["dash"] = Pen("", nth_dashes(rank)).plotly_dash
        trace["showlegend"] = len(lines) > 1
    return _with_keys(_with_marker_size(plot, report.run), report)


def _trend_plot(report: Report, notes: list[str]) -> Figure:
    focus, asked = report.run.focus, report.study.view.figure.trend
    if focus is None or report.run.points.series is None:
        raise InputError("The figure is to show a trend over the series, and the study has no fitted series.")
    found = BatchReport.of(Batch(report.run, focus.position, focus.norm), report.fit_batch)
    if not found.names or asked not in ("", *found.names):
        raise InputError(f"There is no trend of “{asked[:40]}”; the series have {', '.join(found.names) or 'none'}.")
    if doubtful := int(found.has_problem.sum()):
        notes.append(f"{doubtful:,} of the series had a problem; such points are hollow, or missing.")
    plot = trend_figure(found, asked or found.most_varied, Theme(), _limiter(report, notes))
    return _with_marker_size(_retitled(plot, report), report.run)


def _limiter(report: Report, notes: list[str]) -> Limiter:
    """Return what gives the axes of a sweep or a trend the figure's limits."""
    settings = report.study.view.figure

    def limit(scale: Scale, name: str) -> Scale:
        limits = settings.x_limits if name == "x" else settings.y_limits
        if limits != OPEN and scale.axis.dates and settings.plot == "trend":
            notes.append("The series are dates, which take no limits.")
            return scale
        zoom = _zoom(scale, limits, name, notes)
        return Scale.around(scale.axis, scale.log, (), zoom) if zoom else scale

    return limit


def _retitled(plot: Figure, report: Report) -> Figure:
    settings = report.study.view.figure
    for name, title in [("xaxis", settings.x_title), ("yaxis", settings.y_title)]:
        if title:
            plot["layout"][name]["title"]["text"] = plain(title)
    return plot
