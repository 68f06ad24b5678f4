"""The HTTP client that calls one's own server: for sync, hooks, backups and `doctor`.

Every outgoing request gets its proxy and its trusted certificates here. The libraries are imported when they are
needed, because a hook that asks a local memory has no time for them.
"""

import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

from memfabric.errors import Invalid, MemFabricError
from memfabric.settings import addresses
from memfabric.text import fits_in_header, printable_line

if TYPE_CHECKING:
    import ssl

    import httpx2

_LONGEST_REASON = 300
_PROXY_VARIABLES = ("HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
# What a process must be given to reach a server from behind a company's proxy.
VARIABLES = (*_PROXY_VARIABLES, *map(str.lower, _PROXY_VARIABLES), "SSL_CERT_FILE", "SSL_CERT_DIR")

RETRY_PAUSES = (0.5, 1.0, 2.0, 4.0, 8.0)  # In seconds. Together they are long enough for a sleeping host to start.
_LONGEST_RETRY_AFTER = 60
_CONNECT_SECONDS = 10
_LONGEST_REPLY_SECONDS = 600


class Unreachable(MemFabricError):
    """The server gave no reply that could be used."""

    code = "unreachable"


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    retry_after: int | None = None  # In seconds.

    @property
    def error(self) -> str | None:
        """MemFabric's own reason for a refusal, fit to print. It is None if something else answered, like a proxy."""
        with suppress(ValueError, RecursionError):
            match json.loads(self.body):
                case {"error": {"message": str(reason)}} | {"error_description": str(reason)}:
                    return printable_line(reason[:_LONGEST_REASON])
        return None


class Connection:
    """Requests to one MemFabric server. The token goes nowhere else, and never over plain http to another machine."""

    def __init__(self, url: str, token: str | None = None, *, user_agent: str = "memfabric") -> None:
        self.url = checked_address(url, called=repr(url[:100]))
        # Without compression, the limit on a reply's size also limits the memory that it takes.
        headers = {"User-Agent": user_agent, "Accept-Encoding": "identity"}
        if token := checked_token(token):
            headers["Authorization"] = f"Bearer {token}"
        self._client = open_client(self.url, headers=headers)

    def request(
        self,
        method: str,
        path: str,
        body: bytes | None = None,
        *,
        timeout: float = 30,
        limit: int | None = None,
        retry: bool = True,
        into: IO[bytes] | None = None,
    ) -> Reply:
        """Send a request, whose `body` is JSON, and return the reply whatever its status.

        `timeout` is how many seconds the server may stay silent, and `limit` how many bytes it may send. With `retry`,
        the request is repeated while the host is waking up or asks for a pause, so it must be safe to repeat.
        With `into`, the body of a reply with the status 200 is written to that file instead of being held in memory.
        """
        reply = self._send(method, path, body, timeout, limit, into)
        for pause in RETRY_PAUSES if retry else ():
            if _is_waking(reply):
                time.sleep(pause)
            elif reply.status == 429 and reply.retry_after is not None and reply.retry_after <= _LONGEST_RETRY_AFTER:
                time.sleep(reply.retry_after)
            else:
                break
            reply = self._send(method, path, body, timeout, limit, into)
        if _is_waking(reply):
            raise Unreachable(
                f"{self.url} answered {reply.status}: its host is up, but MemFabric there is not. "
                "Try again in a minute, or read the server's log."
            )
        if 300 <= reply.status < 400:
            raise Unreachable(f"{self.url} redirects to another address, which is not followed. Use that address.")
        return reply

    def _send(
        self, method: str, path: str, body: bytes | None, timeout: float, limit: int | None, into: IO[bytes] | None
    ) -> Reply:
        import httpx2

        headers = {} if body is None else {"Content-Type": "application/json"}
        timeouts = httpx2.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS))
        deadline = time.monotonic() + _LONGEST_REPLY_SECONDS
        received = bytearray()
        try:
            with self._client.stream(method, self.url + path, content=body, headers=headers, timeout=timeouts) as reply:
                for chunk in reply.iter_raw():
                    if into and reply.status_code == 200:
                        into.write(chunk)
                    else:
                        received += chunk
                    if limit is not None and (len(received) > limit or time.monotonic() > deadline):
                        raise Unreachable(f"The reply from {self.url} is too long to be MemFabric's.")
        except request_errors() as error:
            raise Unreachable(no_answer(self.url, error)) from error
        pause = reply.headers.get("retry-after", "")[:4]
        return Reply(reply.status_code, bytes(received), int(pause) if pause.isdecimal() else None)

    def close(self) -> None:
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def checked_address(url: str, *, called: str) -> str:
    """Return the server's address without `/mcp`, or refuse one to which a token cannot be sent safely."""
    server = addresses.require_server(url.strip(), called=called)
    addresses.require_secure(server)
    return server


def checked_token(token: str | None) -> str | None:
    """Return the token without the spaces around it, or refuse one that does not fit in a header."""
    token = (token or "").strip()
    if not fits_in_header(token):
        raise Invalid("MEMFABRIC_TOKEN has characters that no token has. Copy it again.")
    return token or None


def open_client(url: str, **options: Any) -> "httpx2.Client":
    """Return a plain HTTP client with the proxy and the certificates for `url`, for what `Connection` cannot do."""
    import httpx2

    return httpx2.Client(**client_options(url, redirects=options.get("follow_redirects", False)), **options)


def client_options(url: str, *, redirects: bool = False) -> dict[str, Any]:
    """Return the arguments that give an httpx client the proxy and the certificates for `url`."""
    # Loading the certificates takes longer than a round of sync, and plain http needs them only if it is redirected.
    verify = ssl_context() if redirects or url.lower().startswith("https:") else False
    return {"proxy": proxy_for(url), "verify": verify, "trust_env": False}


def proxy_for(url: str) -> str | None:
    """Return the proxy that the variables, or else the system's settings, name for `url`. This machine needs none."""
    import urllib.request

    parts = urlsplit(url)
    if addresses.is_loopback(parts.hostname or ""):
        return None
    proxies = urllib.request.getproxies()
    kind = parts.scheme if proxies.get(parts.scheme) else "all"
    if not (proxy := proxies.get(kind, "").strip()) or urllib.request.proxy_bypass(parts.netloc):
        return None
    scheme, _, address = proxy.rpartition("://")
    # A proxy without a scheme is an http one, and GNOME writes `socks` for version 5.
    scheme = {"": "http", "socks": "socks5"}.get(scheme.lower(), scheme.lower())
    with suppress(ValueError):
        parts = urlsplit(f"{scheme}://{address}")
        if scheme in ("http", "https", "socks5", "socks5h") and parts.hostname and parts.port != 0:
            return parts.geturl()
    # The value is not shown, as it may hold a password.
    raise Invalid(f"{kind.upper()}_PROXY cannot be used. Give it as http://HOST:PORT or socks5://HOST:PORT.")


def ssl_context() -> "ssl.SSLContext":
    """Trust the certificates that SSL_CERT_FILE or SSL_CERT_DIR names, or else those that the system trusts."""
    import ssl

    if file := os.environ.get("SSL_CERT_FILE", "").strip():
        try:
            return ssl.create_default_context(cafile=file)
        except OSError as error:
            cause = "it holds no certificate in PEM form" if isinstance(error, ssl.SSLError) else error.strerror
            raise Invalid(f"SSL_CERT_FILE names {file}, which cannot be used ({cause}). Correct or unset it.") from None
    if folder := os.environ.get("SSL_CERT_DIR", "").strip():
        if not any(map(os.path.isdir, folder.split(os.pathsep))):
            raise Invalid(f"SSL_CERT_DIR names {folder}, which is not a folder. Correct or unset it.")
        return ssl.create_default_context(capath=folder)
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def request_errors() -> tuple[type[Exception], ...]:
    """Return what a failed request raises. httpx lets the errors of its SOCKS library through as they are."""
    import httpx2
    import socksio

    return httpx2.HTTPError, socksio.SOCKSError


def no_answer(url: str, error: Exception) -> str:
    """Say why a request to `url` failed, and what to check."""
    cause = printable_line(str(error).rstrip(".")[:_LONGEST_REASON]) or type(error).__name__
    if "certificate" in cause.lower():
        advice = "If a company's proxy or you yourself sign its certificate, name the authority's in SSL_CERT_FILE."
    elif proxy := proxy_for(url):
        advice = f"Check the address, and the proxy at {urlsplit(proxy).hostname}."
    else:
        advice = "Check the address and the connection."
    return f"No answer from {url} ({cause}). {advice}"


def _is_waking(reply: Reply) -> bool:
    """A host answers 502 or 503 in the server's place while it starts a service that was asleep or is redeployed."""
    return reply.status in (502, 503) and reply.error is None
