"""The files that a study can be saved as. Each entry gives a button on the page and a flag of the command line."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from pkgutil import resolve_name
from typing import NamedTuple

from leastwise.errors import InputError
from leastwise.report.printing.formats import FORMATS, Format
from leastwise.report.report import Report
from leastwise.study.batches.pieces import all_rows
from leastwise.study.model import Study
from leastwise.study.saved import SUFFIX, write_study_file
from leastwise.study.tables import load_source

Writer = Callable[[Report], tuple[str, bytes]]
"""A function that returns the end of a file's name, and its content."""


class Export(NamedTuple):
    write: Writer
    button: str = ""
    """The label of its button under the report in the Export tab, if it has one."""
    help: str = ""
    """The help of its flag `--save-KIND`, if it has one."""
    needs_fit: bool = True
    names_file: bool = False
    """Whether the writer returns the file's whole name."""


def _imported_on_use(name: str) -> Writer:
    """Return the writer `module:function` of this folder. It is imported when called, so that start-up is quick."""
    return lambda report: resolve_name(f"{__package__}.{name}")(report)


def _figure(format: Format, report: Report) -> tuple[str, bytes]:
    from leastwise.report.printing.files import study_figure_file

    return f"-figure.{format}", study_figure_file(report, format).content


EXPORTS = {
    "report": Export(_imported_on_use("html_file:html_report"), "Report (HTML)", "a self-contained HTML report"),
    "workbook": Export(_imported_on_use("workbook:workbook"), "Workbook (xlsx)", "parameters, errors and data as xlsx"),
    "parameters": Export(_imported_on_use("csv_files:parameters_csv"), "Parameters (CSV)", "the parameters as CSV"),
    "data": Export(
        _imported_on_use("csv_files:data_csv"),
        "Data and residuals (CSV)",
        "the data, fitted values and residuals as CSV",
    ),
    "latex": Export(
        _imported_on_use("shown_tables:latex_file"),
        "Tables (LaTeX)",
        "the equations, the report's tables and the methods paragraph as LaTeX",
    ),
    "table": Export(
        _imported_on_use("csv_files:series_csv"), help="a row for every series, shown or not, as CSV", needs_fit=False
    ),
    "components": Export(_imported_on_use("csv_files:components_csv"), help="the table of peaks or pieces as CSV"),
    "curves": Export(_imported_on_use("csv_files:curves_csv"), help="the curve of each peak and the baseline as CSV"),
    "unknowns": Export(_imported_on_use("csv_files:unknowns_csv"), help="the x of each unknown as CSV"),
    "predictions": Export(_imported_on_use("csv_files:predictions_csv"), help="y at each x of --at-each as CSV"),
    "slope": Export(_imported_on_use("csv_files:slopes_csv"), help="the curve and its derivative as CSV"),
    "sweep": Export(
        _imported_on_use("csv_files:windows_csv"), help="the answers in each range of --sweep as CSV", needs_fit=False
    ),
    "script": Export(
        _imported_on_use("scripts.study:study_script"),
        help="a numpy and scipy script that makes the fit again (a zip with its data, above 2,000 rows)",
    ),
    "code": Export(
        _imported_on_use("code.curves:code_file"),
        help="each curve as a function; the ending .c, .js, .m or .R gives the language",
        names_file=True,
    ),
    "focused-code": Export(_imported_on_use("code.curves:focused_code_file"), names_file=True),
    "study": Export(
        lambda report: (SUFFIX, write_study_file(report.study, report.table)),
        help=f"the study with its data, for the workbench; end the name with {SUFFIX}",
        needs_fit=False,
    ),
    **{f"figure-{format}": Export(partial(_figure, format), needs_fit=False) for format in FORMATS},
}


def export(report: Report, kind: str) -> tuple[str, bytes]:
    """Return a name for the file, and its content."""
    if EXPORTS[kind].needs_fit and not report.fitted:
        raise InputError(f"There is no fit to export. {report.run.why_unfitted}")
    source = report.study.source
    stem = re.sub(r"[^\w-]+", "-", PurePosixPath(source.name or source.key).stem).strip("-")
    ending, content = EXPORTS[kind].write(report)
    return ending if EXPORTS[kind].names_file else (stem[:60] or "study") + ending, content


def export_link(link: str, kind: str) -> tuple[str, bytes]:
    from leastwise.study.link import decode

    study = decode(link, Study)
    return export(Report(study, load_source(study.source), fit_batch=all_rows), kind)
