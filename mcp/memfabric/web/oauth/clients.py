"""Finds the client that asks for consent: one that registered, or one whose id is its document's URL."""

import asyncio
import logging
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from memfabric.auth.limits import RateLimit, TooMany
from memfabric.auth.records import Client, is_reserved, plain_name
from memfabric.errors import Invalid
from memfabric.settings import addresses
from memfabric.web.authentication import LOCAL, Authenticator

if TYPE_CHECKING:
    from fastmcp.server.auth.cimd import CIMDFetcher

_MOST_REDIRECTS = 10
_FETCH_SECONDS = 5
_FETCHES_A_MINUTE = 60
# History gives these names to programs on the server's machine. No app may pass for one of them.
_LOCAL_NAMES = {LOCAL.name, "cli", "library"}
_LOOPBACK = ["http://localhost/callback", "http://127.0.0.1/callback"]  # They match on any port.
# A vendor's firewall may refuse our host, so these copies stand in when a fetch fails.
_BUILT_IN = [
    Client(
        "https://claude.ai/oauth/mcp-oauth-client-metadata",
        "Claude",
        ["https://claude.ai/api/mcp/auth_callback", "https://claude.com/api/mcp/auth_callback"],
    ),
    Client("https://claude.ai/oauth/claude-code-client-metadata", "Claude Code", _LOOPBACK),
    Client(
        "https://chatgpt.com/oauth/client.json", "ChatGPT", ["https://chatgpt.com/connector_platform_oauth_redirect"]
    ),
    Client("https://chatgpt.com/oauth/codex/client.json", "Codex", _LOOPBACK),
]

log = logging.getLogger(__name__)


def describe_client(
    client_id: str, name: str | None, redirect_uris: Iterable[object], secret_digest: str | None = None
) -> Client:
    """Make a client's claims safe to store. Unsafe redirects are only left out, as some list all they have used."""
    safe = [uri for uri in map(str, redirect_uris) if addresses.is_safe_redirect(uri)]
    name = plain_name(name or "") or "Unnamed client"
    if is_reserved(name) or name.casefold() in _LOCAL_NAMES:
        name += " (app)"
    return Client(client_id, name, safe[:_MOST_REDIRECTS], secret_digest)


def publisher(client_id: str) -> str | None:
    """Return the host that vouches for a client, by serving its Client ID Metadata Document."""
    if client_id.startswith("https://") and addresses.origin_of(client_id):
        return urlsplit(client_id).hostname
    return None


class ClientFinder:
    def __init__(self, authenticator: Authenticator) -> None:
        self._authenticator = authenticator
        self._fetches = RateLimit(_FETCHES_A_MINUTE)

    async def find(self, request: Request, client_id: str) -> Client:
        known = await run_in_threadpool(self._authenticator.grants.client, client_id)
        if not (host := publisher(client_id)):
            if known:
                return known
            raise Invalid("This server does not know the app. Remove the connector there, and add it again.")
        try:
            self._fetches.count(self._authenticator.address(request))
            async with asyncio.timeout(_FETCH_SECONDS):
                document = await self._fetcher.fetch(client_id)
        except Exception as error:
            if not isinstance(error, TooMany):
                cause = f"{type(error).__name__}: {error}"
                log.warning("Could not use the client metadata from %s: %.300r", host, cause)
            # A copy outlasts an outage, a firewall, or strangers using up the fetches.
            if copy := known or next((client for client in _BUILT_IN if client.id == client_id), None):
                return copy
            if isinstance(error, TooMany):
                raise
            # Only the log has the cause, since a stranger could map a private network with it.
            raise Invalid(
                f"The app's description could not be fetched from {host}, or is not valid. Try again later. "
                "The server's log has the cause."
            ) from None
        return describe_client(client_id, document.client_name or host, document.redirect_uris)

    @cached_property
    def _fetcher(self) -> "CIMDFetcher":
        from fastmcp.server.auth.cimd import CIMDFetcher  # Loads cryptography, which nothing else needs.

        return CIMDFetcher(timeout=_FETCH_SECONDS)
