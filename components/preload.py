"""What a background process does before its first job. Only such a process, or its fork server, may import this."""

import gc

from leastwise.server.pool import move_to_background

# This comes before the slow imports, which must not hold up the pages, and which Ctrl+C would end with a traceback.
move_to_background()
# ruff: noqa: E402

from threadpoolctl import threadpool_limits

from leastwise.components.rehearsal import rehearse

__all__ = ["rehearse"]

threadpool_limits(1)
gc.freeze()
