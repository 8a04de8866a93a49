"""A bounded cache for what is worked out from a study, such as its points, its fits and their intervals."""

import hashlib
import threading
from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from functools import cache
from types import NoneType
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache

from leastwise.settings import load_settings
from leastwise.study.cancelling import stop_if_cancelled

T = TypeVar("T")

# Counted for every entry, so that many small ones are bounded too.
_OVERHEAD_BYTES = 500_000
# A drag makes results by the hundred. Kept with the rest, they would drive out all that is still of use.
_PASSING_SHARE = 0.1
_HOLD_NO_ARRAYS = (str, float, int, type, NoneType)
_lock = threading.Lock()


@cache
def _entries(passing: bool) -> LRUCache[Hashable, tuple[Any, int]]:
    share = _PASSING_SHARE if passing else 1 - _PASSING_SHARE
    return LRUCache(share * load_settings().cache_mb * 1e6, getsizeof=lambda entry: entry[1])


def remember(key: Hashable, make: Callable[[], T], nbytes: int = 0, *, passing: bool = False) -> T:
    """Return the value kept under `key`, and make it first if there is none.

    The value counts as large as all the arrays and tables that it keeps alive, or as `nbytes` if that is more. Give
    `nbytes` for a value that will grow, as a result does when its residuals are first read.

    A `passing` value, such as the fit of a move, displaces only its own kind, until it is asked for as one that lasts.
    """
    with _lock:
        if entry := _entries(False).get(key):
            return entry[0]
        entry = _entries(True).pop(key, None)
    if entry is None:
        stop_if_cancelled()
        value = make()
        entry = value, max(nbytes, _bytes_held(value)) + _OVERHEAD_BYTES
    if entry[1] <= (entries := _entries(passing)).maxsize:
        with _lock:
            entries[key] = entry
    return entry[0]


def is_remembered(key: Hashable) -> bool:
    with _lock:
        return key in _entries(False)


def _bytes_held(value: object) -> int:
    """Return the size of the arrays and tables that are reached from a value through dataclasses and containers."""
    total, seen, waiting = 0, set(), [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, _HOLD_NO_ARRAYS) or id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, np.ndarray) and isinstance(item.base, np.ndarray):
            waiting.append(item.base)  # A slice, however short, keeps its whole array alive.
        elif hasattr(item, "nbytes"):
            total += item.nbytes
        elif isinstance(item, (list, tuple)):
            waiting += item
        elif isinstance(item, dict):
            waiting += item.values()
        elif is_dataclass(item):
            waiting += getattr(item, "__dict__", {}).values()
    return total


def digest(*parts: object) -> str:
    """Return a short name for these values, which is the same in every process."""
    return hashlib.blake2b(ascii(parts).encode(), digest_size=12).hexdigest()
