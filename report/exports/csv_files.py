"""Tables as CSV files. Those of the parameters and the data also say all that is needed to cite their fits."""

import codecs
import io

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from leastwise.errors import InputError
from leastwise.report.copying.office import inert
from leastwise.report.exports.components import components_table, curves_table
from leastwise.report.exports.facts import listed, sentences, study_facts
from leastwise.report.exports.series_table import series_table
from leastwise.report.exports.slopes import slopes_table
from leastwise.report.exports.tables import data_table, list_problems, list_table, parameter_table, unused_name
from leastwise.report.exports.windows import windows_table
from leastwise.report.report import Report
from leastwise.report.sections.lists import ListKind


def parameters_csv(report: Report) -> tuple[str, bytes]:
    return "-parameters.csv", _to_csv(parameter_table(report, complete=True))


def data_csv(report: Report) -> tuple[str, bytes]:
    """Write the data, and a last column that tells of the file and the fits, with one fact in each row."""
    sheet, said = data_table(report), listed(study_facts(report))
    said += [sentence for of_subfit in sentences(report).values() for sentence in of_subfit]
    # Facts share rows if there are too few. Spare rows get a dot, since some programs drop a row with an empty cell.
    per_row = -(-len(said) // len(sheet))
    about = [" | ".join(said[start : start + per_row]) for start in range(0, len(said), per_row)]
    sheet[unused_name("about", sheet)] = pd.Categorical(about + ["."] * (len(sheet) - len(about)))
    return "-fitted.csv", _to_csv(sheet)


def series_csv(report: Report) -> tuple[str, bytes]:
    if not len(sheet := series_table(report)):
        no_series = "There are no series to make a table of. They come from a column, several y columns or files."
        raise InputError(report.batches[0].refusal if report.batches else no_series)
    return "-series.csv", _to_csv(sheet)


def windows_csv(report: Report) -> tuple[str, bytes]:
    if not len(sheet := windows_table(report)):
        raise InputError(report.windows.problem if report.windows else "The study does not ask for other ranges.")
    return "-ranges.csv", _to_csv(sheet)


def components_csv(report: Report) -> tuple[str, bytes]:
    if not len(sheet := components_table(report)):
        raise InputError("The fit has no peaks or pieces to make a table of. They come from peaks, segments or levels.")
    return "-components.csv", _to_csv(sheet)


def curves_csv(report: Report) -> tuple[str, bytes]:
    if not len(sheet := curves_table(report)):
        raise InputError("The fit is no sum of curves, as one of peaks is. Its fitted values are with the data.")
    return "-curves.csv", _to_csv(sheet)


def slopes_csv(report: Report) -> tuple[str, bytes]:
    return "-slopes.csv", _to_csv(slopes_table(report))


def unknowns_csv(report: Report) -> tuple[str, bytes]:
    return _list_csv(report, "unknowns", "There are no unknowns. Give their y in a list, or in rows that have no x.")


def predictions_csv(report: Report) -> tuple[str, bytes]:
    return _list_csv(report, "predictions", "There is no list of x to give y for.")


def _list_csv(report: Report, kind: ListKind, if_empty: str) -> tuple[str, bytes]:
    if not len(sheet := list_table(report, kind, report.fitted)):
        raise InputError(" ".join(list_problems(report, kind)) or if_empty)
    return f"-{kind}.csv", _to_csv(sheet)


def _inert_table(sheet: pd.DataFrame) -> pd.DataFrame:
    safe = sheet.copy(deep=False)
    for name, texts in sheet.select_dtypes(exclude=["number", "bool", "datetime"]).items():
        safe[name] = texts.map(inert)
    return safe.rename(columns=inert)


def _to_csv(sheet: pd.DataFrame) -> bytes:
    """Write a table with a mark that tells Excel it is UTF-8, and an apostrophe before text that it would run."""
    safe = _inert_table(sheet)
    for name in safe.select_dtypes("datetime"):
        if safe[name].equals(safe[name].dt.floor("s")):
            safe[name] = safe[name].dt.as_unit("s")
    content = io.BytesIO()
    content.write(codecs.BOM_UTF8)
    pyarrow.csv.write_csv(pa.Table.from_pandas(safe, preserve_index=False), content)
    return content.getvalue()
