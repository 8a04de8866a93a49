"""What a reader needs to know of how a study was set up, in order to make its fits again or to cite them."""

from typing import NamedTuple

from leastwise.errors import count
from leastwise.fitting.equation import number
from leastwise.fitting.result import Result
from leastwise.report.sections.preparation import preparation_facts
from leastwise.study.axis import Axis
from leastwise.study.fit import Fit
from leastwise.study.labels import window_label
from leastwise.study.preparing.filters import describe_filter
from leastwise.study.subfits import StudyRun
from leastwise.study.tables import cell_texts


class Setup(NamedTuple):
    data: dict[str, str]
    """The file, the columns and the rows, by a label for each fact."""
    models: list[str]
    """The formula, the window and the settings of each fit."""


class ChangedCell(NamedTuple):
    row: int
    column: str
    stored: str
    fitted: str


def describe_setup(run: StudyRun) -> Setup:
    study, table = run.study, run.prepared
    weights = "" if study.absolute_sigma else ", as relative weights"
    facts = {
        "Data": f"{table.name}, {count(len(table.frame), 'row')}",
        "Read with": reading_in_words(run),
        "Credit": table.credit,
        "x": ", ".join(table.label(table.column(name)) for name in study.x),
        "y": run.points.y_axis.label,
        **preparation_facts(run),
        "Trials": study.counted_trials
        if isinstance(study.counted_trials, str | None)
        else number(study.counted_trials),
        "Error bars on y": study.sigma and f"{study.sigma}{weights}",
        "Error bars on x": study.x_sigma,
        "Only rows with": describe_filter(study.where),
        "One fit for each": study.grouping_column,
    }
    return Setup({name: str(fact) for name, fact in facts.items() if fact}, [_model(run, fit) for fit in study.fits])


def reading_in_words(run: StudyRun) -> str:
    """Return the sheet of a file that has several, and the guesses about it that the person overrode."""
    reading = run.study.source.reading.model_dump(exclude_none=True)
    if len(run.prepared.sheets) > 1:
        reading["sheet"] = run.prepared.reading.sheet
    return "; ".join(f"{option.replace('_', ' ')} {value}" for option, value in reading.items())


def _model(run: StudyRun, fit: Fit) -> str:
    parts = [
        ("The fewest terms " if fit.resolved.tolerance else "y = ")
        + fit.formula(run.study.x)
        + (", fitted as ln y" if fit.linearize else ""),
        window_label(run.points.x_axis, fit.window, 15),
        *(f"{name} fixed at {number(value)}" for name, value in fit.fixed.items()),
        *(f"{name} shared by all series" for name in fit.shares if run.study.group),
        *(f"{name} bounded: {window_label(Axis(name), ends, 15)}" for name, ends in fit.bounds.items()),
        *(f"{name} started at {number(value)}" for name, value in fit.start.items()),
        *([] if fit.search else ["from the given start only"]),
    ]
    return "; ".join(parts)


def counting_of_x(result: Result) -> str:
    """Say what the parameters take x to be, where that is not the number in the table."""
    first, *others = result.sample.predictors
    calendars, origin = result.conversion.calendars, result.curve.origin
    counted = {name: calendar.describe(origin if name == first else 0.0) for name, calendar in calendars.items()}
    if origin and first not in calendars:
        counted[first] = f"counted from {number(origin)}"
    return "; ".join(f"{name}: {how}" if others else how for name, how in counted.items())


def changed_cells(run: StudyRun) -> list[ChangedCell]:
    """Return the cells that were moved or typed over. Those of a typed table are its data, and are no changes."""
    if run.study.source.kind == "typed":
        return []
    tables = run.table, run.prepared
    cells = sorted((change.row, change.column) for change in run.study.changes if change.column in run.table.frame)
    return [ChangedCell(row, name, *(cell_texts(each, name, [row - 1])[0] for each in tables)) for row, name in cells]
