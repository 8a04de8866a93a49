"""Least squares of a linear model on many overlapping windows at once, from running sums.

Sums of powers of x would lose their digits far from the origin, at a high degree and in short windows. So the rows that
some windows cover are first fitted in the ordinary way. Each window's curve is that curve plus a fit to its residuals,
in a basis that is orthonormal on those rows. The sums run outwards from the rows that all the windows have, so none is
a difference. A window whose sums have lost more than five digits even so is tried again with closer neighbours, and at
last left to an ordinary fit.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from leastwise.fitting.inference.quantities import NamedQuantity, Scope
from leastwise.fitting.inference.spread import NORMAL, STUDENT, critical
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array, Mask, Positions
from leastwise.fitting.windows.answers import FORECAST, Answers

MOST_LOST = 1e5
MOST_SUMS = 4_000_000
"""The most numbers that are held at a time."""
FEW = 3
"""So many windows are fitted sooner one by one."""
LARGEST_LOG = 600
"""A parameter whose logarithm is larger is close to overflowing, and an ordinary fit may count x from elsewhere."""


@np.errstate(all="ignore")
def fit_together(
    fit: Callable[[int, int], Result | str], starts: Positions, stops: Positions, answers: Answers
) -> list[int]:
    """Enter the answers of as many windows as running sums allow, and return the positions of the others.

    `fit(start, stop)` makes an ordinary fit of those rows, in order of x.
    """
    waiting, left, size = [np.arange(len(starts))], [], 30
    while waiting:
        some = rest = waiting.pop()
        if len(some) <= FEW:
            left += some.tolist()
            continue
        (first, inner_first), (inner_stop, stop) = starts[some[[0, -1]]], stops[some[[0, -1]]]
        outer = inner_first - first + stop - inner_stop
        if inner_first <= inner_stop and outer * size <= MOST_SUMS and isinstance(whole := fit(first, stop), Result):
            scope, size = answers.questions.scope(whole), (len(whole.curve.coordinates) + 1) ** 2
            quantities = answers.quantities(whole, scope)
            if not _suits(whole, quantities):
                return [*left, *np.concatenate([some, *waiting]).tolist()]
            if _is_regular(whole) and outer * size <= MOST_SUMS and _has_all(scope, quantities):
                fits = _Corrections(whole, starts[some] - first, stops[some] - first)
                rest = some[~_enter(fits, scope, quantities, answers, some)]
        waiting += [rest] if len(rest) < 0.75 * len(some) else np.array_split(rest, 2)
    return left


def _suits(result: Result, quantities: list[NamedQuantity]) -> bool:
    """Return whether the values of a fit like this one follow from the sums."""
    reads_curve = any(each.expression and each.expression.calls for each in quantities)
    return result.is_linear_squares and len(result.curve.coordinates) > 0 and not reads_curve


def _is_regular(result: Result) -> bool:
    whitening = result.tangent().whitening
    determined = whitening is not None and whitening.shape[0] == whitening.shape[1]
    return determined and not (result.solution.undetermined or result.curve.origin)


def _has_all(scope: Scope, quantities: list[NamedQuantity]) -> bool:
    """Return whether every definition has a value. One that has none here may have one in some of the windows."""
    return {each.name for each in scope.definitions} <= {each.name for each in quantities}


class _Corrections:
    """The fits of some windows to the residuals of the `whole`. The last axis of each array runs over the windows."""

    def __init__(self, whole: Result, starts: Positions, stops: Positions) -> None:
        tangent = whole.tangent()
        assert tangent.basis is not None
        assert tangent.whitening is not None
        unit = np.abs(tangent.errors).max() or 1.0
        sums = _sums(np.vstack([tangent.basis.T, tangent.errors / unit]), starts, stops)
        total = sums[-1, -1].copy()
        positive = _eliminate(sums)
        self.whole, self.whitening, self.dof = whole, tangent.whitening, stops - starts - (len(sums) - 1)
        self.inverse, change, rss = sums[:-1, :-1], sums[:-1, -1], sums[-1, -1]
        self.sound = positive & (self.dof > 0) & (np.trace(self.inverse) < MOST_LOST)
        self.sound &= rss * MOST_LOST >= total + np.sum(change * change, axis=0) / MOST_LOST**0.5
        self.change = unit * change
        self.noise_size = 1.0 if whole.sigma_is_known else unit * np.sqrt(rss / self.dof)

    def stderr(self, slopes: Array) -> Array:
        """Return the standard errors of a quantity with these derivatives by the coefficients of the basis."""
        scale = np.abs(slopes).max(axis=0)
        slopes = np.broadcast_to((slopes / scale).reshape(len(slopes), -1), self.change.shape)
        return scale * self.noise_size * np.sqrt(np.einsum("im,ijm,jm->m", slopes, self.inverse, slopes))


def _sums(columns: Array, starts: Positions, stops: Positions) -> Array:
    """Return each window's sums of the products of the columns."""
    common = columns[:, starts[-1] : stops[0]]
    sums = np.repeat((common @ common.T)[:, :, None], len(starts), axis=2)
    sides = (columns[:, : starts[-1]][:, ::-1], starts[-1] - starts), (columns[:, stops[0] :], stops - stops[0])
    for outwards, counts in sides:
        if outwards.size:
            padded = np.hstack([np.zeros((len(columns), 1)), outwards])
            sums += (padded[:, None] * padded).cumsum(axis=2).take(counts, axis=2)
    return sums


def _eliminate(sums: Array) -> Mask:
    """Turn each [[AᵀA, Aᵀy], [·, yᵀy]] into [[(AᵀA)⁻¹, c], [·, rss]], and return whether its pivots were positive."""
    positive = np.ones(sums.shape[2], bool)
    for k in range(len(sums) - 1):
        column = sums[:, k].copy()
        positive &= column[k] > 0
        sums[:, k], sums[k, k], pivot, column[k] = 0, 1, column[k].copy(), 0
        sums[k] /= pivot
        sums -= column[:, None] * sums[k]
    return positive


def _enter(
    fits: _Corrections, scope: Scope, quantities: list[NamedQuantity], answers: Answers, windows: Positions
) -> Mask:
    """Enter the answers of those windows that are sound, and return which they are."""
    curve, noise, asked, sound = fits.whole.curve, fits.whole.noise, answers.questions, fits.sound
    values: dict[str, Array] = {}
    slopes: dict[str, Any] = {}
    for (name, value), row in zip(curve.params.items(), curve.params_jacobian() @ fits.whitening, strict=True):
        values[name], slopes[name] = value + row @ fits.change, row[:, None]
        if name in curve.exponentiated:
            values[name] = value * np.exp(row / value @ fits.change)
            slopes[name] = row[:, None] / value * values[name]
            sound = sound & (np.abs(np.log(values[name])) < LARGEST_LOG)
    params = dict(values)
    for name in scope.usual:
        sound = sound & (scope.exists(name, params) == scope.has(name))
    for each in quantities:
        assert each.expression
        gradient = each.expression.formula.gradient(params, params)
        values[each.name] = each.expression.formula.evaluate(params)
        slopes[each.name] = sum(by * slopes[name] for name, by in zip(params, gradient, strict=True))
    if asked.at:
        row = noise.gradient(curve, asked.at)[0] @ fits.whitening
        values[FORECAST] = noise.shifted(curve.evaluate(asked.at), row @ fits.change)
        slopes[FORECAST] = noise.to_y(row[:, None], values[FORECAST])
    sound = sound & np.isfinite(list(values.values())).all(axis=0)
    known, reach = fits.whole.sigma_is_known, np.nan
    # No other interval is the value ± a multiple of its standard error.
    if asked.level and asked.method == "classical" and not (quantities or noise.logarithmic):
        reach = critical(asked.level, np.inf if known else fits.dof[sound])
        answers.methods[windows[sound]] = NORMAL if known else STUDENT
    for name in values:
        value, error = values[name][sound], fits.stderr(slopes[name])[sound]
        answers.put(name, windows[sound], value, error, value - reach * error, value + reach * error)
    return sound
