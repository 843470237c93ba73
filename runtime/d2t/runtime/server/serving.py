"""Runs the app under uvicorn until a signal stops it."""

import signal
import socket
import sys

import uvicorn
from starlette.types import ASGIApp

from d2t.runtime.errors import D2TError

_SWITCH_SECONDS = 0.001


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address[:2], family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        raise D2TError(f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port.") from None


def serve(app: ASGIApp, listener: socket.socket, announcement: str) -> None:
    """Returns after SIGTERM, once the work in flight is answered."""
    # A thread that wants the interpreter waits this long for a busy one, several times in each request.
    sys.setswitchinterval(_SWITCH_SECONDS)
    config = uvicorn.Config(
        app,
        interface="asgi3",
        ws="none",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
    )
    server = uvicorn.Server(config)
    # Once it has stopped, uvicorn raises the signal again for this handler. The default one would kill the process.
    signal.signal(signal.SIGTERM, server.handle_exit)
    print(announcement, file=sys.stderr, flush=True)
    server.run([listener])
