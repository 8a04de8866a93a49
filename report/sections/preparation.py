"""What a reader needs to know of a study's computed columns and replicates."""

from collections import defaultdict

from leastwise.errors import count, join, join_some, name_rows
from leastwise.fitting.equation import number
from leastwise.study.labels import window_label
from leastwise.study.model import Replicates
from leastwise.study.preparing.columns.formulas import calls_in, definition_text
from leastwise.study.subfits import StudyRun
from leastwise.study.view import MAX_SHOWN, SPREADS

EVERY_VALUE = "Every value of the replicates is fitted, and not their means."


def preparation_facts(run: StudyRun) -> dict[str, str]:
    """Return how the columns were made and what was done with replicates, by a label for each fact that applies."""
    study = run.study
    repeated = study.means or run.points.repeats_side_by_side or run.points.has_replicates
    facts = {
        **_side_by_side(study.replicates),
        "Each has its own x": study.replicates and join_some(study.replicates.x_columns, MAX_SHOWN),
        "Computed columns": "; ".join(map(definition_text, study.computed)),
        "Errors carried": carried_errors(run),
        "Histogram": run.points.bins and str(run.points.bins),
        "Stretches of x left out": stretches_in_words(run),
        "Fitted": repeated and (f"means ± {SPREADS[study.means]}" if study.means else "every value"),
    }
    return {label: fact for label, fact in facts.items() if fact}


def carried_errors(run: StudyRun) -> str:
    """Return the errors of the columns that computed ones are made of."""
    study, sheet = run.study, run.prepared.sheet
    inputs = {term.source for name in study.defined_columns for term in sheet.terms(name)} | {*study.defined_columns}
    errors = {name: given for name, given in study.input_errors.items() if name in inputs}
    return "; ".join(f"{of} ± {by if isinstance(by, str) else number(by)}" for of, by in errors.items())


def _side_by_side(together: Replicates | None) -> dict[str, str]:
    if together is None:
        return {}
    if not together.series:
        return {"Replicates": f"{together.name} is {join(together.columns)}"}
    if not together.has_repeats:
        return {"Series": join_some(together.columns, MAX_SHOWN)}
    members = defaultdict(list)
    for column, label in zip(together.columns, together.series, strict=True):
        members[label].append(column)
    return {"Series": "; ".join(f"{label} is {join_some(columns)}" for label, columns in members.items())}


def preparation_notes(run: StudyRun) -> list[str]:
    """Return what is fitted and drawn of replicates, and what might surprise about the computed columns in use."""
    study, table, points, notes = run.study, run.prepared, run.points, []
    draw = None if run.drawn.key == points.key else study.view.draw
    if points.values is None and points.are_values and (draw or points.repeats_side_by_side):
        notes.append(EVERY_VALUE)
    if draw:
        notes.append(f"The plot shows {'every value' if draw == 'values' else f'means ± {SPREADS[draw]}'}.")
    values, sheet = points.values or points, table.sheet
    omits = study.where or study.group or study.marked_values or not values.kept.all()
    for name in sheet.lineage(*study.x, study.y) if omits else ():
        calls = calls_in(sheet.formulas.get(name, ()))
        if any(study.marked_values or sheet.axis_of(call) != 0 for call in calls):
            notes.append(f"{name} is worked out from the whole table, whatever is left out, filtered or grouped.")
    for name, errors in table.error_columns.items():
        if errors in study.error_columns and any(term.lag or term.load is not None for term in sheet.terms(name)):
            notes.append(f"The rows of {name} share some of their error, and the fit takes them as independent.")
    return notes


def stretches_in_words(run: StudyRun) -> str:
    return "; ".join(window_label(run.points.x_axis, ends, 15) for ends in run.study.stretches)


def stretches_note(run: StudyRun) -> str:
    """Return which stretches of x are left out, or "" if none is."""
    if (inside := (run.points.values or run.points).in_stretch) is None:
        return ""
    noun = "bin" if run.points.bins else "point"
    return f"{count(int(inside.sum()), noun)} left out where {run.study.x[0]} is {stretches_in_words(run)}."


def left_out_note(run: StudyRun) -> str:
    """Return which points are left out by hand, or "" if none is."""
    values, replicates = run.points.values or run.points, run.study.replicates
    if not len(values.left_out) or not (out := values.out_by_hand).any():
        return ""
    rows = values.rows[out]
    if values.bins:
        places = [number(x, 9) for x in dict.fromkeys(values.x[out].tolist())]
        return f"{count(len(places), 'bin')} left out by hand (at {join_some(places)})."
    if values.replicates is None or replicates is None:
        return f"{count(len(rows), 'point')} left out by hand ({name_rows(rows)})."
    cells = join_some(values.names(out), name=lambda at: f"row {at[0]} of {replicates.columns[at[1] - 1]}")
    return f"{count(len(rows), 'value')} left out by hand ({cells})."
