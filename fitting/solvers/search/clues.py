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
from typing import NamedTuple

from leastwise.fitting.formula.calls import Call
from leastwise.fitting.formula.functions import SWITCHES
from leastwise.fitting.formula.structure import LOGARITHMS, SUMS, WAVES, is_log_ratio, parents, terms, varying
from leastwise.fitting.formula.tape import names_in
from leastwise.fitting.solvers.local.compiled import CompiledFormula

REVERSIBLE = ("neg", "sqrt", "abs", "exp", *LOGARITHMS)
SCALE_FREE = ("*", "/", "^", "neg", "sqrt", "abs", *SWITCHES)
"""These say nothing about the size of their arguments."""
Terms = tuple[tuple[int, int], ...]
MOST_CLUES = 3


class Kind(IntEnum):
    """What a clue rests on, the most telling first."""

    EXPONENT = 0
    ANGLE = 1
    LOCATION = 2
    """A constant term beside terms that vary: m in x - m; or in ln(x/m), which is the same."""
    ARGUMENT = 3
    BASE = 4
    """b in b^x."""
    TERM = 5
    CONSTANT = 6
    """A constant beside constants, or as a function's argument."""
    RESPONSE = 7
    LOGARITHM = 8
    """A logarithm's argument, or p in 10^p: any size is plausible."""
    BALANCE = 9
    """Two terms with different powers of the same parameter."""
    HIDDEN = 10
    """An argument of a hidden function, which may play any part."""


class PathStep(NamedTuple):
    """One step on the way down to a parameter."""

    position: int
    side: int
    """Which argument is taken; in a sum, the sign of the term."""
    beside: Terms = ()


@dataclass(frozen=True)
class Clue:
    kind: Kind
    site: int
    """The sum, function or power that gives the clue."""
    subject: int
    """The part that it gives a value for."""
    beside: Terms = ()
    """The known terms of the sum, each with its sign relative to the subject."""
    path: tuple[PathStep, ...] = ()

    def through(self, step: PathStep) -> "Clue":
        return replace(self, path=(*self.path, step))


@lru_cache(maxsize=128)
def plan(compiled: CompiledFormula) -> tuple[tuple[str, tuple[Clue, ...]], ...]:
    """Return parameters in the order to draw them, each with its clues. Some linear ones may be needed on the way."""
    unknown, order = set(compiled.free), []
    while unknown.intersection(compiled.nonlinear):
        found = _Reading(compiled, unknown).clues()
        ranked = [(name in compiled.linear, clues[0].kind, name) for name, clues in found.items()]
        if ranked:
            name = min(ranked, key=lambda entry: (*entry[:2], compiled.free.index(entry[2])))[2]
        else:
            name = next(name for name in compiled.nonlinear if name in unknown)
        order.append((name, tuple(found.get(name, ()))))
        unknown.remove(name)
    return tuple(order)


def coordinates_read_as(compiled: CompiledFormula, *kinds: Kind) -> list[int]:
    """Return the positions among the nonlinear coordinates of those whose best clue is of one of these kinds."""
    clues = dict(plan(compiled))
    return [j for j, name in enumerate(compiled.nonlinear) if clues[name] and clues[name][0].kind in kinds]


class _Reading:
    """The clues that reach each unknown parameter, passed down from the whole formula."""

    def __init__(self, compiled: CompiledFormula, unknown: set[str]) -> None:
        self.steps = steps = compiled.outline
        self.open, self.varies, self.users = names_in(steps, unknown), varying(steps), parents(steps)
        self.leaves = {step.value: position for position, step in enumerate(steps) if step.op == "parameter"}

    def clues(self) -> dict[str, list[Clue]]:
        root = len(self.steps) - 1
        reaching: list[list[Clue]] = [[] for _ in self.steps]
        reaching[root].append(Clue(Kind.RESPONSE, root, root))
        found = {}
        for position in reversed(range(len(self.steps))):
            op, args, name = self.steps[position]
            if not self.open[position]:
                continue
            clues = sorted(reaching[position], key=lambda clue: clue.kind)[:MOST_CLUES]
            if not args and clues:
                found[name] = clues
            if op in SUMS and position < root and all(self.steps[u].op in SUMS for u in self.users[position]):
                continue
            for part, clue in (self._to_terms if op in SUMS else self._to_arguments)(position, clues):
                reaching[part].append(clue)
        return found

    def _to_arguments(self, position: int, clues: list[Clue]) -> Iterator[tuple[int, Clue]]:
        op, args, _ = self.steps[position]
        for side, arg in enumerate(args):
            partner = args[side - 1]
            known = not self.open[partner]
            if op in REVERSIBLE or (op in ("*", "/", "^") and known):
                yield from ((arg, clue.through(PathStep(position, side))) for clue in clues)
            if isinstance(op, Call):
                yield arg, Clue(Kind.HIDDEN, position, arg)
            elif op in ("min", "max"):
                yield from ((arg, clue) for clue in clues)
                if known and self.steps[partner].value != 0:
                    yield arg, self._beside(position, arg, ((partner, 1),))
            elif not self.varies[position] and (op == "exp" or (op == "^" and side == 1)):
                yield arg, Clue(Kind.LOGARITHM, position, arg)
            elif op == "^" and side == 1:
                yield arg, Clue(Kind.ARGUMENT if self.varies[arg] else Kind.EXPONENT, position, arg)
            elif op == "^" and known and self.varies[partner] and not self.varies[arg]:
                yield arg, Clue(Kind.BASE, position, arg)
            elif op in LOGARITHMS:
                is_place = is_log_ratio(self.steps, position, self.varies)
                yield arg, Clue(Kind.LOCATION if is_place else Kind.LOGARITHM, position, arg)
            elif op not in SCALE_FREE:
                kind = Kind.ANGLE if op in WAVES else Kind.ARGUMENT
                yield arg, Clue(kind if self.varies[arg] else Kind.CONSTANT, position, arg)

    def _to_terms(self, position: int, clues: list[Clue]) -> Iterator[tuple[int, Clue]]:
        signed = terms(self.steps, position)
        known = [(term, sign) for term, sign in signed if not self.open[term] and self.steps[term].value != 0]
        alone: dict[frozenset[str], int] = {}
        for term, sign in signed:
            names = self.open[term]
            if not names:
                continue
            if len(names) == 1 and (other := alone.setdefault(names, term)) != term:
                yield self.leaves[min(names)], Clue(Kind.BALANCE, position, term, ((other, 1),))
            beside = tuple((other, own * sign) for other, own in known)
            if beside:
                yield term, self._beside(position, term, beside)
            for clue in clues:
                if clue.kind in (Kind.ANGLE, Kind.ARGUMENT) and self._only_scaled(clue):
                    # Each varying term is an argument of its own. A phase waits, and is then a location.
                    if self.varies[term]:
                        yield term, replace(clue, subject=term)
                elif not beside or clue.kind not in (Kind.TERM, Kind.CONSTANT) or self._in_exponent(clue):
                    yield term, clue.through(PathStep(position, sign, beside))

    def _only_scaled(self, clue: Clue) -> bool:
        """Return whether the clue comes straight from its function or, for an angle, through factors such as 2π."""
        steps = ((self.steps[step.position], step.side) for step in clue.path)
        return all(
            clue.kind == Kind.ANGLE and (op == "*" or (op == "/" and not side)) and not self.varies[args[1 - side]]
            for (op, args, _), side in steps
        )

    def _in_exponent(self, clue: Clue) -> bool:
        return any(self.steps[step.position].op == "exp" for step in clue.path)

    def _beside(self, site: int, subject: int, known: Terms) -> Clue:
        moving = any(self.varies[term] for term, _ in known)
        kind = Kind.TERM if self.varies[subject] else Kind.LOCATION if moving else Kind.CONSTANT
        return Clue(kind, site, subject, known)
