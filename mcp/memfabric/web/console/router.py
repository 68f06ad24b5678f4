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
from memfabric.errors import MemFabricError
from memfabric.memory import Memory
from memfabric.text import worded_for_a_person
from memfabric.web.authentication import Authenticator, Cookie
from memfabric.web.console.page_request import SESSION_COOKIE, PageRequest, redirect
from memfabric.web.middleware import LARGEST_FORM, LARGEST_REQUEST, MOST_FIELDS
from memfabric.web.places import url
from memfabric.web.responses import Forbidden, wants_page

Page = Callable[[PageRequest], Response]
Action = Callable[[PageRequest], Awaitable[Response]]
Endpoint = Callable[[Request], Awaitable[Response]]

T = TypeVar("T")

_ANSWER_LIFETIME = 15 * 60
_MOST_FORMS, _MOST_PAGES = 1000, 20


class ConsoleRouter:
    """Makes the console's routes. Each needs a session if the server has a secret, and each write a CSRF token."""

    def __init__(self, authenticator: Authenticator, memory: Memory) -> None:
        self._authenticator = authenticator
        self._sessions = authenticator.grants.sessions
        self._has_secret = bool(authenticator.settings.token)
        self._memory = memory.as_client("console")
        self._cookie = Cookie(SESSION_COOKIE, authenticator.settings)
        self._idempotency = IdempotencyCache()

    def routes(self) -> list[Route]:
        routes = [self.page("/answer/{answer}", get=self._idempotency.answer)]
        if self._has_secret:
            routes.append(Route("/sign-in", self._sign_in, methods=["GET", "POST"], max_body_size=LARGEST_FORM))
            routes.append(Route("/sign-out", self._sign_out, methods=["POST"], max_body_size=LARGEST_FORM))
        return routes

    def page(self, path: str, *, get: Page | None = None, post: Page | None = None, erases: bool = False) -> Route:
        """Make a route for a page and its form. After a form that `erases`, no earlier answer can be shown again."""
        pages = {method: page for method, page in [("GET", get), ("HEAD", get), ("POST", post)] if page}

        async def act(request: PageRequest) -> Response:
            response = await run_in_threadpool(_run, pages[request.http.method], request)
            if erases and request.http.method == "POST":
                self._idempotency.forget_pages()
            return response

        async def endpoint(http: Request) -> Response:
            request = await self._with_form(http)
            if http.method != "POST":
                if await self._may_enter(http):
                    return await act(request)
                return redirect(url("/sign-in", next=request.address().removesuffix("/")))
            try:
                await self._admit_write(request, request.form.get("form_token", ""))
            except MemFabricError as error:
                return request.show("refusal", refusal=error)
            return await self._idempotency.once(request, act)

        return Route(path, endpoint, methods=list(pages))

    def script(self, path: str, answer: Action, *, max_body_size: int) -> Route:
        """Make a route for a write from the console's script, whose body is left for `answer` to read."""

        async def endpoint(http: Request) -> Response:
            request = self._request(http)
            await self._admit_write(request, http.headers.get("x-form-token", ""))
            return await answer(request)

        return Route(path, endpoint, methods=["POST"], max_body_size=max_body_size)

    def shared(self, path: str, page: Page, for_programs: Endpoint, *, after_sign_in: str) -> Route:
        """Make a route that programs call too. They send a token, or do not ask for a page."""

        async def endpoint(http: Request) -> Response:
            if "authorization" in http.headers or not (wants_page(http) or await self._has_session(http)):
                return await for_programs(http)
            if not await self._may_enter(http):
                return redirect(url("/sign-in", next=after_sign_in))
            return await run_in_threadpool(_run, page, self._request(http))

        return Route(path, endpoint)

    def _request(self, http: Request) -> PageRequest:
        if http.method == "POST":
            self._authenticator.require_own_page(http)
        return PageRequest(http, self._authenticator, self._memory, self._cookie.get(http) or secrets.token_urlsafe(32))

    async def _with_form(self, http: Request) -> PageRequest:
        request = self._request(http)
        if http.method != "POST":
            return request
        form = await http.form(max_files=0, max_fields=MOST_FIELDS, max_part_size=LARGEST_REQUEST)
        # Ticked boxes share a name, and become the lines of one value. Browsers send every line end as CRLF.
        values = {name: "\n".join(map(str, form.getlist(name))).replace("\r\n", "\n") for name in form}
        return replace(request, form=values)

    async def _has_session(self, http: Request) -> bool:
        cookie = self._cookie.get(http)
        return bool(self._has_secret and cookie and await run_in_threadpool(self._sessions.is_open, cookie))

    async def _may_enter(self, http: Request) -> bool:
        return not self._has_secret or await self._has_session(http)

    async def _admit_write(self, request: PageRequest, form_token: str) -> None:
        if not await self._may_enter(request.http):
            raise Forbidden("You have been signed out, so nothing changed. Sign in again.")
        _check_form(request, form_token)

    async def _sign_in(self, http: Request) -> Response:
        request = await self._with_form(http)
        onward = request.back("/", field="next")
        if await self._has_session(http):  # This is also the second click of a double one.
            return redirect(onward)
        if http.method != "POST":
            return request.show("sign-in", next=onward)
        try:
            _check_form(request, request.form.get("form_token", ""))
            await self._authenticator.require_secret(http, request.form.get("token", "").strip())
        except (Forbidden, TooMany) as refusal:
            return request.show("sign-in", refusal=refusal, next=onward)
        response = redirect(onward)
        self._cookie.set(response, await run_in_threadpool(self._sessions.begin), max_age=sessions.LIFETIME)
        await self._authenticator.trust_browser(response)
        return response

    async def _sign_out(self, http: Request) -> Response:
        """End the session. None is needed, so signing out twice, or after the session has ended, is no fault."""
        request = await self._with_form(http)
        _check_form(request, request.form.get("form_token", ""))
        await run_in_threadpool(self._sessions.end, request.cookie)
        self._idempotency.forget_pages()
        return redirect("/sign-in")


def _run(page: Page, request: PageRequest) -> Response:
    with worded_for_a_person():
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
    """Gives each form one action and one answer, however often a browser sends it, as on a double click.

    Every answer is a redirect, so that reloading it or going back to it sends nothing. Answers are kept in RAM only,
    since a page may show a new token or a phrase to purge.
    """

    def __init__(self) -> None:
        self._forms: dict[str, asyncio.Future[Response]] = {}
        self._pages: dict[str, Response] = {}

    async def once(self, request: PageRequest, act: Action) -> Response:
        # The id is new on each page. With the values, it tells a repeat from another use of the same form.
        form = {**request.form, "form_id": request.form.get("form_id") or secrets.token_urlsafe()}
        key = tokens.digest(json.dumps([request.form_token, str(request.http.url), form]))
        if key not in self._forms:
            _keep(self._forms, key, asyncio.ensure_future(self._act(key, request, act)), _MOST_FORMS)
        return await asyncio.shield(self._forms[key])

    def answer(self, request: PageRequest) -> Response:
        """Show the page that a form's redirect led this browser to."""
        return self._pages.get(request.form_token + request.text("answer")) or request.show("answer-gone")

    def forget_pages(self) -> None:
        self._pages.clear()

    async def _act(self, key: str, request: PageRequest, act: Action) -> Response:
        try:
            response = await act(request)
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
    asyncio.get_running_loop().call_later(_ANSWER_LIFETIME, kept.pop, key, None)
    if len(kept) > most:
        del kept[next(iter(kept))]
