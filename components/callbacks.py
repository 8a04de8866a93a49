"""The callbacks, which serve every live page.

    a control's property ─▶ the gate ─▶ `request` store ─▶ `redraw` ─▶ figures, panels, and the `reply` store
    a slider in hand ─▶ `hand` store ─▶ `look_ahead` ─▶ `ahead` store ─▶ frames that the gate draws by itself

The gate (assets/gate.js) is there because Dash drops a reply that a newer request has overtaken, so that a dragged
slider would never redraw. It keeps one request in flight, and queues the edits that are made meanwhile.
"""

from typing import Any

from dash import ALL, ClientsideFunction, Dash, Input, Output, ctx, no_update, set_props

from leastwise.components.ahead import Hand, frames_ahead
from leastwise.components.changes import Changes, Sent, find_changes
from leastwise.components.context import Request
from leastwise.components.controls import INPUTS
from leastwise.components.page import Page
from leastwise.components.pages import LIVE_PAGES
from leastwise.errors import InputError
from leastwise.server.lanes import Lanes
from leastwise.study.record import FrozenRecord, Name

_GRAPHS = {"kind": "graph", "name": ALL}


class Memory(FrozenRecord):
    """What each reply gives the browser to keep, and to hand back with its next request."""

    path: Name
    session: dict[Name, Any] = {}
    sent: Sent = Sent()


class Asked(Request):
    """The data of the `request` store."""

    memory: Memory

    @property
    def page(self) -> Page:
        if self.memory.path not in LIVE_PAGES:
            raise InputError("There is no such page.")
        return LIVE_PAGES[self.memory.path]


class AskedAhead(Asked):
    """The data of the `hand` store."""

    hand: Hand


def _script(name: str) -> ClientsideFunction:
    """Name a function of assets/main.js."""
    return ClientsideFunction("leastwise", name)


def install_callbacks(app: Dash, lanes: Lanes) -> None:
    for kind, name in INPUTS.items():
        control = Input({"kind": kind, "name": ALL}, name)
        app.clientside_callback(_script("onControl"), control, prevent_initial_call=True)
    gestures = [Input(_GRAPHS, name) for name in ("clickData", "selectedData", "relayoutData")]
    app.clientside_callback(_script("onGesture"), *gestures, prevent_initial_call=True)
    app.clientside_callback(_script("onReply"), Input("reply", "data"), prevent_initial_call=True)
    app.clientside_callback(_script("onAhead"), Input("ahead", "data"), prevent_initial_call=True)
    # Dash calls this once, when the page has been built.
    app.clientside_callback(_script("onOpen"), Output("opened", "data"), Input("page", "data"))

    @app.callback(
        Output(_GRAPHS, "figure"), Output("reply", "data"), Input("request", "data"), prevent_initial_call=True
    )
    def redraw(data: Any) -> tuple[list[Any], dict[str, Any]]:
        asked = Asked.check(data)
        lane = asked.page.lane(asked, asked.memory.session)
        changes, reply = lanes.run(lane, answer, asked)
        # Of a page's many other properties few change at a time, and Dash redraws every declared output.
        for component, properties in changes.others:
            set_props(component, properties)
        reply["pause"] = lanes.pause(lane)
        return [changes.figures.get(graph["id"]["name"], no_update) for graph in ctx.outputs_list[0]], reply

    @app.callback(Output("ahead", "data"), Input("hand", "data"), prevent_initial_call=True)
    def look_ahead(data: Any) -> dict[str, Any]:
        asked = AskedAhead.check(data)
        memory = asked.memory
        return lanes.run("ahead", frames_ahead, asked.page, asked.hand, asked, memory.session, memory.sent, lanes)


def answer(asked: Asked) -> tuple[Changes, dict[str, Any]]:
    """Return the changes to the page, and the new data of the `reply` store."""
    shown = asked.page.show(asked, asked.memory.session)
    changes = find_changes(shown.frame, asked.memory.sent, asked)
    session = shown.context.session.model_dump(exclude_defaults=True)
    return changes, {
        "link": shown.link,
        "memory": {"path": asked.memory.path, "session": session, "sent": changes.sent},
        "problem": shown.context.problem,
        "hasSlowWork": shown.context.has_slow_work,
        # The gate sets these, since only the browser knows which controls the person is working just now.
        "controls": changes.controls,
    }
