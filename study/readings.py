"""What a study is to read off its curves: measured y from its table and from a pasted list, and a pasted list of x."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.fitting.sample import Array
from leastwise.study.lists import Roles, dilution_column, find_roles, name_column, read_dilutions, read_list, texts_of
from leastwise.study.model import MAX_READINGS
from leastwise.study.preparing.columns.formulas import variables_in
from leastwise.study.preparing.columns.sheet import evaluate
from leastwise.study.preparing.means import transformation
from leastwise.study.preparing.points import kept_rows, numbers
from leastwise.study.preparing.table import table_of_values
from leastwise.study.subfits import StudyRun
from leastwise.unit_names import split_name

_NO_NAME = re.compile(r"|\?|unk(nown)?s?|sample|test", re.IGNORECASE)
"""What says that a row is an unknown, but not which one."""


@dataclass(frozen=True, eq=False)
class Readings:
    """A row for each value. Its `group` is empty if it is to be read off the curve of every group."""

    frame: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["sample", "group"]))
    notes: Sequence[str] = ()
    problem: str = ""
    """Why a list could not be read, if it could not."""
    has_replicates: bool = False

    def of_group(self, group: str | None) -> pd.DataFrame:
        return self.frame[self.frame["group"].isin(["", group])]


def measured_y(run: StudyRun) -> Readings:
    """Return the readings of the unknowns: each `sample`, `y`, `dilution`, `sigma`, `trials` and unreadable `text`."""
    study, parts, problems = run.study, [], []
    for source in [_in_table] * bool(run.points.unknowns) + [_pasted] * bool(study.view.y_list.strip()):
        try:
            parts.append(source(run))
        except InputError as error:
            problems.append(str(error))
    if not parts:
        return Readings(problem=" ".join(problems))
    frame = pd.concat([part.frame for part in parts], ignore_index=True)
    samples = frame.groupby(["sample", "dilution", "group"], sort=False)
    repeated = samples["y"].transform("size") > 1
    if not study.view.averaged:
        frame["sample"] += (" (" + (samples.cumcount() + 1).astype(str) + ")").where(repeated, "")
    return Readings(frame, [note for part in parts for note in part.notes], " ".join(problems), bool(repeated.any()))


def listed_x(run: StudyRun) -> Readings:
    """Return the places at which y is wanted: each `sample` and `x`."""
    study, dates = run.study, run.points.x_axis.dates
    if not study.view.x_list.strip():
        return Readings()
    try:
        table = _list(run, study.view.x_list, dates)
        roles = find_roles(table, study.x[:1], [*filter(None, [study.group])])
        if len(roles.values) > 1 or roles.dilution:
            raise InputError(f"The list has several columns of numbers. Keep one, or head it “{study.x[0]}”.")
        (x,) = roles.values
        if (table.kind(x) == "date") != dates:
            raise InputError(f"x is {'a date, such as 2030-12-31' if dates else 'a number'}, and these are not.")
        if texts := list(table.unreadable.get(x, {}).values()):
            raise InputError(f"“{texts[0][:30]}” is not {'a date' if dates else 'a number'}.")
        columns = {"sample": texts_of(table, roles.name), "x": table.frame[x], "group": _groups(run, table)}
    except InputError as error:
        return Readings(problem=str(error))
    return Readings(pd.DataFrame(columns).dropna(), [*table.notes, *roles.described(table, "x", [study.group or ""])])


def _in_table(run: StudyRun) -> Readings:
    study, table = run.study, table_of_values(run.study, run.table)
    at = np.array(run.points.unknowns)
    at = at[kept_rows(study, table)[at]]
    used = {*table.sheet.lineage(*study.x, study.y), study.group, *dict(study.where), *study.error_columns}
    spare, rows = [name for name in table.frame if name not in used], table.row_numbers(at)
    dilution = dilution_column(table, spare)
    # A column of text that is not headed as names may say "serum", so it counts only if it joins no two rows.
    texts = (name for name in table.names("text") if name in spare and name != dilution)
    name = name_column(spare) or next((n for n in texts if len({*texts_of(table, n, at)}) == len({*rows})), None)
    in_x = table.unreadable.get(table.column(study.x[0]), {})
    names = [text or in_x.get(row, "") for row, text in zip(at, texts_of(table, name, at), strict=True)]
    factors, notes = read_dilutions(table, dilution, at)
    own = {"sigma": None if study.means else study.sigma, "trials": study.counted_trials}
    columns = {key: numbers(table, of)[at] if isinstance(of, str) else of or np.nan for key, of in own.items()}
    columns |= {"group": texts_of(table, study.group and table.column(study.group), at), "text": ""}
    frame = {"sample": _named(names, [f"Row {row}" for row in rows]), "y": numbers(table, study.y)[at]}
    return Readings(pd.DataFrame(frame | {"dilution": factors} | columns), notes)


def _pasted(run: StudyRun) -> Readings:
    study, table = run.study, _list(run, run.study.view.y_list)
    trials = study.counted_trials
    others = [name for name in table.frame if name in (study.group, trials, study.x[0]) and table.frame.shape[1] > 1]
    roles = find_roles(table, [study.y], others)
    if study.sigma is None and not study.means:
        roles = roles._replace(sigma=None)
    values, converted = _as_y(run, table, roles)
    factors, notes = read_dilutions(table, roles.dilution)
    columns: dict[str, Any] = {
        "sample": _named(texts_of(table, roles.name), [str(row + 1) for row in range(len(table.frame))]),
        "dilution": factors,
        "sigma": numbers(table, roles.sigma) if roles.sigma else np.nan,
        "trials": numbers(table, str(trials)) if trials in others else trials if isinstance(trials, float) else np.nan,
        "group": _groups(run, table),
    }
    parts = [
        pd.DataFrame(
            columns | {"y": values[name], "text": pd.Series(table.unreadable.get(name, {}), dtype=str)},
            table.frame.index,
        )
        for name in roles.values
    ]
    frame = pd.concat(parts).sort_index(kind="stable").fillna({"text": ""})
    # An empty cell among replicates is no reading, but a sample with none at all is still listed.
    frame = frame[frame["y"].notna() | (frame["text"] != "") | ~frame.index.duplicated()]
    used = [name for name in others if name != study.x[0]]
    return Readings(frame, [*table.notes, *roles.described(table, "readings", used), *converted, *notes])


def _as_y(run: StudyRun, pasted: Table, roles: Roles) -> tuple[dict[str, Array], list[str]]:
    """Return each column of readings as y, and a note if they are headed as an input of y's formula.

    They then go through that formula. What it takes from whole columns, such as a blank, comes from the study's table.
    """
    if dated := [name for name in roles.values if pasted.kind(name) == "date"]:
        raise InputError(f"“{dated[0]}” holds dates, and a reading is a number.")
    y, sheet = run.study.y, run.prepared.sheet
    values = {name: numbers(pasted, name) for name in roles.values}
    lineage = sheet.lineage(y) if y in sheet.formulas else []
    # A header that is exactly a column's name is that column, even if y's name differs from it only by a unit.
    named = [name for name in lineage if name in roles.values]
    inputs = named or [name for name in lineage if _bare(name) in map(_bare, roles.values)]
    if not inputs or y in inputs:
        return values, []
    if (formula := transformation(sheet, y)) and not roles.sigma:
        steps, measured = formula
        constants = {each: sheet.values(each) for each in variables_in(steps) if each != measured}
        is_measured = {*inputs} <= {measured, *sheet.replicates.get(measured, ())}
        if is_measured and not any(map(np.ndim, constants.values())):
            values = {name: evaluate(steps, constants | {measured: raw}) for name, raw in values.items()}
            return values, [f"The readings are of “{measured}”, and “{y}” is worked out from them as in the table."]
    raise InputError(
        f"The curve is of “{y}”, which is worked out from “{inputs[0]}”. Paste values of “{y}”, or add these to the "
        f"table with no {run.study.x[0]}, so that the formula is applied to them."
    )


def _bare(name: str) -> str:
    """Return a column's name without its unit, case and spaces, in which a pasted header may differ."""
    return split_name(name)[0].casefold().replace(" ", "")


def _list(run: StudyRun, text: str, dates: bool = False) -> Table:
    table = read_list(text, run.table.reading.decimal, dates=dates)
    if table.frame.size > 4 * MAX_READINGS or len(table.frame) > MAX_READINGS:
        raise InputError(f"A list holds up to {MAX_READINGS:,} rows of four cells. Read it off in parts.")
    return table


def _groups(run: StudyRun, table: Table) -> list[str]:
    name, groups = run.study.group, run.points.groups
    if name not in table.frame or groups is None:
        return texts_of(table, None)
    texts = texts_of(table, name)
    if strange := [text for text in texts if text and text not in groups.categories]:
        raise InputError(f"No curve has “{strange[0][:30]}” for its {name}.")
    return texts


def _named(names: Sequence[str], instead: Sequence[str]) -> list[str]:
    return [other if _NO_NAME.fullmatch(name) else name for name, other in zip(names, instead, strict=True)]
