"""This module keeps named files in a folder or an object store, writes them whole, and explains failures."""

import errno
import logging
import math
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import fsspec
from fsspec.implementations.local import LocalFileSystem

from leastwise.data.storage.atomic import write_whole
from leastwise.errors import InputError, UnavailableError

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_WRONG_ADDRESS = (PermissionError, FileNotFoundError, FileExistsError, NotADirectoryError)
_PART_BYTES = 8 << 20
# The store leaves this much of a disk to other programs, or this share of a small one.
_SPARED_BYTES, _SPARED_SHARE = 500e6, 0.05

logger = logging.getLogger(__name__)


class StoreFull(InputError):
    """There is no room for another upload. The argument is a clause that says why."""

    def __str__(self) -> str:
        return f"The server has no room for this file: {self.args[0]}."


class StoredFile(NamedTuple):
    name: str
    size: int
    written: float
    """In seconds since 1970."""


class Storage:
    def __init__(self, address: str) -> None:
        # Another replica may write at any time, so no listing may be remembered.
        options = {"use_listings_cache": False}
        if fsspec.utils.get_protocol(address) in ("s3", "s3a"):
            options["fixed_upload_size"] = True  # Cloudflare R2 refuses an upload whose parts differ in size.
        try:
            self._files, self._root = fsspec.core.url_to_fs(address, **options)
        except (ImportError, ValueError) as error:
            raise InputError(f"LEASTWISE_STORE cannot be used: {error}. S3 needs leastwise[s3].") from None
        self.is_local = isinstance(self._files, LocalFileSystem)

    def read(self, name: str, most: int | None = None) -> bytes | None:
        """Return the file's content, or at `most` so many bytes of it, or None if there is no such file."""
        with _explained(), suppress(FileNotFoundError):
            return self._files.cat_file(self._path(name), end=most)
        return None

    def exists(self, name: str) -> bool:
        # fsspec's own `exists` takes any failure for absence.
        with _explained(), suppress(FileNotFoundError):
            return bool(self._files.info(self._path(name)))
        return False

    def write(self, name: str, blocks: Iterable[bytes]) -> None:
        """Write the file whole or not at all. An error that `blocks` raises is passed on as it is."""
        with ExitStack() as writing:
            with _explained():
                file = writing.enter_context(self._create(name))
            for block in blocks:
                with _explained():
                    file.write(block)
            with _explained():
                writing.close()

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            with _explained(), suppress(FileNotFoundError):
                self._files.rm_file(self._path(name))

    def entries(self) -> list[StoredFile]:
        with _explained(), suppress(FileNotFoundError):
            found = self._files.ls(self._root, detail=True)
            return [self._entry(details) for details in found if details["type"] == "file"]
        return []

    def free_bytes(self) -> float:
        """Return how much may still be written before the disk is nearly full. An object store has no such limit."""
        if not self.is_local:
            return math.inf
        with _explained():
            disk = shutil.disk_usage(self._folder())
        return disk.free - min(_SPARED_BYTES, _SPARED_SHARE * disk.total)

    def _path(self, name: str) -> str:
        return f"{self._root.rstrip('/')}/{name}"

    def _folder(self) -> Path:
        Path(self._root).mkdir(mode=0o700, parents=True, exist_ok=True)
        return Path(self._root)

    def _entry(self, details: dict[str, Any]) -> StoredFile:
        """Describe a file. Folders and S3 list when each was written, and any other file system is asked."""
        if self.is_local:
            written = details["mtime"]
        else:
            written = (details.get("LastModified") or self._files.modified(details["name"])).timestamp()
        return StoredFile(details["name"].rpartition("/")[2], details["size"], written)

    @contextmanager
    def _create(self, name: str) -> Iterator[IO[bytes]]:
        if self.is_local:  # fsspec would write in the system's temporary folder, and leave the file readable by all.
            path = self._folder() / name
            with write_whole(path, path.with_name(f"{secrets.token_hex(16)}{path.suffix}.part"), 0o600) as file:
                yield file
            return
        file = self._files.open(self._path(name), "wb", autocommit=False, block_size=_PART_BYTES)
        try:
            with file:
                yield file
            file.commit()
        except BaseException:
            with suppress(Exception):
                file.discard()
            raise


@contextmanager
def _explained() -> Iterator[None]:
    """Log a failure of the file system, and raise an error that a visitor may see in its place."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # The errors of botocore and aiohttp are not OSErrors.
        logger.error("The store failed: %s: %s", type(error).__name__, error)
        code = getattr(error, "errno", None)
        if code in DISK_FULL or "quota" in str(error.args).lower():
            raise StoreFull("its disk or bucket is full") from error
        if code == errno.EROFS or isinstance(error, _WRONG_ADDRESS):
            raise InputError("The server cannot use its store; check LEASTWISE_STORE.") from error
        raise UnavailableError("The store of uploads cannot be reached; try again in a moment.") from error
