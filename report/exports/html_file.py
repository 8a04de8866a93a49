"""The report as one HTML file that needs no network, since it holds its styles and plotly.js."""

import base64
from importlib.resources import files

from leastwise.errors import InputError
from leastwise.report.exports.code.curves import curve_code
from leastwise.report.exports.figure import printed_figure
from leastwise.report.exports.windows import short_table
from leastwise.report.figures import tolerance
from leastwise.report.figures.parts import Figure, to_json, with_legend
from leastwise.report.figures.study import plot_notes
from leastwise.report.figures.windows import windows_figure
from leastwise.report.markup import render
from leastwise.report.report import Report
from leastwise.report.sections.slopes import slope_listing
from leastwise.report.sections.windows import TITLE, WindowSweep
from leastwise.report.theme import FONT, Theme
from leastwise.study.view import CodeSettings

_MOST_LISTED = 500


def html_report(report: Report) -> tuple[str, bytes]:
    study, points, figure = (
        report.study,
        report.run.points.values or report.run.points,
        printed_figure(report, titled=False),
    )
    out = points.out_by_hand.nonzero()[0][:_MOST_LISTED]
    return "-report.html", render(
        "report",
        report=report,
        title=study.view.title or f"{study.y_name} against {', '.join(study.x)}",
        font=FONT,
        styles=(files("leastwise.report") / "assets" / "report.css").read_text("utf-8"),
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8"),
        figure=_encoded(figure),
        windows=report.windows and _windows(report.windows),
        slopes=slope_listing(report.run, report.fitted),
        tolerance=_tolerance(report),
        code=_code(report),
        height=figure["layout"]["height"],
        notes=[*report.notes.all, *plot_notes(report.run), *report.band_notes],
        more_left_out=int(points.out_by_hand.sum()) - len(out),
        left_out=[(points.rows[at], points.x_axis.text(points.x[at]), points.y_axis.text(points.y[at])) for at in out],
    ).encode()


def _tolerance(report: Report) -> dict[str, str] | None:
    if not (outcome := report.focus and report.focus.result.tolerance):
        return None
    figure = tolerance.degrees_figure(outcome, report.run.points.y_axis.unit, Theme())
    return {"title": tolerance.TITLE, "figure": _encoded(figure)}


def _code(report: Report) -> str:
    """Return the focused curve's code, or why it has none, if it has a tolerance or the study has set its code up."""
    if not report.focus or not (report.focus.result.tolerance or report.study.view.code != CodeSettings()):
        return ""
    try:
        return curve_code(report.focus).text
    except InputError as refusal:
        return str(refusal)


def _encoded(figure: Figure) -> str:
    return base64.b64encode(to_json(figure)).decode()


def _windows(sweep: WindowSweep) -> dict[str, object]:
    figure = _encoded(with_legend(windows_figure(sweep, Theme()), Theme()))
    return {"title": TITLE, "figure": figure, "table": None if sweep.problem else short_table(sweep)}
