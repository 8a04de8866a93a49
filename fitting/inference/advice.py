"""Remedies for what the checks find. Each is tried on the rows at hand, and is named only if it works there.

Every function returns the remedies for one remark.
"""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import InputError, join
from leastwise.fitting.curve import Curve
from leastwise.fitting.equation import number
from leastwise.fitting.inference.criteria import aicc
from leastwise.fitting.inference.findings import examine
from leastwise.fitting.inference.patterns import MOST_TESTED, Patterns, in_runs, order_of
from leastwise.fitting.inference.remedy import Remedy
from leastwise.fitting.inference.spread import lengths
from leastwise.fitting.inference.uncertainty import find_spread
from leastwise.fitting.losses.families import FAMILIES, SCATTERS
from leastwise.fitting.losses.norms import LeastAbsolute, LeastSquares
from leastwise.fitting.losses.robust import LIGHT, Robust
from leastwise.fitting.means import p_mean
from leastwise.fitting.models.resolve import resolve
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Sample
from leastwise.fitting.solve import fit_afresh, refit
from leastwise.fitting.specification import Specification
from leastwise.fitting.tangent import Tangent

ADDED_TERMS = ("{}", "{}*x", "{}*x^2")
MOST_NAMED = 2
"""Parameters whose change a remark gives."""


def for_bend(result: Result) -> list[Remedy]:
    """Name the least change of the model after which the residuals show no bend, nor runs in its place."""
    if len(result.sample.predictors) > 1 or result.sample.x_sigma is not None:
        return []
    sample = _tested_rows(result)
    for change, trial in _wider_models(result, sample):
        if trial is None or trial.dof < 3 or trial.solution.undetermined - result.solution.undetermined:
            continue
        if not (left := _patterns(trial)).curved and not left.correlation:
            if trial.noise != result.noise:
                return [_rescaling(result, "leaves no bend")]
            return [Remedy(f"{change} leaves no bend", "Use that model", {"model": trial.model})]
    return []


def _wider_models(result: Result, sample: Sample) -> Iterator[tuple[str, Result | None]]:
    curve, trial = result.curve, _trial(result)
    if trial.noise.logarithmic:
        yield "fitting y directly", _other_scale(result, sample)
    if family := list(trial.model.wider()):
        yield from ((remedy, fit_afresh(result, sample, replace(trial, model=model))) for remedy, model in family)
    elif trial.model.has_formula:
        taken = set(re.findall(r"\w+", f"{curve.formula} {' '.join(sample.predictors)}"))
        name = next(name for name in ("c", "d", *(f"c{j}" for j in range(len(taken)))) if name not in taken)
        shifted = replace(sample, predictors={"x": sample.x - curve.origin})
        trial = trial.with_options(start={**curve.params, name: 0.0}, search=False)
        for term in (pattern.format(name) for pattern in ADDED_TERMS[: 1 if curve.origin else None]):
            longer = replace(trial, model=resolve(f"{curve.formula} + {term}"))
            yield f"adding “+ {term}” to the formula", fit_afresh(result, shifted, longer)


def _trial(result: Result) -> Specification:
    """Return the specification that remedies are tried from: a fresh search, by least squares.

    That is quickest, and the patterns that are tested are those of least squares for any loss.
    """
    return replace(result.specification, loss=LeastSquares()).with_options(start={}, search=True, follow={})


def for_fan(result: Result) -> list[Remedy]:
    """Name another scale or weighting on which the scatter is even."""
    sample = _tested_rows(result)
    if sample.x_sigma is not None:
        return []
    near = _trial(result).with_options(follow=result.params)
    if sample.sigma is not None:
        remedy = Remedy("fitting without the error bars evens it out", "Fit without them", {"sigma": None})
        return [remedy] if _is_even(fit_afresh(result, replace(sample, sigma=None), near)) else []
    remedies = [] if result.noise.logarithmic else _other_scatter(result, sample, near)
    if not result.noise.family and _is_even(_other_scale(result, sample)):
        remedies.append(_rescaling(result, "does too" if remedies else "evens it out"))
    return remedies


def _other_scatter(result: Result, sample: Sample, near: Specification) -> list[Remedy]:
    """Name the likeliest of the other ways for the scatter to grow, of those that leave it even."""
    scores = {}
    for scatter in SCATTERS:
        specification = near.with_noise(family=FAMILIES.get(scatter))
        if specification.noise != result.noise:
            with suppress(InputError):
                if (trial := fit_afresh(result, specification.noise.read(sample), specification)) and _is_even(trial):
                    scores[scatter] = aicc(trial) or 0.0
    if not scores:
        return []
    best = min(scores, key=scores.__getitem__)
    if best not in FAMILIES:
        return [Remedy("even scatter suits it", "Keep the scatter even", {"scatter": best})]
    return [Remedy(f"a fit with {FAMILIES[best].subject} evens it out", "Let the scatter grow", {"scatter": best})]


def _is_even(trial: Result | None) -> bool:
    return trial is not None and _patterns(trial) == Patterns()


def for_intervals(result: Result, method: str) -> list[Remedy]:
    """Name the intervals that allow for runs or a fan. Those of other losses would take too long to try."""
    if not result.loss.quadratic:
        return []
    for asked, name in (("auto", f"the automatic intervals ({method})"), (method, f"{method} intervals")):
        if not isinstance(spread := find_spread(result, asked), str) and method in spread.method:
            return [Remedy(f"{name} allow for it")]
    return []


def for_error_bars(result: Result) -> list[Remedy]:
    """Say what relative error bars do to the standard errors. Other losses take them as relative anyway."""
    if not result.loss.quadratic:
        return []
    relative = replace(result, specification=result.specification.with_noise(absolute=False))
    clause = f"treating them as relative multiplies each standard error by {number(relative.noise_size, 2)}"
    return [Remedy(clause, "Treat them as relative", {"absolute_sigma": False})]


def for_outliers(result: Result, outside: NDArray[np.bool_]) -> list[Remedy]:
    """Say what leaving the outliers out does, and whether norm 1 does as much, if they steer the fit."""
    sample, curve = result.sample, result.curve
    rest = sample.take(~outside).thinned(MOST_TESTED)
    if (without := refit(result, curve, rest)) is None or not _differ(curve, result.tangent(without, rest)):
        return []
    them = "it" if outside.sum() == 1 else "them"
    remedies = [Remedy(f"leaving {them} out moves {_changes(curve, result.tangent(without, rest))}")]
    if result.noise.counted:
        return remedies
    # Norm 1 resists points that are far out in y, but follows those that are far out in x.
    if result.loss.growth > 1 and sample.x_sigma is None and (curve.linear or result.n <= MOST_TESTED):
        resistant, clean = (refit(result, without, rows, LeastAbsolute()) for rows in (sample, rest))
        # From a start that the outliers have dragged, it must come back too.
        dragged = resistant if curve.linear else refit(result, curve, sample, LeastAbsolute())
        if clean and all(each and not _differ(each, result.tangent(clean, rest)) for each in (resistant, dragged)):
            remedies.append(
                Remedy(f"least absolute (norm 1) resists {them}", "Fit by least absolute", {"loss": LeastAbsolute.key})
            )
    return remedies


def for_wrong_points(result: Result, outside: NDArray[np.bool_]) -> list[Remedy]:
    """Offer a robust fit, if that gives the outliers little weight and this fit lets them count."""
    if not outside.any() or not result.loss.growth or result.noise.counted:
        return []
    tested = result.sample.some_positions(MOST_TESTED)
    robust = replace(result.specification, loss=Robust()).with_options(follow={})
    trial = fit_afresh(result, result.sample.take(tested), robust)
    if trial is None or (weighing := trial.solution.weighing) is None:
        return []
    # A sample of a long table may hold none of them, but so few are always withstood.
    weights = weighing.weights[outside[tested]]
    clause = f"a robust fit gives {'it' if outside.sum() == 1 else 'them'} little weight"
    return [Remedy(clause, "Fit robustly", {"loss": Robust.key})] if weights.sum() <= LIGHT * len(weights) else []


def _differ(curve: Curve, clean: Tangent) -> bool:
    """Return whether a curve is far from the fit of the other points, whose scatter outliers cannot inflate."""
    moved = p_mean(clean.errors - replace(clean, curve=curve).errors, 2)
    share = max(1.5 * math.sqrt(len(curve.coordinates) / len(clean.sample.y)), 0.25)
    return moved > max(p_mean(clean.errors, 2) * share, 10 * clean.rounding)


def _changes(curve: Curve, clean: Tangent) -> str:
    """Name the parameters that move by most standard errors, each with its two values."""
    before, after, whitening = curve.params, clean.curve.params, replace(clean, deficient=True).whitening
    errors = np.ones(len(after)) if whitening is None else lengths(clean.curve.params_jacobian() @ whitening)
    shifts = np.nan_to_num(np.abs(np.subtract(list(after.values()), list(before.values()))) / errors)
    names = [list(after)[j] for j in sorted(np.argsort(-shifts)[:MOST_NAMED]) if shifts[j]]
    shown = {name: (number(before[name], 3), number(after[name], 3)) for name in names}
    changes = [f"{name} from {old} to {new}" for name, (old, new) in shown.items() if old != new]
    return join(changes or ["the curve"])


def _tested_rows(result: Result) -> Sample:
    return result.sample.take(in_runs(order_of(result.sample.x)))


def _rescaling(result: Result, effect: str) -> Remedy:
    """Return the advice to fit ln y in place of y, or the reverse."""
    if result.noise.logarithmic:
        return Remedy(f"fitting y directly {effect}", "Fit y directly", {"linearize": False})
    return Remedy(f"fitting ln y (linearize) {effect}", "Fit ln y", {"linearize": True})


def _other_scale(result: Result, sample: Sample) -> Result | None:
    """Return the fit of ln y in place of y, or the reverse; None if the model or the rows allow none."""
    return fit_afresh(result, sample, _trial(result).with_noise(logarithmic=not result.noise.logarithmic))


def _patterns(result: Result) -> Patterns:
    found = examine(result, result.tangent())
    return Patterns() if found is None else found.patterns
