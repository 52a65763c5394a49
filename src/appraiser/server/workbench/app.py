"""The workbench as an ASGI app."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path

from fastapi import FastAPI, HTTPException
from fastapi.responses import Response
from filelock import FileLock, Timeout
from starlette.middleware.trustedhost import TrustedHostMiddleware

from appraiser.runtime.errors import AppraiserError
from appraiser.server.predictor import predictor_routes
from appraiser.server.workbench import actions, screens
from appraiser.server.workbench.launch import LaunchGuard
from appraiser.server.workbench.problems import HANDLERS
from appraiser.server.workbench.runner import Runner
from appraiser.server.workbench.workspace import Workspace

_MOST_FORM_BYTES = 100_000
_ASSETS = {
    Path(asset).name: asset
    for asset in (
        *("style.css", "grid/grid.css", "grid/grid.js", "page/predictor.css", "page/predictor.js"),
        *(f"workbench/static/{name}" for name in ("workbench.css", "workbench.js", "idiomorph.min.js")),
    )
}


@contextmanager
def workbench(folder: Path, token: str, hosts: Sequence[str]) -> Iterator[FastAPI]:
    """The app for the work in `folder`. Its jobs end with the block."""
    workspace = Workspace(folder)
    try:
        sole_use = FileLock(workspace.folder / ".appraiser-workbench.lock").acquire(blocking=False)
    except Timeout:
        raise AppraiserError(
            f"Another workbench has {workspace.folder} open. Use its link, or choose another --workspace."
        ) from None
    app = FastAPI(max_body_size=_MOST_FORM_BYTES, openapi_url=None, exception_handlers=HANDLERS)
    app.add_middleware(LaunchGuard, token=token)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    app.get("/static/{name}")(_asset)
    app.include_router(actions.router)
    app.include_router(screens.router)
    app.include_router(predictor_routes(screens.current_model), prefix="/work/{id}/model")
    with sole_use, closing(Runner(workspace)) as app.state.runner:
        yield app


def _asset(name: str) -> Response:
    if name not in _ASSETS:
        raise HTTPException(404)
    content = files("appraiser.views").joinpath(f"templates/{_ASSETS[name]}").read_bytes()
    return Response(content, media_type="text/css" if name.endswith(".css") else "text/javascript")
