"""The REST API, for agents that do not speak MCP. Each route is a call to `Memory`, and `app.py` joins them."""

from functools import cached_property

from starlette.types import ASGIApp, Receive, Scope, Send

from memfabric.memory import Memory
from memfabric.web.authentication import Authenticator


class RestEndpoint:
    """Builds the API on its first call, since FastAPI is slow to load and many servers never need it."""

    def __init__(self, authenticator: Authenticator, memory: Memory) -> None:
        self._authenticator = authenticator
        self._memory = memory

    @cached_property
    def api(self) -> ASGIApp:
        from memfabric.web.rest.app import build_api

        return build_api(self._authenticator, self._memory)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "HEAD":  # FastAPI has no route for it. The server leaves out the body.
            scope = {**scope, "method": "GET"}
        await self.api(scope, receive, send)
