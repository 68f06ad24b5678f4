"""Ends requests that stop arriving, each of which would hold a connection, and perhaps a file, for ever."""

import asyncio

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

STALL_SECONDS = 30.0
_LEAST_BYTES = 1024  # In that time, or a trickle would do as well.
_TIMED_OUT = b"HTTP/1.1 408 Request Timeout\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"


class ReadTimeoutProtocol(H11Protocol):
    """Uvicorn's own times only the pause between two requests."""

    _timer: asyncio.TimerHandle | None = None
    _received = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._restart_timer()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._received += len(data)
        if not self._awaits_request():
            self._stop_timer()
        elif not self._timer or self._received >= _LEAST_BYTES:
            self._restart_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def _awaits_request(self) -> bool:
        return self.conn.their_state in (h11.IDLE, h11.SEND_BODY) and not self.timeout_keep_alive_task

    def _restart_timer(self) -> None:
        self._stop_timer()
        self._timer, self._received = self.loop.call_later(STALL_SECONDS, self._give_up), 0

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _give_up(self) -> None:
        if self.flow.read_paused:  # It is we who are behind.
            self._restart_timer()
            return
        if self.conn.our_state in (h11.IDLE, h11.SEND_RESPONSE):
            self.transport.write(_TIMED_OUT)
        self.transport.close()
