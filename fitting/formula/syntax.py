"""How a language spells arithmetic. `translate.py` prints any formula from such a table."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from leastwise.fitting.equation import number
from leastwise.fitting.formula.conditions import IF
from leastwise.fitting.formula.functions import COMPARISONS, FUNCTIONS


class Syntax(NamedTuple):
    forms: Mapping[str, str]
    """Each function, and each operator that is written like one. `{0}`, `{1}` and `{2}` stand for the arguments."""
    signs: Mapping[str, str] = {}
    """The operators that are not spelt as in the formula language, with any spaces around them."""
    number: Callable[[float], str] = number
    negates_first: bool = False
    """Whether -x^2 would be read as (-x)^2."""


FORMULA = Syntax({"pi": "pi"})
PYTHON = Syntax(
    {name: function.python for name, function in FUNCTIONS.items()}
    | {"pi": "np.pi", IF: "np.where({0}, {1}, {2})", "not": "np.logical_not({0})"}
    | {"and": "np.logical_and({0}, {1})", "or": "np.logical_or({0}, {1})"},
    {"^": "**"},
)
SPREADSHEET = Syntax(
    {name: function.spreadsheet for name, function in FUNCTIONS.items() if function.spreadsheet}
    | {"pi": "PI()", IF: "IF({0},{1},{2})", "not": "NOT({0})", "and": "AND({0},{1})", "or": "OR({0},{1})"},
    {sign: sign for sign in ("+", "-", *COMPARISONS)} | {"==": "=", "!=": "<>"},
    lambda value: number(value).replace("e", "E"),
    negates_first=True,
)
