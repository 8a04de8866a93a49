"""What an export says beside its numbers, so that its fit can be made again and cited."""

from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

import numpy as np

from leastwise.fitting.inference.estimates import Estimate
from leastwise.fitting.inference.unknowns import OUTSIDE
from leastwise.fitting.severity import ranked
from leastwise.report.report import Report
from leastwise.report.sections.errors import METRIC_LABELS
from leastwise.report.sections.predictions import MOST_CROSSINGS, Lookup
from leastwise.report.sections.setup import counting_of_x
from leastwise.report.sections.subfit import SubfitReport
from leastwise.study.labels import norm_label

Facts = dict[str, Any]
"""Texts and numbers by their names. None stands for a number that does not exist."""


def study_facts(report: Report) -> Facts:
    """Return what holds for every fit: the file, its columns with their units, the filter and the changes by hand."""
    notes = report.notes
    said = {"File": notes.file, "Rows": notes.points, "Columns": notes.columns, "Not fitted": notes.failures}
    said["Differences"] = [each.text for each in report.differences]
    facts = report.setup.data | {"Title": report.study.view.title} | {name: " ".join(of) for name, of in said.items()}
    return _given(facts | {"Made with": f"Leastwise {version('leastwise')}"})


def subfit_facts(report: Report, each: SubfitReport) -> Facts:
    """Return how one curve was fitted, and how well."""
    subfit, result = each.subfit, each.result
    facts: Facts = {
        "Group": subfit.group,
        "Model and range": report.setup.models[subfit.position],
        "Minimised": norm_label(subfit.fit, subfit.norm, report.study.family),
        "x in the model": counting_of_x(result),
        "Rows fitted": result.n,
        "Equation": result.exact_equation,
        **{METRIC_LABELS[name]: value for name, value in result.metrics.items()},
    }
    if chi := each.chi_square:
        facts |= {"Degrees of freedom": chi.dof, "Reduced χ²": chi.reduced, "p of χ²": chi.p_value}
    if test := result.lack_of_fit:
        facts |= {"Lack of fit": str(test), "F of lack of fit": test.statistic, "p of lack of fit": test.p_value}
    return _given(facts | {"Notes": " ".join(ranked([*result.notes, *each.warnings]))})


def interval_method(each: SubfitReport) -> str:
    return each.intervals.reason or each.intervals.method


def parameter_facts(each: SubfitReport, with_intervals: bool) -> Iterator[tuple[str, Facts]]:
    units = each.result.units
    for name, estimate in each.estimates(with_intervals).items():
        yield name, estimate_facts(estimate, each.run.study.view.level) | {"unit": units[name]}


def quantity_facts(each: SubfitReport, with_intervals: bool) -> Iterator[tuple[str, Facts]]:
    """Yield each named quantity with its value, or with why it has none."""
    for quantity, estimate in each.quantity_estimates(each.intervals if with_intervals else None):
        said = {"unit": quantity.unit, "definition": quantity.definition}
        yield quantity.title, estimate_facts(estimate, each.run.study.view.level) | said
    yield from ((quantity.title, {"remark": quantity.problem}) for quantity in each.quantities if quantity.problem)


def prediction_facts(each: SubfitReport) -> Iterator[tuple[str, Facts]]:
    """Yield each question that was put to a curve with its answer. An x at a y has one for each crossing."""
    for answer in each.predictions:
        if answer.problem:
            yield answer.question, {"remark": answer.problem}
        for count, estimate in enumerate(answer.estimates[:MOST_CROSSINGS], 1):
            crossing = f", crossing {count} of {len(answer.estimates)}" if len(answer.estimates) > 1 else ""
            facts = estimate_facts(estimate, each.intervals.level)
            yield answer.question + crossing, facts | _given({"unit": answer.unit, "on the interval": answer.reason})


def estimate_facts(estimate: Estimate, level: float) -> Facts:
    low, high = f"{level * 100:g}% low", f"{level * 100:g}% high"
    facts = {"value": estimate.value, "standard error": estimate.stderr, low: estimate.low, high: estimate.high}
    if isinstance(estimate, Lookup):
        facts[f"{low} for one new measurement"] = estimate.prediction_low
        facts[f"{high} for one new measurement"] = estimate.prediction_high
        facts["remark"] = OUTSIDE if estimate.outside else None
    return {name: str(fact) if isinstance(fact, np.datetime64) else fact for name, fact in facts.items()}


def sentences(report: Report) -> dict[SubfitReport, list[str]]:
    """Return all that is known of each curve as lines of text, for an export that does not wait for slow intervals."""
    with_intervals, said = report.with_intervals(wait=False), {}
    for each in report.fitted:
        said[each] = [f"Fit: {each.label}", *listed(subfit_facts(report, each))]
        rows = [*parameter_facts(each, each in with_intervals), *quantity_facts(each, each in with_intervals)]
        if each in with_intervals:
            said[each].append(f"Intervals: {interval_method(each)}")
            rows += prediction_facts(each)
        said[each] += [f"{name}: {'; '.join(listed(facts, ' '))}" for name, facts in rows]
    return said


def listed(facts: Mapping[str, Any], between: str = ": ") -> list[str]:
    return [f"{name}{between}{fact}" for name, fact in _given(facts).items()]


def _given(facts: Mapping[str, Any]) -> Facts:
    return {name: fact for name, fact in facts.items() if fact is not None and fact != ""}
