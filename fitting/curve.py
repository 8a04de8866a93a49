"""What every solver returns: a model with values for its parameters."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from leastwise.fitting.equation import number
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.robust import Weighing
from leastwise.fitting.piecewise import PolynomialPieces
from leastwise.fitting.sample import Array, Mask, Predictors, Sample
from leastwise.fitting.severity import Caution, Fault
from leastwise.fitting.tolerance import ToleranceOutcome

SIZE = "edf"
"""The one parameter of a curve that has a `penalty`: its effective number of parameters."""


UNDEFINED = "The formula is undefined at some of these rows; leave them out."
"""The refusal of a `refit`."""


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
    jumps: frozenset[str] = frozenset()
    """The free parameters that place a jump. The Jacobian takes them to be held."""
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

    # The defaults of the rest are right for a curve that is `linear`.

    @property
    def bounds(self) -> Mapping[str, tuple[float, float]]:
        """The limits that `at` and `refit` keep parameters within."""
        return {}

    @property
    def nonlinear(self) -> Mapping[str, float]:
        """The free parameters that the curve is not linear in, each with a typical size. Their coordinates are last."""
        return {}

    @property
    def is_linear_in(self) -> Mask:
        """For each coordinate, whether it is not that of a `nonlinear` parameter."""
        return np.arange(len(self.coordinates)) < len(self.coordinates) - len(self.nonlinear)

    @property
    def limits(self) -> tuple[Array, Array]:
        """The `bounds` as the least and the greatest value of each coordinate, which are where `at` stops."""
        low, high = self.coordinates - np.inf, self.coordinates + np.inf
        return (self.at(low).coordinates, self.at(high).coordinates) if self.bounds else (low, high)

    def holding(self, name: str, value: float) -> "Curve":
        """Return the curve with one more parameter fixed. `refit` then gives a point of that parameter's profile."""
        raise NotImplementedError

    def redrawn(self) -> "Curve | None":
        """Return a curve of quite another shape with the same values held, if a `refit` may need such a start."""
        return None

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

    @property
    def misleads(self) -> bool:
        """Whether its numbers should not be shown without its notes."""
        return bool(self.undetermined - self.jumps) or self.doubtful or not self.converged

    def with_notes(self, first: Iterable[str] = (), last: Iterable[str] = ()) -> Self:
        return replace(self, notes=(*first, *self.notes, *last))

    def with_curve(self, curve: Curve) -> Self:
        """Return the solution with a curve that has moved on from its own, and so may have met or left a bound."""
        before, after = _at_bounds(self.curve), _at_bounds(curve)
        notes = *(note for note in self.notes if note not in before.values()), *after.values()
        undetermined = self.undetermined.difference(before).union(after)
        return replace(self, curve=curve, notes=notes, undetermined=undetermined, rss=None)


def _at_bounds(curve: Curve) -> dict[str, str]:
    """Return the parameters that are at a bound, each with a sentence that says so."""
    values = curve.params if curve.bounds else {}
    return {
        name: bound_note(name, values[name], ends[0]) for name, ends in curve.bounds.items() if values[name] in ends
    }


def bound_note(name: str, value: float, low: float) -> str:
    """Return the note on a parameter that is at one of its bounds, of which `low` is the lower."""
    return Caution(f"{name} stopped at its {'lower' if value <= low else 'upper'} bound, {number(value)}.")


def pole_notes(curve: Curve) -> list[str]:
    """Return a note if the curve has a `pole`."""
    place = curve.pole()
    return [] if place is None else [Fault(f"The curve goes to infinity among the data, near x = {place:.6g}.")]
