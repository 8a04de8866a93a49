"""The controls that choose columns: x and y, error bars, groups and further predictors."""

from collections.abc import Callable, Iterator
from typing import Any

from leastwise.components.controls import multi_select, options, select, switch, text
from leastwise.components.edits import Action
from leastwise.components.markup import render
from leastwise.components.parts import Panel, when
from leastwise.components.workbench.context import Workbench, table_of
from leastwise.components.workbench.filters import ADD_FILTER, FILTERS
from leastwise.components.workbench.fold import fold
from leastwise.components.workbench.histogram import COUNTS, HISTOGRAM, choose_y_or_counts
from leastwise.components.workbench.new_columns import NEW_COLUMN, NEW_COLUMNS, NEW_ENTRIES, open_editor
from leastwise.components.workbench.series import SERIES
from leastwise.components.workbench.units import UNITS
from leastwise.errors import InputError
from leastwise.fitting.models.spot import Spot
from leastwise.study.axis import parse_number
from leastwise.study.edits.choices import choose_x, error_bars_notice, usable_error_column
from leastwise.study.edits.series import choose_group
from leastwise.study.model import TIME_UNITS, Sigma, Study
from leastwise.study.places import keeping_dates

# A select's value for a column, which must not be mistaken for "none" or "constant".
COLUMN = "column:"
_OTHER_ERROR_BARS = {"none": "None", "constant": "A constant", NEW_COLUMN: NEW_ENTRIES[NEW_COLUMN]}


def column_of(choice: str) -> str | None:
    return choice.removeprefix(COLUMN) if choice.startswith(COLUMN) else None


def column_choice(chosen: Sigma) -> str:
    return "none" if chosen is None else COLUMN + chosen if isinstance(chosen, str) else "constant"


def column_choices(columns: list[str], **others: str) -> list[dict[str, Any]]:
    return options({**others, **{COLUMN + name: name for name in columns}})


def _names(workbench: Workbench) -> list[str]:
    return list(workbench.table.frame.columns)


def numeric_columns(workbench: Workbench) -> list[str]:
    return [name for name in _names(workbench) if workbench.table.kind(name) == "number"]


def _holds(workbench: Workbench, name: str, kind: str) -> bool:
    return name in workbench.table.frame and workbench.table.kind(name) == kind


def _axis(name: str, chosen: Callable[[Study], str], choose: Callable[[Study, str], Study]) -> Any:
    def change(workbench: Workbench, column: str) -> None:
        if column in NEW_ENTRIES:
            return open_editor(workbench, column, name)
        before, workbench.state = workbench.study, choose(workbench.study, column)
        return workbench.remember(notice=error_bars_notice(before, workbench.study))

    def entries(workbench: Workbench) -> list[dict[str, Any]]:
        new = NEW_ENTRIES | {COUNTS: "Histogram"} if name == "y" else {NEW_COLUMN: NEW_ENTRIES[NEW_COLUMN]}
        return options(new | {column: column for column in _names(workbench)})

    return select(
        name,
        name,
        lambda workbench: chosen(workbench.study),
        Action(change),
        data=entries,
        error=lambda workbench: (
            "This column holds text." if _holds(workbench, chosen(workbench.study), "text") else None
        ),
        searchable=True,
        className="beside-label",
    )


def _offer_error_bars(workbench: Workbench) -> str:
    study, table = workbench.study, workbench.table
    column = (
        usable_error_column(table, study.y)
        if not (study.sigma or study.means or study.bins) and study.y in table.frame
        else None
    )
    return render("bars", column=column, choice=column_choice(column)) if column else ""


def _error_bars(field: str, axis: str) -> list[Any]:
    name = field.replace("_", "-")

    def sigma(workbench: Workbench) -> Sigma:
        return getattr(workbench.study, field)

    def choose(workbench: Workbench, choice: str) -> None:
        if choice == NEW_COLUMN:
            open_editor(workbench, choice, field)
        else:
            workbench.state = workbench.study.replace(**{field: 1.0 if choice == "constant" else column_of(choice)})

    def type_constant(study: Study, typed: str) -> Study:
        if (constant := parse_number(typed)) is None or constant <= 0:
            raise InputError("A standard deviation must be a number above 0.")
        return study.replace(**{field: constant})

    source = select(
        name,
        f"Error bars on {axis}",
        lambda workbench: column_choice(sigma(workbench)),
        Action(choose),
        data=lambda workbench: column_choices(numeric_columns(workbench), **_OTHER_ERROR_BARS),
        searchable=True,
    )
    constant = text(
        f"{name}-constant", f"Standard deviation of {axis}", lambda workbench: f"{sigma(workbench):.15g}", type_constant
    )
    return [source, when(f"{name}-constant", lambda workbench: isinstance(sigma(workbench), float), constant)]


def _other_predictors(workbench: Workbench) -> list[str]:
    return [name for name in numeric_columns(workbench) if name not in (workbench.study.x[0], workbench.study.y)]


def _takes_second_x(workbench: Workbench) -> bool:
    study = workbench.study
    return len(study.x) == 2 or (len(study.x) == 1 and isinstance(study.fit.resolved, Spot))


_SECOND_X = select(
    "second-x",
    "Second x",
    lambda workbench: column_choice(next(iter(workbench.study.x[1:]), None)),
    lambda study, choice: choose_x(study, table_of(study), [study.x[0], *filter(None, [column_of(choice)])]),
    data=lambda workbench: column_choices([*workbench.study.x[1:], *_other_predictors(workbench)], none="None"),
    searchable=True,
    className="beside-label",
)

MAIN_COLUMNS = [
    when(
        "columns",
        lambda workbench: workbench.table is not None,
        _axis(
            "x", lambda study: study.x[0], lambda study, name: choose_x(study, table_of(study), [name, *study.x[1:]])
        ),
        _axis("y", lambda study: COUNTS if study.bins else study.y, choose_y_or_counts),
        className="axes",
    ),
    when("second-x", _takes_second_x, _SECOND_X),
    *NEW_COLUMNS,
    *HISTOGRAM,
    Panel("bars", _offer_error_bars, at_rest=True),
    FILTERS,
    SERIES,
]

_FOLDED = [
    UNITS,
    *_error_bars("sigma", "y"),
    when(
        "sigma",
        lambda workbench: workbench.study.sigma or workbench.study.means,
        switch(
            "relative-sigma",
            "Relative weights only",
            lambda workbench: not workbench.study.absolute_sigma,
            lambda study, relative: study.replace(absolute_sigma=not relative),
            description="Scale the errors by the scatter",
        ),
    ),
    *_error_bars("x_sigma", "x"),
    ADD_FILTER,
    select(
        "group",
        "One fit for each",
        lambda workbench: column_choice(workbench.study.grouping_column),
        lambda study, choice: choose_group(study, table_of(study), column_of(choice)),
        data=lambda workbench: column_choices(_names(workbench), none="No groups"),
        searchable=True,
    ),
    multi_select(
        "predictors",
        "More predictors",
        lambda workbench: workbench.study.x[1:],
        lambda study, names: choose_x(study, table_of(study), [study.x[0], *names]),
        data=_other_predictors,
        searchable=True,
    ),
]


def _in_force(study: Study) -> Iterator[str]:
    """Units stand on the axes, and filters, groups and a second x have controls outside the fold."""
    for axis, sigma in (("y", study.sigma), ("x", study.x_sigma)):
        if sigma:
            yield f"error bars on {axis}: {sigma if isinstance(sigma, str) else format(sigma, 'g')}"
    if (study.sigma or study.means) and not study.absolute_sigma:
        yield "relative weights only"
    if len(study.x) > 2:
        yield f"more predictors: {', '.join(study.x[1:])}"


MORE_COLUMNS = [
    when(
        "dates",
        lambda workbench: workbench.x_axis.dates,
        select(
            "time-unit",
            "Rates per",
            lambda workbench: workbench.study.time_unit,
            lambda study, unit: keeping_dates(study, table_of(study), time_unit=unit),
            data=list(TIME_UNITS),
            className="beside-label",
        ),
    ),
    fold("columns", "Units, error bars, filters and groups", _in_force, *_FOLDED),
]
