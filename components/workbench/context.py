"""The workbench during one request: its study, and the report that its parts share."""

import contextlib
from collections.abc import Callable, Iterable
from typing import Any

from leastwise.components.context import Context, Effort, NothingToShowError
from leastwise.components.workbench.session import Tool, WorkbenchSession
from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.fitting.models.assembled import Assembled
from leastwise.lazy import lazy
from leastwise.report.figures.scene import followed_range
from leastwise.report.report import FEW_SUBFITS, Report
from leastwise.report.sections.batch import BatchReport
from leastwise.report.sections.subfit import SubfitReport
from leastwise.server.lanes import Lane
from leastwise.study.axis import Axis
from leastwise.study.cache import digest
from leastwise.study.model import Study
from leastwise.study.motion import Motion
from leastwise.study.preparing.points import Points, select_points
from leastwise.study.preparing.table import PreparedTable, prepare_table
from leastwise.study.record import OPEN
from leastwise.study.run import long_joint_fits
from leastwise.study.subfits import StudyRun
from leastwise.study.tables import column_axis, load_source

# Rows up to which checks and intervals keep up with a moving control, and from which a redraw is slow work.
SMALL, LARGE = 2_000, 50_000


class Workbench(Context[Study, WorkbenchSession]):
    session_type = WorkbenchSession
    batch: BatchReport | None = None
    """The table of all series, once the first part that shows it has asked."""
    has_awaited_rows = False
    """Whether this request has worked out rows of that table which the person is waiting for."""

    @property
    def study(self) -> Study:
        return self.state

    @property
    def assembly(self) -> Assembled | None:
        """The active fit's model, if it has parts that can be pointed at."""
        model = self.study.fit.resolved
        return model if isinstance(model, Assembled) and len(self.study.x) == 1 else None

    @property
    def tool(self) -> Tool:
        return "point" if self.session.tool == "part" and not self.assembly else self.session.tool

    def lane(self) -> Lane:
        if self.session.has_long_joint:
            return "background"
        study, edited = self.study, {name for name, _ in self.request.edits}
        follows = self.request.effort == Effort.MOVE and self.session.minima
        searches = not follows and not all(fit.is_direct for fit in study.fits)
        searches = searches or bool(edited & {"model", "candidate", "formula"})
        with contextlib.suppress(InputError):
            if sum(len(fit.norms) for fit in study.fits) * len(load_source(study.source).frame) > LARGE:
                # Seconds of work at the worker's priority would starve the background processes of the cores.
                losses = (fit.loss(norm) for fit in study.fits for norm in fit.norms)
                other_norms = edited & {"norms", "noise"} or study.family or not all(loss.quadratic for loss in losses)
                return "background" if searches or other_norms else "large"
        return "slow" if searches or study.group else "quick"

    @lazy
    def awaited(self) -> str:
        """The key of the long joint fits, while they are left to a request with full effort, which can be aborted."""
        try:
            long = long_joint_fits(self.study)
        except InputError:
            long = []
        are_made = self.request.effort == Effort.FULL or all(each.is_ready for each in long)
        key = "" if are_made else digest(*(each.key for each in long))
        self.remember(has_long_joint=bool(long) and are_made)
        self.has_slow_work |= key not in ("", self.session.stopped_joint)
        return key

    def allows(self, effort: Effort) -> bool:
        """Until a joint fit is made its curves are provisional, and get no more work than those of a move."""
        return effort == Effort.MOVE if self.awaited else super().allows(effort)

    @lazy
    def _attempt(self) -> tuple[Table | None, Report | None, InputError | None]:
        table, minima = None, self.session.minima
        motion = Motion(minima, joins=False) if self.awaited else Motion(minima, self.session.settled)
        try:
            table = load_source(self.study.source)
            report = Report(self.study, table, None if self.allows(Effort.REST) else motion)
            motion = Motion.after(report.run)
        except InputError as refusal:
            return table, None, refusal
        self.remember(minima=motion.minima, settled=motion.settled)
        return table, report, None

    @property
    def refusal(self) -> InputError | None:
        """Why the study has no results, if it has none."""
        return self._attempt[2]

    @property
    def stored_table(self) -> Table:
        return _present(self._attempt[0])

    @lazy
    def table(self) -> PreparedTable:
        """The table as the study has prepared it."""
        try:
            return prepare_table(self.study, self.stored_table)
        except InputError:
            raise NothingToShowError from None

    @property
    def points(self) -> Points:
        """The study's points, which it may have even if its fits are refused."""
        try:
            return select_points(self.study, self.stored_table)
        except InputError:
            raise NothingToShowError from None

    @property
    def x_axis(self) -> Axis:
        if not self.refusal:
            return self.run.points.x_axis
        table, name = self.table, self.study.x[0]
        return column_axis(table, _present(name if name in table.frame else None))

    @property
    def report(self) -> Report:
        return _present(self._attempt[1])

    @property
    def run(self) -> StudyRun:
        return self.report.run

    @property
    def focus(self) -> SubfitReport:
        """The curve that the tabs give details of."""
        return _present(self.report.focus)

    @lazy
    def is_following(self) -> bool:
        """Whether the plot keeps to the range of x that is fitted."""
        return self.study.view.zoom_x == OPEN and not self.refusal and followed_range(self.run) != OPEN

    @property
    def effort_of_checks(self) -> Effort:
        """The effort of work that takes a few passes over the rows."""
        return Effort.MOVE if len(self.run.points.y) <= SMALL and len(self.run.subfits) <= FEW_SUBFITS else Effort.REST

    def wait_for_errors(self) -> None:
        """Raise `NotYetError` while a joint fit is awaited, or a control moves on a table whose errors take long."""
        is_quick = len(self.run.points.y) <= LARGE and (self.request.effort == Effort.MOVE or not self.awaited)
        self.require(Effort.MOVE if is_quick else Effort.REST)

    def wait_for_intervals(self) -> None:
        """Raise `NotYetError` if the focused curve's intervals take more work than this request may do."""
        self.require(self.effort_of_checks)
        self.wait_for_slow_intervals([self.focus])

    def wait_for_band(self) -> None:
        if self.study.view.band != "none" and self.report.focus:
            self.require(self.effort_of_checks)
            self.wait_for_slow_intervals(self.report.focused_groups)

    def wait_for_slow_intervals(self, curves: Iterable[SubfitReport]) -> None:
        """Raise `NotYetError` if the intervals of any of these curves take seconds, which this request may not."""
        if not all(each.intervals_are_quick for each in curves):
            self.require(Effort.FULL)

    def allows_corrections(self) -> bool:
        """Return whether each ± that is too small gets its intervals now. While a control moves, none does."""
        return self.allows(Effort.REST) and (self.report.corrections_are_quick or self.allows(Effort.FULL))


def _present(value: Any) -> Any:
    if value is None:
        raise NothingToShowError
    return value


Binding = tuple[Callable[[Workbench], Any], Callable[[Study, Any], Study]]
"""What a control shows, and what it changes."""


def view_field(name: str) -> Binding:
    """Bind a control to a field of the study's view."""
    return lambda workbench: getattr(workbench.study.view, name), lambda study, value: study.with_view(**{name: value})


def fit_field(name: str) -> Binding:
    """Bind a control to a field of the active fit."""
    return lambda workbench: getattr(workbench.study.fit, name), lambda study, value: study.with_fit(**{name: value})


def table_of(study: Study) -> Table:
    return load_source(study.source)


def prepared_table_of(study: Study) -> PreparedTable:
    return prepare_table(study, table_of(study))


def points_of(study: Study) -> Points:
    return select_points(study, table_of(study))


def x_axis_of(study: Study) -> Axis:
    table = prepared_table_of(study)
    return column_axis(table, table.column(study.x[0]))
