"""How far the coordinates of a fit may be from the truth, whichever method found that out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from leastwise.fitting.inference.scatter import Scatter
from leastwise.fitting.sample import Array, Sample

BLOCK = 4096
MOST_CARRIERS = 200
STUDENT, NORMAL = "Student's t", "normal"
"""The classical methods: where the scatter gives the size of the noise, and where that size is known."""
NO_DERIVATIVE = "The curve has no usable derivative at some of the points, so there is no interval."


def critical(level: float, dof: Any) -> Any:
    """Return how many standard errors a two-sided interval reaches: Student's t, or the normal at dof = ∞."""
    from scipy.special import stdtrit

    return -stdtrit(dof, (1 - level) / 2)


def lengths(rows: Array) -> Array:
    """Return the Euclidean length of each row, even where its square would overflow or underflow."""
    return np.hypot.reduce(rows, axis=-1, initial=0.0)


def leverages(basis: Array) -> Array:
    """Return the share that each row has in its own fitted value, for an orthonormal design."""
    return np.einsum("ij,ij->i", basis, basis)


def full_leverages(basis: Array, sample: Sample) -> Array:
    """Return the `leverages`, with what parameters that are absorbed in a joint fit add to them."""
    return leverages(basis) if sample.absorbed is None else leverages(basis) + sample.absorbed


def _in_blocks(function: Callable[[Array], Array], gradients: Array) -> Array:
    return np.concatenate([function(gradients[j : j + BLOCK]) for j in range(0, max(len(gradients), 1), BLOCK)])


@dataclass(frozen=True, eq=False)
class Carriers:
    """An error that is estimated from each row's own residual rests on the rows that carry the quantity.

    With a the weights of the rows in the quantity, they number (Σa²)² / Σa⁴, as in Satterthwaite's degrees of freedom.
    """

    whitening: Array
    rows: Array
    """The rows of the orthonormal design with most leverage; the others add little to Σa⁴."""

    @classmethod
    def of(cls, whitening: Array, basis: Array) -> Self:
        most = min(MOST_CARRIERS, len(basis))
        return cls(whitening, basis[np.argpartition(leverages(basis), -most)[-most:]])

    def count(self, gradients: Array) -> Array:
        """Return how many rows carry each quantity whose derivatives by the coordinates are a row."""
        whitened = gradients @ self.whitening
        weights = (whitened / np.maximum(lengths(whitened), 1e-300)[:, None]) @ self.rows.T
        return 1 / np.fmax(leverages(weights * weights), 1e-300)


@dataclass(frozen=True, eq=False)
class Allowance:
    """A resampled error is less sure where few rows carry it, and is multiplied by exp(strength / rows - offset)."""

    carriers: Carriers
    strength: float
    offset: float

    def factor(self, gradients: Array) -> Array:
        return np.exp(self.strength / self.carriers.count(gradients).clip(min=3) - self.offset)


@dataclass(frozen=True, eq=False)
class Spread:
    """The covariance of a fit's coordinates by one method, with all that turns it into intervals."""

    method: str
    factor: Array
    """F such that F @ F.T is the covariance of the coordinates."""
    dof: float
    scatter: Scatter | None = None
    """The noise of one new measurement, if the method tells it."""
    allowance: Allowance | None = None
    draws: Array | None = None
    """Resampled changes of the coordinates, one in each column, where their variance is no good measure."""
    carriers: Carriers | None = None
    """If given, a quantity has no more degrees of freedom than rows that carry it."""
    plain: "Spread | None" = None
    """The spread that this one replaces because the errors are correlated or unequal."""
    finding: str = ""
    """What in the residuals it allows for, as a clause."""
    inflation: float = 1.0
    """The greatest ratio of a standard error to the plain one."""

    def stderr(self, gradients: Array) -> Array:
        """Return the standard error of each quantity whose derivatives by the coordinates are a row."""
        return _in_blocks(self._stderr, gradients)

    def reach(self, level: float, gradients: Array) -> Array:
        """Return how many standard errors each quantity's interval reaches."""
        if self.carriers is None:
            return np.full(len(gradients), critical(level, self.dof))
        return np.asarray(critical(level, self.dofs(gradients)))

    def dofs(self, gradients: Array) -> Array:
        """Return the degrees of freedom of each quantity's standard error."""
        if self.carriers is None:
            return np.full(len(gradients), self.dof)
        return _in_blocks(self.carriers.count, gradients).clip(2, max(self.dof, 2))

    def plain_reach(self, level: float, gradients: Array) -> Array:
        """Return each quantity's `reach` in plain standard errors, which are the unit of a profile."""
        if self.plain is None:
            return self.reach(level, gradients)
        ratios = self.stderr(gradients) / self.plain.stderr(gradients)
        return self.reach(level, gradients) * np.where(np.isfinite(ratios), ratios, self.inflation)

    def step(self, gradient: Array) -> Array:
        """Return the likeliest change of the coordinates that raises a quantity by one standard error."""
        whitened = gradient @ self.factor
        length = lengths(whitened)
        if not length:
            return np.zeros_like(gradient)
        return self.factor @ (whitened / length) * (self.stderr(gradient[None])[0] / length)

    def _stderr(self, gradients: Array) -> Array:
        if self.draws is None:
            errors = lengths(gradients @ self.factor)
        else:
            # The standard error whose 95% interval holds 95% of the draws: a few wild ones cannot inflate it.
            rank = round(0.95 * self.draws.shape[1]) - 1
            errors = np.partition(np.abs(gradients @ self.draws), rank)[:, rank] / critical(0.95, self.dof)
        return errors if self.allowance is None else errors * self.allowance.factor(gradients)
