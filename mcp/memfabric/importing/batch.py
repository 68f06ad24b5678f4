"""An import under way: a run of small changes, with the count of what they did and the records that they store."""

import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import partial
from typing import NamedTuple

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

PURGED = "Text was purged from its file here, so nothing is added to it. --force takes it, purged text included."
DELETED = "Its file was deleted here. --force brings it back."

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
    """Collects steps and writes them a few at a time, so that the lock is never held while the source is parsed."""

    def __init__(
        self, view: View, id: str | None, *, into: str | None = None, dry_run: bool = False, force: bool = False
    ) -> None:
        view.require_write_access()
        self.view, self.id, self.dry_run, self.force = view, id, dry_run, force
        self.to = Destination(view, into)
        self.tally = Tally()
        self.progress: Callable[[int], object] = lambda done: None  # It is told the number of steps done.
        self._dry_run = _DryRun(view.files) if dry_run else None
        self._waiting: list[Step] = []
        self._done = 0
        self._zone = view.zone()
        self._marks: dict[str, tuple[str, ...]] = {}
        # These belong to the change that is being made.
        self._records: list[ImportRecord] = []
        self._times: dict[str, float] = {}

    def close(self) -> None:
        if self._dry_run:
            self._dry_run.scratch.close()

    def add(self, step: Step) -> None:
        self._waiting.append(step)
        if len(self._waiting) == _STEPS_PER_CHANGE or sum(each.size for each in self._waiting) >= _BYTES_PER_CHANGE:
            self.flush()

    def flush(self) -> None:
        """Write the waiting steps as one change."""
        steps, self._waiting = self._waiting, []
        if not steps:
            return
        if self._done and not self.dry_run:
            give_way()
        with nullcontext(self._dry_run) if self._dry_run else self.change("import") as draft:
            self.look_again()
            for step in steps:
                with self.skipping(step.what):
                    step.apply(draft)
        self._done += len(steps)
        self.progress(self._done)

    def look_again(self) -> None:
        """Read the names of the files and the purge marks, as a purge or a second import may have run meanwhile."""
        self.to.list_files()
        with PurgeMarks(self.view.data_dir) as marks:
            self._marks = marks.by_key()

    @contextmanager
    def skipping(self, what: str) -> Iterator[None]:
        """Report a refusal that concerns one file, and go on with the others."""
        try:
            yield
        except (Conflict, Invalid, NotFound, ReadOnly, Unreadable) as error:
            self.tally.skipped.append(Skip(what, str(error)))

    @contextmanager
    def change(self, action: str) -> Iterator[Draft]:
        """Make one change, and store its records with it."""
        with self.view.store.lock.held():
            origins.read(self.view, lambda db: None)  # The tables must exist before the change's transaction.
            add_records = partial(origins.add, records=self._records, batch=self.id)
            with self.view.change(action, batch=self.id) as draft:
                yield draft
                if draft.edits():
                    draft.also.append(add_records)
            if self._records and not draft.number:
                origins.write(self.view, partial(add_records, change=None))
        self.tally.last_change = draft.number or self.tally.last_change
        self.view.files.set_modified(self._times)
        self._records, self._times = [], {}

    def put(self, draft: Draft, path: str, text: str, *, modified: float | None = None) -> None:
        """Write a file and count it. What would refuse the whole change at its end is refused now, for this file."""
        before = file.text if (file := draft.get(path)) else None
        self.view.access.check(Edit(path, before, text))
        self.require_writable(path)
        if before is None:
            self.tally.created.add(path)
            self.to.take(path, origins.source_in(text))
        elif path not in self.tally.created:
            self.tally.extended.add(path)
        if self.dry_run and names.is_archived(path) and unread_turns(Document(text[len(before or "") :])):
            self.tally.rehearsed_chats.add(path)
        if modified:
            self._times[path] = modified
        draft.restore(path, text)

    def require_writable(self, path: str) -> None:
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

    def day(self, when: date | str | None) -> date | None:
        """Return the user's date for a moment. The view would read the time zone from the rules for every turn."""
        if isinstance(when, datetime) and when.tzinfo:
            with suppress(OverflowError, ValueError, OSError):
                return when.astimezone(self._zone).date()
        return self.view.day(when, "A turn's date")

    def shown(self, path: str) -> str:
        return self.view.spaces.shown(names.fold(path))


class Past:
    """What has become of one note, chat or topic since it was imported."""

    def __init__(self, batch: Batch, draft: Draft, records: list[ImportRecord], paths: Iterable[str]) -> None:
        """`paths` are files that may hold it without a record, such as the one of its name."""
        self._batch = batch
        self.records = records
        self.standing = [each for each in records if each.stands and each.paths and batch.to.covers(each.folder)]
        candidates = dict.fromkeys([*paths, *(each.paths[-1] for each in self.standing)])
        self.files = [path for path in candidates if draft.get(path)]  # The last of them takes what is new.
        last_paths = (each.paths[-1] for each in self.standing)
        self.is_deleted = not self.files and any(origins.is_deleted(batch.view, path) for path in last_paths)

    def obstacle(self, target: str) -> str:
        """Return why nothing may be added to the file at `target`, or "". A forced import clears it for later ones."""
        # A purge counts in whichever folder it was, and also if the import was undone before it.
        last = next((each for each in reversed(self.records) if each.stands or each.is_purged), None)
        seen = {mark for each in self.records if each.stands for mark in each.marks.split()}
        if (last and last.is_purged) or self._batch.marks([target, *self.files]) - seen:
            return PURGED
        return DELETED if self.is_deleted else ""


def give_way() -> None:
    """Leave a gap between two changes. Writers poll for the lock instead of queueing, so they get it only then."""
    time.sleep(_GAP_SECONDS)


class _DryRun(Draft):
    """A dry run's draft. What it would write goes to a scratch file, where later steps find it."""

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self.scratch = tempfile.TemporaryFile()  # noqa: SIM115
        self._spans: dict[str, tuple[int, int]] = {}

    def original(self, path: str) -> StoredFile | None:
        if path not in self._spans:
            return self._files.read(path)
        start, size = self._spans[path]
        self.scratch.seek(start)
        return StoredFile(path, self.scratch.read(size).decode())

    def restore(self, path: str, text: str | None) -> None:
        start = self.scratch.seek(0, os.SEEK_END)
        self._spans[path] = start, self.scratch.write((text or "").encode())
