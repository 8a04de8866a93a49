"""The best curve of any model, under noise that follows the curve.

The model's own method finds its minima by weighted least squares, and Newton's method takes each to a minimum of the
deviance. The first weights come from y. The next come from the best curve so far, which makes that curve a minimum of
the weighted squares too, so that a second search confirms it or finds a better one.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from leastwise.errors import InputError, NoiseError, join, name_rows
from leastwise.fitting.covariance import inverse_factor, moves_along
from leastwise.fitting.curve import Curve, Solution
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.families import Family
from leastwise.fitting.losses.norms import LeastSquares
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import Array, Sample
from leastwise.fitting.severity import Caution, Fault
from leastwise.fitting.solvers.likelihood.newton import Optimum, minimise
from leastwise.fitting.solvers.likelihood.scoring import coefficients

Solver = Callable[[Sample, Loss, ParameterOptions], Solution]
"""A model's own method, for rows with error bars."""

MOST_SEARCHES = 4
MOST_REWEIGHTINGS = 12
SAME = 1e-3
"""Deviances that differ by less than this, in units of χ², belong to one minimum."""
NEAR_GAPS = 24
MOST_SCANNED = 500
UNSETTLED = Fault(
    "The fit did not converge, so this may not be the likeliest curve; give starts or bounds, or fix a parameter."
)


class _Found(NamedTuple):
    """A minimum of the deviance, with what least squares found out about it."""

    optimum: Optimum
    solution: Solution


def fit_deviance(solve: Solver, family: Family, sample: Sample, options: ParameterOptions) -> Solution:
    """Return the curve with the least deviance."""
    guess = family.first_guess(sample)
    rows = replace(sample, y=guess, sigma=family.sigma(sample, _without_dips(guess, sample.x)), trials=None)
    start = solve(rows, LeastSquares(), options)
    if start.curve.linear and not start.undetermined and (curve := _in_the_clear(family, start.curve, sample)):
        return replace(start, curve=curve, rss=None)
    polished = partial(_polished, family=family, sample=sample, scan=not options.follow)
    try:
        best = polished(start)
    except InputError:
        # Weights from y can mislead so far that no curve nearby is in range.
        best = polished(solve(replace(rows, sigma=None), LeastSquares(), options))
    for _ in range(0 if best.optimum.curve.linear or options.follow else MOST_SEARCHES - 1):
        rows = weighted(family, best.optimum.curve, sample)
        least, slack = best.optimum.deviance, SAME * best.optimum.unit
        try:
            again = polished(solve(rows, LeastSquares(), options))
        except InputError:
            break
        if again.optimum.deviance > least + slack:
            # The search went elsewhere, so only a descent from the best curve can tell what is wrong with that one.
            near = solve(rows, LeastSquares(), replace(options, follow=best.optimum.curve.params))
            best = best._replace(solution=replace(near, alternatives=best.solution.alternatives))
            break
        best = again
        if again.optimum.deviance > least - slack:
            break
    return _described(best, family, sample)


def fit_reweighted(
    solve: Solver,
    refit: Callable[[Curve, Sample, Loss], Curve],
    family: Family,
    sample: Sample,
    loss: Loss,
    options: ParameterOptions,
    start: Curve,
) -> Solution:
    """Return the fit by any loss with the error bars that its own curve gives. The first are those of `start`."""
    solution = solve(rows := weighted(family, start, sample), loss, options)
    curve = solution.curve
    for done in range(MOST_REWEIGHTINGS):
        assert rows.sigma is not None
        change = _sigma(family, curve, sample) / rows.sigma
        if np.ptp(np.log(change)) < (1e-3 if options.follow else 1e-6):
            break
        # A fit that rests on a few rows may leap to and fro between two sets of them, which half steps put an end to.
        rows = replace(rows, sigma=rows.sigma * change ** (1 if done < MOST_REWEIGHTINGS // 2 else 0.5))
        curve = refit(curve, rows, loss)
    near = solve(rows, loss, replace(options, follow=curve.params))
    if (outside := (near.curve.evaluate(sample.predictors) <= 0) & (sample.y > 0)).any():
        raise NoiseError(
            f"With {family.subject} the curve must be above 0, and by {loss} it is not in "
            f"{name_rows(sample.rows[outside])}; choose another model, or even scatter."
        )
    return replace(near, alternatives=solution.alternatives, rss=None)


def weighted(family: Family, curve: Curve, sample: Sample) -> Sample:
    """Return the rows with the error bars that a curve gives them."""
    return replace(sample, sigma=_sigma(family, curve, sample), trials=None)


def _sigma(family: Family, curve: Curve, sample: Sample) -> Array:
    """Return error bars no smaller than a twentieth of a count has, so that no far tail outweighs the other rows."""
    return family.sigma(sample, np.nan_to_num(curve.evaluate(sample.predictors)), family.grain(sample) / 20)


def _in_the_clear(family: Family, start: Curve, sample: Sample) -> Curve | None:
    """Return the optimum of a linear curve by the quickest way, which fails if the curve comes to an edge."""
    if family.power > 1 or not len(start.coordinates):
        return None
    table = np.vstack([start.jacobian(sample.predictors).T, start.evaluate(sample.predictors)])
    change = coefficients("identity", family, sample, table, np.zeros(len(table) - 1))
    return None if change is None else start.at(start.coordinates + change)


def _without_dips(y: Array, x: Array) -> Array:
    """Return y with each value raised to its lower neighbour. One that is low by chance would weigh too much."""
    order = np.argsort(x)
    raised, ordered = y.copy(), y[order]
    raised[order[1:-1]] = np.maximum(ordered[1:-1], np.minimum(ordered[:-2], ordered[2:]))
    return raised


def _polished(solution: Solution, family: Family, sample: Sample, scan: bool) -> _Found:
    """Return the best of the minima nearest to a solution and to its alternatives, with the others as its own.

    With `scan`, jumps and kinks move over the gaps between rows too.
    """
    found, refusals = [], []
    for each in (solution, *solution.alternatives):
        try:
            refits = each.curve.refits_across_kinks and not each.jumps
            near = minimise(family, _refitted(each.curve, family, sample) if refits else each.curve, sample)
            # Among many rows, a kink's gaps are too narrow to hold minima of their own.
            scans = scan and not refits and (each.jumps or len(sample.y) <= MOST_SCANNED)
            found.append(_Found(_across_gaps(near, family, sample) if scans else near, each))
        except InputError as refusal:
            refusals.append(refusal)
    if not found:
        raise refusals[0]
    least = min(each.optimum.deviance + 1e-6 * each.optimum.unit for each in found)
    best = next(each for each in found if each.optimum.deviance <= least)
    bare = (each._replace(solution=replace(each.solution, alternatives=())) for each in found if each is not best)
    others = tuple(_described(each, family, sample) for each in bare)
    return best._replace(solution=replace(best.solution, alternatives=others))


def _refitted(curve: Curve, family: Family, sample: Sample) -> Curve:
    """Refit a curve with the error bars that it gives, for as long as that lowers the deviance."""
    misfit = _misfit(family, curve, sample)
    for _ in range(MOST_REWEIGHTINGS):
        trial = curve.refit(weighted(family, curve, sample), LeastSquares())
        if not (lower := _misfit(family, trial, sample)) < misfit * (1 - 1e-10):
            break
        curve, misfit = trial, lower
    return curve


def _across_gaps(best: Optimum, family: Family, sample: Sample) -> Optimum:
    """Move each jump and kink from gap to gap between the rows, for as long as that lowers the deviance."""
    names = list(best.curve.nonlinear)
    for position, name in enumerate(names, len(best.curve.coordinates) - len(names)):
        for _ in range(NEAR_GAPS):
            curve = best.curve
            edges = curve.crossings(name, sample) - curve.params[name]
            shifts = ((edges[1:] + edges[:-1]) / 2)[edges[1:] * edges[:-1] >= 0]
            way = np.eye(len(curve.coordinates))[position]
            starts = [curve.at(curve.coordinates + way * by) for by in sorted(shifts, key=abs)[:NEAR_GAPS]]
            promising = sorted(starts[2:], key=lambda start: _misfit(family, start, sample))[:2]
            trials = filter(None, (_attempt(family, start, sample) for start in starts[:2] + promising))
            better = min(trials, key=lambda trial: trial.deviance, default=best)
            if not better.deviance < best.deviance - 1e-6 * best.unit:
                break
            best = better
    return best


def _misfit(family: Family, curve: Curve, sample: Sample) -> float:
    return float(np.fmin(np.linalg.norm(family.deviances(sample, curve.evaluate(sample.predictors))), math.inf))


def _attempt(family: Family, start: Curve, sample: Sample) -> Optimum | None:
    try:
        return minimise(family, start, sample)
    except InputError:
        return None


def _described(found: _Found, family: Family, sample: Sample) -> Solution:
    """Return the solution at the minimum of the deviance, with notes on what the edges of the range did to it."""
    (curve, _, _, converged, touching), solution = found
    solution = solution.with_curve(curve)
    if touching.any():
        edges = join([f"{edge:g}" for edge in np.unique(sample.y[touching])])
        note: str = Caution(
            f"The curve is held at {edges} in {name_rows(sample.rows[touching])}, since with {family.subject} it "
            "cannot go beyond. That makes the standard errors rough, so go by the intervals."
        )
        solution = solution.with_notes(last=[note])
    elif lost := _separated(family, curve, sample):
        levels = "none or all" if family.has_trials else "0"
        note = Fault(
            f"{join(lost)} cannot be determined: too few rows have a count other than {levels} (separation), so the "
            "fit keeps improving as the curve closes in on them; add rows where it changes, or fix a parameter."
        )
        return Solution(curve, (note,), undetermined=frozenset(lost) | solution.jumps, jumps=solution.jumps)
    if solution.converged and not converged and not solution.undetermined:
        return replace(solution, notes=(*solution.notes, UNSETTLED), converged=False)
    return solution


def _separated(family: Family, curve: Curve, sample: Sample) -> list[str]:
    """Return the parameters that only the rows at which the curve has levelled off at an edge could determine."""
    settled = family.at_edge(sample, curve.evaluate(sample.predictors))
    if not settled.any() or not np.isfinite(jacobian := curve.jacobian(sample.predictors)).all():
        return []
    flat = inverse_factor(jacobian * ~settled[:, None], True)[1]
    # Directions that change nothing at any row, however faintly, are those of a redundant parameter.
    evened = jacobian / np.maximum(np.abs(jacobian).max(axis=1, keepdims=True), 1e-300)
    if jacobian.any() and flat.shape[1] <= inverse_factor(evened, True)[1].shape[1]:
        return []
    moved = moves_along(curve.params_jacobian(), flat, 1e-9)
    return [name for name, loose in zip(curve.params, moved, strict=True) if loose]
