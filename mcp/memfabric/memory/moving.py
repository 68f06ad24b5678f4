"""`Memory`'s methods that bring text in and take it out."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, TYPE_CHECKING

from memfabric.operations.view.view import View
from memfabric.results.search import Progress

if TYPE_CHECKING:
    from memfabric.results.importing import Archived, ImportReport, ImportUndone
    from memfabric.results.sources import Item, Passage


class ImportAndExport:
    _view: View

    def archive_turns(
        self, name: str, turns: Iterable[Passage], *, description: str = "", latest: bool = False
    ) -> Archived:
        """Add the turns that an archive file does not have yet, as one change.

        Give the conversation from its start or, with `latest`, only its end, which may overlap the file's.
        """
        from memfabric.importing import apply

        return apply.archive_turns(self._view, name, turns, description=description, latest=latest)

    def import_file(
        self,
        file: Path | IO[bytes],
        *,
        name: str | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> ImportReport:
        """Import a local file or folder, or an open file that can seek. Nothing that it mentions is fetched.

        `name` is what the user calls the file, if it was saved under another. `progress` gets the number of chats,
        topics and notes done, and their total, which is 0 for as long as the source is being checked.
        """
        from memfabric.importing.formats.detect import recognize

        with ExitStack() as stack:
            source = recognize(file, name, stack)
            return self.take_in(source.format, source.read, dry_run=dry_run, progress=progress)

    def take_in(
        self,
        format: str,
        read: Callable[[], Iterable[Item]],
        *,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> ImportReport:
        """Import what is parsed already. `read` is called twice: to check, then to write."""
        from memfabric.importing import plan

        return plan.take_in(self._view, format, read, dry_run=dry_run, progress=progress)

    def undo_import(self, id: str) -> ImportUndone:
        from memfabric.importing import undo

        return undo.undo_import(self._view, id)

    def export(self, target: IO[bytes]) -> list[str]:
        """Write a zip of the files and the rules. Returns why each file that is not in it was left out."""
        from memfabric.operations import export

        return export.export(self._view, target)

    def note_download(self) -> None:
        """Record that a backup has just been taken, for the status to show its age."""
        if not self._view.access.is_confined:  # A part is no backup.
            self._view.state.set(last_download=float(self._view.clock()))
