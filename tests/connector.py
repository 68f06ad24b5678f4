"""A client's side of OAuth and MCP in plain HTTP, so that a test can vary any part of it."""

import base64
import hashlib
import re
import secrets
from urllib.parse import parse_qsl, urlsplit

from tests.serving import SECRET

CALLBACK = "https://claude.ai/api/mcp/auth_callback"


def rpc(http, method="tools/list", params=None, *, token=None, path="/mcp", version="2025-11-25", headers=None):
    params = dict(params or {})
    sent = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": version}
    if version >= "2026":
        sent |= {"Mcp-Method": method} | ({"Mcp-Name": params["name"]} if "name" in params else {})
        params["_meta"] = {
            "io.modelcontextprotocol/protocolVersion": version,
            "io.modelcontextprotocol/clientCapabilities": {},
        }
    if token:
        sent["Authorization"] = f"Bearer {token}"
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return http.post(path, json=body, headers=sent | (headers or {}))


def call(http, tool, *, token=None, version="2025-11-25", **arguments):
    """A tool's result, as (whether it is an error, its text)."""
    response = rpc(http, "tools/call", {"name": tool, "arguments": arguments}, token=token, version=version)
    result = response.raise_for_status().json()["result"]
    return result.get("isError", False), result["content"][0]["text"]


def fill_in(http, page, *, headers=None, **fields):
    """Submit a consent page, as the owner allowing full access unless `fields` say otherwise."""
    signed_state = re.search(r'name="signed_state" value="([^"]+)"', page.text)[1]
    form = {"signed_state": signed_state, "token": SECRET, "access": "full", "decision": "allow"} | fields
    return http.post(page.url.join("/consent"), data=form, headers=headers)


def answer_in(redirect):
    assert redirect.status_code == 303, redirect.text
    return dict(parse_qsl(urlsplit(redirect.headers["location"]).query))


class Connector:
    """In each request, a parameter given as None is left out."""

    def __init__(self, http, *, client_id=None, callback=CALLBACK):
        self.http, self.client_id, self.callback = http, client_id, callback
        self.verifier = secrets.token_urlsafe(48)

    def register(self, **metadata):
        usual = {
            "client_name": "Claude",
            "redirect_uris": [self.callback],
            "token_endpoint_auth_method": "none",
        }
        response = self.http.post("/register", json=_given(usual | metadata))
        self.client_id = response.json().get("client_id")
        return response

    def authorize(self, **parameters):
        if not self.client_id:
            self.register()
        challenge = base64.urlsafe_b64encode(hashlib.sha256(self.verifier.encode()).digest())
        usual = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": self.callback,
            "state": "a state & more",
            "code_challenge": challenge.decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        return self.http.get("/authorize", params=_given(usual | parameters))

    def code(self, **fields):
        return answer_in(fill_in(self.http, self.authorize(), **fields))["code"]

    def exchange(self, code, **form):
        usual = {"code": code, "code_verifier": self.verifier, "redirect_uri": self.callback}
        return self.post("/token", **{"grant_type": "authorization_code"} | usual | form)

    def connect(self, **fields):
        return self.exchange(self.code(**fields)).raise_for_status().json()

    def refresh(self, tokens, **form):
        return self.post("/token", grant_type="refresh_token", refresh_token=tokens["refresh_token"], **form)

    def post(self, path, auth=None, **form):
        return self.http.post(path, data=_given({"client_id": self.client_id} | form), auth=auth)

    def is_admitted(self, tokens):
        status = rpc(self.http, token=tokens["access_token"]).status_code
        assert status in (200, 401)
        return status == 200


def _given(values):
    return {name: value for name, value in values.items() if value is not None}
