"""The routes."""

import json
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import Body, Depends, FastAPI, Query, Request, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from pydantic import BaseModel
from starlette.middleware.trustedhost import TrustedHostMiddleware

from appraiser.model import Model
from appraiser.model.options import pairs, shares
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.threads import thread_count
from appraiser.server import schema, uploads
from appraiser.server.guards import Guard
from appraiser.server.listings import lacking, table_of, typed_rows
from appraiser.tables.writing import SUFFIXES
from appraiser.views.pages import render

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
MOST_JSON_BYTES = 4_000_000
_PAGE_FILES = {
    "/": ("page/index.html", "text/html"),
    "/page.js": ("page/page.js", "text/javascript"),
    "/page.css": ("page/page.css", "text/css"),
    "/page/forms": ("page/forms.html", "text/html"),
}

Level = Annotated[float, Query(gt=0, lt=1, description="The share of real values that ranges should hold.")]
Ending = Annotated[float | None, Query(alias="round", ge=0, description="A shop price's ending, such as 0.99.")]
Explain = Annotated[bool, Query(description="Add the reasons and the most comparable training listings.")]
Quantiles = Annotated[str, Query(description="Shares such as 0.1,0.9, which add q10 and q90.")]
Expected = Annotated[bool, Query(description="Add the mean, which adds up over a stock.")]
Values = Annotated[tuple[str, ...], Query(alias="set", description="COL=VALUE, for every row.")]
Rename = Annotated[tuple[str, ...], Query(alias="map", description="FILE_COL=MODEL_COL.")]
AsOf = Annotated[str | None, Query(max_length=60, description="For a dated model: the date to price for, or today.")]


async def _options(
    level: Level = 0.8, ending: Ending = None, quantiles: Quantiles = "", expected: Expected = False
) -> dict[str, Any]:
    return {"level": level, "round_to": ending, "quantiles": shares(quantiles, "quantiles"), "expected": expected}


Options = Annotated[dict[str, Any], Depends(_options)]


def create_app(model: Model, *, token: str | None = None, hosts: Sequence[str] = LOOPBACK_NAMES) -> FastAPI:
    """An ASGI app that answers requests for `hosts`, and only those that bear `token` if there is one."""
    app = FastAPI(
        title="Appraiser",
        description=f"JSON may have {MOST_JSON_BYTES // 10**6} MB, and an upload {uploads.MOST_BYTES // 10**6} MB.",
        version=version("appraiser"),
        max_body_size=MOST_JSON_BYTES,
        # These two pages would load their scripts from another site.
        docs_url=None,
        redoc_url=None,
        exception_handlers={RequestValidationError: _bad_fields, AppraiserError: _refusal},
    )
    app.add_middleware(Guard, token=token)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)

    plan = model.plan
    Listing: Any = schema.listing_type(plan, model.market.matched_by if model.market else ())
    Listings: Any = Annotated[schema.one_or_many(Listing), Body()]
    Answer: Any = schema.answer_type(plan, model.market is not None)
    # Requests queue for a few threads, so memory does not grow with the crowd. A file never holds up a listing.
    listing_threads, file_threads = CapacityLimiter(thread_count()), CapacityLimiter(1)

    async def answer(body: Any, explain: bool, options: dict[str, Any], **reading: Any) -> list[dict[str, Any]]:
        return await to_thread.run_sync(_answers, model, body, reading, explain, options, limiter=listing_threads)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.post("/predict", response_model=Answer | list[Answer], response_model_exclude_unset=True)
    async def predict(
        body: Listings, request: Request, options: Options, explain: Explain = False, as_of: AsOf = None
    ) -> Any:
        """Appraise one listing, or an array of them."""
        reading = {"typed_rows": typed_rows(plan, await request.json()), "as_of": as_of}
        if isinstance(body, list):
            return await answer(body, explain, options, **reading) if body else []
        return (await answer(body, explain, options, **reading))[0]

    @app.post("/predict/file", max_body_size=uploads.MOST_BYTES, response_class=Response)
    async def predict_file(
        file: UploadFile, options: Options, values: Values = (), rename: Rename = (), as_of: AsOf = None
    ) -> Response:
        """Return the file in its own format, with the estimates added."""
        reading = {"values": pairs(values, "set"), "rename": pairs(rename, "map"), "as_of": as_of}
        return await to_thread.run_sync(uploads.appraised, model, file, reading, options, limiter=file_threads)

    @app.post("/page/answer", include_in_schema=False)
    async def page_answer(listing: Listing) -> HTMLResponse:
        (reply,) = await answer(listing, explain=True, options={}, typed_rows=[0])
        return HTMLResponse(render("page/answer.html", plan=plan, answer=reply))

    for path, (template, media_type) in _PAGE_FILES.items():
        text = render(template, plan=plan, suffixes=SUFFIXES, megabytes=uploads.MOST_BYTES // 10**6)
        app.add_route(path, _fixed(text, media_type), include_in_schema=False)
    return app


def _answers(
    model: Model, body: BaseModel | list[BaseModel], reading: dict[str, Any], explain: bool, options: dict[str, Any]
) -> list[dict[str, Any]]:
    listings = model.read(table_of(model.plan, body), source=None, **reading)
    answers = model.appraise(listings, **options).to_dicts()
    for row, listing in enumerate(body if isinstance(body, list) else [body]):
        understood = listings.understood.get(row, {})
        missing = [name for name in lacking(model.plan, listing) if name not in understood]
        answers[row] |= {key: value for key, value in [("understood", understood), ("missing", missing)] if value}
    if explain:
        for answer, explanation in zip(answers, model.explain(listings), strict=True):
            answer.update(reasons=explanation.reasons, comparables=explanation.comparables)
    return answers


def _fixed(text: str, media_type: str) -> Callable[[Request], Response]:
    return lambda request: Response(text, media_type=media_type)


async def _bad_fields(request: Request, error: RequestValidationError) -> Response:
    """FastAPI's own reply repeats the input, which may be megabytes long or hold what JSON cannot, such as NaN."""
    problems = [
        {"loc": problem["loc"], "msg": problem["msg"].removeprefix("Value error, "), "type": problem["type"]}
        for problem in error.errors()[:20]
    ]
    return Response(json.dumps({"detail": problems}), 422, media_type="application/json")


async def _refusal(request: Request, error: AppraiserError) -> Response:
    return JSONResponse({"detail": str(error)}, 422)
