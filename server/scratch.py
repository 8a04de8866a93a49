"""The folders in which uploaded study files wait for a background process to read them."""

import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

_PREFIX = "leastwise-scratch-"
_STALE_SECONDS = 3600


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True)


def remove_stale_scratch() -> None:
    """Remove the folders that a server left behind when it was killed."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # It is another user's, or has just gone.
            if time.time() - folder.stat().st_mtime > _STALE_SECONDS:
                shutil.rmtree(folder)
