"""A column of a grid is held here with its cells grouped by shape, so that each shape is interpreted once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from leastwise.data.reading.cells.grid import ALL, Grid, Indices, Mask, Rows, string_bytes, string_offsets, with_bytes
from leastwise.data.reading.cells.plain import FEWEST_ROWS, convert_plain
from leastwise.data.reading.cells.shapes import (
    CURRENCIES,
    DATE,
    EMPTY,
    MISSING,
    NUMBER,
    TEXT,
    Numeral,
    ShapeMeaning,
    interpret,
)
from leastwise.data.reading.cells.units import ratio
from leastwise.lazy import lazy

_BLOCK = 32_768
# For each kind that Arrow can convert: its type, and a shape that stands in for the cells converted.
_TYPES = {NUMBER: np.dtype(float), DATE: np.dtype("M8[us]")}
_STAND_INS = {NUMBER: "9", DATE: "9999-99-99"}


@dataclass(frozen=True)
class Cells:
    """These are one column's cells. Cell i has the shape `shapes[ids[i]]`; any `known` values are those of shape 0.

    `among_flags` is whether other columns of the table have flags after their numbers. `known_decimal` is the
    decimal mark with which the known values were read.
    """

    grid: Grid
    position: int
    rows: Rows
    shapes: list[str]
    ids: NDArray[np.integer]
    known: np.ndarray | None = None
    among_flags: bool = False
    known_decimal: str = "."

    @classmethod
    def of(cls, grid: Grid, position: int, expected: int, known: np.ndarray | None, decimal: str = ".") -> Self:
        """Return a grid's column. The shapes of text, and of cells whose values are known, are not worked out."""
        if expected == TEXT:
            filled = np.diff(string_offsets(grid.column(position))) > 0
            return cls(grid, position, ALL, ["", "text"], filled.view(np.uint8))
        if known is None or len(others := np.flatnonzero(~np.isfinite(known))) == len(grid):
            return cls(grid, position, ALL, *find_shapes(grid.column(position)))
        shapes, other_ids = find_shapes(grid.column(position, others))
        ids = np.zeros(len(grid), np.min_scalar_type(len(shapes)))
        ids[others] = other_ids + 1
        return cls(grid, position, ALL, [_STAND_INS[expected], *shapes], ids, known, known_decimal=decimal)

    @classmethod
    def of_texts(cls, texts: Iterable[str], line: int = 1) -> Self:
        """Return these texts, which stand on one line of a file, as the cells of a column."""
        pieces = pa.array([f"{text}\n" for text in texts], pa.large_string())
        grid = Grid(pieces, np.arange(len(pieces) + 1), np.full(len(pieces), line), "\n")
        return cls.of(grid, 0, NUMBER, None)

    def __len__(self) -> int:
        return len(self.ids)

    def strings(self, rows: Indices | None = None) -> pa.LargeStringArray:
        return self.grid.column(self.position, self.rows if rows is None else self._in_grid(rows))

    def example(self, row: int) -> str:
        return self.strings(np.array([row]))[0].as_py()[:60]

    def line(self, row: int) -> int:
        return int(self.grid.lines[self._in_grid(np.array(row))])

    def _in_grid(self, rows: Indices) -> Indices:
        return rows + (self.rows.start or 0) if isinstance(self.rows, slice) else self.rows[rows]

    def select(self, rows: Indices) -> Self:
        """Return these rows, which must be in rising order, of a column that is still whole."""
        chosen = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] + 1 == len(rows) else rows
        known = None if self.known is None else self.known[chosen]
        return replace(self, rows=chosen, ids=self.ids[chosen], known=known)

    def fully_shaped(self) -> Self:
        """Return the same cells, each with its true shape."""
        if self.known is None or not self.counts[0]:
            return self
        shapes, ids = find_shapes(self.strings())
        return replace(self, shapes=shapes, ids=ids, known=None)

    @lazy
    def meanings(self) -> list[ShapeMeaning]:
        return [interpret(shape) for shape in self.shapes]

    @lazy
    def counts(self) -> Indices:
        """Return how many cells have each shape."""
        counts = np.bincount(self.ids[self.ids != 0], minlength=len(self.shapes))
        counts[:1] = len(self) - counts.sum()
        return counts

    @lazy
    def flagged(self) -> bool:
        """Return whether the letters after some of the numbers are flags, rather than units or parts of labels."""
        if not any(meaning.flag for meaning in self.meanings):
            return False
        numbers = [(meaning, count) for meaning, count in zip(self.meanings, self.counts, strict=True) if count]
        numbers = [(meaning, count) for meaning, count in numbers if meaning.kind == NUMBER]
        bare = sum(count for meaning, count in numbers if not meaning.unit and not meaning.flag)
        flags = [meaning for meaning, _ in numbers if meaning.flag]
        if self.among_flags:
            return bool(bare) or any(not meaning.unit for meaning in flags)
        # 10 n, 4.7 u and 100 p may be nanofarads, microfarads and picofarads.
        plain = [meaning for meaning in flags if not meaning.unit and meaning.flag not in ("f", "p", "n", "u")]
        provisional = any(meaning.flag == "p" for meaning in flags) and {m.flag for m in flags} <= {"p"}
        return bool((bare and (plain or provisional)) or any(meaning.numerals[0].decimal for meaning in plain))

    @lazy
    def suffixes(self) -> list[str]:
        """Return for each shape the unit or other letters that go with its number. A flag is not counted."""
        return ["" if meaning.flag and self.flagged else meaning.unit or meaning.flag for meaning in self.meanings]

    @lazy
    def unit(self) -> str:
        """Return what most of the numbers carry with them, such as % or mV."""
        if not any(meaning.unit for meaning in self.meanings):
            return ""
        votes = {"": 0}
        for meaning, suffix, count in zip(self.meanings, self.suffixes, self.counts, strict=True):
            if meaning.kind == NUMBER and suffix in ("", meaning.unit):
                votes[suffix] = votes.get(suffix, 0) + count
        return max(votes, key=votes.__getitem__)

    @lazy
    def shape_kinds(self) -> NDArray[np.int8]:
        """Return each shape's kind. A number in a foreign unit counts as text, since 5 mA must not join 3 V."""
        kinds = np.array([meaning.kind for meaning in self.meanings], np.int8)
        for index, suffix in enumerate(self.suffixes):
            bare = not suffix and (self.unit in CURRENCIES or self.shapes[index] == "0")
            if kinds[index] == NUMBER and not bare and ratio(suffix, self.unit) is None:
                kinds[index] = TEXT
        return kinds

    @lazy
    def kinds(self) -> NDArray[np.int8]:
        return self._spread(self.shape_kinds)

    @lazy
    def kind(self) -> int:
        counts = np.bincount(self.shape_kinds, self.counts, minlength=6)
        # With no number beside them, <18 and ≥18 name groups.
        if not counts[NUMBER:].any() and any(self.shapes[index][0] in "<>≤≥" for index in self.present(MISSING)):
            return TEXT
        return prevailing_kind(counts)

    def present(self, kind: int) -> list[int]:
        """Return the indices of the shapes of this kind that occur. Shape 0 is left out if it stands for `known`."""
        found = np.flatnonzero((self.shape_kinds == kind) & (self.counts > 0)).tolist()
        return [index for index in found if index or self.known is None]

    def with_shapes(self, shapes: list[int]) -> Mask:
        chosen = np.zeros(len(self.shapes), bool)
        chosen[shapes] = True
        return self._spread(chosen)

    def digits(self, shapes: list[int]) -> Iterator[tuple[int, Indices, NDArray[np.uint8]]]:
        """For each of these shapes, yield its index, its rows, and their digits as a matrix of characters."""
        if not shapes:
            return
        order = np.flatnonzero(self.with_shapes(shapes))
        # Small integers are sorted by radix, in linear time.
        order = order[np.argsort(self.ids[order].astype(np.min_scalar_type(len(self.shapes))), kind="stable")]
        characters = string_bytes(self.strings(order))
        for index in sorted(shapes):
            shape = np.frombuffer(self.shapes[index].encode(), np.uint8)
            rows, order = np.split(order, [self.counts[index]])
            cells, characters = np.split(characters, [len(rows) * len(shape)])
            yield index, rows, cells.reshape(len(rows), -1)[:, is_digit(shape)]

    def _spread(self, by_shape: np.ndarray) -> np.ndarray:
        """Return for each cell what is given for its shape."""
        others = self.ids != 0
        if 10 * np.count_nonzero(others) > len(self):
            return by_shape.take(self.ids)
        spread = np.full(len(self), by_shape[0])
        spread[others] = by_shape.take(self.ids[others])
        return spread


def read_columns(grid: Grid, expected: Mapping[int, int]) -> list[Cells]:
    """Return the columns at these positions, given the kind that each is expected to be."""
    numbers, dates = ({at: _TYPES[kind] for at in expected if expected[at] == kind} for kind in (NUMBER, DATE))
    if (decimal := _likely_decimal(grid, list(numbers))) == ",":
        known = convert_plain(grid.with_marks_swapped(), numbers) | convert_plain(grid, dates)
    else:
        known = convert_plain(grid, numbers | dates)
    columns = [Cells.of(grid, position, kind, known.get(position), decimal) for position, kind in expected.items()]
    # Among numbers with a unit, the kind of a bare number depends on its shape.
    columns = [cells.fully_shaped() if cells.unit else cells for cells in columns]
    # Eurostat, whose tables are full of flags, heads them with a corner such as geo\time.
    flagged = any(cells.flagged for cells in columns) or "\\time" in grid.text(0, 300).lower()
    return [replace(cells, among_flags=True) for cells in columns] if flagged else columns


def _likely_decimal(grid: Grid, positions: list[int]) -> str:
    """Guess the decimal mark from some rows of these columns. A wrong guess costs only time."""
    if not positions or len(grid) < FEWEST_ROWS:
        return "."
    rows = grid.sample(range(len(grid)), 64)
    shapes, _ = find_shapes(pa.concat_arrays([grid.column(position, rows) for position in positions[:20]]))
    return "," if only_decimal_commas((shape, interpret(shape).numerals) for shape in shapes) else "."


def only_decimal_commas(shapes: Iterable[tuple[str, Sequence[Numeral]]]) -> bool:
    """Return whether shapes, each with its readings as a number, prove a decimal comma and leave no room for doubt."""
    numbers = [(shape, {way.decimal for way in ways}) for shape, ways in shapes if ways]
    proven = any(marks == {","} for _, marks in numbers)
    return proven and not any("." in shape or marks == {"."} for shape, marks in numbers)


def prevailing_kind(counts: np.ndarray) -> int:
    """Return the kind of a column that has so many cells of each kind. Missing marks do not make it text."""
    kind = NUMBER + int(np.argmax(counts[NUMBER:]))
    if counts[TEXT] > counts[kind]:
        return TEXT
    return kind if counts[EMPTY + 1 :].any() else EMPTY


def is_digit(characters: NDArray[np.uint8]) -> Mask:
    return characters - np.uint8(ord("0")) < 10


def find_shapes(strings: pa.LargeStringArray) -> tuple[list[str], NDArray[np.int32]]:
    """Return the different shapes, and which of them each string has."""
    if not len(strings):
        return [], np.zeros(0, np.int32)
    blocks = [_shape(strings[start : start + _BLOCK]) for start in range(0, len(strings), _BLOCK)]
    encoded = pc.dictionary_encode(pa.chunked_array(blocks)).chunks
    return encoded[-1].dictionary.to_pylist(), np.concatenate([block.indices for block in encoded])


def kinds_of(strings: pa.LargeStringArray) -> NDArray[np.int8]:
    shapes, ids = find_shapes(strings)
    return np.array([interpret(shape).kind for shape in shapes], np.int8)[ids]


def _shape(strings: pa.LargeStringArray) -> pa.LargeStringArray:
    characters, offsets = string_bytes(strings), string_offsets(strings)
    digit = is_digit(characters)
    follows_digit = np.r_[False, digit]
    follows_digit[offsets - offsets[0]] = False
    nines = digit & (follows_digit[:-1] | (characters != ord("0")))
    return with_bytes(strings, np.maximum(characters, nines.view(np.uint8) * np.uint8(ord("9"))))
