from dataclasses import replace

from memfabric.settings import Settings


def command(*, host: str | None = None, port: int | None = None) -> None:
    """Serve the console, the REST API, and MCP at /mcp.

    Parameters
    ----------
    host
        The address to listen on: 127.0.0.1, or 0.0.0.0 on Railway. Beyond loopback it needs MEMFABRIC_TOKEN.
    port
        The port to listen on: PORT, or else 8000.
    """
    from memfabric.web.server import serve

    settings = Settings.from_env()
    serve(replace(settings, host=host or settings.host, port=settings.port if port is None else port))
