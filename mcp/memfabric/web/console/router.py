"""Signing in and out, the checks that stand before every page, and acting on each form only once."""

import asyncio
import json
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from memfabric.auth import sessions, tokens
from memfabric.auth.limits import TooMany
from memfabric.auth.tokens import digest
from memfabric.errors import MemFabricError
from memfabric.memory import Memory
from memfabric.web.authentication import Authenticator, Cookie
from memfabric.web.console.page_request import PageRequest, redirect
from memfabric.web.middleware import LARGEST_FORM, MOST_FIELDS
from memfabric.web.places import url
from memfabric.web.responses import Forbidden

Page = Callable[[PageRequest], Response]
Endpoint = Callable[[Request], Awaitable[Response]]

_LARGEST_FIELD = 4 << 20
T = TypeVar("T")

_LIFETIME = 15 * 60
_MOST_FORMS, _MOST_PAGES = 1000, 20


class ConsoleRouter:
    """Each browser holds one random cookie, from which its forms' token is made. Signing in replaces it."""

    def __init__(self, authenticator: Authenticator, memory: Memory) -> None:
        self._authenticator = authenticator
        self._memory = memory.as_client("console")
        self._cookie = Cookie("memfabric-console", authenticator.settings)
        self._idempotency = IdempotencyCache()

    def routes(self) -> list[Route]:
        signing = [
            Route("/sign-in", self._sign_in, methods=["GET", "POST"], max_body_size=LARGEST_FORM),
            Route("/sign-out", self._sign_out, methods=["POST"], max_body_size=LARGEST_FORM),
        ]
        return [
            self.page("/answer/{answer}", get=self._answer),
            *(signing if self._authenticator.settings.token else []),
        ]

    def page(self, path: str, *, get: Page | None = None, post: Page | None = None, erases: bool = False) -> Route:
        """After a form that `erases`, no earlier answer can be shown again."""

        async def act(request: PageRequest) -> Response:
            assert post
            response = await run_in_threadpool(_show, post, request)
            if erases:
                self._idempotency.forget_pages()
            return response

        async def endpoint(http: Request) -> Response:
            cookie, request = await self._arrive(http)
            if http.method != "POST":
                assert get
                if not await self._may_enter(http):
                    return redirect(url("/sign-in", next=request.address_without().removesuffix("/")))
                return self._greet(http, await run_in_threadpool(_show, get, request), cookie)
            try:
                await self._admit_write(request, request.form.get("form_token", ""))
            except MemFabricError as error:
                return self._greet(http, request.show("refusal", refusal=error), cookie)
            return await self._idempotency.once(request, lambda: act(request))

        return Route(path, endpoint, methods=[method for method, page in [("GET", get), ("POST", post)] if page])

    def route(self, path: str, answer: Callable[[PageRequest], Awaitable[Response]], *, max_body_size: int) -> Route:
        """Make a route for a write from the console's script, whose body is left for `answer` to read."""

        async def endpoint(http: Request) -> Response:
            self._authenticator.require_own_page(http)
            request = self._page_request(http, self._cookie.get(http) or secrets.token_urlsafe())
            await self._admit_write(request, http.headers.get("x-form-token", ""))
            return await answer(request)

        return Route(path, endpoint, methods=["POST"], max_body_size=max_body_size)

    def shared(self, path: str, page: Page, for_programs: Endpoint, *, after_sign_in: str) -> Route:
        """Make a route that programs call too. They send a token, or do not ask for a page."""
        for_browsers = self.page(path, get=page).endpoint

        async def endpoint(http: Request) -> Response:
            wants_page = http.headers.get("accept", "").startswith("text/html")
            if "authorization" in http.headers or not (wants_page or await self._has_session(http)):
                return await for_programs(http)
            if not await self._may_enter(http):
                return redirect(url("/sign-in", next=after_sign_in))
            response: Response = await for_browsers(http)
            return response

        return Route(path, endpoint)

    async def _has_session(self, http: Request) -> bool:
        cookie = self._authenticator.settings.token and self._cookie.get(http)
        return bool(cookie and await run_in_threadpool(self._authenticator.grants.sessions.is_open, cookie))

    async def _may_enter(self, http: Request) -> bool:
        return not self._authenticator.settings.token or await self._has_session(http)

    async def _admit_write(self, request: PageRequest, form_token: str) -> None:
        if not await self._may_enter(request.http):
            raise Forbidden("You have been signed out, so nothing changed. Sign in again.")
        _check_form(request, form_token)

    async def _arrive(self, http: Request) -> tuple[str, PageRequest]:
        cookie = self._cookie.get(http) or secrets.token_urlsafe(32)
        request = self._page_request(http, cookie)
        if http.method != "POST":
            return cookie, request
        self._authenticator.require_own_page(http)
        form = await http.form(max_files=0, max_fields=MOST_FIELDS, max_part_size=_LARGEST_FIELD)
        # Browsers send every line end as CRLF.
        # Ticked boxes share a name, and become the lines of one value.
        values = {name: "\n".join(map(str, form.getlist(name))).replace("\r\n", "\n") for name in form}
        return cookie, replace(request, form=values)

    def _page_request(self, http: Request, cookie: str) -> PageRequest:
        return PageRequest(http, self._authenticator, self._memory, tokens.digest(f"form:{cookie}"))

    def _greet(self, http: Request, response: Response, cookie: str) -> Response:
        if not self._cookie.get(http):
            self._cookie.set(response, cookie, max_age=sessions.LIFETIME)
        return response

    async def _sign_in(self, http: Request) -> Response:
        cookie, request = await self._arrive(http)
        onward = request.back("/", field="next")
        if await self._has_session(http):  # Also the second click of a double one.
            return redirect(onward)
        if http.method != "POST":
            return self._greet(http, request.show("sign-in", next=onward), cookie)
        try:
            _check_form(request, request.form.get("form_token", ""))
            if not await self._authenticator.is_owner(http, request.form.get("token", "").strip()):
                raise Forbidden("That is not this server's token. Copy it from where you set it.")
        except (Forbidden, TooMany) as refusal:
            return self._greet(http, request.show("sign-in", refusal=refusal, next=onward), cookie)
        response = redirect(onward)
        session = await run_in_threadpool(self._authenticator.grants.sessions.begin)
        self._cookie.set(response, session, max_age=sessions.LIFETIME)
        await self._authenticator.welcome(response)
        return response

    async def _sign_out(self, http: Request) -> Response:
        """It needs no session, so signing out twice, or after the session has ended, is no fault."""
        cookie, request = await self._arrive(http)
        _check_form(request, request.form.get("form_token", ""))
        await run_in_threadpool(self._authenticator.grants.sessions.end, cookie)
        self._idempotency.forget_pages()
        return redirect("/sign-in")

    def _answer(self, request: PageRequest) -> Response:
        return self._idempotency.page(request) or request.show("answer-gone")


def _show(page: Page, request: PageRequest) -> Response:
    try:
        return page(request)
    except MemFabricError as error:
        return request.show("refusal", refusal=error)


def _check_form(request: PageRequest, form_token: str) -> None:
    if not tokens.same(form_token, request.form_token):
        server = request.authenticator.url(request.http)
        raise Forbidden(
            f"This form is out of date, so nothing changed. Load the page again, at {server} and with cookies allowed."
        )


class IdempotencyCache:
    """Answers are kept in RAM only, since a page may show a new token or a phrase to purge."""

    def __init__(self) -> None:
        self._forms: dict[str, asyncio.Future[Response]] = {}
        self._pages: dict[str, Response] = {}

    async def once(self, request: PageRequest, act: Callable[[], Awaitable[Response]]) -> Response:
        # The id is new on each page. With the values, it tells a repeat from another use of the same form.
        form = {**request.form, "form_id": request.form.get("form_id") or secrets.token_urlsafe()}
        key = digest(json.dumps([request.form_token, str(request.http.url), form]))
        if key not in self._forms:
            _keep(self._forms, key, asyncio.ensure_future(self._answer(key, request, act)), _MOST_FORMS)
        return await asyncio.shield(self._forms[key])

    def page(self, request: PageRequest) -> Response | None:
        """Return the page that an answer led this browser to."""
        return self._pages.get(request.form_token + request.text("answer"))

    def forget_pages(self) -> None:
        self._pages.clear()

    async def _answer(self, key: str, request: PageRequest, act: Callable[[], Awaitable[Response]]) -> Response:
        try:
            response = await act()
        except Exception:
            self._forms.pop(key, None)
            raise
        if response.status_code >= 400:  # Nothing was done, so the form may be tried again.
            self._forms.pop(key, None)
        if "location" in response.headers:
            return response
        answer = secrets.token_urlsafe(9)
        _keep(self._pages, request.form_token + answer, response, _MOST_PAGES)
        return redirect(f"/answer/{answer}")


def _keep(kept: dict[str, T], key: str, value: T, most: int) -> None:
    kept[key] = value
    asyncio.get_running_loop().call_later(_LIFETIME, kept.pop, key, None)
    if len(kept) > most:
        del kept[next(iter(kept))]
