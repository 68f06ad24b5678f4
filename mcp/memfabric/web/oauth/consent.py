"""The page on which the owner lets a client in."""

import hashlib
import logging
import re
import secrets
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from itsdangerous import BadData, URLSafeTimedSerializer
from mcp.server.auth.provider import construct_redirect_uri
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from memfabric.auth.grants import CONSENT_LIFETIME
from memfabric.auth.limits import TooMany
from memfabric.auth.records import Challenge, Client, Connection
from memfabric.errors import Invalid, MemFabricError, NotFound
from memfabric.memory import Memory
from memfabric.settings import addresses
from memfabric.topics.folders import granted
from memfabric.web import access_form
from memfabric.web.authentication import Authenticator, Cookie
from memfabric.web.middleware import LARGEST_FORM, MOST_FIELDS
from memfabric.web.oauth.clients import ClientFinder, publisher
from memfabric.web.responses import Forbidden, headers_of, render, status_of

Endpoint = Callable[[Request], Awaitable[Response]]
log = logging.getLogger(__name__)

_LONGEST_STATE = 4096


@dataclass(frozen=True)
class AuthorizationRequest:
    """A client's request for access. It travels in the form, so that strangers can fill no table here."""

    client: Client
    challenge: Challenge
    state: str | None
    issuer: str
    id: str
    by_owner: bool = False  # The secret has been given, so folders and connections may be named.

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "AuthorizationRequest":
        return cls(
            Client(**data["client"]),
            Challenge(**data["challenge"]),
            data["state"],
            data["issuer"],
            data["id"],
            data["by_owner"],
        )

    def answer(self, **parameters: str) -> Response:
        url = construct_redirect_uri(self.challenge.redirect_uri, **parameters, state=self.state, iss=self.issuer)
        # After a 307 the browser would post the owner's secret to the client.
        return RedirectResponse(url, 303)


def routes(authenticator: Authenticator, memory: Memory) -> list[Route]:
    consent = Consent(authenticator, memory)
    return [
        Route("/authorize", _with_error_page(consent.ask), methods=["GET", "POST"], max_body_size=LARGEST_FORM),
        # Its form has a field for each folder, so it takes as large a body as any other route.
        Route("/consent", _with_error_page(consent.decide), methods=["POST"]),
    ]


class Consent:
    def __init__(self, authenticator: Authenticator, memory: Memory) -> None:
        self._authenticator = authenticator
        self._grants = authenticator.grants
        self._memory = memory
        self._clients = ClientFinder(authenticator)
        self._signed_forms = SignedForms(authenticator)

    async def ask(self, request: Request) -> Response:
        sent = await request.form(max_files=0) if request.method == "POST" else request.query_params
        asked = {name: str(value) for name, value in sent.items() if value}
        client = await self._clients.find(request, asked.get("client_id", ""))
        challenge = Challenge(asked.get("code_challenge", ""), _redirect(client, asked), "redirect_uri" in asked)
        authorization = AuthorizationRequest(
            client, challenge, asked.get("state"), self._authenticator.url(request), secrets.token_urlsafe()
        )
        if not (fault := _fault(asked, authorization.issuer)):
            return await self._show(request, authorization, {})
        error, description = fault
        # Anyone can register, so an unasked redirect to just anywhere would serve as a phisher's link.
        if not addresses.is_known_redirect(challenge.redirect_uri):
            raise Invalid(f"The app's request is faulty ({error}). {description}")
        return authorization.answer(error=error, error_description=description)

    async def decide(self, request: Request) -> Response:
        sent = await request.form(max_files=0, max_fields=MOST_FIELDS)
        form = {name: str(value) for name, value in sent.items()}
        authorization = AuthorizationRequest.from_dict(await self._signed_forms.verify(request, form.get("seal", "")))
        if form.get("decision") == "deny":
            await run_in_threadpool(self._grants.deny, authorization.id)
            return authorization.answer(error="access_denied", error_description="The owner denied access.")
        if authorization.by_owner and not await run_in_threadpool(self._grants.is_consent_open, authorization.id):
            raise Forbidden("This request has been answered already. To connect the app, start again from there.")
        try:
            if not (
                authorization.by_owner or await self._authenticator.is_owner(request, form.get("token", "").strip())
            ):
                raise Forbidden("That is not this server's token. Copy it from where you set it.")
            replaced = await run_in_threadpool(self._to_replace, authorization.client, form.get("replace", ""))
            if len(replaced) > 1 or (form.get("access") == "folders" and not authorization.by_owner):
                await run_in_threadpool(self._grants.open_consent, authorization.id)
                form["replace"] = str(replaced[0].id) if len(replaced) == 1 else form.get("replace", "")
                return await self._show(request, replace(authorization, by_owner=True), form)
            permissions = await run_in_threadpool(access_form.chosen, form, self._memory)
        except (Forbidden, Invalid, NotFound, TooMany) as refusal:
            return await self._show(request, authorization, form, refusal)
        code = await run_in_threadpool(
            self._grants.approve,
            authorization.client,
            authorization.challenge,
            permissions,
            server=authorization.issuer,
            replaces=replaced[0].id if replaced else None,
            consent=authorization.id,
        )
        log.info("The owner allowed a new connection.")
        response = authorization.answer(code=code)
        await self._authenticator.welcome(response)
        return response

    async def _show(
        self,
        request: Request,
        authorization: AuthorizationRequest,
        given: Mapping[str, str],
        refusal: Exception | None = None,
    ) -> Response:
        redirect = authorization.challenge.redirect_uri
        folders, may_replace = await run_in_threadpool(self._choices)
        earlier = await run_in_threadpool(self._earlier, authorization.client) if authorization.by_owner else []
        return await self._signed_forms.render(
            request,
            "consent.html",
            asdict(authorization),
            status=status_of(refusal) if refusal else 200,
            headers=headers_of(refusal) if refusal else None,
            refusal=refusal,
            given={name: value for name, value in given.items() if name != "token"},
            by_owner=authorization.by_owner,
            has_folders=bool(folders),
            folders=folders if authorization.by_owner else [],
            may_replace=may_replace,
            earlier=earlier,
            granted=granted,
            server=urlsplit(authorization.issuer).netloc,
            client=authorization.client.name,
            publisher=publisher(authorization.client.id),
            destination=urlsplit(redirect).hostname,
            on_this_device=addresses.is_local(redirect) or not redirect.startswith("https:"),
            familiar=addresses.is_known_redirect(redirect),
        )

    def _earlier(self, client: Client) -> list[Connection]:
        """Return the connections that may be this client's own. An app often registers anew each time."""
        apps = [each for each in self._grants.connections() if each.client_id]
        return [each for each in apps if each.client_id == client.id] or [
            each for each in apps if each.name == client.name
        ]

    def _to_replace(self, client: Client, choice: str) -> list[Connection]:
        """Return the connections that the form's choice can mean. Of several, the owner is asked for one."""
        return [each for each in self._earlier(client) if choice in ("yes", str(each.id))]

    def _choices(self) -> tuple[list[str], bool]:
        """Return the folders, and whether any app is connected. Which ones are is not for a stranger to learn."""
        has_apps = any(each.client_id for each in self._grants.connections())
        with suppress(MemFabricError):
            return access_form.offered(self._memory), has_apps
        return [], has_apps


class SignedForms:
    """Carries a form's state in a hidden field, which is signed for one browser and one hour."""

    def __init__(self, authenticator: Authenticator) -> None:
        self._authenticator = authenticator
        self._browser = Cookie("memfabric-form", authenticator.settings)

    async def render(self, request: Request, template: str, state: object, **values: Any) -> Response:
        """Render a page, and give its template the field's value as `signed_state`."""
        browser = self._browser.get(request) or secrets.token_urlsafe(32)
        response = render(template, signed_state=(await self._serializer(browser)).dumps(state), **values)
        self._browser.set(response, browser)
        return response

    async def verify(self, request: Request, signed_state: str) -> Any:
        """Return the state that a form was given, or refuse the form."""
        origin = request.headers.get("origin", "null")  # Some apps' sign-in windows send null.
        browser = self._browser.get(request)
        if browser and (origin == "null" or self._authenticator.is_own_origin(request, origin)):
            with suppress(BadData):
                return (await self._serializer(browser)).loads(signed_state, max_age=CONSENT_LIFETIME)
        raise Forbidden(
            "This form has expired, or was not opened in this browser. Check that cookies are allowed, and start again."
        )

    async def _serializer(self, browser: str) -> URLSafeTimedSerializer:
        key = await run_in_threadpool(self._authenticator.grants.signing_key)
        return URLSafeTimedSerializer(key, salt=browser, signer_kwargs={"digest_method": hashlib.sha256})


def _redirect(client: Client, asked: Mapping[str, str]) -> str:
    only = client.redirect_uris[0] if len(client.redirect_uris) == 1 else ""
    uri = asked.get("redirect_uri", only)
    if any(addresses.redirect_matches(uri, registered) for registered in client.redirect_uris):
        return uri
    raise Invalid("The app asked to return to an address that it has not registered. Add the connector again.")


def _fault(asked: Mapping[str, str], server: str) -> tuple[str, str] | None:
    """Scopes are not checked: the owner chooses the access, and clients ask for all sorts."""
    if asked.get("response_type") != "code":
        return "unsupported_response_type", ("Use response_type=code.")
    is_sha256 = re.fullmatch(r"[A-Za-z0-9_-]{43}", asked.get("code_challenge", ""))
    if asked.get("code_challenge_method") != "S256" or not is_sha256:
        return "invalid_request", ("Send a PKCE code_challenge, with code_challenge_method=S256.")
    if len(asked.get("state", "")) > _LONGEST_STATE:
        return "invalid_request", (f"Send a state of at most {_LONGEST_STATE} characters.")
    if addresses.server_of(asked.get("resource", server)) != server:
        return "invalid_target", (f"This server gives access only to {server}/mcp.")
    return None


def _with_error_page(endpoint: Endpoint) -> Endpoint:
    async def answer(request: Request) -> Response:
        try:
            return await endpoint(request)
        except MemFabricError as error:
            status, headers = status_of(error), headers_of(error)
            return render("refusal.html", status=status, headers=headers, title="Not connected", why=error)

    return answer
