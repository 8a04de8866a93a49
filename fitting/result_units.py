"""The units of a fit's parameters, and of whatever is worked out from them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Self, TypeAlias

from leastwise.errors import InputError
from leastwise.fitting.conversion import Conversion
from leastwise.fitting.curve import Curve
from leastwise.fitting.dates import SECONDS
from leastwise.fitting.sample import Sample
from leastwise.fitting.specification import Specification
from leastwise.fitting.units import PURE, read_unit, write_unit

# The formula language is imported on first use, so that a polynomial with no units does not wait for it.
if TYPE_CHECKING:
    from leastwise.fitting.formula.tape import Step

Pairs: TypeAlias = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class ResultUnits:
    """The units of a fit. Each is "" if it is not known, and "1" for a pure number."""

    x: str
    """The unit of the first predictor, which for dates is the time unit."""
    y: str
    """The unit of the curve, which for k of n is a chance."""
    parameters: Mapping[str, str]
    pure: frozenset[float] = frozenset()
    """The model's own numbers, which hide no unit."""

    @classmethod
    def of(cls, specification: Specification, curve: Curve, sample: Sample, conversion: Conversion) -> Self:
        given = dict(zip(sample.predictors, specification.x_units, strict=False))
        given |= {name: calendar.unit for name, calendar in conversion.calendars.items()}
        x = tuple((name, given.get(name, "")) for name in sample.predictors)
        y, found = specification.y_unit if sample.trials is None else PURE, dict[str, str]()
        pure = specification.model.pure_numbers
        if y or any(given.values()):
            with suppress(InputError):  # A design matrix can have more columns than a formula may have parameters.
                specification.model.require_formula()
                found = _parameter_units(curve.formula, x, y, tuple(specification.options.fixed.items()), pure)
        return cls(x[0][1], y, {name: found.get(name, "") for name in curve.params}, pure)

    def of_expression(self, steps: "Sequence[Step]", features: Mapping[str, str]) -> str:
        """Return the unit of a formula of the parameters and of `features`, whose units are formulas of x and y."""
        names = tuple(self.parameters.items()), tuple(features.items())
        return _expression_unit(tuple(steps), self.x, self.y, *names, self.pure)


def after_number(unit: str) -> str:
    """Return a unit as it stands after a number: nothing for a pure one, `days` for `day`, and `s⁻¹` for `1/s`."""
    if unit.startswith("1/"):
        return write_unit(read_unit(unit))
    return "" if unit == PURE else f"{unit}s" if unit in SECONDS else unit


@lru_cache(maxsize=128)
def _expression_unit(
    steps: "tuple[Step, ...]", x: str, y: str, parameters: Pairs, features: Pairs, pure: frozenset[float]
) -> str:
    from leastwise.fitting.formula.dimensions import unit_of
    from leastwise.fitting.formula.parse import parse

    of_curve = {name: unit_of(parse(text, ()).steps, {"x": x, "y": y}) for name, text in features}
    return unit_of(steps, dict(parameters) | of_curve, pure)


@lru_cache(maxsize=128)
def _parameter_units(
    formula: str, x: Pairs, y: str, fixed: tuple[tuple[str, float], ...], pure: frozenset[float]
) -> dict[str, str]:
    from leastwise.fitting.formula.dimensions import parameter_units
    from leastwise.fitting.formula.parse import parse

    return parameter_units(parse(formula, list(dict(x))).steps, dict(x), y, dict(fixed), pure)
