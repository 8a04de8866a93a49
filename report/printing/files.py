"""A printed figure as a file: PNG, SVG, PDF, or a page of HTML in which it can be zoomed."""

import base64
import html
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from leastwise.data.storage.saving import save_file
from leastwise.report.figures.parts import Figure, to_json
from leastwise.report.figures.summary import figure_summary
from leastwise.report.markup import render
from leastwise.report.printing.figure import print_figure
from leastwise.report.printing.formats import Format, format_of
from leastwise.report.printing.keys import legend_labels
from leastwise.report.report import Report

_ON_A_SCREEN = {"font_size": 12, "marker_size": None, "line_width": None}


class FigureFile(NamedTuple):
    content: bytes
    notes: tuple[str, ...]
    """What a person should know of the figure, such as that a letter is in no font."""
    size: tuple[float, float] | None = None
    """The width and the height in mm. A page of HTML fills the window."""


def save_figure(report: Report, path: Path) -> tuple[str, ...]:
    """Write the study's figure in the format that the path ends with, and return the notes on it."""
    drawn = study_figure_file(report, format_of(path))
    save_file(path, drawn.content)
    return drawn.notes


def study_figure_file(report: Report, format: Format) -> FigureFile:
    """Return the figure that the study describes."""
    if format == "html":
        report = replace(report, study=report.study.with_figure(**_ON_A_SCREEN))
    labels = legend_labels(figure := print_figure(report))
    for label in report.study.view.figure.legend_text.keys() - labels:
        entries = ", ".join(f"“{each}”" for each in labels)
        figure["layout"]["meta"]["notes"].append(f"The legend has no entry “{label}”; it has {entries or 'none'}.")
    return figure_file(figure, format)


def figure_file(figure: Figure, format: Format) -> FigureFile:
    """Draw a figure that `print_figure` or `on_paper` has returned."""
    notes = figure["layout"]["meta"]["notes"]
    if format == "html":
        return FigureFile(_page(figure).encode(), tuple(notes))
    from leastwise.report.printing.drawing.sheet import draw  # It imports matplotlib, which takes half a second.

    content, more_notes, size = draw(figure, format)
    return FigureFile(content, (*notes, *more_notes), size)


def _page(figure: Figure) -> str:
    layout = {name: value for name, value in figure["layout"].items() if name not in ("width", "height", "title")}
    return render(
        "figure",
        title=html.unescape(figure["layout"]["title"]["text"]),
        summary=figure_summary(figure),
        figure=base64.b64encode(to_json(figure | {"layout": layout})).decode(),
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8"),
    )
