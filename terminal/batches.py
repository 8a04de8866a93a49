"""How `leastwise fit` fits all of a study's series: where the work is done, and how its progress is shown."""

import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.fitting.groups.fits import Progress
from leastwise.fitting.groups.workers import cluster
from leastwise.study.batches.batch import Batch
from leastwise.study.cache import remember
from leastwise.study.model import Study
from leastwise.study.workers import working_with

_BAR = 20


@contextmanager
def watched_work(study: Study, flags: Namespace) -> Iterator[None]:
    """Fit series here, or on the cluster that the flags name, and show the progress."""
    if flags.cluster is not None and study.group is None:
        raise InputError("--cluster divides series among workers, and there are none. Give --group, or leave it out.")
    with (
        nullcontext() if flags.cluster is None else cluster(flags.cluster) as executor,
        _progress_line() if study.group and sys.stderr.isatty() else nullcontext() as progress,
        working_with(executor, progress),
    ):
        yield


def fit_once(batch: Batch) -> Table:
    return remember(batch.key, batch.fit_series)


@contextmanager
def _progress_line() -> Iterator[Progress]:
    """Yield a function that keeps one line of a terminal up to date. The line is wiped however the work ends."""
    shown, start = "", time.monotonic()

    def show(done: int, total: int) -> None:
        nonlocal shown
        # In a joint fit no series is done until all are, so only the time moves.
        bar = f" [{'#' * (_BAR * done // total):{_BAR}}] {done / total:.1%}" * (done > 0)
        if (line := f"Fitting {total:,} series{bar}, {time.monotonic() - start:.0f} s".ljust(len(shown))) != shown:
            print(f"\r{(shown := line)}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        # Two more, for the ^C that a terminal echoes.
        print(f"\r{' ' * (len(shown) + 2)}\r", end="", file=sys.stderr, flush=True)
