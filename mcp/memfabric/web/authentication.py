"""Who is calling, and whether they may."""

import ipaddress
import secrets
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from memfabric.auth import tokens
from memfabric.auth.grants import Grants
from memfabric.auth.limits import RateLimit, SecretCheck
from memfabric.auth.records import Connection
from memfabric.auth.sessions import MOST_TRUSTED_DEVICES
from memfabric.memory import Memory
from memfabric.settings import Settings, addresses
from memfabric.store.spaces import Spaces
from memfabric.web.responses import Forbidden, Unauthorized

SCOPE = "memory"
MCP_PATHS = ("/mcp", "/mcp/", "/mcp/research", "/mcp/research/")

LONGEST_COOKIE_LIFE = 400 * 24 * 3600  # Browsers allow no more.


@dataclass(frozen=True)
class Caller:
    id: str
    name: str
    read_only: bool = False
    spaces: Spaces = field(default_factory=Spaces)
    since: Mapping[str, float] | None = None  # When each folder was given. Its earlier history is hidden.

    @classmethod
    def of(cls, connection: Connection) -> "Caller":
        return cls(str(connection.id), connection.author, connection.read_only, connection.grant, connection.given)

    @property
    def is_owner(self) -> bool:
        return self in (OWNER, LOCAL)

    def view_of(self, memory: Memory) -> Memory:
        """Return the memory as this caller may use it."""
        as_caller = memory.as_client(self.name, read_only=self.read_only, spaces=self.spaces, since=self.since)
        if self.is_owner:  # The others are listed by their grants.
            as_caller.view.note_seen("http")
        return as_caller


OWNER = Caller("owner", "owner")
# Whoever is on this machine, when the server has no secret.
LOCAL = Caller("local", "local")


class Cookie:
    """A cookie that is out of reach of scripts and, over https, of plain http and of neighbouring subdomains."""

    def __init__(self, name: str, settings: Settings) -> None:
        self._secure = settings.url.startswith("https:")
        self._name = f"__Host-{name}" if self._secure else name

    def get(self, request: Request) -> str | None:
        return request.cookies.get(self._name)

    def set(self, response: Response, value: str, *, max_age: int | None = None) -> None:
        response.set_cookie(self._name, value, max_age, secure=self._secure, httponly=True, samesite="lax")


class Authenticator:
    def __init__(self, settings: Settings, grants: Grants, memory: Memory) -> None:
        self.settings = settings
        self.grants = grants
        self._memory = memory
        self._rate_limit = RateLimit(settings.rate_limit)
        self._secret = SecretCheck(settings.token) if settings.token else None
        self._browser = Cookie("memfabric-regular", settings)
        self._programs: deque[str] = deque(maxlen=MOST_TRUSTED_DEVICES)  # The trusted ones, to spare the database.

    async def authenticate(self, request: Request) -> Caller:
        """Return the caller behind a request's bearer token, and count the call against its rate limit."""
        origin = request.headers.get("origin")
        if origin and not (origin in addresses.VENDOR_ORIGINS or self.is_own_origin(request, origin)):
            raise Forbidden("Pages of other sites may not call this server. Use an MCP client.")
        caller = await self._identify(request)
        self._rate_limit.count(caller.id)
        return caller

    async def require_secret(self, request: Request, guess: str) -> None:
        """Refuse a wrong secret that was typed into one of our forms. After a right one, call `trust_browser`."""
        if not await self._is_secret(request, guess, "form", f"browser {self._browser.get(request)}"):
            raise Forbidden("That is not this server's token. Copy it from where you set it.")

    async def trust_browser(self, response: Response) -> None:
        """Let a browser in which the owner has given the secret skip the queue of guesses from now on."""
        cookie = secrets.token_urlsafe(32)
        await run_in_threadpool(self.grants.trusted_devices.add, f"browser {cookie}")
        self._browser.set(response, cookie, max_age=LONGEST_COOKIE_LIFE)

    def is_own_origin(self, request: Request, origin: str) -> bool:
        return origin == self.url(request) or addresses.is_local(origin)

    def require_own_page(self, request: Request) -> None:
        """Refuse what a browser sends for any other origin's page, even one on another port of this machine."""
        origin = request.headers.get("origin")
        hosts = (f"{scheme}://{request.headers.get('host')}" for scheme in ("http", "https"))
        is_foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if is_foreign or origin not in (None, self.url(request), *hosts):
            raise Forbidden("Another site's page sent this, so it is refused. Nothing changed.")

    def url(self, request: Request) -> str:
        """Return this server's address. Of a request, only its choice among this machine's names is believed."""
        if self.settings.server_url:
            return self.settings.server_url
        asked = f"http://{request.headers.get('host', '')}"
        return (addresses.is_local(asked) and addresses.origin_of(asked)) or self.settings.url

    def address(self, request: Request) -> str:
        """Return the address that a request comes from. One IPv6 customer has a whole /64."""
        peer = request.client.host if request.client else ""
        if self.settings.on_railway:  # Its edge is the only way in, and sets this header.
            peer = request.headers.get("x-real-ip", peer)
        try:
            address = ipaddress.IPv6Address(peer)
        except ValueError:
            return peer[:64]
        return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))

    async def _identify(self, request: Request) -> Caller:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        if tokens.is_minted(token):
            if connection := await run_in_threadpool(self._admit, token):
                return Caller.of(connection)
        elif not self._secret:
            # A mistyped read-only token must not get full access. So once any token has been made, a wrong one is
            # refused. Before that, it can only be a placeholder.
            is_sent = request.headers.get("authorization", "").strip().lower() not in ("", "bearer")
            if not (is_sent and await run_in_threadpool(self.grants.ever_connected)):
                return LOCAL
        elif not token:
            raise Unauthorized(
                "Sign in, or send a token in the header `Authorization: Bearer`.", challenge=self._challenge(request)
            )
        elif await self._is_owners_program(request, token):
            return OWNER
        raise Unauthorized(
            "The token is wrong, expired or revoked. Sign in again, or use another.",
            challenge=f'{self._challenge(request)}, error="invalid_token"',
        )

    def _admit(self, token: str) -> Connection | None:
        connection = self.grants.admit(token)
        if connection and (refusal := connection.why_shut_out(self._memory)):
            raise Forbidden(refusal)
        return connection

    async def _is_owners_program(self, request: Request, token: str) -> bool:
        # A program keeps no cookie, so this is all that tells it from a guesser.
        device = f"program {self.address(request)} {tokens.digest(request.headers.get('user-agent', ''))}"
        is_right = await self._is_secret(request, token, "bearer", device)
        if is_right and device not in self._programs:
            self._programs.append(device)
            await run_in_threadpool(self.grants.trusted_devices.add, device)
        return is_right

    async def _is_secret(self, request: Request, guess: str, channel: str, device: str) -> bool:
        """Check a guess. Forms and bearer tokens have an allowance each, so that programs hold up no person."""
        if not self._secret:
            return False
        is_trusted = device in self._programs or await run_in_threadpool(self.grants.trusted_devices.has, device)
        return await self._secret.is_right(guess, address=f"{channel} {self.address(request)}", is_trusted=is_trusted)

    def _challenge(self, request: Request) -> str:
        if not self._secret:
            return 'Bearer realm="memfabric"'
        # Clients insist that the metadata names the URL just as the user typed it.
        path = request.scope["path"] if request.scope["path"] in MCP_PATHS else "/mcp"
        metadata = f"{self.url(request)}/.well-known/oauth-protected-resource{path}"
        return f'Bearer resource_metadata="{metadata}", scope="{SCOPE}"'
