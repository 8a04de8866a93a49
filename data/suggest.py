"""This module chooses which of a table's columns to show first."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from leastwise.data.reading.values.periods import calendar_parts, decimal_year
from leastwise.data.table import Table
from leastwise.errors import InputError, join

_LABEL = re.compile(
    r"(.*[ _.])?id|rownames|(run|rep|replicate|subject|subj|patient|participant|proband|animal|mouse|rat|chick|plant"
    r"|tree|specimen|record|batch|lot|plate|well|block|group|station|site|channel)[ _.]?(id|no\.?|nr\.?|number|#)?"
    r"|(.*[ _.])?(flag|qc|quality|code)|qn_?\d*"
)
_COUNTER = re.compile(
    r"(.*[ _])?index|idx|row|no\.?|nr\.?|#|n|unnamed: \d+|column 1"
    r"|(sample|trial|obs|observation|scan|point|pt|reading|frame|line|seq|sequence|counter)"
    r"[ _.]?(no\.?|nr\.?|number|#)?"
)
_ERROR = re.compile(r"(?<![a-z])(err(or)?s?|sigma|σ|sd|se|sem|std|stdev|stderr|unc(ertainty)?|fehler)(?![a-z])|±|\+/-")
_TIME = re.compile(r"(t|time|timestamp|year|date|day|zeit|jahr|temps|année|datum|elapsed|decade)(?![a-z0-9])")
_SIDE_SERIES = re.compile(r"(\(|__)(projected|original[ _][a-z]+)\)?$", re.IGNORECASE)
_WHOLE = ("World", "WLD", "Global", "Total", "All")


class Suggestion(NamedTuple):
    """These are the columns to plot. `where` is a column and the value in it whose rows to keep."""

    x: str
    y: str
    where: tuple[str, str] | None = None


def suggest_columns(table: Table) -> Suggestion:
    frame = table.frame
    usable = [name for name in table.names("number", "date") if frame[name].notna().any()]
    numeric = {name for name in usable if table.kind(name) == "number"}
    if len(usable) < 2 or not numeric:
        raise _nothing_to_fit(table, usable)
    parts = calendar_parts(table)
    # Each kind of unlikely column is set aside only if there is still something to fit without it.
    for unlikely in (_is_side_series, _is_sparse, _is_constant, _is_clock, _is_error, _is_index):
        likely = [name for name in usable if not unlikely(table, name)]
        if len(likely) >= 2 and numeric.intersection(likely):
            usable = likely
    if table.reading.wide and table.reading.header and numeric.issuperset(frame.columns[-2:]):
        x, y = frame.columns[-2:]
    elif "Row" in usable and (lone := lone_column(table)):
        x, y = "Row", lone
    else:
        fine = decimal_year(table, parts["year"]) if "year" in parts else None
        # These count or date the rows, and measure nothing.
        ordering = {*parts.values(), fine, *(name for name in usable if _is_index(table, name))}
        measured = [name for name in usable if name in numeric and name not in ordering]
        x = fine if fine and fine in usable and measured else _choose_x(table, usable, measured, parts.get("year"))
        y = _choose_y(x, usable, set(measured) - {x} or numeric)
    return Suggestion(x, y, _choose_entity(table, x, y))


def lone_column(table: Table) -> str | None:
    """Return the table's only column of numbers, if there is nothing but the row's number to plot it against."""
    others = [name for name in table.names("number", "date") if name != "Row"]
    return others[0] if len(others) == 1 and "Row" in table.frame and table.kind(others[0]) == "number" else None


def _nothing_to_fit(table: Table, usable: list[str]) -> InputError:
    others = [_with_example(table, name) for name in table.frame if name not in usable][:5]
    cause = f"there are none in {join(others)}" if others else "the table has only dates or one column"
    return InputError(f"A fit needs numbers for y, and numbers or dates for x, but {cause}.")


def _with_example(table: Table, name: str) -> str:
    labels = table.frame[name].cat.categories if table.kind(name) == "text" else []
    return f"{name!r} (its cells, such as {labels[0][:40]!r}, are text)" if len(labels) else repr(name)


def _choose_x(table: Table, usable: list[str], measured: list[str], year: str | None) -> str:
    dates = [name for name in usable if table.kind(name) == "date"]
    times = [name for name in usable if _is_time(name) and _runs_one_way(table.frame[name])]
    named = [name for name in usable if name.lower() == "x" or name == "Row"]
    years = [name for name in usable if name == year]
    # The only column that measures something is y.
    others = [name for name in usable if [name] != measured]
    return [*dates, *times, *named, *years, *others][0]


def _choose_y(x: str, usable: list[str], numeric: set[str]) -> str:
    """Return the y that goes with x or x1, or else the next column of numbers."""
    position = usable.index(x)
    others = [name for name in usable[position + 1 :] + usable[:position] if name in numeric]
    partner = re.sub("^x", "y", x.lower())
    return next((name for name in others if name.lower() == partner), others[0])


def _is_time(name: str) -> bool:
    """Return whether the name is a word for time. A capital T is a temperature or a period."""
    return bool(_TIME.match(name.lower())) and not re.match(r"T(?![A-Za-z])", name)


def _runs_one_way(values: pd.Series) -> bool:
    """Return whether a column nearly always falls, or mostly rises: a long table starts again for each entity."""
    steps = np.diff(values.iloc[:1000].dropna().to_numpy())
    return bool((steps >= 0).sum() >= 0.6 * len(steps) or (steps <= 0).sum() >= 0.8 * len(steps))


def _is_side_series(table: Table, name: str) -> bool:
    """Return whether the column is a projection, or says from which year a value was borrowed."""
    return bool(_SIDE_SERIES.search(name))


def _is_sparse(table: Table, name: str) -> bool:
    """Return whether the column has only a few cells at its top, such as settings or results beside the data."""
    values = table.frame[name]
    return len(values) >= 100 and pd.isna(values.iloc[-1]) and bool(values.iloc[20:].isna().all())


def _is_constant(table: Table, name: str) -> bool:
    return bool(table.frame[name].min() == table.frame[name].max())


def _is_clock(table: Table, name: str) -> bool:
    """Return whether the column is only the time of day of the dates before it."""
    seconds = {"s": 1, "h": 3600}.get(table.units.get(name, ""))
    position = table.frame.columns.get_loc(name)
    if not seconds or not position or table.kind(table.frame.columns[position - 1]) != "date":
        return False
    moments, times = table.frame.iloc[:100, position - 1], table.frame[name].iloc[:100]
    errors = ((moments - moments.dt.normalize()).dt.total_seconds() - seconds * times).dropna()
    return bool((errors.round(3) % 86_400 == 0).all())


def error_columns(table: Table) -> list[str]:
    """Return the columns that are named like error bars."""
    return [name for name in table.frame if _is_error(table, name) and table.kind(name) == "number"]


def measured_columns(table: Table) -> list[str]:
    """Return the columns of numbers that hold some, and are neither error bars nor counters of rows."""
    filled = (name for name in table.names("number") if table.frame[name].notna().any())
    return [name for name in filled if not _is_error(table, name) and not _is_index(table, name)]


def error_column(table: Table, y: str) -> str | None:
    """Return the column that looks like the error bars of y: one named after it, or a plain `error` just after it."""
    names = table.frame.columns.tolist()
    errors = [name for name in error_columns(table) if name != y]
    named = [name for name in errors if _measured(name) == _bare(y)]
    after = names[names.index(y) + 1 :][:1]
    return next(iter(named or [name for name in errors if name in after]), None)


def _is_error(table: Table, name: str) -> bool:
    """Return whether the column is named like error bars: `error`, `y_sd`, or `dy` beside `y`."""
    measured = _measured(name)
    return bool(_ERROR.search(name.lower()) or (measured and measured in map(_bare, table.frame)))


def _measured(name: str) -> str | None:
    """Return the `y` of `dy` or `y_sd`."""
    partner = re.fullmatch(r"(?:[desuwΔδσ]|delta|err)[_ ]?(.+)|(.+?)_?(?:err|sd|e)", _bare(name))
    return partner[1] or partner[2] if partner else None


def _bare(name: str) -> str:
    return name.partition(" (")[0]


def _is_index(table: Table, name: str) -> bool:
    if table.kind(name) != "number" or (name == "Column 1" and not table.reading.header):
        return False
    values = table.frame[name].to_numpy()[:1000]
    counts = (values[1:] == values[:-1] + 1).all()
    counter = _COUNTER.fullmatch(name.lower()) or table.units.get(name, "").lower() in ("sequence", "rn")
    return bool((_LABEL.fullmatch(name.lower()) and not (values % 1 > 0).any()) or (counts and counter))


def _choose_entity(table: Table, x: str, y: str) -> tuple[str, str] | None:
    """Return the series to show of a long table with one for each entity: the whole, or else the first."""
    frame = table.frame
    texts = [name for name in table.names("text") if len(frame[name].cat.categories) > 1]
    timed = table.kind(x) == "date" or _TIME.match(x.lower()) or table.reading.wide
    named = {"entity", "country"} & {*map(str.lower, texts)}
    if not texts or not timed or (not named and 3 * frame[x].nunique() > 2 * len(frame)):
        return None
    for name in texts[:5]:
        sizes = frame[name][frame[y].notna()].value_counts(sort=False)
        series = sizes.index[sizes >= 2]
        label = next((label for label in (*_WHOLE, *series[:1]) if label in series), None)
        if label is not None and frame[x][frame[name] == label].is_unique:
            return name, label
    return None
