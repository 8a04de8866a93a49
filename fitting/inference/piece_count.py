"""How many pieces the data show: the fewest that no more pieces beat by more than chance.

More pieces must pass an F test whose level is divided among all the places that each added break could have taken.
Errors that run with their neighbours look like pieces, so they count as fewer independent ones.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.conversion import Conversion
from leastwise.fitting.inference.parsimony import Misfit, chance_of_gain
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Sample
from leastwise.fitting.solve import solve
from leastwise.fitting.specification import Specification

LEVEL = 0.1
"""Neighbouring places are so alike that noise passes far less often than this; `benchmarks/pieces.py` measures it."""
PATIENCE = 3
"""So many more are tried, since a pulse or a ramp gains little until it has all its breaks."""
STRONG = 0.7
SURE = 2.0
"""The standard errors by which neighbours must be correlated before that counts."""


def best_count(specification: Specification, sample: Sample, conversion: Conversion) -> Result:
    """Return the fit of the model on the `ladder` that the data call for, with a note on how it was chosen."""
    model, options = specification.model, specification.options
    if options.start or options.constrained or not options.search:
        raise InputError(
            f"{model.name} has no parameters to start, fix or bound; give it a number, as in {model.ladder()[2].name}."
        )
    # While a control moves, the number stays as it was.
    if options.follow and (followed := model.as_fitted(options.follow)) in model.ladder():
        return solve(replace(specification, model=followed), sample, conversion)
    results, misfits, correlations = list[Result](), list[Misfit](), list[float]()
    for rung in model.ladder():
        try:
            results.append(solve(replace(specification, model=rung), sample, conversion))
        except InputError:
            if not results:
                raise
            break
        misfits.append(Misfit.of(results[-1]))
        correlations.append(_correlation(results[-1]))
        enough = len(results) > _first_unbeaten(misfits, len(sample.y), correlations[-1]) + PATIENCE
        # A train of pulses gains little until it has most of its breaks, but it leaves residuals that run strongly.
        if enough and not (correlations[-1] > STRONG and _keeps_gaining(misfits)):
            break
    # Needless pieces take up some of a correlation, so each smaller number may show more of it.
    chosen = unaware = _first_unbeaten(misfits, len(sample.y), 0)
    while (fewer := _first_unbeaten(misfits[: chosen + 1], len(sample.y), correlations[chosen])) < chosen:
        chosen = fewer
    best = results[chosen]
    return best.with_notes([_why(best, chosen, unaware, results)])


def _why(best: Result, chosen: int, unaware: int, results: Sequence[Result]) -> str:
    title = best.specification.model.title
    if chosen < unaware:
        return f"Chosen from the data: {title}. More fit better, but no more so than errors that run like these allow."
    if chosen + 1 == len(results):
        return f"Chosen from the data: {title}, which is the most that could be tried."
    return f"Chosen from the data: {title}. More would gain no more than they can from noise."


def _first_unbeaten(misfits: Sequence[Misfit], rows: int, correlation: float) -> int:
    independent = (1 - correlation) / (1 + correlation)
    # The places that a break could have taken are as many however the errors run.
    return next(
        k
        for k, leader in enumerate(misfits)
        if not any(
            chance_of_gain(rival, leader, independent) < (LEVEL / rows) ** added
            for added, rival in enumerate(misfits[k + 1 :], 1)
        )
    )


def _keeps_gaining(misfits: Sequence[Misfit]) -> bool:
    """Return whether the last few pieces took away a twentieth of the misfit."""
    return misfits[-1].log_misfit < misfits[-1 - PATIENCE].log_misfit - 0.05


def _correlation(result: Result) -> float:
    """Return the correlation of errors that are neighbours in x, or 0 if chance explains it."""
    tangent, rows = result.tangent(), result.n
    errors = tangent.errors[np.argsort(result.sample.x, kind="stable")]
    if result.dof < 3 or not np.abs(errors).max() > tangent.rounding:
        return 0.0
    errors = (errors - np.median(errors)).clip(*np.array([-6, 6]) * np.median(np.abs(errors - np.median(errors))))
    errors = (errors - errors.mean()) / (np.abs(errors).max() or 1)
    found = float(errors[1:] @ errors[:-1]) / float(errors @ errors or 1)
    if found < SURE / math.sqrt(rows):
        return 0.0
    # Each fitted parameter takes up about so much of it.
    return min(found + (rows - result.dof) * (1 + 3 * found) / rows, (1 + found) / 2)
