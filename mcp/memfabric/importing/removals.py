"""What a backup and the memory each know to be forgotten or purged. Where they differ, the newer record wins.

Purged text without an id has no record, only a mark on its file. It goes here too if an earlier backup of the same
memory brought it, as that is the base of a merge. Otherwise nothing says what it was, and the owner is told.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial

from memfabric.importing import origins
from memfabric.importing.batch import Batch, Step
from memfabric.importing.origins import fingerprint, fingerprints
from memfabric.importing.sources import Backup
from memfabric.markdown import edits, ids
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.merge import merge_files
from memfabric.purge.erasing import follow
from memfabric.purge.marks import PurgeMarks, key_of
from memfabric.store.draft import Draft
from memfabric.store.records import states


class Removals:
    def __init__(self, batch: Batch, backup: Backup) -> None:
        self._batch, self._view = batch, batch.view
        self._notes = {note.path: note for note in (*backup.notes, *backup.rules)}
        self.snapshot = backup.snapshot
        self._marks = set(backup.purges)
        self._newer = self._view.history.acceptable(backup.removals)  # The backup's records that win.
        overruled = {record.id for record in self._newer}
        self._own = [record for record in self._view.history.records() if record.id not in overruled]
        with PurgeMarks(self._view.data_dir) as marks:
            self._new_marks = self._marks - set(marks.all())
        self._new_keys = {mark.key for mark in self._new_marks}
        self._known_paths = set(self._view.history.paths()) if self._new_marks else set()

    def is_older_than_a_purge(self, paths: Iterable[str]) -> bool:
        """Tell whether one of these files has been through a purge here that the backup knows nothing of."""
        nonces = self._batch.marks(paths)
        return bool(nonces and nonces - {mark.nonce for mark in self._marks})

    def removed_here(self, path: str, document: Document, *, only_purged: bool = False) -> set[Entry]:
        """Return the entries in a file of the backup that the memory has forgotten or purged since."""
        if not self._own:
            return set()
        found = states(self._own, {path: document.text})
        gone = ("purged",) if only_purged else ("purged", "forgotten")
        return {
            each for each in document.entries if found.get(each.id) in gone or found.get(each.source or "") == "purged"
        }

    def brought_back(self, path: str, document: Document, ours: Document) -> set[Entry]:
        """Return the entries in a file of the backup that are gone here, and whose forgetting it knows to be undone."""
        found = states(self._newer, {path: document.text}) if self._newer else {}
        undone = {each for each, state in found.items() if state == "live" and each not in ours.by_id}
        return {document.by_id[each] for each in undone - self._view.history.holders(undone).keys()}

    @cached_property
    def _superseded(self) -> dict[str, Entry]:
        """Return, by id, the entries that the backup has superseded by one that this memory has never had."""
        if not self._view.files.paths(archive=True):
            return {}
        texts = (text for note in self._notes.values() if "superseded" in (text := note.read()))
        retired = [entry for text in texts for entry in Document(text).entries if entry.successor]
        successors = {entry.successor or "" for entry in retired}
        known = {*self._view.history.holders(successors), *(record.entry_id for record in self._own)}
        return {entry.id: entry for entry in retired if entry.has_id and entry.successor not in known}

    def steps(self) -> Iterator[Step]:
        """Yield the steps that take out of the memory's files what the backup knows to be gone, or retire it."""
        if self._new_marks or self._superseded or any(record.state != "live" for record in self._newer):
            for file in self._view.files.read_each(archive=True):
                if self._cleaned(file.path, file.document) != file.text:
                    yield Step(file.path, file.size, partial(self._clean, file.path))

    def _clean(self, path: str, draft: Draft) -> None:
        if file := draft.get(path):
            if (text := self._cleaned(path, file.document)) is None:
                self._batch.require_writable(path)
                draft.delete(path)
            else:
                self._batch.put(draft, path, text)
            self._batch.tally.updated.append(path)

    def _cleaned(self, path: str, document: Document) -> str | None:
        """Return a file without what the backup knows to be gone, or None if the file itself is."""
        cut = {entry.id: entry for entry in document.entries if key_of(f"^{entry.id}") in self._new_keys}
        if cut:
            theirs = self._theirs(path)
            spans = {
                (cut[each.id].start, cut[each.id].end): theirs.text[each.start : each.end]
                for each in theirs.entries
                if each.id in cut
            }
            document = Document(edits.splice(document.text, spans))
        outdated = (each for each in document.entries if each.id in self._superseded and not each.superseded)
        if marks := {each: self._superseded[each.id].mark("superseded") for each in outdated}:
            document = document.with_text(edits.set_each(document, marks))
        found = states(self._newer, {path: document.text})
        text = edits.remove(document, [each for each in document.entries if found.get(each.id, "live") != "live"])
        return text if (base := self._base(path)) is None else self._merged(path, base, text)

    def _base(self, path: str) -> str | None:
        """Return what an earlier backup of the same memory brought of a file that has been purged there since."""
        if self.snapshot and key_of(path) in self._new_keys and not self.is_older_than_a_purge([path]):
            return origins.read(self._view, partial(origins.restored_text, path=path, snapshot=self.snapshot))
        return None

    def _merged(self, path: str, base: str, ours: str) -> str | None:
        """Follow the backup in the text that has no id. Entries that have one are left to their records."""
        # A derived id that the backup no longer has may have been purged, and then has no record.
        alive = {*ids.written_in(self._theirs(path).text), *self._written_ids.intersection(ids.written_in(ours))}

        def without_ids(document: Document) -> str:
            by_id = (each for each in document.entries if each.id in alive or not ids.is_derived(each.id))
            return edits.remove(document, [*by_id, *self.removed_here(path, document)])

        theirs = without_ids(self._theirs(path)) if path in self._notes else None
        merged = merge_files({path: without_ids(Document(base))}, {path: ours}, {path: theirs}, keep="ours")
        return merged.texts.get(path)

    @cached_property
    def _written_ids(self) -> set[str]:
        return {each for note in self._notes.values() for each in ids.written_in(note.read())}

    def _theirs(self, path: str) -> Document:
        return Document(self._notes[path].read() if path in self._notes else "")

    def store(self) -> None:
        """Keep the backup's records and marks, and erase from history what its memory has purged."""
        doubtful = [
            path for path in sorted(self._known_paths) if key_of(path) in self._new_keys and self._may_hold(path)
        ]
        for path in doubtful:
            self._batch.tally.notices.append(
                f"Text was purged from {self._batch.shown(path)} in the backup's memory, and this memory may "
                "still have it. Purge it here too."
            )
        if self._batch.dry_run:
            return
        self._view.store_records(self._newer)
        doubtful_keys = set(map(key_of, doubtful))
        marks = {mark for mark in self._new_marks if mark.key not in doubtful_keys}
        purged = [record.entry_id for record in self._newer if record.state == "purged"]
        follow(self._view, marks, purged)

    def _may_hold(self, path: str) -> bool:
        """Tell whether a file may have text that the backup's memory purged. A mark does not say what that was."""
        file, base, theirs = self._view.files.read(path), self._base(path), self._theirs(path)
        if base is None and not (file and path in self._notes):
            return True  # The file may be another that only has the same name.
        if not (file or origins.is_deleted(self._view, path)):
            return True  # It has been renamed or merged here.
        lost = Document(base or "").by_id.keys() - theirs.by_id.keys() - self._written_ids
        if set(self._view.history.holders(filter(ids.is_derived, lost)).values()) - {path}:
            return True  # An entry that the backup has lost was moved here.
        ours = Document((file and self._cleaned(path, file.document)) or "")
        held = fingerprints(theirs.text)
        has_own_text = any(ids.is_derived(each.id) and fingerprint(each) not in held for each in ours.entries)
        return bool(ours.text) and (has_own_text or ours.header != theirs.header)
