"""Bounds the memory of all requests together, and stops the work of one whose client has left."""

import asyncio
import ctypes
import gc
import sys
from collections.abc import Mapping
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import IO

import anyio
import pyarrow as pa
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pipeline.service.limits import MEGABYTE, Limits
from pipeline.service.problems import problem, too_large, writing_temporary_files

FILES_AT_ONCE = 2
LARGE_BODIES_AT_ONCE = 4
SILENCE_S = 60
"""How long a client may send nothing in the middle of a body."""

_SMALL_BYTES = 64_000
"""A body up to this size stays in memory, and does not wait for its turn."""
_LEAST_COUNTED = MEGABYTE
"""What a shorter body counts as, since it can take this much once it is parsed."""
_RELEASE_AFTER_S = 1


class Admission:
    """Receives each body whole, a large one on disk, and lets only a few large ones be worked on.

    ``upload_bytes`` gives the largest body of each path that takes files.
    """

    def __init__(self, app: ASGIApp, limits: Limits, upload_bytes: Mapping[str, int]) -> None:
        self._app, self._limits, self._upload_bytes = app, limits, upload_bytes
        self._files = asyncio.Semaphore(FILES_AT_ONCE)
        self._large_bodies = asyncio.Semaphore(LARGE_BODIES_AT_ONCE)
        self._held: dict[IO[bytes], int] = {}
        self._release: asyncio.TimerHandle | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST":
            return await self._app(scope, receive, send)
        with SpooledTemporaryFile(_SMALL_BYTES) as body, suppress(ClientDisconnect):
            try:
                await self._receive(scope, receive, body)
            except HTTPException as error:
                await problem(error.status_code, error.detail, error.headers)(scope, receive, send)
            else:
                await self._answer(scope, receive, send, body)
            finally:
                self._held.pop(body, None)

    async def _receive(self, scope: Scope, receive: Receive, body: IO[bytes]) -> None:
        limit = self._upload_bytes.get(scope["path"], self._limits.body_bytes)
        stated, more = int(Headers(scope=scope).get("content-length", 0)), True
        while True:
            if max(stated, body.tell()) > limit:
                raise too_large("The request", f"{limit / MEGABYTE:g} MB")
            self._held[body] = max(body.tell(), _LEAST_COUNTED)
            if sum(self._held.values()) > self._limits.held_bytes:
                busy = "The service holds as many requests as it can; try again shortly."
                raise HTTPException(503, busy, {"Retry-After": "10"})
            if not more:
                return
            try:
                async with asyncio.timeout(SILENCE_S):
                    message = await receive()
            except TimeoutError:
                stalled = f"The request stopped arriving for {SILENCE_S} s; send it again."
                raise HTTPException(408, stalled, {"Connection": "close"}) from None
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            with writing_temporary_files():
                body.write(message.get("body", b""))
            more = message.get("more_body", False)

    async def _answer(self, scope: Scope, receive: Receive, send: Send, body: IO[bytes]) -> None:
        """Runs the route in its turn. One in a thread must call anyio's ``check_cancelled``."""
        size, started = body.tell(), False
        turns = self._large_bodies if size > _SMALL_BYTES else None
        turns = self._files if scope["path"] in self._upload_bytes else turns
        replayed, left = False, asyncio.ensure_future(receive())
        body.seek(0)

        async def replay() -> Message:
            nonlocal replayed
            if replayed:
                return await asyncio.shield(left)
            block = body.read(1 << 18)
            replayed = body.tell() == size
            return {"type": "http.request", "body": block, "more_body": not replayed}

        async def send_and_end_turn(message: Message) -> None:
            # The answer is whole before it starts, so a slow download need not keep others waiting.
            nonlocal started
            if turns and not started:
                turns.release()
            started = True
            await send(message)

        with anyio.CancelScope() as work:
            # After the body, the only message is that the connection has closed.
            left.add_done_callback(lambda _: None if started else work.cancel())
            if turns:
                await turns.acquire()
            try:
                await self._app(scope, replay, send_and_end_turn)
            finally:
                if turns and not started:
                    turns.release()
                if turns:
                    self._release_memory_soon()

    def _release_memory_soon(self) -> None:
        """Waits for a pause, since the next of a run of large requests would need it again."""
        if self._release:
            self._release.cancel()
        self._release = asyncio.get_running_loop().call_later(_RELEASE_AFTER_S, release_memory)


def release_memory() -> None:
    """Hands freed memory back to the system, which Arrow and glibc would otherwise keep."""
    gc.collect()
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
