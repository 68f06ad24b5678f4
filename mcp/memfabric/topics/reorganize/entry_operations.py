"""What the operations on entries do to a draft: supersede, mark, forget and move."""

from collections import defaultdict
from datetime import date
from typing import Any

from memfabric.errors import Invalid
from memfabric.markdown import conflicts, edits, items, names
from memfabric.markdown.passages import excerpt
from memfabric.store.draft import Draft
from memfabric.store.file import StoredFile
from memfabric.text import for_model
from memfabric.topics.linking import carried
from memfabric.topics.lookup import Finder, Found, Placed
from memfabric.topics.reorganize.operation import Operation
from memfabric.topics.reorganize.outcome import Outcome
from memfabric.topics.writing import guards, supersede
from memfabric.view.view import View


class EntryOperations:
    def __init__(self, view: View, draft: Draft, operation: Operation, source: StoredFile | None, target: str) -> None:
        """Find the operation's entries, in `source` if it names a file. `target` is the path that a move leads to."""
        self._view, self._draft, self._operation, self._target = view, draft, operation, target
        self._finder = Finder(view, draft)
        self._by_file: dict[StoredFile, list[Found]] = defaultdict(list)
        for reference in dict.fromkeys(operation.entries or ()):
            for found in self._finder.meant(reference, source):
                view.access.require(found.file.path)
                if all(found.entry != each.entry for each in self._by_file[found.file]):
                    self._by_file[found.file].append(found)
        self._meant = [each for in_file in self._by_file.values() for each in in_file]
        self._sources = tuple(view.files.name_of(file.path) for file in self._by_file)

    def apply(self) -> Outcome:
        steps = {"supersede": self._supersede, "mark": self._mark, "forget": self._forget, "move": self._move}
        return steps[self._operation.type]()

    def _supersede(self) -> Outcome:
        keep = self._operation.keep
        guards.check_no_key(keep)
        if keep and len(set(self._operation.entries or ())) > 1:
            raise Invalid("keep is what still holds of one entry. Give that entry a supersede of its own.")
        successor = self._successor(self._operation.by) if self._operation.by else None
        day, successor_id = (successor.entry.date, successor.entry.id) if successor else (None, None)
        if not keep:
            advice = "Put whatever of it still holds in keep."
            supersede.check_not_partly_quoted(self._view, self._meant, advice=advice)
        retired = [
            supersede.retire(self._view, self._draft, meant, day=day, successor=successor_id, keep=keep)
            for meant in self._by_file.values()
        ]
        changed = [placed for each in retired for placed in each.entries]
        if successor:
            # Entries that were superseded already, without saying by what, now name it.
            for each in self._meant:
                if each.whole.superseded and not each.whole.successor:
                    self._set_marks(each, successor=successor_id)
                    changed.append(self._finder.placed(each))
            # Its handle becomes its id, so that the marks that name it still find it after an edit.
            if changed and not successor.entry.has_id and self._view.access.may(successor.file.path):
                self._set_marks(successor)
        return Outcome("supersede", self._sources, changed=tuple(changed), kept=retired[0].kept)

    def _mark(self) -> Outcome:
        fields = guards.as_marks(self._operation.kind, self._operation.when, self._operation.repeats)
        changed = []
        for file, meant in self._by_file.items():
            entries = dict.fromkeys(each.whole for each in meant)
            for entry in entries:
                guards.check_repeats(fields, entry)
            to_mark = [entry for entry in entries if entry.mark_fields() | fields != entry.mark_fields()]
            result = self._draft.write(file.path, edits.set_marks(file.document, to_mark, **fields))
            name = self._view.files.name_of(file.path)
            changed += [Placed(name, result.document.by_id.get(entry.id, entry)) for entry in to_mark]
        return Outcome("mark", self._sources, changed=tuple(changed))

    def _forget(self) -> Outcome:
        advice = for_model("To cut out only a part, use update_memory.")
        supersede.check_not_partly_quoted(self._view, self._meant, advice=advice)
        for file, meant in self._by_file.items():
            text = items.remove(file.document, [items.Selection(each.entry, each.whole) for each in meant])
            self._draft.write(file.path, conflicts.settle_edited(file.document, text))
        forgotten = tuple(map(self._finder.placed, self._meant))
        return Outcome("forget", self._sources, changed=forgotten, left_empty=self._emptied())

    def _move(self) -> Outcome:
        """Move whole entries, word for word and in date order, to the end of the target."""
        path = self._target
        if any(file.path == path for file in self._by_file):
            raise Invalid("A move needs a target_filename other than the file that has the entries.")
        in_order = sorted(self._meant, key=lambda each: (each.whole.date or date.min, each.file.path, each.whole.start))
        blocks = [
            carried(self._view, self._draft, edits.portable(file.document, entry), file.path, path)
            for file, entry in dict.fromkeys((each.file, each.whole) for each in in_order)
        ]
        title = names.title(path, self._operation.target_filename or "")
        target = self._draft.get(path) or StoredFile(path, f"# {title}\n")
        self._draft.write(path, edits.append(target.document, blocks))
        for file, meant in self._by_file.items():
            self._draft.write(file.path, edits.remove(file.document, (each.whole for each in meant)))
        targets = (self._view.files.name_of(path),)
        return Outcome("move", self._sources, targets, entries=len(blocks), left_empty=self._emptied())

    def _successor(self, reference: str) -> Found:
        """Find the entry that `by` names, and refuse one that cannot supersede the others."""
        successor = self._finder.whole_entry(reference)
        words = excerpt(successor.entry.content)
        if any((each.file.path, each.whole.id) == (successor.file.path, successor.entry.id) for each in self._meant):
            raise Invalid(f"{words!r} cannot supersede itself. Set by to the entry that outdates it, or leave by out.")
        if any(successor.entry.successor == each.whole.id for each in self._meant):
            raise Invalid(f"{words!r} is itself superseded by that entry, so neither would hold.")
        if successor.entry.date:
            advice = "If the two are the wrong way round, swap them. Otherwise leave by out."
            supersede.check_not_newer(self._meant, successor.entry.date, self._view.today(), advice=advice)
        return successor

    def _set_marks(self, found: Found, **fields: Any) -> None:
        """Mark an entry in its file as the draft has that by now."""
        file = self._draft.get(found.file.path) or found.file
        if entry := file.document.by_id.get(found.whole.id):
            self._draft.write(file.path, edits.set_marks(file.document, [entry], **fields))

    def _emptied(self) -> tuple[str, ...]:
        files = (self._draft.get(file.path) for file in self._by_file)
        return tuple(self._view.files.name_of(file.path) for file in files if file and not file.document.entries)
