"""The values that an `Uncertainty` hands out."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from leastwise.fitting.sample import Array


@dataclass(frozen=True)
class Estimate:
    """A value with its standard error and interval, each None where it does not exist.

    An interval that is open on one side has None there. For an x among dates, `value`, `low` and `high`
    are dates, and `stderr` is in the fit's time unit.
    """

    value: Any
    stderr: float | None = None
    low: Any = None
    high: Any = None

    @property
    def has_interval(self) -> bool:
        """The place of a jump, or a parameter that has run away, has an interval but no standard error."""
        return not (self.stderr is None and self.low is None and self.high is None)


@dataclass(frozen=True)
class Prediction(Estimate):
    """y at one x. `low` and `high` hold the true curve; the prediction interval holds one new measurement."""

    prediction_low: float | None = None
    prediction_high: float | None = None


class Band(NamedTuple):
    """The curve with its pointwise confidence and prediction intervals; None where those are not offered."""

    fitted: Array
    low: Array | None = None
    high: Array | None = None
    prediction_low: Array | None = None
    prediction_high: Array | None = None


class Correlation(NamedTuple):
    names: tuple[str, ...]
    matrix: Array


@dataclass(frozen=True, eq=False)
class ChiSquare:
    chi2: float
    dof: float
    reduced: float | None
    p_value: float | None
    """The chance of a χ² at least this large; None if sigma is relative or no degree of freedom is left."""
    pulls: Array
    """Residual / sigma, like `Result.residuals` one for each row given."""
