"""A fitted smoothing spline."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from leastwise.fitting.curve import SIZE, Curve, Penalty
from leastwise.fitting.equation import number
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.noise import unweigh
from leastwise.fitting.piecewise import IDENTITY, LINKS, PolynomialPieces
from leastwise.fitting.sample import Array, Predictors, Sample, x_of
from leastwise.fitting.solvers.linear.blocks import blocks
from leastwise.fitting.solvers.linear.solve import solve_linear
from leastwise.fitting.solvers.smoothing.squares import Smooth


@dataclass(frozen=True, eq=False)
class Spline(Curve):
    """A spline whose coordinates are the coefficients of its smoothest modes. The rougher ones stay as fitted.

    So errors and bands are those of a regression on the smoothest modes. They number Σ (2s - s²) for the shares s that
    the fit keeps, as in Wood (2013). That is a quarter more than Σ s, which allows for what smoothing has flattened.
    """

    modes: PolynomialPieces
    """The smoothest modes, and then the sum of the others."""
    coefficients: Array
    of_log: bool
    """Whether the errors of ln y were minimised."""
    penalty: Penalty = field()

    @classmethod
    def of(cls, found: Smooth, link: str, penalty: Penalty, of_log: bool) -> Self:
        modes, shares = found.modes, found.modes.shares(found.penalty)
        most = max(len(modes.gaps.x) - 4, math.ceil(shares.sum() - 1e-3))
        free = min(math.ceil(shares @ (2 - shares) - 1e-3), most)
        rest = modes.cubics[..., free:] @ found.coefficients[free:, None]
        cubics = np.concatenate([modes.cubics[..., :free], rest], axis=-1)
        return cls(modes.gaps.piecewise(cubics, link), found.coefficients[:free], of_log, penalty)

    @property
    def linear(self) -> bool:  # type: ignore[override]
        return self.of_log or self.modes.link == IDENTITY.formula

    @property
    def coordinates(self) -> Array:
        return self.coefficients

    @property
    def params(self) -> dict[str, float]:
        return {SIZE: self.penalty.effective_parameters}

    @property
    def formula(self) -> str:
        return "spline"

    def equation(self, digits: int | None = None) -> str:
        spline = "spline(x)" if self.modes.link == IDENTITY.formula else self.modes.link.replace("s", "spline(x)")
        return f"{spline}, with {number(round(self.penalty.effective_parameters, 1))} effective parameters"

    def as_pieces(self) -> PolynomialPieces:
        return self.modes._replace(powers=self.modes.powers @ np.append(self.coefficients, 1))

    def at(self, coordinates: Array) -> Self:
        return replace(self, coefficients=np.asarray(coordinates, dtype=float))

    def evaluate(self, predictors: Predictors) -> Array:
        return LINKS[self.modes.link].to_y(self.as_pieces().values(x_of(predictors)))

    def jacobian(self, predictors: Predictors) -> Array:
        design = self._design(x_of(predictors))
        if self.modes.link != IDENTITY.formula:
            design *= LINKS[self.modes.link].slope(self.evaluate(predictors))[:, None]
        return design

    def params_jacobian(self) -> Array:
        return np.zeros((1, len(self.coefficients)))

    def refit(self, sample: Sample, loss: Loss) -> Self:
        """Move the coordinates alone, with no penalty, by Gauss and Newton's steps."""
        curve, design = self, self._design(sample.x)
        link = IDENTITY if self.linear else LINKS[self.modes.link]
        for _ in range(1 if self.linear else 12):
            fitted = link.to_y(curve.as_pieces().values(sample.x))
            slopes = np.maximum(link.slope(fitted), 1e-150)
            sigma = unweigh(1 / slopes, sample.sigma)
            step = solve_linear(design, (sample.y - fitted) / slopes, sigma, loss, every_digit=False).coefficients
            length = 0.0 if self.linear else float(np.abs(design @ step).max())
            curve = curve.at(curve.coefficients + step / max(length, 1))
            if length < 1e-6:
                break
        return curve

    def _design(self, x: Array) -> Array:
        free = self.modes._replace(powers=self.modes.powers[..., :-1])
        design = np.empty((len(x), len(self.coefficients)))
        for rows in blocks(len(x), 2000):
            design[rows] = free.values(x[rows])
        return design
