"""A save that met another's change to the same lines."""

from collections.abc import Sequence

from memfabric.errors import Stale
from memfabric.markdown.merge import Conflict, Keep

__all__ = ["Clash", "Conflict", "Keep"]


class Clash(Stale):
    """To settle it, save again with this `version`, and `keep` for each conflict's number."""

    def __init__(self, message: str, conflicts: Sequence[Conflict], version: str) -> None:
        super().__init__(message)
        self.conflicts = tuple(conflicts)
        self.version = version
