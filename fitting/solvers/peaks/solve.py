"""Fitting a sum of peaks: the choice of sign and of number, and the last descent, on all rows and by the real loss."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from leastwise.errors import InputError, count, join
from leastwise.fitting.curve import Solution
from leastwise.fitting.formula.parse import Formula
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.noise import inverse_variance
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import Sample
from leastwise.fitting.severity import Caution
from leastwise.fitting.solvers.local.curve import FormulaCurve
from leastwise.fitting.solvers.local.descent import Descent
from leastwise.fitting.solvers.local.diagnosis import diagnose
from leastwise.fitting.solvers.local.problem import pose
from leastwise.fitting.solvers.peaks.counting import Found, PeakCounter
from leastwise.fitting.solvers.peaks.limits import Extent
from leastwise.fitting.solvers.peaks.search import KnownPeaks
from leastwise.fitting.solvers.peaks.shapes import Peak
from leastwise.fitting.solvers.peaks.spectrum import Spectrum
from leastwise.fitting.solvers.peaks.starts import excess
from leastwise.fitting.solvers.search.features import feature_edges
from leastwise.fitting.solvers.search.peaks import End
from leastwise.fitting.solvers.search.projection import is_patterned
from leastwise.fitting.solvers.search.search import RIVAL
from leastwise.fitting.solvers.search.subsample import arrange, condensed, in_order, without_outliers

SEARCHED_ROWS = 800
"""A table that is half as long again is searched in about so many means of neighbouring rows."""


class PeakSolver:
    """Fits peaks to some rows. The caller silences floating-point warnings."""

    def __init__(
        self, sample: Sample, loss: Loss, options: ParameterOptions, coefficients: Sequence[str], signs: Sequence[int]
    ) -> None:
        """`coefficients` are the baseline's. `signs` are those that all heights may have; with 0 each has its own."""
        self.sample, self.loss, self.options, self.signs = sample, loss, options, signs
        self.extent, rows = Extent.of(sample.x), in_order(sample)
        if loss.growth < 2:
            # Least squares stands in for a milder loss, once the rows that stand apart count for less.
            rows = next(without_outliers(rows, rows.y, loss.growth), rows)
        if len(rows.y) > 1.5 * SEARCHED_ROWS:
            rows = condensed(rows, SEARCHED_ROWS, True, feature_edges(rows.x, rows.y, inverse_variance(rows), 16))
        self.spectrum = Spectrum(rows, coefficients, options.fixed)
        self.distinct = 1 + int(np.count_nonzero(np.diff(rows.x)))

    def found(self, peaks: Sequence[Peak], free: int) -> Found:
        """Return the best places for these peaks, which with the baseline have `free` parameters."""
        self._require_rows(f"Fitting {count(len(peaks), 'peak')}", free, "add rows, or fit fewer peaks")
        if followed := self._followed(peaks):
            return followed
        tried: list[Found] = []
        for sign in self._likeliest_first(len(peaks)):
            search, rival = self._search(peaks, sign), tried[0].end.squares if tried else np.inf
            end = search.first()
            tried.append(Found(search, search.lowest(end, rival) if self.options.search and peaks else end))
            explained = tried[-1].end.squares < 0.3 and not is_patterned(tried[-1].residuals)
            if sign > 0 and (search.settled or explained):
                break
        # Dips in a raised baseline can mimic peaks, so they must do clearly better.
        return min(tried, key=lambda each: each.end.squares / (1 + RIVAL / 2 / self.distinct) ** each.search.sign)

    def counted(
        self, peaks: Callable[[int], Sequence[Peak]], most: int, free: Callable[[int], int]
    ) -> tuple[Found, list[str]]:
        """Return as many peaks as the rows show, with notes. `peaks` and `free` give those of each number."""
        self._require_rows("Telling a peak from noise", free(1) + 2, "add rows, or give the number of peaks")
        room = max(min(most, (self.distinct - free(0)) // (2 * (free(1) - free(0)) or 1)), 1)

        def counter(sign: int) -> PeakCounter:
            return PeakCounter(lambda size: self._search(peaks(size), sign), room)

        first, *others = map(counter, self._likeliest_first(3))
        grown = {first: first.grown(room)}
        grown |= {other: other.grown(max(grown[first].size, 1)) for other in others}
        # The wrong sign takes the longest to finish, and is most often far behind by now.
        limit = min(map(first.score, grown.values())) + first.price
        ends = [each.counted(rough) for each, rough in grown.items() if first.score(rough) < limit]
        best = min(ends, key=lambda each: first.score(each) - RIVAL / 2 * each.search.sign)
        found, spikes = counter(best.search.sign).without_spikes(best)
        notes: list[str] = []
        if not found.size:
            notes.append(Caution("No peak stands out from the noise, so only the baseline was fitted."))
        if best.size == most:
            notes.append(
                Caution(f"A fit holds up to {most} peaks, and the data may have more; fit a stretch of x at a time.")
            )
        if len(spikes):
            notes.append(
                Caution(
                    f"What stands out at x = {join([f'{x:.6g}' for x in spikes])} is too narrow for a peak; "
                    "leave those rows out, or choose a robust fit."
                )
            )
        return found, notes

    def finished(self, found: Found, formula: Formula) -> Solution:
        """Return the minimum on all rows that is nearest to what was found."""
        search, peaks, start = found.search, found.search.peaks, self.options.follow
        if self.loss.quadratic or found.end.squares < np.inf or set(start) < set(formula.parameters):
            near = search.descent.run(search.fitted(found.end.point), 30 if start else 100, np.inf, 1e-11, 1e-3)
            start = search.descent.params(near)
        problem = pose(formula, search.options)
        widths = {name: start[peak.fwhm] for peak in peaks for name in (peak.centre, peak.fwhm)}
        sizes = np.array([widths.get(name, 1.0) for name in problem.compiled.nonlinear])
        descent = Descent(problem, self.sample, self.loss, sizes)
        minimum = descent.run(problem.point(start), steps=10, tolerance=1e-11)
        if not minimum.converged:
            # Where the shapes do not suit the data the last digits come slowly, and are far within the errors.
            minimum = descent.run(minimum.point, steps=10 if self.options.follow else 200, tolerance=1e-8)
        if minimum.loss == math.inf:
            raise InputError("The peaks or the baseline are too large to hold; check the fixed values and the bounds.")
        point, params = minimum.point, problem.params(minimum.point)
        diagnosis = diagnose(problem, minimum, sizes, descent.height, frozenset())
        notes = *self._notes(peaks, params), *diagnosis.notes
        flanks = [params[peak.centre] + side * params[peak.fwhm] for peak in peaks for side in (-0.5, 0, 0.5)]
        places = np.append(arrange(self.sample).places["x"], np.clip(flanks, self.extent.low, self.extent.high))
        curve = FormulaCurve(problem, point, sizes, {"x": np.sort(places)})
        pinned = problem.pinned(point, self.sample, self.loss)
        return Solution(curve, notes, (), diagnosis.undetermined, pinned, minimum.converged)

    def _require_rows(self, work: str, needed: int, remedy: str) -> None:
        if self.distinct < needed:
            has = f"there {'is' if self.distinct == 1 else 'are'} only {self.distinct}"
            raise InputError(f"{work} needs {needed} distinct x values, and {has}; {remedy}.")

    def _search(self, peaks: Sequence[Peak], sign: int) -> KnownPeaks:
        return KnownPeaks(self.spectrum, peaks, self.options, self.extent, sign)

    def _likeliest_first(self, size: int) -> list[int]:
        """Return the signs in order. Most rows lie near the baseline, so the right one leaves the less area."""
        if len(self.signs) == 1 or not size:
            return [self.signs[0]]
        return sorted(self.signs, key=lambda sign: excess(self.spectrum, sign, size).sum() * (1 - 0.2 * sign))

    def _followed(self, peaks: Sequence[Peak]) -> Found | None:
        """Return the peaks of the earlier result that is followed, if it has just these. They are not yet measured."""
        follow = self.options.follow
        try:
            table = np.array([[float(follow[name]) if name else 0 for name in peak.cells] for peak in peaks])
            upward = sum(float(follow[peak.height]) for peak in peaks) >= 0
        except (KeyError, TypeError, ValueError):
            return None
        if not peaks or not np.isfinite(table).all() or f"centre{len(peaks) + 1}" in follow:
            return None
        search = self._search(peaks, self.signs[0 if upward else -1])
        return Found(search, End(np.inf, search.descent.allowed(table).ravel()))

    def _notes(self, peaks: Sequence[Peak], params: Mapping[str, float]) -> Iterator[str]:
        """Yield what is to be said of peaks that have no height, and of those that are more of a baseline."""
        flat, broad = [], []
        for peak in peaks:
            centre, width = params[peak.centre], params[peak.fwhm]
            is_cut_off = min(centre - self.extent.low, self.extent.high - centre) < width / 2
            if not params[peak.height] and peak.height not in self.options.fixed:
                flat.append(str(peak.number))
            elif len(peaks) > 1 and is_cut_off and width > self.extent.span / 3:
                broad.append(str(peak.number))
        if flat:
            subject, them = ("Peak {} has", "it") if len(flat) == 1 else ("Peaks {} have", "them")
            yield Caution(
                f"{subject.format(join(flat))} no height, as the data show none there; move or remove {them}."
            )
        if broad:
            subject = "Peak {} is broad and runs" if len(broad) == 1 else "Peaks {} are broad and run"
            yield Caution(
                f"{subject.format(join(broad))} out of the data, so the area may belong to the baseline; "
                "raise the baseline's degree, or fit a shorter stretch of x."
            )
