"""A line in the terminal that shows how far some long work has come."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from leastwise.fitting.groups.fits import Progress

_BAR = 20


@contextmanager
def progress_line(work: str) -> Iterator[Progress | None]:
    """Yield a function that keeps the line up to date, or None if there is no terminal.

    `work` names the work, with a place for its total. The line is wiped however the work ends.
    """
    if not sys.stderr.isatty():
        yield None
        return
    shown, start = "", time.monotonic()

    def show(done: int, total: int) -> None:
        nonlocal shown
        # In a joint fit no series is done until all are, so only the time moves.
        bar = f" [{'#' * (_BAR * done // total):{_BAR}}] {done / total:.1%}" * (done > 0)
        if (line := f"{work.format(total)}{bar}, {time.monotonic() - start:.0f} s".ljust(len(shown))) != shown:
            print(f"\r{(shown := line)}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        # Two more, for the ^C that a terminal echoes.
        print(f"\r{' ' * (len(shown) + 2)}\r", end="", file=sys.stderr, flush=True)
