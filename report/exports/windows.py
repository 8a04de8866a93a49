"""The answer against the window, as a table, as JSON values and as text."""

from typing import Any

import pandas as pd

from leastwise.fitting.windows.answers import RATE
from leastwise.fitting.windows.choice import spread_out
from leastwise.report.exports.tables import by_fit
from leastwise.report.report import Report
from leastwise.report.sections.lists import rows_of
from leastwise.report.sections.windows import TIMES, WindowSweep
from leastwise.study.subfits import Subfit

LISTED = 12
"""The windows of each curve that are listed for a reader."""


def windows_table(report: Report) -> pd.DataFrame:
    """Return a row for each curve and window; none if the study does not ask for them."""
    if not (sweep := report.windows) or sweep.problem:
        return pd.DataFrame()
    tables = {each.subfit.label: sweep.table(each).rename(columns={"fit": "fit′"}) for each in sweep.curves}
    table = by_fit(tables, named=True)
    return table[sorted(table, key=lambda name: name in ("origin", "interval", "problem"))]


def windows_record(report: Report, subfit: Subfit) -> dict[str, Any]:
    sweep = report.windows
    if not sweep or not (own := [each for each in sweep.curves if each.subfit is subfit]):
        return {}
    asked = {"vary": sweep.asked.vary, "width": sweep.width, "level": report.study.view.level, "notes": sweep.notes}
    return {"window_sweep": asked | {"windows": rows_of(sweep.table(own[0]))}}


def short_table(sweep: WindowSweep) -> pd.DataFrame:
    """Return the plotted answer in a few of each curve's windows, with headings for a reader."""
    level, rows = f"{sweep.run.study.view.level * 100:g}%", []
    times = [name for name in TIMES if sweep.plotted == RATE and name in sweep.headings]
    for each in sweep.curves:
        answers, (values, *_, low, high) = each.swept.answers, each.numbers(sweep.plotted)
        (listed,) = (answers.wants_intervals & (answers.problems == "")).nonzero()
        for at in listed[spread_out(len(listed), LISTED)]:
            window = sweep.label(each.swept.windows.low[at], each.swept.windows.high[at])
            numbers = [values[at], low[at], high[at], *(each.numbers(name)[0, at] for name in times)]
            rows.append([each.subfit.label, window, answers.rows[at], *numbers])
    titles = [str(sweep.headings[name]) for name in (sweep.plotted, *times)]
    headings = ["Fit", "Range of x", "Rows", titles[0], f"{level} low", f"{level} high", *titles[1:]]
    headings[3] += "′" * (headings.count(headings[3]) > 1)
    return pd.DataFrame(rows, columns=headings).iloc[:, int(len(sweep.curves) == 1) :]
