"""First guesses of where peaks are and how wide, read off the rows."""

import numpy as np

from leastwise.fitting.sample import Array
from leastwise.fitting.solvers.peaks.spectrum import Spectrum

BUMPS = 4
"""So many bumps of each width are taken from the residuals."""


def excess(spectrum: Spectrum, sign: int, count: int) -> Array:
    """Return how far the smoothed rows stand out from a baseline that runs along their foot, beyond their noise."""
    weights, baseline, size = spectrum.weights, spectrum.baseline, len(spectrum.x)
    run = np.ones(1 + 2 * (size // 60 // max(count, 3)))
    smooth = np.convolve(spectrum.target * weights, run, "same") / np.convolve(weights**2, run, "same") * weights
    noise = np.sort(np.abs(np.diff(spectrum.target, prepend=0)))[size // 2] / np.sqrt(len(run))
    if not sign:
        return np.maximum(np.abs(smooth - np.median(smooth)) - noise, 0) / weights
    foot = smooth = sign * smooth
    for _ in range(12):
        under = (baseline @ foot) @ baseline
        foot = np.minimum(smooth, under + noise)
    return np.maximum(smooth - under - 1.5 * noise, 0) / weights


def equal_shares(x: Array, above: Array, count: int) -> Array:
    """Return the centre and the width of each of so many equal shares of the area."""
    room = np.diff(x, prepend=x[0])
    # A row beside a stretch that was left out does not stand for that stretch.
    areas = np.cumsum((above / (above.max() or 1) + 1e-9) * np.minimum(room, 10 * room.mean()))
    left, centres, right = np.interp(np.add.outer([0.25, 0.5, 0.75], np.arange(count)) / count, areas / areas[-1], x)
    return np.column_stack([centres, np.maximum(4 * np.minimum(centres - left, right - centres), 2 * room.mean())])


def width_at(x: Array, above: Array, centre: float, centres: Array) -> float:
    """Return the width of the bump at a place, which is no more than the distance to the nearest other centre."""
    distances, others = np.abs(x - centre), np.abs(centres - centre)
    lower = distances[above < above[distances.argmin()] / 2]
    width = min(2 * lower.min(initial=np.ptp(x) / 10), others[others > 0].min(initial=np.inf))
    return float(max(width, 3 * np.ptp(x) / len(x)))


def standing_out(spectrum: Spectrum, residuals: Array, sign: int) -> Array:
    """Return the centres and the widths of the stretches, of every length, in which the residuals add up to most."""
    x, weights = spectrum.x, spectrum.weights
    sums, totals = (np.cumsum(np.append(0, each)) for each in (residuals * weights, weights**2))
    found = []
    for length in (2**power for power in range(max(len(x).bit_length() - 1, 1))):
        first = np.arange(0, len(x) - length + 1, max(length // 2, 1))
        scores = (sums[first + length] - sums[first]) / np.sqrt(totals[first + length] - totals[first] + 1e-300)
        first = first[np.argsort(-scores * sign if sign else -np.abs(scores))[:BUMPS]]
        found.append([first, first + length - 1])
    left, right = x[np.hstack(found)]
    return np.column_stack([(left + right) / 2, right - left + np.ptp(x) / len(x)])
