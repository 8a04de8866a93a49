"""Tests for a bend, a fan and runs in least-squares residuals that are in order of x.

Each asks for an effect that is both unlikely by chance and large enough to matter. They go together, as
each pattern can pass for another: a bend makes runs, and runs or a fan make a bend look surer than it is.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.fitting.result import Result
from leastwise.fitting.sample import SEED, Array

ALPHA = 0.008
LEAST_BEND = 0.02
"""The least share of the residuals' variance that a bend must explain to matter."""
LEAST_FAN = 1.5
"""The least ratio of the scatter at the two ends that matters."""
LEAST_CORRELATION = 0.15
MOST_TESTED = 20_000
"""So many rows show any pattern that is large enough to matter."""
RUN = 50
FITTED = "the fitted value"


class Fan(NamedTuple):
    """What Glejser's test finds."""

    along: str
    """The ranks against which the residuals' sizes change most."""
    chance: float
    matters: bool
    growth: float
    """The scatter goes as exp(growth · rank)."""


class Patterns(NamedTuple):
    curved: bool = False
    correlation: float | None = None
    """The correlation of neighbours, if it is worth a remark."""
    fan: Fan | None = None


def find_patterns(design: Array, bends: Array, errors: Array, ranks: dict[str, Array]) -> Patterns:
    """Test the errors. `bends` are shapes that the model may lack, likeliest first; `ranks` run from -1 to 1."""
    if len(errors) - design.shape[1] < 3:
        return Patterns()
    basis, added = extend(design, bends)
    residuals = errors - basis @ (errors @ basis)
    if fan := _fan(basis, residuals, ranks):
        scatter = np.exp(fan.growth * ranks[fan.along])
        errors = errors / scatter
        basis, added = extend(design / scatter[:, None], bends / scatter[:, None])
        residuals = errors - basis @ (errors @ basis)
    own, extra = basis[:, : basis.shape[1] - added], basis[:, basis.shape[1] - added :]
    correlation, surprising = _runs(basis, residuals)
    if _bends(errors @ extra, residuals, basis, correlation * surprising):
        return Patterns(True, None, None if surprising else fan)
    if not surprising:
        # With no bend to allow for, the model's own residuals show runs better.
        correlation, surprising = _runs(own, errors - own @ (errors @ own))
    # In long runs, a stretch that strays looks like a stretch that scatters.
    return Patterns(False, correlation if surprising else None, None if correlation > 0.5 else fan)


def order_of(x: Array) -> NDArray[np.intp]:
    """Return the positions that sort x."""
    if (x[1:] > x[:-1]).all():
        return np.arange(len(x))
    # Ties go in random order: in a file that was sorted by y, their own order would look like runs.
    shuffled = np.random.default_rng(SEED).permutation(len(x))
    return shuffled[np.argsort(x[shuffled])]


def is_sorted(values: Array) -> bool:
    """Return whether the values nearly always go one way, as in a file that was sorted within groups."""
    steps = np.diff(values)
    return bool(min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)) < 0.2 * len(steps))


def is_series(result: Result) -> bool:
    """Return whether rows that are neighbours in x may share their noise: x is sorted, dates, or evenly spaced.

    Other rows are unrelated cases, such as stars or patients. Their residuals make runs where the model misses.
    """
    x = result.sample.x
    if is_sorted(x) or result.calendar:
        return True
    steps = np.diff(np.sort(x))
    usual = np.median(steps)
    return bool(np.mean(np.abs(steps - usual) < 0.15 * usual) > 2 / 3)


def in_runs(order: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return all of `order` or, if it is very long, evenly spaced runs of neighbours from it."""
    if len(order) <= MOST_TESTED:
        return order
    starts = np.linspace(0, len(order) - RUN, MOST_TESTED // RUN).astype(np.intp)
    return order[(starts[:, None] + np.arange(RUN)).ravel()]


def ranks_of(values: Array) -> Array:
    """Return each value's rank, from -1 to 1. Ties share theirs."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / len(values) - 1


def extend(design: Array, bends: Array) -> tuple[Array, int]:
    """Return an orthonormal basis of the design and the first few bends that it lacks, and how many those are."""
    n, size = design.shape
    wanted = max(min((n - size) // 4, 2 if bends.shape[1] <= size + 2 else 3), 1)
    basis = np.linalg.qr(design)[0]
    lacking = bends - basis @ (basis.T @ bends)
    least = 1e-12 * (bends * bends).sum(axis=0)
    for _ in range(wanted):
        sizes = (lacking * lacking).sum(axis=0)
        if not (sizes > least).any():
            break
        first = (sizes > least).argmax()
        column = lacking[:, first : first + 1] / math.sqrt(sizes[first])
        basis, lacking = np.hstack([basis, column]), lacking - column @ (column.T @ lacking)
    return basis, basis.shape[1] - size


def _bends(explained: Array, residuals: Array, basis: Array, correlation: float) -> bool:
    """Return whether the added shapes pass an F test. Correlated errors count as fewer, and wander further."""
    from scipy.special import fdtrc

    gain, left = float(explained @ explained), float(residuals @ residuals)
    if not len(explained) or gain <= LEAST_BEND * (gain + left):
        return False
    n, size = basis.shape
    # A bend that is most of what the eye sees is called one, however slowly the rest wanders.
    correlation *= gain < 2 * left
    correlation = min(correlation + (1 + 3 * correlation) / n * (correlation > 0), 1 - 2 / n)
    inflation = (1 + correlation) / (1 - correlation)
    ratio = gain / len(explained) / max(left / (n - size), 1e-30 * gain) / inflation
    return bool(fdtrc(len(explained), max((n - size) / inflation, min(n - size, 4)), ratio) < ALPHA)


def _runs(basis: Array, residuals: Array) -> tuple[float, bool]:
    """Return the correlation of neighbours, and whether it is worth a remark."""
    correlation, chance = durbin_watson(basis, residuals)
    return correlation, correlation > LEAST_CORRELATION and chance < ALPHA * 0.7


def durbin_watson(basis: Array, residuals: Array) -> tuple[float, float]:
    """Return the correlation of neighbours, less what the fit itself makes, and the chance of one so large.

    Durbin and Watson's d = |De|² / |e|², with D taking differences, has a mean and a variance that follow
    from the design. A beta distribution with those gives its p-value.
    """
    from scipy.special import betainc

    n, size = basis.shape
    dof, total = n - size, float(residuals @ residuals)
    if dof < 5 or not total:
        return 0.0, 1.0
    changes, steps = np.diff(residuals), np.diff(basis, axis=0)
    inner, second = steps.T @ steps, np.diff(steps, axis=0)
    trace = 2 * (n - 1) - np.trace(inner)
    twice = np.vdot(second, second) + steps[0] @ steps[0] + steps[-1] @ steps[-1]
    squares = 6 * n - 8 - 2 * twice + np.vdot(inner, inner)
    mean = trace / dof / 4
    variance = max(2 * (squares - trace * trace / dof) / (dof * (dof + 2)) / 16, 1e-12)
    weight, d = mean * (1 - mean) / variance - 1, float(changes @ changes) / total / 4
    return float(1 - d / mean), float(betainc(mean * weight, (1 - mean) * weight, d))


def _fan(basis: Array, residuals: Array, ranks: dict[str, Array]) -> Fan | None:
    if len(basis) - basis.shape[1] < 6 or not residuals.any():
        return None
    test = glejser(basis, residuals, ranks)
    return test if test.chance < ALPHA and test.matters else None


def glejser(basis: Array, residuals: Array, ranks: dict[str, Array], absorbed: Array | None = None) -> Fan:
    """Run Glejser's test: a t test of the residuals' sizes against rank, which heavy tails do not upset.

    `absorbed` is each row's leverage in the parameters of a joint fit that the basis lacks.
    """
    from scipy.special import stdtr

    (n, size), leverage = basis.shape, np.einsum("ij,ij->i", basis, basis)
    if absorbed is not None:
        size, leverage = min(size + round(absorbed.sum()), n - 1), leverage + absorbed
    sizes = np.abs(residuals) / np.sqrt(np.maximum(1 - leverage, 1e-6))
    mean = float(sizes.mean())
    deviations = sizes - mean
    centred = {name: rank - rank.mean() for name, rank in ranks.items()}
    scores = {name: float(rank @ deviations) / math.sqrt(rank @ rank + 1e-30) for name, rank in centred.items()}
    name = max(scores, key=lambda name: abs(scores[name]))
    rank, score = centred[name], scores[name]
    t = score / math.sqrt(max(deviations @ deviations - score * score, 1e-30 * mean * mean, 1e-300) / (n - 2))
    # Neighbouring residuals share what the fit took out of them, which makes t vary more than it should.
    chance = float(2 * stdtr(n - size, -abs(t) * math.sqrt(1 - size / n)) * len(ranks))
    squares = float(rank @ rank) + 1e-30
    change = abs(score) / math.sqrt(squares)
    growth = float(np.log(sizes + 0.05 * np.median(sizes) + 1e-9 * mean) @ rank / squares)
    return Fan(name, chance, mean + change >= LEAST_FAN * (mean - change), growth)
