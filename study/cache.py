"""One bounded memory for what follows from a study. Losing it costs time and changes no answer."""

import hashlib
import threading
from collections.abc import Callable, Hashable
from functools import cache
from typing import Any, TypeVar

from cachetools import LRUCache

from leastwise.settings import load_settings

T = TypeVar("T")

# Counted for every entry, so that many small ones are bounded too.
_OVERHEAD_BYTES = 500_000
_lock = threading.Lock()


@cache
def _entries() -> LRUCache[Hashable, tuple[Any, int]]:
    return LRUCache(load_settings().cache_mb * 1e6, getsizeof=lambda entry: entry[1])


def remember(key: Hashable, make: Callable[[], T], nbytes: int = 0) -> T:
    """The value kept under `key`, made now if there is none. `nbytes` is about how large it is."""
    entries = _entries()
    with _lock:
        entry = entries.get(key)
    if entry is None:
        entry = make(), nbytes + _OVERHEAD_BYTES
        if entry[1] <= entries.maxsize:
            with _lock:
                entries[key] = entry
    return entry[0]


def digest(*parts: object) -> str:
    """A short name for these values, which is the same in every process."""
    return hashlib.blake2b(ascii(parts).encode(), digest_size=12).hexdigest()


def is_remembered(key: Hashable) -> bool:
    with _lock:
        return key in _entries()
