"""This module turns cells into numbers, with the decimal mark settled by the whole table.

Most cells can be read in one way only. `1,234` and `1.234` have two readings: they follow the other
cells of their column or, failing those, the other columns. Then a comma is a question. A dot is a decimal
point, unless it stands beside whole hundreds, as in 990 and 1.250.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pyarrow as pa

from leastwise.data.reading.cells.column import Cells, is_digit, only_decimal_commas
from leastwise.data.reading.cells.grid import string_bytes, with_bytes
from leastwise.data.reading.cells.shapes import NUMBER, Numeral
from leastwise.data.reading.cells.units import ratio, rescale
from leastwise.data.table import AmbiguousError, Reading
from leastwise.errors import join

_Options = dict[int, list[Numeral]]


@dataclass(frozen=True)
class Numbers:
    values: dict[str, np.ndarray]
    decimal: str | None
    thousands: str | None
    notes: list[str]


def read_numbers(columns: Mapping[str, Cells], reading: Reading) -> Numbers:
    columns = {name: cells.fully_shaped() if cells.unit else cells for name, cells in columns.items()}
    ways = {name: _options(cells, reading) for name, cells in columns.items()}
    # In the cells that it converted, Arrow has taken every dot, or else every comma, for a decimal mark.
    taken = {cells.known_decimal for cells in columns.values() if cells.known is not None}
    if ("." in taken and _doubts_dots(columns, ways, reading)) or (
        "," in taken and _doubts_commas(columns, ways, reading)
    ):
        columns = {name: cells.fully_shaped() for name, cells in columns.items()}
        ways = {name: _options(cells, reading) for name, cells in columns.items()}
    proofs = {name: _proofs(cells, ways[name]) for name, cells in columns.items()}
    everywhere = sum(proofs.values(), Counter[str]())

    values, notes, used = {}, [], set[Numeral]()
    for name, cells in columns.items():
        decimal = None
        if doubtful := [index for index, options in ways[name].items() if len(options) > 1]:
            evidence = Counter({mark: everywhere[mark] for mark in proofs[name] or everywhere})
            decimal, note = _settle(name, cells, doubtful, evidence, reading)
            notes += note
        chosen = {
            index: next(way for way in options if len(options) == 1 or way.decimal == decimal)
            for index, options in ways[name].items()
        }
        values[name] = _convert(cells, chosen)
        used.update(chosen.values())
        notes += _remarks(name, cells, chosen)
    decimals = {way.decimal for way in used if way.decimal} or {"."}
    groups = {way.thousands for way in used if way.thousands} or {"none"}
    return Numbers(values, _only(decimals), _only(groups), notes)


def _options(cells: Cells, reading: Reading) -> _Options:
    """Return the readings of each shape that the options allow."""
    ways = {
        index: [
            way
            for way in cells.meanings[index].numerals
            if _agree(way.decimal, reading.decimal_mark) and _agree(way.thousands, reading.thousands)
        ]
        for index in cells.present(NUMBER)
    }
    return {index: options for index, options in ways.items() if options}


def _agree(mark: str | None, wanted: str | None) -> bool:
    return mark is None or wanted is None or mark == wanted


def _doubts_commas(columns: Mapping[str, Cells], ways: Mapping[str, _Options], reading: Reading) -> bool:
    """Return whether a comma anywhere in the table may be a thousands mark."""
    shapes = ((columns[name].shapes[index], ways[name][index]) for name in ways for index in ways[name])
    return reading.thousands == "," or not only_decimal_commas(shapes)


def _doubts_dots(columns: Mapping[str, Cells], ways: Mapping[str, _Options], reading: Reading) -> bool:
    """Return whether a dot anywhere in the table may be a thousands mark."""
    if reading.decimal_mark == ",":
        return True
    proofs = {mark for name, cells in columns.items() for mark in _proofs(cells, ways[name])}
    commas = any("," in columns[name].shapes[index] for name in ways for index in ways[name])
    return commas or "," in proofs or (not proofs and any(map(_may_be_grouped, columns.values(), ways.values())))


def _may_be_grouped(cells: Cells, ways: _Options) -> bool:
    """Return whether a column may have whole hundreds beside cells like 1.250, counting those that Arrow converted."""
    if cells.known is None or cells.known.dtype != float:
        return False
    dotted = any(len(options) > 1 for options in ways.values()) or (np.floor(cells.known) < cells.known).any()
    return bool(dotted and (np.abs(cells.known) >= 100).any())


def _only(marks: set[str]) -> str | None:
    return next(iter(marks)) if len(marks) == 1 else None


def _proofs(cells: Cells, ways: _Options) -> Counter[str]:
    """Count the cells that prove each decimal mark. One with a thousands mark is no slip, and counts as all."""
    proofs = Counter[str]()
    for index, (way, *others) in ways.items():
        if way.decimal and not others:
            proofs[way.decimal] += len(cells) if way.thousands else int(cells.counts[index])
    return proofs


def _settle(
    name: str, cells: Cells, doubtful: list[int], proofs: Counter[str], reading: Reading
) -> tuple[str, list[str]]:
    """Return the decimal mark of a column that has cells like 1,234, and a note if it was assumed."""
    row = int(cells.with_shapes(doubtful).argmax())
    cell = cells.example(row)
    marks = {"," if "," in cells.shapes[index] else "." for index in doubtful}
    if len(proofs) == 1:
        [(decimal, strength)] = proofs.items()
        # One slip of the finger must not make a whole column a thousand times larger.
        if marks == {decimal} or 5 * strength >= cells.counts[doubtful].sum():
            return decimal, []
    if not proofs and marks == {"."}:
        grouped = _looks_grouped(cells, doubtful) if reading.separator == "," else _has_hundreds(cells, doubtful)
        if not grouped:
            return ".", [f"In {name!r}, the dot in {cell} was taken for a decimal point."] * (reading.separator == ";")
    if not proofs and marks == {","} and _looks_grouped(cells, doubtful):
        return ".", [f"In {name!r}, the comma in {cell} was taken for a thousands mark."]
    raise AmbiguousError(
        "decimal",
        f"Is the decimal mark a dot or a comma in {cell} (line {cells.line(row)}, column {name!r})?",
        {
            ".": f"a decimal point ({cell} is {cell.replace(',', '')})",
            ",": f"a decimal comma ({cell} is {cell.replace('.', '').replace(',', '.')})",
        },
    )


def _looks_grouped(cells: Cells, doubtful: list[int]) -> bool:
    """Return whether 950 stands beside 1,200. As decimals they would be 950,000 and 1,200, or 950 and 1,2."""
    rounded = ((digits[:, -1] == ord("0")).any() for _, _, digits in cells.digits(doubtful))
    return _has_hundreds(cells, doubtful) and any(rounded)


def _has_hundreds(cells: Cells, doubtful: list[int]) -> bool:
    """Return whether whole hundreds stand beside the doubtful cells, on their scale: 950 g says nothing of 1,250 kg."""
    unit = cells.suffixes[doubtful[0]]
    alike = [index for index in cells.present(NUMBER) if ratio(cells.suffixes[index], unit) in (1, None)]
    return any(cells.meanings[index].numerals[0].plain.lstrip("+-") == "999" for index in alike)


def _convert(cells: Cells, chosen: Mapping[int, Numeral]) -> np.ndarray:
    """Return the cells' values. Arrow does all the converting, since it rounds correctly."""
    known = cells.known
    values = known if known is not None and known.dtype == float else np.full(len(cells), np.nan)
    ready = [index for index, way in chosen.items() if way.plain == cells.shapes[index].replace(",", ".")]
    if ready:
        rows = np.flatnonzero(cells.with_shapes(ready))
        strings = cells.strings(rows)
        characters = string_bytes(strings)
        dotted = characters + (characters == ord(",")).view(np.uint8) * np.uint8(ord(".") - ord(","))
        values[rows] = with_bytes(strings, dotted).cast(pa.float64()).to_numpy()
    for index, rows, digits in cells.digits(sorted(chosen.keys() - set(ready))):
        values[rows] = _from_digits(chosen[index], digits)
    for index, factor in _factors(cells, chosen).items():
        scaled = cells.with_shapes([index])
        values[scaled] = rescale(values[scaled], factor)
    values[np.isinf(values)] = np.nan
    return values


def _from_digits(numeral: Numeral, digits: np.ndarray) -> np.ndarray:
    """Return the numbers that a numeral spells with each row of these digits. A power of any base but 10 gives NaN."""
    readable = np.True_
    if numeral.base is not None:
        base = [numeral.base, numeral.base + 1]
        readable, digits = (digits[:, base] == list(b"10")).all(axis=1), np.delete(digits, base, axis=1)
    plain = np.frombuffer(numeral.plain.encode(), np.uint8)
    text = np.tile(plain, (len(digits), 1))
    # An exponent in superscripts is part of the shape, so the plain shape already ends with its true digits.
    text[:, np.flatnonzero(is_digit(plain))[: digits.shape[1]]] = digits
    return np.where(readable, pa.array(text.view(f"S{len(plain)}").ravel()).cast(pa.float64()).to_numpy(), np.nan)


def _factors(cells: Cells, shapes: Iterable[int]) -> dict[int, Fraction]:
    """Return the factor to the column's unit for each of these shapes that is on another scale."""
    factors = {index: ratio(cells.suffixes[index], cells.unit) for index in shapes}
    return {index: factor for index, factor in factors.items() if factor and factor != 1}


def _remarks(name: str, cells: Cells, chosen: Mapping[int, Numeral]) -> list[str]:
    notes = []
    if len({way.decimal for way in chosen.values()} - {None}) > 1:
        notes.append(f"{name!r} has both decimal points and decimal commas; each was read as such.")
    if any(cells.shapes[index].startswith("(") for index in chosen):
        notes.append(f"In {name!r}, numbers in brackets were taken as negative.")
    if others := sorted({cells.suffixes[index] for index in _factors(cells, chosen)}):
        notes.append(f"In {name!r}, values in {join(others)} were converted to {cells.unit}.")
    return notes
