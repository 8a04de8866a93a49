"""Builds the Dash app and serves it. `python app.py` is the same as `leastwise`."""

import gc
import logging
import os
import socket
import threading
import time
import webbrowser
from http.client import HTTPConnection
from typing import TYPE_CHECKING

from leastwise.components.lanes import THREADS, Lanes
from leastwise.errors import InputError
from leastwise.settings import Settings, load_settings

if TYPE_CHECKING:
    from dash import Dash
    from flask import Flask


def create_app(lanes: Lanes | None = None) -> "Dash":
    # Imported here, because the process that only watches over the workers needs none of it.
    from leastwise.components.site import build_site

    settings = load_settings()
    return build_site(settings, lanes or Lanes(settings.background_processes))


def create_server() -> "Flask":
    """The WSGI application of one worker."""
    from threadpoolctl import threadpool_limits

    lanes = Lanes(load_settings().background_processes)
    app = create_app(lanes)
    # Requests already run side by side, and BLAS threads would only fight them for the cores.
    threadpool_limits(1)
    # The libraries' objects live for good, and a collection that went through them would stall every request.
    gc.freeze()
    lanes.warm_up()
    if load_settings().expiry_days is not None:
        threading.Thread(target=_expire_hourly, daemon=True).start()
    return app.server


def _expire_hourly() -> None:
    from leastwise.study.tables import table_store

    while True:
        try:
            table_store().expire()
        except OSError:
            logging.getLogger(__name__).exception("Old uploads could not be removed")
        time.sleep(3600)


def serve(open_browser: bool) -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    settings = load_settings()
    address = _claim(settings)
    threading.Thread(target=_announce, args=(address, settings, open_browser), daemon=True).start()
    # Granian's own loader would import from the present folder, so it is handed ours.
    Granian(
        "leastwise",
        interface=Interfaces.WSGI,
        address=address,
        port=settings.port,
        workers=settings.workers,
        blocking_threads=THREADS,
        backpressure=1024,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
        log_level=LogLevels.error,
    ).serve(target_loader=create_server, wrap_loader=False)


def _claim(settings: Settings) -> str:
    """The numeric address to listen on. Granian would share a port in use with whoever has it."""
    try:
        family, *_, address = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)[0]
        socket.create_server((str(address[0]), settings.port), family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise InputError(
            f"Cannot listen on {settings.host}, port {settings.port}: {cause}. Choose another with --host or --port."
        ) from None
    return str(address[0])


def _announce(address: str, settings: Settings, open_browser: bool) -> None:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    while True:
        try:
            connection = HTTPConnection(host, settings.port)
            connection.request("GET", "/health")
            connection.getresponse().close()
            break
        except OSError:
            time.sleep(0.1)
    url = f"http://{f'[{host}]' if ':' in host else host}:{settings.port}{settings.base}"
    print(f"Leastwise is at {url} (Ctrl+C stops it)", flush=True)
    if open_browser:
        webbrowser.open(url)


if __name__ == "__main__":
    from leastwise.cli import main

    main()
