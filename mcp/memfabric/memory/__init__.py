"""`Memory`: the one door to the operations, for every interface and for your own programs.

Its methods are in a module for each subject, and only hand over. Most import their operation when they are called: a
hook has 0.3 s in all, and needs few of them.
"""

from __future__ import annotations

import copy
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from memfabric.markdown.names import fold_folder
from memfabric.memory.history import HistoryAndPurge
from memfabric.memory.moving import ImportAndExport
from memfabric.memory.reading import Reading
from memfabric.memory.writing import Writing
from memfabric.settings import Settings, time_zone, typed_path
from memfabric.store.limits import OPENING_CHARACTERS
from memfabric.store.spaces import Spaces
from memfabric.sync.link import LinkFiles
from memfabric.view.unattended import Unattended
from memfabric.view.view import View

if TYPE_CHECKING:
    from memfabric.status import Status
    from memfabric.store.seen import Seen
    from memfabric.sync.service import Sync
    from memfabric.topics.news import ClientNews

Given = Spaces | str | Iterable[str] | None  # Spaces. None is all that there is.


class Memory(Reading, Writing, HistoryAndPurge, ImportAndExport):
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
        zone = time_zone(timezone) if timezone else None
        folders = _absolute(data_dir), _absolute(memory_dir) if memory_dir else None
        self.view = View.open(*folders, client=_label(client), timezone=zone, clock=clock, nonblocking=nonblocking)
        self.view = replace(
            self.as_client(client, spaces=spaces).view, opening_characters=opening_characters or OPENING_CHARACTERS
        )

    @classmethod
    def from_settings(cls, settings: Settings, *, client: str = "library") -> Self:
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
        self, name: str, *, read_only: bool = False, spaces: Given = None, since: Mapping[str, float] | None = None
    ) -> Self:
        """The same memory, with changes recorded under another name, or refused, or within some folders.

        `spaces` is a list such as `["northwind", "shared:read"]`. It narrows what this memory has, and never widens it.
        An unknown folder is refused, unless the list is a `Spaces`: a grant outlives a folder that it names.
        `since` says when each folder was given, as a Unix time. Its history before that is hidden.
        """
        other, wanted = copy.copy(self), Spaces.parse(spaces)
        if not isinstance(spaces, Spaces):
            self.view.folders.require(wanted)
        other.view = self.view.narrowed(_label(name), read_only=read_only, spaces=wanted, since=since)
        return other

    @property
    def spaces(self) -> Spaces:
        return self.view.spaces

    @property
    def read_only(self) -> bool:
        return self.view.read_only

    @property
    def data_dir(self) -> Path:
        return self.view.data_dir

    @property
    def memory_dir(self) -> Path:
        return self.view.files.root

    def now(self) -> datetime:
        """The time where the user is."""
        return self.view.now()

    # Folders

    def create_folder(self, name: str) -> str:
        """Make a folder, unless it is there, and return its name. No tool can."""
        return fold_folder(self.view.folders.create(name))

    def held_back_folders(self) -> list[str]:
        """The subfolders that a release without folders ignored, and that stay so until they are included."""
        return self.view.folders.held_back()

    def include_folders(self, *names: str) -> list[str]:
        return self.view.folders.include(names)

    # Clients

    def news(self, *, after: int = 0, limit: int = 8) -> list[ClientNews]:
        """What each client has learned or changed after a change, entry by entry. `limit` counts each one's changes."""
        from memfabric.topics import news

        return news.news(self.view, after=after, limit=limit)

    def note_seen(self, via: str) -> None:
        """Record that this client, which has no grant, is calling: by stdio, hook or http."""
        self.view.note_seen(via)

    def seen(self) -> list[Seen]:
        """The clients that were noted, the latest first."""
        return self.view.seen()

    # Sync

    @property
    def sync(self) -> Sync:
        """Syncing with a hub: `join`, `run`, `status` and `stop`."""
        from memfabric.sync.service import Sync

        return Sync(self.view)

    def status(self) -> Status:
        return replace(super().status(), sync=self.sync.status())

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
            count_undigested=self.count_undigested,
        )

    # Lifetime

    @contextmanager
    def watching(self, *, sync: bool = True) -> Iterator[None]:
        """While a server runs: follow outside edits, build the index, and sync if this is a replica."""
        with self.view.watching(), self.sync.in_background() if sync else nullcontext():
            yield

    def close(self) -> None:
        self.view.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _absolute(folder: str | PathLike[str]) -> Path:
    return typed_path(folder).absolute()


def _label(client: str) -> str:
    """Clients choose their own names, which then appear in prompts and terminals."""
    return " ".join("".join(c if c.isprintable() else " " for c in client[:60]).split()) or "unnamed"
