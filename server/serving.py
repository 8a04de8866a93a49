"""Listening on a port with several workers, and the chores that each worker does."""

import errno
import gc
import logging
import os
import socket
import threading
import time
import webbrowser
from collections.abc import Callable
from http.client import HTTPConnection
from typing import Any

from leastwise.errors import InputError
from leastwise.server.scratch import remove_stale_scratch
from leastwise.settings import Settings, load_settings


def collect_garbage_seldom(is_crowded: Callable[[], bool]) -> None:
    """Go through all objects twice a minute, or under a crowd every five minutes, and never in between.

    That stalls every request for up to 0.4 s, and under a crowd Python by itself would do it every few seconds.
    """
    gc.set_threshold(*gc.get_threshold()[:2], 10**9)
    while True:
        for _ in range(10):
            time.sleep(30)
            if not is_crowded():
                break
        gc.collect()


def tidy_hourly() -> None:
    while True:
        tidy()
        time.sleep(3600)


def tidy() -> None:
    """Remove expired uploads, and what was abandoned. A failure is logged, and left for the next time."""
    from leastwise.study.tables import table_store

    for chore in (remove_stale_scratch, lambda: table_store().expire(), lambda: table_store().remove_abandoned()):
        try:
            chore()
        except Exception as error:
            logging.getLogger(__name__).error("Old files could not be removed: %s", error)


def serve(create_worker: Callable[[], Any], open_browser: bool, page: str = "") -> None:
    """Serve until stopped, and announce this `page`. Each worker calls `create_worker` for its ASGI application."""
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    settings = load_settings()
    address = _claim(settings)
    # By default glibc gives threads heaps of their own, and each keeps what it has freed.
    os.environ.setdefault("MALLOC_ARENA_MAX", "1")
    threading.Thread(target=_announce, args=(address, settings, page, open_browser), daemon=True).start()
    # Granian's own loader would import from the present folder, so it is handed ours.
    Granian(
        "leastwise",
        interface=Interfaces.ASGI,
        address=address,
        port=settings.port,
        workers=settings.workers,
        websockets=False,
        backpressure=1024,
        respawn_failed_workers=True,
        # On a busy machine, a background process of the lowest priority may need seconds even to die.
        workers_kill_timeout=8,
        log_level=LogLevels.error,
    ).serve(target_loader=create_worker, wrap_loader=False)


def _claim(settings: Settings) -> str:
    """The numeric address to listen on. Granian would share a port in use with whoever has it."""
    try:
        family, *_, address = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)[0]
        socket.create_server((str(address[0]), settings.port), family=family).close()
    except OSError as error:
        # On Windows `os.strerror` does not know the sockets' codes, so the system's own words are used.
        said = str(error.strerror).partition(" (while attempting")[0]
        cause = "the port is already in use" if error.errno == errno.EADDRINUSE else said
        raise InputError(
            f"Cannot listen on {settings.host}, port {settings.port}: {cause}. Choose another with --host or --port."
        ) from None
    return str(address[0])


def _announce(address: str, settings: Settings, page: str, open_browser: bool) -> None:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    while True:
        try:
            connection = HTTPConnection(host, settings.port)
            connection.request("GET", "/health")
            connection.getresponse().close()
            break
        except OSError:
            time.sleep(0.1)
    url = f"http://{f'[{host}]' if ':' in host else host}:{settings.port}{settings.base}{page}"
    print(f"Leastwise is at {url} (Ctrl+C stops it)", flush=True)
    if open_browser:
        webbrowser.open(url)
