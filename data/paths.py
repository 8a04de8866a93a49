"""This module reads the name of a file as a person gives it."""

import os
from pathlib import Path


def as_path(name: str | os.PathLike[str]) -> Path:
    """Return the path with a leading `~` as the home folder. A name such as `~draft.csv` stays as it is."""
    return Path(os.path.expanduser(name))  # noqa: PTH111 - `Path.expanduser` would refuse that name.
