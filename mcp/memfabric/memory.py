"""`Memory`, the library's public interface.

Each method calls the function of a feature with `self.view`, which carries who is asking. The console, REST and the
command call such functions themselves for what a user's program has no need of.

Most methods import their feature only when they are called, because a hook has 0.3 s in all and needs few of them.
"""

from __future__ import annotations

import builtins
import copy
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from datetime import date
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self

from memfabric.markdown.names import fold_folder
from memfabric.settings import Settings, time_zone, typed_path
from memfabric.store.limits import OPENING_CHARACTERS
from memfabric.store.spaces import Spaces
from memfabric.sync.link import LinkFiles
from memfabric.text import printable_line
from memfabric.view.unattended import Unattended
from memfabric.view.view import View

if TYPE_CHECKING:
    from memfabric.importing.importer import ImportReport
    from memfabric.importing.undo import ImportUndone
    from memfabric.purge.results import Purged, PurgePreview
    from memfabric.search.results import Dates, FileInfo, Matches, Order, Progress
    from memfabric.status import Status
    from memfabric.store.changes import Change, Undone
    from memfabric.store.rules import Rules
    from memfabric.sync.service import Sync
    from memfabric.topics.files import File
    from memfabric.topics.overview import Overview
    from memfabric.topics.reorganize.operation import Operation
    from memfabric.topics.reorganize.outcome import Preview, Reorganized
    from memfabric.topics.writing.edit import Updated
    from memfabric.topics.writing.remember import Remembered

Day = date | str | None  # A day is given as a date, or as an ISO date or timestamp.

_LONGEST_CLIENT_NAME = 60


class Memory:
    """A person's memory on disk. Any number of threads and processes may use it at once.

    With no `data_dir`, the folders, the time zone and the spaces come from the environment, as they do for the command.
    `client` is the name that history records. Every refusal or failure is a `MemFabricError`.
    A `nonblocking` memory never waits for its index, so listing and search may miss what is not indexed yet.
    """

    def __init__(
        self,
        data_dir: str | PathLike[str] | None = None,
        *,
        memory_dir: str | PathLike[str] | None = None,
        timezone: str | None = None,
        client: str = "library",
        clock: Callable[[], float] = time.time,
        nonblocking: bool = False,
        opening_characters: int | None = None,
    ) -> None:
        spaces = None
        if data_dir is None:
            settings = Settings.from_env()
            data_dir, spaces = settings.data_dir, settings.spaces
            memory_dir, timezone = memory_dir or settings.memory_dir, timezone or settings.timezone
            opening_characters = opening_characters or settings.opening_characters
        self.view = View.open(
            typed_path(data_dir).absolute(),
            typed_path(memory_dir).absolute() if memory_dir else None,
            client=_client_name(client),
            timezone=time_zone(timezone) if timezone else None,
            clock=clock,
            nonblocking=nonblocking,
            opening_characters=opening_characters or OPENING_CHARACTERS,
        )
        self.view = self.as_client(client, spaces=spaces).view

    @classmethod
    def from_settings(cls, settings: Settings, *, client: str = "library") -> Self:
        """Open the memory that some settings describe, whatever the environment says."""
        memory = cls(
            settings.data_dir,
            memory_dir=settings.memory_dir,
            timezone=settings.timezone,
            opening_characters=settings.opening_characters,
        )
        memory = memory.as_client(client, spaces=settings.spaces)
        if settings.unattended:
            memory.view = memory.view.for_unattended_run(Unattended(settings.unattended, settings.unattended_batches))
        return memory

    def as_client(
        self,
        name: str,
        *,
        read_only: bool = False,
        spaces: Spaces | str | Iterable[str] | None = None,
        since: Mapping[str, float] | None = None,
    ) -> Self:
        """Return the same memory for another client, which may be read-only or see only some folders.

        `spaces` is a list such as `["northwind", "shared:read"]`. It narrows what this memory has, and never widens it.
        An unknown folder is refused, unless the list is a `Spaces`: a grant outlives a folder that it names.
        `since` says when each folder was given, as a Unix time. Its history before that is hidden.
        """
        other, wanted = copy.copy(self), Spaces.parse(spaces)
        if not isinstance(spaces, Spaces):
            self.view.folders.require(wanted)
        other.view = self.view.narrowed(_client_name(name), read_only=read_only, spaces=wanted, since=since)
        return other

    @property
    def data_dir(self) -> Path:
        """This folder holds the rules, history and the index."""
        return self.view.data_dir

    @property
    def memory_dir(self) -> Path:
        """This folder holds the markdown files."""
        return self.view.files.root

    # Reading

    def opening(
        self,
        about: str = "",
        *,
        folder: str = "",
        page: int = 1,
        characters: int | None = None,
        besides: Collection[tuple[str, str]] = (),
    ) -> str:
        """Return the text that opens a conversation, as `list_memories` gives it to a model.

        `about` chooses the entries when not all fit in `characters`, which is by default `opening_characters`.
        `besides` has the topic's name and the id of each entry to leave out, because the model has it already.
        """
        from memfabric.topics.opening.reply import opening

        def count_undigested() -> int:
            from memfabric.importing import digest

            return digest.count_due(self.view)

        notices = []
        if LinkFiles(self.data_dir, self.memory_dir).exists() and (since := self.sync.cut_off_since()):
            from memfabric.sync.report import cut_off_line

            notices.append(cut_off_line(since.astimezone(self.view.zone())))
        return opening(
            self.view,
            about=about,
            folder=folder,
            page=page,
            characters=characters,
            besides=besides,
            notices=notices,
            count_undigested=count_undigested,
        )

    def overview(self, *, recent: int = 0, folder: str | None = None) -> Overview:
        """Return the date, the pinned files, the rules, what is due, and the `recent` topics that changed last.

        With a `folder`, the topics are that folder's, and the other folders are summed up. "" means the default folder.
        """
        from memfabric.topics.overview import overview_of

        return overview_of(self.view, recent, folder)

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
        """List the topics, or with `archive` the archived files.

        `prefix` is the start of a file's own name, without its folder. With `below=False` the list has only the files
        directly in `folder`, or in the default folder if none is given.
        """
        from memfabric.topics.files import listing

        return listing(
            self.view,
            archive=archive,
            prefix=prefix,
            folder=folder,
            below=below,
            order=order,
            limit=limit,
            offset=offset,
        )

    def read(self, name: str, *, links: bool = True, exact: bool = False) -> File:
        """Return a file with its text, version and entries, and with `links` its backlinks and broken links.

        You can leave out the folder if the file name is unique, unless `exact` is set.
        """
        from memfabric.topics.files import read

        return read(self.view, name, links=links, exact=exact)

    def search(
        self,
        query: str = "",
        *,
        since: Day = None,
        until: Day = None,
        dates: Dates = "told",
        timeline: bool = False,
        folder: str | None = None,
        limit: int = 100,
        offset: int = 0,
        archive: bool = True,
        progress: Progress | None = None,
    ) -> Matches:
        """Find the entries that match any text, the best first, or without a query those of a period, in date order.

        `dates` says what `since` and `until` go by: the day that an entry was told, the days that it is about, or both.
        A `timeline` is oldest first, without assistants' turns. With a query it has the best matches of each time.
        """
        from memfabric.topics.search import search

        return search(
            self.view,
            query,
            since=since,
            until=until,
            dates=dates,
            timeline=timeline,
            folder=folder,
            offset=offset,
            limit=limit,
            archive=archive,
            progress=progress,
        )

    def rules(self) -> Rules:
        """Return the standing rules that this client follows."""
        self.view.files.recover()
        return self.view.rules()

    def status(self) -> Status:
        """Return the memory's size, its recent changes, its problems and what is due."""
        from memfabric.status import status

        return status(self.view)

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
        superseded: bool = False,
        keep: str | None = None,
        kind: str | None = None,
        when: Day = None,
        repeats: str | None = None,
        allow_keys: bool = False,
    ) -> Remembered:
        """Append a dated entry, creating the file if needed. With no content, set the header alone.

        `replaces` is an id or a quote, and `keep` is what still holds of that entry. `superseded` stores an old fact
        as outdated already. An API key or a private key is refused, unless `allow_keys` says that the owner typed it.
        """
        from memfabric.topics.writing.remember import remember

        return remember(
            self.view,
            name,
            content,
            entry_date=entry_date,
            description=description,
            pinned=pinned,
            replaces=replaces,
            expires=expires,
            superseded=superseded,
            keep=keep,
            kind=kind,
            when=when,
            repeats=repeats,
            allow_keys=allow_keys,
        )

    def update(self, name: str, content: str, *, old_text: str | None = None, version: str | None = None) -> Updated:
        """Replace `old_text`, which is a quote or an entry's id, or without it the whole file.

        Empty `content` forgets the old text. With a `version`, the call is refused if the file has changed since.
        """
        from memfabric.topics.writing.edit import update

        return update(self.view, name, content, old_text=old_text, version=version)

    def delete(self, name: str, *, version: str | None = None) -> int:
        """Delete a file, and return the change's number. History keeps the text, so `undo` brings it back."""
        from memfabric.topics.writing.edit import delete

        return delete(self.view, name, version)

    def reorganize(self, operations: Iterable[Operation | Mapping[str, Any]]) -> Reorganized:
        """Carry out operations in order, as one change: all of them or none. Each is an `Operation` or a dict."""
        from memfabric.topics.reorganize.applier import reorganize
        from memfabric.topics.reorganize.operation import Operation

        return reorganize(self.view, [Operation.of(each) for each in operations])

    def preview(self, operations: Iterable[Operation | Mapping[str, Any]]) -> Preview:
        """Return the edits that `reorganize` would make, or raise its refusal. Nothing is written."""
        from memfabric.topics.reorganize.applier import preview
        from memfabric.topics.reorganize.operation import Operation

        return preview(self.view, [Operation.of(each) for each in operations])

    def edit_rules(self, content: str, *, old_text: str | None = None, version: str | None = None) -> Updated:
        """Replace `old_text` in the rules, or without it all of them. The settings among them are kept."""
        from memfabric.topics.rules import edit_rules

        return edit_rules(self.view, content, old_text=old_text, version=version)

    def create_folder(self, name: str) -> str:
        """Make a folder, unless it is there, and return its name. Only the owner can."""
        return fold_folder(self.view.folders.create(name))

    # History

    def changes(
        self,
        *,
        limit: int | None = 20,
        before: int | None = None,
        after: int | None = None,
        name: str | None = None,
        batch: str | None = None,
        client: str | None = None,
        since: Day = None,
        text: str | None = None,
    ) -> builtins.list[Change]:
        """Return the newest changes that meet every condition given.

        `before` and `after` are the numbers of changes. `name` follows a file through its renames. `text` is words in
        a path, or in what a change added or removed.
        """
        from memfabric.topics.history import changes

        return changes(
            self.view,
            limit=limit,
            before=before,
            after=after,
            name=name,
            batch=batch,
            client=client,
            since=since,
            text=text,
        )

    def undo(self, number: int) -> Undone:
        """Take back a change. What was changed since stays, and the call is refused if that is in the way."""
        from memfabric.topics.undo import undo

        return undo(self.view, number)

    # Purging

    def purge(self, name: str) -> Purged:
        """Erase a file and its history for good. Text that was copied to other files stays."""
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
        """Return what `purge` would erase. Nothing is changed."""
        return self._preview_purge(files=[name])

    def preview_purge_entries(self, ids: Sequence[str], *, files: Sequence[str] = ()) -> PurgePreview:
        """Return what `purge_entries` would erase. Nothing is changed."""
        return self._preview_purge(ids=ids, files=files)

    def preview_purge_text(self, phrase: str, *, entries: bool = False) -> PurgePreview:
        """Return what `purge_text` would erase. Nothing is changed."""
        return self._preview_purge(phrase=phrase, whole=entries)

    def preview_purge_change(self, number: int) -> PurgePreview:
        """Return what `purge_change` would erase. Nothing is changed."""
        return self._preview_purge(change=number)

    def _purge(self, **request: Any) -> Purged:
        from memfabric.purge import erasing, targets

        return erasing.purge(self.view, targets.Request(**request))

    def _preview_purge(self, **request: Any) -> PurgePreview:
        from memfabric.purge import erasing, targets

        return erasing.preview(self.view, targets.Request(**request))

    # Importing, exporting and syncing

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
        from memfabric.importing.importer import import_file

        return import_file(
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

    def undo_import(self, id: str) -> ImportUndone:
        """Take back a whole import by the id in its report, or a round of sync or a tidying run by its batch."""
        from memfabric.importing.undo import undo_import

        return undo_import(self.view, id)

    def export(self, target: IO[bytes]) -> builtins.list[str]:
        """Write a zip of the files and the rules, and return why each file that is not in it was left out."""
        from memfabric.importing.backup import export

        return export(self.view, target)

    @property
    def sync(self) -> Sync:
        """This syncs the memory with a hub, by its methods `join`, `run`, `status` and `stop`."""
        from memfabric.sync.service import Sync

        return Sync(self.view)

    # Lifetime

    @contextmanager
    def watching(self, *, sync: bool = True) -> Iterator[None]:
        """Follow outside edits, build the index and sync in the background, for a program that runs for long."""
        with self.view.watching(), self.sync.in_background() if sync else nullcontext():
            yield

    def close(self) -> None:
        """Close the databases. A `with` block does this when it ends."""
        self.view.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _client_name(given: str) -> str:
    """Make a name safe to show. Clients choose their own names, which then appear in prompts and terminals."""
    return printable_line(given[:_LONGEST_CLIENT_NAME]) or "unnamed"
