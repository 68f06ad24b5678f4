"""One action and one answer for every form, however often a browser sends it.

A form that arrives again, by a double click or a retry, gets the answer of its first arrival. And every answer is a
redirect, so that reloading it or going back to it sends nothing.
"""

import asyncio
import json
import secrets
from collections.abc import Awaitable, Callable
from typing import TypeVar

from starlette.responses import Response

from memfabric.auth.tokens import digest
from memfabric.web.console.page_request import PageRequest, redirect

T = TypeVar("T")

_LIFETIME = 15 * 60
_MOST_FORMS, _MOST_PAGES = 1000, 20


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
