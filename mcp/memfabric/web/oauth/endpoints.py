"""What an OAuth client calls: the discovery documents, and the MCP SDK's handlers over our grants."""

import base64
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import AuthenticationError
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    RefreshToken,
    RegistrationError,
    TokenError,
)
from mcp.server.auth.settings import ClientRegistrationOptions
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic import AnyUrl
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from memfabric.auth import tokens
from memfabric.auth.grants import LIFETIMES, Grants
from memfabric.auth.records import Connection
from memfabric.auth.tokens import Kind
from memfabric.settings import addresses
from memfabric.web.authentication import MCP_PATHS, SCOPE, Authenticator
from memfabric.web.middleware import LARGEST_FORM
from memfabric.web.oauth.clients import describe_client

_SCOPES = [SCOPE, "offline_access"]
_GRANT_TYPES = ["authorization_code", "refresh_token"]

# ChatGPT would choose private_key_jwt if it were listed, and some clients take the first whatever they hold.
_AUTH_METHODS = ["client_secret_post", "client_secret_basic", "none"]
_RESOURCE = "/.well-known/oauth-protected-resource"
_SERVER = "/.well-known/oauth-authorization-server"


def routes(authenticator: Authenticator) -> list[Route]:
    # The SDK's types want a whole provider, though each handler calls only its own part.
    async def provider(request: Request) -> Any:
        form = await request.form(max_files=0)
        return Provider(
            authenticator.grants, authenticator.url(request), {name: str(value) for name, value in form.items()}
        )

    async def register(request: Request) -> Response:
        registrar: Any = Registrar(authenticator.grants)
        options = ClientRegistrationOptions(enabled=True, default_scopes=_SCOPES)
        return await RegistrationHandler(registrar, options).handle(request)

    async def token(request: Request) -> Response:
        ours = await provider(request)
        response: Response = await TokenHandler(ours, client_authenticator=ours).handle(request)
        return response

    async def revoke(request: Request) -> Response:
        ours = await provider(request)
        return await RevocationHandler(ours, client_authenticator=ours).handle(request)

    endpoints = {"/register": register, "/token": token, "/revoke": revoke}
    posts = [_open_route(path + end, each, "POST") for path, each in endpoints.items() for end in ("", "/")]
    return [*_discovery_routes(authenticator), *posts]


def _open_route(path: str, endpoint: Callable[[Request], Awaitable[Response]], method: str) -> Route:
    """Make a route that any site's scripts may call: it uses no cookie."""
    cors = Middleware(CORSMiddleware, allow_origins=["*"], allow_methods=[method], allow_headers=["*"])
    return Route(path, endpoint, methods=[method, "OPTIONS"], middleware=[cors], max_body_size=LARGEST_FORM)


def _discovery_routes(authenticator: Authenticator) -> list[Route]:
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
                "scopes_supported": _SCOPES,
                "response_types_supported": ["code"],
                "grant_types_supported": _GRANT_TYPES,
                "code_challenge_methods_supported": ["S256"],
                "token_endpoint_auth_methods_supported": _AUTH_METHODS,
                "revocation_endpoint_auth_methods_supported": _AUTH_METHODS,
                "client_id_metadata_document_supported": True,
                "authorization_response_iss_parameter_supported": True,
            }
        )

    return [
        *(_open_route(_RESOURCE + path, resource, "GET") for path in ("", *MCP_PATHS)),
        *(_open_route(_SERVER + path, server, "GET") for path in ("", *MCP_PATHS)),
        _open_route("/.well-known/openid-configuration", server, "GET"),
    ]


@dataclass
class Registrar:
    """The part of the SDK's provider that registers clients."""

    grants: Grants

    async def register_client(self, info: OAuthClientInformationFull) -> None:
        secret_digest = info.client_secret and tokens.digest(info.client_secret)
        client = describe_client(info.client_id, info.client_name, info.redirect_uris or [], secret_digest)
        if not client.redirect_uris:
            raise RegistrationError("invalid_redirect_uri", "Give a redirect URI that is https, or on localhost.")
        await run_in_threadpool(self.grants.register, client)
        # The handler replies with `info`, which has to say what was really registered.
        info.redirect_uris = [uri for uri in info.redirect_uris or [] if str(uri) in client.redirect_uris]


@dataclass
class Provider:
    """The part of the SDK's provider that handles tokens.

    One is made for each request, because the handlers do not pass on its `resource`.
    """

    grants: Grants
    server: str
    form: dict[str, str]

    async def authenticate_request(self, request: Request) -> OAuthClientInformationFull:
        """Unlike the SDK's, this compares hashes, and takes a secret from the header or the form alike."""
        client_id, secret = _basic_credentials(request)
        if not (client_id := client_id or self.form.get("client_id", "")):
            raise AuthenticationError("There is no client_id. Send the request as a form, not as JSON.")
        if not (client := await run_in_threadpool(self.grants.client, client_id)):
            raise AuthenticationError("This server does not know the client. Register again.")
        given = tokens.digest(secret or self.form.get("client_secret", ""))
        if client.secret_digest and not tokens.same(given, client.secret_digest):
            raise AuthenticationError("The client secret is wrong or missing.")
        return OAuthClientInformationFull(client_id=client.id, grant_types=_GRANT_TYPES)

    async def load_authorization_code(self, client: object, code: str) -> AuthorizationCode | None:
        found = await run_in_threadpool(self.grants.find, code, Kind.CODE)
        if not (found and found.challenge):
            return None
        return AuthorizationCode(
            code=code,
            client_id=found.connection.client_id or "",
            scopes=_SCOPES,
            expires_at=math.inf,  # An expired one is not found.
            code_challenge=found.challenge.code_challenge,
            redirect_uri=AnyUrl(found.challenge.redirect_uri),
            redirect_uri_provided_explicitly=found.challenge.redirect_uri_was_given or "redirect_uri" in self.form,
            resource=found.connection.server,
        )

    async def load_refresh_token(self, client: object, token: str) -> RefreshToken | None:
        if not (connection := await self._connection(token, Kind.REFRESH)):
            return None
        # No scope widens a connection, so a client may repeat whichever it first asked for.
        scopes = self.form.get("scope", "").split()
        return RefreshToken(
            token=token, client_id=connection.client_id or "", scopes=scopes, resource=connection.server
        )

    async def load_access_token(self, token: str) -> AccessToken | None:
        if not (connection := await self._connection(token, Kind.ACCESS)):
            return None
        return AccessToken(token=token, client_id=connection.client_id or "", scopes=_SCOPES)

    async def exchange_authorization_code(self, client: object, code: AuthorizationCode) -> OAuthToken:
        return await self._redeem(code.code, code.resource)

    async def exchange_refresh_token(self, client: object, token: RefreshToken, scopes: object) -> OAuthToken:
        return await self._redeem(token.token, token.resource)

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        if connection := await self._connection(token.token, Kind.ACCESS, Kind.REFRESH):
            await run_in_threadpool(self.grants.revoke, connection.id)

    async def _connection(self, token: str, *kinds: Kind) -> Connection | None:
        found = await run_in_threadpool(self.grants.find, token, *kinds)
        return found.connection if found else None

    async def _redeem(self, token: str, granted_at: str | None) -> OAuthToken:
        # A client that connected before the server got a new domain goes on using the old one.
        if addresses.server_of(self.form.get("resource") or self.server) not in (self.server, granted_at):
            raise TokenError("invalid_target", f"This server gives access only to {self.server}/mcp.")
        if not (pair := await run_in_threadpool(self.grants.redeem, token)):
            raise TokenError("invalid_grant", "This was used before, so its connection has ended. Sign in again.")
        return OAuthToken(
            access_token=pair.access,
            refresh_token=pair.refresh,
            expires_in=LIFETIMES[Kind.ACCESS],
            scope=" ".join(_SCOPES),
        )


def _basic_credentials(request: Request) -> tuple[str, str]:
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    try:
        decoded = base64.b64decode(encoded).decode() if scheme.lower() == "basic" else ""
    except ValueError:
        raise AuthenticationError("The Basic authorization header is not valid base64.") from None
    client_id, _, secret = decoded.partition(":")
    return unquote(client_id), unquote(secret)
