"""The launch token: from the printed link to a cookie, without which nothing but the page's own assets is served."""

import os
import secrets
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from appraiser.server.guards import HEADERS, adding_headers, is_from_another_site
from appraiser.server.workbench.problems import problem
from appraiser.views.pages import render

_COOKIE = "appraiser"
_POLICY = (
    b"default-src 'self'; style-src-attr 'unsafe-inline'; img-src data:; "
    b"base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = list((dict(HEADERS) | {b"content-security-policy": _POLICY, b"referrer-policy": b"same-origin"}).items())
_NO_TOKEN = (
    "This page needs its link. Open the one that “appraiser serve” printed when it last started: "
    "it changes at each start, so that nobody else on this computer can read your files."
)


def link(address: str, token: str) -> str:
    return f"{address}/?{urlencode({'token': token})}"


@contextmanager
def in_browser(url: str, folder: Path) -> Iterator[None]:
    """Open the link through a private file, since every user of the machine can read a browser's command line."""
    file = folder.resolve() / f"open-{secrets.token_hex(4)}.html"
    with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="utf-8") as stream:
        stream.write(render("workbench/forward.html", url=url))
    try:
        # A browser that runs in the terminal would not return.
        threading.Thread(target=webbrowser.open, args=(file.as_uri(),), daemon=True).start()
        yield
    finally:
        file.unlink(missing_ok=True)


@dataclass
class LaunchGuard:
    """A browser sends a host's cookies to all its ports. So the app lies under a path that only the token tells, and
    the cookie is for that path: a server of another user never gets it, and two workbenches keep theirs apart."""

    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = None
        if scope["type"] == "http" and not scope["path"].startswith("/static/"):
            scope["root_path"] = f"/{self._digest('path')[:12]}"
            answer = self._answer(Request(scope), scope["root_path"])
        await (answer or self.app)(scope, receive, adding_headers(send, _HEADERS))

    def _answer(self, request: Request, root: str) -> Response | None:
        """None lets the request through."""
        path, cookie = request.scope["path"], self._digest("cookie")
        is_linked_from_elsewhere = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if path == "/" and _are_equal(request.query_params.get("token", ""), self.token):
            # After a redirect from a link on another site, a browser would still count as coming from there.
            entry = HTMLResponse(render("workbench/forward.html", url=f"{root}/"), headers={"location": f"{root}/"})
            entry.status_code = 200 if is_linked_from_elsewhere else 303
            entry.set_cookie(_COOKIE, cookie, path=f"{root}/", httponly=True, samesite="strict")
            return entry
        if not path.startswith(f"{root}/") or not _are_equal(request.cookies.get(_COOKIE, ""), cookie):
            return problem(request, 401, _NO_TOKEN)
        if is_from_another_site(request.headers) or is_linked_from_elsewhere:
            return problem(request, 403, "Pages of other sites may not use the workbench. Open it by its own link.")
        return None

    def _digest(self, purpose: str) -> str:
        return sha256(f"{purpose} {self.token}".encode()).hexdigest()


def _are_equal(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
