"""The answer in one sentence of plain words."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from leastwise.errors import count, join
from leastwise.fitting.inference.unknowns import beyond_standards
from leastwise.fitting.models.usual import HALVES_IN
from leastwise.report.numbers import percent, show, show_interval, show_to, show_with_error
from leastwise.report.sections.answer import Line, lines_of
from leastwise.report.sections.batch import BatchReport
from leastwise.report.sections.differences import Comparison
from leastwise.report.sections.methods import fitted_model, what_was_fitted
from leastwise.report.sections.predictions import days_in_unit
from leastwise.report.sections.subfit import SubfitReport

_MOST_NAMED = 3


def headline(focus: SubfitReport, series: BatchReport | None = None, tests: Sequence[Comparison] = ()) -> str:
    """Return what a curve says or, given the table of its `series`, what all of those say and whether they differ."""
    model = fitted_model(focus).described(focus.run.study.x) or "the model"
    method = focus.result.specification.estimator(focus.result.sample).partition(" (")[0]
    values = list(_ranges(focus, series) if series else _values(focus))
    findings = [f"gives {join(values)}"] * bool(values) + [_closeness(focus, series)]
    said = [f"Fitted {what_was_fitted(focus)} by {method}, {model} {', and '.join(findings)}."]
    said += [] if series else _unknowns(focus)
    said += [f"{each.difference.verdict}." for each in tests[:_MOST_NAMED] if each.difference]
    return " ".join(said)


def _unknowns(focus: SubfitReport) -> Iterator[str]:
    """Yield what a calibration was made for, with a warning of the values that rest on the model alone."""
    if (found := focus.read_off("unknowns")) and not found.problem and (read := int(found.table["x"].notna().sum())):
        outside = beyond_standards(found.table)
        doubt = f", of which {outside:,} {'lies' if outside == 1 else 'lie'} beyond the standards" * bool(outside)
        yield f"The curve gives {focus.run.points.x_axis.label} for {count(read, 'unknown')}{doubt}."


def other_answers(others: Sequence[SubfitReport]) -> Iterator[str]:
    """Yield the key values of a study's other curves, if those are few, since they may well disagree."""
    for each in others if len(others) <= _MOST_NAMED else ():
        if values := list(_values(each)):
            yield f"The fit “{each.label}” gives {join(values)}."


def _key_lines(each: SubfitReport) -> list[Line]:
    """Return what a reader came for, which is the first of these kinds of which the curve has a few."""
    model, study = each.result.specification.model, each.run.study
    lines = [
        line for line in lines_of(each, each.intervals) if line.estimate.value is not None and line.role != "fixed"
    ]
    kinds = [
        [line for line in lines if line.role == "asked" or line.name in study.view.differ][:_MOST_NAMED],
        [line for line in lines if line.name in model.x_values],
        [line._replace(title=_in_a_sentence(line.title, study.x)) for line in lines if line.role == "usual"],
        [line._replace(title="slope") for line in lines if line.meaning == "slope"],
        [line for line in lines if line.name in model.typed_names],
    ]
    return next((kind for kind in kinds if 0 < len(kind) <= _MOST_NAMED), [])


def _in_a_sentence(title: str, columns: Sequence[str]) -> str:
    if title == HALVES_IN:
        return "halving time"
    return title.lower() if title[1:].islower() and not title.startswith(tuple(columns)) else title


def _values(each: SubfitReport) -> Iterator[str]:
    """Yield the key values. Where a ± would mislead, the interval takes its place."""
    for line in _key_lines(each):
        found, unit = line.estimate, line.unit and f" {line.unit}"
        if isinstance(found.value, np.datetime64):
            yield f"{line.title} = {show_to(found.value, days_in_unit(each.run) * (found.stderr or 3))}"
        elif found.stderr and not each.correction:
            yield f"{line.title} = {show_with_error(found.value, found.stderr)}{unit}"
        else:
            ends = f" ({percent(each.intervals.level)} interval {show_interval(found.low, found.high, found.stderr)})"
            yield f"{line.title} = {show(found.value)}{unit}" + ends * found.has_interval


def _ranges(focus: SubfitReport, series: BatchReport) -> Iterator[str]:
    """Yield the least and the greatest of each key value, among the series that have no problem."""
    for line in _key_lines(focus):
        if line.name not in series.names or isinstance(line.estimate.value, np.datetime64):
            continue
        if np.isfinite(values := np.where(series.has_problem, np.nan, series.column(line.name))).any():
            least, most = np.nanargmin(values), np.nanargmax(values)
            low, high = (f"{show(values[at])} {line.unit}".strip() for at in (least, most))
            ends = f"from {low} ({series.labels[least]}) to {high} ({series.labels[most]})"
            yield f"{line.title} = {low}" if low == high else f"{line.title} {ends}"


def _closeness(focus: SubfitReport, series: BatchReport | None) -> str:
    """Return how near the curves are to their points: by R² if that means anything, or else by an error."""
    metrics, y = focus.result.metrics, focus.run.points.y_axis
    if series:
        if (shares := series.column(series.MEASURES["r2"])[series.has_fit]).min() > 0:
            return f"explains {_explained(shares.min())}% or more of the variance in each"
        return f"has an RMS error of up to {show(np.nanmax(series.column(series.MEASURES['e2'])))} {y.unit}".strip()
    if (share := metrics["r2"] or 0) > 0 and not focus.result.tolerance:
        return f"explains {_explained(share)}% of the variance of {y.label.removesuffix(f' ({y.unit})')}"
    return f"has a largest error of {show(metrics['einf'])} {y.unit}".strip()


def _explained(share: float) -> str:
    """Return a share in per cent, rounded down at the digit that tells it from 100."""
    decimals = min(int(-math.log10(max(1 - share, 1e-9))), 4)
    return f"{math.floor(share * 10 ** (2 + decimals) + 1e-6) / 10**decimals:g}"
