"""The flags of `leastwise fit` for computed columns and replicates, and what they do to a study."""

from argparse import ArgumentParser, Namespace

from leastwise.data.suggest import suggest_columns
from leastwise.data.table import Table
from leastwise.errors import InputError, join, join_some
from leastwise.study.edits.choices import usable_error_column
from leastwise.study.edits.defining import add_columns, rename_column, replicates_of, set_input_error, with_own_x
from leastwise.study.model import Replicates, Study
from leastwise.study.preparing.columns.formulas import split_definition
from leastwise.study.preparing.points import select_points
from leastwise.study.preparing.repeats import (
    has_groups,
    likely_replicates,
    likely_series,
    name_for_replicates,
    series_columns,
)
from leastwise.study.preparing.table import PreparedTable, prepare_table
from leastwise.study.view import SPREADS
from leastwise.terminal.histogram import asks_for_bins
from leastwise.terminal.series import layout_asked
from leastwise.terminal.values import is_saved


def add_preparing_flags(parser: ArgumentParser) -> None:
    flag = parser.add_argument_group("computed columns and replicates").add_argument
    flag("--column", action="append", metavar="NAME=EXPR", help="a new column, such as 'T2=(time/10)^2'")
    flag("--error", action="append", metavar="COL=S", help="an input's standard deviation: a number or a column")
    flag("--replicates", action="store_true", help="the --y columns are repeats; without --y, those that look so")
    flag("--replicate-name", metavar="NAME", help="what --column calls the replicates")
    flag("--means", nargs="?", const="se", choices=[*SPREADS, "none"], help="fit means ± standard error or deviation")
    flag("--draw", choices=["values", *SPREADS], help="what the report's plot shows of replicates (what is fitted)")
    flag("--leave-out-value", action="append", metavar="ROW:COL", help="one value of the replicates")


def define_columns(study: Study, table: Table, flags: Namespace, notes: list[str]) -> tuple[Study, str | None]:
    """Return the study with the flags' new columns, and the column that they choose for y, if they choose one."""
    definitions, ys = flags.column or [], list(dict.fromkeys(flags.y or ()))
    new = [split_definition(text).name for text in definitions]
    asked = len(ys) > 1 or flags.series or flags.replicates or flags.means in SPREADS
    replicates = _replicates(study, table, flags, ys, new) if asked else None
    if flags.replicate_name and not replicates:
        if not study.replicates:
            raise InputError("--replicate-name needs replicates side by side: give --replicates, and --y for each.")
        study = rename_column(study, table, study.replicates.name, flags.replicate_name)
    study = add_columns(study, table, definitions, replicates)
    for text in flags.error or ():
        name, _, size = text.rpartition("=")
        if not (name and size.strip()):
            raise InputError(f"--error takes COL=S, such as V=0.1 or V=dV, not “{text[:60]}”.")
        study = set_input_error(study, table, name.strip(), size)
    prepared = prepare_table(study, table)
    if len(ys) == 1:
        return study, ys[0]
    # With no single --y, it is the last new column that has no other use.
    uses = [*(flags.x or ()), flags.sigma, flags.x_sigma, flags.trials, flags.group]
    others = {prepared.column(spec) for spec in uses if spec}
    others |= set(map(str, study.input_errors.values()))
    candidates = [name for name in new if name not in others]
    if replicates:
        candidates = [
            replicates.name,
            *(each for each in candidates if replicates.name in prepared.sheet.lineage(each)),
        ]
    # With neither --x nor a saved study, another note names both x and y.
    if candidates and not asks_for_bins(flags) and (flags.x or is_saved(flags)):
        notes.append(f"y is “{candidates[-1]}”.")
    return study, candidates[-1] if candidates else None


def _replicates(study: Study, table: Table, flags: Namespace, ys: list[str], new: list[str]) -> Replicates | None:
    """Return the columns that are replicates or series: those that --y names, or else those that look so."""
    if len(ys) > 1:
        ys = [spec if spec in (*new, *study.formulas) else table.column(spec) for spec in ys]
    elif flags.series:
        if ys:
            raise InputError("--series takes several --y columns, or none for those that look like series.")
        ys = series_columns(table, table.column(flags.x[0]) if flags.x else suggest_columns(table).x)
    elif study.replicates or (ys and ys[0] not in new):
        return None
    else:
        suggestion = suggest_columns(table)
        groups = [] if flags.replicates else likely_series(table, suggestion.x, suggestion.y)
        if not (ys := groups if has_groups(groups) else likely_replicates(table, suggestion.x, suggestion.y)):
            return None
    name = flags.replicate_name or (study.replicates and study.replicates.name)
    taken = [*table.frame, *study.formulas, *new]
    together = replicates_of(name or name_for_replicates(table, ys, taken), ys, layout_asked(flags, ys), taken)
    x = flags.x[0] if flags.x else suggest_columns(table).x
    return together if x in (*new, *study.formulas) else with_own_x(together, table, table.column(x), taken)


def choose_summaries(study: Study, table: Table, flags: Namespace, notes: list[str]) -> Study:
    """Return the study with the flags' means and error bars, once x and y are chosen. Note what else is on offer."""
    if study.bins and flags.means in SPREADS:
        raise InputError("A histogram has no replicates to average. Leave out --means or --bins.")
    if flags.means:
        study = study.replace(means=None if flags.means == "none" else flags.means)
    if flags.draw:
        study = study.with_view(draw=flags.draw)
    prepared = prepare_table(study, table)
    for text in flags.leave_out_value or ():
        row, _, spec = text.partition(":")
        members = study.replicates.columns if study.replicates else ()
        if not (row.isdecimal() and 0 < int(row) <= len(prepared.frame) and spec and prepared.column(spec) in members):
            raise InputError(
                f"--leave-out-value takes a row and a column of the replicates, as in 3:2, not “{text[:60]}”."
            )
        study = study.replace(marked_values=[*study.marked_values, (int(row), prepared.column(spec), False)])
    study = study if study.bins else _with_errors(study, prepared, flags, notes)
    if flags.replicates and not study.replicates and not study.means:
        values = select_points(study, table)
        if values.sets.max() + 1 == len(values.y):
            raise InputError("--replicates found none: no x is repeated. Give --y for each column of repeats.")
        notes.append("The replicates are the values at each x, and every one is fitted; --means fits their means.")
    elif not flags.y and not study.replicates and (series := likely_series(prepared, study.x[0], study.y)):
        notes.append(f"{join_some(series, name='“{}”'.format)} look like several series; --series fits them all.")
    elif not flags.y and not study.replicates and (alike := likely_replicates(prepared, study.x[0], study.y)):
        notes.append(f"{join([f'“{name}”' for name in alike])} look like repeats; --replicates fits them all.")
    return study


def _with_errors(study: Study, prepared: PreparedTable, flags: Namespace, notes: list[str]) -> Study:
    """Return the study weighted by the errors that --error gives y, and note those that the fit does not use."""
    carried, is_weighted = prepared.error_columns, study.sigma is not None or study.means
    if not flags.error:
        if (errors := carried.get(study.y)) and not is_weighted and usable_error_column(prepared, study.y):
            notes.append(f"“{errors}” holds the errors of y; --sigma '{errors}' weights the fit by them.")
        return study
    of_x, of_y = (carried.get(name) or study.input_errors.get(name) for name in (study.x[0], study.y))
    if of_x and study.x_sigma is None:
        flag = f"--x-sigma '{of_x}'" if isinstance(of_x, str) else f"--x-sigma-value {of_x:g}"
        notes.append(f"The errors of x are not used; {flag} fits with them.")
    elif not (of_x or of_y or is_weighted):
        notes.append(f"No --error reaches “{study.y}”, so the fit is not weighted.")
    if of_y and study.means and study.sigma is None:
        notes.append("The errors from --error are not used, since the means are weighted by their own scatter.")
    return study if is_weighted else study.replace(sigma=of_y)
