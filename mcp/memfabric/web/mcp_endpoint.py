"""An MCP server over HTTP, for callers who are authenticated."""

from fastmcp import FastMCP
from fastmcp.server.auth import AccessToken
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from memfabric.web.authentication import LOCAL, SCOPE, Authenticator


class McpEndpoint:
    def __init__(self, server: FastMCP, authenticator: Authenticator) -> None:
        self._authenticator = authenticator
        # Stateless, so that a restart or a second process drops no session.
        self.app = server.http_app(
            "/mcp", stateless_http=True, json_response=True, host_origin_protection=False, auth=None
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller = await self._authenticator.authenticate(Request(scope))
        # A redirect from /mcp/ would make some clients drop their token.
        scope = {**scope, "path": "/mcp", "caller": caller}
        if caller is not LOCAL:
            claims = {
                "client_name": caller.name,
                "read_only": caller.read_only,
                "spaces": str(caller.spaces),
                "since": caller.since,
            }
            token = AccessToken(token="", client_id=caller.id, scopes=[SCOPE], claims=claims)
            scope["user"] = AuthenticatedUser(token)
        await self.app(scope, receive, send)
