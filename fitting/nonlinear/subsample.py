"""A few rows that stand for many, so that the search costs the same on any table."""

import numpy as np

from leastwise.fitting.sample import Array, Sample

FINE = 1024
"""Stretches of x in which to look for narrow features."""


def thinned(sample: Sample, size: int) -> Sample:
    """About `size` rows, one from each equal stretch of the table, and those at the ends of x.

    The rows are unevenly spaced, so that thinning makes no aliases.
    """
    count = len(sample.y)
    if count <= size:
        return sample
    rows = ((np.arange(size) + np.random.default_rng(size).random(size)) * (count / size)).astype(np.intp)
    ends = [end for column in sample.predictors.values() for end in (column.argmin(), column.argmax())]
    return _take(sample, np.append(np.minimum(rows, count - 1), ends))


def in_order(sample: Sample) -> Sample:
    """By x, then y, so that the order of a table's rows does not steer the search."""
    x = sample.x
    if (x[1:] > x[:-1]).all():
        return sample
    order = np.argsort(x)
    return _take(sample, order if np.diff(x[order]).all() else np.lexsort((sample.y, x)))


def condensed(sample: Sample, size: int, average: bool) -> Sample:
    """About `size` weighted rows of an ordered sample, closest together where y changes quickly.

    Each is the mean of its stretch of rows, which keeps weak signals, or else one row from it.
    """
    count = len(sample.y)
    if count <= 1.5 * size:
        return sample
    weights = np.ones(count) if sample.sigma is None else (sample.sigma.min() / sample.sigma) ** 2 + 1e-200
    edges = np.linspace(0, count, min(count, FINE), endpoint=False).astype(np.intp)
    x, y = (_means(column, weights, edges) for column in (sample.x, sample.y))
    rises = np.abs(np.gradient(y))
    length = np.ones(len(edges)) / len(edges)
    for change in (np.gradient(x), np.maximum(rises - 3 * np.median(rises), 0)):
        length += change / (2 * change.sum() or 1)
    stretch = ((np.cumsum(length) - length) * (size / length.sum())).astype(np.intp)
    edges = edges[np.append(True, np.diff(stretch) > 0)]

    sigma = np.add.reduceat(weights, edges) ** -0.5
    if average:
        predictors = {name: _means(column, weights, edges) for name, column in sample.predictors.items()}
        y = _means(sample.y, weights, edges)
    else:
        spans = np.diff(edges, append=count)
        rows = edges + (np.random.default_rng(size).random(len(edges)) * spans).astype(np.intp)
        predictors, y = {name: column[rows] for name, column in sample.predictors.items()}, sample.y[rows]
        sigma = (weights[rows] * spans) ** -0.5
    # The formula has to be defined at the very ends too, so they come along, with next to no weight.
    ends = {
        name: np.concatenate([sample.predictors[name][:1], column, sample.predictors[name][-1:]])
        for name, column in predictors.items()
    }
    light = 30 * weights[[0, -1]] ** -0.5
    return Sample(ends, np.concatenate([sample.y[:1], y, sample.y[-1:]]), np.concatenate([light[:1], sigma, light[1:]]))


def _means(column: Array, weights: Array, edges: Array) -> Array:
    return np.add.reduceat(column * weights, edges) / np.add.reduceat(weights, edges)


def _take(sample: Sample, rows: Array) -> Sample:
    """`Sample.take`, without numbering a million rows to keep a few."""
    predictors = {name: column[rows] for name, column in sample.predictors.items()}
    return Sample(predictors, sample.y[rows], None if sample.sigma is None else sample.sigma[rows])
