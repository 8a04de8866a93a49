"""The tabs beside the plot. Of those that give results, only the open one is worked out."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import dash_mantine_components as dmc
from dash import html

from leastwise.components.controls import Control, options, select, text
from leastwise.components.edits import remembering
from leastwise.components.markup import render
from leastwise.components.parts import Panel, Part, aria, when
from leastwise.components.workbench.context import Workbench, view_field
from leastwise.components.workbench.sweep import SWEEP
from leastwise.components.workbench.tabs import (
    batch,
    checks,
    compare,
    data,
    export,
    find,
    predict,
    setup,
    uncertainty,
    unknowns,
)
from leastwise.errors import InputError
from leastwise.study.axis import parse_number
from leastwise.study.model import Study
from leastwise.study.view import BANDS


class Tab(NamedTuple):
    title: str
    content: Sequence[Any]
    needs: str = "curve"
    """What there must be for it to show anything: a fitted "curve", "points", or "nothing"."""
    offered: Callable[[Workbench], bool] | None = None
    """When it is offered, if not always."""
    help: str = "using#the-tabs"
    """The page of the manual to which it links."""


def _has_one_x(workbench: Workbench) -> bool:
    return len(workbench.study.x) == 1


TABS = {
    # Only a phone has no room for the answer beside the other tabs.
    "answer": Tab("Answer", (), "nothing", lambda workbench: workbench.request.theme.narrow),
    "setup": Tab("Set up", setup.CONTENT, "nothing"),
    # The grid is where a table that cannot be fitted gets mended.
    "data": Tab("Data", data.CONTENT, "nothing", help="using#typing"),
    "batch": Tab("All series", batch.CONTENT, "points", lambda workbench: workbench.study.group is not None, "batches"),
    "windows": Tab("Ranges", SWEEP, "points", lambda workbench: workbench.study.view.sweep is not None, "windows"),
    "uncertainty": Tab("Uncertainty", uncertainty.CONTENT, help="using#intervals"),
    "checks": Tab("Residuals", checks.CONTENT, help="using#residuals"),
    "compare": Tab("Compare", compare.CONTENT, help="methods-uncertainty#comparing-fits"),
    "find": Tab("Find a model", find.CONTENT, "points", _has_one_x, "formulas#finding-a-model"),
    "predict": Tab("Values", predict.CONTENT, offered=_has_one_x),
    "unknowns": Tab("Unknowns", unknowns.CONTENT, offered=_has_one_x, help="answers#unknowns"),
    "export": Tab("Export", export.CONTENT, help="using#exports"),
}
GROUPS = {"Check": ("uncertainty", "checks", "compare", "find"), "Predict": ("predict", "unknowns")}
"""Tabs that share one place in the strip, which opens the first of them. A row of buttons leads to the others."""

_GROUP_OF = {name: heading for heading, names in GROUPS.items() for name in names}


def _group(name: str) -> tuple[str, ...]:
    return GROUPS[_GROUP_OF[name]] if name in _GROUP_OF else (name,)


def _is_offered(workbench: Workbench, name: str | None) -> bool:
    tab = TABS.get(name or "")
    return tab is not None and (tab.offered is None or tab.offered(workbench))


def open_tab(workbench: Workbench) -> str:
    """Return the session's tab, if it is offered. The session keeps it anyway, so that undo finds it open."""
    wanted = workbench.session.tab or "windows", "answer", "setup"
    return next(name for name in wanted if _is_offered(workbench, name))


def _shown_tab(workbench: Workbench) -> str | None:
    """Return the open tab's name, unless it has nothing to show."""
    needs = TABS[name := open_tab(workbench)].needs
    has_content = needs == "nothing" or (not workbench.refusal and (needs == "points" or workbench.run.focus))
    return name if has_content else None


def _has_several_curves(workbench: Workbench) -> bool:
    name = _shown_tab(workbench)
    return name is not None and TABS[name].needs == "curve" and len(workbench.run.fitted) > 1


def _has_intervals(workbench: Workbench) -> bool:
    return _shown_tab(workbench) in ("uncertainty", "predict", "unknowns")


def _type_level(study: Study, typed: str) -> Study:
    percent = parse_number(typed.rstrip("% "))
    if percent is None or not 50 <= percent <= 99.99:
        raise InputError("The level is a percentage from 50 to 99.99.")
    return study.with_view(level=round(percent / 100, 10))


def _subtabs(workbench: Workbench) -> str:
    opened = open_tab(workbench)
    titles = {name: TABS[name].title for name in _group(opened) if _is_offered(workbench, name)}
    return render("subtabs", heading=_GROUP_OF.get(opened), titles=titles, opened=opened)


_FOCUS = select(
    "focus",
    "Details of",
    lambda workbench: workbench.focus.subfit.name,
    view_field("focus")[1],
    data=lambda workbench: options({subfit.name: subfit.label for subfit in workbench.run.fitted}),
    className="beside-label",
)
_BAND = select("band", "Bands on the plot", *view_field("band"), data=options(BANDS))
_LEVEL = text("level", "Level (%)", lambda workbench: f"{workbench.study.view.level * 100:g}", _type_level)


def _title(name: str) -> Any:
    title = dmc.TabsTab(_GROUP_OF.get(name, TABS[name].title), value=name)
    offered = TABS[name].offered
    return when(f"{name}-offered", offered, title, className="contents") if offered else title


def _body(name: str) -> Any:
    link = html.A("Help with this tab", href=f"manual/{TABS[name].help}", target="_blank", className="help-link")
    content = [*TABS[name].content, link]
    return when(name, lambda workbench: _shown_tab(workbench) == name, *content, className=f"stack {name}-tab")


_MOUNTED = "answer", "setup"
_STRIP = [name for name in TABS if name == _group(name)[0]]
_RESULT_TABS = [
    Panel("subtabs", _subtabs),
    when("several-curves", _has_several_curves, _FOCUS),
    # What is read off the curve comes before the settings of its intervals.
    *map(_body, GROUPS["Predict"]),
    when("intervals", _has_intervals, _BAND, _LEVEL, className="fields"),
    when(
        "no-fit",
        lambda workbench: not _shown_tab(workbench),
        html.Span("There is no fit to say more about yet.", className="hint"),
    ),
    *(_body(name) for name in TABS if name not in (*_MOUNTED, *GROUPS["Predict"])),
]


def _place(workbench: Workbench) -> str:
    """Return the open tab's place in the strip."""
    return _group(open_tab(workbench))[0]


def _result_place(workbench: Workbench) -> str:
    """All tabs but the first two share one panel, which answers to whichever of them is open."""
    return "data" if (place := _place(workbench)) in _MOUNTED else place


def side_column(answer: Sequence[Any]) -> Control:
    """Return the strip of tabs, their panels and the answer. layout.css lays them out by the open tab's class.

    The set-up and the answer stay mounted behind the other tabs, so that they keep their place and their open folds.
    """
    shared = partial(dmc.TabsPanel, value="data", className="tab-panel stack", tabIndex=0)
    children = [
        dmc.TabsList([*map(_title, _STRIP)], id="tabs", **aria(label="Panels")),
        dmc.TabsPanel(setup.CONTENT, value="setup", className="tab-panel setup"),
        Part("open-panel", shared, children=_RESULT_TABS, value=_result_place),
        dmc.TabsPanel(answer, value="answer", className="answer-panel"),
    ]
    return Control(
        "choice",
        "tab",
        dmc.Tabs,
        str | None,
        remembering("tab"),
        value=_place,
        className=lambda workbench: f"side shows-{open_tab(workbench)}",
        children=children,
    )
