"""What a backup and the memory each know to be forgotten or purged. Where they differ, the newer record wins."""

from collections.abc import Iterable, Iterator
from functools import partial

from memfabric.importing.batch import Batch, Step
from memfabric.importing.duplicates import fingerprint, fingerprints
from memfabric.importing.sources import Backup
from memfabric.markdown import edits, ids
from memfabric.markdown.document import Document, Entry
from memfabric.purge.erasing import follow
from memfabric.purge.marks import Marks, key_of
from memfabric.store.draft import Draft
from memfabric.store.records import states


class Removals:
    def __init__(self, batch: Batch, backup: Backup) -> None:
        self._batch, self._view = batch, batch.view
        self._notes = {note.path: note for note in (*backup.notes, *backup.rules)}
        self._marks = set(backup.purges)
        self._newer = self._view.history.acceptable(backup.removals)  # The backup's records that win.
        overruled = {record.id for record in self._newer}
        self._own = [record for record in self._view.history.records() if record.id not in overruled]
        with Marks(self._view.data_dir) as marks:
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

    def steps(self) -> Iterator[Step]:
        """Yield the steps that take out of the memory's files what the backup knows to be gone."""
        if self._new_marks or any(record.state != "live" for record in self._newer):
            for file in self._view.files.read_each(archive=True):
                if self._cleaned(file.path, file.document) != file.text:
                    yield Step(file.path, file.size, partial(self._clean, file.path))

    def _clean(self, path: str, draft: Draft) -> None:
        if file := draft.get(path):
            self._batch.put(draft, path, self._cleaned(path, file.document))
            self._batch.tally.updated.append(path)

    def _cleaned(self, path: str, document: Document) -> str:
        """Return a file without its removed entries, and with the backup's wording where a phrase was purged."""
        cut = {entry.id: entry for entry in document.entries if key_of(f"^{entry.id}") in self._new_keys}
        if cut and path in self._notes:
            theirs = Document(self._notes[path].read())
            spans = {
                (cut[each.id].start, cut[each.id].end): theirs.text[each.start : each.end]
                for each in theirs.entries
                if each.id in cut
            }
            document = Document(edits.splice(document.text, spans))
        found = states(self._newer, {path: document.text})
        return edits.remove(document, [each for each in document.entries if found.get(each.id, "live") != "live"])

    def store(self) -> None:
        """Keep the backup's records and marks, and erase from history what its memory has purged."""
        doubtful = [
            path for path in sorted(self._known_paths) if key_of(path) in self._new_keys and self._may_hold(path)
        ]
        for path in doubtful:
            self._batch.tally.notices.append(
                f"Text was purged from {self._batch.shown(path)} in the backup's memory, and this memory's file "
                "of that name may still have it. Purge it here too."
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
        file = self._view.files.read(path)
        if not file or path not in self._notes:
            return True
        theirs = Document(self._notes[path].read())
        held = fingerprints(theirs.text)
        own = (entry for entry in file.document.entries if fingerprint(entry) not in held)
        return file.document.header != theirs.header or any(
            not entry.has_id or ids.is_derived(entry.id) for entry in own
        )
