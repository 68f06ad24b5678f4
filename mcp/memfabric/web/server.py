"""Runs the app under uvicorn."""

import gc
import logging
import socket
from dataclasses import replace

import uvicorn

from memfabric.auth.exposure import fit_to_serve
from memfabric.errors import Invalid
from memfabric.settings import Settings
from memfabric.web.logs import log_discreetly
from memfabric.web.timeouts import ReadTimeoutProtocol

log = logging.getLogger(__name__)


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
        log.info("Serving %s/mcp from %s", settings.url, settings.data_dir)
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
