"""The sentences of a methods paragraph that lead from the table to the points that were fitted."""

from collections.abc import Iterator

from leastwise.errors import count, join, join_some, name_rows
from leastwise.fitting.equation import number
from leastwise.report.numbers import show_equation
from leastwise.report.sections.preparation import carried_errors, stretches_in_words
from leastwise.study.edits.marks import added_rows, moved_rows
from leastwise.study.preparing.columns.formulas import definition_text
from leastwise.study.preparing.filters import describe_filter
from leastwise.study.preparing.histogram import study_of_events
from leastwise.study.preparing.means import transformation
from leastwise.study.preparing.points import select_points
from leastwise.study.subfits import StudyRun
from leastwise.study.tables import FROM_PYTHON
from leastwise.study.view import SPREADS

_MOST_NAMED = 5


def provenance(run: StudyRun) -> Iterator[str]:
    yield from _source(run)
    yield from _columns(run)
    yield from _omissions(run)
    yield from _summaries(run)


def _source(run: StudyRun) -> Iterator[str]:
    study, table, points = run.study, run.prepared, run.points
    sheet = f", sheet “{table.reading.sheet}”" if len(table.sheets) > 1 else ""
    x = join([table.label(table.column(name)) for name in study.x])
    roles = f"{x} as {'the predictors' if study.x[1:] else 'x'} and {points.y_axis.label} as y"
    with_roles = "" if (x, points.y_axis.label) == ("x", "y") else f", with {roles}"
    rows = count(points.rows_given or len(table.frame), "row")
    source = rows if table.name == FROM_PYTHON else f"the {rows} of “{table.name}”{sheet}"
    yield f"The data were {source}{with_roles}."
    if points.unknowns:
        yield f"They included {count(len(points.unknowns), 'reading')} of unknowns, with no part in the fit."
    changed = [(moved_rows(study, run.table), "changed"), (added_rows(study, run.table), "added")]
    if by_hand := [f"{count(len(rows), 'row')} {_were(len(rows))} {how}" for rows, how in changed if rows]:
        yield f"Of these, {join(by_hand)} by hand."


def _columns(run: StudyRun) -> Iterator[str]:
    """Say how the columns that the fits use were made."""
    study, together = run.study, run.study.replicates
    used = set(run.prepared.sheet.lineage(*study.x, study.y, *study.error_columns, *dict(study.where)))
    used |= {*study.x, study.y}
    if together and together.name in used:
        role = "the series" + " and their replicates" * together.has_repeats if together.series else "replicates"
        own_x = ", each with its own column of x" * bool(together.x_columns)
        yield f"The columns {join_some(together.columns)} held {role} of {together.name}{own_x}."
    if computed := [show_equation(definition_text(each)) for each in study.computed if each.name in used]:
        yield f"For each row, {join(computed)} {_were(len(computed))} calculated."
    if (errors := carried_errors(run)) and {*study.error_columns} & {*run.prepared.error_columns.values()}:
        yield f"The uncertainties of the inputs, {errors.replace('; ', ' and ')}, were propagated to first order."


def _omissions(run: StudyRun) -> Iterator[str]:
    study, points = run.study, run.points
    values = points.values or points
    if study.where:
        yield f"Only rows with {describe_filter(study.where).replace('; ', ' and ')} were used."
    noun = "bin" if points.bins else "point" if values.replicates is None else "value"
    events = select_points(study_of_events(study, run.table), run.table) if points.bins else None
    in_stretch = 0 if values.in_stretch is None else int(values.in_stretch.sum())
    rows = sorted(set(values.rows[values.out_by_hand][: _MOST_NAMED + 1].tolist()))
    which = f" ({name_rows(rows)})" if values.out_by_hand.sum() <= _MOST_NAMED and rows and not points.bins else ""
    omitted = [
        (points.incomplete, "row" if (events or values).replicates is None else "value", "for a missing number"),
        (len(events.left_out) if events else 0, "event", "by hand"),
        (int(values.out_by_hand.sum()), noun, f"by hand{which}"),
        (in_stretch, noun, f"where x is {stretches_in_words(run).replace('; ', ' or ')}"),
    ]
    if said := [f"{count(size, what)} {_were(size)} excluded {why}" for size, what, why in omitted if size]:
        yield f"Of the data, {join(said)}."


def _summaries(run: StudyRun) -> Iterator[str]:
    """Say what was done with events and with replicates."""
    study, points = run.study, run.points
    if points.bins:
        yield f"The {count(round(points.y.sum()), 'event')} in range were counted in {points.bins}."
    elif study.means:
        formula = transformation(run.prepared.sheet, study.y)
        of = f"of {formula.measured} were averaged before {study.y} was calculated" if formula else "were averaged"
        yield f"Replicates {of}, and each mean had its {SPREADS[study.means]} as its error bar."
    elif points.repeats_side_by_side or (points.has_replicates and len(study.x) == 1):
        yield "Each replicate was fitted as a point of its own."
    if points.bin_width:
        yield "Each count was compared with the model’s mean over its bin."
    if trials := study.counted_trials:
        yield f"{study.y} counted the successes in {trials if isinstance(trials, str) else number(trials)} trials."
    for axis, given in [("y", None if study.means else study.sigma), ("x", study.x_sigma)]:
        if given:
            size = f"given by {given}" if isinstance(given, str) else f"±{number(given)}"
            yield f"The error bars on {axis} were {size}."


def _were(number: int) -> str:
    return "was" if number == 1 else "were"
