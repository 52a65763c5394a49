"""Saying what went wrong with a request, and what to do."""

from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from appraiser.runtime.errors import AppraiserError
from appraiser.server.workbench.workspace import NoSuchWorkError
from appraiser.views.pages import render

MOST_UPLOAD_BYTES = 200_000_000
TOO_LARGE = (
    f"That is too large: the page takes {MOST_UPLOAD_BYTES // 10**6} MB at a time. "
    "Pack the file as a zip, or use the appraiser command, which has no such limit."
)
_BY_STATUS = {404: "There is no such page. The work may have been deleted.", 413: TOO_LARGE}


def problem(request: Request, status: int, message: str, home: str | None = None) -> Response:
    """A page for a person who followed a link, and JSON for a script."""
    if "text/html" in request.headers.get("accept", ""):
        return HTMLResponse(render("workbench/problem.html", message=message, home=home), status)
    return JSONResponse({"detail": message}, status)


def _answer(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException(status_code=status):
            message = _BY_STATUS.get(status, error.detail)
        case NoSuchWorkError():
            status, message = 404, _BY_STATUS[404]
        case RequestValidationError():
            status, message = 422, "The page sent something that the workbench cannot use. Reload it and try again."
        case OSError():
            status, message = 500, f"A file could not be read or written: {error}"
        case _:
            status, message = 422, str(error)
    return problem(request, status, message, home=f"{request.scope.get('root_path', '')}/")


HANDLERS: dict[Any, Any] = dict.fromkeys(
    (HTTPException, ClientDisconnect, NoSuchWorkError, RequestValidationError, AppraiserError, OSError), _answer
)
