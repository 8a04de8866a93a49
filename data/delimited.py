"""Text to a grid: the encoding, the separator, and the cells.

CSV libraries want rows of one length, lose count of lines, and let one stray quote swallow the rest of
the file. Files from instruments need all three handled, so the cells are found here, with numpy.
"""

import codecs
import re
from typing import NamedTuple

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from leastwise.data.cells import find_shapes
from leastwise.data.grid import Grid, Indices, check_size, check_unpacked, cut
from leastwise.data.shapes import DATE, NUMBER, TEXT, TIME, interpret
from leastwise.data.sheets import narrow
from leastwise.data.table import AmbiguousError, Reading, spell_option
from leastwise.errors import InputError
from leastwise.settings import Settings

_ENCODINGS = ["utf_16", "utf_8", "cp1252"]
_CHARACTERS = {"tab": "\t", "space": " ", "none": "\n"}
_NEWLINE, _QUOTE = b'\n"'
_BLOCK = 1 << 18
# Lines above and below the table do not count towards the limit on rows.
_SPARE_LINES = 10_000


def decode(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text in UTF-8 with plain line ends, and the encoding that it had."""
    advice = f"save it as CSV in UTF-8, or name its encoding, as in {spell_option('encoding', 'cp1251')}"
    if encoding is None and not data.isascii():
        matches = charset_normalizer.from_bytes(
            data, cp_isolation=_ENCODINGS, threshold=np.inf, preemptive_behaviour=False
        )
        if not matches:
            raise InputError(f"The file is neither a workbook nor text in a usual encoding; {advice}.")
        # In this order, since on a table of numbers the library's own ranking is chance.
        encoding = min((match.encoding for match in matches), key=_ENCODINGS.index)
    try:
        encoding = codecs.lookup(encoding or "utf-8").name
        if encoding in ("punycode", "idna", "unicode-escape", "raw-unicode-escape"):
            raise LookupError
        text = data if encoding == "utf-8" and data.isascii() else narrow(data.decode(encoding)).encode()
    except LookupError:
        raise InputError(f"There is no text encoding {encoding!r}; try utf-8, utf-16 or cp1252.") from None
    except UnicodeError as error:
        place = getattr(error, "start", 0) + 1
        raise InputError(f"Byte {place:,} of the file is not {encoding}; {advice}.") from None
    start = text[:4096].rstrip(b"\0")
    if len(re.findall(rb"[\0-\x08\x0e-\x19]", start)) > 2 + len(start) / 20:
        raise InputError(f"The file is neither a workbook nor text in a usual encoding; {advice}.")
    if b"\r" in text:
        characters = np.frombuffer(text, np.uint8)
        if ((characters[:-1] == ord("\r")) & (characters[1:] != _NEWLINE)).any():
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        text = text.replace(b"\r", b"")  # several times quicker than replacing pairs
    return text.removeprefix(codecs.BOM_UTF8), encoding


def split_text(text: bytes, reading: Reading, settings: Settings) -> tuple[Grid, str]:
    """The grid, and the name of the separator."""
    if len(text) > settings.max_rows:
        check_size(_count(text, "\n") - _SPARE_LINES, 1, settings)
    if not text.endswith(b"\n"):
        text += b"\n"
    name = reading.separator or _choose_separator(_excerpt(text, reading), reading)
    separator = _CHARACTERS.get(name, name)
    if 8 * len(text) > settings.max_unpacked_mb * 1e6 and separator != " ":
        check_unpacked(8 * _count(text, separator), settings)
    return _split(text, separator), "tab" if name == "\t" else "space" if name == " " else name


def _count(text: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(character)))


def _split(text: bytes, separator: str) -> Grid:
    characters = np.frombuffer(text, np.uint8)
    blocks = [_cell_ends(characters, start, separator) for start in range(0, len(text), _BLOCK)]
    offsets = np.concatenate([[0], *(ends for ends, _ in blocks)])
    ends_line = np.concatenate([ends_line for _, ends_line in blocks])
    del blocks
    if separator == " ":
        # Blanks at the end of a line belong to its last cell.
        needless = ~ends_line[:-1] & ends_line[1:] & _is_blank(characters[offsets[2:] - 2])
        offsets, ends_line = offsets[np.r_[True, ~needless, True]], ends_line[np.r_[~needless, True]]
    lines = None
    if quoted := _QUOTE in text:
        inside = _inside_quotes(cut(text, offsets), separator)
        lines = 1 + np.r_[0, np.flatnonzero(~inside[ends_line])[:-1] + 1]
        offsets, ends_line = offsets[np.r_[True, ~inside]], ends_line[~inside]
    starts = np.flatnonzero(np.r_[True, ends_line])
    lines = np.arange(1, len(starts)) if lines is None else lines
    return Grid(cut(text, offsets), starts, lines, separator, quoted)


def _cell_ends(characters: NDArray[np.uint8], start: int, separator: str) -> tuple[Indices, np.ndarray]:
    """In one block of text, the place after each cell's end, and whether its line ends there too."""
    block = characters[start : start + _BLOCK]
    newline = block == _NEWLINE
    if separator == " ":
        before = np.r_[characters[start - 1], block[:-1]]
        ends = _is_blank(block) & ~_is_blank(before) & (before != _NEWLINE)
    else:
        ends = block == ord(separator)
    places = np.flatnonzero(ends | newline)
    ends_line = newline.take(places)
    places += start + 1
    return places, ends_line


def _is_blank(characters: NDArray[np.uint8]) -> np.ndarray:
    return (characters == ord(" ")) | (characters == ord("\t"))


def _inside_quotes(pieces: pa.LargeStringArray, separator: str) -> np.ndarray:
    """Which pieces end inside a quoted cell.

    Such a cell runs from a piece that starts with a quote to one that ends with a quote. Both hold an odd
    number of quotes, and no piece between them does. Any other quote is just a character.
    """
    odd = np.flatnonzero(pc.count_substring(pieces, '"').to_numpy() & 1)
    bare = pc.ascii_trim(pieces.take(odd), " \t\n" + separator)
    opens, closes = (np.asarray(test(bare, '"')) for test in (pc.starts_with, pc.ends_with))
    pairs = opens[:-1] & closes[1:]
    # A piece that closes one cell cannot open the next, so of a run of pairs every other one counts.
    places = np.arange(len(pairs))
    pairs &= (places - np.maximum.accumulate(np.where(pairs, -1, places))) % 2 == 1
    depth = np.zeros(len(pieces), np.int8)
    depth[odd[:-1][pairs]], depth[odd[1:][pairs]] = 1, -1
    return np.cumsum(depth, dtype=np.int8) > 0


def _excerpt(text: bytes, reading: Reading, parts: int = 6, size: int = 2048) -> bytes:
    """Whole lines from all over the text, or from the lines that the options name."""
    first = reading.first_line or reading.header
    if first or reading.last_line:
        starts = np.r_[0, np.flatnonzero(np.frombuffer(text, np.uint8) == _NEWLINE) + 1]
        start, stop = np.minimum([(first or 1) - 1, reading.last_line or len(starts)], len(starts) - 1)
        text = text[starts[start] : starts[stop]] or b"\n"
    if len(text) <= parts * size:
        return text
    pieces, stop = [], 0
    for place in range(0, len(text), len(text) // parts + 1):
        start = max(stop, text.rfind(b"\n", 0, place) + 1)
        stop = text.find(b"\n", min(start + size, len(text) - 1)) + 1
        pieces.append(text[start:stop][: 100 * size].decode(errors="ignore").encode().rstrip(b"\n") + b"\n")
    return b"".join(pieces)


class _Trial(NamedTuple):
    score: float  # lines that split into several cells with values
    even: int  # lines with values that have the usual number of cells
    pure: int  # such lines with no text in them


def _choose_separator(text: bytes, reading: Reading) -> str:
    """The least ambiguous separator among those that give about the most lines with values."""
    candidates = [mark for mark in "\t;|, " if mark.encode() in text or mark == " "]
    trials = {mark: _try(text, mark) for mark in candidates}
    best = max(trial.score for trial in trials.values())
    alone = _try(text, "\n").pure
    chosen = next(mark for mark, trial in trials.items() if trial.score >= 0.6 * best)
    rival, blanks = trials[chosen], trials[" "]
    # Blanks win where the commas are decimal, or where tabs only help to line columns up.
    if blanks.pure > max(rival.pure, 0.6 * best) or (chosen == "\t" and blanks.even > max(rival.even, 0.6 * best)):
        return "space"
    if chosen == "," and alone >= best > 0:
        return _settle_commas(text, reading)
    return chosen if best > 0.5 * alone else "none"


def _try(text: bytes, separator: str) -> _Trial:
    grid = _split(text, separator)
    rows = grid.sample(range(len(grid)))
    if not len(rows):
        return _Trial(0, 0, 0)
    widths = grid.widths[rows]
    shapes, ids = find_shapes(grid.block(rows, min(int(widths.max()), 100)))
    kinds = np.array([interpret(shape).kind for shape in shapes])
    if separator == ",":
        # Otherwise `1,5 200,5` would pass for three numbers.
        kinds[(kinds == NUMBER) & [" " in shape for shape in shapes]] = TEXT
    kinds = kinds[ids].reshape(len(rows), -1)
    comment = np.array([shape.startswith("#") for shape in shapes])[ids[:: kinds.shape[1]]]
    values = (kinds >= NUMBER).sum(axis=1) * ~comment
    texts = (kinds == TEXT).sum(axis=1)
    if separator == " ":
        # Blanks also lie between a date and its time, and around the numbers in a sentence.
        values -= ((kinds[:, :-1] == DATE) & (kinds[:, 1:] == TIME)).sum(axis=1)
        values[(values > 1) & (texts > values)] = 1
    score = (values > 1).sum() + 0.1 * ((values == 1) & (widths > 1)).sum()
    valued = values > (separator == " ")
    even, pure = (int(np.bincount(widths[rows]).max(initial=0)) for rows in (valued, valued & (texts == 0)))
    return _Trial(score, even, pure)


def _settle_commas(text: bytes, reading: Reading) -> str:
    """Every line is like 12,5: two columns, or one with decimal commas or thousands marks."""
    if reading.decimal == "," or reading.thousands == ",":
        return "none"
    first = re.search(rb"^ *-?\d+,\d.*", text, re.MULTILINE)
    above = text[: first.start()].split() if first else []
    if not first or reading.decimal or b"," in text[: first.start()].rstrip().rpartition(b"\n")[2]:
        return ","
    if not above and not re.search(rb",0\d|^-?\d+$", text, re.MULTILINE):
        return ","
    line = first[0].decode().strip()[:40]
    choices = {",": f"separate columns ({line.replace(',', ' and ')})", "none": f"one column ({line})"}
    raise AmbiguousError("separator", f"Is {line} one number, or does the comma separate columns?", choices)
