"""One model behind the API and the page."""

from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import Body, FastAPI, Request
from fastapi.responses import Response
from starlette.middleware.trustedhost import TrustedHostMiddleware

from appraiser.model import Model
from appraiser.runtime.threads import thread_count
from appraiser.server import schema, uploads
from appraiser.server.guards import Guard
from appraiser.server.listings import answers, typed_rows
from appraiser.server.options import AsOf, Explain, Options
from appraiser.server.predictor import MOST_JSON_BYTES, RefusingRoute, predictor_routes
from appraiser.views.pages import render

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
_PAGE_FILES = {
    "/": ("page/index.html", "text/html"),
    "/page.js": ("page/page.js", "text/javascript"),
    "/page.css": ("page/page.css", "text/css"),
}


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
    )
    app.router.route_class = RefusingRoute
    app.add_middleware(Guard, token=token)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)

    plan = model.plan
    Listing: Any = schema.listing_type(model)
    Listings: Any = Annotated[schema.one_or_many(Listing), Body()]
    Answer: Any = schema.answer_type(plan, model.market is not None)
    # Requests queue for a few threads, so memory does not grow with the crowd.
    threads = CapacityLimiter(thread_count())

    async def answer(body: Any, explain: bool, options: dict[str, Any], **reading: Any) -> list[dict[str, Any]]:
        return await to_thread.run_sync(answers, model, body, reading, explain, options, limiter=threads)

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

    app.include_router(predictor_routes(lambda: model))
    for path, (template, media_type) in _PAGE_FILES.items():
        app.add_route(path, _fixed(render(template), media_type), include_in_schema=False)
    return app


def _fixed(text: str, media_type: str) -> Callable[[Request], Response]:
    return lambda request: Response(text, media_type=media_type)
