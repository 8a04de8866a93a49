"""From a specification and checked rows to a result, and from a result to its refits.

The solvers for robust losses and for noise that follows the curve are loaded on first use, so no other fit waits.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.conversion import Conversion
from leastwise.fitting.curve import Curve, Solution
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.families import Family
from leastwise.fitting.losses.noise import Noise
from leastwise.fitting.losses.robust import Reweighting
from leastwise.fitting.models.base import Model
from leastwise.fitting.models.wrappers import wrapped
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Sample
from leastwise.fitting.solvers.local.orthogonal import fit_orthogonal, refit_orthogonal
from leastwise.fitting.specification import Specification


def solve(specification: Specification, sample: Sample, conversion: Conversion) -> Result:
    """Fit one model to checked rows."""
    loss, noise, options = specification.loss, specification.noise, specification.options
    check_x_errors(specification, sample)
    if (taken := specification.model.loss_for(loss)) is not loss:
        result = solve(replace(specification, loss=taken), sample, conversion)
        note = f"This model takes no steeper loss than {taken}, so the fit and its numbers are those of {taken}."
        return result.with_notes(last=[note])
    if (own := specification.model.solve_with_noise(sample, loss, noise, options)) is not None:
        return Result(specification, own, sample, conversion)
    model = wrapped(specification.model, specification.bin_width, noise.logarithmic, options)
    if options.start or options.constrained:
        options = options.checked(model.parameters(list(sample.predictors)), specification.model.chooses)
    if noise.family:
        solution = _solve_family(model, noise.family, sample, loss, options)
    else:
        solution = _solve_weighted(model, noise, sample, loss, options)
    if specification.model.chooses:
        specification = replace(specification, model=specification.model.as_fitted(solution.curve.params))
    return Result(
        specification, solution if sample.x_sigma is None else fit_orthogonal(solution, sample), sample, conversion
    )


def check_x_errors(specification: Specification, sample: Sample) -> None:
    """Refuse errors on x where they cannot be weighed."""
    if sample.x_sigma is not None and (not specification.loss.quadratic or specification.noise.logarithmic):
        raise InputError("Errors on x need a direct fit by least squares; choose that, or fit without them.")
    if sample.x_sigma is not None and sample.sigma is None and not specification.noise.family:
        raise InputError("Errors on x are weighed against errors on y; give sigma too, or leave out x_sigma.")


def _solve_weighted(model: Model, noise: Noise, sample: Sample, loss: Loss, options: ParameterOptions) -> Solution:
    """Fit rows whose error bars, if they have any, do not depend on the curve."""
    if isinstance(loss, Reweighting):
        from leastwise.fitting.robust.solve import fit_robustly

        return fit_robustly(model, sample, noise, loss, options)
    return model.solve(noise.on_scale(sample), loss, options)


def _refit_weighted(noise: Noise, start: Curve, sample: Sample, loss: Loss) -> Curve:
    if isinstance(loss, Reweighting):
        from leastwise.fitting.robust.solve import refit_robustly

        return refit_robustly(start, sample, noise, loss)
    return start.refit(noise.on_scale(sample), loss)


@np.errstate(all="ignore")
def _solve_family(model: Model, family: Family, sample: Sample, loss: Loss, options: ParameterOptions) -> Solution:
    """Minimise the deviance. Any other loss takes its first error bars from that curve."""
    from leastwise.fitting.solvers.likelihood.solve import fit_deviance, fit_reweighted

    solution = model.solve_linked(sample, family, options) if options.search else None
    solution = solution or fit_deviance(model.solve, family, sample, options)
    if loss.quadratic:
        return solution
    solvers = partial(_solve_weighted, model, Noise()), partial(_refit_weighted, Noise())
    return fit_reweighted(*solvers, family, sample, loss, options, solution.curve)


def as_weighted(result: Result) -> Result:
    """Return a fit whose noise follows its curve as one with those error bars, which then stay as they are."""
    if result.noise.family is None:
        return result
    specification = result.specification.with_noise(family=None, absolute=result.sigma_is_known)
    sample = replace(result.sample, sigma=result.tangent().sigma, trials=None)
    return Result(specification, result.solution, sample, result.conversion)


def fit_afresh(result: Result, sample: Sample, specification: Specification | None = None) -> Result | None:
    """Fit some of a result's rows as it was specified, or by a changed specification; None if they allow no fit.

    Nothing is taken from the result's own curve, which would carry over its minimum, and so something of every row.
    """
    specification = specification or result.specification.with_options(follow={})
    try:
        return solve(specification, sample, replace(result.conversion, kept=None, notes=())) if len(sample.y) else None
    except InputError:
        return None


def refit(result: Result, start: Curve, sample: Sample, loss: Loss | None = None) -> Curve | None:
    """Return the optimum nearest to `start` on some rows, by the result's noise and loss; None if they allow none."""
    if len(sample.y) < len(start.coordinates):
        return None
    loss = loss or result.loss
    try:
        with np.errstate(all="ignore"):
            if sample.x_sigma is not None:
                return refit_orthogonal(start, sample)[0]
            if family := result.noise.family:
                from leastwise.fitting.solvers.likelihood.newton import minimise
                from leastwise.fitting.solvers.likelihood.solve import weighted

                if loss.quadratic:
                    return minimise(family, start, sample).curve
                sample = weighted(family, start, sample)
            return _refit_weighted(replace(result.noise, family=None), start, sample, loss)
    except InputError:
        return None
