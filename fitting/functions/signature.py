"""How a Python function that is written as for `scipy.optimize.curve_fit` takes its predictors and parameters."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np

from leastwise.errors import InputError, join
from leastwise.fitting.columns import has_names

Form: TypeAlias = Literal["apart", "frame", "mapping", "matrix", "stack"]
"""How a function gets its predictors: an argument for each, or one that is a DataFrame, a dict, a matrix with a column
for each, or a stack with a row for each."""
_Kind = inspect.Parameter
_EXAMPLE = "as in lambda x, a, b: a*np.exp(b*x)"


@dataclass(frozen=True)
class Signature:
    name: str
    form: Form
    predictors: tuple[str, ...]
    parameters: tuple[str, ...]
    by_keyword: int
    """How many of the last parameters must be passed by name."""
    defaults: Mapping[str, float]

    def call(self, function: Callable[..., Any], x: Sequence[Any], values: Sequence[Any]) -> Any:
        """Call the function with the arguments `x`, and a value for each parameter."""
        split = len(values) - self.by_keyword
        return function(*x, *values[:split], **dict(zip(self.parameters[split:], values[split:], strict=True)))

    def packed(self, columns: Sequence[Any]) -> list[Any]:
        """Return the arguments for these predictors. They are copies, which the function may change as it likes."""
        if self.form == "apart":
            return [column.copy() for column in columns]
        if self.form in ("matrix", "stack"):
            return [np.stack(columns, axis=int(self.form == "matrix"))]
        named = {name: column.copy() for name, column in zip(self.predictors, columns, strict=True)}
        if self.form == "mapping":
            return [named]
        import pandas as pd

        return [pd.DataFrame(named)]


def form_of(x: Any, y: Any) -> Form:
    """Return the form in which x was given. As in `curve_fit`, several predictors may be a tuple of columns."""
    if has_names(x):
        return "mapping" if isinstance(x, Mapping) else "frame"
    if not isinstance(x, list | tuple | np.ndarray) or np.ndim(x[:1]) != 2:
        return "apart"
    return "matrix" if len(x) == np.size(y) else "stack"


def read_signature(function: Callable[..., Any], form: Form, predictors: Sequence[str], start: Any) -> Signature:
    """Read the parameters off a function. The `start` tells how many a `*parameters` stands for."""
    inner = function.func if isinstance(function, partial) else function
    name = re.sub(r"\W", "", getattr(inner, "__name__", type(inner).__name__).replace("<lambda>", "f"))[:60] or "f"
    try:
        arguments, declared = list(inspect.signature(function).parameters.values()), inspect.signature(inner).parameters
    except (TypeError, ValueError):
        raise InputError(f"{name} does not tell its arguments; wrap it, {_EXAMPLE}.") from None
    if [each.name for each in arguments[: len(predictors)]] == list(predictors) and form in ("frame", "mapping"):
        form = "apart"
    if not arguments or arguments[0].kind not in (_Kind.POSITIONAL_ONLY, _Kind.POSITIONAL_OR_KEYWORD):
        raise InputError(f"{name} must take x and then its parameters, {_EXAMPLE}.")
    # A partial makes all arguments after those that it holds keyword-only, and they are still parameters.
    held = function.keywords if isinstance(function, partial) else {}
    names: list[str] = []
    defaults, by_keyword, needs_names = dict[str, float](), 0, False
    for each in arguments[len(predictors) if form == "apart" else 1 :]:
        is_number = isinstance(each.default, Real) and not isinstance(each.default, bool)
        is_setting = not is_number or each.name in held or declared[each.name].kind == _Kind.KEYWORD_ONLY
        if each.kind == _Kind.VAR_POSITIONAL:
            names += _starred(name, each.name, names, start)
        elif each.kind == _Kind.VAR_KEYWORD or (each.default is not _Kind.empty and is_setting):
            needs_names = True
        else:
            names.append(each.name)
            by_keyword += needs_names or each.kind == _Kind.KEYWORD_ONLY
            defaults |= {each.name: float(each.default)} if is_number and np.isfinite(each.default) else {}
    if not names:
        raise InputError(f"{name} has no parameters to fit; they follow x, {_EXAMPLE}.")
    if clashing := [each for each in names if each in predictors]:
        raise InputError(f"{join(clashing)} names both a predictor and a parameter of {name}; rename the parameter.")
    return Signature(name, form, tuple(predictors), tuple(names), by_keyword, defaults)


def _starred(function: str, argument: str, before: Sequence[str], start: Any) -> list[str]:
    """Return the names of the parameters that `*argument` takes: the keys of the start, or p0, p1, … for a list."""
    if isinstance(start, Mapping) and start:
        return [str(name) for name in start if name not in before]
    if np.ndim(start) == 1:
        return [f"{argument}{place}" for place in range(len(start) - len(before))]
    raise InputError(
        f"{function} takes *{argument}, which does not tell how many parameters there are. Give an entry for each, "
        "as in start=[1, 1, 1] or start={'a': None, 'b': None}; None leaves the value to the search."
    )
