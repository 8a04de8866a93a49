"""What a joint fit refuses: all of it, or one series, which then has no part in it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leastwise.errors import InputError, count, join
from leastwise.fitting.groups.rows import GroupedRows
from leastwise.fitting.options import ParameterOptions, did_you_mean
from leastwise.fitting.sample import Positions, Sample
from leastwise.fitting.solvers.local.singularities import undefined
from leastwise.fitting.specification import Specification


def require_parameters(specification: Specification, names: Sequence[str], predictors: Sequence[str]) -> None:
    """Refuse names that are not parameters of the model."""
    model = specification.model
    if model.chooses:
        raise InputError(
            "auto may choose another model for each series, so they have no parameter in common; "
            "name one, or give the number of peaks or pieces."
        )
    known = model.parameters(predictors)
    for name in names:
        if name not in known:
            raise InputError(
                f"{name:.40} cannot be shared, since it is not a parameter of the model, which has "
                f"{join(known) or 'none'}.{did_you_mean(name, known)}"
            )


def screen(specification: Specification, options: ParameterOptions, rows: GroupedRows) -> dict[int, str]:
    """Return by its position why each series that cannot be fitted cannot. The options have been checked."""
    parameters = specification.model.parameters(list(rows.sample.predictors))
    free = [name for name in parameters if name not in options.fixed]
    if not free:
        raise InputError("Every parameter is fixed, so there is nothing to share or to compare; free one.")
    own, distinct = [name for name in free if name not in specification.shared], _distinct(rows)
    refusals, suspects = {}, np.flatnonzero(distinct < max(len(own), 1))
    try:
        _check_rows(specification, options, rows.sample)
    except InputError:
        suspects = np.arange(len(rows))
    for position in suspects.tolist():
        try:
            _check_rows(specification, options, rows.part(position)[0])
        except InputError as refusal:
            refusals[position] = str(refusal)
        if position not in refusals and distinct[position] < len(own):
            refusals[position] = (
                f"This series has only {count(distinct[position], 'distinct x value')}, and needs {len(own)} for its "
                f"own {join(own)}; add rows, or share or fix one of them."
            )
    if len(refusals) == len(rows):
        raise InputError(f"No series can be fitted. {rows.labels[0]!s:.40}: {refusals[0]}")
    has, needs = np.delete(distinct, list(refusals)).sum(), len(free) + len(own) * (len(rows) - len(refusals) - 1)
    if has < needs:
        raise InputError(
            f"Together the series have only {count(has, 'distinct point')}, which cannot determine their {needs:,} "
            "parameters; add rows, or share or fix another parameter."
        )
    return refusals


def _check_rows(specification: Specification, options: ParameterOptions, sample: Sample) -> None:
    model, names = specification.model, list(sample.predictors)
    specification.noise.on_scale(specification.noise.read(sample))
    renamed = replace(sample, predictors=dict(zip(model.variables(names), sample.predictors.values(), strict=True)))
    with np.errstate(all="ignore"):
        if refusal := undefined(model.parsed(names), options.fixed, renamed, model.expression(names)):
            raise refusal


def _distinct(rows: GroupedRows) -> Positions:
    """Return the number of different places at which each series has a point."""
    series = np.arange(len(rows)).repeat(rows.sizes)
    keys = np.array([*rows.sample.predictors.values(), series])
    if not (np.diff(keys[0]) > 0)[np.diff(series) == 0].all():
        keys = keys[:, np.lexsort(keys)]
    return np.bincount(series[np.diff(keys, prepend=np.nan).any(axis=0)], minlength=len(rows))
