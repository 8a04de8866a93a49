"""Bounded queues in which threads wait for their turn, and which they leave if their work is cancelled."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from leastwise.errors import UnavailableError
from leastwise.study.cancelling import stop_if_cancelled

T = TypeVar("T")

QUEUE_LENGTH = 32
POLL_SECONDS = 0.05
# Work that has run for this long no longer keeps new work from starting beside it.
_LONG_SECONDS = 0.25
_MEMORY_SECONDS = 1.0


class BusyError(UnavailableError):
    """A queue is full."""

    def __init__(self) -> None:
        super().__init__("The server is busy. Your setup is kept; try again in a moment.")


class Queue:
    """Threads that wait for something, in order of arrival."""

    def __init__(self, length: float = QUEUE_LENGTH) -> None:
        self._length = length
        self._waiting: list[threading.Event] = []

    def __len__(self) -> int:
        return len(self._waiting)

    def wait(self, claim: Callable[[], T | None]) -> T:
        """Wait until this thread is first and `claim` returns something other than None, and return that."""
        woken = threading.Event()
        self._waiting.append(woken)
        try:
            if self._waiting.index(woken) >= self._length:
                raise BusyError
            while True:
                stop_if_cancelled()
                if self._waiting[0] is woken and (claimed := claim()) is not None:
                    return claimed
                woken.wait(POLL_SECONDS)
                woken.clear()
        finally:
            self._waiting.remove(woken)
            self.wake()

    def wake(self) -> None:
        """Have the first thread try its claim again now."""
        with suppress(IndexError):
            self._waiting[0].set()


class Turns:
    """Lets `at_once` threads work at a time, and up to `most` while some of them are taking long.

    A thread cannot be stopped and queued again, so this is how short work gets past long work.
    """

    def __init__(self, at_once: int, most: int, waiting: float = QUEUE_LENGTH) -> None:
        self._at_once, self._most = at_once, most
        self._queue = Queue(waiting)
        self._starts: list[float] = []
        self._crowd, self._last_arrival = 0.0, 0.0

    @property
    def is_in_use(self) -> bool:
        return bool(self._starts or self._queue)

    @property
    def crowd(self) -> float:
        """How many are working or waiting besides the first, as an average over the last second or so."""
        kept = math.exp((self._last_arrival - time.monotonic()) / _MEMORY_SECONDS)
        return kept * self._crowd + (1 - kept) * max(len(self._starts) + len(self._queue) - 1, 0)

    @contextmanager
    def take(self) -> Iterator[None]:
        self._crowd, self._last_arrival = self.crowd, time.monotonic()
        start = self._queue.wait(self._claim)
        try:
            yield
        finally:
            self._starts.remove(start)
            self._queue.wake()

    def _claim(self) -> float | None:
        now, starts = time.monotonic(), self._starts.copy()
        if len(starts) >= self._most or sum(now - start < _LONG_SECONDS for start in starts) >= self._at_once:
            return None
        self._starts.append(now)
        return now
