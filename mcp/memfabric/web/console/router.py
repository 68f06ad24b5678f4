"""Signing in and out, and the checks that stand before every page."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import replace

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from memfabric.auth import sessions, tokens
from memfabric.auth.limits import TooMany
from memfabric.errors import MemFabricError
from memfabric.memory import Memory
from memfabric.web.authentication import Gate
from memfabric.web.console.idempotency import Answers
from memfabric.web.console.page_request import Visit, go
from memfabric.web.console.rendering.urls import url
from memfabric.web.cookies import Cookie
from memfabric.web.errors import Forbidden
from memfabric.web.oauth.discovery import LARGEST_FORM

Page = Callable[[Visit], Response]
Endpoint = Callable[[Request], Awaitable[Response]]

_LARGEST_FIELD = 4 << 20


class Door:
    """Each browser holds one random cookie, from which its forms' token is made. Signing in replaces it."""

    def __init__(self, gate: Gate, memory: Memory) -> None:
        self._gate = gate
        self._memory = memory.as_client("console")
        self._cookie = Cookie("memfabric-console", gate)
        self._answers = Answers()

    def routes(self) -> list[Route]:
        signing = [
            Route("/sign-in", self._sign_in, methods=["GET", "POST"], max_body_size=LARGEST_FORM),
            Route("/sign-out", self._sign_out, methods=["POST"], max_body_size=LARGEST_FORM),
        ]
        return [self.page("/answer/{answer}", get=self._answer), *(signing if self._gate.settings.token else [])]

    def page(self, path: str, *, get: Page | None = None, post: Page | None = None, erases: bool = False) -> Route:
        """After a form that `erases`, no earlier answer can be shown again."""

        async def act(visit: Visit) -> Response:
            assert post
            response = await run_in_threadpool(_show, post, visit)
            if erases:
                self._answers.forget_pages()
            return response

        async def endpoint(request: Request) -> Response:
            cookie, visit = await self._arrive(request)
            if request.method != "POST":
                assert get
                if not await self._may_enter(request):
                    return go(url("/sign-in", next=visit.address_without().removesuffix("/")))
                return self._greet(request, await run_in_threadpool(_show, get, visit), cookie)
            try:
                await self._admit_write(visit, visit.form.get("form_token", ""))
            except MemFabricError as error:
                return self._greet(request, visit.show("refusal", refusal=error), cookie)
            return await self._answers.once(visit, lambda: act(visit))

        return Route(path, endpoint, methods=["GET"] * bool(get) + ["POST"] * bool(post))

    def route(self, path: str, answer: Callable[[Visit], Awaitable[Response]], *, max_body_size: int) -> Route:
        """A write from the console's script, whose body is left for `answer` to read."""

        async def endpoint(request: Request) -> Response:
            self._gate.require_own_page(request)
            visit = self._visit(request, self._cookie.get(request) or secrets.token_urlsafe())
            await self._admit_write(visit, request.headers.get("x-form-token", ""))
            return await answer(visit)

        return Route(path, endpoint, methods=["POST"], max_body_size=max_body_size)

    def shared(self, path: str, page: Page, for_programs: Endpoint, *, after_sign_in: str) -> Route:
        """An address that programs call too. They send a token, or do not ask for a page."""
        for_browsers = self.page(path, get=page).endpoint

        async def endpoint(request: Request) -> Response:
            wants_page = request.headers.get("accept", "").startswith("text/html")
            if "authorization" in request.headers or not (wants_page or await self._has_session(request)):
                return await for_programs(request)
            if not await self._may_enter(request):
                return go(url("/sign-in", next=after_sign_in))
            response: Response = await for_browsers(request)
            return response

        return Route(path, endpoint)

    async def _has_session(self, request: Request) -> bool:
        cookie = self._gate.settings.token and self._cookie.get(request)
        return bool(cookie and await run_in_threadpool(self._gate.grants.sessions.is_open, cookie))

    async def _may_enter(self, request: Request) -> bool:
        return not self._gate.settings.token or await self._has_session(request)

    async def _admit_write(self, visit: Visit, form_token: str) -> None:
        if not await self._may_enter(visit.request):
            raise Forbidden("You have been signed out, so nothing changed. Sign in again.")
        _check_form(visit, form_token)

    async def _arrive(self, request: Request) -> tuple[str, Visit]:
        cookie = self._cookie.get(request) or secrets.token_urlsafe(32)
        visit = self._visit(request, cookie)
        if request.method != "POST":
            return cookie, visit
        self._gate.require_own_page(request)
        form = await request.form(max_files=0, max_part_size=_LARGEST_FIELD)
        # Browsers send every line end as CRLF.
        # Ticked boxes share a name, and become the lines of one value.
        values = {name: "\n".join(map(str, form.getlist(name))).replace("\r\n", "\n") for name in form}
        return cookie, replace(visit, form=values)

    def _visit(self, request: Request, cookie: str) -> Visit:
        return Visit(request, self._gate, self._memory, tokens.digest(f"form:{cookie}"))

    def _greet(self, request: Request, response: Response, cookie: str) -> Response:
        if not self._cookie.get(request):
            self._cookie.set(response, cookie, max_age=sessions.LIFETIME)
        return response

    async def _sign_in(self, request: Request) -> Response:
        cookie, visit = await self._arrive(request)
        onward = visit.back("/", field="next")
        if await self._has_session(request):  # Also the second click of a double one.
            return go(onward)
        if request.method != "POST":
            return self._greet(request, visit.show("sign-in", next=onward), cookie)
        try:
            _check_form(visit, visit.form.get("form_token", ""))
            if not await self._gate.is_owner(request, visit.form.get("token", "").strip()):
                raise Forbidden("That is not this server's token. Copy it from where you set it.")
        except (Forbidden, TooMany) as refusal:
            return self._greet(request, visit.show("sign-in", refusal=refusal, next=onward), cookie)
        response = go(onward)
        session = await run_in_threadpool(self._gate.grants.sessions.begin)
        self._cookie.set(response, session, max_age=sessions.LIFETIME)
        await self._gate.welcome(response)
        return response

    async def _sign_out(self, request: Request) -> Response:
        """It needs no session, so signing out twice, or after the session has ended, is no fault."""
        cookie, visit = await self._arrive(request)
        _check_form(visit, visit.form.get("form_token", ""))
        await run_in_threadpool(self._gate.grants.sessions.end, cookie)
        self._answers.forget_pages()
        return go("/sign-in")

    def _answer(self, visit: Visit) -> Response:
        return self._answers.page(visit) or visit.show("answer-gone")


def _show(page: Page, visit: Visit) -> Response:
    try:
        return page(visit)
    except MemFabricError as error:
        return visit.show("refusal", refusal=error)


def _check_form(visit: Visit, form_token: str) -> None:
    if not tokens.same(form_token, visit.form_token):
        raise Forbidden(
            f"This form is out of date, so nothing changed. Load the page again, at {visit.gate.url(visit.request)} "
            "and with cookies allowed."
        )
