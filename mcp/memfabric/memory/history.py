"""`Memory`'s methods on the past: looking through it, undoing it, and erasing it."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from memfabric.store.changes import Change, Deleted, Edit, Event, Filter
from memfabric.view.view import View

if TYPE_CHECKING:
    from memfabric.purge.results import Purged, PurgePreview
    from memfabric.status import DayOfActivity
    from memfabric.store.changes import Undone


class HistoryAndPurge:
    view: View

    def changes(
        self,
        *,
        limit: int | None = 20,
        before: int | None = None,
        after: int | None = None,
        name: str | None = None,
        batch: str | None = None,
        client: str | None = None,
        since: date | str | None = None,
        text: str | None = None,
    ) -> list[Change]:
        """The newest changes that meet every condition given.

        `before` and `after` are numbers, and `since` is a day or a timestamp. A file's past goes on through its
        renames. `text` is words in a path, or in what a change added or removed.
        """
        from memfabric.topics import history

        start = history.start_of(self.view, since)
        wanted = Filter(before=before, after=after, batch=batch, client=client, since=start, text=text)
        return history.changes(self.view, wanted, limit=limit, name=name)

    def events(
        self,
        *,
        limit: int | None = 20,
        before: int | None = None,
        after: int | None = None,
        name: str | None = None,
        batch: str | None = None,
        client: str | None = None,
        since: date | str | None = None,
        text: str | None = None,
    ) -> list[Event]:
        """As `changes`, with a batch or a captured conversation as one, unless `text` is looked for."""
        from memfabric.topics import history

        start = history.start_of(self.view, since)
        wanted = Filter(before=before, after=after, batch=batch, client=client, since=start, text=text)
        return history.events(self.view, wanted, limit=limit, name=name)

    def clients(self) -> dict[str, datetime]:
        """Who has changed anything, and when last. The latest comes first."""
        return self.view.history.clients()

    def deleted(self, *, limit: int | None = 100, offset: int = 0) -> list[Deleted]:
        """The files that are gone, other than by a rename or a merge. The latest comes first."""
        from memfabric.topics import history

        return history.deleted(self.view, limit=limit, offset=offset)

    def successor(self, name: str) -> str | None:
        """Today's name of a file that was renamed or merged away."""
        from memfabric.topics import history

        return history.successor(self.view, name)

    def change(self, number: int) -> Change:
        return self.view.history.change(number)

    def edits(self, number: int) -> list[Edit]:
        """The text of each file before and after a change."""
        return self.view.history.edits(number)

    def undo(self, number: int) -> Undone:
        from memfabric.topics import undo

        return undo.undo(self.view, number)

    def restore(self, name: str) -> Undone:
        """Bring back one deleted file, whatever else its change did."""
        from memfabric.topics import undo

        return undo.restore(self.view, name)

    def activity(self, *, days: int = 90) -> list[DayOfActivity]:
        from memfabric import status

        return status.activity(self.view, days)

    def purge(self, name: str) -> Purged:
        """Erase a file and its history for good. Text copied to other files is spared."""
        return self._purge(files=[name])

    def purge_entries(self, ids: Sequence[str], *, files: Sequence[str] = ()) -> Purged:
        """Erase entries for good, with every wording they have had, and whole files in the same step.

        Give each id whole, or its start, or as `NAME#^ID` to say which file has it.
        """
        return self._purge(ids=ids, files=files)

    def purge_text(self, phrase: str, *, entries: bool = False) -> Purged:
        """Erase a phrase for good, whatever its case and spacing, or with `entries` each entry that has it."""
        return self._purge(phrase=phrase, whole=entries)

    def purge_change(self, number: int) -> Purged:
        """Erase from history what a change forgot or reworded, with every earlier wording."""
        return self._purge(change=number)

    def preview_purge(self, name: str) -> PurgePreview:
        return self._preview_purge(files=[name])

    def preview_purge_entries(self, ids: Sequence[str], *, files: Sequence[str] = ()) -> PurgePreview:
        return self._preview_purge(ids=ids, files=files)

    def preview_purge_text(self, phrase: str, *, entries: bool = False) -> PurgePreview:
        return self._preview_purge(phrase=phrase, whole=entries)

    def preview_purge_change(self, number: int) -> PurgePreview:
        return self._preview_purge(change=number)

    def forgotten(self, number: int) -> list[str]:
        """Return the entries that a change took out of its files, and the wordings that it replaced."""
        from memfabric.purge import targets

        return targets.forgotten(self.view, number)

    def _purge(self, **request: Any) -> Purged:
        from memfabric.purge import erasing, targets

        return erasing.purge(self.view, targets.Request(**request))

    def _preview_purge(self, **request: Any) -> PurgePreview:
        from memfabric.purge import erasing, targets

        return erasing.preview(self.view, targets.Request(**request))
