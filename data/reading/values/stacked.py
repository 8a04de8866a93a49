"""This module tells apart the years, quarters and months that statistics offices list together in one table.

They are one series several times over, summed or averaged over different lengths of time, so only one can be fitted.
"""

from itertools import combinations

import numpy as np
import pyarrow as pa

from leastwise.data.reading.cells.column import Cells
from leastwise.data.reading.cells.grid import Mask
from leastwise.data.reading.cells.shapes import DATE, NUMBER
from leastwise.data.reading.values.dates import period_of, read_dates
from leastwise.data.table import AmbiguousError
from leastwise.errors import InputError, join

_MONTHS_IN = {"years": 12, "quarters": 3, "months": 1}
_SHAPE_OF_A_YEAR = "9999"


def other_periods(cells: Cells, wanted: str | None) -> tuple[Mask, str] | None:
    """Return which cells name other periods than the `wanted` one, and what those are; or None if all can stay.

    If none is wanted, and some time is listed both whole and in its parts, that is a question.
    """
    if len(periods := _periods(cells)) < 2:
        return None
    listed = join(list(periods))
    if wanted is None:
        if not _list_a_time_twice(cells, periods):
            return None
        choices = {period: f"the {period} ({cells.example(int(own.argmax()))}, …)" for period, own in periods.items()}
        raise AmbiguousError("period", f"The table has {listed} of the same time. Which are to be read?", choices)
    if periods.pop(wanted, None) is None:
        raise InputError(f"The table has no {wanted}, only {listed}.")
    return np.any(list(periods.values()), axis=0), join(list(periods))


def _periods(cells: Cells) -> dict[str, Mask]:
    """Return the cells of each period, the longest first, if a column may hold several, and has no days or weeks."""
    dated = {period_of(cells.meanings[index]) for index in cells.present(DATE)}
    if not dated or not dated <= _MONTHS_IN.keys() or (len(dated) == 1 and not (cells.kinds == NUMBER).any()):
        return {}
    cells = cells.fully_shaped()
    names = {index: period_of(cells.meanings[index]) for index in cells.present(DATE)}
    names |= {index: "years" for index in cells.present(NUMBER) if cells.shapes[index] == _SHAPE_OF_A_YEAR}
    shapes = {period: [index for index in names if names[index] == period] for period in _MONTHS_IN}
    return {period: cells.with_shapes(own) for period, own in shapes.items() if own}


def _list_a_time_twice(cells: Cells, periods: dict[str, Mask]) -> bool:
    """Return whether some year or quarter is listed together with all its quarters or months."""
    first_months = read_dates({"": cells}, "ymd").values[""].astype("M8[M]").view(int)
    if "years" in periods:
        rows = np.flatnonzero(periods["years"])
        first_months[rows] = 12 * (cells.strings(rows).cast(pa.int64()).to_numpy() - 1970)
    for long, short in combinations(periods, 2):
        parts = np.unique(first_months[periods[long]])[:, None] + np.arange(0, _MONTHS_IN[long], _MONTHS_IN[short])
        if np.isin(parts, first_months[periods[short]]).all(axis=1).any():
            return True
    return False
