"""`Memory`'s methods that bring text in and take it out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from typing import IO, TYPE_CHECKING

from memfabric.search.results import Progress
from memfabric.view.view import View

if TYPE_CHECKING:
    from memfabric.importing.digest import DigestBatch, Digested
    from memfabric.importing.report import ImportReport
    from memfabric.importing.sources import Item, Passage
    from memfabric.importing.turns import Archived
    from memfabric.importing.undo import ImportUndone


class ImportAndExport:
    view: View

    def archive_turns(
        self,
        name: str,
        turns: Iterable[Passage],
        *,
        description: str = "",
        latest: bool = False,
        notes: Mapping[str, str] | None = None,
    ) -> Archived:
        """Add the turns that an archive file does not have yet, as one change.

        Give the conversation from its start or, with `latest`, only its end, which may overlap the file's.
        `notes` is the session's state by label, such as its branch. Each is added after the turns if it has changed.
        """
        from memfabric.importing import turns as archiving

        return archiving.archive_turns(
            self.view, name, turns, description=description, latest=latest, notes=notes or {}
        )

    def import_file(
        self,
        file: str | PathLike[str] | IO[bytes],
        *,
        name: str | None = None,
        source: str | None = None,
        into: str | None = None,
        as_list: bool = False,
        force: bool = False,
        dry_run: bool = False,
        encoding: str | None = None,
        progress: Progress | None = None,
    ) -> ImportReport:
        """Import a local file or folder, or an open file that can seek. Nothing that it mentions is fetched.

        `name` is what the user calls the file, if it was saved under another. A later import knows its notes by
        `source`, or else by that name or its path. `into` is a folder, made if needed, under which the source keeps its
        own. `as_list` reads text as memories, one on each line. `force` also adds to files that were purged or deleted.
        `encoding` is that of a single text file, if it is not UTF-8. `progress` gets the number of chats, topics and
        notes done, and their total, which is 0 for as long as the source is being checked.
        """
        from memfabric.importing import importer

        return importer.import_file(
            self.view,
            file,
            name=name,
            source=source,
            into=into,
            as_list=as_list,
            force=force,
            dry_run=dry_run,
            encoding=encoding,
            progress=progress,
        )

    def take_in(
        self,
        format: str,
        read: Callable[[], Iterable[Item]],
        *,
        into: str | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> ImportReport:
        """Import what is parsed already. `read` is called twice: to check, then to write."""
        from memfabric.importing import importer

        return importer.take_in(self.view, format, read, into=into, dry_run=dry_run, progress=progress)

    def undo_import(self, id: str) -> ImportUndone:
        from memfabric.importing import undo

        return undo.undo_import(self.view, id)

    def count_undigested(self) -> int:
        """How many archived chats have turns of the user's that no digest has read."""
        from memfabric.importing import digest

        return digest.count_due(self.view)

    def next_to_digest(self) -> DigestBatch:
        """The user's unread turns from the newest of those chats. They stay unread until `mark_digested`."""
        from memfabric.importing import digest

        return digest.next_batch(self.view)

    def mark_digested(self, batch: str) -> Digested:
        """Record, as a change that can be undone, that what lasts of a batch has been saved."""
        from memfabric.importing import digest

        return digest.mark_done(self.view, batch)

    def export(self, target: IO[bytes]) -> list[str]:
        """Write a zip of the files and the rules. Returns why each file that is not in it was left out."""
        from memfabric.importing import export

        return export.export(self.view, target)

    def note_download(self) -> None:
        """Record that a backup has just been taken, for the status to show its age."""
        if not self.view.access.is_confined:  # A part is no backup.
            self.view.state.set(last_download=float(self.view.clock()))
