"""The replies for scripts and styles, kept so that a class which arrives together does not ask Flask for each again."""

from typing import Any, TypeAlias

from cachetools import TTLCache

Reply: TypeAlias = tuple[int, list[Any], bytes]
"""A status, headers and a body."""

_MOST_BYTES, _OVERHEAD_BYTES, _SECONDS = 20_000_000, 100_000, 60
# These tell browsers apart, and no reply depends on them. Every other header is part of the key.
_IGNORED = (b"user-agent", b"accept-language", b"sec-ch-ua", b"sec-ch-ua-mobile", b"sec-ch-ua-platform")


class KeptFiles:
    """Only a file has an ETag, and is the same for all who ask in the same words. Use this from one thread."""

    def __init__(self) -> None:
        self._replies: TTLCache[object, Reply] = TTLCache(_MOST_BYTES, _SECONDS, getsizeof=_size)

    def get(self, scope: dict[str, Any]) -> Reply | None:
        """Return the reply that this ASGI request got a moment ago, if that was a file."""
        return self._replies.get(_key(scope)) if scope["method"] == "GET" else None

    def offer(self, scope: dict[str, Any], reply: Reply) -> None:
        status, headers, _ = reply
        if (
            scope["method"] == "GET"
            and status in (200, 304)
            and b"etag" in dict(headers)
            and _size(reply) < _MOST_BYTES
        ):
            self._replies[_key(scope)] = reply


def _key(scope: dict[str, Any]) -> object:
    headers = ((name, value) for name, value in scope["headers"] if name not in _IGNORED)
    return scope["path"], scope["query_string"], tuple(headers)


def _size(reply: Reply) -> int:
    return len(reply[2]) + _OVERHEAD_BYTES
