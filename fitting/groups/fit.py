"""The ways in for many series."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import pairwise
from typing import Any

from leastwise.errors import InputError
from leastwise.fitting.arguments import OF_THE_ROWS, specify_for, with_dates_counted
from leastwise.fitting.groups.fits import Fits, Progress
from leastwise.fitting.groups.joint.fit import fit_jointly
from leastwise.fitting.groups.result import GroupedResult, read_names
from leastwise.fitting.groups.rows import GroupedRows, read_groups
from leastwise.fitting.groups.separate import fit_separately
from leastwise.fitting.inference.quantities import Scope, read_definitions
from leastwise.fitting.specification import Specification


def fit_groups(
    x: Any,
    y: Any,
    groups: Any,
    model: str | Callable[..., Any] = "poly1",
    *,
    shared: Sequence[str] | str = (),
    executor: Executor | None = None,
    progress: Progress | None = None,
    quantities: Mapping[str, str] | Sequence[str] | str = (),
    **options: Any,
) -> GroupedResult:
    """Fit `model` to each of many series, whose rows stand in the same columns.

    Args:
        x, y, model, quantities, options: As for `fit`.
        groups: For each row, the label of its series.
        shared: The parameters that have one value for all series.
        executor: A `concurrent.futures` executor, among whose workers separate fits are divided.
        progress: It is called with the work done and the work in all. An exception from it ends the work.

    Raises:
        InputError: The input cannot be used. A series that cannot be fitted only has a `problem` in the table.
    """
    if executor is not None and not hasattr(executor, "submit"):
        raise InputError(
            f"executor must be one such as concurrent.futures.ProcessPoolExecutor(4), not {executor!r:.40}."
        )
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function of the work done and the work in all, not {progress!r:.40}.")
    columns = {name: options.pop(name, None) for name in OF_THE_ROWS}
    specification = replace(specify_for(x, y, model, **options), shared=read_names(shared, "shared"))
    definitions = read_definitions(quantities)
    fitted = fit_groups_specified(
        specification, groups, definitions=definitions, executor=executor, progress=progress, x=x, y=y, **columns
    )
    if definitions:
        _refuse_empty_quantities(fitted)
    return fitted


def _refuse_empty_quantities(fitted: GroupedResult) -> None:
    """Refuse a quantity that has a value for no series, as `fit` does for one."""
    table = fitted.table
    empty = [name for name in table if f"{name}_stderr" in table and table[name].isna().all()]
    for label in table.index[table["e1"].notna()][:1] if empty else ():
        for each in Scope(fitted[label], fitted.definitions).quantities():
            if each.name in empty:
                raise InputError(f"{each.name:.60}: {each.problem}")


def fit_groups_specified(
    specification: Specification,
    groups: Any,
    *,
    definitions: tuple[str, ...] = (),
    executor: Executor | None = None,
    progress: Progress | None = None,
    follow: Mapping[Hashable, Mapping[str, float]] | None = None,
    **columns: Any,
) -> GroupedResult:
    """Fit the columns, which are x, y, sigma, x_sigma, trials, rows and the ranges as `fit` takes them.

    `follow` has the parameters of an earlier joint fit by label, whose minimum is followed in place of a search.
    """
    # What is fixed has one value for all already.
    fixed = {name for name, value in specification.options.fixed.items() if value is not None}
    specification = replace(specification, shared=tuple(name for name in specification.shared if name not in fixed))
    rows = read_groups(specification, groups, **columns)
    specification = with_dates_counted(specification, rows.sample, rows.conversion)
    _check_names(specification, definitions, rows)
    specification.model.check_series(rows.sample.x[start:end] for start, end in pairwise(rows.edges))
    if specification.shared:
        fits: Fits = fit_jointly(specification, rows, definitions, executor, progress, follow)
    else:
        fits = fit_separately(specification, rows, definitions, executor, progress)
    return GroupedResult(specification, rows, fits, definitions)


def _check_names(specification: Specification, definitions: tuple[str, ...], rows: GroupedRows) -> None:
    """Refuse a parameter or a quantity whose column would be taken for the standard error of another."""
    model = specification.model
    parameters = () if model.chooses else model.parameters(list(rows.sample.predictors))
    for name in (*parameters, *re.findall(r"^\s*(\w+)", "\n".join(definitions), re.MULTILINE)):
        if name.endswith("_stderr"):
            raise InputError(
                f"In a table of series, a name that ends in _stderr is for a standard error; rename {name:.40}."
            )
