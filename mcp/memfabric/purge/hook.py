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
    """What a purge is about to erase. `clean` takes the purged phrase and entries out of any text."""

    paths: frozenset[str]  # The text or the past of these files is cut.
    deleted: frozenset[str]  # These files are erased whole, so their names go too, also earlier ones.
    clean: Callable[[str], str]
    phrase: bool = False  # A purged phrase may also stand in a name, or in another file's text.
    followed: bool = False  # A followed purge was made on another machine.


def tell_keepers(view: View, erasure: Erasure) -> list[str]:
    """Call this under the lock, before any file or history is changed."""
    return [note for name in KEEPERS for note in import_module(name).erase(view, erasure)]
