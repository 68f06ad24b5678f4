"""What can go wrong. Every message names the cause and the next step."""

from typing import ClassVar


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
