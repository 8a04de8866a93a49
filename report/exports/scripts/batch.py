"""The script that fits every series of a batch again."""

import numpy as np

from leastwise.fitting.fit import read_columns
from leastwise.report.exports.scripts.cases import Case, case_files, numbered
from leastwise.report.exports.scripts.model import free_parameters
from leastwise.report.report import Report
from leastwise.report.sections.batch import BatchReport


def batch_files(report: Report) -> dict[str, bytes]:
    """Return a script and its two files for each table of series that are not all shown, and are fitted separately."""
    batches = [each for each in report.batches if not each.batch.specification.shared] if _wanted(report) else []
    files = map(_files, batches, numbered("all-series", len(batches)))
    return {name: content for each in files for name, content in each.items()}


def _wanted(report: Report) -> bool:
    return report.run.hides_series and not any(each.refusal for each in report.batches)


def _files(found: BatchReport, stem: str) -> dict[str, bytes]:
    soundest_first = np.lexsort([found.has_problem, ~found.has_fit])
    # A spline's knots and a tolerance's terms differ from series to series, so only those shown have a script.
    if (example := found.result(soundest_first[0])) is None or example.curve.penalty or example.tolerance:
        return {}
    index, codes = found.batch.rows()
    chosen = np.flatnonzero(found.has_fit[codes])
    chosen = chosen[codes[chosen].argsort(kind="stable")]
    columns = found.batch.run.points.columns(index[chosen]) | {"rows": codes[chosen] + 1}
    sample, _ = read_columns(example.specification, **columns)
    edges = np.searchsorted(sample.rows, np.arange(len(found) + 1) + 1).tolist()
    # A series that counts x from elsewhere than 0 says so as its problem.
    results = {at: found.result(at) for at in np.flatnonzero(found.is_doubtful).tolist()}
    origins = {at: result.curve.origin for at, result in results.items() if result}
    starts = found.table.frame[free_parameters(example)].to_numpy().tolist()
    cases = (
        Case(label, (edges[at], edges[at + 1]), origins.get(at, 0.0), starts[at])
        for at, label in enumerate(found.labels.tolist())
        if found.has_fit[at]
    )
    return case_files(stem, "series", example, sample, cases)
