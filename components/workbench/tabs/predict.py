"""Using the focused curve: y at an x or at each of a list, and x at a y."""

from collections.abc import Callable

from dash import html

from leastwise.components.controls import Control, text
from leastwise.components.markup import render
from leastwise.components.workbench.context import Workbench, x_axis_of
from leastwise.components.workbench.tabs.lists import list_field, list_panel
from leastwise.components.workbench.tabs.waiting import slow_panel
from leastwise.study.axis import parse_number
from leastwise.study.edits.choices import without_zoom
from leastwise.study.model import Study


def _x_field(field: str, label: str, prepare: Callable[[Study], Study] = lambda study: study) -> Control:
    return text(
        field.replace("_", "-"),
        label,
        lambda workbench: workbench.x_axis.text(getattr(workbench.study.view, field)),
        lambda study, typed: prepare(study).with_view(**{field: x_axis_of(study).parse(typed)}),
        placeholder=lambda workbench: "2030-12-31" if workbench.x_axis.dates else "",
    )


def _predictions(workbench: Workbench) -> str:
    if workbench.study.view.at_x is None and workbench.study.view.at_y is None:
        return ""
    workbench.wait_for_intervals()
    return render("predictions", each=workbench.focus)


_FIELDS = [
    _x_field("extend_to", "Extend the curve to x", without_zoom),
    _x_field("at_x", "y at this x"),
    text(
        "at-y",
        "x at this y",
        lambda workbench: workbench.run.points.y_axis.text(workbench.study.view.at_y),
        lambda study, typed: study.with_view(at_y=parse_number(typed)),
    ),
    list_field("predictions", "x_list", "y at each of these x", placeholder="one on each line"),
]
CONTENT = [
    html.Div(_FIELDS, className="fields"),
    slow_panel("predictions", _predictions, "Working out the intervals…"),
    list_panel("predictions"),
]
