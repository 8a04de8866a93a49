"""The plot, with its tools and its legend."""

import contextlib
from typing import Any

from dash import html

from leastwise.components.context import NotYetError
from leastwise.components.controls import Control, button, segments, switch, unstyled_button
from leastwise.components.edits import Action
from leastwise.components.markup import render
from leastwise.components.parts import Panel, Part, Plot, aria, when
from leastwise.components.workbench.context import Workbench, table_of, view_field
from leastwise.components.workbench.gestures import GESTURES
from leastwise.components.workbench.notes import NOTES
from leastwise.components.workbench.parameters import start_trace
from leastwise.components.workbench.results import legend_has_equation, refusal_message
from leastwise.components.workbench.session import Tool
from leastwise.components.workbench.sources import UNREAD_FILE
from leastwise.report.figures.assembly import BASELINE, baseline_pen
from leastwise.report.figures.curves import Bands, band_legend
from leastwise.report.figures.parts import Figure, message_figure
from leastwise.report.figures.scene import has_range
from leastwise.report.figures.study import study_figure
from leastwise.report.figures.surface import against_fitted_figure, shows_surface
from leastwise.study.edits import marks
from leastwise.study.edits.choices import without_zoom
from leastwise.study.edits.moving import why_fixed
from leastwise.study.model import Study
from leastwise.study.places import edited_subfit
from leastwise.study.record import OPEN

_TOOLS: dict[Tool, str] = {
    "part": "Click the plot to add one. Drag its number to move it, or click that to pin it",
    "point": "Click a point to leave it out, or drag it",
    "lasso": "Draw around points to leave them out or bring them back",
    "zoom": "Drag a box to zoom in",
    "stretch": "Drag across a stretch of x to leave it out",
}


def _is_zoomed(workbench: Workbench) -> bool:
    view = workbench.study.view
    return (view.zoom_x, view.zoom_y) != (OPEN, OPEN) or workbench.is_following


def _show_all(study: Study, _: Any) -> Study:
    return without_zoom(study).with_view(follow_window=False if has_range(study) else None)


def _is_surface(workbench: Workbench) -> bool:
    return not workbench.refusal and shows_surface(workbench.run)


def _surface_hint(workbench: Workbench) -> str:
    """Say what can be done with a surface and, where there are several, which one is drawn."""
    if not _is_surface(workbench):
        return ""
    hint = "Drag to turn it" if workbench.study.view.surface == "3d" else "Click a point to leave it out"
    return f"{workbench.focus.label} is drawn. {hint}" if len(workbench.run.fitted) > 1 else hint


def can_drag(workbench: Workbench) -> bool:
    return workbench.refusal is not None or not why_fixed(workbench.study, workbench.run.drawn)


def _part_hint(workbench: Workbench) -> str:
    noun = workbench.assembly.part if workbench.assembly else "part"
    return f"{'Tap' if workbench.request.touch else 'Click'} to add a {noun}; drag one to move it"


def _gripped(workbench: Workbench) -> str:
    """Return what assets/points.js is to do with a press on the plot."""
    tool = workbench.tool
    if _is_surface(workbench):
        return "click"
    return "parts" if tool == "part" else "drag" if tool == "point" and can_drag(workbench) else "click"


def _hint(workbench: Workbench) -> str:
    tool = workbench.tool
    if tool == "part":
        return _part_hint(workbench)
    return _TOOLS[tool] if tool != "point" or can_drag(workbench) else "Click a point to leave it out"


def drawn_bands(workbench: Workbench) -> Bands:
    with contextlib.suppress(NotYetError):
        workbench.wait_for_band()
        return workbench.report.bands
    return {}


def _draw(workbench: Workbench) -> Figure:
    theme, tool, source = workbench.request.theme, workbench.tool, workbench.study.source
    if workbench.refusal:
        if source.key and workbench.session.drawn_source == source.key:
            raise NotYetError  # The last plot of this table stays, marked as out of date.
        workbench.remember(drawn_source="")
        return message_figure(refusal_message(workbench), theme)
    figure = study_figure(workbench.run, theme, bands=drawn_bands(workbench), handles=tool == "part")
    workbench.remember(drawn_source=source.key, drawn_zero=figure["layout"].get("meta", {}).get("zero"))
    if shows_surface(workbench.run):
        return figure
    figure["data"] += start_trace(workbench.run, theme)
    # With a tool for pointing a finger scrolls the page.
    figure["layout"]["dragmode"] = not workbench.request.touch and "zoom" if tool in ("part", "point") else tool
    if tool == "part":  # Only what a press would take hold of answers to the pointer.
        quiet = {"hoverinfo": "skip", "hovertemplate": None}
        figure["data"] = [trace if trace["uid"] == "handles" else trace | quiet for trace in figure["data"]]
    if tool == "stretch":
        figure["layout"] |= {"dragmode": "select", "selectdirection": "h"}
    if tool in ("lasso", "stretch"):
        # WebGL points can be selected only if they were plotted with such a tool on. This mark has them plotted afresh.
        figure["data"] = [trace | {"meta": tool} if trace["type"] == "scattergl" else trace for trace in figure["data"]]
    return figure


def _legend(workbench: Workbench) -> str:
    bands = band_legend(workbench.run, drawn_bands(workbench))
    theme, subfit = workbench.request.theme, edited_subfit(workbench.run)
    has_baseline = subfit and BASELINE in subfit.result.specification.model.summands
    return render(
        "legend",
        report=workbench.report,
        bands=bands,
        baseline=has_baseline and baseline_pen(theme),
        has_equation=legend_has_equation(workbench),
        hint=_hint(workbench) if workbench.assembly or workbench.tool == "stretch" else "",
    )


def _is_reversible(workbench: Workbench) -> bool:
    """The examples need no reversed axis, unless they are spectra, so they do without its switch."""
    study = workbench.study
    return study.view.reverse_x or study.source.kind != "example" or workbench.assembly is not None


def _part_label(workbench: Workbench) -> str:
    return workbench.assembly.part.capitalize() if workbench.assembly else ""


def _tool_button(tool: Tool) -> Control:
    label: Any = _part_label if tool == "part" else tool.capitalize()
    words = Part("part-label", html.Span, children=label) if callable(label) else html.Span(label)
    return unstyled_button(
        f"{tool}-tool",
        Action(lambda workbench, _: workbench.remember(tool=tool)),
        children=[html.Span(className=f"icon icon-{tool}"), words],
        title=_TOOLS[tool],
        **aria(label=label, pressed=lambda workbench: str(workbench.tool == tool).lower()),
    )


_TOOL_BUTTONS = [
    when("part-tool", lambda workbench: workbench.assembly, _tool_button("part"), className="contents part-tool"),
    *(_tool_button(tool) for tool in ("point", "lasso", "zoom")),
]
LOG_SWITCHES = [switch(f"log-{side}", f"Log {side}", *view_field(f"log_{side}"), size="xs") for side in "xy"]
_TOOLBAR = [
    html.Div(_TOOL_BUTTONS, className="toggle-group", role="group"),
    *LOG_SWITCHES,
    when(
        "reversible",
        _is_reversible,
        switch("reverse-x", "Reverse x", *view_field("reverse_x"), size="xs"),
        className="row",
    ),
    Part("tool-hint", html.Span, children=_hint, className="hint"),
]
_WAYS_BACK = [
    when(
        "zoomed",
        _is_zoomed,
        button("show-all", "Show all", _show_all, size="compact-xs"),
        className="way-back zoomed",
    ),
    when(
        "marked",
        lambda workbench: marks.is_marked(workbench.study, workbench.stored_table),
        button("reset", "Reset points", lambda study, _: marks.reset_points(study, table_of(study)), size="compact-xs"),
        className="way-back",
    ),
]

_SURFACE_PLOTS = {"fitted": "Against fitted", "contour": "Contour map", "3d": "3D"}
_SURFACE_CHOICE = [
    segments("surface", "Plot", *view_field("surface"), _SURFACE_PLOTS),
    Part("surface-hint", html.Span, children=_surface_hint, className="hint"),
]

_BESIDE = Plot(
    "beside-surface",
    "y against its fitted value",
    lambda workbench: against_fitted_figure(workbench.run, workbench.request.theme),
)

_PLOT = Plot(
    "plot",
    "The data, the fitted curves and their residuals",
    _draw,
    className="",
    points=_gripped,
    **GESTURES,
)
_PLOTS = [
    _PLOT,
    when(
        "beside",
        lambda workbench: _is_surface(workbench) and not workbench.request.theme.narrow,
        _BESIDE,
        className="beside",
    ),
    when("ways-back", lambda workbench: not _is_surface(workbench), *_WAYS_BACK, className="contents"),
]
_ABOVE = [
    when("two-x", lambda workbench: len(workbench.study.x) == 2, *_SURFACE_CHOICE, className="surface-choice"),
    when("tools", lambda workbench: not _is_surface(workbench), *_TOOLBAR, className="toolbar"),
    Panel("legend", _legend),
]
STAGE = [
    UNREAD_FILE,
    NOTES,
    html.Div(_ABOVE, className="above-plot"),
    html.Div(_PLOTS, className="main-plots"),
    Panel("notice", lambda workbench: render("notice", message=workbench.session.notice)),
]
