"""Frames for the values that a slider may take next, sent ahead so that a move shows before the server answers.

A frame that is drawn ahead changes no state. The move still goes to the server when the slider pauses.
"""

import math
import time
from collections.abc import Iterator
from typing import Annotated, Any, TypeAlias

from pydantic import Field

from leastwise.components.changes import Sent
from leastwise.components.context import Effort, Request
from leastwise.components.edits import Number
from leastwise.components.page import Page, Shown
from leastwise.server.lanes import Lanes
from leastwise.study.record import FrozenRecord, Name

Thumbs: TypeAlias = Annotated[tuple[Number, ...], Field(min_length=1, max_length=2)]

KEY_STEPS, DRAG_STOPS = 8, 48
"""Keys get so many steps to each side. A drag gets at most so many stops, evenly spread over the track."""
# One reply takes about so much processor time, on an idle server and on a busy one, and so many bytes.
IDLE_SECONDS, BUSY_SECONDS, MOST_BYTES = 0.04, 0.004, 150_000
SLOW_SECONDS = 0.5
"""After a frame that took so much processor time, no more are worked out."""
SHORT_PAUSE_SECONDS, LONG_PAUSE_SECONDS = 1, 15
"""How long the browser waits before it asks again, if a crowded server has sent some frames, and if none."""


class Hand(FrozenRecord):
    """A slider that the person is about to move, as assets/ahead.js describes it."""

    name: Name
    at: Thumbs
    thumb: int = Field(0, ge=0, le=1)
    low: Number
    high: Number
    step: Number = Field(ge=1e-9)
    by_keys: bool = False
    known: tuple[Thumbs, ...] = Field((), max_length=1000)
    """The values whose frames the browser has."""

    @property
    def spacing(self) -> float:
        """The distance between the stops of a drag."""
        return self.step * math.ceil(min(max((self.high - self.low) / self.step / DRAG_STOPS, 1), 1e9))

    def next_values(self) -> list[tuple[float, ...]]:
        """Return the values that it may take next and that the browser lacks, nearest first."""
        thumb = min(self.thumb, len(self.at) - 1)
        here = self.at[thumb]
        if self.by_keys:
            places = [here + steps * self.step for steps in range(-KEY_STEPS, KEY_STEPS + 1)]
        else:
            places = [min(self.low + stop * self.spacing, self.high) for stop in range(DRAG_STOPS + 1)]
        places = sorted({round(each, 9) for each in places}, key=lambda each: (abs(each - here), -each))
        values = [(*self.at[:thumb], each, *self.at[thumb + 1 :]) for each in places if self.low <= each <= self.high]
        return [each for each in values if each[0] <= each[-1] and each not in self.known]


def frames_ahead(page: Page, hand: Hand, request: Request, session: Any, sent: Sent, lanes: Lanes) -> dict[str, Any]:
    """Return as many frames as there is time for, each as its digests, and the pieces that those stand for.

    A crowded server works out only frames that will serve everyone.
    """
    wanted, size, started = hand.next_values(), 0, time.thread_time()
    on_show = {digest for figure in sent.figures.values() for digest in figure.traces}
    frames, pieces, is_complete, pause = [], {}, True, 0
    for value, shown in _moves(page, hand.name, wanted, request, session):
        if (is_crowded := lanes.is_crowded()) and not shown.context.is_common:
            is_complete, pause = False, LONG_PAUSE_SECONDS
            break
        frame = shown.frame
        parts = {name: piece.digest for name, piece in frame.parts.items()}
        frames.append({"at": value, "parts": parts, "figures": {name: f.digests for name, f in frame.figures.items()}})
        for content, digest, nbytes in frame.pieces:
            if digest not in pieces and digest not in on_show:
                pieces[digest], size = content, size + nbytes
        is_busy, worked = is_crowded or not lanes.is_idle(), time.thread_time() - started
        if size > MOST_BYTES or worked > (BUSY_SECONDS if is_busy else IDLE_SECONDS):
            is_complete = len(frames) == len(wanted) or worked > SLOW_SECONDS
            pause = SHORT_PAUSE_SECONDS if is_crowded and not is_complete else 0
            break
    return {"frames": frames, "pieces": pieces, "spacing": hand.spacing, "isComplete": is_complete, "pause": pause}


def _moves(
    page: Page, name: str, values: list[tuple[float, ...]], request: Request, session: Any
) -> Iterator[tuple[tuple[float, ...], Shown]]:
    """Yield the page after a move to each value, for as long as such moves are quick and are not refused."""
    for value in values:
        move = request.replace(edits=[(name, value if len(value) > 1 else value[0])], effort=Effort.MOVE)
        if page.lane(move, session) not in ("quick", "large"):
            return
        shown = page.show(move, session)
        if shown.context.problem:
            return
        yield value, shown
