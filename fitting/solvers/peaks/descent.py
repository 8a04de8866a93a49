"""Least squares for a sum of peaks, with all peaks of a shape computed at once.

The peaks are a table with a row for each: its centre, its width and its form. The heights and the baseline are
eliminated (variable projection). Levenberg–Marquardt measures a step in each peak's own width, so that a faint peak
cannot leap out of the data, as it would if steps were scaled by their effect on the curve.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from leastwise.fitting.formula.parse import parse
from leastwise.fitting.formula.tape import Program
from leastwise.fitting.options import OPEN, ParameterOptions
from leastwise.fitting.sample import Array, Mask
from leastwise.fitting.solvers.local.compiled import with_derivatives
from leastwise.fitting.solvers.peaks.shapes import Peak
from leastwise.fitting.solvers.peaks.spectrum import Spectrum
from leastwise.fitting.solvers.search.projection import EXACT

CENTRE, WIDTH, FORM = range(3)
"""The columns of a table of peaks."""


class Fitted(NamedTuple):
    """A table of peaks with the best heights for it."""

    table: Array
    rows: Array
    """The baseline's rows, each peak's curve, and then for each column of the table the peaks' derivatives by it."""
    linear: Array
    loose: Mask
    """Which linear coordinates are not at a bound."""
    residuals: Array
    squares: float


class PeakDescent:
    """Descends from any table of peaks. The caller silences floating-point warnings."""

    def __init__(self, spectrum: Spectrum, peaks: Sequence[Peak], options: ParameterOptions) -> None:
        def limits(names: list[str]) -> Array:
            held = {"": 0.0, **options.fixed}
            ends = [(held[name], held[name]) if name in held else options.bounds.get(name, OPEN) for name in names]
            return np.array(ends).reshape(-1, 2).T

        self.spectrum, self.peaks = spectrum, peaks
        self.count, self.split = len(peaks), len(spectrum.baseline) + len(peaks)
        self.names = np.array([peak.cells for peak in peaks], dtype=str).reshape(-1, 3)
        self.low, self.high = limits(self.names.ravel().tolist()).reshape(2, self.count, 3)
        heights = limits([peak.height for peak in peaks]) / spectrum.scale
        self._box = np.hstack([np.tile([[-np.inf], [np.inf]], len(spectrum.baseline)), heights])
        self._columns = 3 if any(peak.form for peak in peaks) else 2
        # The free parameters, and the cells that each fills, column by column. Only a shared width fills several.
        cells, self._filled = self.names.T[: self._columns].ravel(), np.flatnonzero((self.low < self.high).T)
        free, first, self._fillers = np.unique(cells[self._filled], return_index=True, return_inverse=True)
        self._ties, self._first = (cells[:, None] == free).astype(float), self._filled[first]
        self._sharing = (self.names[:, WIDTH, None] == self.names[:, WIDTH]).astype(float)
        alike = defaultdict(list)
        for position, peak in enumerate(peaks):
            lone = Peak(0, peak.shape, "fwhm0")
            alike[lone.curve, lone.cells].append(position)
        self._alike = [
            (_program(*key), key[1], slice(None) if len(alike) == 1 else np.array(at)) for key, at in alike.items()
        ]

    def allowed(self, table: Array) -> Array:
        """Return the nearest table that keeps to what is held, bounded and shared."""
        table = table.clip(self.low, self.high)
        if self._sharing.sum() > self.count:
            table[:, WIDTH] = np.exp(self._sharing @ np.log(table[:, WIDTH]) / self._sharing.sum(axis=1))
        return table.clip(self.low, self.high)

    def fit(self, table: Array) -> Fitted:
        spectrum, base = self.spectrum, len(self.spectrum.baseline)
        rows = np.zeros((self.split + self._columns * self.count, len(spectrum.x)))
        rows[:base], blocks = spectrum.baseline, rows[base:].reshape(1 + self._columns, self.count, len(spectrum.x))
        for program, names, at in self._alike:
            *slopes, curves = program.run({"x": spectrum.x, **dict(zip(names, table[at].T[:, :, None], strict=True))})
            for block, values in zip(blocks, [curves, *slopes], strict=False):
                block[at] = values
        rows[base:] *= spectrum.weights
        columns = rows[: self.split]
        linear, loose = self._heights(columns @ columns.T, columns @ spectrum.target)
        residuals = spectrum.target - linear @ columns
        return Fitted(table, rows, linear, loose, residuals, float(np.fmin(residuals @ residuals, np.inf)))

    def run(self, here: Fitted, steps: int, record: float, tolerance: float, damping: float = 1.0) -> Fitted:
        """Descend until a step promises only `tolerance` of the sum of squares, or the `record` is out of reach."""
        first, equations = self._first, None
        low, high, identity = self.low.T.ravel()[first], self.high.T.ravel()[first], np.eye(len(first))
        columns, peaks = np.divmod(first, max(self.count, 1))
        for step in range(steps if len(first) and here.squares < np.inf else 0):
            cells, units = here.table.T.flatten(), np.where(columns == FORM, 1, here.table[peaks, WIDTH])
            values, (gradient, hessian) = cells[first], (equations := equations or self._equations(here, units))
            going = np.where(gradient > 0, values < high, values > low)
            weight = damping * here.squares + 1e-14 * hessian.trace() + 1e-300
            move = np.linalg.solve(hessian * going * going[:, None] + weight * identity, gradient * going)
            promised = move @ (gradient + weight * move)
            # Heavy damping makes any step promise little.
            if not promised * (1 + min(damping, 1) * len(here.residuals)) > tolerance * here.squares + EXACT:
                break
            move = move.clip(-1, 1)
            moved = np.where(columns == WIDTH, values * np.exp(move), values + move * units).clip(low, high)
            cells[self._filled] = moved[self._fillers]
            there = self.fit(cells.reshape(3, -1).T)
            gained = here.squares - there.squares
            damping *= 0.15 if gained > 0.7 * promised else 0.6 if gained > 0.3 * promised else 3 if gained > 0 else 10
            if gained > 0:
                here, equations = there, None
                if step >= 4 and here.squares - max(gained, promised) * (steps - step) > record:
                    break
        return here

    def params(self, here: Fitted) -> dict[str, float]:
        """Return the values of the free parameters, and of some others."""
        shares, heights = np.split(here.linear, [self.split - self.count])
        names = [*self.names.ravel().tolist(), *(peak.height for peak in self.peaks)]
        values = np.append(here.table, heights * self.spectrum.scale).tolist()
        return dict(zip(names, values, strict=True)) | self.spectrum.coefficients(shares)

    def _equations(self, here: Fitted, units: Array) -> tuple[Array, Array]:
        """Return the normal equations of the free parameters, in these units, with the heights eliminated."""
        heights = here.linear[self.split - self.count :]
        ties = self._ties * np.concatenate([heights] * self._columns)[:, None] * units
        slopes, columns = here.rows[self.split :], here.rows[: self.split][here.loose]
        shadows = columns @ slopes.T
        hessian = slopes @ slopes.T - shadows.T @ _solve(columns @ columns.T, shadows)
        return slopes @ here.residuals @ ties, ties.T @ hessian @ ties

    def _heights(self, gram: Array, products: Array) -> tuple[Array, Mask]:
        """Return the linear coordinates, holding at its bound any that would pass it."""
        low, high = self._box
        linear, loose = _solve(gram, products), np.ones(len(products), bool)
        while (outside := (linear < low) | (linear > high)).any():
            loose &= ~outside
            linear = np.where(loose, 0, linear.clip(low, high))
            linear[loose] = _solve(gram[loose][:, loose], (products - gram @ linear)[loose])
        return linear, loose


@cache
def _program(curve: str, cells: tuple[str, ...]) -> Program:
    """Return a lone peak's derivatives by the cells of its row, and last its value, with a height of 1."""
    return with_derivatives(parse(curve.replace("height0", "1")).steps, tuple(filter(None, cells)))


def _solve(gram: Array, products: Array) -> Array:
    """A ridge keeps equal curves, and those that are 0 at every row, from raising."""
    return np.asarray(np.linalg.solve(gram + np.diag(1e-13 * gram.diagonal() + 1e-30), products))
