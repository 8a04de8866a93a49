"""How far the coordinates of a fit may be from the truth, whichever method found that out."""

from dataclasses import dataclass

import numpy as np

from leastwise.fitting.sample import Array

BLOCK = 4096


def critical(level: float, dof: float) -> float:
    """How many standard errors a two-sided interval reaches: Student's t, or the normal at dof = ∞."""
    from scipy.special import stdtrit

    return -float(stdtrit(dof, (1 - level) / 2))


def lengths(rows: Array) -> Array:
    """The Euclidean length of each row, even where its square would overflow or underflow."""
    return np.hypot.reduce(rows, axis=-1, initial=0.0)


@dataclass(frozen=True, eq=False)
class Allowance:
    """A resampled error rests on the rows that carry the quantity, and is less sure where those are few.

    With a the weights of the rows in the quantity, they number ν = (Σa²)² / Σa⁴, as in Satterthwaite's
    degrees of freedom. The error is multiplied by exp(strength / max(ν, 3) - offset).
    """

    whitening: Array
    rows: Array
    """The rows of the orthonormal design with most leverage; the others add little to Σa⁴."""
    strength: float
    offset: float

    def factor(self, gradients: Array) -> Array:
        whitened = gradients @ self.whitening
        weights = (whitened / np.maximum(lengths(whitened), 1e-300)[:, None]) @ self.rows.T
        weights *= weights
        return np.exp(self.strength * np.einsum("ij,ij->i", weights, weights).clip(max=1 / 3) - self.offset)


@dataclass(frozen=True, eq=False)
class Spread:
    method: str
    factor: Array
    """F such that F @ F.T is the covariance of the coordinates."""
    dof: float
    allowance: Allowance | None = None
    draws: Array | None = None
    """Resampled changes of the coordinates, one in each column, where their variance is no good measure."""

    def stderr(self, gradients: Array) -> Array:
        """The standard error of each quantity whose derivatives by the coordinates are a row."""
        if len(gradients) > BLOCK:
            return np.concatenate([self.stderr(gradients[j : j + BLOCK]) for j in range(0, len(gradients), BLOCK)])
        if self.draws is None:
            errors = lengths(gradients @ self.factor)
        else:
            # The standard error whose 95% interval holds 95% of the draws: a few wild ones cannot inflate it.
            rank = round(0.95 * self.draws.shape[1]) - 1
            errors = np.partition(np.abs(gradients @ self.draws), rank)[:, rank] / critical(0.95, self.dof)
        return errors if self.allowance is None else errors * self.allowance.factor(gradients)

    def step(self, gradient: Array) -> Array:
        """The likeliest change of the coordinates that raises a quantity by one standard error."""
        whitened = gradient @ self.factor
        length = lengths(whitened)
        if not length:
            return np.zeros_like(gradient)
        return self.factor @ (whitened / length) * (self.stderr(gradient[None])[0] / length)
