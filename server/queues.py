"""Bounded queues in which threads wait for their turn, and which they leave if their work is cancelled."""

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
# A crowd may keep a lane at work for this share of the time, and for so many seconds more in one go.
_SHARE, _BURST_SECONDS = 0.5, 0.3
_LONGEST_PAUSE_SECONDS = 2.0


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
                # Those further back look up less often. Hundreds of waking threads would slow the one that works.
                woken.wait(POLL_SECONDS * (1 + self._waiting.index(woken)))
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

    def __init__(self, at_once: int, most: int, waiting: float = QUEUE_LENGTH, behind: "Turns | None" = None) -> None:
        """No turn begins while anyone has or awaits one of those that these are `behind`."""
        self._at_once, self._most, self._behind = at_once, most, behind
        self._queue = Queue(waiting)
        self._to_wake = [self._queue]
        if behind:
            behind._to_wake.append(self._queue)
        self._starts: list[float] = []
        self._booked_until = 0.0

    @property
    def is_in_use(self) -> bool:
        return bool(self._starts or self._queue)

    @property
    def pause(self) -> float:
        """How many seconds are booked. Work that can wait should come no sooner, and will then find the queue short."""
        return max(self._booked_until - time.monotonic(), 0)

    @contextmanager
    def take(self) -> Iterator[None]:
        had_company = self.is_in_use
        start = self._queue.wait(self._claim)
        try:
            yield
        finally:
            self._starts.remove(start)
            if had_company or self.is_in_use or self.pause:
                self._book(time.monotonic() - start)
            for queue in self._to_wake:
                queue.wake()

    def _book(self, seconds: float) -> None:
        """Set time aside for work that took so long. One long piece of work is no crowd, so it counts for less."""
        now = time.monotonic()
        booked = max(self._booked_until, now - _BURST_SECONDS) + min(seconds, _LONG_SECONDS / 2) / _SHARE
        self._booked_until = min(booked, now + _LONGEST_PAUSE_SECONDS)

    def _claim(self) -> float | None:
        if self._behind and self._behind.is_in_use:
            return None
        now, starts = time.monotonic(), self._starts.copy()
        if len(starts) >= self._most or sum(now - start < _LONG_SECONDS for start in starts) >= self._at_once:
            return None
        self._starts.append(now)
        return now
