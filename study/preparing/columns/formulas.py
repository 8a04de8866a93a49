"""Reading the formula of a computed column. It is the language of models, in which every name is a column."""

import difflib
import re
from collections.abc import Collection, Iterator, Sequence

from leastwise.errors import join
from leastwise.fitting.formula.dialects import read_expression
from leastwise.fitting.formula.grammar import Parser
from leastwise.fitting.formula.names import PI
from leastwise.fitting.formula.spellings import is_function
from leastwise.fitting.formula.tape import Step, Tape, extract
from leastwise.fitting.formula.tokens import NAME, FormulaError, Token, quote, tokenize
from leastwise.study.model import Computed
from leastwise.study.preparing.columns.functions import ACROSS, SPELLINGS
from leastwise.unit_names import split_name

Steps = tuple[Step, ...]
"""An expression. Each of its variables is a column's name or a `Call`."""

_MOST_LISTED = 8


class Call:
    """A function of whole columns, with its arguments. The expression around it takes it for a variable."""

    def __init__(self, function: str, arguments: Sequence[Steps]) -> None:
        self.function, self.arguments = function, arguments


def split_definition(text: str) -> Computed:
    """Read `NAME = FORMULA`. A formula with no name is its own name."""
    match = re.match(r"\s*(?:`([^`]*)`\s*|((?:[^=<>!~()`]|\([^=()]*\))*))=(?!=)(.*)", text, re.DOTALL)
    name, formula = (match[1] or match[2] or "", match[3]) if match else ("", text)
    return Computed.check({"name": " ".join((name.strip() or formula).split()), "formula": formula.strip()})


def definition_text(column: Computed) -> str:
    """Return a definition as it is typed."""
    if column.name.split() == column.formula.split():
        return column.formula
    text = f"{column.name} = {column.formula}"
    return text if split_definition(text) == column else f"`{column.name}` = {column.formula}"


def read_formula(text: str, columns: Sequence[str], unnamed: Collection[str] = ()) -> Steps:
    """Read a formula in these columns. Those that are `unnamed` go by their formulas."""
    if not text.strip():
        raise FormulaError("Type a formula, such as T2 = (time/10)^2.")
    parser = _ColumnParser(read_expression(_tokens(text, columns, unnamed), columns, SPELLINGS), columns, Tape())
    result = parser.formula()
    return extract(parser.tape.steps, result)


def variables_in(steps: Steps) -> list[str | Call]:
    return [step.value for step in steps if step.op == "variable"]


def columns_in(steps: Steps) -> Iterator[str]:
    """Yield the columns that an expression names, also inside its calls."""
    for variable in variables_in(steps):
        if isinstance(variable, Call):
            yield from (name for argument in variable.arguments for name in columns_in(argument))
        else:
            yield variable


def calls_in(steps: Steps) -> Iterator[Call]:
    """Yield an expression's calls, also those inside others."""
    for call in (variable for variable in variables_in(steps) if isinstance(variable, Call)):
        yield call
        yield from (inner for argument in call.arguments for inner in calls_in(argument))


def with_column_renamed(text: str, columns: Sequence[str], unnamed: Collection[str], old: str, new: str) -> str:
    for token in reversed(read_expression(_tokens(text, columns, unnamed), columns, SPELLINGS).tokens):
        if token.kind in ("name", "column") and token.text == old:
            text = text[: token.start] + quote(new) + text[token.end :]
    return text


def uses_short_name(text: str, columns: Sequence[str], unnamed: Collection[str], name: str) -> bool:
    """Return whether a formula has this name for a column whose own name goes on with a unit."""
    meant = _short_names(columns, unnamed).get(name, ())
    return any(
        token.text in meant and text[token.start : token.end].strip("`") == name
        for token in _tokens(text, columns, unnamed)
    )


def _short_names(columns: Sequence[str], unnamed: Collection[str]) -> dict[str, list[str]]:
    """Return the columns by their names without a unit, where those mean nothing else: `T (°C)` under `T`."""
    found: dict[str, list[str]] = {}
    for column in columns:
        short, unit = split_name(column)
        if unit and column not in unnamed and not _is_known(short, columns):
            found.setdefault(short, []).append(column)
    return found


def _is_known(word: str, columns: Sequence[str]) -> bool:
    return word in columns or word in (*PI, "e", *SPELLINGS) or is_function(word)


def _tokens(text: str, columns: Sequence[str], unnamed: Collection[str]) -> list[Token]:
    """Cut up a formula. A name such as `1st run (s)` needs no backticks, unless it could be a formula, as `1/T` is.

    A column's unit may be left off its name.
    """
    short = _short_names(columns, unnamed)

    def in_full(token: Token) -> Token:
        meant = short.get(token.text, ()) if token.kind in ("name", "column") else ()
        if len(meant) > 1:
            raise token.error(f"could be “{meant[0]}” or “{meant[1]}”; type the name in full")
        return token.reread("column", meant[0]) if meant else token

    def is_phrase(column: str) -> bool:
        words = NAME.findall(re.sub(r"(?<=\d)[eE][-+]?\d+", "", column))
        known = (_is_known(word, columns) or (column in short and word in short) for word in words)
        return column not in unnamed and len(column) > 1 and not all(known)

    return list(map(in_full, tokenize(text, [*columns, *short], is_phrase)))


class _ColumnParser(Parser):
    def atom(self) -> int:
        if self.next.kind == "column" and self.next.text not in self.columns:
            raise self._no_column(self.next)
        return super().atom()

    def name(self, token: Token) -> int:
        if token.text in self.variables:
            return self.variable(token.text, token.text)
        if token.text in PI:
            return super().name(token)
        if token.text == "e":
            return self.put("exp", self.tape.number(1))
        raise self._no_column(token)

    def applied(self, token: Token, bracket: str, arguments: list[int]) -> int:
        function = SPELLINGS.get(token.text.lower())
        if function is None or (function in ("min", "max") and len(arguments) > 1):
            return super().applied(token, bracket, arguments)
        if function == "mean_if":
            if len(arguments) != 2:
                raise token.error("takes a column and a condition, as in mean_if(signal, dose == 0)")
            # A division by 0 empties the other rows, and a mean passes over those.
            arguments = [self.put("/", arguments[0], self.put("!=", arguments[1], self.tape.number(0)))]
        if len(arguments) > 1 and function not in ACROSS:
            raise token.error(f"takes one column, not {len(arguments)}")
        call = Call(function, [extract(self.tape.steps, argument) for argument in arguments])
        return self.tape.put("variable", value=call)

    def _no_column(self, token: Token) -> FormulaError:
        by_case = {name.casefold(): name for name in reversed(self.columns)}
        typed = token.text.casefold()
        close = difflib.get_close_matches(typed, by_case, 1) or [name for name in by_case if name.startswith(typed)]
        if close:
            return token.error(f"is not a column; the nearest is “{by_case[close[0]]}”")
        others = [f"{len(self.columns) - _MOST_LISTED} more"] * (len(self.columns) > _MOST_LISTED)
        listed = join([*(f"“{name}”" for name in self.columns[:_MOST_LISTED]), *others])
        return token.error(f"is not a column; the table has {listed}")
