"""The report and the files of tables to download, and the tables and the methods paragraph to copy."""

from dash import html

from leastwise.components.context import Effort
from leastwise.components.controls import plain_button
from leastwise.components.edits import remembering
from leastwise.components.markup import render
from leastwise.components.parts import Panel, when
from leastwise.components.workbench.context import Workbench
from leastwise.components.workbench.tabs.waiting import slow_panel
from leastwise.report.exports.registry import EXPORTS
from leastwise.report.exports.shown_tables import paper_answers

_OPENER = "show-tables"
_CELLS_PER_SECOND = 1_200_000  # of a workbook, as `python -m benchmarks exports` finds


def _to_copy(workbench: Workbench) -> str:
    workbench.require(Effort.FULL)  # The intervals of every curve, and the tests, can take seconds.
    return render("to-copy", report=workbench.report, answers=paper_answers(workbench.report))


def _workbook_wait(workbench: Workbench) -> str:
    """Say how long a large workbook takes. The styles show this only while its button is busy."""
    run = workbench.run
    rows, curves = len(run.points.y), len({(each.position, each.norm) for each in run.subfits})
    cells = rows * (2 + len(run.study.x) + 3 * curves) + (5 * len(run.points.values.y) if run.points.values else 0)
    seconds = round(cells / _CELLS_PER_SECOND)
    return render("workbook-wait", rows=len((run.points.values or run.points).y), seconds=seconds) if seconds else ""


_DOWNLOADS = [
    *(plain_button(each.button, "download", "export", kind) for kind, each in EXPORTS.items() if each.button),
    when(
        "table-of-series",
        lambda workbench: workbench.study.group is not None,
        plain_button("All series (CSV)", "download", "export", "table"),
        className="contents",
    ),
]
REPORT = html.Section(
    [
        Panel(
            "report-opener",
            lambda workbench: render("report-opener", is_open=workbench.session.shows_tables),
            "opener",
            edits={_OPENER: remembering("shows_tables", bool)},
        ),
        html.Div(_DOWNLOADS, className="export-files"),
        Panel("workbook-wait", _workbook_wait, "hint"),
        when(
            "tables-to-copy",
            lambda workbench: workbench.session.shows_tables,
            slow_panel("to-copy", _to_copy, "Working out the intervals…", _OPENER),
            className="needs-width",
        ),
    ],
    className="stack",
)
