"""The documents from which a client learns how to sign in."""

from collections.abc import Awaitable, Callable

from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from memfabric.web.authentication import MCP_PATHS, SCOPE, Authenticator

SCOPES = [SCOPE, "offline_access"]
GRANT_TYPES = ["authorization_code", "refresh_token"]
LARGEST_FORM = 64 << 10

# ChatGPT would choose private_key_jwt if it were listed, and some clients take the first whatever they hold.
_AUTH_METHODS = ["client_secret_post", "client_secret_basic", "none"]
_RESOURCE = "/.well-known/oauth-protected-resource"
_SERVER = "/.well-known/oauth-authorization-server"


def open_route(path: str, endpoint: Callable[[Request], Awaitable[Response]], method: str) -> Route:
    """Make a route that any site's scripts may call: it uses no cookie."""
    cors = Middleware(CORSMiddleware, allow_origins=["*"], allow_methods=[method], allow_headers=["*"])
    return Route(path, endpoint, methods=[method, "OPTIONS"], middleware=[cors], max_body_size=LARGEST_FORM)


def routes(authenticator: Authenticator) -> list[Route]:
    async def resource(request: Request) -> Response:
        url = authenticator.url(request)
        return JSONResponse(
            {
                "resource": url + (request.scope["path"].removeprefix(_RESOURCE) or "/mcp"),
                "resource_name": "MemFabric",
                "authorization_servers": [url],
                "scopes_supported": [SCOPE],
                "bearer_methods_supported": ["header"],
            }
        )

    async def server(request: Request) -> Response:
        url = authenticator.url(request)
        return JSONResponse(
            {
                "issuer": url,
                "authorization_endpoint": f"{url}/authorize",
                "token_endpoint": f"{url}/token",
                "registration_endpoint": f"{url}/register",
                "revocation_endpoint": f"{url}/revoke",
                "scopes_supported": SCOPES,
                "response_types_supported": ["code"],
                "grant_types_supported": GRANT_TYPES,
                "code_challenge_methods_supported": ["S256"],
                "token_endpoint_auth_methods_supported": _AUTH_METHODS,
                "revocation_endpoint_auth_methods_supported": _AUTH_METHODS,
                "client_id_metadata_document_supported": True,
                "authorization_response_iss_parameter_supported": True,
            }
        )

    return [
        *(open_route(_RESOURCE + path, resource, "GET") for path in ("", *MCP_PATHS)),
        *(open_route(_SERVER + path, server, "GET") for path in ("", *MCP_PATHS)),
        open_route("/.well-known/openid-configuration", server, "GET"),
    ]
