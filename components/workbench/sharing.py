"""The control that makes each parameter separate, shared or fixed, and the question whether the series differ."""

from contextlib import suppress
from typing import NamedTuple

from leastwise.components.context import Effort
from leastwise.components.edits import Action, Edit, remembering
from leastwise.components.markup import render
from leastwise.components.parts import Panel
from leastwise.components.workbench.context import SMALL, Workbench
from leastwise.components.workbench.parameters import TypedValue
from leastwise.errors import InputError
from leastwise.report.sections.series import joint_coverage
from leastwise.study.axis import parse_number
from leastwise.study.edits.series import can_keep_only_shown
from leastwise.study.edits.sharing import Role, parameter_names, role_of, set_role, toggle_comparison, why_not_shared
from leastwise.study.model import Study
from leastwise.study.motion import Motion
from leastwise.study.places import Ruler, dated_parameters, edited_subfit
from leastwise.study.record import Key, Name
from leastwise.study.run import long_joint_fits, run_study


class ChosenRole(NamedTuple):
    parameter: Name
    role: Role


def _roles(workbench: Workbench) -> str:
    study, fit = workbench.study, workbench.study.fit
    if study.group is None:
        return ""
    names = parameter_names(fit, study.x)
    lacking = {name: reason for name in fit.shared if names and (reason := why_not_shared(fit, study.x, name))}
    coverage = "" if workbench.refusal else joint_coverage(workbench.run, fit)
    return render(
        "sharing",
        roles={name: role_of(fit, name) for name in names},
        fixed=fit.fixed,
        dates=_fixed_dates(workbench),
        lacking=lacking,
        refusal=workbench.session.refusals.get("role"),
        coverage=coverage,
        can_keep=coverage and workbench.run.hides_series and can_keep_only_shown(study),
    ).strip()


def _fixed_dates(workbench: Workbench) -> dict[str, str]:
    """Return the date of each pinned peak or break. It is typed in that part's own row."""
    study, axis = workbench.study, workbench.x_axis
    if workbench.refusal or not (names := dated_parameters(study.fit, axis)):
        return {}
    ruler = Ruler.of(study, workbench.run.points)
    return {name: axis.text(ruler.position(value), 7) for name, value in study.fit.fixed.items() if name in names}


def _choose_role(workbench: Workbench, chosen: ChosenRole) -> None:
    """A parameter is first fixed near the value that it has, so that the curves stay in sight."""
    study, name, value = workbench.study, chosen.parameter, 1.0
    if chosen.role == "fixed":
        with suppress(InputError):
            motion = Motion(workbench.session.minima, joins=False) if long_joint_fits(study) else None
            if subfit := edited_subfit(run_study(study, motion=motion)):
                value = float(f"{subfit.result.params.get(name, value):.4g}")
    workbench.state = set_role(study, name, chosen.role, value)


def _progress(workbench: Workbench) -> str:
    if not (key := workbench.awaited):
        return ""
    is_stopped = key == workbench.session.stopped_joint
    return render("joining", key=key, series=workbench.points.series, is_stopped=is_stopped)


def _question(workbench: Workbench) -> str:
    if not (names := workbench.report.comparable):
        return ""
    asked = workbench.study.view.differ
    return render("differ", names=dict.fromkeys([*names, *asked]), asked=asked)


def _tests_are_quick(workbench: Workbench) -> bool:
    run = workbench.run
    return len(run.points.y) <= SMALL and not run.hides_series and not workbench.session.has_long_joint


def verdicts(workbench: Workbench) -> list[str]:
    """Return in a few words whether the series differ, once the tests that were asked for can be made."""
    if not (workbench.study.view.differ and workbench.report.comparable):
        return []
    if not workbench.allows(Effort.REST if _tests_are_quick(workbench) else Effort.FULL):
        return []
    return [each.verdict for each in workbench.report.differences if each.difference]


def _answers(workbench: Workbench) -> str:
    if not workbench.study.view.differ or not workbench.report.comparable:
        return ""
    is_quick = _tests_are_quick(workbench)
    just_asked = "differ" in dict(workbench.request.edits)
    if just_asked and not (is_quick or workbench.awaited or workbench.allows(Effort.FULL)):
        return render("working", message="Testing… Press that button again to stop.")
    workbench.require(Effort.REST if is_quick else Effort.FULL)
    return render("differences", report=workbench.report, brief=True)


def _type_value(study: Study, typed: TypedValue) -> Study:
    """A field that is emptied on the way to another number leaves the parameter fixed."""
    number = parse_number(typed.text)
    return study if number is None else study.with_fit(fixed={**study.fit.fixed, typed.parameter: number}, picks={})


_EDITS = {
    "role": Action(_choose_role, ChosenRole, "slow", shows_refusal=True),
    "fixed-value": Edit(_type_value, TypedValue),
}
SHARING = Panel("sharing", _roles, at_rest=True, edits=_EDITS)
JOINT_PROGRESS = Panel("joining", _progress, at_rest=True, edits={"stop-joint": remembering("stopped_joint", Key)})
DIFFERENCES = [
    Panel("differ", _question, at_rest=True, edits={"differ": Edit(toggle_comparison, Name)}),
    Panel("differences", _answers),
]
