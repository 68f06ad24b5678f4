"""Which addresses are this machine, this server, or a safe place to send a browser."""

import ipaddress
from urllib.parse import SplitResult, urlsplit

from memfabric.errors import Invalid

VENDOR_ORIGINS = frozenset({"https://claude.ai", "https://claude.com", "https://chatgpt.com"})

_CURSOR_CALLBACK = "cursor://anysphere.cursor-mcp/oauth/callback"
_DEFAULT_PORTS = {"http": 80, "https": 443}
_LONGEST_URL = 2000


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def is_local(url: str) -> bool:
    parts = _split(url)
    return parts is not None and is_loopback(parts.hostname or "")


def is_secure(url: str) -> bool:
    """Tell whether a secret sent to `url` is safe on the way."""
    parts = _split(url)
    return parts is not None and (parts.scheme == "https" or is_local(url))


def origin_of(url: str) -> str | None:
    """Return the scheme, host and port as a browser writes them, or None for what is not a web address."""
    if not (parts := _split(url)):
        return None
    host = f"[{parts.hostname}]" if ":" in (parts.hostname or "") else parts.hostname
    port = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
    return f"{parts.scheme}://{host}{port}"


def server_of(url: str) -> str | None:
    """Return the server that `url` names, whether it is written with `/mcp` or without."""
    parts = _split(url)
    if parts and parts.path.rstrip("/") in ("", "/mcp", "/mcp/research") and not parts.query:
        return origin_of(url)
    return None


def require_server(url: str, *, called: str) -> str:
    if server := server_of(url):
        return server
    raise Invalid(
        f"{called} is not a server's address. Write it like https://memory.example.com, with no path but /mcp."
    )


def require_secure(url: str) -> None:
    if not is_secure(url):
        raise Invalid("Over plain http the token could be read on the way. Use the server's https:// address.")


def is_safe_redirect(uri: str) -> bool:
    return is_secure(uri) or uri == _CURSOR_CALLBACK


def is_known_redirect(uri: str) -> bool:
    """Tell whether a browser may be sent to `uri` before the owner has seen where it leads."""
    return is_local(uri) or origin_of(uri) in VENDOR_ORIGINS or uri == _CURSOR_CALLBACK


def redirect_matches(asked: str, registered: str) -> bool:
    """Tell whether two redirects are the same, but for the port of a local program, which takes any that is free."""
    if not (_split(asked) and _split(registered)):
        return asked == registered
    # Registering drops a host's capitals and a default port, but the client keeps its own spelling.
    is_same_place = is_local(asked) or origin_of(asked) == origin_of(registered)
    return is_same_place and _without_port(asked) == _without_port(registered)


def _without_port(url: str) -> SplitResult:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.hostname or "", path=parts.path or "/")


def _split(url: str) -> SplitResult | None:
    # Browsers and Python disagree on the host of a URL with spaces, backslashes or a user name.
    if len(url) > _LONGEST_URL or not (url.isascii() and url.isprintable()) or set(url) & set(' \\#"'):
        return None
    try:
        parts = urlsplit(url)
        usable = parts.scheme in _DEFAULT_PORTS and parts.hostname and parts.port != 0
    except ValueError:
        return None
    return parts if usable and "@" not in parts.netloc else None
