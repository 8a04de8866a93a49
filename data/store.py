"""Uploads and parsed tables, kept under random keys in a folder or an object store.

What is stored under a key never changes, so any number of processes can share a store and cache from it.
"""

import errno
import logging
import os
import re
import secrets
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import cachetools
import fsspec
from fsspec.implementations.local import LocalFileSystem

from leastwise.data.archive import dump_table, restore_table
from leastwise.data.grid import check_file
from leastwise.data.read import parse_table
from leastwise.data.table import Reading, Table
from leastwise.errors import InputError
from leastwise.settings import Settings

KEY_PATTERN = r"[0-9a-f]{32}"
_OURS = re.compile(rf"{KEY_PATTERN}\.(upload|table)(\.part)?")
_BLOCK = 1 << 20

logger = logging.getLogger(__name__)


class MissingTable(InputError):
    """Nothing is stored under that key."""

    def __init__(self, message: str = "This table is not on this server; open its file again.") -> None:
        super().__init__(message)


class StoreFull(InputError):
    """There is no room for another upload."""

    def __init__(self, message: str = "The server has no room for this file; ask its operator.") -> None:
        super().__init__(message)


class TableStore:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        try:
            # Another replica may write at any time, so no listing may be remembered.
            self._files, self._root = fsspec.core.url_to_fs(settings.store, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise InputError(f"LEASTWISE_STORE cannot be used: {error}. S3 needs leastwise[s3].") from None
        self._cache: cachetools.LRUCache[str, Table] = cachetools.LRUCache(
            settings.cache_mb * 1e6, getsizeof=lambda table: table.nbytes
        )
        self._loading = threading.Condition()
        self._load = cachetools.cached(self._cache, key=str, condition=self._loading)(self._restore)

    def save_file(self, stream: IO[bytes], name: str) -> str:
        """Keep an upload as it is. Its name is stored inside, as its first line, and is never a path."""
        label = "".join(filter(str.isprintable, re.split(r"[/\\]", name)[-1]))[-200:].strip() or "table"

        def blocks() -> Iterator[bytes]:
            yield label.encode() + b"\n"
            size = 0
            while block := stream.read(_BLOCK):
                size += len(block)
                check_file(size, self._settings)
                yield block

        return self._write("upload", blocks())

    def read_file(self, key: str, reading: Reading | None = None) -> Table:
        name, _, data = self._read(key, "upload").partition(b"\n")
        return parse_table(data, name.decode(), reading or Reading(), self._settings)

    def save_table(self, table: Table) -> str:
        """Keep a table as parsed, so that it stays the same whatever later readers would guess."""
        key = self._write("table", [dump_table(table)])
        with self._loading, suppress(ValueError):  # larger than the whole cache
            self._cache[key] = table
        return key

    def load_table(self, key: str) -> Table:
        return self._load(_checked(key))

    def expire(self) -> int:
        """Remove what is older than `expiry_days`, if that is set. Returns the number of files removed."""
        if self._settings.expiry_days is None:
            return 0
        oldest = time.time() - 86_400 * self._settings.expiry_days
        return self._remove([entry for entry in self._entries() if self._written(entry) < oldest])

    def clear(self) -> int:
        """Remove all that the store has written, and nothing else. Returns the number of files removed."""
        return self._remove(self._entries())

    def _path(self, key: str, kind: str) -> str:
        return f"{self._root.rstrip('/')}/{_checked(key)}.{kind}"

    def _read(self, key: str, kind: str) -> bytes:
        try:
            return self._files.cat_file(self._path(key, kind))
        except FileNotFoundError:
            raise MissingTable from None

    def _restore(self, key: str) -> Table:
        return restore_table(self._read(key, "table"), self._settings)

    def _write(self, kind: str, blocks: Iterable[bytes]) -> str:
        key = secrets.token_hex(16)
        room = self._room()
        try:
            with self._create(self._path(key, kind)) as file:
                for block in blocks:
                    room -= len(block)
                    if room < 0:
                        raise StoreFull
                    file.write(block)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or "quota" in str(error).lower():
                logger.error("The store is full: %s", error)
                raise StoreFull from error
            if error.errno == errno.EROFS or isinstance(error, PermissionError):
                logger.error("The store cannot be written: %s", error)
                raise InputError("The server may not write to its store; set LEASTWISE_STORE.") from error
            raise
        if self._room() < 0:  # others were writing at the same time
            self._files.rm_file(self._path(key, kind))
            raise StoreFull
        return key

    @contextmanager
    def _create(self, path: str) -> Iterator[IO[bytes]]:
        """A file that appears whole or not at all."""
        if isinstance(self._files, LocalFileSystem):
            with _create_local(Path(path)) as file:
                yield file
            return
        file = self._files.open(path, "wb", autocommit=False, block_size=8 * _BLOCK)
        try:
            with file:
                yield file
            file.commit()
        except BaseException:
            with suppress(Exception):
                file.discard()
                self._files.rm_file(path)  # where the file system has no transactions
            raise

    def _room(self) -> float:
        quota = self._settings.store_quota_mb
        return float("inf") if quota is None else quota * 1e6 - sum(entry["size"] for entry in self._entries())

    def _entries(self) -> list[dict[str, Any]]:
        try:
            entries = self._files.ls(self._root, detail=True)
        except FileNotFoundError:
            return []
        return [entry for entry in entries if entry["type"] == "file" and _OURS.fullmatch(_name(entry))]

    def _written(self, entry: dict[str, Any]) -> float:
        try:
            return self._files.modified(entry["name"]).timestamp()
        except FileNotFoundError:
            return float("inf")

    def _remove(self, entries: list[dict[str, Any]]) -> int:
        for entry in entries:
            with suppress(FileNotFoundError):
                self._files.rm_file(entry["name"])
            with self._loading:
                self._cache.pop(_name(entry).partition(".")[0], None)
        return len(entries)


def _checked(key: str) -> str:
    if not isinstance(key, str) or not re.fullmatch(KEY_PATTERN, key):
        raise MissingTable
    return key


def _name(entry: dict[str, Any]) -> str:
    return entry["name"].rpartition("/")[2]


@contextmanager
def _create_local(path: Path) -> Iterator[IO[bytes]]:
    """fsspec would write in the system's temporary folder, and leave the file readable by all."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    part = path.with_name(path.name + ".part")
    try:
        with open(part, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)
