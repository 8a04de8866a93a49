"""The smoothing spline in least squares, for every smoothness at once.

It minimises Σ w·(y - f)² + λ·∫ f″². Demmler and Reinsch (1975) turn the splines into modes that are orthogonal in both
terms: two straight lines, and then ever shorter waves. The fit keeps the share d / (d + λ) of a mode whose weighted sum
of squares is d. Those shares add up to the effective number of parameters, so trying a λ takes no pass over the rows.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from leastwise.fitting.sample import Array
from leastwise.fitting.solvers.smoothing.basis import Gaps, choose_knots

KNOTS = (50, 150, 450)
"""The numbers of knots that are tried in turn, until there are three for each effective parameter."""
_DECADES = np.linspace(-22, 6, 141)
"""The λ that are tried first, as powers of ten of the greatest d."""
_EXACT = 1e-13
"""A sum of squares that is this share of that of y is lost in rounding."""


class Wanted(NamedTuple):
    """The effective parameters that a fit may have. Between these the data choose."""

    fewest: float
    most: float
    counted: bool = False
    """Whether the weights are those of counts, which scatter at least as much as they say."""
    by_likelihood: bool = False
    """Whether the choice is by restricted likelihood, and not by AICc."""


@dataclass(frozen=True, eq=False)
class Modes:
    gaps: Gaps
    cubics: Array
    sizes: Array
    """The weighted sum of squares of each mode."""

    @classmethod
    def of(cls, gaps: Gaps, weights: Array) -> Self:
        values, vectors = np.linalg.eigh(gaps.products(weights))
        roots = np.sqrt(values.clip(0))[..., None] * vectors.mT

        def rows(cubics: Array) -> Array:
            """Return a short matrix with the same products as the weighted design."""
            return (roots @ cubics).reshape(-1, cubics.shape[-1])

        lines, bends = gaps.lines(), gaps.bends()
        lines = lines @ np.linalg.inv(np.linalg.qr(rows(lines), mode="r"))
        bends -= lines @ (rows(lines).T @ rows(bends))
        # Singular values keep twice the digits that eigenvalues would, which x that span decades need.
        _, singular, right = np.linalg.svd(np.linalg.qr(rows(bends), mode="r"))
        return cls(gaps, np.concatenate([lines, bends @ right.T], axis=-1), np.append([1, 1], singular**2))

    @property
    def penalised(self) -> Array:
        return np.append([0, 0], np.ones(len(self.sizes) - 2))

    def shares(self, penalty: Array | float) -> Array:
        """Return the share of each mode that the fit keeps; for several λ, a row for each."""
        return self.sizes / (self.sizes + np.multiply.outer(penalty, self.penalised))

    def pulls(self, weighted: Array) -> Array:
        """Return the sum over the rows of these values times each mode."""
        return np.tensordot(self.gaps.sums(weighted), self.cubics, 2)

    def normal_matrix(self, weights: Array) -> Array:
        """Return the sums of the products of the modes, with other weights."""
        return np.tensordot(self.cubics, self.gaps.products(weights) @ self.cubics, ((0, 1), (0, 1)))


class Smooth(NamedTuple):
    """A spline, as a coefficient for each mode."""

    modes: Modes
    penalty: float
    coefficients: Array

    @property
    def cubics(self) -> Array:
        return self.modes.cubics @ self.coefficients

    @property
    def values(self) -> Array:
        return self.modes.gaps.values(self.cubics)

    @property
    def effective_parameters(self) -> float:
        return float(self.modes.shares(self.penalty).sum())


def smooth(x: Array, places: Array, y: Array, weights: Array, wanted: Wanted) -> Smooth:
    """Return the spline of rows in order of x, on as few of the `places` as serve for knots."""
    for most in KNOTS:
        is_last = most >= min(len(places), KNOTS[-1])
        if is_last or 3 * wanted.fewest <= most:
            found = _on_knots(Modes.of(Gaps(x, choose_knots(places, most)), weights), y, weights, wanted)
            enough = 3 * found.effective_parameters <= most
            # Waves that are too short for the knots to follow show as runs in the residuals.
            if is_last or wanted.fewest == wanted.most or (enough and not _has_runs((y - found.values) * weights**0.5)):
                break
    return found


def _has_runs(errors: Array) -> bool:
    errors = errors / (np.abs(errors).max() or 1)
    return bool(errors[1:] @ errors[:-1] > 3 * (errors @ errors) / math.sqrt(len(errors)))


def _on_knots(modes: Modes, y: Array, weights: Array, wanted: Wanted) -> Smooth:
    level = float(weights @ y / weights.sum())
    unit = float(np.abs(y - level).max()) or 1.0
    centred = (y - level) / unit
    pulls, total, n = modes.pulls(weights * centred), float(weights @ centred**2), len(y)

    def misfit(left: Array, rows: int) -> Array:
        """Return -2 ln L for each row, but for a constant, at the likeliest scale for this sum of squares."""
        logs = np.log(np.maximum(left, _EXACT * total + 1e-300) / rows) + 2 * math.log(unit)
        return np.where(logs < 0, np.expm1(logs), logs) if wanted.counted else logs

    def criterion(penalties: Array) -> Array:
        shares, divisors = modes.shares(penalties), modes.sizes + penalties[:, None] * modes.penalised
        if wanted.by_likelihood:
            cost = np.log1p(modes.sizes[2:] / penalties[:, None]).sum(axis=1) / (n - 2)
            return misfit(total - (1 / divisors) @ pulls**2, n - 2) + cost
        size = shares.sum(axis=1)
        cost = np.where(size < n - 2, 2 * (size + 1) / (n - size - 2), np.inf)
        return misfit(total - ((2 - shares) / divisors) @ pulls**2, n) + cost

    def with_size(size: float) -> float:
        return _lowest(lambda penalties: np.abs(modes.shares(penalties).sum(axis=1) - size), modes, 7)

    penalty = with_size(wanted.most) if wanted.fewest == wanted.most else _lowest(criterion, modes, 3)
    if not wanted.fewest - 1e-6 <= (size := modes.shares(penalty).sum()) <= wanted.most + 1e-6:
        penalty = with_size(min(max(size, wanted.fewest), wanted.most))
    coefficients = unit * pulls / (modes.sizes + penalty * modes.penalised)
    coefficients[0] += level / modes.cubics[0, 0, 0]
    return Smooth(modes, penalty, coefficients)


def _lowest(function: Callable[[Array], Array], modes: Modes, grids: int) -> float:
    """Return the λ at which a function is lowest, on so many ever finer grids. Of equals, the greatest."""
    decades = _DECADES[::-1]
    for _ in range(grids):
        best = int(function(modes.sizes[2] * 10**decades).argmin())
        around = decades[max(best - 1, 0) : best + 2]
        found, decades = decades[best], np.linspace(around[0], around[-1], 21)
    return float(modes.sizes[2] * 10**found)
