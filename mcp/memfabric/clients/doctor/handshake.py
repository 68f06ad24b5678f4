"""Rehearses, step by step, what a connector such as Claude.ai's does with a server."""

import html
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.httpx_client import OAuth2Client

from memfabric import network
from memfabric.auth import tokens
from memfabric.clients.doctor.checks import Check, Failure, check_health, not_memfabric
from memfabric.settings import addresses

# Never visited: the code is read from the redirect itself.
_CALLBACK = "http://127.0.0.1/callback"
_DEADLINE_SECONDS = 10  # Claude allows this long for each request of the handshake.
_CHECK_PROXY = "Check that this is a MemFabric server, and that any proxy passes on every path and header unchanged."


def check_server(url: str, secret: str | None) -> Iterator[Check]:
    """Check each step, up to the first that fails. This asks for read-only access, and gives it up again."""
    server = addresses.require_server(url, called="The URL")
    oauth = OAuth2Client(
        token_endpoint_auth_method="none",
        revocation_endpoint_auth_method="none",
        code_challenge_method="S256",
        redirect_uri=_CALLBACK,
        scope="memory offline_access",
        timeout=_DEADLINE_SECONDS,
        **network.client_options(server),
    )
    with network.open_client(server, timeout=_DEADLINE_SECONDS) as http, oauth:
        handshake = _Handshake(server, "/mcp/" if url.endswith("/mcp/") else "/mcp", secret, http, oauth)
        try:
            yield from handshake.run()
        finally:
            handshake.clean_up()


class _Handshake:
    """Each step is a method, which returns what it found or raises `Failure`."""

    def __init__(self, server: str, path: str, secret: str | None, http: httpx2.Client, oauth: Any) -> None:
        self.server, self.resource, self.secret = server, server + path, secret
        self.http, self.oauth = http, oauth
        self.verifier = secrets.token_urlsafe(48)
        self.metadata_url = self.code = ""
        self.endpoints: dict[str, Any] = {}

    def run(self) -> Iterator[Check]:
        finding = self.address, self.health, self.challenge, self.discovery
        signing_in = self.registration, self.consent, self.token, self.tools, self.refresh, self.revocation
        for step in *finding, *signing_in:
            name = step.__name__
            started = time.monotonic()
            try:
                detail = step()
            except Failure as failure:
                yield Check(name, "failed", failure.detail, failure.remedy or _CHECK_PROXY)
            except network.request_errors() as error:
                yield Check(name, "failed", network.no_answer(self.server, error))
            except (AuthlibBaseError, LookupError, TypeError, ValueError) as error:
                yield Check(name, "failed", f"The reply is not what a client expects: {error!r}.", _CHECK_PROXY)
            else:
                yield Check(name, "ok", f"{detail} ({(time.monotonic() - started) * 1000:.0f} ms)")
                continue
            return
        if addresses.is_local(self.server) or urlsplit(self.server).port:
            yield Check(
                "reach",
                "warning",
                "Claude.ai and ChatGPT call from the internet, to https on port 443.",
                "This address suits clients on your own machines only.",
            )

    def clean_up(self) -> None:
        if self.oauth.token:
            with suppress(*network.request_errors()):
                self.oauth.revoke_token(self.endpoints["revocation_endpoint"])

    def address(self) -> str:
        if not addresses.is_secure(self.server):
            raise Failure("Clients do not sign in over plain http.", "Use the server's https:// address.")
        return f"The connector URL is {self.resource}"

    def health(self) -> str:
        check_health(self.server)
        return "The server is up"

    def challenge(self) -> str:
        response = self._list_tools(token=None)
        if response.status_code == 200:
            if not _lists_our_tools(response):
                raise not_memfabric(self.resource)
            raise Failure("The server asks for no sign-in.", "Set MEMFABRIC_TOKEN on the server, and restart it.")
        header = _expect(401, response).headers.get("www-authenticate", "")
        if not (found := re.search(r'resource_metadata="([^"]+)"', header)):
            raise Failure("The 401 has no WWW-Authenticate header that says where to sign in.")
        self.metadata_url = self._on_this_server(found[1])
        return "A call without a token is told to sign in"

    def discovery(self) -> str:
        about = _expect(200, self.http.get(self.metadata_url)).json()
        issuer = self._on_this_server(about["authorization_servers"][0])
        self.endpoints = _expect(200, self.http.get(f"{issuer}/.well-known/oauth-authorization-server")).json()
        if about["resource"] != self.resource or self.endpoints["issuer"] != issuer:
            raise Failure("The metadata names another resource or issuer than the one asked for.")
        if "S256" not in self.endpoints["code_challenge_methods_supported"]:
            raise Failure("The metadata does not offer PKCE with S256.")
        for name in ("authorization", "token", "registration", "revocation"):
            self._on_this_server(self.endpoints[f"{name}_endpoint"])
        return "Both metadata documents agree with this address"

    def registration(self) -> str:
        client = {"client_name": "memfabric doctor", "redirect_uris": [_CALLBACK], "token_endpoint_auth_method": "none"}
        response = self.http.post(self.endpoints["registration_endpoint"], json=client)
        self.oauth.client_id = _expect(201, response).json()["client_id"]
        return "A new client can register"

    def consent(self) -> str:
        url, state = self.oauth.create_authorization_url(
            self.endpoints["authorization_endpoint"], code_verifier=self.verifier, resource=self.resource
        )
        if not (hidden := _consent_form(_expect(200, self.http.get(url)))):
            raise Failure("The page is not MemFabric's consent form.")
        remedy = "Set MEMFABRIC_TOKEN here to the server's own secret, and run this again."
        if not self.secret:
            raise Failure("The page asks for the owner's secret, which is not set here.", remedy)
        if tokens.is_minted(self.secret):
            raise Failure("MEMFABRIC_TOKEN here is a client's token, which cannot sign in.", remedy)
        form = {**hidden, "token": self.secret, "access": "read-only", "decision": "allow"}
        response = self.http.post(f"{self.server}/consent", data=form, headers={"Origin": self.server})
        if response.status_code == 429:
            raise Failure(
                "Wrong tokens have come from this address, so the server is slowing sign-ins.",
                "Check MEMFABRIC_TOKEN and run this again. Behind a proxy of your own, set FORWARDED_ALLOW_IPS.",
            )
        if response.status_code == 403 and _consent_form(response):
            raise Failure("The server did not accept MEMFABRIC_TOKEN.", remedy)
        answer = dict(parse_qsl(urlsplit(_expect(303, response).headers["location"]).query))
        if (answer.get("state"), answer.get("iss")) != (state, self.endpoints["issuer"]):
            raise Failure("The redirect back to the client has the wrong state or iss.")
        self.code = answer["code"]
        return "The owner's secret is accepted"

    def token(self) -> str:
        self.oauth.fetch_token(
            self.endpoints["token_endpoint"],
            code=self.code,
            code_verifier=self.verifier,
            resource=self.resource,
        )
        return "The code is exchanged for tokens"

    def tools(self) -> str:
        response = self._list_tools(self.oauth.token["access_token"])
        if response.status_code == 401:
            raise Failure("A new token is refused.", "Have the proxy pass on the Authorization header.")
        return f"The token lists {len(_expect(200, response).json()['result']['tools'])} tools"

    def refresh(self) -> str:
        self.oauth.refresh_token(self.endpoints["token_endpoint"], resource=self.resource)
        self.tools()
        return "A refreshed token works"

    def revocation(self) -> str:
        access = self.oauth.token["access_token"]
        _expect(200, self.oauth.revoke_token(self.endpoints["revocation_endpoint"]))
        self.oauth.token = None
        _expect(401, self._list_tools(access))
        return "A revoked token is refused"

    def _list_tools(self, token: str | None) -> httpx2.Response:
        headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-11-25"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        return self.http.post(self.resource, json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, headers=headers)

    def _on_this_server(self, url: str) -> str:
        """Refuse another host's URL. Nothing is sent, least of all the secret, to a host that the user did not name."""
        if (origin := addresses.origin_of(url)) != self.server:
            raise Failure(
                f"The server calls itself {origin}, not {self.server}.",
                f"Use that address, or set MEMFABRIC_SERVER_URL={self.server} on the server and restart it.",
            )
        return url


def _consent_form(page: httpx2.Response) -> dict[str, str]:
    """Return the hidden fields of a page that asks for the secret. Like a browser, this sends back whichever it has."""
    fields = re.findall(r'<input type="hidden" name="([^"]+)" value="([^"]*)"', page.text)
    return {name: html.unescape(value) for name, value in fields} if 'name="token"' in page.text else {}


def _lists_our_tools(response: httpx2.Response) -> bool:
    with suppress(LookupError, TypeError, ValueError):
        return any(tool["name"] == "remember" for tool in response.json()["result"]["tools"])
    return False


def _expect(status: int, response: httpx2.Response) -> httpx2.Response:
    if response.status_code == status:
        return response
    path, remedy = response.request.url.path, ""
    if response.is_redirect:
        remedy = "Clients drop their token on a redirect. Use the address that it leads to."
    with suppress(LookupError, TypeError, ValueError):
        remedy = f"The server says: {response.json()['error_description']!r:.300}"
    raise Failure(f"{path} answered {response.status_code}, not {status}.", remedy)
