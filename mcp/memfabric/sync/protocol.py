"""A side's methods over the wire: JSON in a POST to `ROUTE/ACTION`, checked against its type at both ends.

Each request names the latest change that the replica has seen on the hub, and each reply names the hub's latest.
A hub that does not have that change was replaced or rolled back, and does nothing but say so.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar, get_type_hints

from pydantic import TypeAdapter, ValidationError

from memfabric.errors import Invalid, MemFabricError, NotFound
from memfabric.network import Connection, Reply, Unreachable
from memfabric.sync.link import Link
from memfabric.sync.messages import LARGEST_MESSAGE, ROUTE, WAIT_SECONDS, Position, RecordsWanted
from memfabric.sync.side import Side
from memfabric.view.view import View

T = TypeVar("T")
R = TypeVar("R")
Transport = Callable[[str, bytes], bytes]  # It sends an action's request, and returns the reply.

_ACTIONS = ("changes", "read", "records", "write", "receipt", "erase", "wait")  # These are methods of `Side`.
_TIMEOUT_SECONDS = 90  # A write may have to wait for the hub's lock.


class SyncFailed(MemFabricError):
    """The hub could not be reached, or would not do its part. What the round had done by then stands."""

    code = "sync_failed"


class NoAnswer(SyncFailed):
    """The request may or may not have reached the hub."""


class RequestTooLarge(SyncFailed):
    """The hub, or a proxy in front of it, refused the request for its size."""


class BadReply(SyncFailed):
    def __init__(self) -> None:
        super().__init__("The hub's reply is not one that this release understands. Check the address.")


class HubReplaced(Exception):
    """The hub's history does not have the latest change that the replica saw there."""


@dataclass(frozen=True)
class _Envelope(Generic[T]):
    position: Position | None
    body: T


_UNKNOWN_POSITION = b'{"position":null,"body":null}'  # The whole reply of a hub that was replaced.


@cache
def _formats(action: str) -> list[TypeAdapter[Any]]:
    """Return the formats of an action's request and reply, from the types that its method takes and returns."""
    envelope: Any = _Envelope
    return [TypeAdapter(envelope[body]) for body in get_type_hints(getattr(Side, action)).values()]


def answer(view: View, action: str, request: bytes, *, is_owner: bool) -> tuple[bytes, bool]:
    """Return the hub's reply, and whether it is final. `wait` is better asked again until there is news."""
    if action not in _ACTIONS:
        raise NotFound("This hub does not know that step of sync. Upgrade it.")
    takes, gives = _formats(action)
    side = Side(view, is_hub=True, is_owner=is_owner)
    try:
        asked = takes.validate_json(request, strict=True)
        if asked.position and not side.feed.has(asked.position):
            return _UNKNOWN_POSITION, True
        body = getattr(side, action)(asked.body)
    except (ValidationError, OverflowError):
        raise Invalid("This is not a request of `memfabric sync`.") from None
    return gives.dump_json(_Envelope(side.feed.position(), body), exclude_defaults=True), body is not False


def _remote(method: Callable[[Side, T], R]) -> Callable[["Hub", T], R]:
    """Make a method of `Hub` that has the hub run a method of its `Side`."""

    def call(hub: "Hub", body: T) -> R:
        takes, gives = _formats(method.__name__)
        reply = hub.transport(method.__name__, takes.dump_json(_Envelope(hub.seen, body), exclude_defaults=True))
        if reply == _UNKNOWN_POSITION:
            raise HubReplaced
        try:
            answered: _Envelope[R] = gives.validate_json(reply, strict=True)
        except ValidationError:
            raise BadReply from None
        hub.seen = answered.position
        return answered.body

    return call


class Hub:
    """The hub's `Side`, as the replica calls it."""

    changes = _remote(Side.changes)
    read = _remote(Side.read)
    records = _remote(Side.records)
    write = _remote(Side.write)
    receipt = _remote(Side.receipt)
    erase = _remote(Side.erase)
    wait = _remote(Side.wait)

    def __init__(self, transport: Transport, seen: Position | None) -> None:
        self.transport, self.seen = transport, seen

    def has(self, position: Position) -> bool:
        """Tell whether the hub's history has been through a position."""
        try:
            Hub(self.transport, position).records(RecordsWanted(position.number, []))
        except HubReplaced:
            return False
        return True


@contextmanager
def over_http(link: Link) -> Iterator[Transport]:
    with Connection(link.url, link.token, user_agent="memfabric-sync") as server:

        def send(action: str, request: bytes) -> bytes:
            timeout = WAIT_SECONDS + 10 if action == "wait" else _TIMEOUT_SECONDS
            try:
                reply = server.request("POST", f"{ROUTE}/{action}", request, timeout=timeout, limit=LARGEST_MESSAGE)
            except Unreachable as error:
                raise NoAnswer(f"{error} Changes wait here until then.") from error
            if reply.status != 200:
                raise _refusal(link.url, reply)
            return reply.body

        yield send


def _refusal(url: str, reply: Reply) -> SyncFailed:
    if reply.status == 413:
        return RequestTooLarge(f"{url} refuses a request as too large. Raise the limit of the proxy in front of it.")
    if reply.error is None:
        return SyncFailed(
            f"{url} answered with status {reply.status}, and not as MemFabric does. Check the address, and that the "
            "hub is running."
        )
    if reply.status == 401:
        return SyncFailed(
            f"The hub at {url} refuses the token: it is missing, wrong or revoked. Put one that it accepts in "
            f"MEMFABRIC_TOKEN, and run `memfabric sync {url}`."
        )
    if reply.status == 404:
        return SyncFailed(
            f"The hub at {url} runs a MemFabric that is too old to sync with this one. Upgrade the hub. Changes wait "
            "on both sides until then."
        )
    return SyncFailed(f"The hub says: {reply.error}")
