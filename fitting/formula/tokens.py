"""Cutting a formula into numbers, names and signs."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from leastwise.errors import InputError
from leastwise.fitting.formula.spellings import RESERVED

RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
NAME = re.compile(rf"[^\W\d{RAISED}₀-₉¼-¾⅐-⅞π][^\W{RAISED}¼-¾⅐-⅞π]*")
BRACED = r"(?:\\(?:mathrm|mathit|text))?\{(?:[^{}]|\{[^{}]*\})*\}"
MODULES = "np|numpy|jnp|torch|math|Math|Base|scipy|sp|sc|sps|special|stats|signal|SpecialFunctions"
SKIPPED = (
    r"\#.*|;\s*%.*",  # Comments.
    r"@\.",  # Julia's way to apply everything to each row.
    r"(?<=\))\.real\b",
    r"\w+!(?=\$?[A-Z]+\$?\d)",  # The sheet of a cell.
    r"(?<![\w$])\$(?![A-Z]+\$?\d)|\$+\s*$",  # Around LaTeX.
)
TOKEN = re.compile(
    rf"""(?P<skipped>{"|".join(SKIPPED)})
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:(?:[eE]|\*\^)[-+−]?[0-9]+)?)
    |(?P<cell>\$[A-Z]{{1,3}}\$?\d+|[A-Z]{{1,3}}\$\d+)
    |(?:{NAME.pattern})?\[@(?P<inner>\[)?(?P<field>[^\[\]]+)(?(inner)\])\]
    |(?P<modules>(?:(?:{MODULES})(?:\.|::))*)
     (?P<name>(?i:norm(?:\.s)?\.(?:cdf|pdf|ppf|dist|inv))\b|{NAME.pattern}(?:(?<=_){BRACED})?|π)(?:\.(?=\())?
    |\\\[(?P<greek>[A-Z][a-z]+)\]
    |(?P<command>\\(?:(?:operatorname|mathrm|mathit|text|begin|end)\{{[^{{}}]*\}}|[A-Za-z]+|.)(?:_(?:{BRACED}|\w))?)
    |`(?P<column>(?:[^`]|``)*)`
    |(?P<raised>⁻?[{RAISED}]+)
    |(?P<sign>\*\*|%%|%/%|//|&&|<>|:=|->|~=|\.?[<>=!]=|\.?[-+*/^<>&]|[(),;|=~?:!%@\[\]{{}}√−–×·⋅∙∗÷≤≥≠≈])""",
    re.VERBOSE,
)
SIGNS = {
    **{"**": "^", "−": "-", "–": "-", "÷": "/", "%%": "%", "%/%": "//", ":=": "=", ";": ",", "&": "and", "&&": "and"},
    **{"≤": "<=", "≥": ">=", "≠": "!=", "<>": "!=", "~=": "!=", "≈": "~"},
    **dict.fromkeys("×·⋅∙∗", "*"),
}
CLOSING = {"(": ")", "[": "]", "{": "}"}
PI = ("pi", "π", "PI", "Pi")
LATER_X = "`x`"
ADVICE = {
    "`": "close the column's name with another `",
    ".": "check the spelling of the column's name, or write * to multiply",
}


class FormulaError(InputError):
    """A mistake in a formula. `position` counts from 0 in the text as typed; the message counts from 1."""

    def __init__(self, message: str, position: int = 0) -> None:
        super().__init__(message, position)
        self.position = position

    def __str__(self) -> str:
        return str(self.args[0])


class Token(NamedTuple):
    kind: str
    """`number`, `name`, `column`, `raised` (a superscript), `end`, or the sign itself.

    A `cell` of a spreadsheet, a LaTeX `command` and a `symbol`, which is a name that LaTeX sets as one letter, are
    resolved before the grammar sees them. A name that is called becomes a `function`.
    """
    text: str
    start: int
    end: int
    module: str = ""
    """`np.` or `signal.`, for a name that came with a module. Any other module counts as `np.`."""

    def error(self, problem: str) -> FormulaError:
        shown = self.text if len(self.text) <= 40 else f"{self.text[:40]}…"
        return FormulaError(f"“{shown}” at character {self.start + 1} {problem}.", self.start)

    def reread(self, kind: str, text: str | None = None) -> "Token":
        """Return a token of another kind at the same place."""
        return self._replace(kind=kind, text=self.text if text is None else text)


def quote(name: str) -> str:
    """Return a column's name as a formula writes it."""
    plain = NAME.fullmatch(name) and name.lower() not in RESERVED and name not in PI
    return name if plain else "`{}`".format(name.replace("`", "``"))


def tokenize(text: str, columns: Sequence[str], is_phrase: Callable[[str], bool] | None = None) -> Iterator[Token]:
    """Yield the tokens. A column's name is one token, whatever signs it has in it, if it `is_phrase`."""
    phrases: dict[str, list[str]] = {}
    for column in sorted(filter(is_phrase or _is_phrase, columns), key=len, reverse=True):
        phrases.setdefault(column[:2], []).append(column)
    start = 0
    while start < len(text):
        if text[start].isspace():
            start += 1
            continue
        token = _phrase(text, start, phrases.get(text[start : start + 2], [])) or _token(text, start)
        if token.kind != "skipped":
            yield token
        start = token.end
    yield Token("end", "", len(text), len(text))


def partners(tokens: Sequence[Token]) -> dict[int, int]:
    """Return for each bracket that has a partner the position of that partner."""
    found, unclosed = {}, []
    for position, token in enumerate(tokens):
        if token.kind in CLOSING:
            unclosed.append(position)
        elif token.kind in CLOSING.values() and unclosed:
            found[position] = unclosed.pop()
    return found | {opening: closing for closing, opening in found.items()}


def is_decimal(tokens: Sequence[Token]) -> bool:
    """Return whether these tokens are typed as one number with a decimal comma would be."""
    typed = "".join(token.text for token in tokens)
    touching = tokens[-1].end - tokens[0].start == len(typed)
    return tokens[0].kind == "number" and touching and bool(re.fullmatch(r"[0-9]+,[0-9]+", typed))


def _is_phrase(column: str) -> bool:
    """Return whether a name such as `Air.Flow` is safe unquoted. `ln(x)` and `1/T` are formulas too, so are not."""
    if not NAME.match(column) or NAME.fullmatch(column) or column != column.strip():
        return False
    return not all(word in RESERVED or re.fullmatch(r"x\d*|e|pi", word) for word in NAME.findall(column))


def _phrase(text: str, start: int, columns: list[str]) -> Token | None:
    for column in columns:
        end = start + len(column)
        if text.startswith(column, start) and not (column[-1].isalnum() and re.match(r"\w", text[end : end + 1])):
            return Token("column", column, start, end)
    return None


def _token(text: str, start: int) -> Token:
    match = TOKEN.match(text, start)
    if not match:
        character = text[start]
        shown = character if character.isprintable() else f"U+{ord(character):04X}"
        advice = ADVICE.get(character, "remove it")
        raise Token("", shown, start, start + 1).error(f"has no meaning in a formula; {advice}")
    kind = str(match.lastgroup)
    token = Token(kind, match[kind].replace("``", "`"), start, match.end())
    if kind == "sign":  # MATLAB's .* is *
        sign = token.text.removeprefix(".")
        return token.reread(SIGNS.get(sign, sign))
    if kind == "field":  # A column of a table in a spreadsheet: [@dose]
        return token.reread("column")
    if kind == "greek":  # Mathematica's \[Tau]
        return token.reread("symbol", token.text.lower())
    if kind in ("number", "raised") and not math.isfinite(value_of(token)):
        raise token.error("is too large a number")
    return token._replace(module="signal." if "signal" in match["modules"] else "np.") if match["modules"] else token


def value_of(token: Token) -> float:
    return float(token.text.replace("*^", "e").translate(str.maketrans(f"{RAISED}⁻−,", "0123456789--.")))
