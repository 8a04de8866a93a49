"""A finished fit. Everything beyond the curve itself is worked out when it is first read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from leastwise.errors import InputError, count, join
from leastwise.fitting.arguments import read_norm
from leastwise.fitting.conversion import Conversion
from leastwise.fitting.curve import Curve, Solution
from leastwise.fitting.dates import Calendar
from leastwise.fitting.equation import ALL_DIGITS, finite
from leastwise.fitting.extensions import ResultExtensions
from leastwise.fitting.lack_of_fit import LackOfFit, find_lack_of_fit
from leastwise.fitting.looseness import looseness_notes
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.noise import Noise
from leastwise.fitting.means import p_mean
from leastwise.fitting.metrics import Metrics
from leastwise.fitting.notes import origin_notes, quality_notes
from leastwise.fitting.result_units import ResultUnits, after_number
from leastwise.fitting.sample import Array, Predictors, Sample
from leastwise.fitting.severity import ranked
from leastwise.fitting.specification import Specification
from leastwise.fitting.standard_errors import StandardErrors
from leastwise.fitting.tangent import Tangent
from leastwise.fitting.tolerance import ToleranceOutcome
from leastwise.lazy import lazy


@dataclass(frozen=True, eq=False, repr=False)
class Result(ResultExtensions):
    """What `fit` returns. It never changes, and it can be pickled."""

    specification: Specification
    solution: Solution
    sample: Sample
    conversion: Conversion
    definitions: tuple[str, ...] = ()
    """The named quantities that were asked for, each as `NAME = FORMULA`."""
    choice: str = ""
    """How its model was chosen, as a sentence, if that was left to the data."""

    @property
    def model(self) -> str:
        return self.specification.model.name

    @property
    def loss(self) -> Loss:
        return self.specification.loss

    @property
    def noise(self) -> Noise:
        return self.specification.noise

    @property
    def curve(self) -> Curve:
        return self.solution.curve

    @property
    def whole(self) -> "Result":
        """The fit to all rows that have a say in this curve: this one, unless it shares parameters."""
        return self

    @property
    def series(self) -> int:
        """The position of this curve's series among those of the `whole`."""
        return 0

    @property
    def alone(self) -> "Result":
        """The fit to these rows alone, with whatever it shares with other series held fixed."""
        return self

    @property
    def params(self) -> dict[str, float]:
        return dict(self.curve.params)

    @property
    def stderr(self) -> dict[str, float | None]:
        """Each parameter's standard error; None where there is none, as in every norm but 2."""
        return dict(self._errors.by_parameter)

    @property
    def units(self) -> dict[str, str]:
        """Each parameter's unit; "" for a pure number, and where none follows from the units of x and y."""
        return {name: after_number(unit) for name, unit in self.all_units.parameters.items()}

    @lazy
    def all_units(self) -> ResultUnits:
        return ResultUnits.of(self.specification, self.curve, self.sample, self.conversion)

    @lazy
    def metrics(self) -> Metrics:
        return Metrics(self.solution, self.sample, self.specification)

    def error(self, p: float) -> float:
        """Return Ep, the p-mean of the residuals' sizes, for any p from 1 to math.inf."""
        return p_mean(self.metrics.residuals, read_norm(p))

    @property
    def n(self) -> int:
        return len(self.sample.y)

    @property
    def dof(self) -> float:
        """Degrees of freedom: the rows used, less the parameters that they determine."""
        return self._errors.dof

    @lazy
    def residuals(self) -> Array:
        """y - fitted for each row given, in that order; NaN where a row was left out."""
        return self.conversion.for_given_rows(self.metrics.residuals)

    @lazy
    def lack_of_fit(self) -> LackOfFit | None:
        """The test of the curve against the scatter of the rows that share an x. It is for least squares and counts."""
        applies = self.loss.quadratic and self.sample.x_sigma is None
        return find_lack_of_fit(self.tangent(), self.dof) if applies else None

    @property
    def tolerance(self) -> ToleranceOutcome | None:
        """Of a fit to a tolerance: whether it is `met`, its `pieces`, and the `trials` of each degree."""
        return self.solution.tolerance

    @property
    def pinned_rows(self) -> tuple[int, ...]:
        """The rows that a norm 1 fit passes through, or at which a norm ∞ fit has its largest error."""
        return tuple(self.sample.rows[list(self.solution.pinned)].tolist()) if self.solution.pinned else ()

    @lazy
    def weights(self) -> Array | None:
        """A robust fit's weight, from 0 to 1, for each row given; NaN where a row was left out."""
        return self.conversion.for_given_rows(weighing.weights) if (weighing := self.solution.weighing) else None

    @property
    def light_rows(self) -> tuple[int, ...]:
        """The rows to which a robust fit gave less than a quarter of the full weight."""
        return self.solution.weighing.light_rows(self.sample) if self.solution.weighing else ()

    @property
    def origin(self) -> float | np.datetime64:
        """Where `params` count x from."""
        return self.calendar.date(self.curve.origin) if self.calendar else float(self.curve.origin)

    @property
    def calendar(self) -> Calendar | None:
        """How x is counted, if it holds dates."""
        return self.conversion.calendars.get(self.sample.x_name)

    def predictors(self, x: Any) -> Predictors:
        """Return x, in any form that `fit` takes, as the numbers that `curve` takes."""
        return self.conversion.predictors(self.specification.model.read_x(x), list(self.sample.predictors))

    def predict(self, x: Any) -> Any:
        """Return y on the curve: an array, or a float for a single x."""
        with np.errstate(all="ignore"):
            y = self.curve.evaluate(self.predictors(x))
        values = x.values() if isinstance(x, Mapping) else [x]
        return float(y[0]) if len(y) == 1 and not any(np.ndim(value) for value in values) else y

    @lazy
    def equation(self) -> str:
        """`y = …`, in the fewest digits that reproduce the curve, and that keep it within any tolerance."""
        return self._equation(self.tolerance.digits if self.tolerance else None)

    @lazy
    def exact_equation(self) -> str:
        return self._equation(ALL_DIGITS)

    @lazy
    def notes(self) -> tuple[str, ...]:
        """What a user should know, one sentence each, and the gravest first."""
        origins = origin_notes(self.sample, self.conversion, self.curve.origin)
        quality = *self._looseness, *quality_notes(self._errors)
        return tuple(ranked([*self.conversion.notes, *self.solution.notes, *origins, *quality]))

    @property
    def doubts(self) -> tuple[str, ...]:
        """The notes without which its numbers would mislead. A table of many fits gives them as the `problem`."""
        return *(self.solution.notes if self.solution.misleads else ()), *self._looseness

    @lazy
    def alternatives(self) -> tuple["Result", ...]:
        """Other minima, best first."""
        return tuple(self.with_solution(other) for other in self.solution.alternatives)

    def with_solution(self, solution: Solution) -> "Result":
        """Return the result of another solution on the same rows."""
        return replace(self, solution=solution)

    def with_notes(self, first: Iterable[str] = (), last: Iterable[str] = ()) -> "Result":
        return self.with_solution(self.solution.with_notes(first, last))

    def tangent(self, curve: Curve | None = None, sample: Sample | None = None) -> Tangent:
        """Return the fit as a linear regression; or another curve, or other rows, under the same noise."""
        return Tangent(curve or self.curve, sample or self.sample, self.noise, bool(self.solution.undetermined))

    @property
    def covariance_factor(self) -> Array | None:
        """F such that F @ F.T is the covariance of `curve.coordinates`; None where there is none."""
        return self._errors.factor

    @property
    def sigma_is_known(self) -> bool:
        """Whether error bars or counting, and not the scatter, set the size of the noise."""
        return self.noise.is_known(self.sample)

    @property
    def is_linear_squares(self) -> bool:
        """Whether it is linear least squares, with weights that do not depend on the curve."""
        is_plain = self.loss.quadratic and not self.noise.family and self.sample.x_sigma is None
        return self.curve.is_regression and is_plain

    @property
    def noise_size(self) -> float:
        """The standard deviation of an error divided by its sigma."""
        return self._errors.noise_size

    def to_dict(self) -> dict[str, Any]:
        """Return the result as strict JSON values."""
        return {
            "n": self.n,
            "model": self.model,
            "params": {name: finite(value) for name, value in self.params.items()},
            "stderr": self.stderr,
            **({"units": self.units} if any(self.units.values()) else {}),
            "origin": self.calendar.iso(self.curve.origin) if self.calendar else self.origin,
            "metrics": dict(self.metrics),
            "equation": self.equation,
            "notes": [str(note) for note in self.notes],
            "alternatives": [other.to_dict() for other in self.alternatives],
            **({"light_rows": list(self.light_rows)} if self.solution.weighing else {}),
            **({"tolerance": self.tolerance.to_dict()} if self.tolerance else {}),
            **({"lack_of_fit": test.to_dict()} if (test := self.lack_of_fit) else {}),
        }

    def __repr__(self) -> str:
        """Return the fit in a few lines. `str` adds a caution where the ± misleads, which takes work to find out."""
        lines = [f"{self.model} by {self.specification.method}, on {count(self.n, 'row')}", self.equation]
        stderr, units = self.stderr, self.units
        lines += [stated(name, value, stderr[name], units[name]) for name, value in self.params.items()]
        lines.append(", ".join(f"{name} {value:.6g}" for name, value in self.metrics.items() if value is not None))
        return "\n  ".join([*lines, *self.notes])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    @lazy
    def _errors(self) -> StandardErrors:
        return StandardErrors(self.solution, self.sample, self.specification, self.metrics)

    @lazy
    def _looseness(self) -> tuple[str, ...]:
        return tuple(looseness_notes(self._errors))

    def _equation(self, digits: int | None) -> str:
        return f"y = {self.curve.equation(digits)}{self.counting}"

    @property
    def counting(self) -> str:
        """The end of the `equation` that says how dates are counted, such as `, where x is days since 2024-03-01`."""
        names = list(self.sample.predictors)
        counted = [
            f"{'x' if len(names) == 1 else name} is {calendar.describe()}"
            for name, calendar in self.conversion.calendars.items()
        ]
        return f", where {join(counted)}" if counted else ""


def stated(name: str, value: float | None, stderr: float | None, unit: str) -> str:
    """Return a line such as `g = 9.79 ± 0.29 m/s²`."""
    return f"{name} = " + with_unit(f"{value:.8g}" + ("" if stderr is None else f" ± {stderr:.3g}"), unit)


def with_unit(amount: str, unit: str) -> str:
    """Put a unit after a value and its error. Brackets keep a percentage from being read as a relative error."""
    return f"({amount}) {unit}" if unit.startswith("%") and "±" in amount else f"{amount} {unit}".rstrip()


def require_result(result: Any) -> None:
    if not isinstance(result, Result):
        raise InputError(f"This needs what leastwise.fit returns, not {type(result).__name__}.")
