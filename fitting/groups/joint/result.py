"""The result of one series that shares parameters with others."""

from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from leastwise.errors import join
from leastwise.fitting.groups.joint.curve import JointCurve
from leastwise.fitting.groups.joint.solution import JointSolution
from leastwise.fitting.lack_of_fit import LackOfFit
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array
from leastwise.fitting.solvers.local.wrapped import FittedToLog
from leastwise.fitting.standard_errors import StandardErrors
from leastwise.lazy import lazy


@dataclass(frozen=True, eq=False, repr=False)
class SeriesResult(Result):
    """A result with one series' rows and metrics, and the joint fit's standard errors and degrees of freedom."""

    joint: JointSolution = field(default=cast(JointSolution, None))

    @property
    def curve(self) -> JointCurve:
        return cast(JointCurve, self.solution.curve)

    @property
    def series(self) -> int:
        return int(self.curve.explicit[-1])

    @lazy
    def whole(self) -> Result:
        weighing = self.joint.weighing
        solution = replace(self.solution, weighing=weighing and weighing._replace(start=self.curve.coordinates))
        rows = self.joint.rows(self.curve.explicit)
        return Result(self.specification, solution, rows, replace(self.conversion, kept=None), self.definitions)

    @lazy
    @np.errstate(all="ignore")
    def alone(self) -> Result:
        curve, specification, solution = self.curve.inner, self.specification, self.solution
        held = {name: self.params[name] for name in self.joint.model.shared}
        for name, value in held.items():
            curve = curve.holding(name, value)
        solution = replace(
            solution,
            curve=FittedToLog(curve) if self.noise.logarithmic else curve,
            undetermined=solution.undetermined.difference(held),
            jumps=solution.jumps.difference(held),
            weighing=solution.weighing and solution.weighing._replace(start=curve.coordinates),
        )
        specification = replace(specification, shared=()).with_options(fixed={**specification.options.fixed, **held})
        return Result(specification, solution, self.sample, self.conversion, self.definitions)

    @lazy
    def lack_of_fit(self) -> LackOfFit | None:
        """The test of all series' curves together."""
        return self.whole.lack_of_fit

    def __repr__(self) -> str:
        shared, others = self.joint.model.shared, len(self.joint.values) - 1
        sharing = f", sharing {join(shared)} with {others:,} other series" if shared else ""
        return super().__repr__().replace("\n", f"{sharing}\n", 1)

    @lazy
    def _errors(self) -> StandardErrors:
        return _JointErrors(self.solution, self.sample, self.specification, self.metrics, self.joint)


@dataclass(frozen=True, eq=False)
class _JointErrors(StandardErrors):
    """Errors that are read from the joint fit's blocks, and so cost nothing for each further series."""

    joint: JointSolution

    @property
    def dof(self) -> int:
        return self.joint.dof

    @property
    def noise_size(self) -> float:
        return self.joint.noise_size

    @lazy
    def factor(self) -> Array | None:
        return self.joint.factor(cast(JointCurve, self.solution.curve))

    @property
    def flat(self) -> Array:
        return np.zeros((len(self.solution.curve.coordinates), 0))
