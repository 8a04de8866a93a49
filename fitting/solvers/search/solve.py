"""Fitting a formula: the way in, the choice of origin, and the refusals."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from leastwise.errors import InputError, count
from leastwise.fitting.curve import Curve, Solution
from leastwise.fitting.equation import round_start, shifted
from leastwise.fitting.formula.parse import Formula
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import Sample
from leastwise.fitting.severity import Caution, Fault
from leastwise.fitting.solvers.local.curve import FormulaCurve
from leastwise.fitting.solvers.local.problem import pose
from leastwise.fitting.solvers.local.singularities import undefined
from leastwise.fitting.solvers.search.attempt import Attempt
from leastwise.fitting.solvers.search.origin import is_far, is_hampered, is_shift_invariant
from leastwise.fitting.solvers.search.subsample import arrange


def fit_formula(formula: Formula, sample: Sample, loss: Loss, options: ParameterOptions, typed: str) -> Solution:
    """Fit a formula in the sample's predictors. `typed` is its text, whose spelling a refusal follows."""
    rows = _with_used_predictors(sample, formula)
    _check_size(formula, options, rows)
    with np.errstate(all="ignore"):
        attempt = Attempt(formula, rows, loss, options)
        # Only the first predictor has an origin.
        if options.search and rows.x is sample.x:
            attempt = _from_best_origin(attempt)
        if attempt.solution is None:
            raise _nowhere_defined(formula, options, rows, typed)
        if not attempt.can_write(attempt.solution):
            x = dict(zip(formula.variables, formula.spellings, strict=True))[rows.x_name]
            raise InputError(
                f"With {x} this far from 0 a parameter is too large or too small to hold; "
                f"write {shifted(round_start(attempt.low, attempt.high), x)} for {x}."
            )
    # Where parameters are left undetermined, a misread name is likely to be the cause, so it is said first.
    misread = misread_names(formula, Fault if attempt.solution.undetermined else Caution)
    return attempt.solution.with_notes(misread)


def curve_at(formula: Formula, sample: Sample, values: Mapping[str, float]) -> Curve:
    """Return the formula's curve at these values, with 1 for any that are not given."""
    problem, places = pose(formula, ParameterOptions()), arrange(_with_used_predictors(sample, formula)).places
    point = problem.point(dict.fromkeys(formula.parameters, 1.0) | dict(values))
    return FormulaCurve(problem, point, np.ones(len(problem.compiled.nonlinear)), places)


def _with_used_predictors(sample: Sample, formula: Formula) -> Sample:
    used = {name: column for name, column in sample.predictors.items() if name in formula.variables}
    return replace(sample, predictors=used or sample.predictors)


def misread_names(formula: Formula, kind: type[str] = Caution) -> list[str]:
    """Return a note on the first name, such as bx, that may have been meant as a product."""
    joined = [name for name in formula.parameters if re.fullmatch(r"[^\W_]_?\d*x", name) and name[-2] != "_"]
    bases = [formula.steps[step.args[0]] for step in formula.steps if step.op == "^"]
    joined += [base.value for base in bases if base.op == "parameter" and re.fullmatch(r".\d*e", base.value)]
    return [kind(f"{name} is read as one parameter; write {name[:-1]}*{name[-1]} to multiply.") for name in joined[:1]]


def _check_size(formula: Formula, options: ParameterOptions, sample: Sample) -> None:
    free = len(formula.parameters) - len(options.fixed)
    remedy = "add rows, fix a parameter or choose a simpler model"
    suspect = len(sample.predictors) == 1 and len(set(sample.x[: 4 * free].tolist())) < free
    if suspect and (distinct := len(np.unique(sample.x))) < free:
        straight = free == 2 and re.fullmatch(r"\w+ [-+] \w+\*x|\w+\*x [-+] \w+", formula.text)
        raise InputError(
            f"There {'is' if distinct == 1 else 'are'} only {count(distinct, 'distinct x value')}; "
            f"{'a line' if straight else 'this model'} needs {free}, so {remedy}."
        )
    if len(sample.y) < free:
        raise InputError(f"{count(len(sample.y), 'row')} cannot determine {free} parameters; {remedy}.")


def _from_best_origin(plain: Attempt) -> Attempt:
    """Return the fit with x counted from the data, if that is the same model and 0 will not do."""
    written = plain.solution is not None and plain.can_write(plain.solution)
    overflows = is_hampered(plain.problem, plain.low, plain.high) or not written
    cancels = is_far(plain.low, plain.high, 100) and (plain.blurred or plain.is_deficient(plain.solution))
    if not (overflows or cancels):
        return plain
    origin = round_start(plain.low, plain.high)
    # Where 0 can be written, a bound keeps its meaning: its parameter must not be one that takes up the shift.
    kept = () if overflows else plain.options.bounds
    if not origin or not is_shift_invariant(plain.problem, plain.rows.all, kept):
        return plain
    moved = Attempt(plain.formula, plain.rows.all, plain.loss, plain.options, origin)
    if moved.solution is None or moved.best is None or not moved.can_write(moved.solution):
        return plain
    if plain.best is None:
        return moved
    slack = 1e-4 * plain.best.loss + 1e3 * moved.best.rounding
    slack += plain.best.rounding if cancels else 0.0
    wins_ties = not written or (plain.blurred and not moved.blurred)
    return moved if moved.best.loss < plain.best.loss + (slack if wins_ties else -slack) else plain


def _nowhere_defined(formula: Formula, options: ParameterOptions, sample: Sample, typed: str) -> InputError:
    if error := undefined(formula, options.fixed, sample, typed):
        return error
    if not options.search:
        return InputError(
            "At the start values the formula is undefined or too large; change them, or turn the search on."
        )
    # Not a whole number, which would hide a power of a negative x.
    guess = {**dict.fromkeys(formula.parameters, 1.5), **options.start, **options.fixed}
    return undefined(formula, guess, sample, typed) or InputError(
        "The formula is undefined or too large at every value tried; give starts, or check the bounds."
    )
