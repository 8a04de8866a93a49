"""Work that a process does once before anyone asks for it, because the first time takes up to a second."""

import time
from contextlib import suppress

from leastwise.components.callbacks import Asked, Memory, answer
from leastwise.components.pages import LIVE_PAGES
from leastwise.data.reading.read import read_table
from leastwise.errors import InputError
from leastwise.server.lanes import Lanes

_QUIET_SECONDS = 5


def rehearse() -> None:
    """Read a file and show the workbench, which is what a background process is mostly asked for."""
    with suppress(InputError):  # The limits on files may be set lower than even this one.
        read_table(b"x,y\n1,2.5\n2,4.5\n3,7.5\n")
    _rehearse_page("/")


def rehearse_pages(lanes: Lanes) -> None:
    """Show each page of a worker once while nobody waits, so that the first time does not stall a whole class."""
    time.sleep(_QUIET_SECONDS)  # Whoever started the server is opening a page just now.
    for path in LIVE_PAGES:
        while not lanes.is_idle():
            time.sleep(_QUIET_SECONDS)
        _rehearse_page(path)


def _rehearse_page(path: str) -> None:
    answer(Asked(memory=Memory(path=path)))
