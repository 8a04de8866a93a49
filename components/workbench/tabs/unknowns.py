"""The x of each measured y, as a standard curve gives it."""

from leastwise.components.controls import switch
from leastwise.components.parts import when
from leastwise.components.workbench.context import Workbench, view_field
from leastwise.components.workbench.tabs.lists import list_field, list_panel


def _how_to_add(workbench: Workbench) -> str | None:
    """Once there are unknowns, their table needs the room."""
    if len(workbench.report.readings("unknowns").frame):
        return None
    return (
        f"Paste values of {workbench.study.y}, alone or with columns of sample names, replicates and dilutions. "
        f"Or add them to the table, with {workbench.study.x[0]} left empty."
    )


_READINGS = list_field(
    "unknowns",
    "y_list",
    "Measured y of the unknowns",
    description=_how_to_add,
    inputWrapperOrder=["label", "input", "description", "error"],
    placeholder=lambda workbench: f"Sample\t{workbench.study.y}\tDilution",
)
_EMPTY_X = switch(
    "empty-x",
    "Rows with no x are unknowns",
    lambda workbench: bool(workbench.run.points.unknowns),
    lambda study, on: study.replace(empty_x="unknown" if on else "missing"),
)
_AVERAGED = switch("averaged", "Average each sample’s readings", *view_field("averaged"))

CONTENT = [
    _READINGS,
    list_panel("unknowns"),
    when("has-empty-x", lambda workbench: workbench.run.points.has_empty_x, _EMPTY_X),
    when("has-readings", lambda workbench: workbench.report.readings("unknowns").has_replicates, _AVERAGED),
]
