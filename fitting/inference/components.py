"""The components of a fit, such as its peaks or its pieces: their table, and their curves."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from leastwise.fitting.formula.parse import parse
from leastwise.fitting.inference.quantities import NamedQuantity, Scope
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array, x_of

_parse = lru_cache(maxsize=256)(parse)


class ComponentRow(NamedTuple):
    name: str
    kind: str
    cells: dict[str, NamedQuantity]
    """Its quantities by column, with their values and their errors from the full covariance."""


def component_rows(result: Result) -> list[ComponentRow]:
    """Return a row for each of the model's components; none if it has none."""
    scope = Scope(result)
    return [
        ComponentRow(name, kind, {cell.name: scope.usual_quantity(cell) for cell in cells})
        for name, cells, kind in result.specification.model.components(result.params)
    ]


def component_curves(result: Result, x: Any) -> dict[str, Array]:
    """Return the curves that add up to the fitted one, by name. x may have any form that `fit` takes."""
    values = {**result.params, "x": x_of(result.predictors(x)) - result.curve.origin}
    summands = result.specification.model.summands
    return {name: np.asarray(_parse(text, may_be_constant=True).evaluate(values)) for name, text in summands.items()}
