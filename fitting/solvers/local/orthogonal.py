"""Errors on x as well as y: orthogonal distance regression.

    minimise Σ ((y - f(x + δ)) / sigma)² + (δ / x_sigma)²   over the coordinates and every δ

Each δ occurs in one term only, so for any curve all are found at once, by moving each point to its nearest place on
the curve. That leaves a least-squares problem in the coordinates alone, whose residuals are the distances. A distance
is stationary in its δ, so its derivative is that of f at x + δ, over the effective sigma.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.curve import UNDEFINED, Curve, Solution
from leastwise.fitting.losses.distances import distances, effective_sigma, moved, nearest_x
from leastwise.fitting.losses.noise import weigh
from leastwise.fitting.sample import Array, Sample
from leastwise.fitting.severity import Fault

FIRST_STEP = 100.0
"""The most that the first step moves a coordinate, in its errors. The solver takes this from the size of its start."""
UNSETTLED = Fault("The fit with errors on x did not settle; check x_sigma, or try a simpler model.")


def fit_orthogonal(solution: Solution, sample: Sample) -> Solution:
    """Return the orthogonal fit that is nearest to an ordinary one, and likewise for each of its alternatives."""
    curve, converged = refit_orthogonal(solution.curve, sample)
    carried = solution.with_curve(curve)
    return replace(
        carried,
        notes=(*carried.notes, *([] if converged else [UNSETTLED])),
        alternatives=tuple(fit_orthogonal(other, sample) for other in solution.alternatives),
        converged=converged,
    )


@np.errstate(all="ignore")
def refit_orthogonal(curve: Curve, sample: Sample) -> tuple[Curve, bool]:
    """Return the nearest optimum, and whether the search for it converged.

    The solver sees each coordinate in units of its own error, so no offset or unit can upset it.
    """
    from scipy.optimize import least_squares

    if not len(start := curve.coordinates):
        return curve, True
    if not np.isfinite(curve.residuals(sample)).all():
        raise InputError(UNDEFINED)
    low, high = curve.limits
    units = 1 / np.hypot.reduce(_distance_jacobian(curve, sample, nearest_x(curve, sample)), axis=0, initial=0.0)
    units = np.minimum(np.where(np.isfinite(units) & (units > 0), units, 1), high - low)
    lower, upper = (FIRST_STEP + (bound - start) / units for bound in (low, high))

    @lru_cache(maxsize=1)
    def project(*scaled: float) -> tuple[Curve, Array]:
        trial = curve.at(start + units * np.subtract(scaled, FIRST_STEP))
        return trial, nearest_x(trial, sample)

    def misses(scaled: Array) -> Array:
        trial, x = project(*scaled)
        return distances(trial, sample, moved(sample, x))

    def slopes(scaled: Array) -> Array:
        trial, x = project(*scaled)
        return _distance_jacobian(trial, sample, x) * units

    first = np.full(len(start), FIRST_STEP)
    found = least_squares(misses, first, slopes, (lower, upper), x_scale=1, ftol=1e-14, xtol=1e-10, max_nfev=300)
    # The solver stays strictly inside the bounds, so a coordinate that one has stopped is put on it.
    stopped = np.select([found.x < lower + 1e-5, found.x > upper - 1e-5], [-np.inf, np.inf], found.x)
    is_as_good = np.sum(misses(stopped) ** 2) <= 2 * found.cost * (1 + 1e-6) + 1e-6
    return project(*(stopped if is_as_good else found.x))[0], bool(found.success)


def _distance_jacobian(curve: Curve, sample: Sample, x: Array) -> Array:
    """Return the derivatives of the distances by the coordinates, given each point's nearest x."""
    jacobian = weigh(curve.jacobian(moved(sample, x)).T, effective_sigma(curve, sample, x)).T
    return -np.nan_to_num(jacobian, posinf=0, neginf=0)
