"""A formula made ready to fit: which parameters are free, which of those are linear, and its programs."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from leastwise.fitting.formula.breaks import breaks
from leastwise.fitting.formula.calls import Call
from leastwise.fitting.formula.derivatives import differentiate
from leastwise.fitting.formula.parse import Formula
from leastwise.fitting.formula.structure import (
    WAVES,
    factors,
    has_place,
    linear_parameters,
    terms,
    varying,
    without_teeth,
)
from leastwise.fitting.formula.tape import (
    Program,
    Step,
    Tape,
    extract,
    names_in,
    needed,
    sharing_work,
    with_linear_apart,
)
from leastwise.fitting.sample import Array
from leastwise.fitting.solvers.local.centring import Steps, centred
from leastwise.fitting.solvers.local.components import Term, find_terms
from leastwise.lazy import lazy


class Switch(NamedTuple):
    """A jump or a kink whose place depends on a free parameter. The fields are those of a `Break`."""

    argument: Program
    """The derivative by each nonlinear coordinate, and last the value."""
    jumps: bool
    repeats: bool


@dataclass(frozen=True, eq=False)
class CompiledFormula:
    """A formula's programs and structure. It holds no data and no values, so one serves every fit of the formula."""

    formula: Formula
    steps: Steps
    """The formula in the coordinates, which are the parameters but for `conversions`."""
    conversions: Mapping[str, Steps]
    linear: tuple[str, ...]
    nonlinear: tuple[str, ...]

    @property
    def free(self) -> tuple[str, ...]:
        """The coordinates' names, in their order."""
        return self.linear + self.nonlinear

    @lazy
    def hidden_cost(self) -> float:
        """About how many steps take as long as its calls of a hidden function; 0 if it makes none."""
        return sum(step.op.function.cost for step in self.steps if isinstance(step.op, Call))

    @lazy
    def value(self) -> Program:
        tape = Tape()
        return Program(tape.steps, [tape.copy(self.steps)])

    @lazy
    def linearisation(self) -> Program:
        """The derivative by each coordinate, and last the value."""
        return with_derivatives(self.steps, self.free)

    @lazy
    def separated(self) -> "Separated":
        return Separated(self.steps, self.linear, self.nonlinear)

    @lazy
    def converters(self) -> dict[str, Program]:
        return {name: with_derivatives(steps, self.free) for name, steps in self.conversions.items()}

    @lazy
    def without_powers(self) -> "CompiledFormula":
        """The formula with exp(n·ln u) for u^n where n is free. That is quicker, since the slope needs ln u too."""
        tape, moved, free = Tape(), list[int](), names_in(self.steps, self.nonlinear)
        for op, args, value in self.steps:
            inner = [moved[arg] for arg in args]
            if op == "^" and free[args[1]]:
                op, inner = "exp", [tape.put("*", inner[1], tape.put("ln", inner[0]))]
            moved.append(tape.put(op, *inner, value=value))
        return replace(self, steps=extract(tape.steps, moved[-1]))

    @lazy
    def outline(self) -> Steps:
        """The steps that starts and waves are read from, in which a sawtooth is a sine."""
        return without_teeth(self.steps)

    @lazy
    def waves(self) -> tuple[int, ...]:
        """The positions in `outline` of the angles that vary from row to row and hold a nonlinear parameter."""
        names, varies = names_in(self.outline, self.nonlinear), varying(self.outline)
        angles = dict.fromkeys(step.args[0] for step in self.outline if step.op in WAVES)
        return tuple(angle for angle in angles if names[angle] and varies[angle])

    @lazy
    def switches(self) -> tuple[Switch, ...]:
        """The jumps, and then the kinks."""
        return tuple(
            Switch(with_derivatives(found.argument, self.nonlinear), found.jumps, found.repeats)
            for found in sorted(breaks(self.steps), key=lambda found: not found.jumps)
            if varying(found.argument)[-1] and names_in(found.argument, self.nonlinear)[-1]
        )

    @property
    def can_jump(self) -> bool:
        return any(switch.jumps for switch in self.switches)

    @lazy
    def components(self) -> tuple[tuple[int, ...], ...]:
        """Positions among `nonlinear` that belong together, such as one peak's centre and width."""
        names = names_in(self.steps, self.nonlinear)
        sets = [names[term] for term, _ in terms(self.steps, len(self.steps) - 1)]
        groups = (tuple(j for j, name in enumerate(self.nonlinear) if name in held) for held in sets if held)
        return tuple(dict.fromkeys(groups))

    @lazy
    def terms(self) -> tuple[Term, ...]:
        """The parts of the sum that have parameters of their own."""
        return find_terms(self.steps, self.linear, self.nonlinear)

    @lazy
    def localised(self) -> bool:
        """Whether the curve can have a feature of any width at any place, as a peak or a pulse has."""
        return has_place(self.steps, self.nonlinear)

    @lazy
    def single_shape(self) -> bool:
        """Whether x stands in the formula only once, so that the curve cannot have a narrow and a broad feature."""
        return sum(self.formula.steps[arg].op == "variable" for step in self.formula.steps for arg in step.args) == 1

    @lazy
    def uncentred_growth(self) -> bool:
        """Whether some exponent holds x with no sum or parameter that could count it from elsewhere."""
        steps, names = self.steps, names_in(self.steps, self.nonlinear)
        exponents = (step.args[-1] for step in steps if step.op in ("exp", "^", "sinh", "cosh"))
        return any(
            names[exponent] and any(steps[at].op == "variable" and power == 1 for at, power in factors(steps, exponent))
            for exponent in exponents
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledFormula, tuple(getattr(self, field.name) for field in fields(self))


class Separated:
    """The formula as offset + Σ coefficient·column, for given nonlinear parameters."""

    def __init__(self, steps: Steps, linear: tuple[str, ...], nonlinear: tuple[str, ...]) -> None:
        tape = Tape()
        result = tape.copy(steps)
        columns = differentiate(tape, result, linear)
        slopes = differentiate(tape, result, nonlinear)
        offset = tape.copy(steps, dict.fromkeys(linear, tape.number(0)))
        with_linear, with_nonlinear = names_in(tape.steps, linear), names_in(tape.steps, nonlinear)
        known = set(needed(tape.steps, [offset, *columns]))
        later = [position for position in needed(tape.steps, slopes) if position not in known]
        used = {arg for position in later for arg in tape.steps[position].args} | set(slopes)
        self.shared = sorted(at for at in used & known if tape.steps[at].args and not with_linear[at])
        """The steps that the slopes take over from the columns."""
        self.has_offset = tape.steps[offset] != Step("number", (), 0.0)
        self.shaped = np.array([bool(with_nonlinear[column]) for column in columns], dtype=bool)
        """Whether each column depends on a nonlinear parameter."""
        self.columns = Program(tape.steps, [*columns, offset])
        self.columns_and_shared = Program(tape.steps, [*columns, offset, *self.shared])
        self.slopes = Program(tape.steps, slopes, set(self.shared))


def with_derivatives(steps: Steps, names: tuple[str, ...]) -> Program:
    tape = Tape()
    result = tape.copy(steps)
    return sharing_work(tape.steps, [*differentiate(tape, result, names), result])


def stacked(outputs: list[Any], *shape: int) -> Array:
    """Return a program's outputs as rows, including those that are one number for every x."""
    rows = np.empty((len(outputs), *shape))
    for position, output in enumerate(outputs):
        rows[position] = output
    return rows


@lru_cache(maxsize=128)
def prepare(
    formula: Formula, free: tuple[str, ...], axis: str | None, movable: frozenset[str], scalable: frozenset[str]
) -> CompiledFormula:
    """Compile a formula. With an `axis`, parameters count it from its centre where a shift or a factor allows."""
    steps, conversions = (formula.steps, {}) if axis is None else centred(formula.steps, axis, movable, scalable)
    steps = with_linear_apart(steps)
    linear = linear_parameters(steps, free)
    return CompiledFormula(formula, steps, conversions, linear, tuple(name for name in free if name not in linear))
