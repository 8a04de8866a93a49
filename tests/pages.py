"""What a page shows after some edits, with no server and no browser."""

from dataclasses import dataclass

import numpy as np

from leastwise.components.context import Request
from leastwise.components.pages import LIVE_PAGES
from leastwise.components.parts import Graph, Panel


@dataclass
class Seen:
    link: str
    problem: str
    session: dict
    has_slow_work: bool
    figures: dict
    panels: dict
    controls: dict


def see(path, *edits, session=None, **request):
    shown = LIVE_PAGES[path].show(Request.check({"edits": edits, **request}), session or {})
    view, context = shown.view.items(), shown.context
    return Seen(
        shown.link,
        context.problem,
        context.session.model_dump(mode="json"),
        context.has_slow_work,
        figures={part.name: has["figure"] for part, has in view if isinstance(part, Graph)},
        panels={part.name: has.get("markup") for part, has in view if isinstance(part, Panel)},
        controls={part.name: has for part, has in view if not isinstance(part, Graph | Panel)},
    )


def assert_same_traces(sent, drawn):
    """Both are lists of traces as JSON. Lines are sent in single precision."""
    for one, other in zip(sent, drawn, strict=True):
        assert one | {"x": 0, "y": 0} == other | {"x": 0, "y": 0}
        for side in "xy":
            np.testing.assert_allclose(np.array(one[side], float), np.array(other[side], float), rtol=2e-7)
