"""Which columns to show first."""

import re
from typing import NamedTuple

import pandas as pd

from leastwise.data.table import Table
from leastwise.errors import InputError, join

_LABEL = re.compile(r"(.*[ _])?id|rownames|run|replicate|rep")
_COUNTER = re.compile(r"index|idx|row|no\.?|nr\.?|#|n|unnamed: \d+|column 1|sample|trial")
_ERROR = re.compile(r"(?<![a-z])(err(or)?s?|sigma|σ|sd|se|sem|std|stdev|stderr|unc(ertainty)?|fehler)(?![a-z])|±|\+/-")
_TIME = re.compile(r"(t|time|timestamp|year|date|day|zeit|jahr|temps|année)(?![a-z0-9])")
_WHOLE = ("World", "WLD", "Global", "Total", "All")


class Suggestion(NamedTuple):
    """`where` is a column and the value in it whose rows to keep."""

    x: str
    y: str
    where: tuple[str, str] | None = None


def suggest_columns(table: Table) -> Suggestion:
    frame = table.frame
    usable = [name for name in frame if table.kind(name) != "text" and frame[name].notna().any()]
    numeric = {name for name in usable if table.kind(name) == "number"}
    if len(usable) < 2 or not numeric:
        raise _nothing_to_fit(table, usable)
    # Each kind of unlikely column is set aside only if there is still something to fit without it.
    for unlikely in (_is_constant, _is_clock, _is_error, _is_index, _is_season):
        likely = [name for name in usable if not unlikely(table, name)]
        if len(likely) >= 2 and numeric.intersection(likely):
            usable = likely
    if table.reading.wide and table.reading.header and numeric.issuperset(frame.columns[-2:]):
        x, y = frame.columns[-2:]
    else:
        x = _choose_x(table, usable)
        y = _choose_y(x, usable, numeric)
    return Suggestion(x, y, _choose_entity(table, x, y))


def _nothing_to_fit(table: Table, usable: list[str]) -> InputError:
    others = [repr(name) for name in table.frame if name not in usable][:5]
    cause = f"there are none in {join(others)}" if others else "the table has only dates or one column"
    return InputError(f"A fit needs numbers for y, and numbers or dates for x, but {cause}.")


def _choose_x(table: Table, usable: list[str]) -> str:
    dates = [name for name in usable if table.kind(name) == "date"]
    times = [name for name in usable if _is_time(name) and _rises(table.frame[name])]
    named = [name for name in usable if name.lower() == "x" or name == "Row"]
    return [*dates, *times, *named, *usable][0]


def _choose_y(x: str, usable: list[str], numeric: set[str]) -> str:
    """The y that goes with x or x1, or else the next column of numbers."""
    position = usable.index(x)
    others = [name for name in usable[position + 1 :] + usable[:position] if name in numeric]
    partner = re.sub("^x", "y", x.lower())
    return next((name for name in others if name.lower() == partner), others[0])


def _is_time(name: str) -> bool:
    """A capital T is a temperature or a period."""
    return bool(_TIME.match(name.lower())) and not re.match(r"T(?![A-Za-z])", name)


def _is_season(table: Table, name: str) -> bool:
    return name.lower() in ("quarter", "month", "week") and any(other.lower() == "year" for other in table.frame)


def _rises(values: pd.Series) -> bool:
    """Mostly, since a long table starts again for each entity."""
    start = values.iloc[:1000].dropna().to_numpy()
    return bool((start[1:] >= start[:-1]).sum() >= 0.6 * (len(start) - 1))


def _is_constant(table: Table, name: str) -> bool:
    return bool(table.frame[name].min() == table.frame[name].max())


def _is_clock(table: Table, name: str) -> bool:
    """Whether the column is only the time of day of the dates before it."""
    seconds = {"s": 1, "h": 3600}.get(table.units.get(name, ""))
    position = table.frame.columns.get_loc(name)
    if not seconds or not position or table.kind(table.frame.columns[position - 1]) != "date":
        return False
    moments, times = table.frame.iloc[:100, position - 1], table.frame[name].iloc[:100]
    errors = ((moments - moments.dt.normalize()).dt.total_seconds() / seconds - times).dropna()
    return bool((errors.abs() < 1e-6).all())


def error_column(table: Table, y: str) -> str | None:
    """The column that looks like the error bars of y: one named after it, or a plain `error` just after it."""
    errors = [name for name in table.frame if table.kind(name) == "number" and name != y and _is_error(table, name)]
    named = [name for name in errors if _measured(name) == _bare(y)]
    after = table.frame.columns[table.frame.columns.get_loc(y) + 1 :][:1]
    return next(iter(named or [name for name in errors if name in after]), None)


def _is_error(table: Table, name: str) -> bool:
    """`error`, `y_sd`, or `dy` beside `y`."""
    measured = _measured(name)
    return bool(_ERROR.search(name.lower()) or (measured and measured in map(_bare, table.frame)))


def _measured(name: str) -> str | None:
    """The `y` of `dy` or `y_sd`."""
    partner = re.fullmatch(r"(?:[desuwΔδσ]|delta|err)[_ ]?(.+)|(.+?)_?(?:err|sd|e)", _bare(name))
    return partner[1] or partner[2] if partner else None


def _bare(name: str) -> str:
    return name.partition(" (")[0]


def _is_index(table: Table, name: str) -> bool:
    if table.kind(name) != "number" or (name == "Column 1" and not table.reading.header):
        return False
    values = table.frame[name].to_numpy()[:1000]
    counts = (values[1:] == values[:-1] + 1).all()
    return bool(_LABEL.fullmatch(name.lower()) or (counts and _COUNTER.fullmatch(name.lower())))


def _choose_entity(table: Table, x: str, y: str) -> tuple[str, str] | None:
    """In a long table with a series in time for each of several entities: the whole, or else the first."""
    frame = table.frame
    texts = [name for name in frame if table.kind(name) == "text" and len(frame[name].cat.categories) > 1]
    timed = table.kind(x) == "date" or _TIME.match(x.lower()) or table.reading.wide
    if not texts or not timed or 3 * frame[x].nunique() > 2 * len(frame):
        return None
    for name in texts[:5]:
        sizes = frame[name][frame[y].notna()].value_counts(sort=False)
        series = sizes.index[sizes >= 2]
        for label in [*(label for label in _WHOLE if label in series), *series[:1]][:1]:
            if frame[x][frame[name] == label].is_unique:
                return name, label
    return None
