"""A Python function as a model. No text names it, so it never enters a link or a study file."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from numbers import Real
from typing import Any, cast

import numpy as np

from leastwise.errors import InputError, count, join, refusing
from leastwise.fitting.columns import has_names
from leastwise.fitting.curve import Solution
from leastwise.fitting.formula.calls import Call
from leastwise.fitting.formula.parse import Formula
from leastwise.fitting.formula.tape import Step
from leastwise.fitting.functions.hidden import HiddenFunction, agree, quietly, run, trial_values
from leastwise.fitting.functions.signature import Form, Signature, read_signature
from leastwise.fitting.functions.tracing import trace
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.models.base import Model, as_title
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import Array, Sample
from leastwise.fitting.solvers.search.solve import misread_names


@dataclass(frozen=True, kw_only=True)
class PythonFunction(Model):
    """A function as a model. Its formula is the one that was traced or, failing that, one step that calls it."""

    formula: Formula
    signature: Signature

    has_parameters = True

    @property
    def has_formula(self) -> bool:  # type: ignore[override]
        return not isinstance(self.formula.steps[-1].op, Call)

    @property
    def is_its_formula(self) -> bool:
        return self.has_formula

    def expression(self, predictors: Sequence[str]) -> str:
        return self.formula.text

    def described(self, predictors: Sequence[str]) -> str:
        return "" if self.has_formula else f"the Python function {self.name}"

    def variables(self, predictors: Sequence[str]) -> tuple[str, ...]:
        return self.signature.predictors

    def parsed(self, predictors: Sequence[str]) -> Formula:
        return self.formula

    def read_x(self, x: Any) -> Any:
        is_stack = self.signature.form == "stack" and not has_names(x)
        return columns_of_stack(x) if is_stack else x

    def check_series(self, x: Iterable[Array]) -> None:
        call = self.formula.steps[-1].op
        if isinstance(call, Call) and not all(map(cast(HiddenFunction, call.function).is_same_alone, x)):
            raise InputError(
                f"The curve of {self.name} depends on which x it is given, as one that starts from t[0] does, and the "
                "series have different x. Make it independent of them, or fit each series alone."
            )

    def require_formula(self) -> None:
        if not self.has_formula:
            raise InputError(f"{self.name} has no formula that could be written out; call it with the result's params.")

    def solve(self, sample: Sample, loss: Loss, options: ParameterOptions) -> Solution:
        """Fit the formula, with no note that a name such as bx may be a product, since Python has read the names."""
        solution, misread = super().solve(sample, loss, options), misread_names(self.formula)
        return replace(solution, notes=tuple(note for note in solution.notes if note not in misread))


def columns_of_stack(x: Any) -> dict[str, Any]:
    return {f"x{place}": column for place, column in enumerate(x, 1)}


def model_of(
    function: Callable[..., Any], form: Form, sample: Sample, options: Mapping[str, Any]
) -> tuple[PythonFunction, dict[str, Any]]:
    """Return the model of a function for these rows, and the options with its starts and bounds by name.

    The function's defaults are among the starts.
    """
    start: Any = options.get("start")
    signature = read_signature(function, form, list(sample.predictors), start)
    if np.ndim(start) == 1:
        if len(start) != len(signature.parameters):
            raise InputError(f"start has {count(len(start), 'value')}, for {join(signature.parameters)}.")
        start = dict(zip(signature.parameters, start, strict=True))
    if start is None or isinstance(start, Mapping):
        start = {**signature.defaults, **(start or {})}
    known = [entry for each in (start, options.get("fixed")) if isinstance(each, Mapping) for entry in each.items()]
    given = {name: float(value) for name, value in known if isinstance(value, Real)}
    names = signature.predictors
    with quietly():
        formula = trace(function, signature)
        if formula is None or not _gives_the_same(formula, function, signature, sample, given):
            leaves = [Step("variable", (), name) for name in names]
            leaves += [Step("parameter", (), name) for name in signature.parameters]
            call = Step(Call(HiddenFunction(function, signature, sample, given)), tuple(range(len(leaves))))
            formula = Formula((*leaves, call), signature.parameters, names, names)
    if unused := [name for name in signature.parameters if name not in formula.parameters]:
        raise InputError(f"{signature.name} does not use {join(unused)}; take it out of its arguments.")
    spellings = ("x",) if len(names) == 1 else formula.spellings
    formula = replace(formula, parameters=signature.parameters, spellings=spellings)
    name = formula.text if signature.name == "f" else signature.name
    by_name = {"start": start, "bounds": _bounds_by_name(options.get("bounds"), signature.parameters)}
    return PythonFunction(name, as_title(name), formula=formula, signature=signature), {**options, **by_name}


def _bounds_by_name(bounds: Any, names: Sequence[str]) -> Any:
    """Read bounds that are given as to `curve_fit`: the lower ones and then the upper, each a list or one for all."""
    if not isinstance(bounds, tuple | list | np.ndarray):
        return bounds
    with refusing(f"bounds must be (lower, upper), each one number or one for each of {join(names)}.", ValueError):
        lower, upper = (np.broadcast_to(side, len(names)).tolist() for side in bounds)
    return dict(zip(names, zip(lower, upper, strict=True), strict=True))


def _gives_the_same(
    formula: Formula, function: Callable[..., Any], signature: Signature, sample: Sample, given: dict[str, float]
) -> bool:
    """Return whether a traced formula has the function's values, on the data's rows and on some near 1."""
    data = list(sample.thinned(12).predictors.values())
    rows = [np.append(column, np.linspace(0.3, 2.9, 4) + place) for place, column in enumerate(data)]
    confirmed = 0
    for values in islice(trial_values(signature, sample, given), 40):
        found = formula.evaluate(
            dict(zip([*signature.predictors, *signature.parameters], [*rows, *values], strict=True))
        )
        own = _own_values(function, signature, rows, values)
        compared = np.isfinite(own) & (np.abs(own) < 1e290)
        if not agree(own[compared], found[compared], 1e-9):
            return False
        if (confirmed := confirmed + bool(compared.any())) == 4:
            break
    return confirmed > 0


def _own_values(function: Callable[..., Any], signature: Signature, rows: Sequence[Array], values: Array) -> Array:
    """Return the function's values for all rows at once or else one by one, with NaN wherever it raises."""
    try:
        return run(function, signature, rows, values, by_row=len(rows[0]) == 1)
    except Exception:
        singles = [[column[at : at + 1] for column in rows] for at in range(len(rows[0]))]
    found = [_own_values(function, signature, row, values)[0] for row in singles] if singles[1:] else [np.nan]
    return np.array(found)
