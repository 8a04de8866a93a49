"""Reading a formula as people write it, on paper or in another language. The text is never run as Python."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from leastwise.fitting.formula.derivatives import differentiate
from leastwise.fitting.formula.dialects import read_source
from leastwise.fitting.formula.grammar import Parser
from leastwise.fitting.formula.tape import NamedSteps, Program, Step, Tape, compile_steps, extract
from leastwise.fitting.formula.tokens import FormulaError
from leastwise.fitting.formula.translate import translate
from leastwise.lazy import lazy

MAX_LENGTH = 4000
"""The most characters, beyond what it takes to give each predictor a term of its own."""


@dataclass(frozen=True)
class Formula(NamedSteps):
    """A formula that has been read, and can be evaluated, differentiated and written out."""

    @property
    def text(self) -> str:
        return translate(self, "formula")

    def evaluate(self, values: Mapping[str, Any]) -> Any:
        """Return the value, NaN where undefined. A variable goes by its column's name or as it was typed."""
        return self._run(self._program, values)[0]

    def gradient(self, values: Mapping[str, Any], names: Iterable[str]) -> Any:
        """Return exact derivatives by parameters or variables: one entry for each name, shaped like the value."""
        columns = dict(zip(self.spellings, self.variables, strict=True))
        keys = [name if name in self.variables else columns.get(name, name) for name in names]
        value, *found = self._run(_with_slopes(self.steps, tuple(keys)), values)
        return np.where(np.isnan(value), np.nan, np.reshape(found, (len(keys), *np.shape(value))))

    def __reduce__(self) -> tuple[Any, ...]:
        return Formula, (self.steps, self.parameters, self.variables, self.spellings)

    @lazy
    def _program(self) -> Program:
        return compile_steps(self.steps, len(self.steps) - 1)

    def _run(self, program: Program, values: Mapping[str, Any]) -> list[Any]:
        given = {name: np.asarray(values[name], dtype=float) for name in self.parameters}
        for name, spelling in zip(self.variables, self.spellings, strict=True):
            given[name] = np.asarray(values[name if name in values else spelling], dtype=float)
        # Unused values count too: the equation of a constant still has a value at every x.
        shape = np.broadcast_shapes(*(np.shape(value) for value in values.values()))
        with np.errstate(all="ignore"):
            return [np.full(shape, output)[()] for output in program.run(given, limits=True)]


@lru_cache(maxsize=128)
def _with_slopes(steps: tuple[Step, ...], names: tuple[str, ...]) -> Program:
    """Return the program for an expression's value, and then its derivative by each name."""
    tape = Tape()
    result = tape.copy(steps)
    distinct = list(dict.fromkeys(names))
    slopes = dict(zip(distinct, differentiate(tape, result, distinct), strict=True))
    return Program(tape.steps, [result, *(slopes[name] for name in names)])


def parse(text: str, variables: Sequence[str] = ("x",), *, may_be_constant: bool = False) -> Formula:
    """Read a formula in the predictors `variables`, of which the first is also `x`.

    A formula that has parameters must use a variable, unless there are none to use or it `may_be_constant`.
    """
    most = MAX_LENGTH + sum(len(name) + 32 for name in variables[1:])
    if len(text) > most:
        raise FormulaError(f"The formula goes past the limit at character {most + 1}; shorten it.", most)
    return parse_own(text, variables, may_be_constant=may_be_constant)


def parse_own(text: str, variables: Sequence[str], *, may_be_constant: bool = False) -> Formula:
    """Read a formula that Leastwise has written. With all its digits, an equation may be longer than can be typed."""
    parser = Parser(read_source(text, variables), variables, Tape())
    result, spelled = parser.formula(may_be_constant), parser.spellings
    return Formula(extract(parser.tape.steps, result), (*parser.parameters,), (*spelled,), (*spelled.values(),))


def conventions(formula: Formula, target: str) -> list[tuple[str, str]]:
    """Return a call and its meaning for each of the formula's functions that fields define differently."""
    if all(step.op != "sinc" for step in formula.steps):
        return []
    return [(translate(parse("sinc(u)", ()), target), translate(parse("sin(pi*u)/(pi*u)", ()), target))]
