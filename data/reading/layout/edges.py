"""This module finds where a table starts, with its header, and where it ends, above any totals and notes."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from leastwise.data.reading.cells.column import Cells
from leastwise.data.reading.cells.grid import Grid, Indices, Mask
from leastwise.data.reading.cells.shapes import DATE, EMPTY, MISSING, NUMBER, TEXT
from leastwise.data.reading.layout.header import (
    Header,
    are_formats,
    are_units,
    are_years,
    choose_header,
    labels,
    strip_units,
    with_groups,
)
from leastwise.data.reading.layout.survey import RowSurvey
from leastwise.data.reading.values.numerals import read_numbers
from leastwise.data.table import AmbiguousError, Reading

SUMMARY = (
    r"^(?:(?:grand |sub-?)?totals?|totale|sum|summe|somme|suma|gesamt|insgesamt|合計|合计|итого"
    r"|all|overall|mean|average|avg|median|mittelwert|moyenne|variance|sem|%? ?rsd"
    r"|st(?:andar)?d?\.? ?(?:dev(?:iation)?|err(?:or)?)|std|sd|min(?:imum)?|max(?:imum)?|count)(?: ?\(.*\))?[.:]?$"
)
# Below numbers these are results too. Among labels, R2 is as likely a replicate.
_RESULT = r"^(?:slope|intercept|steigung|r\^?[2²]|r.squared|%? ?cv|range|n)$"
# These are also names, a state and a standard, so the row's numbers must bear them out.
_STATISTICS: dict[str, Callable[[np.ndarray], Any]] = {
    "min": np.min,
    "max": np.max,
    "sd": partial(np.std, ddof=1),
    "std": partial(np.std, ddof=1),
}
_LABELS_NAME = re.compile(
    r"(?:sample|name|label|id|group|condition|treatment|subject|specimen|compound|species|site|well|probe)s?"
    r"(?:[ _]?(?:name|id))?",
    re.IGNORECASE,
)


def find_top(survey: RowSurvey, block: range, sound: int, reading: Reading) -> tuple[Header, int]:
    """Return the header and the first row of data, given the first row that is sound."""
    grid, outline = survey.grid, survey.outline
    if (titles := _titles_of_ons(grid)) is not None and reading.header in (None, grid.lines[titles]):
        below = max(titles + 1, block.start)
        first = below + int((survey.columns[0].kinds[below:] >= NUMBER).argmax())
        return Header(titles, None, ["Period", *grid.row(titles)[1:]]), first
    start = 0 if reading.first_line else block.start
    stop = block.start if reading.first_line else sound
    above = start + np.flatnonzero(~survey.blank[start:stop])
    wordy = ((survey.core_values[above] == 0) & (survey.words[above] > 0)) | survey.comment[above]
    if reading.header:
        row = grid.row_at(reading.header)
        header = Header(row, None, labels(grid, row, outline))
        if len(header.names) != outline.width and grid.separator == " ":
            aligned = choose_header(grid, [row], outline, row + 1)
            header = aligned if aligned.names else header
    elif reading.header == 0:
        header = Header()
    else:
        # Over text columns and an index, the header has no word where a value belongs.
        candidates = above[wordy] if wordy.any() else above[survey.values[above] == 0][:1]
        # A row of data that is commented out does not displace a header.
        named = candidates[survey.core_values[candidates] == 0]
        candidates = named if not survey.comment[named].all() else candidates
        nearest = [row for row in candidates[-4:].tolist() if not are_formats(grid.row(row))]
        header = choose_header(grid, nearest, outline, block.start if reading.first_line else sound)
        names = [header.names[at] for at in outline.core if at < len(header.names)]
        if len(set(names) - {""}) < len(outline.core):
            header = _numeric_header(survey, above[~wordy], None if reading.first_line else sound) or header
    if header.row is not None and header.units_row is None:
        for row in above[(above > header.row) & (survey.core_values[above] == 0)][:1].tolist():
            if row == header.row + 1 and are_units(units := labels(grid, row, outline)):
                header = replace(header, units_row=row, units=strip_units(units))
    if header.row is not None and header.row + 1 in above and are_formats(grid.row(header.row + 1)):
        header = replace(header, other_rows=(header.row + 1,))
    header = with_groups(grid, header, outline)
    if reading.first_line:
        return header, block.start
    if header.row is not None:
        return header, max(header.rows) + 1
    # Without a header, rows with gaps or marks just above the first sound one are data too.
    lead = survey.lead.kinds[above]
    data = ~wordy & (lead != TEXT) & (grid.widths[above] >= outline.width)
    data &= (survey.values[above] > 0) | survey.marks[above]
    return header, int(np.r_[above, sound][np.flatnonzero(np.r_[True, ~data])[-1]])


def _titles_of_ons(grid: Grid) -> int | None:
    """Return the row of titles in a file from the UK's Office for National Statistics. Codes and settings follow it."""
    labels = pairwise(label.lower() for label in grid.column(0, slice(20)).to_pylist())
    return next((row for row, pair in enumerate(labels) if pair == ("title", "cdid")), None)


def _numeric_header(survey: RowSurvey, above: Indices, sound: int | None) -> Header | None:
    """Return any header whose names are numbers: years, or wavelengths after a name or an empty corner."""
    grid, core = survey.grid, survey.outline.core
    above = above[survey.core_values[above] > 0]
    for row in [*above[-1:].tolist(), *([] if sound is None else [sound])]:
        names = grid.row(row)
        apart = sound is not None and sound - row > 2
        uneven = len(names) <= core[-1] or (grid.separator == " " and len(names) != survey.outline.width)
        if apart or uneven or survey.comment[row]:
            continue
        below = survey.lead.kinds[row + 1 : row + 1000][survey.values[row + 1 : row + 1000] > 0]
        if not len(below):
            continue
        corner = survey.lead.kinds[row]
        setting = row - 1 in above[-2:] or names[0].endswith((":", "="))
        titled = corner == TEXT and not setting and not re.search(r"\d$", names[core[0]])
        cornered = corner == EMPTY and core[0] == 0 and len(below) > 2 and (below != EMPTY).all()
        years = (core[0] > 0 or len(core) > 4) and are_years([names[at] for at in core])
        years = years and not are_years(grid.row(row + 1)[core[0] : core[-1] + 1])
        ends = [survey.columns[at].kinds for at in core[-3:]]
        dates = len(core) > 2 and all(kinds[row] == DATE and DATE not in kinds[row + 1 : row + 9] for kinds in ends)
        if titled or cornered or years or dates or _heads_labels(survey, row) or _counts_columns(survey, row):
            return Header(row, None, names)
    return None


def _heads_labels(survey: RowSurvey, row: int) -> bool:
    """Return whether the row starts with a word such as Sample, over a column of labels of which it is not one."""
    name = survey.first.example(row)
    if survey.first.position in survey.valued or not _LABELS_NAME.fullmatch(name):
        return False
    return pc.equal(survey.first.strings(), name).true_count == 1


def _counts_columns(survey: RowSurvey, row: int) -> bool:
    """Return whether the row has rising whole numbers, such as 0, 1, 2, over columns in which all have decimals."""
    grid, core = survey.grid, survey.outline.core
    names = np.array(grid.row(row) + [""] * survey.outline.width, object)[core]
    if len(core) < 3 or not all(re.fullmatch("[0-9]{1,9}", name) for name in names):
        return False
    below = row + 1 + np.flatnonzero(survey.sound[row + 1 : row + 100])
    dotted = all(pc.match_substring(grid.column(at, below), ".").false_count == 0 for at in core)
    return dotted and len(below) > 4 and all(int(a) < int(b) for a, b in pairwise(names))


def find_bottom(survey: RowSurvey, rows: range) -> int:
    """Return the last row of data: totals and notes may follow it."""
    window = slice(rows.start, rows.stop)
    lead, values = survey.lead.kinds[window], survey.values[window]
    follows = np.r_[True, ~survey.blank[window][:-1]] | (values > 1)
    full = survey.grid.widths[window] > survey.outline.core[-1]
    gap = (values > 0) & (survey.words[window] == 0)
    # 10k and 1.5* are cells that cannot be read, and no footnotes.
    worded = rows.start + np.flatnonzero((lead == TEXT) & (values > 0))
    nearly = pc.match_substring_regex(survey.lead.strings(worded), r"^[-+~≈]?\d[\d.,]* ?[^\d ]{1,2}$")
    gap[worded[np.asarray(nearly)] - rows.start] = True
    incomplete = ((lead >= NUMBER) | (lead == MISSING) | gap) & follows & full & ~survey.comment[window]
    data = np.zeros(rows.stop, bool)
    data[window] = survey.sound[window] | incomplete
    data[_labelled_rows(survey, np.flatnonzero(data).max(initial=rows.start), worded[full[worded - rows.start]])] = True
    for _ in range(12):
        last = len(data) - 1 - int(data[::-1].argmax()) if data.any() else -1
        data = data[: max(last, 0)]
        if np.count_nonzero(data) < 2 or not _is_summary(survey, last, data):
            break
    return last


def _labelled_rows(survey: RowSurvey, last: int, worded: Indices) -> Indices:
    """Return those rows below `last` that start with a word and yet are data, such as `control` below doses.

    They have a label that repeats, or else they are complete and follow the data without a gap.
    """
    rows = worded[(worded > last) & (survey.words[worded] == 1) & ~survey.comment[worded]]
    if not len(rows):
        return rows
    names = survey.lead.strings(rows)
    plain = ~np.asarray(pc.match_substring_regex(names, f"[:=]|{SUMMARY}|{_RESULT}", ignore_case=True))
    repeated = pd.Series(names, dtype="str").duplicated(keep=False).to_numpy()
    complete = survey.core_values[rows] == len(survey.outline.core) - 1
    unbroken = np.logical_and.accumulate(plain & complete & (rows == last + 1 + np.arange(len(rows))))
    return rows[unbroken | (plain & repeated)]


def _is_summary(survey: RowSurvey, row: int, earlier: Mask) -> bool:
    """Return whether this row alone is labelled Total or the like, or has no first cell and sums up the rest."""
    cells_before = survey.grid.row(row)[: survey.outline.core[0] + 1]
    worded = any(cells.kinds[row] == TEXT for cells in survey.columns)
    numeric = [cells for cells in survey.columns if cells.kinds[row] == NUMBER]
    if survey.first.kinds[row] == EMPTY and not worded and (survey.first.kinds[:row][earlier] != EMPTY).all():
        return any(_is_statistic(cells, row, earlier, _sums_up) for cells in numeric)
    for cells, label in zip(survey.columns, cells_before, strict=False):
        if re.match(SUMMARY, label, re.IGNORECASE):
            statistic = _STATISTICS.get(label.lower())
            follows_data = earlier[row - 1] and not re.match(SUMMARY, cells.example(row - 1), re.IGNORECASE)
            if statistic and follows_data and cells.position not in survey.valued:
                agrees = partial(_is_near, statistic)
                return 2 * sum(_is_statistic(each, row, earlier, agrees) for each in numeric) > len(numeric)
            return not pc.equal(cells.strings(np.flatnonzero(earlier)), label).true_count
    return False


def _is_statistic(cells: Cells, row: int, earlier: Mask, agrees: Callable[[np.ndarray, float], bool]) -> bool:
    """Return whether the cell agrees with the values above it, or has an unclear decimal mark."""
    try:
        values = read_numbers({"": cells.select(np.r_[np.flatnonzero(earlier), row])}, Reading()).values[""]
    except AmbiguousError:
        return True
    above = values[:-1][~np.isnan(values[:-1])]
    with np.errstate(all="ignore"):
        return len(above) > 1 and agrees(above, values[-1])


def _is_near(statistic: Callable[[np.ndarray], Any], above: np.ndarray, value: float) -> bool:
    return bool(np.isclose(statistic(above), value, 0.02, 0))


def _sums_up(above: np.ndarray, value: float) -> bool:
    """Return whether a value is the sum or the mean of those above it, but for the rounding of their last digits.

    A reading with no x, such as an unknown below its standards, may well lie near their mean or repeat a constant.
    """
    decimals = [len(np.format_float_positional(each).partition(".")[2]) for each in (value, *above[-100:])]
    digit = max(10.0 ** -min(decimals[0], max(decimals[1:])), 1e-9 * abs(value))
    is_sum = _is_near(np.sum, above, value) and abs(above.sum() - value) <= digit * np.sqrt(len(above))
    return bool(is_sum or (_is_near(np.mean, above, value) and abs(above.mean() - value) < digit and np.ptp(above)))
