"""Do the series differ? The joint fit with one value for all is set against that with one for each."""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from leastwise.errors import InputError, join
from leastwise.fitting.arguments import dated_places
from leastwise.fitting.formula.derivatives import differentiate
from leastwise.fitting.formula.parse import Formula
from leastwise.fitting.formula.structure import is_linear
from leastwise.fitting.formula.tape import Tape, extract, without_chain
from leastwise.fitting.groups.contrasts import PAIR_COLUMNS, Contrasts
from leastwise.fitting.groups.difference import Difference
from leastwise.fitting.groups.fits import Fits, Progress
from leastwise.fitting.groups.joint.descent import Reached
from leastwise.fitting.groups.joint.fit import fit_jointly, pose_jointly, solve_jointly
from leastwise.fitting.groups.joint.fits import JointFits
from leastwise.fitting.groups.joint.minimum import at_scale
from leastwise.fitting.groups.joint.objective import Objective
from leastwise.fitting.groups.joint.screening import require_parameters
from leastwise.fitting.groups.joint.search import Search, pulse_for
from leastwise.fitting.groups.rows import GroupedRows
from leastwise.fitting.inference.criteria import aicc
from leastwise.fitting.inference.quantities import Expression, Scope
from leastwise.fitting.losses.robust import in_scales
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array, Positions
from leastwise.fitting.specification import Specification

WALD, RATIO = "Wald F", "likelihood ratio"
MOST_COMPARED = 24
"""Pairs are made of so many series at most."""
MOST_DERIVATIVES = 2e7
"""Fewer are compared if their rows × coordinates would be more than this."""
JUMP_DOF = 3
"""The degrees of freedom of a jump's place.

The best of many gaps gains more by chance than a smooth parameter does. For a small jump the gain has the distribution
(1 - exp(-x/2))², whose mean is 3, and for a large one it is less.
"""


class Fitted(NamedTuple):
    """The fits that are tested, and the means with which the test makes others."""

    specification: Specification
    rows: GroupedRows
    fits: Fits
    definitions: tuple[str, ...]
    executor: Executor | None
    progress: Progress | None


class _Test(NamedTuple):
    name: str
    ratio: float
    """The statistic as an F. For a likelihood ratio it is χ² over its degrees of freedom."""
    fewer: int
    dof: float

    def chance(self, factor: float = 1.0, share: float = 1.0) -> float:
        from scipy.special import chdtrc, fdtrc

        fewer, ratio = self.fewer * share, self.ratio / factor
        return float(fdtrc(fewer, self.dof, ratio) if self.dof < math.inf else chdtrc(fewer, fewer * ratio))


@np.errstate(all="ignore")
def differ(fitted: Fitted, names: tuple[str, ...], level: float, among: Sequence[int] | None) -> Difference:
    """Test parameters, one named quantity or, with no `names`, the whole curve. `among` are the series to pair."""
    specification, rows = fitted.specification, fitted.rows
    if not (specification.model.has_parameters or specification.model.chooses):
        return _differ_without_formula(fitted, names, level, among)
    apart, tested, quantity = _pose(fitted, names)
    compared = _compared(apart, among)
    contrasts = Contrasts.of(apart, compared, names or tested)
    together = _with_one_value(apart, fitted, tested, quantity, whole=not names)
    jumps = apart.result_among(compared[:1]).solution.jumps
    test, adjusted = _test(apart, together, contrasts, jumps), None
    nested = (together.result_among(compared[:1]), apart.result_among(compared[:1])) if together else None
    tied, loose = map(aicc, nested) if nested else (None, None)
    delta = None if tied is None or loose is None else tied - loose
    # Wald's test rests on the intervals, and so allows for what they do already.
    widening = None if test.name == WALD else contrasts.widening()
    if widening and specification.noise.counted:
        # In QAICc, as in the test, the deviance counts in units of the overdispersion.
        delta = delta and delta - test.ratio * test.fewer * (1 - 1 / widening.factor)
        test = _Test("F", test.ratio / widening.factor, test.fewer, widening.dof)
    elif widening:
        adjusted = test._replace(dof=widening.dof).chance(widening.factor, widening.share)

    notes, pairs = list(apart.notes), pd.DataFrame(columns=PAIR_COLUMNS)
    if len(names) == 1:
        pairs = contrasts.pairs(level)
        notes += [contrasts.spread] if isinstance(contrasts.spread, str) else []
        if names[0] in jumps:
            notes.append(f"{names[0]} places a jump, so the pairs have no intervals; each series has its own range.")
        if names[0] in dated_places(specification, rows.conversion):
            pairs[["ratio", "ratio_low", "ratio_high"]] = np.nan  # It would depend on where dates are counted from.
        if among is None and len(compared) < len(apart.used):
            notes.append(f"The test is of all series, and the pairs are those of the first {len(compared)}.")
    if not all(each.joint.converged for each in (apart, together or apart)):
        notes.append("A fit did not converge, so the test may overstate or understate the difference.")
    return Difference(
        names=names,
        labels=rows.labels[apart.used],
        test=test.name,
        statistic=test.ratio * test.fewer if test.name == RATIO else test.ratio,
        dof=(test.fewer,) if test.name == RATIO else (test.fewer, test.dof),
        p=test.chance(),
        delta_aicc=delta,
        level=level,
        pairs=pairs,
        allows_for=contrasts.finding if widening or test.name == WALD else "",
        adjusted_p=adjusted,
        notes=tuple(notes),
        nested=nested if specification.loss.quadratic and not quantity else None,
    )


def _differ_without_formula(
    fitted: Fitted, names: tuple[str, ...], level: float, among: Sequence[int] | None
) -> Difference:
    """Return Wald's test of the separate fits, since curves that have no formula cannot be fitted jointly."""
    used = np.flatnonzero(fitted.fits.table()["e1"].notna())
    if not 2 <= len(used) <= MOST_COMPARED:
        raise InputError(f"Curves that have no formula are tested 2 to {MOST_COMPARED} at a time, not {len(used):,}.")
    labels, results = fitted.rows.labels[used], list(map(fitted.fits.result, used.tolist()))
    if len(names) > 1 or set(names) & set(results[0].params):
        raise InputError("These curves can differ as wholes or in one quantity, such as x_max, slope_max or area.")
    places = None if names else _common_places(results)

    def read(result: Result) -> tuple[Array, Array]:
        if places is not None:
            at = dict.fromkeys(result.sample.predictors, places)
            return result.curve.evaluate(at), result.curve.jacobian(at)
        found = Scope(result, fitted.definitions).expression(names[0])
        return np.array([found.value]), found.fitted_slopes[None]

    contrasts = Contrasts.of_separate(labels, results, read)
    test, pairs, notes = _Test(WALD, *contrasts.wald()), pd.DataFrame(columns=PAIR_COLUMNS), []
    if places is not None:
        notes.append(f"The curves are compared at {len(places)} places in the range of x that all series cover.")
    elif among is None:
        pairs = contrasts.pairs(level)
    elif len(paired := np.flatnonzero(np.isin(used, among))) > 1:
        pairs = Contrasts.of_separate(labels[paired], [results[at] for at in paired], read).pairs(level)
    if len(used) < len(fitted.rows):
        notes.append("Series that have no fit are left out.")
    return Difference(
        names=names,
        labels=labels,
        test=WALD,
        statistic=test.ratio,
        dof=(test.fewer, test.dof),
        p=test.chance(),
        delta_aicc=None,
        level=level,
        pairs=pairs,
        allows_for=contrasts.finding,
        notes=tuple(notes),
    )


def _common_places(results: Sequence[Result]) -> Array:
    """Return places that all series cover, as many as the smoothest of the curves has effective parameters there."""
    columns = [each.sample.x for each in results]
    low, high = max(x.min() for x in columns), min(x.max() for x in columns)
    if not low < high:
        raise InputError("The series have no range of x in common, so their curves cannot be compared as wholes.")
    inside = [x[(low <= x) & (x <= high)] for x in columns]
    size = min((each.n - each.dof) * len(x) / each.n for each, x in zip(results, inside, strict=True))
    count = max(round(size), 2)
    return np.unique(np.quantile(np.concatenate(inside), (np.arange(count) + 0.5) / count))


def _pose(fitted: Fitted, names: tuple[str, ...]) -> tuple[JointFits, list[str], Expression | None]:
    """Return the fit with a value for each series, the parameters that are tested, and any quantity made of them."""
    specification, rows = fitted.specification, fitted.rows
    require_parameters(specification, (), list(rows.sample.predictors))
    parameters = specification.model.parameters(list(rows.sample.predictors))
    free = [name for name in parameters if name not in specification.options.checked(parameters).fixed]
    separate = [name for name in free if name not in specification.shared]

    def each_its_own(tested: Sequence[str]) -> JointFits:
        shared = tuple(name for name in specification.shared if name not in tested)
        return _with_scatter(replace(specification, shared=shared), fitted)

    if len(names) != 1 or names[0] in parameters:
        tested = list(names) or separate or free
        if wrong := [name for name in tested if name not in free]:
            state = "is fixed, so it is the same in each series" if wrong[0] in parameters else "is not a parameter"
            raise InputError(f"{wrong[0]:.40} {state}; those that can differ are {join(free) or 'none'}.")
        return each_its_own(tested), tested, None
    apart = each_its_own(())
    quantity = _expression(apart, names[0])
    used = [name for name in free if quantity.calls or name in quantity.used_parameters]
    tested = [name for name in used if name in separate]
    if not quantity.calls and len(tested or used) == 1:
        # It changes with one parameter, so it differs exactly where that does.
        return apart if tested else each_its_own(used), tested or used, None
    if not tested:
        raise InputError(f"{names[0]:.40} follows from what all series share, so it is the same in each; share less.")
    return apart, tested, quantity


def _with_scatter(specification: Specification, fitted: Fitted) -> JointFits:
    """Return the joint fit in which error bars are only weights, as an F test takes them. It may be the one at hand."""
    _, rows, fits, definitions, executor, progress = fitted
    if not (isinstance(fits, JointFits) and fits.specification == specification):
        tighter = fits if isinstance(fits, JointFits) else None
        fits = fit_jointly(specification, rows, definitions, executor, progress, tighter=tighter)
    if len(fits.used) < 2:
        cause = (
            f" {rows.labels[min(fits.refusals)]!s:.40}: {fits.refusals[min(fits.refusals)]}" if fits.refusals else ""
        )
        raise InputError(f"A comparison needs two series that can each be fitted, and there is one.{cause}")
    relative = specification.with_noise(absolute=False)
    joint = replace(fits.joint, objective=replace(fits.joint.objective, noise=relative.noise))
    return replace(fits, specification=relative, joint=joint)


def _expression(fits: JointFits, name: str) -> Expression:
    """Return a named quantity as the first series that has it defines it."""
    refusals = []
    for series in range(min(len(fits.used), MOST_COMPARED)):
        try:
            return Scope(fits.result_among(np.array([series])), fits.definitions).expression(name)
        except InputError as refusal:
            refusals.append(refusal)
    raise refusals[0]


def _compared(fits: JointFits, among: Sequence[int] | None) -> Positions:
    """Return the series to pair, by their positions in the joint fit."""
    most = int(np.clip(MOST_DERIVATIVES / fits.joint.errors.size / max(fits.joint.blocks.own, 1), 2, MOST_COMPARED))
    if among is None:
        return np.arange(min(most, len(fits.used)))
    if not 2 <= len(among) <= most:
        raise InputError(f"Pairs can be made of 2 to {most} of these series, not of {len(among):,}.")
    if lost := [position for position in among if position in fits.refusals]:
        raise InputError(f"{fits.rows.labels[lost[0]]!s:.40} cannot be compared. {fits.refusals[lost[0]]}")
    return np.searchsorted(fits.used, among)


def _with_one_value(
    apart: JointFits, fitted: Fitted, tested: Sequence[str], quantity: Expression | None, whole: bool
) -> JointFits | None:
    """Return the joint fit in which the series share what is tested; None if a quantity cannot be made a parameter."""
    model, formula, fits = apart.joint.model, None, fitted.fits
    params = model.params(apart.joint.values)
    if quantity:
        free = [name for name in tested if name not in model.problem.options.bounds and not quantity.calls]
        if not (tested := [name for name in free if is_linear(quantity.formula.steps, [name])][:1]):
            return None
        formula = _in_terms_of(model.problem.compiled.formula, quantity.formula, tested[0])
        params[tested[0]] = quantity.formula.evaluate(params)
    specification = replace(apart.specification, shared=(*apart.specification.shared, *tested))
    squares = pose_jointly(specification, apart.rows, apart.used, model.origin, formula)
    values, known = squares.model.values(params), []
    if isinstance(fits, JointFits) and not quantity and set(fits.specification.shared) == set(specification.shared):
        known = [fits.values_for(squares.model, apart.used)]

    def minimum(objective: Objective) -> Reached:
        search = Search(objective, specification, fitted.executor, pulse_for(fitted.progress, len(apart.rows)))
        return search.lowest(known) if whole else search.from_separate(values, known)

    return replace(apart, specification=specification, joint=solve_jointly(squares, specification.loss, minimum))


def _in_terms_of(formula: Formula, quantity: Formula, name: str) -> Formula:
    """Return the formula in which `name` stands for a quantity that is linear in that parameter."""
    tape = Tape()
    (slope,), offset = (
        differentiate(tape, tape.copy(quantity.steps), [name]),
        tape.copy(quantity.steps, {name: tape.number(0)}),
    )
    solved = tape.simplified("/", tape.simplified("-", tape.put("parameter", value=name), offset), slope)
    steps = extract(tape.steps, tape.copy(formula.steps, {name: solved}))
    return replace(formula, steps=without_chain(steps))


def _test(apart: JointFits, together: JointFits | None, contrasts: Contrasts, jumps: frozenset[str]) -> _Test:
    """Return the test of how much worse the fit `together` is, or else Wald's, which needs only the fit `apart`."""
    free, loss, noise = apart.joint, apart.joint.loss, apart.specification.noise
    if free.dof < 1 and not noise.counted:
        raise InputError(
            "With a value for each series no row is left over to show the scatter; add rows, or share more."
        )
    if not noise.counted and not free.noise_size > free.objective.tangent(free.values).rounding:
        raise InputError("The points lie exactly on their curves, so there is no scatter to judge a difference by.")
    if together is None or not (loss.quadratic or (free.weighing and not noise.family)):
        if len(contrasts.labels) < len(apart.used):
            raise InputError(
                f"This has only Wald's test, which takes up to {MOST_COMPARED} series, all of them paired; "
                "test a parameter by least squares, or fewer series."
            )
        return _Test(WALD, *contrasts.wald())
    tied = together.joint
    fewer = free.objective.parameters - tied.objective.parameters
    fewer = min(fewer, tied.dof - free.dof) if loss.quadratic else fewer
    if fewer < 1:
        raise InputError("The data do not determine this in each series, so they cannot tell whether it differs.")
    tied_jumps = jumps.intersection(together.specification.shared).difference(apart.specification.shared)
    fewer += (JUMP_DOF - 1) * len(tied_jumps) * (len(apart.used) - 1)
    loose, strict = (replace(each.objective, loss=loss, scale=free.scale) for each in (free, tied))
    values = tied.values if loss.quadratic else at_scale(strict, tied.values).values
    gain = max(float(strict.misfits(values).sum() - loose.misfits(free.values).sum()), 0.0) / fewer
    if free.weighing:
        # This is Schrader and Hettmansperger's drop in dispersion, at the scale of the freer fit.
        errors, robust = in_scales(free.errors, free.scale), free.weighing.loss
        unit = robust.typical_factor(errors, len(errors) - free.dof) ** 2 * robust.curvature(errors).mean()
        return _Test("robust F", gain / float(unit), fewer, free.dof)
    if noise.counted:
        return _Test(RATIO, gain, fewer, math.inf)
    return _Test("F", gain / free.noise_size**2, fewer, free.dof)
