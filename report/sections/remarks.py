"""All that is said of a study in sentences, sorted for a document that has its intervals and its methods besides."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from leastwise.fitting.inference.description import NOT_THE_WHOLE
from leastwise.fitting.severity import Caution, Fault, Severity, of_severity, ranked
from leastwise.report.sections.notes import Notes, attributed
from leastwise.report.sections.preparation import EVERY_VALUE, stretches_note
from leastwise.report.sections.series import joint_notes, series_notes
from leastwise.report.sections.setup import reading_in_words
from leastwise.report.sections.subfit import SubfitReport
from leastwise.study.subfits import StudyRun


class Remarks(NamedTuple):
    faults: list[str]
    """Why some numbers cannot be used. These come before the answer."""
    checks: list[str]
    data: list[str]
    """How the table was read, and which of its rows are not fitted."""


def sort_remarks(
    run: StudyRun, notes: Notes, fitted: Sequence[SubfitReport], with_intervals: Sequence[SubfitReport]
) -> Remarks:
    said = attributed(run, {each.label: list(_of_curve(each, each in with_intervals)) for each in fitted})
    scope = " of the series that are shown" * run.hides_series
    passed = [f"The checks of the residuals{scope} found no bend, uneven scatter, runs or outliers to remark on."]
    passed *= not any(each.remarks or each.result.tolerance for each in fitted)
    on_fits = ranked([*notes.failures, *notes.columns, *passed, *said, *notes.fits, *_lack_of_fit(fitted)])
    faults = of_severity(on_fits, Severity.FAULT)
    said_elsewhere = {EVERY_VALUE, stretches_note(run), *joint_notes(run), *series_notes(run)}
    reading = (options := reading_in_words(run)) and f"The file was read with {options}."
    data = [reading, *notes.file, *notes.points]
    return Remarks(faults, on_fits[len(faults) :], [note for note in data if note and note not in said_elsewhere])


def _of_curve(each: SubfitReport, has_intervals: bool) -> Iterator[str]:
    """Yield a curve's warnings. Automatic intervals that a table has are not listed again."""
    if has_intervals and each.run.study.view.method == "auto":
        if each.correction:
            yield Caution(f"{NOT_THE_WHOLE} {each.intervals.reason or each.intervals.why}")
        yield from each.remarks
    else:
        yield from each.warnings
    if has_intervals and each.intervals.reason and not (each.correction or each.result.tolerance):
        yield each.intervals.reason
    yield from (Fault(f"{found.title}: {found.problem}") for found in each.quantities if found.problem)


def _lack_of_fit(fitted: Sequence[SubfitReport]) -> Iterator[str]:
    """Yield each test once. A joint fit has one for all its series."""
    for each in {each.subfit.together or each: each for each in fitted}.values():
        if test := each.result.lack_of_fit:
            sentence = test.sentence("the joint fit" if each.subfit.together else each.label * (len(fitted) > 1))
            yield Caution(sentence) if test.significant else sentence
