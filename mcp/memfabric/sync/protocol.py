"""A side's methods over the wire: JSON in a POST to `ROUTE/ACTION`, checked against its type at both ends.

Each request names the latest change that the replica has seen on the hub, and each reply names the hub's latest.
A hub that does not have that change was replaced or rolled back, and does nothing but say so.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from memfabric.errors import Invalid, MemFabricError, NotFound
from memfabric.network import Connection, Reply, Unreachable
from memfabric.store.records import Record
from memfabric.sync.link import Link
from memfabric.sync.messages import (
    LARGEST_MESSAGE,
    ROUTE,
    WAIT_SECONDS,
    Changes,
    ChangesWanted,
    FileVersion,
    Position,
    Purges,
    Read,
    Write,
    WriteId,
    Written,
)
from memfabric.sync.side import Side
from memfabric.view.view import View

T = TypeVar("T")
Transport = Callable[[str, bytes], bytes]  # It sends an action's request, and returns the reply.

# Each action is a method of `Side`. These are the types that it takes and returns.
_ACTIONS: dict[str, tuple[Any, Any]] = {
    "changes": (ChangesWanted, Changes),
    "read": (Read, list[FileVersion]),
    "records": (list[str], list[Record]),
    "write": (Write, Written),
    "receipt": (WriteId, int | None),
    "erase": (Purges, None),
    "wait": (Position, bool),
}
_LARGEST_NUMBER = 2**62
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


@cache
def _format(body: Any) -> TypeAdapter[Any]:
    return TypeAdapter(_Envelope[body])


def answer(view: View, action: str, request: bytes, *, is_owner: bool) -> tuple[bytes, bool]:
    """Return the hub's reply, and whether it is final. `wait` is better asked again until there is news."""
    if action not in _ACTIONS:
        raise NotFound("This hub does not know that step of sync. Upgrade it.")
    takes, gives = _ACTIONS[action]
    side = Side(view, is_hub=True, is_owner=is_owner)
    try:
        asked = _format(takes).validate_json(request, strict=True)
        if asked.position and not side.feed.has(asked.position):
            return _format(None).dump_json(_Envelope(None, None)), True
        body = getattr(side, action)(asked.body)
    except (ValidationError, OverflowError):
        raise Invalid("This is not a request of `memfabric sync`.") from None
    return _format(gives).dump_json(_Envelope(side.feed.position(), body), exclude_defaults=True), body is not False


class Hub:
    """The hub's `Side`, as the replica calls it."""

    def __init__(self, transport: Transport, seen: Position | None) -> None:
        self._transport, self.seen = transport, seen

    def changes(self, wanted: ChangesWanted) -> Changes:
        changes: Changes = self._call("changes", wanted)
        _check_number(changes.position.number)
        return changes

    def read(self, wanted: Read) -> list[FileVersion]:
        files: list[FileVersion] = self._call("read", wanted)
        for file in files:
            _check_number(file.number)
        return files

    def records(self, entry_ids: list[str]) -> list[Record]:
        records: list[Record] = self._call("records", entry_ids)
        return records

    def write(self, write: Write) -> Written:
        written: Written = self._call("write", write)
        _check_number(written.number)
        return written

    def receipt(self, write: WriteId) -> int | None:
        number: int | None = self._call("receipt", write)
        _check_number(number)
        return number

    def erase(self, purges: Purges) -> None:
        self._call("erase", purges)

    def wait(self, since: Position) -> bool:
        """Return as soon as the hub has news, or after a while without any."""
        return bool(self._call("wait", since))

    def _call(self, action: str, body: object) -> Any:
        takes, gives = _ACTIONS[action]
        reply = self._transport(action, _format(takes).dump_json(_Envelope(self.seen, body), exclude_defaults=True))
        if reply == _format(None).dump_json(_Envelope(None, None)):
            raise HubReplaced
        try:
            answered = _format(gives).validate_json(reply, strict=True)
        except ValidationError:
            raise BadReply from None
        self.seen = answered.position
        return answered.body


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


def _check_number(number: int | None) -> None:
    if number is not None and not 0 <= number < _LARGEST_NUMBER:
        raise BadReply
