"""Formulas that are generalised linear models, and so need no search."""

import math
from typing import Any

import numpy as np

from leastwise.fitting.curve import Solution
from leastwise.fitting.equation import same_curve
from leastwise.fitting.formula.links import linear_predictor
from leastwise.fitting.formula.parse import Formula
from leastwise.fitting.losses.families import Family
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import Array, Sample
from leastwise.fitting.solvers.likelihood.scoring import coefficients
from leastwise.fitting.solvers.linear.blocks import thin
from leastwise.fitting.solvers.local.compiled import stacked
from leastwise.fitting.solvers.local.curve import FormulaCurve
from leastwise.fitting.solvers.search.origin import pose_centred

PLACES = 256
_BETWEEN = np.linspace(0, 1, 64)


def fit_linked(formula: Formula, family: Family, sample: Sample, options: ParameterOptions) -> Solution | None:
    """Return the optimum if the formula is a generalised linear model and all is well with it; otherwise None."""
    free = tuple(name for name in formula.parameters if name not in options.fixed)
    form = linear_predictor(formula.steps, free, tuple(options.fixed.items()), family.has_trials)
    if form is None or not formula.variables:
        return None
    table = stacked(form.columns.run(sample.predictors), len(sample.y))
    # At a dose of 0 the logarithm is infinite, and the curve is the same for all parameters.
    usable: Any = None if math.isfinite(table.sum()) else np.isfinite(table).all(axis=0)
    rows, table = (sample, table) if usable is None else (sample.take(usable), table[:, usable])
    if len(rows.y) < len(free) or (found := coefficients(form.link, family, rows, table)) is None:
        return None
    # Each coefficient is also nudged by what changes the curve by a tenth, which shows the parameters' typical sizes.
    nudges = np.eye(len(free), len(free) + 1, 1) / (10 * np.abs(thin(table[:-1], PLACES)).max(axis=1, keepdims=True))
    values = stacked(form.parameters.run(dict(enumerate(found[:, None] + nudges))), len(free) + 1)
    curve = _curve(formula, sample, options, dict(zip(free, values, strict=True)))
    if curve is None or (usable is not None and curve.residuals(sample.take(~usable)).any()):
        return None
    return Solution(curve)


def _curve(formula: Formula, sample: Sample, options: ParameterOptions, values: dict[str, Any]) -> FormulaCurve | None:
    """Return the curve of each parameter's first value; None if one is out of bounds, or floats cannot hold it."""
    params = {name: float(each[0]) for name, each in values.items()}
    within = all(low < params[name] < high for name, (low, high) in options.bounds.items())
    if not within or not all(1e-100 < abs(value) < 1e100 for value in params.values()):
        return None
    used = {name: column for name, column in sample.predictors.items() if name in formula.variables}
    axis, x = next(iter(used.items()))
    low, high = float(x.min()), float(x.max())
    problem = pose_centred(formula, options, axis, low, high)
    places = {name: thin(column, PLACES) for name, column in used.items()}
    if len(used) == 1:
        places[axis] = np.sort(np.concatenate([places[axis], low + (high - low) * _BETWEEN]))
    points: Array = problem.point(values)
    point, written = points[:, 0], {**options.fixed, **params, **places}
    if problem.compiled.conversions and not same_curve(problem.evaluate(point, places), formula.evaluate(written)):
        return None
    return FormulaCurve(problem, point, np.fmax.reduce(np.abs(points[problem.split :]), axis=1), places)
