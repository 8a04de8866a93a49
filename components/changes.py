"""Works out what the browser does not have yet, so that the network carries, and a phone redraws, only that.

The browser keeps the digests of all that it shows, and hands these back with each request.
"""

from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

from dash import Patch
from pydantic import Field

from leastwise.components.context import Request
from leastwise.components.frames import FigureFrame, Frame
from leastwise.components.parts import Properties
from leastwise.report.figures.parts import Figure
from leastwise.study.record import FrozenRecord, Key, Name


class SentFigure(FrozenRecord):
    """The digests of a `FigureFrame`, the axes that it has on the screen, and whether it got there by animation."""

    traces: tuple[Key, ...] = Field((), max_length=500)
    layout: Key = ""
    style: Key = ""
    axes: dict[Key, tuple[Key, tuple[Any, Any]]] = {}
    animated: bool | None = None


class Sent(FrozenRecord):
    """The digests of what the browser has, by the name of each part."""

    parts: dict[Name, Key] = {}
    figures: dict[Name, SentFigure] = {}


@dataclass
class Changes:
    sent: dict[str, Any]
    """What the browser has once it has these changes."""
    figures: dict[str, Figure] = field(default_factory=dict)
    """A figure or a patch, by the name of its plot."""
    controls: list[tuple[Any, Properties]] = field(default_factory=list)
    """Each control's id and its properties."""
    others: list[tuple[Any, Properties]] = field(default_factory=list)


def find_changes(frame: Frame, sent: Sent, request: Request) -> Changes:
    digests = {name: digest for name, digest in sent.parts.items() if name not in request.resend}
    figures = {name: figure for name, figure in sent.figures.items() if name not in request.resend}
    changes = Changes({})
    for name, (update, digest, _) in frame.parts.items():
        if digests.get(name) != digest:
            digests[name] = digest
            (changes.controls if update["isControl"] else changes.others).append((update["id"], update["properties"]))
    for name, figure in frame.figures.items():
        before = figures.get(name)
        change, figures[name] = _figure_change(figure, before, request.holds_axes)
        if change is not None:
            changes.figures[name] = change
        if (animate := figures[name].animated) != (before and before.animated):
            changes.others.append((figure.id, {"animate": animate}))
    changes.sent = {"parts": digests, "figures": {name: each.model_dump() for name, each in figures.items()}}
    return changes


def _figure_change(
    figure: FigureFrame, before: SentFigure | None, holds_axes: bool
) -> tuple[Figure | None, SentFigure]:
    """Return the whole figure, a patch or None, and what the browser has after that."""
    traces, held = [each.content for each in figure.traces], before.axes if before and holds_axes else {}
    axes = {name: held[name] if held.get(name, [""])[0] == own[0] else own for name, own in figure.axes.items()}
    layout = figure.layout.content | {
        name: figure.layout.content[name] | {"range": ends} for name, (_, ends) in axes.items()
    }
    animated = bool(before and holds_axes and figure.style == before.style != "")
    after = SentFigure(**figure.digests, axes=axes, animated=animated)
    if before is None:
        return {"data": traces, "layout": layout}, after
    has_layout = (after.layout, after.axes) == (before.layout, before.axes)
    if has_layout and after.traces == before.traces:
        return None, before

    patch = Patch()
    if not has_layout:
        patch["layout"] = layout
    steps = SequenceMatcher(None, before.traces, after.traces, autojunk=False).get_opcodes()
    for step, start, end, first, last in steps:
        if step != "equal":
            # The earlier steps have put right all that comes before `first`.
            for _ in range(start, end):
                del patch["data"][first]
            for position in range(first, last):
                patch["data"].insert(position, traces[position])
    return patch.to_plotly_json(), after
