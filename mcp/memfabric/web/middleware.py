"""What every request passes through. It is written as plain ASGI, since each call pays for it."""

from contextlib import suppress
from dataclasses import dataclass

from starlette.middleware.body_limit import MAX_BODY_SIZE_SCOPE_KEY
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memfabric.errors import MemFabricError, TooLarge
from memfabric.settings import addresses
from memfabric.web.responses import Forbidden, Misdirected, refuse

LARGEST_REQUEST = 4 << 20  # A route can set another limit with its own `max_body_size`.
LARGEST_FORM = 64 << 10  # The limit for the forms that anyone may send.
MOST_FIELDS = 20_000  # A form can have one for each folder.

_SECURITY_HEADERS = {
    # No form-action: browsers apply it to the redirect back to the client, and on from there.
    b"content-security-policy": (
        b"default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    b"x-frame-options": b"DENY",
    b"x-content-type-options": b"nosniff",
    # With no-referrer, our own forms would be posted with `Origin: null`.
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-store",
}
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


@dataclass
class SecurityHeaders:
    """Adds the security headers that a response has not set itself."""

    app: ASGIApp
    https: bool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = list(message.get("headers", ()))
                present = {name for name, _ in headers}
                headers += [header for header in _SECURITY_HEADERS.items() if header[0] not in present]
                if self.https:
                    headers.append((b"strict-transport-security", b"max-age=31536000"))
                message["headers"] = headers
            await send(message)

        await self.app(scope, receive, send_with_headers)


@dataclass
class LoopbackOnly:
    """On a server with no secret, this keeps out web pages (by DNS rebinding too), proxies and tunnels."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if scope["type"] == "http" and (refusal := _why_not_local(request := Request(scope))):
            app = refuse(request, refusal)
        await app(scope, receive, send)


def _why_not_local(request: Request) -> MemFabricError | None:
    headers = request.headers
    rule = "Without MEMFABRIC_TOKEN this server answers only programs on its own machine, at localhost."
    if not addresses.is_local(f"http://{headers.get('host', '')}"):
        return Misdirected(f"The request is for another host. {rule}")
    if "origin" in headers and not addresses.is_local(headers["origin"]):
        return Forbidden(f"The request comes from another site's page. {rule}")
    if any(name in headers for name in _PROXY_HEADERS):
        return Forbidden(f"The request came through a proxy. {rule}")
    return None


@dataclass
class NameTheBodyLimit:
    """Replaces Starlette's bare 413 with one that says what the route's limit is."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        replaced = False

        async def send_explained(message: Message) -> None:
            nonlocal replaced
            limit = scope.get(MAX_BODY_SIZE_SCOPE_KEY)
            if limit and message.get("status") == 413 and _is_plain_text(message):
                replaced = True
                size = f"{limit >> 20} MiB" if limit >> 20 else f"{limit >> 10} KiB"
                refusal = TooLarge(f"The request is over the limit of {size}. Nothing changed. Send less at once.")
                await refuse(Request(scope), refusal)(scope, receive, send)
            elif not replaced:
                await send(message)

        with suppress(ClientDisconnect):  # A body that was cut off is no fault, and nobody is left to answer.
            await self.app(scope, receive, send_explained)


def _is_plain_text(start: Message) -> bool:
    return bool(dict(start["headers"]).get(b"content-type", b"").startswith(b"text/plain"))
