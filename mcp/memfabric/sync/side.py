"""One memory's part in a round. The hub and the replica do the same, and neither trusts what it is handed."""

import os
import re
import sys
import time
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from memfabric.errors import Invalid, ReadOnly, Stale, TooLarge, Unreadable
from memfabric.importing import origins
from memfabric.markdown import ids, names
from memfabric.markdown.document import Document
from memfabric.purge.erasing import follow
from memfabric.purge.marks import Mark, PurgeMarks, key_of
from memfabric.store import placing
from memfabric.store.changes import Edit
from memfabric.store.draft import Draft
from memfabric.store.limits import MAX_ARCHIVE_BYTES
from memfabric.store.records import Record, winners
from memfabric.store.spaces import Level, Spaces
from memfabric.sync.feed import Feed
from memfabric.sync.messages import (
    MOST_FILES_PER_READ,
    Changes,
    ChangesWanted,
    FileVersion,
    Position,
    Purges,
    Put,
    Read,
    RecordsWanted,
    Write,
    WriteId,
    Written,
    sha_of,
)
from memfabric.sync.report import Problem
from memfabric.sync.state import SyncState
from memfabric.text import printable_line
from memfabric.view.access import only_adds
from memfabric.view.view import View

_READ_BYTES = 4 << 20  # A read ends with the file that passes this.
_MOST_PUTS = 2000
_BATCH = re.compile(r"sync-[0-9a-f]{1,32}")
_UNSAFE = re.compile(r"[\x00-\x1f\x7f\\\ud800-\udfff]")


class _Refused(Exception):
    """Leaves a change unmade."""

    def __init__(self, problems: dict[str, Problem]) -> None:
        self.problems = problems


class Side:
    """A hub holds its callers to the size limits. A replica takes whatever its hub could store."""

    def __init__(self, view: View, *, is_hub: bool = False, is_owner: bool = True) -> None:
        self._view, self._is_hub, self._is_owner = view, is_hub, is_owner
        self._folder, self.feed = view.store.folder, Feed(view)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep writers out, so that no change or purge is seen half made."""
        with self._view.store.lock.held():
            self._view.store.recover()
            yield

    # Reading

    def changes(self, wanted: ChangesWanted) -> Changes:
        view = self._view
        view.refresh()
        with self.locked():
            changes, marks = self.feed.changes(wanted), self._marks()
        files = {file.path: replace(file, marks=marks_of([file.path], marks)) for file in changes.files}
        # History has no news of a file that cannot be read, or that it does not show.
        for path in (set(wanted.also) - files.keys()).union(view.catalog.unreadable_paths()):
            if problem := self._on_disk(path).problem:
                files[path] = replace(files.get(path, FileVersion(path)), problem=problem)
        if changes.complete or wanted.moves_after is not None:
            with SyncState(view.data_dir) as state:
                changes = replace(changes, moves=[*changes.moves, *filter(self.feed.shows, state.kept_moves())])
                if self._is_hub:
                    state.add_replica(view.client)
        if changes.complete and self._is_hub:
            changes = replace(changes, memory=origins.read(view, origins.memory_id))
        if wanted.former_hub:
            restored = origins.read(view, partial(origins.restored_from, memory=wanted.former_hub))
            changes = replace(changes, restored={path: restored[path] for path in restored.keys() & files.keys()})
        spaces = () if view.spaces == Spaces() else tuple(map(str, view.spaces.entries))
        listed = list(files.values())
        return replace(changes, files=listed, is_owner=self._is_owner, read_only=view.read_only, spaces=spaces)

    def wait(self, since: Position) -> bool:
        """Tell whether there is news. The server asks again until there is, or until its time is up."""
        return self.feed.has_news(since)

    def read(self, wanted: Read) -> list[FileVersion]:
        """Return the wanted version of each file, or of as many of the first as make one reply."""
        found, size = [], 0
        with self.locked():
            is_stale = self._is_hub and self.feed.has_purge_after(wanted.listed)
            marks, latest = self._marks(), self.feed.position().number
            for path, shas in wanted.versions[:MOST_FILES_PER_READ]:
                if is_stale:
                    file = FileVersion(path, problem="stale")
                elif shas is None:
                    file = self._version_at(path, wanted.listed)
                else:
                    file = self._version(path, shas, latest)
                if marks and not file.problem:
                    entries = (f"^{each}" for each in ids.written_in(file.text or ""))
                    file = replace(file, marks=marks_of([path, *entries], marks))
                found.append(file)
                if (size := size + file.size) > _READ_BYTES:
                    break
        return found

    def records(self, wanted: RecordsWanted) -> list[Record]:
        return self._view.history.records(wanted.entry_ids, until=wanted.listed)

    def receipt(self, write: WriteId) -> int | None:
        with self.locked():
            return self.feed.number_of(write)

    def _marks(self) -> dict[str, tuple[str, ...]]:
        with PurgeMarks(self._view.data_dir) as marks:
            return marks.by_key()

    def _version(self, path: str, shas: list[str], latest: int) -> FileVersion:
        """Return the first of these versions that a file has had. With none, confirm that the file is missing."""
        now = self._on_disk(path)
        if now.problem:
            return now
        if self._is_being_saved(now):
            return FileVersion(path, problem="being_saved")
        if not shas and (now.sha is None or self.feed.has_copy(path)):
            return FileVersion(path)
        if shas and now.sha == shas[0]:
            return replace(now, number=latest)
        self._view.history.notice([path])  # It may have been edited by hand since the listing.
        if not shas:
            return FileVersion(path, problem="stale")
        versions = {sha_of(text): (number, text) for number, text in reversed(self.feed.earlier_versions(path))}
        if now.text is not None:
            versions[now.sha] = latest, now.text
        for sha in shas:
            if sha in versions:
                number, text = versions[sha]
                return FileVersion(path, sha, len(text.encode()), text, number, has_bom=now.has_bom)
        return FileVersion(path)

    def _version_at(self, path: str, number: int) -> FileVersion:
        now = self._on_disk(path)
        text = None if now.problem else self.feed.text_at(path, number)
        return FileVersion(path, sha_of(text), len((text or "").encode()), text, number, problem=now.problem)

    def _on_disk(self, path: str) -> FileVersion:
        if not _is_safe_path(path):
            return FileVersion(path, problem="bad_name")
        if not self._view.access.sees(path):
            return FileVersion(path, problem="hidden")
        try:
            file = self._view.files.read(path)
        except (Unreadable, OSError):
            with suppress(OSError):
                if self._folder.place(path).lstat().st_size > MAX_ARCHIVE_BYTES:
                    return FileVersion(path, problem="too_large")
            return FileVersion(path, problem="unreadable")
        if file is None:
            return FileVersion(path)
        return FileVersion(path, sha_of(file.text), file.size, file.text, has_bom=file.has_bom)

    def _is_being_saved(self, file: FileVersion) -> bool:
        """Some programs empty a file and close it before they write it again."""
        place = self._folder.place(file.path)
        if file.text == "" and self.feed.earlier_versions(file.path):
            with suppress(OSError):
                if abs(time.time() - place.lstat().st_mtime) < placing.SAVE_SECONDS:
                    return True
        return placing.is_being_saved(place)

    # Writing

    def write(self, write: Write) -> Written:
        if not _BATCH.fullmatch(write.id.batch) or not all(record.is_sound for record in write.records):
            raise Invalid("This is not a request of `memfabric sync`.")
        if self._view.read_only or len(write.puts) > _MOST_PUTS:
            return _all_refused(write, "read_only" if self._view.read_only else "too_large")
        sender = self._view.client if self._is_hub else "hub"
        author = printable_line(write.client[:60])
        view = replace(self._view, client=f"{author} via {sender}" if author else sender)
        try:
            with self.locked():
                if (number := self.feed.number_of(write.id)) is not None:  # The request has come twice.
                    return Written(number, {})
                if self._is_hub and self.feed.has_purge_after(write.listed):
                    return _all_refused(write, "stale")
                with view.change("sync", batch=write.id.batch) as draft:
                    self._draft(draft, write)
        except _Refused as refusal:
            if "stale" in refusal.problems.values():
                view.refresh(force=True)  # The next listing must have what was edited by hand.
            return Written(None, refusal.problems)
        except Stale:  # An editor saved one of the files at the last moment.
            return _all_refused(write, "stale")
        return Written(draft.number or write.id.after, {})

    def erase(self, purges: Purges) -> None:
        """Repeat the other side's purges in this side's history, once the files have lost the text."""
        if not self._is_owner:
            raise ReadOnly("Only the owner's secret can erase the hub's history.")
        with self.locked():
            purged = [record for record in purges.records if record.state == "purged" and record.is_sound]
            self._view.store_records(purged)
            still_held = self._view.history.holders(record.id for record in purged)
            gone = [record.id for record in purged if record.id not in still_held]
            if self._is_hub:
                follow(self._view, self._new_marks_with_later_names(purges.marks), gone)
            else:  # A replica is given only new purges, though another file's group may have brought one of the marks.
                follow(self._view, purges.marks, gone, again=True)

    def _new_marks_with_later_names(self, given: list[Mark]) -> set[Mark]:
        """Extend the new marks through the renames that an earlier purge has taken from history."""
        known = self._marks()
        marks = {mark for mark in given if mark.nonce not in known.get(mark.key, ())}
        with SyncState(self._view.data_dir) as state:
            for move in sorted(state.kept_moves() if marks else (), key=lambda move: move.number):
                source, target = key_of(move.source), key_of(move.target)
                marks = marks | {Mark(target, mark.nonce) for mark in marks if mark.key == source}
        return marks

    def _draft(self, draft: Draft, write: Write) -> None:
        problems = {put.path: self._put(draft, put) for put in write.puts} | self._clashes(write.puts)
        if refused := {path: problem for path, problem in problems.items() if problem}:
            raise _Refused(refused)
        if write.puts and self._has_outranked(write.records):
            raise _Refused({put.path: "stale" for put in write.puts})
        edits = draft.edits()
        before = {each for edit in edits for each in ids.written_in(edit.before or "")}
        after = {each: edit.path for edit in edits for each in ids.written_in(edit.after or "")}
        draft.records = self._acceptable(write.records, arriving=set(after), leaving=before - after.keys())
        # An entry that was removed here after the sender looked must not arrive as if it were new.
        arriving = after.keys() - before
        known = winners([*self._view.history.records(arriving), *draft.records]) if arriving else {}
        removed = {each for each in arriving if each in known and known[each].state != "live"}
        # One whose handle only becomes its id has been here all along.
        if removed and removed.difference(*(Document(edit.before or "").by_id for edit in edits)):
            raise _Refused({after[each]: "stale" for each in removed})

    def _has_outranked(self, records: list[Record]) -> bool:
        """Tell whether a forgetting has been undone since the sender looked, which may leave its file as it was."""
        forgotten = [record for record in records if record.state == "forgotten"]
        known = winners([*forgotten, *self._view.history.records(record.entry_id for record in forgotten)])
        return any(known[record.id].state == "live" for record in forgotten)

    def _acceptable(self, records: Iterable[Record], *, arriving: set[str], leaving: set[str]) -> list[Record]:
        """A forgetting is recorded only together with the entry's going, and only the owner's purge is final."""
        if not self._is_owner:
            records = (replace(each, state="forgotten") if each.state == "purged" else each for each in records)
        offered = self._view.history.acceptable(records)
        staying = arriving | (self._view.history.holders(each.entry_id for each in offered).keys() - leaving)
        return [each for each in offered if each.state != "forgotten" or each.id not in staying]

    def _put(self, draft: Draft, put: Put) -> Problem | None:
        now = self._on_disk(put.path)
        if now.problem or now.sha != put.expected:
            return now.problem or "stale"
        if now.text == put.text and not put.moved_to:
            return None
        level = self._view.access.level(put.path)
        if level < Level.APPEND:
            return "read_only"
        if level < Level.WRITE and (put.moved_to or not only_adds(Edit(put.path, now.text, put.text))):
            return "append_only"
        if put.moved_to and not (_is_safe_path(put.moved_to) and self._view.access.sees(put.moved_to)):
            return "hidden"
        if (original := draft.original(put.path)) and original.text != now.text:
            return "stale"
        if put.moved_to:
            draft.successors[put.path] = put.moved_to
        if put.has_bom and now.text is None:
            draft.with_bom.add(put.path)
        try:
            if put.text is None or not (self._is_hub or _is_beyond_any_hub(put.text)):
                draft.restore(put.path, put.text)
            else:
                draft.write(put.path, put.text)  # This checks the text and its size.
        except Invalid as error:
            return "too_large" if isinstance(error, TooLarge) else "unreadable"
        return None

    def _clashes(self, puts: list[Put]) -> dict[str, Problem]:
        """Find the new paths that the disk may take for others, as many take `Plan.md` for `plan.md`.

        Of two such paths in one write, the second waits until the disk has the first, and so can be asked.
        """
        renamed = {put.moved_to for put in puts if put.moved_to and put.text is None and _is_recased(put)}
        spellings: dict[str, str] = {}
        clashes: dict[str, Problem] = {}
        for put in puts:
            if put.expected is None and put.text is not None and put.path not in renamed and _is_safe_path(put.path):
                for end in re.finditer(r"/|\Z", put.path):
                    step = put.path[: end.end()]
                    is_twin = os.path.lexists(self._folder.place(step)) and not self._folder.exists(step)
                    if is_twin or spellings.setdefault(step.rstrip("/").casefold(), step) != step:
                        clashes[put.path] = "clash"
        return clashes


def marks_of(subjects: Iterable[str], nonces: Mapping[str, tuple[str, ...]]) -> tuple[Mark, ...]:
    """Return the marks of some paths, and of entries given as `^ID`."""
    keys = map(key_of, subjects) if nonces else ()
    return tuple(Mark(key, nonce) for key in keys for nonce in nonces.get(key, ()))


def _is_beyond_any_hub(text: str) -> bool:
    return "\0" in text or len(text.encode()) > MAX_ARCHIVE_BYTES


def _is_recased(put: Put) -> bool:
    """Tell whether a file is renamed within its folder, and only in the case of its letters."""
    old, new = put.path.rpartition("/"), (put.moved_to or "").rpartition("/")
    return old[0] == new[0] and old[2].casefold() == new[2].casefold()


def _is_safe_path(path: str) -> bool:
    """Tell whether a path is a markdown file's, inside the memory dir, and one that this system can hold."""
    if path in (names.RULES, names.note_path(names.RULES)):
        return True
    if len(path) > 900 or _UNSAFE.search(path) or not unicodedata.is_normalized("NFC", path):
        return False
    *folders, filename = path.split("/")
    parts = folders if folders and filename == names.FOLDER_RULES else [*folders, filename]
    if filename.startswith("~$") or (sys.platform == "win32" and not all(map(names.windows_allows, parts))):
        return False
    return filename.lower().endswith(".md") and all(0 < len(part.encode()) <= 255 and part[0] != "." for part in parts)


def _all_refused(write: Write, problem: Problem) -> Written:
    return Written(None, {put.path: problem for put in write.puts})
