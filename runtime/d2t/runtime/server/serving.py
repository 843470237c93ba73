"""Runs the app under uvicorn until a signal stops it."""

import signal
import socket
import sys
from functools import partial

import uvicorn
from starlette.types import ASGIApp

from d2t.runtime.errors import D2TError
from d2t.runtime.server.connection import Connection
from d2t.runtime.server.settings import Settings

_SWITCH_SECONDS = 0.001


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address[:2], family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        raise D2TError(f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port.") from None


def create_server(app: ASGIApp, settings: Settings) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        interface="asgi3",
        http=partial(Connection, settings.client_seconds),  # type: ignore[arg-type]
        timeout_keep_alive=settings.idle_seconds,
        ws="none",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
    )
    return uvicorn.Server(config)


def serve(server: uvicorn.Server, listener: socket.socket, announcement: str) -> None:
    """Returns after SIGTERM, once the work in flight is answered."""
    # A thread that wants the interpreter waits this long for a busy one, several times in each request.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # Once it has stopped, uvicorn raises the signal again for this handler. The default one would kill the process.
    signal.signal(signal.SIGTERM, server.handle_exit)
    print(announcement, file=sys.stderr, flush=True)
    server.run([listener])
