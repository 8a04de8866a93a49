"""A fit by a reweighting loss, for any model and with no start values.

A rough fit gives the first curve, and the coordinates to search in. The model's own solver has the last word: with
the final weights its least squares is the same curve, in coordinates that suit the points that count, and with all that
the solver has to say about it.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.curve import Curve, Solution
from leastwise.fitting.losses.noise import Noise
from leastwise.fitting.losses.norms import LeastAbsolute, LeastSquares
from leastwise.fitting.losses.robust import Reweighting, Weighing
from leastwise.fitting.models.base import Model
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.robust.descent import Reached, RobustDescent, Rows
from leastwise.fitting.robust.search import search_tangent
from leastwise.fitting.sample import Mask, Positions, Sample
from leastwise.fitting.severity import Caution, Fault

JUDGED_ROWS = 20_000
"""On a longer table, candidates are compared on so many rows."""
FAR_OUT = 3.5
"""An x is far out at so many times the length of the shortest stretch that holds half of them."""
EXACT = Caution(
    "Most of the points lie exactly on this curve, so the others get no weight and there is no standard error."
)
UNSETTLED = Fault("The weights did not settle, so this may not be the best curve; try another model or loss.")


@np.errstate(all="ignore")
def fit_robustly(model: Model, sample: Sample, noise: Noise, loss: Reweighting, options: ParameterOptions) -> Solution:
    """Return the best curve, with its `weighing`. The options have been checked."""
    rows = Rows(sample, noise)
    size = len(model.parameters(list(sample.predictors))) - len(options.fixed)
    loss.require_rows(len(sample.y), size)
    first, last, start = _stages(rows, loss, _first_curve(model, rows, loss, options))
    reached = last.run(_in_best_gaps(last, start))
    solution = _by_own_solver(model, last, reached, options)

    def finished(solution: Solution) -> Solution:
        end = last.run(solution.curve)
        origin = end.curve
        if first is not last:
            with suppress(InputError):  # This is the curve that gave the scale, in the same coordinates.
                origin = origin.refit(first.weighted(start), LeastSquares())
        # A script goes on from the origin, and cannot move a jump.
        is_jump = [name in solution.jumps for name in origin.nonlinear]
        is_jump = [False] * (len(origin.coordinates) - len(is_jump)) + is_jump
        first_coordinates = np.where(is_jump, end.curve.coordinates, origin.coordinates)
        weights, exact = last.weights(end.errors, end.scale), end.scale <= rows.least_scale
        settled = end.converged or bool(solution.undetermined)
        notes = [*solution.notes, *[EXACT] * (exact and not weights.all()), *[UNSETTLED] * (not settled)]
        return replace(
            solution,
            curve=end.curve,
            notes=tuple(notes),
            converged=solution.converged and settled,
            rss=None,
            weighing=Weighing(loss, 0.0 if exact else end.scale, weights, first_coordinates),
        )

    return finished(replace(solution, alternatives=tuple(map(finished, solution.alternatives))))


@np.errstate(all="ignore")
def refit_robustly(curve: Curve, sample: Sample, noise: Noise, loss: Reweighting) -> Curve:
    """Return the optimum nearest to a curve."""
    loss.require_rows(len(sample.y), len(curve.coordinates))
    _, last, start = _stages(Rows(sample, noise), loss, curve)
    return last.run(_in_best_gaps(last, start)).curve


def _stages(rows: Rows, loss: Reweighting, curve: Curve) -> tuple[RobustDescent, RobustDescent, Reached]:
    """Return the descent that finds the scale, the one that finds the curve, and where the first ends."""
    first = RobustDescent(rows, loss.resistant_start or loss)
    start = first.run(curve)
    return first, RobustDescent(rows, loss, start.scale) if loss.resistant_start else first, start


def _in_best_gaps(descent: RobustDescent, start: Reached) -> Curve:
    """Return the curve with each jump in the best gap nearby.

    A row to which the first stage gave no weight may be on the wrong side of a jump, where it would never get any.
    """
    curve, rows = start.curve, descent.rows
    for name in sorted(curve.jumps):
        from leastwise.fitting.solvers.local.wrapped import in_nearby_gaps  # It loads the formula language.

        trials = [curve, *in_nearby_gaps(curve, name, rows.sample)]
        curve = min(trials, key=lambda trial: descent.total(rows.errors(trial), start.scale))
    return curve


def _first_curve(model: Model, rows: Rows, loss: Reweighting, options: ParameterOptions) -> Curve:
    """Return the curve from which to descend on all rows."""
    if loss.resistant_start is None:
        return _rough_curve(model, rows.scaled, options)
    descent = RobustDescent(rows.thinned(JUDGED_ROWS), loss.resistant_start)
    # A minimum that is followed is close already, so it can be judged where it stands.
    steps = 0 if options.follow else 6
    found = [
        descent.run(candidate, steps=50 if candidate.linear else steps, tolerance=1e-4)
        for curve in _rough_curves(model, rows, options)
        for candidate in _candidates(curve, rows, options)
    ]
    best = min(found, key=lambda reached: reached.scale)
    # Without the wrong points, the model's own search may find a better curve, or this one in better coordinates.
    with suppress(InputError):
        if len(_inner_rows(rows.sample)) < len(rows.sample.y) if best.curve.linear else not options.follow:
            kept = RobustDescent(descent.rows, loss, best.scale).weighted(best)
            again = descent.run(model.solve(kept, LeastSquares(), options).curve, steps=6, tolerance=1e-4)
            best = again if again.scale < best.scale * (1 + 1e-4) else best
    return best.curve


def _rough_curves(model: Model, rows: Rows, options: ParameterOptions) -> list[Curve]:
    """Return a rough fit and, if some rows are far out in x, one of the others too."""
    curves, refusal, inner = [], None, _inner_rows(rows.sample)
    for sample in [rows.scaled] if len(inner) == len(rows.sample.y) else [rows.scaled.take(inner), rows.scaled]:
        try:
            curves.append(_rough_curve(model, sample, options))
        except InputError as error:
            refusal = error
    if refusal and not curves:
        raise refusal
    return curves


def _rough_curve(model: Model, sample: Sample, options: ParameterOptions) -> Curve:
    """Fit in norm 1 where that is quick, and otherwise weigh down the points that stand apart from their neighbours."""
    if model.direct:
        return model.solve(sample, LeastAbsolute(), options).curve
    from leastwise.fitting.solvers.search.subsample import in_order, without_outliers

    sample = in_order(sample.thinned(JUDGED_ROWS))
    sample = next(without_outliers(sample, np.full(len(sample.y), np.median(sample.y)), growth=0), sample)
    return model.solve(sample, LeastSquares(), options).curve


def _inner_rows(sample: Sample) -> Positions:
    inner: Mask = np.ones(len(sample.y), bool)
    for column in sample.predictors.values():
        some = np.sort(column[:: len(column) // 2000 + 1])
        highs = some[len(some) // 2 :]
        shortest = int(np.argmin(lengths := highs - some[: len(highs)]))
        middle = highs[shortest] - lengths[shortest] / 2
        inner &= np.abs(column - middle) <= (FAR_OUT * lengths[shortest] or np.inf)
    return np.flatnonzero(inner)


def _candidates(curve: Curve, rows: Rows, options: ParameterOptions) -> Iterator[Curve]:
    """Yield curves of the same model from which a descent may lead to the least scale."""
    if not len(curve.coordinates):
        yield curve
        return
    if curve.linear:
        yield from map(curve.at, search_tangent(curve, rows))
        return
    # These load the formula language, which a polynomial does not wait for.
    from leastwise.fitting.robust.formula_search import search_formula
    from leastwise.fitting.solvers.local.curve import FormulaCurve
    from leastwise.fitting.solvers.local.wrapped import Wrapped

    yield curve
    formula = curve.inner if isinstance(curve, Wrapped) else curve
    if not isinstance(formula, FormulaCurve):
        yield from map(curve.at, search_tangent(curve, rows))
        return
    followed = set(options.follow) >= set(curve.params)
    if given := options.follow if followed else options.start:
        yield curve.at(formula.problem.point({**curve.params, **given}))
    if (options.search and not followed) or not curve.nonlinear:
        yield from map(curve.at, search_formula(formula, rows))


def _by_own_solver(model: Model, descent: RobustDescent, reached: Reached, options: ParameterOptions) -> Solution:
    """Return the model's fit by least squares with the weights that have been reached."""
    sample, params = descent.weighted(reached), reached.curve.params
    try:
        solution = model.solve(sample, LeastSquares(), options)
    except InputError as error:
        raise InputError(f"The points that agree best are too alike for a robust fit. Of those: {error}") from None
    if solution.curve.linear:
        return solution
    found = descent.total(descent.rows.errors(solution.curve), reached.scale)
    if found <= descent.total(reached.errors, reached.scale) * (1 + 1e-6) + 1e-6:
        return solution
    return model.solve(sample, LeastSquares(), replace(options, start=params, follow=params))
