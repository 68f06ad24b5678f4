"""One request from the owner's browser, and the ways to answer it."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from memfabric.errors import Invalid, MemFabricError
from memfabric.memory import Memory
from memfabric.replies import phrasing
from memfabric.replies.pages import visibility, wording
from memfabric.replies.pages.urls import file_url, url
from memfabric.web import pages
from memfabric.web.gate import Gate
from memfabric.web.refusals import headers_of, status_of

_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


@dataclass(frozen=True)
class Visit:
    request: Request
    gate: Gate
    memory: Memory
    form_token: str
    form: Mapping[str, str] = field(default_factory=dict)

    def text(self, name: str) -> str:
        """A value from the path, the form or the query."""
        given = {**self.request.query_params, **self.form, **self.request.path_params}
        return str(given.get(name, ""))

    def number(self, name: str, default: int = 0) -> int:
        text = self.text(name)
        if text and not re.fullmatch(r"[0-9]{1,15}", text):
            raise Invalid(f"In this address, {name} must be a whole number. Check it.")
        return int(text) if text else default

    def show(self, template: str, *, refusal: MemFabricError | None = None, **values: Any) -> Response:
        headers = {"Content-Security-Policy": _POLICY, **(headers_of(refusal) if refusal else {})}
        page = self.fill(template, refusal=refusal, **values)
        return HTMLResponse(page, status_of(refusal) if refusal else 200, headers)

    def fill(self, template: str, **values: Any) -> str:
        page = pages.fill(
            f"console/{template}.html",
            visit=self,
            form_id=secrets.token_urlsafe(9),
            now=self.memory.now(),
            url=url,
            file_url=file_url,
            counted=phrasing.counted,
            size=phrasing.size,
            say=wording,
            **values,
        )
        return visibility.reveal(page)


def go(address: str) -> Response:
    return RedirectResponse(address, 303)
