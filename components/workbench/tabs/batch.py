"""All series: one table of their fits, small pictures of them, and a parameter against the series.

While the tab is open, each request with full effort fits some more series (study/batches/pieces.py). So the page shows
progress and the rows so far, and stopping is only a matter of not asking for more.
"""

from contextlib import suppress
from typing import Any

import numpy as np

from leastwise.components.context import Effort, NothingToShowError, NotYetError
from leastwise.components.edits import Action, Edit, TypedText
from leastwise.components.markup import render
from leastwise.components.parts import Panel, Plot, when
from leastwise.components.workbench.context import Workbench, table_of
from leastwise.components.workbench.session import Listing
from leastwise.components.workbench.sources import change_table
from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.fitting.sample import Positions
from leastwise.report.figures.batch import HEIGHT, WIDTH, Sketch, sketches, trend_figure
from leastwise.report.figures.parts import Figure
from leastwise.report.sections.batch import BY_LABEL, BatchReport
from leastwise.report.theme import group_colour
from leastwise.study.batches.batch import ROWS, Batch, batches_of
from leastwise.study.batches.pieces import all_rows, rows_so_far, take_step
from leastwise.study.cache import remember
from leastwise.study.edits.onward import onward_study
from leastwise.study.edits.series import show_series
from leastwise.study.model import Study
from leastwise.study.record import Name
from leastwise.study.run import MAX_SUBFITS, run_study
from leastwise.study.subfits import StudyRun
from leastwise.study.view import MAX_SHOWN

PAGE_SIZE = 24
_VIEWS = {"table": "Table", "curves": "Curves", "trend": "A parameter against {}"}
# Up to so many series the old table stays, dimmed, until the first step is done. Most are whole by then.
_FEW_SERIES = 1000
# Drawing more points than this is slow work.
_FEW_POINTS = 20_000


def _chosen_batch(run: StudyRun, listing: Listing) -> Batch:
    """Return the batch that was picked, or else that of the active fit."""
    if not (batches := batches_of(run)):
        raise NothingToShowError
    active = run.study.view.active, run.study.fit.main_norm
    return min(batches, key=lambda batch: (batch.name != listing.batch, (batch.position, batch.norm) != active))


def _found(workbench: Workbench) -> BatchReport:
    """Return the rows that there are so far. The first part to ask in a request with full effort adds some."""
    workbench.require(Effort.REST)

    def rows(batch: Batch) -> Table:
        if (done := len(rows_so_far(batch).frame)) < len(batch) and not _is_stopped(workbench, batch):
            if workbench.allows(Effort.FULL):
                take_step(batch)
                workbench.has_awaited_rows = not done or len(batch) <= _FEW_SERIES
            workbench.has_slow_work |= len(rows_so_far(batch).frame) < len(batch)
        return rows_so_far(batch)

    if workbench.batch is None:
        workbench.batch = BatchReport.of(_chosen_batch(workbench.run, workbench.session.listing), rows)
    found = workbench.batch
    just_asked = any(name == "tab" or name.startswith("batch-") for name, _ in workbench.request.edits)
    if not (len(found) or found.refusal or just_asked or len(found.batch) > _FEW_SERIES):
        workbench.require(Effort.REST if _is_stopped(workbench, found.batch) else Effort.FULL)
    return found


def brings_awaited_rows(workbench: Workbench) -> bool:
    """Return whether this reply brings rows that no other slow work should hold up: the first, or any of a few."""
    with suppress(NotYetError, NothingToShowError):
        _found(workbench)
    return workbench.has_awaited_rows


def _is_stopped(workbench: Workbench, batch: Batch) -> bool:
    return workbench.session.listing.stopped == batch.key


def _plotted(found: BatchReport, listing: Listing) -> str:
    """Return the parameter that was picked for the plot, or else the one that tells most."""
    if not found.names:
        raise NothingToShowError
    return listing.plotted if listing.plotted in found.names else found.most_varied


def _sketches(workbench: Workbench, found: BatchReport, positions: Positions) -> dict[int, Sketch]:
    view, listing = workbench.study.view, workbench.session.listing
    if found.column(ROWS)[positions].sum() > _FEW_POINTS and not workbench.allows(Effort.FULL):
        return {}
    same_axes = listing.same_axes and listing.view == "curves"
    key = "sketches", found.batch.key, tuple(positions.tolist()), same_axes, view.log_x, view.log_y, view.reverse_x
    return remember(key, lambda: sketches(found, positions, same_axes))


def _common(workbench: Workbench, found: BatchReport, listed: Positions) -> dict[str, Any]:
    """Return what the templates need in order to draw the series of this page, and the one that is open."""
    listing = workbench.session.listing
    opened = listed[listed == listing.opened]
    return {
        "found": found,
        "listing": listing,
        "opened": next(iter(found.rows(opened)), None),
        "sketches": _sketches(workbench, found, listed if listing.view == "curves" else opened),
        "size": (WIDTH, HEIGHT),
        "colours": {label: group_colour(number) for label, number in workbench.run.shown.items()},
    }


def _board(workbench: Workbench) -> str:
    found, listing = _found(workbench), workbench.session.listing
    if found.refusal:
        return render("refusal", message=found.refusal)
    only_problems = listing.only_problems and found.has_problem.any()
    order = found.order(listing.sort, listing.descending)
    order = order[(found.matching(listing.search) & (found.has_problem | (not only_problems)))[order]]
    pages = max(-(-len(order) // PAGE_SIZE), 1)
    page = min(listing.page, pages)
    listed = order[(page - 1) * PAGE_SIZE :][: PAGE_SIZE * (listing.view != "trend")]
    return render(
        "batch",
        **_common(workbench, found, listed),
        batches=batches_of(workbench.run),
        is_stopped=_is_stopped(workbench, found.batch),
        views={view: label.format(found.heading) for view, label in _VIEWS.items()},
        rows=found.rows(listed),
        matches=len(order),
        page=page,
        pages=pages,
        by_label=BY_LABEL,
        plotted=listing.view == "trend" and found.names and _plotted(found, listing),
    )


def _has_trend(workbench: Workbench) -> bool:
    try:
        return workbench.session.listing.view == "trend" and bool(_found(workbench).names)
    except NotYetError:
        return True


def _draw_trend(workbench: Workbench) -> Figure:
    found = _found(workbench)
    return trend_figure(found, _plotted(found, workbench.session.listing), workbench.request.theme)


def _under_trend(workbench: Workbench) -> str:
    found = _found(workbench)
    plotted = _plotted(found, workbench.session.listing)
    refusal = workbench.session.refusals.get("batch-onward")
    return render("batch-trend", **_common(workbench, found, np.arange(len(found))), plotted=plotted, refusal=refusal)


def _change(workbench: Workbench, changes: dict[str, Any]) -> None:
    workbench.remember(listing=workbench.session.listing.replace(**changes))


def _show_on_plot(study: Study, position: int) -> Study:
    run = run_study(study, table_of(study))
    if run.points.series is None or not 0 <= position < len(run.points.series):
        raise InputError("That series is no longer in the study.")
    if (label := run.points.series[position]) in run.shown:
        return study
    room = min(MAX_SHOWN, MAX_SUBFITS // max(len(batches_of(run)), 1))
    return show_series(study, run.table, [*run.shown, label][-room:])


def _fit_onward(workbench: Workbench, name: str) -> None:
    run = run_study(workbench.study)
    if not batches_of(run):
        raise InputError("This study has no series.")
    listing = workbench.session.listing
    batch = _chosen_batch(run, listing)
    change_table(workbench, *onward_study(batch, all_rows(batch), name))
    workbench.remember(listing=listing)  # Undo then leads back to the same plot.


_EDITS: dict[str, Edit] = {
    "batch-listing": Action(_change, dict[Name, Any]),
    "batch-search": Action(lambda workbench, typed: _change(workbench, {"search": typed.text, "page": 1}), TypedText),
    "batch-show": Edit(_show_on_plot, int, "slow"),
    "batch-onward": Action(_fit_onward, Name, "background", shows_refusal=True),
}
CONTENT = [
    Panel("batch", _board, edits=_EDITS),
    when(
        "trend",
        _has_trend,
        Plot(
            "trend",
            "A parameter of each series, with its standard error",
            _draw_trend,
            "trend",
            pick=Action(lambda workbench, position: _change(workbench, {"opened": position}), int),
        ),
        Panel("under-trend", _under_trend),
    ),
]
