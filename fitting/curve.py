"""What every solver returns: a model with values for its parameters."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.robust import Weighing
from leastwise.fitting.piecewise import PolynomialPieces
from leastwise.fitting.sample import Array, Predictors, Sample
from leastwise.fitting.tolerance import ToleranceOutcome

SIZE = "edf"
"""The one parameter of a curve that has a `penalty`: its effective number of parameters."""


class Penalty(NamedTuple):
    """What holds a curve back from the points, beside its loss."""

    effective_parameters: float
    weight: float
    """The factor of ∫ f″² dx, beside the sum of the weighted squares."""
    loss: Loss
    scale: float
    """The loss that gave the rows their weights, and the unit in which it measured their errors."""


class Curve(ABC):
    """A fitted model.

    A curve computes in its own well-conditioned `coordinates` (Chebyshev coefficients, say) and
    converts to the user's parameters only to report them. Errors, bands and resampling work on the
    coordinates, so they serve every kind of model.
    """

    origin: float = 0.0
    """`params` and `equation` count x from here. `evaluate` and `jacobian` take x unshifted."""
    linear: bool = False
    """Whether the curve is linear in its coordinates, on the scale of y that was minimised."""
    refits_across_kinks: ClassVar[bool] = False
    """Whether a `refit` in least squares moves kinks into the best gaps nearby, where a descent would stop at a row."""
    exponentiated: tuple[str, ...] = ()
    """The parameters of a `linear` curve whose logarithms, and not their values, are linear in its coordinates."""
    penalty: Penalty | None = None
    """If there is one, the coordinates are not at the minimum of the loss alone, and do not count as parameters."""

    @property
    @abstractmethod
    def coordinates(self) -> Array:
        """One number for each free parameter."""

    @property
    @abstractmethod
    def params(self) -> dict[str, float]:
        """Every parameter, fixed ones too, in the user's units."""

    @property
    @abstractmethod
    def formula(self) -> str:
        """The right-hand side in the formula language, with names for parameters and x less `origin`."""

    @abstractmethod
    def equation(self, digits: int | None = None) -> str:
        """Return the right-hand side with numbers, in the formula language, valid for unshifted x.

        By default it has the fewest digits that reproduce the curve; `digits=17` gives them all.
        """

    @abstractmethod
    def at(self, coordinates: Array) -> Self:
        """Return the same model at other coordinates."""

    @abstractmethod
    def evaluate(self, predictors: Predictors) -> Array:
        """Return y on the curve; NaN where the model is undefined."""

    def residuals(self, sample: Sample) -> Array:
        """Return y - fitted, as a new array."""
        with np.errstate(all="ignore"):
            return sample.y - self.evaluate(sample.predictors)

    @abstractmethod
    def jacobian(self, predictors: Predictors) -> Array:
        """Return exact derivatives of y by the coordinates, one row for each x."""

    @abstractmethod
    def params_jacobian(self) -> Array:
        """Return derivatives of `params` by the coordinates, one row for each parameter (zeros if fixed)."""

    @abstractmethod
    def refit(self, sample: Sample, loss: Loss) -> Self:
        """Return the nearest optimum on other rows, which are on the minimised scale. The coordinates stay the same."""

    @property
    def is_regression(self) -> bool:
        """Whether a fit of other rows is a linear regression in the same coordinates."""
        return self.linear and self.penalty is None

    def as_pieces(self) -> PolynomialPieces | None:
        """Return the curve as polynomial pieces in unshifted x, if its `equation` is no formula."""
        return None

    def linear_code(self) -> tuple[str, str] | None:
        """Return a script's statements that define `design`, and those that define `f` from its coefficients p.

        It is None where the formula's own terms make a good enough design.
        """
        return None

    # The rest serves profiles, so only a curve that is not `linear` needs it.

    @property
    def bounds(self) -> Mapping[str, tuple[float, float]]:
        """The limits that `at` and `refit` keep parameters within."""
        return {}

    @property
    def nonlinear(self) -> Mapping[str, float]:
        """The free parameters that the curve is not linear in, each with a typical size. Their coordinates are last."""
        return {}

    def holding(self, name: str, value: float) -> "Curve":
        """Return the curve with one more parameter fixed. `refit` then gives a point of that parameter's profile."""
        raise NotImplementedError

    def crossings(self, name: str, sample: Sample) -> Array:
        """Return the sorted values of a parameter at which a row changes sides of a jump or a kink."""
        return np.zeros(0)

    def centre_of(self, name: str) -> float:
        """Return where the values of a parameter that matter lie: among the data for a place, and otherwise at 0."""
        return 0.0

    def pole(self) -> float | None:
        """Return an x among the data at which the curve goes to infinity, if there is one."""
        return None


@dataclass(frozen=True)
class Solution:
    """A solver's curve with what it found out on the way."""

    curve: Curve
    notes: tuple[str, ...] = ()
    alternatives: tuple["Solution", ...] = ()
    undetermined: frozenset[str] = frozenset()
    """Parameters with no standard error: not separately determined, at a bound, or run to infinity."""
    pinned: tuple[int, ...] = ()
    """Positions in the sample of the points that pin a fit in norm 1 or ∞."""
    converged: bool = True
    rss: float | None = None
    """The sum of squared residuals, if the solver knows it without working them out."""
    jumps: frozenset[str] = frozenset()
    """The parameters that place a jump of the curve. They are `undetermined` too, as they have no standard error."""
    weighing: Weighing | None = None
    """The scale and the rows' weights, if the loss gives far points less weight."""
    tolerance: ToleranceOutcome | None = None
    doubtful: bool = False
    """Whether the numbers would mislead without the notes, though the fit has converged and determines them all."""
