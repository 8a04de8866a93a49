"""Where the series of a study are fitted, and who is told of the progress of long work. Neither changes an answer."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypedDict

from leastwise.fitting.groups.fits import Progress


class Workers(TypedDict, total=False):
    """The arguments of `fit_groups` that have these names."""

    executor: Executor | None
    progress: Progress | None


_workers: ContextVar[Workers | None] = ContextVar("workers", default=None)
WRITING: ContextVar[Progress | None] = ContextVar("writing", default=None)
"""Who is told how many rows of a workbook have been written."""


@contextmanager
def working_with(executor: Executor | None, progress: Progress | None) -> Iterator[None]:
    """Give these to every batch, joint fit and test of a difference that this thread makes inside the block."""
    token = _workers.set({"executor": executor, "progress": progress})
    try:
        yield
    finally:
        _workers.reset(token)


def workers() -> Workers:
    return _workers.get() or {}
