"""Forecasts as they would have been made: fit the rows up to a cut-off, and predict the stretch after it."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import InputError, count
from leastwise.fitting.extensions import Displayed
from leastwise.fitting.means import p_mean
from leastwise.fitting.result import Result, require_result
from leastwise.fitting.sample import Array, Sample
from leastwise.fitting.solve import fit_afresh

MOST_FOLDS = 50
MOST_FITTED = 250_000
"""The most rows that are fitted, over all folds together."""


@dataclass(frozen=True, eq=False)
class Fold:
    cutoff: Any
    """The last x that the fit saw; a date if x holds dates."""
    trained: int
    """The number of rows up to the cut-off."""
    rows: NDArray[np.int64]
    x: NDArray[Any]
    actual: Array
    forecast: Array
    """The curve at each x; NaN where the model could not be fitted or is undefined."""
    naive: float
    """The last y before the cut-off, which is the forecast to beat."""
    error: float | None
    naive_error: float


@dataclass(frozen=True, eq=False)
class Backtest(Displayed):
    """The folds of a backtest. Errors are root mean squares on the scale of y, unweighted."""

    folds: tuple[Fold, ...]
    error: float | None
    """The error over all folds; None if any forecast is missing."""
    naive_error: float


def backtest(result: Result, folds: int = 5) -> Backtest:
    """Forecast the later half of the x values in `folds` stretches, each from the rows before it alone."""
    require_result(result)
    if result.whole is not result:
        raise InputError("Shared parameters carry what other series know of later x; share none to get a backtest.")
    if not isinstance(folds, Integral) or isinstance(folds, bool) or not 1 <= int(folds) <= MOST_FOLDS:
        raise InputError(f"folds must be a whole number from 1 to {MOST_FOLDS}, not {folds!r:.40}.")
    sample = result.sample.take(np.argsort(result.sample.x, kind="stable"))
    # Rows that share an x stay on one side of every cut-off.
    starts = np.append(np.flatnonzero(np.diff(sample.x, prepend=-np.inf)), result.n)
    distinct, least = len(starts) - 1, len(result.curve.coordinates) + 1
    if distinct < least + folds:
        raise InputError(
            f"A backtest of this model in {count(folds, 'fold')} needs {least + folds} distinct x values, "
            f"and there are {distinct}; use fewer folds or a simpler model."
        )
    stretch = max((distinct - max(distinct // 2, least)) // folds, 1)
    cuts = starts[distinct - stretch * np.arange(folds, -1, -1)]
    with np.errstate(all="ignore"):
        found = [_fold(result, sample, cuts[j], cuts[j + 1], MOST_FITTED // folds) for j in range(folds)]
        error = _error(np.concatenate([fold.actual - fold.forecast for fold in found]))
        return Backtest(tuple(found), error, p_mean(np.concatenate([f.actual - f.naive for f in found]), 2))


def _fold(result: Result, sample: Sample, cut: int, end: int, most: int) -> Fold:
    past, future = sample.take(slice(cut)), sample.take(slice(cut, end))
    trained = fit_afresh(result, past.thinned(most if sample.x_sigma is None else most // 10))
    forecast = np.full(end - cut, np.nan) if trained is None else trained.curve.evaluate(future.predictors)
    naive = float(past.y[past.x == past.x[-1]].mean())
    x = result.conversion.as_given(sample.x[cut - 1 : end], sample.x_name)
    errors = _error(future.y - forecast), p_mean(future.y - naive, 2)
    return Fold(x[0], int(cut), future.rows, x[1:], future.y, forecast, naive, *errors)


def _error(residuals: Array) -> float | None:
    return p_mean(residuals, 2) if np.isfinite(residuals).all() else None
