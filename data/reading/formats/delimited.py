"""This module decodes bytes to text, and splits text into cells.

CSV libraries want rows of one length, lose count of lines, and let one stray quote swallow the rest of
the file. Files from instruments need all three handled, so the cells are found here, with numpy.
"""

import codecs
import re
from collections.abc import Iterator

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from leastwise.data.limits import check_size, check_unpacked
from leastwise.data.reading.cells.grid import QUOTE, Grid, cut, in_quotes, string_bytes, string_offsets
from leastwise.data.reading.cells.sheets import plain_digits
from leastwise.data.table import spell_option
from leastwise.errors import InputError
from leastwise.settings import Settings

_ENCODINGS = ["utf_16", "utf_8", "cp1252"]
# Lines above and below the table do not count towards the limit on rows.
_SPARE_LINES = 10_000
_NEWLINE = ord("\n")
_BLOCK = 1 << 18


def decode(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """Return the text in UTF-8 with plain line ends, and the encoding that it had."""
    advice = f"save it as CSV in UTF-8, or name its encoding, as in {spell_option('encoding', 'cp1251')}"
    not_text = f"The file is neither a workbook nor text in a usual encoding; {advice}."
    plain = encoding is None and data.isascii()
    if encoding is None and not plain:
        matches = charset_normalizer.from_bytes(
            data, cp_isolation=_ENCODINGS, threshold=np.inf, preemptive_behaviour=False
        )
        if not matches:
            raise InputError(not_text)
        # In this order, since on a table of numbers the library's own ranking is chance.
        encoding = min((match.encoding for match in matches), key=_ENCODINGS.index)
    try:
        encoding = codecs.lookup(encoding or "utf-8").name
        if encoding in ("punycode", "idna", "unicode-escape", "raw-unicode-escape"):
            raise LookupError
        text = data if plain else plain_digits(data.decode(encoding)).encode()
    except LookupError:
        raise InputError(f"There is no text encoding {encoding!r}; try utf-8, utf-16 or cp1252.") from None
    except UnicodeError as error:
        place = getattr(error, "start", 0) + 1
        raise InputError(f"Byte {place:,} of the file is not {encoding}; {advice}.") from None
    start = text[:4096].rstrip(b"\0")
    if len(re.findall(rb"[\0-\x08\x0e-\x19]", start)) > 2 + len(start) / 20:
        raise InputError(not_text)
    if b"\r" in text:
        characters = np.frombuffer(text, np.uint8)
        if ((characters[:-1] == ord("\r")) & (characters[1:] != _NEWLINE)).any():
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        text = text.replace(b"\r", b"")  # several times quicker than replacing pairs
    return text.removeprefix(codecs.BOM_UTF8), encoding


def split(text: bytes, separator: str, settings: Settings | None = None) -> Grid:
    """Return the cells of a text that ends with a line end. A blank as separator stands for any run of blanks."""
    characters = np.frombuffer(text, np.uint8)
    blocks = list(_scan(characters, separator, settings))
    offsets, filled = np.zeros(1 + sum(len(ends) for ends, _ in blocks), np.int64), 1
    for number, (ends, _) in enumerate(blocks):
        np.add(ends, np.int64(number * _BLOCK + 1), out=offsets[filled : filled + len(ends)])
        filled += len(ends)
    ends_line = np.concatenate([ends_line for _, ends_line in blocks])
    del blocks
    if separator == " ":
        # Blanks at the end of a line belong to its last cell.
        needless = ~ends_line[:-1] & ends_line[1:] & _is_blank(characters[offsets[2:] - 2])
        offsets, ends_line = offsets[np.r_[True, ~needless, True]], ends_line[np.r_[~needless, True]]
    lines = None
    quoted = QUOTE in text
    if quoted and (inside := _inside_quotes(cut(text, offsets), separator)).any():
        lines = 1 + np.r_[0, np.flatnonzero(~inside[ends_line])[:-1] + 1]
        offsets, ends_line = offsets[np.r_[True, ~inside]], ends_line[~inside]
    starts = np.flatnonzero(np.r_[True, ends_line])
    lines = np.arange(1, len(starts)) if lines is None else lines
    return Grid(cut(text, offsets), starts, lines, separator, quoted)


def _scan(
    characters: NDArray[np.uint8], separator: str, settings: Settings | None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the ends of the cells, block by block, until a limit is passed."""
    lines = cells = 0
    for start in range(0, len(characters), _BLOCK):
        ends, ends_line = _cell_ends(characters, start, separator)
        lines, cells = lines + int(np.count_nonzero(ends_line)), cells + len(ends)
        if settings:
            check_size(lines - _SPARE_LINES, 1, settings)
            check_unpacked(8 * cells, settings)
        yield ends, ends_line


def _cell_ends(characters: NDArray[np.uint8], start: int, separator: str) -> tuple[np.ndarray, np.ndarray]:
    """Return where each cell ends in one block of text, and whether its line ends there too."""
    block = characters[start : start + _BLOCK]
    newline = block == _NEWLINE
    if separator == " ":
        before = np.r_[characters[start - 1], block[:-1]]
        ends = _is_blank(block) & ~_is_blank(before) & (before != _NEWLINE)
    else:
        ends = block == ord(separator)
    places = np.flatnonzero(ends | newline)
    return places.astype(np.uint32), newline.take(places)


def _is_blank(characters: NDArray[np.uint8]) -> np.ndarray:
    return (characters == ord(" ")) | (characters == ord("\t"))


def _inside_quotes(pieces: pa.LargeStringArray, separator: str) -> np.ndarray:
    """Return which pieces end inside a quoted cell.

    Such a cell runs from a piece that starts with a quote to one that ends with a quote. Both hold an odd
    number of quotes, and no piece between them does. Any other quote is just a character.
    """
    odd = np.concatenate([at + _with_odd_quotes(pieces[at : at + _BLOCK]) for at in range(0, len(pieces), _BLOCK)])
    if not len(odd):
        return np.zeros(len(pieces), bool)
    bare = pc.ascii_trim(pieces.take(odd), " \t\n" + separator)
    opens, closes = (np.asarray(test(bare, '"')) for test in (pc.starts_with, pc.ends_with))
    pairs = opens[:-1] & closes[1:]
    # A piece that closes one cell cannot open the next, so of a run of pairs every other one counts.
    places = np.arange(len(pairs))
    pairs &= (places - np.maximum.accumulate(np.where(pairs, -1, places))) % 2 == 1
    depth = np.zeros(len(pieces), np.int8)
    depth[odd[:-1][pairs]], depth[odd[1:][pairs]] = 1, -1
    return np.cumsum(depth, dtype=np.int8) > 0


def _with_odd_quotes(pieces: pa.LargeStringArray) -> np.ndarray:
    """Return the places of the pieces with an odd number of quotes. Mostly all quotes stand around whole pieces."""
    characters, offsets = np.frombuffer(pieces.buffers()[2], np.uint8), string_offsets(pieces)
    quotes = np.count_nonzero(string_bytes(pieces) == QUOTE)
    if not quotes or quotes == 2 * np.count_nonzero(in_quotes(characters, offsets[:-1], offsets[1:] - 1)):
        return np.zeros(0, np.intp)
    return np.flatnonzero(pc.count_substring(pieces, '"').to_numpy() & 1)
