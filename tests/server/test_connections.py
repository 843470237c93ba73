"""Clients that stall, against the real server with an app that gives answers of any size."""

import socket
import threading
import time
from contextlib import ExitStack, suppress

import pytest
from fastapi import FastAPI, Response

from d2t.runtime.server.serving import create_server
from d2t.runtime.server.settings import Settings

LARGE = 30_000_000  # more than the sockets' own buffers hold


@pytest.fixture
def client_of():
    app = FastAPI()

    @app.get("/{size}")
    async def answer(size: int):
        return Response(bytes(size))

    with ExitStack() as stack:

        def start(**settings):
            server, listener = create_server(app, Settings(**settings)), socket.create_server(("127.0.0.1", 0))
            address, thread = listener.getsockname(), threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return stack.enter_context(socket.create_connection(address, timeout=30)), server.server_state

        yield start


def request(size, *headers):
    return "\r\n".join([f"GET /{size} HTTP/1.1", "Host: d2t", *headers, "", ""]).encode()


def all_that_comes(client):
    received = bytearray()
    with suppress(ConnectionError):
        while block := client.recv(1 << 20):
            received += block
    return received


def test_a_client_that_never_speaks_is_dropped(client_of):
    client, _ = client_of(client_seconds=0.1)
    assert all_that_comes(client) == b""


def test_a_client_that_falls_silent_after_an_answer_is_dropped(client_of):
    client, _ = client_of(idle_seconds=0.1)
    client.sendall(request(1))
    assert all_that_comes(client).startswith(b"HTTP/1.1 200")


@pytest.mark.parametrize("before", [b"", request(1)], ids=["first", "second"])
def test_headers_that_trickle_in_are_cut_off(client_of, before):
    client, _ = client_of(client_seconds=0.2)
    client.sendall(before + b"GET /1 HTTP/1.1\r\nCookie: ")
    with pytest.raises(ConnectionError):
        for _ in range(1500):
            client.sendall(b"a")
            time.sleep(0.02)


def test_headers_have_a_limit(client_of):
    client, _ = client_of()
    client.sendall(request(0, f"Cookie: {'a' * 60_000}"))
    assert client.recv(1000).startswith(b"HTTP/1.1 200")
    with suppress(ConnectionError):
        client.sendall(request(1, f"Cookie: {'a' * 1_000_000}"))
    assert b"over the limit of 64,000 bytes" in all_that_comes(client)


@pytest.mark.parametrize(("connection", "requests"), [("keep-alive", 1), ("close", 1), ("keep-alive", 2)])
def test_an_answer_that_is_not_read_is_given_up(client_of, connection, requests):
    client, state = client_of(client_seconds=1)
    client.sendall(request(LARGE, f"Connection: {connection}") * requests)
    assert client.recv(12) == b"HTTP/1.1 200"
    deadline = time.monotonic() + 30
    while state.connections:
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert len(all_that_comes(client)) < LARGE
