"""Adding, editing and removing computed columns and replicates. An edit that would break a column is refused."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

from leastwise.data.suggest import error_columns
from leastwise.data.table import Table, unique_names
from leastwise.errors import InputError, join
from leastwise.study.axis import parse_number
from leastwise.study.edits.choices import choose_x, choose_y, keeping_colours, usable_error_column, with_series_of_y
from leastwise.study.edits.marks import without_lassoes
from leastwise.study.model import MAX_COMPUTED_COLUMNS, MAX_REPLICATES, MAX_Y_COLUMNS, Computed, Replicates, Study
from leastwise.study.preparing.columns.formulas import split_definition, uses_short_name, with_column_renamed
from leastwise.study.preparing.columns.sheet import Sheet
from leastwise.study.preparing.repeats import group_names, has_groups, name_for_replicates, own_x_columns
from leastwise.study.preparing.table import PreparedTable, prepare_table

Layout: TypeAlias = Literal["replicates", "series", "groups"]
"""What columns side by side are: repeats of one measurement, a series each, or series whose repeats are named alike."""


def add_columns(study: Study, table: Table, definitions: Sequence[str], replicates: Replicates | None = None) -> Study:
    """Add columns, each given as `NAME = FORMULA`, in any order. One that the study has already is replaced."""
    added = [split_definition(text) for text in definitions]
    kept = [each for each in study.computed if each.name not in {new.name for new in added}]
    return _redefined(study, table, [*kept, *added], replicates or study.replicates)


def edit_column(study: Study, table: Table, name: str, text: str) -> Study:
    """Give a computed column a new definition or, if the study has none of that name, add one."""
    column = split_definition(text)
    if name not in study.formulas:
        return _redefined(study, table, [*study.computed, column], study.replicates)
    study = rename_column(_freed_of_lassoes(study, table, name), table, name, column.name, column.formula)
    computed = [column if each.name == column.name else each for each in study.computed]
    return _redefined(study, table, computed, study.replicates)


def choose_replicates(study: Study, table: Table, columns: Sequence[str], layout: Layout = "replicates") -> Study:
    """Take these columns together, and fit them if they are new. Fewer than two are only a column."""
    old, prepared = study.replicates, prepare_table(study, table)
    if len(columns) < 2:
        return remove_column(study, table, old.name, *columns) if old else study
    name = old.name if old else name_for_replicates(prepared, columns, list(prepared.frame))
    marked = [mark for mark in study.marked_values if mark[1] in columns]
    together = replicates_of(name, columns, layout, list(prepared.frame))
    together = with_own_x(together, table, stored_x(study), list(prepared.frame), old.x_name if old else "")
    chosen = _redefined(keeping_colours(study, table).replace(marked_values=marked), table, study.computed, together)
    return chosen if old else choose_y(chosen, table, name)


def replicates_of(
    name: str, columns: Sequence[str], layout: Layout = "replicates", taken: Sequence[str] = ()
) -> Replicates:
    """Return columns side by side. `taken` are the names that the column of their series cannot have."""
    what, most = ("Replicates", MAX_REPLICATES) if layout == "replicates" else ("Series", MAX_Y_COLUMNS)
    if not 2 <= len(columns := list(dict.fromkeys(columns))) <= most:
        raise InputError(f"{what} side by side are from 2 to {most:,} different columns.")
    if layout == "replicates":
        return Replicates.check({"name": name, "columns": columns})
    series = group_names(columns) if layout == "groups" else columns
    heading = unique_names([*taken, name, "Series"])[-1]
    return Replicates.check({"name": name, "columns": columns, "series": series, "heading": heading})


def stored_x(study: Study) -> str:
    """Return the study's x or, if each column side by side has its own, the first of those."""
    return study.replicates.x_columns[0] if study.replicates and study.replicates.x_name else study.x[0]


def with_own_x(together: Replicates, table: Table, x: str, taken: Sequence[str], name: str = "") -> Replicates:
    """Give each of the columns its own x, if the table has one beside it. `x` is any of those, and `name` for all."""
    paired = own_x_columns(table, x)
    if lacking := [column for column in together.columns if column not in paired]:
        if name or len(lacking) < len(together.columns):
            raise InputError(f"Each series has an x column of its own, but “{lacking[0]}” has none. Leave it out.")
        return together
    xs = [paired[column] for column in together.columns]
    if len(units := {table.unit(each) for each in xs} - {""}) > 1:
        raise InputError(f"The series' x are in {join(sorted(units))}, and units are never converted. Give them one.")
    name = name or name_for_replicates(table, xs, [*taken, together.name, together.heading], "x")
    return together.replace(x_columns=xs, x_name=name)


def layout_of(together: Replicates) -> Layout:
    return "replicates" if not together.series else "groups" if together.has_repeats else "series"


def likely_layout(columns: Sequence[str]) -> Layout:
    """Return how several y columns make series, by their names."""
    return "groups" if has_groups(columns) else "series"


def split_series(study: Study, table: Table, column: str | None) -> Study:
    """Make a series of each value of a column. Series that stand side by side are each divided by it."""
    if not (columns := study.series_columns):
        return study.replace(group=column)
    return _freed_of_lassoes(study, table, columns.name).replace(replicates=columns.replace(split_by=column))


def rename_column(study: Study, table: Table, old: str, new: str, formula: str | None = None) -> Study:
    """Rename a computed column or the replicates, wherever the study names it."""
    prepared, new = prepare_table(study, table), " ".join(new.split())
    if new == old:
        return study
    if not new and formula is None:
        raise InputError("Type a name, by which formulas can use the replicates.")
    if new in prepared.frame:
        raise InputError(f"There is already a column “{new}”. Choose another name.")
    _check_changes_no_meaning(study, prepared, new, [each for each in study.computed if each.name != old])
    columns, unnamed = list(prepared.frame), study.unnamed_columns
    computed = [
        Computed(name=new, formula=formula)
        if each.name == old and formula is not None
        else each.replace(formula=with_column_renamed(each.formula, columns, unnamed, old, new))
        for each in study.computed
    ]
    errors = {prepared.error_columns[old]: f"{new} error"} if old in prepared.error_columns else {}
    return _with_names(study.replace(computed=computed), {old: new, **errors})


def remove_column(study: Study, table: Table, name: str, instead: str | None = None) -> Study:
    """Remove a computed column or the replicates. An axis that showed it goes back to one of its inputs."""
    prepared, together = prepare_table(study, table), study.replicates
    removed = list(together.members) if together and name == together.name else {name} & {*study.formulas}
    if not removed:
        return study
    for gone in removed:
        if users := [f"“{each}”" for each in study.defined_columns if gone in prepared.sheet.inputs(each)]:
            raise InputError(f"“{gone}” is used by {join(users)}. Change or remove that first.")
    candidates = [*filter(None, [instead]), *prepared.sheet.inputs(name), *table.names("number", "date")]
    study = _freed_of_lassoes(study, table, name)
    others = [each for each in candidates if each not in (*study.x, study.y)] or candidates
    if name == study.y:
        study = choose_y(study, table, others[0])
    if name in study.x:
        study = choose_x(study, table, [each for each in study.x if each != name] or others[:1])
    if study.replicates and name == study.replicates.name:
        study = study.replace(replicates=None, marked_values=(), means=None).with_view(draw=None)
    study = study.replace(computed=[each for each in study.computed if each.name != name])
    return _without_lost_columns(_with_names(study, {name: None}), table, list(prepared.frame))


def set_input_error(study: Study, table: Table, name: str, typed: str) -> Study:
    """Give a column a standard deviation for formulas to carry: a number, a column, or with no text none."""
    prepared = prepare_table(study, table)
    others = {each: error for each, error in study.input_errors.items() if each != name}
    if typed.strip():
        size = others[prepared.column(name)] = read_error(prepared, typed.strip())
        if size in prepared.error_columns.values():
            raise InputError(f"“{size}” is itself carried through a formula. Give a number, or another column.")
    return _without_lost_columns(study.replace(input_errors=others), table, list(prepared.frame))


def read_error(table: Table, typed: str) -> str | float:
    """Read a standard deviation, which is a number or else a column."""
    try:
        size = parse_number(typed)
    except InputError:
        return table.column(typed)
    if not size or size < 0:
        raise InputError("A standard deviation is a number above 0, or the name of a column.")
    return size


def _redefined(study: Study, table: Table, computed: Sequence[Computed], replicates: Replicates | None) -> Study:
    """Return the study with these definitions. A column that is newly used brings its error bars along."""
    if len(computed) > MAX_COMPUTED_COLUMNS:
        raise InputError(f"A study holds up to {MAX_COMPUTED_COLUMNS} computed columns. Remove one first.")
    if replicates != study.replicates and (columns := study.series_columns):
        study = _freed_of_lassoes(study, table, columns.name).replace(group=columns.split_by)
    before, changed = prepare_table(study, table), study.replace(computed=computed, replicates=replicates)
    for name in changed.defined_columns:
        _check_changes_no_meaning(study, before, name, [each for each in computed if each in study.computed])
    used = before.sheet.lineage(*study.defined_columns)
    # The error bars in force are noted at once, since the new column is about to take their place.
    bars = {study.x[0]: study.x_sigma, study.y: study.sigma}
    given = {name: size for name, size in bars.items() if size and size not in before.error_columns.values()}
    new = named_errors(Sheet.of(changed, before.sheet.table)) | study.input_errors | given
    errors = study.input_errors | {name: size for name, size in new.items() if name not in used}
    changed = _without_lost_columns(changed.replace(input_errors=errors), table, list(before.frame))
    return with_series_of_y(changed, table)


def _check_changes_no_meaning(study: Study, prepared: PreparedTable, name: str, kept: Sequence[Computed]) -> None:
    """Refuse a new name such as `T` while a formula has that for the column `T (°C)`."""
    for each in kept if name not in prepared.frame else ():
        if uses_short_name(each.formula, list(prepared.frame), study.unnamed_columns, name):
            raise InputError(f"In “{each.formula}”, “{name}” stands for another column. Choose another name.")


def named_errors(sheet: Sheet) -> dict[str, str | float]:
    """Return the inputs of formulas that have a column named like their error bars, each with that column."""
    if not error_columns(sheet.table):
        return {}
    inputs = (name for name in sheet.lineage(*sheet.formulas, *sheet.replicates) if name in sheet.table.frame)
    return {name: errors for name in inputs if (errors := usable_error_column(sheet.table, name))}


def _freed_of_lassoes(study: Study, table: Table, name: str) -> Study:
    """Return the study with no lasso that depends on a column which is about to change."""
    drawn_on = (column for region in study.regions for column in region.columns)
    return without_lassoes(study, table) if name in prepare_table(study, table).sheet.lineage(*drawn_on) else study


def _without_lost_columns(study: Study, table: Table, before: Sequence[str]) -> Study:
    """Clear the settings that name a column which is gone, such as the error of one that no longer has any."""
    left = prepare_table(study, table).frame
    return _with_names(study, {name: None for name in before if name not in left})


def _with_names(study: Study, names: Mapping[str, str | None]) -> Study:
    """Return the study with other names for some columns. A setting whose column has None for a name is cleared."""

    def renamed(value: Any) -> Any:
        return names.get(value, value) if isinstance(value, str) else value

    def kept(*values: Any) -> bool:
        return all(renamed(value) is not None for value in values if value is not None)

    def filter_(where: Any) -> Any:
        return [(renamed(name), value) for name, value in where if kept(name)]

    regions = [
        each.replace(
            **{field: renamed(getattr(each, field)) for field in ("x", "y", "trials", "group")},
            where=filter_(each.where),
            filled=[renamed(name) for name in each.filled if kept(name)],
        )
        for each in study.regions
        if kept(each.x, each.y, each.trials, *dict(each.where), each.group if each.shown else None)
    ]
    if replicates := study.replicates:
        name, columns = renamed(replicates.name), list(map(renamed, replicates.columns))
        series = columns if layout_of(replicates) == "series" else replicates.series
        replicates = replicates.replace(
            name=name, columns=columns, series=series, split_by=renamed(replicates.split_by)
        )
    return study.replace(
        **{field: renamed(getattr(study, field)) for field in ("y", "sigma", "x_sigma", "trials", "group")},
        x=list(map(renamed, study.x)),
        where=filter_(study.where),
        regions=regions,
        units={renamed(name): unit for name, unit in study.units.items() if kept(name)},
        input_errors={renamed(of): renamed(by) for of, by in study.input_errors.items() if kept(of, by)},
        replicates=replicates,
        marked_values=[(row, renamed(column), keep) for row, column, keep in study.marked_values],
    )
