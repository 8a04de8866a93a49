"""What a user should know of a fit, whichever solver made it."""

import math
from collections.abc import Iterator

import numpy as np

from leastwise.errors import join, name_rows
from leastwise.fitting.conversion import Conversion
from leastwise.fitting.equation import number
from leastwise.fitting.sample import Sample
from leastwise.fitting.severity import Caution, Fault
from leastwise.fitting.standard_errors import StandardErrors

MOST_NAMED = 40
"""Rows of little weight in one note."""


def origin_notes(sample: Sample, conversion: Conversion, origin: float) -> Iterator[str]:
    """Yield a sentence for each predictor that the parameters do not count from 0."""
    first = sample.x_name
    for name, calendar in conversion.calendars.items():
        yield f"The parameters count {name} in {calendar.describe(origin if name == first else 0.0)}."
    if origin and first not in conversion.calendars:
        yield (
            f"The parameters count x from {number(origin)}, because counted from 0 they would "
            "overflow or lose their digits."
        )


def quality_notes(errors: StandardErrors) -> Iterator[str]:
    """Yield a sentence for each number of a fit that is missing or may mislead."""
    if lost := [name for name, value in errors.solution.curve.params.items() if not math.isfinite(value)]:
        yield Fault(f"In these units no number can hold {join(lost)}; use the equation, or another unit for x.")
    weighing, r2 = errors.solution.weighing, errors.metrics["r2"]
    if weighing and (light := weighing.light_rows(errors.sample)):
        yield f"Little weight was given to {name_rows(light, most=MOST_NAMED)}."
    if r2 is None and np.ptp(errors.sample.y) == 0:
        yield "R² is undefined because y does not vary."
    elif r2 is not None and r2 < -1e-9 and not weighing:
        yield Caution(
            "R² is measured about the mean of y, and is negative: in squared error this fit is worse than a constant."
        )
    if errors.dof < 1:
        no_errors = errors.specification.loss.quadratic and errors.factor is None
        ending = " or to give standard errors." if no_errors else "."
        yield Caution(
            f"There are as many parameters as rows, so no degrees of freedom are left to judge the fit{ending}"
        )
