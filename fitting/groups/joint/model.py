"""One formula with values for each of several series.

`values` always has a row for each series and a column for each coordinate. A shared column holds one number throughout.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, cast

import numpy as np

from leastwise.fitting.curve import Curve
from leastwise.fitting.formula.parse import Formula
from leastwise.fitting.formula.tape import names_in
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import SEED, SERIES, Array, Mask, Predictors, Sample
from leastwise.fitting.solvers.local.curve import FormulaCurve
from leastwise.fitting.solvers.local.descent import STRIDE
from leastwise.fitting.solvers.local.problem import Problem, pose
from leastwise.fitting.solvers.local.wrapped import Averaged
from leastwise.fitting.solvers.search.origin import pose_centred
from leastwise.fitting.solvers.search.starts import Starts, typical_sizes
from leastwise.fitting.solvers.search.subsample import arrange, in_order
from leastwise.lazy import lazy


@dataclass(frozen=True, eq=False)
class JointModel:
    """A formula, and which of its parameters the series share."""

    problem: Problem
    shared: tuple[str, ...]
    variables: Mapping[str, str]
    """The formula's name for each predictor."""
    origin: float
    """All series count x from here."""
    bin_width: float | None
    typical: Sample
    """A few rows from all series, in order of x, with their predictors as the formula takes them."""

    @classmethod
    def of(
        cls,
        formula: Formula,
        options: ParameterOptions,
        shared: tuple[str, ...],
        variables: Mapping[str, str],
        sample: Sample,
        origin: float,
        bin_width: float | None,
    ) -> Self:
        used = {name: known for name, known in variables.items() if known in formula.variables} or variables
        model = cls(pose(formula, options), shared, used, origin, bin_width, sample)
        some = sample.thinned(2000)
        typical = in_order(Sample(predictors=model.inputs(some.predictors), y=some.y, sigma=some.sigma))
        problem = pose_centred(formula, options, typical.x_name, float(typical.x[0]), float(typical.x[-1]))
        return replace(model, problem=problem, typical=typical).with_plain(())

    def with_plain(self, names: Collection[str]) -> Self:
        """Return the model in which these parameters are coordinates themselves, and do not count from the centre.

        So is any shared one that would otherwise be worked out from a separate one.
        """
        old, own = self.problem, set(self.names) - set(self.shared)
        conversions = old.compiled.conversions
        mixed = [name for name in self.shared if name in conversions and names_in(conversions[name], own)[-1]]
        if not (unwanted := {*names, *mixed} & set(conversions)):
            return self
        plain = set(self.names) - set(conversions) | unwanted
        problem = pose(old.compiled.formula, old.options, old.axis, old.centre, plain)
        return replace(self, problem=problem).with_plain(())

    @property
    def names(self) -> tuple[str, ...]:
        """The coordinates' names."""
        return self.problem.compiled.free

    @lazy
    def is_shared(self) -> Mask:
        return np.array([name in self.shared for name in self.names], dtype=bool)

    @lazy
    def is_linear(self) -> Mask:
        return np.arange(len(self.names)) < self.problem.split

    @lazy
    def sizes(self) -> Array:
        """The typical size of each nonlinear coordinate."""
        return typical_sizes(self.draws) if self.problem.compiled.nonlinear else np.zeros(0)

    @lazy
    @np.errstate(all="ignore")
    def draws(self) -> Array:
        """Plausible values of the nonlinear coordinates, a set in each row."""
        return Starts(self.problem, self.typical, np.random.default_rng(SEED)).draw(64)

    def strides(self, values: Array) -> Array:
        """Return the longest step that each coordinate may take."""
        return STRIDE * np.maximum(np.abs(values), self._least)

    @lazy
    def _least(self) -> Array:
        return np.append(np.full(self.problem.split, np.inf), self.sizes)

    def inputs(self, predictors: Predictors) -> dict[str, Array]:
        """Return the predictors as the formula takes them."""
        first = next(iter(predictors))
        return {
            known: predictors[name] - self.origin if name == first and self.origin else predictors[name]
            for name, known in self.variables.items()
        }

    @np.errstate(all="ignore")
    def values(self, params: Mapping[str, Any]) -> Array:
        """Return the values that stand for these columns of parameters."""
        columns: Any = np.broadcast_arrays(*(np.atleast_1d(params[name]) for name in self.names))
        return self.problem.point(dict(zip(self.names, columns, strict=True))).T.copy()

    @np.errstate(all="ignore")
    def params(self, values: Array) -> dict[str, Array]:
        """Return a column for each parameter, the fixed ones too."""
        known = self.problem.converted(self.problem.values(values.T))
        return {name: known[name] + np.zeros(len(values)) for name in self.problem.compiled.formula.parameters}

    def curve(self, point: Array, sample: Sample, jumps: frozenset[str] = frozenset()) -> Curve:
        """Return one series' curve, as a fit of its rows alone would hold it."""
        places = arrange(Sample(predictors=self.inputs(sample.predictors), y=sample.y)).places
        curve = FormulaCurve(self.problem, point, self.sizes, places, self.origin, jumps)
        return curve if self.bin_width is None else Averaged(curve, self.bin_width)

    def curves(self, values: Array) -> Curve:
        """Return the curves of all series, as far as errors are measured with them."""
        curves = cast(Curve, _Curves(self, values))
        return curves if self.bin_width is None else Averaged(curves, self.bin_width)


@dataclass(frozen=True, eq=False)
class _Curves:
    """Each row is given the curve of its own series, and its derivatives are by the coordinates of that series."""

    model: JointModel
    values: Array
    _last: list[tuple[Predictors, Array]] = field(default_factory=list)
    """The latest derivatives' rows, and the values there, which come with them."""

    def evaluate(self, predictors: Predictors) -> Array:
        if self._last and self._last[0][0] is predictors:
            return self._last[0][1]
        return self.model.problem.evaluate(self.values[0], self._columns(predictors))

    def residuals(self, sample: Sample) -> Array:
        return sample.y - self.evaluate(sample.predictors)

    def jacobian(self, predictors: Predictors) -> Array:
        found = self.model.problem.linearised(self.values[0], self._columns(predictors))
        self._last[:] = [(predictors, found[-1])]
        return found[:-1].T

    def _columns(self, predictors: Predictors) -> Predictors:
        """Return the formula's inputs. A coordinate in which the series differ is one more column among them."""
        series: Any = predictors[SERIES]
        coordinates = zip(self.model.names, self.values.T, (self.values != self.values[0]).any(axis=0), strict=True)
        return self.model.inputs(predictors) | {name: column[series] for name, column, varies in coordinates if varies}
