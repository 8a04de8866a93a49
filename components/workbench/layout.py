"""The workbench, put together from its sections."""

from typing import Any

from dash import html
from dash.development.base_component import Component

from leastwise.components.controls import icon_button, plain_button
from leastwise.components.page import Page
from leastwise.components.parts import data
from leastwise.components.shell import frame
from leastwise.components.workbench.assembly import PART_EDITS
from leastwise.components.workbench.columns import MAIN_COLUMNS, MORE_COLUMNS
from leastwise.components.workbench.context import Workbench
from leastwise.components.workbench.fits import ADD_FIT, FIT_CONTROLS
from leastwise.components.workbench.noise import NOISE_CONTROLS
from leastwise.components.workbench.results import RESULTS
from leastwise.components.workbench.sharing import JOINT_PROGRESS
from leastwise.components.workbench.sources import OPEN_DIALOG, SOURCE_CONTROLS, SOURCE_EDITS
from leastwise.components.workbench.stage import POINT_EDITS, STAGE
from leastwise.components.workbench.stretches import STRETCHES
from leastwise.components.workbench.sweep import SWEEP, SWEEP_LINK
from leastwise.components.workbench.tabs import TABS_CARD
from leastwise.components.workbench.window import WINDOW_CONTROLS
from leastwise.settings import load_settings
from leastwise.study.presets import example_study


def _section(title: str, *children: Any) -> Component:
    return html.Section([html.H2(title), *children], className="stack")


_SIDEBAR = [
    _section("Data", *SOURCE_CONTROLS, *MAIN_COLUMNS, NOISE_CONTROLS),
    _section("Fit", *FIT_CONTROLS),
    _section("Window", *WINDOW_CONTROLS, STRETCHES, SWEEP_LINK, ADD_FIT),
    html.Div(MORE_COLUMNS, className="stack"),
]


def _layout() -> list[Component]:
    tools = [
        icon_button("Undo", "undo", "undo"),
        icon_button("Redo", "redo", "redo"),
        plain_button("Copy link", "link", "copyLink", className="compact"),
        plain_button("Save", "download", "export", "study", className="compact"),
    ]
    progress = html.Progress(id="upload-progress", hidden=True, **data(limit=f"{load_settings().max_file_mb:g}"))
    cards = [
        html.Section([progress, *STAGE, JOINT_PROGRESS], className="card stage"),
        html.Aside(_SIDEBAR, className="sidebar"),
        html.Section([SWEEP, *RESULTS], className="card results"),
        TABS_CARD,
    ]
    return frame("Workbench", html.Div([html.Main(cards, className="workbench"), OPEN_DIALOG]), tools)


WORKBENCH = Page(
    path="/",
    title="Leastwise",
    layout=_layout,
    content=[STAGE, JOINT_PROGRESS, _SIDEBAR, SWEEP, RESULTS, TABS_CARD, OPEN_DIALOG],
    context=Workbench,
    opening=example_study(),
    edits=SOURCE_EDITS | POINT_EDITS | PART_EDITS,
)
