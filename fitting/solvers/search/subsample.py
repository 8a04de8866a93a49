"""A few rows that stand for many, so that the search costs the same on any table."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leastwise.fitting.losses.noise import inverse_variance, unweigh, weigh
from leastwise.fitting.sample import Array, Positions, Predictors, Sample
from leastwise.fitting.solvers.local.compiled import CompiledFormula
from leastwise.fitting.solvers.search.features import NARROW, feature_edges

MEDIUM = 8192
FINE = 1024
"""Stretches of x in which to look for narrow features."""
BINS = 2**17
"""A table of more than twice as many rows is searched for narrow features in bins."""
GOLDEN = 0.6180339887498949


class ArrangedRows(NamedTuple):
    """A table at each of the sizes that a search works on."""

    all: Sample
    medium: Sample
    """The rows sorted by x, and thinned if there are many."""
    places: Predictors
    """Sorted places at and between the rows, on which to compare curves."""
    cuts: Array
    """Values of x, close together around narrow features, across which rows are never merged."""

    @property
    def is_thinned(self) -> bool:
        return len(self.medium.y) < len(self.all.y)


def arrange(sample: Sample, compiled: CompiledFormula | None = None, average: bool = False) -> ArrangedRows:
    """Return the rows at each size, keeping any feature that the formula could fit. See `condensed` for `average`."""
    long = len(sample.y) > 2 * MEDIUM
    medium, cuts = in_order(_thinned(sample, MEDIUM) if long else sample), np.zeros(0)
    if compiled and _may_hide_features(compiled, medium, sample):
        ordered = _binned(sample) if len(sample.y) > 2 * BINS else in_order(sample) if long else medium
        cuts = feature_edges(ordered.x, ordered.y, inverse_variance(ordered), len(compiled.components) + 2)
        average &= can_average(compiled, sample)
        # The faintest of many peaks, or a faint step, may show only in the means of all rows.
        if long and (len(cuts) or (average and (len(compiled.terms) > 2 or compiled.switches))):
            ordered = in_order(sample) if len(sample.y) > 2 * BINS else ordered
            medium = condensed(ordered, MEDIUM // 2, average, cuts, bool(compiled.waves))
    count = len(medium.y)
    at = np.linspace(0, count - 1, min(count, 256)).round()
    # Steps of the golden ratio fall in step with no spacing of x.
    between = np.arange(1, 129) * GOLDEN % 1 * (count - 1)
    rows = np.sort(np.concatenate([at, between, np.searchsorted(medium.x[:-1], cuts)]))
    places = {name: np.interp(rows, np.arange(count), column) for name, column in medium.predictors.items()}
    return ArrangedRows(sample, medium, places, cuts)


def can_average(compiled: CompiledFormula, sample: Sample) -> bool:
    """Return whether the mean of some neighbouring rows is about on the curve through them."""
    return not (compiled.waves or compiled.hidden_cost) and len(sample.predictors) == 1


def _may_hide_features(compiled: CompiledFormula, medium: Sample, sample: Sample) -> bool:
    """Return whether the model's best fit could be to a feature that a sample of the rows misses."""
    if not compiled.localised or len(sample.predictors) > 1 or len(sample.y) < 2 * NARROW:
        return False
    # A single shape goes to the slow changes of y, if they are most of its variance.
    means = medium.y[: len(medium.y) // 32 * 32].reshape(32, -1).mean(axis=1)
    return not (compiled.single_shape and sample.sigma is None and means.var() > 0.6 * sample.y.var())


def _binned(sample: Sample) -> Sample:
    """Return the weighted means of y in equal bins of x, which are quicker to get than the rows in order."""
    low, width = sample.x.min(), np.ptp(sample.x) / BINS or 1.0
    bins = ((sample.x - low) / width).astype(np.intp)
    weights = None if sample.sigma is None else inverse_variance(sample)
    totals, sums = np.bincount(bins, weights), np.bincount(bins, sample.y if weights is None else sample.y * weights)
    filled = np.flatnonzero(totals)
    return Sample(
        predictors={"x": low + (filled + 0.5) * width},
        y=sums[filled] / totals[filled],
        sigma=np.float_power(totals[filled], -0.5),
    )


def condensed(sample: Sample, size: int, average: bool, cuts: Array, waves: bool = False) -> Sample:
    """Return about `size` weighted rows of a sorted sample, closest together where y changes quickly.

    Each is the mean of its stretch of rows, which keeps weak signals, or else one row from it. No stretch
    spans any of the `cuts`. One row counts for its whole stretch, but not where a model with `waves` has narrow
    features to fit: the noise of such rows would outweigh them.
    """
    count, weights = len(sample.y), inverse_variance(sample)
    if count <= 1.5 * size:
        return sample
    edges = _stretches(sample, weights, size)
    if len(cuts):
        edges = np.union1d(edges, np.searchsorted(sample.x[:-1], cuts))
    spans = np.diff(edges, append=count)
    rows = edges + (np.random.default_rng(size).random(len(edges)) * spans).astype(np.intp)
    totals = np.add.reduceat(weights, edges) if average else weights[rows] * (1 if waves and len(cuts) else spans)

    # The formula has to be defined at the very ends too, so they come along, with next to no weight.
    def condense(column: Array) -> Array:
        inner = _means(column, weights, edges) if average else column[rows]
        return np.concatenate([column[:1], inner, column[-1:]])

    sigma = np.concatenate([weights[:1] / 1000, totals, weights[-1:] / 1000]) ** -0.5
    predictors = {name: condense(x) for name, x in sample.predictors.items()}
    return Sample(predictors=predictors, y=condense(sample.y), sigma=sigma)


def without_outliers(sample: Sample, fitted: Array, growth: float) -> Iterator[Sample]:
    """Yield a sorted sample with its far points weighted down, so that least squares can stand in for a milder loss.

    Points are judged first by their neighbours, and then by a fit that they may have misled.
    """
    guides = [fitted]
    if len(sample.predictors) == 1 and len(sample.y) >= 7:
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(sample.y, 3, "reflect"), 7)
        guides.insert(0, np.median(windows, axis=1))
    for guide in guides:
        misses = weigh(np.abs(sample.y - guide), sample.sigma)
        usual = max(float(np.quantile(misses, 0.7)), 1e-6 * misses.max())
        if misses.max() > 5 * usual:
            yield replace(sample, sigma=unweigh(np.maximum(misses / usual, 1) ** (2 - growth), sample.sigma))


def _stretches(sample: Sample, weights: Array, size: int) -> Positions:
    """Return the first row of each stretch. They have equal shares of the rows, the range of x and the rise of y."""
    count = len(sample.y)
    edges = np.linspace(0, count, min(count, max(FINE, 2 * size)), endpoint=False).astype(np.intp)
    x, y = (_means(column, weights, edges) for column in (sample.x, sample.y))
    rises = np.abs(np.gradient(y))
    length = np.ones(len(edges)) / len(edges)
    for change in (np.abs(np.gradient(x)), np.maximum(rises - 3 * np.median(rises), 0)):
        length += change / (2 * change.sum() or 1)
    stretch = ((np.cumsum(length) - length) * (size / length.sum())).astype(np.intp)
    return edges[np.append(True, np.diff(stretch) > 0)]


def _thinned(sample: Sample, size: int) -> Sample:
    """Return one row from each equal part of the table, unevenly so as to make no aliases; and the extreme rows."""
    count = len(sample.y)
    rows = ((np.arange(size) + np.random.default_rng(size).random(size)) * (count / size)).astype(np.intp)
    ends = [end for column in sample.predictors.values() for end in (column.argmin(), column.argmax())]
    return sample.take(np.append(np.minimum(rows, count - 1), ends))


def in_order(sample: Sample) -> Sample:
    """Sort the rows by x and then y, so that the order of a table's rows does not steer the search."""
    x = sample.x
    if (x[1:] > x[:-1]).all():
        return sample
    order = np.argsort(x)
    ties = np.count_nonzero(np.diff(x[order]) == 0)
    return sample.take(np.lexsort((sample.y, x)) if ties else order)


def _means(column: Array, weights: Array, edges: Positions) -> Array:
    return np.add.reduceat(column * weights, edges) / np.add.reduceat(weights, edges)
