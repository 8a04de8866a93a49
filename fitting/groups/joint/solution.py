"""A joint minimum, with its covariance and with what is wrong with any series."""

import math
from dataclasses import dataclass, replace

import numpy as np

from leastwise.fitting.curve import Solution
from leastwise.fitting.groups.joint.blocks import Blocks
from leastwise.fitting.groups.joint.curve import JointCurve
from leastwise.fitting.groups.joint.descent import adrift
from leastwise.fitting.groups.joint.model import JointModel
from leastwise.fitting.groups.joint.objective import Objective
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.noise import weigh
from leastwise.fitting.losses.robust import Reweighting, Weighing, in_scales
from leastwise.fitting.robust.descent import RobustDescent, Rows
from leastwise.fitting.sample import Array, Mask, Positions, Sample
from leastwise.fitting.solvers.local.descent import Minimum
from leastwise.fitting.solvers.local.diagnosis import UNSETTLED, Diagnosis, diagnose
from leastwise.fitting.solvers.local.walls import Boundaries
from leastwise.lazy import lazy

MOST_EXPLICIT_WORK = 1e7
"""So many rows × coordinates² decide for how many series a curve has coordinates."""


@dataclass(frozen=True, eq=False)
class JointSolution:
    objective: Objective
    """The rows with their noise, in least squares whatever the loss."""
    loss: Loss
    values: Array
    converged: bool
    scale: float
    """The unit in which the loss took the errors."""

    @property
    def model(self) -> JointModel:
        return self.objective.model

    @lazy
    def errors(self) -> Array:
        return self.objective.tangent(self.values).errors

    @lazy
    @np.errstate(all="ignore")
    def weighing(self) -> Weighing | None:
        """The scale and all rows' weights, if the loss gives far points less weight."""
        if not isinstance(self.loss, Reweighting):
            return None
        rows = Rows(self.objective.sample, self.objective.noise)
        scale = self.scale * (self.scale > rows.least_scale)
        return Weighing(self.loss, scale, RobustDescent(rows, self.loss).weights(self.errors, scale), np.zeros(0))

    @lazy
    @np.errstate(all="ignore")
    def blocks(self) -> Blocks:
        """The tangent model. Rows with no weight, and the places of jumps, have no part in it."""
        columns = np.vstack([self.objective.tangent(self.values).design.T, self.errors])
        if self.model.problem.compiled.can_jump:
            columns[:-1] *= ~self._is_jump[self.objective.series].T
        if self.weighing:
            columns *= self.weighing.weights > 0
        columns[~np.isfinite(columns)] = 0
        return self.objective.blocks(columns)

    @lazy
    def dof(self) -> int:
        jumps = self._is_jump[:, ~self.model.is_shared].sum() + self._is_jump[0, self.model.is_shared].sum()
        return max(len(self.errors) - self.blocks.rank - int(jumps), 0)

    @lazy
    def noise_size(self) -> float:
        """The standard deviation of an error divided by its sigma, from all series together."""
        if self.weighing:
            return self.weighing.scale
        if self.objective.noise.is_known(self.objective.sample):
            return 1.0
        return math.sqrt(self.errors @ self.errors / self.dof) if self.dof else math.nan

    @lazy
    @np.errstate(all="ignore")
    def factors(self) -> Array | None:
        """For each series, the `Blocks.factors` of its covariance; None where the loss or the rows give none."""
        size = self.noise_size if self.loss.quadratic else math.nan
        if self.weighing and self.noise_size:
            errors = in_scales(self.errors, self.scale)
            size = self.scale * self.weighing.loss.typical_factor(errors, len(errors) - self.dof)
        return self.blocks.factors() * size if math.isfinite(size) else None

    @lazy
    @np.errstate(all="ignore")
    def diagnoses(self) -> dict[int, Diagnosis]:
        """What is wrong with each series about which there is something to say."""
        model, blocks, values, direct = self.model, self.blocks, self.values, self.objective.direct
        heights = np.sqrt(direct.summed(weigh(direct.sample.y, direct.sample.sigma) ** 2))
        moving = adrift(self.objective, blocks, values) if self.loss.quadratic else np.zeros(values.shape, bool)
        sizes = np.where(model.is_shared, np.linalg.norm(blocks.sizes, axis=0), blocks.sizes)
        suspect = moving | (blocks.pivots <= 1e-7 * sizes) | (sizes * model.strides(values) < 1e-9 * heights[:, None])
        suspect |= (values <= model.problem.low) | (values >= model.problem.high)
        found = {}
        for k in np.flatnonzero(suspect.any(axis=1)).tolist():
            minimum = Minimum(values[k], 0.0, 0.0, blocks.triangle_of(k), np.zeros(0), True, moving[k])
            found[k] = diagnose(model.problem, minimum, model.sizes, heights[k], self._jumps(k))
        return found

    def notes(self, series: int) -> tuple[str, ...]:
        return self.diagnoses.get(series, _SOUND).notes + (UNSETTLED,) * (not self.converged)

    def undetermined(self, series: int) -> frozenset[str]:
        return self.diagnoses.get(series, _SOUND).undetermined

    def neighbours(self, series: int) -> Positions:
        """Return the series for which the curve of this one has coordinates: it, and as many others as are cheap."""
        own, shared = self.blocks.own, len(self.model.names) - self.blocks.own
        room = (math.sqrt(MOST_EXPLICIT_WORK / (len(self.errors) + 2000)) - shared) / max(own, 1)
        first = np.arange(min(max(int(room), 1), len(self.values)))
        return np.append(first[first != series][: len(first) - 1], series)

    def solution(self, explicit: Positions, sample: Sample) -> Solution:
        """Return the solution of the last of these series, whose rows are the sample, with coordinates for them all."""
        series = int(explicit[-1])
        jumps, weighing = self._jumps(series), self.weighing
        inner = self.model.curve(self.values[series], sample, jumps)
        curve = JointCurve(inner, self.objective, self.values, explicit, self.blocks.response)
        return Solution(
            curve,
            self.notes(series),
            undetermined=self.undetermined(series),
            converged=self.converged,
            jumps=jumps,
            weighing=weighing and weighing._replace(start=curve.coordinates),
        )

    def factor(self, curve: JointCurve) -> Array | None:
        """Return F such that F @ F.T is the covariance of a curve's coordinates."""
        if self.factors is None:
            return None
        own, count, common = self.blocks.own, len(curve.explicit), self.factors.shape[2] - self.blocks.own
        factor = np.zeros((len(curve.coordinates), own * count + common))
        for position, (slots, block) in enumerate(zip(curve.slots, self.factors[curve.explicit], strict=True)):
            factor[slots, position * own : (position + 1) * own] = block[:, :own]
            factor[slots, own * count :] = block[:, own:]
        return factor

    def rows(self, explicit: Positions) -> Sample:
        """Return the rows of all series, each with its leverage in the parameters that are absorbed."""
        leverage = np.einsum("ij,ij->j", self.blocks.basis, self.blocks.basis)
        return replace(self.objective.sample, absorbed=leverage * ~np.isin(self.objective.series, explicit))

    def _jumps(self, series: int) -> frozenset[str]:
        return frozenset(name for name, jumps in zip(self.model.names, self._is_jump[series], strict=True) if jumps)

    @lazy
    @np.errstate(all="ignore")
    def _is_jump(self) -> Mask:
        model, edges, found = self.model, self.objective.edges, np.zeros(self.values.shape, bool)
        for k in range(len(found)) if model.problem.compiled.can_jump else ():
            inputs = model.inputs(self.objective.sample.take(slice(*edges[k : k + 2])).predictors)
            jumps, _ = Boundaries(model.problem, inputs, model.sizes).places_of_jumps(self.values[k])
            found[k] = np.isin(model.names, list(jumps))
        return found | (found.any(axis=0) & model.is_shared)


_SOUND = Diagnosis((), frozenset(), [])
