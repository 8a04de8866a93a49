"""How far the coordinates of a fit may be from the truth, whichever method found that out."""

from dataclasses import dataclass

import numpy as np

from leastwise.fitting.sample import Array


def critical(level: float, dof: float) -> float:
    """How many standard errors a two-sided interval reaches: Student's t, or the normal at dof = ∞."""
    from scipy.special import stdtrit

    return -float(stdtrit(dof, (1 - level) / 2))


def lengths(rows: Array) -> Array:
    """The Euclidean length of each row, even where its square would overflow or underflow."""
    return np.hypot.reduce(rows, axis=-1, initial=0.0)


@dataclass(frozen=True, eq=False)
class Spread:
    factor: Array
    """F such that F @ F.T is the covariance of the coordinates."""
    dof: float
    draws: Array | None = None
    """Resampled changes of the coordinates, one in each column, where their variance is no good measure."""

    def stderr(self, gradients: Array) -> Array:
        """The standard error of each quantity whose derivatives by the coordinates are a row."""
        if self.draws is None:
            return lengths(gradients @ self.factor)
        # The standard error whose 95% interval holds 95% of the draws: a few wild ones cannot inflate it.
        rank = round(0.95 * self.draws.shape[1]) - 1
        blocks = np.split(gradients, range(2000, len(gradients), 2000))
        reach = [np.partition(np.abs(block @ self.draws), rank)[:, rank].copy() for block in blocks]
        return np.concatenate(reach) / critical(0.95, self.dof)

    def step(self, gradient: Array) -> Array:
        """The likeliest change of the coordinates that raises a quantity by one standard error."""
        whitened = gradient @ self.factor
        length = lengths(whitened)
        if not length:
            return np.zeros_like(gradient)
        return self.factor @ (whitened / length) * (self.stderr(gradient[None])[0] / length)
