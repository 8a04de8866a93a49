"""Counting x from somewhere other than 0, where a parameter would otherwise overflow or lose its digits."""

from collections.abc import Collection
from typing import Any

import numpy as np

from leastwise.fitting.formula.parse import Formula
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import Sample
from leastwise.fitting.solvers.local.problem import Problem, pose


def is_far(low: float, high: float, ranges: float) -> bool:
    """Return whether data from `low` to `high` are more than so many times their range away from 0."""
    return bool(max(low, -high) > ranges * (high - low))


def pose_centred(formula: Formula, options: ParameterOptions, axis: str, low: float, high: float) -> Problem:
    """Return the problem for data from `low` to `high`. If 0 is far, a search counts the axis from their middle."""
    if options.search and is_far(low, high, 0.5):
        return pose(formula, options, axis, (low + high) / 2)
    return pose(formula, options)


def is_hampered(problem: Problem, low: float, high: float) -> bool:
    """Return whether 0 is so far that an exponential which no parameter can centre overflows at most rates."""
    return problem.compiled.uncentred_growth and is_far(low, high, 10)


def is_shift_invariant(problem: Problem, sample: Sample, kept: Collection[str] = ()) -> bool:
    """Return whether the free parameters, but for those `kept`, can make up for any shift of x.

    ∂f/∂x is then a mix of their derivatives.
    """
    formula, free = problem.compiled.formula, [name for name in problem.compiled.free if name not in kept]
    random = np.random.default_rng(0)
    values: dict[str, Any] = {name: random.uniform(0.4, 1.6) for name in formula.parameters}
    values |= {name: value for name, value in problem.options.fixed.items() if abs(value) < 4}
    values |= {name: random.uniform(0.05, 6, 20 * len(free) + 20) for name in sample.predictors}
    slopes = formula.gradient(values, [*free, sample.x_name])
    slopes = slopes[:, np.isfinite(slopes).all(axis=0)]
    if slopes.shape[1] < 2 * len(slopes):
        return False
    slopes /= np.abs(slopes).max(axis=0) + 1e-300
    slopes /= np.abs(slopes).max(axis=1, keepdims=True) + 1e-300
    mix = np.linalg.lstsq(slopes[:-1].T, slopes[-1])[0]
    return bool(np.abs(mix @ slopes[:-1] - slopes[-1]).max() < 1e-11)
