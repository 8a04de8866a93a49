"""The text of a figure: the fonts that have its letters, its width, and its lines."""

import html
import re
from collections.abc import Iterable
from functools import cache, lru_cache

from matplotlib import font_manager, rcParams
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

_PREFERRED = ("Arial", "Helvetica", "Liberation Sans", "Arimo")
"""Journals ask for the first two. The others have the same widths as Arial."""
_OWN = "DejaVu Sans"
"""It comes with matplotlib, and has Greek, Cyrillic and the symbols of mathematics."""
_NOT_FOR_TEXT = re.compile(r"^cm|Last Resort|STIX(NonUnicode|Size)|Emoji|Display$")


def unescaped(text: str) -> str:
    """Return the text that plotly would show. A control character, which no SVG file may hold, becomes a space."""
    return re.sub("[\x00-\x09\x0b-\x1f\x7f-\x9f\ufffe\uffff]", " ", html.unescape(text.replace("<br>", "\n")))


def fonts_for(text: str) -> tuple[list[str], str]:
    """Return the installed families that set a text, the main one first, and the letters that none of them has."""
    regular = {font.name for font in font_manager.fontManager.ttflist if (font.weight, font.style) == (400, "normal")}
    installed = sorted(name for name in regular if not _NOT_FOR_TEXT.search(name))
    families = [*[name for name in _PREFERRED if name in installed][:1], _OWN]
    missing = _lacking(families, set(text) - {"\n"})
    for family in sorted(installed, key=lambda name: "Sans" not in name):
        if missing and len(left := _lacking([family], missing)) < len(missing):
            families, missing = [*families, family], left
    return families, "".join(sorted(missing, key=text.index))


def _lacking(families: Iterable[str], letters: set[str]) -> set[str]:
    for family in families:
        font = font_manager.get_font(_file_of(family))
        letters = {letter for letter in letters if not font.get_char_index(ord(letter))}
    return letters


@cache
def _file_of(family: str) -> str:
    return font_manager.findfont(FontProperties(family=[family]))


def width_of(text: str, size: float | None = None) -> float:
    """Return the width of a text's longest line, in points."""
    return _measured(text, tuple(rcParams["font.family"]), size or rcParams["font.size"])


@lru_cache(512)
def _measured(text: str, families: tuple[str, ...], size: float) -> float:
    """Each round of the layout measures the same labels again."""
    font = FontProperties(family=list(families), size=size)
    return max(text_to_path.get_text_width_height_descent(line, font, False)[0] for line in text.split("\n"))


def wrapped(text: str, width: float, size: float | None = None) -> str:
    """Break a text into lines of at most this width in points: at spaces, or else within a word that is too long."""
    lines = []
    for rest in text.split("\n"):
        while len(rest) > 1 and (whole := width_of(rest, size)) > width:
            end = min(max(int(1.2 * len(rest) * width / whole), 1), len(rest) - 1)
            while end > 1 and width_of(rest[:end], size) > width:
                end -= max(end // 20, 1)
            end = space if (space := rest.rfind(" ", 0, end + 1)) > 0 else end
            lines.append(rest[:end])
            rest = rest[end:].lstrip(" ")
        lines.append(rest)
    return "\n".join(lines)
