"""The derivatives of all of a report's curves, as one table."""

import pandas as pd

from leastwise.report.exports.tables import by_fit
from leastwise.report.report import Report
from leastwise.report.sections.slopes import EXPORTED, slope_table, with_headings


def slopes_table(report: Report) -> pd.DataFrame:
    """Return the slopes of one curve after another. Where there are several, `fit` names each."""
    tables = {each.label: with_headings(report.run, slope_table(each, EXPORTED)) for each in report.fitted}
    return by_fit(tables, named=len(tables) > 1)
