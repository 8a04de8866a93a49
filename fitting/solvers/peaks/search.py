"""The search for a given number of peaks of known shapes.

It starts with one peak for each equal share of the area above the baseline, which is most often right at once. The
rounds of solvers/search/peaks.py do the rest. Peaks are numbered from left to right at every step, so that a shape or
a held width that was given for the second peak goes to the second from the left. A peak whose centre is held or has a
start keeps its number, and is never moved to another place.
"""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import SEED, Array
from leastwise.fitting.solvers.local.components import Term
from leastwise.fitting.solvers.peaks.descent import CENTRE, FORM, WIDTH, Fitted, PeakDescent
from leastwise.fitting.solvers.peaks.limits import Extent, limited
from leastwise.fitting.solvers.peaks.shapes import Peak
from leastwise.fitting.solvers.peaks.spectrum import Spectrum
from leastwise.fitting.solvers.peaks.starts import equal_shares, excess, standing_out, width_at
from leastwise.fitting.solvers.search.peaks import STEPS, End, PeakSearch, Shapes, Survey, best_ends, widths_in_rows
from leastwise.fitting.solvers.search.projection import is_patterned

ROUGH, FINE = 1e-3, 1e-6
"""A descent ends when a step promises less than such a share of the sum of squares."""
SHAPES = 16
"""So many shapes are drawn about each peak."""


class KnownPeaks(PeakSearch):
    """The search for a given list of peaks. A point is their table, row after row."""

    may_settle = True

    def __init__(
        self, spectrum: Spectrum, peaks: Sequence[Peak], options: ParameterOptions, extent: Extent, sign: int
    ) -> None:
        self.spectrum, self.peaks, self.extent, self.sign = spectrum, peaks, extent, sign
        self.options, count = limited(options, peaks, extent, sign), len(peaks)
        self.descent = PeakDescent(spectrum, peaks, self.options)
        self.split, self.random, self.located = self.descent.split, np.random.default_rng(SEED), [True] * count
        self.terms = [Term((self.split - count + k,), (3 * k, 3 * k + 1, 3 * k + 2), 0) for k in range(count)]
        self.movable = [k for k, peak in enumerate(peaks) if peak.centre not in {*options.start, *options.fixed}]
        self._usual_forms = [peak.shape.form.usual if peak.shape.form else 0.0 for peak in peaks]
        self._last: Fitted | None = None
        self._best: Fitted | None = None

    def first(self) -> End:
        """Return the end of a descent from what was given, with guesses for the rest."""
        x, known = self.spectrum.x, {**self.options.start, **self.options.fixed}
        table = np.array([[known.get(name, np.nan) for name in peak.cells] for peak in self.peaks]).reshape(-1, 3)
        table[table[:, WIDTH] <= 0, WIDTH] = np.nan
        above, placed = excess(self.spectrum, self.sign, len(table)), np.flatnonzero(np.isfinite(table[:, CENTRE]))
        guesses, spare = equal_shares(x, above, len(table)), list(range(len(table)))
        for k in placed:
            # A placed peak takes over the share that is nearest to it.
            spare.remove(min(spare, key=np.abs(guesses[:, CENTRE] - table[k, CENTRE]).__getitem__))
        filled = np.column_stack([guesses, self._usual_forms])
        filled[self.movable, :FORM] = guesses[spare]
        filled[placed, WIDTH] = [width_at(x, above, table[k, CENTRE], table[placed, CENTRE]) for k in placed]
        # A peak that is too wide at first may slide off to a neighbour, and one that is too narrow may stick on noise.
        factors = (1, 0.4, 2) if np.isnan(table[placed, WIDTH]).any() else (1,)
        starts = [np.where(np.isnan(table), filled * [1, factor, 1], table).ravel() for factor in factors]
        return best_ends(self.end(start) for start in starts)[0]

    def end(self, point: Array, record: float = np.inf, steps: int = STEPS, fine: bool = True) -> End:
        """Return the end of a descent. If peaks have passed each other, they trade numbers and it goes on."""
        descent, table = self.descent, self._numbered(point.reshape(-1, 3))
        home = self._best.table if self._best and math.isclose(self._best.squares, record, rel_tol=10 * FINE) else None
        for _ in range(3):
            here = descent.run(descent.fit(descent.allowed(table)), steps, record, ROUGH, home=home)
            # Fine differences matter only between ends that leave next to nothing but noise.
            if (
                fine
                and here.squares < record * (1 + 10 * ROUGH)
                and here.residuals[1:] @ here.residuals[:-1] < here.squares / 2
            ):
                here = descent.run(here, steps, record, FINE, 1e-3, home)
            self._last = here
            if not self._best or here.squares < self._best.squares:
                self._best = here
            if here.squares > record or np.array_equal(table := self._numbered(here.table), here.table):
                break
        return End(here.squares, here.table.flatten())

    def lowest(self, first: End, rival: float = np.inf) -> End:
        """Return the best end of the rounds, once none of its doubtful parts does better if it begins again."""
        best = self.rounds(first, rival)[0]
        for _ in range(4 if best.squares < 1.1 * rival else 0):
            ends = (self.end(table.ravel(), best.squares) for table in self._doubts(best.point.reshape(-1, 3)))
            if (better := next((end for end in ends if end.squares < best.squares * (1 - 10 * FINE)), None)) is None:
                break
            best = self.rounds(better, rival)[0]
        return best

    def _doubts(self, table: Array) -> Iterator[Array]:
        """Yield the table with a part changed that is typical of the false minima that leave only noise."""
        centres, widths = table[:, CENTRE], table[:, WIDTH]
        for wide in self.movable:
            # A narrow peak on top of a broad one looks much like two side by side.
            distances = np.where(1.3 * widths < widths[wide], np.abs(centres - centres[wide]), np.inf)
            if distances[narrow := distances.argmin()] < 0.45 * widths[wide]:
                width = widths[narrow] ** 0.8 * widths[wide] ** 0.2
                for side in (-1, 1):
                    changed = table.copy()
                    changed[wide] = centres[narrow] + side * 0.8 * width, width, self._usual_forms[wide]
                    changed[narrow, WIDTH] = width
                    yield changed
        if not is_patterned((here := self.fitted(table.ravel())).residuals, 3):
            yield from self.descent.along_valleys(here)

    def fitted(self, point: Array) -> Fitted:
        if self._last is None or not np.array_equal(self._last.table.ravel(), point):
            self._last = self.descent.fit(point.reshape(-1, 3))
        return self._last

    def residuals(self, point: Array) -> Array:
        return self.fitted(point).residuals

    def descended(self, points: Iterable[Array], record: float) -> list[End]:
        """Stop at the first end that is clearly better, since the other points were made from the worse one."""
        ends, clearly = [], record * (1 - min(20 / len(self.spectrum.x), 0.2))
        for point in points:
            ends.append(self.end(point, record))
            if ends[-1].squares < clearly:
                break
        return ends

    def linearised(self, point: Array) -> tuple[Array, Array]:
        rows, count, size = self.fitted(point).rows, len(self.terms), len(self.spectrum.x)
        slopes = np.zeros((3, count, size))
        slopes.reshape(-1, size)[: len(rows) - self.split] = rows[self.split :]
        slopes = slopes.swapaxes(0, 1) * (self.descent.low < self.descent.high)[:, :, None]
        return np.vstack([rows[: self.split], slopes.reshape(-1, size)]), self.spectrum.target

    def draw(self, point: Array, residuals: Array) -> dict[int, Shapes]:
        """Draw about the peaks that there are, and at the bumps of the residuals. A quick bell stands for any shape."""
        x, table = self.spectrum.x, point.reshape(-1, 3)
        near = np.repeat(table[:, :FORM], SHAPES, axis=0)
        near[:, CENTRE] += near[:, WIDTH] * self.random.uniform(-0.8, 0.8, len(near))
        near[:, WIDTH] *= 2 ** self.random.uniform(-1.8, 0.6, len(near))
        low, high = (x[0], self.extent.gap), (x[-1], self.extent.span)
        drawn = np.vstack([near, standing_out(self.spectrum, residuals, self.sign)]).clip(low, high)
        curves = self.spectrum.weights / (1 + 1.657 * ((x - drawn[:, [CENTRE]]) / drawn[:, [WIDTH]]) ** 2) ** 2
        curves /= np.sqrt(np.vecdot(curves, curves))[:, None]
        values = np.column_stack([drawn, np.full(len(drawn), max(self._usual_forms, default=0.5))])
        return {0: Shapes(values, curves, widths_in_rows(curves))}

    def halved(self, survey: Survey, whole: int, spare: int) -> Array:
        table = survey.point.reshape(-1, 3).copy()
        table[[whole, spare]] = self.halves(table[whole])
        return table.ravel()

    def halves(self, row: Array) -> Array:
        """Return two narrower peaks that together look much like this one."""
        two = np.array([row, row])
        two[:, CENTRE] += row[WIDTH] * self.random.uniform(0.15, 0.35, 2) * [-1, 1]
        two[:, WIDTH] *= self.random.uniform(0.55, 0.85, 2)
        two[:, FORM] = max(self._usual_forms)
        return two

    def _numbered(self, table: Array) -> Array:
        """Return the table with its movable peaks in order of their centres, as far as their bounds allow."""
        movable, table = self.movable, table.copy()
        rows = table[movable][np.argsort(table[movable, CENTRE], kind="stable")]
        low, high = self.descent.low[movable, CENTRE, None], self.descent.high[movable, CENTRE, None]
        outside = np.abs(rows[:, CENTRE] - rows[:, CENTRE].clip(low, high)) / self.extent.span
        if outside.diagonal().any() and (np.ptp(low) or np.ptp(high)):
            # Only bounds on some centres need it, and it is slow to import.
            from scipy.optimize import linear_sum_assignment

            ranks = np.arange(len(rows))
            rows = rows[linear_sum_assignment(1e6 * outside + (ranks - ranks[:, None]) ** 2)[1]]
        table[movable] = rows
        return table
