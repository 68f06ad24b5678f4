"""How a purge reaches the features that keep text of their own, such as sync's base texts."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from memfabric.view.view import View

# Each of these modules defines `erase(view, erasure) -> list[str]`, which returns sentences on what it could not reach.
# They are listed by name, since their features import this one.
KEEPERS = ("memfabric.importing.origins", "memfabric.sync.purging")


@dataclass(frozen=True)
class Erasure:
    paths: frozenset[str]  # The files whose text or past is cut.
    ids: frozenset[str] = frozenset()  # The random ids that get a `purged` record.
    clean: Callable[[str], str] = str  # Takes the purged phrase and entries out of any text.
    phrase: bool = False  # Whether a phrase is purged, which may also stand in a name or in another file's text.
    followed: bool = False  # Whether the purge was made on another machine.
    deleted: frozenset[str] = frozenset()  # These files are erased whole, so their names go too, also earlier ones.


def tell_keepers(view: View, erasure: Erasure) -> list[str]:
    """Call this under the lock, before any file or history is changed."""
    return [note for name in KEEPERS for note in import_module(name).erase(view, erasure)]
