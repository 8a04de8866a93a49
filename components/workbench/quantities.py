"""The named quantities, which are typed under the table of results and shown in it."""

from typing import NamedTuple

from leastwise.components.edits import Action, Edit
from leastwise.components.markup import render
from leastwise.components.parts import Panel
from leastwise.components.workbench.context import Workbench
from leastwise.fitting.inference.quantities import Scope
from leastwise.fitting.result import with_unit
from leastwise.report.sections.quantities import problems_by_line
from leastwise.study.model import Study
from leastwise.study.record import Name


class Line(NamedTuple):
    position: int
    text: Name


def _with_lines(study: Study, lines: list[str]) -> Study:
    return study.with_view(derived="\n".join(lines).rstrip("\n"))


def _type_line(workbench: Workbench, line: Line) -> None:
    """A line that is emptied keeps its place, so that its field does not vanish under the cursor."""
    lines = workbench.study.view.definitions
    place = min(max(line.position, 0), len(lines))
    workbench.state = _with_lines(workbench.study, [*lines[:place], line.text, *lines[place + 1 :]])
    workbench.remember(defining=True)


def _remove_line(study: Study, position: int) -> Study:
    return _with_lines(study, [line for at, line in enumerate(study.view.definitions) if at != position and line])


def _add_lines(study: Study, text: str) -> Study:
    return _with_lines(study, list(dict.fromkeys(filter(None, [*study.view.definitions, *text.splitlines()]))))


def _offers(workbench: Workbench, scope: Scope) -> dict[str, str]:
    """Return the definitions that suit the focused curve, by their buttons' labels. Their numbers can be typed over."""
    low, high = workbench.focus.subfit.extent
    first, middle, last = (workbench.x_axis.text(x, 9) for x in (low, (low + high) / 2, high))
    offers = {
        "Area under the curve": f"AUC = area({first}, {last})",
        "Slope at an x": f"rate = slope_at({middle})",
        "Maximum": "x_max\ny_max",
        "Minimum": "x_min\ny_min",
        "Fastest rise": "x_slope_max\nslope_max",
        "Fastest fall": "x_slope_min\nslope_min",
    }
    return {label: text for label, text in offers.items() if scope.knows(text.split("\n")[0].rpartition("=")[2])}


def _quantities(workbench: Workbench) -> str:
    lines, result = workbench.study.view.definitions, workbench.focus.result
    unknowns = bool(workbench.run.points.has_empty_x or workbench.study.view.y_list)
    series = 0 if (labels := workbench.run.points.series) is None else len(labels)
    if not (lines or workbench.session.defining):
        return render("quantities", lines=None, unknowns=unknowns, series=series)
    scope = Scope(result)
    names = scope.names + ["slope", "intercept"] * scope.knows("slope")
    asked = (each for each in workbench.focus.quantities if each.asked)
    found = [next(asked) if line.strip() else None for line in lines]
    return render(
        "quantities",
        lines=[*zip(lines, found, problems_by_line(lines, workbench.report.fitted), strict=True), ("", None, [])],
        with_unit=with_unit,
        curve=workbench.focus.label if len(workbench.report.fitted) > 1 else "",
        example="g = 4*pi^2/slope" if "slope" in names else f"inverse = 1/{next(reversed(result.params), 'b')}",
        names=list(dict.fromkeys(names)),
        unknowns=unknowns,
        series=series,
        offers=_offers(workbench, scope),
    )


def _go_to_tables(workbench: Workbench, _: object) -> None:
    """Open the tables that can be copied. The figure's settings are closed, since they would stand above them."""
    workbench.remember(tab="export", shows_tables=True, shows_figure=False)


QUANTITIES = Panel(
    "quantities",
    _quantities,
    edits={
        "define": Action(lambda workbench, _: workbench.remember(defining=True)),
        "go-to-tables": Action(_go_to_tables),
        "quantity": Action(_type_line, Line),
        "add-quantity": Edit(_add_lines, Name),
        "remove-quantity": Edit(_remove_line, int),
    },
    at_rest=True,
)
