"""Column names and units, from the lines above the data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest

from leastwise.data.grid import Grid
from leastwise.data.shapes import UNIT

COMMENT = r"(?:[#%*!]|//)"
_BRACKETED = re.compile(r"\((.*)\)|\[(.*)\]", re.DOTALL)
_UNIT = re.compile(rf"(?:1/)?{UNIT}(?:\^?-?\d)?|-|(?i:units?|(?:yyyy|dd|mm|hh)[-/.:dmyhs ]+)")
_YEAR = re.compile(r"(?:YR|[XYF])?((?:1[5-9]|2[01])\d\d)(?:\.0)?(?: \[YR\d{4}\])?")


@dataclass(frozen=True)
class Header:
    row: int | None = None
    units_row: int | None = None
    names: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Outline:
    """What the data ask of a header."""

    width: int
    core: list[int]  # the columns that are mostly filled with values
    unnamed: int | None  # a column that may have no name: row labels, or the time that follows a date


def choose_header(grid: Grid, candidates: Sequence[int], outline: Outline) -> Header:
    """The nearest of these rows that has names for the columns, with the units below it if there are any."""
    labelled = [(row, labels(grid, row, outline)) for row in candidates]
    for (row, names), (units_row, units) in reversed(list(pairwise(labelled))):
        if _names_columns(grid, row, names, outline) and _belong_to(units, names) and units_row - row <= 2:
            return Header(row, units_row, names, strip_units(units))
    for distance, (row, names) in enumerate(reversed(labelled)):
        if _names_columns(grid, row, names, outline) and (distance < 2 or not _is_comment(grid, row)):
            return Header(row, None, names)
    return Header()


def labels(grid: Grid, row: int, outline: Outline) -> list[str]:
    """A row's cells as names: without a comment mark, and split another way if that gives one per column."""
    cells = grid.row(row)
    if _is_comment(grid, row):
        cells[0] = re.sub(rf"^{COMMENT}+\s*", "", cells[0])
        if not cells[0] and (grid.separator == " " or len(cells) > outline.width):
            del cells[0]
    ways = [cells, cells[1:]] if cells and cells[0].endswith(":") else [cells]  # Data: y x
    if grid.separator == " " or (grid.separator and len(cells) == 1 and _is_comment(grid, row)):
        text = re.sub(rf"^\s*{COMMENT}+", "", grid.text(row, 10_000)).strip()
        gaps = [r"\s+(?![\s(\[/])(?<!/ )", r"\s{2,}|\t", r"\s*[,;]\s*"]
        ways += [re.split(gap, re.sub(r" {3,}", "  ", text)) for gap in gaps]
    for way in ways:
        if len(way) == outline.width:
            return way
    for way in ways:
        if len(way) == outline.width - 1 > 1 and outline.unnamed is not None:
            return [*way[: outline.unnamed], "", *way[outline.unnamed :]]
    return cells


def are_units(cells: Sequence[str]) -> bool:
    """Whether at least half look it. A word such as `year` may as well be a name, so it counts for less."""
    filled = [cell for cell in cells if cell]
    like = [cell for cell in filled if _BRACKETED.fullmatch(cell) or _UNIT.fullmatch(cell[:40])]
    votes = sum(0.9 if cell.isalpha() and len(cell) > 3 else 1 for cell in like)
    return bool(filled) and 2 * votes >= len(filled)


def _belong_to(units: Sequence[str], names: Sequence[str]) -> bool:
    """Whether the lower of two rows holds the units of the upper, rather than the upper its groups."""
    pairs = list(zip_longest(names, units, fillvalue=""))
    if all(map(_BRACKETED.fullmatch, filter(None, names))) or any(unit and not name for name, unit in pairs[1:]):
        return False
    # Whatever its words, a row with gaps under a full row of names is no header.
    return are_units(units) or (len(set(names) - {""}) == len(names) == len(units) > 2 and not all(units))


def strip_units(cells: Sequence[str]) -> list[str]:
    units = [cell[1:-1].strip() if _BRACKETED.fullmatch(cell) else cell for cell in cells]
    return ["" if unit.lower() in ("-", "unit", "units") else unit[:60] for unit in units]


def year_of(name: str) -> int | None:
    match = _YEAR.fullmatch(name)
    return int(match[1]) if match else None


def are_years(names: Sequence[str]) -> bool:
    """Whether these names are years in order, but for an odd one such as a total."""
    years = [year for name in names if (year := year_of(name))]
    steps = [later - earlier for earlier, later in pairwise(years)]
    ordered = all(0 < step <= 100 for step in steps) or all(-100 <= step < 0 for step in steps)
    return ordered and len(years) >= 0.75 * len(names) and (len(years) > 2 or steps == [1])


def unique_names(names: Sequence[str]) -> list[str]:
    """Names on one line, none empty and none twice."""
    tidy = [" ".join(name.split())[:200] or f"Column {at}" for at, name in enumerate(names, 1)]
    taken, seen, unique = set(tidy), dict[str, int](), []
    for name in tidy:
        seen[name] = seen.get(name, 0) + 1
        while seen[name] > 1 and f"{name} {seen[name]}" in taken:
            seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} {seen[name]}")
        taken.add(unique[-1])
    return unique


def _is_comment(grid: Grid, row: int) -> bool:
    """A first column may itself be called # or % yield."""
    text = grid.text(row, 100).lstrip()
    if grid.separator is None or (grid.separator != " " and re.match(rf"%|#{re.escape(grid.separator)}", text)):
        return False
    return bool(re.match(COMMENT, text))


def _names_columns(grid: Grid, row: int, names: Sequence[str], outline: Outline) -> bool:
    if not names or names[0].startswith(("sep=", "```")):
        return False
    if names[0].endswith(("=", ":")) and not (len(names) > 1 and names[1].endswith(":")):  # a setting
        return False
    if (grid.separator == " " or _is_comment(grid, row)) and len(names) != outline.width:
        return False
    named = sum(position < len(names) and bool(names[position]) for position in outline.core)
    if len(names) >= outline.width and not names[0] and outline.core[0] == 0:
        named += 1  # an index is often saved without a name
    # Decimal commas between commas double the columns, and are found out by the header.
    most = 2 * named > len(outline.core) or (2 * named == len(outline.core) > 2 and grid.separator == ",")
    return most and (sum(map(bool, names)) > 1 or len(names) >= outline.width)
