"""The parts of the active fit, such as peaks or breaks: the gestures on them, their number, and their rows."""

from typing import Any, Literal, NamedTuple

from dash import html

from leastwise.components.controls import options, select
from leastwise.components.edits import Action, Edit, Number, TypedText
from leastwise.components.markup import render
from leastwise.components.parts import Panel, when
from leastwise.components.workbench.context import Workbench, points_of, table_of
from leastwise.components.workbench.peaks import PEAK_EDITS, PEAK_SETTINGS, PEAK_SHAPE, peak_details
from leastwise.errors import InputError
from leastwise.report.figures.assembly import part_colour
from leastwise.report.figures.scene import study_scene
from leastwise.study.axis import parse_number
from leastwise.study.edits import assembling
from leastwise.study.edits.choices import choose_model
from leastwise.study.model import Study
from leastwise.study.places import Ruler, edited_subfit, fitted_assembly
from leastwise.study.preparing.points import select_points
from leastwise.study.record import OPEN, Key
from leastwise.study.run import run_study

_NEAR = 0.03
"""A part that is put down may settle within this share of the plot's width."""
_AUTO = "auto"


class Drag(NamedTuple):
    """Where a part has been dragged to."""

    handle: tuple[int, bool]
    """The part, and whether it was pinned when the drag began."""
    x: Number
    dropped: bool


class Typed(NamedTuple):
    field: tuple[int, Literal["place", "width"], Literal["held", "least", "most"]]
    """The part, which of its numbers, and what is said of that."""
    text: Key


class Cell(NamedTuple):
    """The texts of one number of a part."""

    fitted: str
    held: str
    least: str
    most: str


def _settle(workbench: Workbench, study: Study, part: int, x: float) -> None:
    table = table_of(study)
    scale = study_scene(run_study(study, table)).x
    at, reach = float(scale.screen(x)), _NEAR * (scale.high - scale.low)
    low, high = scale.unscreen([at - reach, at + reach])
    workbench.state, notice = assembling.settle_part(study, table, part, (low, high))
    workbench.remember(notice=notice, opened_part=None)


def _add(workbench: Workbench, x: float) -> None:
    _settle(workbench, *assembling.add_part(workbench.study, table_of(workbench.study), x), x)


def _add_typed(workbench: Workbench, typed: TypedText) -> None:
    points = points_of(workbench.study)
    if (x := points.x_axis.parse(typed.text)) is None:
        return
    fitted = points.x[points.within(workbench.study.fit.window)]
    if len(fitted) and not fitted.min() <= x <= fitted.max():
        low, high = (points.x_axis.text(end, 7) for end in (fitted.min(), fitted.max()))
        raise InputError(f"The points that are fitted run from {low} to {high}.")
    _add(workbench, x)


def _drag(workbench: Workbench, drag: Drag) -> None:
    (part, was_pinned), table = drag.handle, table_of(workbench.study)
    workbench.state = study = assembling.pin_part(workbench.study, table, part, drag.x)
    if drag.dropped and was_pinned:
        workbench.state = assembling.in_order(study)
    elif drag.dropped:
        _settle(workbench, study, part, drag.x)


def _remove(workbench: Workbench, part: int) -> None:
    workbench.state = assembling.remove_part(workbench.study, table_of(workbench.study), part)
    workbench.remember(opened_part=None)


def _type(workbench: Workbench, typed: Typed) -> None:
    """Hold or bound a part's place or width. An empty field frees it."""
    (part, which, role), table = typed.field, table_of(workbench.study)
    study, points = assembling.laid_out(workbench.study, table), select_points(workbench.study, table)
    name, widths = assembling.place_of(study, part), assembling.assembly(study).widths
    if which == "width" and widths:
        name, value = widths[part], parse_number(typed.text)
        if value is not None and (value < 0 or (value == 0 and role != "least")):
            raise InputError("A width must be above 0.")
    else:
        value = None if (x := points.x_axis.parse(typed.text)) is None else Ruler.of(study, points).value(x)
    fixed, bounds = dict(study.fit.fixed), dict(study.fit.bounds)
    low, high = bounds.pop(name, OPEN)
    if role == "held":
        fixed = fixed | {name: value} if value is not None else {key: fixed[key] for key in fixed if key != name}
    ends = value if role == "least" else low, value if role == "most" else high
    study = study.with_fit(fixed=fixed, bounds=bounds if ends == OPEN else bounds | {name: ends})
    workbench.state = study if value is None else assembling.checked(study, table)


def _rows(workbench: Workbench) -> str:
    study, run, session = workbench.study, workbench.run, workbench.session
    fit, subfit, ruler = study.fit, edited_subfit(run), Ruler.of(study, run.points)
    model = (subfit and fitted_assembly(subfit)) or assembling.assembly(study)
    params = subfit.result.params if subfit else fit.start

    def cell(name: str, is_place: bool) -> Cell:
        def text(value: float | None, digits: int) -> str:
            if value is None:
                return ""
            return workbench.x_axis.text(ruler.position(value), digits + 1) if is_place else f"{value:.{digits}g}"

        given = fit.fixed.get(name), *fit.bounds.get(name, OPEN)
        return Cell(text(params.get(name), 4), *(text(value, 7) for value in given))

    rows = [
        {
            "colour": part_colour(run, subfit, part) if subfit else workbench.request.theme.muted,
            "place": cell(name, True),
            "width": model.widths and cell(model.widths[part], False),
            "peak": peak_details(model, part),
        }
        for part, name in enumerate(model.places)
    ]
    refusal = next((session.refusals[name] for name in _ROW_EDITS if name in session.refusals), "")
    return render("assembly", rows=rows, noun=model.part, opened=session.opened_part, refusal=refusal, fit=fit)


def _counts(workbench: Workbench) -> list[dict[str, str]]:
    model, subfit = assembling.assembly(workbench.study), None if workbench.refusal else edited_subfit(workbench.run)
    found = model.chooses and subfit and fitted_assembly(subfit)
    auto = f"Auto ({len(found.places)})" if found else "Auto"
    return options({_AUTO: auto} | {str(count): str(count) for count in range(model.most + 1)})


def _count(workbench: Workbench) -> str:
    model = assembling.assembly(workbench.study)
    return _AUTO if model.chooses else str(len(model.places))


def _choose_count(workbench: Workbench, choice: str) -> None:
    study, model = workbench.study, assembling.assembly(workbench.study)
    count = None if choice == _AUTO else int(parse_number(choice) or 0)
    workbench.state = choose_model(study, model.counted(count).name)
    if study.fit.start or study.fit.fixed or study.fit.bounds:
        workbench.remember(notice=f"The {model.part}s were found afresh. Undo brings yours back.", opened_part=None)


def _toggle_details(workbench: Workbench, part: int) -> None:
    workbench.remember(opened_part=None if workbench.session.opened_part == part else part)


_ROW_EDITS: dict[str, Edit] = {
    "type-part": Action(_type, Typed, "slow", shows_refusal=True),
    "add-part-at": Action(_add_typed, TypedText, "slow", shows_refusal=True),
    "remove-part": Action(_remove, int, "slow"),
    "open-part": Action(_toggle_details, int),
    "search-again": Edit(lambda study, _: assembling.search_again(study), Any),
    **PEAK_EDITS,
}
PART_EDITS = {
    "add-part": Action(_add, Number, "slow"),
    "move-part": Action(_drag, Drag),
    "pin-part": Edit(lambda study, part: assembling.toggle_pin(study, table_of(study), part), int, "slow"),
}
"""The edits that assets/points.js sends."""
_COUNT = select(
    "part-count",
    lambda workbench: f"Number of {assembling.assembly(workbench.study).part}s",
    _count,
    Action(_choose_count, lane="slow"),
    data=_counts,
)
ASSEMBLY = when(
    "assembly",
    lambda workbench: workbench.assembly,
    html.Div([_COUNT, PEAK_SHAPE], className="pair"),
    PEAK_SETTINGS,
    Panel("assembly", _rows, edits=_ROW_EDITS),
)
