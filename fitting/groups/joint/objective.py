"""What a joint fit minimises, for any loss and noise: a penalty for each row, and least squares that resemble it."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from leastwise.fitting.groups.joint.blocks import Blocks
from leastwise.fitting.groups.joint.model import JointModel
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.noise import Noise
from leastwise.fitting.losses.norms import LeastSquares
from leastwise.fitting.losses.robust import in_scales
from leastwise.fitting.robust.descent import Rows
from leastwise.fitting.sample import SERIES, Array, Positions, Sample
from leastwise.fitting.solvers.likelihood.newton import STIFFNESSES, Terms, beyond_edge, deviance_terms
from leastwise.fitting.tangent import Tangent
from leastwise.lazy import lazy


class Linearised(NamedTuple):
    values: Array
    misfits: Array
    columns: Array
    """The design, a column in each row, and last the target."""


@dataclass(frozen=True, eq=False)
class Objective:
    """A loss and a noise on the rows of all series. The caller silences floating-point warnings."""

    model: JointModel
    sample: Sample
    """Its rows are in order of their `SERIES`, which count from 0 and leave no number out."""
    noise: Noise
    """It has a family only if the loss is quadratic."""
    loss: Loss
    scale: float = 1.0
    """The unit in which a loss other than least squares takes the errors."""
    stiffness: float = STIFFNESSES[0]
    margin: float = 0.0
    """These two keep a curve within the range of its family; see `deviance_terms`."""

    @property
    def series(self) -> Any:
        return self.sample.predictors[SERIES]

    @lazy
    def edges(self) -> Positions:
        return np.searchsorted(self.series, np.arange(self.series[-1] + 2))

    @property
    def count(self) -> int:
        return len(self.edges) - 1

    @property
    def parameters(self) -> int:
        return int(np.where(self.model.is_shared, 1, self.count).sum())

    @property
    def has_corners(self) -> bool:
        """Whether the loss is made of straight pieces, so that a linear programme gives its steps."""
        return self.loss.growth_near_zero in (1, math.inf)

    def of_series(self, chosen: Positions) -> Self:
        """Return the objective of some series, whose positions rise."""
        sample = self.sample.take(np.isin(self.series, chosen))
        series: Any = np.searchsorted(chosen, sample.predictors[SERIES])
        return replace(self, sample=replace(sample, predictors={**sample.predictors, SERIES: series}))

    def tangent(self, values: Array) -> Tangent:
        return Tangent(self.model.curves(values), self.sample, self.noise)

    def fitted(self, values: Array) -> Array:
        return self.model.curves(values).evaluate(self.sample.predictors)

    def summed(self, of_rows: Array) -> Array:
        """Return each series' share of the objective from its rows'; infinite where that is undefined."""
        combine = np.maximum if self.loss.growth == math.inf else np.add
        return np.fmin(combine.reduceat(of_rows, self.edges[:-1]), np.inf)

    def misfits(self, values: Array) -> Array:
        """Return each series' share of the objective, which in least squares is its sum of squares."""
        if self.noise.family:
            return self.summed(2 * self._deviance(self.fitted(values)).halves)
        return self.summed(self.penalties(self.tangent(values).errors))

    def penalties(self, errors: Array) -> Array:
        if self.loss.quadratic:
            return errors * errors
        scaled = errors / self.scale
        if self.loss.growth == math.inf:
            return np.abs(scaled)
        if self.loss.homogeneous:
            return 2 * scaled * self.loss.slope(scaled) / self.loss.growth
        return 2 * self.loss.penalty(scaled)

    def linearised(self, values: Array) -> Linearised:
        """Return the least squares that have this objective's slope at these values."""
        tangent = self.tangent(values)
        if self.noise.family:
            jacobian = tangent.curve.jacobian(self.sample.predictors)
            terms = self._deviance(fitted := tangent.curve.evaluate(self.sample.predictors))
            outside = beyond_edge(self.noise.family, self.sample, fitted, self.margin) != 0
            roots = np.where(outside, np.sqrt(terms.curvatures), 1 / terms.sigma)
            columns = np.vstack([jacobian.T * roots, terms.pulls / roots])
            return Linearised(values, self.summed(2 * terms.halves), _finite(columns))
        columns = np.vstack([tangent.design.T, tangent.errors])
        if not (self.loss.quadratic or self.has_corners):
            # Above norm 2 these are Newton's steps, and below it those of reweighted least squares.
            excess, scaled = max(self.loss.growth - 1, 1), in_scales(tangent.errors, self.scale)
            roots = np.sqrt(excess * self.loss.weights(np.abs(scaled) + 1e-10))
            columns *= roots / self.scale
            columns[-1] /= excess
        return Linearised(values, self.summed(self.penalties(tangent.errors)), _finite(columns))

    def blocks(self, columns: Array) -> Blocks:
        return Blocks.of(columns, self.edges, self.model.is_shared)

    def rescaled(self, values: Array) -> Self:
        """Return the objective with the scale that its loss takes from the errors of these curves."""
        if self.loss.quadratic:
            return self
        scale = self.loss.descent_scale(self.tangent(values).errors, self.parameters)
        return replace(self, scale=max(scale, self.least_scale))

    @lazy
    def least_scale(self) -> float:
        return Rows(self.sample, self.noise).least_scale

    def size(self, values: Array) -> float:
        """Return a length of the errors by which fits can be ranked, whatever their scales."""
        if self.loss.quadratic:
            return math.sqrt(abs(self.misfits(values).sum()))
        return self.loss.total(self.tangent(values).errors) if self.loss.growth else self.rescaled(values).scale

    @lazy
    def direct(self) -> Self:
        """The objective with error bars on y that stand for the noise, as far as the points alone can tell them."""
        sample, family = replace(self.sample, x_sigma=None, trials=None), self.noise.family
        if family:
            guess = family.first_guess(self.sample)
            sample = replace(sample, y=guess, sigma=family.sigma(self.sample, guess))
        elif self.noise.logarithmic and sample.sigma is None:
            sample = replace(sample, sigma=sample.y)
        return replace(self, sample=sample, noise=Noise())

    @property
    def in_squares(self) -> Self:
        return replace(self, loss=LeastSquares())

    def _deviance(self, fitted: Array) -> Terms:
        assert self.noise.family
        return deviance_terms(self.noise.family, self.sample, self.stiffness, self.margin, fitted)


def ordinary(sample: Sample, origin: float = 0.0) -> Sample:
    """Return the rows without their series, and with x counted from the origin."""
    predictors = {name: column for name, column in sample.predictors.items() if name != SERIES}
    return replace(sample, predictors=predictors | {next(iter(predictors)): sample.x - origin})


def _finite(columns: Array) -> Array:
    """Return the columns with 0 for whatever is undefined, or so large that its square would be."""
    return columns if np.vdot(columns, columns) < 1e300 else np.where(np.abs(columns) < 1e150, columns, 0)
