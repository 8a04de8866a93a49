"""Where in a formula to read each parameter's order of magnitude.

A function's argument is about 1, an exponent is a small number, the terms of a sum are alike in size, and the
whole is about y. Each such clue gives a value for one part of the formula. It is passed down through
products and powers whose other side is known, until it reaches a parameter. That parameter is then known,
which opens the way to others. Nothing here has a unit, so neither has the search.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache

from leastwise.fitting.formula.tape import names_in
from leastwise.fitting.nonlinear.model import Model
from leastwise.fitting.nonlinear.structure import SUMS, WAVES, parents, terms, varying

LOGARITHMS = ("ln", "log10", "log2")
TRANSPARENT = ("neg", "sqrt", "abs")
MOST_CLUES = 3


class Kind(IntEnum):
    """What a clue rests on, the most telling first."""

    EXPONENT = 0
    ANGLE = 1
    LOCATION = 2
    """A constant term beside terms that vary: m in x - m."""
    ARGUMENT = 3
    BASE = 4
    """b in b^x."""
    TERM = 5
    CONSTANT = 6
    """A constant beside constants, or as a function's argument."""
    RESPONSE = 7
    LOGARITHM = 8
    BALANCE = 9
    """Two terms with different powers of the same parameter."""


@dataclass(frozen=True)
class Clue:
    kind: Kind
    site: int
    """The sum, function or power that gives the clue."""
    subject: int
    """The part that it gives a value for."""
    beside: tuple[tuple[int, int], ...] = ()
    """The known terms of the sum, each with its sign relative to the subject."""
    path: tuple[tuple[int, int], ...] = ()
    """From the subject down to the parameter: each step's position, and the side taken."""


@lru_cache(maxsize=128)
def plan(model: Model) -> tuple[tuple[str, tuple[Clue, ...]], ...]:
    """Parameters in the order to draw them, each with its clues. Some linear ones may be needed on the way."""
    unknown, order = set(model.free), []
    while unknown.intersection(model.nonlinear):
        found = _clues(model, unknown)
        ranked = [(name in model.linear, clues[0].kind, name) for name, clues in found.items()]
        if ranked:
            name = min(ranked, key=lambda entry: (*entry[:2], model.free.index(entry[2])))[2]
        else:
            name = next(name for name in model.nonlinear if name in unknown)
        order.append((name, tuple(found.get(name, ()))))
        unknown.remove(name)
    return tuple(order)


def _clues(model: Model, unknown: set[str]) -> dict[str, list[Clue]]:
    steps = model.steps
    open_names, varies, users = names_in(steps, unknown), varying(steps), parents(steps)
    root = len(steps) - 1
    leaves = {step.value: position for position, step in enumerate(steps) if step.op == "parameter"}
    reaching: list[list[Clue]] = [[] for _ in steps]
    reaching[root].append(Clue(Kind.RESPONSE, root, root))

    def passed(position: int, clues: list[Clue]) -> Iterator[tuple[int, Clue]]:
        op, args, _ = steps[position]
        if op in SUMS:
            if position == root or any(steps[user].op not in SUMS for user in users[position]):
                yield from shared_out(position, clues)
            return
        for side, arg in enumerate(args):
            partner = args[side - 1]
            through = op in TRANSPARENT or (op in ("*", "/", "^") and not open_names[partner])
            if through or (op in ("exp", *LOGARITHMS) and (op != "exp" or not varies[arg])):
                for clue in clues if op != "^" or side == 0 or not varies[arg] + varies[partner] else ():
                    yield arg, replace(clue, path=(*clue.path, (position, side)))
            if op in ("min", "max"):
                yield from ((arg, clue) for clue in clues)
                if not open_names[partner] and steps[partner].value != 0:
                    yield arg, beside(position, arg, ((partner, 1),))
            elif op == "^" and side == 1:
                yield arg, Clue(Kind.ARGUMENT if varies[arg] else Kind.EXPONENT, position, arg)
            elif op == "^" and varies[partner] and not varies[arg] and not open_names[partner]:
                yield arg, Clue(Kind.BASE, position, arg)
            elif op in LOGARITHMS:
                yield arg, Clue(Kind.LOGARITHM, position, arg)
            elif op not in ("*", "/", "^", "sign", "step", *TRANSPARENT):
                kind = Kind.CONSTANT if not varies[arg] else Kind.ANGLE if op in WAVES else Kind.ARGUMENT
                yield arg, Clue(kind, position, arg)
                if op == "exp" and steps[arg].op in SUMS:
                    constants = (term for term, _ in terms(steps, arg) if not varies[term])
                    yield from ((term, replace(c, path=(*c.path, (position, 0)))) for term in constants for c in clues)

    def beside(site: int, subject: int, known: tuple[tuple[int, int], ...]) -> Clue:
        moving = any(varies[term] for term, _ in known)
        kind = Kind.TERM if varies[subject] else Kind.LOCATION if moving else Kind.CONSTANT
        return Clue(kind, site, subject, known)

    def shared_out(position: int, clues: list[Clue]) -> Iterator[tuple[int, Clue]]:
        signed = terms(steps, position)
        known = [(term, sign) for term, sign in signed if not open_names[term] and steps[term].value != 0]
        alone: dict[frozenset[str], int] = {}
        for term, _ in signed:
            if len(open_names[term]) == 1 and (other := alone.setdefault(open_names[term], term)) != term:
                yield leaves[min(open_names[term])], Clue(Kind.BALANCE, position, term, ((other, 1),))
        for term, sign in signed:
            if not open_names[term]:
                continue
            if known:
                yield term, beside(position, term, tuple((other, own * sign) for other, own in known))
            for clue in clues:
                if clue.kind in (Kind.ANGLE, Kind.ARGUMENT) and not varies[term]:
                    # A phase waits for its frequency, and is then a location.
                    continue
                if clue.kind == Kind.RESPONSE or clue.kind <= Kind.ARGUMENT or not known:
                    yield term, replace(clue, subject=clue.subject if clue.path else term)

    found = {}
    for position in reversed(range(len(steps))):
        if open_names[position]:
            clues = sorted(reaching[position], key=lambda clue: clue.kind)[:MOST_CLUES]
            if steps[position].args:
                for arg, clue in passed(position, clues):
                    reaching[arg].append(clue)
            elif clues:
                found[steps[position].value] = clues
    return found
