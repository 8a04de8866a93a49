"""What a name before a bracket is: a function, a factor, or a list of parameters with an index.

`a(x - b)` is a product, `q(1)` is a parameter and `gamma(k)` is a function. A letter such as W may be either. It is a
factor where a writer would need the bracket and the product makes sense. Where the product would leave two parameters
that do nothing but multiply each other, as in `a*W(b*x)`, it was not meant. What stays in doubt is refused.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from leastwise.fitting.formula.functions import COMPARISONS
from leastwise.fitting.formula.spellings import RESERVED, is_function, unknown_advice
from leastwise.fitting.formula.tokens import CLOSING, PI, FormulaError, Token, partners

NAMES = ("name", "symbol", "indexed")
POWERS = ("^", "raised")
ENDS_A_TERM = ("+", "-", ",", "?", ":", "=", "and", "or", "if", "else", "end", *COMPARISONS)
ALSO_PARAMETERS = ("min", "max", "minimum", "maximum", "step", "power", "sign")
"""The reserved names that are parameters where no bracket follows."""
ORDINARY_WORDS = re.compile(r"gamma|beta|floor|ceil(ing)?|mod|norm|ramp|round|fix|rem|real|clip|fact|sec|cot|\w\w")
"""Functions' names that are as good names for parameters. With a space before the bracket, they are factors."""
LETTERS = {
    **{"W": "lambertw", "W0": "lambertw", "Γ": "gamma", "Gamma": "gamma", "Φ": "normcdf", "Phi": "normcdf"},
    **{f"{kind}{order}": f"besselj{order}" for kind in "jJ" for order in "01"},
}
"""Letters that usually stand for one function."""
BESSEL_LETTER = re.compile(r"([JYIK]|[yik](?=[01]$))(\d)")
STEP_LETTERS = ("H", "u", "U", "θ", "Θ", "theta", "Theta")
REACH = 40
"""How many tokens to each side are searched for the other factors of a product."""
_INDEX = re.compile(r"\(#\)|\[#\]|\{#\}|\[\[#\]\]|\(:,#\)|\[:,#\]")


class _Index(NamedTuple):
    at: int
    """The position of the name."""
    length: int
    """The number of tokens after the name."""
    number: int
    round: bool
    """Whether it is `(2)`, which may be a factor."""


def join_indexes(
    tokens: list[Token], variables: Collection[str], columns: Sequence[str], stand_ins: Collection[str]
) -> list[Token]:
    """Make one name, `p0`, of `p[0]`; and a column of `x(:, 2)`. `stand_ins` are names that may be the variable."""
    uses: dict[str, list[_Index]] = defaultdict(list)
    for at, token in enumerate(tokens):
        if token.kind in ("name", "symbol") and (index := _index(tokens, at)):
            uses[token.text].append(index)
    counts = Counter(token.text for token in tokens if token.kind in ("name", "symbol"))
    from_zero = any(index.number == 0 for indexes in uses.values() for index in indexes)
    joined: dict[_Index, Token] = {}
    for name, indexes in uses.items():
        first, numbers = tokens[indexes[0].at], {index.number for index in indexes}
        if all(index.round for index in indexes):
            # a(2)^x is how school books write an exponential.
            factors = min(numbers) > 1 and all(tokens[index.at + 4].kind in POWERS for index in indexes)
            if factors or (name in variables and counts[name] > len(indexes)):
                continue
            if counts[name] > len(indexes) or (len(numbers) == 1 and min(numbers) > 1):
                if name in variables or is_function(name):
                    continue
                number = indexes[0].number
                raise first.error(f"could have an index or be a factor; write {name}{number} or {name}*{number}")
        # In MATLAB's own examples x(1) is a parameter, and the variable is xdata.
        other_variable = any(other != name and other not in uses for other in counts.keys() & {*stand_ins, *variables})
        is_data = name in ("x", "X", "xdata") and (counts[name] > len(indexes) or not other_variable)
        for index in indexes:
            token = tokens[index.at]._replace(end=tokens[index.at + index.length].end)
            if not is_data:
                # p[1] is p1, unless that is a column.
                apart = name[-1].isdigit() or f"{name}{index.number}" in variables
                joined[index] = token.reread("indexed", f"{name}{'_' * apart}{index.number}")
            elif 0 <= (column := index.number - (not from_zero)) < len(columns):
                joined[index] = token.reread("column", columns[column])
            else:
                raise token.error(f"has the index {index.number}, and there is no such predictor; choose it")
    for index in sorted(joined, reverse=True):
        tokens[index.at : index.at + index.length + 1] = [joined[index]]
    return tokens


def _index(tokens: list[Token], at: int) -> _Index | None:
    name, following = tokens[at].text, tokens[at + 1 : at + 6]
    shape = "".join("#" if token.kind == "number" and token.text.isdecimal() else token.kind for token in following)
    match = _INDEX.match(shape)
    called = is_function(name) and not re.fullmatch(r"gamma|beta|\w\w", name)
    if not match or name in PI or called or name.lower() in RESERVED or tokens[at].module:
        return None
    number = int(following[match[0].index("#")].text)
    return _Index(at, match.end(), number, match[0] == "(#)") if number < 1000 else None


class Names:
    """Decides for each name whether it is a function."""

    def __init__(self, tokens: list[Token], variables: Mapping[str, str]) -> None:
        self.tokens, self.variables, self.ends = tokens, variables, partners(tokens)
        names = [(at, token.text) for at, token in enumerate(tokens) if token.kind in NAMES]
        self.counts = Counter(name for _, name in names)
        self.bare = {name for at, name in names if tokens[at + 1].kind not in CLOSING}
        """The names that stand somewhere with no bracket after them."""
        self.from_mathematica = any(
            name[0].isupper() and tokens[at + 1].kind == "[" and self._is_call(at) for at, name in names
        )

    def resolved(self) -> list[Token]:
        """Return the tokens with each name as a `function`, a plain `name`, or `e` for the base of exp."""
        return [self._resolve(at) if token.kind in NAMES else token for at, token in enumerate(self.tokens)]

    def _resolve(self, at: int) -> Token:
        token, after = self.tokens[at : at + 2]
        name, typed = token.text, token.module + token.text
        called = after.kind in CLOSING
        known = token.kind == "name" and is_function(typed)
        applied = name in RESERVED and name not in (*ALSO_PARAMETERS, *self.variables)
        if known and (applied or (called and (name.lower() in RESERVED or token.module))):
            return token.reread("function")
        if name in ("e", "ℯ", "E") and name not in self.variables and self._is_eulers_number(at):
            return token.reread("e")
        if not called or at + 1 not in self.ends or name in PI or name in self.variables:
            return token.reread("function" if known and called and name not in self.variables else "name")
        touching = after.start == token.end
        letter = token.kind != "name" or re.fullmatch(r".([\d₀-₉]*|_\w+)", name)
        if any(inside.kind == "," for inside in self._inside(at)) and after.kind != "{":
            if known:
                return token.reread("function")
            if touching:
                raise token.error(unknown_advice(typed, may_be_factor=False))
        elif known and not letter:
            if touching and name == "gamma" and self._is_rate(at):
                raise self._doubt(token, "Gamma(…)")
            if touching and name == "norm" and self._is_sum(at):
                raise self._doubt(token, "normcdf(…)")
            if touching or not (name in self.bare or ORDINARY_WORDS.fullmatch(name.lower())):
                return token.reread("function")
        elif touching and not letter:
            raise token.error(unknown_advice(typed))
        return token.reread("name") if name in self.bare else self._letter(at)

    def _letter(self, at: int) -> Token:
        """Resolve a name that stands only before brackets, and could be a factor."""
        token, after = self.tokens[at], self.tokens[self.ends[at + 1] + 1]
        name = token.text.translate(str.maketrans("₀₁₂₃", "0123", "_"))
        inside, before = self._inside(at), self.tokens[at - 1].kind
        is_sum, varies = self._is_sum(at), self._varies(at + 1)
        raised = after.kind in POWERS
        squared = raised and "2" in (after.text.replace("²", "2"), self.tokens[self.ends[at + 1] + 2].text)
        # As a factor it would be idle if another parameter did nothing but multiply it.
        factors = [*self._factors(at, -1), *self._factors(at, 1), *(() if is_sum or raised else self._walk(at + 2, 1))]
        idle = any(map(self._is_lone, factors))
        # A factor needs no bracket around what is plain, such as k*x. Shifted is x - c.
        plain = not is_sum and not any(self._is_call(place) for place in self._walk(at + 2, 1))
        shifted = is_sum and len(inside) == 3 and varies
        likely = (token.kind == "symbol" and name != "W") or (shifted and name in ("Γ", "Φ"))
        if name in LETTERS and (idle or likely or before == "/" or (not is_sum and (squared or not raised))):
            divides_by_gamma = before == "/" and LETTERS[name] == "gamma"
            if divides_by_gamma or (idle and varies and not is_sum) or (plain and name[0] != "W"):
                return token.reread("function", LETTERS[name])
            raise self._doubt(token, f"{LETTERS[name].replace('gamma', 'Gamma')}(…)")
        bessel = BESSEL_LETTER.fullmatch(name)
        if bessel and varies and ((idle and not is_sum) or (plain and not raised and name[0].isupper())):
            raise self._doubt(token, f"bessel{bessel[1].lower()}({bessel[2]}, …)")
        multiplied = idle or "*" in (before, after.kind) or self.counts[token.text] > 1
        if name in STEP_LETTERS and multiplied and shifted and not raised:
            raise self._doubt(token, "step(…)")
        # Whoever writes the * in a*f(x - c) would write one after a factor f too.
        if idle and varies and (before == "*" or not (is_sum or raised)):
            raise token.error(unknown_advice(token.text))
        return token.reread("name")

    def _doubt(self, token: Token, call: str) -> FormulaError:
        return token.error(f"could be a function or a factor; write {call} or {token.text}*(…)")

    def _is_rate(self, at: int) -> bool:
        """Return whether `gamma(x - c)` stands where a parameter would: in `exp(-…)`, or beside a plain gamma."""
        before = [token.text.lower() for token in self.tokens[max(at - 3, 0) : at]]
        return self._varies(at + 1) and ("gamma" in self.bare or before in (["exp", "(", "-"], ["^", "(", "-"]))

    def _is_eulers_number(self, at: int) -> bool:
        """Return whether e, or Mathematica's E, is the constant. E is a parameter unless that would be idle."""
        token, raised = self.tokens[at], self.tokens[at + 1].kind in POWERS
        if token.text != "E":
            return raised or token.text == "ℯ" or bool(token.module)
        if token.module:
            return True
        powers = [self.tokens[place + 1].kind in POWERS for place, each in enumerate(self.tokens) if each.text == "E"]
        if not all(powers):
            return False
        if self.from_mathematica or at + 2 not in self.ends or not self._varies(at + 2):
            return self.from_mathematica
        exponent = range(at + 3, self.ends[at + 2])
        return self.tokens[at + 3].kind == "-" or sum(map(self._is_parameter, exponent)) > self._is_sum(at + 1)

    def _is_parameter(self, at: int) -> bool:
        token = self.tokens[at]
        constant = token.text in (*PI, "e") or token.text in self.variables
        return token.kind in NAMES and not constant and not self._is_call(at)

    def _is_call(self, at: int) -> bool:
        token, after = self.tokens[at : at + 2]
        named = token.kind == "name" and is_function(token.text)
        called = named and (after.kind in CLOSING or token.text in RESERVED)
        return token.kind == "function" or called or (token.text == "e" and after.kind in POWERS)

    def _is_lone(self, at: int) -> bool:
        """Return whether this is a parameter that is used only here, and only as a factor."""
        before = self.tokens[at - 1 - (self.tokens[at - 1].kind == "-")]
        in_power = self.tokens[at + 1].kind in POWERS or before.kind == "^"
        return self._is_parameter(at) and self.counts[self.tokens[at].text] == 1 and not in_power

    def _is_sum(self, at: int) -> bool:
        """Return whether the bracket after this position holds more than one term."""
        return any(part.kind in ENDS_A_TERM for part in self._inside(at)[1:])

    def _varies(self, opening: int) -> bool:
        inside = self.tokens[opening + 1 : self.ends[opening]]
        return any(token.kind == "column" or token.text in self.variables for token in inside)

    def _inside(self, at: int) -> list[Token]:
        """Return what is in the bracket after this position, without what is in further brackets."""
        return [self.tokens[place] for place in self._walk(at + 2, 1)]

    def _factors(self, at: int, direction: int) -> Iterator[int]:
        """Yield the positions on one side of a name that are in the same product."""
        for place in islice(self._walk(at + direction, direction), REACH):
            if self.tokens[place].kind in (*ENDS_A_TERM, "|"):
                return
            yield place

    def _walk(self, at: int, direction: int) -> Iterator[int]:
        """Yield positions up to the end of the enclosing bracket. Of an inner bracket, only the first is yielded."""
        while 0 <= at < len(self.tokens) - 1 and (self.ends.get(at, at + direction) - at) * direction > 0:
            yield at
            at = self.ends.get(at, at) + direction
