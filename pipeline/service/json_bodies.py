"""Refuses JSON that would take far more memory parsed than as text, before it is parsed."""

from collections.abc import Callable, Coroutine
from typing import Any

import numpy as np
from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute

from pipeline.service.limits import JSON_DEPTH, JSON_VALUES
from pipeline.service.problems import too_large

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},'))


def structure_of(text: bytes) -> bytes:
    """The brackets, braces and commas of UTF-8 JSON that lie outside its strings."""
    unescaped = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE), np.uint8)
    quotes = marks == ord('"')
    return bytes(marks[~(quotes | np.logical_xor.accumulate(quotes))])


def check_json(text: bytes) -> None:
    """Raises status 413 for JSON with too many values, or nested too deeply."""
    structure = structure_of(text)
    if structure.count(b",") + structure.count(b"[") + structure.count(b"{") > JSON_VALUES:
        raise too_large("The request", f"{JSON_VALUES:,} JSON values")
    depth = 0
    for mark in structure.replace(b",", b""):
        depth += 1 if mark in b"[{" else -1
        if depth > JSON_DEPTH:
            raise HTTPException(413, f"The JSON is nested more than {JSON_DEPTH} deep; flatten it.")
        if depth < 0:
            return


class _LimitedRequest(Request):
    async def json(self) -> Any:
        text = await self.body()
        if b"\0" in text[:4]:
            # Python would take it for UTF-16, in which the check cannot tell where strings end.
            raise HTTPException(400, "The body is not UTF-8; send JSON in that encoding.")
        check_json(text)
        return await super().json()


class LimitedJsonRoute(APIRoute):
    """A route whose JSON body passes ``check_json`` first."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_limited(request: Request) -> Response:
            return await handle(_LimitedRequest(request.scope, request.receive))

        return handle_limited
