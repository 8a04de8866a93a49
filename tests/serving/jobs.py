"""Work for the tests of the pool. Its processes import this module, so it imports nothing slow."""

import os
import time
from pathlib import Path


def rehearse():
    pass


def hold(folder, name):
    """Add this process's id to the file `name`; then wait until the file `go` appears."""
    with (folder / name).open("a") as log:
        log.write(f"{os.getpid()}\n")
    deadline = time.monotonic() + 60
    while not Path(folder, "go").exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    return name
