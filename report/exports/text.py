"""The report as text for a terminal. It is written from the same records as the JSON."""

import math
from collections.abc import Iterable, Iterator
from textwrap import shorten

import numpy as np
import pandas as pd

from leastwise.errors import count, printable
from leastwise.fitting.equation import ALL_DIGITS
from leastwise.fitting.inference.description import NOT_THE_WHOLE, caution
from leastwise.fitting.inference.unknowns import OUTSIDE
from leastwise.fitting.result import with_unit
from leastwise.fitting.severity import Severity, of_severity, ranked
from leastwise.fitting.tolerance import ToleranceOutcome
from leastwise.report.exports.records import Extras, Record, subfit_record
from leastwise.report.exports.windows import short_table
from leastwise.report.report import Report
from leastwise.report.sections.batch import BatchReport, SeriesRow
from leastwise.report.sections.differences import Comparison
from leastwise.report.sections.errors import METRIC_NAMES
from leastwise.report.sections.lists import LIST_TITLES, labelled, rows_of
from leastwise.report.sections.preparation import preparation_facts
from leastwise.report.sections.series import series_notes
from leastwise.report.sections.slopes import slope_table, with_headings
from leastwise.report.sections.subfit import SubfitReport
from leastwise.report.sections.windows import TITLE, WindowSweep
from leastwise.study.labels import norm_label

_DIGITS = 10
_WHOLE_TABLE, _FIRST_ROWS, _MOST_PROBLEMS = 100, 10, 5
_QUANTILES = {"least": 0, "25%": 0.25, "median": 0.5, "75%": 0.75, "greatest": 1}


def as_text(report: Report, extras: Extras) -> str:
    """Return a block for each subfit. With series that are not shown, a table of all follows or replaces them."""
    batches = report.batches if report.run.hides_series else []
    in_full = not any(batches) or _asks_for_details(report, extras)
    blocks = ["\n".join(_block(each, subfit_record(report, each, extras))) for each in report.fitted if in_full]
    blocks += ["\n".join(_batch_block(each)) for each in batches]
    blocks += ["\n".join(_windows_block(report.windows))] if report.windows else []
    blocks += ["\n".join(_difference_block(each)) for each in report.differences]
    of_blocks = [] if in_full else [*series_notes(report.run), *report.notes.failures]
    notes = "\n".join(
        f"Note: {note}" for note in ranked([*extras.notes, *report.notes.shared]) if note not in of_blocks
    )
    facts = preparation_facts(report.run).items() if report.study.defined_columns else ()
    prepared = "\n".join(f"{label}: {printable(fact)}" for label, fact in facts)
    methods = f"Methods\n{report.methods}" if extras.methods else ""
    text = "\n\n".join([*blocks, *filter(None, [prepared, notes, report.table.credit, methods])])
    return "\n".join(map(printable, text.split("\n")))


def _block(each: SubfitReport, record: Record) -> Iterator[str]:
    norm = norm_label(each.subfit.fit, each.subfit.norm, each.run.study.family)
    noun = "bin" if "histogram" in record else "row"
    yield f"{record['model']}, {norm.lower()}, {count(record['n'], noun)}" + f" ({each.label})" * (each.label != norm)
    faults, cautions, _ = (of_severity(each.result.notes, wanted) for wanted in Severity)
    yield from (f"  Warning: {fault}" for fault in faults)
    yield f"  {record['equation']}"
    intervals = record.get("intervals") or record.get("correction")
    for name, value in record["params"].items():
        if name in each.tabled:
            continue
        plain = {"value": value, "stderr": record["stderr"][name]}
        estimate = intervals["params"][name] if intervals and not intervals["reason"] else plain
        digits = min(max(_DIGITS, each.parameters[name].digits), ALL_DIGITS)
        shared = " (shared)" if name in each.subfit.shared else ""
        yield f"  {name} = {_estimate(estimate, each.result.units[name], digits)}{shared}"
    for named, quantity in zip(each.quantities, record.get("quantities", ()), strict=True):
        if named.name in each.tabled:
            continue
        unit = quantity.get("unit", "") + f" ({named.date})" * bool(named.date)
        said = f": {quantity['problem']}" if "problem" in quantity else f" {_estimate(quantity, unit)}"
        yield f"  {named.title if named.problem else named.lead}{said}"
    yield from _indented(_component_lines(each, record.get("components", [])))
    metrics = [f"{METRIC_NAMES[name]} {_show(value)}" for name, value in record["metrics"].items()]
    yield from ("  " + "   ".join(metrics[first : first + 3]) for first in range(0, len(metrics), 3))
    if "lack_of_fit" in record:
        yield f"  {record['lack_of_fit']['text']}"
    sentences = [*_on_intervals(each, record), *cautions, *_answers(each, record), *record["notes"]]
    yield from (f"  {text}" for text in dict.fromkeys(sentences) if text not in faults)
    for other in record["alternatives"][:5]:
        yield f"  Also ({other['model']}, error {_show(other['metrics']['ep'])}): {other['equation']}"
    for kind, title in LIST_TITLES.items():
        if (found := each.read_off(kind)) and not found.problem:
            yield from _indented(["", f"{title}:", *_aligned(labelled(each.run, found.table))])
    if "slopes" in record:
        yield from _indented(["", *_aligned(with_headings(each.run, slope_table(each)))])
    if outcome := each.result.tolerance:
        yield from _indented(_on_tolerance(outcome))
    if function := record.get("function"):
        yield from _indented(filter(None, [function["warning"]]))
        yield from (f"  {remedy['label']}: {remedy['flags']}" for remedy in function["remedies"])
        yield f"\n{function['text']}".rstrip()
    if "code" in record:
        yield f"\n{record['code']}"


def _component_lines(each: SubfitReport, records: list[Record]) -> Iterator[str]:
    """Yield the table of components. A row that has intervals is followed by a line of them."""
    table = each.components(None)
    cells = [["", *(column.heading for column in table.columns)]]
    for row, record in zip(table.rows, records, strict=True):
        values, intervals = [f"{row.name} ({row.kind})" if table.has_kinds else row.name], [""]
        for name in (column.name for column in table.columns):
            value, error, low, high = (record[name + part] for part in ("", "_stderr", "_low", "_high"))
            values.append(_show(value, 7, "") + ("" if error is None else f" ± {error:.3g}"))
            intervals.append(
                "" if low is None and high is None else f"{_show(low, 7, '-inf')} to {_show(high, 7, 'inf')}"
            )
        cells += [values, ["  interval", *intervals[1:]]] if any(intervals) else [values]
    if records:
        yield from ["", *_lines(cells), ""]


def _on_tolerance(outcome: ToleranceOutcome) -> Iterator[str]:
    if outcome.can_split:
        yield "Split the range: --split"
    if len(outcome.pieces) > 1:
        yield from ["", *_lines([["From x", "To x", "Degree", "Largest error"], *outcome.pieces])]
    trials = [[degree, f"{error:.4g}", "swings between rows" * swings] for degree, error, swings in outcome.trials]
    yield from ["", *_lines([["Degree", "Largest error of one polynomial", ""], *trials])]


def _asks_for_details(report: Report, extras: Extras) -> bool:
    view = report.study.view
    has_lists = any(len(report.readings(kind).frame) for kind in LIST_TITLES)
    return (view.at_x, view.at_y) != (None, None) or has_lists or view.slope or any(extras._replace(notes=()))


def _batch_block(found: BatchReport) -> Iterator[str]:
    batch, study = found.batch, found.batch.run.study
    norm = norm_label(batch.fit, batch.norm, study.family).lower()
    yield f"{batch.fit.model}, {norm}, each {found.heading}" + f" ({batch.label})" * bool(batch.label)
    if found.refusal:
        yield f"  {found.refusal}"
        return
    if batch.fit.resolved.has_formula:
        yield f"  y = {batch.fit.formula(study.x)}"
    yield f"  {found.tally}"
    yield from (f"    {problem}" for problem in found.common_problems(_MOST_PROBLEMS))
    first = found.rows(np.arange(len(found) if len(found) <= _WHOLE_TABLE else _FIRST_ROWS))
    cells = [[row.label[:40], *_series_cells(found.names, row), row.rows, shorten(row.problem, 36)] for row in first]
    yield ""
    yield from _indented(_lines([[found.heading, *map(found.title, found.names), "rows", "problem"], *cells]))
    if len(found) > len(first):
        yield f"  … and {len(found) - len(first):,} more"
    if (sound := found.table.frame.loc[~found.has_problem, found.names]).size:
        spread = sound.quantile(list(_QUANTILES.values())).to_numpy().T
        rows = [[found.title(name), *map(_short, values)] for name, values in zip(found.names, spread, strict=True)]
        yield ""
        yield from _indented(_lines([["Without a problem", *_QUANTILES], *rows]))
    yield ""
    yield "  --save-table PATH saves every row with its problem, and --show SERIES gives one in full."


def _series_cells(names: Iterable[str], row: SeriesRow) -> Iterator[str]:
    for name, estimate in zip(names, row.estimates, strict=True):
        yield _short(*estimate) + (f" ({row.dates[name]})" if name in row.dates else "")


def _windows_block(sweep: WindowSweep) -> Iterator[str]:
    yield TITLE
    lines = [sweep.problem] if sweep.problem else [*_aligned(short_table(sweep)), *sweep.notes]
    yield from _indented([*lines, "--save-sweep PATH saves every range and answer."])


def _short(value: float, error: float = math.nan) -> str:
    return "" if math.isnan(value) else f"{value:.6g}" + ("" if math.isnan(error) else f" ± {error:.2g}")


def _difference_block(comparison: Comparison) -> Iterator[str]:
    """The sentence says all about one pair; several get a table."""
    yield printable(comparison.text)
    if found := comparison.difference:
        if len(found.pairs) > 1:
            yield from _indented(_aligned(found.pairs.rename(columns=lambda name: name.replace("_", " "))))
        yield from _indented(map(printable, found.notes))


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}".rstrip() for line in lines)


def _aligned(table: pd.DataFrame) -> Iterator[str]:
    return _lines([list(table), *(row.values() for row in rows_of(table))])


def _lines(cells: Iterable[Iterable[object]]) -> Iterator[str]:
    """Yield a table's lines, with each column as wide as its widest cell."""
    rows = [[_cell(cell) for cell in row] for row in cells]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(printable(cell).ljust(width) for cell, width in zip(row, widths, strict=True)) for row in rows)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.7g}"
    return str(value.astype("datetime64[s]") if isinstance(value, np.datetime64) else value)


def _on_intervals(each: SubfitReport, record: Record) -> Iterator[str]:
    if not (shown := record.get("intervals") or record.get("correction")):
        return
    if "intervals" not in record and not shown["reason"]:
        yield NOT_THE_WHOLE
    yield shown["reason"] or f"Intervals are {shown['level'] * 100:g}% ({shown['method']}). {shown['why']}"
    if correlation := shown.get("correlation"):
        for name, row in zip(correlation["names"], correlation["matrix"], strict=True):
            yield f"Correlation of {name}: {' '.join(f'{value:z6.3f}' for value in row)}"
    if "intervals" in record and "correction" in record:
        yield from caution(each.correction)


def _answers(each: SubfitReport, record: Record) -> Iterator[str]:
    if chi := record.get("chi_square"):
        yield f"χ² has {count(chi['dof'], 'degree')} of freedom; p = {_show(chi['p_value'], 3)}."
    for answer in each.predictions:
        for estimate in record[answer.kind]["estimates"]:
            yield f"{answer.question}: {_estimate(estimate, answer.unit)}"
    reasons = [answer.reason for answer in each.predictions] + [each.intervals.reason if "derived" in record else None]
    yield from dict.fromkeys(filter(None, reasons))
    if "checks" in record:
        yield from each.remarks or ["The checks found nothing to remark on."]
        yield from (f"{remedy['label']}: {remedy['flags']}" for remedy in record["checks"]["remedies"])
    if score := record.get("score"):
        errors = f"{score['cv_method']} error {_show(score['cv_error'])}"
        verdict = score["reason"] or (
            "The best AICc of the fits that it can be compared with." if score["best"] else ""
        )
        yield f"AICc {_show(score['aicc'])}, BIC {_show(score['bic'])}, {errors}. {verdict}".strip()
    if backtest := record.get("backtest"):
        error, naive = _show(backtest["error"]), _show(backtest["naive_error"])
        yield f"Backtest RMS error {error}; repeating the last value, {naive}."


def _show(value: float | str | None, digits: int = 6, missing: str = "undefined") -> str:
    return missing if value is None else value if isinstance(value, str) else f"{value:.{digits}g}"


def _estimate(estimate: Record, unit: str = "", digits: int = _DIGITS) -> str:
    text = _show(estimate["value"], digits) + ("" if estimate["stderr"] is None else f" ± {estimate['stderr']:.4g}")
    text = with_unit(text, unit)
    for label, prefix in [("interval", ""), ("one new measurement", "prediction_")]:
        low, high = estimate.get(f"{prefix}low"), estimate.get(f"{prefix}high")
        if low is not None or high is not None:
            text += f", {label} {_show(low, 7, '-inf')} to {_show(high, 7, 'inf')}"
    return f"{text} ({OUTSIDE})" if estimate.get("outside") else text
