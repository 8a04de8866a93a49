"""Named quantities, such as `g = 4*pi^2/slope`: formulas of the parameters, of the curve and of each other.

A quantity becomes one formula of its inputs, which are the parameters and then the features of the curve that it reads.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from leastwise.errors import InputError, count, join
from leastwise.fitting.covariance import inverse_factor
from leastwise.fitting.curve import Curve
from leastwise.fitting.equation import finite
from leastwise.fitting.formula.parse import Formula, parse
from leastwise.fitting.formula.tape import NAMED, Step, Tape, extract
from leastwise.fitting.inference.curve_features import READERS, Graph
from leastwise.fitting.inference.propagation import Quantity
from leastwise.fitting.models.usual import HALVES_IN, UsualQuantity
from leastwise.fitting.options import did_you_mean
from leastwise.fitting.result import Result
from leastwise.fitting.result_units import after_number
from leastwise.fitting.sample import Array, x_of
from leastwise.lazy import lazy

MAX_QUANTITIES = 20
MOST_FEATURES = 10

_LEFT_SIDE = re.compile(r"\s*([^\W\d][\w -]*?)\s*(?:\(([^=()]*)\)|\[([^=\]]*)\])?\s*=(?!=)")
_CALL = re.compile(rf"(?<![\w\\])({'|'.join(READERS)})\(")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T][\d:.]+)?")
_parse = lru_cache(maxsize=512)(parse)


class Definition(NamedTuple):
    name: str
    """What stands before the =, or else all of the text."""
    expression: str
    """The text with spaces in place of the name, so that a mistake is counted from the start of the line."""
    unit: str = ""


@dataclass(frozen=True)
class NamedQuantity:
    name: str
    title: str
    definition: str
    unit: str = ""
    """The unit that was typed beside its name, or else the one that follows from its formula, if any does."""
    dimension: str = ""
    """What it is measured in, if that is known: a formula of x and y, or "place" for a value of x."""
    asked: bool = True
    """Whether a person defined it, and not the model."""
    expression: "Expression | None" = None
    value: float | None = None
    stderr: float | None = None
    """The classical standard error, as `Result.stderr` has it for the parameters."""
    problem: str = ""
    """Why it has no value, if it has none."""
    date: str = ""
    """Its value as a date, if it is a place that was read off a curve over dates."""

    @property
    def lead(self) -> str:
        """What stands before its value in a line of results."""
        return self.title if self.title == HALVES_IN and not self.asked else f"{self.title} ="


class _Call(NamedTuple):
    """A feature of the curve, as an input. Its arguments are formulas of the inputs before it."""

    name: str
    arguments: tuple[Formula, ...]


@dataclass(frozen=True, eq=False)
class Expression(Quantity):
    formula: Formula
    graph: Graph
    calls: Mapping[str, _Call]
    _read: dict[Curve, tuple[Array, Array]] = field(default_factory=dict)

    @lazy
    def names(self) -> list[str]:
        return [*self.graph.curve.params, *self.calls]

    @lazy
    def value(self) -> float:
        return self.of(self.graph.curve)

    @lazy
    def fitted_slopes(self) -> Array:
        return self.slopes(self.graph.curve)

    @property
    def used_parameters(self) -> set[str]:
        formulas = [self.formula, *(argument for call in self.calls.values() for argument in call.arguments)]
        return {name for formula in formulas for name in formula.parameters} - set(self.calls)

    def evaluate(self, values: Array) -> Array:
        return np.asarray(self.formula.evaluate(dict(zip(self.names, values, strict=True))))

    def gradient(self, values: Array) -> Array:
        return np.asarray(self.formula.gradient(dict(zip(self.names, values, strict=True)), self.names))

    def inputs(self, curve: Curve) -> Array:
        return self.read(curve)[0] if self.calls else super().inputs(curve)

    def inputs_jacobian(self, curve: Curve) -> Array:
        return self.read(curve)[1] if self.calls else super().inputs_jacobian(curve)

    def read(self, curve: Curve) -> tuple[Array, Array]:
        """Return the inputs and their derivatives. A feature that the fitted curve lacks is refused; on others, NaN."""
        if curve not in self._read:
            values, rows = dict(curve.params), curve.params_jacobian()
            for name, call in self.calls.items():
                try:
                    if curve.penalty and READERS[call.name].ripples and curve is not self.graph.curve:
                        values[name], row = self._along_tangent(len(values), curve)
                    else:
                        values[name], row = _read_feature(replace(self.graph, curve=curve), call, values, rows)
                except InputError:
                    if curve is self.graph.curve:
                        raise
                    values[name], row = math.nan, np.full(rows.shape[1], np.nan)
                rows = np.vstack([rows, row])
            self._read[curve] = np.array(list(values.values())), rows
        return self._read[curve]

    def _along_tangent(self, position: int, curve: Curve) -> tuple[float, Array]:
        """Return an input and its derivatives on another curve, as those on the fitted curve foretell them."""
        value, row = (each[position] for each in self.read(self.graph.curve))
        return float(value + row @ (curve.coordinates - self.graph.curve.coordinates)), row

    def is_determined(self, result: Result) -> bool:
        """Return whether it stays the same wherever the curve does, as a·exp(c) may though a and c do not."""
        solution, gradient = result.solution, self.fitted_slopes
        named = solution.undetermined.intersection(self.formula.parameters)
        if not (named or (self.calls and solution.undetermined)):
            return bool(gradient.any())
        if self.calls and solution.jumps:
            return False
        flat = inverse_factor(result.tangent(sample=result.whole.sample.thinned(20_000)).design, True)[1]
        terms = np.abs(gradient) @ np.abs(flat)
        return bool(np.abs(gradient @ flat).max() <= 1e-6 * terms.max()) if terms.any() else not named


def _read_feature(graph: Graph, call: _Call, values: Mapping[str, float], rows: Array) -> tuple[float, Array]:
    arguments = [float(each.evaluate(values)) for each in call.arguments]
    if not all(abs(each) < 1e300 for each in arguments):
        raise InputError("A place on the curve is undefined at the fitted values; check its signs and divisors.")
    value, row, by_arguments = READERS[call.name].read(graph, *arguments)
    for argument, slope in zip(call.arguments, by_arguments, strict=False):
        row = row + slope * (argument.gradient(values, values) @ rows) if argument.parameters else row
    return float(value), row


class Scope:
    """The names that a fit's quantities can use. A parameter comes first, then a definition, then the model's own."""

    def __init__(self, result: Result, texts: Sequence[str] = ()) -> None:
        self.result, self.params = result, result.params
        usual = result.specification.model.quantities(list(result.sample.predictors))
        self.usual = {each.name: each for each in usual if each.name not in self.params}
        self.definitions = [self._split(text) for text in texts if text.strip()]
        self._defined = {each.name: each for each in reversed(self.definitions)}
        # A line with no name goes by its text, which does not define that text.
        self._own_names = [name for name, each in self._defined.items() if each.expression.strip() != name]

    @np.errstate(all="ignore")
    def expression(self, text: str, within: tuple[str, ...] = ()) -> Expression:
        """Return the quantity that the text stands for. It is refused unless the fitted curve gives it a value."""
        if not isinstance(text, str):
            raise InputError(f"The expression must be text, such as 'ln(2)/b', not {text!r:.40}.")
        found = self.written(text, within)
        if not math.isfinite(found.value):
            raise InputError(f"{text.strip()!r:.60} is undefined at the fitted values; check its signs and divisors.")
        return found

    def written(self, text: str, within: tuple[str, ...] = ()) -> Expression:
        """Return the quantity that the text stands for, whether or not it has a value on the fitted curve."""
        writer = _Writer(self)
        return Expression(writer.formula(writer.write(text, within)), self._graph, writer.calls)

    def quantities(self) -> Iterator[NamedQuantity]:
        """Yield those of the model's quantities that this curve has, and then one for each definition."""
        for name, usual in self.usual.items():
            if name not in self._defined and self.has(name):
                yield self.usual_quantity(usual)
        for each in self.definitions:
            named = NamedQuantity(each.name, each.name, each.expression.strip(), each.unit)
            if each is self._defined[each.name]:
                yield self._worked_out(named, each.expression)
            else:
                yield replace(named, problem=f"There are two quantities called {each.name:.40}; rename one.")

    def usual_quantity(self, usual: UsualQuantity) -> NamedQuantity:
        """Return one of the model's own quantities with its value and its error."""
        name, title, text, dimension, *_ = usual
        return self._worked_out(NamedQuantity(name, title, text, dimension=dimension, asked=False), text)

    def has(self, name: str) -> bool:
        """Return whether one of the model's quantities exists at the fitted values."""
        return bool(self.exists(name, self.params))

    def exists(self, name: str, params: Mapping[str, Any]) -> Any:
        """Return whether one of the model's quantities exists at these values, which may be arrays."""
        usual = self.usual[name]
        value = _parse(usual.expression, ()).evaluate(params)
        found = np.isfinite(value) & ((value > 0) | (not usual.positive))
        for need in usual.needs:
            found = found & (_parse(need, ()).evaluate(params) > 0)
        return found

    def knows(self, text: str) -> bool:
        """Return whether the text has a value on this curve."""
        return not self._worked_out(NamedQuantity("", "", text), text).problem

    def meaning(self, name: str, within: tuple[str, ...]) -> str | None:
        """Return the expression that a name stands for, if any. In `area = area`, the second is the curve's own."""
        if name in self._own_names and not (within[-1:] == (name,) and name in (*READERS, *self.usual)):
            if name in within:
                raise InputError(f"This goes in a circle: {' needs '.join([*within[within.index(name) :], name])}.")
            return self._defined[name].expression
        if name in self.usual and not self.has(name):
            raise InputError(f"This curve has no {name}; it has {join(self.names)}.")
        return self.usual[name].expression if name in self.usual else None

    @property
    def names(self) -> list[str]:
        """The parameters, and those of the model's quantities that this curve has."""
        return [*self.params, *filter(self.has, self.usual)]

    def unknown(self, name: str) -> InputError:
        advice = did_you_mean(name, [*READERS, *self._own_names, *self.names])
        return InputError(f"{name:.40} is not a parameter of this fit, which has {join(self.names) or 'none'}.{advice}")

    @lazy
    def _graph(self) -> Graph:
        x = self.result.sample.x
        some = x if len(x) < 2000 else np.append(x[:: len(x) // 1000], [x.min(), x.max()])
        return Graph(self.result.curve, self.result.sample.x_name, some)

    def _split(self, text: str) -> Definition:
        left = _LEFT_SIDE.match(text)
        if left is None:
            return Definition(text.strip(), text)
        # A parameter keeps its name, so a quantity that is called the same goes by all of its text.
        name = text.strip() if left[1] in self.params else left[1]
        return Definition(name, " " * left.end() + text[left.end() :], (left[2] or left[3] or "").strip())

    @np.errstate(all="ignore")
    def _worked_out(self, named: NamedQuantity, text: str) -> NamedQuantity:
        result, error = self.result, None
        try:
            found = self.expression(text, (named.name,))
        except InputError as refusal:
            return replace(named, problem=str(refusal))
        if result.covariance_factor is not None and found.is_determined(result):
            error = finite(math.hypot(*found.fitted_slopes @ result.covariance_factor))
        alone = found.calls.get(found.formula.steps[-1].value)
        dimension = READERS[alone.name].dimension if alone else named.dimension
        unit = named.unit or self._unit(found, dimension)
        if alone and dimension == "place" and result.calendar:
            named = replace(named, date=result.calendar.rounded_iso(found.value, self._graph.span))
        return replace(named, expression=found, value=found.value, stderr=error, dimension=dimension, unit=unit)

    def _unit(self, found: Expression, dimension: str) -> str:
        """Return the unit that follows from a quantity's formula. A place among dates says how those are counted."""
        result = self.result
        if dimension == "place" and result.calendar:
            return result.calendar.describe()
        features = {name: READERS[call.name].dimension.replace("place", "x") for name, call in found.calls.items()}
        return after_number(result.all_units.of_expression(found.formula.steps, features))


class _Writer:
    """Writes a quantity, with all that it builds on, onto one tape."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.tape = scope, Tape()
        self.calls: dict[str, _Call] = {}
        self._written: dict[str, int] = {}

    def formula(self, position: int) -> Formula:
        return _formula(extract(self.tape.steps, position))

    def write(self, text: str, within: tuple[str, ...]) -> int:
        """Write an expression that stands in the definitions `within`, the innermost last."""
        if not text.strip():
            raise InputError("A formula is missing; write one such as g = 4*pi^2/slope.")
        replaced: dict[str, int] = {}
        # From the right, so that a call within a call is a name by the time that the outer one is read.
        for match in reversed(list(_CALL.finditer(text))):
            arguments, end = _arguments(text, match.end())
            written = [self._argument(each, within, replaced) for each in arguments]
            name = f"_{len(replaced)}"
            replaced[name] = self._call("slope_at" if match[1] == "slope" and written else match[1], written)
            text = text[: match.start()] + f"({name})".ljust(end - match.start()) + text[end:]
        return self._plain(text, within, replaced)

    def _argument(self, text: str, within: tuple[str, ...], replaced: Mapping[str, int]) -> int:
        result = self.scope.result
        if result.conversion.calendars and _DATE.fullmatch(text.strip()):
            return self.tape.number(x_of(result.predictors(text.strip()))[0])
        return self._plain(text, within, replaced)

    def _plain(self, text: str, within: tuple[str, ...], replaced: Mapping[str, int]) -> int:
        formula = _parse(text, ())
        others = [name for name in formula.parameters if name not in (*replaced, *self.scope.params)]
        return self.tape.copy(formula.steps, {**replaced, **{n: self._name(n, within) for n in others}}, simplify=False)

    def _name(self, name: str, within: tuple[str, ...]) -> int:
        if (text := self.scope.meaning(name, within)) is None:
            if name not in READERS:
                raise self.scope.unknown(name)
            return self._call(name, [])
        if text not in self._written:
            self._written[text] = self.write(text, (*within, name))
        return self._written[text]

    def _call(self, name: str, arguments: list[int]) -> int:
        reader, sample = READERS[name], self.scope.result.sample
        if len(sample.predictors) > 1:
            raise InputError(f"With several predictors a fit has no {name}; use its parameters.")
        if len(reader.arguments) == 2 and not arguments:
            arguments = [self.tape.number(sample.x.min()), self.tape.number(sample.x.max())]
        if len(arguments) != len(reader.arguments):
            usage = f"{name}({', '.join(reader.arguments)})".replace("x, x", "from, to").removesuffix("()")
            raise InputError(f"{name} takes {count(len(reader.arguments), 'argument')}; write {usage}.")
        key = f"{name}{arguments}"
        self.calls.setdefault(key, _Call(name, tuple(map(self.formula, arguments))))
        if len(self.calls) > MOST_FEATURES:
            raise InputError(f"A quantity can read the curve {MOST_FEATURES} times at most; simplify it.")
        return self.tape.put("parameter", value=key)


@lru_cache(maxsize=128)
def _formula(steps: tuple[Step, ...]) -> Formula:
    """Return one formula for the same steps, so that it is compiled once however often a slider moves."""
    return Formula(steps, tuple(step.value for step in steps if step.op in NAMED), (), ())


def _arguments(text: str, start: int) -> tuple[list[str], int]:
    """Return the arguments that begin at `start`, each padded to its own place, and where the call ends."""
    depth, cuts = 0, [start - 1]
    for at, character in enumerate(text[start:], start):
        depth += (character in "([{") - (character in ")]}")
        if depth < 0 or (not depth and character in ",;"):
            cuts.append(at)
        if depth < 0:
            # Where semicolons part the arguments, a comma is a decimal one.
            if any(text[cut] == ";" for cut in cuts):
                cuts, text = [cut for cut in cuts if text[cut] != ","], re.sub(r"(?<=\d),(?=\d)", ".", text)
            pieces = [text[left + 1 : right].rjust(right) for left, right in pairwise(cuts)]
            return pieces if len(pieces) > 1 or pieces[0].strip() else [], at + 1
    raise InputError(f"“(” at character {start} is never closed; add “)”.")


def read_definitions(given: object) -> tuple[str, ...]:
    """Return definitions that were given as a mapping from names to formulas, as lines of text, or as a list."""
    if isinstance(given, Mapping):
        given = [f"{name} = {text}" for name, text in given.items()]
    lines = given.splitlines() if isinstance(given, str) else given
    if not isinstance(lines, list | tuple) or not all(isinstance(line, str) for line in lines):
        raise InputError(f"quantities must be texts such as 'g = 4*pi^2/slope', or a dict of them, not {given!r:.40}.")
    if len(lines) > MAX_QUANTITIES:
        raise InputError(f"There are {len(lines):,} quantities, and {MAX_QUANTITIES} is the most.")
    return tuple(lines)


def with_quantities(result: Result, given: object) -> Result:
    """Return the result with these definitions. One that has no value is refused."""
    defined = replace(result, definitions=read_definitions(given))
    for each in Scope(defined, defined.definitions).quantities():
        if each.problem:
            raise InputError(f"{each.name:.60}: {each.problem}")
    return defined
