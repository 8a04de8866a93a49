"""An expression as a list of steps, each of which uses only earlier ones.

A list needs no recursion to walk, and equal parts are stored once, so the cost of a formula and of all its
derivatives is in proportion to its length.
"""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from leastwise.fitting.formula.calls import Call
from leastwise.fitting.formula.functions import CONDITIONS, FUNCTIONS, SWITCHES


class Step(NamedTuple):
    op: str
    """A leaf (`number`, `pi`, `variable`, `parameter`), `+ - * / ^`, `neg`, a condition, a function or a `Call`."""
    args: tuple[int, ...] = ()
    value: Any = None
    """A leaf's number or name."""


@dataclass(frozen=True)
class NamedSteps:
    """An expression with the names that it uses."""

    steps: tuple[Step, ...]
    parameters: tuple[str, ...]
    """Their names, in order of first appearance."""
    variables: tuple[str, ...]
    """The predictors that are used, by their column names."""
    spellings: tuple[str, ...]
    """How each of the variables was typed: `x`, `x2`, or its name."""


NAMED = ("variable", "parameter")
COMPUTE: Mapping[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "neg": np.negative,
    # A product and a quotient of the chain rule; see `Program.run`.
    "chain*": np.multiply,
    "chain/": np.divide,
    **CONDITIONS,
    **{name: function.compute for name, function in FUNCTIONS.items()},
    **{f"{name}′{side}": slope for name, each in FUNCTIONS.items() for side, slope in enumerate(each.slopes) if slope},
    # See `sharing_work`.
    **{f"{name}+slopes": each.with_slopes for name, each in FUNCTIONS.items() if each.with_slopes},
    "item": lambda values, position: values[int(position)],
}


class Tape:
    """Steps being written. An expression is the position of its last step."""

    def __init__(self, steps: Iterable[Step] = ()) -> None:
        self.steps = list(steps)
        self._positions = {step: position for position, step in enumerate(self.steps)}

    def put(self, op: str, *args: int, value: Any = None) -> int:
        step = Step(op, args, value)
        position = self._positions.setdefault(step, len(self.steps))
        if position == len(self.steps):
            self.steps.append(step)
        return position

    def number(self, value: float) -> int:
        return self.put("number", value=float(value))

    def constant(self, position: int) -> float | None:
        step = self.steps[position]
        return step.value if step.op == "number" else None

    def simplified(self, op: str, *args: int) -> int:
        """Write a step as `put` does, but fold constants and leave out work that changes nothing."""
        known = [self.constant(arg) for arg in args]
        if None not in known and not isinstance(op, Call):
            with np.errstate(all="ignore"):
                return self.number(COMPUTE[op](*known))
        if op in ("*", "chain*", "+") and known[0] is not None:
            args, known = args[::-1], known[::-1]
        last = known[-1]
        if (last == 0 and op in ("+", "-")) or (last == 1 and op in ("*", "/", "^", "chain*", "chain/")):
            return args[0]
        if op in ("*", "chain*") and last in (0, -1):
            return self.simplified("neg", args[0]) if last else args[1]
        if op == "neg" and self.steps[args[0]].op == "neg":
            return self.steps[args[0]].args[0]
        if op == "^" and last in (2, 3, 4):
            # Several times quicker than a general power.
            return self.put("*", self.simplified("^", args[0], self.number(last - 1)), args[0])
        return self.put(op, *args)

    def copy(self, steps: Sequence[Step], replaced: Mapping[str, int] | None = None, simplify: bool = True) -> int:
        """Write a copy of an expression, with other expressions in place of some names."""
        put = self.simplified if simplify else self.put
        moved: list[int] = []
        for op, args, value in steps:
            if args:
                moved.append(put(op, *(moved[arg] for arg in args)))
            elif op in NAMED and replaced and value in replaced:
                moved.append(replaced[value])
            else:
                moved.append(self.number(math.pi) if op == "pi" and simplify else self.put(op, value=value))
        return moved[-1]


def extract(steps: Sequence[Step], position: int) -> tuple[Step, ...]:
    """Return the steps of one expression alone."""
    moved = {old: new for new, old in enumerate(needed(steps, [position]))}
    kept = (steps[old] for old in moved)
    return tuple(Step(op, tuple(moved[arg] for arg in args), value) for op, args, value in kept)


def without_chain(steps: Iterable[Step]) -> tuple[Step, ...]:
    """Return steps that hold a derivative as a formula has them, with plain products and quotients."""
    return tuple(step._replace(op=step.op.removeprefix("chain")) for step in steps)


def needed(steps: Sequence[Step], outputs: Iterable[int]) -> list[int]:
    """Return the positions that the outputs are computed from, in order."""
    wanted = set(outputs)
    for position in range(max(wanted, default=-1), -1, -1):
        if position in wanted:
            wanted.update(steps[position].args)
    return sorted(wanted)


def names_in(steps: Sequence[Step], among: Collection[str] | None = None) -> list[frozenset[str]]:
    """Return for each step the names that it depends on."""
    names: list[frozenset[str]] = []
    for op, args, value in steps:
        if args:
            first, last = names[args[0]], names[args[-1]]
            names.append(first if last <= first else first | last)
            if len(args) > 2:
                names[-1] = names[-1].union(*(names[arg] for arg in args))
        else:
            names.append(frozenset([value] if op in NAMED and (among is None or value in among) else []))
    return names


def switched(steps: Sequence[Step]) -> list[bool]:
    """Return for each step whether a switch can make it 0, as in `step(u)`, `1 - step(u)` and `a*(x > c)`.

    Where such a step is 0, so is its product with anything, even with what is undefined or infinite there.
    """
    found: list[bool] = []
    for op, args, _ in steps:
        passing = args if op in ("+", "-", "neg", "*", "chain*") else args[:1] if op in ("/", "chain/", "^") else ()
        found.append(op in SWITCHES or any(found[arg] for arg in passing))
    return found


def switched_off(steps: Sequence[Step]) -> set[int]:
    """Return the positions that may be undefined where the expression is not, since a switch turns them off."""
    is_switched, live = switched(steps), {len(steps) - 1}
    for position in reversed(range(len(steps))):
        op, args, _ = steps[position]
        if position in live and op not in ("and", "or") and not _switches(steps[position], is_switched):
            live.update(args)
    return set(range(len(steps))) - live


def _switches(step: Step, is_switched: Sequence[bool]) -> tuple[int, ...]:
    """Return the sides of a product or quotient that can turn it off."""
    sides = {"*": (0, 1), "/": (0,)}.get(step.op.removeprefix("chain"), ())
    return tuple(side for side in sides if is_switched[step.args[side]])


def _unless_off(compute: Callable[..., Any], sides: tuple[int, ...]) -> Callable[..., Any]:
    def guarded(*args: Any) -> Any:
        result = compute(*args)
        if math.isnan(result.sum()):
            for side in sides:
                result = np.where(args[side] == 0, 0.0, result)
        return result

    return guarded


class Program:
    """Some expressions of a tape, made ready to be computed many times."""

    def __init__(self, steps: Sequence[Step], outputs: Sequence[int], given: Collection[int] = ()) -> None:
        """Compile the `outputs`. The values of the steps at the positions `given` are passed in like names."""
        is_switched = switched(steps)
        if given:
            steps = [Step("variable", (), at) if at in given else step for at, step in enumerate(steps)]
        order = needed(steps, outputs)
        last_use = {arg: position for position in order for arg in steps[position].args}
        last_use.update(dict.fromkeys(outputs, -1))
        self._blank: list[Any] = []
        self._inputs: list[tuple[int, Any]] = []
        self._code: list[tuple[Callable[..., Any], int, int, int, bool]] = []
        slots: dict[int, int] = {}
        # A slot is used again once its value is spent, so that few arrays are alive at a time.
        spent: list[int] = []
        for position in order:
            op, args, value = steps[position]
            spent.extend(slots[arg] for arg in set(args) if last_use[arg] == position and steps[arg].args)
            if args and spent and not isinstance(op, Call):
                slots[position] = spent.pop()
            else:
                slots[position] = len(self._blank)
                self._blank.append(value)
            if isinstance(op, Call):
                self._add_call(op, [slots[arg] for arg in args], slots[position])
            elif args:
                second = slots[args[1]] if len(args) > 1 else -1
                sides = _switches(steps[position], is_switched)
                compute = _unless_off(COMPUTE[op], sides) if sides else COMPUTE[op]
                self._code.append((compute, slots[args[0]], second, slots[position], "chain" in op))
            elif op in NAMED:
                self._inputs.append((slots[position], value))
        self._outputs = [slots[position] for position in outputs]
        self.width = len(self._blank)
        """No more arrays than this are alive at once."""

    def _add_call(self, call: Call, arguments: Sequence[int], slot: int) -> None:
        """Compile a call. An instruction takes two values at most, so the arguments are first gathered in its slot."""
        self._code.append((lambda first: (first,), arguments[0], -1, slot, False))
        self._code += [(lambda earlier, last: (*earlier, last), slot, each, slot, False) for each in arguments[1:]]
        self._code.append((lambda gathered: call.compute(*gathered), slot, -1, slot, False))

    def run(self, values: Mapping[Any, Any], limits: bool = False) -> list[Any]:
        """Return the outputs. The caller silences floating-point warnings.

        With `limits`, 0·∞ in the chain rule counts as 0. That is its limit where a curve has levelled off,
        as a logistic has when its exponential overflows, or x^b at x = 0.
        """
        slots = self._blank.copy()
        for slot, name in self._inputs:
            slots[slot] = values[name]
        for compute, first, second, slot, chain in self._code:
            result = compute(slots[first]) if second < 0 else compute(slots[first], slots[second])
            slots[slot] = np.where(np.isfinite(result), result, 0.0) if limits and chain else result
        return [slots[slot] for slot in self._outputs]


def sharing_work(steps: Sequence[Step], outputs: Sequence[int]) -> Program:
    """Return a program in which each costly function is computed in one call with its slopes."""
    if not (sloped := {(op.partition("′")[0], args) for op, args, _ in steps if "′" in op}):
        return Program(steps, outputs)
    tape, moved = Tape(), dict[int, int]()
    for position in needed(steps, outputs):
        op, args, value = steps[position]
        (name, _, side), inner = op.partition("′"), [moved[arg] for arg in args]
        if (name, args) in sloped and FUNCTIONS[name].with_slopes:
            op, inner = "item", [tape.put(f"{name}+slopes", *inner), tape.number(int(side) + 1 if side else 0)]
        moved[position] = tape.put(op, *inner, value=value)
    return Program(tape.steps, [moved[position] for position in outputs])


def with_linear_apart(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """Return a call of a hidden function as a sum that shows its linear parameters, and any other formula as it is."""
    op, args, _ = steps[-1]
    if not isinstance(op, Call) or not op.function.linear:
        return steps
    tape, linear = Tape(steps), op.function.linear

    def only(chosen: int | None) -> int:
        return tape.put(op, *(tape.number(at == chosen) if at in linear else arg for at, arg in enumerate(args)))

    total = offset = only(None) if op.function.has_offset else tape.number(0)
    for at in linear:
        total = tape.simplified("+", total, tape.put("*", args[at], tape.simplified("-", only(at), offset)))
    return extract(tape.steps, total)


def compile_steps(steps: Sequence[Step], *positions: int) -> Program:
    """Return a program for some parts of an expression as it was typed."""
    tape = Tape()
    return Program(tape.steps, [tape.copy(extract(steps, position)) for position in positions])
