"""Puts the routes together."""

from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client.exposition import choose_encoder
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import ASGIApp

from d2t.runtime.server.api import add_api
from d2t.runtime.server.guard import Guard, check_key
from d2t.runtime.server.models import Models
from d2t.runtime.server.openapi import describe
from d2t.runtime.server.page import add_page
from d2t.runtime.server.playground import add_playground
from d2t.runtime.server.refusal import Refusal
from d2t.runtime.server.schemas import Health
from d2t.runtime.server.settings import Settings


def create_app(models: Models, settings: Settings) -> ASGIApp:
    app = FastAPI(
        title="d2t",
        summary="Turns data into English that cannot misstate the data.",
        version=version("d2t"),
        docs_url=None,  # FastAPI's two pages load their scripts from the internet.
        redoc_url=None,
        exception_handlers={Refusal: _refused, HTTPException: _no_route},
    )
    add_api(app, models, settings)

    @app.get("/healthz", operation_id="health")
    async def health() -> Health:
        """The server listens only once its models are loaded, so any answer means that it is ready."""
        return Health(status="ready", tasks=models.tasks)

    @app.get("/metrics", operation_id="metrics", response_class=PlainTextResponse)
    async def metrics(request: Request) -> Response:
        """For Prometheus."""
        check_key(request.headers, settings.key)
        encode, content_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(models.metrics.registry), media_type=content_type)

    if settings.playground:
        add_playground(app, models)
        add_page(app)
    schema = describe(app, settings)
    app.openapi = lambda: schema  # type: ignore[method-assign]
    working = {route.path for route in app.routes if isinstance(route, Route) and "POST" in (route.methods or ())}
    return Guard(app, working, settings, models.metrics)


async def _refused(_: Request, refusal: Refusal) -> Response:
    return refusal.response()


async def _no_route(request: Request, error: HTTPException) -> Response:
    advice = "The page needs --playground. " if request.url.path == "/" and error.status_code == 404 else ""
    return Refusal(error.status_code, f"{error.detail}. {advice}See /openapi.json.", headers=error.headers).response()
