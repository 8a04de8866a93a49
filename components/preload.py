"""What a background process does before its first job. Only such a process, or its fork server, may import this."""

import gc
from contextlib import suppress

from leastwise.server.pool import move_to_background

# This comes before the slow imports, which must not hold up the pages, and which Ctrl+C would end with a traceback.
move_to_background()
# ruff: noqa: E402

from threadpoolctl import threadpool_limits

from leastwise.components.callbacks import Asked, Memory, answer
from leastwise.data.reading.read import read_table
from leastwise.errors import InputError

threadpool_limits(1)
gc.freeze()


def rehearse() -> None:
    """Read a file and answer a request, because the first time takes several times as long as the next."""
    with suppress(InputError):  # The limits on files may be set lower than even this one.
        read_table(b"x,y\n1,2.5\n2,4.5\n3,7.5\n")
    answer(Asked(memory=Memory(path="/")))
