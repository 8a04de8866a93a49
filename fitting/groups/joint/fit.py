"""From a specification and the rows of several series to their joint fit."""

from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from leastwise.errors import InputError, join
from leastwise.fitting.equation import round_start, shifted
from leastwise.fitting.formula.parse import Formula
from leastwise.fitting.groups.fits import Progress
from leastwise.fitting.groups.joint.blocks import Blocks
from leastwise.fitting.groups.joint.descent import Reached
from leastwise.fitting.groups.joint.fits import JointFits
from leastwise.fitting.groups.joint.minimum import at_scale, nearest, settled
from leastwise.fitting.groups.joint.model import JointModel
from leastwise.fitting.groups.joint.objective import Objective, ordinary
from leastwise.fitting.groups.joint.screening import require_parameters, screen
from leastwise.fitting.groups.joint.search import Search, pulse_for
from leastwise.fitting.groups.joint.solution import JointSolution
from leastwise.fitting.groups.rows import GroupedRows
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.noise import Noise
from leastwise.fitting.losses.norms import LeastSquares
from leastwise.fitting.sample import SERIES, Array, Positions
from leastwise.fitting.solve import check_x_errors
from leastwise.fitting.solvers.likelihood.solve import MOST_REWEIGHTINGS
from leastwise.fitting.solvers.search.origin import is_far, is_shift_invariant
from leastwise.fitting.specification import Specification

CANCELLED = 1e-6
"""Where counting x from 0 leaves less than this share of what tells the terms apart, it is counted from the data."""


@np.errstate(all="ignore")
def fit_jointly(
    specification: Specification,
    rows: GroupedRows,
    definitions: tuple[str, ...] = (),
    executor: Executor | None = None,
    progress: Progress | None = None,
    follow: Mapping[Hashable, Mapping[str, float]] | None = None,
    tighter: JointFits | None = None,
) -> JointFits:
    """Fit all series at once, with one size of noise. A series that cannot be fitted does not stop the rest.

    `follow` has earlier parameters by label, whose minimum is followed in place of a search. `tighter` is a fit of
    the same rows that shares more, whose parameters keep their roles.
    """
    names = list(rows.sample.predictors)
    require_parameters(specification, specification.shared, names)
    check_x_errors(specification, rows.sample)
    refusals = screen(specification, specification.options.checked(specification.model.parameters(names)), rows)
    used = np.delete(np.arange(len(rows)), list(refusals))
    objective = pose_jointly(specification, rows, used)
    if origin := tighter.joint.model.origin if tighter else _origin(specification, objective):
        objective = pose_jointly(specification, rows, used, origin)
    start = _followed(objective.model, [(follow or {}).get(label) for label in rows.labels[used]] if follow else [])
    if start is None and not specification.options.search:
        model = objective.model
        start = model.values(dict.fromkeys(model.names, 1.0) | dict(model.problem.options.start)).repeat(len(used), 0)

    def minimum(objective: Objective) -> Reached:
        if start is not None:
            return nearest(objective, min(start, settled(objective, start), key=objective.direct.size))
        search = Search(objective, specification, executor, pulse_for(progress, len(rows)))
        return search.from_shared(tighter.values_for(objective.model, used)) if tighter else search.lowest()

    joint = solve_jointly(objective, specification.loss, minimum)
    if progress:
        progress(len(rows), len(rows))
    return JointFits(specification, rows, definitions, joint, used, refusals)


def pose_jointly(
    specification: Specification,
    rows: GroupedRows,
    used: Positions,
    origin: float = 0.0,
    formula: Formula | None = None,
) -> Objective:
    """Return least squares on series whose rows can all be fitted, by the model's formula unless another is given."""
    model, names, sample = specification.model, list(rows.sample.predictors), rows.sample
    if len(used) < len(rows):
        sample = sample.take(np.isin(np.arange(len(rows)), used).repeat(rows.sizes))
    series: Any = np.arange(len(used)).repeat(rows.sizes[used])
    sample = replace(specification.noise.read(sample), predictors={**sample.predictors, SERIES: series})
    options = model.limits(ordinary(sample), specification.options.checked(model.parameters(names)))
    shared = tuple(name for name in specification.shared if name not in options.fixed)
    variables = dict(zip(names, model.variables(names), strict=True))
    joint = JointModel.of(
        formula or model.parsed(names), options, shared, variables, sample, origin, specification.bin_width
    )
    return Objective(joint, sample, specification.noise, LeastSquares())


def solve_jointly(squares: Objective, loss: Loss, minimum: Callable[[Objective], Reached]) -> JointSolution:
    """Return the solution under a loss. `minimum` gives the `Reached` of an objective."""
    loss.require_rows(len(squares.series), squares.parameters)
    objective, family = replace(squares, loss=loss.resistant_start or loss), squares.noise.family
    if family and not loss.quadratic:
        reached = minimum(_with_bars(objective, minimum(squares).values))
        for _ in range(MOST_REWEIGHTINGS):
            reached = nearest(_with_bars(objective, reached.values), reached.values)
    else:
        reached = minimum(objective)
    if objective.loss != loss:
        reached = at_scale(replace(reached.objective, loss=loss), reached.values)
    elif loss.growth > 2:
        # The worst series sets the loss almost alone, and would leave the others' own parameters loose.
        reached = reached._replace(values=nearest(reached.objective, reached.values, squares.model.is_shared).values)
    if not (reached.objective.misfits(reached.values) < np.inf).all():
        outside = f", or outside the range of {family.subject}," if family else ""
        outside = ", or not above 0," if squares.noise.logarithmic else outside
        raise InputError(
            f"At every value tried the formula is undefined{outside} at some rows; give starts, or check the bounds."
        )
    return JointSolution(squares, loss, reached.values, reached.converged, reached.objective.scale)


def _with_bars(objective: Objective, values: Array) -> Objective:
    """Return the objective with the error bars that these curves give, in place of its family."""
    sample = replace(objective.sample, sigma=objective.tangent(values).sigma, trials=None)
    return replace(objective, sample=sample, noise=Noise())


def _followed(model: JointModel, earlier: list[Mapping[str, float] | None]) -> Array | None:
    """Return the values of each series' earlier parameters, with typical ones where it has none; None if none has."""
    values = model.values({name: [(each or {}).get(name, np.nan) for each in earlier] for name in model.names})
    if not (known := np.asarray(np.isfinite(values).all(axis=1))).any():
        return None
    return np.where(known[:, None] & ~model.is_shared, values, np.median(values[known], axis=0))


def _origin(specification: Specification, objective: Objective) -> float:
    """Return where all series count x from, which is 0 unless a fit of one of them cannot be written that way."""
    model, sample = objective.model, objective.direct.sample
    low, high = float(sample.x.min()), float(sample.x.max())
    if not (specification.options.search and is_far(low, high, 0.5) and _needs_origin(specification, objective.direct)):
        return 0.0
    own, origin = [name for name in model.names if name not in model.shared], round_start(low, high)
    if not any(is_shift_invariant(model.problem, model.typical, kept) for kept in (model.shared, own)):
        raise InputError(
            f"With x this far from 0, the series cannot share {join(model.shared)} without a parameter overflowing or "
            f"losing its digits; count x from nearer the data, as in {shifted(origin)}."
        )
    return origin


def _needs_origin(specification: Specification, direct: Objective) -> bool:
    """Return whether terms cancel too far when x is counted from 0, or fits of a few series count it from elsewhere."""
    model, sample = direct.model, direct.sample
    if model.is_linear.all():

        def least_pivot(origin: float) -> float:
            moved = replace(direct, model=replace(model, origin=origin))
            columns = moved.linearised(np.zeros((direct.count, len(model.names)))).columns
            blocks = Blocks.of(columns, np.array([0, columns.shape[1]]), np.zeros(len(model.names), bool))
            return float(np.min(blocks.pivots / blocks.sizes, initial=1))

        return least_pivot(0.0) < CANCELLED * least_pivot(float(sample.x.min()))
    for series in dict.fromkeys([0, direct.count // 2, direct.count - 1, None]):
        rows = sample if series is None else sample.take(direct.series == series)
        with suppress(InputError):
            if specification.model.solve(ordinary(rows.thinned(500)), direct.loss, model.problem.options).curve.origin:
                return True
    return False
