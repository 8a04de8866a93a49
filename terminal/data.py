"""The flags of `leastwise fit` that read the table, and choose its columns and rows."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any

from leastwise.data.reading.read import read_table
from leastwise.data.reading.several import read_tables
from leastwise.data.suggest import lone_column, suggest_columns
from leastwise.data.table import Reading, Table
from leastwise.errors import InputError
from leastwise.settings import load_settings
from leastwise.study.axis import Axis, parse_number
from leastwise.study.edits.choices import choose_unit, choose_x, choose_y, with_series_of_y
from leastwise.study.edits.defining import split_series
from leastwise.study.edits.filtering import read_where
from leastwise.study.edits.marks import mark_rows
from leastwise.study.edits.stretches import leave_out_stretch
from leastwise.study.model import TIME_UNITS, Between, Sigma, Study
from leastwise.study.preparing.table import prepare_table
from leastwise.study.presets import example_study, is_drawn_falling
from leastwise.study.saved import read_study_file
from leastwise.study.tables import describe
from leastwise.terminal.fits import choose_what_y_is
from leastwise.terminal.histogram import asks_for_bins, choose_bins
from leastwise.terminal.preparing import define_columns
from leastwise.terminal.values import is_saved, only_given, preset_example, read_pairs, read_range


def add_data_flags(parser: ArgumentParser) -> None:
    flag = parser.add_argument_group("data (COL is a name or a position from 1)").add_argument
    flag("--x", action="append", metavar="COL", help="repeat it for several predictors")
    flag("--y", action="append", metavar="COL", help="repeat it for several series, or for --replicates")
    flag("--sigma", metavar="COL", help="the standard deviations of y")
    flag("--sigma-value", metavar="S", help="one standard deviation for every y")
    flag("--relative-sigma", action="store_true", help="sigma gives weights only")
    flag("--x-sigma", metavar="COL", help="the standard deviations of x, for an orthogonal fit")
    flag("--x-sigma-value", metavar="S", help="one standard deviation for every x")
    flag("--unit", action="append", metavar="COL=UNIT", help="a column's unit; nothing is converted")
    flag(
        "--where",
        action="append",
        metavar="COL=VALUE",
        help="only rows with this value, with any of A,B,C, or in LOW..HIGH (either end may be empty); may be repeated",
    )
    flag("--group", metavar="COL", help="one fit for each value")
    flag("--from", dest="first", metavar="X", help="the start of the range of x that is fitted")
    flag("--to", dest="last", metavar="X", help="its end")
    flag("--leave-out", action="append", type=int, metavar="ROW", help="a row, counted from 1; may be repeated")
    flag("--leave-out-x", action="append", metavar="LOW..HIGH", help="a stretch of x; may be repeated")
    flag("--reverse-x", action=BooleanOptionalAction, help="in the report and the study, x falls from left to right")
    flag("--time-unit", choices=TIME_UNITS, help="what dates are counted in (day)")


def add_reading_flags(parser: ArgumentParser) -> None:
    flag = parser.add_argument_group("reading (each is worked out from the file unless given)").add_argument
    for name, field in Reading.model_fields.items():
        switch: dict[str, Any] = {"action": BooleanOptionalAction} if field.annotation == bool | None else {}
        flag(f"--{name.replace('_', '-')}", help=field.description, **switch)


def open_study(flags: Namespace, notes: list[str]) -> tuple[Study, Table]:
    """Return a saved study or an example as it was set up, or else a table with a study that is yet to be."""
    if example := preset_example(flags):
        notes.append("The example is set up as in the workbench; --x or --y starts from its bare table.")
        return example_study(example), _read(flags)
    if is_saved(flags):
        if len(flags.files) > 1:
            raise InputError("A saved study is opened on its own, and not together with other files.")
        return read_study_file(Path(flags.files[0]))
    table = _read(flags)
    source, first = describe(table).replace(reading=Reading.of(**_reading(flags))), table.frame.columns[0]
    return Study.check({"source": source, "x": [first], "y": first}), table


def choose_points(study: Study, table: Table, flags: Namespace, notes: list[str]) -> Study:
    """Return the study with the flags' columns, filters, error bars and bins, and their rows left out."""
    if len(flags.files) > 1:
        flags.group = flags.group or table.frame.columns[-1]
    study, y = define_columns(study, table, flags, notes)
    study = study if _is_set_up(flags) else _suggested(study, table, flags, y, notes)
    if beyond := [row for row in flags.leave_out or () if not 0 < row <= len(table.frame) + len(study.changes)]:
        raise InputError(f"There is no row {beyond[0]}; the table has {len(table.frame):,}, counted from 1.")
    prepared = prepare_table(study, table)
    fields = only_given(_fields(flags, prepared))
    study = choose_x(study, table, fields.pop("x", study.x))
    study = with_series_of_y(choose_y(study, table, prepared.column(y or study.y)), table)
    if flags.group:
        study = split_series(study, table, prepared.column(flags.group))
    for column, unit in read_pairs("--unit", flags.unit or []):
        study = choose_unit(study, table, column, unit)
    if flags.where:
        asked = read_where(prepare_table(study, table), read_pairs("--where", flags.where), notes)
        fields["where"] = asked if _is_set_up(flags) else (*study.where, *asked)
    study = choose_bins(study.replace(**fields), table, flags, notes)
    # Bins and counts drop error bars. Those that were asked for are put back, so that the fit refuses them aloud.
    study = choose_what_y_is(study, flags, prepared).replace(**fields)
    return mark_rows(study, flags.leave_out or (), leave_out=True)


def arrange_x(study: Study, table: Table, flags: Namespace, axis: Axis) -> Study:
    """Return the study with the flags' stretches of x left out, and with the direction in which x is drawn."""
    for text in flags.leave_out_x or ():
        study = leave_out_stretch(study, read_range("--leave-out-x", text, axis))
    prepared = prepare_table(study, table)
    falls = study.view.reverse_x if _is_set_up(flags) else is_drawn_falling(prepared, prepared.column(study.x[0]))
    return study.with_view(reverse_x=falls if flags.reverse_x is None else flags.reverse_x)


def _is_set_up(flags: Namespace) -> bool:
    return is_saved(flags) or preset_example(flags) is not None


def _read(flags: Namespace) -> Table:
    if len(flags.files) > 1:
        return read_tables(flags.files, **_reading(flags))
    if (file := flags.files[0]).startswith("owid:"):
        from leastwise.data.owid.chart import fetch_chart

        return fetch_chart(file.removeprefix("owid:"), load_settings())
    return read_table(file, **_reading(flags))


def _reading(flags: Namespace) -> dict[str, Any]:
    return {name: getattr(flags, name) for name in Reading.model_fields}


def _suggested(study: Study, table: Table, flags: Namespace, y: str | None, notes: list[str]) -> Study:
    prepared = prepare_table(study, table)
    xs, y = [prepared.column(spec) for spec in flags.x or ()], y and prepared.column(y)
    where = []
    if asks_for_bins(flags):
        events = xs[0] if xs else y or suggest_columns(table).y
        if not (xs or flags.y or events == lone_column(table)):
            notes.append(f"The events are “{events}”; --x chooses others.")
        xs, y = xs or [events], y or events
    elif not (xs and y):
        suggestion = suggest_columns(table)
        spare = [name for name in (suggestion.x, suggestion.y, *table.frame) if table.kind(name) != "text"]
        members = study.replicates.columns if study.replicates else ()
        spare = [study.replicates.x_name] if study.replicates and study.replicates.x_name else spare
        xs = xs or [next((name for name in spare if name not in (y, *members)), suggestion.x)]
        y = y or next((name for name in [suggestion.y, *spare] if name not in xs), suggestion.y)
        if study.replicates and y == study.replicates.name:
            notes.append(f"x is “{xs[0]}”; --x chooses another.")
        elif prepared.frame.shape[1] > 2:
            notes.append(f"x is “{xs[0]}” and y is “{y}”; --x and --y choose others.")
        # A range picks no series out of a long table, so one still has to be chosen.
        asked = read_where(prepared, read_pairs("--where", flags.where or []), [])
        if suggestion.where and not flags.group and all(isinstance(condition, Between) for _, condition in asked):
            where = [suggestion.where]
            notes.append("Only rows with {} = {} are fitted; --where chooses others.".format(*suggestion.where))
    return study.replace(x=xs, y=y, where=where)


def _fields(flags: Namespace, table: Table) -> dict[str, Any]:
    def sigma(column: str | None, value: str | None) -> Sigma:
        if column and value:
            raise InputError("Give a standard deviation as a column or as a value, not both.")
        if (number := parse_number(value)) is not None and number <= 0:
            raise InputError(f"A standard deviation must be above 0, not {value}.")
        return table.column(column) if column else number

    return {
        "x": flags.x and list(dict.fromkeys(table.column(spec) for spec in flags.x)),
        "sigma": sigma(flags.sigma, flags.sigma_value),
        "x_sigma": sigma(flags.x_sigma, flags.x_sigma_value),
        "absolute_sigma": False if flags.relative_sigma else None,
        "time_unit": flags.time_unit,
        "empty_x": flags.empty_x,
    }
