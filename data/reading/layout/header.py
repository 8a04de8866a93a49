"""This module finds the columns' names and units in the lines above the data."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile, pairwise, zip_longest

from leastwise.data.reading.cells.grid import Grid
from leastwise.unit_names import UNIT

COMMENT = r"(?:[#%*!]|//)"
_BRACKETED = re.compile(r"\((.*)\)|\[(.*)\]", re.DOTALL)
_UNIT = re.compile(
    rf"(?:in |en |/ ?)?(?:1/)?{UNIT}(?:\^?-?\d)?|-|TS|RN|(?i:units?|unitless|sequence|(?:yyyy|dd|mm|hh)[-/.:dmyhs ]+"
    r"|\d{4} ?= ?100|in \(%\)|min:s(?:ec)?"
    r"|deg(?:rees?)? ?[CF]?|(?:volt|amp(?:ere)?|watt|second|met(?:er|re))s?(?:/second)?)"
)
_YEAR = re.compile(r"(?:YR|[XYF])?((?:1[5-9]|2[01])\d\d)(?:\.0)?(?: \[YR\d{4}\])?")


@dataclass(frozen=True)
class Header:
    row: int | None = None
    units_row: int | None = None
    names: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)
    other_rows: tuple[int, ...] = ()  # those with the first parts of the names, and any below the units

    @property
    def rows(self) -> list[int]:
        return [*self.other_rows, *(row for row in (self.row, self.units_row) if row is not None)]


@dataclass(frozen=True)
class DataOutline:
    """An outline describes the columns of data that a header has to match."""

    width: int
    core: list[int]  # the columns that are mostly filled with values
    unnamed: int | None  # a column that may have no name: row labels, or the time that follows a date
    edges: list[int] = field(default_factory=list)  # where blanks line the columns up: the place where each ends


def choose_header(grid: Grid, candidates: Sequence[int], outline: DataOutline, first: int) -> Header:
    """Return the nearest of these rows that has names for the columns, with the units below it if there are any.

    `first` is the first row of data.
    """
    labelled = [(row, labels(grid, row, outline)) for row in candidates]
    if len(labelled) > 2 and labelled[-1][0] - labelled[-3][0] == 2 and _has_third_row(*(n for _, n in labelled[-3:])):
        (row, names), (units_row, units), (third, _) = labelled[-3:]
        if _names_columns(grid, row, names, outline):
            return Header(row, units_row, names, strip_units(units), (third,))
    for (row, names), (units_row, units) in reversed(list(pairwise(labelled))):
        near = units_row - row <= 2
        if near and _names_columns(grid, row, names, outline) and _belong_to(units, names, outline.core[-1]):
            return Header(row, units_row, names, strip_units(units))
    for distance, (row, names) in enumerate(reversed(labelled)):
        if _names_columns(grid, row, names, outline) and (distance < 2 or not _is_comment(grid, row)):
            return Header(row, None, names)
    if first - 1 not in candidates:
        return Header()
    return _partial_header(grid, first - 1, outline, alone=len(candidates) == 1)


def _has_third_row(names: Sequence[str], units: Sequence[str], third: Sequence[str]) -> bool:
    """Return whether these are names, units, and a row that names no columns, such as how a logger averaged each."""
    full = _are_names(names) and len(names) == len(units) == len(third)
    return full and not _are_names(third) and _unit_votes(units) > max(map(_unit_votes, (names, third)))


def _partial_header(grid: Grid, row: int, outline: DataOutline, alone: bool) -> Header:
    """Return a header that names only some columns: those that its names line up with, or else the first ones."""
    if grid.separator == " ":
        names, upper = (_aligned(grid, each, outline) if each >= 0 else [] for each in (row, row - 1))
        if names and upper:
            return Header(row, None, _joined(upper, names), other_rows=(row - 1,))
        return Header(row, None, names) if names else Header()
    names = grid.row(row)
    if spread := _spread(names, outline.width):
        return Header(row, None, spread)
    # Two cells under other lines of words are one more setting.
    enough = _are_names(names) and len(names) > 2 - alone
    is_header = enough and not _is_comment(grid, row) and not re.search("[:=]", names[0])
    return Header(row, None, names) if is_header else Header()


def _spread(cells: Sequence[str], width: int) -> list[str]:
    """Return a name for each column, if after x the names stand over equal blocks, as in `x,Control,,,Treated,,`."""
    places = [at for at, cell in enumerate(cells) if cell and at]
    if len(places) < 2 or places != list(range(1, width, size := places[1] - places[0])) or size == 1:
        return []
    return [] if re.search("[:=]", cells[0]) else [cells[0], *(cells[at - (at - 1) % size] for at in range(1, width))]


def _aligned(grid: Grid, row: int, outline: DataOutline) -> list[str]:
    """Return a name or none for each column, if each of the row's phrases stands over a column of its own."""
    text = re.sub(rf"^\s*{COMMENT}+", lambda mark: " " * len(mark[0]), grid.text(row, 10_000))
    names = [""] * len(outline.edges)
    for phrase in re.finditer(r"\S+(?: \S+)*", text):
        position = bisect_left(outline.edges, (phrase.start() + phrase.end()) // 2)
        if position == len(names) or names[position] or len(phrase[0]) > 20 or re.search("[:=]", phrase[0]):
            return []
        names[position] = phrase[0]
    return names if sum(map(bool, names)) > 1 else []


def with_groups(grid: Grid, header: Header, outline: DataOutline) -> Header:
    """Return the header with the names of groups from the rows above it: `Control` over `mean` gives `Control mean`.

    They are joined only where that tells apart names that repeat. A group's name reaches over the columns that its cell
    is merged over or, in a row with no merged cell, up to the next name.
    """
    if header.row is None or header.other_rows or not _repeat(header.names):
        return header
    names = header.names
    for row in range(header.row - 1, max(header.row - 4, -1), -1):
        upper = (labels(grid, row, outline) + [""] * len(names))[: len(names)]
        filled = [at for at, cell in enumerate(upper) if cell]
        if not filled or upper[filled[0]].endswith((":", "=")):
            break
        merged = any((row, at) in grid.spans for at in filled)
        for at, following in pairwise([*filled, len(upper)]):
            for position in range(at + 1, min(at + grid.spans.get((row, at), 1), following) if merged else following):
                upper[position] = upper[at] if names[position] else ""
        names = _joined(upper, names)
        if not _repeat(names):
            return replace(header, names=names, other_rows=tuple(range(row, header.row)))
    return header


def _repeat(names: Sequence[str]) -> bool:
    filled = [name for name in names if name]
    return len(set(filled)) < len(filled)


def _joined(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """Join two rows of names. A cell that is merged down into the lower row counts once."""
    pairs = zip(upper, lower, strict=True)
    return [name if f"{name} ".startswith(f"{group} ") else f"{group} {name}".strip() for group, name in pairs]


def labels(grid: Grid, row: int, outline: DataOutline) -> list[str]:
    """Return a row's cells as names: without a comment mark, and split another way if that gives one per column."""
    cells = grid.row(row)
    if _is_comment(grid, row):
        cells[0] = re.sub(rf"^{COMMENT}+\s*", "", cells[0])
        if not cells[0] and (grid.separator == " " or len(cells) > outline.width):
            del cells[0]
    ways = [cells, cells[1:]] if cells and re.search("^~|:$", cells[0]) else [cells]  # Data: y x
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
    """Return whether at least half of the cells look like units. Numbers after the last of them are settings."""
    words = list(dropwhile(is_setting, reversed([cell for cell in cells if cell])))
    return bool(words) and 2 * _unit_votes(words) >= len(words)


def are_formats(cells: Sequence[str]) -> bool:
    """Return whether the cells give widths and types, as the US Geological Survey does with `15s 20d 14n`."""
    return all(re.fullmatch(r"\d+[sdn]", cell) for cell in cells) and {"s", "n"} <= {cell[-1] for cell in cells}


def is_setting(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?\d[\d.,]*[eE][-+]?\d+|[-+]?\d+[.,]\d+", cell))


def _unit_votes(cells: Sequence[str]) -> float:
    """Count the cells that look like units. A word such as `year` may as well be a name, so it counts for less."""
    like = [cell for cell in cells if _BRACKETED.fullmatch(cell) or _UNIT.fullmatch(cell[:40])]
    return sum(0.9 if cell.isalpha() and len(cell) > 3 else 1 for cell in like)


def _belong_to(units: Sequence[str], names: Sequence[str], last: int) -> bool:
    """Return whether `units` are those of `names`, in a table whose values end at position `last`."""
    pairs = list(zip_longest(names, units, fillvalue=""))
    if all(map(_BRACKETED.fullmatch, filter(None, names))) or any(unit and not name for name, unit in pairs[1:]):
        return False
    # Whatever its words, a row with gaps or repeats under a full row of names is no header.
    within = units[: max([last + 1, *(at + 1 for at, unit in enumerate(units) if unit)])]
    return are_units(units) or (_are_names(names) and len(names) == len(units) > 2 and not _are_names(within))


def _are_names(cells: Sequence[str]) -> bool:
    """Return whether each cell could name a column: none is empty, and none is there twice."""
    return len(set(cells) - {""}) == len(cells)


def strip_units(cells: Sequence[str]) -> list[str]:
    units = [re.sub(r"^(?:in |en )(?=[(\[])", "", cell) for cell in cells]
    units = [unit[1:-1].strip() if _BRACKETED.fullmatch(unit) else unit for unit in units]
    units = [re.sub(r"^(?:in |en |/ )", "", unit) for unit in units]
    return ["" if unit.lower() in ("-", "unit", "units") else unit[:60] for unit in units]


def year_of(name: str) -> int | None:
    match = _YEAR.fullmatch(name)
    return int(match[1]) if match else None


def are_years(names: Sequence[str]) -> bool:
    """Return whether these names are years in order, but for an odd one such as a total."""
    years = [year for name in names if (year := year_of(name))]
    steps = [later - earlier for earlier, later in pairwise(years)]
    ordered = all(0 < step <= 100 for step in steps) or all(-100 <= step < 0 for step in steps)
    return ordered and len(years) >= 0.75 * len(names) and (len(years) > 2 or steps == [1])


def _is_comment(grid: Grid, row: int) -> bool:
    """Return whether the row starts with a comment mark. A first column may itself be called # or % yield."""
    text = grid.text(row, 100).lstrip()
    if grid.separator is None or (grid.separator != " " and re.match(rf"%|#{re.escape(grid.separator)}", text)):
        return False
    return bool(re.match(COMMENT, text))


def _names_columns(grid: Grid, row: int, names: Sequence[str], outline: DataOutline) -> bool:
    if not names or names[0].startswith(("sep=", "```")):
        return False
    if names[0].endswith(("=", ":")) and not (len(names) > 1 and names[1].endswith(":")):  # a setting
        return False
    if _is_comment(grid, row) and len(names) == 1 and re.search(r"[:=]\s*[-+\d]", names[0]):
        return False
    if (grid.separator == " " or _is_comment(grid, row)) and len(names) != outline.width:
        return False
    named = sum(position < len(names) and bool(names[position]) for position in outline.core)
    if len(names) >= outline.width and not names[0] and outline.core[0] == 0:
        named += 1  # an index is often saved without a name
    # Decimal commas between commas double the columns, and are found out by the header.
    most = 2 * named > len(outline.core) or (2 * named == len(outline.core) > 2 and grid.separator == ",")
    return most and (sum(map(bool, names)) > 1 or len(names) >= outline.width)
