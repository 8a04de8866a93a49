"""Every setting that changes a study's results, in a few words each."""

from collections.abc import Iterable, Iterator

from leastwise.errors import count, join
from leastwise.fitting.equation import number
from leastwise.report.sections.preparation import stretches_in_words
from leastwise.report.sections.setup import reading_in_words
from leastwise.study.edits.marks import added_rows, moved_rows
from leastwise.study.fit import Fit
from leastwise.study.labels import bounds_label, model_label, norm_label, window_label
from leastwise.study.preparing.columns.formulas import definition_text
from leastwise.study.preparing.filters import describe_filter
from leastwise.study.record import OPEN
from leastwise.study.subfits import StudyRun


def settings_in_brief(run: StudyRun) -> list[str]:
    """Return the settings. A model, method or range that differs between curves is left to their labels."""
    study, fits = run.study, run.study.fits
    methods = [] if study.is_counted else [norm_label(fit, norm) for fit in fits for norm in fit.norms]
    ranges = [_range(run, fit) for fit in fits]
    said = [
        _common(model_label(fit, len(study.x)) for fit in fits),
        *_of_fits([fit.resolved.details for fit in fits]),
        _common(methods),
        study.family and study.family.title + " likelihood" * study.is_counted,
        _sizes(run),
        _common(ranges),
        *_columns(run),
        *_rows(run),
        *_weights(run),
        *_of_fits([list(_constraints(fit, bool(study.group))) for fit in fits]),
        study.view.method != "auto" and f"{study.view.method} intervals",
    ]
    return [each for each in said if each]


def point_noun(run: StudyRun) -> str:
    """Return what one fitted point is, such as a row or a bin."""
    study = run.study
    return "bin" if study.bins else "mean" if study.means else "value" if run.points.repeats_side_by_side else "row"


def _common(phrases: Iterable[str]) -> str:
    return distinct.pop() if len(distinct := set(phrases)) == 1 else ""


def _sizes(run: StudyRun) -> str:
    if not (sizes := [each.result.n for each in run.fitted]):
        return ""
    fewest = f"{min(sizes):,} to " * (min(sizes) < max(sizes))
    return fewest + count(max(sizes), point_noun(run)) + " each" * bool(run.study.group)


def _columns(run: StudyRun) -> Iterator[str]:
    """Yield what the person has said of reading the file, and the formulas of the columns that are fitted."""
    study = run.study
    if options := reading_in_words(run):
        yield f"read with {options}"
    if study.computed:
        used = run.prepared.sheet.lineage(*study.x, study.y, *study.error_columns, *dict(study.where))
        yield from (definition_text(each) for each in study.computed if each.name in used)


def _range(run: StudyRun, fit: Fit) -> str:
    return "" if fit.window == OPEN else f"{run.study.x[0]} {window_label(run.points.x_axis, fit.window)}"


def _rows(run: StudyRun) -> Iterator[str]:
    study, values = run.study, run.points.values or run.points
    if study.bins:
        yield f"each {number(run.points.bins.width, 6)} wide" if run.points.bins else ""
        yield f"events {window_label(run.points.x_axis, study.bins.edges)}" if study.bins.edges != OPEN else ""
    if study.where:
        yield f"only {describe_filter(study.where)}"
    if study.stretches:
        yield f"without {study.x[0]} {stretches_in_words(run)}"
    if len(values.left_out) and (by_hand := int(values.out_by_hand.sum())):
        yield f"{by_hand:,} left out"
    if study.changes and (edited := len(moved_rows(study, run.table)) + len(added_rows(study, run.table))):
        yield f"{edited:,} moved or added by hand"


def _weights(run: StudyRun) -> Iterator[str]:
    study = run.study
    if study.means:
        yield "weighted by their error bars" if run.points.sigma is not None else ""
    elif study.sigma and not study.is_counted:
        yield f"weighted by {_error_bars(study.sigma)}" + " (relative)" * (not study.absolute_sigma)
    if study.x_sigma:
        yield f"errors on x of {_error_bars(study.x_sigma)}"
    if trials := study.counted_trials:
        yield f"out of {trials if isinstance(trials, str) else number(trials)}"


def _error_bars(sigma: str | float) -> str:
    return sigma if isinstance(sigma, str) else f"±{number(sigma)}"


def _of_fits(asked: list[list[str]]) -> Iterator[str]:
    """Yield each fit's phrases once. What holds for one fit of several is said with that fit's number."""
    for phrase in dict.fromkeys(phrase for own in asked for phrase in own):
        holders = [str(position) for position, own in enumerate(asked, 1) if phrase in own]
        yield phrase if len(holders) == len(asked) else f"{phrase} in fit{'s' * (len(holders) > 1)} {join(holders)}"


def _constraints(fit: Fit, has_series: bool) -> Iterator[str]:
    if fit.shares and has_series:
        yield f"{join(fit.shares)} shared"
    yield from (f"{name} fixed at {number(value, 7)}" for name, value in fit.fixed.items())
    yield from (bounds_label(name, ends) for name, ends in fit.bounds.items())
    if not fit.search:
        yield "from your start values only"
    elif fit.start:
        yield "with start values"
    if any(fit.picks.values()):
        yield "another answer than the best"
