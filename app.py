"""Builds the Dash app and serves it. `python app.py` serves as `leastwise` does."""

import gc
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from typing import TYPE_CHECKING

from leastwise.server.cores import keep_to_one_core
from leastwise.server.lanes import Lanes
from leastwise.server.serving import collect_garbage_seldom, serve, tidy_hourly
from leastwise.settings import Settings, load_settings
from leastwise.terminal.running import Parser, pass_settings, run_command

if TYPE_CHECKING:
    from dash import Dash
    from flask import Flask

    from leastwise.server.gateway import Gateway


def _lanes(settings: Settings) -> Lanes:
    return Lanes(settings.background_processes, "leastwise.components.preload")


def create_app(lanes: Lanes | None = None) -> "Dash":
    # Imported here, because the process that only watches over the workers needs none of it.
    from leastwise.components.site import build_site

    settings = load_settings()
    return build_site(settings, lanes or _lanes(settings))


def create_server(extend: Callable[["Flask"], None] = lambda server: None) -> "Gateway":
    """Return the ASGI application of one worker. `extend` may add to its Flask application."""
    # Granian sets its own handler once this returns. Until then, Ctrl+C would print a traceback.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    import pyarrow
    from threadpoolctl import threadpool_limits

    from leastwise.components.rehearsal import rehearse_pages
    from leastwise.server.gateway import Gateway

    settings = load_settings()
    lanes = _lanes(settings)
    extend(server := create_app(lanes).server)
    gateway = Gateway(server, settings)
    # Requests already run side by side, and BLAS threads would only fight them for the cores.
    threadpool_limits(1)
    # Arrow's own allocator would keep what evicted tables have freed, where numpy cannot use it.
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())
    # The libraries' objects live for good, and a collection that went through them would stall every request.
    gc.freeze()
    lanes.pool.warm_up()
    for chore in (
        tidy_hourly,
        partial(rehearse_pages, lanes),
        partial(collect_garbage_seldom, lanes.is_crowded),
        partial(keep_to_one_core, settings.workers, lanes.is_crowded),
    ):
        threading.Thread(target=chore, daemon=True).start()
    return gateway


def _add_serving_flags(parser: Parser) -> None:
    parser.add_argument("--host", help="the address to listen on (127.0.0.1); 0.0.0.0 lets other machines in")
    parser.add_argument("--port", help="the port to listen on (8050)")
    parser.add_argument("--workers", help="processes that answer requests (2)")
    parser.add_argument("--prefix", help="the path that the pages are under, behind a proxy")
    parser.add_argument("--store", help="the folder, or s3:// address, for uploads")
    parser.add_argument("--no-browser", action="store_true", help="do not open the page")


def serve_command(words: list[str]) -> None:
    parser = Parser(
        prog="leastwise",
        description="Serve the dashboard. Each flag is also a variable, such as LEASTWISE_PORT.",
        epilog="Other commands: `leastwise fit FILE` fits a table; `leastwise present STUDY` serves an exercise; "
        "`leastwise store` tends stored uploads.",
    )
    _add_serving_flags(parser)
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    flags = vars(parser.parse_args(words))
    if flags.pop("version"):
        print(version("leastwise"))
        return
    open_browser = not flags.pop("no_browser")
    pass_settings(flags)
    serve(create_server, open_browser)


def present_command(words: list[str]) -> None:
    parser = Parser(prog="leastwise present", description="Serve the dashboard, and open a saved study as an exercise.")
    parser.add_argument("study", type=Path, metavar="STUDY", help="from Save, or from `leastwise fit --save-study`")
    _add_serving_flags(parser)
    flags = vars(parser.parse_args(words))
    path, open_browser = flags.pop("study"), not flags.pop("no_browser")
    pass_settings(flags)
    # The workers may be forked from this process, which must therefore start no threads and open no store.
    with ProcessPoolExecutor(1, get_context("spawn")) as apart:
        link = apart.submit(_present_file, path).result()
    serve(create_server, open_browser, f"exercise#{link}")


def _present_file(path: Path) -> str:
    from leastwise.study.attempt import present
    from leastwise.study.saved import read_study_file
    from leastwise.study.tables import adopt

    return present(adopt(*read_study_file(path)))


if __name__ == "__main__":
    run_command(serve_command)
