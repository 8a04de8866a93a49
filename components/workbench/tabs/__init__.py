"""The tabs under the results. Only the open one is worked out."""

from collections.abc import Callable
from typing import NamedTuple

from dash.development.base_component import Component

from leastwise.components.controls import options
from leastwise.components.workbench.tabs import checks, compare, data, export, find, predict, uncertainty
from leastwise.components.workbench.turn import Turn
from leastwise.study.run import Outcome


class Tab(NamedTuple):
    title: str
    layout: Callable[[], list[Component]]
    show: Callable[[Turn, Outcome], None]
    focused: bool = True
    """It is about one line, and so needs there to be one."""


TABS = {
    "data": Tab("Data", data.layout, lambda turn, _: data.show(turn), focused=False),
    "uncertainty": Tab("Uncertainty", uncertainty.layout, uncertainty.show),
    "checks": Tab("Checks", checks.layout, checks.show),
    "compare": Tab("Compare", compare.layout, compare.show),
    "predict": Tab("Predict", predict.layout, predict.show),
    "find": Tab("Find a model", find.layout, find.show, focused=False),
    "export": Tab("Export", export.layout, export.show),
}


def show_tab(turn: Turn, outcome: Outcome | None) -> None:
    name = turn.memo.tab
    if name not in TABS:
        return
    if outcome is None and name == "data":
        data.show(turn)  # The grid is where a table that cannot be fitted gets mended.
    elif outcome is None or (TABS[name].focused and outcome.focus is None):
        turn.flag(no_fit=True)
        return
    else:
        TABS[name].show(turn, outcome)
        if TABS[name].focused and outcome.focus and len(outcome.fitted) > 1:
            turn.flag(several_lines=True)
            labels = {line.name: line.label for line in outcome.fitted}
            turn.control("focus", data=options(labels), value=outcome.focus.name)
    turn.reply.flags.append(f"tab-{name}")
