"""Norm 1 and quantiles, exactly, in little more than a few passes over the rows.

Twice the quantile loss is Σ|r| + (2τ - 1)Σr, so a quantile only adds a constant pull on the coefficients. So
does any row whose side of the curve is known. A rough fit tells the side of most rows: a few quasi-Newton steps
or, where those stall, the exact fit of a subsample (Portnoy and Koenker). Such rows are folded into the pull, and
the simplex method works on the band that is left. Rows found on the wrong side join it, until there are none.

Ties would stall the simplex method, so y is jittered. The vertex that results is then solved on the true y, and
certified afresh: its dual variables are within ±1, and each residual has its dual's sign or is 0 to rounding.
"""

import math
from functools import cache

import numpy as np

from leastwise.fitting.sample import Array, Positions
from leastwise.fitting.solvers.linear.approach import approach
from leastwise.fitting.solvers.linear.blocks import BLOCK, SHORT, blocks, thin
from leastwise.fitting.solvers.linear.problem import LinearProblem, LinearSolution
from leastwise.fitting.solvers.linear.simplex import Vertex, descend
from leastwise.fitting.solvers.linear.uniqueness import is_unique

DIRECT = 2500
"""Up to this many rows, a subsample would save the simplex method nothing."""
JITTER = 1e-10
BAND = 2.5


@cache
def _noise() -> Array:
    """Return a block of fixed noise, so that a fit depends on its data alone. Only its users wait for numpy.random."""
    noise = np.random.default_rng(1).uniform(-0.5, 0.5, BLOCK)
    noise.setflags(write=False)
    return noise


def least_absolute(problem: LinearProblem, quantile: float) -> LinearSolution | None:
    """Return the certified optimum, or None."""
    columns, tolerance = problem.orthonormal, problem.dual_tolerance
    tilt = 2 * quantile - 1
    reach = _reach(columns)
    residuals, width = _first_guess(problem, tilt)
    jitter = JITTER
    for _ in range(4):
        _add_jitter(residuals, reach, jitter)
        vertex = _solve(columns, residuals, reach, tilt, tolerance, width)
        if vertex is None:
            return None
        inverse = np.asarray(np.linalg.inv(columns.take(vertex.basis, 1)), dtype=float)
        coefficients = _through(problem, vertex.basis, inverse)
        residuals = problem.residuals(coefficients)
        zeros = _zeros(problem, coefficients, residuals, vertex.basis, inverse, reach)
        residuals[zeros] = 0
        if not len(_on_wrong_side(residuals, vertex.signs)):
            return _certified(problem, coefficients, vertex, inverse, zeros, tilt)
        # The jitter was larger than some true residuals. Go on from here with less.
        jitter, width = jitter * 1e-3, 50 * len(columns)
    return None


def _first_guess(problem: LinearProblem, tilt: float) -> tuple[Array, int | None]:
    """Return residuals of a curve near the optimum, and how many rows may yet change sides; or y and None."""
    size, count = problem.columns.shape
    doubtful = math.inf
    for progress in approach(problem, 1, tilt, patience=2) if count > SHORT else ():
        # A row that changes sides changes the gradient by about 2 / √count; allow for many that do not.
        doubtful = 8 * progress.slope * math.sqrt(count)
        if doubtful < 500 + count / 50:
            break
    if doubtful < 1500 + count / 50:
        return problem.residuals(progress.coefficients), int(doubtful) + 30 * size
    return problem.y.copy(), None


def _reach(columns: Array) -> Array:
    """Return the length of each row: how far a step of 1 can move its residual."""
    squares = np.einsum("ij,ij->j", columns, columns)
    squares += 1e-300
    return np.asarray(np.sqrt(squares, out=squares))


def _add_jitter(values: Array, reach: Array, share: float) -> None:
    """Move each value by about `share` of a typical one. `reach` carries any weight that a row has."""
    sizes = np.abs(thin(values, 200)) / thin(reach, 200)
    if not np.count_nonzero(sizes):
        sizes = np.abs(values) / reach
    sizes = sizes[sizes > 0]
    sizes.sort()
    amount = share * (sizes[len(sizes) // 2] if len(sizes) else 1.0)
    for number, part in enumerate(blocks(len(values))):
        # Each block has its own multiple, or rows that repeat from block to block would stay tied.
        values[part] += _noise()[: part.stop - part.start] * (amount * (1 + number * math.e % 1)) * reach[part]


def _solve(
    columns: Array, y: Array, reach: Array, tilt: float, tolerance: float, width: int | None = None
) -> Vertex | None:
    """Return the optimal vertex. `width` is a guess at how many rows change sides between 0 and there."""
    size, count = columns.shape
    pull = tilt * columns.sum(axis=1) if tilt else np.zeros(size)
    if width and (vertex := _solve_near(columns, y, reach, pull, tolerance, width, tries=2)):
        return vertex
    # At this size, the subsample and the band that it leaves in doubt are about equal work.
    chosen = int((count * size) ** (2 / 3))
    if count <= DIRECT or chosen > count / 2:
        return descend(columns, y, pull, tolerance)
    start = _estimate(columns, y, reach, tilt, chosen)
    width = int(BAND * count * math.sqrt(size / chosen))
    vertex = _solve_near(columns, y - start @ columns, reach, pull, tolerance, width, tries=100)
    return vertex and vertex._replace(step=start + vertex.step)


def _estimate(columns: Array, y: Array, reach: Array, tilt: float, chosen: int) -> Array:
    """Return the fit of a subsample. Rows are drawn in proportion to their reach, so none that steers is missed."""
    totals = reach.cumsum()
    spacing = totals[-1] / chosen
    drawn = totals.searchsorted((np.arange(chosen) + 0.5 + 0.999 * np.resize(_noise(), chosen)) * spacing)
    rows = drawn[np.append(True, drawn[1:] != drawn[:-1])]
    weights = np.diff(np.append(drawn.searchsorted(rows), chosen)) * spacing / reach[rows]
    vertex = _solve(columns.take(rows, 1) * weights, y[rows] * weights, reach[rows] * weights, tilt, 1e-6)
    return np.zeros(len(columns)) if vertex is None else vertex.step


def _solve_near(
    columns: Array, residuals: Array, reach: Array, pull: Array, tolerance: float, width: int, tries: int
) -> Vertex | None:
    """Return the optimal vertex, given that it is near 0: few rows beyond the nearest `width` change sides."""
    count = len(residuals)
    distances = np.abs(residuals)
    distances /= reach
    ladder = np.sort(thin(distances, max(500, 50 * count // width)))
    signs = np.copysign(1.0, residuals)
    near = np.zeros(count, dtype=bool)
    step = np.zeros(len(columns))
    current = residuals
    for _ in range(tries):
        near |= distances <= (ladder[len(ladder) * width // count] if width < count else np.inf)
        rows = near.nonzero()[0]
        signs[rows] = 0
        vertex = descend(columns.take(rows, 1), current[rows], pull + columns @ signs, tolerance)
        if vertex is not None:
            moved = (step + vertex.step) @ columns
            np.subtract(residuals, moved, out=moved)
            wrong = _on_wrong_side(moved, signs)
            if not len(wrong):
                signs[rows] = vertex.signs
                return Vertex(step + vertex.step, rows[vertex.basis], signs)
            if len(wrong) <= width:
                near[wrong] = True
                step, current = step + vertex.step, moved
                width += width // 8
                continue
        if len(rows) == count:
            break
        width *= 2
    return None


def _on_wrong_side(residuals: Array, signs: Array) -> Positions:
    return (residuals * signs < 0).nonzero()[0]


def _through(problem: LinearProblem, basis: Positions, inverse: Array) -> Array:
    """Return the coefficients that pass through the rows of `basis`, refined once to keep small rows exact."""
    matrix, y = problem.columns.take(basis, 1).T, problem.y[basis]
    coefficients = np.linalg.solve(matrix, y)
    return coefficients + problem.step((y - matrix.dot(coefficients)).dot(inverse))


def _zeros(
    problem: LinearProblem, coefficients: Array, residuals: Array, basis: Positions, inverse: Array, reach: Array
) -> Positions:
    """Return the rows whose residual is within its own rounding error and that which the basis passes on to it."""
    errors = problem.rounding(coefficients, basis) + np.abs(residuals[basis])
    rows = (np.abs(residuals) <= reach * (4 * sum(errors.dot(np.abs(inverse)).tolist()))).nonzero()[0]
    if len(rows) == len(basis):
        return basis
    inherited = errors @ np.abs(inverse @ problem.orthonormal.take(rows, 1))
    return rows[np.abs(residuals[rows]) <= problem.rounding(coefficients, rows) + inherited]


def _certified(
    problem: LinearProblem, coefficients: Array, vertex: Vertex, inverse: Array, zeros: Positions, tilt: float
) -> LinearSolution | None:
    columns, basis, tolerance = problem.orthonormal, vertex.basis, 30 * problem.dual_tolerance
    # numpy sums pairwise. In a dot product, the rounding of many equal terms would all go one way.
    pulls = [(columns[:, part] * (vertex.signs[part] + tilt)).sum(axis=1) for part in blocks(len(problem.y))]
    dual = -inverse.dot(sum(pulls))
    if not (largest := np.abs(dual).max()) <= 1 + tolerance:
        return None
    unique = bool(largest < 1 - tolerance)
    if not unique:
        inside = np.abs(dual) < 1 - tolerance
        sides = vertex.signs.copy()
        sides[basis] = np.where(inside, 0, np.sign(dual))
        unique = is_unique(columns[:, basis[inside]], columns.take(zeros, 1) * sides[zeros])
    return LinearSolution(coefficients, unique, tuple(sorted(basis.tolist())))
