"""What a page and the server say to each other. The other half is assets/session.js.

The browser holds a page's state as its link, and sends it with the edits made since. The reply has
the new link and all that is to be shown. So a page is a pure function, and any process can answer.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeAlias

from pydantic import Field

from leastwise.components.lanes import Lane
from leastwise.components.theme import Theme
from leastwise.study.model import Name, Value

Figure: TypeAlias = dict[str, Any]


class Effort(IntEnum):
    MOVE = 0
    """A control is moving: only what keeps up with it."""
    REST = 1
    """It has stopped: search again, run the checks."""
    FULL = 2
    """Work that takes seconds. The browser asks for it on the side, so that it never holds up the plot."""


class Request(Value):
    link: str = Field("", max_length=1_000_000)
    edits: tuple[tuple[Name, Any], ...] = Field((), max_length=100)
    """Each is a control's name and its new value."""
    effort: Effort = Effort.REST
    theme: Theme = Theme()
    memo: dict[Name, Any] = {}
    """The last reply's memo."""


@dataclass
class Reply:
    link: str
    figures: dict[str, Figure | None] = field(default_factory=dict)
    """By the id of a `plot`. None keeps what is shown, and marks it as out of date."""
    panels: dict[str, str | None] = field(default_factory=dict)
    """HTML by the id of a `panel`, or None as for a figure."""
    controls: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Dash properties by control name."""
    flags: list[str] = field(default_factory=list)
    """An element made with `when=FLAG` shows only while its flag is here."""
    problem: str = ""
    """A refusal that belongs to no single control."""
    memo: dict[str, Any] = field(default_factory=dict)
    """What is worth having in the next request, but is no part of the link."""
    pending: Effort | None = None
    """The effort at which there is more to show."""

    def affords(self, needed: Effort, request: Request) -> bool:
        """Whether to do some work now. If not, the browser is told to come back for it."""
        if needed > request.effort:
            self.pending = needed if self.pending is None else min(needed, self.pending)
        return needed <= request.effort


@dataclass(frozen=True)
class Page:
    respond: Callable[[Request], Reply]
    lane: Callable[[Request], Lane] = lambda request: "quick"
    """Where the request is to wait its turn; see lanes.py."""
