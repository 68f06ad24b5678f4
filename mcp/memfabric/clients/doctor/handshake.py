"""Rehearses, step by step, what a connector such as Claude.ai's does with a server."""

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

from memfabric.auth import tokens
from memfabric.clients.doctor import responses
from memfabric.clients.doctor.checks import Check
from memfabric.errors import Message
from memfabric.settings import addresses

# Never visited: the code is read from the redirect itself.
_CALLBACK = "http://127.0.0.1/callback"
_DEADLINE_SECONDS = 10  # Claude's, for each request of the handshake.


class _Failed(Exception):
    def __init__(self, detail: str, remedy: str = "") -> None:
        self.detail, self.remedy = detail, remedy or Message("handshake.check_proxy")


def check_server(url: str, secret: str | None) -> Iterator[Check]:
    """Stops at the first step that fails. It asks for read-only access, and gives that up again."""
    server = addresses.require_server(url, called="The URL")
    oauth = OAuth2Client(
        token_endpoint_auth_method="none",
        revocation_endpoint_auth_method="none",
        code_challenge_method="S256",
        redirect_uri=_CALLBACK,
        scope="memory offline_access",
        timeout=_DEADLINE_SECONDS,
    )
    with httpx2.Client(timeout=_DEADLINE_SECONDS) as http, oauth:
        rehearsal = _Rehearsal(server, "/mcp/" if url.endswith("/mcp/") else "/mcp", secret, http, oauth)
        try:
            yield from rehearsal.run()
        finally:
            rehearsal.clean_up()


class _Rehearsal:
    def __init__(self, server: str, path: str, secret: str | None, http: httpx2.Client, oauth: Any) -> None:
        self.server, self.resource, self.secret = server, server + path, secret
        self.http, self.oauth = http, oauth
        self.verifier = secrets.token_urlsafe(48)
        self.metadata_url = self.code = ""
        self.endpoints: dict[str, Any] = {}

    def run(self) -> Iterator[Check]:
        steps = {
            "address": self.address,
            "health": self.health,
            "challenge": self.challenge,
            "discovery": self.discovery,
            "registration": self.registration,
            "consent": self.consent,
            "token": self.token,
            "tools": self.tools,
            "refresh": self.refresh,
            "revocation": self.revocation,
        }
        for name, step in steps.items():
            started = time.monotonic()
            try:
                detail = step()
            except _Failed as failure:
                yield Check(name, "failed", failure.detail, failure.remedy)
            except httpx2.HTTPError as error:
                remedy = Message("handshake.get_certificate" if "certificate" in str(error) else "handshake.check_log")
                yield Check(name, "failed", Message("doctor.no_answer", url=self.server, error=error), remedy)
            except (AuthlibBaseError, LookupError, TypeError, ValueError) as error:
                remedy = Message("handshake.check_proxy")
                yield Check(name, "failed", Message("handshake.bad_reply", error=error), remedy)
            else:
                yield Check(name, "ok", f"{detail} ({(time.monotonic() - started) * 1000:.0f} ms)")
                continue
            return
        if addresses.is_local(self.server) or urlsplit(self.server).port:
            yield Check("reach", "warning", Message("handshake.out_of_reach"), Message("handshake.own_machines_only"))

    def clean_up(self) -> None:
        if self.oauth.token:
            with suppress(httpx2.HTTPError):
                self.oauth.revoke_token(self.endpoints["revocation_endpoint"])

    def address(self) -> str:
        if not addresses.is_secure(self.server):
            raise _Failed(Message("handshake.plain_http"), Message("handshake.use_https"))
        return Message("handshake.address_ok", url=self.resource)

    def health(self) -> str:
        response = _expect(200, self.http.get(f"{self.server}/health"), Message("handshake.check_log"))
        if not responses.is_health(response.content):
            raise _Failed(Message("doctor.not_memfabric", url=self.server), Message("handshake.check_dns"))
        return Message("handshake.health_ok")

    def challenge(self) -> str:
        response = self._list_tools(token=None)
        if response.status_code == 200:
            if not responses.is_tool_list(response.content):
                raise _Failed(Message("doctor.not_memfabric", url=self.resource), Message("handshake.check_dns"))
            raise _Failed(Message("handshake.no_sign_in"), Message("handshake.set_secret_there"))
        header = _expect(401, response).headers.get("www-authenticate", "")
        if not (found := re.search(r'resource_metadata="([^"]+)"', header)):
            raise _Failed(Message("handshake.no_challenge"))
        self.metadata_url = self._on_this_server(found[1])
        return Message("handshake.challenge_ok")

    def discovery(self) -> str:
        about = _expect(200, self.http.get(self.metadata_url)).json()
        issuer = self._on_this_server(about["authorization_servers"][0])
        self.endpoints = _expect(200, self.http.get(f"{issuer}/.well-known/oauth-authorization-server")).json()
        if about["resource"] != self.resource or self.endpoints["issuer"] != issuer:
            raise _Failed(Message("handshake.other_resource"))
        if "S256" not in self.endpoints["code_challenge_methods_supported"]:
            raise _Failed(Message("handshake.no_pkce"))
        for name in ("authorization", "token", "registration", "revocation"):
            self._on_this_server(self.endpoints[f"{name}_endpoint"])
        return Message("handshake.discovery_ok")

    def registration(self) -> str:
        client = {
            "client_name": "memfabric doctor",
            "redirect_uris": [_CALLBACK],
            "token_endpoint_auth_method": "none",
        }
        response = self.http.post(self.endpoints["registration_endpoint"], json=client)
        self.oauth.client_id = _expect(201, response).json()["client_id"]
        return Message("handshake.registration_ok")

    def consent(self) -> str:
        url, state = self.oauth.create_authorization_url(
            self.endpoints["authorization_endpoint"], code_verifier=self.verifier, resource=self.resource
        )
        if not (seal := re.search(r'name="seal" value="([^"]+)"', _expect(200, self.http.get(url)).text)):
            raise _Failed(Message("handshake.no_consent_form"))
        remedy = Message("handshake.set_secret_here")
        if not self.secret:
            raise _Failed(Message("handshake.no_secret"), remedy)
        if tokens.is_minted(self.secret):
            raise _Failed(Message("handshake.client_token"), remedy)
        form = {"seal": seal[1], "token": self.secret, "access": "read-only", "decision": "allow"}
        response = self.http.post(f"{self.server}/consent", data=form, headers={"Origin": self.server})
        if response.status_code == 429:
            raise _Failed(Message("handshake.slowed"), Message("handshake.check_secret"))
        if response.status_code == 403 and 'name="seal"' in response.text:
            raise _Failed(Message("handshake.secret_refused"), remedy)
        answer = dict(parse_qsl(urlsplit(_expect(303, response).headers["location"]).query))
        if (answer.get("state"), answer.get("iss")) != (state, self.endpoints["issuer"]):
            raise _Failed(Message("handshake.bad_redirect"))
        self.code = answer["code"]
        return Message("handshake.consent_ok")

    def token(self) -> str:
        self.oauth.fetch_token(
            self.endpoints["token_endpoint"],
            code=self.code,
            code_verifier=self.verifier,
            resource=self.resource,
        )
        return Message("handshake.token_ok")

    def tools(self) -> str:
        response = self._list_tools(self.oauth.token["access_token"])
        if response.status_code == 401:
            raise _Failed(Message("handshake.token_refused"), Message("handshake.pass_authorization"))
        return Message("handshake.tools_ok", count=len(_expect(200, response).json()["result"]["tools"]))

    def refresh(self) -> str:
        self.oauth.refresh_token(self.endpoints["token_endpoint"], resource=self.resource)
        self.tools()
        return Message("handshake.refresh_ok")

    def revocation(self) -> str:
        access = self.oauth.token["access_token"]
        _expect(200, self.oauth.revoke_token(self.endpoints["revocation_endpoint"]))
        self.oauth.token = None
        _expect(401, self._list_tools(access))
        return Message("handshake.revocation_ok")

    def _list_tools(self, token: str | None) -> httpx2.Response:
        headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-11-25"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        return self.http.post(self.resource, json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, headers=headers)

    def _on_this_server(self, url: str) -> str:
        """Nothing is sent, least of all the secret, to a host that the user did not name."""
        if (origin := addresses.origin_of(url)) != self.server:
            raise _Failed(
                Message("handshake.other_name", origin=origin, server=self.server),
                Message("handshake.set_server_url", server=self.server),
            )
        return url


def _expect(status: int, response: httpx2.Response, remedy: str = "") -> httpx2.Response:
    if response.status_code == status:
        return response
    path = response.request.url.path
    if response.is_redirect:
        remedy = Message("handshake.follow_redirect")
    with suppress(LookupError, TypeError, ValueError):
        remedy = Message("handshake.server_says", said=response.json()["error_description"])
    raise _Failed(Message("handshake.bad_status", path=path, status=response.status_code, expected=status), remedy)
