"""The filters. All of them are listed, and the controls under the list edit the one that is selected."""

from typing import Any, Literal, TypeAlias

from leastwise.components.context import NothingToShowError
from leastwise.components.controls import multi_select, select, text
from leastwise.components.edits import Action, Edit, remembering
from leastwise.components.markup import render
from leastwise.components.parts import Panel, when
from leastwise.components.workbench.context import Workbench, prepared_table_of, table_of
from leastwise.errors import InputError
from leastwise.study.edits.choices import choose_filter
from leastwise.study.edits.filtering import first_condition, first_value
from leastwise.study.model import MAX_FILTERS, Between, Condition, Study
from leastwise.study.preparing.filters import column_extent, column_values, describe_filter, filter_rows

Kind: TypeAlias = Literal["One value", "Several", "Range"]

_KINDS: dict[type, Kind] = {str: "One value", tuple: "Several", Between: "Range"}
_MOST_VALUES, _MOST_LISTED = 5000, 100


def _position(workbench: Workbench) -> int:
    return min(workbench.session.selected_filter, len(workbench.study.where) - 1)


def _selected(workbench: Workbench) -> tuple[str, Any]:
    if not workbench.study.where:
        raise InputError("That filter has been removed.")
    return workbench.study.where[_position(workbench)]


def with_filters(study: Study, where: Any) -> Study:
    """Return the study with these filters, or refuse them if no row would be left."""
    checked = study.replace(where=where).where
    filter_rows(prepared_table_of(study), checked)
    return choose_filter(study, table_of(study), checked)


def _set_condition(workbench: Workbench, condition: Any) -> None:
    where = list[Any](workbench.study.where)
    where[_position(workbench)] = _selected(workbench)[0], condition
    workbench.state = with_filters(workbench.study, where)


def _set_kind(workbench: Workbench, kind: Kind) -> None:
    """Change the selected filter's kind. Its value stays if it has one, or else the first of those that pass."""
    (name, old), table = _selected(workbench), prepared_table_of(workbench.study)
    if kind == _KINDS[type(old)]:
        return
    condition: Condition = Between()
    if kind == "One value":
        condition = first_value(table, table.column(name), workbench.study.where)
    elif kind == "Several":
        condition = (old,) if isinstance(old, str) else ()
    _set_condition(workbench, condition)


def _add(workbench: Workbench, name: str) -> None:
    """Filter by one more column, or select the filter that it has."""
    study = workbench.study
    table, names = prepared_table_of(study), [name for name, _ in study.where]
    if name not in names:
        if len(names) == MAX_FILTERS:
            raise InputError(f"At most {MAX_FILTERS} columns can be filtered at once.")
        added = name, first_condition(table, table.column(name), study.where)
        workbench.state = choose_filter(study, table_of(study), (*study.where, added))
    workbench.remember(selected_filter=[*names, name].index(name))


def _remove(study: Study, position: int) -> Study:
    return choose_filter(study, table_of(study), tuple(each for at, each in enumerate(study.where) if at != position))


def _list(workbench: Workbench) -> str:
    name, condition = _selected(workbench)
    kinds = [kind for kind in _KINDS.values() if kind != "Range" or _has_range(workbench, name)]
    filters = [(each[0], describe_filter((each,))) for each in workbench.study.where]
    return render("filters", filters=filters, selected=_position(workbench), kinds=kinds, kind=_KINDS[type(condition)])


def _has_range(workbench: Workbench, name: str) -> bool:
    try:
        return name in workbench.table.names("number", "date")
    except NothingToShowError:
        return False


def _values(workbench: Workbench) -> list[str]:
    (name, chosen), table = _selected(workbench), workbench.table
    values = column_values(table, name, _MOST_VALUES) if name in table.frame else []
    return list(dict.fromkeys([*values, *([chosen] if isinstance(chosen, str) else chosen)]))


def _end(side: str, label: str) -> Any:
    def change(workbench: Workbench, typed: str) -> None:
        if isinstance(ends := _selected(workbench)[1], Between):
            _set_condition(workbench, ends.replace(**{side: typed.strip()}))

    def extreme(workbench: Workbench) -> str:
        name = _selected(workbench)[0]
        return column_extent(workbench.table, name)[side == "high"] if _has_range(workbench, name) else ""

    return text(
        f"where-{side}",
        label,
        lambda workbench: getattr(_selected(workbench)[1], side),
        Action(change),
        placeholder=extreme,
    )


def _for_kind(kind: type, *controls: Any, **options: Any) -> Any:
    return when(
        f"filter-{kind.__name__}", lambda workbench: isinstance(_selected(workbench)[1], kind), *controls, **options
    )


_SEARCHABLE: dict[str, Any] = {"data": _values, "searchable": True, "limit": _MOST_LISTED}
_LIST_EDITS = {
    "select-filter": remembering("selected_filter", int),
    "remove-filter": Edit(_remove, int),
    "filter-kind": Action(_set_kind, Kind),
}

FILTERS = when(
    "filter",
    lambda workbench: workbench.study.where,
    Panel("filters", _list, edits=_LIST_EDITS, at_rest=True),
    _for_kind(
        str,
        select(
            "where-value",
            lambda workbench: _selected(workbench)[0],
            lambda workbench: _selected(workbench)[1],
            Action(_set_condition),
            **_SEARCHABLE,
        ),
    ),
    _for_kind(
        tuple,
        multi_select(
            "where-values",
            "Values to keep",
            lambda workbench: _selected(workbench)[1],
            Action(_set_condition),
            placeholder="Search",
            **_SEARCHABLE,
        ),
    ),
    _for_kind(Between, _end("low", "At least"), _end("high", "At most"), className="pair"),
)

ADD_FILTER = select(
    "where-column",
    "Filter rows by",
    lambda workbench: None,
    Action(_add),
    data=lambda workbench: list(workbench.table.frame.columns),
    description=lambda workbench: "Each filter is set above, under x and y" if workbench.study.where else None,
    placeholder=lambda workbench: "Another column" if workbench.study.where else "No filter",
    searchable=True,
)
