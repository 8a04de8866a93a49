"""Linear models as R's `lm` writes them: `y ~ x + I(x^2)` lists terms, and each gets a coefficient of its own."""

import re
from collections.abc import Collection, Iterator
from itertools import combinations, pairwise

from leastwise.fitting.formula.names import NAMES
from leastwise.fitting.formula.spellings import is_function
from leastwise.fitting.formula.tokens import PI, Token, partners

MOST_CROSSED = 6
"""Crossing more would give more terms than a formula may have parameters."""
_RAW_POLYNOMIAL = re.compile(r",(?:degree=)?(\d\d?),raw=T(?:RUE)?\)")

Factor = list[Token]
Term = list[Factor]


def from_r(body: list[Token], variables: Collection[str]) -> list[Token]:
    """Return what follows a `~` as an ordinary formula. One that names its parameters, as for `nls`, stays as it is."""
    if not _lists_terms(body, variables):
        for at, token in enumerate(body):
            if _is_as_is(body, at) and body[at - 1].kind not in ("*", "/"):
                raise token.error("could be R's way to group or a factor; write (…) or I*(…)")
        return _without_as_is(body)
    has_intercept, terms = True, []
    for sign, part in _split(body[:-1], ("+", "-")):
        if [token.text for token in part] in (["0"], ["1"]):
            has_intercept = (part[0].text == "1") != (sign.kind == "-")
        elif sign.kind == "-" and part:
            raise sign.error("removes a term in a formula with no parameters; write I(…) around a difference")
        elif part:
            terms += _terms(part)
    # R counts a term once, and puts interactions last.
    distinct = {frozenset(" ".join(token.text for token in factor) for factor in term): term for term in terms}
    intercept: list[Term] = [[]] if has_intercept else []
    summands = intercept + sorted(distinct.values(), key=len)
    prefix = "c"
    while any(re.fullmatch(rf"{prefix}\d+", name) for name in variables):
        prefix += "c"
    found, mark = [], body[0].reread
    for number, term in enumerate(summands, not has_intercept):
        found += [mark("+", "+"), mark("symbol", f"{prefix}{number}")]
        for factor in term:
            found += [mark("*", "*"), mark("(", "("), *factor, mark(")", ")")]
    return [*found[1:], body[-1]]


def _is_as_is(tokens: list[Token], at: int) -> bool:
    """Return whether this is the I of `I(x^2)`, which in R does no more than its brackets."""
    return [(token.kind, token.text) for token in tokens[at : at + 2]] == [("name", "I"), ("(", "(")]


def _without_as_is(tokens: list[Token]) -> list[Token]:
    return [token for at, token in enumerate(tokens) if not _is_as_is(tokens, at)]


def _lists_terms(body: list[Token], variables: Collection[str]) -> bool:
    """Return whether there is a variable, no parameter, and no number that scales or shifts a term."""
    uses_variable = False
    for at, (token, after) in enumerate(pairwise(body)):
        if token.kind == "column" or token.text in variables:
            uses_variable = True
        elif token.kind in NAMES and token.text not in PI:
            called = after.kind == "(" and (token.text in ("I", "poly") or is_function(token.text))
            if not (called or "=" in (after.kind, body[at - 1].kind)):
                return False
    if not uses_variable or body[-2].kind in ("+", "-"):
        return False
    parts = [part for _, part in _split(body[:-1], ("+", "-")) if part]
    return not any(part[0].kind == "number" and (len(part) > 1 or part[0].text not in ("0", "1")) for part in parts)


def _split(tokens: list[Token], signs: Collection[str]) -> Iterator[tuple[Token, list[Token]]]:
    """Yield the parts between the signs that are outside all brackets, each after its sign, or its first token."""
    ends, sign, start, at = partners(tokens), tokens[0], 0, 0
    while at < len(tokens):
        if tokens[at].kind in signs:
            yield sign, tokens[start:at]
            sign, start = tokens[at], at + 1
        at = max(at, ends.get(at, at)) + 1
    yield sign, tokens[start:]


def _terms(part: list[Token]) -> list[Term]:
    """Return the terms that stand between two plus signs. `u:v` is a product, and `u*v` is `u + v + u:v`."""
    if part[0].text == "poly" and len(part) > 3 and part[1].kind == "(":
        raw = _RAW_POLYNOMIAL.fullmatch("".join(token.text for token in part[3:]))
        if not raw:
            raise part[0].error("has orthogonal terms in R; for powers write poly(x, 2, raw = TRUE), or poly2")
        mark = part[0].reread
        powers = range(2, int(raw[1]) + 1)
        return [[[part[2]]], *([[part[2], mark("^", "^"), mark("number", str(power))]] for power in powers)]
    crossed: list[Term] = []
    for sign, piece in _split(part, ("*", ":")):
        if sign.kind != ":" or not crossed:
            crossed.append([])
        crossed[-1].append(_factor(piece, sign))
    if len(crossed) > MOST_CROSSED:
        raise part[0].error(f"is crossed with more than {MOST_CROSSED - 1} others; list the terms that matter")
    chosen = (each for size in range(len(crossed)) for each in combinations(crossed, size + 1))
    return [[factor for term in each for factor in term] for each in chosen]


def _factor(piece: list[Token], sign: Token) -> Factor:
    """Return a variable or a call. Outside a call, R and MATLAB give `^`, `/` and brackets meanings of their own."""
    if len(piece) == 1 and piece[0].kind != "number":
        return piece
    if len(piece) > 2 and piece[0].kind == "name" and partners(piece).get(1) == len(piece) - 1:
        return _without_as_is(piece)
    raise (piece[0] if piece else sign).error(
        "begins arithmetic in a list of terms; put I(…) around it, as in y ~ x + I(x^2), or name the parameters"
    )
