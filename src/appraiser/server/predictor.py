"""The form that prices one listing or a file, and its routes, for a model that is looked up with each request.

To put it in another app, under any prefix, give a FastAPI dependency that finds the model:

    def model_of(project: str) -> Model: ...

    app.include_router(predictor_routes(model_of), prefix="/projects/{project}")

A page then loads `page/predictor.js` (a module) and `page/predictor.css` of views/templates, after `style.css`, and has

    <price-predictor base="/projects/shop/"></price-predictor>

The element fetches its forms from `base` and sends cookies, and its `token` property if that is set. The answer's bars
need a policy that allows style attributes.
"""

import json
from collections.abc import Awaitable, Callable, Coroutine
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Body, Depends, Request, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.routing import APIRoute
from pydantic import ValidationError

from appraiser.model import Model
from appraiser.model.options import pairs
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.threads import thread_count
from appraiser.server import schema, uploads
from appraiser.server.listings import answers
from appraiser.server.options import AsOf, Options, Rename, Values
from appraiser.tables.writing import SUFFIXES
from appraiser.views.pages import render

MOST_JSON_BYTES = 4_000_000
_MOST_PROBLEMS = 20


class RefusingRoute(APIRoute):
    """Answers bad input with status 422 and JSON, whatever the app around it does with errors."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_or_refuse(request: Request) -> Response:
            try:
                return await handle(request)
            except RequestValidationError as error:
                return _bad_fields(error)
            except AppraiserError as error:
                return JSONResponse({"detail": str(error)}, 422)

        return handle_or_refuse


def predictor_routes(find_model: Callable[..., Model | Awaitable[Model]]) -> APIRouter:
    router = APIRouter(route_class=RefusingRoute)
    Found: Any = Annotated[Model, Depends(find_model)]
    # Requests queue for a few threads, so memory does not grow with the crowd. A file never holds up a listing.
    listing_threads, file_threads = CapacityLimiter(thread_count()), CapacityLimiter(1)

    @router.get("/page/forms", include_in_schema=False)
    def forms(model: Found) -> HTMLResponse:
        return HTMLResponse(render("page/forms.html", plan=model.plan, suffixes=SUFFIXES, most=uploads.MOST_BYTES))

    @router.post("/page/answer", max_body_size=MOST_JSON_BYTES, include_in_schema=False)
    async def answer(model: Found, fields: Annotated[dict[str, Any], Body()]) -> HTMLResponse:
        return HTMLResponse(await to_thread.run_sync(_answer_html, model, fields, limiter=listing_threads))

    @router.post("/predict/file", max_body_size=uploads.MOST_BYTES, response_class=Response)
    async def predict_file(
        model: Found, file: UploadFile, options: Options, values: Values = (), rename: Rename = (), as_of: AsOf = None
    ) -> Response:
        """Return the file in its own format, with the estimates added."""
        reading = {"values": pairs(values, "set"), "rename": pairs(rename, "map"), "as_of": as_of}
        return await to_thread.run_sync(uploads.appraised, model, file, reading, options, limiter=file_threads)

    return router


def _answer_html(model: Model, fields: dict[str, Any]) -> str:
    try:
        listing = schema.listing_type(model).model_validate(fields)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error
    (answer,) = answers(model, listing, {"typed_rows": [0]}, explain=True, options={})
    return render("page/answer.html", plan=model.plan, answer=answer)


def _bad_fields(error: RequestValidationError) -> Response:
    """FastAPI's own reply repeats the input, which may be megabytes long or hold what JSON cannot, such as NaN."""
    problems = [
        {"loc": problem["loc"], "msg": problem["msg"].removeprefix("Value error, "), "type": problem["type"]}
        for problem in error.errors()[:_MOST_PROBLEMS]
    ]
    return Response(json.dumps({"detail": problems}), 422, media_type="application/json")
