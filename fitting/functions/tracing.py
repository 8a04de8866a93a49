"""Finding the formula of a Python function, by calling it with symbols that write down what is done to them.

A formula has exact derivatives and a structure for the search to read. Any step that the language lacks ends the
attempt, and the caller checks that what was found gives the function's own values.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from numbers import Real
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from leastwise.fitting.formula.parse import MAX_LENGTH, Formula, parse
from leastwise.fitting.formula.tokens import quote
from leastwise.fitting.functions.signature import Signature

MOST_BRANCHES = 32
_OPERATORS = {
    **{"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "^", "float_power": "^"},
    **{"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">=", "equal": "==", "not_equal": "!="},
    **{"bitwise_and": "and", "bitwise_or": "or"},
}
_FORMS = {name: f"({{}} {sign} {{}})" for name, sign in _OPERATORS.items()}
_FORMS |= {"negative": "(-{})", "positive": "{}", "invert": "(not {})", "reciprocal": "(1/{})", "psi": "digamma({})"}
_FORMS |= {"floor_divide": "floor({}/{})", "_lambertw": "lambertw({})", "copysign": "(abs({})*sign({}))"}


class _Branches:
    """The answers that a function gets to its `if`s on one way through it, and the conditions that it asked about."""

    def __init__(self) -> None:
        self.answers: Sequence[bool] = ()
        self.asked: list[str] = []
        self.ways = 0

    def answer(self, condition: str) -> bool:
        self.asked.append(condition)
        if len(self.asked) > len(self.answers):
            raise _Fork
        return self.answers[len(self.asked) - 1]

    def follow(self, run: Callable[[], Any], answers: Sequence[bool] = ()) -> str:
        """Return the formula of all ways that begin with these answers."""
        self.answers, self.asked, self.ways = answers, [], self.ways + 1
        if self.ways > MOST_BRANCHES:
            raise TypeError("It has too many branches.")
        try:
            return _text(run())
        except _Fork:
            condition = self.asked[-1]
        return f"ifelse({condition}, {self.follow(run, [*answers, True])}, {self.follow(run, [*answers, False])})"


class _Fork(BaseException):
    """The function asked about a condition that has no answer yet. Its own `except Exception` must not catch this."""


class Symbol(np.lib.mixins.NDArrayOperatorsMixin):
    """A part of a formula, which numpy takes for an array."""

    def __init__(self, text: str, branches: _Branches) -> None:
        if len(text) > MAX_LENGTH:
            raise TypeError("The formula is too long.")
        self.text, self.branches = text, branches

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        # `y += 1` passes y as `out`. It gets a new symbol, which is the same unless y has a second name.
        if method != "__call__" or options.keys() - {"out"}:
            return NotImplemented
        return _applied(ufunc.__name__, *inputs)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        special = _ARRAY_FUNCTIONS.get(function.__name__)
        return special(*arguments, **options) if special else NotImplemented

    def __bool__(self) -> bool:
        return self.branches.answer(self.text)

    @property
    def real(self) -> "Symbol":
        return self

    def copy(self) -> "Symbol":
        return self

    def astype(self, kind: Any) -> "Symbol":
        return _as_array(self, kind)


class _Columns(tuple[Symbol, ...]):
    """Several predictors in one argument, which gives each by position or by name, as an array or a frame would."""

    names: Sequence[str]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):
            (key,) = (part for part in key if part not in (slice(None), ...))
        return super().__getitem__(self.names.index(key) if isinstance(key, str) else key)

    def __getattr__(self, name: str) -> Any:
        return self if name == "T" else self[name]


def _text(value: Any) -> str:
    if isinstance(value, Symbol):
        return value.text
    if isinstance(value, np.ndarray) and not value.ndim:
        return _text(value.item())
    if not isinstance(value, Real) or not math.isfinite(value):
        raise TypeError("The language has only finite numbers.")
    turns = {math.pi: "pi", 2 * math.pi: "(2*pi)", -2 * math.pi: "(-2*pi)", -math.pi: "(-pi)"}
    return turns.get(float(value), f"({float(value)!r})")


def _applied(name: str, *inputs: Any) -> Symbol:
    """Return a function of numpy, scipy or math on these inputs. The language knows most of them by their names."""
    branches, texts = next(each.branches for each in inputs if isinstance(each, Symbol)), list(map(_text, inputs))
    if name == "power" and texts[0] == _text(math.e):
        name, texts = "exp", texts[1:]
    return Symbol(_FORMS[name].format(*texts) if name in _FORMS else f"np.{name}({', '.join(texts)})", branches)


def _as_array(value: Symbol, dtype: Any = float, **_: Any) -> Symbol:
    if np.dtype(dtype) != float:
        raise TypeError("The language has only floats.")
    return value


_ARRAY_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: partial(_applied, name) for name in ("where", "sinc", "i0", "real")},
    "clip": lambda u, low, high: reduce(
        lambda inner, limit: inner if limit[1] is None else limit[0](inner, limit[1]),
        [(np.maximum, low), (np.minimum, high)],
        u,
    ),
    "polyval": lambda factors, u: reduce(lambda total, factor: total * u + factor, factors),
    "zeros_like": lambda u, dtype=None: 0.0,
    "ones_like": lambda u, dtype=None: 1.0,
    "full_like": lambda u, value, dtype=None: value,
}
_CONVERSIONS = np.array, np.asarray, np.asanyarray, np.atleast_1d, np.float64


def _stand_in(value: Any) -> Any:
    """Return what takes the place of a global: for math and numpy's conversions, something that accepts symbols."""
    if value is math or value is np:
        module = ModuleType(value.__name__)
        module.__getattr__ = lambda name: _stand_in(getattr(value, name))  # type: ignore[method-assign]
        return module
    if any(value is each for each in _CONVERSIONS):
        symbolic: Callable[..., Any] = _as_array
    elif getattr(value, "__self__", None) is math:
        symbolic = partial(_applied, value.__name__)
    else:
        return value
    return lambda *inputs, **options: (symbolic if any(isinstance(each, Symbol) for each in inputs) else value)(
        *inputs, **options
    )


def _accepting_symbols(function: Any) -> Any:
    """Return a copy of a plain function whose globals are stand-ins. The function and its module stay as they are."""
    if isinstance(function, partial):
        return partial(_accepting_symbols(function.func), *function.args, **function.keywords)
    if not isinstance(function, FunctionType):
        return function
    known = function.__globals__
    scope = known | {name: _stand_in(known[name]) for name in function.__code__.co_names if name in known}
    copy = FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def trace(function: Callable[..., Any], signature: Signature) -> Formula | None:
    """Return the formula that the function seems to compute, or None if the language cannot write it."""
    branches, names = _Branches(), signature.predictors
    x = _Columns(Symbol(quote(name) if len(names) > 1 else "x", branches) for name in names)
    x.names = names
    values = [Symbol(f"({name})", branches) for name in signature.parameters]
    run = partial(signature.call, _accepting_symbols(function), x if signature.form == "apart" else [x], values)
    try:
        # Its own text is read too, since equations and code are made from that.
        formula = parse(parse(branches.follow(run), names).text, names)
    except Exception:  # Whatever the function does with a symbol that it cannot use.
        return None
    return formula if set(formula.parameters) <= set(signature.parameters) else None
