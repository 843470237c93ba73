"""Bounds a client's connection. uvicorn itself times only the silence after an answer."""

from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from d2t.runtime.server.settings import MOST_HEADER_BYTES


class Connection(HttpToolsProtocol):
    """From connecting, and from each answer, a client has `seconds` to read it all and send its next headers."""

    def __init__(self, seconds: float, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._seconds = seconds
        self._clock = self.loop.call_later(seconds, self._drop_if_stalled)
        self._header_bytes: int | None = None  # None unless headers are arriving

    def data_received(self, data: bytes) -> None:
        if self._header_bytes is not None:
            self._header_bytes += len(data)
        super().data_received(data)
        if (self._header_bytes or 0) > MOST_HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The headers are over the limit of {MOST_HEADER_BYTES:,} bytes.")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._header_bytes = 0

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        self._header_bytes = None

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._clock.cancel()
        self._clock = self.loop.call_later(self._seconds, self._drop_if_stalled)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._clock.cancel()

    def _drop_if_stalled(self) -> None:
        is_being_served = self.cycle and not self.cycle.response_complete
        if self.transport.get_write_buffer_size() or not is_being_served:
            self.transport.abort()
