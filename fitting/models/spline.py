"""`spline`, a smoothing spline, for when no law is known. `spline(8)` has 8 effective parameters."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from leastwise.errors import InputError
from leastwise.fitting.curve import SIZE, Solution
from leastwise.fitting.equation import number
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.noise import Noise
from leastwise.fitting.losses.norms import STEEPEST_PENALTY, Norm
from leastwise.fitting.models.base import Model, register
from leastwise.fitting.models.usual import UsualQuantity
from leastwise.fitting.options import OPEN, ParameterOptions
from leastwise.fitting.sample import Sample

if TYPE_CHECKING:
    from leastwise.fitting.formula.parse import Formula

FEWEST, MOST = 2, 300
_TEXT = re.compile(r"\s*(?:smoothing[ _-]?)?spline\s*(?:\(\s*(?:auto|(-?\d{1,9}(?:\.\d{0,17})?))?\s*\)\s*)?", re.I)


@register
@dataclass(frozen=True, kw_only=True)
class SplineModel(Model):
    """A smoothing spline, which has no formula and only one parameter: how much it bends."""

    size: float | None
    """The effective number of parameters, or None if that is left to the data."""

    place, direct = 1, True
    entry = "spline", "Spline"
    has_formula = is_its_formula = False

    @classmethod
    def of(cls, size: float | None) -> Model:
        name = "spline" if size is None else f"spline({number(size)})"
        meanings = {SIZE: "the effective number of parameters, which is 2 for a line"}
        return cls(name, name.capitalize(), meanings=meanings, size=size)

    @classmethod
    def offered(cls) -> Sequence[Model]:
        return [cls.of(None)]

    @classmethod
    def candidates(cls) -> Sequence[Model]:
        """Return none, since `auto` looks for a law."""
        return ()

    @classmethod
    def read(cls, text: str) -> Model | None:
        match = _TEXT.fullmatch(text)
        return cls.of(None if match[1] is None else round(float(match[1]), 3)) if match else None

    def expression(self, predictors: Sequence[str]) -> str:
        return self.name

    def described(self, predictors: Sequence[str]) -> str:
        size = "" if self.size is None else f" with {number(self.size)} effective parameters"
        return f"a penalised cubic smoothing spline{size}"

    @property
    def choice(self) -> str:
        return "The spline’s smoothness was chosen from the data." if self.size is None else ""

    def parsed(self, predictors: Sequence[str]) -> "Formula":
        raise InputError("A spline has no formula, so series cannot share a part of it; fit each by itself.")

    def parameters(self, predictors: Sequence[str]) -> Sequence[str]:
        return [SIZE]

    def quantities(self, predictors: Sequence[str]) -> Sequence[UsualQuantity]:
        return ()

    def loss_for(self, asked: Loss) -> Loss:
        """Return the loss, or a milder one if it rests on one point, against which no roughness can be weighed."""
        return Norm.of(STEEPEST_PENALTY) if asked.growth > STEEPEST_PENALTY else asked

    def solve_with_noise(self, sample: Sample, loss: Loss, noise: Noise, options: ParameterOptions) -> Solution:
        from leastwise.fitting.solvers.smoothing.solve import fit_spline

        if len(sample.predictors) > 1:
            raise InputError("A spline takes one predictor; choose one, or a polynomial for a surface.")
        options = options.checked([SIZE])
        size = options.fixed.get(SIZE, self.size)
        low, high = options.bounds.get(SIZE, OPEN) if size is None else (size, size)
        if high < FEWEST or low > MOST:
            asked = number(high if high < FEWEST else low)
            raise InputError(f"A spline has from {FEWEST} (a line) to {MOST} effective parameters, not {asked}.")
        return fit_spline(sample, loss, noise, max(low, FEWEST), high)

    def wider(self) -> Iterator[tuple[str, Model]]:
        if self.size is not None:
            yield "a spline whose smoothness is chosen from the data", self.of(None)
