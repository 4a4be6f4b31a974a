"""Limits on a request's head. Uvicorn would wait for one, and hold it in memory, without end."""

import asyncio
from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

SECONDS_FOR_A_HEAD = 20
MAX_HEAD = 64_000


class BoundedHeadProtocol(HttpToolsProtocol):
    """Uvicorn's HTTP protocol, with a deadline and a size limit for headers."""

    _head_timer: asyncio.TimerHandle | None = None
    _head_size: int | None = None
    """None unless a head has begun and not ended."""
    _read_ended_a_request = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._read_ended_a_request = False
        super().data_received(data)
        # Bytes that came with the end of an earlier request may be its body.
        if self._head_size is not None and not self._read_ended_a_request:
            self._head_size += len(data)
        if (self._head_size or 0) > MAX_HEAD:
            message = f"The request's headers are larger than {MAX_HEAD:,} bytes."
            self._close_with(HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, message)
        elif self.cycle is None or self.cycle.response_complete:
            self._start_timer()  # Any byte stops uvicorn's own timer for an idle connection.

    def on_message_begin(self) -> None:
        self._head_size = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_size = None
        self._stop_timer()
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._read_ended_a_request = True
        super().on_message_complete()

    def _start_timer(self) -> None:
        if self._head_timer is None:
            self._head_timer = self.loop.call_later(SECONDS_FOR_A_HEAD, self._time_out)

    def _stop_timer(self) -> None:
        if self._head_timer:
            self._head_timer.cancel()
            self._head_timer = None

    def _time_out(self) -> None:
        if self._head_size is None:
            self.transport.close()
        else:
            message = f"The request's headers took more than {SECONDS_FOR_A_HEAD} s to arrive."
            self._close_with(HTTPStatus.REQUEST_TIMEOUT, message)

    def _close_with(self, status: HTTPStatus, message: str) -> None:
        if not self.transport.is_closing():
            head = f"HTTP/1.1 {status.value} {status.phrase}\r\ncontent-type: text/plain\r\n"
            self.transport.write(f"{head}connection: close\r\n\r\n{message}".encode())
            self.transport.close()
