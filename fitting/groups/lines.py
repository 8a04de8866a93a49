"""Lines of the table of series, from one result or from arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.formula.structure import is_linear
from leastwise.fitting.groups.fits import ERRORS
from leastwise.fitting.groups.rows import GroupedRows
from leastwise.fitting.inference.quantities import Scope
from leastwise.fitting.models.log_line import NOTE
from leastwise.fitting.notes import origin_notes
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array, Mask, Positions
from leastwise.fitting.specification import Specification

NO_FREEDOM = "There are as many parameters as rows, so nothing is left to judge the fit by."
FLAT = "The curve fits no better than a constant, but for chance, so its shape means little."


@dataclass(frozen=True, eq=False)
class Lines:
    """What the table says of one series, or in arrays of many."""

    problem: Any
    columns: dict[str, Any] = field(default_factory=dict)
    """Each parameter and quantity, and its NAME_stderr."""
    errors: dict[str, Any] = field(default_factory=dict)
    residuals: Any = np.nan


def line_of(result: Result) -> Lines:
    stderr = result.stderr
    found = {name: (value, stderr[name]) for name, value in result.params.items()}
    for each in Scope(result, result.definitions).quantities():
        found.setdefault(each.name, (each.value, each.stderr))  # type: ignore[arg-type]
    errors = {name: result.metrics[name] for name in ERRORS}
    return Lines(" ".join(_doubts(result)), paired(found), errors, result.metrics.residuals)


def paired(found: Mapping[str, tuple[Any, Any]]) -> dict[str, Any]:
    """Return values and their standard errors as the table's columns."""
    return {key: each for name, pair in found.items() for key, each in zip((name, f"{name}_stderr"), pair, strict=True)}


def _doubts(result: Result) -> list[str]:
    """Return the notes of a fit without which its numbers would mislead."""
    solution, curve = result.solution, result.curve
    notes = [str(note) for note in result.doubts if note != NOTE]
    if result.tolerance and not result.tolerance.met:
        notes.append(solution.notes[0])
    if curve.origin:
        notes += origin_notes(result.sample, result.conversion, curve.origin)
    return notes + [NO_FREEDOM] * (result.dof < 1)


@np.errstate(all="ignore")
def flat_series(specification: Specification, rows: GroupedRows, residuals: Array, r2: Array) -> Positions:
    """Return the series in which an F test cannot tell a nonlinear curve from a constant, as in a blank well.

    Their errors rest on a shape that is not there. A line or a plain exponential may well be flat: its slope says so.
    """
    model, names, sizes = specification.model, list(rows.sample.predictors), rows.sizes
    weak = np.flatnonzero(r2 < 0.9)
    if not (len(weak) and specification.loss.quadratic and model.is_its_formula):
        return weak[:0]
    free = [name for name in model.parameters(names) if name not in specification.options.fixed]
    if len(free) < 3 or is_linear(model.parsed(names).steps, free):
        return weak[:0]
    from scipy.special import fdtrc

    if rows.sample.sigma is not None:
        series, y, weights = np.arange(len(rows)).repeat(sizes), rows.sample.y, rows.sample.sigma**-2.0
        totals, sums, misses = (np.bincount(series, weights * each, len(rows)) for each in (1, y, residuals**2))
        r2 = 1 - misses / np.bincount(series, weights * (y - (sums / totals)[series]) ** 2, len(rows))
    share, dof = r2[weak].clip(0), sizes[weak] - len(free)
    return weak[fdtrc(len(free) - 1, dof, share / (1 - share) * dof / (len(free) - 1)) > 0.05]


def quantity_columns(
    params: Mapping[str, Array], factors: Array, lost: Mask, scope_at: Callable[[int], Scope]
) -> tuple[dict[str, Array], Mask]:
    """Work out the named quantities of many series at once.

    Args:
        params: Each parameter's values.
        factors: For each series, F such that F @ F.T is the covariance of its parameters.
        lost: For each series, which of its parameters have no standard error, though they are not fixed.
        scope_at: It gives the scope of the series at a position.

    Returns:
        The columns, and the series whose quantities read the curve, and so must be worked out one by one.
    """
    first, values, count = scope_at(0), np.array(list(params.values())), len(factors)
    found: dict[str, tuple[Array, Array]] = {}
    in_turn = np.zeros(count, bool)
    # Series that have the same of the model's own quantities have the same formulas for all.
    kinds = sum((2**j * first.exists(name, params) for j, name in enumerate(first.usual)), np.zeros(count, int))
    for kind in np.unique(kinds):
        members = kinds == kind
        scope, some = scope_at(int(members.argmax())), values[:, members]
        for name, text in _texts(scope):
            value, stderr = found.setdefault(name, (np.full(count, np.nan), np.full(count, np.nan)))
            try:
                expression = scope.written(text, (name,))
            except InputError:
                continue
            if expression.calls:
                in_turn |= members
                continue
            value[members] = expression.evaluate(some)
            slopes = np.einsum("ps,spc->sc", expression.gradient(some), factors[members])
            unknown = lost[members][:, [each in expression.used_parameters for each in params]].any(axis=1)
            stderr[members] = np.where(unknown | ~slopes.any(axis=1), np.nan, np.hypot.reduce(slopes, axis=1))
    for value, stderr in found.values():
        value[np.isinf(value)] = stderr[~np.isfinite(value + stderr)] = np.nan
    return paired(found), in_turn


def _texts(scope: Scope) -> Sequence[tuple[str, str]]:
    """Return the name and the formula of each quantity that a scope has."""
    defined = {each.name: each.expression for each in reversed(scope.definitions)}
    usual = {name: each.expression for name, each in scope.usual.items() if scope.has(name)}
    return list((usual | {each.name: defined[each.name] for each in scope.definitions}).items())
