"""The ASGI application between Granian and Flask: it takes in requests whole, and notices when a visitor leaves.

Granian's WSGI interface cannot do either. It ends a body that was cut off as if it were whole, lets a stalled one hold
a thread for good, and never says that a connection has closed. Here a request gets a thread only once all of it has
arrived, so a slow or stalled upload holds nothing but the bytes that it has sent.
"""

import asyncio
import io
import signal
import sys
import tempfile
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any, TypeAlias

from flask import Flask, request
from werkzeug.exceptions import BadRequest, HTTPException, RequestEntityTooLarge, RequestTimeout
from werkzeug.test import run_wsgi_app

from leastwise.data.storage.files import StoreFull
from leastwise.server.kept_files import KeptFiles, Reply
from leastwise.server.lanes import THREADS
from leastwise.server.queues import BusyError
from leastwise.settings import Settings
from leastwise.study.cancelling import cancelled_by

Message: TypeAlias = dict[str, Any]
Receive: TypeAlias = Callable[[], Awaitable[Message]]
Send: TypeAlias = Callable[[Message], Awaitable[None]]

MAX_REQUEST_BYTES = 2_000_000
"""The limit on every request but an upload."""

# A body must bring this many bytes, or its end, within each `upload_timeout`.
_PROGRESS_BYTES = 10_000
# Larger bodies wait in a temporary file. Those in one worker may take as much as this many files of the largest size.
_IN_MEMORY_BYTES, _FILES_AT_ONCE = 500_000, 4
_REFUSAL = "leastwise.refusal"


def file_too_large(settings: Settings) -> RequestEntityTooLarge:
    return RequestEntityTooLarge(f"This server takes files of up to {settings.max_file_mb:g} MB.")


class Gateway:
    def __init__(self, server: Flask, settings: Settings) -> None:
        self._server, self._settings = server, settings
        self._most_bytes = max(settings.max_file_mb * 1e6, MAX_REQUEST_BYTES)
        self._threads = ThreadPoolExecutor(THREADS)
        self._files = KeptFiles()
        self._bytes_received: dict[IO[bytes], int] = {}
        self._cancellers: set[threading.Event] = set()
        server.before_request(_raise_refusal)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (reply := self._files.get(scope)):
            await _send_reply(send, reply)
        elif scope["type"] == "http":
            await self._answer(scope, receive, send)
        elif scope["type"] == "lifespan":
            await receive()
            self._cancel_work_when_stopped()
            await send({"type": "lifespan.startup.complete"})
            await receive()
            await send({"type": "lifespan.shutdown.complete"})

    def _cancel_work_when_stopped(self) -> None:
        """Granian announces a shutdown only after the last request has ended, so its signals are overheard."""

        def overhear(number: int, frame: object) -> None:
            for canceller in self._cancellers.copy():
                canceller.set()
            handlers[number](number, frame)

        handlers: dict[int, Any] = {each: signal.signal(each, overhear) for each in (signal.SIGINT, signal.SIGTERM)}

    async def _answer(self, scope: Message, receive: Receive, send: Send) -> None:
        environ, blocks = _environ(scope), _blocks(receive, self._settings.upload_timeout)
        # The file has no name, so not even a killed server leaves it behind.
        with tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES) as body:
            try:
                if int(environ.get("CONTENT_LENGTH", 0)) > self._most_bytes:
                    raise file_too_large(self._settings)
                await self._take_in(blocks, body)
            except (HTTPException, BusyError, StoreFull) as refusal:
                environ[_REFUSAL] = refusal
                reply = await asyncio.wrap_future(self._threads.submit(self._call, environ, threading.Event()))
            else:
                environ.update({"CONTENT_LENGTH": str(self._bytes_received[body]), "wsgi.input": body})
                reply = await self._call_while_wanted(environ, receive)
            finally:
                self._bytes_received.pop(body, None)
        self._files.offer(scope, reply)
        await _send_reply(send, reply)
        # Closing on a sender resets its connection. It then misses the refusal, and a proxy takes us for dead.
        with suppress(HTTPException):
            async for _ in blocks:
                pass

    async def _take_in(self, blocks: AsyncIterator[bytes], body: IO[bytes]) -> None:
        size = 0
        async for block in blocks:
            self._bytes_received[body] = size = size + len(block)
            if size > self._most_bytes:
                raise file_too_large(self._settings)
            if size > _IN_MEMORY_BYTES and sum(self._bytes_received.values()) > _FILES_AT_ONCE * self._most_bytes:
                raise BusyError
            try:
                body.write(block)
                body.flush()
            except OSError as error:
                with suppress(OSError):
                    body.close()
                raise StoreFull(f"its temporary folder cannot take it ({error.strerror})") from error
        body.seek(0)

    async def _call_while_wanted(self, environ: Message, receive: Receive) -> Reply:
        canceller = threading.Event()
        self._cancellers.add(canceller)
        reply = asyncio.wrap_future(self._threads.submit(self._call, environ, canceller))
        # After the body, the only message that can come is that the visitor has left.
        departure = asyncio.ensure_future(receive())
        departure.add_done_callback(lambda _: canceller.set())
        try:
            return await reply
        finally:
            departure.cancel()
            self._cancellers.remove(canceller)

    def _call(self, environ: Message, canceller: threading.Event) -> Reply:
        with cancelled_by(canceller):
            parts, status, headers = run_wsgi_app(self._server, environ, buffered=True)
        encoded = [(name.lower().encode("latin-1"), value.encode("latin-1")) for name, value in headers]
        return int(status[:3]), encoded, b"".join(parts)


async def _send_reply(send: Send, reply: Reply) -> None:
    status, headers, content = reply
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": content})


def _raise_refusal() -> None:
    """Have Flask word the gateway's refusals, so that they get the same form and headers as its own."""
    if refusal := request.environ.get(_REFUSAL):
        raise refusal


async def _blocks(receive: Receive, seconds: float) -> AsyncIterator[bytes]:
    """Yield a request's body as it arrives, and raise an error if it is cut off or stalls."""
    clock = asyncio.get_running_loop().time
    deadline, progress = clock() + seconds, 0
    while True:
        try:
            async with asyncio.timeout_at(deadline):
                message = await receive()
        except TimeoutError:
            raise RequestTimeout(f"The upload stalled for {seconds:g} s, so it was not kept. Try it again.") from None
        if message["type"] == "http.disconnect":
            raise BadRequest("The upload was cut off, so it was not kept. Try it again.")
        yield message["body"]
        if not message.get("more_body"):
            return
        progress += len(message["body"])
        if progress >= _PROGRESS_BYTES:
            deadline, progress = clock() + seconds, 0


def _environ(scope: Message) -> Message:
    """Return the WSGI form of an ASGI request, with an empty body."""
    environ = {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": scope["path"].encode().decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": scope["scheme"],
        "wsgi.input": io.BytesIO(),
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
    }
    for name, value in scope["headers"]:
        key = name.decode("latin-1").upper().replace("-", "_")
        # The body is passed on whole, with its length. A name with an underscore could pass for another header.
        if key != "TRANSFER_ENCODING" and b"_" not in name:
            environ[key if key in ("CONTENT_LENGTH", "CONTENT_TYPE") else f"HTTP_{key}"] = value.decode("latin-1")
    return environ
