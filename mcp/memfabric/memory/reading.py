"""`Memory`'s methods that change nothing."""

from __future__ import annotations

import builtins
from typing import TYPE_CHECKING

from memfabric.search.results import Dates, FileInfo, FolderInfo, Order, Progress
from memfabric.topics import files as read
from memfabric.topics.results.files import Day
from memfabric.view.view import View

if TYPE_CHECKING:
    from memfabric.search.results import Matches
    from memfabric.status import Status
    from memfabric.store.rules import Rules
    from memfabric.topics.results.files import File, Overview


class Reading:
    view: View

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
            self.view,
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
        return read.overview(self.view, recent, folder)

    def read(self, name: str, *, links: bool = True, exact: bool = False) -> File:
        """A name's last part is enough if only one file has it, unless `exact`, which is how writes take names."""
        return read.read(self.view, name, links=links, exact=exact)

    def link_targets(self, name: str) -> dict[str, str]:
        """For each link of a file, by its target as written, the name of the file that it leads to."""
        return read.link_targets(self.view, name)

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
        """Entries that match any text, best first. With only `since` or `until`, that period's in date order.

        `dates` says what those two go by: the day that an entry was told, the days that it is about, or both.
        A `timeline` is oldest first, without assistants' turns. With a query it has the best matches of each time.
        """
        from memfabric.topics import search

        return search.search(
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
        self.view.files.recover()
        return self.view.rules()

    def status(self) -> Status:
        from memfabric import status

        return status.status(self.view)

    def folders(self) -> builtins.list[FolderInfo]:
        """Each with its own files' counts. The top one's name is empty."""
        return self.view.survey(lambda catalog: catalog.folders())
