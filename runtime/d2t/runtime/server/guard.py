"""Stands before the routes: checks the key, bounds the queue and the body, and drops a request whose client leaves."""

import asyncio
import hmac
import time
from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from d2t.runtime.server.metrics import Metrics
from d2t.runtime.server.refusal import Refusal, busy
from d2t.runtime.server.settings import FULL_REQUESTS, SMALL_BODY, Settings

_CLIENT_LEFT = 499  # as nginx logs it


class Guard:
    """Guards a POST to any of `routes`. Other requests do no work, and their bodies are never read."""

    def __init__(self, app: ASGIApp, routes: Collection[str], settings: Settings, metrics: Metrics) -> None:
        self._app, self._routes, self._settings, self._metrics = app, routes, settings, metrics
        self._queue: set[Request] = set()
        self._large_bodies: dict[Request, int] = {}  # their sizes
        metrics.queued_requests.set_function(lambda: len(self._queue))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or scope["path"] not in self._routes:
            return await self._app(scope, receive, send)
        started, counted = time.perf_counter(), False

        def count(status: int) -> None:
            nonlocal counted
            if not counted:
                counted = True
                self._metrics.requests.labels(scope["path"], status).inc()
                if status == 200:
                    self._metrics.seconds.labels(scope["path"]).observe(time.perf_counter() - started)

        async def count_and_send(message: Message) -> None:
            if "status" in message:
                count(message["status"])  # first, so that a client that has its answer finds it in the metrics
            await send(message)

        try:
            await self._serve(Request(scope, receive), count_and_send)
        except Refusal as refusal:
            await refusal.response()(scope, receive, count_and_send)
        except ClientDisconnect:
            count(_CLIENT_LEFT)
        finally:
            count(500)

    async def _serve(self, request: Request, send: Send) -> None:
        check_key(request.headers, self._settings.key)
        try:
            self._admit(request, int(request.headers.get("content-length", 0)))
            await self._answer(request, await self._read(request), send)
        finally:
            self._release(request)

    def _release(self, request: Request) -> None:
        self._queue.discard(request)
        self._large_bodies.pop(request, None)

    def _admit(self, request: Request, size: int) -> None:
        """Find room for a request whose body is at least this large."""
        max_body, max_queue = self._settings.max_body, self._settings.max_queue
        if size > max_body:
            advice = "Send less at a time, or start the server with a larger --max-body."
            raise Refusal(413, f"The body is over the limit of {max_body:,} bytes. {advice}")
        if request not in self._queue and len(self._queue) >= max_queue:
            raise busy()
        self._queue.add(request)
        if size > max(SMALL_BODY, self._large_bodies.get(request, 0)):
            self._large_bodies[request] = size
            if sum(self._large_bodies.values()) > FULL_REQUESTS * max_body:
                raise busy()

    async def _read(self, request: Request) -> bytearray:
        body, seconds = bytearray(), self._settings.client_seconds
        try:
            async with asyncio.timeout(seconds):
                async for chunk in request.stream():
                    body += chunk
                    self._admit(request, len(body))  # A chunked body does not say how long it is.
        except TimeoutError:
            message = f"The body did not arrive within {seconds:g} seconds."
            raise Refusal(408, message, headers={"Connection": "close"}) from None
        return body

    async def _answer(self, request: Request, body: bytearray, send: Send) -> None:
        async def replay() -> Message:
            return {"type": "http.request", "body": body}

        async def send_and_release(message: Message) -> None:
            await send(message)
            if message["type"] == "http.response.body" and not message.get("more_body"):
                self._release(request)  # The client's next request can arrive before this task has ended.

        async def watch() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass

        answering = asyncio.ensure_future(self._app(request.scope, replay, send_and_release))
        watching = asyncio.ensure_future(watch())
        try:
            await asyncio.wait([answering, watching], return_when=asyncio.FIRST_COMPLETED)
            if not answering.done():
                raise ClientDisconnect
            answering.result()
        finally:
            answering.cancel()
            watching.cancel()


def check_key(headers: Headers, key: str | None) -> None:
    if key is None:
        return
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(), key.encode()):
        message = "The key is missing or wrong. Send the header 'Authorization: Bearer KEY'."
        raise Refusal(401, message, headers={"WWW-Authenticate": "Bearer"})
