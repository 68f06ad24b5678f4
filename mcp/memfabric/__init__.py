"""One memory for every AI you use, kept as markdown files you can read."""

from importlib import import_module
from typing import TYPE_CHECKING

from memfabric.errors import (
    Conflict,
    Invalid,
    MemFabricError,
    NotFound,
    ReadOnly,
    Stale,
    StorageError,
    TooLarge,
    Unreadable,
)

if TYPE_CHECKING:
    from memfabric.memory import Memory
    from memfabric.topics.reorganize.operation import Operation
else:

    def __getattr__(name):
        # A hook that calls a hosted memory has no use for the library, and no time to load it.
        homes = {"Memory": "memfabric.memory", "Operation": "memfabric.topics.reorganize.operation"}
        if name not in homes:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(homes[name]), name)

    def __dir__():
        return sorted({*globals(), *__all__})


__all__ = [
    "Conflict",
    "Invalid",
    "MemFabricError",
    "Memory",
    "NotFound",
    "Operation",
    "ReadOnly",
    "Stale",
    "StorageError",
    "TooLarge",
    "Unreadable",
]
