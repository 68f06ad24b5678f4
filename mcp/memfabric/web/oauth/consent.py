"""The page on which the owner lets a client in."""

import hashlib
import logging
import re
import secrets
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from urllib.parse import urlsplit

from itsdangerous import BadData, URLSafeTimedSerializer
from mcp.server.auth.provider import construct_redirect_uri
from pydantic import TypeAdapter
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
from memfabric.web import access_form
from memfabric.web.authentication import Authenticator, Cookie
from memfabric.web.middleware import LARGEST_FORM, MOST_FIELDS
from memfabric.web.oauth.clients import ClientFinder, publisher
from memfabric.web.responses import Forbidden, fill, page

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
    """`ask` shows the form for a client's request, and `decide` takes the owner's answer."""

    def __init__(self, authenticator: Authenticator, memory: Memory) -> None:
        self._authenticator = authenticator
        self._grants = authenticator.grants
        self._memory = memory
        self._clients = ClientFinder(authenticator)
        self._browser = Cookie("memfabric-form", authenticator.settings)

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
        authorization = await self._verified(request, form.get("signed_state", ""))
        if form.get("decision") == "deny":
            await run_in_threadpool(self._grants.deny, authorization.id)
            return authorization.answer(error="access_denied", error_description="The owner denied access.")
        if authorization.by_owner and not await run_in_threadpool(self._grants.is_consent_open, authorization.id):
            raise Forbidden("This request has been answered already. To connect the app, start again from there.")
        try:
            secret = form.pop("token", "").strip()
            if not authorization.by_owner:
                await self._authenticator.require_secret(request, secret)
            earlier = await run_in_threadpool(self._earlier, authorization.client)
            replaced = [each for each in earlier if form.get("replace") in ("yes", str(each.id))]
            # Folders and connections are named only on a second page, once the secret has been given.
            if len(replaced) > 1 or (form.get("access") == "folders" and not authorization.by_owner):
                await run_in_threadpool(self._grants.open_consent, authorization.id)
                if len(replaced) == 1:
                    form["replace"] = str(replaced[0].id)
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
        await self._authenticator.trust_browser(response)
        return response

    async def _show(
        self,
        request: Request,
        authorization: AuthorizationRequest,
        given: Mapping[str, str],
        refusal: MemFabricError | None = None,
    ) -> Response:
        """Show the form. Its state is signed for this browser alone, which a cookie identifies."""
        browser = self._browser.get(request) or secrets.token_urlsafe(32)
        redirect = authorization.challenge.redirect_uri
        text = fill(
            "consent.html",
            signed_state=(await self._signer(browser)).dumps(asdict(authorization)),
            refusal=refusal,
            given=given,
            by_owner=authorization.by_owner,
            server=urlsplit(authorization.issuer).netloc,
            client=authorization.client.name,
            publisher=publisher(authorization.client.id),
            destination=urlsplit(redirect).hostname,
            on_this_device=addresses.is_local(redirect) or not redirect.startswith("https:"),
            familiar=addresses.is_known_redirect(redirect),
            **await run_in_threadpool(self._choices, authorization),
        )
        response = page(text, refusal)
        self._browser.set(response, browser)
        return response

    async def _verified(self, request: Request, signed_state: str) -> AuthorizationRequest:
        """Return the request that a form was shown for, or refuse the form."""
        origin = request.headers.get("origin", "null")  # Some apps' sign-in windows send null.
        browser = self._browser.get(request)
        if browser and (origin == "null" or self._authenticator.is_own_origin(request, origin)):
            with suppress(BadData):
                state = (await self._signer(browser)).loads(signed_state, max_age=CONSENT_LIFETIME)
                return TypeAdapter(AuthorizationRequest).validate_python(state)
        raise Forbidden(
            "This form has expired, or was not opened in this browser. Check that cookies are allowed, and start again."
        )

    async def _signer(self, browser: str) -> URLSafeTimedSerializer:
        key = await run_in_threadpool(self._grants.signing_key)
        return URLSafeTimedSerializer(key, salt=browser, signer_kwargs={"digest_method": hashlib.sha256})

    def _choices(self, authorization: AuthorizationRequest) -> dict[str, object]:
        """Return what the form can offer. A stranger learns whether there are folders and apps, but not which."""
        folders = []
        with suppress(MemFabricError):
            folders = access_form.offered(self._memory)
        return {
            "has_folders": bool(folders),
            "may_replace": any(each.client_id for each in self._grants.connections()),
            "folders": folders if authorization.by_owner else [],
            "earlier": self._earlier(authorization.client) if authorization.by_owner else [],
        }

    def _earlier(self, client: Client) -> list[Connection]:
        """Return the connections that may be this client's own. An app often registers anew each time."""
        apps = [each for each in self._grants.connections() if each.client_id]
        same_id = [each for each in apps if each.client_id == client.id]
        return same_id or [each for each in apps if each.name == client.name]


def _redirect(client: Client, asked: Mapping[str, str]) -> str:
    only = client.redirect_uris[0] if len(client.redirect_uris) == 1 else ""
    uri = asked.get("redirect_uri", only)
    if any(addresses.redirect_matches(uri, registered) for registered in client.redirect_uris):
        return uri
    raise Invalid("The app asked to return to an address that it has not registered. Add the connector again.")


def _fault(asked: Mapping[str, str], server: str) -> tuple[str, str] | None:
    """Return the OAuth error for a faulty request. Scopes are not checked, as the owner chooses the access."""
    if asked.get("response_type") != "code":
        return "unsupported_response_type", "Use response_type=code."
    is_sha256 = re.fullmatch(r"[A-Za-z0-9_-]{43}", asked.get("code_challenge", ""))
    if asked.get("code_challenge_method") != "S256" or not is_sha256:
        return "invalid_request", "Send a PKCE code_challenge, with code_challenge_method=S256."
    if len(asked.get("state", "")) > _LONGEST_STATE:
        return "invalid_request", f"Send a state of at most {_LONGEST_STATE} characters."
    if addresses.server_of(asked.get("resource", server)) != server:
        return "invalid_target", f"This server gives access only to {server}/mcp."
    return None


def _with_error_page(endpoint: Endpoint) -> Endpoint:
    async def answer(request: Request) -> Response:
        try:
            return await endpoint(request)
        except MemFabricError as error:
            return page(fill("refusal.html", title="Not connected", why=error), error)

    return answer
