"""The sentences that a reader needs beside the numbers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from leastwise.errors import count, name_rows
from leastwise.fitting.inference.remedy import Remedy
from leastwise.fitting.models.assembled import Assembled
from leastwise.fitting.severity import Caution, Fault, prefixed
from leastwise.report.sections.preparation import left_out_note, preparation_notes, stretches_note
from leastwise.report.sections.series import joint_notes, series_notes
from leastwise.report.sections.subfit import SubfitReport
from leastwise.study.edits.marks import added_rows, moved_rows
from leastwise.study.fit import Fit
from leastwise.study.preparing.point_set import PointName
from leastwise.study.subfits import StudyRun


class Notes(NamedTuple):
    """The notes on a study, by what they are about."""

    file: Sequence[str]
    """What was skipped or assumed when the table was read."""
    points: list[str]
    """Which rows are not fitted as the table has them."""
    columns: list[str]
    """Which parameters could be mistaken for a column of the same name."""
    failures: list[str]
    """Why each subfit that has no result has none."""
    fits: list[str]
    """The notes of the results."""

    @property
    def shared(self) -> list[str]:
        """The notes that belong to no single result."""
        return [*self.file, *self.points, *self.columns, *self.failures]

    @property
    def all(self) -> list[str]:
        return self.shared + self.fits


class MainChecks(NamedTuple):
    remarks: dict[str, list[Remedy]]
    """Each remark, with its remedies if it is about the focused fit. What is said of that fit's outliers is apart."""
    outliers: list[PointName]
    """The points that the active fit suggests leaving out."""
    outlier_remark: str
    outlier_remedies: list[Remedy]


def gather_notes(run: StudyRun) -> Notes:
    failures: list[str] = [Fault(f"{subfit.label}: {subfit.problem}") for subfit in run.subfits if subfit.problem]
    fits = attributed(run, {subfit.label: subfit.result.notes for subfit in run.fitted})
    return Notes(run.table.notes, point_notes(run), _column_notes(run), failures, fits + _count_notes(run))


def _count_notes(run: StudyRun) -> list[str]:
    """Return a note for each kind of part, such as peaks, of which `auto` gave one fit's series different numbers."""
    counts: dict[tuple[str, object], set[int]] = defaultdict(set)
    for subfit in run.fitted:
        if isinstance(model := subfit.result.specification.model, Assembled):
            counts[model.part, subfit.kind].add(len(model.places))
    return [
        Caution(
            f"The series have different numbers of {part}s, so {part} 1 of one may not be {part} 1 of another; "
            "to compare them, give a number in place of auto."
        )
        for part in dict.fromkeys(part for (part, _), found in counts.items() if len(found) > 1)
    ]


def point_notes(run: StudyRun) -> list[str]:
    by_hand = [
        (moved_rows(run.study, run.table), "moved or edited"),
        (added_rows(run.study, run.table), "added"),
    ]
    said = [f"{count(len(rows), 'row')} {how} by hand ({name_rows(rows)})." for rows, how in by_hand if rows]
    on_series = [*series_notes(run), *joint_notes(run)]
    left_out = filter(None, [stretches_note(run), left_out_note(run)])
    return [*on_series, *run.points.notes, *preparation_notes(run), *left_out, *said]


def _column_notes(run: StudyRun) -> list[str]:
    words = {word for subfit in run.fitted for word in subfit.fit.resolved.typed_names}
    typed = (name for subfit in run.fitted for name in subfit.result.params if name in words)
    names = [name for name in dict.fromkeys(typed) if name in run.prepared.frame and name not in run.study.x]
    return [
        Caution(f"{name} is a parameter here, not the column; choose it as an x to make it a predictor.")
        for name in names
    ]


def check_main_norms(run: StudyRun, fitted: Sequence[SubfitReport]) -> MainChecks:
    """Check each fit in one norm only, to save time: the focused norm for the focused fit, or else its main one."""
    if (focus := run.focus) is None:
        return MainChecks({}, [], "", [])
    norms = {position: fit.main_norm for position, fit in enumerate(run.study.fits)} | {focus.position: focus.norm}
    main = [each for each in fitted if each.subfit.norm == norms[each.subfit.position]]
    focused = [each for each in main if each.subfit.position == focus.position]
    said = _with_labels(run, {each.label: [remark.text for remark in each.checks.remarks] for each in main})
    remarks: dict[str, list[Remedy]] = {labelled: [] for labelled in said.values()}
    sentences, unnamed, remedies = list[str](), list[PointName](), list[Remedy]()
    for each in focused:
        remarks |= {said[remark.text]: _still_open(remark.remedies, focus.fit) for remark in each.checks.remarks}
        if steering := each.checks.outlier_remark:
            sentences.append(said[steering.text])
            remedies += steering.remedies
        # A remark names rows, which does not tell replicates apart.
        if not steering or run.points.replicates is not None:
            unnamed += each.outliers
        remedies += each.checks.outlier_remedies
    if unnamed:
        verdict = "looks like an outlier" if len(unnamed) == 1 else "look like outliers"
        named = run.points.in_words(sorted(unnamed))
        sentences.append(f"{named[0].upper()}{named[1:]} {verdict}.")
    return MainChecks(
        remarks={text: of for text, of in remarks.items() if text not in sentences},
        outliers=sorted(name for each in focused for name in each.outliers),
        outlier_remark=" ".join(dict.fromkeys(sentences)),
        outlier_remedies=_still_open(remedies, focus.fit),
    )


def _still_open(remedies: Sequence[Remedy], fit: Fit) -> list[Remedy]:
    """Return each remedy once, without those that ask for a loss which the fit has already."""
    return list({each.label: each for each in remedies if each.options.get("loss") not in fit.norms}.values())


def attributed(run: StudyRun, said: Mapping[str, Sequence[str]]) -> list[str]:
    """Return each note once, after the labels of the subfits that it is said of, unless that is all of them."""
    return list(_with_labels(run, said).values())


def _with_labels(run: StudyRun, said: Mapping[str, Sequence[str]]) -> dict[str, str]:
    labels: dict[str, list[str]] = defaultdict(list)
    for label, sentences in said.items():
        for sentence in sentences:
            labels[sentence].append(label)
    return {
        text: text if len(of) == len(run.subfits) else prefixed(f"{'; '.join(of)}: ", text)
        for text, of in labels.items()
    }
