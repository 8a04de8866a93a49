"""Least squares for a sum of peaks, with all peaks of a shape computed at once.

The peaks are a table with a row for each: its centre, its width and its form. The heights and the baseline are
eliminated (variable projection). Levenberg–Marquardt measures a step in each peak's own width, so that a faint peak
cannot leap out of the data, as it would if steps were scaled by their effect on the curve.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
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
VALLEYS = 4
"""So many of the forms that are most in doubt are tried at another value."""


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
        columns, owners = np.divmod(self._filled[first], max(self.count, 1))
        self._ties, self._cells = (cells[:, None] == free).astype(float), (owners, columns)
        self._is_width, self._is_form = columns == WIDTH, columns == FORM
        knees = np.array([peak.shape.form.cubic_below if peak.shape.form else 0.0 for peak in peaks])[owners]
        self._cubic = np.flatnonzero(self._is_form * knees)
        self._knees = knees[self._cubic]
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

    def run(
        self, here: Fitted, steps: int, record: float, tolerance: float, damping: float = 1.0, home: Array | None = None
    ) -> Fitted:
        """Descend until a step promises only `tolerance` of the sum of squares, or the `record` is out of reach.

        A descent that comes back to `home`, the table that holds the record, has nothing more to find.
        """
        low, high = self.low[self._cells], self.high[self._cells]
        identity, equations = np.eye(len(low)), None
        for step in range(steps if len(low) and here.squares < np.inf else 0):
            if home is not None and here.squares > record and _is_near(here.table, home):
                break
            values, (gradient, hessian) = here.table[self._cells], (equations := equations or self._equations(here))
            going = np.where(gradient > 0, values < high, values > low)
            weight = damping * here.squares + 1e-14 * hessian.trace() + 1e-300
            move = np.linalg.solve(hessian * going * going[:, None] + weight * identity, gradient * going)
            promised = move @ (gradient + weight * move)
            # Heavy damping makes any step promise little.
            if not promised * (1 + min(damping, 1) * len(here.residuals)) > tolerance * here.squares + EXACT:
                break
            there = self.fit(self._moved(here.table, move))
            gained = here.squares - there.squares
            damping *= 0.15 if gained > 0.7 * promised else 0.6 if gained > 0.3 * promised else 3 if gained > 0 else 10
            if gained > 0:
                here, equations = there, None
                if step >= 4 and here.squares - max(gained, promised) * (steps - step) > record:
                    break
        return here

    def along_valleys(self, here: Fitted) -> Iterator[Array]:
        """Yield tables in which a form that the rows leave in doubt has gone far, and the rest have made up for it.

        One peak's tail or wings can stand in for a part of its neighbour, and such a valley often has two bottoms.
        """
        if not self._is_form.any():
            return
        hessian, variance = self._equations(here)[1], here.squares / len(here.residuals)
        # The ridge leaves the longest valleys an error of 0.14, so that they do not drown out the others.
        covariance = variance * np.linalg.inv(hessian + (50 * variance + EXACT) * np.eye(len(hessian)))
        errors = np.sqrt(covariance.diagonal()) * self._is_form
        further = np.where(2 * here.table < self.low + self.high, 1, -1)[self._cells]
        for j in np.argsort(-errors)[:VALLEYS]:
            if errors[j] > 0.06:
                yield self._moved(here.table, 0.9 * further[j] * covariance[j] / covariance[j, j])

    def params(self, here: Fitted) -> dict[str, float]:
        """Return the values of the free parameters, and of some others."""
        shares, heights = np.split(here.linear, [self.split - self.count])
        names = [*self.names.ravel().tolist(), *(peak.height for peak in self.peaks)]
        values = np.append(here.table, heights * self.spectrum.scale).tolist()
        return dict(zip(names, values, strict=True)) | self.spectrum.coefficients(shares)

    def _moved(self, table: Array, move: Array) -> Array:
        """Return the table after a step of the free parameters, each by at most one of its units."""
        values, move, cells = table[self._cells], move.clip(-1, 1), table.T.flatten()
        moved = np.where(self._is_width, values * np.exp(move), values + move * self._units(table))
        if len(self._cubic):
            moved[self._cubic] = _stepped(values[self._cubic], move[self._cubic], self._knees)
        cells[self._filled] = moved[self._fillers]
        return cells.reshape(3, -1).T.clip(self.low, self.high)

    def _units(self, table: Array) -> Array:
        """Return how fast each free parameter changes with its step."""
        units = np.where(self._is_form, 1, table[self._cells[0], WIDTH])
        if len(self._cubic):
            units[self._cubic] = np.maximum(self._knees / table[self._cells][self._cubic], 1) ** 2
        return units

    def _equations(self, here: Fitted) -> tuple[Array, Array]:
        """Return the normal equations of the free parameters, in their units, with the heights eliminated."""
        heights, units = here.linear[self.split - self.count :], self._units(here.table)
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


def _is_near(table: Array, other: Array) -> bool:
    """Return whether two tables of peaks are so much alike that descents from them will meet."""
    apart = np.abs(table - other)
    return bool(apart[:, FORM].max() < 0.2 and (apart[:, :FORM] < 0.1 * other[:, WIDTH, None]).all())


def _stepped(forms: Array, move: Array, knees: Array) -> Array:
    """Return forms after a move along a scale that is their cube up to a knee, and goes straight on from there."""
    along = np.minimum(forms, knees) ** 3 / (3 * knees**2) + np.maximum(forms - knees, 0) + move
    return np.where(along < knees / 3, np.cbrt(3 * knees**2 * along), along + 2 * knees / 3)


@cache
def _program(curve: str, cells: tuple[str, ...]) -> Program:
    """Return a lone peak's derivatives by the cells of its row, and last its value, with a height of 1."""
    return with_derivatives(parse(curve.replace("height0", "1")).steps, tuple(filter(None, cells)))


def _solve(gram: Array, products: Array) -> Array:
    """Solve normal equations. A ridge keeps equal curves, and those that are 0 at every row, from raising."""
    return np.asarray(np.linalg.solve(gram + np.diag(1e-13 * gram.diagonal() + 1e-30), products))
