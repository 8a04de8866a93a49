"""Fitted pieces. They are a formula's curve in all but their refits, which keep the breaks in order."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from leastwise.fitting.losses.base import Loss
from leastwise.fitting.sample import Array, Sample
from leastwise.fitting.solvers.local.curve import FormulaCurve
from leastwise.fitting.solvers.pieces.descent import Breaks, Shape


@dataclass(frozen=True, eq=False, kw_only=True)
class PiecesCurve(FormulaCurve):
    shape: Shape

    refits_across_kinks = True

    @np.errstate(all="ignore")
    def refit(self, sample: Sample, loss: Loss) -> Self:
        breaks = Breaks(self.shape, self.problem, replace(sample, predictors=self.inputs(sample.predictors)), loss)
        if self.shape.joined and not breaks.is_plain:
            return replace(self, point=breaks.in_order(self.point).run(self.point, 60, tolerance=1e-12).point)
        return replace(self, point=breaks.scanned(breaks.nearest(breaks.places(self.point))).point)

    def crossings(self, name: str, sample: Sample) -> Array:
        return np.unique(sample.x) if name in self.nonlinear else np.zeros(0)
