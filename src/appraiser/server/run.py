"""Listening on an address."""

import socket
from ipaddress import ip_address
from pathlib import Path

import uvicorn

from appraiser.model import load
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log
from appraiser.server.app import LOOPBACK_NAMES, create_app


def run(folder: Path, host: str, port: int, token: str | None) -> None:
    """Serve the model in `folder` until interrupted."""
    is_loopback = _is_loopback(host)
    if not is_loopback and not token:
        raise AppraiserError(
            f"Other machines could reach {host!r}, and comparables show training rows. "
            "Set APPRAISER_TOKEN to a long random secret, or leave out --host."
        )
    if token and not all("!" <= character <= "~" for character in token):
        raise AppraiserError("The token travels in a header, so it must be ASCII with no spaces.")
    model = load(folder)
    family, name = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    app = create_app(model, token=token, hosts=[*LOOPBACK_NAMES, name] if is_loopback else ["*"])
    # Bound here, so that a busy port is one clear error and --port 0 can be announced.
    with socket.create_server((host, port), family=family) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # Compiles the kernels, which the first visitor would otherwise wait for.
        model.explain([dict.fromkeys(model.plan.inputs)])
        log.info("Serving on http://%s:%d (Ctrl-C stops)", name, listener.getsockname()[1])
        uvicorn.Server(uvicorn.Config(app, log_level="warning", server_header=False)).run([listener])


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
