"""The components of a report's fits as tables: their numbers, and their curves."""

import pandas as pd

from leastwise.fitting.inference.components import component_curves
from leastwise.report.exports.tables import named_columns
from leastwise.report.report import Report


def components_table(report: Report, *, wait: bool = False) -> pd.DataFrame:
    """Return a row for each peak or piece of each fit. Unless it can `wait`, slow intervals give way to brief ones."""
    with_intervals, rows = report.with_intervals(wait=wait), []
    for each in (each for each in report.fitted if each.component_rows):
        found = each.intervals if each in with_intervals else each.brief_intervals
        about = {"interval": found and (found.reason or f"{found.level * 100:g}%, {found.method}")}
        rows += [{"fit": each.label, **record, **about} for record in each.components(found).records()]
    return pd.DataFrame(rows)


def curves_table(report: Report) -> pd.DataFrame:
    """Return each fit's rows, with its curve and the curves that add up to it."""
    points, tables = report.run.points, [pd.DataFrame()]
    for subfit in report.run.fitted:
        if subfit.result.specification.model.summands:
            x, result = points.arguments(subfit.index), subfit.result
            given = [("fit", subfit.label), *x.items(), (report.study.y_name, points.y[subfit.index])]
            tables.append(named_columns([*given, ("fitted", result.predict(x)), *component_curves(result, x).items()]))
    return pd.concat(tables)
