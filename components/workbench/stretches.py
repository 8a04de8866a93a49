"""The list of the stretches of x that are left out, and the fields for one more."""

from typing import Literal, NamedTuple

from leastwise.components.edits import Action, Edit
from leastwise.components.markup import render
from leastwise.components.parts import Panel
from leastwise.components.workbench.context import Workbench, x_axis_of
from leastwise.study.edits.stretches import bring_back_stretch, leave_out_stretch
from leastwise.study.labels import window_label
from leastwise.study.record import Key, Range


class TypedEnd(NamedTuple):
    end: Literal[0, 1]
    text: Key


def _list(workbench: Workbench) -> str:
    labelled = [(ends, window_label(workbench.x_axis, ends)) for ends in workbench.study.stretches]
    return render("stretches", stretches=labelled).strip()


def _editor(workbench: Workbench) -> str:
    session = workbench.session
    return render(
        "new-stretch",
        is_first=not workbench.study.stretches,
        typed=session.stretch if session.tool == "stretch" else None,
        refusal=session.refusals.get("add-stretch"),
    )


def _begin(workbench: Workbench, begins: bool) -> None:
    workbench.remember(tool="stretch" if begins else "part", stretch=("", ""))


def _type_end(workbench: Workbench, typed: TypedEnd) -> None:
    ends = list(workbench.session.stretch)
    ends[typed.end] = typed.text
    workbench.remember(stretch=ends)


def _add_typed(workbench: Workbench, _: None) -> None:
    low, high = map(x_axis_of(workbench.study).parse, workbench.session.stretch)
    workbench.state = leave_out_stretch(workbench.study, (low, high))
    workbench.remember(stretch=("", ""))


STRETCHES = Panel("stretches", _list, edits={"remove-stretch": Edit(bring_back_stretch, Range)}, at_rest=True)
NEW_STRETCH = Panel(
    "new-stretch",
    _editor,
    edits={
        "stretching": Action(_begin, bool),
        "stretch-end": Action(_type_end, TypedEnd),
        "add-stretch": Action(_add_typed, shows_refusal=True),
    },
    at_rest=True,
)
