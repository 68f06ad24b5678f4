"""Rendering a template, showing an error to a browser or a program, and signing a form's hidden state."""

import hashlib
import secrets
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from itsdangerous import BadData, URLSafeTimedSerializer
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from memfabric.errors import MemFabricError, NotFound
from memfabric.web.authentication import Authenticator, Cookie
from memfabric.web.errors import Forbidden, WrongMethod, as_json, headers_of, is_for_api, status_of

if TYPE_CHECKING:
    from jinja2 import Environment

MOST_FIELDS = 20_000  # A form can have one for each folder.

_FORM_LIFETIME = 3600


def render(template: str, *, status: int = 200, headers: Mapping[str, str] | None = None, **values: object) -> Response:
    return HTMLResponse(fill(template, **values), status, headers)


def fill(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


def refuse(request: Request, error: MemFabricError) -> Response:
    """Answer with a page for a browser, and with JSON for a program."""
    if is_for_api(request) or not request.headers.get("accept", "").startswith("text/html"):
        return as_json(request, error)
    status, headers = status_of(error), headers_of(error)
    title = "Not found" if status == 404 else "That did not work"
    return render("refusal.html", status=status, headers=headers, title=title, why=error, way_home=True)


async def _refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, MemFabricError)
    return refuse(request, error)


async def _failed(request: Request, error: Exception) -> Response:
    return refuse(request, MemFabricError("MemFabric has a fault. The server's log says where."))


async def _unrouted(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    if error.status_code == 404:
        return refuse(request, NotFound("There is nothing at this address. Check it."))
    response = refuse(request, WrongMethod(f"This address does not take {request.method}."))
    response.headers.update(error.headers or {})
    return response


EXCEPTION_HANDLERS: dict[Any, Any] = {MemFabricError: _refused, 404: _unrouted, 405: _unrouted, 500: _failed}


@cache
def _templates() -> "Environment":
    import jinja2  # Many servers never show a page.

    return jinja2.Environment(
        loader=jinja2.PackageLoader("memfabric.web"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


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
                return (await self._serializer(browser)).loads(signed_state, max_age=_FORM_LIFETIME)
        raise Forbidden(
            "This form has expired, or was not opened in this browser. Check that cookies are allowed, and start again."
        )

    async def _serializer(self, browser: str) -> URLSafeTimedSerializer:
        key = await run_in_threadpool(self._authenticator.grants.signing_key)
        return URLSafeTimedSerializer(key, salt=browser, signer_kwargs={"digest_method": hashlib.sha256})
