"""Uploads and parsed tables are kept here under unguessable keys in a folder or an object store.

What is stored under a key never changes, so any number of processes can share a store and cache from it. It can be
deleted, so a cached table is handed out only while its file is still there.

| File | Holds |
|---|---|
| KEY.upload | the file's name on one line, then the file as it came |
| KEY.unread | nothing; it marks an upload that has given no table yet, so that no link depends on it |
| KEY.refused | nothing; it marks an unread upload that could not be read |
| KEY.table | a table (archive.py), or its difference from another reading of the same upload (difference.py) |
| KEY.exercise | the link of a study that was presented; its key follows from its content |
| KEY.work | results that are kept only to save time, as a table; they go after an hour, or when room is needed |
"""

import hashlib
import re
import secrets
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import IO

import cachetools

from leastwise.data.limits import read_blocks
from leastwise.data.reading.formats.workbook import is_workbook
from leastwise.data.reading.read import parse_table
from leastwise.data.storage import difference
from leastwise.data.storage.archive import dump_table, restore_table
from leastwise.data.storage.files import Storage, StoredFile, StoreFull
from leastwise.data.table import AmbiguousError, Reading, Table
from leastwise.errors import InputError
from leastwise.settings import Settings

_KEY = r"[0-9a-f]{32}"
_OURS = re.compile(rf"{_KEY}\.(upload|unread|refused|table|exercise|work)(\.part)?")
_MARKS = (".unread", ".refused")
# An upload that has given no table for this long, or a write that has not gone on, is taken to be abandoned.
_ABANDONED_SECONDS = 3600
# Asking an object store takes milliseconds, so its word that a table is there is trusted for this long.
_TRUSTED_SECONDS = 1.0
# Listing a large store takes seconds, so after a listing a process may write this share of the quota without another.
_UNLISTED_SHARE = 0.001
_SHORT_BYTES = 30_000
_EXERCISE_IS_GONE = "This exercise is no longer on this server. Whoever set it can open its study and present it again."


class MissingTable(InputError):
    """Nothing is stored under that key."""

    def __init__(self, message: str = "This table is not on this server; open its file again.") -> None:
        super().__init__(message)


@dataclass
class _CachedTable:
    table: Table
    keys: tuple[str, ...]
    """The keys of the stored tables that it was made from."""
    seen: float
    """When those were last known to exist, by `time.monotonic`."""


class TableStore:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._storage = Storage(settings.store)
        self.deletion_seconds = 0 if self._storage.is_local else _TRUSTED_SECONDS
        """How long other processes may take to notice that a table has been deleted."""
        self._unlisted_room = 0.0
        self._cache: cachetools.LRUCache[str, _CachedTable] = cachetools.LRUCache(
            settings.cache_mb * 1e6, getsizeof=lambda cached: cached.table.nbytes
        )
        self._loading = threading.Condition()
        self._load = cachetools.cached(self._cache, key=str, condition=self._loading)(self._restore)
        lately: cachetools.TTLCache[object, None] = cachetools.TTLCache(16, self.deletion_seconds)
        self._find_lately = cachetools.cached(lately, lock=threading.Lock())(self._find)

    def save_file(self, stream: IO[bytes], name: str, size: int | None = None) -> str:
        """Keep an upload as it is, and return its key. Its name is stored inside, and is never a path.

        If `size` is given, a file that there is no room for is refused before it is written.
        """
        label = "".join(filter(str.isprintable, re.split(r"[/\\]", name)[-1]))[-200:].strip() or "table"
        key, heading = secrets.token_hex(16), label.encode() + b"\n"
        blocks = chain([heading], read_blocks(stream, self._settings))
        self._storage.write(f"{key}.unread", [])
        try:
            self._write(f"{key}.upload", blocks, None if size is None else len(heading) + size)
        except BaseException:
            self._storage.remove([f"{key}.unread"])
            raise
        return key

    def is_short_text(self, key: str) -> bool:
        """Return whether an upload is sure to be read quickly. Even a small workbook can unpack to a huge one."""
        start = self._storage.read(f"{key}.upload", _SHORT_BYTES) if re.fullmatch(_KEY, key) else None
        return start is not None and len(start) < _SHORT_BYTES and not is_workbook(start.partition(b"\n")[2])

    def read_file(self, key: str, reading: Reading | None = None) -> Table:
        """Return the table that an upload gives with these options, and store nothing."""
        name, _, data = self._read(key, "upload").partition(b"\n")
        return parse_table(data, name.decode(), reading or Reading(), self._settings)

    def open_upload(self, upload: str, reading: Reading, earlier: str = "") -> tuple[str, Table]:
        """Read an upload and keep its table, and return the table's key and the table.

        `earlier` is the key of another table from the same upload. What the two have in common is stored once.
        """
        unread, refused = (_checked(upload) + mark for mark in _MARKS)
        is_new = self._storage.exists(unread)
        if is_new:
            self._storage.remove([refused])
        try:
            table = self.read_file(upload, reading)
            key = self._save_reading(upload, table, earlier)
        except InputError as error:
            if is_new and not isinstance(error, AmbiguousError):
                self._storage.write(refused, [])
            raise
        if is_new:
            self._storage.remove([unread])
        return key, table

    def save_table(self, table: Table) -> str:
        """Keep a table as parsed, so that it stays the same whatever later readers would guess."""
        key = secrets.token_hex(16)
        self._keep(table, dump_table(table), key)
        return key

    def load_table(self, key: str) -> Table:
        cached, now = self._load(_checked(key)), time.monotonic()
        if now - cached.seen >= self.deletion_seconds:
            if not all(self._storage.exists(f"{each}.table") for each in cached.keys):
                self._forget(key)
                raise MissingTable
            cached.seen = now
        return cached.table

    def save_exercise(self, link: str) -> str:
        """Keep a study's link and return its key. Keeping it again takes no more room, and puts off its expiry."""
        content = link.encode()
        key = hashlib.blake2b(content, digest_size=16).hexdigest()
        self._write(f"{key}.exercise", [content], len(content))
        return key

    def load_exercise(self, key: str) -> str:
        try:
            return self._read(key, "exercise").decode()
        except MissingTable:
            raise InputError(_EXERCISE_IS_GONE) from None

    def require_exercise(self, key: str) -> None:
        """Raise the error of `load_exercise` if an exercise is not there, without reading it."""
        try:
            self._find_lately(key, "exercise")
        except MissingTable:
            raise InputError(_EXERCISE_IS_GONE) from None

    def save_work(self, key: str, results: Table) -> None:
        """Keep results for other processes to find. They may be removed at any time."""
        content = dump_table(results)
        self._write(f"{_checked(key)}.work", [content], len(content))

    def load_work(self, key: str) -> Table:
        return restore_table(self._read(key, "work"), self._settings)

    def expire(self) -> int:
        """Remove what is older than `expiry_days`, if that is set. Returns the number of files removed."""
        if self._settings.expiry_days is None:
            return 0
        oldest = time.time() - 86_400 * self._settings.expiry_days
        return self._remove([entry for entry in self._entries() if entry.written < oldest])

    def remove_abandoned(self) -> int:
        """Remove unfinished writes, unread uploads and work that are an hour old. Returns how many files went."""
        return self._remove(_unwanted(self._entries(), short_of_room=False))

    def clear(self) -> int:
        """Remove all that the store has written, and nothing else. Returns the number of files removed."""
        return self._remove(self._entries())

    def _find(self, key: str, kind: str) -> None:
        if not self._storage.exists(f"{_checked(key)}.{kind}"):
            raise MissingTable

    def _read(self, key: str, kind: str) -> bytes:
        content = self._storage.read(f"{_checked(key)}.{kind}")
        if content is None:
            raise MissingTable
        return content

    def _restore(self, key: str) -> _CachedTable:
        now, content = time.monotonic(), self._read(key, "table")
        if base := difference.base_key(content):
            content = difference.add(content, self._read(base, "table"))
        return _CachedTable(restore_table(content, self._settings), (key, base) if base else (key,), now)

    def _save_reading(self, upload: str, table: Table, earlier: str) -> str:
        """Keep a table and return its key, which follows from the upload and the table, so none is stored twice."""
        whole = dump_table(table)
        key = hashlib.blake2b(whole, key=upload.encode(), digest_size=16).hexdigest()
        if self._storage.exists(f"{key}.table"):
            return key
        with suppress(MissingTable):
            base = self._read(earlier, "table")
            if first := difference.base_key(base):
                earlier, base = first, self._read(first, "table")
            # A table that has little in common with the base, such as another sheet, is a better base for the next.
            if len(shorter := difference.subtract(whole, base, earlier)) < len(whole) / 2:
                self._keep(table, shorter, key, earlier)
                return key
        self._keep(table, whole, key)
        return key

    def _keep(self, table: Table, content: bytes, key: str, *bases: str) -> None:
        self._write(f"{key}.table", [content], len(content))
        with self._loading, suppress(ValueError):  # It is larger than the whole cache.
            self._cache[key] = _CachedTable(table, (key, *bases), time.monotonic())

    def _write(self, name: str, blocks: Iterable[bytes], size: int | None) -> None:
        if size is not None and size <= min(self._unlisted_room, self._storage.free_bytes()):
            self._unlisted_room -= size
            self._storage.write(name, blocks)
            return
        self._make_room(size or 0)
        self._storage.write(name, blocks)
        try:
            self._make_room(0)  # Others may have been writing at the same time.
        except StoreFull:
            self._storage.remove([name])
            raise

    def _make_room(self, size: int) -> None:
        """Raise `StoreFull` unless `size` more bytes fit, if need be after removing what no link depends on."""
        quota, entries = self._settings.store_quota_mb * 1e6, self._entries()
        room = quota - sum(entry.size for entry in entries)
        if size > min(room, self._storage.free_bytes()):
            self._remove(unwanted := _unwanted(entries, short_of_room=True))
            room += sum(entry.size for entry in unwanted)
        self._unlisted_room = min(room, quota * _UNLISTED_SHARE)
        if size > room:
            raise StoreFull(
                f"uploads may take {quota / 1e6:,g} MB in all. Whoever runs it can raise LEASTWISE_STORE_QUOTA_MB, "
                "or delete uploads with “leastwise store”"
            )
        if size > self._storage.free_bytes():
            raise StoreFull("its disk is nearly full")

    def _entries(self) -> list[StoredFile]:
        return [entry for entry in self._storage.entries() if _OURS.fullmatch(entry.name)]

    def _remove(self, entries: list[StoredFile]) -> int:
        names = [entry.name for entry in entries]
        files = [name for name in names if not name.endswith(_MARKS)]
        # Marks go last, so that a failure on the way leaves no unread upload without its mark.
        self._storage.remove([*files, *(name for name in names if name.endswith(_MARKS))])
        for entry in entries:
            self._forget(_key(entry))
        return len(files)

    def _forget(self, key: str) -> None:
        with self._loading:
            self._cache.pop(key, None)


def _checked(key: str) -> str:
    if not isinstance(key, str) or not re.fullmatch(_KEY, key):
        raise MissingTable
    return key


def _key(entry: StoredFile) -> str:
    return entry.name.partition(".")[0]


def _unwanted(entries: list[StoredFile], short_of_room: bool) -> list[StoredFile]:
    """Return the files of abandoned uploads, writes and work and, if asked, all work and every refused upload."""
    names, oldest = {entry.name for entry in entries}, time.time() - _ABANDONED_SECONDS
    passing = ".unread", ".part", ".work"
    keys = {_key(entry) for entry in entries if entry.name.endswith(passing) and entry.written < oldest}
    if short_of_room:
        keys |= {_key(entry) for entry in entries if entry.name.endswith(".work")}
        keys |= {key for key in map(_key, entries) if all(key + mark in names for mark in _MARKS)}
    return [entry for entry in entries if _key(entry) in keys]
