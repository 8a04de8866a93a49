"""What the residuals say about a fit, in plain words. A remark advises only what has been tried on the same rows."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import name_rows
from leastwise.fitting.equation import number
from leastwise.fitting.extensions import Displayed
from leastwise.fitting.inference import advice, counts
from leastwise.fitting.inference.findings import Findings, examine
from leastwise.fitting.inference.patterns import ALPHA, Patterns, is_series
from leastwise.fitting.inference.remedy import Remedy
from leastwise.fitting.losses.robust import NORMAL_MEDIAN
from leastwise.fitting.means import p_mean
from leastwise.fitting.result import Result, require_result
from leastwise.fitting.sample import Array

MOST_PLOTTED = 300
ALONE = 0.995
"""The leverage at which the curve passes through a point wherever that lies."""


@dataclass(frozen=True)
class Remark:
    kind: str
    """`curvature`, `fanning`, `serial`, `influence`, `error_bars` or `dispersion`."""
    text: str
    rows: tuple[int, ...] = ()
    remedies: tuple[Remedy, ...] = ()
    """Those pieces of its advice that are changes to the fit's options."""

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
class Checks(Displayed):
    """What `check` finds. The plots are of the minimised errors: of ln y if linearized, and divided by sigma.

    Under scatter that grows they are of deviance residuals, and for counts of quantile residuals.
    """

    remarks: tuple[Remark, ...]
    outliers: tuple[int, ...]
    """Numbers of the rows that are suggested for leaving out."""
    histogram: Histogram
    qq: QQ
    outlier_remedies: tuple[Remedy, ...] = ()
    """What can be done about the outliers, besides leaving them out."""
    outlier_positions: tuple[int, ...] = ()
    """Their places among the fitted points, from 0. These tell replicates apart, which share the number of a row."""

    @property
    def outlier_remark(self) -> Remark | None:
        """The remark that the outliers steer the fit, if they do."""
        return next((each for each in self.remarks if self.outliers and each.rows == self.outliers), None)

    @property
    def remedies(self) -> list[Remedy]:
        return [*(each for remark in self.remarks for each in remark.remedies), *self.outlier_remedies]


def check(result: Result) -> Checks:
    """Look for a bend, a fan, runs, outliers, a point that steers the fit, and error bars that are off."""
    require_result(result)
    result = result.alone
    with np.errstate(all="ignore"):
        tangent = result.tangent()
        errors = counts.checked_errors(tangent)
        ordered = np.sort(errors[np.isfinite(errors)])
        plots = _histogram(ordered), _qq(ordered)
        if result.tolerance and result.tolerance.met:
            # The errors of an approximation wave by design, and all of them are as small as was asked.
            return Checks((), (), *plots)
        positions = np.arange(result.n)
        if (weighing := result.solution.weighing) and not weighing.weights.all():
            # The rows that have no weight are as good as left out already.
            positions = np.flatnonzero(weighing.weights)
            result = replace(result, sample=result.sample.take(positions))
            result = result.with_solution(replace(result.solution, weighing=None))
            tangent = result.tangent()
        if (found := examine(result, tangent)) is None:
            return Checks((), (), *plots)
        robustly = [] if result.tolerance else advice.for_wrong_points(result, found.outside)
        remarks = (
            [] if result.tolerance else _pattern_remarks(result, found.patterns) + _influence(result, found, robustly)
        )
        if result.noise.counted:
            remarks += _dispersion(result)
        elif result.sigma_is_known and not found.patterns.curved:
            remarks += _error_bars(result, found)
    rows, places = (tuple(of[found.outside].tolist()) for of in (result.sample.rows, positions))
    return Checks(tuple(remarks), rows, *plots, tuple(robustly), places)


def _remark(kind: str, finding: str, remedies: list[Remedy]) -> Remark:
    clauses = [each.clause for each in remedies]
    advised = ", and ".join(filter(None, [", ".join(clauses[:-1]), *clauses[-1:]]))
    text = f"{finding}; {advised}." if remedies else f"{finding}."
    return Remark(kind, text, remedies=tuple(each for each in remedies if each.options))


def _pattern_remarks(result: Result, patterns: Patterns) -> list[Remark]:
    remarks = []
    if patterns.curved:
        text = "The residuals curve, so the model misses part of the shape and its intervals do not hold"
        remarks.append(_remark("curvature", text, advice.for_bend(result)))
    # Scatter that changes is what quantile fits are for, and their intervals allow for it.
    if (fan := patterns.fan) and result.loss.share == 0.5 and not result.noise.counted:
        change = "grows" if fan.growth > 0 else "shrinks"
        text = f"The scatter {change} with {fan.along}, so the noisiest points count too much"
        remedies = [*advice.for_intervals(result, "heteroscedastic"), *advice.for_fan(result)]
        remarks.append(_remark("fanning", text, remedies))
    if patterns.correlation and is_series(result):
        text = "Neighbouring residuals move together, so the rows tell less than independent ones would"
        remarks.append(_remark("serial", text, advice.for_intervals(result, "serial")))
    elif patterns.correlation:
        text = "The points lie above the curve in some stretches of x and below it in others"
        remark = _remark("curvature", f"{text}, so the model misses part of the shape", advice.for_bend(result))
        remarks.append(replace(remark, text=f"{remark} If the rows are a series in x, sort them by it."))
    return remarks


def _influence(result: Result, found: Findings, robustly: list[Remedy]) -> list[Remark]:
    """Remark on a point that alone sets part of the curve, or on outliers that move the curve a long way."""
    leverage, (n, size) = found.leverage, found.basis.shape
    if leverage.max() > max(ALONE, 3 * size / n):
        row = int(result.sample.rows[leverage.argmax()])
        return [Remark("influence", f"Row {row} alone sets part of the curve, and no other confirms it.", (row,))]
    if not found.outside.any() or not (remedies := advice.for_outliers(result, found.outside)):
        return []
    rows = tuple(result.sample.rows[found.outside].tolist())
    verbs = ("lies", "steers") if len(rows) == 1 else ("lie", "steer")
    finding = f"{name_rows(rows)} {verbs[0]} far from the rest and {verbs[1]} the fit"
    effect, *other_fits = (each.clause for each in [*remedies, *robustly])
    sentences = filter(None, [finding, effect, ", and ".join(other_fits)])
    text = " ".join(f"{each[0].upper()}{each[1:]}." for each in sentences)
    # The button for a robust fit stands with the list of outliers, which is there even if they do not steer.
    return [Remark("influence", text, rows, tuple(each for each in remedies if each.options))]


def _error_bars(result: Result, found: Findings) -> list[Remark]:
    from scipy.special import chdtr

    basis, errors = found.basis[~found.outside], found.errors[~found.outside]
    dof = len(errors) - basis.shape[1]
    fitted = basis @ np.linalg.lstsq(basis.T @ basis, errors @ basis)[0]
    ratio = p_mean(errors - fitted, 2) * math.sqrt(len(errors) / dof)
    if 1 / 1.2 < ratio < 1.2 or ALPHA / 2 < chdtr(dof, dof * ratio * ratio) < 1 - ALPHA / 2:
        return []
    times = f"{'only ' * (ratio < 1)}{number(ratio, 2)} times"
    text = f"The points scatter {times} as much as their error bars say"
    return [_remark("error_bars", text, advice.for_error_bars(result))]


def _dispersion(result: Result) -> list[Remark]:
    if (found := counts.dispersion(result)) is None:
        return []
    if found.is_excessive:
        meaning = "(overdispersion), so the standard errors are too small; the automatic intervals allow for it"
    elif found.chance > 1 - ALPHA / 2 and found.ratio < 0.7:
        meaning = "(underdispersion), as smoothed or rescaled counts do, so the intervals are wider than they need be"
    else:
        return []
    return [Remark("dispersion", f"{found.finding.capitalize()} {meaning}.")]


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
    low, middle, high = np.interp([-NORMAL_MEDIAN, 0, NORMAL_MEDIAN], normal, observed)
    return QQ(middle + normal * ((high - low) / (2 * NORMAL_MEDIAN) or p_mean(ordered, 2)), observed)
