"""One memory's part in a round. The hub and the replica do the same, and neither trusts what it is handed."""

import hashlib
import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from memfabric.errors import Invalid, ReadOnly, Stale, TooLarge, Unreadable
from memfabric.markdown import names
from memfabric.markdown.document import Document
from memfabric.purge.erasing import follow
from memfabric.purge.marks import Mark
from memfabric.store.changes import Edit
from memfabric.store.draft import Draft
from memfabric.store.limits import MAX_ARCHIVE_BYTES
from memfabric.store.rules import default_rules
from memfabric.store.spaces import Level, Spaces
from memfabric.sync.results import (
    Changes,
    FileState,
    Past,
    PastWanted,
    Position,
    Problem,
    PurgeMark,
    Put,
    Ticket,
    Write,
    Written,
)
from memfabric.sync.state import SyncState, key_of
from memfabric.view.access import only_adds
from memfabric.view.view import View

MOST_FILES = 500  # In one read.

_READ_BYTES = 4 << 20  # A read ends with the file that passes this.
_MOST_PUTS = 2000
_PAST_CHARACTERS = 32 << 20  # How much of the past is gone through.
_BATCH = re.compile(r"sync-[0-9a-f]{1,32}")
_UNSAFE = re.compile(r"[\x00-\x1f\x7f\\\ud800-\udfff]")
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*]|[. ]$|^(?:con|prn|aux|nul|(?:com|lpt)[0-9¹²³]) *(?:\.|$)', re.I)


def sha_of(text: str | None) -> str | None:
    return None if text is None else hashlib.sha256(text.encode()).hexdigest()


def is_safe_path(path: str) -> bool:
    """Whether it is a markdown file's, inside the memory dir, and one that this system can hold."""
    if path in (names.RULES, names.note_path(names.RULES)):
        return True
    if len(path) > 900 or _UNSAFE.search(path) or not path.lower().endswith(".md"):
        return False
    *folders, filename = path.split("/")
    parts = folders if folders and filename == names.FOLDER_RULES else [*folders, filename]
    if filename.startswith("~$") or (sys.platform == "win32" and any(map(_NOT_ON_WINDOWS.search, parts))):
        return False
    return all(0 < len(part.encode()) <= 255 and part[0] != "." for part in parts)


class Side:
    """A hub holds its callers to the size limits. A replica takes whatever its hub could store."""

    def __init__(self, view: View, *, is_hub: bool = False, is_owner: bool = False) -> None:
        self._view, self._is_hub, self._is_owner = view, is_hub, is_owner

    def changes(self, since: Position | None) -> Changes:
        spaces = () if self._view.spaces == Spaces() else tuple(map(str, self._view.spaces.entries))
        return replace(self._view.sync.changes(since), is_owner=self._is_owner, spaces=spaces)

    def read(self, paths: list[str]) -> list[FileState]:
        """These files as they are on disk, or as many of the first as make one reply."""
        found, size, has_twin = [], 0, self._view.sync.twin_finder()
        with self._view.sync.locked(), self._view.sync.state() as state:
            marks = state.marks()
            for path in paths[:MOST_FILES]:
                file = self._read(path, has_twin)
                found.append(file if file.problem else replace(file, purges=marks.get(key_of(path), ())))
                if (size := size + file.size) > _READ_BYTES:
                    break
        return found

    def past(self, wanted: PastWanted) -> Past:
        changes: defaultdict[int, list[Edit]] = defaultdict(list)
        left, shas = _PAST_CHARACTERS, set(wanted.shas)

        def collect(edits: Iterable[tuple[int, Edit]]) -> None:
            nonlocal left
            for number, edit in edits:
                if number <= wanted.since or left < 0:
                    return
                changes[number].append(edit)
                left -= len(edit.before or "")

        for path in set(wanted.paths[:MOST_FILES]):
            if is_safe_path(path) and self._view.access.sees(path):
                self._view.history.lineage(path, collect)
        texts = {edit.before for edits in changes.values() for edit in edits} if shas else ()
        return Past([text for text in texts if text and sha_of(text) in shas], sorted(_additions(changes)))

    def write(self, write: Write) -> Written:
        if not _BATCH.fullmatch(write.ticket.batch):
            raise Invalid("This is not a request of `memfabric sync`. Upgrade the older of the two sides.")
        if (number := self.receipt(write.ticket)) is not None:  # The request has come twice.
            return Written(number, {})
        if self._view.read_only or len(write.puts) > _MOST_PUTS:
            return _all_refused(write, "read_only" if self._view.read_only else "too_large")
        sender = self._view.client if self._is_hub else "hub"
        author = "".join(filter(str.isprintable, write.client[:60])).strip()
        view = replace(self._view, client=f"{author} via {sender}" if author else sender)
        try:
            with view.change("sync", batch=write.ticket.batch) as draft:
                has_twin = view.sync.twin_finder()
                problems = {put.path: self._put(draft, put, has_twin) for put in write.puts} | _twins(write.puts)
                if refused := {path: problem for path, problem in problems.items() if problem}:
                    raise _Refused(refused)
        except _Refused as refusal:
            return Written(None, refusal.args[0])
        except Stale:  # An editor saved one of them at the last moment.
            return _all_refused(write, "stale")
        return Written(draft.number or write.ticket.after, {})

    def receipt(self, ticket: Ticket) -> int | None:
        return self._view.sync.receipt(ticket)

    def erase(self, marks: list[PurgeMark]) -> None:
        """Follow a purge that was made on the other side: the marked files lose their past."""
        if self._is_hub and not self._is_owner:
            raise ReadOnly("Only the owner's secret can erase the hub's history.")
        with self._view.sync.locked(), self._view.sync.state() as state:
            known = state.marks()
            follow(self._view, [Mark(m.key, m.nonce) for m in marks if m.nonce not in known.get(m.key, ())])
            state.put_marks(marks)

    def _read(self, path: str, has_twin: Callable[[str], bool]) -> FileState:
        if not is_safe_path(path):
            return FileState(path, problem="bad_name")
        if not self._view.access.sees(path):
            return FileState(path, problem="hidden")
        try:
            if has_twin(path):
                return FileState(path, problem="clash")
            file = self._view.files.read(path)
        except (Unreadable, OSError):
            return FileState(path, problem="unreadable")
        if file and file.size > MAX_ARCHIVE_BYTES:
            return FileState(path, problem="too_large")
        return FileState(path, sha_of(file.text), file.size, file.text) if file else FileState(path)

    def _put(self, draft: Draft, put: Put, has_twin: Callable[[str], bool]) -> Problem | None:
        now = self._read(put.path, has_twin)
        if now.problem or now.sha != put.expected:
            return now.problem or "stale"
        if now.text == put.text and not put.moved_to:
            return None
        level = self._view.access.level(put.path)
        if level < Level.APPEND:
            return "read_only"
        if level < Level.WRITE and (put.moved_to or not only_adds(Edit(put.path, now.text, put.text))):
            return "append_only"
        if put.moved_to and not (is_safe_path(put.moved_to) and self._view.access.sees(put.moved_to)):
            return "hidden"
        if (original := draft.original(put.path)) and original.text != now.text:
            return "stale"
        if put.moved_to:
            draft.successors[put.path] = put.moved_to
        try:
            if put.text is not None and (
                self._is_hub or "\0" in put.text or len(put.text.encode()) > MAX_ARCHIVE_BYTES
            ):
                draft.write(put.path, put.text)
            else:
                draft.restore(put.path, put.text)
        except Invalid as error:
            return "too_large" if isinstance(error, TooLarge) else "unreadable"
        return None


def local_changes(side: Side, state: SyncState) -> Changes:
    """Since the last round. The rules that a new memory starts with are nobody's work, so they are never sent."""
    changes = side.changes(state.position("local"))
    if state.agreed([names.RULES]):
        return changes
    stock = names.RULES, sha_of(default_rules())
    return replace(changes, files=[file for file in changes.files if (file.path, file.sha) != stock])


class _Refused(Exception):
    pass


def _all_refused(write: Write, problem: Problem) -> Written:
    return Written(None, {put.path: problem for put in write.puts})


def _twins(puts: Iterable[Put]) -> dict[str, Problem]:
    """New paths that some disks take for one. The second waits until the disk has the first, and can be asked."""
    spellings: dict[str, str] = {}
    twins: dict[str, Problem] = {}
    for put in puts:
        if put.expected is None and put.text is not None:
            for end in re.finditer(r"/|\Z", put.path):
                folded = unicodedata.normalize("NFC", put.path[: end.start()]).casefold()
                if spellings.setdefault(folded, put.path[: end.end()]) != put.path[: end.end()]:
                    twins[put.path] = "clash"
    return twins


def _additions(changes: dict[int, list[Edit]]) -> set[str]:
    added: set[str] = set()
    for _, edits in sorted(changes.items()):
        before = {entry.content for edit in edits for entry in Document(edit.before or "").entries}
        after = {entry.content for edit in edits for entry in Document(edit.after or "").entries}
        if before - after <= added:
            added |= after - before
    return added
