"""Writing the files that a person asks to have saved."""

import errno
import io
import os
import secrets
import shutil
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from leastwise.data.storage.atomic import write_whole
from leastwise.errors import InputError


def zipped(files: Mapping[str, str | bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, member in files.items():
            archive.writestr(name, member)
    return content.getvalue()


def save_file(path: Path, content: bytes) -> None:
    """Write a file so that a failure leaves any earlier file of that name as it was."""
    try:
        if path.exists() and not path.is_file():  # A pipe or a device, such as /dev/stdout, must not be replaced.
            path.write_bytes(content)
        else:
            _replace(Path(os.path.realpath(path)), content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _replace(path: Path, content: bytes) -> None:
    """Replace a file, and keep to its permissions as writing into it would."""
    exists = path.exists()
    if exists and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    part = path.with_name(f".leastwise-{secrets.token_hex(4)}.part")
    with write_whole(path, part, path.stat().st_mode & 0o777 if exists else 0o666) as file:
        file.write(content)
        if exists:
            with suppress(OSError):  # A memory stick or a network share may have no permissions to set.
                shutil.copymode(path, part)
