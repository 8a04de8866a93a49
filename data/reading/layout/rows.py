"""This module finds which rows of a grid are the header and the data.

The table runs from the first row with values to the last. A blank line, a missing mark or a repeated
header does not end it, but a blank line and then a new header do.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from leastwise.data.limits import check_size
from leastwise.data.reading.cells.column import Cells, read_columns
from leastwise.data.reading.cells.grid import Grid, Indices, Mask
from leastwise.data.reading.cells.shapes import EMPTY, NUMBER, TEXT
from leastwise.data.reading.layout.edges import SUMMARY, find_bottom, find_top
from leastwise.data.reading.layout.header import Header, year_of
from leastwise.data.reading.layout.survey import NO_VALUES, NoTable, RowSurvey, check_extent
from leastwise.data.reading.values.stacked import other_periods
from leastwise.data.table import Reading, spell_option
from leastwise.errors import InputError, name_rows
from leastwise.settings import Settings


@dataclass(frozen=True)
class Layout:
    header: Header
    rows: Indices
    columns: list[Cells]  # of those rows
    skipped: Indices  # the other rows, but for blank ones
    notes: list[str]


def find_layout(grid: Grid, reading: Reading, settings: Settings) -> Layout:
    region = _region(grid, reading)
    survey = RowSurvey.of(grid, region, settings)
    block, notes = _choose_block(survey, region, reading)
    sound = survey.sound[block.start : block.stop]
    if not sound.any():
        raise NoTable(NO_VALUES)
    header, first = find_top(survey, block, block.start + int(sound.argmax()), reading)
    last = block.stop - 1 if reading.last_line else find_bottom(survey, range(first, block.stop))

    width = max([len(survey.columns), *(at + 1 for at, name in enumerate(header.names) if name)])
    check_extent(grid, width, settings)
    columns = survey.columns + read_columns(grid, dict.fromkeys(range(len(survey.columns), width), NUMBER))
    data = _data_rows(survey, header, range(first, last + 1))
    shifted = survey.shifted(columns, data)
    if grid.separator == "," and len(shifted) > max(1, 0.1 * np.count_nonzero(data)):
        raise _too_many_commas(grid, int(shifted[0]), width)
    data[shifted] = False
    rows = np.flatnonzero(data)
    if not len(rows):
        raise NoTable("The file has a header but no rows of data.")
    check_size(len(rows), width, settings)
    selected, of_others = [cells.select(rows) for cells in columns], rows[:0]
    if others := next(filter(None, (other_periods(cells, reading.period) for cells in selected)), None):
        is_other, periods = others
        rows, of_others = rows[~is_other], rows[is_other]
        selected, data[of_others] = [cells.select(rows) for cells in columns], False
        notes.append(f"Only the {reading.period} were read, and not the {len(of_others):,} lines of {periods}.")
    if reading.header is None:
        _check_commas(grid, header, selected, int(rows[0]))

    unused = ~data & ~survey.blank
    unused[header.rows] = False
    skipped = np.flatnonzero(unused)
    if reading.header is None and header.row is not None and _may_be_data(survey, header.row):
        notes.append(f"Line {grid.lines[header.row]} holds numbers, but was taken for the columns' names.")
    notes += _skipping_notes(grid, rows, np.setdiff1d(skipped, np.r_[shifted, of_others]), shifted)
    notes += _empty_note(survey, rows) + _surplus_note(grid, rows, width)
    return Layout(header, rows, selected, skipped, notes)


def _may_be_data(survey: RowSurvey, row: int) -> bool:
    """Return whether a header has mostly numbers where the data have, and not years."""
    numbers = int(survey.core_values[row]) - sum(year_of(name) is not None for name in survey.grid.row(row))
    return bool(2 * numbers >= len(survey.outline.core))


def _region(grid: Grid, reading: Reading) -> range:
    """Return the rows in which the options allow data."""
    first = max(reading.first_line or 1, (reading.header or 0) + 1)
    if reading.first_line and reading.first_line < first:
        raise InputError(f"The first line of data, {reading.first_line}, must lie below the header's line.")
    region = range(grid.row_at(first), grid.row_at(reading.last_line + 1) if reading.last_line else len(grid))
    if not region and (first > 1 or reading.last_line):
        end = f"to line {reading.last_line}" if reading.last_line else "on"
        raise NoTable(f"The file has no data from line {first} {end}.")
    return region


def _choose_block(survey: RowSurvey, region: range, reading: Reading) -> tuple[range, list[str]]:
    """Return the longest of several tables, or the first if the options say where to start."""
    if (reading.first_line or reading.header) and reading.last_line:
        return region, []
    edges = [region.start, *_new_tables(survey, region, reading), region.stop]
    if len(edges) == 2:
        return region, []
    blocks = {range(*pair): pair[0] + np.flatnonzero(survey.sound[slice(*pair)]) for pair in pairwise(edges)}
    pinned = reading.first_line or reading.header
    chosen = next(iter(blocks)) if pinned else max(blocks, key=lambda block: len(blocks[block]))
    notes = []
    others = [rows for block, rows in blocks.items() if block != chosen and len(rows) > 1]
    for rows in [rows for rows in others if not _are_settings(survey, rows, blocks[chosen])][:5]:
        first, last = survey.grid.lines[rows[[0, -1]]]
        notes.append(f"Lines {first} to {last} hold another table; to read it, set the first and last line.")
    return chosen, notes


def _are_settings(survey: RowSurvey, rows: Indices, data: Indices) -> bool:
    """Return whether a few rows each start with a name, while the data do not."""
    named = survey.columns[0].kinds
    return bool(len(rows) < 100 and (named[rows] == TEXT).all() and (named[data[:2]] != TEXT).all())


def _new_tables(survey: RowSurvey, region: range, reading: Reading) -> list[int]:
    """Return the rows at which a further table starts."""
    window = slice(region.start, region.stop)
    wordy = (survey.core_values == 0) & (survey.words > 1) & ~survey.comment
    heads = region.start + np.flatnonzero(wordy[window])[:2000]
    if not len(heads) or not survey.sound[region.start : heads[-1]].any():
        return []
    sound = region.start + np.flatnonzero(survey.sound[window])
    places = np.searchsorted(sound, heads)
    seen = {tuple(survey.grid.row(survey.grid.row_at(reading.header)))} if reading.header else set()
    starts, first_names = list[int](), {text[0] for text in seen if text}
    for place in np.unique(places):
        rows = heads[places == place]
        texts = {tuple(survey.grid.row(row)) for row in rows}
        if 0 < place < len(sound) and not texts & seen and any(len(set(text) - {""}) > 1 for text in texts):
            blanks = np.flatnonzero(survey.blank[sound[place - 1] : rows[-1]])
            # A line or two of numbers above the first header are settings.
            settings = not seen and place <= 2 and not reading.first_line and reading.header is None
            settings |= _are_settings(survey, sound[:place], sound[place:])
            # t,I below t,U is a header even with no blank line before it.
            renamed = first_names & {text[0] for text in texts}
            # So is a line with a name for each cell of the rows below, where those above have fewer cells.
            widths = survey.grid.widths[[sound[place - 1], rows[-1], sound[place]]]
            if len(blanks) or settings or renamed or widths[0] + 1 < widths[1] == widths[2]:
                starts.append(int(sound[place - 1] + blanks[0] if len(blanks) else rows[0]))
        seen |= texts
        if not place:
            first_names = {text[0] for text in texts} - {""}
    return starts


def _data_rows(survey: RowSurvey, header: Header, rows: range) -> Mask:
    """Return which of these rows are data, as even one of missing marks is. Prose, totals and headers are not."""
    grid, lead = survey.grid, survey.lead
    data = np.zeros(len(grid), bool)
    data[rows.start : rows.stop] = True
    data &= ~survey.blank & ~survey.comment
    bare = np.flatnonzero(data & (survey.values == 0))
    if len(survey.columns) > 1 and len(bare):
        # A line of prose has fewer cells than the table, or only its first.
        filled = sum((cells.kinds[bare] != EMPTY).astype(int) for cells in survey.columns)
        prose = (grid.widths[bare] <= survey.outline.core[-1]) | ((filled == 1) & (survey.words[bare] > 0))
        rules = np.asarray(pc.match_substring_regex(lead.strings(bare), "[-=]{3}"))
        data[bare[prose | rules | ((grid.separator == " ") & (survey.words[bare] > 0))]] = False
    wordy = np.flatnonzero(data & (lead.kinds == TEXT))
    if len(survey.columns) > 1 and len(wordy):
        totals = pc.match_substring_regex(lead.strings(wordy), SUMMARY, ignore_case=True)
        data[wordy[np.asarray(totals)]] = False
    if header.row is not None:
        data[_repeated_settings(survey, header.row, data)] = False
    for row in header.rows:
        data[_repeats(survey, row, data)] = False
    return data


def _repeated_settings(survey: RowSurvey, header: int, among: Mask) -> Indices:
    """Return the rows of settings that come again above each repeat of the header."""
    rows = np.flatnonzero(among & (survey.columns[0].kinds == TEXT)) if header else np.zeros(0, np.intp)
    if not len(rows) or rows[0] == among.argmax() or not len(repeats := _repeats(survey, header, among)):
        return rows[:0]
    rows = rows[rows < repeats[-1]]
    twins = header - (repeats[repeats.searchsorted(rows)] - rows)
    rows, twins = rows[twins >= 0], twins[twins >= 0]
    return rows[np.asarray(pc.equal(survey.grid.column(0, rows), survey.grid.column(0, twins)))]


def _repeats(survey: RowSurvey, row: int, among: Mask) -> Indices:
    """Return the rows that are the same as this one."""
    rows = np.flatnonzero(among & (survey.lead.kinds == survey.lead.kinds[row]))
    for position, cell in enumerate(survey.grid.row(row)):
        if len(rows):
            rows = rows[np.asarray(pc.equal(survey.grid.column(position, rows), cell))]
    return rows


def _check_commas(grid: Grid, header: Header, columns: list[Cells], row: int) -> None:
    """Refuse `1,5,2,5` under `x,y`. Beside decimal points, only a thousands mark can be such a comma."""
    surplus = any(cells.kind == NUMBER for cells in columns[len(header.names) :])
    if grid.separator == "," and header.row is not None and surplus and len(columns) <= 2 * len(header.names):
        cells = grid.row(row)
        dotted = any(re.fullmatch(r"-?\d*\.\d+", cell) for cell in cells)
        split = r"-?[1-9]\d{0,2},\d{3}(?:\.\d+)?" if dotted else r"-?\d+,\d+"
        if any(re.fullmatch(split, f"{left},{right}") for left, right in pairwise(cells)):
            raise _too_many_commas(grid, row, len(header.names), int(grid.lines[header.row]))


def _too_many_commas(grid: Grid, row: int, width: int, header: int = 0) -> InputError:
    return InputError(
        f"Line {grid.lines[row]} has {grid.widths[row]} cells where {width} are expected, so commas seem to lie "
        "inside cells too; save the file with semicolons or quotes or, if every comma does separate cells, "
        f"use {spell_option('header', header)}."
    )


def _skipping_notes(grid: Grid, rows: Indices, skipped: Indices, shifted: Indices) -> list[str]:
    notes = []
    for where, chosen in [("above", skipped[skipped < rows[0]]), ("below", skipped[skipped > rows[-1]])]:
        if len(chosen) == 1:
            line, text = grid.lines[chosen[0]], " ".join(grid.text(chosen[0], 60).split())
            notes.append(f"Skipped line {line}, {where} the data: {text!r}.")
        elif len(chosen):
            first, last = grid.lines[chosen[[0, -1]]]
            notes.append(f"Skipped {len(chosen):,} lines {where} the data, from line {first} to line {last}.")
    if len(inside := skipped[(skipped > rows[0]) & (skipped < rows[-1])]):
        notes.append(f"Skipped {_name_lines(grid, inside)}, which held no data: text, totals or a header.")
    if len(shifted):
        notes.append(f"Left out {_name_lines(grid, shifted)}, where the cells do not match the columns.")
    return notes


def _empty_note(survey: RowSurvey, rows: Indices) -> list[str]:
    """Name the empty lines among the data, since they shift the number of every later row."""
    empty = rows[0] + np.flatnonzero(survey.blank[rows[0] : rows[-1]])
    if not len(empty):
        return []
    return [f"Rows are counted without the empty {_name_lines(survey.grid, empty)}."]


def _surplus_note(grid: Grid, rows: Indices, width: int) -> list[str]:
    long = np.intersect1d(np.flatnonzero(grid.widths > width), rows) if grid.widths.max() > width else rows[:0]
    long = long[np.asarray(pc.not_equal(grid.column(width, long), ""))]
    return [f"Ignored what follows the last column in {_name_lines(grid, long)}."] if len(long) else []


def _name_lines(grid: Grid, rows: Indices) -> str:
    return name_rows(grid.lines[rows].tolist(), "line")
