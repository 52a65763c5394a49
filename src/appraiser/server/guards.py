"""Who may ask. Comparables are training rows, so the model answers only its own machine or the holder of a token."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# These say nothing about the model, and the page must load before it can ask for a token.
_OPEN_PATHS = {"/", "/health", "/page.css", "/page.js"}
HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


def is_from_another_site(headers: Headers) -> bool:
    """Another port of this host is another site too."""
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


def adding_headers(send: Send, defaults: Sequence[tuple[bytes, bytes]] = HEADERS) -> Send:
    """A response that has one of these headers keeps its own."""

    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            own = {name for name, _ in message["headers"]}
            message["headers"] = [*message["headers"], *(header for header in defaults if header[0] not in own)]
        await send(message)

    return send_with_headers


@dataclass
class Guard:
    """Middleware, not a dependency, so that a stranger is turned away before any of their body is read."""

    app: ASGIApp
    token: str | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, adding_headers(send))

    def _refusal(self, scope: Scope) -> Response | None:
        if scope["path"] in _OPEN_PATHS:
            return None
        headers = Headers(scope=scope)
        if self.token:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not secrets.compare_digest(given.encode(), self.token.encode()):
                detail = "Send the server's token as 'Authorization: Bearer TOKEN'."
                return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        elif is_from_another_site(headers):
            return JSONResponse({"detail": "Pages of other sites may not use this server."}, 403)
        return None
