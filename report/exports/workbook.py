"""The report as an xlsx workbook."""

import math

import pandas as pd

from leastwise.report.exports.components import components_table, curves_table
from leastwise.report.exports.facts import study_facts
from leastwise.report.exports.series_table import series_table
from leastwise.report.exports.slopes import slopes_table
from leastwise.report.exports.tables import (
    data_table,
    difference_table,
    error_table,
    light_table,
    list_notes,
    list_table,
    parameter_table,
    prediction_table,
    quantity_table,
    value_table,
)
from leastwise.report.exports.windows import windows_table
from leastwise.report.exports.xlsx import check_rows, to_xlsx
from leastwise.report.report import Report
from leastwise.report.sections.lists import LIST_TITLES
from leastwise.report.sections.slopes import has_slopes
from leastwise.study.workers import WRITING

_METHODS = "Methods"


def workbook(report: Report) -> tuple[str, bytes]:
    values = report.run.points.values
    check_rows(len((values or report.run.points).y))
    on_lists = [note for kind in LIST_TITLES for note in list_notes(report, kind)]
    on_lists += [f"Ranges: {note}" for note in report.windows.notes] if report.windows else []
    sheets = {
        "Parameters": parameter_table(report),
        "Errors": error_table(report),
        "Data": data_table(report),
        "Notes": pd.DataFrame({"notes": [*report.ranked_notes, *on_lists, *filter(None, [report.table.credit])]}),
        "Setup": pd.DataFrame(study_facts(report).items(), columns=["setting", "value"]),
    }
    if values:
        sheets["Replicates"] = value_table(report, values)
    answers = {"Quantities": quantity_table(report), "Predictions": prediction_table(report)}
    # A cell cannot hold the infinite end of an interval.
    answers["Ranges"] = windows_table(report).replace([-math.inf, math.inf], math.nan)
    answers |= {"Components": components_table(report, wait=True), "Component curves": curves_table(report)}
    answers |= {"Slopes": slopes_table(report)} if has_slopes(report.run) else {}
    answers["Differences"] = difference_table(report)
    answers["All series"] = series_table(report)
    answers["Little weight"] = light_table(report)
    answers |= {title: list_table(report, kind, report.fitted) for kind, title in LIST_TITLES.items()}
    sheets |= {name: sheet for name, sheet in answers.items() if len(sheet)}
    sheets[_METHODS] = pd.DataFrame({"methods": [report.methods]})
    return "-results.xlsx", to_xlsx(sheets, {_METHODS}, WRITING.get())
