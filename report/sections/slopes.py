"""The derivative of a fitted curve, as a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from leastwise.report.numbers import percent
from leastwise.report.sections.lists import readings_of
from leastwise.report.sections.subfit import SubfitReport
from leastwise.study.subfits import StudyRun

LISTED, EXPORTED = 21, 201
"""The evenly spaced x that are listed for a reader, and those that go into a file."""


def has_slopes(run: StudyRun) -> bool:
    return run.study.view.slope and len(run.points.predictors) == 1


def slope_label(run: StudyRun) -> str:
    """Return the name of the derivative, with its unit if that is known."""
    units = run.focus and run.focus.result.all_units
    if not units or units.x in ("", "1"):
        return "Slope"
    return f"Slope ({' '.join(filter(None, [units.y * (units.y != '1'), 'per', units.x]))})"


def slope_places(each: SubfitReport, rows: int = LISTED) -> Any:
    """Return the study's list of x or, if it has none, so many along the fitted range."""
    readings = readings_of(each.run, "predictions")
    listed = readings.of_group(each.subfit.group)["x"].to_numpy() if len(readings.frame) else ()
    return listed if len(listed) else each.run.points.x_axis.values(np.linspace(*each.subfit.extent, rows))


def slope_table(each: SubfitReport, rows: int = LISTED) -> pd.DataFrame:
    """Return x, y, the slope and the ends of its interval."""
    slope, low, high, *_ = each.intervals.slope_band(x := slope_places(each, rows))
    table = pd.DataFrame({"x": x, "y": each.result.predict(x), "slope": slope, "low": low, "high": high})
    return table.astype({"low": float, "high": float})


def slope_listing(run: StudyRun, curves: Sequence[SubfitReport]) -> dict[str, Any] | None:
    """Return what the template of slopes shows, or None if the study does not ask for them."""
    return (
        {"label": slope_label(run), "tables": {each: slope_table(each) for each in curves}} if has_slopes(run) else None
    )


def with_headings(run: StudyRun, table: pd.DataFrame) -> pd.DataFrame:
    """Return a table of slopes with headings for a reader."""
    level, points = percent(run.study.view.level), run.points
    headings = [points.x_axis.label, f"Fitted {points.y_axis.label}", slope_label(run), f"{level} low", f"{level} high"]
    headings[0] += "′" * (headings[0] in headings[1:])
    return table.set_axis(headings, axis=1)
