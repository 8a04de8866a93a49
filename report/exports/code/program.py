"""A curve as a list of assignments, which can be printed in any language, and run here as that code would run."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from leastwise.fitting.formula.conditions import IF, as_code, as_written
from leastwise.fitting.formula.functions import COMPARISONS, CONDITIONS
from leastwise.fitting.formula.tape import COMPUTE, NAMED, Step, Tape, extract
from leastwise.fitting.sample import Array

Steps = tuple[Step, ...]
_BLOCK = 20_000


class Assignment(NamedTuple):
    name: str
    steps: Steps
    """Its conditions are written as code needs them; see `prepared`."""


@dataclass(frozen=True, eq=False)
class Program:
    """Assignments in order, of which the last gives y."""

    assignments: Sequence[Assignment]
    table: Array | None = None
    """Rows that begin with rising x. The cells of the last that begins at or before x are named by `cell_name`."""

    @property
    def numbers(self) -> Array:
        written = [step.value for _, steps in self.assignments for step in steps if step.op == "number"]
        return np.append(written, [] if self.table is None else self.table)

    @np.errstate(all="ignore")
    def run(self, arguments: Mapping[str, Array], precision: type[np.floating[Any]]) -> Array:
        """Return y, with every number and the result of every operation rounded to the precision."""
        size = len(next(iter(arguments.values())))
        blocks = ({name: x[at : at + _BLOCK] for name, x in arguments.items()} for at in range(0, size, _BLOCK))
        return np.concatenate([self._run_block(block, precision) for block in blocks])

    def _run_block(self, arguments: Mapping[str, Array], precision: type[np.floating[Any]]) -> Array:
        def held(value: Any) -> Array:
            return np.asarray(value, precision).astype(float)

        known = {name: held(x) for name, x in arguments.items()}
        if self.table is not None:
            rows = held(self.table)[np.searchsorted(held(self.table[1:, 0]), known["x"], "right")]
            known |= {cell_name(column): cells for column, cells in enumerate(rows.T)}
        for name, steps in self.assignments:
            values: list[Array] = []
            for op, args, value in steps:
                given = [values[arg] for arg in args]
                values.append(known[value] if op in NAMED else held(_compute(op, given) if args else value))
            known[name] = values[-1]
        return np.broadcast_to(known["y"], next(iter(arguments.values())).shape)


def cell_name(column: int) -> str:
    return f"cell{column}"


def _compute(op: str, args: Sequence[Any]) -> Any:
    if op == IF:
        return np.where(args[0] == 1, *args[1:])
    return COMPUTE[op](args[0] - args[1]) == 1 if op in COMPARISONS else COMPUTE[op](*args)


@np.errstate(all="ignore")
def prepared(steps: Sequence[Step]) -> Steps:
    """Return a formula as code needs it: with conditions that choose, constants worked out, and squares as products."""
    tape = Tape()
    moved: list[int] = []
    constants: list[float | None] = []
    for op, args, value in as_code(as_written(steps)):
        known = [constants[arg] for arg in args]
        constant = math.pi if op == "pi" else value if op == "number" else None
        if args and None not in known and op not in (*CONDITIONS, IF):
            constant = float(COMPUTE[op](*known))
        constants.append(constant if constant is not None and math.isfinite(constant) else None)
        if (constant := constants[-1]) is not None:
            moved.append(signed_number(tape, constant))
        elif op == "^" and known[1] == 2:
            moved.append(tape.put("*", moved[args[0]], moved[args[0]]))
        else:
            moved.append(tape.put(op, *(moved[arg] for arg in args), value=value))
    return extract(tape.steps, moved[-1])


def signed_number(tape: Tape, value: float) -> int:
    """Put a number on the tape with its sign as a step of its own, so that it gets the brackets that it needs."""
    return tape.put("neg", tape.number(-value)) if value < 0 else tape.number(abs(value))


def in_lines(steps: Steps) -> Program:
    """Return a formula with a name for each part that it uses twice, and with a line for each term of a long sum."""
    uses = Counter(arg for step in steps for arg in step.args)
    spine = [len(steps) - 1]
    while steps[spine[-1]].op in ("+", "-") and uses[steps[spine[-1]].args[0]] == 1:
        spine.append(steps[spine[-1]].args[0])
    sums = set(spine if len(steps) > 20 else spine[:1])
    tape, assignments, terms = Tape(), list[Assignment](), list[Assignment]()
    moved: list[int] = []
    for position, (op, args, value) in enumerate(steps):
        moved.append(tape.put(op, *(moved[arg] for arg in args), value=value))
        is_shared = uses[position] > 1 and args and op not in (*CONDITIONS, "neg")
        if position in sums or is_shared:
            name = "y" if position in sums else f"u{len(assignments) + 1}"
            (terms if position in sums else assignments).append(Assignment(name, extract(tape.steps, moved[-1])))
            moved[-1] = tape.put("variable", value=name)
    return Program([*assignments, *terms])
