"""The part of a report that says whether its series differ."""

from typing import NamedTuple

from leastwise.errors import InputError
from leastwise.fitting.groups.difference import Difference
from leastwise.fitting.models.words import in_words
from leastwise.report.sections.subfit import SubfitReport
from leastwise.study.cache import remember
from leastwise.study.joint import Together
from leastwise.study.labels import curve_labels
from leastwise.study.run import specify_subfit
from leastwise.study.workers import workers


class Comparison(NamedTuple):
    name: str
    """A parameter or a quantity. It is empty for the whole curve."""
    fit: str
    """What tells the fit from the study's others, if it has any."""
    unit: str
    difference: Difference | None
    problem: str = ""
    """Why there is no test, if there is none."""

    @property
    def verdict(self) -> str:
        """The `text` without its numbers."""
        return f"{self.fit}: " * bool(self.fit) + f"{self.difference.verdict}." if self.difference else self.text

    @property
    def text(self) -> str:
        subject = in_words(self.name, first=True) or "The whole curve"
        said = self.difference.sentence if self.difference else f"{subject}: {self.problem}"
        return f"{self.fit}: {said}" if self.fit else said


def comparable_names(focus: SubfitReport) -> list[str]:
    """Return what the series can be compared in: the whole curve, the free parameters, and the quantities."""
    if (labels := focus.run.points.series) is None or len(labels) < 2 or focus.result.tolerance:
        return []
    fit = focus.subfit.fit
    free = [name for name in focus.result.params if name not in fit.fixed and fit.resolved.has_parameters]
    return ["", *free, *(each.name for each in focus.quantities if not each.problem)]


def compare_series(focus: SubfitReport) -> list[Comparison]:
    """Answer the study's questions for the focused fit. The test is of all series, and the pairs of those shown."""
    run, subfit, view = focus.run, focus.subfit, focus.run.study.view
    if run.points.series is None:
        return []
    specification = specify_subfit(run.study, run.points, subfit.fit, subfit.norm)
    together = Together(specification, run.points, subfit.fit.window, tuple(filter(str.strip, view.definitions)))
    shown = [each.group for each in run.fitted if each.kind == subfit.kind]
    among = tuple(shown) if run.hides_series and len(shown) > 1 else None
    label = curve_labels(run.study, run.points.x_axis)[subfit.kind]
    units = focus.result.units | {each.name: each.unit for each in focus.quantities}

    def compare(name: str) -> Comparison:
        def test() -> tuple[Difference | None, str]:
            try:
                return together.fits.differ(name or None, level=view.level, among=among, **workers()), ""
            except InputError as refusal:
                return None, str(refusal)

        return Comparison(name, label, units.get(name, ""), *remember((together.key, name, view.level, among), test))

    return list(map(compare, view.differ))
