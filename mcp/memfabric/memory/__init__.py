"""`Memory`: the one door to the operations, for every interface and for your own programs.

Most operations are imported when they are called. A hook has 0.3 s in all, and needs few of them.
"""

from __future__ import annotations

import builtins
import copy
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, ExitStack
from datetime import date, datetime
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self

from memfabric.markdown.names import fold_folder
from memfabric.operations import read
from memfabric.operations.view.view import View
from memfabric.results.changes import Change, Edit
from memfabric.results.files import FileInfo, FolderInfo, Order
from memfabric.results.search import Hit, Match, Progress, ProjectScope
from memfabric.results.spaces import Spaces
from memfabric.results.status import Seen
from memfabric.settings import Settings, time_zone

if TYPE_CHECKING:
    from memfabric.operations.operation import Operation
    from memfabric.results.changes import Undone
    from memfabric.results.files import File, Overview
    from memfabric.results.importing import Archived, ImportReport, ImportUndone
    from memfabric.results.purge import Purged
    from memfabric.results.reorganizing import Reorganized
    from memfabric.results.rules import Rules
    from memfabric.results.search import Matches
    from memfabric.results.sources import Item, Passage
    from memfabric.results.status import DayOfActivity, Status
    from memfabric.results.writing import Remembered, Updated

Given = Spaces | str | Iterable[str] | None  # Spaces. None is all that there is.
Day = date | str | None  # A date, or an ISO date or timestamp.


class Memory:
    """A person's memory on disk. Any number of threads and processes may use it at once.

    With no `data_dir`, the folders, the time zone and the spaces come from the environment, as they do for the command.
    `client` is the name that history records. Every refusal or failure is a `MemFabricError`.
    A `hurried` memory never waits for its index, so listing and search may miss what is not indexed yet.
    """

    def __init__(
        self,
        data_dir: str | PathLike[str] | None = None,
        *,
        memory_dir: str | PathLike[str] | None = None,
        timezone: str | None = None,
        client: str = "library",
        clock: Callable[[], float] = time.time,
        hurried: bool = False,
    ) -> None:
        spaces = None
        if data_dir is None:
            settings = Settings.from_env()
            data_dir, spaces = settings.data_dir, settings.spaces
            memory_dir, timezone = memory_dir or settings.memory_dir, timezone or settings.timezone
        zone = time_zone(timezone) if timezone else None
        folders = _absolute(data_dir), _absolute(memory_dir) if memory_dir else None
        self._view = View.open(*folders, client=_label(client), timezone=zone, clock=clock, hurried=hurried)
        self._view = self.as_client(client, spaces=spaces)._view

    @classmethod
    def from_settings(cls, settings: Settings, *, client: str = "library") -> Self:
        memory = cls(settings.data_dir, memory_dir=settings.memory_dir, timezone=settings.timezone)
        return memory.as_client(client, spaces=settings.spaces)

    def as_client(self, name: str, *, read_only: bool = False, spaces: Given = None) -> Self:
        """The same memory, with changes recorded under another name, or refused, or within some folders.

        `spaces` is a list such as `["northwind", "shared:read"]`. It narrows what this memory has, and never widens it.
        An unknown folder is refused, unless the list is a `Spaces`: a grant outlives a folder that it names.
        """
        other, wanted = copy.copy(self), Spaces.parse(spaces)
        if not isinstance(spaces, Spaces):
            self._view.folders.require(wanted)
        other._view = self._view.narrowed(_label(name), read_only=read_only, spaces=wanted)
        return other

    @property
    def spaces(self) -> Spaces:
        return self._view.spaces

    @property
    def read_only(self) -> bool:
        return self._view.read_only

    @property
    def data_dir(self) -> Path:
        return self._view.data_dir

    @property
    def memory_dir(self) -> Path:
        return self._view.files.root

    def now(self) -> datetime:
        """The time where the user is."""
        return self._view.now()

    # Reading

    def list(
        self,
        *,
        archive: bool = False,
        prefix: str = "",
        folder: str | None = None,
        below: bool = True,
        order: Order = "name",
        limit: int | None = None,
        offset: int = 0,
    ) -> builtins.list[FileInfo]:
        """The topics, or the archived files: all, those of a folder, or those whose names' last parts have a prefix.

        Without `below`, only those directly in the folder, which by default is the home.
        """
        return read.listing(
            self._view,
            archive=archive,
            prefix=prefix,
            folder=folder,
            below=below,
            order=order,
            limit=limit,
            offset=offset,
        )

    def overview(self, *, recent: int = 0, folder: str | None = None) -> Overview:
        """What opens a conversation: the date, pinned files, rules, and the `recent` topics changed last.

        With a `folder`, or "" for the home, those are its own, and the other folders are summed up.
        """
        return read.overview(self._view, recent, folder)

    def read(self, name: str, *, links: bool = True, exact: bool = False) -> File:
        """A name's last part is enough if only one file has it, unless `exact`, which is how writes take names."""
        return read.read(self._view, name, links=links, exact=exact)

    def link_targets(self, name: str) -> dict[str, str]:
        """For each link of a file, by its target as written, the name of the file that it leads to."""
        return read.link_targets(self._view, name)

    def search(
        self,
        query: str = "",
        *,
        since: Day = None,
        until: Day = None,
        limit: int = 100,
        offset: int = 0,
        archive: bool = True,
        progress: Progress | None = None,
    ) -> Matches:
        """Entries that match any text, best first. With only `since` or `until`, that period's in date order."""
        from memfabric.operations import search

        return search.search(
            self._view,
            query,
            since=since,
            until=until,
            offset=offset,
            limit=limit,
            archive=archive,
            progress=progress,
        )

    def recall(self, scope: ProjectScope, *, prompt: str = "", file: str = "") -> builtins.list[Match]:
        """The few current entries that are worth giving unasked: for a prompt, or for a file that was edited."""
        from memfabric.search import relevance

        def current(query: str, limit: int) -> builtins.list[Hit]:
            # Not the archive: old chats are full of the very requests that are being made again.
            hits, today = self.search(query, limit=limit, archive=False).hits, self._view.today()
            return [hit for hit in hits if hit.entry.holds(today) and not scope.is_foreign(hit.name)]

        return (
            relevance.mentioning_file(current, scope, file)
            if file
            else relevance.matching_prompt(current, scope, prompt)
        )

    def rules(self) -> Rules:
        self._view.files.settle()
        return self._view.rules()

    def status(self) -> Status:
        from memfabric.operations import status

        return status.status(self._view)

    # Writing

    def remember(
        self,
        name: str,
        content: str,
        *,
        entry_date: Day = None,
        description: str | None = None,
        pinned: bool | None = None,
        replaces: str | None = None,
        expires: Day = None,
    ) -> Remembered:
        """Append a dated entry, creating the file if needed. With no content, set the header alone."""
        from memfabric.operations import remember

        return remember.remember(
            self._view,
            name,
            content,
            entry_date=entry_date,
            description=description,
            pinned=pinned,
            replaces=replaces,
            expires=expires,
        )

    def update(self, name: str, content: str, *, old_text: str | None = None, version: str | None = None) -> Updated:
        """Replace `old_text`, or the whole file, with the guards that a model's text needs."""
        from memfabric.operations import edit

        return edit.update(self._view, name, content, old_text=old_text, version=version)

    def save(self, name: str, text: str, version: str) -> Updated:
        """Replace the whole file, header included, for an editor that has shown all of this version."""
        from memfabric.operations import edit

        return edit.save(self._view, name, text, version)

    def edit_entry(self, name: str, position: int, text: str, version: str) -> Updated:
        """Change the text of `read(name).entries[position]`. Empty text forgets the entry."""
        from memfabric.operations import edit

        return edit.edit_entry(self._view, name, position, text, version)

    def delete(self, name: str, *, version: str | None = None) -> int:
        """Delete a file, whose text history keeps. Returns the change's number."""
        from memfabric.operations import edit

        return edit.delete(self._view, name, version)

    def reorganize(self, operations: Iterable[Operation | Mapping[str, Any]]) -> Reorganized:
        from memfabric.operations.operation import Operation
        from memfabric.operations.reorganize import steps

        return steps.reorganize(self._view, [Operation.of(each) for each in operations])

    def edit_rules(self, content: str, *, old_text: str | None = None, version: str | None = None) -> Updated:
        from memfabric.operations import edit

        return edit.edit_rules(self._view, content, old_text=old_text, version=version)

    # Folders

    def folders(self) -> builtins.list[FolderInfo]:
        """Each with its own files' counts. The top one's name is empty."""
        return self._view.survey(lambda catalog: catalog.folders())

    def create_folder(self, name: str) -> str:
        """Make a folder, unless it is there, and return its name. No tool can."""
        return fold_folder(self._view.folders.create(name))

    def held_back_folders(self) -> builtins.list[str]:
        """The subfolders that a release without folders ignored, and that stay so until they are included."""
        return self._view.folders.held_back()

    def include_folders(self, *names: str) -> builtins.list[str]:
        return self._view.folders.include(names)

    # Moving in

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

    # History

    def changes(
        self,
        *,
        limit: int | None = 20,
        before: int | None = None,
        name: str | None = None,
        batch: str | None = None,
    ) -> builtins.list[Change]:
        """The newest changes: of all, or of those before a number, to one file, or in one import."""
        from memfabric.operations import undo

        return undo.changes(self._view, limit=limit, before=before, name=name, batch=batch)

    def change(self, number: int) -> Change:
        return self._view.history.change(number)

    def edits(self, number: int) -> builtins.list[Edit]:
        """The text of each file before and after a change."""
        return self._view.history.edits(number)

    def undo(self, number: int) -> Undone:
        from memfabric.operations import undo

        return undo.undo(self._view, number)

    def activity(self, *, days: int = 90) -> builtins.list[DayOfActivity]:
        from memfabric.operations import status

        return status.activity(self._view, days)

    # The owner's own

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

    def export(self, target: IO[bytes]) -> builtins.list[str]:
        """Write a zip of the files and the rules. Returns why each file that is not in it was left out."""
        from memfabric.operations import export

        return export.export(self._view, target)

    def note_download(self) -> None:
        """Record that a backup has just been taken, for the status to show its age."""
        if not self._view.access.is_confined:  # A part is no backup.
            self._view.state.set(last_download=float(self._view.clock()))

    def note_seen(self, via: str) -> None:
        """Record that this client, which has no grant, is calling: by stdio, hook or http."""
        self._view.note_seen(via)

    def seen(self) -> builtins.list[Seen]:
        """The clients that were noted, the latest first."""
        return self._view.seen()

    # Lifetime

    def watching(self) -> AbstractContextManager[None]:
        """While a server runs: follow outside edits and build the index in the background."""
        return self._view.watching()

    def close(self) -> None:
        self._view.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _absolute(folder: str | PathLike[str]) -> Path:
    return Path(folder).expanduser().absolute()


def _label(client: str) -> str:
    """Clients choose their own names, which then appear in prompts and terminals."""
    return " ".join("".join(c if c.isprintable() else " " for c in client[:60]).split()) or "unnamed"
