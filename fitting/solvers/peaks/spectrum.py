"""The rows on which peaks are searched for."""

from collections.abc import Mapping, Sequence

import numpy as np

from leastwise.fitting.losses.noise import relative_weights
from leastwise.fitting.sample import Array, Sample
from leastwise.fitting.solvers.peaks.shapes import ORIGIN


class Spectrum:
    """Weighted rows in order of x, less what the baseline can fit, and scaled to length 1."""

    def __init__(self, rows: Sample, coefficients: Sequence[str], fixed: Mapping[str, float]) -> None:
        """`coefficients` are the names of the baseline's, by rising power."""
        self.x, self._names, weights = rows.x, coefficients, relative_weights(rows.sigma)
        self.weights = np.ones(len(rows.y)) if weights is None else weights
        held = {power: fixed[name] for power, name in enumerate(coefficients) if name in fixed}
        x = self.x - fixed.get(ORIGIN, 0.0)
        y = (rows.y - sum(value * x**power for power, value in held.items())) * self.weights
        # With a coefficient held, the others would mean something else if x were counted from elsewhere.
        self._middle = 0.0 if held else x.mean()
        self._reach = np.abs(x - self._middle).max() or 1.0
        self._powers = [power for power in range(len(coefficients)) if power not in held]
        columns = np.vander((x - self._middle) / self._reach, len(coefficients), increasing=True)
        basis, self._triangle = np.linalg.qr(columns[:, self._powers] * self.weights[:, None])
        self.baseline = np.ascontiguousarray(basis.T)
        """Orthonormal rows for all that the baseline can be."""
        self._removed = self.baseline @ y
        rest, length = y - self._removed @ self.baseline, float(np.hypot.reduce(y))
        # What rounding leaves of a perfect baseline must not be blown up into peaks.
        self.scale = max(float(np.hypot.reduce(rest)), 1e-9 * length) or 1.0
        self.target = rest / self.scale

    def coefficients(self, shares: Array) -> dict[str, float]:
        """Return the baseline's free coefficients, given how much of each of its rows fits the `target`."""
        scaled, plain = np.zeros(len(self._names)), np.zeros(1)
        scaled[self._powers] = np.linalg.lstsq(self._triangle, self._removed + shares * self.scale)[0]
        for coefficient in scaled[::-1]:
            plain = np.convolve(plain, [-self._middle, 1]) / self._reach
            plain[0] += coefficient
        return dict(zip(self._names, plain.tolist(), strict=False))
