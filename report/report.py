"""The report: all that can be said of a study. The page, the command line and every export render it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from leastwise.data.table import Table
from leastwise.fitting.inference.comparison import Score, compare
from leastwise.fitting.inference.description import NOT_THE_WHOLE, caution
from leastwise.fitting.inference.uncertainty import Uncertainty, is_quick
from leastwise.fitting.severity import ranked
from leastwise.lazy import lazy
from leastwise.report.sections.batch import BatchReport
from leastwise.report.sections.differences import Comparison, comparable_names, compare_series
from leastwise.report.sections.errors import ErrorTable
from leastwise.report.sections.lists import ListKind, readings_of
from leastwise.report.sections.methods import methods_paragraph
from leastwise.report.sections.notes import MainChecks, Notes, attributed, check_main_norms, gather_notes
from leastwise.report.sections.setup import ChangedCell, Setup, changed_cells, describe_setup
from leastwise.report.sections.subfit import SubfitReport
from leastwise.report.sections.windows import WindowSweep
from leastwise.study.batches.batch import Batch, batches_of
from leastwise.study.cache import remember
from leastwise.study.model import Study
from leastwise.study.motion import Motion
from leastwise.study.readings import Readings
from leastwise.study.run import run_study
from leastwise.study.subfits import StudyRun, Subfit

# Resampling and profiling take time, so a reader waits for those of every subfit only while they are few.
FEW_SUBFITS = 6


@dataclass(frozen=True, eq=False)
class Report:
    """Each section is worked out when it is first read, so a rendering pays only for what it shows."""

    study: Study
    table: Table
    motion: Motion | None = None
    """Given while a control moves, so that slow fits take short cuts."""
    fit_batch: Callable[[Batch], Table] = Batch.fit_series
    """How all series get fitted: a server takes the rows that it has kept, and a terminal shows progress."""

    @lazy
    def run(self) -> StudyRun:
        return run_study(self.study, self.table, self.motion)

    @lazy
    def subfits(self) -> list[SubfitReport]:
        return [SubfitReport(self.run, subfit) for subfit in self.run.subfits]

    @lazy
    def fitted(self) -> list[SubfitReport]:
        """The subfits that have a result."""
        return [each for each in self.subfits if each.subfit.answers]

    @lazy
    def focus(self) -> SubfitReport | None:
        """The subfit that details are given of, where there is room for one only."""
        return next((each for each in self.fitted if each.subfit is self.run.focus), None)

    @lazy
    def batches(self) -> list[BatchReport]:
        """For each fit and norm, the table of all series, whether they are shown or not."""
        return [BatchReport.of(batch, self.fit_batch) for batch in batches_of(self.run)]

    @lazy
    def windows(self) -> WindowSweep | None:
        """The answer against the window, if the study asks for it."""
        return WindowSweep(self.run, asked) if (asked := self.study.view.sweep) else None

    @lazy
    def setup(self) -> Setup:
        return describe_setup(self.run)

    @lazy
    def changed_cells(self) -> list[ChangedCell]:
        return changed_cells(self.run)

    @lazy
    def errors(self) -> ErrorTable:
        return ErrorTable(self.fitted, self.study.fit.p)

    @lazy
    def notes(self) -> Notes:
        return gather_notes(self.run)

    @lazy
    def warnings(self) -> list[str]:
        """The warnings of all subfits. One that holds for only some of them names those."""
        return attributed(self.run, {each.label: each.warnings for each in self.fitted})

    @property
    def ranked_notes(self) -> list[str]:
        """All notes and warnings, with the gravest first."""
        return ranked([*self.notes.all, *self.warnings])

    @lazy
    def main_checks(self) -> MainChecks:
        return check_main_norms(self.run, self.fitted)

    @lazy
    def scores(self) -> dict[SubfitReport, Score]:
        """The AICc, BIC and cross-validated error of each subfit."""
        key = "scores", tuple((subfit.key, subfit.pick) for subfit in self.run.fitted)
        found = remember(key, lambda: compare([each.result for each in self.fitted]))
        return dict(zip(self.fitted, found, strict=True))

    @lazy
    def comparable(self) -> list[str]:
        """What the series can be compared in. The empty name stands for the whole curve."""
        return comparable_names(self.focus) if self.focus else []

    @lazy
    def differences(self) -> list[Comparison]:
        """Whether the series differ, in all that the study asks about."""
        return compare_series(self.focus) if self.focus and self.study.view.differ else []

    @lazy
    def methods(self) -> str:
        """How the results were got, as a paragraph to paste into a paper."""
        return methods_paragraph(self.run, self.fitted, self.with_intervals(), self.differences)

    def readings(self, kind: ListKind) -> Readings:
        """Return what is to be read off the curves, with notes on how its list was taken."""
        return readings_of(self.run, kind)

    @property
    def focused_groups(self) -> list[SubfitReport]:
        """The focused curve, and those of the other groups by the same fit and norm."""
        own = self.focus and self.focus.subfit.kind
        return [each for each in self.fitted if each.subfit.kind == own]

    @property
    def bands(self) -> dict[Subfit, Uncertainty]:
        """The intervals that are drawn around the focused curve of each series, if the study asks for bands."""
        return {each.subfit: each.intervals for each in self.focused_groups if self.study.view.band != "none"}

    @property
    def band_notes(self) -> list[str]:
        """Why a band that the study asks for is missing, or what it assumes."""
        predicts, labels = self.study.view.band == "prediction", defaultdict[str, list[str]](list)
        for subfit, band in (bands := self.bands).items():
            if reason := band.band_reason or (predicts and band.prediction_note):
                labels[reason].append(subfit.label)
        return [reason if len(of) == len(bands) else f"{'; '.join(of)}: {reason}" for reason, of in labels.items()]

    def with_intervals(self, *, wait: bool = True) -> list[SubfitReport]:
        """Return the subfits whose intervals an export gives.

        Quick intervals are always given. Slow ones are given if the export can `wait` or the study asks a question:
        those of every subfit while they are few, or else those of the focused one.
        """
        few = len(self.fitted) <= FEW_SUBFITS
        awaited = (self.fitted if few else [self.focus]) if wait or self.study.view.has_questions else []
        return [each for each in self.fitted if each in awaited or each.intervals_are_quick]

    @lazy
    def answer_intervals(self) -> dict[SubfitReport, Uncertainty | None]:
        """The intervals in the answer: those of the study's method, or automatic ones that take seconds at most."""
        if self.study.view.method != "auto":
            return {each: each.intervals for each in self.with_intervals()}
        few = len(self.fitted) <= FEW_SUBFITS
        return {
            each: each.intervals if few and each.intervals_are_quick else each.brief_intervals for each in self.fitted
        }

    @property
    def corrections(self) -> dict[str, list[SubfitReport]]:
        """Each warning that a ± is not the whole uncertainty, with the subfits that it holds for."""
        reasons = defaultdict[str, list[SubfitReport]](list)
        for each in self.fitted:
            if found := each.correction:
                # Where the answer has the intervals of another method, the automatic ones are spelt out.
                in_brief = f"{NOT_THE_WHOLE} {found.reason or found.why}"
                reasons[in_brief if self.study.view.method == "auto" else caution(found)[0]].append(each)
        return reasons

    @property
    def corrections_are_quick(self) -> bool:
        """Whether a redraw can wait for the `corrections` and the `answer_intervals`."""
        if self.study.view.method != "auto" and not all(each.intervals_are_quick for each in self.fitted):
            return False
        nonlinear = [
            each for each in self.fitted if not each.result.curve.linear and each.result.covariance_factor is not None
        ]
        # The interval of each quantity takes a few more fits.
        return len(nonlinear) <= FEW_SUBFITS and all(
            is_quick(each.result) and not (each.quantities or each.component_rows) for each in nonlinear
        )
