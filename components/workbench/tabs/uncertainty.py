"""Intervals, correlations and χ² of the focused line, and its bands on the plot."""

from dash.development.base_component import Component

from leastwise.components.controls import panel, switch, when
from leastwise.components.results import uncertainty_panel
from leastwise.components.workbench.turn import Turn
from leastwise.study.run import Outcome


def layout() -> list[Component]:
    return [
        when(
            "profile",
            switch("profile", "Profile intervals", description="They follow the error's true shape"),
        ),
        panel("intervals"),
    ]


def show(turn: Turn, outcome: Outcome) -> None:
    assert outcome.focus
    view, result = outcome.study.view, outcome.focus.result
    turn.control("profile", checked=view.profile)
    turn.flag(profile=result.objective.norm == 2 and not result.curve.linear)
    found = turn.uncertainty(outcome)
    turn.reply.panels["intervals"] = uncertainty_panel(found) if found else turn.working("Working out the intervals…")
