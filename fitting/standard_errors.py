"""A fit's degrees of freedom, and the covariance of its parameters: the classical one, or a robust fit's own."""

import math
from dataclasses import dataclass

import numpy as np

from leastwise.fitting.curve import Solution
from leastwise.fitting.equation import finite
from leastwise.fitting.losses.robust import Weighing, in_scales
from leastwise.fitting.metrics import Metrics
from leastwise.fitting.sample import Array, Sample
from leastwise.fitting.specification import Specification
from leastwise.fitting.tangent import Tangent
from leastwise.lazy import lazy


@dataclass(frozen=True, eq=False)
class StandardErrors:
    """The standard errors of one fit. Each part is worked out when it is first read."""

    solution: Solution
    sample: Sample
    specification: Specification
    metrics: Metrics

    @property
    def dof(self) -> float:
        if penalty := self.solution.curve.penalty:
            return max(len(self.sample.y) - penalty.effective_parameters, 0)
        determined = len(self.solution.curve.coordinates)
        if self.solution.undetermined and self._inverse is not None:
            determined = self._inverse[0].shape[1] + len(self.solution.jumps)
        return max(len(self.sample.y) - determined - self.sample.absorbed_parameters, 0)

    @property
    def noise_size(self) -> float:
        """The standard deviation of an error divided by its sigma; NaN if no row is left over to show it."""
        if self.solution.weighing:
            return self.solution.weighing.scale
        if self.specification.noise.is_known(self.sample):
            return 1.0
        return self.metrics.scatter * math.sqrt(len(self.sample.y) / self.dof) if self.dof else math.nan

    @lazy
    @np.errstate(all="ignore")
    def factor(self) -> Array | None:
        """F such that F @ F.T is the covariance of the curve's coordinates; None where there is none."""
        weighing = self.solution.weighing
        if not (weighing.scale if weighing else self.specification.loss.quadratic) or self._inverse is None:
            return None
        factor = self._inverse[0] * self.noise_size
        if weighing:
            factor = factor @ self._sandwich(weighing, self._inverse[0])
        factor.setflags(write=False)
        return factor if np.isfinite(factor).all() else None

    @property
    def flat(self) -> Array:
        """The directions in which the coordinates do not change the curve, given that there is a `factor`."""
        assert self._inverse
        return self._inverse[1]

    @lazy
    def by_parameter(self) -> dict[str, float | None]:
        curve, undetermined = self.solution.curve, self.solution.undetermined
        errors: dict[str, float | None] = dict.fromkeys(curve.params)
        if curve.penalty or self.factor is None:
            return errors
        with np.errstate(all="ignore"):
            gradients, flat = curve.params_jacobian(), self.flat
            usable = np.count_nonzero(gradients, axis=1) > 0
            if flat.size and not undetermined:
                # A flat direction that the solver did not report leaves no error to be trusted.
                usable &= ~(np.abs(gradients) @ np.abs(flat)).any(axis=1)
            for name, gradient, is_usable in zip(list(errors), gradients, usable, strict=True):
                if is_usable and name not in undetermined:
                    errors[name] = finite(math.hypot(*gradient @ self.factor))
        return errors

    @lazy
    def _inverse(self) -> tuple[Array, Array] | None:
        """The `inverse_factor` of the design, without the rows that have no weight, however far out they lie."""
        weighing, deficient = self.solution.weighing, bool(self.solution.undetermined)
        sample = self.sample.take(np.flatnonzero(weighing.weights)) if weighing else self.sample
        return Tangent(self.solution.curve, sample, self.specification.noise, deficient).inverse

    def _sandwich(self, weighing: Weighing, whitening: Array) -> Array:
        """Return a factor of a robust fit's covariance, in scales and in the coordinates that `whitening` gives."""
        curve, noise, loss = self.solution.curve, self.specification.noise, weighing.loss
        end, start = (Tangent(each, self.sample, noise) for each in (curve, curve.at(weighing.start)))
        if self.sample.absorbed is not None:
            # A sandwich would rest on the few rows of one series, so a joint fit takes Huber's formula.
            errors = in_scales(end.errors, weighing.scale)
            return loss.typical_factor(errors, len(errors) - self.dof) * np.eye(whitening.shape[1])
        basis = np.where(weighing.weights[:, None] > 0, end.design @ whitening, 0)
        try:
            covariance = loss.covariance(basis, *(in_scales(each.errors, weighing.scale) for each in (end, start)))
            variances, directions = np.linalg.eigh(covariance)
        except np.linalg.LinAlgError:
            return np.full((basis.shape[1],) * 2, math.nan)
        return directions * np.sqrt(variances.clip(0))
