"""Fitting many series at once in arrays: which of them can be, in which chunks, and what each chunk gives."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.curve import Solution
from leastwise.fitting.groups.rows import GroupedRows
from leastwise.fitting.looseness import may_be_loose
from leastwise.fitting.losses.families import trials_of
from leastwise.fitting.sample import Array, Mask, Positions, Sample
from leastwise.fitting.solvers.batch.plan import FEWEST, Plan, Planner
from leastwise.fitting.solvers.batch.stack import Stack
from leastwise.fitting.specification import Specification

MOST_SERIES, MOST_CELLS = 10_000, 250_000
"""The limits of a chunk: on its series, and on their rows with the padding."""
LONGEST = 2000
"""A series of more rows gains little from the company of others."""


class Settled(NamedTuple):
    """The series of a chunk whose fits can be trusted."""

    series: Positions
    params: Array
    factors: Array
    """For each series, F such that F @ F.T is the covariance of its parameters."""
    at_bounds: dict[int, dict[str, str]]
    """By position among these series, the parameters that are at a bound, each with a sentence that says so."""
    suspect: Mask
    """Which of these series may have parameters that are not determined, as only a result of their own can tell."""
    errors: dict[str, Array]
    places: Positions
    residuals: Array
    """The places of these series' rows in the sample of all, and y - fitted there."""
    near: dict[int, list[float]]
    """For other series of the chunk, the parameters at which a whole search has ended without coming to rest."""


def array_jobs(specification: Specification, rows: GroupedRows) -> Iterator[Callable[[], Settled]]:
    """Yield a job for each chunk of the series that can be fitted in arrays. Its options have been checked."""
    model, options, noise, sample = specification.model, specification.options, specification.noise, rows.sample
    is_plain = specification.loss.quadratic and specification.bin_width is None and sample.x_sigma is None
    if len(rows) < FEWEST or not (is_plain and model.is_its_formula and options.search and not options.follow):
        return
    names = list(sample.predictors)
    try:
        formula, variables = model.parsed(names), model.variables(names)
    except InputError:
        return
    free, sizes = len(formula.parameters) - len(options.fixed), rows.sizes
    usable = (sizes > free) & (sizes <= LONGEST) & ~rows.faulty & ~rows.having(noise.refuses(sample))
    predictors = dict(zip(variables, sample.predictors.values(), strict=True))
    if not free or not usable.any() or (not model.direct and len(formula.variables) < len(names)):
        return
    with np.errstate(all="ignore"):
        sample = replace(sample, predictors=predictors, y=sample.y / trials_of(sample))
    planner = Planner(formula, options, noise, partial(_solution, specification), sample, rows.edges)
    for plan, series in planner.plans(np.flatnonzero(usable)):
        for chunk in _chunks(series, sizes):
            yield partial(_settle, plan, chunk, *planner.stack(chunk))


def _solution(specification: Specification, sample: Sample) -> Solution | None:
    with suppress(InputError):
        return specification.model.solve(sample, specification.loss, specification.options)
    return None


def _chunks(series: Positions, sizes: Positions) -> Iterator[Positions]:
    """Yield the series from the shortest up, so that a chunk has little padding."""
    series = series[np.argsort(sizes[series], kind="stable")]
    while len(series):
        first = sizes[series[:MOST_SERIES]]
        count = max(np.count_nonzero(first * np.arange(1, len(first) + 1) <= MOST_CELLS), 1)
        yield series[:count]
        series = series[count:]


@np.errstate(all="ignore")
def _settle(plan: Plan, series: Positions, stack: Stack, places: Positions) -> Settled:
    found, (low, high) = plan.fit(stack), plan.form.limits
    params, jacobians = plan.form.params(found.points)
    spreads = found.factors
    if not plan.noise.is_known(stack):
        dof = stack.sizes - found.points.shape[1]
        spreads = spreads * np.sqrt(np.sum(found.errors**2, axis=1) / dof)[:, None, None]

    def change(some: Positions, moved: Array) -> Array:
        rows = stack.take(some)
        changes = plan.form.evaluate(np.clip(moved, low, high), rows)[0] - found.fitted[some]
        return np.abs(changes).max(axis=1) / np.ptp(rows.y, axis=1)

    factors, suspect = jacobians @ spreads, may_be_loose(found.points, spreads, plan.form.linear, change)
    residuals = (stack.y - found.fitted) * stack.present
    # Near the ends of what a float can hold, only the fit of one curve keeps all digits.
    sizes = np.abs(np.c_[params, np.ptp(stack.y, axis=1)])
    in_range = ((sizes < 1e140) & ((sizes > 1e-120) | (sizes == 0))).all(axis=1)
    kept: Mask = found.sound & in_range
    restless = ~found.sound & in_range & np.isfinite(found.losses) & bool(plan.draws)
    near = dict(zip(series[restless].tolist(), params[restless].tolist(), strict=True))
    points, rows = found.points[kept], (stack.present > 0) & kept[:, None]
    held = np.flatnonzero(((points <= low) | (points >= high)).any(axis=1))
    at_bounds = {position: plan.form.at_bounds(points[position]) for position in held.tolist()}
    errors = {name: values[kept] for name, values in _errors(stack, residuals).items()}
    placed = places.T[rows.T], residuals.T[rows.T]
    return Settled(series[kept], params[kept], factors[kept], at_bounds, suspect[kept], errors, *placed, near)


def _errors(stack: Stack, residuals: Array) -> dict[str, Array]:
    """Return the measures of error that the table has, for each series."""
    sizes, rss = np.abs(residuals), np.sum(residuals**2, axis=1)
    # Taking one value off first makes the spread of a constant y exactly 0.
    deviations = (stack.y - stack.y[:, :1]) * stack.present
    deviations -= (deviations.sum(axis=1) / stack.sizes)[:, None] * stack.present
    spread = np.sum(deviations**2, axis=1)
    return {
        "e1": sizes.sum(axis=1) / stack.sizes,
        "e2": np.sqrt(rss / stack.sizes),
        "einf": sizes.max(axis=1),
        "rss": rss,
        "r2": np.where(spread > 0, 1 - rss / spread, np.nan),
    }
