"""Keeps heavy work from holding up light work, by giving each kind of work a queue of its own.

| Lane | For | Runs in |
|---|---|---|
| quick | a redraw that keeps up with a moving control | the request's thread |
| slow | a search on a small table | the request's thread |
| large | a redraw of a large table | the request's thread |
| ahead | redraws that nobody waits for yet | the request's thread |
| upload | writing a file to the store | the request's thread |
| network | waiting for another server | the request's thread |
| background | work that may take seconds: reading a file, resampling, finding a model, exports | another process |

Past the end of a queue, `BusyError` tells the request to come back. Lanes know nothing of pages or of HTTP.
"""

import math
from collections.abc import Callable
from typing import Any, Literal, TypeAlias, TypeVar

from leastwise.server.pool import Pool
from leastwise.server.queues import Turns

T = TypeVar("T")
Lane: TypeAlias = Literal["quick", "slow", "large", "ahead", "upload", "network", "background"]

# Enough for every bounded queue to be full, with some over for quick requests. They are started only when needed.
THREADS = 256


class Lanes:
    def __init__(self, processes: int, preload: str) -> None:
        """`preload` names the module that each background process loads first."""
        self.pool = Pool(processes, preload)
        # More than two busy threads only take Python's lock from each other, and all finish later.
        quick = Turns(2, most=6, waiting=math.inf)
        self._turns = {
            "quick": quick,
            "slow": Turns(2, most=6),
            "large": Turns(2, most=4),
            "ahead": Turns(1, most=2, waiting=16, behind=quick),
            "upload": Turns(2, most=6),
            "network": Turns(16, most=16, waiting=16),
        }

    def run(self, lane: Lane, work: Callable[..., T], *arguments: Any) -> T:
        """Wait for a turn in the lane, and return `work(*arguments)`. Background work must be picklable."""
        if lane == "background":
            return self.pool.run(work, *arguments)
        with self._turns[lane].take():
            return work(*arguments)

    def is_idle(self) -> bool:
        """Return whether nobody is waiting for a redraw from this process."""
        return not any(self._turns[lane].is_in_use for lane in ("quick", "slow", "large"))

    def is_crowded(self) -> bool:
        return self.pause() > 0

    def pause(self, lane: Lane = "quick") -> float:
        """Return how many seconds a browser is to wait before it asks for the next redraw of a moving control.

        More redraws than the cores can make would only wait in the queue, grow stale there, and hold up all else.
        """
        return self._turns[lane].pause if lane in self._turns else 0
