"""A field for a pasted list, and the table that is read off the curves for it."""

from functools import partial
from typing import Any

from leastwise.components.context import Effort
from leastwise.components.controls import Control, text_box
from leastwise.components.markup import render
from leastwise.components.parts import Panel
from leastwise.components.workbench.context import Workbench, view_field
from leastwise.components.workbench.tabs.waiting import slow_panel
from leastwise.report.exports.tables import list_table
from leastwise.report.sections.lists import ListKind

_MOST_SHOWN = 400


def list_field(kind: ListKind, field: str, label: str, **more: Any) -> Control:
    """Return the field of a list. A text that cannot be read stays in the study, with the reason beneath it."""
    more["error"] = lambda workbench: workbench.report.readings(kind).problem or None
    return text_box(field.replace("_", "-"), label, *view_field(field), minRows=1, maxRows=4, spellCheck=False, **more)


def _read_off(kind: ListKind, workbench: Workbench) -> str:
    report = workbench.report
    if not len(report.readings(kind).frame):
        return ""
    workbench.require(Effort.REST)  # Even to ask whether intervals are quick takes passes over the rows.
    curves = report.focused_groups
    workbench.wait_for_slow_intervals(curves)
    has_rows = len(list_table(report, kind, curves)) > 0
    most = _MOST_SHOWN // len(curves)
    return render("read-off", report=report, kind=kind, curves=curves, most=most, has_rows=has_rows)


def list_panel(kind: ListKind) -> Panel:
    return slow_panel(f"{kind}-table", partial(_read_off, kind), "Working out the intervals…")
