"""The report as one HTML file for screen and paper. It holds its styles and figures, and loads nothing."""

from importlib.resources import files

from leastwise.errors import InputError
from leastwise.report.exports.code.curves import curve_code
from leastwise.report.exports.pictures import fit_picture, subject_of, sweep_picture, tolerance_picture
from leastwise.report.exports.shown_tables import table_context
from leastwise.report.exports.windows import short_table
from leastwise.report.markup import render
from leastwise.report.prose import prose
from leastwise.report.report import Report
from leastwise.report.sections.headline import headline, other_answers
from leastwise.report.sections.methods import today
from leastwise.report.sections.remarks import sort_remarks
from leastwise.report.sections.windows import TITLE
from leastwise.study.view import CodeSettings

_MOST_LISTED = 500
_MOST_EQUATIONS, _LONGEST_EQUATION = 4, 260
"""More equations than this, and longer ones, are folded away."""


def html_report(report: Report) -> tuple[str, bytes]:
    points = report.run.points.values or report.run.points
    out = points.out_by_hand.nonzero()[0][:_MOST_LISTED]
    with_formula = [each for each in report.fitted if each.result.specification.model.has_formula]
    leading = with_formula if len(with_formula) <= _MOST_EQUATIONS else [report.focus]
    stated = [each for each in with_formula if each in leading and len(each.result.equation) <= _LONGEST_EQUATION]
    sweep_plot = sweep_picture(report)
    return "-report.html", render(
        "report",
        **table_context(report),
        title=report.study.view.title or subject_of(report),
        today=today(),
        own_notes=prose(report.study.notes),
        styles=_asset("report.css") + _asset("document.css"),
        clipboard=_asset("clipboard.js"),
        headline=_headline(report),
        stated=stated,
        folded=[each for each in with_formula if each not in stated],
        pictures={"fit": fit_picture(report), "sweep": sweep_plot, "tolerance": tolerance_picture(report)},
        windows={"title": TITLE, "table": short_table(report.windows) if report.windows and sweep_plot else None},
        said=sort_remarks(report.run, report.notes, report.fitted, report.with_intervals()),
        code=_code(report),
        more_left_out=int(points.out_by_hand.sum()) - len(out),
        left_out=[(points.rows[at], points.x_axis.text(points.x[at]), points.y_axis.text(points.y[at])) for at in out],
    ).encode()


def _headline(report: Report) -> str:
    assert report.focus
    own = report.focus.subfit.position, report.focus.subfit.norm
    fitted = (each for each in report.batches if (each.batch.position, each.batch.norm) == own and each.has_fit.any())
    others = [each for each in report.fitted if each is not report.focus and each.subfit.group is None]
    return " ".join([headline(report.focus, next(fitted, None), report.differences), *other_answers(others)])


def _asset(name: str) -> str:
    return (files("leastwise.report") / "assets" / name).read_text("utf-8")


def _code(report: Report) -> str:
    """Return the focused curve's code, or why it has none, if it has a tolerance or the study has set its code up."""
    if not report.focus or not (report.focus.result.tolerance or report.study.view.code != CodeSettings()):
        return ""
    try:
        return curve_code(report.focus).text
    except InputError as refusal:
        return str(refusal)
