"""The report as strict JSON values."""

import dataclasses
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from leastwise.fitting.inference.remedy import Remedy
from leastwise.fitting.inference.uncertainty import Uncertainty
from leastwise.report.exports.equations import equation_as
from leastwise.report.exports.series_table import series_table
from leastwise.report.exports.windows import windows_record
from leastwise.report.report import Report
from leastwise.report.sections.differences import Comparison
from leastwise.report.sections.lists import LIST_TITLES, rows_of
from leastwise.report.sections.slopes import has_slopes, slope_table
from leastwise.report.sections.subfit import SubfitReport

Record = dict[str, Any]
_PREPARATION = {"computed", "input_errors", "replicates", "means"}


class Extras(NamedTuple):
    """What the text and the JSON hold beyond the fits and the answers to the study's questions."""

    intervals: bool = False
    checks: bool = False
    scores: bool = False
    backtest: bool = False
    language: str | None = None
    """The language in which the equation is given again."""
    notes: Sequence[str] = ()
    """Notes of the caller's own, such as which columns it chose."""
    picked: bool = False
    """Whether the series that are shown were asked for by name."""
    function: bool = False
    """Whether each curve is given as the code that the study has chosen."""
    methods: bool = False


def as_json(report: Report, extras: Extras) -> Record:
    """Return the focused subfit's record. Where the study has several subfits, `fits` lists the records of all.

    Where it has series, `table` has a row for each of them, shown or not.
    """
    records = {each: subfit_record(report, each, extras) for each in report.fitted}
    for record in records.values():
        record["notes"][:0] = [*extras.notes, *report.notes.shared]
    fits = [{"label": each.label, "group": each.subfit.group, **record} for each, record in records.items()]
    prepared = report.study.model_dump(mode="json", include=_PREPARATION, exclude_defaults=True)
    if len(rows := series_table(report)):
        names, cells = list(rows), rows.to_numpy(object, na_value=None).tolist()
        prepared["table"] = [dict(zip(names, row, strict=True)) for row in cells]
    if report.differences:
        prepared["differences"] = [_difference(each) for each in report.differences]
    if extras.methods:
        prepared["methods"] = report.methods
    assert report.focus
    return records[report.focus] | prepared | ({"fits": fits} if len(report.subfits) > 1 else {})


def _difference(comparison: Comparison) -> Record:
    found = comparison.difference
    return {"name": comparison.name} | (found.to_dict() if found else {"problem": comparison.problem})


def subfit_record(report: Report, each: SubfitReport, extras: Extras) -> Record:
    record = each.result.to_dict()
    record |= {"shared": each.subfit.shared} if each.subfit.shared else {}
    record |= _quantities(each, extras)
    if each.component_rows:
        record["components"] = each.components(each.intervals if extras.intervals else each.correction).records()
    if bins := (points := report.run.points).bins:
        counts = points.y if points.groups is None else points.y[points.groups == each.subfit.group]
        record["histogram"] = {"edges": bins.edges, "counts": counts.astype(int)}
    if extras.intervals:
        record["intervals"] = _intervals(each.intervals) | {"correlation": each.intervals.correlation}
        record["chi_square"] = each.chi_square
    if not (extras.intervals and report.study.view.method == "auto") and each.correction:
        record["correction"] = _intervals(each.correction)
    for answer in each.predictions:
        record[answer.kind] = {"question": answer.question, "estimates": answer.estimates}
        if answer.unit:
            record[answer.kind]["unit"] = answer.unit
        if answer.reason:
            record[answer.kind]["reason"] = answer.reason
    for kind in LIST_TITLES:
        if found := each.read_off(kind):
            record[kind] = rows_of(found.table)
            record["notes"] += [*report.readings(kind).notes, *found.notes, *filter(None, [found.problem])]
    if has_slopes(report.run):
        record["slopes"] = rows_of(slope_table(each))
    if extras.checks:
        remarks, remedies = each.checks.remarks, _remedies(each.checks.remedies)
        record["checks"] = {"remarks": [*map(str, remarks)], "outliers": each.checks.outliers, "remedies": remedies}
    if extras.scores:
        record["score"] = report.scores[each]
    if extras.backtest:
        folds = [_fields(fold, "cutoff", "error", "naive_error") for fold in each.backtest.folds]
        record["backtest"] = _fields(each.backtest, "error", "naive_error") | {"folds": folds}
    if extras.function:
        record["function"] = _function(each)
    if extras.language:
        record["code"] = equation_as(each.result, extras.language)
    return _plain(record | windows_record(report, each.subfit))


def _function(each: SubfitReport) -> Record:
    from leastwise.report.exports.code.curves import curve_code  # Few commands ask for code, and none should wait.

    found = curve_code(each)
    return vars(found) | {"remedies": _remedies(found.remedies)}


def _remedies(remedies: Iterable[Remedy]) -> list[Record]:
    return [_fields(remedy, "label", "options", "flags") for remedy in remedies]


def _quantities(each: SubfitReport, extras: Extras) -> Record:
    """Return `quantities`, and the study's last one again as `derived`. With one of those, all have their intervals."""
    asked = [quantity for quantity in each.quantities if quantity.asked]
    found = each.intervals if asked or extras.intervals else each.correction
    estimates = {quantity.name: estimate for quantity, estimate in each.quantity_estimates(found)}
    listed = [
        _fields(quantity, "name", "title", "definition", "unit")
        | ({"problem": quantity.problem} if quantity.problem else vars(estimates[quantity.name]))
        for quantity in each.quantities
    ]
    record: Record = {"quantities": listed} if listed else {}
    for last in asked[-1:]:
        record["derived"] = {"question": last.name, "estimates": [] if last.problem else [estimates[last.name]]}
        record["derived"] |= {"reason": reason} if (reason := last.problem or each.intervals.reason) else {}
    return record


def _intervals(found: Uncertainty) -> Record:
    return _fields(found, "level", "method", "why", "reason", "params")


def _fields(value: object, *names: str) -> Record:
    return {name: getattr(value, name) for name in names}


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return _plain(vars(value))
    if hasattr(value, "_asdict"):
        return _plain(value._asdict())
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="s"))
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
