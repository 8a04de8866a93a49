"""The answer in one sentence of plain words."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from leastwise.errors import join
from leastwise.report.numbers import show, show_to, show_with_error
from leastwise.report.sections.answer import Line, lines_of
from leastwise.report.sections.differences import Comparison
from leastwise.report.sections.methods import fitted_model, what_was_fitted
from leastwise.report.sections.predictions import days_in_unit
from leastwise.report.sections.subfit import SubfitReport

_MOST_NAMED = 3


def headline(curves: Sequence[SubfitReport], tests: Sequence[Comparison] = ()) -> str:
    """Return what one fit says of its curve, or of that of each series that is shown, and whether those differ."""
    first, run = curves[0], curves[0].run
    model = fitted_model(first).described(run.study.x) or "the model"
    method = first.result.specification.estimator(first.result.sample).partition(" (")[0]
    fitted = f"Fitted {what_was_fitted(first).removesuffix(',')} by {method}"
    findings = [f"gives {join(values)}"] if (values := list(_values(curves))) else []
    findings += _closeness(curves)
    verdicts = "".join(f" {each.difference.verdict}." for each in tests[:_MOST_NAMED] if each.difference)
    among = " Those figures are of the series that are shown." * run.hides_series
    return f"{fitted}, {model} {', and '.join(findings)}.{among}{verdicts}"


def _key_lines(each: SubfitReport) -> dict[str, Line]:
    """Return what a reader came for, which is the first of these kinds of which the curve has a few."""
    model, study = each.result.specification.model, each.run.study
    lines = [line for line in lines_of(each, None) if line.estimate.value is not None and line.role != "fixed"]
    kinds = [
        [line for line in lines if line.role == "asked" or line.name in study.view.differ][:_MOST_NAMED],
        [line for line in lines if line.name in model.x_values],
        [line for line in lines if line.role == "usual"],
        [line._replace(title="slope") for line in lines if line.meaning == "slope"],
        [line for line in lines if line.name in model.typed_names],
    ]
    return next(({line.name: line for line in kind} for kind in kinds if 0 < len(kind) <= _MOST_NAMED), {})


def _values(curves: Sequence[SubfitReport]) -> Iterator[str]:
    keys = [(each, _key_lines(each)) for each in curves]
    for name, line in keys[0][1].items():
        found = sorted(((own[name], each) for each, own in keys if name in own), key=lambda at: at[0].estimate.value)
        (low, least), (high, most) = ((_stated(*at), at[1].subfit.group) for at in (found[0], found[-1]))
        yield f"{line.title} = {low}" if low == high else f"{line.title} from {low} ({least}) to {high} ({most})"


def _stated(line: Line, each: SubfitReport) -> str:
    value, error = line.estimate.value, line.estimate.stderr
    if isinstance(value, np.datetime64):
        return show_to(value, days_in_unit(each.run) * (error or 3))
    return f"{show_with_error(value, error) if error else show(value)} {line.unit}".strip()


def _closeness(curves: Sequence[SubfitReport]) -> list[str]:
    """Return how near the curves are to their points: by R² if that means anything, or else by the largest error."""
    shares, y = [each.result.metrics["r2"] or 0 for each in curves], curves[0].run.points.y_axis
    if min(shares) > 0 and not curves[0].result.tolerance:
        percent = _percent(min(shares))
        if len(curves) > 1:
            return [f"explains {percent}% or more of the variance in each"]
        return [f"explains {percent}% of the variance of {y.label.removesuffix(f' ({y.unit})')}"]
    largest = max(each.result.metrics["einf"] or 0 for each in curves)
    return [f"has a largest error of {show(largest)} {y.unit}".strip()]


def _percent(share: float) -> str:
    """Return a share in per cent, rounded down at the digit that tells it from 100."""
    decimals = min(int(-math.log10(max(1 - share, 1e-9))), 4)
    return f"{math.floor(share * 10 ** (2 + decimals) + 1e-6) / 10**decimals:g}"
