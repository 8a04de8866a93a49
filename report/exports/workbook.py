"""The report as an xlsx workbook."""

import io
import math
import tempfile
from collections.abc import Mapping

import pandas as pd
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from leastwise.errors import InputError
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
from leastwise.report.report import Report
from leastwise.report.sections.lists import LIST_TITLES
from leastwise.report.sections.slopes import has_slopes

_MOST_ROWS = 1_048_575
_METHODS = "Methods"


def workbook(report: Report) -> tuple[str, bytes]:
    values = report.run.points.values
    too_long = f"A workbook holds {_MOST_ROWS:,} rows, and there are more. Export the data as CSV."
    if len((values or report.run.points).y) > _MOST_ROWS:
        raise InputError(too_long)
    on_lists = [note for kind in LIST_TITLES for note in list_notes(report, kind)]
    on_lists += [f"Windows: {note}" for note in report.windows.notes] if report.windows else []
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
    answers["Windows"] = windows_table(report).replace([-math.inf, math.inf], math.nan)
    answers |= {"Components": components_table(report, wait=True), "Component curves": curves_table(report)}
    answers |= {"Slopes": slopes_table(report)} if has_slopes(report.run) else {}
    answers["Differences"] = difference_table(report)
    answers["All series"] = series_table(report)
    answers["Little weight"] = light_table(report)
    answers |= {title: list_table(report, kind, report.fitted) for kind, title in LIST_TITLES.items()}
    sheets |= {name: sheet for name, sheet in answers.items() if len(sheet)}
    sheets[_METHODS] = pd.DataFrame({"methods": [report.methods]})
    if any(len(sheet) > _MOST_ROWS for sheet in sheets.values()):
        raise InputError(too_long)
    return "-results.xlsx", _to_workbook(sheets)


def _to_workbook(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    content = io.BytesIO()
    options = {"constant_memory": True, "nan_inf_to_errors": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    # The rows wait in temporary files. As a context manager, a workbook would finish writing them even after Ctrl+C.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        book = xlsxwriter.Workbook(content, {**options, "tmpdir": folder})
        bold, wrapped = book.add_format({"bold": True}), book.add_format({"text_wrap": True, "valign": "top"})
        for name, sheet in sheets.items():
            page = book.add_worksheet(name)
            # Left to itself, the library makes formulas and links of text that looks like them.
            page.add_write_handler(str, lambda page, *cell: page.write_string(*cell))
            page.set_column(0, sheet.shape[1] - 1, *((120, wrapped) if name == _METHODS else (19,)))
            page.freeze_panes(1, 0)
            page.write_row(0, 0, list(sheet.columns), bold)
            for number, row in enumerate(sheet.astype(object).where(sheet.notna(), None).to_numpy().tolist(), 1):
                page.write_row(number, 0, row)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # The OSError that it wraps, such as that of a full disk.
    return content.getvalue()
