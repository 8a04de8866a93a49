"""`within(E)`, which stands for the polynomial with the fewest terms that misses no row by more than E.

inference/within.py makes the choice. It is a `PolynomialModel`, or if the range was split a `SplitModel`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from leastwise.errors import InputError
from leastwise.fitting.curve import Solution
from leastwise.fitting.equation import number
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.models.base import Model, register
from leastwise.fitting.models.usual import UsualQuantity
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import Sample
from leastwise.fitting.solvers.linear.polynomial import MAX_DEGREE
from leastwise.fitting.tolerance import Tolerance

if TYPE_CHECKING:
    from leastwise.fitting.solvers.linear.split import Layout

_TEXT = re.compile(r"within\(±?([-+]?[\d.]{1,25}(?:e[-+]?\d{1,3})?)(,split)?(?:,max_degree=(-?\d{1,9}))?\)")


@register
@dataclass(frozen=True, kw_only=True)
class Within(Model):
    """`within(0.05)`, `within(0.05, split)` or `within(0.05, split, max_degree=3)`."""

    asked: Tolerance

    chooses, direct, has_formula, place = True, True, False, 1
    entry = "within", "Within ±E (fewest terms)"

    @classmethod
    def of(cls, error: Any, split: bool = False, max_degree: Any = None) -> "Within":
        """Return the model for this tolerance, or refuse it."""
        if isinstance(error, bool) or not (isinstance(error, Real) and 1e-150 < float(error) < 1e150):
            raise InputError(f"A tolerance is a number above 0, in the units of y, not {error!r:.40}.")
        if max_degree is not None and not (isinstance(max_degree, Integral) and 0 <= int(max_degree) <= MAX_DEGREE):
            raise InputError(f"The highest degree is a whole number from 0 to {MAX_DEGREE}, not {max_degree!r:.40}.")
        return cls._of(Tolerance(float(error), bool(split), None if max_degree is None else int(max_degree)))

    @classmethod
    def _of(cls, asked: Tolerance) -> "Within":
        more = ", split" * asked.split + ("" if asked.max_degree is None else f", max_degree={asked.max_degree}")
        return cls(f"within({number(asked.error)}{more})", f"Within ±{number(asked.error)}", asked=asked)

    @classmethod
    def offered(cls) -> Sequence[Model]:
        return [cls.of(0.1)]

    @classmethod
    def candidates(cls) -> Sequence[Model]:
        return ()

    @classmethod
    def read(cls, text: str) -> Model | None:
        if not (match := _TEXT.fullmatch("".join(text.lower().split()))):
            return None
        try:
            error = float(match[1])
        except ValueError:
            return None
        return cls._of(Tolerance(error, bool(match[2]), int(match[3]) if match[3] else None))

    @property
    def tolerance(self) -> Tolerance:
        return self.asked

    def described(self, predictors: Sequence[str]) -> str:
        return "a piecewise polynomial" if self.asked.split else "a polynomial"

    @property
    def details(self) -> list[str]:
        most = self.asked.max_degree
        return ["in pieces if need be"] * self.asked.split + [f"degree {most} at most"] * (most is not None)

    @property
    def choice(self) -> str:
        return f"The fewest terms were sought that keep every residual within ±{number(self.asked.error)}."

    def expression(self, predictors: Sequence[str]) -> str:
        return self.name

    def parameters(self, predictors: Sequence[str]) -> Sequence[str]:
        return ()


@dataclass(frozen=True, kw_only=True)
class SplitModel(Model):
    """Polynomials on given stretches of x. It has the name of the `Within` that chose them."""

    layout: "Layout"

    direct = True

    def described(self, predictors: Sequence[str]) -> str:
        return f"a polynomial in {len(self.layout.names)} pieces"

    def expression(self, predictors: Sequence[str]) -> str:
        return self.layout.formula

    def parameters(self, predictors: Sequence[str]) -> Sequence[str]:
        return [name for names in self.layout.names for name in names]

    def quantities(self, predictors: Sequence[str]) -> Sequence[UsualQuantity]:
        return ()

    def solve(self, sample: Sample, loss: Loss, options: ParameterOptions) -> Solution:
        from leastwise.fitting.solvers.linear.split import fit_split

        return fit_split(sample, self.layout, loss)

    @property
    def is_its_formula(self) -> bool:
        return False
