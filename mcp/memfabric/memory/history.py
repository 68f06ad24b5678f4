"""`Memory`'s methods on the past: looking through it, undoing it, and erasing it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memfabric.operations.view.view import View
from memfabric.results.changes import Change, Edit

if TYPE_CHECKING:
    from memfabric.results.changes import Undone
    from memfabric.results.purge import Purged
    from memfabric.results.status import DayOfActivity


class HistoryAndPurge:
    _view: View

    def changes(
        self,
        *,
        limit: int | None = 20,
        before: int | None = None,
        name: str | None = None,
        batch: str | None = None,
    ) -> list[Change]:
        """The newest changes: of all, or of those before a number, to one file, or in one import."""
        from memfabric.operations import undo

        return undo.changes(self._view, limit=limit, before=before, name=name, batch=batch)

    def change(self, number: int) -> Change:
        return self._view.history.change(number)

    def edits(self, number: int) -> list[Edit]:
        """The text of each file before and after a change."""
        return self._view.history.edits(number)

    def undo(self, number: int) -> Undone:
        from memfabric.operations import undo

        return undo.undo(self._view, number)

    def activity(self, *, days: int = 90) -> list[DayOfActivity]:
        from memfabric.operations import status

        return status.activity(self._view, days)

    def purge(self, name: str) -> Purged:
        """Erase a file and its history for good. Text copied to other files is spared."""
        from memfabric.operations.purge import erase

        return erase.purge_file(self._view, name)

    def purge_text(self, phrase: str) -> Purged:
        """Erase a phrase for good, whatever its case and spacing."""
        from memfabric.operations.purge import erase

        return erase.purge_text(self._view, phrase)

    def purge_passages(self, *passages: str) -> Purged:
        """Erase each as a phrase, and from history each of their lines that no file has now."""
        from memfabric.operations.purge import erase

        return erase.purge_passages(self._view, passages)

    def occurrences(self, *phrases: str) -> dict[str, int]:
        """What a purge would cut: how often the phrases are in each file, and in the rules."""
        from memfabric.operations.purge import erase

        return erase.occurrences(self._view, phrases)
