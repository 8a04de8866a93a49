"""A bounded cache for what is worked out from a study, such as its points, its fits and their intervals."""

import hashlib
import threading
from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from functools import cache
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache

from leastwise.settings import load_settings
from leastwise.study.cancelling import stop_if_cancelled

T = TypeVar("T")

# Counted for every entry, so that many small ones are bounded too.
_OVERHEAD_BYTES = 500_000
_lock = threading.Lock()


@cache
def _entries() -> LRUCache[Hashable, tuple[Any, int]]:
    return LRUCache(load_settings().cache_mb * 1e6, getsizeof=lambda entry: entry[1])


def remember(key: Hashable, make: Callable[[], T], nbytes: int = 0) -> T:
    """Return the value kept under `key`, and make it first if there is none.

    The value counts as large as all the arrays and tables that it keeps alive, or as `nbytes` if that is more. Give
    `nbytes` for a value that will grow, as a result does when its residuals are first read.
    """
    entries = _entries()
    with _lock:
        entry = entries.get(key)
    if entry is None:
        stop_if_cancelled()
        value = make()
        entry = value, max(nbytes, _bytes_held(value)) + _OVERHEAD_BYTES
        if entry[1] <= entries.maxsize:
            with _lock:
                entries[key] = entry
    return entry[0]


def is_remembered(key: Hashable) -> bool:
    with _lock:
        return key in _entries()


def _bytes_held(value: object) -> int:
    """Return the size of the arrays and tables that are reached from a value through dataclasses and containers."""
    total, seen, waiting = 0, set(), [value]
    while waiting:
        item = waiting.pop()
        if id(item) in seen or isinstance(item, str | float | int | type):
            continue
        seen.add(id(item))
        if isinstance(item, np.ndarray) and isinstance(item.base, np.ndarray):
            waiting.append(item.base)  # A slice, however short, keeps its whole array alive.
        elif hasattr(item, "nbytes"):
            total += item.nbytes
        elif isinstance(item, list | tuple):
            waiting += item
        elif isinstance(item, dict):
            waiting += item.values()
        elif is_dataclass(item):
            waiting += getattr(item, "__dict__", {}).values()
    return total


def digest(*parts: object) -> str:
    """Return a short name for these values, which is the same in every process."""
    return hashlib.blake2b(ascii(parts).encode(), digest_size=12).hexdigest()
