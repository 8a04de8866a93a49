"""Several fits side by side. Only fits of the same rows, weights and likelihood can be ranked."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.extensions import Displayed
from leastwise.fitting.inference.criteria import aicc, bic, scale_is_known
from leastwise.fitting.inference.spread import leverages
from leastwise.fitting.losses.families import Family
from leastwise.fitting.result import Result, require_result
from leastwise.fitting.sample import SEED, Array
from leastwise.fitting.solve import fit_afresh
from leastwise.fitting.tangent import Tangent

FOLDS = 10
FEW_ROWS = 15
"""Up to here each row is left out in turn, whatever the model."""
MOST_REFITTED = 20_000
MOST_ORTHOGONAL = 2_000


@dataclass(frozen=True)
class Score:
    aicc: float | None
    bic: float | None
    cv_error: float | None
    """The error on left-out rows, in the fit's own loss; None if a refit failed, and in a joint fit.

    It is one of ln y if the whole group's fits are, and otherwise in the unit of y. For counts it is the root mean
    deviance of a row.
    """
    cv_method: str
    """`leave-one-out` or `10-fold`: the same throughout a group."""
    group: int
    """Fits may be compared only if they share this."""
    delta_aicc: float | None = None
    best: bool = False
    """Lowest AICc of a group of several. The next two say the same of BIC and the cross-validated error."""
    best_bic: bool = False
    best_cv: bool = False
    reason: str | None = None
    """Why the fit can be compared with none of the others."""


class Scores(Displayed, tuple[Score, ...]):
    """The score of each fit that was compared."""

    names: tuple[str, ...]


def compare(results: Iterable[Result]) -> Scores:
    """Return AICc, BIC and cross-validated error of each fit, in the order given."""
    if not isinstance(results, Iterable):
        raise InputError("compare takes a list of fits, such as [line, parabola].")
    fits = list(results)
    groups: list[list[int]] = []
    for position, result in enumerate(fits):
        require_result(result)
        home = next((group for group in groups if not _difference(fits[group[0]], result)), None)
        if home is None:
            groups.append(home := [])
        home.append(position)
    scores: dict[int, Score] = {}
    for number, group in enumerate(groups):
        reason = None
        if len(group) == 1 and len(groups) > 1:
            others = (fits[other[0]] for other in groups if other is not group)
            nearest = max(filter(None, (_difference(fits[group[0]], other) for other in others)))
            reason = f"Not ranked: even the most similar of the other fits differs in {nearest[1]}."
        with np.errstate(all="ignore"):
            scores.update(zip(group, _score([fits[j] for j in group], number, reason), strict=True))
    found = Scores(scores[position] for position in range(len(fits)))
    found.names = tuple(fit.model for fit in fits)
    return found


def _difference(one: Result, other: Result) -> tuple[int, str] | None:
    """Return what keeps two fits apart, numbered from the gravest; None if nothing does."""
    a, b = one.sample, other.sample
    if not _same(a.y, b.y) or not _same(a.rows, b.rows):
        return 0, "its rows or its y"
    a, b = one.whole.sample, other.whole.sample
    if not _same(a.y, b.y):
        return 0, "the series that it shares parameters with"
    if _likelihood(one) != _likelihood(other) or not _same(a.trials, b.trials):
        return 1, "its likelihood, which is for another kind of y"
    if not (_same(a.sigma, b.sigma) and _same(a.x_sigma, b.x_sigma)):
        return 2, "how it weighs the rows"
    if a.x_sigma is not None and not _same(a.x, b.x):
        return 2, "the x that has errors"
    if difference := one.loss.difference(other.loss):
        return 3, difference
    if scale_is_known(one) != scale_is_known(other):
        return 4, "its error bars, absolute or relative"
    return None


def _likelihood(fit: Result) -> Family | None:
    """Return a fit's family, unless its likelihood is a density of y, as that of every fit without one is."""
    family = fit.noise.family
    return None if family is None or family.has_density else family


def _same(one: np.ndarray | None, other: np.ndarray | None) -> bool:
    return one is other or (one is not None and other is not None and np.array_equal(one, other))


def _score(fits: list[Result], group: int, reason: str | None) -> list[Score]:
    first = fits[0]
    one_by_one = first.n <= FEW_ROWS or all(fit.is_linear_squares for fit in fits)
    columns = [[aicc(fit) for fit in fits], [bic(fit) for fit in fits]]
    of_y = not all(fit.noise.logarithmic for fit in fits)
    columns.append([_cross_validate(fit, one_by_one, of_y) for fit in fits])
    sizes = [fit.whole.n - fit.dof for fit in fits]
    winners = [_winner(column, sizes) if len(fits) > 1 else None for column in columns]
    lowest = None if winners[0] is None else columns[0][winners[0]]
    method = "leave-one-out" if one_by_one else f"{FOLDS}-fold"
    scores = []
    for position, (akaike, bayes, error) in enumerate(zip(*columns, strict=True)):
        delta = None if akaike is None or lowest is None else max(akaike - lowest, 0.0)
        best, best_bic, best_cv = (position == winner for winner in winners)
        scores.append(Score(akaike, bayes, error, method, group, delta, best, best_bic, best_cv, reason))
    return scores


def _winner(values: list[float | None], sizes: list[float]) -> int | None:
    """Return the position of the lowest value; among equals, that of the simplest fit and then the first."""
    known = {position: value for position, value in enumerate(values) if value is not None}
    if not known:
        return None
    lowest = min(known.values())
    return min((j for j, value in known.items() if math.isclose(value, lowest)), key=sizes.__getitem__)


def _cross_validate(fit: Result, one_by_one: bool, of_y: bool) -> float | None:
    if fit.whole is not fit:
        return None
    tangent = fit.tangent()
    errors = _by_leverage(tangent) if one_by_one and fit.is_linear_squares else _by_refits(fit, one_by_one)
    if errors is None or not np.isfinite(errors).all():
        return None
    error = max(fit.loss.mean(errors), 100 * tangent.rounding)
    # Back in the unit of y, by a factor that the whole group shares.
    if (sigma := fit.sample.sigma if of_y else fit.noise.error_bars(fit.sample)) is not None:
        return error / float(np.mean(1 / sigma))
    if (family := fit.noise.family) and not family.counted:
        return error * math.exp(np.log(family.sigma(fit.sample, fit.sample.y, family.grain(fit.sample) / 6)).mean())
    # The geometric mean of y converts an error of ln y as the likelihood does (Box and Cox).
    return error * math.exp(np.log(fit.sample.y).mean()) if of_y and fit.noise.logarithmic else error


def _by_leverage(tangent: Tangent) -> Array | None:
    """Return the leave-one-out errors of linear least squares, which are residual / (1 - leverage)."""
    if tangent.basis is None:
        return None
    free = 1 - leverages(tangent.basis)
    return tangent.errors / free if free.min() > 1e-11 else None


def _by_refits(fit: Result, one_by_one: bool) -> Array | None:
    sample = fit.sample.thinned(MOST_REFITTED if fit.sample.x_sigma is None else MOST_ORTHOGONAL)
    n = len(sample.y)
    folds = np.arange(n) if one_by_one else np.random.default_rng(SEED).permutation(n) % FOLDS
    errors = np.empty(n)
    for fold in range(folds.max() + 1):
        if (rest := fit_afresh(fit, sample.take(folds != fold))) is None:
            return None
        errors[folds == fold] = rest.tangent(sample=sample.take(folds == fold)).deviances
    return errors
