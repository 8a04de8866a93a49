"""A grid is rows of cells, all as text. A text file, a worksheet and JSON each become one first."""

import string
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from leastwise.data.limits import check_unpacked
from leastwise.data.reading.cells.sheets import CELL_END, MARKS, ROW_END
from leastwise.lazy import lazy
from leastwise.settings import Settings

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Rows = Indices | slice
ALL = slice(None)

_BLANKS = " \t\r\n\0\x1a" + CELL_END + ROW_END
_ENDS_A_WORD = np.isin(np.arange(256), list(f"{string.ascii_letters}-?!*".encode()))
QUOTE = ord('"')


@dataclass(frozen=True)
class Grid:
    """A grid holds cells as text. Row i is `pieces[starts[i]:starts[i + 1]]`, so ragged rows cost no padding.

    A piece is a cell with the one character that ends it. Workbooks and JSON have no `separator`. `spans` gives,
    by row and position, the width of each cell of a workbook that is merged across columns.
    """

    pieces: pa.LargeStringArray
    starts: Indices
    lines: Indices
    separator: str | None = None
    quoted: bool = False
    spans: Mapping[tuple[int, int], int] = field(default_factory=dict)

    @classmethod
    def of_spelled(cls, text: bytes, settings: Settings) -> Self:
        """Return a grid of typed cells, from the rows that `spell_row` has written."""
        characters = np.frombuffer(text, np.uint8)
        is_end = (characters == ord(CELL_END)) | (characters == ord(ROW_END))
        check_unpacked(8 * int(np.count_nonzero(is_end)), settings)
        ends = np.flatnonzero(is_end)
        starts = np.flatnonzero(np.r_[True, characters[ends] == ord(ROW_END)])
        return cls(cut(text, np.r_[0, ends + 1]), starts, np.arange(1, len(starts)))

    def __len__(self) -> int:
        return len(self.lines)

    @lazy
    def widths(self) -> Indices:
        return np.diff(self.starts)

    @lazy
    def _changes(self) -> Indices:
        """Return the rows whose length is not that of the row before."""
        return 1 + np.flatnonzero(self.widths[1:] != self.widths[:-1])

    def column(self, position: int, rows: Rows = ALL) -> pa.LargeStringArray:
        """Return the cells at one position; a row too short to have one gives the empty text."""
        return self._cells(self.starts[:-1][rows] + position, absent=self.widths[rows] <= position)

    def view(self, position: int, rows: slice, tidy: bool = False) -> pa.LargeStringArray | None:
        """Return a column's cells with nothing copied or trimmed, or None unless these rows are all of one length.

        Every other string is a cell, or null if that is empty. The nulls between span the other columns.
        A `tidy` view leaves out the quotes around cells, and has nulls for words such as NA too.
        """
        start, stop, _ = rows.indices(len(self))
        width = self.widths[start]
        if width <= position or self._changes.searchsorted(start, "right") != self._changes.searchsorted(stop):
            return None
        offsets = string_offsets(self.pieces)[self.starts[start] + position : self.starts[stop] + 1]
        bounds = np.empty((stop - start, 2), np.int64)
        begins, ends = bounds.T
        begins[:] = offsets[:-1:width]
        np.subtract(offsets[1::width], 1, out=ends)
        characters = np.frombuffer(self.pieces.buffers()[2], np.uint8)
        if tidy and self.quoted:
            quoted = in_quotes(characters, begins, ends)
            begins += quoted
            ends -= quoted
        filled = ends > begins
        if tidy:
            filled &= ~_ENDS_A_WORD.take(characters.take(ends - 1))
        valid = np.packbits(filled.astype("<u2").view(np.uint8), bitorder="little")
        buffers = pa.py_buffer(bounds), self.pieces.buffers()[2], pa.py_buffer(valid)
        return pa.LargeStringArray.from_buffers(bounds.size - 1, *buffers)

    def with_marks_swapped(self) -> Self:
        """Return the grid with a dot for each comma and a comma for each dot, which lets Arrow read decimal commas."""
        characters, bit = string_bytes(self.pieces), np.uint8(ord(",") ^ ord("."))
        swapped = characters | bit
        np.equal(swapped, ord("."), out=swapped.view(bool))
        swapped *= bit
        swapped ^= characters
        separator = self.separator and self.separator.translate(str.maketrans(",.", ".,"))
        return replace(self, pieces=with_bytes(self.pieces, swapped), separator=separator)

    def encode(self, position: int, rows: Rows) -> tuple[np.ndarray, pa.LargeStringArray]:
        """Return each cell's place in a list of texts, and that list, which may have repeats."""
        view = self.view(position, rows) if isinstance(rows, slice) else None
        encoded = pc.dictionary_encode(self.column(position, rows) if view is None else view)
        if view is None:
            return encoded.indices.to_numpy(), self.unmarked(encoded.dictionary)
        places = encoded.indices.fill_null(len(encoded.dictionary)).to_numpy()[::2]
        texts = pa.concat_arrays([encoded.dictionary, pa.array([""], pa.large_string())])
        return places, self.unmarked(self._trimmed(texts))

    def unmarked(self, cells: pa.LargeStringArray) -> pa.LargeStringArray:
        """Return these cells without the marks that `spell_row` puts on some numbers and on durations."""
        return cells if self.separator else pc.replace_substring_regex(cells, MARKS, r"\1\2")

    def block(self, rows: Indices, width: int) -> pa.LargeStringArray:
        """Return the first `width` cells of each of these rows, row after row."""
        positions = np.arange(width)
        places = self.starts[rows, None] + positions
        return self._cells(places.ravel(), absent=(self.widths[rows, None] <= positions).ravel())

    def row_at(self, line: int) -> int:
        """Return the first row that starts on this line or below it."""
        return int(np.searchsorted(self.lines, line))

    def row(self, row: int) -> list[str]:
        return self.unmarked(self._cells(np.arange(self.starts[row], self.starts[row + 1]))).to_pylist()

    def text(self, row: int, most: int = 100_000) -> str:
        """Return the row as the file has it, cut to `most` characters."""
        pieces = self.pieces[self.starts[row] : self.starts[row + 1]][:most].to_pylist()
        return ("".join(pieces) if self.separator else "\t".join(self.row(row)))[:most].rstrip()

    def sample(self, rows: range, most: int = 400) -> Indices:
        """Return some of these rows, from all over, leaving out those of bare separators."""
        offsets = string_offsets(self.pieces)

        def filled(rows: Indices) -> Indices:
            sizes = offsets[self.starts[rows + 1]] - offsets[self.starts[rows]]
            return rows[sizes > self.widths[rows]]

        # At random, since an even step could keep time with a pattern in the file.
        random = np.random.default_rng(0)
        if len(rows) > most:
            chosen = filled(np.unique(random.integers(rows.start, rows.stop, most)))
            if 4 * len(chosen) > most:
                return chosen
        chosen = filled(np.arange(rows.start, rows.stop))
        return np.unique(random.choice(chosen, most)) if len(chosen) > most else chosen

    def _cells(self, places: Indices, absent: Mask | None = None) -> pa.LargeStringArray:
        if absent is None or not absent.any():
            return self._trimmed(self.pieces.take(places))
        return self._trimmed(self.pieces.take(pa.array(places, mask=absent))).fill_null("")

    def _trimmed(self, pieces: pa.LargeStringArray) -> pa.LargeStringArray:
        cells = pc.ascii_trim(pieces, _BLANKS + (self.separator or ""))
        if not self.quoted:
            return cells
        quoted = pc.and_(pc.starts_with(cells, '"'), pc.ends_with(cells, '"'))
        if not quoted.true_count:
            return cells
        inside = pc.replace_substring(pc.utf8_slice_codeunits(cells, 1, -1), '""', '"')
        return pc.if_else(quoted, pc.ascii_trim_whitespace(inside), cells)


def cut(text: bytes | NDArray[np.uint8], offsets: Indices) -> pa.LargeStringArray:
    """Return the pieces of text between these places, with nothing copied."""
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(text))


def in_quotes(characters: NDArray[np.uint8], begins: Indices, ends: Indices) -> Mask:
    """Return which of these stretches of text start with one quote and end with another."""
    lasts = ends - 1
    return (characters.take(begins) == QUOTE) & (characters.take(lasts) == QUOTE) & (lasts > begins)


def string_offsets(strings: pa.LargeStringArray) -> NDArray[np.int64]:
    """Return where in the array's bytes each string starts, and where the last one ends."""
    return np.frombuffer(strings.buffers()[1], np.int64, len(strings) + 1, 8 * strings.offset)


def string_bytes(strings: pa.LargeStringArray) -> NDArray[np.uint8]:
    offsets = string_offsets(strings)
    return np.frombuffer(strings.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]


def with_bytes(strings: pa.LargeStringArray, characters: NDArray[np.uint8]) -> pa.LargeStringArray:
    """Return strings of the same lengths, made of other bytes."""
    offsets = string_offsets(strings)
    return cut(characters, offsets - offsets[0] if offsets[0] else offsets)
