"""Fitting joined lines or levels: where to start from, and what to say of the result."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import numpy as np

from leastwise.errors import InputError, join
from leastwise.fitting.curve import Solution
from leastwise.fitting.formula.parse import Formula
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.noise import unweigh, weigh
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import Array, Sample
from leastwise.fitting.severity import Caution
from leastwise.fitting.solvers.local.descent import Minimum
from leastwise.fitting.solvers.local.diagnosis import diagnose
from leastwise.fitting.solvers.local.problem import pose
from leastwise.fitting.solvers.pieces.curve import PiecesCurve
from leastwise.fitting.solvers.pieces.descent import MOST_SCANNED, Breaks, Shape

TRIED_RIVALS = 4
"""So many of the minima of least squares are starts for another loss."""
MOST_REWEIGHTINGS = 3
MOST_SEARCHED = 4
"""With more breaks, the search for typed formulas adds little but time."""
BETTER_ELSEWHERE = Caution(
    "The breaks fit better elsewhere than near their starts; clear the starts to get the best places."
)


@np.errstate(all="ignore")
def fit_pieces(formula: Formula, shape: Shape, sample: Sample, loss: Loss, options: ParameterOptions) -> Solution:
    """Return the best curve, or the best near the places that the options start from or follow."""
    breaks = Breaks(shape, pose(formula, options), sample, loss)
    followed = set(options.follow) == set(formula.parameters)
    given = {**(options.follow if followed else options.start), **options.fixed}
    places = np.array([given.get(name, np.nan) for name in shape.breaks], float)
    if followed or not options.search:
        near = breaks.nearest(_filled(breaks, places))
        # Joints that are followed have slopes to go by, and have to keep up with a drag.
        return _solution(breaks, near if followed and shape.joined else breaks.scanned(near))
    best = _best(breaks)
    if not any(name in options.start and name not in options.fixed for name in shape.breaks):
        return _solution(breaks, best)
    near = breaks.scanned(breaks.nearest(_searched_around(breaks, places)))
    solution = _solution(breaks, near)
    if near.loss <= best.loss * (1 + 1e-6) + best.rounding:
        return solution
    return replace(solution, notes=(*solution.notes, BETTER_ELSEWHERE), alternatives=(_solution(breaks, best),))


def _filled(breaks: Breaks, places: Array) -> Array:
    """Return the places, with those that are missing spread evenly over the rows between the others."""
    sums, known = breaks.placing.sums, np.flatnonzero(np.isfinite(places))
    ranks = np.interp(range(len(places)), [-1, *known, len(places)], [0, *sums.rank(places[known]), sums.size - 1])
    return np.where(np.isfinite(places), places, sums.place(ranks))


def _searched_around(breaks: Breaks, places: Array) -> Array:
    """Return the places, with those that are missing where they fit best while the others are held."""
    placing, known = breaks.placing, np.isfinite(places)
    ranks = placing.allowed(placing.sums.rank(_filled(breaks, places)))
    return placing.sums.place(placing.pinning(ranks, known).best().ranks[0])


def _best(breaks: Breaks) -> Minimum:
    if breaks.is_plain:
        return breaks.settled(breaks.placing.best().ranks[0])
    few, sums = replace(breaks, sample=breaks.sample.thinned(MOST_SCANNED)), breaks.placing.sums
    try:
        starts = list(_starts(few))
    except InputError:  # The thinned rows may leave none to a piece between pinned breaks.
        few, starts = breaks, list(_starts(breaks))
    best = min(map(few.nearest, np.unique(starts, axis=0)), key=lambda found: found.loss)
    for _ in range(0 if breaks.loss.quadratic else MOST_REWEIGHTINGS):
        found = few.nearest(_best_places(replace(few, sample=_reweighted(few, best)))[0])
        if not found.loss < best.loss * (1 - 1e-9):
            break
        best = found
    best = few.scanned(best)
    if len(few.sample.y) == len(breaks.sample.y):
        return best
    # A narrow piece may show only among all the rows.
    ends = breaks.nearest(few.places(best.point)), breaks.nearest(sums.place(breaks.placing.best().ranks[0]))
    return breaks.scanned(min(ends, key=lambda found: found.loss))


def _best_places(breaks: Breaks) -> Array:
    return breaks.placing.sums.place(breaks.placing.best().ranks)


def _starts(breaks: Breaks) -> Iterator[Array]:
    """Yield places from which to descend in a problem that is not plain least squares."""
    # A plain problem does not wait for these to be imported.
    from leastwise.fitting.solvers.search.solve import fit_formula
    from leastwise.fitting.solvers.search.subsample import in_order, without_outliers

    rivals = _best_places(breaks)
    yield from rivals[np.sort(np.unique(rivals, axis=0, return_index=True)[1])[:TRIED_RIVALS]]
    sample, formula, options = in_order(breaks.sample), breaks.problem.compiled.formula, breaks.problem.options
    if breaks.loss.growth < 2:
        for tamed in without_outliers(sample, np.full(len(sample.y), np.median(sample.y)), growth=0):
            yield _best_places(replace(breaks, sample=tamed))[0]
    # The placing knows nothing of a slope or a level that is held.
    if {*options.fixed, *options.bounds}.difference(breaks.shape.breaks) and len(breaks.sizes) <= MOST_SEARCHED:
        with suppress(InputError):
            params = fit_formula(formula, sample, breaks.loss, options, formula.text).curve.params
            yield np.sort([params[name] for name in breaks.shape.breaks])


def _reweighted(breaks: Breaks, near: Minimum) -> Sample:
    """Return the rows with error bars that make least squares pull about as the loss does near a minimum."""
    sample, loss = breaks.sample, breaks.loss
    errors = breaks.problem.errors(near.point, sample)
    sizes = np.maximum(np.abs(errors), np.abs(errors).mean() / 4 or 1.0)
    weights = (sizes / sizes.max()) ** (min(loss.growth, 6) - 2) * np.abs(loss.share - (errors < 0))
    return replace(sample, sigma=unweigh(weights**-0.5, sample.sigma))


def _solution(breaks: Breaks, minimum: Minimum) -> Solution:
    problem, shape, sample, loss, sums = breaks.problem, breaks.shape, breaks.sample, breaks.loss, breaks.placing.sums
    ranks = sums.rank(breaks.places(minimum.point))
    # The equation's digits have to keep the rows beside a jump on their sides.
    shown = np.concatenate([np.linspace(0, sums.size - 1, 256), ranks, ranks - 1]).round().clip(0, sums.size - 1)
    jumps = frozenset(() if shape.joined else problem.compiled.nonlinear)
    places = {"x": sums.place(np.unique(shown))}
    curve = PiecesCurve(problem, minimum.point, breaks.sizes, places, jumps=jumps, shape=shape)
    found = diagnose(problem, minimum, breaks.sizes, float(np.linalg.norm(weigh(sample.y, sample.sigma))), jumps)
    pinned = problem.pinned(minimum.point, sample, loss)
    notes = *found.notes, *_thin_pieces(breaks, breaks.places(minimum.point))
    return Solution(curve, notes, (), found.undetermined, pinned, minimum.converged, jumps=jumps)


def _thin_pieces(breaks: Breaks, places: Array) -> list[str]:
    """Return a note on the pieces that have no row to spare, and so fit whatever their rows are."""
    edges, x = [-np.inf, *places, np.inf], breaks.sample.x
    inside = (np.count_nonzero((low <= x) & (x < high)) for low, high in pairwise(edges))
    if not (thin := [str(k) for k, rows in enumerate(inside, 1) if rows <= 1 + breaks.shape.joined]):
        return []
    subject = f"Piece {thin[0]} rests" if len(thin) == 1 else f"Pieces {join(thin)} each rest"
    if breaks.shape.joined:
        return [
            Caution(f"{subject} on 2 rows at most, which may be stray ones or a jump; try fewer pieces, or levels.")
        ]
    return [Caution(f"{subject} on one row, which may be a stray one; try fewer pieces, or a robust loss.")]
