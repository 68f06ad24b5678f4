"""Runs the app under uvicorn, and ends requests that stop arriving."""

import asyncio
import gc
import logging
import socket
from dataclasses import replace

import h11
import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from memfabric.auth.exposure import fit_to_serve
from memfabric.errors import Invalid
from memfabric.settings import Settings
from memfabric.web.logs import log_discreetly

log = logging.getLogger(__name__)
STALL_SECONDS = 30.0
_LEAST_BYTES = 1024  # This much must arrive in that time, or a trickle could hold a connection too.
_TIMED_OUT = b"HTTP/1.1 408 Request Timeout\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"


def serve(settings: Settings) -> None:
    settings = fit_to_serve(settings)
    with _listen(settings.host, settings.port) as listener:
        gc.disable()  # What is made at the start stays, so the collector need never look at it.
        from memfabric.web.app import build_app  # Takes seconds, so the refusals above come first.

        log_discreetly()
        settings = replace(settings, port=listener.getsockname()[1])
        app = build_app(settings)
        config = uvicorn.Config(
            app,
            lifespan="on",
            http=ReadTimeoutProtocol,
            ws="none",
            log_config=None,
            access_log=False,  # Paths and queries hold the user's words.
            server_header=False,
            timeout_keep_alive=75,  # Longer than a proxy's, or it reuses a connection as we close it.
            timeout_graceful_shutdown=5,
        )
        gc.freeze()
        gc.enable()
        files = settings.memory_dir or settings.data_dir / "memory"
        log.info("Serving %s/mcp from %s, with its history in %s", settings.url, files, settings.data_dir)
        if settings.on_railway and not settings.server_url:
            log.warning("This service has no public domain yet. Generate one, then deploy again.")
        server = uvicorn.Server(config)
        app.state.is_stopping = lambda: server.should_exit  # Ends the requests that wait for news.
        server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except (OSError, OverflowError, ValueError) as error:
        raise Invalid(f"Cannot listen on {host}, port {port}: {error}. Choose another --port or --host.") from None
    # asyncio sets this only on sockets of its own making. Without it, each reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class ReadTimeoutProtocol(H11Protocol):
    """Ends a request that stops arriving, which would hold a connection for ever. Uvicorn times only idle ones."""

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
        if self.flow.read_paused:  # The server is behind, and not the client.
            self._restart_timer()
            return
        if self.conn.our_state in (h11.IDLE, h11.SEND_RESPONSE):
            self.transport.write(_TIMED_OUT)
        self.transport.close()
