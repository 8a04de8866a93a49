"""The flags of `leastwise fit`, and the study that they describe."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any

from leastwise.data.reading.read import read_table
from leastwise.data.reading.several import read_tables
from leastwise.data.suggest import lone_column, suggest_columns
from leastwise.data.table import Reading, Table
from leastwise.errors import InputError
from leastwise.report.exports.registry import EXPORTS
from leastwise.settings import load_settings
from leastwise.study.axis import parse_number
from leastwise.study.edits.choices import choose_unit, choose_x, choose_y, with_series_of_y
from leastwise.study.edits.defining import split_series
from leastwise.study.edits.filtering import read_where
from leastwise.study.edits.marks import mark_rows
from leastwise.study.edits.stretches import leave_out_stretch
from leastwise.study.model import TIME_UNITS, Between, Sigma, Study
from leastwise.study.preparing.table import prepare_table
from leastwise.study.presets import example_study, is_drawn_falling
from leastwise.study.saved import SUFFIX, read_study_file
from leastwise.study.tables import column_axis, describe
from leastwise.terminal.exercise import add_exercise_flags, choose_exercise
from leastwise.terminal.figure import add_figure_flags, choose_figure
from leastwise.terminal.fits import add_fit_flags, choose_fits, choose_what_y_is
from leastwise.terminal.histogram import add_histogram_flags, asks_for_bins, choose_bins
from leastwise.terminal.preparing import add_preparing_flags, choose_summaries, define_columns
from leastwise.terminal.questions import add_question_flags, ask_questions
from leastwise.terminal.series import add_series_flags, choose_shown, share_and_compare
from leastwise.terminal.tolerance import add_tolerance_flags, choose_tolerance
from leastwise.terminal.values import is_saved, only_given, preset_example, read_pairs, read_range


def add_flags(parser: ArgumentParser) -> None:
    sources = f"a table, a saved {SUFFIX} study, example:NAME, or owid:CHART; several tables are a series each"
    parser.add_argument("files", nargs="+", metavar="FILE", help=sources)
    parser.add_argument("--json", action="store_true", help="print one JSON object")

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
    flag("--leave-out", action="append", type=int, metavar="ROW")
    flag("--leave-out-x", action="append", metavar="LOW..HIGH", help="a stretch of x; may be repeated")
    flag("--reverse-x", action=BooleanOptionalAction, help="in the report and the study, x falls from left to right")
    flag("--time-unit", choices=TIME_UNITS, help="what dates are counted in (day)")

    add_preparing_flags(parser)
    add_series_flags(parser)
    add_histogram_flags(parser)
    add_fit_flags(parser)
    add_tolerance_flags(parser)
    add_question_flags(parser)
    add_exercise_flags(parser)
    add_figure_flags(parser)

    flag = parser.add_argument_group("files to write").add_argument
    for kind, export in EXPORTS.items():
        if export.help:
            flag(f"--save-{kind}", type=Path, metavar="PATH", help=export.help)

    flag = parser.add_argument_group("reading (each is worked out from the file unless given)").add_argument
    for name, field in Reading.model_fields.items():
        switch: dict[str, Any] = {"action": BooleanOptionalAction} if field.annotation == bool | None else {}
        flag(f"--{name.replace('_', '-')}", help=field.description, **switch)


def build_study(flags: Namespace) -> tuple[Study, Table, list[str]]:
    """Return the study, its table, and notes on what was chosen for the person.

    Flags override what a saved study or an example has set up.
    """
    notes: list[str] = []
    example = preset_example(flags)
    is_set_up = is_saved(flags) or example is not None
    if example:
        study, table = example_study(example), _read(flags)
        notes.append("The example is set up as in the workbench; --x or --y starts from its bare table.")
    elif is_saved(flags):
        if len(flags.files) > 1:
            raise InputError("A saved study is opened on its own, and not together with other files.")
        study, table = read_study_file(Path(flags.files[0]))
    else:
        table = _read(flags)
        flags.group = flags.group or (table.frame.columns[-1] if len(flags.files) > 1 else None)
        source, first = describe(table).replace(reading=Reading.of(**_reading(flags))), table.frame.columns[0]
        study = Study.check({"source": source, "x": [first], "y": first})
    study, y = define_columns(study, table, flags, notes)
    study = study if is_set_up else _suggested(study, table, flags, y, notes)
    if beyond := [row for row in flags.leave_out or () if not 0 < row <= len(table.frame) + len(study.changes)]:
        raise InputError(f"There is no row {beyond[0]}; the table has {len(table.frame):,}, counted from 1.")
    prepared = prepare_table(study, table)
    data = only_given(_data(flags, prepared))
    study = choose_y(choose_x(study, table, data.pop("x", study.x)), table, prepared.column(y or study.y))
    study = with_series_of_y(study, table)
    if flags.group:
        study = split_series(study, table, prepared.column(flags.group))
    for column, unit in read_pairs("--unit", flags.unit or []):
        study = choose_unit(study, table, column, unit)
    if flags.where:
        suggested = () if is_set_up else study.where
        data["where"] = *suggested, *read_where(prepare_table(study, table), read_pairs("--where", flags.where), notes)
    study = choose_bins(study.replace(**data), table, flags, notes)
    study = mark_rows(choose_what_y_is(study, flags, prepared).replace(**data), flags.leave_out or (), leave_out=True)
    study = choose_shown(choose_summaries(study, table, flags, notes), table, flags)
    axis = column_axis(prepared, prepared.column(study.x[0]))
    for text in flags.leave_out_x or ():
        study = leave_out_stretch(study, read_range("--leave-out-x", text, axis))
    falls = study.view.reverse_x if is_set_up else is_drawn_falling(prepared, prepared.column(study.x[0]))
    study = study.with_view(reverse_x=falls if flags.reverse_x is None else flags.reverse_x)
    study = choose_figure(choose_tolerance(choose_fits(study, table, flags, axis), flags), flags, axis)
    study = choose_exercise(study, flags)
    return ask_questions(share_and_compare(study, flags), flags, axis), table, notes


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


def _data(flags: Namespace, table: Table) -> dict[str, Any]:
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
