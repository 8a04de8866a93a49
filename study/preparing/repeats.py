"""Telling from their names and values that columns are repeats or series, and finding names for them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from leastwise.data.reading.cells.units import ratio
from leastwise.data.suggest import measured_columns
from leastwise.data.table import Table
from leastwise.fitting.formula.tokens import quote
from leastwise.study.model import MAX_REPLICATES, MAX_Y_COLUMNS

_COUNTER = re.compile(r"(?<!\d)(\d\d?)(?:st|nd|rd|th)?(?!\d)|(?<=[\s_.-])([a-l])(?=$|\s*[(\[])", re.IGNORECASE)
_REPEAT = re.compile(
    r"(?<![a-z])(run|trial|rep(l|licate|eat)?|try|attempt|measurement|reading|messung|versuch|essai)s?(?![a-z])",
    re.IGNORECASE,
)
_BRACKETS = re.compile(r"\s*[(\[][^()\[\]]+[)\]]$")
_DECORATION = re.compile(r"^[\s_.:#-]+|[\s_.:#-]+Y?[\s_.:#-]*$")
_NUMBER, _UNNAMED = re.compile(r"\d+([.,]\d+)?"), re.compile(r"Column \d+")
_WELL = re.compile(r"(?:well[\s_]*)?[A-P](\d\d?)", re.IGNORECASE)
_NARROWEST_PLATE = 6
_WORD = re.compile(r"[^\W\d_]+")
_ROWS_LOOKED_AT = 1000


def likely_replicates(table: Table, x: str, y: str) -> list[str]:
    """Return y and its repeats, or nothing if it has none.

    Repeats are named alike but for a count, as `Run 1` and `Run 2`, or `OD_A` and `OD_B`. Unless their names say that
    they are repeats, they must also differ less within a row than from row to row.
    """
    numeric = [name for name in table.names("number") if name != x]
    if y not in numeric or _has_several_x(x, y, numeric) or y in _wells(numeric):
        return []
    alike = [name for name in numeric if _stem(name) == _stem(y)]
    counts = sorted(map(_count, alike))
    is_counted = counts[0] <= 2 and counts == list(range(counts[0], counts[0] + len(alike)))
    if not is_counted or not 2 <= len(alike) <= MAX_REPLICATES:
        return []
    values = table.frame[alike][:_ROWS_LOOKED_AT]
    with np.errstate(all="ignore"):
        agree = values.var(axis=1).mean() < values.mean(axis=1).var() / 4
    return alike if agree or _REPEAT.search(y) else []


def likely_series(table: Table, x: str, y: str) -> list[str]:
    """Return the columns of y and of its fellow series, if their names show that there are several, or else nothing.

    Those are groups of repeats, as `Control 1` to `Treated 3`; the wells of a plate, as `A1` to `H12`; counted
    columns that are no repeats, as `Well 1`; or columns that each have an x of their own.
    """
    if y in (paired := own_x_columns(table, x)):
        return list(paired)
    numeric = [name for name in measured_columns(table) if name != x]
    if y not in numeric or _has_several_x(x, y, numeric) or len(numeric) > MAX_Y_COLUMNS:
        return []
    if y in (wells := _wells(numeric)):
        return wells
    names = group_names(numeric)
    sizes = Counter(names)
    grouped = [column for column, name in zip(numeric, names, strict=True) if sizes[name] > 1]
    if y in grouped and has_groups(grouped):
        return grouped
    counted = [name for name in numeric if _NUMBER.sub("#", name) == _NUMBER.sub("#", y)]
    return counted if len(counted) > 2 and not _UNNAMED.fullmatch(y) and not likely_replicates(table, x, y) else []


def own_x_columns(table: Table, x: str) -> dict[str, str]:
    """Return the x of each y, if this x is one of several, as in `x1, y1, x2, y2` or `x1, x2, y1, y2`; or else nothing.

    The x are named alike but for a count, or are every other column and have a word of their own, as `Control time`.
    """
    names = measured_columns(table)
    xs = [name for name in names if _stem(name) == _stem(x)]
    if len(xs) < 2 and x in names[::2] and _have_own_word(names[::2], names[1::2]):
        xs = names[::2]
    ys = [name for name in names if name not in xs]
    if not 2 <= len(xs) <= len(ys) <= MAX_Y_COLUMNS or x not in xs or names[0] != xs[0]:
        return {}
    if names == xs + ys:
        return dict(zip(ys, xs, strict=True)) if len(xs) == len(ys) and are_named_alike(ys) else {}
    latest = pd.Series(names).where(np.isin(names, xs)).ffill()
    paired = {name: own for name, own in zip(names, latest, strict=True) if name != own}
    return paired if set(paired.values()) == set(xs) else {}


def _have_own_word(names: Sequence[str], others: Sequence[str]) -> bool:
    """Return whether the names share a word that none of as many others has."""
    ours, theirs = ([set(_WORD.findall(_BRACKETS.sub("", name).casefold())) for name in of] for of in (names, others))
    return len(ours) == len(theirs) and bool(set.intersection(*ours).difference(*theirs))


def likely_group(table: Table, x: str, used: Collection[str]) -> str | None:
    """Return a column that seems to name each row's series: each of its values comes with most of the x."""
    frame = table.frame[: 50 * _ROWS_LOOKED_AT]
    for name in [name for name in [*table.names("text"), *table.names("number")] if name not in used][:10]:
        spans = frame[x].groupby(frame[name], observed=True).nunique()
        if len(spans) > 1 and spans.median() >= max(3, frame[x].nunique() / 2) and not _REPEAT.search(name):
            return name
    return None


def series_columns(table: Table, x: str) -> list[str]:
    """Return the columns to take when series are asked for: those that look so, or else all that measure something."""
    measured = [name for name in measured_columns(table) if name != x]
    return (measured and likely_series(table, x, measured[0])) or measured


def group_names(columns: Sequence[str]) -> list[str]:
    """Return the series that each column belongs to by its name: `Control` for `Control 1` and `Control 2`.

    A column with no name belongs with the one before it. One that has no fellow keeps its whole name.
    """
    stems = [_DECORATION.sub("", _REPEAT.sub("", _uncounted(_BRACKETS.sub("", name)))) or name for name in columns]
    known, names = set(stems), list[str]()
    for column, stem in zip(columns, stems, strict=True):
        # The reader calls the second of two columns `10 mM` by the name `10 mM 2`.
        names.append(names[-1] if names and _UNNAMED.fullmatch(column) else column if column in known else stem)
    sizes = Counter(names)
    return [name if sizes[name] > 1 else column for column, name in zip(columns, names, strict=True)]


def has_groups(columns: Sequence[str]) -> bool:
    """Return whether the names make several series, at least two of which have repeats with small counts."""
    if _wells(columns):
        return False
    names = group_names(columns)
    counts: dict[str, list[int]] = {name: [] for name in names}
    for column, name in zip(columns, names, strict=True):
        counts[name].append(len(counts[name]) + 1 if column == name or _UNNAMED.fullmatch(column) else _count(column))
    repeated = [sorted(each) for each in counts.values() if len(each) > 1]
    return len(repeated) > 1 and all(each[-1] <= len(columns) and len(set(each)) == len(each) for each in repeated)


def _wells(columns: Sequence[str]) -> list[str]:
    """Return the columns that are named like the wells of a plate. A row of a plate is no group of repeats."""
    numbers = {name: int(found[1]) for name in columns if (found := _WELL.fullmatch(name))}
    is_plate = max(numbers.values(), default=0) >= _NARROWEST_PLATE and len(set(map(_stem, numbers))) > 1
    return list(numbers) if is_plate else []


def _has_several_x(x: str, y: str, others: Sequence[str]) -> bool:
    """Return whether each y has an x of its own, as with x1, y1, x2 and y2."""
    return _stem(x) != _stem(y) and any(_stem(name) == _stem(x) for name in others)


def are_named_alike(names: Sequence[str]) -> bool:
    """Return whether names differ only by a count, or are nothing but letters that count."""
    return len(set(map(_stem, names))) == 1 or "".join(names).lower() == "abcdefghijkl"[: len(names)]


def name_for_replicates(table: Table, columns: Sequence[str], taken: Collection[str], axis: str = "y") -> str:
    """Return what the columns' names have in common, `time` for runs in seconds, or failing those the axis."""
    stems = [
        re.sub(r"[\W_]+", "_", _REPEAT.sub("", _uncounted(_BRACKETS.sub("", name)))).strip("_") for name in columns
    ]
    shared = stems[0] if len({stem.casefold() for stem in stems}) == 1 and stems[0] != "Column" else ""
    timed = "time" if all(name in table.frame and ratio(table.unit(name), "s") for name in columns) else ""
    names = [shared, timed, axis, "value", *(f"{axis}_{number}" for number in range(len(taken) + 1))]
    return next(name for name in names if name and name not in taken and quote(name) == name)


def _counter(name: str) -> re.Match[str] | None:
    """Return the last count in a name, outside its unit."""
    return [None, *_COUNTER.finditer(_BRACKETS.sub("", name))][-1]


def _uncounted(name: str) -> str:
    return name[: found.start()] + name[found.end() :] if (found := _counter(name)) else name


def _stem(name: str) -> str:
    return re.sub(r"[\W_]+", "", _uncounted(name)).casefold()


def _count(name: str) -> int:
    """Return a name's count. A reader numbers the second of two columns of one name, so no count is the first."""
    if (found := _counter(name)) is None:
        return 1
    return int(found[1]) if found[1] else ord(found[2].lower()) - ord("a") + 1
