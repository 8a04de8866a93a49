"""What lessons and exercises share: the projector view, "Start again", the QR code, and the way to the workbench."""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias
from urllib.parse import urlsplit

from dash import html
from dash.development.base_component import Component
from pydantic import AfterValidator, Field

from leastwise.components.context import Session
from leastwise.components.controls import Control, button, dialog, history_button, plain_button
from leastwise.components.edits import Action, Edit
from leastwise.components.markup import render
from leastwise.components.parts import Panel, Part
from leastwise.server.guards import is_loopback
from leastwise.study.link import encode
from leastwise.study.model import Study


def _with_a_host(address: str) -> str:
    if not urlsplit(address).hostname:
        raise ValueError("it names no host")
    return address


Address: TypeAlias = Annotated[str, Field(max_length=500, pattern=r'^https?://[!"$-~]+$'), AfterValidator(_with_a_host)]
"""A page's address with no fragment. The browser has to send it: behind a proxy, the server cannot know it."""


class SharingSession(Session):
    address: Address | None = None
    """Where the visitor is, while the dialog with the QR code is open."""


SHARE_EDITS: dict[str, Edit] = {
    "share": Action(lambda context, address: context.remember(address=address), str | None, "slow")
}


def share_dialog(title: str, link: Callable[[Any], str]) -> Component:
    """Return the dialog with the QR code. `link` gives the fragment of its address from the page's context."""

    def code(context: Any) -> str:
        return _share_panel(context.session.address, link(context)) if context.session.address else ""

    return dialog("share", title, Panel("share_code", code))


def restart_button(name: str, opening: Callable[[Any], Any]) -> Control:
    return button(name, "Start again", lambda state, _: opening(state), icon="restart", className="compact")


def workbench_link(root: str, study: Callable[[Any], Study]) -> Part:
    """Return the link that opens a page's study. `root` is the workbench's address, relative to the page."""
    return Part(
        "workbench",
        html.A,
        children="Open in the workbench",
        href=lambda context: f"{root}#{encode(study(context))}",
        className="choice",
        at_rest=True,
    )


def projector_button() -> Component:
    return plain_button("Projector", "screen", "projector", className="compact projector-switch")


def class_tools(restart: Control) -> list[Component]:
    share = plain_button("Share", "code", "share", className="compact")
    return [history_button("undo"), restart, projector_button(), share]


def _share_panel(address: str, link: str) -> str:
    import segno

    url, host = f"{address}#{link}", urlsplit(address).hostname or ""
    # Dark on white in either theme, since not every camera reads an inverted code.
    code = segno.make_qr(url, error="L").svg_data_uri(light="#fff", omitsize=True)
    local = is_loopback(host) or host in ("0.0.0.0", "::")
    return render("lessons/share", url=url, code=code, host=host, local=local)
