"""An import under way: a run of small changes, where their files go, and the count of what they did."""

import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import partial
from typing import IO, NamedTuple

from memfabric.errors import Conflict, Invalid, NotFound, ReadOnly, Unreadable
from memfabric.importing import origins
from memfabric.importing.destination import Destination
from memfabric.importing.origins import ImportRecord
from memfabric.importing.sources import Skip
from memfabric.markdown import names
from memfabric.markdown.document import Document
from memfabric.markdown.passages import unread_turns
from memfabric.purge.marks import PurgeMarks, key_of
from memfabric.store.changes import Edit
from memfabric.store.draft import Draft
from memfabric.store.file import StoredFile
from memfabric.view.files import Files
from memfabric.view.view import View

REFUSALS = (Conflict, Invalid, NotFound, ReadOnly, Unreadable)  # These concern one file, and do not stop the others.

_STEPS_PER_CHANGE = 20
_BYTES_PER_CHANGE = 512 * 1024
_GAP_SECONDS = 0.01


class Step(NamedTuple):
    """The work for one chat, topic or note. It is never spread over two changes."""

    what: str
    size: int
    apply: Callable[[Draft], object]


@dataclass
class Tally:
    created: set[str] = field(default_factory=set)  # Paths.
    extended: set[str] = field(default_factory=set)
    updated: list[str] = field(default_factory=list)
    added: int = 0  # Entries.
    known: int = 0
    attachments: int = 0
    skipped: list[Skip] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    rehearsed_chats: set[str] = field(default_factory=set)  # The chats that a dry run would make due for a digest.
    flattened: bool = False
    last_change: int | None = None


class Batch:
    def __init__(
        self, view: View, to: Destination, action: str, id: str | None, *, dry_run: bool = False, force: bool = False
    ) -> None:
        self.view = view
        self.to = to
        self.id = id
        self.dry_run = dry_run
        self.force = force
        self.tally = Tally()
        self.afterwards: list[Callable[[], object]] = []  # This is done once every step has been written.
        self._action = action
        self._zone = view.zone()
        self._records: list[ImportRecord] = []
        self._times: dict[str, float] = {}
        self._marks: dict[str, tuple[str, ...]] = {}
        self._sources: dict[str, list[str]] = defaultdict(list)
        self._headers_read: set[str] = set()  # Paths.
        self._unread: set[str] = set()

    def run(self, steps: Iterable[Step], progress: Callable[[int], object]) -> None:
        """Apply the steps. They are made before the lock is taken, so that parsing the source holds nobody up."""
        done = 0
        self._read_marks()
        with ExitStack() as stack:
            scratch = stack.enter_context(tempfile.TemporaryFile()) if self.dry_run else None
            dry_run = _DryRun(self.view.files, scratch) if scratch else None
            for group in _groups(steps):
                if done and not dry_run:
                    give_way()
                with nullcontext(dry_run) if dry_run else self.change() as draft:
                    # Every change looks again, as a purge or a second import of the same export may have run.
                    self._unread = self.to.look_again() - self._headers_read
                    self._read_marks()
                    for step in group:
                        try:
                            step.apply(draft)
                        except REFUSALS as error:
                            self.tally.skipped.append(Skip(step.what, str(error)))
                done += len(group)
                progress(done)
        for work in self.afterwards:
            work()

    @contextmanager
    def change(self) -> Iterator[Draft]:
        """Make one change, and store its records with it."""
        with self.view.store.lock.held():
            origins.read(self.view, lambda db: None)  # The tables must exist before the change's transaction.
            add_records = partial(origins.add, records=self._records, batch=self.id)
            with self.view.change(self._action, batch=self.id) as draft:
                yield draft
                if draft.edits():
                    draft.also.append(add_records)
            if self._records and not draft.number:
                origins.write(self.view, partial(add_records, change=None))
        self.tally.last_change = draft.number or self.tally.last_change
        self.view.files.set_modified(self._times)
        self._records, self._times = [], {}

    def put(self, draft: Draft, path: str, text: str, *, modified: float | None = None) -> None:
        file = draft.get(path)
        self.view.access.check(Edit(path, file.text if file else None, text))
        self.require_writable(path)
        if not file:
            self.tally.created.add(path)
            self.to.take(path)
            self._headers_read.add(path)
            self._sources[origins.source_in(text)].append(path)
        elif path not in self.tally.created:
            self.tally.extended.add(path)
        if self.dry_run and names.is_archived(path) and unread_turns(Document(text[len(file.text) if file else 0 :])):
            self.tally.rehearsed_chats.add(path)
        if modified:
            self._times[path] = modified
        draft.restore(path, text)

    def require_writable(self, path: str) -> None:
        """Refuse a file in a locked folder now, as the disk's refusal would take the whole change with it."""
        folder = next(each for each in (self.view.files.root / path).parents if os.path.lexists(each))
        if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
            raise ReadOnly(f"{folder.name} is not a folder that can be written to.")

    def record(self, record: ImportRecord) -> None:
        if not self.dry_run:
            marks = " ".join(sorted(self.marks([record.path])))
            self._records.append(record._replace(folder=record.folder or self.to.folder, marks=marks))

    def marks(self, paths: Iterable[str]) -> set[str]:
        """Return the marks of the purges that these files have been through."""
        return {nonce for path in paths for nonce in self._marks.get(key_of(path), ())}

    def files_from(self, source: str) -> list[str]:
        """Return the files with this `source` in their headers, which a sync brings with no record."""
        for path in sorted(self._unread - self._headers_read, key=lambda path: (len(path), path)):
            # It is read as bytes, because a file that has become unreadable must not be imported a second time.
            with suppress(OSError):
                start = self.view.files.raw(path, 4096)[0].decode(errors="replace")
                self._sources[origins.source_in(start)].append(path)
        self._headers_read |= self._unread
        self._unread = set()
        return [path for path in self._sources.get(source, ()) if source and self.to.covers(names.folder_of(path))]

    def day(self, when: date | str | None) -> date | None:
        if isinstance(when, datetime) and when.tzinfo:
            with suppress(OverflowError, ValueError, OSError):
                return when.astimezone(self._zone).date()
        return self.view.day(when, "A turn's date")

    def shown(self, path: str) -> str:
        return self.view.spaces.shown(names.fold(path))

    def _read_marks(self) -> None:
        with PurgeMarks(self.view.data_dir) as marks:
            self._marks = marks.by_key()


def give_way() -> None:
    """Leave a gap between two changes. Writers poll for the lock instead of queueing, so they get it only then."""
    time.sleep(_GAP_SECONDS)


def _groups(steps: Iterable[Step]) -> Iterator[list[Step]]:
    group: list[Step] = []
    for step in steps:
        group.append(step)
        if len(group) == _STEPS_PER_CHANGE or sum(each.size for each in group) >= _BYTES_PER_CHANGE:
            yield group
            group = []
    if group:
        yield group


class _DryRun(Draft):
    """A dry run's draft. What it would write goes to a scratch file, where later steps find it."""

    def __init__(self, files: Files, scratch: IO[bytes]) -> None:
        super().__init__(files)
        self._scratch = scratch
        self._spans: dict[str, tuple[int, int]] = {}

    def original(self, path: str) -> StoredFile | None:
        if path not in self._spans:
            return self._files.read(path)
        start, size = self._spans[path]
        self._scratch.seek(start)
        return StoredFile(path, self._scratch.read(size).decode())

    def restore(self, path: str, text: str | None) -> None:
        self._spans[path] = self._scratch.seek(0, os.SEEK_END), self._scratch.write((text or "").encode())
