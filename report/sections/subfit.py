"""The part of a report that is about one subfit. What only some renderings show is imported on first use."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from leastwise.fitting.equation import ALL_DIGITS
from leastwise.fitting.inference.components import ComponentRow, component_rows
from leastwise.fitting.inference.description import caution
from leastwise.fitting.inference.estimates import ChiSquare, Estimate
from leastwise.fitting.inference.quantities import NamedQuantity, Scope
from leastwise.fitting.inference.uncertainty import (
    Uncertainty,
    brief_uncertainty,
    chi_square,
    correction,
    is_quick,
    uncertainty,
)
from leastwise.fitting.result import Result
from leastwise.fitting.severity import Caution
from leastwise.lazy import lazy
from leastwise.report.sections.components import ComponentTable
from leastwise.report.sections.digits import needed_digits
from leastwise.report.sections.lists import ListKind, ReadOff, read_off, readings_of
from leastwise.report.sections.predictions import Answer, answer_questions
from leastwise.report.theme import Pen, subfit_pen
from leastwise.study.cache import digest, remember
from leastwise.study.preparing.point_set import PointName
from leastwise.study.subfits import StudyRun, Subfit

if TYPE_CHECKING:
    from leastwise.fitting.inference.backtest import Backtest
    from leastwise.fitting.inference.checks import Checks
    from leastwise.fitting.inference.sweep import DegreeSweep

T = TypeVar("T")


class Parameter(NamedTuple):
    value: float
    stderr: float | None
    digits: int
    """The significant digits that a reader must copy in order to draw the curve again."""
    fixed: bool


@dataclass(frozen=True, eq=False)
class SubfitReport:
    """All that is said of one subfit. Slow sections are cached, since a page makes a new report for every redraw."""

    run: StudyRun
    subfit: Subfit

    @property
    def label(self) -> str:
        return self.subfit.label

    @property
    def pen(self) -> Pen:
        return subfit_pen(self.run, self.subfit)

    @property
    def result(self) -> Result:
        return self.subfit.result

    @lazy
    def parameters(self) -> dict[str, Parameter]:
        stderr, digits, fixed = self.result.stderr, needed_digits(self.result), self.subfit.fit.fixed
        return {
            name: Parameter(at, stderr[name], digits[name], name in fixed) for name, at in self.result.params.items()
        }

    @property
    def terms_cancel(self) -> bool:
        """Whether the terms cancel so far that no digits of the parameters are enough to draw the curve."""
        return any(each.digits > ALL_DIGITS for each in self.parameters.values())

    @lazy
    def quantities(self) -> list[NamedQuantity]:
        """The model's usual quantities, and then the study's, which may have a problem in place of a value."""
        return list(Scope(self.result, self.run.study.view.definitions).quantities())

    def quantity_estimates(self, found: Uncertainty | None) -> list[tuple[NamedQuantity, Estimate]]:
        """Return each quantity that has a value, with its interval by `found`: the `intervals` or the `correction`."""
        valued = [each for each in self.quantities if not each.problem]
        return [(each, self.estimate(each, found)) for each in valued]

    @lazy
    def component_rows(self) -> list[ComponentRow]:
        return component_rows(self.result)

    def components(self, found: Uncertainty | None) -> ComponentTable:
        """Return the table of its peaks or pieces, with their intervals by `found`."""
        return ComponentTable.of(self.result, self.component_rows, lambda cell: self.estimate(cell, found))

    @lazy
    def tabled(self) -> set[str]:
        """The names of the parameters and of the model's quantities that the table of components shows."""
        formulas = {cell.definition for row in self.component_rows for cell in row.cells.values()}
        named = {each.name for each in self.quantities if each.definition in formulas and not each.asked}
        # A parameter that is fixed or shared is still listed, since the table does not say so.
        return (named | (formulas & set(self.result.params))) - {*self.subfit.fit.fixed, *self.subfit.shared}

    @property
    def outliers(self) -> list[PointName]:
        """The points that the checks suggest leaving out."""
        points = self.run.points
        if points.replicates is None:
            return list(self.checks.outliers)
        names = points.names(self.subfit.index)[list(self.checks.outlier_positions)]
        return [(row, replicate) for row, replicate in names.tolist()]

    @lazy
    def chi_square(self) -> ChiSquare | None:
        return chi_square(self.result)

    @lazy
    def intervals(self) -> Uncertainty:
        """The intervals at the study's level, by the method that it has chosen."""
        asked = self.run.study.view.level, self._method
        return self._remember(asked, lambda: uncertainty(self.result, *asked), bytes_a_row=32)

    @property
    def intervals_are_quick(self) -> bool:
        return is_quick(self.result, self._method)

    def estimates(self, with_intervals: bool) -> dict[str, Estimate]:
        """Return each parameter's value and standard error, and its interval if that is wanted and exists."""
        if with_intervals and not self.intervals.reason:
            return self.intervals.params
        return {name: Estimate(each.value, each.stderr) for name, each in self.parameters.items()}

    @lazy
    def correction(self) -> Uncertainty | None:
        """The automatic intervals, whichever method the study has chosen, if the ± would mislead without them."""
        if (self.result.curve.penalty and not self.quantities) or self.result.covariance_factor is None:
            return None
        level = self.run.study.view.level
        return self._remember(("correction", level), lambda: correction(self.result, level), bytes_a_row=32)

    @lazy
    def brief_intervals(self) -> Uncertainty | None:
        """The automatic intervals as far as they take seconds at most; None where even the ± needs resampling."""
        if self.correction or self.result.covariance_factor is None:
            return self.correction
        level = self.run.study.view.level
        return self._remember(("brief", level), lambda: brief_uncertainty(self.result, level), bytes_a_row=32)

    @lazy
    def predictions(self) -> list[Answer]:
        """The answers to the study's questions."""
        view = self.run.study.view
        return [] if view.at_x is None and view.at_y is None else list(answer_questions(self.run, self.intervals))

    def read_off(self, kind: ListKind) -> ReadOff | None:
        """Return the unknowns, or y at each x of the list; None if there are none for this curve."""
        view, readings = self.run.study.view, readings_of(self.run, kind)
        if not len(readings.frame) or not len(own := readings.of_group(self.subfit.group)):
            return None
        asked = kind, digest(view.y_list, view.x_list, view.averaged, view.level, view.method)
        return self._remember(asked, lambda: read_off(self.run, kind, own, self.intervals))

    @lazy
    def checks(self) -> "Checks":
        from leastwise.fitting.inference.checks import check

        return self._remember("checks", lambda: check(self.result))

    @property
    def remarks(self) -> list[str]:
        """What the checks found, in words."""
        outliers = [f"Possible outliers: {self.run.points.in_words(self.outliers)}."] if self.checks.outliers else []
        return [Caution(remark) for remark in [*self.checks.remarks, *outliers]]

    @property
    def warnings(self) -> list[str]:
        """All that is said against trusting the numbers as they stand."""
        return [*caution(self.correction), *self.remarks]

    @lazy
    def backtest(self) -> "Backtest":
        """A backtest in five folds, or in as many as a short series allows."""
        from leastwise.fitting.inference.backtest import backtest

        spare = len(np.unique(self.result.sample.x[:10_000])) - len(self.result.curve.coordinates) - 1
        return self._remember("backtest", lambda: backtest(self.result, min(max(spare, 1), 5)), bytes_a_row=32)

    @lazy
    def sweep(self) -> "DegreeSweep":
        """The errors of least-squares polynomials on the same rows, up to a degree that is worth looking at."""
        from leastwise.fitting.inference.sweep import degree_sweep

        sample = self.result.sample
        own = len(self.result.params) - 1 if self.result.specification.model.direct else 0
        most = max(min(15, len(sample.y) - 2), own)
        return self._remember("sweep", lambda: degree_sweep(sample.x, sample.y, most, sample.sigma))

    @property
    def _method(self) -> str:
        """A study that asks for profile intervals has them in norm 2, and the automatic ones in its other norms."""
        method = self.run.study.view.method
        return "auto" if method == "profile" and not self.result.loss.quadratic else method

    def estimate(self, quantity: NamedQuantity, found: Uncertainty | None) -> Estimate:
        """Return one quantity's value and error, with its interval by `found`."""
        if found is None:
            return Estimate(quantity.value, quantity.stderr)
        asked = self.run.study.view.derived, quantity.asked and quantity.name, quantity.definition
        return self._remember(
            (asked, found.level, found.method, found.why, not found.region), lambda: found.of(quantity)
        )

    def _remember(self, section: object, make: Callable[[], T], bytes_a_row: int = 0) -> T:
        return remember((section, self.subfit.key, self.subfit.pick), make, self.result.n * bytes_a_row)
