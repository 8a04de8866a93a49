"""The answer beside the plot, and the notes on it."""

from functools import partial
from typing import NamedTuple

from leastwise.components.context import Effort, NotYetError
from leastwise.components.edits import Edit
from leastwise.components.markup import render
from leastwise.components.parts import Panel
from leastwise.components.workbench.context import Workbench, points_of
from leastwise.components.workbench.fits import position_of
from leastwise.components.workbench.quantities import QUANTITIES
from leastwise.components.workbench.sharing import DIFFERENCES, verdicts
from leastwise.components.workbench.smoothing import SLOPES
from leastwise.components.workbench.tabs import open_tab
from leastwise.components.workbench.tabs.batch import brings_awaited_rows
from leastwise.components.workbench.tolerance import DEGREES
from leastwise.data.store import MissingTable
from leastwise.fitting.severity import Severity, of_severity
from leastwise.report.figures.study import plot_notes
from leastwise.report.numbers import show_numbers
from leastwise.study.cache import digest
from leastwise.study.edits.choices import follow_advice
from leastwise.study.edits.marks import mark_points
from leastwise.study.fit import Norm
from leastwise.study.model import Study
from leastwise.study.preparing.point_set import PointName
from leastwise.study.record import Key
from leastwise.study.subfits import subfit_name


class Pick(NamedTuple):
    """One of a curve's answers, by its rank."""

    fit_id: int
    norm: Norm
    rank: int


class Advice(NamedTuple):
    """The options of a remedy, and the curve that it was offered for."""

    fit_id: int
    norm: Norm
    group: str | None
    options: dict[Key, bool | str | None]


def refusal_message(workbench: Workbench) -> str:
    study = workbench.study
    if isinstance(workbench.refusal, MissingTable):
        return (
            f"The table “{study.source.name}” is not on this server. The setup is kept: "
            "add the file again with “Open…”, and the study goes on."
        )
    return "Type x and y into the grid in the Data tab." if _is_blank(study) else show_numbers(workbench.refusal)


def _is_blank(study: Study) -> bool:
    return study.source.kind == "typed" and len(study.changes) < 2


def is_answer_hidden(workbench: Workbench) -> bool:
    return workbench.request.theme.narrow and open_tab(workbench) != "answer"


def legend_has_equation(workbench: Workbench) -> bool:
    """On a phone it stands in for the answer, unless there are several series or the legend has a hint to give."""
    run, has_hint = workbench.run, workbench.assembly or workbench.tool == "stretch"
    return bool(workbench.request.theme.narrow and run.focus and len(run.shown) < 2 and not has_hint)


def _wait_while_unseen(workbench: Workbench) -> None:
    """Raise `NotYetError` while the legend stands in for the answer. The request that opens its tab will bring it."""
    run = workbench.run
    if is_answer_hidden(workbench) and legend_has_equation(workbench) and len(run.fitted) == len(run.subfits):
        raise NotYetError


def _corrects_now(workbench: Workbench) -> bool:
    """Slow intervals are left to a later request while the person is waiting for the table of all series."""
    if not workbench.allows_corrections():
        return False
    if workbench.report.corrections_are_quick or open_tab(workbench) != "batch" or not brings_awaited_rows(workbench):
        return True
    workbench.has_slow_work = True
    return False


def _results(workbench: Workbench) -> str | None:
    """Return the answer. Slow intervals follow the plot, and stay through edits that leave the answer as it is."""
    completed, effort = workbench.session.completed_answer, workbench.request.effort
    if completed:
        workbench.remember(completed_answer="")
    if workbench.refusal:
        return "" if _is_blank(workbench.study) else render("refusal", message=refusal_message(workbench))
    _wait_while_unseen(workbench)
    workbench.wait_for_errors()
    answer = partial(render, "results", report=workbench.report, moving=effort == Effort.MOVE, editable=True)
    corrected = _corrects_now(workbench)
    if effort == Effort.MOVE or (corrected and effort == Effort.REST):
        return answer(corrected=corrected)
    key = digest(brief := answer(corrected=False))
    if not corrected and key != completed:
        return brief
    workbench.remember(completed_answer=key)
    return answer(corrected=True) if corrected else None


def _faults(workbench: Workbench) -> str:
    """Return what must not be missed: faults, any verdicts on series, and the number of warnings further down."""
    report = workbench.report
    faults, cautions, _ = (of_severity([*report.notes.columns, *report.notes.fits], wanted) for wanted in Severity)
    if not faults:  # A screen reader is told of a fault at once, whichever tab is open.
        _wait_while_unseen(workbench)
    checks = report.main_checks
    warnings = len(cautions) + len(checks.remarks) + bool(checks.outliers)
    return render("faults", faults=faults, warnings=warnings, verdicts=verdicts(workbench), asks=report.comparable)


def _notes(workbench: Workbench) -> str:
    """The notes on the file stand beside its name, and failures and faults stand above the numbers."""
    _wait_while_unseen(workbench)
    report, notes = workbench.report, workbench.report.notes
    checks = report.main_checks._replace(outliers=report.main_checks.outliers[:5000])
    noted = [*notes.points, *notes.columns, *notes.fits, *plot_notes(report.run), *_band_notes(workbench)]
    _, cautions, facts = (of_severity(noted, wanted) for wanted in Severity)
    return render("notes", cautions=cautions, facts=facts, focus=report.run.focus, **checks._asdict())


def _band_notes(workbench: Workbench) -> list[str]:
    try:
        workbench.wait_for_band()
    except NotYetError:
        return ["Working out the band…"]
    return workbench.report.band_notes


def _leave_out(study: Study, names: list[PointName]) -> Study:
    points = points_of(study)
    return mark_points(study, points, points.named(names), leave_out=True)


def _pick_answer(study: Study, pick: Pick) -> Study:
    if (position := position_of(study, pick.fit_id)) is None:
        return study
    study = study.with_view(active=position)
    return study.with_fit(picks={**study.fit.picks, pick.norm: pick.rank})


def _follow(study: Study, advice: Advice) -> Study:
    if (position := position_of(study, advice.fit_id)) is None:
        return study
    study = follow_advice(study.with_view(active=position), advice.norm, advice.options)
    return study.with_view(focus=subfit_name(study.fit, str(advice.options.get("loss", advice.norm)), advice.group))


RESULTS = [
    Panel("faults", _faults, at_rest=True),
    Panel("results", _results, edits={"answer": Edit(_pick_answer, Pick)}),
    *DIFFERENCES,
    Panel(
        "notes",
        _notes,
        edits={
            "leave-out": Edit(_leave_out, list[PointName]),
            "remedy": Edit(_follow, Advice),
        },
        at_rest=True,
    ),
    QUANTITIES,
    SLOPES,
    DEGREES,
]
