"""What the residuals say about a fit, in plain words.

Outliers are set aside first, and the rest are tested as least-squares residuals of the tangent model, so
the rate of false alarms is the same in every norm.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import name_rows
from leastwise.fitting.equation import number
from leastwise.fitting.inference.outliers import find_outliers, without_ramps
from leastwise.fitting.inference.patterns import ALPHA, Patterns, extend, find_patterns
from leastwise.fitting.inference.tangent import SEED, Tangent, refit, require_result, sigma_is_known, thinned
from leastwise.fitting.metrics import p_mean
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array

MOST_TESTED = 20_000
"""Rows. They show any pattern that is large enough for a remark."""
MOST_PLOTTED = 300
ALONE = 0.995
"""The leverage at which the curve passes through a point wherever that lies."""


@dataclass(frozen=True)
class Remark:
    kind: str
    """`curvature`, `fanning`, `serial`, `influence` or `error_bars`."""
    text: str
    rows: tuple[int, ...] = ()

    def __str__(self) -> str:
        return self.text


class Histogram(NamedTuple):
    edges: Array
    counts: NDArray[np.int64]


class QQ(NamedTuple):
    theoretical: Array
    """Quantiles of the normal distribution with the errors' median and spread, so sound data lie on y = x."""
    observed: Array


@dataclass(frozen=True, eq=False)
class Checks:
    """The plots are of the errors that were minimised: of ln y if linearized, and divided by sigma."""

    remarks: tuple[Remark, ...]
    outliers: tuple[int, ...]
    """Numbers of the rows that are suggested for leaving out."""
    histogram: Histogram
    qq: QQ


def check(result: Result) -> Checks:
    """Look for a bend, a fan, runs, outliers, a point that steers the fit, and error bars that are off."""
    require_result(result)
    with np.errstate(all="ignore"):
        tangent = Tangent(result.curve, result.sample)
        ordered = np.sort(tangent.errors[np.isfinite(tangent.errors)])
        plots = _histogram(ordered), _qq(ordered)
        if len(ordered) < result.n or result.dof < 1 or max(-ordered[0], ordered[-1]) <= 10 * tangent.rounding:
            return Checks((), (), *plots)
        remarks, outside = _diagnose(result, tangent)
    return Checks(tuple(remarks), tuple(result.sample.rows[outside].tolist()), *plots)


def _diagnose(result: Result, tangent: Tangent) -> tuple[list[Remark], NDArray[np.bool_]]:
    deficient = bool(result.solution.undetermined)
    if (whitening := tangent.whitening(deficient)) is None:
        return [], np.zeros(result.n, dtype=bool)
    basis = own_basis = tangent.design @ whitening
    unit = p_mean(tangent.errors, 2)
    errors, rounding = tangent.errors / unit, 10 * tangent.rounding / unit
    outside = find_outliers(basis, errors, rounding)
    if outside.any() and not result.curve.linear and result.n <= MOST_TESTED:
        # Outliers may have dragged the curve too far for its tangent to describe the other points.
        cleaner = refit(result.curve, result.sample.take(~outside), result.objective)
        other = Tangent(cleaner or result.curve, result.sample)
        if (whitening := other.whitening(deficient)) is not None and np.isfinite(other.errors).all():
            basis, errors = other.design @ whitening, other.errors / unit
            outside = find_outliers(basis, errors, rounding)
    patterns, outside = _patterns(tangent, basis, errors, outside, rounding)
    remarks = _pattern_remarks(result, patterns)
    remarks += _influence(result, tangent, own_basis, outside)
    if sigma_is_known(result) and not patterns.curved:
        remarks += _error_bars(basis[~outside], errors[~outside] * unit, bool(outside.any()))
    return remarks, outside


def _patterns(
    tangent: Tangent, basis: Array, errors: Array, outside: NDArray[np.bool_], rounding: float
) -> tuple[Patterns, NDArray[np.bool_]]:
    """The patterns among the other points, and the outliers that those patterns do not explain."""
    order = _in_order(next(iter(tangent.predictors.values())), outside)
    bends, ranks = _shapes(tangent, order, basis.shape[1])
    design, errors, far = basis[order], errors[order], outside[order]
    if far.any():
        left = errors - design @ np.linalg.lstsq(design[~far], errors[~far])[0]
        far = without_ramps(left, far)
        if np.abs(left[~far]).max() <= rounding:
            return Patterns(), outside
    found = find_patterns(design[~far], bends[~far], errors[~far], {k: v[~far] for k, v in ranks.items()})
    misfit = found.curved or (found.correlation or 0) > 0.7
    if misfit and len(tangent.predictors) == 1:
        # A model of the wrong shape strays most at the ends, and cannot condemn the points there.
        far &= np.logical_or.accumulate(~far) & np.logical_or.accumulate(~far[::-1])[::-1]
    if far.any() and (misfit or found.fan):
        scatter = np.exp(found.fan.growth * ranks[found.fan.along]) if found.fan else np.ones(len(order))
        wider = extend(design / scatter[:, None], bends / scatter[:, None])[0]
        far &= find_outliers(wider, errors / scatter, rounding)
    # Of very many outliers only some were looked at again, and those speak for the rest.
    outside = outside & (far.sum() > outside[order].sum() / 2)
    outside[order] = far
    return found, outside


def _in_order(x: Array, outside: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Positions by x; of very many, evenly spaced runs of neighbours, and the outliers if they are few."""
    if (x[1:] > x[:-1]).all():
        order = np.arange(len(x))
    else:
        # Ties go in random order: in a file that was sorted by y, their own order would look like runs.
        shuffled = np.random.default_rng(SEED).permutation(len(x))
        order = shuffled[np.argsort(x[shuffled])]
    if len(x) <= MOST_TESTED:
        return order
    chosen = outside[order] if 0 < outside.sum() <= MOST_TESTED / 10 else np.zeros_like(outside)
    chosen |= np.roll(chosen, 1) | np.roll(chosen, -1)
    chosen[np.linspace(0, len(x) - 50, MOST_TESTED // 50).astype(np.intp)[:, None] + np.arange(50)] = True
    return order[chosen]


def _shapes(tangent: Tangent, order: NDArray[np.intp], size: int) -> tuple[Array, dict[str, Array]]:
    """Bends that the model may lack, and the ranks along which the scatter may change."""
    predictors = {name: column[order] for name, column in tangent.predictors.items()}
    x, fitted = next(iter(predictors.values())), tangent.curve.evaluate(predictors)
    ranks, steps = {"x": _ranks(x)}, np.diff(fitted)
    if len(predictors) > 1:
        ranks = {"the fitted value": _ranks(fitted)}
        bends = np.column_stack([_scaled(column) ** 2 for column in (fitted, *predictors.values())])
    else:
        if steps.min() < 0 < steps.max():
            ranks["the fitted value"] = _ranks(fitted)
        scaled = _scaled(x)
        # Where most x crowd at one end, a bend among them shows only against their rank.
        along = scaled if abs(scaled[len(x) // 2]) < 0.7 else ranks["x"]
        bends = np.cos(np.arccos(along.clip(-1, 1))[:, None] * np.arange(size + 2))
    return (bends if tangent.sigma is None else bends / tangent.sigma[order, None]), ranks


def _scaled(values: Array) -> Array:
    low, high = values.min(), values.max()
    return 2 * (values - low) / ((high - low) or 1) - 1


def _ranks(values: Array) -> Array:
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / len(values) - 1


def _pattern_remarks(result: Result, patterns: Patterns) -> list[Remark]:
    remarks = []
    if patterns.curved:
        text = "The residuals curve, so the model misses part of the shape and its intervals do not hold"
        remarks.append(Remark("curvature", f"{text}; try a model that can bend more."))
    # Scatter that changes is what quantile fits are for, and their intervals allow for it.
    if (fan := patterns.fan) and result.objective.quantile is None:
        change = "grows" if fan.growth > 0 else "shrinks"
        text = f"The scatter {change} with {fan.along}, so the noisiest points count too much"
        advice = "give error bars" if result.sample.sigma is None else "check the error bars"
        if result.curve.linearized:
            advice += ", or fit y directly"
        elif result.objective.norm == 2 and result.sample.x_sigma is None:
            advice += ", or use bootstrap intervals, which allow for it"
        remarks.append(Remark("fanning", f"{text}; {advice}."))
    if patterns.correlation:
        text = (
            f"Neighbouring residuals move together (correlation {min(patterns.correlation, 0.99):.2f}), "
            "so the intervals are too narrow; try a model with any cycle or drift, or fit averages."
        )
        remarks.append(Remark("serial", text))
    return remarks


def _influence(result: Result, tangent: Tangent, basis: Array, outside: NDArray[np.bool_]) -> list[Remark]:
    """A point that alone sets part of the curve, or outliers without which the curve moves a long way."""
    n, size = basis.shape
    leverage = np.einsum("ij,ij->i", basis, basis)
    if leverage.max() > max(ALONE, 3 * size / n):
        row = int(result.sample.rows[leverage.argmax()])
        text = f"Row {row} alone sets part of the curve, and no other confirms it; measure more near it."
        return [Remark("influence", text, (row,))]
    if not outside.any():
        return []
    rest = thinned(result.sample.take(~outside), MOST_TESTED)
    if (without := refit(result.curve, rest, result.objective)) is None:
        return []
    errors = Tangent(without, rest).errors
    moved = p_mean(errors - Tangent(result.curve, rest).errors, 2)
    # Like Cook's distance, but against the scatter of the other points, which outliers cannot inflate.
    if moved <= max(p_mean(errors, 2) * max(1.5 * math.sqrt(size / len(errors)), 0.25), 10 * tangent.rounding):
        return []
    rows = tuple(result.sample.rows[outside].tolist())
    verbs, them = (("lies", "steers"), "it") if len(rows) == 1 else (("lie", "steer"), "them")
    advice = f"check {them}, and leave out any mistake" + (" or use norm 1" if result.objective.norm > 1 else "")
    text = f"{name_rows(rows).capitalize()} {verbs[0]} far from the rest and {verbs[1]} the fit; {advice}."
    return [Remark("influence", text, rows)]


def _error_bars(basis: Array, errors: Array, trimmed: bool) -> list[Remark]:
    from scipy.special import chdtr

    dof = len(errors) - basis.shape[1]
    fitted = basis @ (np.linalg.lstsq(basis.T @ basis, errors @ basis)[0] if trimmed else errors @ basis)
    ratio = p_mean(errors - fitted, 2) * math.sqrt(len(errors) / dof)
    if 1 / 1.2 < ratio < 1.2 or ALPHA / 2 < chdtr(dof, dof * ratio * ratio) < 1 - ALPHA / 2:
        return []
    times = f"{'only ' * (ratio < 1)}{number(ratio, 2)} times"
    text = f"The points scatter {times} as much as their error bars say"
    advice = "check that the bars are standard deviations, or treat them as relative"
    return [Remark("error_bars", f"{text}; {advice}.")]


def _histogram(ordered: Array) -> Histogram:
    bins = min(max(round(2 * len(ordered) ** (1 / 3)), 5), 60)
    low, high = (ordered[0], ordered[-1]) if len(ordered) else (0.0, 0.0)
    margin = 0 if high - low > 1e-12 * abs(high) else abs(high) / 2 or 0.5
    edges = np.linspace(low - margin, high + margin, bins + 1)
    return Histogram(edges, np.diff(ordered.searchsorted(edges[1:-1]), prepend=0, append=len(ordered)))


def _qq(ordered: Array) -> QQ:
    from scipy.special import ndtr, ndtri

    n = len(ordered)
    places = np.arange(n)
    if not n:
        return QQ(ordered, ordered)
    if n > MOST_PLOTTED:
        # Even steps along the normal scale keep nearly every point of the tails.
        even = ndtr(np.linspace(-1, 1, MOST_PLOTTED - 40) * ndtri(1 - 0.5 / n)) * n
        places = np.unique(np.concatenate([places[:20], even.astype(np.intp).clip(0, n - 1), places[-20:]]))
    normal, observed = ndtri((places + 0.625) / (n + 0.25)), ordered[places]
    low, middle, high = np.interp([-0.6745, 0, 0.6745], normal, observed)
    return QQ(middle + normal * ((high - low) / 1.349 or p_mean(ordered, 2)), observed)
