"""Listening on an address."""

import errno
import secrets
import signal
import socket
from contextlib import nullcontext, suppress
from ipaddress import ip_address
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from appraiser.model import load
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log
from appraiser.server.app import LOOPBACK_NAMES, create_app

USUAL_PORT = 8000


def run(folder: Path, host: str, port: int | None, token: str | None) -> None:
    """Serve the model in `folder` until interrupted."""
    _check_token(host, token)
    model = load(folder)
    app = create_app(model, token=token, hosts=_host_names(host))
    with _listen(host, USUAL_PORT if port is None else port) as listener:
        # Compiles the kernels, which the first visitor would otherwise wait for.
        model.explain([dict.fromkeys(model.plan.inputs)])
        log.info("Serving on %s (Ctrl-C stops)", _address(host, listener))
        _serve(app, listener)


def run_workbench(folder: Path, host: str, port: int | None, token: str | None, opens_browser: bool) -> None:
    """Serve the workbench, with its work in `folder`, until interrupted."""
    from appraiser.server.workbench.app import workbench
    from appraiser.server.workbench.launch import in_browser, link

    _check_token(host, token)
    token = token or secrets.token_urlsafe(32)
    # uvicorn raises the signal again once it has stopped, and the jobs are yet to be ended then.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        workbench(folder, token, _host_names(host)) as app,
        _listen(host, port) as listener,
    ):
        url = link(_address(host, listener), token)
        log.info("Your work is kept in %s. Open this link, and keep it to yourself (Ctrl-C stops):", folder.resolve())
        log.info(url)
        with in_browser(url, folder) if opens_browser else nullcontext():
            _serve(app, listener)


def _check_token(host: str, token: str | None) -> None:
    if not _is_loopback(host) and not token:
        raise AppraiserError(
            f"Other machines could reach {host!r}, and comparables show training rows. "
            "Set APPRAISER_TOKEN to a long random secret, or leave out --host."
        )
    if token and not all("!" <= character <= "~" for character in token):
        raise AppraiserError("The token travels in a header, so it must be ASCII with no spaces.")


def _listen(host: str, port: int | None) -> socket.socket:
    """Bound here, so that a busy port is one clear error and a free one can be announced. None takes any."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if port is not None or error.errno != errno.EADDRINUSE:
            raise
        return _listen(host, 0)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _serve(app: ASGIApp, listener: socket.socket) -> None:
    uvicorn.Server(uvicorn.Config(app, log_level="warning", server_header=False)).run([listener])


def _address(host: str, listener: socket.socket) -> str:
    return f"http://{_name(host)}:{listener.getsockname()[1]}"


def _host_names(host: str) -> list[str]:
    return [*LOOPBACK_NAMES, _name(host)] if _is_loopback(host) else ["*"]


def _name(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
