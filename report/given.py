"""The report on a fit that was made in Python."""

from dataclasses import dataclass
from typing import Any

from leastwise.data.table import Table
from leastwise.fitting.groups.result import GroupedResult
from leastwise.fitting.result import require_result
from leastwise.fitting.severity import ranked
from leastwise.lazy import lazy
from leastwise.report.report import Report
from leastwise.report.sections.notes import attributed
from leastwise.study.batches.batch import Batch, rows_of
from leastwise.study.given import Fitted, Given
from leastwise.study.subfits import StudyRun


@dataclass(frozen=True, eq=False, kw_only=True)
class GivenReport(Report):
    """A copy with another view of its study has the same results."""

    given: Given

    @lazy
    def run(self) -> StudyRun:
        return self.given.run(self.study)

    @property
    def cell_notes(self) -> list[str]:
        """The notes and the checks' remarks, gravest first. The answer itself says where its errors would mislead."""
        return ranked([*self.notes.all, *attributed(self.run, {each.label: each.remarks for each in self.fitted})])


def report_of(fitted: Fitted, **view: Any) -> GivenReport:
    """Return the report on what `fit` or `fit_groups` returned. `view` has fields of a study's view."""
    if not isinstance(fitted, GroupedResult):
        require_result(fitted)
    given = Given(fitted)

    def all_series(batch: Batch) -> Table:
        assert isinstance(fitted, GroupedResult)
        return rows_of(fitted, [given.labels[text] for text in batch.series])

    return GivenReport(given.study.with_view(**given.as_in_view(view)), given.table, fit_batch=all_series, given=given)
