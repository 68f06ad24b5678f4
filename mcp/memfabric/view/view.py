"""The one way from an operation to files, index and history. It carries who is asking."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, tzinfo
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from memfabric.errors import Invalid, MemFabricError, ReadOnly
from memfabric.markdown import conflicts, edits, ids, names
from memfabric.markdown.document import Entry
from memfabric.markdown.identity import version_of
from memfabric.search import watcher
from memfabric.search.catalog import tidying
from memfabric.search.catalog.links import Links
from memfabric.search.catalog.queries import Catalog, catalog_of
from memfabric.search.index import TIMEOUT_SECONDS, Index
from memfabric.settings import time_zone
from memfabric.store import disk
from memfabric.store.changes import RECORDS_ONLY, Origin
from memfabric.store.draft import Draft
from memfabric.store.limits import OPENING_CHARACTERS
from memfabric.store.records import Record
from memfabric.store.rules import Rules, default_rules
from memfabric.store.spaces import MAIN, Spaces
from memfabric.store.state import Seen, State, note_seen, seen_clients
from memfabric.store.store import Store
from memfabric.view.access import Access
from memfabric.view.files import Files
from memfabric.view.folders import Folders
from memfabric.view.history import History
from memfabric.view.project import Project
from memfabric.view.unattended import Unattended, batch_of, faults

if TYPE_CHECKING:
    from memfabric.view.text import Text

T = TypeVar("T")

_SUCCESSOR = re.compile(rf" by \^({ids.PATTERN})")
_EDITS_OF_ENTRIES = ("remember", "update", "forget", "delete", "reorganize", "review")


@dataclass(frozen=True)
class View:
    store: Store
    index: Index
    client: str
    read_only: bool = False
    timezone: tzinfo | None = None
    spaces: Spaces = field(default_factory=Spaces)
    grants: tuple[Mapping[str, float], ...] = ()  # For each grant that it acts under, when each folder was given.
    project: Project | None = None  # Set for an agent that works in a repository.
    unattended: Unattended | None = None  # Set for a run that nobody watches.
    opening_characters: int = OPENING_CHARACTERS
    _directories: dict[str, str] = field(default_factory=dict)

    @classmethod
    def open(
        cls, data_dir: Path, memory_dir: Path | None, *, clock: Callable[[], float], nonblocking: bool, **who: Any
    ) -> Self:
        store = Store(data_dir, memory_dir, clock=clock)
        view = cls(store, Index(store, nonblocking=nonblocking), **who)
        if not (data_dir / "system" / "status.json").exists():
            view.prepare()
        return view

    @cached_property
    def access(self) -> Access:
        return Access(self.spaces, self.read_only, self.store.folder.ignoring.current, self.grants)

    @cached_property
    def files(self) -> Files:
        return Files(self.store, self.index, self.access)

    @cached_property
    def folders(self) -> Folders:
        return Folders(self.store, self.index, self.access, self._directories)

    @cached_property
    def history(self) -> History:
        return History(self.store, self.access, self.files)

    @cached_property
    def catalog(self) -> Catalog:
        """Return the catalog as it stands. `survey` brings it up to date first."""
        return Catalog(
            lambda query, values: self.index.peek(lambda db: db.execute(query, values).fetchall()), self.spaces
        )

    @property
    def text(self) -> "Text":
        from memfabric.view.text import Text  # A listing has no time to load the search.

        return Text(self.index, self.spaces)

    @property
    def state(self) -> State:
        return self.store.state

    @property
    def data_dir(self) -> Path:
        return self.store.data_dir

    def survey(self, question: Callable[[Catalog], T], *, force: bool = False, wait: bool = True) -> T:
        """Bring the catalog up to date, and put a question to one consistent state of it."""
        return self.index.ask(
            lambda db: question(catalog_of(db, self.spaces)),
            prepare=partial(self.index.refresh, force=force, timeout=-1 if wait else TIMEOUT_SECONDS),
        )

    def links(self, draft: Draft | None = None) -> Links:
        """Return the links as the catalog has them, together with those of a draft's files."""
        return Links(self.catalog, draft.drafted if draft else None)

    def narrowed(
        self, client: str, *, read_only: bool, spaces: Spaces, since: Mapping[str, float] | None = None
    ) -> Self:
        """Return another client's view, which is never wider than this one."""
        if not (both := self.spaces.narrowed(spaces)).entries:
            raise Invalid(f"None of the spaces {spaces} was given to this connection, which has {self.spaces}.")
        grants = (*self.grants, since) if since else self.grants
        return replace(self, client=client, read_only=read_only or self.read_only, spaces=both, grants=grants)

    def for_unattended_run(self, unattended: Unattended) -> Self:
        if len(self.spaces.entries) > 1 or not self.spaces.is_confined:
            raise Invalid("An unattended run works in one folder at a time. Name it, or main, in MEMFABRIC_SPACES.")
        return replace(self, unattended=unattended)

    def volunteers(self, name: str, entry: Entry | None = None) -> bool:
        """Tell whether a file's text may be shown unasked. In a project, only its own, pinned or `always` text may."""
        if not self.project or self.project.owns(name) or (entry and entry.kind == "always"):
            return True
        return name in self._pinned_names

    @cached_property
    def _pinned_names(self) -> set[str]:
        """Return the pinned files' names. They are current, as each call of a tool or a hook has its own view."""
        return {file.name for file in self.catalog.files(pinned=True)}

    def refresh(self, *, force: bool = False) -> None:
        """Take note of outside edits, unless that was done a moment ago."""
        self.index.refresh(force=force)

    def note_seen(self, via: str) -> None:
        note_seen(self.data_dir / "system", self.client, via, str(self.spaces), self.clock())

    def seen(self) -> list[Seen]:
        """Return the clients that called without a grant. Their spaces name folders, so a confined view sees none."""
        return [] if self.access.is_confined else seen_clients(self.data_dir / "system")

    def prepare(self) -> None:
        """Give a new memory its rules, and finish or report whatever was left behind. Reads do not need it."""
        with suppress(MemFabricError, OSError), self.store.lock.held(for_reader=True):
            if not (place := self.store.folder.place(names.RULES)).exists():
                disk.write(place, default_rules().encode())
            self.store.inspect()

    def watching(self) -> AbstractContextManager[None]:
        self.prepare()
        return watcher.watching(self.store, self.index)

    def close(self) -> None:
        self.index.close()
        self.store.history.close()

    def require_write_access(self) -> None:
        if self.read_only:
            raise ReadOnly("This connection is read-only. The user can connect it again with full access.")

    @contextmanager
    def change(self, action: str, *, batch: str | None = None, request: str | None = None) -> Iterator[Draft]:
        """Make one change, if the view may make every edit in it.

        Its number is on the draft once the block has ended.
        """
        self.require_write_access()
        if self.unattended and action != RECORDS_ONLY:
            batch = batch_of(self.unattended.run)
        with self.store.change(Origin(self.client, action, self.clock(), batch, request), self.files) as draft:
            yield draft
            if action in _EDITS_OF_ENTRIES:
                self._settle_rivals(draft)
                self._hide_distant_successors(draft)
            for edit in draft.edits():
                self.access.check(edit)
            if self.unattended:
                self.refuse_unattended(*faults(action, draft, self.spaces.home))
            if draft.records:
                draft.records = self.history.acceptable(draft.records)
        with suppress(MemFabricError):  # The change stands, and the next scan will find it.
            self.index.update(edit.path for edit in draft.edits())
            self.index.follow_copies()

    def _settle_rivals(self, draft: Draft) -> None:
        """Take the mark off each entry whose other wording a draft has settled or removed, in whichever file it is."""
        closed = conflicts.closed_rivals([(edit.before or "", edit.after or "") for edit in draft.edits()])
        for rival_id, path in self.history.holders(closed).items() if closed else ():
            file = draft.get(path) if self.access.may(path) else None
            if file and (rival := file.document.by_id.get(rival_id)) and rival.rival == closed[rival_id]:
                draft.write(path, edits.set_marks(file.document, [rival], conflict=False, rival=None))

    def _hide_distant_successors(self, draft: Draft) -> None:
        """Have no entry name a derived id in another folder, whose text a reader of this one could guess from it."""
        written = {file.path: file for file in draft.written if self.access.may(file.path)}
        named = {path: set(filter(ids.is_derived, _SUCCESSOR.findall(file.text))) for path, file in written.items()}
        if not (wanted := set().union(*named.values())):
            return
        holders = self.history.holders(wanted)
        holders |= {each: path for path, file in written.items() for each in ids.written_in(file.text)}
        for path, successors in named.items():
            distant = {each for each in successors if names.folder_of(holders.get(each, path)) != names.folder_of(path)}
            if distant:
                document = written[path].document
                retired = [entry for entry in document.entries if entry.successor in distant]
                draft.write(path, edits.set_marks(document, retired, stamp=False, successor=None))

    def refuse_unattended(self, *acts: str) -> None:
        """In a run that nobody watches, refuse these acts, and note them for its report."""
        if self.unattended and acts:
            self.index.write(partial(tidying.note_refusals, run=self.unattended.run, at=self.clock(), acts=acts))
            raise ReadOnly(
                f"Nobody is watching this run, so it may not {'; or '.join(acts[:10])}. That is noted for the user. "
                "Send the rest again without it."
            )

    def store_records(self, records: Iterable[Record]) -> None:
        """Store those of the records that this view may, with no change to any file."""
        with self.change(RECORDS_ONLY) as draft:
            draft.records = list(records)

    def rules(self) -> Rules:
        """Return the default folder's rules, together with the others that this view follows."""
        folders = (
            MAIN,
            *(each for each in self.spaces.folders if each == self.spaces.home or self.folders.has_rules(each)),
        )
        found = {folder: rules for folder in folders if (rules := self._rules_of(folder))}
        if not (own := found.pop(self.spaces.home, None)):
            raise self.access.missing_home()
        return replace(own, others=tuple(found.values())) if found else own

    def _rules_of(self, folder: str) -> Rules | None:
        if (directory := self.folders.directory(folder) if folder else "") is None:
            return None
        path = directory + names.FOLDER_RULES if folder else names.RULES
        text = file.text if (file := self.files.read(path)) else default_rules(folder)
        return Rules(text, version_of(text), path)

    def _owners_timezone(self) -> str | None:
        """Return the time zone in the owner's rules, which holds for every space."""
        file = self.store.folder.read(names.RULES)
        return Rules(file.text, "").timezone if file else None

    def clock(self) -> float:
        return self.store.clock()

    def zone(self) -> tzinfo | None:
        """Return the user's time zone. None is the machine's."""
        with suppress(MemFabricError):  # Status reports rules that cannot be used.
            return self.timezone or (time_zone(name) if (name := self._owners_timezone()) else None)
        return None

    def now(self) -> datetime:
        return datetime.fromtimestamp(self.clock(), UTC).astimezone(self.zone())

    def today(self) -> date:
        return self.now().date()

    def day(self, value: date | str | None, argument: str) -> date | None:
        """Return the user's date for an ISO date or timestamp."""
        if isinstance(value, str):
            try:
                return self.day(datetime.fromisoformat(value.strip()), argument)
            except ValueError:
                raise Invalid(f"{argument} is {value[:40]!r}. Write it as YYYY-MM-DD.") from None
        if isinstance(value, datetime):
            with suppress(OverflowError, ValueError):
                value = value.astimezone(self.zone()) if value.tzinfo else value
            return value.date()
        return value
