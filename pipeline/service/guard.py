"""Refuses requests from other sites' pages before any route runs, and adds security headers."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pipeline.service.problems import problem

_PORT = re.compile(r":\d*$")
# Swagger UI's style sheet holds its icons as data.
_POLICY = b"default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
_ADDED_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    # Another release, or another model, may be served at this address tomorrow.
    (b"cache-control", b"no-cache"),
]


@dataclass
class Guard:
    app: ASGIApp
    hosts: Collection[str] | None
    """The names that the service answers to; any, for None."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_ADDED_HEADERS]
            await send(message)

        headers = Headers(scope=scope)
        try:
            self._check_host(headers.get("host", ""))
            if scope["method"] not in ("GET", "HEAD"):
                _check_origin(headers)
        except HTTPException as error:
            await problem(error.status_code, error.detail)(scope, receive, send_with_headers)
        else:
            await self.app(scope, receive, send_with_headers)

    def _check_host(self, host: str) -> None:
        """A site can point its own name at a loopback address, but the name still shows here."""
        if self.hosts is not None and _PORT.sub("", host).strip("[]").lower() not in self.hosts:
            raise HTTPException(
                403, f"This service is for this machine alone; call it as localhost, not {host!r}."
            )


def _check_origin(headers: Headers) -> None:
    """Browsers let any page post a form anywhere, but say where it came from."""
    if site := headers.get("sec-fetch-site"):
        foreign = site not in ("same-origin", "none")
    else:
        origin = headers.get("origin")
        foreign = origin is not None and origin.partition("://")[2] != headers.get("host")
    if foreign:
        raise HTTPException(403, "Pages of other sites may not use this service; open its own.")
