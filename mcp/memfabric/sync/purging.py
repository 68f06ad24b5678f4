"""What a purge erases of sync's state."""

from memfabric.purge.hook import Erasure
from memfabric.view.view import View


def erase(view: View, erasure: Erasure) -> list[str]:
    if not erasure.followed:
        view.sync.note_purge(erasure.paths, (lambda text: erasure.clean(text) != text) if erasure.phrase else None)
    return []
