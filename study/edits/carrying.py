"""How much of a study carries over when another table is opened in its place."""

import re
from typing import NamedTuple

from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.study.edits.choices import without_zoom
from leastwise.study.fit import Fit
from leastwise.study.model import Binning, Source, Study
from leastwise.study.preparing.filters import filter_rows
from leastwise.study.preparing.table import prepare_table
from leastwise.study.presets import table_study
from leastwise.study.record import OPEN
from leastwise.study.tables import load_source

_KEPT_FITS = "The columns and fits are set up as for the last table, on all of this one’s x."
_LOST_MARKS = "The rows are different now, so no point is left out, moved or added. Undo takes you back."


class Carried(NamedTuple):
    study: Study
    notice: str = ""
    """What the person might not expect to have been kept or dropped."""


def carry_over(previous: Study, table: Table, source: Source) -> Carried:
    """Return a study of the table, with as much of the previous one as still means the same.

    The same rows keep everything, also with some added or dropped at the end. The same file read another way loses
    the marks on its rows. Another file with these columns keeps the columns and the models alone.
    """
    if previous.source.kind == "stored" and previous.source.fingerprint == source.fingerprint:
        return Carried(previous.replace(source=source))
    if previous.source.kind != "stored" or not _suits(previous, table):
        return Carried(table_study(table, source))
    study = without_zoom(previous.replace(source=source))
    if shared := _shared_rows(previous, table):
        return Carried(_with_marks_up_to(study, shared))
    lost = _LOST_MARKS if previous.regions or previous.excluded or previous.marked_values or previous.changes else ""
    study = study.replace(regions=(), excluded=(), included=(), marked_values=(), changes=())
    same_sheet = (source.upload, source.reading.sheet) == (previous.source.upload, previous.source.reading.sheet)
    if source.upload and same_sheet:
        return Carried(study, lost)
    # A table with no header has made-up names, which say nothing of what it holds.
    fresh = table_study(table, source)
    # A correction to the last file's unit says nothing of one that this file states.
    study = study.replace(units={name: unit for name, unit in study.units.items() if name not in table.units})
    if re.fullmatch(r"Column \d+", study.y) or (study := _without_particulars(study)) == fresh:
        return Carried(fresh, lost)
    return Carried(study, f"{_KEPT_FITS} {lost}".strip())


def _suits(study: Study, table: Table) -> bool:
    """Return whether the table has the study's columns, and rows that pass its filter."""
    numeric = [*study.x, study.y, *study.error_columns]
    others = [*dict(study.where), *filter(None, [study.grouping_column])]
    try:
        table = prepare_table(study.replace(changes=()), table)
        if any(name not in table.frame for name in numeric + others) or "text" in map(table.kind, numeric):
            return False
        filter_rows(table, study.where)
    except InputError:
        return False
    return True


def _shared_rows(study: Study, table: Table) -> int:
    """Return the length of the shorter table if it is the start of the other in the columns that matter, or 0."""
    try:
        old = load_source(study.source)
        prepared = prepare_table(study, old)
    except InputError:
        return 0
    names = {*study.x, study.y, *(name for region in study.regions for name in region.columns)}
    names = {name for name in prepared.sheet.lineage(*names) if prepared.is_stored(name)}
    shared = min(len(old.frame), len(table.frame))
    if any(name not in each.frame for name in names for each in (old, table)):
        return 0
    # As plain arrays, since two tables list the categories of a text column differently.
    before, after = (each.frame[list(names)][:shared] for each in (old, table))
    texts = {name: object for name in names if "text" in (old.kind(name), table.kind(name))}
    added = any(change.row > shared for change in study.changes)
    return shared if not added and before.astype(texts).equals(after.astype(texts)) else 0


def _with_marks_up_to(study: Study, last_row: int) -> Study:
    return study.replace(
        regions=[region.replace(last_row=min(region.last_row or last_row, last_row)) for region in study.regions],
        excluded=[row for row in study.excluded if row <= last_row],
        included=[row for row in study.included if row <= last_row],
        marked_values=[mark for mark in study.marked_values if mark[0] <= last_row],
    )


def _without_particulars(study: Study) -> Study:
    """Remove the settings that suit one table only: its windows, stretches, bins, title, labels and questions."""
    fits: list[Fit] = []
    for fit in (each.replace(window=OPEN, picks={}) for each in study.fits):
        if not any(fit.replace(id=other.id) == other for other in fits):
            fits.append(fit)
    view = study.view.replace(
        active=0, focus="", extend_to=None, at_x=None, at_y=None, y_list="", x_list="", x_label="", y_label=""
    )
    view = view if study.notes else view.replace(title="")  # An exercise is set again with this year's data.
    figure = view.figure.replace(plot="fit", trend="", legend_text={}, x_limits=OPEN, y_limits=OPEN)
    return study.replace(
        fits=fits, stretches=(), view=view.replace(sweep=None, figure=figure), bins=study.bins and Binning()
    )
