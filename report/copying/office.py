"""A table for a spreadsheet or a word processor. No text in either can be taken for a formula."""

import csv
import html
import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

from leastwise.report.copying.cells import PARTS, VALUE, Cell, ShownTable
from leastwise.report.numbers import UNDEFINED

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"-?\d+(\.\d*)?(e[-+]?\d+)?")
_WITH_ERROR = re.compile(r" ± (standard|std\.) error$")
_RULE = "1px solid black"


def inert(text: Any, mark: str = "'") -> Any:
    """Put a mark before text that a spreadsheet would run."""
    return mark + text if isinstance(text, str) and text.lstrip(" ").startswith(_FORMULA_STARTS) else text


def for_spreadsheet(table: ShownTable) -> str:
    """Return tab-separated cells with all digits, in which errors and the ends of intervals have their own columns."""
    columns = [column for at in range(table.width) for column in _columns(table, at)]
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(zip(*columns, strict=True))
    return text.getvalue()


def _columns(table: ShownTable, at: int) -> Iterator[list[str]]:
    cells = [row[at] for row in table.body]
    above = (next(cell for cell in row[at::-1] if cell.span).text for row in table.head)
    heading = _WITH_ERROR.sub("", ": ".join(filter(None, above)))
    held = {part for cell in cells for part in cell.exact}
    for part in [part for part in PARTS if part in held] or [VALUE]:
        texts = [cell.exact.get(part, _as_shown(cell) * (part == VALUE)) for cell in cells]
        texts = [
            text if cell.is_number and _NUMBER.fullmatch(text) else inert(text)
            for cell, text in zip(cells, texts, strict=True)
        ]
        yield [inert(", ".join(filter(None, [heading, part])))] * bool(table.head) + texts


def _as_shown(cell: Cell) -> str:
    """Return the text of a cell that has no further digits, such as a count, as a spreadsheet reads it."""
    plain = cell.text.replace("−", "-").replace(",", "")
    return "" if cell.text == UNDEFINED else plain if cell.is_number and _NUMBER.fullmatch(plain) else cell.text


def for_word(table: ShownTable) -> str:
    """Return the table as it is shown, in plain HTML with the three rules of a journal's table."""
    rows = [_row(row, "th", f"border-bottom:{_RULE};") for row in table.head] + [_row(row, "td") for row in table.body]
    style = f"border-collapse:collapse;border-top:{_RULE};border-bottom:{_RULE}"
    return f'<table style="{style}" cellpadding="4">{"".join(rows)}</table>'


def _row(row: Sequence[Cell], tag: str, style: str = "") -> str:
    def written(cell: Cell) -> str:
        # Spreadsheets take this HTML too. A space of no width keeps text from running there, and is not seen.
        text = "<br>".join(html.escape(inert(line, "\N{ZERO WIDTH SPACE}")) for line in cell.lines)
        span = f' colspan="{cell.span}"' * (cell.span > 1)
        return f'<{tag}{span} style="{style}text-align:{"right" if cell.is_number else "left"}">{text}</{tag}>'

    return f"<tr>{''.join(written(cell) for cell in row if cell.span)}</tr>"
