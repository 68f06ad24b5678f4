"""A side's methods over the wire: JSON in a POST to `ROUTE/ACTION`, checked against its type at both ends.

Each request names the latest change that the replica has seen on the hub, and each reply the hub's latest.
A hub that does not have that change was replaced or rolled back, and does nothing but say so.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from memfabric.errors import Invalid, MemFabricError, NotFound
from memfabric.sync.results import Changes, FileState, Past, PastWanted, Position, PurgeMark, Ticket, Write, Written
from memfabric.sync.side import Side
from memfabric.view.view import View

T = TypeVar("T")
Transport = Callable[[str, bytes], bytes]  # From an action and a request to the reply.

# What each action takes and gives.
_ACTIONS: dict[str, tuple[Any, Any]] = {
    "changes": (Position | None, Changes),
    "read": (list[str], list[FileState]),
    "past": (PastWanted, Past),
    "write": (Write, Written),
    "receipt": (Ticket, int | None),
    "erase": (list[PurgeMark], None),
    "wait": (Position, bool),
}
_LARGEST_NUMBER = 2**62


class SyncFailed(MemFabricError):
    """The hub could not be reached, or would not do its part. What the round had done by then stands."""

    code = "sync_failed"


class HubReplaced(Exception):
    pass


@dataclass(frozen=True)
class _Envelope(Generic[T]):
    position: Position | None
    body: T


@cache
def _format(body: Any) -> TypeAdapter[Any]:
    return TypeAdapter(_Envelope[body])


def answer(view: View, action: str, request: bytes, *, is_owner: bool) -> tuple[bytes, bool]:
    """The hub's reply, and whether it is worth sending yet: `wait` is asked again until there is news."""
    if action not in _ACTIONS:
        raise NotFound("This hub does not know that step of sync. Upgrade it.")
    takes, gives = _ACTIONS[action]
    try:
        asked = _format(takes).validate_json(request, strict=True)
        if asked.position and not view.sync.has(asked.position):
            return _format(None).dump_json(_Envelope(None, None)), True
        side = Side(view, is_hub=True, is_owner=is_owner)
        body = view.sync.has_news(asked.body) if action == "wait" else getattr(side, action)(asked.body)
    except (ValidationError, OverflowError):
        raise Invalid("This is not a request of `memfabric sync`. Upgrade the older of the two sides.") from None
    return _format(gives).dump_json(_Envelope(view.sync.position(), body), exclude_defaults=True), body is not False


class Hub:
    """The hub's `Side`, from the replica."""

    def __init__(self, transport: Transport, seen: Position | None) -> None:
        self._transport, self.seen = transport, seen

    def changes(self, since: Position | None) -> Changes:
        changes: Changes = self._call("changes", since)
        _check_number(changes.position.number)
        return changes

    def read(self, paths: list[str]) -> list[FileState]:
        files: list[FileState] = self._call("read", paths)
        return files

    def past(self, wanted: PastWanted) -> Past:
        past: Past = self._call("past", wanted)
        return past

    def write(self, write: Write) -> Written:
        written: Written = self._call("write", write)
        _check_number(written.number)
        return written

    def receipt(self, ticket: Ticket) -> int | None:
        number: int | None = self._call("receipt", ticket)
        _check_number(number)
        return number

    def erase(self, marks: list[PurgeMark]) -> None:
        self._call("erase", marks)

    def wait(self, since: Position) -> bool:
        """Returns as soon as the hub has news, or after a while without."""
        return bool(self._call("wait", since))

    def _call(self, action: str, body: object) -> Any:
        takes, gives = _ACTIONS[action]
        reply = self._transport(action, _format(takes).dump_json(_Envelope(self.seen, body), exclude_defaults=True))
        if reply == _format(None).dump_json(_Envelope(None, None)):
            raise HubReplaced
        try:
            answered = _format(gives).validate_json(reply, strict=True)
        except ValidationError:
            raise SyncFailed(
                "The hub's reply is not one that this release understands. Check the address, and upgrade the older "
                "side."
            ) from None
        self.seen = answered.position
        return answered.body


def _check_number(number: int | None) -> None:
    if number is not None and not 0 <= number < _LARGEST_NUMBER:
        raise SyncFailed(
            "The hub's reply is not one that this release understands. Check the address, and upgrade the older side."
        )
