"""The figure for print: its files, its settings, and the preview that stands in for the plot while they are open."""

import base64
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from dash import html

from leastwise.components.context import Effort
from leastwise.components.controls import options, plain_button, select, switch, text
from leastwise.components.edits import Edit, remembering
from leastwise.components.markup import render
from leastwise.components.parts import Panel, aria, when
from leastwise.components.workbench.context import Workbench, view_field, x_axis_of
from leastwise.errors import InputError
from leastwise.report.figures.parts import Figure
from leastwise.report.figures.summary import figure_summary
from leastwise.report.figures.surface import shows_surface
from leastwise.report.printing.figure import print_figure
from leastwise.report.printing.files import figure_file
from leastwise.report.printing.formats import FORMATS
from leastwise.report.printing.keys import legend_labels
from leastwise.study.axis import Axis, parse_number
from leastwise.study.batches.pieces import all_rows
from leastwise.study.figure import WIDTHS, FigureSettings
from leastwise.study.model import Study
from leastwise.study.record import Name
from leastwise.study.view import BANDS

_PREVIEW_PIXELS, _MM_IN_INCH = 1500, 25.4
_SIZES = {
    "One column": (WIDTHS["column"], 8),
    "1½ columns": (WIDTHS["column-and-a-half"], 8),
    "Two columns": (WIDTHS["page"], 9),
    "Slide": (254, 18),
}
"""The width in mm and the font size of each preset."""
_OWN_SIZE = "Your own"
_MARKERS = {"circle": "Circles", "square": "Squares", "triangle": "Triangles", "diamond": "Diamonds", "none": "None"}
_LEGENDS = {
    "auto": "Where it covers nothing",
    "top-left": "Top left",
    "top-right": "Top right",
    "bottom-left": "Bottom left",
    "bottom-right": "Bottom right",
    "above": "Above the plot",
    "right": "Right of the plot",
    "none": "None",
}


def _settings(workbench: Workbench) -> FigureSettings:
    return workbench.study.view.figure


def _field(name: str) -> tuple[Callable[[Workbench], Any], Callable[[Study, Any], Study]]:
    return lambda workbench: getattr(_settings(workbench), name), lambda study, to: study.with_figure(**{name: to})


def _number(name: str, label: str) -> Any:
    """Return a field for a number. An empty one stands for the default."""
    default = FigureSettings.model_fields[name].default

    def shown(workbench: Workbench) -> str:
        return "" if (value := getattr(_settings(workbench), name)) is None else f"{value:g}"

    def typed(study: Study, words: str) -> Study:
        return study.with_figure(**{name: default if (value := parse_number(words)) is None else value})

    return text(f"figure-{name}", label, shown, typed, placeholder="Automatic" if default is None else f"{default:g}")


def _limit(name: str, end: int, label: str) -> Any:
    def axis(study: Study) -> Axis:
        is_along_x = name == "x_limits" and len(study.x) == 1 and study.view.figure.plot != "trend"
        return x_axis_of(study) if is_along_x else Axis("")

    def shown(workbench: Workbench) -> str:
        return axis(workbench.study).text(getattr(_settings(workbench), name)[end])

    def typed(study: Study, words: str) -> Study:
        ends = list(getattr(study.view.figure, name))
        ends[end] = axis(study).parse(words)
        return study.with_figure(**{name: ends})

    return text(f"figure-{name}-{end}", label, shown, typed, placeholder="Automatic")


def _size(workbench: Workbench) -> str:
    own = _settings(workbench).width, _settings(workbench).font_size
    return next((name for name, size in _SIZES.items() if size == own), _OWN_SIZE)


def _choose_size(study: Study, name: str) -> Study:
    if name not in _SIZES:
        return study
    return study.with_figure(width=_SIZES[name][0], font_size=_SIZES[name][1], height=None)


def _plots(workbench: Workbench) -> dict[str, str]:
    study, chosen = workbench.study, _settings(workbench).plot
    plots = {"fit": "Points and curves"}
    plots |= {"sweep": "The answer against the range of x"} if study.view.sweep or chosen == "sweep" else {}
    return plots | ({"trend": "A parameter against the series"} if study.group or chosen == "trend" else {})


def _trends(workbench: Workbench) -> dict[str, str]:
    names = [*workbench.focus.result.params, *(each.name for each in workbench.focus.quantities)]
    return {" ": "The one that varies most"} | {name: name for name in names}


def _shows_fit(workbench: Workbench) -> bool:
    return _settings(workbench).plot == "fit"


def _is_flat(workbench: Workbench) -> bool:
    return _shows_fit(workbench) and not shows_surface(workbench.run)


def _has_curves(workbench: Workbench) -> bool:
    return _shows_fit(workbench) and len(workbench.study.x) == 1


def _printed(workbench: Workbench) -> Figure:
    """Return the figure. It is drawn in a background process, so that no move waits for matplotlib."""
    workbench.require(Effort.FULL)
    return print_figure(replace(workbench.report, fit_batch=all_rows))


def _preview(workbench: Workbench) -> str:
    settings = _settings(workbench)
    try:
        figure = _printed(workbench)
    except InputError as refusal:
        return render("refusal", message=str(refusal))
    figure["layout"]["meta"]["dpi"] = round(_PREVIEW_PIXELS * _MM_IN_INCH / max(settings.width, settings.height or 0))
    drawn = figure_file(figure, "png")
    picture = base64.b64encode(drawn.content).decode()
    return render("figure-preview", picture=picture, summary=figure_summary(figure), drawn=drawn, settings=settings)


def _legend_texts(workbench: Workbench) -> str:
    try:
        labels = legend_labels(_printed(workbench))
    except InputError:
        return ""
    return render("figure-legend", labels=labels, texts=_settings(workbench).legend_text)


class Entry(NamedTuple):
    label: Name
    text: Name


def _rename(study: Study, entry: Entry) -> Study:
    texts = study.view.figure.legend_text | {entry.label: entry.text}
    return study.with_figure(legend_text={label: words for label, words in texts.items() if label != words})


def _group(title: str, *children: Any) -> Any:
    return html.Fieldset([html.Legend(title), *children], className="figure-group")


def _only(name: str, condition: Callable[[Workbench], object], *children: Any) -> Any:
    return when(f"figure-{name}", condition, *children, className="contents")


_WHAT = _group(
    "What is shown",
    _only(
        "plots",
        lambda workbench: len(_plots(workbench)) > 1,
        select("figure-plot", "Plot", *_field("plot"), data=lambda workbench: options(_plots(workbench))),
    ),
    _only(
        "trends",
        lambda workbench: _settings(workbench).plot == "trend",
        select(
            "figure-trend",
            "Parameter",
            lambda workbench: _settings(workbench).trend or " ",
            lambda study, name: study.with_figure(trend=name.strip()),
            data=lambda workbench: options(_trends(workbench)),
        ),
    ),
    _only("bands", _has_curves, select("figure-band", "Bands", *view_field("band"), data=options(BANDS))),
    html.Div(
        [
            _only("lower", _is_flat, switch("figure-residuals", "Residual plot", *_field("residuals"))),
            _only(
                "curves",
                _has_curves,
                switch("figure-equation", "Equation", *_field("equation")),
                switch(
                    "figure-extrapolation",
                    "Extrapolation",
                    lambda workbench: workbench.study.view.prints_extrapolation,
                    _field("extrapolation")[1],
                ),
            ),
            _only(
                "parts",
                lambda workbench: _has_curves(workbench) and workbench.assembly,
                switch("figure-components", "Components", *_field("components")),
            ),
            _only(
                "readings",
                lambda workbench: _has_curves(workbench) and len(workbench.report.readings("unknowns").frame),
                switch("figure-unknowns", "Marks for unknowns", *_field("unknowns")),
            ),
            switch("figure-grid", "Grid", *_field("grid")),
            switch("figure-black-and-white", "Black and white", *_field("black_and_white")),
        ],
        className="figure-switches",
    ),
)
_SIZE = _group(
    "Size",
    select(
        "figure-size",
        "Made for",
        _size,
        _choose_size,
        data=lambda workbench: list(dict.fromkeys([*_SIZES, _size(workbench)])),
    ),
    _number("font_size", "Font size (pt)"),
    _number("width", "Width (mm)"),
    _number("height", "Height (mm)"),
    _number("dpi", "PNG resolution (dpi)"),
)
_AXES = _group(
    "Title and axes",
    text("title", "Figure title", *view_field("title"), className="figure-wide"),
    _only(
        "labels",
        _shows_fit,
        text("x-label", "x-axis label", *view_field("x_label"), placeholder=lambda workbench: workbench.x_axis.label),
        text(
            "y-label",
            "y-axis label",
            *view_field("y_label"),
            placeholder=lambda workbench: workbench.run.points.y_axis.label,
        ),
    ),
    _only(
        "titles",
        lambda workbench: not _shows_fit(workbench),
        text("figure-x-title", "x-axis label", *_field("x_title"), placeholder="Automatic"),
        text("figure-y-title", "y-axis label", *_field("y_title"), placeholder="Automatic"),
    ),
    _only(
        "limits",
        lambda workbench: _is_flat(workbench) or not _shows_fit(workbench),
        _limit("x_limits", 0, "Lowest x"),
        _limit("x_limits", 1, "Highest x"),
        _limit("y_limits", 0, "Lowest y"),
        _limit("y_limits", 1, "Highest y"),
    ),
)
_PENS = _group(
    "Points and lines",
    _number("marker_size", "Marker size (pt)"),
    _number("line_width", "Line width (pt)"),
    _only(
        "shapes",
        _is_flat,
        select("figure-marker", "Markers", *_field("marker"), data=options(_MARKERS)),
        switch("figure-open-markers", "Hollow markers", *_field("open_markers")),
    ),
)
_LEGEND = _group(
    "Legend",
    select("figure-legend", "Place", *_field("legend"), data=options(_LEGENDS), className="figure-wide"),
    Panel("figure-legend-texts", _legend_texts, "figure-wide", edits={"legend-text": Edit(_rename, Entry)}),
)

_DOWNLOADS = [
    plain_button(format.upper(), "download", "export", f"figure-{format}", **aria(label=f"Figure as {format.upper()}"))
    for format in FORMATS
]
FIGURE = [
    html.Section(
        [
            Panel(
                "figure-opener",
                lambda workbench: render("figure-opener", is_open=workbench.session.shows_figure),
                "opener",
                edits={"show-figure": remembering("shows_figure", bool)},
            ),
            html.Div(_DOWNLOADS, className="row"),
        ],
        className="figure-files",
    ),
    when("figure", lambda workbench: workbench.session.shows_figure, _SIZE, _WHAT, _AXES, _PENS, _LEGEND),
]
PREVIEW = Panel("figure-preview", _preview, "figure-preview")
