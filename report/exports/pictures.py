"""The figures of the saved report, each with its caption. They are images, so the file needs no script to show them."""

import base64
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leastwise.errors import join
from leastwise.report.figures import tolerance
from leastwise.report.figures.parts import Figure
from leastwise.report.figures.surface import shows_surface
from leastwise.report.numbers import show
from leastwise.report.printing.figure import print_figure
from leastwise.report.printing.files import figure_file
from leastwise.report.printing.keys import drawn_spread
from leastwise.report.printing.paper import on_paper
from leastwise.report.report import Report
from leastwise.report.sections.slopes import has_slopes
from leastwise.report.theme import Theme

_WIDE = {"width": 160, "height": 95, "font_size": 9, "dpi": 220}
_NARROW = {"width": 90, "height": None, "font_size": 8, "dpi": 240}
"""A figure is drawn twice, for a page and for a phone, so that its type is legible on both."""
_MOST_VECTORS = 4000
"""A figure of more points than this is smaller as pixels."""
_SURFACES = {
    "contour": "The contours are those of the fitted surface.",
    "3d": "The fitted surface is drawn with the points.",
}


class Picture(NamedTuple):
    subject: str
    caption: str
    wide: str
    narrow: str
    """Both images are data addresses."""


def subject_of(report: Report) -> str:
    study, points = report.study, report.run.points
    if study.bins:
        return f"Histogram of {study.x[0]}"
    x = join(study.x) if study.x[1:] else study.view.x_label or points.x_axis.label
    return f"{study.view.y_label or points.y_axis.label} against {x}"


def fit_picture(report: Report) -> Picture:
    view = report.study.view
    residuals = view.figure.residuals or not view.slope
    return _picture(
        report, subject_of(report), _fit_caption(report, residuals), _study_plot, plot="fit", residuals=residuals
    )


def sweep_picture(report: Report) -> Picture | None:
    if not (sweep := report.windows) or sweep.problem:
        return None
    caption = ["The dotted line marks the range that was used.", *sweep.notes]
    return _picture(report, f"{sweep.headings[sweep.plotted]} on other ranges of x", caption, _study_plot, plot="sweep")


def tolerance_picture(report: Report) -> Picture | None:
    if not (outcome := report.focus and report.focus.result.tolerance):
        return None
    degrees = tolerance.degrees_figure(outcome, report.run.points.y_axis.unit, Theme())
    return _picture(report, tolerance.TITLE, (), lambda sized: on_paper(degrees, sized.study.view.figure), height=60)


def _study_plot(report: Report) -> Figure:
    return print_figure(report, titled=False)


def _fit_caption(report: Report, residuals: bool) -> Iterator[str]:
    run, view, several = report.run, report.study.view, len(report.fitted) > 1
    if shows_surface(run):
        yield _SURFACES[view.surface]
        return
    if len(run.points.predictors) > 1:
        yield "Each measured value is drawn against its fitted one, and on the line they would be equal."
    else:
        yield "The lines are the fitted curves." if several else "The line is the fitted curve."
        if any(not band.band_reason for band in report.bands.values()):
            yield f"Shading shows the pointwise {view.level * 100:g}% intervals that the legend names."
    yield from _marks(report)
    if residuals:
        yield "Below are the residuals: measured less fitted."
    elif has_slopes(run):
        yield f"Below is the slope of {'each' if several else 'the'} curve."


def _marks(report: Report) -> Iterator[str]:
    """Say what the error bars and the special markers stand for."""
    study, drawn = report.study, report.run.drawn
    if study.view.figure.unknowns and len(study.x) == 1 and len(report.readings("unknowns").frame):
        yield "Stars mark the unknowns as they were measured."
    if study.view.figure.marker == "none":
        return
    if spread := drawn_spread(report.run):
        yield f"Points are means, and error bars are ± one {spread}."
    elif drawn.sigma is not None and study.sigma:
        given = study.sigma if isinstance(study.sigma, str) else show(study.sigma)
        yield f"Error bars on y are ± {given}."
    if drawn.out_by_hand.any():
        yield "Crosses mark points that were left out of the fit."


def _picture(
    report: Report, subject: str, caption: Iterable[str], draw: Callable[[Report], Figure], **settings: object
) -> Picture:
    images, said = [], list(caption)
    for size in (_WIDE, _NARROW):
        figure = draw(replace(report, study=report.study.with_figure(**size | settings)))
        points = sum(
            np.size(trace.get("z", trace.get("y", ()))) for trace in figure["data"] if trace.get("mode") != "lines"
        )
        is_small = points <= _MOST_VECTORS and "scene" not in figure["layout"]
        drawn = figure_file(figure, "svg" if is_small else "png")
        images.append(
            f"data:image/{'svg+xml' if is_small else 'png'};base64,{base64.b64encode(drawn.content).decode()}"
        )
        said += drawn.notes if size is _WIDE else ()
    return Picture(subject, " ".join(said), *images)
