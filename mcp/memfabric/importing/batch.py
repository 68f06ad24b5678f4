"""An import under way: a run of small changes, and the count of what they did."""

import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from itertools import count
from typing import IO, NamedTuple

from memfabric.errors import Conflict, Invalid, Unreadable
from memfabric.markdown import names
from memfabric.operations.view.files import Files
from memfabric.operations.view.view import View
from memfabric.results.sources import Skip
from memfabric.store.draft import Draft
from memfabric.store.file import StoredFile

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
    added: int = 0  # Entries.
    known: int = 0
    skipped: list[Skip] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    last_change: int | None = None


class Batch:
    def __init__(self, view: View, action: str, id: str | None, *, dry_run: bool) -> None:
        self.view = view
        self.id = id
        self.dry_run = dry_run
        self.tally = Tally()
        self._action = action
        self._files = view.files
        self._zone = view.zone()
        self._on_disk: set[str] = set()  # Names.
        self._new: dict[str, str] = {}  # Paths by name, which a draft or a dry run has not put on disk.
        self._times: dict[str, float] = {}
        self._archived: set[str] = set()  # Paths.
        self._unread: set[str] = set()  # Those of them whose source is not known yet.
        self._sources: dict[str, list[str]] = defaultdict(list)

    def run(self, steps: Iterable[Step], progress: Callable[[int], object] | None = None) -> None:
        """Steps are made before the lock is taken, so parsing the source holds nobody up."""
        done = 0
        with ExitStack() as stack:
            scratch = stack.enter_context(tempfile.TemporaryFile()) if self.dry_run else None
            dry_run = _DryRun(self._files, scratch) if scratch else None
            for group in _groups(steps):
                if done and not dry_run:
                    give_way()
                with nullcontext(dry_run) if dry_run else self._change() as draft:
                    self.look_again()
                    for step in group:
                        try:
                            step.apply(draft)
                        except (Conflict, Invalid, Unreadable) as error:
                            self.tally.skipped.append(Skip(step.what, str(error)))
                done += len(group)
                if progress:
                    progress(done)

    def look_again(self, *, topics: bool = True) -> None:
        """List the folder once for many names. Asking it about each new one would list it every time."""
        archived = set(filter(names.is_archived, self._files.paths(archive=True, topics=topics)))
        self._unread |= archived - self._archived
        self._archived = archived
        self._on_disk = set(self._files.known_names())

    def is_taken(self, name: str) -> bool:
        return name in self._on_disk or name in self._new

    def path_for(self, name: str) -> str:
        found = self._files.find(name) if name in self._on_disk else self._new.get(name)
        return found or names.new_path(name)

    def put(self, draft: Draft, path: str, text: str, *, modified: float | None = None) -> None:
        if not draft.get(path):
            self.tally.created.add(path)
            self._new[names.fold(path)] = path
        elif path not in self.tally.created:
            self.tally.extended.add(path)
        if modified:
            self._times[path] = modified
        draft.restore(path, text)

    def day(self, when: date | str | None) -> date | None:
        if isinstance(when, datetime) and when.tzinfo:
            with suppress(OverflowError, ValueError, OSError):
                return when.astimezone(self._zone).date()
        return self.view.day(when, "A turn's date")

    def files_from(self, source: str) -> list[str]:
        """The archive's files with this `source` in their headers. The list is kept, with what is added to it."""
        # Every change looks again, as a second import of the same export may be running.
        for path in sorted(self._unread, key=lambda path: (len(path), path)):
            if path not in (paths := self._sources[_source_of(self._files, path)]):
                paths.append(path)
        self._unread.clear()
        return self._sources[source]

    def topics_from(self, source: str) -> list[str]:
        """The topics that earlier imports made with this `source` in their headers."""
        return self._topic_sources.get(source, []) if source else []

    @cached_property
    def _topic_sources(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._files.paths(archive=False):
            found[_source_of(self._files, path)].append(path)
        return found

    @contextmanager
    def _change(self) -> Iterator[Draft]:
        with self.view.change(self._action, batch=self.id) as draft:
            yield draft
        self.tally.last_change = draft.number or self.tally.last_change
        times, self._times = self._times, {}
        self._files.set_modified(times)


def give_way() -> None:
    """Writers poll for the lock instead of queueing, so they only get it in a gap between changes."""
    time.sleep(_GAP_SECONDS)


def numbered(name: str, word: str = "") -> Iterator[str]:
    """`plan`, `plan-2`, `plan-3` and so on, with `word` before the number."""
    yield name
    stem = name.encode()[: names.MAX_NAME_BYTES - 16].decode(errors="ignore").rstrip("-")
    yield from ("-".join(filter(None, (stem, word, str(number)))) for number in count(2))


def usable_name(text: str, fallback: str) -> str:
    """A topic's name for any title, however long or odd."""
    name = names.kebab(text[:200]).encode()[:100].decode(errors="ignore").rstrip("-") or fallback
    try:
        names.new_path(name)
    except Invalid:
        return f"{name}-{fallback}"
    return name


def _source_of(files: Files, path: str) -> str:
    # Only the start is read, as bytes: a file that has become unreadable must not be imported a second time.
    lines = []
    with suppress(OSError):
        lines = files.raw(path, 4096)[0].decode("utf-8-sig", errors="replace").splitlines()
    header = lines[1 : lines.index("---", 1)] if lines[:1] == ["---"] and "---" in lines[1:] else []
    return next((line[7:].strip(" \"'") for line in header if line.startswith("source:")), "")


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
