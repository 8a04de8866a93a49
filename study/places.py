"""Where the parts of a fit, such as its peaks or breaks, stand on the x axis."""

from typing import Any, NamedTuple, TypeVar

from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.fitting.dates import SECONDS
from leastwise.fitting.models.assembled import Assembled
from leastwise.fitting.sample import Array
from leastwise.study.axis import Axis
from leastwise.study.fit import Fit
from leastwise.study.model import Study
from leastwise.study.preparing.points import Points, select_points
from leastwise.study.subfits import StudyRun, Subfit

Values = TypeVar("Values", float, Array)


class Ruler(NamedTuple):
    """Turns a parameter that is a value of x into a position on the axis, and back. They differ for dates."""

    origin: float = 0.0
    unit: float = 1.0

    @classmethod
    def of(cls, study: Study, points: Points) -> "Ruler":
        return cls(float(points.stops[0]), SECONDS[study.time_unit] * 1e3) if points.x_axis.dates else cls()

    def position(self, value: Values) -> Values:
        return self.origin + value * self.unit

    def value(self, position: float) -> float:
        return (position - self.origin) / self.unit


def dated_parameters(fit: Fit, axis: Axis) -> tuple[str, ...]:
    """Return the parameters that stand for dates: the places of the fit's parts, if x holds dates."""
    return tuple(fit.resolved.places) if isinstance(fit.resolved, Assembled) and axis.dates else ()


def keeping_dates(study: Study, table: Table, **changes: Any) -> Study:
    """Return a changed study, in which dates may be counted otherwise, with each part on the date that it had."""
    changed = study.replace(**changes)
    if not any(isinstance(fit.resolved, Assembled) for fit in study.fits):
        return changed
    try:
        old, new = (Ruler.of(each, select_points(each, table)) for each in (study, changed))
    except InputError:  # The results will name the cause.
        return changed
    return changed if old == new else changed.replace(fits=[_remeasured(fit, old, new) for fit in changed.fits])


def _remeasured(fit: Fit, old: Ruler, new: Ruler) -> Fit:
    if not isinstance(model := fit.resolved, Assembled):
        return fit

    def measured(name: str, value: float | None) -> float | None:
        if value is not None and name in model.places:
            return new.value(old.position(value))
        return value * old.unit / new.unit if value and name in model.widths else value

    return fit.replace(
        start={name: measured(name, value) for name, value in fit.start.items()},
        fixed={name: measured(name, value) for name, value in fit.fixed.items()},
        bounds={name: [measured(name, end) for end in ends] for name, ends in fit.bounds.items()},
    )


def fitted_assembly(subfit: Subfit) -> Assembled | None:
    """Return a subfit's model, with the number of parts that was fitted, if it is made of parts."""
    model = subfit.result.specification.model
    return model if isinstance(model, Assembled) else None


def part_positions(run: StudyRun, subfit: Subfit) -> list[float]:
    """Return the position of each of a subfit's parts on the x axis; none if its model has no parts."""
    if (model := fitted_assembly(subfit)) is None:
        return []
    ruler, result = Ruler.of(run.study, run.points), subfit.result
    return [ruler.position(result.params[name] + result.curve.origin) for name in model.places]


def edited_subfit(run: StudyRun) -> Subfit | None:
    """Return the curve of the active fit whose parts a person sees and edits, unless that fit has failed."""
    own = (each for each in (run.focus, *run.fitted) if each and each.position == run.study.view.active)
    return next(own, None)
