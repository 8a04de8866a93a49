"""Finding a model: fit every named one and the low polynomials, and rank them, the simplest that will do first."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from leastwise.errors import InputError, count, join
from leastwise.fitting.conversion import Conversion
from leastwise.fitting.covariance import inverse_factor
from leastwise.fitting.inference.counts import excess
from leastwise.fitting.inference.criteria import aicc
from leastwise.fitting.inference.parsimony import Standing, rank, why_first
from leastwise.fitting.inference.piece_count import best_count
from leastwise.fitting.inference.within import fit_within
from leastwise.fitting.models.base import Model, model_kinds
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Sample
from leastwise.fitting.solve import solve
from leastwise.fitting.solvers.search.subsample import arrange
from leastwise.fitting.specification import Specification

LONG = 50_000
SHORTLIST = 8
RUNNERS_UP = 5
FEWEST_ROWS = 5


@dataclass(frozen=True, eq=False, repr=False)
class RankedResult(Result):
    """A result whose alternatives are other models."""

    runners_up: tuple[Result, ...] = ()

    @property
    def alternatives(self) -> tuple[Result, ...]:
        return self.runners_up


def candidates(chances: bool = False) -> list[Model]:
    """Return the models to choose among; with `chances`, those for k of n too."""
    return [model for kind in model_kinds() for model in kind.candidates() if chances or not model.is_chance]


def shortlist(specification: Specification, sample: Sample, conversion: Conversion) -> list[Model]:
    """Return the candidates worth fitting to all rows: on a long table, those that do best on a sample of it."""
    if len(sample.y) < LONG or len(sample.predictors) > 1:
        return candidates(sample.trials is not None)
    best = rank_models(specification, arrange(sample).medium, conversion)[:SHORTLIST]
    # If the sample shows nothing, there may be a wave or a peak too fine for it.
    if any(Standing.of(result).is_constant for result in best[:3]):
        return candidates(sample.trials is not None)
    return [result.specification.model for result in best]


def ranked(results: Iterable[Result]) -> tuple[Result, ...]:
    """Return the sound fits, best first. A note on the first says why it leads."""
    sound = {result.model: result for result in results if is_sound(result)}
    order = rank(map(Standing.of, sound.values()))
    found = [sound[each.model] for each in order]
    if reason := why_first(order):
        found[0] = found[0].with_notes(last=[reason])
    return tuple(found)


def is_sound(result: Result) -> bool:
    """Return whether a fit converged, determines every parameter, and has no pole, peak or wave made of noise."""
    if result.solution.undetermined or not result.solution.converged:
        return False
    with np.errstate(all="ignore"):
        return result.curve.pole() is None and _stands_out(result)


def rank_models(
    specification: Specification,
    sample: Sample,
    conversion: Conversion,
    progress: Callable[[int, int], object] | None = None,
) -> tuple[Result, ...]:
    """Fit each candidate in place of the specification's model, and return the sound fits, best first."""
    particular = vars(specification.options) | {"search": False}
    if named := [name for name, given in particular.items() if given]:
        raise InputError(f"{join(named)} cannot apply to every model; choose one model, or leave that out.")
    models, results, refusals = shortlist(specification, sample, conversion), [], []
    for done, model in enumerate(models, 1):
        try:
            results.append(solve(replace(specification, model=model), sample, conversion))
        except InputError as error:
            refusals.append(str(error))
        if progress:
            progress(done, len(models))
    if not results:
        raise InputError(refusals[0])
    return ranked(results) or (results[0],)


def best_model(specification: Specification, sample: Sample, conversion: Conversion) -> Result:
    """Return the fit of a model that `chooses`, with the sentence on how it chose."""
    return replace(_chosen(specification, sample, conversion), choice=specification.model.choice)


def _chosen(specification: Specification, sample: Sample, conversion: Conversion) -> Result:
    """Return the first of `rank_models`, with the runners-up as its alternatives; or the fit to a tolerance.

    A model that leaves only its number of pieces open gets the best number.
    """
    if specification.model.solves_choice:
        return solve(specification, sample, conversion)
    if specification.model.ladder():
        return best_count(specification, sample, conversion)
    if specification.model.tolerance:
        return fit_within(specification, sample, conversion)
    best, *others = rank_models(specification.with_options(follow={}), sample, conversion)
    # With four rows a line has no AICc, and a constant would win unopposed.
    if aicc(best) is None or best.n < FEWEST_ROWS:
        raise InputError(f"{count(best.n, 'row')} cannot rank models by AICc; add rows, or choose a model.")
    solution = replace(best.solution, alternatives=())
    return RankedResult(best.specification, solution, sample, conversion, runners_up=tuple(others[:RUNNERS_UP]))


def _stands_out(result: Result) -> bool:
    """Return whether each peak or wave is among the data, and stronger than the best that a search finds in noise.

    AICc allows for fitting a frequency or a centre, but not for choosing it among some n, which gains about
    2·ln n in χ². And one stray row is no peak: without any one row, a height must still be three standard errors.
    """
    model, sample, curve = result.specification.model, result.sample, result.curve
    if not model.heights or result.dof < 1:
        return True
    # The flank of a peak beyond the data can stand in for almost any smooth curve.
    if not all(sample.x.min() <= result.params[name] <= sample.x.max() for name in model.centres):
        return False
    linear = [name for name in result.params if name not in curve.nonlinear]
    tangent = result.tangent(sample=replace(sample, x_sigma=None))
    design, misses = tangent.design[:, : len(linear)], np.abs(tangent.errors)
    factor = inverse_factor(design, False)[0]
    robust = result.loss.growth < 2 and result.dof > len(curve.coordinates)
    scatter = 1.5 * np.median(misses) if robust else np.linalg.norm(misses) / math.sqrt(result.dof)
    if result.noise.counted:
        scatter = math.sqrt(found.ratio) if (found := excess(result)) else 1.0
    variances, basis = np.sum(factor**2, axis=1), design @ factor
    # Leaving out a row with weight w in a height, and with leverage h, adds w² / (1 - h) to that height's variance.
    added = (basis @ factor.T) ** 2 / np.maximum(1 - np.sum(basis**2, axis=1, keepdims=True), 1e-16)
    needed = scatter * np.sqrt(
        np.maximum((2 * math.log(result.n) + 10) * variances, 9 * (variances + added.max(axis=0)))
    )
    return all(abs(curve.coordinates[j]) >= needed[j] for j, name in enumerate(linear) if name in model.heights)
