"""The tables that the saved report shows, and a LaTeX file of them."""

from contextlib import suppress
from typing import Any

from leastwise.errors import InputError
from leastwise.report.copying.cells import read_tables
from leastwise.report.copying.latex import escaped, for_latex
from leastwise.report.exports.equations import equation_as
from leastwise.report.markup import render
from leastwise.report.report import Report
from leastwise.report.sections.answer import ModelAnswer, answers_by_model
from leastwise.report.sections.remarks import sort_remarks
from leastwise.report.sections.slopes import slope_listing


def paper_answers(report: Report) -> list[ModelAnswer]:
    """Return what report-parameters.html shows, with intervals by the method that the study has chosen."""
    return answers_by_model(report.fitted, {each: each.intervals for each in report.with_intervals()})


def table_context(report: Report) -> dict[str, Any]:
    """Return what report-tables.html needs. The table of all series stands for any that were shown unasked."""
    answers = paper_answers(report) if report.study.view.shown or not report.run.hides_series else []
    return {"report": report, "answers": answers, "slopes": slope_listing(report.run, report.fitted)}


def latex_file(report: Report) -> tuple[str, bytes]:
    return "-results.tex", as_latex(report).encode()


def as_latex(report: Report) -> str:
    """Return any faults, the equations, the tables and the methods paragraph, to be put into a document."""
    faults = sort_remarks(report.run, report.notes, report.fitted, report.with_intervals()).faults
    parts = [r"% Needs \usepackage{amsmath}", *(rf"\textbf{{{escaped(fault)}}}" for fault in faults)]
    for each in report.fitted:
        with suppress(InputError):  # A spline has no equation.
            label = f"{escaped(each.label)}: " * (len(report.fitted) > 1)
            # A long equation breaks over lines in a paragraph, and would not in a display.
            equation = rf"$\displaystyle {equation_as(each.result, 'latex')}$"
            parts.append(rf"\begin{{flushleft}}{{}}{label}{equation}\end{{flushleft}}")
    parts += [for_latex(table).rstrip() for table in read_tables(render("report-tables", **table_context(report)))]
    return "\n\n".join([*parts, rf"\paragraph{{Methods}} {escaped(report.methods)}"]) + "\n"
