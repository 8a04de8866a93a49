"""A printed figure as a file: PNG, SVG, PDF, or a page of HTML in which it can be zoomed."""

import base64
import html
from dataclasses import replace
from importlib.resources import files
from pathlib import PurePath
from typing import Literal, NamedTuple, TypeAlias, get_args

from leastwise.errors import InputError
from leastwise.report.figures.parts import Figure, to_json
from leastwise.report.markup import render
from leastwise.report.printing.figure import print_figure
from leastwise.report.report import Report

Format: TypeAlias = Literal["pdf", "svg", "png", "html"]
FORMATS: tuple[Format, ...] = get_args(Format)
_ON_A_SCREEN = {"font_size": 12, "marker_size": None, "line_width": None}


class FigureFile(NamedTuple):
    content: bytes
    notes: tuple[str, ...]
    """What a person should know of the figure, such as that a letter is in no font."""
    size: tuple[float, float] | None = None
    """The width and the height in mm. A page of HTML fills the window."""


def study_figure_file(report: Report, format: Format) -> FigureFile:
    """Return the figure that the study describes."""
    if format == "html":
        report = replace(report, study=report.study.with_figure(**_ON_A_SCREEN))
    return figure_file(print_figure(report), format)


def figure_file(figure: Figure, format: Format) -> FigureFile:
    """Draw a figure that `print_figure` or `on_paper` has returned."""
    notes = figure["layout"]["meta"]["notes"]
    if format == "html":
        return FigureFile(_page(figure).encode(), tuple(notes))
    from leastwise.report.printing.drawing.sheet import draw  # It imports matplotlib, which takes half a second.

    content, more_notes, size = draw(figure, format)
    return FigureFile(content, (*notes, *more_notes), size)


def format_of(path: PurePath) -> Format:
    for format in FORMATS:
        if path.suffix.lower() == f".{format}":
            return format
    raise InputError(f"A figure's format follows from its name; end “{path.name}” with .pdf, .svg, .png or .html.")


def _page(figure: Figure) -> str:
    layout = {name: value for name, value in figure["layout"].items() if name not in ("width", "height")}
    return render(
        "figure",
        title=html.unescape(layout["title"]["text"]) or "Figure",
        figure=base64.b64encode(to_json(figure | {"layout": layout})).decode(),
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8"),
    )
