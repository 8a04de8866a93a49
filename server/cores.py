"""Keeps a crowded worker on a core of its own.

numpy lets go of Python's lock in most calls. A waiting thread on another core then takes it, and a redraw changes hands
dozens of times. On one core, the thread that works mostly has the lock back before another has woken.
"""

import os
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def keep_to_one_core(workers: int, is_crowded: Callable[[], bool]) -> None:
    """Watch for crowds for as long as this process lives, if it runs on Linux and there is a worker for every core.

    With fewer workers than cores, the replicas on one machine would all choose the same few.
    """
    if sys.platform != "linux" or len(cores := usable_cores()) != workers:
        return
    with suppress(OSError), socket.socket(socket.AF_UNIX) as claim:
        own, present = _claim_core(claim, cores), cores
        while True:
            time.sleep(1)
            if (wanted := own if is_crowded() else cores) != present:
                _move_threads(present := wanted)


def usable_cores() -> set[int]:
    """Return the cores that this thread may use now, or none on a system where no worker is kept to one."""
    return os.sched_getaffinity(0) if sys.platform == "linux" else set()


def use_cores(cores: set[int]) -> None:
    """Let this process use these `usable_cores`. It begins with those of its parent, which may have been only one."""
    if cores:
        with suppress(OSError):
            _move_threads(cores)


def _claim_core(claim: socket.socket, cores: set[int]) -> set[int]:
    """Return a core that no other worker of this server has, or all of them if none is left.

    Granian gives its workers no numbers. So each takes a name in Linux's abstract namespace, which is freed when its
    process ends. Nothing listens there.
    """
    for core in sorted(cores):
        with suppress(OSError):
            claim.bind(f"\0leastwise-{os.getppid()}-core-{core}")
            return {core}
    return cores


def _move_threads(cores: set[int]) -> None:
    for thread in Path("/proc/self/task").iterdir():
        with suppress(ProcessLookupError):  # It has ended meanwhile.
            os.sched_setaffinity(int(thread.name), cores)
