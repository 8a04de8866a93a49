"""What is asked of a fit to a tolerance, and how far it got."""

from dataclasses import dataclass
from typing import Any, NamedTuple


class Tolerance(NamedTuple):
    """No row may lie further than `error` from the curve, in the units of y."""

    error: float
    split: bool = False
    """Whether the range may be split into pieces, if no one polynomial will do."""
    max_degree: int | None = None


class Trial(NamedTuple):
    """The polynomial of one degree whose largest error is least."""

    degree: int
    error: float
    swings: bool
    """Whether it strays between the rows, so that its error at them says too little."""

    def meets(self, tolerance: float) -> bool:
        return self.error <= tolerance and not self.swings


class Piece(NamedTuple):
    """A stretch of x with a polynomial of its own. Two neighbours both meet the rows at the x between them."""

    low: float
    high: float
    degree: int
    error: float


@dataclass(frozen=True)
class ToleranceOutcome:
    """What `Result.tolerance` holds."""

    asked: Tolerance
    met: bool
    pieces: tuple[Piece, ...]
    """There is one, unless the range was split."""
    trials: tuple[Trial, ...]
    """One polynomial over the whole range, in each degree that was tried."""
    can_split: bool = False
    """Whether a tolerance that was missed would be met in pieces."""
    digits: int | None = None
    """The significant digits at which the equation still meets a tolerance that was met."""

    @property
    def largest_error(self) -> float:
        return max(piece.error for piece in self.pieces)

    @property
    def terms(self) -> int:
        return sum(piece.degree + 1 for piece in self.pieces)

    def to_dict(self) -> dict[str, Any]:
        return {
            "asked": self.asked.error,
            "met": self.met,
            "largest_error": self.largest_error,
            "terms": self.terms,
            "can_split": self.can_split,
            "pieces": [piece._asdict() for piece in self.pieces],
            "trials": [trial._asdict() for trial in self.trials],
        }
