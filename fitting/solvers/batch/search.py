"""The search for the least-squares minimum of many series at once.

Each series descends from the candidate that suits it best. That settles it if the curve is so clear that no other could
compete. The rest descend from several more, round by round, until enough of them agree. An end that runs away or
turns into a step is not `sound`: it is for the descent of one curve, which can say what is wrong with it.
"""

import numpy as np

from leastwise.fitting.losses.noise import Noise
from leastwise.fitting.sample import Array, Mask, Positions
from leastwise.fitting.solvers.batch.draws import Draws, is_slow
from leastwise.fitting.solvers.batch.forms import FormulaForm
from leastwise.fitting.solvers.batch.grid import Grid
from leastwise.fitting.solvers.batch.polish import Polished, polish
from leastwise.fitting.solvers.batch.projection import SeriesProjection
from leastwise.fitting.solvers.batch.stack import Stack
from leastwise.fitting.solvers.batch.symmetry import tidied_ends
from leastwise.fitting.solvers.batch.weights import with_error_bars
from leastwise.fitting.solvers.search.algebra import INTERLEAVED
from leastwise.fitting.solvers.search.projection import EXACT, is_patterned
from leastwise.fitting.solvers.search.search import SAME, round_size

CLEAR = 100
"""A curve is clear if it explains so many times the variance of the noise."""
PRECISE = 0.3
"""The most that a nonlinear coordinate's standard error may be, as a share of its size, for one descent to do."""
AGREEING = 3


def search(draws: Draws, noise: Noise, stack: Stack) -> Polished:
    """Return each series' minimum, which is `sound` where it can be trusted. The caller silences warnings.

    A series that needs the search of one curve has no point.
    """
    compiled, everyone = draws.problem.compiled, np.arange(len(stack))
    rows = with_error_bars(noise, stack)
    projection, grid = SeriesProjection(draws.problem, rows), draws.grid(0)
    ends, squares = projection.descend_each(everyone, grid.candidates[grid.winners(rows, 1)[:, 0]], draws.sizes)
    if draws.mirrored:
        projection.try_mirrors(ends, squares, draws.sizes)
    found = _finished(draws, noise, stack, projection, ends)
    doubtful = everyone
    if len(compiled.components) == 1 and len(compiled.nonlinear) < 3 + len(compiled.waves):
        doubtful = np.flatnonzero(~(_is_clear(projection, stack, found) & _is_precise(draws, stack, found)))

    descents = round_size(len(compiled.nonlinear))[1]
    for number, lots in enumerate((descents // 2, descents), 1):
        if not len(doubtful) or not len((grid := draws.grid(number)).candidates):
            break
        doubtful = _try_more(draws, noise, stack, found, doubtful, grid, lots)
    unsure = doubtful[found.sound[doubtful]]
    # Where the noise leaves a parameter vague, a step between two rows may fit better than any gentle curve.
    vague = np.flatnonzero(~(found.sound & _is_precise(draws, stack, found)) & np.isfinite(found.losses))
    if len(vague) and (steep := draws.steep_grid()):
        _try_more(draws, noise, stack, found, vague, steep, descents // 2)
    found.sound[unsure], found.points[unsure] = False, np.nan
    found.sound[~_stays(draws, found)] = False
    if compiled.waves:
        # No periodogram has been taken of this series, so only a wave that leaves nothing to explain is trusted.
        slow = is_slow(draws.problem, found.points[:, draws.problem.split :], stack.x, stack.sizes - 1)
        found.sound[~(slow & _is_clear(projection, stack, found))] = False
        found.points[~found.sound] = np.nan
    return found


def _try_more(
    draws: Draws, noise: Noise, stack: Stack, found: Polished, doubtful: Positions, grid: Grid, lots: int
) -> Positions:
    """Improve what was found for some series by descents from the winners of lots. Return those still in doubt."""
    some, split = stack.take(doubtful), draws.problem.split
    rows = with_error_bars(noise, some, INTERLEAVED.take(found.fitted, doubtful))
    projection, series = SeriesProjection(draws.problem, rows), np.arange(len(some))
    starts = np.hstack([found.points[doubtful, None, split:], grid.candidates[grid.winners(rows, lots)]])
    owners = series.repeat(starts.shape[1])
    ends, squares = projection.descend_each(owners, starts.reshape(len(owners), -1), draws.sizes)
    ends, squares = ends.reshape(starts.shape), squares.reshape(len(some), -1)
    best, least = squares.argmin(axis=1), squares.min(axis=1)
    ends = ends[series, best]
    agreeing = np.count_nonzero(squares <= least[:, None] * (1 + SAME) + EXACT, axis=1)
    projection.try_mirrors(ends, least, draws.sizes)

    moved = ~found.sound[doubtful] | (least < squares[:, 0] * (1 - 1e-7) - EXACT)
    if moved.any():
        projection = SeriesProjection(draws.problem, rows.take(moved))
        again = _finished(draws, noise, some.take(moved), projection, ends[moved])
        changed = doubtful[moved]
        found.put(changed, again, ~(found.sound[changed] & again.sound & (found.losses[changed] < again.losses)))
    return doubtful[(agreeing < AGREEING) & np.isfinite(found.losses[doubtful])]


def _finished(draws: Draws, noise: Noise, stack: Stack, projection: SeriesProjection, ends: Array) -> Polished:
    """Tidy and polish an end for each series."""
    problem, series = draws.problem, np.arange(len(stack))
    points, squares = projection.completed(series, ends)
    tidy = tidied_ends(problem, points, draws.template)
    moved = np.flatnonzero((tidy != ends).any(axis=1))
    points[moved], twins = projection.completed(moved, tidy[moved])
    points[moved[~(np.abs(twins - squares[moved]) <= 1e-6 * twins + 1e4 * EXACT)]] = np.nan
    if draws.own is not None:
        # The user's start wins a tie, so that its labelling of the parameters stands.
        projection.records[:] = np.inf
        ends, own = projection.descend_each(series, np.tile(draws.own, (len(stack), 1)), draws.sizes)
        wins = np.flatnonzero(own <= squares * (1 + 1e-7) + EXACT)
        points[wins] = projection.completed(wins, ends[wins])[0]
    return polish(FormulaForm(problem), noise, stack, points)


def _is_clear(projection: SeriesProjection, stack: Stack, found: Polished) -> Mask:
    """Return for each series whether its curve stands far out of the noise, and leaves no pattern in it."""
    misses = (stack.y - found.fitted) * projection.weights
    variance = INTERLEAVED.dot(misses, misses) / (stack.sizes - found.points.shape[1])
    strong = INTERLEAVED.dot(projection.rest, projection.rest) > CLEAR * variance
    return found.sound & ((strong & ~is_patterned(found.errors, 3, stack.sizes)) | (variance < EXACT))


def _is_precise(draws: Draws, stack: Stack, found: Polished) -> Mask:
    scatter = np.sqrt(found.losses / (stack.sizes - found.points.shape[1]))
    return np.asarray((_errors(draws, found) * scatter[:, None] < PRECISE * _reach(draws, found)).all(axis=1))


def _stays(draws: Draws, found: Polished) -> Mask:
    """Return for each series whether its nonlinear coordinates all matter, and none is on its way to infinity."""
    reach = _reach(draws, found)
    still = np.abs(found.steps[:, draws.problem.split :]) < 1e-3 * reach
    matter = _errors(draws, found) * np.sqrt(found.losses)[:, None] < 1e3 * reach
    return np.asarray((still & matter).all(axis=1))


def _errors(draws: Draws, found: Polished) -> Array:
    """Return the standard errors of the nonlinear coordinates, for noise of size 1."""
    factors = found.factors[:, draws.problem.split :]
    return np.sqrt(INTERLEAVED.dot(factors, factors))


def _reach(draws: Draws, found: Polished) -> Array:
    return np.maximum(np.abs(found.points[:, draws.problem.split :]), draws.sizes)
