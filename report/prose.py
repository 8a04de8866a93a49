"""Markdown with mathematics, as HTML that is safe to put into a page whoever wrote it.

LaTeX between dollars, or between its own brackets, is set as MathML, which a browser shows with no script or font.
"""

import html
import re
from functools import lru_cache
from itertools import pairwise
from typing import Any
from xml.etree.ElementTree import Element, tostring

import mistune
from latex2mathml import converter
from markupsafe import Markup, escape
from mistune.plugins.table import render_table_cell

from leastwise.errors import InputError

LONGEST_FORMULA = 2000

# A macro can double the work with every line, and so can \sideset, which sets its operator three times.
_REFUSED = re.compile(r"\\(newcommand|newenvironment|def|DeclareMathOperator|sideset|href|style|class)(?![a-zA-Z])")
_ENVIRONMENT = re.compile(r"\\(begin|end)\s*\{([^{}]*)\}")
_SET_AS = {
    **{name: name for name in ("align", "align*", "split", "cases", "array", "smallmatrix")},
    **{name: name for name in (f"{fence}matrix{star}" for fence in ("", *"pbBvV") for star in ("", "*"))},
    **dict.fromkeys(["aligned", "eqnarray", "eqnarray*"], "align*"),
    **dict.fromkeys(["gather", "gather*", "gathered", "equation", "equation*"], "displaylines"),
}
"""Each environment with the one that the converter has for it. It would run the lines of any other together."""
_ONE_LETTER = re.compile(r"(\\math(?:rm|bb|cal|bf|frak|scr))(?:\{([a-zA-Z])\}|\s+([a-zA-Z]))")
_WORDS = {"mtext", "ms"}
_ELEMENTS = _WORDS | {
    *("math", "mrow", "mi", "mn", "mo", "mspace", "mfrac", "msqrt", "mroot", "mstyle", "mpadded", "mphantom"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd"),
}
_ARITY = {"mfrac": 2, "mroot": 2, "msub": 2, "msup": 2, "munder": 2, "mover": 2, "msubsup": 3, "munderover": 3}
_BEFORE_A_SIGN = set("([{=<>≈≤≥,")
_SWITCHES = {
    *("display", "displaystyle", "mathvariant", "columnalign", "form", "fence", "separator", "stretchy", "largeop"),
    *("movablelimits", "accent", "accentunder"),
}
_LENGTHS = {"width", "lspace", "rspace", "minsize", "maxsize", "linethickness", "scriptlevel"}
# One digit and no minus, so that nothing can be laid over the rest of the page.
_SMALL_LENGTH = re.compile(r"[0-4](\.\d+)?(em|ex|pt|px)?")

_DISPLAYED = r"\$\$(?P<{}>(?:[^$\\]|\\[\s\S])+)\$\$"
# As in Pandoc, the dollars must hug their formula and no digit may follow it, which leaves prices alone.
_IN_LINE = r"\$(?![\s$)\],/])(?P<in_line>(?:[^$\\]|\\[\s\S])+)(?<!\s)\$(?!\d)"
_IN_BRACKETS = r"\\\[(?P<{}>(?:[^\\]|\\[^\[\]])+)\\\]"
_IN_PARENTHESES = r"\\\((?P<parenthesised>(?:[^\\]|\\[^()])+)\\\)"
_IS_BLOCK = {"alone": True, "alone_in_brackets": True, "displayed": True, "in_line": False, "parenthesised": False}
_SAFE_LINK = re.compile(r"(https?://|mailto:)\S{1,500}", re.IGNORECASE)


def mathml(tex: str, *, block: bool = False) -> Markup:
    """Return LaTeX as one `<math>` element. What cannot be set raises an `InputError` that says why."""
    if len(tex) > LONGEST_FORMULA:
        raise InputError(f"A formula can have at most {LONGEST_FORMULA:,} characters.")
    if refused := _REFUSED.search(tex):
        raise InputError(f"{refused[0]} cannot be used here.")
    unescaped = re.sub(r"\\.", "", tex)
    if unescaped.count("{") != unescaped.count("}"):
        raise InputError("Its braces { } do not pair up.")
    tex = _ONE_LETTER.sub(_in_its_font, _ENVIRONMENT.sub(_known_environment, tex))
    if "\\\\" in tex and not _ENVIRONMENT.search(tex):
        tex = _as_lines(tex)
    try:
        # The converter's own text is not escaped, so that \text{<b>} would be markup. Its tree is sound.
        tree = _cleaned(converter.convert_to_element(tex, display="block" if block else "inline"))
        return Markup(tostring(tree, encoding="unicode", short_empty_elements=False))
    except InputError:
        raise
    except Exception as error:
        # The converter's errors have no common base, and some mistakes end in an IndexError or a StopIteration.
        raise InputError("A part is missing or doubled: look at each ^, _, \\left, \\begin and \\frac.") from error


def _known_environment(found: re.Match[str]) -> str:
    if found[2] not in _SET_AS:
        raise InputError(f"{found[2]:.40} is not a known environment.")
    return rf"\{found[1]}{{{_SET_AS[found[2]]}}}"


def _as_lines(tex: str) -> str:
    """Put lines that stand in no environment into one, or the converter would run them together."""
    name = "align*" if "&" in tex else "displaylines"
    return rf"\begin{{{name}}}{tex}\end{{{name}}}"


def _in_its_font(found: re.Match[str]) -> str:
    """Write a single letter so that its font is kept. The converter would set the unit \\mathrm{s} in italics."""
    letter = found[2] or found[3]
    return rf"{found[1]}{{ {letter}}}" if found[1] == r"\mathrm" else f"{found[1]}{{{letter}}}"


def _cleaned(element: Element) -> Element:
    """Return a copy with only the elements and attributes that are known to do nothing but set mathematics."""
    text = html.unescape(element.text or "")
    if element.tag not in _WORDS and re.match(r"\\[a-zA-Z]", text):
        raise InputError(f"{text} is not a known command.")
    if len(element) < _ARITY.get(element.tag, 0):
        raise ValueError(f"{element.tag} lacks a part")
    kept = {
        name: value
        for name, value in element.items()
        if (name in _SWITCHES and re.fullmatch(r"[a-z-]+", value))
        or (name in _LENGTHS and _SMALL_LENGTH.fullmatch(value))
    }
    copy = Element(element.tag if element.tag in _ELEMENTS else "mrow", kept)
    copy.text = text
    if (element.tag, text) == ("mo", "/"):
        copy.attrib |= {"lspace": "0", "rspace": "0"}
    children = [_cleaned(child) for child in element]
    copy.extend(children if element.tag in _ARITY else _spaced(_grouped(children)))
    return copy


def _grouped(row: list[Element]) -> list[Element]:
    """Put each matrix and its brackets in a row of their own, or the brackets would grow to the whole formula."""
    for at in range(len(row) - 3, -1, -1):
        if [each.tag for each in row[at : at + 3]] == ["mo", "mtable", "mo"]:
            group = Element("mrow")
            group.extend(row[at : at + 3])
            row[at : at + 3] = [group]
    return row


def _spaced(row: list[Element]) -> list[Element]:
    """Part the names of functions from the letters beside them, as TeX does, so that “a sin x” is not “asinx”.

    A sign that follows a bracket or a relation is drawn close to its number.
    """
    spaced = row[:1]
    for pair in pairwise(row):
        has_name = any(each.tag == "mi" and len(each.text or "") > 1 for each in pair)
        if has_name and not {each.tag for each in pair} & {"mo", "mspace"}:
            spaced.append(Element("mspace", width="0.167em"))
        if pair[0].tag == pair[1].tag == "mo" and pair[0].text in _BEFORE_A_SIGN and pair[1].text in ("−", "+", "±"):
            pair[1].set("form", "prefix")
        spaced.append(pair[1])
    return spaced


class ProseRenderer(mistune.HTMLRenderer):
    """Shows HTML as text, fetches no image, and links only to the web and to mail. `#` is a heading of level `top`."""

    def __init__(self, top: int = 1) -> None:
        super().__init__(escape=True)
        self.top = top

    def heading(self, text: str, level: int, **attrs: Any) -> str:
        return super().heading(text, min(level + self.top - 1, 6), **attrs)

    def link(self, text: str, url: str, title: str | None = None) -> str:
        if not _SAFE_LINK.fullmatch(url):
            return text
        return f'<a href="{escape(html.unescape(url))}" target="_blank" rel="noopener noreferrer">{text}</a>'

    def image(self, text: str, url: str, title: str | None = None) -> str:
        return self.link(text or "image", url)

    def block_code(self, code: str, info: str | None = None) -> str:
        return f"<pre><code>{escape(code)}</code></pre>\n"

    def table_cell(self, text: str, align: str | None = None, head: bool = False) -> str:
        """An empty corner is no heading, or a screen reader would announce a blank one before each cell beneath it."""
        return render_table_cell(self, text, align, head and bool(text))

    def mathematics(self, tex: str, block: bool) -> str:
        try:
            return str(mathml(tex, block=block))
        except InputError as error:
            return f'<span class="bad-maths"><code>{escape(tex)}</code> cannot be set. {escape(str(error))}</span>'


def to_html(text: str, renderer: ProseRenderer) -> Markup:
    """Render Markdown, with tables and mathematics. A subclass of the renderer can treat links and images otherwise."""

    def parse(_: Any, match: re.Match[str], state: Any) -> int:
        name = next(name for name in _IS_BLOCK if match.groupdict().get(name))
        state.append_token({"type": "mathematics", "raw": match[name], "attrs": {"block": _IS_BLOCK[name]}})
        return match.end()

    markdown = mistune.create_markdown(renderer=renderer, plugins=["table", "strikethrough", "url"])
    # A formula on lines of its own is found first, since those lines may begin as a list's do.
    alone = f"{_DISPLAYED.format('alone')}|{_IN_BRACKETS.format('alone_in_brackets')}"
    markdown.block.register("mathematics", rf"^ {{0,3}}(?:{alone})[ \t]*$", parse, before="list")
    in_text = "|".join([_DISPLAYED.format("displayed"), _IN_LINE, _IN_PARENTHESES])
    markdown.inline.register("mathematics", in_text, parse, before="escape")
    return Markup(markdown(text))


@lru_cache(maxsize=32)
def prose(text: str, top: int = 2) -> Markup:
    """Return a person's notes as HTML, for an element of the class `prose`. `#` becomes a heading of level `top`."""
    return to_html(text, ProseRenderer(top))
