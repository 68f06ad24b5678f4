"""Pages: templates, cookies, and forms that only our own pages can post."""

import base64
import hmac
import json
import secrets
import time
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from memfabric.auth import tokens
from memfabric.errors import MemFabricError
from memfabric.web.authentication import Authenticator, Cookie
from memfabric.web.errors import Forbidden, as_json, headers_of, is_for_api, status_of

if TYPE_CHECKING:
    from jinja2 import Environment

_FORM_LIFETIME = 3600


def render(template: str, *, status: int = 200, headers: Mapping[str, str] | None = None, **values: object) -> Response:
    return HTMLResponse(fill(template, **values), status, headers)


def fill(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


def refuse(request: Request, error: MemFabricError) -> Response:
    """A page for a browser, and JSON for a program."""
    if is_for_api(request) or not request.headers.get("accept", "").startswith("text/html"):
        return as_json(request, error)
    status, headers = status_of(error), headers_of(error)
    title = "Not found" if status == 404 else "That did not work"
    return render("refusal.html", status=status, headers=headers, title=title, why=error, way_home=True)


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
    """A signed_state is a hidden field that carries a form's data, signed for one browser and one hour."""

    def __init__(self, authenticator: Authenticator) -> None:
        self._authenticator = authenticator
        self._browser = Cookie("memfabric-form", authenticator.settings)

    async def render(self, request: Request, template: str, data: object, **values: Any) -> Response:
        """A page whose template is given `signed_state`."""
        browser = self._browser.get(request) or secrets.token_urlsafe(32)
        body = base64.urlsafe_b64encode(json.dumps([time.time(), data]).encode()).decode()
        response = render(template, signed_state=f"{body}.{await self._sign(body, browser)}", **values)
        self._browser.set(response, browser)
        return response

    async def open(self, request: Request, signed_state: str) -> Any:
        """The data that a form was sealed with."""
        origin = request.headers.get("origin", "null")  # Some apps' sign-in windows send null.
        browser = self._browser.get(request)
        body, _, signature = signed_state.partition(".")
        is_ours = origin == "null" or self._authenticator.is_own_origin(request, origin)
        if is_ours and browser and tokens.same(signature, await self._sign(body, browser)):
            made, data = json.loads(base64.urlsafe_b64decode(body))
            if time.time() - made < _FORM_LIFETIME:
                return data
        raise Forbidden(
            "This form has expired, or was not opened in this browser. Check that cookies are allowed, and start again."
        )

    async def _sign(self, body: str, browser: str) -> str:
        key = await run_in_threadpool(self._authenticator.grants.signing_key)
        return hmac.new(key, json.dumps([body, browser]).encode(), "sha256").hexdigest()
