"""The answer: each curve's parameters, named quantities and errors, in tables that suit a narrow column."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from leastwise.fitting.inference.estimates import Estimate
from leastwise.fitting.inference.uncertainty import Uncertainty
from leastwise.lazy import lazy
from leastwise.report.numbers import show_equation
from leastwise.report.sections.components import as_date
from leastwise.report.sections.subfit import SubfitReport


class Line(NamedTuple):
    """A parameter or a named quantity of one curve."""

    name: str
    title: str
    meaning: str
    unit: str
    estimate: Estimate
    role: str
    """One of "fitted", "fixed" and "shared" for a parameter; "usual" for the model's quantities, and else "asked"."""
    digits: int = 0
    """The significant digits that a reader must copy in order to draw the curve again."""

    @property
    def is_parameter(self) -> bool:
        return self.role not in ("usual", "asked")


def lines_of(each: SubfitReport, found: Uncertainty | None) -> Iterator[Line]:
    """Yield a curve's parameters and then its quantities, with the intervals of `found`. A value of x may be a date."""
    result, units, found = each.result, each.result.units, None if found is None or found.reason else found
    model, has_dates = result.specification.model, each.run.points.x_axis.dates
    meanings, cancels = model.meanings_for(list(result.sample.predictors)), each.terms_cancel
    for name, (value, stderr, digits, fixed) in each.parameters.items():
        estimate = replace(found.params[name], stderr=stderr) if found else Estimate(value, stderr)
        role = "fixed" if fixed else "shared" if name in each.subfit.shared else "fitted"
        line = Line(name, name, meanings.get(name, ""), units[name], estimate, role, 0 if cancels else digits)
        is_date = has_dates and name in model.x_values
        yield line._replace(unit="", estimate=as_date(result, estimate, result.curve.origin)) if is_date else line
    for quantity in each.quantities:
        if quantity.problem or quantity.name in each.tabled:
            continue
        estimate, unit = replace(each.estimate(quantity, found), stderr=quantity.stderr), quantity.unit
        if has_dates and quantity.dimension == "place":
            # What is read off the curve is counted from the calendar's start already.
            estimate, unit = as_date(result, estimate, 0 if quantity.date else result.curve.origin), ""
        defined = quantity.definition if quantity.asked and quantity.definition != quantity.title else ""
        role = "asked" if quantity.asked else "usual"
        yield Line(quantity.name, quantity.title, show_equation(defined), unit, estimate, role)


@dataclass(frozen=True, eq=False)
class ModelAnswer:
    """The curves of one model, which have the same parameters. A curve with peaks or pieces stands alone."""

    curves: list[SubfitReport]
    intervals: Mapping[SubfitReport, Uncertainty | None]

    @lazy
    def lines(self) -> dict[SubfitReport, dict[str, Line]]:
        return {each: {line.name: line for line in lines_of(each, self.intervals.get(each))} for each in self.curves}

    @property
    def fits_side_by_side(self) -> bool:
        """Whether a narrow table can give each curve a column. Only two columns can be wide enough for a ±."""
        return len(self.curves) <= 3 and sum(each.result.covariance_factor is not None for each in self.curves) <= 2

    def headings(self, curves: Sequence[SubfitReport]) -> list[Line]:
        """Return one line for each name that any of these curves has, unless a table of components shows it.

        What was asked for comes first, and what series share comes last.
        """
        named = {name: line for each in curves for name, line in self.lines[each].items() if name not in each.tabled}
        compared = curves[0].run.study.view.differ if len(curves) > 1 else ()
        return sorted(
            named.values(), key=lambda line: (line.role != "asked" and line.name not in compared, self.is_common(line))
        )

    def is_common(self, line: Line) -> bool:
        """Return whether a parameter is shared by all the curves, which are then those of one joint fit."""
        return line.role == "shared" and len({each.subfit.kind for each in self.curves}) == 1

    @property
    def tabled(self) -> list[Line]:
        """The parameters that a table of components shows under other names."""
        return [line for each in self.curves for name, line in self.lines[each].items() if name in each.tabled]


def answers_by_model(
    fitted: Sequence[SubfitReport], intervals: Mapping[SubfitReport, Uncertainty | None]
) -> list[ModelAnswer]:
    alike: dict[object, list[SubfitReport]] = defaultdict(list)
    for each in fitted:
        alike[each if each.component_rows else (each.result.model, *each.result.units.items())].append(each)
    return [ModelAnswer(curves, intervals) for curves in alike.values()]
