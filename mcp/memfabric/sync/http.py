"""Requests to the hub, and what its refusals mean."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx2

from memfabric.errors import Invalid
from memfabric.settings import addresses
from memfabric.sync.link import Link
from memfabric.sync.protocol import SyncFailed, Transport
from memfabric.sync.results import LARGEST_MESSAGE, ROUTE, WAIT_SECONDS

_TIMEOUT = httpx2.Timeout(90, connect=10)  # A write may have to wait for the hub's lock.
_WAIT_TIMEOUT = httpx2.Timeout(WAIT_SECONDS + 10, connect=10)
_LONGEST_REPLY_SECONDS = 600
_MOST_RETRIES = 3
_LONGEST_PAUSE = 60


def checked(url: str, token: str | None) -> Link:
    server = addresses.require_server(url.strip(), called=repr(url[:100]))
    addresses.require_secure(server)
    if token and not (token.isascii() and token.isprintable()):
        raise Invalid("MEMFABRIC_TOKEN has characters that no token has. Copy it again.")
    return Link(server, token and token.strip())


@contextmanager
def connected(link: Link) -> Iterator[Transport]:
    link = checked(link.url, link.token)
    headers = {"Content-Type": "application/json", "User-Agent": "memfabric-sync", "Accept-Encoding": "identity"}
    if link.token:
        headers["Authorization"] = f"Bearer {link.token}"
    # A proxy could read a token sent over plain http, and loading certificates takes longer than a round.
    is_tls = link.url.startswith("https:")
    with httpx2.Client(headers=headers, follow_redirects=False, trust_env=is_tls, verify=is_tls) as client:

        def send(action: str, request: bytes) -> bytes:
            reply, body = _post(client, link.url, action, request)
            for _ in range(_MOST_RETRIES):
                pause = reply.headers.get("retry-after", "")[:4]
                if reply.status_code != 429 or not pause.isdecimal() or int(pause) > _LONGEST_PAUSE:
                    break
                time.sleep(int(pause))
                reply, body = _post(client, link.url, action, request)
            if reply.status_code != 200:
                raise SyncFailed(_refusal(link.url, reply.status_code, body))
            return body

        yield send


def _post(client: httpx2.Client, url: str, action: str, request: bytes) -> tuple[httpx2.Response, bytes]:
    timeout, deadline = _WAIT_TIMEOUT if action == "wait" else _TIMEOUT, time.monotonic() + _LONGEST_REPLY_SECONDS
    body = bytearray()
    try:
        with client.stream("POST", f"{url}{ROUTE}/{action}", content=request, timeout=timeout) as reply:
            for chunk in reply.iter_raw():
                body += chunk
                if len(body) > LARGEST_MESSAGE or time.monotonic() > deadline:
                    raise SyncFailed(
                        "The hub's reply was too large or too slow, and was dropped. Check the address and the "
                        "connection."
                    )
            return reply, bytes(body)
    except httpx2.HTTPError as error:
        cause = _printable(str(error).rstrip(".")) or type(error).__name__
        raise SyncFailed(f"The hub at {url} cannot be reached ({cause}). Changes wait here until it can.") from error


def _refusal(url: str, status: int, body: bytes) -> str:
    if 300 <= status < 400:
        return f"{url} redirects elsewhere, and a token is never sent on. Join the hub at its own address."
    with suppress(ValueError, RecursionError):
        match json.loads(body):
            case {"error": {"message": str(said)}} | {"error_description": str(said)}:
                if status in (401, 404):
                    return (
                        f"The hub at {url} refuses the token: it is missing, wrong or revoked. Put one that it accepts "
                        f"in MEMFABRIC_TOKEN, and run `memfabric sync {url}`."
                        if status == 401
                        else f"The hub at {url} is too old to sync. Upgrade MemFabric there."
                    )
                return f"The hub says: {_printable(said)}"
    return (
        f"{url} answered with status {status}, and not as MemFabric does. Check the address, and that the hub is "
        "running."
    )


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text[:300])
