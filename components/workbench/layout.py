"""The workbench, put together from its sections."""

from dash import html
from dash.development.base_component import Component

from leastwise.components.controls import history_button, plain_button, unstyled_button
from leastwise.components.edits import Action
from leastwise.components.page import Page
from leastwise.components.parts import Part, aria, data, own_component, when
from leastwise.components.shell import frame
from leastwise.components.workbench.assembly import PART_EDITS
from leastwise.components.workbench.context import Workbench
from leastwise.components.workbench.gestures import POINT_EDITS
from leastwise.components.workbench.results import RESULTS, is_answer_hidden
from leastwise.components.workbench.sharing import JOINT_PROGRESS
from leastwise.components.workbench.sources import OPEN_DIALOG, SOURCE_EDITS
from leastwise.components.workbench.stage import STAGE
from leastwise.components.workbench.tabs import open_tab, side_column
from leastwise.components.workbench.tabs.figure import PREVIEW
from leastwise.settings import load_settings
from leastwise.study.presets import example_study

_ENLARGE = unstyled_button(
    "enlarge",
    Action(lambda workbench, _: workbench.remember(enlarged=not workbench.session.enlarged)),
    children=html.Span(className="icon icon-enlarge"),
    className="icon-button enlarge",
    title="Enlarge the answer",
    **aria(label="Enlarge the answer", pressed=lambda workbench: str(workbench.session.enlarged).lower()),
)
_ANSWER = Part(
    "answer",
    html.Section,
    children=[_ENLARGE, *RESULTS],
    # Behind another tab, as on a phone, nobody sees it follow a control.
    at_rest=is_answer_hidden,
    className="results",
    tabIndex=0,
    disable_n_clicks=True,
    **aria(label="Answer"),
)
_SIDE = side_column([_ANSWER])
_PREVIEW = when(
    "preview",
    lambda workbench: workbench.session.shows_figure and open_tab(workbench) == "export",
    PREVIEW,
    className="desk",
)


def _layout() -> list[Component]:
    tools = [
        history_button("undo"),
        history_button("redo"),
        plain_button("Open…", "upload", "dialog", "open-dialog", className="compact", variant="filled"),
        plain_button("Save", "download", "export", "study", className="compact"),
        plain_button("Copy link", "link", "copyLink", className="compact"),
    ]
    progress = html.Progress(id="upload-progress", hidden=True, **data(limit=f"{load_settings().max_file_mb:g}"))
    stage = html.Section(
        [progress, *STAGE, _PREVIEW, JOINT_PROGRESS],
        id="stage",
        className="stage",
        disable_n_clicks=True,
        **aria(label="Plot"),
    )
    headings = own_component("Panel")(markup="<h1>Workbench</h1><h2>Set-up and results</h2>", className="unseen")
    main = html.Main([headings, _SIDE, stage], className="workbench")
    skips = {"tabs": "the tabs", "answer": "the answer", "plot": "the plot"}
    return frame("Workbench", html.Div([main, OPEN_DIALOG]), tools, skips)


WORKBENCH = Page(
    path="/",
    title="Leastwise",
    layout=_layout,
    content=[STAGE, _PREVIEW, JOINT_PROGRESS, _SIDE, OPEN_DIALOG],
    context=Workbench,
    opening=example_study(),
    edits=SOURCE_EDITS | POINT_EDITS | PART_EDITS,
)
