"""A column of cells, grouped by shape."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from leastwise.data.grid import Indices, Mask, string_offsets
from leastwise.data.shapes import CURRENCIES, DATE, EMPTY, NUMBER, TEXT, Meaning, interpret

_BLOCK = 16_384
# For each kind that Arrow can convert: the type, and a shape that stands in for the cells it has converted.
_PLAIN = {NUMBER: (np.dtype(float), "9"), DATE: (np.dtype("M8[us]"), "9999-99-99")}
_NINES = bytes.maketrans(b"012345678", b"9" * 9)


@dataclass(frozen=True)
class Cells:
    """Cell i has the shape `shapes[ids[i]]`. Where `known` is given, the cells of shape 0 have those values."""

    strings: pa.LargeStringArray
    shapes: list[str]
    ids: NDArray[np.int32]
    known: np.ndarray | None = None

    @classmethod
    def of(cls, strings: pa.LargeStringArray, expected: int = TEXT) -> Self:
        """Group the cells by shape, except for long stretches of plain numbers or ISO dates, if expected."""
        if expected not in _PLAIN or len(strings) < _BLOCK:
            return cls(strings, *_find_shapes(strings))
        dtype, stand_in = _PLAIN[expected]
        known = _convert_plain(strings, dtype)
        others = np.flatnonzero(~np.isfinite(known))
        shapes, other_ids = _find_shapes(strings.take(others))
        ids = np.zeros(len(strings), np.int32)
        ids[others] = other_ids + 1
        return cls(strings, [stand_in, *shapes], ids, known)

    @classmethod
    def of_text(cls, strings: pa.LargeStringArray) -> Self:
        """Cells of which it matters only whether they are empty."""
        return cls(strings, ["", "text"], (np.diff(string_offsets(strings)) > 0).astype(np.int32))

    def __len__(self) -> int:
        return len(self.ids)

    def select(self, rows: Indices) -> Self:
        """The cells of these rows, which are in rising order."""
        unbroken = rows[-1] - rows[0] + 1 == len(rows)
        chosen = slice(rows[0], rows[-1] + 1) if unbroken else rows
        strings = self.strings[chosen] if unbroken else self.strings.take(rows)
        known = None if self.known is None else self.known[chosen]
        return replace(self, strings=strings, ids=self.ids[chosen], known=known)

    @cached_property
    def meanings(self) -> list[Meaning]:
        return [interpret(shape) for shape in self.shapes]

    @cached_property
    def counts(self) -> Indices:
        """How many cells have each shape."""
        counts = np.bincount(self.ids[self.ids != 0], minlength=len(self.shapes))
        counts[:1] = len(self) - counts.sum()
        return counts

    @cached_property
    def unit(self) -> str:
        """What most of the numbers carry with them, such as % or mV."""
        if not any(meaning.unit for meaning in self.meanings):
            return ""
        votes = {"": 0}
        for meaning, count in zip(self.meanings, self.counts, strict=True):
            votes[meaning.unit] = votes.get(meaning.unit, 0) + count * (meaning.kind == NUMBER)
        return max(votes, key=votes.__getitem__)

    @cached_property
    def shape_kinds(self) -> NDArray[np.int8]:
        """A number in another unit than the column's counts as text: 5 mV must not join 3 V as 5."""
        kinds = np.array([meaning.kind for meaning in self.meanings], np.int8)
        for index, meaning in enumerate(self.meanings):
            bare = not meaning.unit and (self.unit in CURRENCIES or self.shapes[index] == "0")
            if meaning.kind == NUMBER and meaning.unit != self.unit and not bare:
                kinds[index] = TEXT
        return kinds

    @cached_property
    def kinds(self) -> NDArray[np.int8]:
        return self.shape_kinds.take(self.ids)

    @cached_property
    def kind(self) -> int:
        return prevailing_kind(np.bincount(self.shape_kinds, self.counts, minlength=6))

    def present(self, kind: int) -> list[int]:
        """The shapes of this kind that some cell has, but for the stand-in."""
        found = np.flatnonzero((self.shape_kinds == kind) & (self.counts > 0)).tolist()
        return [index for index in found if index or self.known is None]

    def having(self, shapes: list[int]) -> Mask:
        chosen = np.zeros(len(self.shapes), bool)
        chosen[shapes] = True
        return chosen.take(self.ids)

    def digits(self, shapes: list[int]) -> Iterator[tuple[int, Indices, NDArray[np.uint8]]]:
        """For each of these shapes: its index, its rows, and their digits as a matrix of characters."""
        if not shapes:
            return
        # Small integers are sorted by radix, in linear time.
        order = np.argsort(self.ids.astype(np.min_scalar_type(len(self.shapes))), kind="stable")
        ends = np.cumsum(self.counts)
        for index in shapes:
            rows = order[ends[index] - self.counts[index] : ends[index]]
            shape = np.frombuffer(self.shapes[index].encode(), np.uint8)
            characters = _bytes(self.strings.take(rows)).reshape(len(rows), len(shape))
            yield index, rows, characters[:, (shape == ord("0")) | (shape == ord("9"))]

    def example(self, row: int) -> str:
        return self.strings[row].as_py()[:60]


def prevailing_kind(counts: np.ndarray) -> int:
    """The kind of a column that has so many cells of each kind. Missing marks do not make it text."""
    kind = NUMBER + int(np.argmax(counts[NUMBER:]))
    if counts[TEXT] > counts[kind]:
        return TEXT
    return kind if counts[EMPTY + 1 :].any() else EMPTY


def _bytes(strings: pa.LargeStringArray) -> NDArray[np.uint8]:
    offsets = string_offsets(strings)
    return np.frombuffer(strings.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]


def _find_shapes(strings: pa.LargeStringArray) -> tuple[list[str], NDArray[np.int32]]:
    if not len(strings):
        return [], np.zeros(0, np.int32)
    characters, offsets = _bytes(strings), string_offsets(strings)
    offsets = offsets - offsets[0]
    shaped = np.frombuffer(bytearray(characters.data).translate(_NINES), np.uint8)
    starts_run = np.ones(len(shaped) + 1, bool)
    np.not_equal(shaped, ord("9"), out=starts_run[1:])
    starts_run[offsets] = True
    shaped -= (starts_run[:-1] & (characters == ord("0"))).view(np.uint8) * np.uint8(9)
    array = pa.LargeStringArray.from_buffers(len(strings), pa.py_buffer(offsets), pa.py_buffer(shaped))
    encoded = pc.dictionary_encode(array)
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def _convert_plain(strings: pa.LargeStringArray, dtype: np.dtype) -> np.ndarray:
    """The values of each block of cells that Arrow reads whole, and NaN in the other blocks."""
    values = np.empty(len(strings), dtype)
    target = pa.from_numpy_dtype(dtype)
    # The ends are blocks of their own, because titles and notes are found there.
    edges = [0, *range(256, len(strings) - 256, _BLOCK), len(strings) - 256, len(strings)]
    for start, stop in pairwise(edges):
        block, converted = strings[start:stop], None
        with suppress(pa.ArrowInvalid):
            # Arrow is slow to fail on many cells, so a few go first.
            block[:16].cast(target)
            converted = block.cast(target).to_numpy()
        values[start:stop] = converted
    return values
