"""What `leastwise fit` prints and saves."""

import json
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from leastwise.data.storage.saving import save_file
from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.report.exports.records import Extras, as_json
from leastwise.report.exports.registry import EXPORTS, export
from leastwise.report.exports.tables import list_problems
from leastwise.report.exports.text import as_text
from leastwise.report.report import Report
from leastwise.report.sections.lists import LIST_TITLES
from leastwise.study.model import Study
from leastwise.study.saved import check_study_name
from leastwise.study.workers import WRITING
from leastwise.terminal.batches import fit_once, watched_work
from leastwise.terminal.progress import progress_line
from leastwise.terminal.tolerance import wants_code
from leastwise.terminal.windows import check_windows


def print_results(study: Study, table: Table, chosen: list[str], flags: Namespace) -> None:
    """Print the study's report, and save the files that the flags ask for. `chosen` has notes on the columns."""
    with watched_work(study, flags):
        report = _with_a_fit(Report(study, table, fit_batch=fit_once))
        printed = _render_and_save(report, chosen, bool(study.view.shown), flags)
    print(printed)


def _with_a_fit(report: Report) -> Report:
    """If the series that come first cannot be fitted and none was picked, show the first ones that can."""
    if report.fitted or report.study.view.shown or not report.run.hides_series:
        return report
    fitted: list[str] = next((each.labels[each.has_fit].tolist() for each in report.batches if each.has_fit.any()), [])
    return replace(report, study=report.study.with_view(shown=fitted[: len(report.run.shown)]))


def _check_answers(report: Report, flags: Namespace) -> None:
    """Refuse a report that lacks something which the flags ask for."""
    if not report.fitted:
        raise InputError(report.run.why_unfitted)
    if problem := next((answer.problem for each in report.fitted for answer in each.predictions if answer.problem), ""):
        raise InputError(problem.replace("Extend the curve", "Use --extend X"))
    for alike in zip(*([found for found in each.quantities if found.asked] for each in report.fitted), strict=True):
        if flags.derive and all(found.problem for found in alike):
            raise InputError(f"{alike[0].name:.60}: {alike[0].problem}")
    for listed, asked in zip(LIST_TITLES, [flags.unknowns or flags.empty_x, flags.at_each], strict=True):
        if (problems := list_problems(report, listed)) and asked:
            raise InputError(problems[0])
    check_windows(report, flags)
    if flags.differ and (untested := next((each for each in report.differences if each.problem), None)):
        raise InputError(untested.problem)


def _render_and_save(report: Report, chosen: list[str], picked: bool, flags: Namespace) -> str:
    _check_answers(report, flags)
    intervals = bool(flags.intervals or flags.interval_method or flags.level or flags.methods)
    extras = Extras(
        intervals=intervals,
        checks=flags.check,
        scores=flags.compare,
        backtest=flags.backtest,
        language=flags.equation,
        notes=[*chosen, *filter(None, (report.readings(kind).problem for kind in LIST_TITLES))],
        picked=picked,
        function=wants_code(flags),
        methods=flags.methods,
    )
    printed = json.dumps(as_json(report, extras), allow_nan=False) if flags.json else as_text(report, extras)
    for kind in EXPORTS:
        if path := getattr(flags, f"save_{kind}", None):
            _save(report, kind, path, flags)
    _save_figures(report, flags)
    return printed


def _save(report: Report, kind: str, path: Path, flags: Namespace) -> None:
    if kind == "study":
        check_study_name(path)
    else:
        _keep_the_sources(path, flags)
    name, content = _watched_export(report, kind) if kind == "workbook" else export(report, kind)
    if name.endswith(".zip") and path.suffix != ".zip":
        if kind == "code":
            raise InputError("MATLAB needs a file for each curve; give --code matlab, and end the name with .zip.")
        raise InputError("This script needs files beside it, in a zip; end the name with .zip.")
    save_file(path, content)


def _watched_export(report: Report, kind: str) -> tuple[str, bytes]:
    with progress_line("Writing {:,} rows") as progress:
        token = WRITING.set(progress)
        try:
            return export(report, kind)
        finally:
            WRITING.reset(token)


def _save_figures(report: Report, flags: Namespace) -> None:
    if not flags.save_figure:
        return
    from leastwise.report.printing.files import save_figure

    notes: dict[str, None] = {}
    for path in flags.save_figure:
        _keep_the_sources(path, flags)
        notes |= dict.fromkeys(save_figure(report, path))
    for note in notes:
        print(f"leastwise: {note}", file=sys.stderr)


def _keep_the_sources(path: Path, flags: Namespace) -> None:
    if path.exists() and any(source.exists() and path.samefile(source) for source in map(Path, flags.files)):
        raise InputError(f"{path} is the file that was read; save under another name.")
