"""The page on which the owner lets a client in."""

import logging
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from mcp.server.auth.provider import construct_redirect_uri
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from memfabric.auth.limits import TooMany
from memfabric.auth.records import Challenge, Client
from memfabric.errors import Invalid, MemFabricError, NotFound
from memfabric.memory import Memory
from memfabric.settings import addresses
from memfabric.web import access_form, pages
from memfabric.web.authentication import Authenticator
from memfabric.web.errors import Forbidden, headers_of, status_of
from memfabric.web.oauth.clients import Directory, publisher
from memfabric.web.oauth.discovery import LARGEST_FORM

Endpoint = Callable[[Request], Awaitable[Response]]
log = logging.getLogger(__name__)

_LONGEST_STATE = 4096


@dataclass(frozen=True)
class Application:
    """A client's request for access. It travels in the form, so that strangers can fill no table here."""

    client: Client
    challenge: Challenge
    state: str | None
    issuer: str
    by_owner: bool = False  # The secret has been given, so the folders' names may be shown.

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Application":
        return cls(
            Client(**data["client"]),
            Challenge(**data["challenge"]),
            data["state"],
            data["issuer"],
            data.get("by_owner", False),
        )

    def answer(self, **parameters: str) -> Response:
        url = construct_redirect_uri(self.challenge.redirect_uri, **parameters, state=self.state, iss=self.issuer)
        # After a 307 the browser would post the owner's secret to the client.
        return RedirectResponse(url, 303)


def routes(authenticator: Authenticator, memory: Memory) -> list[Route]:
    consent = Consent(authenticator, memory)
    return [
        Route("/authorize", _with_error_page(consent.ask), methods=["GET", "POST"], max_body_size=LARGEST_FORM),
        Route("/consent", _with_error_page(consent.decide), methods=["POST"], max_body_size=LARGEST_FORM),
    ]


class Consent:
    def __init__(self, authenticator: Authenticator, memory: Memory) -> None:
        self._authenticator = authenticator
        self._memory = memory
        self._directory = Directory(authenticator)
        self._signed_forms = pages.SignedForms(authenticator)

    async def ask(self, request: Request) -> Response:
        sent = await request.form(max_files=0) if request.method == "POST" else request.query_params
        asked = {name: str(value) for name, value in sent.items() if value}
        client = await self._directory.find(request, asked.get("client_id", ""))
        challenge = Challenge(asked.get("code_challenge", ""), _redirect(client, asked), "redirect_uri" in asked)
        application = Application(client, challenge, asked.get("state"), self._authenticator.url(request))
        if not (fault := _fault(asked, application.issuer)):
            return await self._show(request, application, {})
        error, description = fault
        # Anyone can register, so an unasked redirect to just anywhere would serve as a phisher's link.
        if not addresses.is_known_redirect(challenge.redirect_uri):
            raise Invalid(f"The app's request is faulty ({error}). {description}")
        return application.answer(error=error, error_description=description)

    async def decide(self, request: Request) -> Response:
        form = {name: str(value) for name, value in (await request.form(max_files=0)).items()}
        application = Application.from_dict(await self._signed_forms.verify(request, form.get("seal", "")))
        if form.get("decision") == "deny":
            return application.answer(error="access_denied", error_description="The owner denied access.")
        try:
            if not (application.by_owner or await self._authenticator.is_owner(request, form.get("token", "").strip())):
                raise Forbidden("That is not this server's token. Copy it from where you set it.")
            if form.get("access") == "folders" and not application.by_owner:
                return await self._show(request, replace(application, by_owner=True), form)
            spaces, read_only = await run_in_threadpool(access_form.chosen, form, self._memory)
        except (Forbidden, Invalid, NotFound, TooMany) as refusal:
            return await self._show(request, application, form, refusal)
        code = await run_in_threadpool(
            self._authenticator.grants.approve,
            application.client,
            application.challenge,
            server=application.issuer,
            read_only=read_only,
            spaces=spaces,
            replace=bool(form.get("replace")),
        )
        log.info("The owner allowed a new connection.")
        response = application.answer(code=code)
        await self._authenticator.welcome(response)
        return response

    async def _show(
        self,
        request: Request,
        application: Application,
        given: Mapping[str, str],
        refusal: Exception | None = None,
    ) -> Response:
        redirect = application.challenge.redirect_uri
        folders, may_replace = await run_in_threadpool(self._choices)
        return await self._signed_forms.render(
            request,
            "consent.html",
            asdict(application),
            status=status_of(refusal) if refusal else 200,
            headers=headers_of(refusal) if refusal else None,
            refusal=refusal,
            given={name: value for name, value in given.items() if name != "token"},
            by_owner=application.by_owner,
            has_folders=bool(folders),
            folders=folders if application.by_owner else [],
            may_replace=may_replace,
            server=urlsplit(application.issuer).netloc,
            client=application.client.name,
            publisher=publisher(application.client.id),
            destination=urlsplit(redirect).hostname,
            on_this_device=addresses.is_local(redirect) or not redirect.startswith("https:"),
            familiar=addresses.is_known_redirect(redirect),
        )

    def _choices(self) -> tuple[list[str], bool]:
        """The folders, and whether any app is connected. Which ones are is not for a stranger to learn."""
        has_apps = any(each.client_id for each in self._authenticator.grants.connections())
        with suppress(MemFabricError):
            return access_form.offered(self._memory), has_apps
        return [], has_apps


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
            return pages.render("refusal.html", status=status, headers=headers, title="Not connected", why=error)

    return answer
