"""Work for the tests of the pool. Its processes import this module, so it imports nothing slow."""

import gc
import os
import time
import weakref
from pathlib import Path


def rehearse():
    pass


def hold(folder, name):
    """Add this process's id to the file `name`; then wait until the file `go` appears."""
    with (folder / name).open("a") as log:
        log.write(f"{os.getpid()}\n")
    deadline = time.monotonic() + 60
    while not Path(folder, "go").exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    return name


class Garbage:
    alive = weakref.WeakSet()

    def __init__(self):
        self.cycle = self
        self.alive.add(self)


def litter(seconds):
    """Work for so long, and return how many cycles are about, with the one that this job leaves."""
    gc.disable()  # Python's own collections may come at any time, or not for hours.
    Garbage()
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass
    return len(Garbage.alive)
