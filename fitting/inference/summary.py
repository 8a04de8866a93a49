"""A fit's parameters and named quantities as one table."""

from collections.abc import Callable, Mapping

import pandas as pd

from leastwise.fitting.inference.estimates import Estimate
from leastwise.fitting.inference.quantities import NamedQuantity, Scope
from leastwise.fitting.result import Result


def result_table(result: Result) -> pd.DataFrame:
    errors = result.stderr
    params = {name: Estimate(value, errors[name]) for name, value in result.params.items()}
    return summary_table(result, params, lambda each: Estimate(each.value, each.stderr)).drop(columns=["low", "high"])


def summary_table(
    result: Result, params: Mapping[str, Estimate], estimate: Callable[[NamedQuantity], Estimate]
) -> pd.DataFrame:
    """Return a row for each parameter, and then one for each named quantity."""
    specification = result.specification
    quantities = [each for each in Scope(result, result.definitions).quantities() if not each.problem]
    estimates = {**params, **{each.name: estimate(each) for each in quantities}}
    table = pd.DataFrame(map(vars, estimates.values()), pd.Index(list(estimates), name="parameter"), dtype=float)
    special = dict.fromkeys(specification.shared, "shared") | dict.fromkeys(specification.options.fixed, "fixed")
    kinds = [special.get(name, "fitted") for name in params]
    known = specification.model.meanings_for(list(result.sample.predictors))
    meanings = [known.get(name, "") for name in params]
    if any(units := [*result.units.values(), *(each.unit for each in quantities)]):
        table["unit"] = units
    return table.assign(
        kind=kinds + ["quantity"] * len(quantities), meaning=meanings + [each.definition for each in quantities]
    )
