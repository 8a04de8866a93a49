"""`leastwise` serves the dashboard. `fit` fits a file, `present` serves an exercise, and `store` tends the uploads."""

import atexit
import gc
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from leastwise.errors import count
from leastwise.terminal.running import Parser, pass_settings, run_command


def main(arguments: Sequence[str] | None = None) -> None:
    run_command(_choose_command, arguments)


def _choose_command(words: list[str]) -> None:
    """Each command imports only what it needs, so that it starts sooner."""
    commands = {"fit": _fit, "present": _present, "store": _store}
    if words and words[0] in commands:
        commands[words[0]](words[1:])
    else:
        from leastwise.app import serve_command

        serve_command(words)


def _fit(words: list[str]) -> None:
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # To look for them, it reads every installed package.
    with _without_collecting():
        from leastwise.terminal.flags import add_flags, build_study
        from leastwise.terminal.output import print_results

    parser = Parser(prog="leastwise fit", description="Fit a table and print the result.")
    add_flags(parser)
    flags = parser.parse_args(words)
    print_results(*build_study(flags), flags)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Keep the garbage collector away from what imports make, now and at the exit.

    Those objects all live to the end, and going through them would take a quarter of a small fit's time.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(50_000)  # scipy is imported later.
        gc.enable()
        atexit.register(gc.freeze)


def _present(words: list[str]) -> None:
    from leastwise.app import present_command

    present_command(words)


def _store(words: list[str]) -> None:
    parser = Parser(prog="leastwise store", description="Delete stored uploads. Links to them stop working.")
    parser.add_argument("action", choices=["clear", "expire"], help="all, or those past LEASTWISE_EXPIRY_DAYS")
    parser.add_argument("--store", help="the folder, or s3:// address")
    flags = parser.parse_args(words)
    pass_settings({"store": flags.store})
    from leastwise.data.store import TableStore
    from leastwise.settings import load_settings

    settings = load_settings()
    store = TableStore(settings)
    removed = store.clear() if flags.action == "clear" else store.expire() + store.remove_abandoned()
    time.sleep(store.deletion_seconds)  # So that no server still uses a table once it is said to be deleted.
    print(f"Deleted {count(removed, 'stored file')} from {settings.store}.")
    if flags.action == "expire" and settings.expiry_days is None:
        print("LEASTWISE_EXPIRY_DAYS is not set, so no table has expired.")
