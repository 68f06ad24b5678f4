"""What can go wrong. Every message names the cause and the next step."""

from functools import cache
from pathlib import Path
from typing import ClassVar, Self


class Message(str):
    """A code and its facts, which reads as the sentence that `replies/messages/AREA.toml` has for `AREA.KEY`."""

    code: str
    facts: dict[str, object]

    def __new__(cls, code: str, /, **facts: object) -> Self:
        area, _, key = code.partition(".")
        message = super().__new__(cls, _sentences(area)[key].format_map(facts))
        message.code, message.facts = code, facts
        return message

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


@cache
def _sentences(area: str) -> dict[str, str]:
    import tomllib  # Most calls refuse nothing.

    return tomllib.loads((Path(__file__).parent / "replies" / "messages" / f"{area}.toml").read_text(encoding="utf-8"))


class MemFabricError(Exception):
    """A refusal or failure. Unless it is `Unfinished`, nothing was changed."""

    code: ClassVar[str] = "error"


class Invalid(MemFabricError):
    """An argument or a setting cannot be used as given."""

    code = "invalid"


class TooLarge(Invalid):
    """Input is past a stated limit."""

    code = "too_large"


class NotFound(MemFabricError):
    """There is no such file, entry or change."""

    code = "not_found"


class Conflict(MemFabricError):
    """The request is sound, but carrying it out would overwrite something."""

    code = "conflict"


class Stale(Conflict):
    """A file has changed since the caller read it."""

    code = "stale"


class Unreadable(MemFabricError):
    """A file exists, but its text cannot be had."""

    code = "unreadable"


class ReadOnly(MemFabricError):
    """The caller may read but not write."""

    code = "read_only"


class StorageError(MemFabricError):
    """The disk or a database would not do what was asked."""

    code = "storage"


class NewerFormat(StorageError):
    """A database was written by a later release, and is left untouched."""

    code = "newer_format"


class Unfinished(StorageError):
    """The disk failed partway through a change, which will be completed once it works again."""

    code = "unfinished"
